"""What the JSON checkpoints share: their time, and what is kept from an imported one."""

import json
import re
from collections.abc import Collection, Iterable
from typing import Any

from batonlog.domain import times
from batonlog.domain.state import WHOLE, Document, Task
from batonlog.formats.items import gate_status, plain_word

Object = dict[str, Any]


def moment(when: str | None, clock: int) -> str:
    """The formats demand a time of day, so where only a date is known, the time of recording stands in."""
    return when if when and times.has_time(when) else times.from_microseconds(clock)


def timestamp(task: Task) -> str:
    return moment(task.updated_at, task.clock)


def phase_value(phase: str | None) -> int | float | str | None:
    """A number wherever one spells the same phase: 2 and 3.5, but "12.10" and "5a"."""
    if phase and re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]{0,4}[1-9])?", phase):
        return float(phase) if "." in phase else int(phase)
    return phase


def once(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def as_imported(document: Document | None) -> Object:
    return as_object(document.text) if document else {}


def as_object(text: str) -> Object:
    """Empty if the text is no JSON object, as a redaction can leave it."""
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def with_unknown(fresh: Object, imported: object, known: Collection[str] = ()) -> Object:
    """`fresh`, then the imported keys that mean nothing to us. `known` are ours although `fresh` lacks them."""
    if not isinstance(imported, dict):
        return fresh
    return fresh | {key: value for key, value in imported.items() if key not in fresh and key not in known}


def inner(imported: Object, key: str) -> Object:
    value = imported.get(key)
    return value if isinstance(value, dict) else {}


def members_by(name: str, imported: object) -> dict[str, Object]:
    """The objects of an imported list, by one of their keys."""
    members = imported if isinstance(imported, list) else []
    return {member[name]: member for member in members if isinstance(member, dict) and type(member.get(name)) is str}


def is_behind(task: Task, imported: Document) -> bool:
    """Whether an imported checkpoint lacks live work that the log has."""
    if not task.live_clock:
        return False
    stated = as_imported(imported)
    return _has_other_status(task, stated) or _lacks_items(task, stated) or _lacks_gates(task, stated)


def _has_other_status(task: Task, stated: Object) -> bool:
    if task.last_change is None or task.source is not None:
        return False
    word = plain_word(stated.get("status"))
    if task.status == "completed":
        return word not in ("complete", "completed")
    return word != ("in_progress" if task.profile == "compliance" else task.status)


def _lacks_items(task: Task, stated: Object) -> bool:
    return any(item in task.done for item in _names(stated, "pending_components"))


def _lacks_gates(task: Task, stated: Object) -> bool:
    wholes = {gate: subjects[WHOLE] for gate, subjects in task.gates.items() if WHOLE in subjects}
    live = {gate: each.status for gate, each in wholes.items() if each.source is None and each.status != "SKIPPED"}
    results = inner(stated, "gate_results")
    return any(
        gate in _names(stated, "gates_pending") or gate_status(inner(results, gate).get("status")) not in (None, status)
        for gate, status in live.items()
    )


def _names(stated: Object, key: str) -> list[str]:
    members = stated.get(key)
    return [name for name in members if isinstance(name, str)] if isinstance(members, list) else []
