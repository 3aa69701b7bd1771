"""The `gate_results` of a compliance checkpoint."""

from collections.abc import Callable, Iterator

from batonlog.domain import scoring
from batonlog.domain.events import GateEvaluated
from batonlog.domain.results import Finding
from batonlog.domain.state import Standing, Task, gate_score, gate_status
from batonlog.projections.checkpoints.documents import Object, inner, once, with_unknown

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
