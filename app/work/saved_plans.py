"""Plan checkpoints, across all runs: saving where a plan stands, finding it again, and expiring it.

`latest`, `search` and `resume` give a plan as it stands now; `show` and `history` give it as it was at each handoff.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, cast

from batonlog.domain import addressing, plan_progress, secrets, times
from batonlog.domain import commands as c
from batonlog.domain.decide import decide
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Entry, HandoffRecorded
from batonlog.domain.plan_progress import Progress
from batonlog.domain.rules import batches
from batonlog.domain.state import Run, Task
from batonlog.domain.targets import Target
from batonlog.domain.unfinished import Work
from batonlog.domain.wording import listed
from batonlog.journal import keys
from batonlog.journal.histories import excerpt
from batonlog.journal.journal import Journal
from batonlog.journal.writing import expire, perform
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
        """An unfinished plan is shown however old it is, until it is expired or its run is abandoned."""
        is_past = self.is_over and plan_progress.is_older(
            self.task, plan_progress.retention(self.run, self.task), datetime.now(UTC)
        )
        return not (self.task.expired or is_past or self.run.status == "abandoned")

    def as_it_stands(self) -> Checkpoint:
        return checkpoint(self.task, self.handoffs[-1])


class Completion(NamedTuple):
    run: str
    task: str
    ticked: list[str]
    """The steps that were still open."""


class SavedPlans:
    """Those of one run, phase or plan, as far as these are named."""

    def __init__(self, journal: Journal, scope: Scope) -> None:
        self._journal, self._scope = journal, scope

    def create(self, *, files: Sequence[str], key: str | None, **fields: Any) -> Entry[HandoffRecorded]:
        """The handoff, whose position is the checkpoint's id. A repeated key gives the first one again."""
        said = Progress.parse({**fields, "files": self._journal.project.names_of(files)})
        # Only the fixed rules of masking apply, since a key's stored hash must not change when rules are added.
        request = Progress.parse(secrets.mask_value(said.model_dump(), narrow=True)[0])
        # The report is compared with what is stored, which is masked, to find what is new.
        fields, masked = secrets.mask_value(said.model_dump())
        progress = Progress.parse(fields)

        def save(transaction: Transaction) -> Entry[HandoffRecorded]:
            transaction.masked.update(masked)
            home, task = _continued(transaction, request, self._scope.run)
            if task is None and progress.title != request.title:
                home, task = _continued(transaction, progress, self._scope.run)
            if home and task and (holder := _claim(transaction, key, home, task, request).holder):
                return cast("Entry[HandoffRecorded]", holder)
            report = progress.model_copy(update=_steps_as_stored(said, task or Task("")))
            report = plan_progress.numbered(plan_progress.in_words_of(task, report) if task else report)
            home, task, report = _take_up(self._journal, transaction, report, self._scope.run, home, task)
            _perform(self._journal, transaction, home, task, [c.DeclareTask(plan_progress.declaration(report, task))])
            _perform(self._journal, transaction, home, task, plan_progress.news(report, home, task))
            # The key stands for the whole report: the commands that it comes to differ with what is already known.
            claim = _claim(transaction, key, home, task, request)
            (fact,) = decide(c.Record(plan_progress.handoff(report, task)), home, task.id)
            entry = transaction.append(home.id, fact, actor=self._journal.actor, key=claim.key, request=claim.request)
            if plan_progress.is_due_to_finish(task):
                _perform(self._journal, transaction, home, task, [c.FinishTask()])
            return cast("Entry[HandoffRecorded]", entry)

        return self._journal.write(save)

    def standing(self, *, incomplete: bool = False) -> list[Checkpoint]:
        """One for each plan that has not expired, newest first."""
        if not self._journal.exists:
            return []
        with self._journal.store.reading() as states:
            shown = [plan for plan in self._found(states) if plan.is_shown]
            return [
                plan.as_it_stands() for plan in shown if not (plan.is_carried_over or (incomplete and plan.is_over))
            ]

    def search(self, query: str, limit: int, *, incomplete: bool) -> tuple[str, list[Checkpoint]]:
        """The mode that was used, and the plans that were about the query."""
        from batonlog.app.questions.searching import search_checkpoints

        unfinished = self.standing(incomplete=True)
        among = unfinished if incomplete else self.standing()
        return search_checkpoints(self._journal, query, among, unfinished, limit)

    def history(self, *, expired_too: bool = False) -> list[Checkpoint]:
        """Oldest first."""
        return self._as_they_were(lambda plan: plan.handoffs if expired_too or plan.is_shown else [])

    def show(self, checkpoint_id: int) -> Checkpoint | None:
        """Whoever has its id can still see an expired checkpoint."""
        found = self._as_they_were(lambda plan: [e for e in plan.handoffs if e.position == checkpoint_id])
        return next(iter(found), None)

    def resume(self) -> tuple[Checkpoint, resumption.Resumption] | None:
        """The unfinished plan with the newest checkpoint, however old that is."""
        if not self._journal.exists:
            return None
        with self._journal.store.reading() as states:
            waiting = [plan for plan in self._found(states) if plan.is_shown and not plan.is_over]
            if not waiting:
                return None
            first, *others = map(_as_work, waiting)
            events = excerpt(self._journal.store, first.run.id, *resumption.EVENTS)
            return waiting[0].as_it_stands(), resumption.resumption(first, events, others)

    def complete(self, checkpoint_id: int | None = None, *, key: str | None = None) -> Completion | None:
        """None if there is no such plan. Completing one again changes nothing."""
        if not self._journal.exists:
            return None
        with self._journal.writing() as transaction:
            is_named = checkpoint_id is not None or self._scope.plan_id is not None
            plan = _to_complete([each for each in self._found(transaction) if is_named or each.is_shown], checkpoint_id)
            if plan is None:
                return None
            home, task = plan.run, plan.task
            if task.status == "completed":
                return Completion(home.id, task.id, [])
            progress = Progress.parse({"phase": task.phase or "0", "title": task.title or task.id})
            if home.finish:
                home, task, report = _take_up(self._journal, transaction, progress, None, home, task)
                _perform(self._journal, transaction, home, task, plan_progress.news(report, home, task))
                _perform(self._journal, transaction, home, task, [c.Record(plan_progress.handoff(report, task))])
            _perform(self._journal, transaction, home, task, [c.StartTask(resume=True)])
            ticked = task.pending
            perform(self._journal, transaction, Target(home.id, task.id, key), plan_progress.completion(task))
            return Completion(home.id, task.id, ticked)

    def cleanup(
        self,
        older_than: timedelta | None,
        *,
        unfinished: bool = False,
        dry_run: bool = False,
        key: str | None = None,
    ) -> dict[tuple[str, str], int]:
        """Expire plans older than an age, or than their retention. Gives how many checkpoints each (run, task) had."""
        if not self._journal.exists:
            return {}
        now = datetime.now(UTC)

        def is_due(plan: SavedPlan) -> bool:
            age = plan_progress.retention(plan.run, plan.task) if older_than is None else older_than
            is_old = not age or plan_progress.is_older(plan.task, age, now)
            return is_old and not plan.task.expired and (unfinished or plan.is_over)

        with self._journal.store.reading() if dry_run else self._journal.writing() as states:
            due = list(filter(is_due, self._found(states)))
            if isinstance(states, Transaction):
                reason = "checkpoint cleanup"
                due = [plan for plan in due if expire(self._journal, states, plan.run, plan.task, reason, key)]
            return {plan.name: len(plan.handoffs) for plan in due}

    def _as_they_were(self, choose: Callable[[SavedPlan], list[Entry[HandoffRecorded]]]) -> list[Checkpoint]:
        if not self._journal.exists:
            return []
        with self._journal.store.reading() as states:
            wanted = {entry.id: entry.run for plan in self._found(states) for entry in choose(plan)}
            histories = map(self._journal.store.history, set(wanted.values()))
            found = [each for events in histories for each in as_they_were(events, lambda entry: entry.id in wanted)]
        return sorted(found, key=lambda each: _age_order(each.handoff))

    def _found(self, states: States | Transaction) -> list[SavedPlan]:
        return saved_plans(self._journal.store, states, self._scope)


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


