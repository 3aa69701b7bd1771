"""What the Markdown and the HTML draw, whether it is about a run or a period."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from batonlog.projections.report import phrases, timeline
from batonlog.projections.report.blocks import Line, Section, line
from batonlog.projections.report.model import LogHead, Report
from batonlog.projections.report.sections import sections
from batonlog.projections.report.summary import Meter, Summary, meters, summary

_WORRYING = 3
"""The least of `timeline.concerns` that sends a reader to a task."""
_MOST_NAMED = 5


class Contents(NamedTuple):
    kind: str
    name: str
    summary: Summary
    sections: list[Section]
    head: LogHead
    everything: str
    """The command that gives every row."""
    meters: Sequence[Meter] = ()
    worst: Line = ()
    """Links to what should be read first."""
    commit: str | None = None


def of_run(report: Report) -> Contents:
    run, concerns = report.run, timeline.concerns(report)
    worst = [task.id for task in timeline.worst_first(report) if concerns[task.id] <= _WORRYING]
    more = len(worst) > _MOST_NAMED and f"and {len(worst) - _MOST_NAMED:,} more under Tasks"
    at = f" --at {report.head.size}" if report.is_past else ""
    return Contents(
        "Run",
        run.id,
        summary(report),
        sections(report),
        report.head,
        f"batonlog report {shlex.quote(run.id)}{at} --out report.html",
        meters(report),
        line(*map(phrases.task, worst[:_MOST_NAMED]), more or None),
        run.start.git_commit if run.start else None,
    )
