"""The report on a period, for somebody who manages the work."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date

from batonlog.domain.wording import counted, listed
from batonlog.projections.audit.finding import tally
from batonlog.projections.report import exceptions, phrases, points
from batonlog.projections.report.blocks import Bar, Cells, Chart, ChartPoint, Ref, Section, badge, code, line, table
from batonlog.projections.report.contents import Contents
from batonlog.projections.report.review import CLAIMS, Review, ReviewedRun, Slowdown, pass_rate
from batonlog.projections.report.summary import Summary

_MOST_CHARTS = 4


def of_period(review: Review) -> Contents:
    bounds = {word: when for word, when in (("since", review.since), ("until", review.until)) if when}
    flags = "".join(f" --{word} {shlex.quote(_bare(when))}" for word, when in bounds.items())
    claims = [each for each in review.findings if each.finding in CLAIMS]
    errors = [each for each in review.findings if each.severity == "error" and each.finding not in CLAIMS]
    every = (
        _over_time(review),
        _slower(review),
        Section("Claims that did not hold", points.findings(claims), rest=f"batonlog audit{flags}", most=5),
        Section("Audit errors", points.findings(errors), rest=f"batonlog audit{flags}", most=5),
        _flakiest(review),
        _slowest(review),
        _tokens(review),
        _metrics(review),
        exceptions.section(review.exceptions, name_runs=True),
        _runs(review),
    )
    return Contents(
        "Runs",
        " ".join(f"{word} {when[:10]}" for word, when in bounds.items()) or "of all time",
        summary_of(review),
        [section for section in every if section.body.rows],
        review.head,
        f"batonlog report{flags} --out report.html",
    )


def _bare(when: str) -> str:
    """An end of the period as its date, if it is that day's first or last moment."""
    return when.removesuffix("T00:00:00Z").removesuffix("T23:59:59.999999Z")


def summary_of(review: Review) -> Summary:
    runs, rate = review.runs, pass_rate(review.runs)
    judged, passed = sum(run.is_judged for run in runs), [run for run in runs if run.has_passed]
    claims = sum(each.finding in CLAIMS and not each.accepted for each in review.findings)
    tries, failures = sum(gate.tries for gate in review.gates), sum(gate.failures for gate in review.gates)
    flaky = [gate.gate for gate in review.gates if gate.flaky]
    tokens = sum(use.input_tokens + use.output_tokens for use in review.tokens)
    said = {
        "Runs": runs
        and f"{phrases.tally((word, sum(_standing(run) == word for run in runs)) for word in _STANDINGS)}.",
        "Slower": " ".join(map(_slowed, review.slower[:3])),
        "Gates": tries
        and f"{failures:,} of {counted(tries, 'try', 'tries')} failed."
        + (f" Flaky: {listed(flaky, most=3)}." if flaky else ""),
        "Claims": claims and f"{claims:,} did not hold.",
        "Audit": runs and f"{tally(review.findings) or 'No findings'}.",
        "Exceptions": review.exceptions and f"{len(review.exceptions):,} waived, forced or accepted.",
        "Tokens": tokens and f"{tokens:,} in and out, without those of the cache.",
    }
    statements = {topic: str(text) for topic, text in said.items() if text}
    if rate is None:
        return Summary("No verdict" if runs else "No runs", "", statements, None)
    on_claims = sum(run.on_claims for run in passed)
    qualifier = f" of {counted(judged, 'judged run')} passed" + (
        f", {on_claims:,} on claims alone" if on_claims else ""
    )
    return Summary(_percent(rate), qualifier, statements, "PASS" if rate == 1 and not on_claims else None)


_STANDINGS = ("FAIL", "in doubt", "WARN", "still open", "without a verdict", "PASS")
"""The worst first."""


def _standing(run: ReviewedRun) -> str:
    if run.is_running:
        return "still open"
    return "in doubt" if run.audit_errors and run.verdict != "FAIL" else run.verdict or "without a verdict"


def _slowed(each: Slowdown) -> str:
    lengths = f"{phrases.length(each.was_ms)} to {phrases.length(each.now_ms)}"
    return f"{each.kind.capitalize()} {each.name} takes {each.factor:g} times as long as at first: from {lengths}."


def _over_time(review: Review) -> Section:
    stretches = review.over_time
    charts = (
        *_chart("Pass rate of runs", {s.start: s.pass_rate for s in stretches}, _percent, "PASS", top=1),
        *_chart("Pass rate of gate tries", {s.start: s.gate_pass_rate for s in stretches}, _percent, "PASS", top=1),
        *_chart("Median duration of a run", {s.start: s.median_run_ms for s in stretches}, phrases.length, "open"),
        *_chart("Median duration of a task", {s.start: s.median_task_ms for s in stretches}, phrases.length, "open"),
    )
    rows: Iterable[Cells] = (
        {
            review.step.capitalize(): phrases.moment(each.start[:7] if review.step == "month" else each.start),
            "Runs": each.runs or None,
            "Runs passed": None if each.pass_rate is None else _percent(each.pass_rate),
            "Tries passed": None if each.gate_pass_rate is None else _percent(each.gate_pass_rate),
            "Median run": phrases.length(each.median_run_ms),
            "Median task": phrases.length(each.median_task_ms),
        }
        for each in reversed(stretches)
    )
    lead = f"By {review.step}. A run has passed if its verdict is PASS and the audit finds no error in it."
    return Section("Over time", table(rows), lead, most=4, charts=charts)


