"""Where a run stands: what the rules and the checkpoint files need, without its history.

These classes are also the snapshots, so a change to their fields needs a new `store.snapshots.SHAPE`.
"""

from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, field
from typing import Any

from batonlog.domain import scoring, times
from batonlog.domain.events import (
    ConflictRecorded,
    GateEvaluated,
    HandoffRecorded,
    PhaseClosed,
    PlannedPhase,
    Profile,
    RoadmapStated,
    RunFinished,
    RunStarted,
    TaskStatusChanged,
)
from batonlog.domain.policy import Policy
from batonlog.domain.results import CodeState, ItemResult
from batonlog.domain.values import ENDED, Change, GateStatus, TaskStatus, Verdict
from batonlog.domain.wording import natural_order

WHOLE = ""
"""The subject of a gate that is not about one item or folder; also the phase of a task that has none."""
SESSIONS = "session"
"""The name of the implicit runs in which hooks record agent sessions."""
OPTIONAL_ITEMS = "optional_items"
"""A setting that every task list has."""


@dataclass(slots=True)
class Standing:
    """A gate's latest result or waiver for one subject. A gate that was waived without being tried has no result."""

    position: int
    result: GateEvaluated | None = None
    waiver: str | None = None
    source: str | None = None

    @property
    def status(self) -> GateStatus:
        return "WARN" if self.waiver or self.result is None else self.result.status

    @property
    def score(self) -> float | None:
        return self.result.score if self.result else None

    @property
    def halts(self) -> bool:
        return self.result is not None and self.result.halts and not self.waiver


Gates = dict[str, dict[str, Standing]]
"""By gate, then by subject: an item of a task, a folder of a phase, or WHOLE."""


def gate_status(subjects: dict[str, Standing]) -> GateStatus | None:
    return scoring.worst(standing.status for standing in subjects.values())


def gate_score(subjects: dict[str, Standing]) -> float | None:
    scores = [standing.score for standing in subjects.values()]
    return scores[0] if len(scores) == 1 else scoring.mean(scores)


@dataclass(slots=True)
class Attempt:
    """A span of the log's clock in which a task was seen to run."""

    number: int
    started: int
    ended: int | None = None
    code: CodeState | None = None

    def overlaps(self, other: "Attempt") -> bool:
        return not self._ended_before(other) and not other._ended_before(self)

    def _ended_before(self, other: "Attempt") -> bool:
        return self.ended is not None and self.ended < other.started


@dataclass(slots=True)
class FileChange:
    """What a task did to one file."""

    change: Change
    imported_as: str | None = None
    """The path as an imported file spelled it."""
    attempts: list[int] = field(default_factory=list)
    """The live attempts that changed it."""


@dataclass(slots=True)
class Document:
    """An imported JSON checkpoint, which is given back as it came until more work is recorded."""

    path: str
    text: str
    outdated: bool = False
    sha256: str = ""
    """Of the file as it was found, before any repair or masking."""
    clock: int = 0


@dataclass(slots=True)
class InGit:
    """Where a plan or another planning file stands in the history. The numbers are those of `CommitsMatched`."""

    added: int | None = None
    changed: int | None = None
    commits: list[str] = field(default_factory=list)
    """Each as a short hash and a subject."""
    last_commit: int = 0
    is_left_behind: bool = False

    @property
    def worked(self) -> int:
        """When work on it was last committed."""
        return max(self.changed or 0, self.last_commit)

    @property
    def last(self) -> int:
        return max(self.added or 0, self.worked)


