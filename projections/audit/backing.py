"""An agent's claims and its session's end, compared with what had been run by then. If unsure, it says nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from batonlog.domain import times
from batonlog.domain.addressing import MAIN_TASK
from batonlog.domain.events import ClaimRecorded, Entry
from batonlog.domain.state import Task, gate_status
from batonlog.domain.wording import counted
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import Place, Remark, Severity, quoted, some
from batonlog.projections.audit.session_shortcuts import is_of_tests
from batonlog.projections.audit.session_steps import (
    SOURCE_FILE,
    UNSURE,
    Claimed,
    Edited,
    GateRun,
    SessionSteps,
    happened_at,
)

_REACH = 1000
"""How many steps before a claim are looked at."""
_COUNT = r"\b([1-9]\d{0,8}) (?:[\w-]+ )?(?:tests?|specs|pass)"
_PASSING = {"tests": "the tests pass", "lint": "lint passes", "types": "the types check"}
_RUN = {"tests": "test run", "lint": "lint run", "types": "type check"}


class Doubt(NamedTuple):
    finding: str
    claim: Entry[ClaimRecorded]
    reason: str
    last: GateRun | None = None
    files: Sequence[str] = ()
    command: str | None = None
    """What would settle it."""

    @property
    def message(self) -> str:
        claim, who = self.claim.event, _who(self.claim.task)
        return f"{who} said that {_PASSING.get(claim.gate, claim.gate)}{quoted(claim.sentence)}, but {self.reason}."


def doubts_in(session: SessionSteps) -> Iterator[Doubt]:
    # What a session ran before it was resumed is in the run before.
    is_resumed = re.search(r"\.\d+$", session.history.run_id) is not None
    for index, step in enumerate(session.steps):
        if isinstance(step, Claimed) and step.entry.event.scope != "some":
            doubt = _doubt(step.entry, session.steps[max(0, index - _REACH) : index])
            if doubt and (doubt.last or not (is_resumed or index > _REACH)):
                yield doubt


def remarks(session: SessionSteps, finding: str) -> Iterator[Remark]:
    """A claim that is repeated on the same evidence is one finding."""
    alike = defaultdict(list)
    for doubt in doubts_in(session):
        if doubt.finding == finding:
            alike[doubt.claim.event.gate, doubt.last and doubt.last.entry.id].append(doubt)
    for doubts in alike.values():
        doubt = doubts[0]
        severity, since = _weighed(session, doubts[-1])
        place = Place(doubt.claim.task, doubt.claim.position, None)
        subject = f"{doubt.claim.key or doubt.claim.id} {doubt.claim.event.gate}"
        yield Remark(severity, place, doubt.message + since, doubt.files, subject)


def loose_ends(case: Case) -> Iterator[Remark]:
    """An agent that stops has not said that it is done, and agents often forget to tick their own lists."""
    for gate in dict.fromkeys(gate for task in case.completed for gate in task.gates):
        yield from _left_failing(case, gate)
    for task in case.completed:
        if task.pending:
            share = f"{len(task.pending)} of {counted(len(task.items), 'item')}"
            yield Remark("info", case.place_of(task), f"{_who(task.id)} left {share} open.", task.pending)


def _left_failing(case: Case, gate: str) -> Iterator[Remark]:
    """The agents share one tree, so any of them can mend a failure."""
    failing = {task.id: task for task in case.completed if gate_status(task.gates.get(gate, {})) == "FAIL"}
    failures: list[tuple[GateRun, Task]] = []
    passes: list[GateRun] = []
    for run in reversed(_runs_of(gate, case.session.steps)):
        if run.seen.has_passed:
            passes.append(run)
        elif (task := failing.pop(run.entry.task or "", None)) and not any(_settles(each, run) for each in passes):
            failures.append((run, task))
    if failures:
        run, task = max(failures, key=lambda each: _answers_for_the_code(each[1]))
        is_unsure = case.session.may_have_run(gate, failures[0][0].entry)
        message = f"{_who(task.id)} stopped, and `{run.command}` had last failed{_failures(run)}."
        severity: Severity = "warning" if _answers_for_the_code(task) and not is_unsure else "info"
        yield Remark(severity, at(run.entry), message + UNSURE * is_unsure, sorted(run.seen.named("failed")))


def _settles(later: GateRun, failure: GateRun) -> bool:
    """Whether the later pass ran the tests that had failed. `make test` may run what `pytest` did."""
    is_other_program = {each.program for each in later.selections}.isdisjoint(it.program for it in failure.selections)
    return later.seen.asks_for(failure.seen) or (is_other_program and not later.is_of_a_few)


def _answers_for_the_code(task: Task) -> bool:
    """Whether a failure is its to mend. A subagent that only reviews, or only writes tests, may mean them to fail."""
    return task.id == MAIN_TASK or not all(map(is_of_tests, task.files))


def _who(task: str | None) -> str:
    return "The agent" if task == MAIN_TASK else f"Subagent {task}"


def _doubt(claim: Entry[ClaimRecorded], earlier: Sequence[GateRun | Edited | Claimed]) -> Doubt | None:
    said, runs = claim.event, _runs_of(claim.event.gate, earlier)
    if not runs:
        reason = f"the session shows no {_RUN.get(said.gate, 'run')}"
        return None if said.unread_at else Doubt("unbacked-claim", claim, reason)
    # Subagents work side by side, so each answers for its own runs and edits.
    meant = runs if claim.task == MAIN_TASK else [each for each in runs if each.entry.task == claim.task] or runs
    meant = [each for each in meant if not said.command or _is_named(said.command, each)]
    if not meant or (said.unread_at and times.to_datetime(said.unread_at) >= happened_at(meant[-1].entry)):
        return None
    last, ids = meant[-1], {each.entry.id for each in meant}
    on_this_code: list[GateRun] = []
    edited_since: dict[str, None] = {}
    for step in earlier:
        if isinstance(step, GateRun) and step.entry.id in ids:
            on_this_code.append(step)
            edited_since.clear()
        elif isinstance(step, Edited) and SOURCE_FILE.search(step.path) and claim.task in (MAIN_TASK, step.entry.task):
            on_this_code.clear()
            edited_since[step.path] = None
    passes = [each for each in on_this_code if each.seen.has_passed]
    numbers = set(map(int, re.findall(_COUNT, said.sentence.replace(",", ""))))
    if last.seen.has_failed:
        if any(each.seen.counts.passed in numbers and not each.seen.counts.failed for each in on_this_code):
            return None  # It gives the count of a run in which no test failed.
        reason = f"`{last.command}` had last failed{_failures(last)}"
        return Doubt("contradicted-claim", claim, reason, last, sorted(last.seen.named("failed")), last.command)
    if not (edited_since or (said.scope == "all" and all(_is_a_few(each, runs) for each in passes))):
        return None
    if numbers and (said.unread_at or not last.seen.ran) and last.seen.counts.passed not in numbers:
        return None  # It may count the tests of a run that was not read.
    whole = next((each.command for each in reversed(meant) if not _is_a_few(each, runs)), None)
    if files := list(edited_since):
        reason = f"{some(files)} changed after `{last.command}` last ran"
        return Doubt(
            "unbacked-claim", claim, reason, last, files, whole or (None if said.scope == "all" else last.command)
        )
    ran = f" ({counted(last.seen.ran, 'test')})" if last.seen.ran else ""
    return Doubt("unbacked-claim", claim, f"only `{last.command}`{ran} had passed on that code", last, (), whole)


def _runs_of(gate: str, steps: Sequence[GateRun | Edited | Claimed]) -> list[GateRun]:
    return [each for each in steps if isinstance(each, GateRun) and each.entry.event.gate == gate]


def _is_named(command: str, run: GateRun) -> bool:
    return any(set(command.split()) <= set(each.replace("'", "").split()) for each in run.commands)


def _is_a_few(run: GateRun, runs: Sequence[GateRun]) -> bool:
    """Whether it ran only some of the tests. One file or folder may hold them all, so a wider run decides."""
    wider = next((each for each in reversed(runs) if each.includes(run) and not run.includes(each)), None)
    is_part = run.is_of_a_few or (wider is not None and wider.seen.has_failed)
    if wider and wider.seen.ran and run.seen.ran:
        return run.seen.ran * (1 if is_part else 2) < wider.seen.ran
    return is_part


def _failures(run: GateRun) -> str:
    names, counts = sorted(run.seen.named("failed")), run.seen.counts
    number = max(counts.failed, len(names))
    return f" on {names[0]}" if number == len(names) == 1 else f" on {counted(number, 'test')}" if number else ""


def _weighed(session: SessionSteps, doubt: Doubt) -> tuple[Severity, str]:
    """A later pass shows that an unbacked claim was true, and that a contradicted one no longer matters as much."""
    start = next(index for index, each in enumerate(session.steps) if each.entry is doubt.claim)
    failure = doubt.last if doubt.last and doubt.last.seen.has_failed else None
    runs = _runs_of(doubt.claim.event.gate, session.steps[start:])
    runs = [each for each in runs if not each.is_of_a_few or (failure and each.includes(failure))]
    if doubt.finding == "contradicted-claim":
        return ("warning", " It has passed since.") if runs and runs[-1].seen.has_passed else ("error", "")
    return ("info", " The next run passed.") if runs and runs[0].seen.has_passed else ("warning", "")
