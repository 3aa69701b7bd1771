"""The checkpoints in `.qa/`: the compliance checker's, in version 2.0, and those of a pipeline's other stages."""

import math
from collections.abc import Callable, Iterator
from hashlib import sha256
from itertools import takewhile

from batonlog.domain import scoring
from batonlog.domain.events import GateEvaluated
from batonlog.domain.results import PARTS, Finding, ItemResult
from batonlog.domain.rules.declarations import COMPLIANCE_AGENT, COMPLIANCE_PHASE
from batonlog.domain.state import Run, Standing, Task, gate_score, gate_status
from batonlog.projections.checkpoints.documents import (
    Object,
    as_imported,
    inner,
    members_by,
    once,
    phase_value,
    timestamp,
    with_unknown,
)
from batonlog.projections.checkpoints.item_lists import ItemLists, item_lists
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
    key = str(settings.get("file_key") or _own_key(run, task))
    return str(settings.get("output_file") or DEFAULT_OUTPUT_FILE).replace("{file_key}", key)


def _own_key(run: Run, task: Task) -> str:
    """`ui/forms` and `ui-forms` give one word, so the later to be declared adds a hash of its id."""
    word, earlier = file_word(task.id), takewhile(lambda name: name != task.id, run.profiles.get("compliance", ()))
    rivals = (run.tasks[name] for name in earlier if file_word(name) == word)
    is_taken = any(
        rival.settings.get("file_key", word) == word
        and rival.settings.get("output_file") == task.settings.get("output_file")
        for rival in rivals
    )
    return f"{word}-{sha256(task.id.encode()).hexdigest()[:6]}" if is_taken else word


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
    lists = item_lists(task, members_by("name", imported.get("partial_scores")))
    total = _total_batches(run, task, len(lists.pending), imported)
    partial_results = {
        "passed": lists.counts["PASS"],
        "warned": lists.counts["WARN"],
        "failed": lists.counts["FAIL"],
        "total_checked": len(task.done),
    }
    waiting = _gates_not_run(task)
    return {
        "status": "in_progress",
        "current_batch": min(task.batches + 1, total),
        "total_batches": total,
        "completed_components": lists.completed_names,
        "pending_components": lists.pending_names,
        "last_checkpoint": timestamp(task),
        "timestamp": timestamp(task),
        "gates_completed": [gate for gate in task.declared_gates if gate not in waiting],
        "gates_pending": waiting,
        "partial_results": with_unknown(partial_results, imported.get("partial_results")),
        "partial_scores": lists.scores,
        "resume_data": with_unknown(_resume_data(task, waiting, lists), imported.get("resume_data")),
    }


def _total_batches(run: Run, task: Task, pending: int, imported: Object) -> int:
    """Where an imported list has a gap, only its file knows how much is left."""
    needed = task.batches + math.ceil(pending / run.policy(task).checkpoint_batch_size)
    stated = imported.get("total_batches")
    return max(needed, stated if task.elided and type(stated) is int else 1, 1)


def _gates_not_run(task: Task) -> list[str]:
    """A gate that fail-fast skipped has still to be run by whoever resumes."""
    pending = task.gates_pending

    def is_skipped(gate: str) -> bool:
        subjects = task.gates.get(gate, {})
        return bool(subjects) and not results_of(subjects) and not any(each.waiver for each in subjects.values())

    return [gate for gate in task.declared_gates if gate in pending or is_skipped(gate)]


def _resume_data(task: Task, waiting: list[str], lists: ItemLists) -> Object:
    is_static_done = task.settings.get("static_checks_complete") is True or "static" in task.gates
    complete = [gate not in waiting for gate in task.declared_gates if gate != "static"]
    complete += [False] * (3 - len(complete))
    return {
        "last_completed_component": next(reversed(task.done), None),
        "next_component_index": lists.next_index,
        "static_checks_complete": is_static_done or lists.has_static_scores,
        **{f"gate_{number}_complete": is_complete for number, is_complete in enumerate(complete, 1)},
    }


UNSTATED = "An imported checkpoint listed it as completed, but gave no result."
_COMMON = ("status", "duration_ms", "score", "waived")
_SPECIFIC = (
    "checks_run",
    "violations",
    "breakpoints_tested",
    "passing_breakpoints",
    "failing_breakpoints",
    "iterations",
    "final_match_pct",
    "stalled",
    "user_aborted",
)


