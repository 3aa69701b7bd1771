"""Whether live work had overtaken a checkpoint when it was imported. Given back, it would have that work redone."""

from batonlog.domain.state import WHOLE, Document, Task
from batonlog.formats.items import gate_status, plain_word
from batonlog.projections.checkpoints.documents import Object, as_imported, inner


def is_behind(task: Task, imported: Document) -> bool:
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
