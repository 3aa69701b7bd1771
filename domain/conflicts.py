"""Files that two tasks changed at once, whether or not anybody said so.

Conflicts are worked out from the state, not recorded when they arise, so that those between two
stores appear once the stores are merged.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from math import inf
from typing import NamedTuple

from batonlog.domain.events import ConflictRecorded
from batonlog.domain.state import WHOLE, Run, Task
from batonlog.domain.wording import natural_order

_Span = tuple[int, float, str]
"""When an attempt started and ended, and its task."""


class Conflict(NamedTuple):
    file: str
    tasks: tuple[str, ...]
    resolution: str | None
    declared: bool


class Conflicts:
    """Answers for many tasks with the work of one. Good until the run changes."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._by_phase: dict[str, _Comparison] = {}
        self._by_task: dict[str, list[Conflict]] = {}

    def of(self, task: Task) -> list[Conflict]:
        """One for each file, with the tasks that this one clashed with."""
        if task.id not in self._by_task:
            self._by_task[task.id] = self._around(task.phase or WHOLE).conflicts_of(task)
        return self._by_task[task.id]

    def of_phase(self, phase: str) -> list[Conflict]:
        return _joined(map(self.of, self._run.tasks_of(phase)))

    def _around(self, phase: str) -> "_Comparison":
        if phase not in self._by_phase:
            self._by_phase[phase] = _Comparison(self._run, _phase_and_contemporaries(self._run, phase))
        return self._by_phase[phase]


def conflicts_in(run: Run) -> list[Conflict]:
    return _joined(map(_Comparison(run, run.tasks.values()).conflicts_of, run.tasks.values()))


def conflicts_of_phase(run: Run, phase: str) -> list[Conflict]:
    return Conflicts(run).of_phase(phase)


def _phase_and_contemporaries(run: Run, phase: str) -> Iterator[Task]:
    """The tasks whose files could clash with those of the phase."""
    tasks = {name: task for name in run.phases[phase].tasks if not (task := run.tasks[name]).is_dropped}
    yield from tasks.values()
    first = min((task.attempts[0].started for name, task in tasks.items() if name in run.writers), default=None)
    if first is not None:
        running = (name for name, ended in run.writers.items() if ended is None or ended > first)
        yield from (run.tasks[name] for name in running if name not in tasks)


class _Comparison:
    """Compares a task with some others, which are loaded only if it changed a file."""

    def __init__(self, run: Run, others: Iterable[Task]) -> None:
        self._run, self._others = run, others
        self._files: dict[str, _SharedFile] = {}

    def conflicts_of(self, task: Task) -> list[Conflict]:
        rivals = {path: self._rivals(task, path) for path, file in task.files.items() if file.change != "touched"}
        recorded = self._recorded.get(task.id, [])
        declared = [conflict for conflict in recorded if not conflict.resolution]
        for conflict in declared:
            rivals.setdefault(conflict.file, set()).update(conflict.tasks)
        found = []
        for path in sorted(path for path in rivals if rivals[path]):
            tasks = frozenset((task.id, *rivals[path]))
            resolution = _resolution(self._run, tasks, [conflict for conflict in recorded if conflict.file == path])
            is_declared = any(conflict.file == path for conflict in declared)
            found.append(Conflict(path, _in_order(tasks), resolution, is_declared))
        return found

    def _rivals(self, task: Task, path: str) -> set[str]:
        changers = self._changers.get(path, {})
        if len(changers) < 2 or task.id not in changers:
            return set()
        if path not in self._files:
            self._files[path] = _SharedFile(self._run, path, changers)
        return self._files[path].rivals_of(task)

    @cached_property
    def _changers(self) -> dict[str, dict[str, Task]]:
        """By path."""
        changers: dict[str, dict[str, Task]] = defaultdict(dict)
        for task in self._others:
            for path, file in task.files.items():
                if file.change != "touched":
                    changers[path][task.id] = task
        return changers

    @cached_property
    def _recorded(self) -> dict[str, list[ConflictRecorded]]:
        """By task."""
        recorded = defaultdict(list)
        for conflict in self._run.conflicts:
            for name in conflict.tasks:
                recorded[name].append(conflict)
        return recorded


