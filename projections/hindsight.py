"""What each verification and acceptance test of a planning tree left open, in the light of what came after it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from batonlog.domain import times
from batonlog.domain.events import (
    CommitsMatched,
    Entry,
    FileImported,
    GateEvaluated,
    MatchedCommit,
    MilestoneAudited,
    RequirementsStated,
)
from batonlog.domain.history import History
from batonlog.domain.milestones import Membership, Roadmaps, archived_as, is_same_milestone, workstream_of
from batonlog.domain.state import Run, Task
from batonlog.domain.wording import clipped, counted, listed, plain_phase
from batonlog.projections.requirement_traces import Trace
from batonlog.projections.subjects import Subject, phase_standings

EVENTS = (GateEvaluated, CommitsMatched, MilestoneAudited, RequirementsStated)
"""What a history must hold, beside the run's state."""
_BY_A_PERSON = ("uat", "human-uat")
_NOUNS = {"uat": "acceptance test (UAT)", "human-uat": "acceptance test (HUMAN-UAT)"}


class PhaseGate(NamedTuple):
    """The last result that a file gave for a gate of its folder."""

    subject: Subject
    entry: Entry[GateEvaluated]
    member: Membership

    @property
    def gaps(self) -> list[str]:
        return [
            each.issue
            for each in self.entry.event.findings
            if each.severity not in ("human_needed", "override", "deferred")
        ]

    @property
    def owed(self) -> list[str]:
        return [each.issue for each in self.entry.event.findings if each.severity == "human_needed"]

    def __str__(self) -> str:
        """`The last verification of phase 04-cart is FAIL (gaps_found) at 3/5`."""
        result, checks = self.entry.event, self.entry.event.tally()
        share = f" at {checks.passed}/{checks.passed + checks.failed}" if checks.failed else ""
        word = f" ({result.stated})" if result.stated and result.stated != result.status else ""
        return (
            f"The last {_NOUNS.get(result.gate, result.gate)} of {self.subject.owner} is {result.status}{word}{share}"
        )


class OpenPoint(NamedTuple):
    kind: Literal["failed", "unnoticed", "mended", "owed", "reserved"]
    """`unnoticed`: it failed, and its milestone's audit passed without a word of that. `mended`: it failed, and later
    work answers that. `owed`: a person has still to check something. `reserved`: any other WARN."""
    gate: PhaseGate
    message: str
    details: list[str]


