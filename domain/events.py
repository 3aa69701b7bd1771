"""The events. They are stored by type name, so the classes can move; a released field can never go."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator

from batonlog.domain.redaction import MASK
from batonlog.domain.results import CodeState, Execution, GateReport, ItemResult, ReportFile
from batonlog.domain.values import (
    Change,
    Evidence,
    GateStatus,
    Id,
    Milliseconds,
    Model,
    Moment,
    Number,
    PhaseId,
    Score,
    Settings,
    TaskStatus,
    Text,
    Verdict,
)

Profile = Literal["compliance", "agent", "stage", "plan"]
"""Which checkpoint a task has. A `stage` is one of the other phases of a compliance pipeline."""
RunKind = Literal["explicit", "implicit", "imported"]
Upcaster = Callable[[dict[str, Any]], dict[str, Any]]


def _sound_after_redaction(reading: dict[str, Any]) -> dict[str, Any]:
    if MASK in repr(reading):
        from batonlog.domain.pieces import CodeReading

        CodeReading.model_validate(reading)
    return reading


StoredReading = Annotated[dict[str, Any], AfterValidator(_sound_after_redaction)]
"""A `CodeReading`, left unparsed: building its schema would slow every write, and few reads look at it."""


class Event(Model):
    type: ClassVar[str]
    upcasters: ClassVar[tuple[Upcaster, ...]] = ()
    """The nth turns data of schema version n into version n + 1."""

    @classmethod
    def schema_version(cls) -> int:
        return len(cls.upcasters) + 1


class TaskDeclared(Event):
    """What a task is. A later one amends it: a field that is null stays as it was, and settings add up."""

    type = "task.declared"
    phase: PhaseId | None = None
    title: str | None = None
    agent: str | None = None
    profile: Profile | None = None
    items: tuple[Text, ...] | None = None
    more_items: tuple[Text, ...] = ()
    """Appended, so that a growing list is not stored again each time."""
    elided: bool = False
    """The file that listed `items` left some out."""
    gates: tuple[Id, ...] | None = None
    needs: tuple[Id, ...] | None = None
    settings: Settings | None = None
    folder: str | None = None
    """Tells apart planning folders that share a phase number."""
    wave: str | None = None


class Criterion(Model):
    """A bound on a metric, which must hold for its phase to close."""

    metric: Text
    operator: Literal[">=", ">", "<=", "<", "==", "!="]
    value: Number

    def __str__(self) -> str:
        return f"{self.metric} {self.operator} {self.value}"


class PlannedPhase(Model):
    id: PhaseId
    title: str | None = None
    criteria: tuple[Criterion, ...] = ()


class Plan(Model):
    """A run's phases, in the order in which they must close, and its tasks by id."""

    phases: tuple[PlannedPhase, ...] = ()
    tasks: dict[Id, TaskDeclared] | None = None
    settings: Settings | None = None


class RunStarted(Event):
    type = "run.started"
    kind: RunKind = "explicit"
    name: str | None = None
    """Shared by the runs of a series: `nightly`, `nightly-2`."""
    root: str | None = None
    git_commit: str | None = None
    settings: Settings | None = None
    """The whole policy in force, defaults included."""
    plan: Plan | None = None
    forked_from: Id | None = None


class RunFinished(Event):
    type = "run.finished"
    status: Literal["finished", "abandoned"]
    reason: str | None = None
    verdict: Verdict | None = None
    score: Score | None = None


class TaskStatusChanged(Event):
    type = "task.status_changed"
    status: TaskStatus
    attempt: int = 1
    reason: str | None = None
    verdict: Verdict | None = None
    score: Score | None = None
    computed_score: Score | None = None
    """Beside a `score` that a file stated."""
    forced: bool = False
    interrupted: bool = False
    """Its agent went away without a word."""
    automatic: bool = False
    """It started by itself, to hold the first write of a run."""
    carried_from: Id | None = None
    """The run in which the work was done, if a fork carried it over."""
    started_at: Moment | None = None
    duration_ms: Milliseconds | None = None
    """With `started_at`, what a file stated about work that the log did not see."""
    code: CodeState | None = None
    reading: StoredReading | None = None
    """Only if the task ended on code that no gate had seen."""


class BatchCompleted(Event):
    type = "batch.completed"
    number: int | None = None
    """Null when a file listed items without saying which batch they were in."""
    items: tuple[ItemResult, ...]
    git_commit: str | None = None
    """The commit that ticked these boxes of a task list."""


