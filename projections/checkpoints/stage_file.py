"""`.qa/checkpoint-<phase>-<agent>.json`. A stage has no fixed shape, so an imported one keeps its own."""

from batonlog.domain.state import Task
from batonlog.projections.checkpoints.documents import Object, as_imported, inner, phase_value, timestamp

_NOT_COUNTERS = ("phase", "version", "timestamp", "last_checkpoint", "overall_score")


def checkpoint(task: Task) -> Object:
    imported = as_imported(task.document)
    nested = inner(imported, "metrics")
    stated = {
        "phase": phase_value(task.phase),
        "agent": task.agent or task.id,
        "status": "complete" if task.status == "completed" else task.status,
        "output_file": task.settings.get("output_file"),
        "overall_status": task.verdict,
        "overall_score": task.score,
        **{name: value for name, value in task.metrics.items() if name not in (*nested, *_NOT_COUNTERS, "status")},
        **({"metrics": _with_counters(nested, task)} if nested else {}),
        "timestamp": timestamp(task),
    }
    document = _with_counters(imported, task) | {key: value for key, value in stated.items() if value is not None}
    return {key: value for key, value in document.items() if not _is_withdrawn(key, stated)}


def _with_counters(imported: Object, task: Task) -> Object:
    """Its counters as they now stand. One that a new attempt has not counted again is gone."""
    counters = [key for key, value in imported.items() if type(value) in (int, float) and key not in _NOT_COUNTERS]
    return {
        key: task.metrics[key] if key in counters else value
        for key, value in imported.items()
        if key not in counters or key in task.metrics
    }


def _is_withdrawn(key: str, stated: Object) -> bool:
    return key in ("overall_status", "overall_score") and stated[key] is None