def _as_work(plan: SavedPlan) -> Work:
    last = plan.handoffs[-1]
    if last.event.paused:
        return Work(plan.run, plan.task, "paused", last.occurred_at, last)
    return Work(plan.run, plan.task, "in_progress", last.occurred_at and plan.task.updated_at)


def _age_order(handoff: Entry[HandoffRecorded]) -> tuple[datetime, tuple[int, str, str]]:
    return times.to_datetime(created_at(handoff)), handoff.order


def _steps_as_stored(progress: Progress, task: Task) -> dict[str, object]:
    def stored(step: str) -> str:
        name = batches.known_name(task, step)
        return name if name in task.items or name in task.done else secrets.mask_name(name)[0]

    steps = {field: tuple(map(stored, getattr(progress, field))) for field in ("plan", "completed")}
    return {**steps, "current": progress.current and stored(progress.current)}


def _continued(transaction: Transaction, progress: Progress, named: str | None) -> tuple[Run | None, Task | None]:
    """The newest run that has the plan, an open one first. An abandoned run means a fresh start."""
    catalog = transaction.catalog
    names = [name for name in reversed(catalog.in_order()) if "plan" in catalog.runs[name].profiles]
    if named:
        is_known = named in catalog.runs or named in addressing.RELATIVE_NAMES
        names = [addressing.named_run(catalog, named)] if is_known else []
    for name in sorted(names, key=lambda name: not catalog.runs[name].is_open):
        run = transaction.run(name)
        if task := plan_progress.continued_task(run, progress):
            is_gone = run.status == "abandoned" or (run.finish and task.status == "completed")
            return (None, None) if is_gone else (run, task)
    return None, None


