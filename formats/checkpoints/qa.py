"""The checkpoints in `.qa/`: the compliance checker's, in version 1.0 or 2.0, and the other stages'."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from batonlog.domain import scoring
from batonlog.domain.errors import BadInput
from batonlog.domain.events import BatchCompleted, Event, Fact, GateEvaluated, MetricsRecorded, TaskDeclared
from batonlog.domain.policy import POLICY_SETTINGS, TEXT_SETTINGS, Policy
from batonlog.domain.results import Check, Counts, Finding, ItemResult
from batonlog.domain.rules.batches import judged
from batonlog.domain.rules.declarations import COMPLIANCE_AGENT, COMPLIANCE_PHASE
from batonlog.domain.values import GateStatus, Verdict
from batonlog.domain.wording import listed
from batonlog.formats.checkpoints.fields import CheckpointContent, Fields, shown
from batonlog.formats.checkpoints.recognition import stage_name
from batonlog.formats.items import read_finding, read_item
from batonlog.formats.settings import read_number


def read(path: str, fields: Fields) -> CheckpointContent:
    status = fields.task_status()
    _warn_of_gaps(fields, finished=status == "completed")
    task, phase = fields.name("agent") or COMPLIANCE_AGENT, fields.phase(otherwise=COMPLIANCE_PHASE)
    config = _config(fields.table("config_used"))
    policy = Policy.of(config)
    components = _read_components(fields, policy)
    resume_data = fields.table("resume_data")
    gates = _read_gates(fields, resume_data, policy, finished=status == "completed")
    stated = {
        "output_file": fields.setting("output_file"),
        "checkpoint_batch_size": components.batch_size,
        "gates_completed": list(gates.only_listed),
        "unnamed_results": components.unnamed,
        "static_checks_complete": resume_data.flag("static_checks_complete"),
    }
    declared = TaskDeclared(
        phase=phase,
        agent=task,
        profile="compliance",
        items=components.names if components.names or components.elided else None,
        elided=components.elided,
        gates=gates.names or None,
        settings={name: value for name, value in stated.items() if value} | config or None,
    )
    events: list[Event] = [declared, *components.batches, *gates.results]
    if performance := fields.table("performance").numbers():
        events.append(MetricsRecorded(metrics=performance))

    verdict, score = fields.verdict("overall_status"), fields.score("overall_score")
    computed = scoring.mean(item.score for batch in components.batches for item in batch.items)
    if computed is None:
        computed = scoring.mean(gate.score for gate in gates.results)
    closing = fields.closing_facts(
        task, status, verdict=verdict, score=score, computed_score=None if score is None else computed
    )
    return CheckpointContent(phase, task, (*(Fact(event, task) for event in events), *closing))


def _warn_of_gaps(fields: Fields, *, finished: bool) -> None:
    fields.expect("phase", "agent", "status")
    if "last_checkpoint" not in fields.raw:
        fields.expect("timestamp")
    if finished:
        fields.expect("overall_status")
    if (version := fields.raw.get("version")) not in (None, "1.0", "2.0"):
        fields.warn("version", f'read {shown(version)} as "2.0"')


def _config(config_used: Fields) -> dict[str, Any]:
    ours = [name for name in config_used.raw if name in POLICY_SETTINGS or name in TEXT_SETTINGS]
    config = {name: config_used.setting(name) for name in ours} | config_used.rest(*ours)
    return {name: value for name, value in config.items() if value is not None}


_LISTS = ("completed_components", "pending_components", "partial_scores", "component_scores")


class _Components(NamedTuple):
    names: tuple[str, ...]
    elided: bool
    batches: tuple[BatchCompleted, ...]
    batch_size: int | None
    unnamed: dict[str, int]
    """By status, how many components that did not pass the file counts without naming them."""


def _read_components(fields: Fields, policy: Policy) -> _Components:
    done = {item.name: item for item in _items(fields, "completed_components")}
    done |= {item.name: item for key in ("partial_scores", "component_scores") for item in _items(fields, key)}
    waiting = [item.name for item in _items(fields, "pending_components")]
    if both := [name for name in waiting if name in done]:
        fields.warn("pending_components", f"also lists completed work, which stays completed: {listed(both)}")
    pending = [name for name in waiting if name not in done]

    current = fields.count("current_batch")
    batches_done = current - 1 if current else 0
    done_count = _stated_count(fields) if fields.is_elided("completed_components") else len(done)
    pending_count = None if fields.is_elided("pending_components") else len(pending)
    size = _batch_size(done_count, pending_count, batches_done, fields.count("total_batches"), policy)
    items = tuple(judged(item, policy) for item in done.values())
    elided = any(map(fields.is_elided, _LISTS))
    unnamed = _unnamed(fields, items) if elided or any(item.status is None for item in items) else {}
    return _Components((*done, *pending), elided, _batches(items, batches_done, size), size, unnamed)


def _unnamed(fields: Fields, items: tuple[ItemResult, ...]) -> dict[str, int]:
    results = fields.table("partial_results")
    surplus = {
        status: (results.count(key) or 0) - sum(item.status == status for item in items)
        for status, key in (("FAIL", "failed"), ("WARN", "warned"))
    }
    return {status: number for status, number in surplus.items() if number > 0}


def _items(fields: Fields, key: str) -> list[ItemResult]:
    items: dict[str, ItemResult] = {}
    for place, member in _members(fields, key):
        if item := _item(fields, place, member):
            if item.name in items:
                fields.warn(place, f"{item.name} is listed again, and the last one counts")
            items[item.name] = item
    return list(items.values())


def _members(fields: Fields, key: str) -> list[tuple[str, Any]]:
    by_name = fields.raw.get(key)
    if not isinstance(by_name, dict) or "name" in by_name:
        return fields.members(key)
    fields.warn(key, "is an object, so its keys were read as names")
    return [
        (f"{key}.{name}", {"name": name, **(result if isinstance(result, dict) else {"overall_score": result})})
        for name, result in by_name.items()
    ]


def _item(fields: Fields, place: str, member: Any) -> ItemResult | None:
    """The item without those of its keys that cannot be used, or None if its name is one of them."""
    try:
        return read_item(member, place=place)
    except BadInput as error:
        if not isinstance(member, dict) or _fault({"name": member.get("name")}):
            fields.warn(place, f"{error.cause}, so it was left out")
            return None
    faults = {key: fault for key, value in member.items() if (fault := _fault({"name": member["name"], key: value}))}
    # Sound keys can still contradict each other, and then the checkpoint's own spelling of a score counts.
    if fault := _fault({key: value for key, value in member.items() if key not in faults}):
        faults |= {key: fault for key in ("score", "scores") if key in member}
    for key, fault in faults.items():
        fields.warn(f"{place}.{key}", f"was left out ({fault})")
    return read_item({key: value for key, value in member.items() if key not in faults}, place=place)


def _fault(component: dict[str, Any]) -> str | None:
    try:
        read_item(component, place="")
    except BadInput as error:
        return error.cause
    return None


def _stated_count(fields: Fields) -> int | None:
    results = fields.table("partial_results")
    by_status = sum(results.count(key) or 0 for key in ("passed", "warned", "failed"))
    return results.count("total_checked") or by_status or None


def _batch_size(
    done: int | None, pending: int | None, batches_done: int, total: int | None, policy: Policy
) -> int | None:
    """The likeliest size that gives the file's own count of batches, if any does."""
    so_far = done // batches_done if done and batches_done and done % batches_done == 0 else None
    if done is None or pending is None or not total:
        return so_far
    for size in (so_far, policy.checkpoint_batch_size, math.ceil((done + pending) / total)):
        if size and total in (batches_done + math.ceil(pending / size), math.ceil((done + pending) / size)):
            return size
    return None


