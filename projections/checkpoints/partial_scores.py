"""What a compliance checkpoint in progress lists for each completed item. A batch costs only its own items."""

from collections import Counter
from operator import is_
from typing import NamedTuple

from batonlog.domain.results import ItemResult
from batonlog.domain.state import WHOLE, Task
from batonlog.domain.values import GateStatus
from batonlog.projections.checkpoints.documents import Object, with_unknown
from batonlog.projections.checkpoints.spelling import Rows

_STATIC_PARTS = ("structure", "token", "asset")


class PartialScores(NamedTuple):
    items: list[ItemResult]
    basis: object
    """All else that the rest was made from."""
    counts: Counter[GateStatus | None]
    names: Rows = Rows()
    scores: Rows = Rows()
    has_static_scores: bool = False


_last = PartialScores([], None, Counter())
"""A project shows one compliance task. Its items are compared by identity: 95 equals 95.0, but is spelled otherwise."""


def partial_scores(task: Task, stated: dict[str, Object]) -> PartialScores:
    """`stated` has, by name, the members of the list in the task's imported checkpoint."""
    global _last
    items, known = list(task.done.values()), _last
    of_gates = [(item, each.status) for gate in task.gates.values() for item, each in gate.items() if item != WHOLE]
    basis = task.document and task.document.text, of_gates
    if known.basis != basis or len(known.items) > len(items) or not all(map(is_, known.items, items)):
        known = PartialScores([], basis, Counter())
    added = items[len(known.items) :]
    statuses = [task.item_status(item.name) if of_gates else item.status for item in added]
    scores = [
        with_unknown({"name": item.name, "overall_score": item.score, "status": status}, stated.get(item.name))
        for item, status in zip(added, statuses, strict=True)
        if status or item.name in stated
    ]
    _last = known = PartialScores(
        items,
        basis,
        known.counts + Counter(statuses),
        known.names.followed_by([item.name for item in added]),
        known.scores.followed_by(scores),
        known.has_static_scores or any(part in (item.scores or {}) for item in added for part in _STATIC_PARTS),
    )
    return known
