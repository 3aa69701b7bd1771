"""Recording plan checkpoints: creating one, completing a plan, and expiring the old ones."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, cast

from batonlog.app.questions.saved_plans import SavedPlan, Scope, saved_plans
from batonlog.domain import addressing, plan_progress, secrets
from batonlog.domain import commands as c
from batonlog.domain.decide import decide
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Entry, HandoffRecorded
from batonlog.domain.plan_progress import Progress
from batonlog.domain.state import Run, Task
from batonlog.domain.targets import Target
from batonlog.domain.wording import listed
from batonlog.journal import keys
from batonlog.journal.journal import Journal
from batonlog.journal.writing import expire, perform
from batonlog.store.transaction import Transaction


class Completion(NamedTuple):
    run: str
    task: str
    ticked: list[str]
    """The steps that were still open."""


def create(
    journal: Journal, progress: Progress, *, run: str | None = None, key: str | None = None
) -> Entry[HandoffRecorded]:
    """The handoff, whose position is the checkpoint's id. A repeated key gives the first one again."""
    # What is new is told from what was stored, and that is masked.
    fields, masked = secrets.mask_value(progress.model_dump())
    progress = Progress.parse(fields)

    def save(transaction: Transaction) -> Entry[HandoffRecorded]:
        transaction.masked.update(masked)
        home, task = _continued(transaction, progress, run)
        if home and task and (holder := _claim(transaction, key, home, task, progress).holder):
            return cast("Entry[HandoffRecorded]", holder)
        report = plan_progress.numbered(plan_progress.in_words_of(task, progress) if task else progress)
        home, task, report = _take_up(journal, transaction, report, run, home, task)
        _perform(journal, transaction, home, task, [c.DeclareTask(plan_progress.declaration(report, task))])
        _perform(journal, transaction, home, task, plan_progress.news(report, home, task))
        # The key stands for the whole report: the commands that it comes to differ with what is already known.
        claim = _claim(transaction, key, home, task, progress)
        (fact,) = decide(c.Record(plan_progress.handoff(report, task)), home, task.id)
        entry = transaction.append(home.id, fact, actor=journal.actor, key=claim.key, request=claim.request)
        if plan_progress.is_due_to_finish(task):
            _perform(journal, transaction, home, task, [c.FinishTask()])
        return cast("Entry[HandoffRecorded]", entry)

    return journal.write(save)


def complete(
    journal: Journal, scope: Scope, checkpoint_id: int | None = None, *, key: str | None = None
) -> Completion | None:
    """None if there is no such plan. Completing one again changes nothing."""
    if not journal.exists:
        return None
    with journal.writing() as transaction:
        plan = _to_complete(saved_plans(journal.store, transaction, scope), checkpoint_id)
        if plan is None:
            return None
        home, task = plan.run, plan.task
        if task.status == "completed":
            return Completion(home.id, task.id, [])
        progress = Progress.parse({"phase": task.phase or "0", "title": task.title or task.id})
        if home.finish:
            home, task, report = _take_up(journal, transaction, progress, None, home, task)
            _perform(journal, transaction, home, task, plan_progress.news(report, home, task))
            _perform(journal, transaction, home, task, [c.Record(plan_progress.handoff(report, task))])
        _perform(journal, transaction, home, task, [c.StartTask(resume=True)])
        ticked = task.pending
        perform(journal, transaction, Target(home.id, task.id, key), plan_progress.completion(task))
        return Completion(home.id, task.id, ticked)


def cleanup(
    journal: Journal,
    scope: Scope,
    older_than: timedelta | None,
    *,
    unfinished: bool = False,
    dry_run: bool = False,
    key: str | None = None,
) -> dict[tuple[str, str], int]:
    """Expire plans older than an age, or than their retention. Gives how many checkpoints each (run, task) had."""
    if not journal.exists:
        return {}
    now = datetime.now(UTC)

    def is_due(plan: SavedPlan) -> bool:
        age = plan_progress.retention(plan.run, plan.task) if older_than is None else older_than
        is_old = not age or plan_progress.is_older(plan.task, age, now)
        return is_old and not plan.task.expired and (unfinished or plan.is_over)

    if dry_run:
        with journal.store.reading() as states:
            return {plan.name: len(plan.handoffs) for plan in saved_plans(journal.store, states, scope) if is_due(plan)}
    with journal.writing() as transaction:
        due = list(filter(is_due, saved_plans(journal.store, transaction, scope)))
        expired = [plan for plan in due if expire(journal, transaction, plan.run, plan.task, "checkpoint cleanup", key)]
        return {plan.name: len(plan.handoffs) for plan in expired}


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
    receipt = perform(journal, transaction, Target(named, name), [start])
    home = transaction.run(receipt.run)
    return home, home.tasks[receipt.task or name], report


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
        raise BadInput(f"several plans fit: {names}", hint="give --phase, or a checkpoint's id")
    return next(iter(unfinished or [plan for plan in saved if plan.task.status == "completed"]), None)