def _slower(review: Review) -> Section:
    rows: Iterable[Cells] = (
        {
            "What": line(
                each.kind, code(each.name).to(Ref("task", each.name, each.last_run) if each.kind == "task" else None)
            ),
            "Times as long": f"{each.factor:g}",
            "At first": phrases.length(each.was_ms),
            "At last": phrases.length(each.now_ms),
            "Runs": line(phrases.run(each.first_run), "to", phrases.run(each.last_run)),
        }
        for each in review.slower
    )
    charts = tuple(
        chart
        for each in review.slower[:_MOST_CHARTS]
        for chart in _chart(f"{each.kind.capitalize()} {each.name}", each.median_ms, phrases.length, "WARN")
    )
    return Section(
        "Slower", table(rows), "The median of the first few durations, against that of the last few.", charts=charts
    )


def _flakiest(review: Review) -> Section:
    gates = sorted(review.gates, key=lambda gate: (-gate.flaky, -gate.passed_on_retry / gate.tries))
    rows: Iterable[Cells] = (
        {
            "Gate": code(gate.gate),
            "Flaky": gate.flaky,
            "Passed on a retry": gate.passed_on_retry,
            "Failures": gate.failures,
            "Tries": gate.tries,
        }
        for gate in gates
        if gate.flaky or gate.passed_on_retry
    )
    lead = "Flaky is both a pass and a failure on the same code. A pass on a retry may only follow a fix."
    return Section("Flakiest gates", table(rows), lead)


def _slowest(review: Review) -> Section:
    gates = sorted((gate for gate in review.gates if gate.median_ms), key=lambda gate: -(gate.median_ms or 0))
    rows: Iterable[Cells] = (
        {
            "Gate": code(g.gate),
            "Median": phrases.length(g.median_ms),
            "In all": phrases.length(g.total_ms),
            "Tries": g.tries,
        }
        for g in gates
    )
    bars = (Bar(0, round(100 * (gate.median_ms or 0) / (gates[0].median_ms or 1), 1), None) for gate in gates)
    return Section("Slowest gates", table(rows, bars, "Compared"))


def _tokens(review: Review) -> Section:
    rows: Iterable[Cells] = (
        {
            "Agent": use.agent or "not named",
            "Model": code(use.model),
            **{label: getattr(use, kind) for kind, label in phrases.TOKENS.items()},
        }
        for use in review.tokens
    )
    return Section("Tokens", table(rows), "Of the period's runs, each counted whole.", most=15)


def _metrics(review: Review) -> Section:
    rows: Iterable[Cells] = (
        {
            "Metric": code(each.name),
            "Total": f"{round(each.total, 6):,}".removesuffix(".0"),
            "Tasks": each.tasks,
            "Attempts": each.attempts,
        }
        for each in review.metrics
    )
    return Section("Metrics", table(rows), "Summed over every attempt of the period's runs.", folded=True)


def _runs(review: Review) -> Section:
    runs = sorted(review.runs, key=lambda run: (-_STANDINGS.index(_standing(run)), run.started_at or ""))[::-1]
    rows: Iterable[Cells] = (
        {
            "Run": phrases.run(run.run),
            "Status": badge(run.status),
            "Verdict": line(
                phrases.verdict(run.verdict, run.audit_errors, so_far=run.is_running),
                f"({', '.join(run.caveats)})" if run.caveats else None,
            ),
            "Started": phrases.moment(run.started_at),
            "Took": phrases.length(run.duration_ms),
        }
        for run in runs
    )
    body = table(rows, anchors=(Ref("run", run.run).anchor for run in runs))
    return Section("Runs", body, "The worst come first, and then the latest.", most=15, folded=True)


def _chart(
    title: str, values: Mapping[str, float | None], words: Callable[[float], str | None], tone: str, top: float = 0
) -> Iterator[Chart]:
    """None of fewer than two points."""
    known = {date.fromisoformat(day): value for day, value in values.items() if value is not None}
    if len(known) > 1:
        first, last, top = min(known), max(known), top or max(known.values()) or 1
        marks = (
            ChartPoint(
                round(100 * ((day - first) / (last - first)), 1),
                round(100 * value / top, 1),
                str(day),
                words(value) or "",
            )
            for day, value in sorted(known.items())
        )
        yield Chart(
            title,
            f"between {words(min(known.values()))} and {words(max(known.values()))}",
            words(top) or "",
            tuple(marks),
            tone,
        )


def _percent(share: float) -> str:
    """Only a clean record reads 100%."""
    return f"{min(share, 0.99) if share < 1 else share:.0%}"
