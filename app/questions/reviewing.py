"""Questions about all the runs of a period, and about one test in all runs."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from batonlog.app.questions import auditing, querying
from batonlog.app.trust import proofs
from batonlog.domain import times
from batonlog.domain.events import GateEvaluated
from batonlog.domain.periods import ChosenPeriod
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.projections.analytics import catalog
from batonlog.projections.audit.finding import AuditFinding, is_error
from batonlog.projections.report import exceptions
from batonlog.projections.report import review as r
from batonlog.projections.report.model import LogHead
from batonlog.projections.report.sightings import CheckSighting


def audit(journal: Journal, names: Collection[str], run: str | None, period: ChosenPeriod) -> list[AuditFinding]:
    among = None if run is None else [histories.run_to_read(journal, run)]
    if not (runs := querying.runs_in(journal, period, among)):
        journal.say(f"Warning: no run has work {period}, so nothing is audited")
    return auditing.audit_runs(journal, runs, names)


def review(journal: Journal, period: ChosenPeriod) -> r.Review:
    head = LogHead(*proofs.log_head(journal, journal.store.head().position))
    ids = querying.runs_in(journal, period)

    def ask(name: str) -> list[dict[str, Any]]:
        return querying.chosen_sql(journal, f"review_{name}", ids, period).records()

    findings = auditing.audit_runs(journal, ids)
    errors = Counter(each.run for each in findings if is_error(each))
    rows = {row["run"]: row for row in ask("runs")}
    runs = [r.ReviewedRun(**rows[run], audit_errors=errors[run]) for run in ids if run in rows]
    days, timings = [r.GateDay(**row) for row in ask("days")], [r.Timing(**row) for row in ask("timings")]
    since, until = (times.from_datetime(when) if when else None for when in period)
    # A run that began before the period is in it, but its start is not on the charts.
    charted = [run for run in runs if run.started_at and run.started_at[:10] >= (since or "")[:10]]
    step = r.step_for(
        [*(each.day for each in days), *(each.day for each in timings), *(run.started_at or "" for run in charted)]
    )
    flaky = Counter(_flaky_gates(journal, findings))
    lenient = {row["run"] for row in ask("exceptions")}
    made = (
        each
        for run in reversed(ids)
        if run in lenient
        for each in exceptions.recorded(journal.store.history(run), period)
    )
    return r.Review(
        since=since,
        until=until,
        runs=runs,
        step=step,
        over_time=r.over_time(charted, days, timings, step),
        slower=r.slowdowns(timings, step),
        gates=[r.GateRecord(**row, flaky=flaky[row["gate"]]) for row in ask("gates")],
        findings=findings,
        tokens=[r.TokenUse(**row) for row in ask("tokens")],
        metrics=[r.MetricSum(**row) for row in ask("metrics")],
        exceptions=[*made, *exceptions.accepted(findings)],
        head=head,
    )


def sightings(journal: Journal, test: str) -> list[CheckSighting]:
    return [CheckSighting(*row) for row in querying.sql(journal, catalog.statement("sightings"), [test]).rows]


def _flaky_gates(journal: Journal, findings: list[AuditFinding]) -> Iterator[str]:
    """Not where the two results came from different commands, or were only claimed."""
    for finding in findings:
        entry = (
            journal.store.entry(finding.position)
            if (finding.finding, finding.severity) == ("flaky", "warning")
            else None
        )
        if entry and isinstance(entry.event, GateEvaluated):
            yield entry.event.gate
