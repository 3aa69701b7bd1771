"""Gates that passed on other code than the task ended with."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from batonlog.domain import times
from batonlog.domain.addressing import MAIN_TASK
from batonlog.domain.events import (
    Entry,
    FilesChanged,
    GateEvaluated,
    HandoffRecorded,
    MetricsRecorded,
    TaskStatusChanged,
)
from batonlog.domain.paths import is_paperwork
from batonlog.domain.results import CodeState
from batonlog.domain.state import WHOLE, Task
from batonlog.domain.wording import counted
from batonlog.formats.code.outline import is_prose
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import Remark, Severity, some
from batonlog.projections.audit.precedents import hashes_of
from batonlog.projections.audit.session_steps import SOURCE_FILE, UNSURE, Edited, GateRun
from batonlog.projections.audit.verifying import changed_after_verification

States = tuple[CodeState, CodeState]
_ONE_COMMAND_MS = 1000
_COME_WITH_A_FINISH = (FilesChanged, MetricsRecorded, HandoffRecorded)


class _LastPass(NamedTuple):
    task: Task
    gate: Entry[GateEvaluated]
    finish: Entry[TaskStatusChanged] | None
    """None while the task is in progress."""

    def __str__(self) -> str:
        return f"{self.task.id} passed its last gate, {self.gate.event.gate}"

    @property
    def states(self) -> States | None:
        """What the gate left and what the task ended with, if both are known and are of one working tree."""
        return _comparable(self.gate.event, self.finish.event.code if self.finish else None)


def stale_gate(case: Case) -> Iterator[Remark]:
    yield from changed_after_verification(case)
    for last in _last_passes(case):
        remark = _by_states(case, last, last.states) if last.states else _by_order(case, last)
        if remark := remark or _between_gates(case, last.task):
            # The message says more where git is at hand, and the id must not depend on that.
            finish = last.finish and case.event_ids[last.finish.position]
            yield remark._replace(subject=f"{case.event_ids[remark.place.position]} {finish}")


def _last_passes(case: Case) -> Iterator[_LastPass]:
    for task in case.tasks:
        passes = _passes(case, task)
        changes = case.events(task, TaskStatusChanged)
        finish = next((c for c in changes if (c.event.status, c.event.attempt) == ("completed", task.attempt)), None)
        if passes and (passes[-1].order < finish.order if finish else task.status == "in_progress"):
            yield _LastPass(task, passes[-1], finish)


def _passes(case: Case, task: Task) -> list[Entry[GateEvaluated]]:
    """Only live gates of a whole task count: an item's says nothing of other files, and an import has no order."""
    standings = (gate[WHOLE] for gate in task.gates.values() if WHOLE in gate)
    passing = {standing.position for standing in standings if standing.status == "PASS"}
    return [gate for gate in case.events(task, GateEvaluated) if gate.position in passing and not gate.source]


def _between_gates(case: Case, task: Task) -> Remark | None:
    """A late pass of the linter cannot vouch for the tests. Mending lint is the usual cause, so it is only info."""
    for earlier, later in reversed(list(pairwise(_passes(case, task)))):
        if (states := _comparable(earlier.event, later.event.code)) and _differ(states):
            message = f"The code changed after {task.id} passed {earlier.event.gate}, and before {later.event.gate}."
            return Remark("info", at(earlier), message)
    return None


def _comparable(result: GateEvaluated, later: CodeState | None) -> States | None:
    left = (result.execution and result.execution.code_after) or result.code
    if left and later and left.worktree == later.worktree and hashes_of(left) and hashes_of(later):
        return left, later
    return None


def _differ(states: States) -> bool:
    return set(hashes_of(states[0])).isdisjoint(hashes_of(states[1]))


