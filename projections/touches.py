"""Who changed a file, when, and in which attempt."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, cast, get_args

from batonlog.domain.events import Commit, Entry, FilesChanged, TaskStatusChanged
from batonlog.domain.history import History
from batonlog.domain.paths import is_absolute, relative_path
from batonlog.domain.state import Task
from batonlog.domain.values import Change


class Touch(NamedTuple):
    run: str
    task: str
    change: Change
    path: str
    agent: str | None
    actor: str
    attempt: int | None
    occurred_at: str | None
    """None if an imported file did not say."""
    commits: tuple[str, ...]
    """Those recorded with the change."""
    git_commit: str | None
    """The commit that was checked out when the attempt finished or, failing that, started."""
    position: int
    source: str | None


def touches(history: History, name: str) -> Iterator[Touch]:
    """Of a file, or of all the files under a folder, oldest first."""
    run = history.run
    is_meant = _matcher(relative_path(name, run.root))
    checked_out = {
        (entry.task, entry.event.attempt): entry.event.code.commit
        for entry in history.events(TaskStatusChanged)
        if entry.event.code
    }
    changes = list(_with_attempts(history))
    cited: dict[tuple[str, int | None], list[Commit]] = {}
    for task, attempt, entry in changes:
        if entry.source:  # An import records a file's commits apart from its paths.
            cited.setdefault((task.id, attempt), []).extend(entry.event.commits)
    for task, attempt, entry in changes:
        commits = cited[task.id, attempt] if entry.source else entry.event.commits
        for change in get_args(Change):
            is_planned = change == "planned"
            paths = (relative_path(path, run.root) for path in getattr(entry.event, change))
            for path in filter(is_meant, paths):
                yield Touch(
                    run=run.id,
                    task=task.id,
                    change=change,
                    path=path,
                    agent=task.agent,
                    actor=entry.actor,
                    attempt=None if is_planned else attempt,
                    occurred_at=entry.occurred_at,
                    commits=() if is_planned else tuple(dict.fromkeys(commit.sha for commit in commits)),
                    git_commit=None if is_planned else checked_out.get((task.id, attempt or 0)),
                    position=entry.position,
                    source=entry.source,
                )


def _with_attempts(history: History) -> Iterator[tuple[Task, int | None, Entry[FilesChanged]]]:
    """Each list of files, with its task and the attempt that the task was in."""
    attempts: dict[str | None, int] = {}
    for entry in history.entries:
        if isinstance(entry.event, TaskStatusChanged):
            attempts[entry.task] = entry.event.attempt
        elif isinstance(entry.event, FilesChanged) and entry.task:
            task = history.run.tasks[entry.task]
            # An imported file may give its status after its files.
            attempt = attempts.get(task.id) or (1 if entry.source and task.attempt else None)
            yield task, attempt, cast("Entry[FilesChanged]", entry)


def _matcher(name: str) -> Callable[[str], bool]:
    """A path that was recorded under another machine's root is known by its end."""
    return lambda path: (
        name in (path, ".") or path.startswith(f"{name}/") or (is_absolute(path) and path.endswith(f"/{name}"))
    )
