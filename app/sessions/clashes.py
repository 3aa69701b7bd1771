"""The conflicts over an edit that cannot be worked out from the tasks of one run, and so are declared."""

from batonlog.app.sessions.session import Session
from batonlog.domain.addressing import MAIN_TASK
from batonlog.domain.events import ConflictRecorded
from batonlog.domain.state import Run, Task


def declare_conflicts(session: Session, task: Task, path: str) -> None:
    """An agent of another session is named `<run>/<task>`, and their conflict is kept in one of the two runs."""
    run = session.run
    # Delegating a file is no conflict, but changing it under a subagent that is still at work on it is one.
    rivals = [name for name in _at_work_on(run, path) if name != MAIN_TASK] if task.id == MAIN_TASK else []
    for other in session.others_at_work():
        names = (name for name in _at_work_on(other, path) if f"{run.id}/{task.id}" not in _known(other, name, path))
        rivals += [f"{other.id}/{name}" for name in names]
    known = _known(run, task.id, path)
    if new := [name for name in rivals if name not in known]:
        session.state(task.id, ConflictRecorded(file=path, tasks=(task.id, *new)))


def _at_work_on(run: Run, path: str) -> list[str]:
    return [name for name in run.active if path in run.tasks[name].files]


def _known(run: Run, task: str, path: str) -> set[str]:
    return {name for clash in run.conflicts if clash.file == path and task in clash.tasks for name in clash.tasks}
