"""Whether a checkpoint file strictly meets its format. A rule takes a field and its value, and yields every breach."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from batonlog.domain import times
from batonlog.domain.errors import BadInput
from batonlog.domain.results import PARTS
from batonlog.domain.rules.declarations import COMPLIANCE_AGENT
from batonlog.formats import lenient_json
from batonlog.formats.checkpoints.fields import shown, task_status
from batonlog.formats.checkpoints.recognition import format_of, stage_name

Rule = Callable[[str, Any], Iterator[str]]


def must_be(kind: str, holds: Callable[[Any], object]) -> Rule:
    def rule(field: str, value: Any) -> Iterator[str]:
        if not holds(value):
            yield f"{field}: must be {kind}, not {shown(value)}"

    return rule


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def one_of(*choices: object) -> Rule:
    *others, last = map(shown, choices)
    return must_be(f"{', '.join(others)} or {last}" if others else last, lambda value: value in choices)


def whole_number(least: int, most: int | None = None) -> Rule:
    return must_be(
        f"a whole number from {least}" + (f" to {most}" if most else ""),
        lambda value: is_number(value) and value % 1 == 0 and least <= value <= (most or value),
    )


def list_of(member: Rule, *, unique: bool = False) -> Rule:
    def rule(field: str, value: Any) -> Iterator[str]:
        yield from LIST(field, value)
        seen = set()
        for index, each in enumerate(value if isinstance(value, list) else ()):
            yield from member(f"{field}[{index}]", each)
            spelled = json.dumps(each, sort_keys=True)
            if unique and spelled in seen:
                yield f"{field}[{index}]: repeats {shown(each)}"
            seen.add(spelled)

    return rule


def object_of(
    fields: Mapping[str, Rule], *, required: Iterable[str] = (), others: Rule | None = None, nulls: bool = False
) -> Rule:
    """With `nulls`, a field that is not required may be null, which says that it is not known."""
    demanded = tuple(required)

    def rule(field: str, value: Any) -> Iterator[str]:
        if not isinstance(value, dict):
            yield from OBJECT(field, value)
            return
        prefix = f"{field}." if field else ""
        yield from (f"{prefix}{key}: is required" for key in demanded if key not in value)
        for key, member in value.items():
            excused = nulls and member is None and key not in demanded
            if not excused and (member_rule := fields.get(key, others)):
                yield from member_rule(prefix + key, member)

    return rule


TEXT = must_be("text", lambda value: isinstance(value, str))
NUMBER = must_be("a number", is_number)
FLAG = must_be("true or false", lambda value: isinstance(value, bool))
LIST = must_be("a list", lambda value: isinstance(value, list))
OBJECT = must_be("an object", lambda value: isinstance(value, dict))


_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:[0-5]\d)", re.IGNORECASE | re.ASCII)
Schema = Mapping[str, Any]


class Validation(NamedTuple):
    format: str
    breaches: tuple[str, ...]
    """Each begins with its field, or with its line if it is in the JSON itself."""


def breaches(path: str, text: str, consolidation_schema: Schema | None = None) -> Validation:
    """Raises BadInput if the text cannot be read as JSON, or is no checkpoint at all.

    A consolidation may have any shape, so the schema applies only to one that has the keys that batonlog writes.
    """
    document, repairs = lenient_json.parse(text, place=path)
    if (format := format_of(path, document)) is None:
        hint = "a checkpoint file is a JSON object with phase, status, and agent or agent_id"
        raise BadInput("is not a compliance, stage, agent or phase checkpoint file", place=path, hint=hint)
    not_strict = [repair.replace(": removed ", ": strict JSON does not allow ", 1) for repair in repairs]
    is_ours = format == "consolidation" and document.keys() & {"phase_status", "metrics_by_agent"}
    rule = _of_schema(consolidation_schema) if consolidation_schema and is_ours else _RULES[format](path, document)
    return Validation(format, (*not_strict, *rule("", document)))


def _is_moment(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(times.moment(value))
    except ValueError:
        return False


_TIME = must_be("an ISO 8601 time", _is_moment)
_DATE_TIME = must_be(
    "a date and time with an offset, such as 2026-02-05T14:32:15Z",
    lambda value: _is_moment(value) and _RFC_3339.fullmatch(value),
)
_SCORE = must_be("a score from 0 to 100", lambda value: is_number(value) and 0 <= value <= 100)
_DURATION = must_be("a number from 0", lambda value: is_number(value) and value >= 0)
_STATUS = one_of("PASS", "WARN", "FAIL", "SKIPPED")
_COUNT = whole_number(0)
_TEXTS = list_of(TEXT)

_GATE = {
    "status": _STATUS,
    "duration_ms": _DURATION,
    "violations": LIST,
    **dict.fromkeys(("score", "final_match_pct"), _SCORE),
    **dict.fromkeys(("checks_run", "breakpoints_tested"), _TEXTS),
    **dict.fromkeys(("passing_breakpoints", "failing_breakpoints", "iterations"), _COUNT),
    **dict.fromkeys(("stalled", "user_aborted"), FLAG),
}
_COMPONENT = {
    "name": TEXT,
    "file_path": TEXT,
    "status": _STATUS,
    **{f"{part}_score": _SCORE for part in (*PARTS, "overall")},
}
_CONFIG = {
    "fail_fast_enabled": FLAG,
    "max_visual_iterations": whole_number(1),
    **dict.fromkeys(("typography_tolerance_px", "spacing_tolerance_px", "color_tolerance_pct"), NUMBER),
    **dict.fromkeys(("pass_score_threshold", "warn_score_threshold", "visual_improvement_threshold"), _SCORE),
}
_RESUME_DATA = {
    "last_completed_component": TEXT,
    "next_component_index": _COUNT,
    **dict.fromkeys(("static_checks_complete", "gate_1_complete", "gate_2_complete", "gate_3_complete"), FLAG),
}
_COMPLIANCE = {
    "phase": one_of(5),
    "agent": one_of(COMPLIANCE_AGENT),
    "version": one_of("1.0", "2.0"),
    "status": one_of("in_progress", "complete"),
    "output_file": TEXT,
    "overall_status": one_of("PASS", "WARN", "FAIL"),
    "overall_score": _SCORE,
    "gate_results": object_of({}, others=object_of(_GATE, required=["status"], nulls=True)),
    "config_used": object_of(_CONFIG),
    "performance": object_of({}, others=_DURATION, nulls=True),
    "partial_results": object_of(dict.fromkeys(("passed", "warned", "failed", "total_checked"), _COUNT)),
    "resume_data": object_of(_RESUME_DATA, nulls=True),
    **dict.fromkeys(("timestamp", "last_checkpoint"), _TIME),
    **dict.fromkeys(("current_batch", "total_batches"), whole_number(1)),
    **dict.fromkeys(("completed_components", "pending_components", "gates_completed", "gates_pending"), _TEXTS),
    **dict.fromkeys(
        ("component_scores", "partial_scores"), list_of(object_of(_COMPONENT, required=["name"], nulls=True))
    ),
}
_SCORED = ("overall_score", "gate_results", "component_scores")


def _compliance(path: str, document: dict[str, Any]) -> Rule:
    status = document.get("status")
    required = ["phase", "agent", "status"]
    is_first_version = status != "in_progress" and not any(key in document for key in _SCORED)
    is_first_version &= document.get("version", "1.0") == "1.0"
    if not is_first_version:
        required.append("version")
    if status == "complete":
        required += ["output_file", "overall_status", *(() if is_first_version else _SCORED)]
    if status == "in_progress":
        required += ["current_batch", "total_batches", "pending_components"]
    if status != "in_progress" or document.get("last_checkpoint") is None:
        required.append("timestamp")
    fields = _COMPLIANCE if is_first_version else {**_COMPLIANCE, "version": one_of("2.0")}
    if document.get("overall_score", 0) is None and _has_no_scores(document):
        fields = {**fields, "overall_score": one_of(None)}
    return object_of(fields, required=required, nulls=True)


def _has_no_scores(document: dict[str, Any]) -> bool:
    """Then there is nothing to take the mean of, and null is the only true overall score."""
    gates, components = document.get("gate_results"), document.get("component_scores")
    if not isinstance(gates, dict) or not isinstance(components, list):
        return False
    parts = [*gates.values(), *components]
    return all(isinstance(part, dict) and part.get("score", part.get("overall_score")) is None for part in parts)


_STAGE = {
    "phase": must_be(
        'a phase, such as 3.5 or "5a"',
        lambda value: is_number(value) or (isinstance(value, str) and value[:1].isdigit()),
    ),
    "agent": must_be("a name", lambda value: isinstance(value, str) and value.strip()),
    "status": must_be('a status, such as "complete"', task_status),
    "output_file": TEXT,
    "timestamp": _TIME,
}


def _stage(path: str, document: dict[str, Any]) -> Rule:
    is_named = stage_name(path, document.get("checkpoint")).agent is not None
    return object_of(_STAGE, required=["status"] if is_named else ["phase", "agent", "status"], nulls=True)


AGENT_METRICS = (
    "memory_usage_reduction_mb",
    "import_time_reduction_pct",
    "performance_improvement_pct",
    "type_hint_coverage_pct",
    "code_duplication_pct",
    "test_coverage_pct",
    "documentation_coverage_pct",
)
_AGENT = object_of(
    {
        "agent_id": must_be(
            'three digits in quotes, such as "002"',
            lambda value: isinstance(value, str) and re.fullmatch("[0-9]{3}", value),
        ),
        "agent_name": TEXT,
        "phase": whole_number(2, 4),
        "status": one_of("pending", "in_progress", "completed", "failed", "blocked"),
        "timestamp": _DATE_TIME,
        "metrics": object_of(dict.fromkeys(AGENT_METRICS, NUMBER)),
        "handoff_notes": TEXT,
        "conflicts": list_of(object_of({"file": TEXT, "conflicting_agents": _TEXTS, "resolution_strategy": TEXT})),
        **dict.fromkeys(("files_modified", "files_created", "files_deleted"), list_of(TEXT, unique=True)),
        **dict.fromkeys(("tests_passed", "tests_failed", "next_steps"), list_of(TEXT, unique=True)),
    },
    required=["agent_id", "agent_name", "phase", "status", "timestamp"],
)

_RULES: dict[str, Callable[[str, dict[str, Any]], Rule]] = {
    "compliance": _compliance,
    "stage": _stage,
    "agent": lambda path, document: _AGENT,
    "consolidation": lambda path, document: OBJECT,
}
"""By format, the rule for a given file."""


def _of_schema(schema: Schema) -> Rule:
    """The few keywords of JSON Schema that the consolidation's schema uses."""
    if "enum" in schema:
        return one_of(*schema["enum"])
    match schema["type"]:
        case "object":
            fields = {key: _of_schema(member) for key, member in schema.get("properties", {}).items()}
            others = _of_schema(schema["additionalProperties"]) if "additionalProperties" in schema else None
            return object_of(fields, required=schema.get("required", ()), others=others)
        case "array":
            return list_of(_of_schema(schema["items"]), unique=schema.get("uniqueItems", False))
        case "string":
            return _DATE_TIME if schema.get("format") == "date-time" else TEXT
        case "integer":
            return whole_number(schema["minimum"])
        case "number":
            return NUMBER
        case ["number", "string"]:
            return must_be("a number or text", lambda value: is_number(value) or isinstance(value, str))
    raise NotImplementedError(f"no rule for the type {schema['type']}")
