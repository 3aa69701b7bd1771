"""What a report holds: the run itself, and what is counted or put in order from its history."""

from dataclasses import dataclass
from typing import NamedTuple

from batonlog.domain.events import Entry, HandoffRecorded, NoteRecorded
from batonlog.domain.history import History
from batonlog.domain.milestones import Membership
from batonlog.domain.results import Counts, Finding, ItemResult
from batonlog.domain.state import Run, Standing, Task
from batonlog.domain.values import Evidence, GateStatus, Verdict
from batonlog.projections.audit.finding import AuditFinding
from batonlog.projections.requirement_traces import Trace
from batonlog.projections.subjects import Subject


class LogHead(NamedTuple):
    size: int
    root: str


class GateResult(NamedTuple):
    subject: Subject
    last: Standing
    tries: int

    @property
    def evidence(self) -> Evidence | None:
        """None if it never ran: it was waived untried, or fail-fast skipped it."""
        result = self.last.result
        return result.evidence if result and not result.halted_by else None

    @property
    def checks(self) -> Counts:
        return self.last.result.tally() if self.last.result else Counts()


class Issue(NamedTuple):
    """Something wrong that a gate or an item reported."""

    subject: Subject
    finding: Finding


class Effort(NamedTuple):
    """How many of some tasks are done, and when and how long they ran, as far as that is known."""

    tasks: int
    completed: int
    timed: int
    duration_ms: float | None
    """The sum over the `timed` tasks."""
    first: str | None
    last: str | None


class PhaseResult(NamedTuple):
    """A phase or, where planning folders share its number, one of them."""

    phase: str | None
    folder: str | None
    title: str | None
    closed: bool
    unverified: bool
    verdict: Verdict | None
    gates: dict[str, Standing]
    effort: Effort
    member: Membership = Membership()


class MilestoneResult(NamedTuple):
    """The phases of one milestone, or those that are of none."""

    milestone: str
    title: str | None
    state: str | None
    """open, shipped or parked."""
    verdict: Verdict | None
    phases: list[PhaseResult]

    @property
    def tasks(self) -> int:
        return sum(phase.effort.tasks for phase in self.phases)

    @property
    def completed(self) -> int:
        return sum(phase.effort.completed for phase in self.phases)


class JudgedItem(NamedTuple):
    task: str
    result: ItemResult
    status: GateStatus | None
    """With the item's own gates taken into account."""


class PastRun(NamedTuple):
    run: str
    status: str
    verdict: Verdict | None
    score: float | None
    effort: Effort
    started_at: str | None
    duration_ms: float | None
    state: Run
    errors: int
    """That the audit finds."""


class LastHandoff(NamedTuple):
    entry: Entry[HandoffRecorded]
    waiting: bool
    """It paused work that has not been completed since."""


@dataclass(frozen=True)
class Report:
    run: Run
    verdict: Verdict | None
    effort: Effort
    findings: list[AuditFinding]
    phases: list[PhaseResult]
    tasks: list[Task]
    unchecked: int
    """How many tasks are completed with no gate or judged item, and no gate on their phase."""
    gates: list[GateResult]
    """Like the issues, the worst first."""
    issues: list[Issue]
    items: list[JudgedItem]
    settings: dict[str, dict[str, object]]
    """The policy of each compliance task."""
    trend: list[PastRun]
    hot_files: dict[str, int]
    """How many tasks changed each file, where several did."""
    notes: list[Entry[NoteRecorded]]
    """Like the handoffs, the latest first."""
    handoffs: list[LastHandoff]
    head: LogHead
    milestones: list[MilestoneResult]
    """The current one first. Empty unless a planning tree names some."""
    unplanned: int
    """How many phases a roadmap has open, with no plan yet."""
    requirements: list[Trace]
    history: History
    is_past: bool
    """It was asked for at a point, so it says nothing of what came after."""
