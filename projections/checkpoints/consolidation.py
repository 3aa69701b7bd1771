"""`progress/phase-N-checkpoint.json`, in the shape of consolidation.schema.json.

Orchestrators count finished agents by searching for `"status": "completed"`, so no key here is called `status`.
"""

from batonlog.domain import times
from batonlog.domain.conflicts import conflicts_of_phase
from batonlog.domain.naming import natural_order
from batonlog.domain.state import Run, Task
from batonlog.projections.checkpoints.agent import agent_name, conflict_entry, work_lists
from batonlog.projections.checkpoints.documents import Object, moment, once, phase_value, timestamp


def agents_of(run: Run, phase: str) -> list[Task]:
    agents = [task for task in run.tasks_of(phase) if task.profile == "agent"]
    return sorted(agents, key=lambda task: natural_order(task.agent_id))


def is_due(run: Run, phase: str) -> bool:
    """Whether the phase has agents, and is closed or has nothing left to do."""
    if not phase or phase not in run.phases:
        return False
    names = run.phases[phase].tasks
    if run.profiles.get("agent", {}).keys().isdisjoint(names):
        return False
    if run.phases[phase].closure:
        return True
    # Asking who is at work loads no task, and settles it for most writes.
    return run.active.keys().isdisjoint(names) and all(run.tasks[name].status == "completed" for name in names)


def checkpoint(run: Run, phase: str) -> Object:
    agents, record = agents_of(run, phase), run.phases[phase]
    closing = [moment(record.closed_at, record.closed_clock)] if record.closure else []
    return {
        "phase": phase_value(phase),
        "phase_status": "closed" if record.closure else "completed",
        "timestamp": max([*map(timestamp, agents), *closing], key=times.to_datetime),
        "agents": [
            {"agent_id": t.agent_id, "agent_name": agent_name(t), "agent_status": t.status, "attempt": t.attempt}
            for t in agents
        ],
        **work_lists(run, agents),
        "metrics_by_agent": {task.agent_id: dict(task.metrics) for task in agents},
        "next_steps": once(step for task in agents for step in task.next_steps),
        "handoff_notes": [{"agent_id": t.agent_id, "notes": t.handoff_notes} for t in agents if t.handoff_notes],
        "conflicts": [conflict_entry(run, conflict) for conflict in conflicts_of_phase(run, phase)],
    }
