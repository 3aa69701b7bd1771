"""Gates that passed on other code than the task ended with."""

from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from batonlog.domain.entries import Entry
from batonlog.domain.errors import counted
from batonlog.domain.events import FilesChanged, GateEvaluated, TaskStatusChanged
from batonlog.domain.history import entries_of
from batonlog.domain.results import CodeState
from batonlog.domain.state import WHOLE, Task
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import Remark, Severity, some
from batonlog.projections.audit.precedents import names_of


class _Pass(NamedTuple):
    gate: Entry[GateEvaluated]
    finish: Entry[TaskStatusChanged]

    @property
    def trees(self) -> tuple[str, str] | None:
        """What the gate saw and what the task ended with, if both are known."""
        seen, final = self.gate.event.code, self.finish.event.code
        if seen and final and seen.worktree == final.worktree and (_name(seen) and _name(final)):
            return _name(seen), _name(final)
        return None


def stale_gate(case: Case) -> Iterator[Remark]:
    for task in case.completed:
        if last := _last_pass(case, task):
            remark = _by_trees(case, task, last, last.trees) if last.trees else _by_order(case, task, last)
            yield from [remark] if remark else []


def trees_to_compare(case: Case) -> set[tuple[str, str]]:
    passes = (_last_pass(case, task) for task in case.completed)
    return {last.trees for last in passes if last and last.trees and last.trees[0] != last.trees[1]}


def _last_pass(case: Case, task: Task) -> _Pass | None:
    """A gate of one item says nothing of the files of the next, and an imported one has no place in time."""
    standing = {gate[WHOLE].position for gate in task.gates.values() if WHOLE in gate and gate[WHOLE].status == "PASS"}
    passes = [gate for gate in case.events(task, GateEvaluated) if gate.position in standing and not gate.source]
    if not passes:
        return None
    changes = case.events(task, TaskStatusChanged)
    finish = next(c for c in changes if (c.event.status, c.event.attempt) == ("completed", task.attempt))
    return _Pass(passes[-1], finish) if passes[-1].order < finish.order else None


def _by_trees(case: Case, task: Task, last: _Pass, trees: tuple[str, str]) -> Remark | None:
    """Other tasks may share the working tree, so a task that lists its files answers for those alone."""
    if trees[0] == trees[1]:
        return None
    if trees not in case.git.changed_between:
        return Remark("warning", at(last.gate), f"The code changed after {_passed(task, last)}.")
    reports = {report.path for gate in case.events(task, GateEvaluated) for report in gate.event.reports}
    changed = [path for path in case.git.changed_between[trees] if path not in reports]
    if own := [path for path in changed if path in task.files and task.files[path].change != "touched"]:
        return _changed("warning", task, last, own)
    if not changed:
        return None
    return _changed("info" if task.files or _had_company(case, last) else "warning", task, last, changed)


def _by_order(case: Case, task: Task, last: _Pass) -> Remark | None:
    """Files that come with the finish may have changed at any time in the task, so they prove nothing."""
    later = [entry for entry in entries_of(case.entries(task), FilesChanged) if entry.order > last.gate.order]
    reported = [entry for entry in later if not entry.source and _paths([entry])]
    if not reported:
        return None
    if paths := _paths([entry for entry in reported if entry.recorded_at != last.finish.recorded_at]):
        return _changed("warning", task, last, paths)
    message = f"Nothing shows whether {some(_paths(reported))} changed before or after {_passed(task, last)}."
    return Remark("info", at(last.gate), message, _paths(reported))


def _had_company(case: Case, last: _Pass) -> bool:
    """Whether another task was running at some time between the gate and the finish."""
    starts, ends = case.attempt_clocks
    return bisect(starts, last.finish.clock) - bisect(ends, last.gate.clock) > 1


def _changed(severity: Severity, task: Task, last: _Pass, paths: list[str]) -> Remark:
    doubt = ", perhaps not by its hand" if severity == "info" else ""
    message = f"{counted(len(paths), 'file')} changed after {_passed(task, last)}{doubt}: {some(paths)}."
    return Remark(severity, at(last.gate), message, paths)


def _passed(task: Task, last: _Pass) -> str:
    return f"{last.gate.event.gate}, the last gate that {task.id} passed"


def _paths(entries: list[Entry[FilesChanged]]) -> list[str]:
    changes = (entry.event for entry in entries)
    return [*dict.fromkeys(path for files in changes for path in (*files.created, *files.modified, *files.deleted))]


def _name(code: CodeState) -> str:
    return next(iter(names_of(code)), "")