class _SharedFile:
    """Thousands of tasks may change one file in turn, so only those that met in time or in a phase are compared."""

    def __init__(self, run: Run, path: str, changers: dict[str, Task]) -> None:
        self._run, self._changers = run, changers
        self._spans: dict[str, list[tuple[_Span, list[_Span]]]] = defaultdict(list)
        """By task, each attempt that changed the file, with all that lie in the same unbroken period of work."""
        spans = [(a.started, a.ended or inf, name) for name, task in changers.items() for a in task.attempts_on(path)]
        period: list[_Span] = []
        busy_until = -inf
        for span in sorted(spans):
            started, ended, name = span
            period = [] if started > busy_until else period
            busy_until = max(busy_until, ended)
            period.append(span)
            self._spans[name].append((span, period))
        self._imported = changers.keys() - self._spans.keys()
        self._parents = {name: task.settings["parent"] for name, task in changers.items() if "parent" in task.settings}
        self._needed: dict[str, set[str]] = {}

    def rivals_of(self, task: Task) -> set[str]:
        """An agent that hands a file to its own subagent does not clash with it."""
        met = {
            name
            for (start, end, _), period in self._spans.get(task.id, ())
            for started, ended, name in period
            if started <= end and ended >= start
        }
        met.update(self._side_by_side(task) if self._imported else ())
        met.discard(task.id)
        if not self._parents:
            return met
        return {name for name in met if self._parents.get(name) != task.id and self._parents.get(task.id) != name}

    def _side_by_side(self, task: Task) -> Iterator[str]:
        """Imports have no times. A plan without a wave says nothing of what ran beside it."""
        if task.phase is None or (task.folder and task.wave is None):
            return
        for name in self._waves[task.phase, task.folder, task.wave]:
            has_no_times = task.id in self._imported or name in self._imported
            if has_no_times and not (self._needs(task.id, name) or self._needs(name, task.id)):
                yield name

    @cached_property
    def _waves(self) -> dict[tuple[str | None, ...], list[str]]:
        waves: dict[tuple[str | None, ...], list[str]] = defaultdict(list)
        for name, task in self._changers.items():
            waves[task.phase, task.folder, task.wave].append(name)
        return waves

    def _needs(self, one: str, other: str) -> bool:
        if one not in self._needed:
            self._needed[one] = needed_by(self._run, self._changers[one])
        return other in self._needed[one]


def _resolution(run: Run, tasks: frozenset[str], recorded: list[ConflictRecorded]) -> str | None:
    """The last, if resolutions cover every task. A later live declaration reopens it; imports have no order."""
    settled: set[str] = set()
    resolution = None
    for conflict in recorded:
        if conflict.resolution:
            settled.update(conflict.tasks)
            resolution = conflict.resolution if len(tasks & set(conflict.tasks)) > 1 or not resolution else resolution
        elif (declarer := run.tasks.get(conflict.tasks[0])) and declarer.source is None:
            settled.difference_update(conflict.tasks)
    return resolution if tasks <= settled else None


def needed_by(run: Run, task: Task) -> set[str]:
    """The tasks that it needs, directly or through one another."""
    seen: set[str] = set()
    waiting = list(task.needs)
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting.extend(run.tasks[name].needs if name in run.tasks else ())
    return seen


def _joined(views: Iterable[list[Conflict]]) -> list[Conflict]:
    """Each task's view of a conflict, joined where they share a file and a task."""
    by_file: dict[str, dict[str, Conflict]] = defaultdict(dict)
    for view in chain.from_iterable(views):
        by_task = by_file[view.file]
        parts = [view, *_distinct(by_task[name] for name in view.tasks if name in by_task)]
        whole = Conflict(
            view.file,
            _in_order(frozenset(chain.from_iterable(part.tasks for part in parts))),
            view.resolution if all(part.resolution for part in parts) else None,
            any(part.declared for part in parts),
        )
        by_task.update(dict.fromkeys(whole.tasks, whole))
    wholes = (whole for by_task in by_file.values() for whole in _distinct(by_task.values()))
    return sorted(wholes, key=lambda whole: (whole.file, whole.tasks))


def _distinct(conflicts: Iterable[Conflict]) -> Iterable[Conflict]:
    """Of those that share no task unless they are the same."""
    return {conflict.tasks[0]: conflict for conflict in conflicts}.values()


@lru_cache(maxsize=16)
def _in_order(names: frozenset[str]) -> tuple[str, ...]:
    """Tasks that all ran at once ask for the same names, one after another."""
    return tuple(sorted(names, key=natural_order))
