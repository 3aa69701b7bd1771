"""`.qa/checkpoint-<phase>-<agent>.json`: what the other phases of a compliance pipeline leave."""

import re

from batonlog.domain import scoring
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Fact, MetricsRecorded, TaskDeclared
from batonlog.domain.values import Verdict
from batonlog.formats.checkpoints.fields import CheckpointContent, Fields
from batonlog.formats.checkpoints.recognition import stage_name
from batonlog.formats.settings import read_number

_NOT_COUNTERS = ("phase", "version", "timestamp", "last_checkpoint", "overall_score")
_VERDICTS: tuple[Verdict, ...] = ("PASS", "WARN", "FAIL")


def read(path: str, fields: Fields) -> CheckpointContent:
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
