"""Runs side by side: the list of them, one against another, and one against itself under another policy."""

from collections.abc import Mapping
from typing import Any

from batonlog.domain.rejudging import JUDGING_SETTINGS
from batonlog.domain.state import Run
from batonlog.domain.wording import listed
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.projections.diff import Diff, diff_of
from batonlog.projections.replay import Replay, replay_of
from batonlog.projections.status import RunSummary


def summaries(journal: Journal) -> list[RunSummary]:
    """Oldest first."""
    if not journal.exists:
        return []
    with journal.store.reading() as states:
        return [_summary(states.run(run_id)) for run_id in states.catalog.in_order()]


def _summary(run: Run) -> RunSummary:
    commit = run.start.git_commit if run.start else None
    tasks = sum(not task.is_dropped for task in run.tasks.values())
    return RunSummary(
        run.id, run.status, run.kind, run.worst_verdict, run.score, tasks, run.started_at, run.finished_at, commit
    )


def diff(journal: Journal, before: str | None, after: str | None) -> Diff:
    return diff_of(histories.history(journal, before).run, histories.history(journal, after).run)


def replay(journal: Journal, run: str | None, point: str | None, settings: Mapping[str, Any]) -> Replay:
    replayed = replay_of(histories.history(journal, run, point), settings)
    if idle := [name for name in settings if name not in JUDGING_SETTINGS]:
        journal.say(f"No recorded result depends on {listed(idle)}: to see its effect, do the work again.")
    return replayed