class GateEvaluated(Event, GateReport):
    """A result for an item, a task or, when the event has no task, a phase."""

    type = "gate.evaluated"
    status: GateStatus
    evidence: Evidence = "claimed"
    stated: str | None = None
    """The reporter's own word for the status, when it gave one; without it, the rules decided."""
    stalled: bool = False
    halts: bool = False
    halted_by: Id | None = None
    """On a SKIPPED result, the gate whose failure skipped it."""
    reports: tuple[ReportFile, ...] = ()
    execution: Execution | None = None
    code: CodeState | None = None
    reading: StoredReading | None = None
    overtaken: bool = False
    """A transcript gave it after a later result had been recorded, so it is not the gate's last."""


class GateWaived(Event):
    type = "gate.waived"
    gate: Id
    reason: Text
    item: Text | None = None
    phase: PhaseId | None = None
    folder: str | None = None


class HandoffRecorded(Event):
    type = "handoff.recorded"
    notes: str | None = None
    next_steps: tuple[Text, ...] = ()
    current_step: str | None = None
    recipient: str | None = None
    done_steps: tuple[Text, ...] = ()
    open_steps: tuple[Text, ...] = ()
    blockers: tuple[Text, ...] = ()
    paused: bool = False
    """Work stopped here and waits to be resumed, as a handoff file says with its own steps and blockers."""


class Commit(Model):
    sha: Text
    message: str | None = None


class FilesChanged(Event):
    """`touched` files changed while the task ran, but perhaps not by its hand."""

    type = "files.changed"
    created: tuple[Text, ...] = ()
    modified: tuple[Text, ...] = ()
    deleted: tuple[Text, ...] = ()
    touched: tuple[Text, ...] = ()
    planned: tuple[Text, ...] = ()
    commits: tuple[Commit, ...] = ()
    only_comments: bool = False
    """An agent's edit that left the code as it was."""


class MetricsRecorded(Event):
    type = "metrics.recorded"
    metrics: dict[Text, Number]


class NoteRecorded(Event):
    type = "note.recorded"
    kind: Literal["note", "decision", "deviation", "blocker"] = "note"
    text: Text


class ClaimRecorded(Event):
    """An agent ended a turn by saying that a gate passes."""

    type = "claim.recorded"
    gate: Id
    sentence: Text
    scope: Literal["all", "unstated", "some"] = "unstated"
    """`some` is of a part, such as the new tests, or stands beside a report of what fails."""
    command: str | None = None
    """The command or the tool that the sentence names."""
    unread_at: Moment | None = None
    """When something last ran that may have been this gate, and whose result could not be read."""


class UsageRecorded(Event):
    """The tokens of some messages of one model. The input is that which the cache had no part in."""

    type = "usage.recorded"
    model: Text
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    messages: dict[str, int]
    """By a hash of its id, the output of each so far. It keeps a message from being counted again."""


class ConflictRecorded(Event):
    type = "conflict.recorded"
    file: Text
    tasks: tuple[Id, ...] = ()
    resolution: Text | None = None


class CriterionResult(Model):
    name: str
    outcome: Literal["met", "waived"]
    detail: str | None = None


class PhaseClosed(Event):
    type = "phase.closed"
    phase: PhaseId
    criteria: tuple[CriterionResult, ...] = ()
    reason: str | None = None


class Milestone(Model):
    id: Text
    title: str | None = None
    shipped: bool = False
    parked: bool = False
    """Put off, or in the backlog."""
    phases: tuple[tuple[str, str], ...] = ()
    """Ranges, each by its first and its last phase."""


class RoadmapPhase(Model):
    id: PhaseId
    title: str | None = None
    milestone: str | None = None
    done: bool = False
    parked: bool = False
    plans: dict[str, bool] | None = None
    """By number, such as `4-2`, whether each is ticked."""


class RoadmapStated(Event):
    """What a roadmap or a state file says. These go stale, so they confirm or retire a finding and raise none."""

    type = "roadmap.stated"
    milestones: tuple[Milestone, ...] = ()
    phases: tuple[RoadmapPhase, ...] = ()
    current_milestone: str | None = None
    current_phase: PhaseId | None = None


class Requirement(Model):
    id: Text
    text: str | None = None
    met: bool | None = None
    """Whether it is ticked in a list, or satisfied in a verification. Null if the file leaves that open."""
    stated: str | None = None
    """The verification's own word, or the remark after it in a list."""
    phases: tuple[PhaseId, ...] = ()


class RequirementsStated(Event):
    """The list of a milestone's requirements, those that a task takes on, or those that a verification judged."""

    type = "requirements.stated"
    role: Literal["listed", "planned", "verified"]
    requirements: tuple[Requirement, ...]
    phase: PhaseId | None = None
    folder: str | None = None


class MilestoneAudited(Event):
    """Its three lists hold phases and the ids of requirements."""

    type = "milestone.audited"
    milestone: str | None = None
    status: str | None = None
    open: tuple[str, ...] = ()
    """Those that it still counts as gaps."""
    settled: tuple[str, ...] = ()
    """Those of which it says that a gap was fixed or accepted, and the requirements that it finds satisfied."""
    verified: tuple[str, ...] = ()
    """Those of which it says that their verification passed."""


