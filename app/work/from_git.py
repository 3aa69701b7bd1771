"""What a task changed according to git, and who else worked in its worktree meanwhile."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from batonlog.domain.commands import FinishTask
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import ConflictRecorded, FilesChanged, TaskStatusChanged
from batonlog.domain.history import History
from batonlog.domain.paths import is_absolute
from batonlog.domain.results import CodeState
from batonlog.domain.state import Attempt, Run, Task
from batonlog.domain.targets import Target, destination
from batonlog.domain.wording import listed
from batonlog.journal.histories import known_reports
from batonlog.journal.journal import Journal
from batonlog.journal.writing import new_run_id
from batonlog.project import git, snapshot
from batonlog.project.project import Project
from batonlog.store.transaction import Transaction

_NAME_THEM = {"hint": "name the files with --modified", "in_python": "name the files in `task.files(modified=…)`"}


class _AttemptSpan(NamedTuple):
    """From the start of an attempt to that of the next, or to now."""

    start: CodeState
    end: CodeState | None
    concurrent: list[str]
    """The other tasks that ran in the worktree meanwhile."""
    rivals: dict[str, list[str]]
    """For an earlier attempt: by file, the tasks that changed it while the attempt ran."""


def _unrecorded(journal: Journal, target: Target, *, is_narrowed: bool) -> tuple[Project, list[_AttemptSpan]]:
    """The worktree to look at and, oldest first, the spans of the task whose changes are still to be recorded."""
    with journal.trial() as transaction:
        run_id, task_id = _addressed(transaction, target)
        run = transaction.run(run_id)
        if task_id not in run.tasks or not run.tasks[task_id].attempts:
            raise Refused(f"{task_id} was not seen to start, so git has nothing to compare with")
        task = run.tasks[task_id]
        last = task.attempts[-1]
        project = _worked_in(journal.project, run, task, is_narrowed=is_narrowed)
        here = snapshot.worktree_name(project)

        def concurrent(attempt: Attempt) -> list[str]:
            others = _active_since(journal, transaction, attempt.started) - {(run_id, task_id)}
            return [
                name if other_run == run_id else f"{name} of run {other_run}"
                for other_run, name in sorted(others)
                if _ran_beside(transaction.run(other_run).tasks.get(name), attempt, here)
            ]

        start = last.code or CodeState(commit=run.start.git_commit if run.start else None)
        spans = [_AttemptSpan(start, None, concurrent(last), {})]
        unreported = _unreported_attempts(transaction.history(run_id)) if len(task.attempts) > 1 else set()
        later = last
        for attempt in _carried_into(last, task, unreported):
            if not (attempt.code and later.code and attempt.code.worktree == later.code.worktree == here):
                break
            beside = concurrent(Attempt(attempt.number, attempt.started, ended=later.started))
            spans.insert(0, _AttemptSpan(attempt.code, later.code, beside, _rivals(run, task, attempt, unreported)))
            later = attempt
        return project, spans


def _worked_in(project: Project, run: Run, task: Task, *, is_narrowed: bool) -> Project:
    """An orchestrator in the main tree may start a task for its agent, or end one for an agent that was killed."""
    code = task.attempts[-1].code
    started_in = code.worktree if code else None
    if started_in in (None, snapshot.worktree_name(project), project.root.as_posix(), run.root):
        return project
    trees = (project._replace(worktree=Path(tree)) for tree in project.trees)
    there = next(
        (tree for tree in trees if snapshot.worktree_name(tree) == started_in and tree.worktree.is_dir()), None
    )
    if there and project.worktree == project.root:
        return there
    if is_narrowed:
        return project
    if there:
        raise Refused(
            f"{task.id} started in {started_in}",
            hint="run this there, or name its files here with --only",
            in_python="run this there, or name its files here with `only`",
        )
    raise Refused(f"{task.id} started in {started_in}, which is no worktree of this repository now", **_NAME_THEM)


def _unreported_attempts(history: History) -> set[tuple[str | None, int]]:
    """As (task, attempt), those that failed or were blocked and recorded no files."""
    current: dict[str | None, int] = {}
    stopped, reported = set(), set()
    for entry in history.entries:
        if isinstance(entry.event, TaskStatusChanged):
            current[entry.task] = entry.event.attempt
            if entry.event.status in ("failed", "blocked"):
                stopped.add((entry.task, entry.event.attempt))
        elif isinstance(entry.event, FilesChanged):
            reported.add((entry.task, current.get(entry.task, 0)))
    return stopped - reported


def _carried_into(attempt: Attempt, task: Task, unreported: set[tuple[str | None, int]]) -> Iterator[Attempt]:
    """The attempts just before this one that recorded no files, latest first. This one records their changes."""
    for earlier in reversed(task.attempts[: task.attempts.index(attempt)]):
        if (task.id, earlier.number) not in unreported:
            return
        yield earlier


def _rivals(run: Run, task: Task, earlier: Attempt, unreported: set[tuple[str | None, int]]) -> dict[str, list[str]]:
    """By file, the tasks that changed it while an earlier attempt ran, and not while the last one did."""
    rivals = defaultdict(list)
    for other in (run.tasks[name] for name in run.writers if name != task.id):
        for path, file in other.files.items():
            recorded = [attempt for attempt in other.attempts if attempt.number in file.attempts]
            carried = [each for attempt in recorded for each in _carried_into(attempt, other, unreported)]
            if any(map(earlier.overlaps, recorded + carried)) and not any(map(task.attempts[-1].overlaps, recorded)):
                rivals[path].append(other.id)
    return rivals


def _addressed(transaction: Transaction, target: Target) -> tuple[str, str]:
    """The run and the task. When a keyed command is repeated its task has ended, so they are the last write's."""
    try:
        run, task, _ = destination(transaction, target, FinishTask(), new_run_id)
    except BadInput:
        last = transaction.entry(transaction.position)
        if not (target.key and last and last.key and last.task):
            raise
        run, task = last.run, last.task
    return run, str(task)


