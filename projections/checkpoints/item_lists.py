"""The lists of items in a compliance checkpoint in progress. A write spells only its own batch."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from batonlog.domain.results import ItemResult
from batonlog.domain.state import WHOLE, Task
from batonlog.domain.values import GateStatus
from batonlog.projections.checkpoints.documents import Object, with_unknown
from batonlog.projections.checkpoints.spelling import Rows

_STATIC_PARTS = ("structure", "token", "asset")


class ItemLists(NamedTuple):
    items: dict[str, None]
    done: dict[str, ItemResult]
    """These two are the task's own, and may have grown since."""
    declared: list[str]
    basis: object
    """All else that the lists were made from."""
    counts: Counter[GateStatus | None]
    pending: list[str]
    next_index: int = 0
    """Of the first pending item, among those that are declared."""
    pending_names: Rows = Rows()
    completed_names: Rows = Rows()
    scores: Rows = Rows()
    has_static_scores: bool = False


_last: ItemLists | None = None
"""A project shows one compliance task."""


def item_lists(task: Task, stated: dict[str, Object]) -> ItemLists:
    """`stated` has, by name, the `partial_scores` of the task's imported checkpoint."""
    global _last
    last = _last
    of_gates = [(item, each.status) for gate in task.gates.values() for item, each in gate.items() if item != WHOLE]
    basis = len(task.items), list(task.optional), of_gates, task.document and task.document.text
    if not (last and last.items is task.items and last.done is task.done and last.basis == basis):
        last = ItemLists(task.items, task.done, list(task.items), basis, Counter(), [])
    added = list(islice(reversed(task.done.values()), len(task.done) - last.counts.total()))[::-1]
    names = [item.name for item in added]
    statuses = [task.item_status(item.name) if of_gates else item.status for item in added]
    scores = [
        with_unknown({"name": item.name, "overall_score": item.score, "status": status}, stated.get(item.name))
        for item, status in zip(added, statuses, strict=True)
        if status or item.name in stated
    ]
    if last.counts and last.pending[: len(names)] == names:
        pending, pending_names = last.pending[len(names) :], last.pending_names.after(names)
    else:
        pending_names = Rows.of_names(pending := task.pending)
    _last = lists = last._replace(
        counts=last.counts + Counter(statuses),
        pending=pending,
        next_index=last.declared.index(pending[0], last.next_index) if pending else len(task.done),
        pending_names=pending_names,
        completed_names=last.completed_names.followed_by(names),
        scores=last.scores.followed_by(scores),
        has_static_scores=last.has_static_scores or any(map(_has_static_score, added)),
    )
    return lists


def _has_static_score(item: ItemResult) -> bool:
    return any(part in (item.scores or {}) for part in _STATIC_PARTS)
