"""What each address of the live view shows. Every answer comes from the API."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlencode

from batonlog.api.full_log import FullLog
from batonlog.domain.errors import BadInput, BatonlogError, StoreError
from batonlog.projections.describing import Logged, describe
from batonlog.projections.diff import KINDS, Diff, Outcome, in_brief
from batonlog.projections.report import blocks, html, phrases
from batonlog.projections.report.blocks import Cells, Section, badge, code, line, table
from batonlog.projections.search.ranking import SearchResult
from batonlog.projections.status import RunSummary

Query = Mapping[str, str]
_MOST_RESULTS = 25


class Response(NamedTuple):
    body: str
    status: HTTPStatus = HTTPStatus.OK
    media_type: str = "text/html"


class Page(NamedTuple):
    template: str
    context: dict[str, Any]


class Site:
    def __init__(self, log: FullLog) -> None:
        self._log = log
        self._pages = html.Pages(
            "batonlog.integrations.viewer",
            styles=["live.css"],
            scripts=["live.js"],
            allow=["connect-src", "form-action"],
        )
        self.policy = self._pages.policy

    def respond(self, path: str, query: Query) -> Response:
        position, status = 0, HTTPStatus.OK
        try:
            # Read before the page is made, so that an event which comes meanwhile is fetched and not missed.
            position = self._log.head() if self._log.exists() else 0
            if path == "/head":
                return Response(json.dumps({"position": position}), media_type="application/json")
            if path not in _VIEWS:
                raise BadInput("there is no such page")
            view = _VIEWS[path](self._log, query)
        except BatonlogError as error:
            status = HTTPStatus.SERVICE_UNAVAILABLE if isinstance(error, StoreError) else HTTPStatus.NOT_FOUND
            view = _listing("Nothing to show", message=f"Error: {error}")
        return Response(self._pages.render(view.template, **view.context, position=position, query=query), status)


def _runs(log: FullLog, query: Query) -> Page:
    summaries = log.runs()
    message = None if summaries else "Nothing is recorded yet. Runs will appear here as they start."
    return _listing("Runs", [runs(summaries)], message, [summary.run for summary in summaries])


def _run(log: FullLog, query: Query) -> Page:
    """`step` counts the run's own events, so that no part of the slider is dead."""
    if not (events := log.events(run=query.get("id"))):
        raise BadInput("nothing is recorded yet")
    step = _step(query.get("step"), len(events))
    entry = events[step - 1].entry
    report = log.report_model(entry.run, str(entry.position) if step < len(events) else None)
    context = html.report_context(report)
    if report.run.status == "open" and not entry.source:
        context["sections"].insert(0, latest_events(events[:step]))
    moment = phrases.shortened(f"{entry.task or entry.run}: {describe(entry.event)}", 200)
    return Page("run.html.jinja", {**context, "step": step, "steps": len(events), "moment": moment})


def _search(log: FullLog, query: Query) -> Page:
    """By keyword unless the reader asks for more, since searching by meaning may first have to fetch its model."""
    words, by_meaning = query.get("q", ""), "meaning" in query
    found = log.search(words, limit=_MOST_RESULTS, mode="auto" if by_meaning else "keyword")
    message = "" if found.results else "Nothing found. "
    if by_meaning and found.mode == "keyword":
        message += "Only keywords were matched; the terminal that runs the server says why."
    return _listing(f"Search for “{words}”", [results(found.results)], message)


def _diff(log: FullLog, query: Query) -> Page:
    diff = log.diff(query.get("before", "previous"), query.get("after", "latest"))
    message = None if in_brief(diff) or diff.policy else "They came out the same."
    return _listing(f"From {' to '.join(diff.runs)}", changes(diff), message, [each.run for each in log.runs()])


def _listing(
    title: str, sections: Sequence[Section] = (), message: str | None = None, runs: Sequence[str] = ()
) -> Page:
    """`runs` are offered for comparing."""
    return Page("listing.html.jinja", {"title": title, "sections": sections, "message": message, "runs": runs})


def _step(text: str | None, steps: int) -> int:
    if text is None:
        return steps
    if not (text.isdecimal() and len(text) < 19 and 1 <= int(text) <= steps):
        raise BadInput(f"there is no step {text:.20}", hint=f"the run has the steps 1 to {steps}")
    return int(text)


_VIEWS: dict[str, Callable[[FullLog, Query], Page]] = {"/": _runs, "/run": _run, "/search": _search, "/diff": _diff}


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
        blocks.Point(
            line(phrases.name(result.task), result.title or (result.phase and f"Phase {result.phase}")),
            origin=line("in run", _link(result.run), code(result.source)),
            details=()
            if result.kind in ("title", "id")
            else blocks.details((result.kind.capitalize(), result.snippet)),
        )
        for result in found
    )
    return Section("Results", blocks.Points(tuple(points)), most=len(found))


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


def _outcome(outcome: Outcome | None) -> blocks.Line:
    return line(badge(outcome.status), outcome.score) if outcome else ()


def _link(run: str) -> blocks.Span:
    return blocks.Span(run, link=f"/run?{urlencode({'id': run})}")