def _active_since(journal: Journal, transaction: Transaction, clock: int) -> set[tuple[str, str]]:
    """As (run, task). Only the log since then is read, so the cost does not grow with what came before."""
    store = journal.store
    rows = (row for row in store.rows(store.position_at(clock)) if row.type == TaskStatusChanged.type)
    changed = {(entry.run, entry.task) for entry in map(store.decode, rows) if entry.task}
    return changed | {(run, task) for run in transaction.open_catalog.runs for task in transaction.run(run).active}


def _ran_beside(task: Task | None, attempt: Attempt, worktree: str) -> bool:
    """A task whose worktree is unknown may have run in this one."""
    if task is None:
        return False
    ended_in = task.last_change.code.worktree if task.last_change and task.last_change.code else None
    places = (ended_in or (other.code and other.code.worktree) for other in task.attempts if other.overlaps(attempt))
    return any(place in (None, worktree) for place in places)


class Observed(NamedTuple):
    changed: list[FilesChanged]
    """Attempt by attempt, for those in which something changed."""
    conflicts: list[ConflictRecorded]
    """Those of earlier attempts. The log counts files for the attempt that records them, so it would not see these."""
    code: CodeState


def changes_of(
    journal: Journal, target: Target, *, only: Sequence[str | os.PathLike[str]] = (), stated: Collection[str] = ()
) -> Observed:
    """The task's changes that no attempt has recorded, committed or not, but for the files that the caller `stated`."""
    scope = journal.project.names_of(only)
    if outside := [path for path in scope if is_absolute(path)]:
        raise BadInput(f"{outside[0]} is outside the project")
    unreadable = BadInput("taking files from git needs a git repository that git can read", **_NAME_THEM)
    if not journal.project.in_git:
        raise unreadable
    project, spans = _unrecorded(journal, target, is_narrowed=bool(scope))
    if (now := snapshot.snapshot(project, reports := known_reports(journal))) is None:
        raise unreadable
    observed, has_files = Observed([], [], now.state), False
    for span in spans:
        end = snapshot.recalled(project, span.end, reports) if span.end else now
        since = _comparable(project, span.start, now.state)
        if end is None or (difference := snapshot.difference(project, since, end, scope)) is None:
            if span.end is None:
                raise Refused(f"git no longer has {since.commit}, where the task started", **_NAME_THEM)
            journal.say("Warning: what an earlier attempt changed is no longer known")
            continue
        files = {path: how for path, how in difference.files.items() if path not in stated and _within(path, scope)}
        doubt = None if scope and "." not in scope else _doubt(span, difference)
        if files and doubt:
            journal.say(f"Recording the files as touched, since {doubt}; --only PATH says which are this task's.")
        if pulled_in := difference.commits.pulled_in:
            journal.say(f"Leaving out commits made outside the worktree: {listed(sha[:7] for sha in pulled_in)}")
        by_change: dict[str, list[str]] = defaultdict(list)
        for path, change in files.items():
            by_change["touched" if doubt else change].append(path)
        if files or difference.commits.own:
            observed.changed.append(FilesChanged.parse({**by_change, "commits": difference.commits.own}))
        contested = [] if doubt else [path for path in difference.files if path in files or path in stated]
        observed.conflicts.extend(
            ConflictRecorded(file=path, tasks=tuple(rivals)) for path in contested if (rivals := span.rivals.get(path))
        )
        has_files = has_files or bool(files)
    if scope and not has_files:
        journal.say(f"Warning: nothing changed under {listed(scope)}")
    return observed


def _doubt(span: _AttemptSpan, difference: snapshot.CodeChanges) -> str | None:
    """Why the changes may not all be this task's, if there is a reason."""
    if span.concurrent:
        return f"{listed(span.concurrent)} ran in this worktree meanwhile"
    return None if difference.is_exact else "it is not known what was already changed when the task started"


def _within(path: str, scope: list[str]) -> bool:
    return not scope or any(
        part in (".", path) or path.startswith(f"{part}/") or fnmatchcase(path, part) for part in scope
    )


def _comparable(project: Project, start: CodeState, now: CodeState) -> CodeState:
    """For a task that was started in another worktree, as by an orchestrator, compare with the merge base."""
    if start.worktree in (None, now.worktree) or not (start.commit and now.commit):
        return start
    fork = git.git_text(project.worktree, "merge-base", "--end-of-options", start.commit, now.commit)
    return CodeState(commit=fork or start.commit, dirty=False)
