"""The history of the code, as the log tells it.

A gate's event, or a task's last, holds a reading: how the code has changed since an earlier event, which it names.
Those links make a trail, which crosses from run to run.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TypeGuard

from batonlog.domain import events as e
from batonlog.domain.events import Entry
from batonlog.domain.history import History
from batonlog.domain.pieces import CodeReading, PieceChange
from batonlog.domain.results import CodeState
from batonlog.domain.state import SESSIONS
from batonlog.projections.audit.code_steps import CodeStep
from batonlog.projections.audit.coverage import SeenResult

SOURCES = (e.GateEvaluated, e.TaskStatusChanged, e.TaskDeclared, e.NoteRecorded, e.HandoffRecorded, e.FilesChanged)
"""All that a trail needs of a history."""
REACH = 50
"""How many earlier runs a trail can pass through."""


class Stop:
    """An event on a trail. The audits of many later runs pass it, so what it works out is kept."""

    def __init__(self, entry: Entry[e.GateEvaluated | e.TaskStatusChanged], said: str, before: "Stop | None") -> None:
        self.entry, self.said = entry, said
        self.before = before
        """The last in the same run and worktree, for when the reading that it follows is not at hand."""
        self.code: CodeState = entry.event.code or CodeState()
        self.is_done = False

    @cached_property
    def reading(self) -> CodeReading:
        return CodeReading.parse(self.entry.event.reading or {})

    @cached_property
    def step(self) -> CodeStep:
        event, reading = self.entry.event, self.reading
        seen = SeenResult(event) if isinstance(event, e.GateEvaluated) else None
        said = "\n\n".join([self.said, *reading.messages])
        about = ((self.entry.run, self.entry.task), said, reading.files, reading.pulled_in, self.is_done)
        return CodeStep(reading.changes, seen, *about, entry=self.entry, commit=self.code.commit)

    @cached_property
    def changes_only(self) -> CodeStep:
        return self.step._replace(seen=None)

    @cached_property
    def result_only(self) -> CodeStep:
        return self.step._replace(changes=(), files=(), pulled_in=False)


class Trails:
    def __init__(self) -> None:
        self.stops: dict[str, Stop] = {}
        self._by_run: dict[str, list[Stop]] = {}
        self._by_tree: dict[str | None, list[Stop]] = defaultdict(list)

    def add(self, history: History) -> None:
        self.extend(history.run_id, stops_in(history))

    def extend(self, run: str, stops: list[Stop]) -> None:
        if run in self._by_run or not stops:
            return
        if len(self._by_run) > REACH:
            self._forget(next(iter(self._by_run)))
        self._by_run[run] = stops
        for stop in stops:
            self.stops[stop.entry.id] = stop
            if stop.code.tree:
                self._by_tree[stop.code.tree].append(stop)

    def ends(self, run: str | None = None) -> list[Stop]:
        """The last stop of each trail, in one run or in all."""
        stops = list(self.stops.values()) if run is None else self._by_run.get(run, [])
        followed = {earlier.entry.id for stop in stops if (earlier := self._followed_by(stop))}
        return [stop for stop in stops if stop.entry.id not in followed]

    def line_to(self, end: Stop, reach: float = math.inf) -> list[Stop]:
        """Oldest first, with at most `reach` stops of other runs."""
        line: dict[Stop, None] = {}
        stop = end
        while stop not in line and reach > 0:
            line[stop] = None
            reach -= stop.entry.run != end.entry.run
            stop = self._followed_by(stop) or stop
        return list(reversed(line))

    def uncommitted_at(self, end: Stop) -> Sequence[PieceChange] | None:
        read = (stop.reading.uncommitted for stop in reversed(self.line_to(end)))
        return next((changes for changes in read if changes is not None), None)

    def steps_to(self, end: Stop, reach: float = math.inf) -> list[CodeStep]:
        """With every result on the same files, since gates may run side by side, or in other stores."""
        groups = {stop: [stop] for stop in self.line_to(end, reach)}
        for tree in {stop.code.tree for stop in groups if stop.code.tree}:
            own = [stop for stop in self._by_tree[tree] if stop in groups]
            for beside in (stop for stop in self._by_tree[tree] if stop not in groups):
                groups[next((each for each in reversed(own) if each.entry.order < beside.entry.order), own[0])].append(
                    beside
                )
        return [step for stop, group in groups.items() for step in self._steps_at(stop, group)]

    def _steps_at(self, stop: Stop, group: list[Stop]) -> Iterator[CodeStep]:
        if stop.reading.earlier:
            yield stop.changes_only._replace(changes=stop.reading.earlier, task=None, is_done=False)
        has_gap = stop.reading.since is not None and stop.reading.since not in self.stops
        yield stop.changes_only._replace(pulled_in=True) if has_gap else stop.changes_only
        for each in sorted(group, key=attrgetter("entry.order")):
            yield each.result_only

    def _forget(self, run: str) -> None:
        for stop in self._by_run.pop(run):
            del self.stops[stop.entry.id]
            if stop.code.tree:
                self._by_tree[stop.code.tree].remove(stop)

    def _followed_by(self, stop: Stop) -> Stop | None:
        reading = stop.entry.event.reading
        if reading is not None and "since" not in reading:
            return None
        return self.stops.get(reading["since"] if reading else "", stop.before)


def stops_in(history: History) -> list[Stop]:
    """Retracted failures and readings are among them, since a retraction does not undo a change to the code."""
    entries = [each for each in history.recorded if _is_stop(each, history)]
    said = _said_in(history) if entries else {}
    stops = []
    last: dict[str | None, Stop] = {}
    last_of_task: dict[str | None, Stop] = {}
    for entry in entries:
        worktree = entry.event.code.worktree if entry.event.code else None
        stop = last[worktree] = last_of_task[entry.task] = Stop(entry, said.get(entry.task, ""), last.get(worktree))
        stops.append(stop)
    for task, status in {each.task: each.event.status for each in history.events(e.TaskStatusChanged)}.items():
        if task in last_of_task:
            last_of_task[task].is_done = status == "completed"
    return stops


def _is_stop(entry: Entry[e.Event], history: History) -> TypeGuard[Entry[e.GateEvaluated | e.TaskStatusChanged]]:
    event = entry.event
    if isinstance(event, e.GateEvaluated | e.TaskStatusChanged) and event.reading is not None:
        return True
    if not isinstance(event, e.GateEvaluated) or event.evidence == "claimed" or entry.source:
        return False
    if entry.run.startswith(SESSIONS) and event.code is None:
        return False  # A hook gives one name to every test command of a session, whatever it runs.
    return entry.id not in history.hidden or event.status == "FAIL"


def _said_in(history: History) -> dict[str | None, str]:
    """By task, all that it says in its own words."""
    words: dict[str | None, list[str | None]] = defaultdict(list)
    for entry in history.entries:
        match event := entry.event:
            case e.TaskDeclared():
                words[entry.task] += [entry.task, event.title, *(event.items or ()), *event.more_items]
            case e.TaskStatusChanged():
                words[entry.task] += [entry.task, event.reason]
            case e.NoteRecorded():
                words[entry.task].append(event.text)
            case e.HandoffRecorded():
                later = (f"Next: {step}" for step in (*event.next_steps, *event.open_steps, *event.blockers))
                words[entry.task] += [event.notes, *later]
            case e.FilesChanged():
                words[entry.task] += [commit.message for commit in event.commits]
    return {task: "\n\n".join(filter(None, dict.fromkeys(each))) for task, each in words.items()}
