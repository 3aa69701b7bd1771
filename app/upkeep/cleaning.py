"""The `cleanup` command: expiring old checkpoint files and saved plans. The log keeps everything."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from batonlog.app.work.saved_plans import Scope, saved_plans
from batonlog.domain import addressing, plan_progress, times
from batonlog.domain.state import Run, Task
from batonlog.journal.journal import Journal
from batonlog.journal.writing import expire
from batonlog.projections.checkpoints import files, places
from batonlog.projections.checkpoints.documents import timestamp
from batonlog.store.states import States
from batonlog.store.transaction import Transaction


class Expiry(NamedTuple):
    run: str
    task: str
    profile: str | None
    path: str | None
    """None if the project shows no file for it."""


class _Expirable(NamedTuple):
    run: Run
    task: Task
    is_finished: bool
    retention: timedelta


def cleanup(
    journal: Journal,
    older_than: timedelta | None = None,
    *,
    run: str | None = None,
    unfinished: bool = False,
    dry_run: bool = False,
    key: str | None = None,
    now: datetime | None = None,
) -> list[Expiry]:
    """Expire the checkpoints that have not changed for `older_than`, or else for their own retention."""
    if not journal.exists:
        return []
    now = now or datetime.now(UTC)
    with journal.store.reading() if dry_run else journal.writing() as states:
        shown = places.shown_runs(states.catalog)
        only = addressing.named_run(states.catalog, run) if run else None
        due = [
            (each, Expiry(each.run.id, each.task.id, each.task.profile, _file_shown(each.run, each.task, shown)))
            for each in _checkpoints(journal, states)
            if only in (None, each.run.id) and (each.is_finished or unfinished) and not each.task.expired
            if _age(each.task, now) >= (each.retention if older_than is None else older_than)
        ]
        if not isinstance(states, Transaction):
            return [expiry for _, expiry in due]
        expiries = [expiry for each, expiry in due if expire(journal, states, each.run, each.task, "cleanup", key)]
    for file in (expiry.path for expiry in expiries if expiry.path):
        if (journal.project.root / file).exists():
            journal.say(f"Left {file}, which the log could not bring back as it is")
    return expiries


def _checkpoints(journal: Journal, states: States | Transaction) -> Iterator[_Expirable]:
    """A failed or blocked task can be resumed, so it is not finished."""
    for run in map(states.run, places.runs_with_files(states.catalog)):
        for task in files.tasks_with_files(run):
            retention = timedelta(hours=run.policy(task).checkpoint_retention_hours)
            yield _Expirable(run, task, task.status == "completed", retention)
    for plan in reversed(saved_plans(journal.store, states, Scope())):
        yield _Expirable(plan.run, plan.task, plan.is_over, plan_progress.retention(plan.run, plan.task))


def _age(task: Task, now: datetime) -> timedelta:
    """Never negative, even if the writer's clock ran ahead."""
    return max(now - times.to_datetime(timestamp(task)), timedelta())


def _file_shown(run: Run, task: Task, shown: dict[str, str]) -> str | None:
    is_hidden = task.profile == "compliance" and task is not files.shown_checker(run)
    return places.task_path(task) if shown.get(places.folder_of(task) or "") == run.id and not is_hidden else None