def _batches(items: tuple[ItemResult, ...], count: int, size: int | None) -> tuple[BatchCompleted, ...]:
    """Items that fill their batches exactly are dealt out to them. Otherwise only the last number is known."""
    if size and len(items) == count * size:
        return tuple(BatchCompleted(number=n + 1, items=items[n * size : (n + 1) * size]) for n in range(count))
    return (BatchCompleted(number=count or None, items=items),) if items or count else ()


class _Gates(NamedTuple):
    names: tuple[str, ...]
    results: tuple[GateEvaluated, ...]
    only_listed: tuple[str, ...]
    """Said to be completed, with no word on how they came out."""


def _read_gates(fields: Fields, resume_data: Fields, policy: Policy, *, finished: bool) -> _Gates:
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
    return _Gates(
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


_NOT_COUNTERS = ("phase", "version", "timestamp", "last_checkpoint", "overall_score")
_VERDICTS: tuple[Verdict, ...] = ("PASS", "WARN", "FAIL")


def read_stage(path: str, fields: Fields) -> CheckpointContent:
    named = stage_name(path, fields.raw.get("checkpoint"))
    task = fields.name("agent") or named.agent
    if task is None:
        raise BadInput("agent: names no agent", place=path, hint="name the file checkpoint-<phase>-<agent>.json")
    fields.expect("status")
    phase, output_file = fields.phase(otherwise=named.phase), fields.setting("output_file")
    settings = {"output_file": output_file} if output_file else None
    facts = [Fact(TaskDeclared(phase=phase, agent=task, profile="stage", settings=settings), task)]
    if metrics := _counters(fields):
        facts.append(Fact(MetricsRecorded(metrics=metrics), task))
    verdict, score = _verdict(fields), fields.score("overall_score")
    facts += fields.closing_facts(task, fields.task_status(), verdict=verdict, score=score)
    return CheckpointContent(phase, task, tuple(facts))


def _counters(fields: Fields) -> dict[str, float]:
    keys = [key for key, value in fields.raw.items() if _looks_numeric(value) and key not in _NOT_COUNTERS]
    return (fields.numbers(*keys) if keys else {}) | fields.table("metrics").numbers()


def _looks_numeric(value: object) -> bool:
    """A number in quotes is no counter, but its writer should hear so."""
    return type(value) in (int, float) or (isinstance(value, str) and read_number(value) is not None)


def _verdict(fields: Fields) -> Verdict | None:
    """A stage may word its outcome its own way, as in `"lint_result": "LINT_FAIL"`."""
    results = [value for key, value in fields.raw.items() if key.endswith("_result") and isinstance(value, str)]
    worded = (verdict for verdict in _VERDICTS for word in results if re.fullmatch(rf"(?:\w+_)?{verdict}", word))
    return fields.verdict("overall_status") or scoring.worst(worded)
