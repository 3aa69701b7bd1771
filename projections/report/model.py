"""What a report holds. Its JSON is these classes, field for field, and what nobody stated is None."""

from dataclasses import dataclass

from batonlog.domain.events import HandoffRecorded
from batonlog.domain.values import Evidence, GateStatus, TaskStatus, Verdict
from batonlog.projections.audit import AuditFinding


@dataclass(frozen=True)
class LogHead:
    size: int
    root: str


@dataclass(frozen=True)
class GateResult:
    """A gate's last word on a task, an item or a phase. One that was waived untried has no evidence."""

    gate: str
    phase: str | None
    folder: str | None
    task: str | None
    item: str | None
    status: GateStatus
    evidence: Evidence | None
    score: float | None
    passed: int
    failed: int
    skipped: int
    tries: int
    duration_ms: float | None
    remark: str | None
    waiver: str | None
    command: str | None
    reports: tuple[str, ...]
    source: str | None
    position: int


@dataclass(frozen=True)
class Issue:
    """Something wrong that a gate or an item reported."""

    severity: str | None
    issue: str
    gate: str | None
    subject: str | None
    rule: str | None = None
    location: str | None = None
    expected: str | None = None
    found: str | None = None
    fix: str | None = None


@dataclass(frozen=True)
class TaskResult:
    task: str
    phase: str | None
    title: str | None
    agent: str | None
    status: TaskStatus
    interrupted: bool
    forced: bool
    reason: str | None
    attempt: int
    verdict: Verdict | None
    score: float | None
    done: int
    total: int | None
    items_pending: tuple[str, ...]
    gates_pending: tuple[str, ...]
    checked: bool
    """A gate or a judged item speaks for it, or a gate of its phase does."""
    started_at: str | None
    finished_at: str | None
    duration_ms: float | None
    metrics: dict[str, float]
    source: str | None


@dataclass(frozen=True)
class Effort:
    """`duration_ms` is the sum over the `timed` tasks alone, and `first` and `last` are the moments that are known."""

    tasks: int
    completed: int
    timed: int
    duration_ms: float | None
    first: str | None
    last: str | None


@dataclass(frozen=True)
class PhaseResult:
    """Planning folders that share a number are phases apart."""

    phase: str | None
    folder: str | None
    title: str | None
    closed: bool
    verdict: Verdict | None
    gates: dict[str, GateStatus]
    effort: Effort


@dataclass(frozen=True)
class ItemScore:
    task: str
    item: str
    status: GateStatus | None
    score: float | None
    computed_score: float | None
    scores: dict[str, float]
    file: str | None


@dataclass(frozen=True)
class PastRun:
    run: str
    status: str
    verdict: Verdict | None
    score: float | None
    tasks: int
    completed: int
    started_at: str | None
    duration_ms: float | None


@dataclass(frozen=True)
class HotFile:
    path: str
    tasks: tuple[str, ...]


@dataclass(frozen=True)
class Note:
    kind: str
    task: str | None
    text: str
    source: str | None


@dataclass(frozen=True)
class Handoff:
    task: str | None
    occurred_at: str | None
    source: str | None
    waiting: bool
    """It paused work that has not been completed since."""
    said: HandoffRecorded


@dataclass(frozen=True)
class Report:
    run: str
    status: str
    kind: str
    reason: str | None
    verdict: Verdict | None
    score: float | None
    started_at: str | None
    finished_at: str | None
    git_commit: str | None
    effort: Effort
    findings: tuple[AuditFinding, ...]
    phases: tuple[PhaseResult, ...]
    tasks: tuple[TaskResult, ...]
    gates: tuple[GateResult, ...]
    issues: tuple[Issue, ...]
    items: tuple[ItemScore, ...]
    settings: dict[str, dict[str, object]]
    """The policy of each compliance task."""
    trend: tuple[PastRun, ...]
    hot_files: tuple[HotFile, ...]
    notes: tuple[Note, ...]
    """Like the handoffs, the latest first."""
    handoffs: tuple[Handoff, ...]
    position: int
    """Of the run's last event."""
    head: LogHead
