"""The checkpoints in `progress/`: an agent's, and its phase's, whose shape is consolidation.schema.json."""

from itertools import chain

from batonlog.domain import times
from batonlog.domain.conflicts import Conflict, Conflicts
from batonlog.domain.paths import absolute_path, relative_path
from batonlog.domain.state import FileChange, Run, Task
from batonlog.domain.wording import natural_order
from batonlog.projections.checkpoints.documents import (
    Object,
    as_imported,
    inner,
    members_by,
    moment,
    once,
    phase_value,
    timestamp,
    with_unknown,
)

_TESTS_GATE = "tests"


def agent_checkpoint(run: Run, task: Task, conflicts: list[Conflict]) -> Object:
    imported = as_imported(task.document)
    stated = members_by("file", imported.get("conflicts"))
    stated = {relative_path(file, run.root): conflict for file, conflict in stated.items()}
    document = {
        "agent_id": task.agent_id,
        "agent_name": agent_name(task),
        "phase": phase_value(task.phase),
        "status": task.status,
        "timestamp": timestamp(task),
        **_work_lists(run, [task]),
        "metrics": with_unknown(dict(task.metrics), _remarks(inner(imported, "metrics"))),
        "next_steps": once(task.next_steps),
        "handoff_notes": task.handoff_notes or "",
        "conflicts": [_own_conflict(run, task, conflict, stated.get(conflict.file, {})) for conflict in conflicts],
    }
    return with_unknown(document, imported)


def agent_name(task: Task) -> str:
    return task.agent or task.title or task.id


def _work_lists(run: Run, tasks: list[Task]) -> dict[str, list[str]]:
    """The five lists of files and tests. A file that the tasks spell differently is listed once."""
    lists: dict[str, list[str]] = {}
    first = {path: file for task in reversed(tasks) for path, file in task.files.items()}
    for change in ("modified", "created", "deleted"):
        paths = once(path for task in tasks for path, file in task.files.items() if file.change == change)
        lists[f"files_{change}"] = once(_as_written(run, path, first[path]) for path in paths)
    standings = [standing for task in tasks for standing in task.gates.get(_TESTS_GATE, {}).values()]
    checks = [check for standing in standings if standing.result for check in standing.result.checks]
    for outcome in ("passed", "failed"):
        lists[f"tests_{outcome}"] = once(check.name for check in checks if check.outcome == outcome)
    return lists


def _conflict_entry(run: Run, conflict: Conflict, viewer: Task | None = None) -> Object:
    """It names the agents other than its viewer. An open one has no strategy, since the schema allows no null."""
    others = [name for name in conflict.tasks if viewer is None or name != viewer.id]
    tasks = chain([viewer], map(run.tasks.get, others))
    first = next((task.files[conflict.file] for task in tasks if task and conflict.file in task.files), None)
    return {
        "file": _as_written(run, conflict.file, first),
        "conflicting_agents": once(map(run.agent_ids.get, others, others)),
        **({"resolution_strategy": conflict.resolution} if conflict.resolution else {}),
    }


def _remarks(metrics: Object) -> Object:
    """What an imported file had among its metrics besides numbers, where the schema allows that."""
    remarks = {name: value for name, value in metrics.items() if type(value) not in (int, float)}
    if not remarks:
        return {}
    from batonlog.formats.checkpoints.validation import AGENT_METRICS

    return {name: value for name, value in remarks.items() if name not in AGENT_METRICS}


def _own_conflict(run: Run, task: Task, conflict: Conflict, stated: Object) -> Object:
    entry = _conflict_entry(run, conflict, task)
    return with_unknown(entry | {"file": stated.get("file", entry["file"])}, stated, ("resolution_strategy",))


def _as_written(run: Run, path: str, first: FileChange | None) -> str:
    """Absolute, as the schema asks, unless it was imported: then as it came."""
    return first.imported_as if first and first.imported_as else absolute_path(path, run.root)


def agents_of(run: Run, phase: str) -> list[Task]:
    agents = [task for task in run.tasks_of(phase) if task.profile == "agent"]
    return sorted(agents, key=lambda task: natural_order(task.agent_id))


def is_phase_due(run: Run, phase: str) -> bool:
    """Whether the phase has agents, and is closed or has nothing left to do."""
    if not phase or phase not in run.phases:
        return False
    names = run.phases[phase].tasks
    if run.profiles.get("agent", {}).keys().isdisjoint(names):
        return False
    if run.phases[phase].closure:
        return True
    # Asking which are in progress loads no task, and settles most writes. The last task settles most others.
    latest_first = (run.tasks[name] for name in reversed(names))
    return run.active.keys().isdisjoint(names) and all(task.status == "completed" for task in latest_first)


def phase_checkpoint(run: Run, phase: str, conflicts: Conflicts) -> Object:
    """Orchestrators count finished agents by searching for `"status": "completed"`, so no key here is `status`."""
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
        **_work_lists(run, agents),
        "metrics_by_agent": {task.agent_id: dict(task.metrics) for task in agents},
        "next_steps": once(step for task in agents for step in task.next_steps),
        "handoff_notes": [{"agent_id": t.agent_id, "notes": t.handoff_notes} for t in agents if t.handoff_notes],
        "conflicts": [_conflict_entry(run, conflict) for conflict in conflicts.of_phase(phase)],
    }