class FailuresAdmitted(Event):
    """A summary says that tests fail."""

    type = "failures.admitted"
    count: int
    """The most that one statement gives."""
    statements: tuple[Text, ...]


class MatchedCommit(Model):
    sha: Text
    message: str | None = None
    matched_by: Literal["hash", "scope", "squash", "tick"]
    cited_as: tuple[str, ...] = ()
    """The hashes that the task gives for it."""
    depth: int
    """The length of the longest line of commits that ends in it. It orders commits without trusting a clock."""
    time: Moment | None = None
    files: dict[str, Change] | None = None
    """Without planning files."""


class CommitsMatched(Event):
    """What git has of a task or, without one, of the file that is its source. The last for each stands."""

    type = "commits.matched"
    commits: tuple[MatchedCommit, ...] = ()
    """A task's own, oldest first. For a verification or an acceptance test, the later ones in its phase."""
    added: int | None = None
    """The depth of the commit that brought the plan."""
    changed: int | None = None
    """That of the commit that brought the summary, or that last changed any other file. Null if none has yet."""
    left_behind: bool = False
    """It is a handoff, a task list or a plan of no phase, and many commits have followed it."""
    reading: StoredReading | None = None
    """What the commits did to the code, if they lost a test or added a stub."""
    later_reading: StoredReading | None = None
    """What has become of those since."""


TASK_LIST = "task-list"
GSD_PLAN, GSD_SUMMARY, GSD_HANDOFF = "planning-plan", "planning-summary", "planning-handoff"
PLAN_FORMATS = (GSD_PLAN, TASK_LIST)
"""The formats of the files that declare work to be done."""


class FileImported(Event):
    """One version of a file. The events drawn from it name its path as their source."""

    type = "file.imported"
    path: str
    format: str
    identity: str
    """The same for every version of the file, wherever it is moved."""
    version: int
    sha256: str
    """Of the bytes as they were found."""
    content: str
    """The text, with secrets masked. With `encoding`, it gives the bytes back."""
    encoding: str = "utf-8"
    document: str | None = None
    """For a JSON checkpoint that needed repair, the strict JSON that it was read as."""
    git_commit: str | None = None
    moved_from: str | None = None
    supersedes: tuple[str, ...] = ()
    """The keys of events from earlier versions that this one no longer states."""
    read_as: str | None = None
    """A hash of what a planning file was read to state, which also depends on its neighbours and on the reader."""


class CheckpointExpired(Event):
    """Hides the task's checkpoints until more work is recorded. Erases nothing."""

    type = "checkpoint.expired"
    reason: str | None = None


class FindingAccepted(Event):
    """The finding stops counting, in whichever run it is found."""

    type = "finding.accepted"
    id: Id
    reason: Text
    finding: str
    message: str
    """As it read then."""


class EventRetracted(Event):
    type = "event.retracted"
    event: Id
    reason: Text


class ContentRedacted(Event):
    """The body of `event` is erased, and `masked` is folded in its place."""

    type = "content.redacted"
    event: Id
    reason: Text
    masked: dict[str, Any]


EVENT_TYPES: dict[str, type[Event]] = {
    event.type: event
    for event in (
        RunStarted,
        RunFinished,
        TaskDeclared,
        TaskStatusChanged,
        BatchCompleted,
        GateEvaluated,
        GateWaived,
        HandoffRecorded,
        FilesChanged,
        MetricsRecorded,
        NoteRecorded,
        ClaimRecorded,
        UsageRecorded,
        ConflictRecorded,
        PhaseClosed,
        RoadmapStated,
        RequirementsStated,
        MilestoneAudited,
        FailuresAdmitted,
        CommitsMatched,
        FileImported,
        CheckpointExpired,
        FindingAccepted,
        EventRetracted,
        ContentRedacted,
    )
}


E_co = TypeVar("E_co", bound=Event, covariant=True)


class Fact(NamedTuple):
    """An event that a rule decided or a file stated, ready to be recorded in a run."""

    event: Event
    task: str | None = None
    occurred_at: str | None = None


class Entry(NamedTuple, Generic[E_co]):
    """An event as the log holds it. Only `position` differs between stores."""

    position: int
    id: str
    run: str
    task: str | None
    actor: str
    origin: str
    clock: int
    recorded_at: str
    occurred_at: str | None
    key: str | None
    """The hash of its idempotency key."""
    request: str | None
    """The hash of the command that used the key, to tell a repeat from a clash."""
    source: str | None
    """The imported file that it was drawn from; None for a live event."""
    event: E_co

    @property
    def order(self) -> tuple[int, str, str]:
        """Where it comes in a fold, which is the same in every store."""
        return self.clock, self.origin, self.id
