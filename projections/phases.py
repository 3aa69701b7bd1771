"""Where a phase stands, which tasks can start, and the conflicts between them."""

from typing import Any, NamedTuple

from batonlog.domain.conflicts import Conflict, conflicts_of_phase
from batonlog.domain.rules import phases
from batonlog.domain.state import Run, gate_status
from batonlog.projections.status import task_json


class Readiness(NamedTuple):
    ready: list[str]
    waiting: dict[str, list[str]]
    """For each other task that has work left and is not in progress, why it is not ready."""


def readiness(run: Run, *, retry: bool = False) -> Readiness:
    """A failed or blocked task is ready only on request, or a loop over the ready tasks would never end."""
    reasons = {
        task.id: phases.obstacles(run, task) or ([] if retry or task.status == "pending" else [f"it is {task.status}"])
        for task in run.tasks_in_order()
        if task.status not in ("in_progress", "completed")
    }
    return Readiness(
        [task for task in reasons if not reasons[task]], {task: why for task, why in reasons.items() if why}
    )


def conflict_json(conflict: Conflict) -> dict[str, Any]:
    return {
        "file": conflict.file,
        "tasks": list(conflict.tasks),
        "status": "resolved" if conflict.resolution else "open",
        "resolution": conflict.resolution,
        "declared": conflict.declared,
    }


def phase_json(run: Run, name: str) -> dict[str, Any]:
    """The criteria of a closed phase are as they came out then; those of an open one, as they stand."""
    phase = phases.require_known(run, name)
    if phase.closure:
        criteria = [criterion.model_dump() for criterion in phase.closure.criteria]
    else:
        criteria = [
            {"name": demand.name, "outcome": "unmet" if demand.shortfall else "met", "detail": demand.shortfall}
            for demand in phases.demands(run, name)
        ]
    planned = run.start.plan.phases if run.start and run.start.plan else ()
    return {
        "run": run.id,
        "phase": name,
        "title": next((each.title for each in planned if each.id == name), None),
        "status": "closed" if phase.closure else "open",
        "closed": phase.closure is not None,
        "closed_at": phase.closed_at,
        "reason": phase.closure.reason if phase.closure else None,
        "can_close": not (phase.closure or run.finish) and all(each["outcome"] == "met" for each in criteria),
        "criteria": criteria,
        "tasks": [{**task_json(task), "metrics": dict(task.metrics)} for task in run.tasks_of(name)],
        "gates": {gate: gate_status(subjects) for gate, subjects in phase.gates.items()},
        "conflicts": [conflict_json(conflict) for conflict in conflicts_of_phase(run, name)],
    }
