"""The checkpoints in `progress/`: one agent's account of its work, and a phase's consolidation of those."""

from collections.abc import Iterator

from batonlog.domain import events as e
from batonlog.domain.errors import BadInput
from batonlog.domain.results import Check
from batonlog.formats.checkpoints.fields import CheckpointContent, Fields
from batonlog.formats.checkpoints.recognition import progress_name


def read(path: str, fields: Fields) -> CheckpointContent:
    named = progress_name(path)
    task = _agent_id(fields, "agent_id", fields.raw.get("agent_id")) or named.agent
    if task is None:
        raise BadInput("agent_id: names no agent", place=path, hint='add one, such as "agent_id": "002"')
    fields.expect("agent_id", "agent_name", "phase", "status", "timestamp")
    phase = fields.phase(otherwise=named.phase)
    declared = e.TaskDeclared(
        phase=phase, agent=fields.text("agent_name"), profile="agent", settings={"agent_id": task}
    )
    facts = [e.Fact(event, task) for event in (declared, *_work(fields), *_conflicts(fields, task))]
    return CheckpointContent(phase, task, (*facts, *fields.closing_facts(task, fields.task_status())))


def _agent_id(fields: Fields, key: str, value: object) -> str | None:
    if type(value) is int and value >= 0:
        fields.warn(key, f'read the number {value} as "{value:03}"')
        value = f"{value:03}"
    return fields.as_name(key, value)


def _work(fields: Fields) -> Iterator[e.Event]:
    passed, failed = fields.texts("tests_passed"), fields.texts("tests_failed")
    if passed or failed:
        checks = [Check(name=name, outcome="passed") for name in passed]
        checks += [Check(name=name, outcome="failed") for name in failed]
        yield e.GateEvaluated(gate="tests", status="FAIL" if failed else "PASS", checks=tuple(checks))
    if metrics := fields.table("metrics").numbers():
        yield e.MetricsRecorded(metrics=metrics)
    created, modified, deleted = (fields.texts(f"files_{change}") for change in ("created", "modified", "deleted"))
    if created or modified or deleted:
        yield e.FilesChanged(created=created, modified=modified, deleted=deleted)
    notes, next_steps = _notes(fields), fields.texts("next_steps")
    if notes or next_steps:
        yield e.HandoffRecorded(notes=notes, next_steps=next_steps)


def _notes(fields: Fields) -> str | None:
    if not isinstance(fields.raw.get("handoff_notes"), list):
        return fields.text("handoff_notes")
    fields.warn("handoff_notes", "is a list, so its members were read as lines")
    return "\n".join(fields.texts("handoff_notes")) or None


def _conflicts(fields: Fields, task: str) -> Iterator[e.ConflictRecorded]:
    for place, member in fields.members("conflicts"):
        conflict = fields.inner(place, member)
        if isinstance(member, dict):
            conflict.expect("file")
        if file := conflict.text("file"):
            others = [_agent_id(conflict, *other) for other in conflict.members("conflicting_agents")]
            tasks = tuple(dict.fromkeys(filter(None, [task, *others])))
            yield e.ConflictRecorded(file=file, tasks=tasks, resolution=conflict.text("resolution_strategy"))


def read_consolidation(path: str, fields: Fields) -> CheckpointContent:
    """It only repeats the agents' files, in no fixed shape, so it gives no facts."""
    # The file's name gives the phase more surely than its `phase` field, which may hold any wording.
    named = Fields({}, warnings=fields.warnings).phase(otherwise=progress_name(path).phase)
    return CheckpointContent(named or fields.phase(otherwise=None))
