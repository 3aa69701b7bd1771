"""`.qa/checkpoint-5-compliance-checker.json`, finished or in progress, in version 1.0 or 2.0."""

from typing import Any

from batonlog.domain import scoring
from batonlog.domain.events import Event, Fact, MetricsRecorded, TaskDeclared
from batonlog.domain.policy import POLICY_SETTINGS, TEXT_SETTINGS, Policy
from batonlog.domain.rules.declarations import COMPLIANCE_AGENT, COMPLIANCE_PHASE
from batonlog.formats.checkpoints.compliance_components import read_components
from batonlog.formats.checkpoints.compliance_gates import read_gates
from batonlog.formats.checkpoints.fields import CheckpointContent, Fields, shown


def read(path: str, fields: Fields) -> CheckpointContent:
    status = fields.task_status()
    _warn_of_gaps(fields, finished=status == "completed")
    task, phase = fields.name("agent") or COMPLIANCE_AGENT, fields.phase(otherwise=COMPLIANCE_PHASE)
    config = _config(fields.table("config_used"))
    policy = Policy.of(config)
    components = read_components(fields, policy)
    resume_data = fields.table("resume_data")
    gates = read_gates(fields, resume_data, policy, finished=status == "completed")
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
