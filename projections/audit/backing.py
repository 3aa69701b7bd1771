"""An agent's claims, held against what had been run by then. In any doubt a claim is let be."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from batonlog.domain import times
from batonlog.domain.addressing import MAIN_TASK
from batonlog.domain.events import ClaimRecorded, Entry
from batonlog.domain.wording import counted
from batonlog.projections.audit.finding import Place, Remark, Severity, quoted, some
from batonlog.projections.audit.session_steps import Claimed, Edited, GateRun, SessionSteps, happened_at

_SOURCE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|scala|cs|fs|rb|php|swift|dart|exs?|c|cc|cpp|h|hpp|lua|zig)$"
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
        claim, who = self.claim.event, "The agent" if self.claim.task == MAIN_TASK else f"Subagent {self.claim.task}"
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
        yield Remark(severity, place, doubt.message + since, doubt.files, doubt.claim.id)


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
        elif isinstance(step, Edited) and _SOURCE.search(step.path) and claim.task in (MAIN_TASK, step.entry.task):
            on_this_code.clear()
            edited_since[step.path] = None
    passes = [each for each in on_this_code if each.seen.has_passed]
    numbers = set(map(int, re.findall(_COUNT, said.sentence.replace(",", ""))))
    if last.seen.has_failed:
        if any(each.seen.counts.passed in numbers for each in passes):
            return None  # It gives the count of another run, which passed.
        reason = f"`{last.command}` had last failed{_failures(last)}"
        return Doubt("contradicted-claim", claim, reason, last, sorted(last.seen.named("failed")), last.command)
    if not (edited_since or (said.scope == "all" and all(_is_a_few(each, runs) for each in passes))):
        return None
    if numbers and said.unread_at and last.seen.counts.passed not in numbers:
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
    """A project may have one file of tests, or all of them in one folder. A wider run tells."""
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
