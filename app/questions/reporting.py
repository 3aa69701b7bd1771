"""The report of a run, with its audit, the runs before it and the head of the log."""

from typing import NamedTuple

from batonlog.app.questions import auditing
from batonlog.app.trust import proofs
from batonlog.domain.state import Run
from batonlog.domain.values import require_one_of
from batonlog.domain.wording import listed
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.projections.audit.precedents import series_of
from batonlog.projections.report import building, html, json, markdown
from batonlog.projections.report.model import LogHead, PastRun, Report

_RENDERERS = {"markdown": markdown.render, "md": markdown.render, "html": html.render, "json": json.render}
_TREND_LENGTH = 10
_TREND_REACH = 50
"""How many earlier runs are looked at, so that a report does not slow down as the log grows."""


class Written(NamedTuple):
    report: Report
    text: str


def report(journal: Journal, run: str | None = None, point: str | None = None) -> Report:
    """A report at a POINT has no trend, since the other runs are only known as they stand now."""
    if point:
        at = histories.position_at(journal, point)
    else:
        run, at = histories.run_to_read(journal, run), journal.store.head().position
    # Reading up to one position keeps the history and the head in step while others write.
    history = histories.history(journal, run, point or str(at))
    head = LogHead(*proofs.log_head(journal, at))
    with journal.store.as_of(at):
        findings = auditing.findings_for(journal, history, at=at)
    return building.build(history, findings, [] if point else _earlier_runs(journal, history.run), head)


def written(journal: Journal, run: str | None, format: str, point: str | None) -> Written:
    require_one_of("format", format, _RENDERERS)
    made = report(journal, run, point)
    with journal.store.reading() as states:
        listings, open_runs = states.catalog.runs, reversed(states.catalog.open_runs())
        others = [other for other in open_runs if other != made.run.id and not listings[other].is_session]
    if run is None and point is None and others:
        journal.say(f"This is the run that was written to last. Also open: {listed(others, most=3)}.")
    return Written(made, _RENDERERS[format](made))


def _earlier_runs(journal: Journal, run: Run) -> list[PastRun]:
    with journal.store.reading() as states:
        ids = states.catalog.in_order()
        earlier = map(states.run, ids[: ids.index(run.id)][-_TREND_REACH:])
        alike = [other for other in earlier if _is_comparable(run, other)]
        return [building.past_run(other) for other in alike[1 - _TREND_LENGTH :]]


def _is_comparable(run: Run, other: Run) -> bool:
    return series_of(run) == series_of(other) or any(task in run.tasks for task in other.tasks)