def _by_states(case: Case, last: _LastPass, states: States) -> Remark | None:
    """Another task may have worked in the same tree, and then only the files that this one lists are its own."""
    if not _differ(states):
        return None
    severity: Severity = "info" if _overlapped_another_task(case, last) else "warning"
    if (changed := _changed_files(case, last, states)) is None:
        return Remark(severity, at(last.gate), f"The code changed after {last}.")
    files = last.task.files
    own = [path for path in changed if path in files and files[path].change != "touched"]
    if own or severity == "warning":
        return _changed("warning", last, own or list(changed))
    return _changed("info", last, list(changed), ", while other tasks were running")


def _changed_files(case: Case, last: _LastPass, states: States) -> Sequence[str] | None:
    """From the log if it can tell, so that a bundle audits the same elsewhere."""
    reading = (last.finish and last.finish.event.reading) or {}
    if reading.get("since") == last.gate.id and states[0] == last.gate.event.code:
        return list(reading.get("files", ()))
    return case.git.changed_between(*states)


def _by_order(case: Case, last: _LastPass) -> Remark | None:
    """Files that come with the finish may have changed at any time in the task, so they prove nothing."""
    if case.run.is_session:
        return _by_edits(case, last)
    later = [c for c in case.events(last.task, FilesChanged) if c.order > last.gate.order and not c.source]
    if last.finish is None:
        return _changed("info", last, _paths(later), ", so far")
    closing = _recorded_with(case, last.task, last.finish)
    if paths := _paths([entry for entry in later if entry.id not in closing]):
        return _changed("warning", last, paths)
    if paths := _paths(later):
        return Remark("info", at(last.gate), f"Nothing shows whether {some(paths)} changed after {last}.", paths)
    return None


def _by_edits(case: Case, last: _LastPass) -> Remark | None:
    """A hook records each edit as it happens. The agents share one tree, so any of them can run the gate again."""
    gate = last.gate.event.gate
    edits: list[Edited] = []
    for step in case.session.steps:
        if isinstance(step, GateRun) and step.entry.event.gate == gate:
            edits = []
        elif isinstance(step, Edited) and last.task.id in (MAIN_TASK, step.entry.task):
            edits += [] if is_paperwork(step.path) or is_prose(step.path) else [step]
    paths = list(dict.fromkeys(each.path for each in edits))
    if not last.finish:
        return _changed("info", last, paths, ", so far")
    sources = [each for each in edits if SOURCE_FILE.search(each.path)]
    is_unsure = bool(sources) and case.session.may_have_run(gate, sources[-1].entry)
    remark = _changed("warning" if sources and not is_unsure else "info", last, paths)
    return remark and remark._replace(message=remark.message + UNSURE * is_unsure)


def _recorded_with(case: Case, task: Task, finish: Entry[TaskStatusChanged]) -> set[str]:
    """The ids of the events that the finishing command recorded just before it."""
    ids = set()
    for entry in reversed([entry for entry in case.entries(task) if entry.order < finish.order]):
        gap = times.milliseconds_between(entry.occurred_at, finish.occurred_at)
        if not isinstance(entry.event, _COME_WITH_A_FINISH) or (gap or 0) > _ONE_COMMAND_MS:
            break
        ids.add(entry.id)
    return ids


def _overlapped_another_task(case: Case, last: _LastPass) -> bool:
    """Whether another task was running at some time between the gate and the finish."""
    starts, ends = case.attempt_clocks
    return bisect(starts, (last.finish or last.gate).clock) - bisect(ends, last.gate.clock) > 1


def _changed(severity: Severity, last: _LastPass, paths: list[str], doubt: str = "") -> Remark | None:
    message = f"{counted(len(paths), 'file')} changed after {last}{doubt}: {some(paths)}."
    return Remark(severity, at(last.gate), message, paths) if paths else None


def _paths(entries: list[Entry[FilesChanged]]) -> list[str]:
    changes = (entry.event for entry in entries)
    return [*dict.fromkeys(path for files in changes for path in (*files.created, *files.modified, *files.deleted))]
