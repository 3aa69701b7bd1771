"""The sections that set work against time: phases, tasks and earlier runs."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from batonlog.domain import times
from batonlog.domain.state import Standing, Task
from batonlog.projections.audit.finding import is_error
from batonlog.projections.report import phrases
from batonlog.projections.report.blocks import Bar, Cells, Line, Section, badge, code, line, table
from batonlog.projections.report.model import Effort, PhaseResult, Report
from batonlog.projections.subjects import short_folder

_THINNEST_PERCENT = 1.5


class Axis(NamedTuple):
    """From the first known moment of a run to the last. A bare date covers its whole day."""

    start: datetime
    end: datetime

    @classmethod
    def of(cls, report: Report) -> "Axis | None":
        moments = {when for task in report.tasks for when in (task.started_at, task.finished_at) if when}
        if len(moments) < 2 or len(report.tasks) < 2:
            return None
        start, end = min(map(times.to_datetime, moments)), max(map(_end_of, moments))
        return cls(start, end) if start < end else None

    def bar(self, first: str | None, last: str | None, tone: str | None) -> Bar | None:
        if not (moments := [when for when in (first, last) if when]):
            return None
        start, end = min(map(times.to_datetime, moments)), max(map(_end_of, moments))
        whole = self.end - self.start
        width = max(100 * ((end - start) / whole), _THINNEST_PERCENT)
        left = min(100 * ((start - self.start) / whole), 100 - width)
        return Bar(round(left, 1), round(width, 1), tone, vague=not all(map(times.has_time, moments)))


def phases(report: Report) -> Section:
    shown = report.phases if len(report.phases) > 1 or any(phase.gates for phase in report.phases) else ()
    in_days = len({when[:10] for when in (report.effort.first, report.effort.last) if when}) > 1
    rows: Iterable[Cells] = (
        {
            "Milestone": phase.member.milestone,
            "Phase": phase.phase or "none",
            "Name": phase.title or code(short_folder(phase.folder or "")),
            "Done": line(
                phrases.share(phase.effort.completed, phase.effort.tasks), badge("closed" if phase.closed else None)
            ),
            "Outcome": _outcome(phase),
            "When": phrases.period(phase.effort.first, phase.effort.last, in_days=in_days),
            "Task time": _took(phase.effort),
        }
        for phase in shown
    )
    axis = Axis.of(report)
    bars = (axis and axis.bar(phase.effort.first, phase.effort.last, phase.verdict) for phase in shown)
    is_partial = any(0 < phase.effort.timed < phase.effort.tasks for phase in shown)
    lead = "Task time is a sum of durations. Where only some are known, it says how many." if is_partial else None
    return Section("Phases", table(rows, bars, "Timeline"), lead, most=60)


def tasks(report: Report, run_option: str) -> Section:
    is_retried = any(task.attempt > 1 for task in report.tasks)
    ordered = worst_first(report)
    errors = Counter(each.task for each in report.findings if is_error(each))
    rows = (_task(task, errors[task.id], is_retried=is_retried) for task in ordered)
    axis = Axis.of(report)
    bars = (axis and axis.bar(task.started_at, _until(report, task), _tone(task)) for task in ordered)
    body = table(rows, bars, "Timeline")
    return Section(
        "Tasks",
        body,
        None if ordered == report.tasks else "The worst come first.",
        most=40,
        rest=f"batonlog status {run_option}",
        folded=len(report.tasks) > 15,
    )


def concerns(report: Report) -> dict[str, int]:
    """By task, how bad it is: from 0 for a failure to 5 for nothing amiss."""
    severities = {(each.task, each.severity) for each in report.findings if not each.accepted}

    def concern(task: Task) -> int:
        signs = (
            task.status == "failed" or task.verdict == "FAIL",
            (task.id, "error") in severities,
            task.status == "blocked",
            task.verdict == "WARN" or (task.id, "warning") in severities,
            task.status == "in_progress",
            True,
        )
        return signs.index(True)

    return {task.id: concern(task) for task in report.tasks}


def worst_first(report: Report) -> list[Task]:
    ranks = concerns(report)
    return sorted(report.tasks, key=lambda task: ranks[task.id])


def trend(report: Report) -> Section:
    rows: Iterable[Cells] = (
        {
            "Run": phrases.run(run.run),
            "Status": badge(run.status),
            "Verdict": phrases.verdict(run.verdict, run.errors),
            "Score": run.score,
            "Tasks done": phrases.share(run.effort.completed, run.effort.tasks),
            "Started": phrases.moment(run.started_at),
            "Took": phrases.length(run.duration_ms),
        }
        for run in report.trend
    )
    bars = (None if run.score is None else Bar(0, run.score, run.verdict) for run in report.trend)
    lead = "This run comes last, after earlier ones that share its name or a task."
    return Section("Trend", table(rows, bars, "Score, 0 to 100"), lead, most=len(report.trend))


def _task(task: Task, errors: int, *, is_retried: bool) -> Cells:
    is_forced = task.ending is not None and task.ending.forced
    return {
        "Phase": task.phase,
        "Task": phrases.task(task.id),
        "Title": task.title,
        "Agent": task.agent,
        "Status": line(badge(phrases.state_of(task)), badge("forced" if is_forced else None)),
        "Attempt": task.attempt if is_retried and task.attempt else None,
        "Items": phrases.share(len(task.done), task.total),
        "Verdict": phrases.verdict(task.verdict, errors, so_far=not task.ending),
        "Score": task.score,
        "When": phrases.moment(task.started_at or task.finished_at),
        "Took": phrases.length(task.duration_ms),
    }


def _until(report: Report, task: Task) -> str | None:
    """A task that the log saw start, and has not seen end, reaches the end of the timeline."""
    is_running = task.status == "in_progress" and task.source is None and report.run.status == "open"
    return report.effort.last if is_running else task.finished_at


def _tone(task: Task) -> str | None:
    return task.verdict if task.status == "completed" else phrases.state_of(task)


def _outcome(phase: PhaseResult) -> Line:
    """Its own gates, and its verdict where they do not give it."""
    said = [
        line(phrases.event(last.position, gate), badge(last.status), _shortfall(last))
        for gate, last in phase.gates.items()
    ]
    if phase.unverified:
        said.append(line(badge("unverified"), badge(None if phase.verdict == "PASS" else phase.verdict)))
    elif phase.verdict and all(last.status != phase.verdict for last in phase.gates.values()):
        is_open = phase.effort.completed < phase.effort.tasks and phase.verdict != "FAIL"
        said.append(line("overall" if said else None, badge(phase.verdict), "so far" if is_open else None))
    return line(*said)


def _shortfall(last: Standing) -> str | None:
    """How far a gate was from full marks: by its checks if some failed, and otherwise by its score."""
    if last.result and (checks := last.result.tally()).failed:
        return f"at {checks.passed}/{checks.passed + checks.failed}"
    return f"at {last.score}" if last.score is not None and last.score < 100 else None


def _took(effort: Effort) -> str | None:
    took = phrases.length(effort.duration_ms)
    return f"{took} ({effort.timed:,} of {effort.tasks:,})" if 0 < effort.timed < effort.tasks else took


def _end_of(when: str) -> datetime:
    return times.to_datetime(when) + (timedelta() if times.has_time(when) else timedelta(days=1, microseconds=-1))