def _take_up(
    journal: Journal,
    transaction: Transaction,
    progress: Progress,
    named: str | None,
    home: Run | None,
    task: Task | None,
) -> tuple[Run, Task, Progress]:
    """Start the plan's task if there is work to record, and give the report as it applies to that attempt."""
    if home and task and not home.finish:
        report = plan_progress.reopened(progress, task) if task.status == "completed" else progress
        if report:
            _perform(journal, transaction, home, task, [c.StartTask(resume=task.status == "in_progress")])
        return home, task, report or progress
    name = task.id if task else plan_progress.new_task_id(progress)
    report = plan_progress.carried_over(progress, task) if task else progress
    start = c.StartTask(plan_progress.declaration(report, Task(name)), resume=True)
    started = perform(journal, transaction, Target(named, name), [start])
    home = transaction.run(started.run)
    return home, home.tasks[started.task or name], report


def _perform(journal: Journal, transaction: Transaction, run: Run, task: Task, commands: Sequence[c.Command]) -> None:
    """The transaction evolves `run` and `task` in place."""
    if commands:
        perform(journal, transaction, Target(run.id, task.id), commands)


def _claim(transaction: Transaction, key: str | None, run: Run, task: Task, progress: Progress) -> keys.Claim:
    content = ["checkpoint", progress.model_dump(exclude_defaults=True)]
    return keys.claim(transaction, key, run, task.id, task.attempt, content)


def _to_complete(saved: list[SavedPlan], checkpoint_id: int | None) -> SavedPlan | None:
    """A plan that was carried into a later run is completed there."""
    if checkpoint_id is not None:
        owners = {plan.task.id for plan in saved if any(entry.position == checkpoint_id for entry in plan.handoffs)}
        saved = [plan for plan in saved if plan.task.id in owners]
    saved = [plan for plan in saved if plan.run.status != "abandoned"]
    unfinished = [plan for plan in saved if not plan.is_over]
    if len({plan.task.id for plan in unfinished}) > 1:
        names = listed(plan.task.id for plan in unfinished)
        raise BadInput(f"several saved plans fit: {names}", hint="give both --phase and --plan-id, or a save's id")
    return next(iter(unfinished or [plan for plan in saved if plan.task.status == "completed"]), None)
