"""The gates of a compliance checkpoint."""

from collections.abc import Iterator
from typing import NamedTuple

from batonlog.domain.errors import BadInput
from batonlog.domain.events import GateEvaluated
from batonlog.domain.policy import Policy
from batonlog.domain.results import Check, Counts, Finding
from batonlog.domain.values import GateStatus
from batonlog.formats.checkpoints.fields import Fields
from batonlog.formats.items import read_finding


class Gates(NamedTuple):
    names: tuple[str, ...]
    results: tuple[GateEvaluated, ...]
    only_listed: tuple[str, ...]
    """Said to be completed, with no word on how they came out."""


def read_gates(fields: Fields, resume_data: Fields, policy: Policy, *, finished: bool) -> Gates:
    table = fields.table("gate_results")
    stated = {name: key for key in table.raw if (name := table.as_name(key, key))}
    usual = tuple(filter(None, (fields.as_name("gate_order", gate) for gate in policy.gate_order.split(","))))
    # The keys of a JSON object have no order, so the usual gates come in theirs.
    stated = {name: stated[name] for name in usual if name in stated} | stated
    results: dict[str, GateEvaluated] = {}
    halted_by = None
    for name, key in stated.items():
        value = table.raw[key]
        gate = table.inner(key, {"status": value} if isinstance(value, str) else value)
        if result := _result(name, gate, policy, halted_by):
            results[name] = result
            halted_by = halted_by or (name if result.halts else None)

    completed = fields.names("gates_completed")
    if "gates_completed" not in fields.raw:
        completed = tuple(gate for n, gate in enumerate(usual, 1) if resume_data.flag(f"gate_{n}_complete"))
    # Work in progress that does not say which gates lie ahead still has the usual ones to pass.
    pending = fields.names("gates_pending") if finished or "gates_pending" in fields.raw else usual
    return Gates(
        names=tuple(dict.fromkeys((*completed, *stated, *pending))),
        results=tuple(results.values()),
        only_listed=tuple(gate for gate in completed if gate not in results),
    )


def _result(name: str, gate: Fields, policy: Policy, halted_by: str | None) -> GateEvaluated | None:
    gate.expect("status")
    if (status := gate.gate_status("status")) is None:
        return None
    score, findings = gate.score("score"), tuple(_violations(gate))
    breakpoints, counts = _breakpoints(gate, status)
    match = gate.score("final_match_pct")
    too_few_pass = name == "responsive" and score is not None and score < policy.warn_score_threshold
    return GateEvaluated(
        gate=name,
        status=status,
        stated=gate.raw["status"],
        score=score,
        duration_ms=gate.milliseconds("duration_ms"),
        checks=(*_checks(gate, status, findings), *breakpoints),
        counts=counts,
        findings=findings,
        # The matches of earlier iterations are not in the file, and a shorter list would miscount them.
        matches=(match,) if match is not None and gate.count("iterations") == 1 else (),
        stalled=gate.flag("stalled"),
        aborted=gate.flag("user_aborted"),
        halts=policy.fail_fast_enabled and (status == "FAIL" or (status == "WARN" and too_few_pass)),
        halted_by=halted_by if status == "SKIPPED" else None,
        details=gate.rest("status", "score", "duration_ms", "violations") or None,
    )


def _violations(gate: Fields) -> Iterator[Finding]:
    for place, violation in gate.members("violations"):
        try:
            finding = read_finding(violation, place=place)
        except BadInput as error:
            gate.warn(place, f"was left out ({error.cause})")
        else:
            yield finding.model_copy(update={"details": violation}) if isinstance(violation, dict) else finding


def _checks(gate: Fields, status: GateStatus, findings: tuple[Finding, ...]) -> list[Check]:
    """`checks_run` does not say how each came out, so they count as passed only when nothing at all failed."""
    if status == "PASS" and not gate.raw.get("violations"):
        return [Check(name=name, outcome="passed") for name in gate.texts("checks_run")]
    broken = {finding.rule: finding.issue for finding in findings if finding.rule and finding.rule.strip()}
    return [
        Check(name=rule, outcome="failed", message=None if issue == rule else issue) for rule, issue in broken.items()
    ]


def _breakpoints(gate: Fields, status: GateStatus) -> tuple[list[Check], Counts | None]:
    """Checks when all came out alike. Otherwise the file says how many failed, but not which."""
    tested = gate.texts("breakpoints_tested")
    passing, failing = gate.count("passing_breakpoints"), gate.count("failing_breakpoints")
    if passing is None and failing is None:
        return [Check(name=name, outcome="passed") for name in tested if status == "PASS"], None
    if tested and not failing and passing in (None, len(tested)):
        return [Check(name=name, outcome="passed") for name in tested], None
    if tested and not passing and failing in (None, len(tested)):
        return [Check(name=name, outcome="failed") for name in tested], None
    others = max(len(tested) - (passing or 0) - (failing or 0), 0)
    return [], Counts(passed=others if passing is None else passing, failed=others if failing is None else failing)
