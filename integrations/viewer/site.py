"""What each address of the live view shows. Every answer comes from the API."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from http import HTTPStatus
from types import MappingProxyType
from typing import Any, NamedTuple
from urllib.parse import urlencode

from batonlog.api.full_log import FullLog
from batonlog.domain.errors import BadInput, BatonlogError, StoreError
from batonlog.domain.wording import counted
from batonlog.integrations.viewer import listings
from batonlog.projections.describing import describe
from batonlog.projections.diff import is_same
from batonlog.projections.report import comparisons, html, phrases, sightings
from batonlog.projections.report.blocks import Part, Ref, Section, line
from batonlog.projections.report.contents import of_run
from batonlog.projections.report.review_sections import of_period
from batonlog.projections.report.summary import summary
from batonlog.projections.report.task_views import TaskViews

Query = Mapping[str, str]
_RESULTS = 25
_RUNS = 50
_ONLY = ("all", "FAIL", "in doubt", "WARN", "PASS", "open", "abandoned")
_BEFORE_EVENTS = ("Findings", "What the gates found")
"""The sections that the latest events must not push down."""


class Response(NamedTuple):
    body: str
    status: HTTPStatus = HTTPStatus.OK
    media_type: str = "text/html"


class Page(NamedTuple):
    template: str
    context: dict[str, Any]
    pinned: Query = MappingProxyType({})
    """The query that keeps its address on the same run as the log grows. Links within that run keep its `step`."""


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
            page = _VIEWS[path](self._log, query)
        except BatonlogError as error:
            status = HTTPStatus.SERVICE_UNAVAILABLE if isinstance(error, StoreError) else HTTPStatus.NOT_FOUND
            page = _listing("Nothing to show", [], f"Error: {error}")
        frame = {
            "position": position,
            "query": query,
            "pinned": urlencode(page.pinned),
            "href": partial(_href, page.pinned),
        }
        return Response(self._pages.render(page.template, **page.context, **frame), status)


def _href(here: Query, ref: Ref) -> str:
    if ref.kind in ("file", "test"):
        return _address(f"/{ref.kind}", name=ref.name)
    run = ref.name if ref.kind == "run" else here.get("id") if ref.run is None else ref.run
    step = here.get("step") if run == here.get("id") else None
    if ref.kind == "run":
        return _address("/run", id=run, step=step)
    address = _address("/run", id=run, **{ref.kind: ref.name}, step=step)
    return f"{address}#{ref.anchor}" if ref.kind == "event" else address


def _address(path: str, **query: object) -> str:
    return f"{path}?{urlencode({name: value for name, value in query.items() if value})}".removesuffix("?")


def _runs(log: FullLog, query: Query) -> Page:
    """A page begins at a run and not at a number, so that it stays the same as new runs start."""
    every, find, only = log.run_ids()[::-1], query.get("find", "").strip(), query.get("only")
    ids = [find] if find in every else [run for run in every if find.lower() in run.lower()]
    if only:
        ids = _with_standing(log, ids, only)
    if (first := query.get("from")) and first not in every:
        raise BadInput(f"there is no run {first}")
    newer = set(every[: every.index(first)] if first else ())
    start = sum(run in newer for run in ids)
    shown, address = ids[start : start + _RUNS], partial(_address, "/", find=find, only=only)
    onward = {
        "Newest": start > _RUNS and address(),
        "Newer": start > 0 and address(**{"from": ids[start - _RUNS] if start > _RUNS else None}),
        "Older": start + _RUNS < len(ids) and address(**{"from": ids[start + _RUNS]}),
    }
    if not every:
        return _listing("Runs", [], "Nothing is recorded yet. Runs will appear here as they start.")
    span = f"{start + 1:,} to {start + len(shown):,} of {len(ids):,}." if len(ids) > len(shown) > 0 else None
    return _listing(
        "Runs",
        [listings.runs(log.runs(shown), log.audit_errors(shown), span)],
        None if shown else "No run fits.",
        comparing=every[1::-1] if len(every) > 1 else (),
        runs=shown,
        chips={word: _address("/", find=find, only=word != "all" and word) for word in _ONLY},
        onward={label: link for label, link in onward.items() if link},
    )


def _with_standing(log: FullLog, ids: Sequence[str], word: str) -> list[str]:
    """A run that is in doubt is not listed among those that passed."""
    runs = log.runs(ids)
    if word not in ("in doubt", "PASS", "WARN"):
        return [each.run for each in runs if word in (each.verdict, each.status)]
    candidates = [each.run for each in runs if each.verdict == word or (word == "in doubt" and each.verdict != "FAIL")]
    errors = log.audit_errors(candidates)
    return [run for run in candidates if bool(errors[run]) == (word == "in doubt")]


def _run(log: FullLog, query: Query) -> Page:
    """`step` counts the run's own events, so that every step of the slider changes the page."""
    position = _number(query, "event")
    if not (events := log.events(run=query.get("id") or (log.run_at(str(position)) if position else None))):
        raise BadInput("nothing is recorded yet")
    step, steps = _number(query, "step") or len(events), len(events)
    if step > steps:
        raise BadInput(f"there is no step {step}", hint=f"the run has the steps 1 to {steps}")
    entry = events[step - 1].entry
    report = log.report_model(entry.run, str(entry.position) if step < steps else None)
    moment = phrases.shortened(f"{entry.task or entry.run}: {describe(entry.event)}", 200)
    context: dict[str, Any] = {"step": step, "steps": steps, "moment": moment}
    pinned = {"id": entry.run} | ({"step": str(step)} if "step" in query else {})
    if not (position or "task" in query):
        contents = of_run(report)
        if report.run.status == "open" and not entry.source:
            after = sum(section.title in _BEFORE_EVENTS for section in contents.sections)
            contents.sections.insert(after, listings.latest_events(events[:step]))
        return Page("run.html.jinja", {**contents._asdict(), "views": (), **context}, pinned)
    views, task = TaskViews(report), query.get("task")
    if not any(logged.entry.position == position if position else logged.entry.task == task for logged in events):
        raise BadInput(f"run {entry.run} has no {f'event at position {position}' if position else f'task {task}'}")
    shown = views.holding(position) if position else views.of(task) if task in report.run.tasks else None
    context |= {"run": Ref("run", entry.run), "headline": summary(report).headline}
    return Page("task.html.jinja", {**context, "shown": shown or listings.NOT_YET}, pinned)