class Hindsight:
    def __init__(self, run: Run, history: History) -> None:
        self._run, self._history = run, history
        self.roadmaps = Roadmaps(run)

    @cached_property
    def gates(self) -> list[PhaseGate]:
        entries = {entry.position: entry for entry in self._history.events(GateEvaluated) if entry.source}
        return [
            PhaseGate(subject, entries[last.position], self.roadmaps.of_file(last.source, subject.phase))
            for phase in self._run.phase_order()
            for subject, last in phase_standings(self._run, phase)
            if last.position in entries and not last.waiver
        ]

    def open_points(self) -> Iterator[OpenPoint]:
        for gate in self.gates:
            result = gate.entry.event
            if result.status == "FAIL" or (result.gate in _BY_A_PERSON and gate.gaps):
                yield self._of_failure(gate)
            elif gate.owed or (result.stated or "").lower().replace(" ", "_") == "human_needed":
                yield from self._of_waiting(gate)
            elif result.status != "PASS" and not (self.remedy(gate) or self._passed_acceptance(gate)):
                yield OpenPoint("reserved", gate, f"{gate}.", gate.gaps)

    def remedy(self, gate: PhaseGate) -> str | None:
        """What shows that its gaps were fixed or accepted, in words. A change to a gap's file alone shows nothing."""
        audits = self._audits_of(gate)
        unmet = self._unmet_in(gate)
        if plans := self.later_plans(gate, or_closing_gaps=True):
            return f"{listed((task.id.rpartition('/')[2] for task in plans), most=3)} came after it"
        if commits := self.later_commits(gate):
            return f"commit {commits[0].sha[:7]} came after it"
        if settling := next((each for each in audits if _settles(each, gate, unmet)), None):
            return f"the audit of {settling.milestone or 'its milestone'} says that the gap was fixed or accepted"
        if unmet and all(self._is_met_later(gate, name) for name in unmet):
            return f"a later phase has verified {listed(unmet, most=3)}"
        return None

    def was_made_good(self, gate: PhaseGate, trace: Trace) -> bool:
        """What follows a failed verification is there to close its gaps. Otherwise it must name the requirement.

        One that is partly met, with the rest left to a phase that is now done, is made good too.
        """
        if gate.entry.event.status == "FAIL" and self.remedy(gate):
            return True
        named = set(map(plain_phase, re.findall(r"(?i)\bphase (\d+(?:\.\d+)*)", trace.reason or "")))
        rest = [task for phase in named - {gate.subject.phase} for task in self._run.tasks_of(phase)]
        is_shared = "partial" in (trace.stated or "").lower() and bool(rest)
        return (
            (is_shared and all(task.status == "completed" for task in rest))
            or any(task.id in trace.tasks for task in self.later_plans(gate))
            or any(trace.requirement.lower() in (each.message or "").lower() for each in self.later_commits(gate))
            or any(trace.requirement in each.settled for each in self._audits_of(gate))
        )

    def later_plans(self, gate: PhaseGate, *, or_closing_gaps: bool = False) -> list[Task]:
        """By git's order. Where that cannot tell, by the order of importing and by the dates that the files state."""
        verified, then = self._run.files_in_git.get(gate.entry.source or ""), gate.entry.occurred_at
        in_phase = self._run.tasks_of(gate.subject.phase or "")
        tasks = [task for task in in_phase if task.folder == gate.subject.folder and task.status == "completed"]
        # Stated dates are often wrong. They are believed if they put just the last plans after it.
        dated = [task.id for task in tasks if then and (task.finished_at or "")[:10] > then[:10]]
        is_credible = len(dated) < len(tasks) and dated == [task.id for task in tasks[len(tasks) - len(dated) :]]

        def is_later(task: Task) -> bool:
            ended, checked = task.in_git and task.in_git.changed, verified and verified.changed
            if checked and ended != checked:
                # A summary may be committed long after its work.
                began = max(task.in_git.added or 0, task.in_git.last_commit) if task.in_git else 0
                return not ended or (ended > checked and (began > checked or not (task.in_git and task.in_git.commits)))
            if self._first_summaries.get(task.id, 0) > gate.entry.clock or (is_credible and task.id in dated):
                return not (ended and not checked)
            is_before = then and task.finished_at and times.is_later(then, task.finished_at)
            return or_closing_gaps and (task.wave or "").startswith("gaps") and not is_before and ended == checked

        return list(filter(is_later, tasks))

    def later_commits(self, gate: PhaseGate) -> tuple[MatchedCommit, ...]:
        return self._matched.get(gate.entry.source, CommitsMatched()).commits

    def _unmet_in(self, gate: PhaseGate) -> list[str]:
        return [name for name, is_met in self._judged[gate.entry.source].items() if is_met is False]

    def _is_met_later(self, gate: PhaseGate, requirement: str) -> bool:
        """By another phase of its milestone. An id may mean something else in the next."""
        later = self.gates[self.gates.index(gate) + 1 :]
        own = (each for each in later if archived_as(each.entry.source) == archived_as(gate.entry.source))
        return any(
            self._judged[each.entry.source].get(requirement)
            for each in own
            if each.member.milestone == gate.member.milestone
        )

    def is_accepted(self, member: Membership) -> bool:
        """Whether its milestone was audited as a whole, and found good enough."""
        own = (each.event for each in self._history.events(MilestoneAudited))
        return any(
            _passes(each) and member.milestone and is_same_milestone(each.milestone, member.milestone) for each in own
        )

    def beside(self, gate: PhaseGate) -> list[PhaseGate]:
        """The other gates of its folder."""
        return [each for each in self.gates if each.subject.folder == gate.subject.folder and each is not gate]

    def _of_failure(self, gate: PhaseGate) -> OpenPoint:
        if remedy := self.remedy(gate):
            again = "tested" if gate.subject.gate in _BY_A_PERSON else "verified"
            return OpenPoint("mended", gate, f"{gate}; {remedy}, and it was not {again} again.", gate.gaps)
        phase = gate.subject.phase
        own = [each for each in self._audits_of(gate) if _passes(each) and phase not in each.open]
        if any(phase in each.verified for each in own) and gate.subject.gate == "verification":
            return OpenPoint("failed", gate, f"{gate}, though a milestone audit says that it passed.", gate.gaps)
        if (self.is_accepted(gate.member) and own) or (own and gate.member.milestone is None):
            return OpenPoint(
                "unnoticed", gate, f"{gate}; its milestone was accepted, and it was not verified again.", gate.gaps
            )
        return OpenPoint("failed", gate, f"{gate}.", gate.gaps)

    def _of_waiting(self, gate: PhaseGate) -> Iterator[OpenPoint]:
        """A person does a verification's checks in an acceptance test, so a phase that has one is reported once."""
        has_test = any(each.subject.gate in _BY_A_PERSON for each in self.beside(gate))
        is_verification = gate.subject.gate not in _BY_A_PERSON
        if self._passed_acceptance(gate) or (is_verification and has_test):
            return
        if (
            is_verification
            and gate.member.is_shipped
            and any(_settles(each, gate, []) for each in self._audits_of(gate))
        ):
            return
        if not gate.owed:
            yield OpenPoint("owed", gate, f"{gate}, so it waits for a person.", [])
            return
        checks = listed((f'"{clipped(each, 80)}"' for each in gate.owed), most=2)
        called = ", though the phase is called complete" if gate.member.is_called_complete else ""
        where = _NOUNS.get(gate.subject.gate or "", "verification")
        owed = f"{counted(len(gate.owed), 'check')} that a person still owes"
        message = f"The {where} of {gate.subject.owner} has {owed}{called}: {checks}."
        yield OpenPoint("owed", gate, message, gate.owed)

    def _passed_acceptance(self, gate: PhaseGate) -> bool:
        return any(
            each.subject.gate in _BY_A_PERSON and each.entry.event.status == "PASS" for each in self.beside(gate)
        )

    def _audits_of(self, gate: PhaseGate) -> list[MilestoneAudited]:
        """Milestones reuse numbers. But a phase that is not shipped may be in any audit that is not older."""
        workstream = workstream_of(gate.entry.source)

        def is_about(entry: Entry[MilestoneAudited]) -> bool:
            name = entry.event.milestone
            if gate.member.milestone and is_same_milestone(name, gate.member.milestone):
                return True
            if gate.member.is_shipped and gate.member.milestone and name:
                return False
            is_older = (
                entry.occurred_at and gate.entry.occurred_at and entry.occurred_at[:10] < gate.entry.occurred_at[:10]
            )
            is_anothers = (archived_as(entry.source) and not gate.member.is_shipped) or archived_as(gate.entry.source)
            return not (is_older or is_anothers)

        audits = (each for each in self._history.events(MilestoneAudited) if workstream_of(each.source) == workstream)
        return [each.event for each in audits if is_about(each)]

    @cached_property
    def _matched(self) -> dict[str | None, CommitsMatched]:
        return {entry.source: entry.event for entry in self._history.events(CommitsMatched) if entry.task is None}

    @cached_property
    def _judged(self) -> dict[str | None, dict[str, bool | None]]:
        """By file."""
        rows = (entry for entry in self._history.events(RequirementsStated) if entry.event.role == "verified")
        return defaultdict(
            dict, {entry.source: {each.id: each.met for each in entry.event.requirements} for entry in rows}
        )

    @cached_property
    def _first_summaries(self) -> dict[str | None, int]:
        """By task, when the log first saw a summary of it."""
        summaries = [entry for entry in self._history.events(FileImported) if entry.event.format == "planning-summary"]
        return {entry.task: entry.clock for entry in reversed(summaries) if entry.event.version == 1}


def _settles(audit: MilestoneAudited, gate: PhaseGate, unmet: list[str]) -> bool:
    return gate.subject.phase in audit.settled or (bool(unmet) and set(unmet) <= set(audit.settled))


def _passes(audit: MilestoneAudited) -> bool:
    return (audit.status or "").startswith(("pass", "tech_debt", "complete"))
