"""Where a run stands: its tasks, its phases, what can start, and the conflicts between tasks."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from batonlog.domain.conflicts import Conflict, conflicts_of_phase
from batonlog.domain.overtaking import Overtaking, commits_without_summary
from batonlog.domain.rules import phases
from batonlog.domain.state import Gates, Phase, Run, Task, gate_status
from batonlog.domain.values import GateStatus, TaskStatus, Verdict
from batonlog.domain.wording import counted


@dataclass(frozen=True)
class TaskHeading:
    """How every answer begins a task."""

    task: str
    phase: str | None
    title: str | None
    agent: str | None
    status: TaskStatus
    reason: str | None
    attempt: int
    verdict: Verdict | None


@dataclass(frozen=True)
class TaskStanding(TaskHeading):
    interrupted: bool
    done: int
    total: int | None
    score: float | None
    gates: dict[str, GateStatus | None]
    gates_pending: list[str]
    carried_from: str | None


@dataclass(frozen=True)
class PhaseGates:
    phase: str
    closed: bool
    gates: dict[str, GateStatus | None]


@dataclass(frozen=True)
class Status:
    run: str
    position: int
    status: str
    verdict: Verdict | None
    score: float | None
    tasks: list[TaskStanding]
    phases: list[PhaseGates]

    def __str__(self) -> str:
        """`Run r1 is open: WARN so far. 3 tasks: 2 completed, 1 in progress.`"""
        return headline(self)


@dataclass(frozen=True)
class ConflictStanding:
    file: str
    tasks: list[str]
    status: Literal["open", "resolved"]
    resolution: str | None
    declared: bool


@dataclass(frozen=True)
class CriterionStanding:
    name: str
    outcome: Literal["met", "unmet", "waived"]
    detail: str | None


@dataclass(frozen=True)
class MeasuredTask(TaskStanding):
    metrics: dict[str, float]


@dataclass(frozen=True)
class PhaseStanding(PhaseGates):
    run: str
    title: str | None
    closed_at: str | None
    reason: str | None
    can_close: bool
    criteria: list[CriterionStanding]
    tasks: list[MeasuredTask]
    conflicts: list[ConflictStanding]


class RunSummary(NamedTuple):
    run: str
    status: str
    kind: str
    verdict: str | None
    score: float | None
    tasks: int
    started_at: str | None
    finished_at: str | None
    git_commit: str | None


class Readiness(NamedTuple):
    ready: list[str]
    waiting: dict[str, list[str]]
    """For each other task that has work left and is not in progress, why it is not ready."""


def status_of(run: Run, position: int) -> Status:
    tasks = [task_standing(task) for task in run.tasks_in_order()]
    gates = [_phase_gates(name, run.phases[name]) for name in run.phase_order() if name]
    return Status(run.id, position, run.status, run.worst_verdict, run.score, tasks, gates)


def headline(status: Status, doubt: str | None = None) -> str:
    so_far = " so far" if status.verdict and status.status == "open" else ""
    verdict = f". {doubt}" if doubt else f": {status.verdict}" if status.verdict else ""
    counts = Counter(shown_status(task).replace("_", " ") for task in status.tasks)
    tasks = ", ".join(f"{number:,} {word}" for word, number in sorted(counts.items()))
    summary = f"{counted(counts.total(), 'task')}: {tasks}" if counts else "No tasks yet"
    return f"Run {status.run} is {status.status}{verdict}{so_far}. {summary}."


def heading(task: Task) -> dict[str, Any]:
    """The fields of a `TaskHeading`."""
    reason = task.last_change.reason if task.last_change else None
    return vars(
        TaskHeading(task.id, task.phase, task.title, task.agent, task.status, reason, task.attempt, task.verdict)
    )


def task_standing(task: Task) -> TaskStanding:
    return TaskStanding(
        **heading(task),
        interrupted=bool(task.last_change and task.last_change.interrupted),
        done=len(task.done),
        total=task.total,
        score=task.score,
        gates=_gate_statuses(task.gates),
        gates_pending=task.gates_pending,
        carried_from=task.carried_from,
    )


def shown_status(task: TaskStanding) -> str:
    return "interrupted" if task.interrupted else "carried_over" if task.carried_from else task.status


def _gate_statuses(gates: Gates) -> dict[str, GateStatus | None]:
    return {gate: gate_status(subjects) for gate, subjects in gates.items()}


def readiness(run: Run, *, retry: bool = False) -> Readiness:
    """A failed or blocked task is ready only on request, or a loop over the ready tasks would never end."""
    overtaking = Overtaking(run)

    def obstacles(task: Task) -> list[str]:
        if overtaken := overtaking.of_task(task):
            return [*filter(None, [commits_without_summary(task)]), overtaken.reason]
        if not task.live_clock and (begun := commits_without_summary(task)):
            return [begun]
        needs = [name for name in task.needs if not (name in run.tasks and overtaking.is_built(run.tasks[name]))]
        return phases.obstacles(run, replace(task, needs=needs))

    reasons = {
        task.id: obstacles(task) or ([] if retry or task.status == "pending" else [f"it is {task.status}"])
        for task in run.tasks_in_order()
        if task.status not in ("in_progress", "completed")
    }
    waiting = {task: why for task, why in reasons.items() if why}
    return Readiness([task for task in reasons if task not in waiting], waiting)


def conflict_standing(conflict: Conflict) -> ConflictStanding:
    file, tasks, resolution, declared = conflict
    return ConflictStanding(file, list(tasks), "resolved" if resolution else "open", resolution, declared)


def phase_standing(run: Run, name: str) -> PhaseStanding:
    phase, planned = phases.require_known(run, name), run.planned_phases.get(name)
    criteria = _criteria(run, name, phase)
    return PhaseStanding(
        **vars(_phase_gates(name, phase)),
        run=run.id,
        title=planned.title if planned else None,
        closed_at=phase.closed_at,
        reason=phase.closure.reason if phase.closure else None,
        can_close=not (phase.closure or run.finish) and all(each.outcome == "met" for each in criteria),
        criteria=criteria,
        tasks=[MeasuredTask(**vars(task_standing(task)), metrics=dict(task.metrics)) for task in run.tasks_of(name)],
        conflicts=[conflict_standing(conflict) for conflict in conflicts_of_phase(run, name)],
    )


def _phase_gates(name: str, phase: Phase) -> PhaseGates:
    return PhaseGates(name, phase.closure is not None, _gate_statuses(phase.gates))


def _criteria(run: Run, name: str, phase: Phase) -> list[CriterionStanding]:
    """Those of a closed phase are as they came out then; those of an open one, as they stand."""
    if phase.closure:
        return [CriterionStanding(each.name, each.outcome, each.detail) for each in phase.closure.criteria]
    demands = phases.demands(run, name)
    return [CriterionStanding(each.name, "unmet" if each.shortfall else "met", each.shortfall) for each in demands]
