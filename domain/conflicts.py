"""Files that two tasks changed at once, whether or not anybody said so.

Conflicts are worked out from the state, not recorded when they arise, so that those between two
stores appear once the stores are merged.
"""

from collections import defaultdict
from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from batonlog.domain.events import ConflictRecorded
from batonlog.domain.state import WHOLE, Run, Task
from batonlog.domain.wording import natural_order

_Candidates = dict[tuple[str, str], list[dict[str, Task]]]
"""By path and task, the crowds in which its rivals must be."""


class Conflict(NamedTuple):
    file: str
    tasks: tuple[str, ...]
    resolution: str | None
    declared: bool


def conflicts_of(run: Run, task: Task) -> list[Conflict]:
    """One for each file, with the tasks that this one clashed with. Looks only at its phase and its contemporaries."""
    return _conflicts_of(run, task, _candidates(neighbours(run, task)))


def conflicts_of_phase(run: Run, phase: str) -> list[Conflict]:
    tasks = run.tasks_of(phase)
    return _joined(run, tasks, _candidates(_with_contemporaries(run, tasks, tasks)))


def conflicts_in(run: Run) -> list[Conflict]:
    tasks = list(run.tasks.values())
    return _joined(run, tasks, _candidates(tasks))


def neighbours(run: Run, task: Task) -> list[Task]:
    """The tasks whose files could clash with this one's."""
    return _with_contemporaries(run, [task], run.tasks_of(task.phase or WHOLE)) if task.files else []


def _with_contemporaries(run: Run, tasks: list[Task], known: list[Task]) -> list[Task]:
    starts = [task.attempts[0].started for task in tasks if task.id in run.writers]
    if not starts:
        return known
    first, seen = min(starts), {task.id for task in known}
    running = [name for name, ended in run.writers.items() if name not in seen and (ended is None or ended > first)]
    return [*known, *(run.tasks[name] for name in running)]


def _candidates(tasks: Iterable[Task]) -> _Candidates:
    """Thousands of tasks may change one file in turn, so only those that met in time or in a phase are paired."""
    changers = defaultdict(list)
    for task in tasks:
        for path, file in task.files.items():
            if file.change != "touched":
                changers[path].append(task)
    candidates: _Candidates = defaultdict(list)
    for path, sharing in changers.items():
        for crowd in _crowds(sharing, path):
            for name in crowd:
                candidates[path, name].append(crowd)
    return candidates


def _crowds(tasks: list[Task], path: str) -> Iterable[dict[str, Task]]:
    """Tasks by unbroken stretch of activity and, if any change was imported, by phase and wave as well."""
    crowds: dict[object, dict[str, Task]] = defaultdict(dict)
    began, busy_until = 0, -inf
    for attempt, task in sorted(((a, t) for t in tasks for a in t.attempts), key=lambda pair: pair[0].started):
        began = attempt.started if attempt.started > busy_until else began
        busy_until = max(busy_until, attempt.ended or inf)
        crowds[began][task.id] = task
    if not all(task.files[path].attempts for task in tasks):
        for task in tasks:
            crowds[task.phase, task.folder, task.wave][task.id] = task
    return crowds.values()


def _conflicts_of(run: Run, task: Task, candidates: _Candidates) -> list[Conflict]:
    rivals: dict[str, set[str]] = defaultdict(set)
    for path, file in task.files.items():
        if file.change != "touched":
            others = (other for crowd in candidates.get((path, task.id), ()) for other in crowd.values())
            rivals[path].update(other.id for other in others if _clash(run, task, other, path))
    recorded = [conflict for conflict in run.conflicts if task.id in conflict.tasks]
    declared = [conflict for conflict in recorded if not conflict.resolution]
    for conflict in declared:
        rivals[conflict.file].update(conflict.tasks)
    found = []
    for path in sorted(path for path in rivals if rivals[path]):
        tasks = {task.id, *rivals[path]}
        resolution = _resolution(run, tasks, [conflict for conflict in recorded if conflict.file == path])
        is_declared = any(conflict.file == path for conflict in declared)
        found.append(Conflict(path, _in_order(tasks), resolution, is_declared))
    return found


def _resolution(run: Run, tasks: set[str], recorded: list[ConflictRecorded]) -> str | None:
    """The last, if every task has been settled with. Declaring it again opens it, but imported files have no order."""
    settled: set[str] = set()
    resolution = None
    for conflict in recorded:
        if conflict.resolution:
            settled.update(conflict.tasks)
            resolution = conflict.resolution if len(tasks & set(conflict.tasks)) > 1 or not resolution else resolution
        elif (declarer := run.tasks.get(conflict.tasks[0])) and declarer.source is None:
            settled.difference_update(conflict.tasks)
    return resolution if tasks <= settled else None


def _clash(run: Run, one: Task, other: Task, path: str) -> bool:
    # An agent that hands a file to its own subagent does not clash with it.
    if one.id in (other.id, other.settings.get("parent")) or other.id == one.settings.get("parent"):
        return False
    mine, theirs = one.files[path].attempts, other.files[path].attempts
    if mine and theirs:
        return any(
            a.overlaps(b) for a in one.attempts if a.number in mine for b in other.attempts if b.number in theirs
        )
    # Imports have no times. A plan without a wave says nothing of what ran beside it.
    side_by_side = (one.phase, one.folder, one.wave) == (other.phase, other.folder, other.wave)
    if not side_by_side or one.phase is None or (one.folder and one.wave is None):
        return False
    return other.id not in needed_by(run, one) and one.id not in needed_by(run, other)


def needed_by(run: Run, task: Task) -> set[str]:
    """The tasks that it needs, directly or through one another."""
    seen: set[str] = set()
    waiting = list(task.needs)
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting.extend(run.tasks[name].needs if name in run.tasks else ())
    return seen


def _joined(run: Run, tasks: list[Task], candidates: _Candidates) -> list[Conflict]:
    """Each task's view of a conflict, joined where they share a file and a task."""
    groups: dict[str, list[Conflict]] = defaultdict(list)
    for task in tasks:
        for view in _conflicts_of(run, task, candidates):
            parts = [view, *(group for group in groups[view.file] if not set(group.tasks).isdisjoint(view.tasks))]
            whole = Conflict(
                view.file,
                _in_order({name for part in parts for name in part.tasks}),
                view.resolution if all(part.resolution for part in parts) else None,
                any(part.declared for part in parts),
            )
            groups[view.file] = [*(group for group in groups[view.file] if group not in parts), whole]
    return sorted((group for file in groups.values() for group in file), key=lambda c: (c.file, c.tasks))


def _in_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(names, key=natural_order))
