"""The live view's own sections, in the report's blocks."""

from collections.abc import Iterable, Sequence
from urllib.parse import urlencode

from batonlog.projections.describing import Logged, describe
from batonlog.projections.diff import KINDS, Diff, Outcome, in_brief
from batonlog.projections.report import phrases
from batonlog.projections.report.blocks import (
    Cells,
    Line,
    Point,
    Points,
    Section,
    Span,
    badge,
    code,
    details,
    line,
    table,
)
from batonlog.projections.search.ranking import SearchResult
from batonlog.projections.status import RunSummary

_LATEST = 5


def runs(summaries: Sequence[RunSummary]) -> Section:
    rows: Iterable[Cells] = (
        {
            "Run": _link(run.run),
            "Status": badge(run.status),
            "Verdict": line(
                badge(run.verdict), "so far" if run.verdict and phrases.is_running(run.status, run.kind) else None
            ),
            "Score": run.score,
            "Tasks": run.tasks,
            "Started": phrases.moment(run.started_at),
            "Finished": phrases.moment(run.finished_at),
            "Commit": code(run.git_commit and run.git_commit[:7]),
        }
        for run in reversed(summaries)
    )
    lead = "Times are UTC. A run's page says what its verdict rests on."
    return Section("Newest first", table(rows), lead, most=50)


def latest_events(log: Sequence[Logged]) -> Section:
    rows: Iterable[Cells] = (
        {
            "Position": logged.entry.position,
            "Recorded": phrases.moment(logged.entry.recorded_at),
            "Task": code(logged.entry.task),
            "Event": line(phrases.shortened(describe(logged.entry.event), 160), badge(logged.mark)),
        }
        for logged in reversed(log[-_LATEST:])
    )
    return Section("Latest events", table(rows), most=_LATEST)


def results(found: Sequence[SearchResult]) -> Section:
    points = (
        Point(
            line(phrases.name(result.task), result.title or (result.phase and f"Phase {result.phase}")),
            origin=line("in run", _link(result.run), code(result.source)),
            details=() if result.kind in ("title", "id") else details((result.kind.capitalize(), result.snippet)),
        )
        for result in found
    )
    return Section("Results", Points(tuple(points)), most=len(found))


def changes(diff: Diff) -> list[Section]:
    shown = in_brief(diff)

    def of_kind(kind: str) -> Section:
        found = (each for each in shown if each.kind == kind)
        rows: Iterable[Cells] = (
            {"What": str(each.subject), "Was": _outcome(each.was), "Now": _outcome(each.now)} for each in found
        )
        return Section(kind.capitalize(), table(rows), most=25)

    policy: Iterable[Cells] = (
        {"Setting": code(change.setting), "Task": code(change.task), "Was": str(change.was), "Now": str(change.now)}
        for change in diff.policy
    )
    return [*map(of_kind, KINDS), Section("Policy", table(policy), most=25)]


def _outcome(outcome: Outcome | None) -> Line:
    return line(badge(outcome.status), outcome.score) if outcome else ()


def _link(run: str) -> Span:
    return Span(run, link=f"/run?{urlencode({'id': run})}")
