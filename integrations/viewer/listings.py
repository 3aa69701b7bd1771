"""The sections that only the live view has."""

from collections.abc import Iterable, Mapping, Sequence

from batonlog.projections.describing import Logged, describe
from batonlog.projections.report import phrases
from batonlog.projections.report.blocks import (
    Cells,
    Point,
    Points,
    Ref,
    Section,
    Span,
    badge,
    code,
    details,
    line,
    table,
    view,
)
from batonlog.projections.search.ranking import SearchResult
from batonlog.projections.status import RunSummary
from batonlog.projections.touches import Touch

_LATEST = 5
NOT_YET = view("not-yet", line("It had not been recorded by then."), None, {}, ())


def runs(summaries: Sequence[RunSummary], errors: Mapping[str, int], span: str | None) -> Section:
    rows: Iterable[Cells] = (
        {
            "Run": Span(run.run, link=Ref("run", run.run)),
            "Status": badge(run.status),
            "Verdict": phrases.verdict(run.verdict, errors[run.run], so_far=phrases.is_running(run.status, run.kind)),
            "Score": run.score,
            "Tasks": run.tasks,
            "Started": phrases.moment(run.started_at),
            "Finished": phrases.moment(run.finished_at),
            "Commit": code(run.git_commit and run.git_commit[:7]),
        }
        for run in summaries
    )
    lead = f"{span or ''} Times are UTC. A run's page says what its verdict rests on.".strip()
    return Section("Newest first", table(rows), lead, most=len(summaries))


def latest_events(log: Sequence[Logged]) -> Section:
    rows: Iterable[Cells] = (
        {
            "Position": phrases.event(logged.entry.position, str(logged.entry.position)),
            "Recorded": phrases.moment(logged.entry.recorded_at),
            "Task": phrases.task(logged.entry.task),
            "Event": line(phrases.shortened(describe(logged.entry.event), 160), badge(logged.mark)),
        }
        for logged in reversed(log[-_LATEST:])
    )
    lead = f"The last {_LATEST} of {len(log):,}. Each task's page has all its own." if len(log) > _LATEST else None
    return Section("Latest events", table(rows), lead, most=_LATEST)


def results(found: Sequence[SearchResult]) -> Section:
    def point(result: SearchResult) -> Point:
        event = phrases.event(result.position, run=result.run)
        return Point(
            line(phrases.task(result.task, result.run), result.title or (result.phase and f"Phase {result.phase}")),
            origin=line("in run", phrases.run(result.run), "at", event, code(result.source)),
            details=() if result.kind in ("title", "id") else details((result.kind.capitalize(), result.snippet)),
        )

    return Section("Results", Points(tuple(map(point, found))), most=len(found))


def touches(found: Sequence[Touch]) -> Section:
    is_folder = len({touch.path for touch in found}) > 1
    rows: Iterable[Cells] = (
        {
            "Run": phrases.run(touch.run),
            "Task": phrases.task(touch.task, touch.run),
            "Change": phrases.event(touch.position, touch.change, touch.run),
            "File": phrases.file(touch.path) if is_folder else None,
            "Agent": touch.agent,
            "When": phrases.moment(touch.occurred_at),
            "Commits": line(*(code(commit[:10]) for commit in touch.commits)),
        }
        for touch in reversed(found)
    )
    return Section("Changes", table(rows), "The latest come first.", most=50)
