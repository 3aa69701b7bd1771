"""Where a run stands, task by task."""

from collections import Counter
from typing import Any

from batonlog.domain import scoring
from batonlog.domain.errors import counted
from batonlog.domain.state import Gates, Run, Task, gate_status


def status_json(run: Run, position: int) -> dict[str, Any]:
    return {
        "run": run.id,
        "position": position,
        "status": run.status,
        "verdict": scoring.worst([run.verdict, run.verdict_so_far()]),
        "score": run.score,
        "tasks": [task_json(task) for task in run.tasks_in_order()],
        "phases": [
            {"phase": name, "closed": run.phases[name].closure is not None, "gates": _gates(run.phases[name].gates)}
            for name in run.phase_order()
            if name
        ],
    }


def task_json(task: Task) -> dict[str, Any]:
    change = task.last_change
    return {
        "task": task.id,
        "phase": task.phase,
        "title": task.title,
        "agent": task.agent,
        "status": task.status,
        "interrupted": bool(change and change.interrupted),
        "reason": change.reason if change else None,
        "attempt": task.attempt,
        "done": len(task.done),
        "total": task.total,
        "verdict": task.verdict,
        "score": task.score,
        "gates": _gates(task.gates),
        "gates_pending": task.gates_pending,
    }


def shown_status(task: dict[str, Any]) -> str:
    return "interrupted" if task["interrupted"] else str(task["status"])


def headline(status: dict[str, Any]) -> str:
    """`Run r1 is open: WARN so far. 3 tasks: 2 completed, 1 in progress.`"""
    verdict = status["verdict"] and f": {status['verdict']}{' so far' if status['status'] == 'open' else ''}"
    counts = Counter(shown_status(task).replace("_", " ") for task in status["tasks"])
    tasks = ", ".join(f"{number:,} {word}" for word, number in sorted(counts.items()))
    summary = f"{counted(counts.total(), 'task')}: {tasks}" if counts else "No tasks yet"
    return f"Run {status['run']} is {status['status']}{verdict or ''}. {summary}."


def _gates(gates: Gates) -> dict[str, str | None]:
    return {gate: gate_status(subjects) for gate, subjects in gates.items()}
