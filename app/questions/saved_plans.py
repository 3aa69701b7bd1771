"""Reading plan checkpoints, across all runs.

`latest`, `search` and `resume` give a plan as it stands now; `show` and `history` give it as it was at each handoff.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from batonlog.domain import addressing, plan_progress, times
from batonlog.domain.events import Entry, HandoffRecorded
from batonlog.domain.state import Run, Task
from batonlog.domain.unfinished import Work
from batonlog.journal.histories import excerpt
from batonlog.journal.journal import Journal
from batonlog.projections import resumption
from batonlog.projections.plan_checkpoints import Checkpoint, as_they_were, checkpoint, created_at
from batonlog.store.reader import Reader
from batonlog.store.states import States
from batonlog.store.transaction import Transaction


class Scope(NamedTuple):
    run: str | None = None
    phase: str | None = None
    plan_id: str | None = None

    def holds(self, task: Task) -> bool:
        in_phase = self.phase is None or plan_progress.is_in_phase(task, self.phase)
        return in_phase and (self.plan_id is None or plan_progress.has_id(task, self.plan_id))


@dataclass(frozen=True)
class SavedPlan:
    """A plan that has checkpoints. Good only inside the transaction that found it."""

    run: Run
    task: Task
    handoffs: list[Entry[HandoffRecorded]]
    is_carried_over: bool
    """Its run has ended, and a later one has the plan."""

    @property
    def name(self) -> tuple[str, str]:
        return self.run.id, self.task.id

    @property
    def is_over(self) -> bool:
        return self.task.status == "completed" or self.is_carried_over or self.run.status == "abandoned"

    @property
    def is_shown(self) -> bool:
        """Only what is over leaves by itself."""
        is_past = self.is_over and plan_progress.is_older(
            self.task, plan_progress.retention(self.run, self.task), datetime.now(UTC)
        )
        return not (self.task.expired or is_past or self.run.status == "abandoned")

    def as_it_stands(self) -> Checkpoint:
        return checkpoint(self.task, self.handoffs[-1])


def saved_plans(store: Reader, states: States | Transaction, scope: Scope) -> list[SavedPlan]:
    """The one with the newest checkpoint first."""
    catalog = states.catalog
    names = [addressing.named_run(catalog, scope.run)] if scope.run else catalog.in_order()
    saved: list[SavedPlan] = []
    later: set[str] = set()
    for run in (states.run(name) for name in reversed(names) if "plan" in catalog.runs[name].profiles):
        handoffs: dict[str | None, list[Entry[HandoffRecorded]]] = defaultdict(list)
        for entry in excerpt(store, run.id, HandoffRecorded).events(HandoffRecorded):
            handoffs[entry.task].append(entry)
        for name in run.profiles["plan"]:
            if name in handoffs and scope.holds(run.tasks[name]):
                saved.append(SavedPlan(run, run.tasks[name], handoffs[name], bool(run.finish) and name in later))
        later.update(run.profiles["plan"])
    return sorted(saved, key=lambda plan: _age_order(plan.handoffs[-1]), reverse=True)


def standing(journal: Journal, scope: Scope, *, incomplete: bool = False) -> list[Checkpoint]:
    """One for each plan that has not expired, newest first."""
    if not journal.exists:
        return []
    with journal.store.reading() as states:
        shown = [plan for plan in saved_plans(journal.store, states, scope) if plan.is_shown]
        return [plan.as_it_stands() for plan in shown if not (plan.is_carried_over or (incomplete and plan.is_over))]


def history(journal: Journal, scope: Scope, *, expired_too: bool = False) -> list[Checkpoint]:
    """Oldest first."""
    return _as_they_were(journal, scope, lambda plan: plan.handoffs if expired_too or plan.is_shown else [])


def show(journal: Journal, scope: Scope, checkpoint_id: int) -> Checkpoint | None:
    """Whoever has its id can still see an expired checkpoint."""
    found = _as_they_were(journal, scope, lambda plan: [e for e in plan.handoffs if e.position == checkpoint_id])
    return next(iter(found), None)


def resume(journal: Journal, scope: Scope) -> tuple[Checkpoint, resumption.Resumption] | None:
    """The unfinished plan with the newest checkpoint, however old that is."""
    if not journal.exists:
        return None
    with journal.store.reading() as states:
        waiting = [plan for plan in saved_plans(journal.store, states, scope) if plan.is_shown and not plan.is_over]
        if not waiting:
            return None
        first, *others = map(_as_work, waiting)
        events = excerpt(journal.store, first.run.id, *resumption.EVENTS)
        return waiting[0].as_it_stands(), resumption.resumption(first, events, others)


def _as_work(plan: SavedPlan) -> Work:
    last = plan.handoffs[-1]
    if last.event.paused:
        return Work(plan.run, plan.task, "paused", last.occurred_at, last)
    return Work(plan.run, plan.task, "in_progress", last.occurred_at and plan.task.updated_at)


def _as_they_were(
    journal: Journal, scope: Scope, choose: Callable[[SavedPlan], list[Entry[HandoffRecorded]]]
) -> list[Checkpoint]:
    if not journal.exists:
        return []
    with journal.store.reading() as states:
        wanted = {entry.id: entry.run for plan in saved_plans(journal.store, states, scope) for entry in choose(plan)}
        histories = map(journal.store.history, set(wanted.values()))
        found = [each for events in histories for each in as_they_were(events, lambda entry: entry.id in wanted)]
    return sorted(found, key=lambda each: _age_order(each.handoff))


def _age_order(handoff: Entry[HandoffRecorded]) -> tuple[datetime, tuple[int, str, str]]:
    return times.to_datetime(created_at(handoff)), handoff.order