@dataclass(slots=True, repr=False)
class Task:
    """What was declared of a task, and what it has done over all its attempts."""

    id: str
    phase: str | None = None
    title: str | None = None
    agent: str | None = None
    profile: Profile | None = None
    folder: str | None = None
    wave: str | None = None
    items: dict[str, None] = field(default_factory=dict)
    """As declared; a dict is an ordered set."""
    elided: bool = False
    declared_gates: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)

    last_change: TaskStatusChanged | None = None
    attempts: list[Attempt] = field(default_factory=list)
    started_at: str | None = None
    finished_at: str | None = None
    source: str | None = None
    """The imported file that set its status, or declared it if none has."""

    declared_in: str | None = None
    """Its imported plan, or else the file that first declared it."""
    declared_clock: int = 0
    in_git: InGit | None = None
    done: dict[str, ItemResult] = field(default_factory=dict)
    """It and `items` only grow in place. Any other change makes a new dict, which tells a reader to start again."""
    batches: int = 0
    gates: Gates = field(default_factory=dict)
    files: dict[str, FileChange] = field(default_factory=dict)
    """By path from the project root, over all attempts. Planned files are not here."""
    metrics: dict[str, int | float] = field(default_factory=dict)
    decisions: list[str] = field(default_factory=list)
    handoff: HandoffRecorded | None = None
    handoff_notes: str | None = None
    next_steps: list[str] = field(default_factory=list)
    """With `handoff_notes`, from the last handoff that had any, or from a plan's summary."""
    pause: HandoffRecorded | None = None
    """From a handoff file. Its steps replace the task's items, until a command names one that it lacks."""

    document: Document | None = None
    expired: bool = False
    updated_at: str = ""
    """When its last event happened or, if that is unknown, was recorded."""
    clock: int = 0
    live_clock: int = 0
    """Of its last event that was not imported."""
    position: int = 0

    @property
    def status(self) -> TaskStatus:
        return self.last_change.status if self.last_change else "pending"

    @property
    def attempt(self) -> int:
        """0 until it first starts."""
        return self.last_change.attempt if self.last_change else 0

    @property
    def ending(self) -> TaskStatusChanged | None:
        """The event that completed or failed it, unless it has started again."""
        return self.last_change if self.status in ENDED else None

    @property
    def last_seen(self) -> CodeState | None:
        """The code that its last gate ran on, or else that it started with."""
        standings = (standing for subjects in self.gates.values() for standing in subjects.values())
        seen = {each.position: each.result.code for each in standings if each.result and each.result.code}
        return seen[max(seen)] if seen else self.attempts[-1].code if self.attempts else None

    @property
    def is_automatic(self) -> bool:
        """It started by itself, and is still in that attempt."""
        return self.last_change is not None and self.last_change.automatic

    @property
    def carried_from(self) -> str | None:
        """The run in which it passed, if a fork carried it over and it has not started again."""
        return self.last_change.carried_from if self.last_change else None

    @property
    def is_dropped(self) -> bool:
        """A plan that expired before it began, or a task list before it was done, is not work to be done."""
        is_open = self.status == "pending" or (self.is_list and self.status != "completed" and not self.live_clock)
        return self.expired and self.profile == "plan" and is_open

    @property
    def is_list(self) -> bool:
        """Whether it is a task list, whose checkboxes are its items."""
        return self.declared_in is not None and OPTIONAL_ITEMS in self.settings

    @property
    def optional(self) -> list[str]:
        """The items that it can be completed without."""
        stated = self.settings.get(OPTIONAL_ITEMS)
        return stated if self.is_list and isinstance(stated, list) else []

    @property
    def agent_id(self) -> str:
        return str(self.settings.get("agent_id", self.id))

    @property
    def duration_ms(self) -> float | None:
        if self.last_change and self.last_change.duration_ms is not None:
            return self.last_change.duration_ms
        return times.milliseconds_between(self.started_at, self.finished_at)

    @property
    def pending(self) -> list[str]:
        optional = self.optional
        return [item for item in self.items if item not in self.done and item not in optional]

    @property
    def total(self) -> int | None:
        """How many items it has; None if that was never said."""
        return len(self.done.keys() | self.items.keys()) if self.items and not self.elided else None

    @property
    def gates_pending(self) -> list[str]:
        """Declared gates with no result for the task, or for one of its items."""
        return [gate for gate in self.declared_gates if not (self.carried_from or self._is_decided(gate))]

    @property
    def verdict(self) -> Verdict | None:
        """As decided when it ended; until then, so far."""
        return self.ending.verdict if self.ending else self.verdict_so_far()

    @property
    def score(self) -> float | None:
        return self.ending.score if self.ending else self.score_so_far()

    @property
    def unnamed_results(self) -> dict[GateStatus, int]:
        """How many items failed or warned, where an imported checkpoint counted them and did not say which."""
        stated = self.settings.get("unnamed_results")
        counts = stated if isinstance(stated, dict) else {}
        return {status: counts[status] for status in scoring.SEVERITY if isinstance(counts.get(status), int)}

    def verdict_so_far(self) -> Verdict | None:
        of_items = (item.status for item in self.done.values())
        return scoring.verdict([*of_items, *self.unnamed_results, *map(gate_status, self.gates.values())])

    def score_so_far(self) -> float | None:
        """The mean of its items; with none scored, of its gates."""
        of_items = scoring.mean(item.score for item in self.done.values())
        return scoring.mean(map(gate_score, self.gates.values())) if of_items is None else of_items

    def item_status(self, item: str) -> GateStatus | None:
        """The worst of what its batch and its own gates said."""
        of_gates = [subjects[item].status for subjects in self.gates.values() if item in subjects]
        return scoring.worst([self.done[item].status if item in self.done else None, *of_gates])

    def attempts_on(self, path: str) -> list[Attempt]:
        """The live attempts that changed a file."""
        numbers = self.files[path].attempts if path in self.files else ()
        return [attempt for attempt in self.attempts if attempt.number in numbers]

    def halted_by(self, subject: str = WHOLE) -> list[str]:
        return [gate for gate, subjects in self.gates.items() if subject in subjects and subjects[subject].halts]

    def _is_decided(self, gate: str) -> bool:
        if subjects := self.gates.get(gate):
            return WHOLE in subjects or all(items.keys() <= subjects.keys() for items in (self.items, self.done))
        # An imported checkpoint can list a gate as completed without giving its result.
        completed = self.settings.get("gates_completed")
        return isinstance(completed, list) and gate in completed