def gate_results(task: Task, imported: Object) -> dict[str, Object]:
    """The declared gates in order, and then any others that were recorded."""
    return {
        gate: with_unknown(_gate(task, gate), inner(imported, gate), (*_COMMON, *_SPECIFIC))
        for gate in once([*task.declared_gates, *task.gates])
    }


def results_of(subjects: dict[str, Standing]) -> list[GateEvaluated]:
    """Those for which the gate was really tried."""
    return [standing.result for standing in subjects.values() if standing.result and not standing.result.halted_by]


def total_duration(results: list[GateEvaluated]) -> float | None:
    known = [result.duration_ms for result in results if result.duration_ms is not None]
    return scoring.rounded(sum(known), places=3) if known else None


def findings_of(result: GateEvaluated) -> Iterator[Finding]:
    """Its findings, and one for each failed check that they do not account for."""
    yield from result.findings
    rules = {finding.rule for finding in result.findings}
    if result.findings and result.reports:
        return  # A report's failed checks are its findings under other names.
    for check in result.checks:
        if check.outcome == "failed" and check.name not in rules:
            yield Finding(issue=check.message or check.name, rule=check.name)


def _gate(task: Task, gate: str) -> Object:
    subjects = task.gates.get(gate)
    if not subjects:
        return {"status": "SKIPPED", "score": None} | ({} if gate in task.gates_pending else {"note": UNSTATED})
    status, results = gate_status(subjects), results_of(subjects)
    waivers = once(standing.waiver for standing in subjects.values() if standing.waiver)
    waived = {"waived": "; ".join(waivers)} if waivers else {}
    if not results or all(result.status == "SKIPPED" and not result.details for result in results):
        return {"status": status, "score": gate_score(subjects), **waived}
    common = {"status": status, "duration_ms": total_duration(results), "score": gate_score(subjects)}
    details = results[0].details or {} if len(results) == 1 else {}
    if all(standing.source for standing in subjects.values()):
        # What the file said of the gate is better than what its checks would imply.
        stated = details | ({"violations": _violations(results)} if _has_violations(gate, results) else {})
        specific = {key: stated[key] for key in _SPECIFIC if key in stated}
    else:
        specific = _SPECIFICS.get(gate, _checks)(results)
        if _has_violations(gate, results):
            specific["violations"] = _violations(results)
    return with_unknown(common | specific | waived, details, (*_COMMON, *_SPECIFIC))


def _has_violations(gate: str, results: list[GateEvaluated]) -> bool:
    return gate not in _SPECIFICS or any(result.findings for result in results)


def _violations(results: list[GateEvaluated]) -> list[Object]:
    return [_violation(finding, result.item) for result in results for finding in findings_of(result)]


def _violation(finding: Finding, item: str | None) -> Object:
    """The reporter's own object, or one with the same names as axe's."""
    if finding.details:
        return finding.details
    named = {
        "id": finding.rule,
        "impact": finding.severity,
        "description": None if finding.issue == finding.rule else finding.issue,
        "component": finding.item or item,
        **finding.model_dump(include={"location", "expected", "found", "fix"}),
    }
    return {key: value for key, value in named.items() if value is not None}


def _checks(results: list[GateEvaluated]) -> Object:
    return {"checks_run": once(c.name for result in results for c in result.checks if c.outcome != "skipped")}


def _breakpoints(results: list[GateEvaluated]) -> Object:
    """Over several items, a breakpoint passes if it passed for all."""
    tested = _checks(results)["checks_run"]
    failing = len({check.name for result in results for check in result.checks if check.outcome == "failed"})
    counts = results[0].counts if len(results) == 1 else None
    if not (tested or counts):
        return {"breakpoints_tested": [], "passing_breakpoints": None, "failing_breakpoints": None}
    return {
        "breakpoints_tested": tested,
        "passing_breakpoints": counts.passed if counts else len(tested) - failing,
        "failing_breakpoints": counts.failed if counts else failing,
    }


def _iterations(results: list[GateEvaluated]) -> Object:
    scores = [result.score for result in results]
    return {
        "iterations": max(len(result.matches) for result in results) or None,
        "final_match_pct": scores[0] if len(scores) == 1 else scoring.mean(scores),
        "stalled": any(result.stalled for result in results),
        "user_aborted": any(result.aborted for result in results),
    }


_SPECIFICS: dict[str, Callable[[list[GateEvaluated]], Object]] = {"responsive": _breakpoints, "visual": _iterations}


_NOT_COUNTERS = ("phase", "version", "timestamp", "last_checkpoint", "overall_score")


def stage_checkpoint(task: Task) -> Object:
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
