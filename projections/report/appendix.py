"""The views that the one-file report holds, so that each of its links has somewhere to lead."""

import shlex
from collections import defaultdict
from collections.abc import Iterable

from batonlog.projections.audit.finding import errors_in
from batonlog.projections.diff import Side, diff_of, is_same
from batonlog.projections.gate_changes import overruled_in
from batonlog.projections.report import comparisons, phrases, sightings
from batonlog.projections.report.blocks import Cells, EvidencePage, Line, Ref, Section, badge, code, line, table, view
from batonlog.projections.report.model import PastRun, Report
from batonlog.projections.report.task_views import TaskViews


def views(report: Report) -> list[EvidencePage]:
    shared = (
        view("all-tests", line("Tests that did not always pass"), None, {}, [sightings.of_failed_tests(report)]),
        view("all-files", line("Files, and the tasks that changed them"), None, {}, [_files(report)]),
    )
    now = Side(report.run, overruled_in(report.history), errors_in(report.findings))
    earlier = (_earlier_run(past, now) for past in report.trend[:-1])
    return [*TaskViews(report).every(), *(each for each in shared if each.sections), *earlier]


def _files(report: Report) -> Section:
    changes: dict[str, list[Line]] = defaultdict(list)
    for task in report.tasks:
        for path, file in task.files.items():
            changes[path].append(line(file.change, "by", phrases.task(task.id)))
    paths = sorted(changes)
    rows: Iterable[Cells] = ({"File": code(path), "Changes": line(*changes[path])} for path in paths)
    return Section("Files", table(rows, anchors=(Ref("file", path).anchor for path in paths)), most=100)


def _earlier_run(past: PastRun, now: Side) -> EvidencePage:
    diff = diff_of(Side(past.state, errors=past.errors), now)
    facts: Cells = {
        "Started": phrases.moment(past.started_at),
        "Took": phrases.length(past.duration_ms),
        "Tasks done": phrases.share(past.effort.completed, past.effort.tasks),
        "Score": past.score,
        "Since then": line(
            "Nothing changed up to" if is_same(diff) else "Below is what changed up to", phrases.run(now.run.id)
        ),
        "Its own report": code(f"batonlog report {shlex.quote(past.run)}"),
    }
    heading = line("Run", code(past.run), badge(past.status), phrases.verdict(past.verdict, past.errors))
    tone = "FAIL" if past.errors else past.verdict
    return view(Ref("run", past.run).anchor, heading, tone, facts, comparisons.changes(diff))
