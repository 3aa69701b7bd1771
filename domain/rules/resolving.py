"""Declaring, resolving and reopening conflicts. `domain.conflicts` detects them."""

from batonlog.domain.addressing import named_task
from batonlog.domain.conflicts import Conflicts, conflicts_in
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import ConflictRecorded, FilesChanged
from batonlog.domain.paths import relative_path
from batonlog.domain.state import Run, Task
from batonlog.domain.wording import listed


def declare(run: Run, task: Task, conflict: ConflictRecorded) -> ConflictRecorded:
    tasks = tuple(dict.fromkeys([task.id, *(named_task(run, name) for name in conflict.tasks)]))
    if len(tasks) < 2:
        raise BadInput("a conflict needs another task", hint="name it with --with")
    return conflict.model_copy(update={"tasks": tasks})


def reopened_by(run: Run, task: Task, changed: FilesChanged) -> list[ConflictRecorded]:
    """A resolution settles what had happened. If the same tasks clash in a later attempt, an event opens it again."""
    if not (run.conflicts and task.attempts):
        return []
    attempt = task.attempts[-1]
    paths = {relative_path(path, run.root) for path in (*changed.created, *changed.modified, *changed.deleted)}
    paths &= {conflict.file for conflict in run.conflicts if conflict.resolution and task.id in conflict.tasks}
    reopened = []
    for file, names, resolution, _ in Conflicts(run).of(task) if paths else ():
        if resolution and file in paths and attempt not in task.attempts_on(file):
            others = (run.tasks[name] for name in names if name != task.id and name in run.tasks)
            if rivals := [other.id for other in others if any(map(attempt.overlaps, other.attempts_on(file)))]:
                reopened.append(ConflictRecorded(file=file, tasks=(task.id, *rivals)))
    return reopened


def resolve(run: Run, resolution: ConflictRecorded) -> ConflictRecorded:
    """A resolution names the tasks that it settles, so one that joins the conflict later opens it again.

    It settles the open conflicts over the file or, if there are none, replaces the resolution of the others.
    """
    file, conflicts = relative_path(resolution.file, run.root), conflicts_in(run)
    over_file = [conflict for conflict in conflicts if conflict.file == file]
    meant = [conflict for conflict in over_file if not conflict.resolution] or over_file
    tasks = [name for conflict in meant for name in conflict.tasks]
    if not tasks:
        others = [conflict.file for conflict in conflicts if not conflict.resolution]
        raise Refused(f"there is no conflict over {file}", hint=f"open: {listed(others)}" if others else None)
    return resolution.model_copy(update={"file": file, "tasks": tuple(tasks)})
