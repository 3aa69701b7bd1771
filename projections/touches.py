"""Who changed a file, when, and in which attempt."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast, get_args

from batonlog.domain.events import Commit, CommitsMatched, Entry, FilesChanged, MatchedCommit, TaskStatusChanged
from batonlog.domain.history import History
from batonlog.domain.paths import is_absolute, relative_path
from batonlog.domain.state import Run, Task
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
    """What was checked out when the attempt finished or started. Of a plan, its last commit to change the file."""
    position: int
    source: str | None


def touches(history: History, name: str) -> Iterator[Touch]:
    """Of a file, or of all the files under a folder, oldest first."""
    run = history.run
    is_meant = _matcher(relative_path(name, run.root))
    matched = {entry.task: entry for entry in history.events(CommitsMatched) if entry.task in run.tasks}
    changing: dict[tuple[str | None, str], list[MatchedCommit]] = defaultdict(list)
    for entry_of_task in matched.values():
        for commit in entry_of_task.event.commits:
            for path in filter(is_meant, commit.files or ()):
                changing[entry_of_task.task, path].append(commit)
    found = [_with_commits(touch, changing.get((touch.task, touch.path))) for touch in _as_recorded(history, is_meant)]
    stated = {(touch.task, touch.path) for touch in found if touch.change != "planned"}
    unstated = [
        _from_git(run, matched[task], path, commits)
        for (task, path), commits in changing.items()
        if (task, path) not in stated
    ]
    for touch in sorted(unstated, key=lambda each: each.occurred_at or ""):
        later = (place for place, each in enumerate(found) if (each.occurred_at or "") > (touch.occurred_at or "~"))
        found.insert(next(later, len(found)), touch)
    return iter(found)


def _with_commits(touch: Touch, commits: list[MatchedCommit] | None) -> Touch:
    """A cited hash keeps its spelling for as long as it is right."""
    if not commits or touch.change == "planned" or not touch.source:
        return touch
    hashes = tuple(commit.cited_as[0] if commit.matched_by == "hash" else commit.sha for commit in commits)
    return touch._replace(commits=hashes, git_commit=commits[-1].sha)


def _from_git(run: Run, entry: Entry[CommitsMatched], path: str, commits: list[MatchedCommit]) -> Touch:
    """A change that a task's commits made, and its summary does not list."""
    task, changes = run.tasks[entry.task or ""], [(commit.files or {})[path] for commit in commits]
    change = "created" if changes[0] == "created" and changes[-1] == "modified" else changes[-1]
    about = (task.agent, entry.actor, task.attempt or None, commits[-1].time, (), None, entry.position, entry.source)
    return _with_commits(Touch(run.id, task.id, change, path, *about), commits)


def _as_recorded(history: History, is_meant: Callable[[str], bool]) -> Iterator[Touch]:
    run = history.run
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