def _period(log: FullLog, query: Query) -> Page:
    return Page(
        "run.html.jinja", {**of_period(log.review(query.get("since"), query.get("until")))._asdict(), "views": ()}
    )


def _search(log: FullLog, query: Query) -> Page:
    """By keyword unless the reader asks for more, since searching by meaning may first have to fetch its model."""
    words, by_meaning, most = query.get("q", ""), "meaning" in query, _number(query, "limit") or _RESULTS
    found = log.search(words, limit=most + 1, mode="auto" if by_meaning else "keyword")
    is_cut = len(found.results) > most
    message = (
        f"These are the best {most:,}, and there are more. " if is_cut else "" if found.results else "Nothing found. "
    )
    if by_meaning and found.mode == "keyword":
        message += "Only keywords were matched; the terminal that runs the server says why."
    onward = {"More results": _address("/search", q=words, meaning=by_meaning, limit=most * 4)} if is_cut else {}
    return _listing(f"Search for “{words}”", [listings.results(found.results[:most])], message, onward=onward)


def _diff(log: FullLog, query: Query) -> Page:
    diff = log.diff(query.get("before", "previous"), query.get("after", "latest"))
    page = _listing(
        f"From {' to '.join(diff.runs)}",
        comparisons.changes(diff),
        *comparisons.verdicts(diff),
        "They came out the same." if is_same(diff) else None,
        comparing=diff.runs,
        runs=log.run_ids()[::-1][:_RUNS],
    )
    return page._replace(pinned=dict(zip(("before", "after"), diff.runs, strict=True)))


def _file(log: FullLog, query: Query) -> Page:
    touches = log.who(name := query.get("name", ""), None)
    return _listing(f"File {name}", [listings.touches(touches)], None if touches else "No task has changed it.")


def _test(log: FullLog, query: Query) -> Page:
    seen = log.test_history(name := query.get("name", ""))
    failed = [each.run for each in seen if each.outcome == "failed"]
    said = f"It failed in {len(failed):,} of {counted(len(seen), 'result')}, in {counted(len(set(failed)), 'run')}."
    return _listing(f"Test {name}", [sightings.of_one_test(seen)], said if seen else "No result names it.")


def _listing(title: str, sections: Sequence[Section], *messages: Part, **more: object) -> Page:
    """`more` may give two runs for `comparing`, among `runs`, and the addresses of `chips` and of the ways `onward`."""
    context = {
        "title": title,
        "sections": [each for each in sections if each.body.rows],
        "messages": map(line, messages),
    }
    return Page("listing.html.jinja", {**context, "comparing": (), "runs": (), "chips": {}, "onward": {}, **more})


def _number(query: Query, name: str) -> int | None:
    if (text := query.get(name)) is None:
        return None
    if not (text.isascii() and text.isdecimal() and len(text) < 16 and int(text) > 0):
        raise BadInput(f"there is no {name} {text:.20}", hint="give a number from 1")
    return int(text)


_VIEWS: dict[str, Callable[[FullLog, Query], Page]] = {
    "/": _runs,
    "/run": _run,
    "/period": _period,
    "/search": _search,
    "/diff": _diff,
    "/file": _file,
    "/test": _test,
}
