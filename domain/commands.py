"""What can be asked of a run. `decide` turns each into events, or refuses."""

from typing import Literal, NamedTuple

from batonlog.domain import events as e
from batonlog.domain.results import CodeState, Execution, GateReport, ItemResult, ReportFile
from batonlog.domain.values import Evidence


class StartRun(NamedTuple):
    start: e.RunStarted


class FinishRun(NamedTuple):
    abandon: str | None = None
    """The reason, if the run is given up."""
    code: CodeState | None = None


class DeclareTask(NamedTuple):
    declaration: e.TaskDeclared


class StartTask(NamedTuple):
    declaration: e.TaskDeclared | None = None
    resume: bool = False
    automatic: bool = False
    code: CodeState | None = None


class FinishTask(NamedTuple):
    force: str | None = None
    """The reason to finish with work still open."""
    code: CodeState | None = None
    reading: e.StoredReading | None = None


class StopTask(NamedTuple):
    status: Literal["failed", "blocked"]
    reason: str
    interrupted: bool = False


class CompleteBatch(NamedTuple):
    items: tuple[ItemResult, ...]


class RecordGate(NamedTuple):
    """A gate of the task or, when the report names a phase, of that phase."""

    report: GateReport
    evidence: Evidence = "claimed"
    reports: tuple[ReportFile, ...] = ()
    execution: Execution | None = None
    code: CodeState | None = None
    reading: e.StoredReading | None = None


class WaiveGate(NamedTuple):
    waiver: e.GateWaived


class RecordConflict(NamedTuple):
    """Declares a conflict of the task or, given a resolution, resolves those over the file."""

    conflict: e.ConflictRecorded


class ClosePhase(NamedTuple):
    phase: str
    waive: tuple[str, ...] = ()
    reason: str | None = None


class Record(NamedTuple):
    """Something about a task that has no outcome to decide."""

    event: e.HandoffRecorded | e.FilesChanged | e.MetricsRecorded | e.NoteRecorded


Command = (
    StartRun
    | FinishRun
    | DeclareTask
    | StartTask
    | FinishTask
    | StopTask
    | CompleteBatch
    | RecordGate
    | WaiveGate
    | RecordConflict
    | ClosePhase
    | Record
)


def is_for_a_task(command: Command) -> bool:
    match command:
        case StartRun() | FinishRun() | ClosePhase():
            return False
        case RecordGate(report=gate) | WaiveGate(waiver=gate):
            return gate.phase is None
        case RecordConflict(conflict):
            return conflict.resolution is None
    return True
