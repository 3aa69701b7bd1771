"""The report of a run, with its audit, the runs before it and the head of the log."""

from collections.abc import Callable
from typing import NamedTuple

from batonlog.app.questions import auditing
from batonlog.app.questions.comparing import Doubts
from batonlog.app.trust import proofs
from batonlog.domain.errors import BadInput
from batonlog.domain.periods import ChosenPeriod
from batonlog.domain.state import Run
from batonlog.domain.values import require_one_of
from batonlog.domain.wording import listed
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.projections.audit.precedents import series_of
from batonlog.projections.report import appendix, building, html, json, markdown
from batonlog.projections.report.blocks import EvidencePage
from batonlog.projections.report.contents import Contents, of_run
from batonlog.projections.report.model import LogHead, PastRun, Report
from batonlog.projections.report.review_sections import of_period, summary_of

_FORMATS = ("markdown", "md", "html", "json")
_TREND_LENGTH = 10
_TREND_REACH = 50
"""How many earlier runs are looked at, so that a report does not slow down as the log grows."""


class Written(NamedTuple):
    run: str | None
    """None for a period."""
    verdict: str | None
    text: str


def report(journal: Journal, run: str | None = None, point: str | None = None, doubts: Doubts | None = None) -> Report:
    """A report at a POINT has no trend, since the other runs are only known as they stand now."""
    if point:
        at = histories.position_at(journal, point)
    else:
        run, at = histories.run_to_read(journal, run), journal.store.head().position
    # Reading up to one position keeps the history and the head in step while others write.
    history = histories.history(journal, run, point or str(at))
    head = LogHead(*proofs.log_head(journal, at))
    findings = auditing.findings_for(journal, history, at=at)
    earlier = [] if point else _earlier_runs(journal, history.run, doubts or Doubts())
    return building.build(history, findings, earlier, head, is_past=bool(point))


def written(
    journal: Journal, run: str | None, format: str, point: str | None, period: ChosenPeriod | None = None
) -> Written:
    require_one_of("format", format, _FORMATS)
    if period:
        if run or point:
            raise BadInput("a report is of one run or of a period", hint="name no run or point with a period")
        return Written(None, None, _of_period(journal, period, format))
    made = report(journal, run, point)
    with journal.store.reading() as states:
        listings, open_runs = states.open_catalog.runs, reversed(states.open_catalog.in_order())
        others = [other for other in open_runs if other != made.run.id and not listings[other].is_session]
    if run is None and point is None and others:
        journal.say(f"This is the run that was written to last. Also open: {listed(others, most=3)}.")
    text = json.render(made) if format == "json" else _drawn(of_run(made), format, lambda: appendix.views(made))
    return Written(made.run.id, made.verdict, text)


def _of_period(journal: Journal, period: ChosenPeriod, format: str) -> str:
    from batonlog.app.questions.reviewing import review

    made = review(journal, period)
    if format == "json":
        return json.dumped({"headline": summary_of(made).headline, **vars(made), "head": made.head._asdict()})
    return _drawn(of_period(made), format, list)


def _drawn(contents: Contents, format: str, views: Callable[[], list[EvidencePage]]) -> str:
    return html.render(contents, views()) if format == "html" else markdown.render(contents)


def _earlier_runs(journal: Journal, run: Run, doubts: Doubts) -> list[PastRun]:
    with journal.store.reading() as states:
        ids = states.catalog.in_order()
        earlier = map(states.run, ids[: ids.index(run.id)][-_TREND_REACH:])
        alike = [other for other in earlier if _is_comparable(run, other)]
        # Folded afresh, since a state that is read from the store loads its tasks only while that is held.
        chosen = [other.id for other in alike[1 - _TREND_LENGTH :]]
    errors = doubts.of(journal, chosen)
    return [building.past_run(journal.store.folded(other), errors[other]) for other in chosen]


def _is_comparable(run: Run, other: Run) -> bool:
    if run.is_session or other.is_session:  # Two conversations share nothing but the name of their main task.
        return False
    return series_of(run) == series_of(other) or any(task in run.tasks for task in other.tasks)
