"""The lists of items in a compliance checkpoint in progress. A write spells only its own batch."""

from collections import Counter
from operator import is_
from typing import NamedTuple

from batonlog.domain.results import ItemResult
from batonlog.domain.state import WHOLE, Task
from batonlog.domain.values import GateStatus
from batonlog.projections.checkpoints.documents import Object, with_unknown
from batonlog.projections.checkpoints.spelling import Rows

_STATIC_PARTS = ("structure", "token", "asset")


class ItemLists(NamedTuple):
    results: list[ItemResult]
    basis: object
    """All else that the lists were made from."""
    counts: Counter[GateStatus | None]
    pending: list[str]
    pending_names: Rows = Rows()
    completed_names: Rows = Rows()
    scores: Rows = Rows()
    has_static_scores: bool = False


_last: ItemLists | None = None
"""A project shows one compliance task. Results are compared by identity: 95 equals 95.0, but is spelled otherwise."""


def item_lists(task: Task, stated: dict[str, Object]) -> ItemLists:
    """`stated` has, by name, the `partial_scores` of the task's imported checkpoint."""
    global _last
    results, last = list(task.done.values()), _last
    of_gates = [(item, each.status) for gate in task.gates.values() for item, each in gate.items() if item != WHOLE]
    basis = list(task.items), list(task.optional), of_gates, task.document and task.document.text
    if not (last and last.basis == basis and _begins_with(results, last.results)):
        last = ItemLists([], basis, Counter(), [])
    added = results[len(last.results) :]
    names = [item.name for item in added]
    statuses = [task.item_status(item.name) if of_gates else item.status for item in added]
    scores = [
        with_unknown({"name": item.name, "overall_score": item.score, "status": status}, stated.get(item.name))
        for item, status in zip(added, statuses, strict=True)
        if status or item.name in stated
    ]
    if last.results and last.pending[: len(names)] == names:
        pending, pending_names = last.pending[len(names) :], last.pending_names.after(names)
    else:
        pending_names = Rows.of_names(pending := task.pending)
    _last = lists = ItemLists(
        results,
        basis,
        last.counts + Counter(statuses),
        pending,
        pending_names,
        last.completed_names.followed_by(names),
        last.scores.followed_by(scores),
        last.has_static_scores or any(part in (item.scores or {}) for item in added for part in _STATIC_PARTS),
    )
    return lists


def _begins_with(results: list[ItemResult], earlier: list[ItemResult]) -> bool:
    return len(results) >= len(earlier) and all(map(is_, results, earlier))
