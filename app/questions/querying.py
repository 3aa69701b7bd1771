"""Questions in SQL, across all runs."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import duckdb

from batonlog.domain.errors import BadInput
from batonlog.domain.periods import ChosenPeriod
from batonlog.domain.state import SESSIONS
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.projections.analytics import catalog, current_views, sandbox
from batonlog.projections.analytics.answers import Answer
from batonlog.projections.analytics.choosing import over_chosen
from batonlog.projections.analytics.engine import Views
from batonlog.projections.analytics.feed import LogFeed
from batonlog.projections.analytics.stats import Stats
from batonlog.store.store import Store

T = TypeVar("T")
TIMEOUT_SECONDS = 30.0
MEMORY_MIB = 1024


def sql(
    journal: Journal,
    query: str,
    parameters: Sequence[object] = (),
    *,
    limit: int | None = None,
    timeout: float = TIMEOUT_SECONDS,
    memory_mib: int = MEMORY_MIB,
) -> Answer:
    """One SELECT over the views. The timeout, in seconds, starts once they have caught up with the log."""
    if "\0" in query or any("\ud800" <= sign <= "\udfff" for sign in query):
        raise BadInput("the query holds a NUL or is not valid Unicode")
    if limit is not None and limit < 0:
        raise BadInput(f"the limit cannot be negative, as {limit} is")
    limits = sandbox.Limits(timeout, memory_mib, limit)
    try:
        return with_views(journal, catalog.named_in(query), lambda views: sandbox.ask(views, query, parameters, limits))
    except duckdb.Error as error:
        raise sandbox.explained(error, query, limits) from None


def stats(journal: Journal, run: str | None = None, period: ChosenPeriod | None = None) -> Stats:
    """Of every run, or of the named one."""
    runs = None if run is None else [histories.run_to_read(journal, run)]
    runs = runs_in(journal, period, runs) if period else runs

    def answer(name: str) -> Answer:
        return chosen_sql(journal, name, runs, period)

    found = Stats.of(answer("stats"))
    if not any(name.startswith(f"{SESSIONS}-") for name in runs or histories.run_ids(journal)):
        return found
    return found._replace(sessions=answer("stats_of_sessions").records(), models=answer("stats_of_models").records())


def runs_in(journal: Journal, period: ChosenPeriod, among: Sequence[str] | None = None) -> list[str]:
    """Those in which work happened then, oldest first."""
    found = {run for (run,) in chosen_sql(journal, "runs_in_period", None, period).rows}
    return [run for run in (histories.run_ids(journal) if among is None else among) if run in found]


def chosen_sql(journal: Journal, name: str, runs: Sequence[str] | None, period: ChosenPeriod | None) -> Answer:
    """One of our own statements, which may take as long as it needs."""
    return sql(journal, over_chosen(catalog.statement(name), runs, period), timeout=math.inf, memory_mib=4 * MEMORY_MIB)


def with_views(journal: Journal, names: Sequence[str], use: Callable[[Views], T]) -> T:
    """`use` may be called more than once. With no store, the views are empty."""
    if not journal.exists:
        return use(current_views.empty(names))
    if catalog.FINDINGS in names:
        return _with_findings(journal, [name for name in names if name != catalog.FINDINGS], use)
    source = LogFeed(journal.store, journal.progress)
    try:
        return current_views.with_views(source, journal.project.cache / "analytics", names, use)
    except current_views.CacheFailed as failure:
        from tempfile import TemporaryDirectory

        _name_any_damage(journal.store)
        with TemporaryDirectory(prefix="batonlog-") as folder:
            result = current_views.with_views(source, Path(folder), names, use)
        journal.say(f"{failure}, so they were made in a temporary folder, which is slower")
        return result


def _with_findings(journal: Journal, others: Sequence[str], use: Callable[[Views], T]) -> T:
    from tempfile import TemporaryDirectory

    from batonlog.app.questions.auditing import audit

    findings = audit(journal)
    with TemporaryDirectory(prefix="batonlog-") as folder:
        file = Path(folder).resolve() / "findings.jsonl"
        return with_views(journal, others, lambda views: use(current_views.with_findings(views, findings, file)))


def _name_any_damage(store: Store) -> None:
    """Raises the error of a damaged event, if that is why the views could not be made."""
    for _ in store.entries():
        pass