@dataclass(slots=True)
class Phase:
    """The names of its tasks, its own gates, and how it was closed."""

    tasks: dict[str, None] = field(default_factory=dict)
    gates: Gates = field(default_factory=dict)
    closure: PhaseClosed | None = None
    closed_at: str | None = None
    closed_clock: int = 0


@dataclass(slots=True, repr=False)
class RunRecord:
    """The part of a run that is not in its tasks. It names tasks but holds none, so it stays small."""

    id: str
    start: RunStarted | None = None
    finish: RunFinished | None = None
    started_at: str | None = None
    finished_at: str | None = None
    started_clock: int = 0
    phases: dict[str, Phase] = field(default_factory=dict)
    active: dict[str, None] = field(default_factory=dict)
    """The tasks in progress."""
    profiles: dict[Profile, dict[str, None]] = field(default_factory=dict)
    """The tasks that have each kind of checkpoint."""
    agent_ids: dict[str, str] = field(default_factory=dict)
    """By task, for those with an `agent_id` setting. Any other's is its own id."""
    writers: dict[str, int | None] = field(default_factory=dict)
    """Tasks that changed files live, and the clock when each last ended; None while it runs."""
    conflicts: list[ConflictRecorded] = field(default_factory=list)
    conflict_clocks: dict[str, int] = field(default_factory=dict)
    """By task, when a conflict of its was last declared or resolved live."""
    documents: dict[str, Document] = field(default_factory=dict)
    """Consolidations that somebody else wrote, by path."""
    roadmaps: dict[str, RoadmapStated] = field(default_factory=dict)
    """By path, like the next."""
    files_in_git: dict[str, InGit] = field(default_factory=dict)
    """Verifications, acceptance tests and handoff files."""
    retracted: dict[str, None] = field(default_factory=dict)
    """Event ids."""
    reports: dict[str, None] = field(default_factory=dict)
    """The files that its gates were read from, and the final reports of its compliance tasks."""
    position: int = 0


@dataclass(slots=True, repr=False)
class Run(RunRecord):
    """A run with its tasks, which a store may load one by one as they are asked for."""

    tasks: MutableMapping[str, Task] = field(default_factory=dict)

    @property
    def status(self) -> str:
        """open, finished or abandoned."""
        return self.finish.status if self.finish else "open"

    @property
    def kind(self) -> str:
        return self.start.kind if self.start else "implicit"

    @property
    def is_session(self) -> bool:
        """Whether hooks keep it, for one session of an agent."""
        return self.start is not None and (self.start.kind, self.start.name) == ("implicit", SESSIONS)

    @property
    def planned_phases(self) -> dict[str, PlannedPhase]:
        """Those of its `--plan`, by id, in the order in which they must close."""
        return {phase.id: phase for phase in self.start.plan.phases} if self.start and self.start.plan else {}

    @property
    def forked_from(self) -> str | None:
        return self.start.forked_from if self.start else None

    @property
    def root(self) -> str | None:
        return self.start.root if self.start else None

    @property
    def settings(self) -> dict[str, Any]:
        return (self.start.settings if self.start else None) or {}

    @property
    def verdict(self) -> Verdict | None:
        return self.finish.verdict if self.finish else self.verdict_so_far()

    @property
    def worst_verdict(self) -> Verdict | None:
        """A merge or a retraction after the finish can make a run worse than it was judged, but never better."""
        return scoring.worst([self.verdict, self.verdict_so_far()])

    @property
    def score(self) -> float | None:
        return self.finish.score if self.finish else self.score_so_far()

    def verdict_so_far(self) -> Verdict | None:
        """The worst of its tasks and phase gates. A failed task counts as FAIL."""
        of_tasks = ("FAIL" if task.status == "failed" else task.verdict for task in self.tasks.values())
        of_phases = (gate_status(subjects) for phase in self.phases.values() for subjects in phase.gates.values())
        return scoring.verdict([*of_tasks, *of_phases])

    def score_so_far(self) -> float | None:
        return scoring.mean(task.score for task in self.tasks.values())

    def policy(self, task: Task | None = None) -> Policy:
        return Policy.of(self.settings, task.settings if task else None)

    def report_named_by(self, task: Task, default: str) -> str:
        """The path that the settings give a compliance task's report. Without a `file_key`, its id stands in."""
        settings = self.settings | task.settings
        pattern = str(settings.get("output_file") or default)
        return pattern.replace("{file_key}", str(settings.get("file_key") or task.id))

    def phase_order(self) -> list[str]:
        return sorted(self.phases, key=natural_order)

    def tasks_of(self, phase: str) -> list[Task]:
        """Without the dropped plans."""
        names = self.phases[phase].tasks if phase in self.phases else ()
        return [task for name in sorted(names, key=natural_order) if not (task := self.tasks[name]).is_dropped]

    def tasks_in_order(self) -> Iterator[Task]:
        for phase in self.phase_order():
            yield from self.tasks_of(phase)
