"""`.qa/checkpoint-5-compliance-checker.json`, in version 2.0."""

import math

from batonlog.domain.results import PARTS, ItemResult
from batonlog.domain.rules.declarations import COMPLIANCE_AGENT, COMPLIANCE_PHASE
from batonlog.domain.state import Run, Task
from batonlog.projections.checkpoints.documents import Object, as_imported, inner, members_by, timestamp, with_unknown
from batonlog.projections.checkpoints.gate_results import gate_results, results_of, total_duration
from batonlog.projections.checkpoints.places import file_word

DEFAULT_OUTPUT_FILE = "docs/figma-reports/{file_key}-final.md"
CONFIG_USED = (
    "typography_tolerance_px",
    "spacing_tolerance_px",
    "color_tolerance_pct",
    "pass_score_threshold",
    "warn_score_threshold",
    "fail_fast_enabled",
    "max_visual_iterations",
    "visual_improvement_threshold",
)
_STATIC_PARTS = ("structure", "token", "asset")
_GATE_OF_PART = {"a11y": "accessibility", "responsive": "responsive", "visual": "visual"}
_OF_ONE_STATUS = (
    *("output_file", "overall_status", "overall_score", "gate_results", "component_scores", "performance"),
    *("current_batch", "total_batches", "completed_components", "pending_components", "last_checkpoint"),
    *("gates_completed", "gates_pending", "partial_results", "partial_scores", "resume_data"),
)
"""The keys that only a complete file has, or only one in progress. An imported file's must not outlive its status."""


def checkpoint(run: Run, task: Task) -> Object:
    """The format has two statuses. A task that failed or is blocked can be resumed, so it is still in progress."""
    imported = as_imported(task.document)
    head = {"phase": int(COMPLIANCE_PHASE), "agent": COMPLIANCE_AGENT, "version": "2.0"}
    body = _complete(run, task, imported) if task.status == "completed" else _in_progress(run, task, imported)
    if "config_used" in imported:
        body["config_used"] = _config_used(run, task, imported)
    return with_unknown(head | body, imported, _OF_ONE_STATUS)


def output_file(run: Run, task: Task) -> str:
    """Without a `file_key`, the report is named after the task."""
    settings = run.settings | task.settings
    key = str(settings.get("file_key") or file_word(task.id))
    return str(settings.get("output_file") or DEFAULT_OUTPUT_FILE).replace("{file_key}", key)


def _complete(run: Run, task: Task, imported: Object) -> Object:
    stated = members_by("name", imported.get("partial_scores")) | members_by("name", imported.get("component_scores"))
    return {
        "status": "complete",
        "output_file": output_file(run, task),
        # The format has no word for "nothing was judged", and that must not read as a pass.
        "overall_status": task.verdict or "WARN",
        "overall_score": task.score,
        "timestamp": timestamp(task),
        "gate_results": gate_results(task, inner(imported, "gate_results")),
        "component_scores": [
            with_unknown(_component(task, item), stated.get(name), ("score", "scores"))
            for name, item in task.done.items()
        ],
        "config_used": _config_used(run, task, imported),
        "performance": with_unknown(_performance(task), imported.get("performance")),
    }


def _component(task: Task, item: ItemResult) -> Object:
    scores = {part: _score_at_gate(task, item.name, part) for part in PARTS} | (item.scores or {})
    component = {
        "name": item.name,
        "file_path": item.file_path,
        **{f"{part}_score": score for part, score in scores.items()},
        "overall_score": item.score,
        "status": task.item_status(item.name),
    }
    return with_unknown(component, item.details)


def _score_at_gate(task: Task, item: str, part: str) -> float | None:
    standing = task.gates.get(_GATE_OF_PART.get(part, ""), {}).get(item)
    return standing.score if standing else None


def _config_used(run: Run, task: Task, imported: Object) -> Object:
    policy, stated = run.policy(task), inner(imported, "config_used")
    others = {name: task.settings.get(name, value) for name, value in stated.items()}
    return with_unknown({name: getattr(policy, name) for name in CONFIG_USED}, others)


def _performance(task: Task) -> Object:
    """What the log measured, and otherwise a metric of the same name."""
    measured = {
        "total_duration_ms": task.duration_ms,
        "pre_flight_ms": None,
        "static_checks_ms": None,
        "gate_total_ms": total_duration([result for gate in task.gates.values() for result in results_of(gate)]),
        "reporting_ms": None,
    }
    return {name: task.metrics.get(name) if value is None else value for name, value in measured.items()}


def _in_progress(run: Run, task: Task, imported: Object) -> Object:
    pending, total = task.pending, _total_batches(run, task, imported)
    statuses = {name: task.item_status(name) for name in task.done}
    counted = list(statuses.values())
    partial_results = {
        "passed": counted.count("PASS"),
        "warned": counted.count("WARN"),
        "failed": counted.count("FAIL"),
        "total_checked": len(task.done),
    }
    stated = members_by("name", imported.get("partial_scores"))
    waiting = _gates_not_run(task)
    return {
        "status": "in_progress",
        "current_batch": min(task.batches + 1, total),
        "total_batches": total,
        "completed_components": list(task.done),
        "pending_components": pending,
        "last_checkpoint": timestamp(task),
        "timestamp": timestamp(task),
        "gates_completed": [gate for gate in task.declared_gates if gate not in waiting],
        "gates_pending": waiting,
        "partial_results": with_unknown(partial_results, imported.get("partial_results")),
        "partial_scores": [
            with_unknown({"name": name, "overall_score": item.score, "status": statuses[name]}, stated.get(name))
            for name, item in task.done.items()
            if statuses[name] or name in stated
        ],
        "resume_data": with_unknown(_resume_data(task, waiting), imported.get("resume_data")),
    }


def _total_batches(run: Run, task: Task, imported: Object) -> int:
    """Where an imported list has a gap, only its file knows how much is left."""
    needed = task.batches + math.ceil(len(task.pending) / run.policy(task).checkpoint_batch_size)
    stated = imported.get("total_batches")
    return max(needed, stated if task.elided and type(stated) is int else 1, 1)


def _gates_not_run(task: Task) -> list[str]:
    """A gate that fail-fast skipped has still to be run by whoever resumes."""
    pending = task.gates_pending

    def is_skipped(gate: str) -> bool:
        subjects = task.gates.get(gate, {})
        return bool(subjects) and not results_of(subjects) and not any(each.waiver for each in subjects.values())

    return [gate for gate in task.declared_gates if gate in pending or is_skipped(gate)]


def _resume_data(task: Task, waiting: list[str]) -> Object:
    has_static_scores = any(part in (item.scores or {}) for item in task.done.values() for part in _STATIC_PARTS)
    is_static_done = task.settings.get("static_checks_complete") is True or "static" in task.gates or has_static_scores
    complete = [gate not in waiting for gate in task.declared_gates if gate != "static"]
    complete += [False] * (3 - len(complete))
    open_places = (place for place, item in enumerate(task.items) if item not in task.done)
    return {
        "last_completed_component": next(reversed(task.done), None),
        "next_component_index": next(open_places, len(task.done)),
        "static_checks_complete": is_static_done,
        **{f"gate_{number}_complete": is_complete for number, is_complete in enumerate(complete, 1)},
    }
