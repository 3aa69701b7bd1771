"""The sections of a report, in the order in which a reader needs them."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from batonlog.domain import scoring
from batonlog.domain.events import GateEvaluated
from batonlog.domain.overtaking import Overtaken, Overtaking, commits_without_summary
from batonlog.domain.results import PARTS, ItemResult
from batonlog.domain.state import Task
from batonlog.domain.wording import listed
from batonlog.projections.report import exceptions, phrases, planning_sections, timeline
from batonlog.projections.report.blocks import (
    Bar,
    Cells,
    Part,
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
)
from batonlog.projections.report.model import GateResult, Issue, Report
from batonlog.projections.report.points import findings, handoff, remarks
from batonlog.projections.report.totals import metric_totals

_NOTES = {"blocker": "Blockers", "decision": "Decisions", "deviation": "Deviations", "note": "Notes"}
_URGENCY = ("failed", "blocked", "in_progress", "completed", "pending")
_MOST_GATES = 15


def sections(report: Report) -> list[Section]:
    run_option = f"--run {shlex.quote(report.run.id)}"
    every = (
        _findings(report, run_option),
        planning_sections.milestones(report),
        _issues(report),
        _unfinished(report),
        exceptions.section(exceptions.exceptions_in(report)),
        timeline.phases(report),
        planning_sections.requirements(report),
        timeline.tasks(report, run_option),
        _gates(report),
        _scores(report),
        timeline.trend(report),
        _hot_files(report),
        *(_notes(report, kind) for kind in _NOTES),
        _handoffs(report),
        _metrics(report),
        _settings(report),
    )
    return [section for section in every if section.body.rows]


def _findings(report: Report, run_option: str) -> Section:
    return Section("Findings", findings(report.findings, report.run), most=8, rest=f"batonlog audit {run_option}")


def _issues(report: Report) -> Section:
    tests = {check.name for gate in report.gates if gate.last.result for check in gate.last.result.checks}
    positions = {gate.subject: gate.last.position for gate in report.gates}
    points = tuple(_issue(issue, tests, positions.get(issue.subject)) for issue in report.issues)
    severities = Counter(issue.finding.severity or "unrated" for issue in report.issues)
    lead = f"By severity: {phrases.tally(severities.items())}." if len(points) > 1 else None
    return Section("What the gates found", Points(points), lead, most=5)


def _issue(issue: Issue, tests: set[str], position: int | None) -> Point:
    subject, finding = issue
    said = details(
        ("Rule", finding.rule),
        ("Where", finding.location),
        ("Expected", finding.expected),
        ("Found", finding.found),
        ("Fix", finding.fix),
    )
    gate = subject.gate and line(phrases.event(position, subject.gate) if position else subject.gate, "of")
    origin = line(gate, phrases.owner(subject))
    text = Span(finding.issue, link=Ref("test", finding.issue) if finding.issue in tests else None)
    return Point(line(text), finding.severity, origin, said)


def _unfinished(report: Report) -> Section:
    tasks = [task for task in report.tasks if task.status != "completed" or task.pending or task.gates_pending]
    overtaking = Overtaking(report.run)
    overtaken = {task.id: overtaking.of_task(task) for task in tasks}
    points = (
        *(handoff(last.entry, "paused") for last in report.handoffs if last.waiting),
        *(
            _open_task(task, overtaken[task.id])
            for task in sorted(
                tasks,
                key=lambda task: (
                    bool(overtaken[task.id]),
                    task.verdict != "FAIL" and task.status != "failed",
                    _URGENCY.index(task.status),
                ),
            )
        ),
    )
    has_bare_plan = any(
        task.status == "pending" and (task.source or "").endswith(".md") and not task.is_list for task in report.tasks
    )
    lead = "A plan is pending until it has a summary, whether or not its work was done." if has_bare_plan else None
    return Section("Unfinished work", Points(points), lead, most=8)


def _open_task(task: Task, overtaken: Overtaken | None) -> Point:
    has_begun, is_completed = task.status != "pending", task.status == "completed"
    said = details(
        ("Reason", task.last_change.reason if task.last_change else None),
        ("Not shown as done" if is_completed else "Items left", "\n".join(task.pending) if has_begun else None),
        ("Gates left", listed(task.gates_pending) if has_begun else None),
    )
    said += details(("Git", commits_without_summary(task)), ("Passed over", overtaken and overtaken.reason))
    state = "gaps" if is_completed else phrases.state_of(task)
    return Point(line(phrases.task(task.id), task.title), state, details=said)


def _gates(report: Report) -> Section:
    """A long list opens with totals, and stops before its tail of passes that are only claimed."""
    gates, is_long = report.gates, len(report.gates) > _MOST_GATES
    used = {gate.evidence for gate in gates}
    legend = (meaning for word, meaning in phrases.EVIDENCE.items() if word in used)
    lead = " ".join(["The last result of each, worst first.", *(_totals(gates)[:5] if is_long else ()), *legend])
    is_retried = any(gate.tries > 1 for gate in gates)
    rows = (_gate(gate, is_retried=is_retried) for gate in gates)
    telling = [place for place, gate in enumerate(gates[:_MOST_GATES], 1) if not _is_bare_pass(gate)]
    return Section("Gates", table(rows), lead, most=max([3, *telling]) if is_long else _MOST_GATES, folded=is_long)


def _totals(gates: list[GateResult]) -> list[str]:
    statuses: dict[str | None, Counter[str]] = defaultdict(Counter)
    for gate in gates:
        statuses[gate.subject.gate][gate.last.status] += 1
    return [f"{name}: {phrases.tally(counts.items())}." for name, counts in statuses.items()]


def _is_bare_pass(gate: GateResult) -> bool:
    return gate.last.status == "PASS" and gate.evidence == "claimed" and not gate.checks.failed


def _gate(gate: GateResult, *, is_retried: bool) -> Cells:
    last, result = gate.last, gate.last.result
    return {
        "Gate": phrases.event(last.position, gate.subject.gate),
        "Of": phrases.owner(gate.subject),
        "Status": badge(last.status),
        "Evidence": badge(gate.evidence),
        "Score": last.score,
        "Checks": phrases.tally(gate.checks),
        "Tries": gate.tries if is_retried and gate.tries else None,
        "Took": phrases.length(result.duration_ms if result else None),
        "Detail": line(_detail(result) if result else None, last.waiver and f"Waived: {last.waiver}"),
    }


def _detail(result: GateEvaluated) -> Part:
    command = result.execution.command if result.execution else None
    return line(code(command), *(code(report.path) for report in result.reports), "; ".join(remarks(result)))


def _scores(report: Report) -> Section:
    items = sorted(report.items, key=lambda item: (-scoring.SEVERITY[item.status or "PASS"], item.result.score or 0))
    parts = dict.fromkeys((*PARTS, *(part for item in items for part in item.result.scores or ())))
    columns = {part.capitalize() if part in PARTS else f"{part} score": part for part in parts}
    is_shared, is_compliance = len({item.task for item in items}) > 1, bool(report.settings)
    rows: Iterable[Cells] = (
        {
            "Task": phrases.task(task) if is_shared else None,
            "Component" if is_compliance else "Item": Span(result.name, link=Ref("task", task)),
            "Status": badge(status),
            "Score": _score(result),
            **{column: (result.scores or {}).get(part) for column, part in columns.items()},
            "File": phrases.file(result.file_path),
        }
        for task, result, status in items
    )
    bars = (None if result.score is None else Bar(0, result.score, status) for _, result, status in items)
    body = table(rows, bars, "Score, 0 to 100")
    return Section("Scores", body, "The worst come first.", most=50 if is_compliance else 15, folded=len(items) > 15)


def _score(item: ItemResult) -> Part:
    if item.score is None or item.computed_score in (None, item.score):
        return item.computed_score if item.score is None else item.score
    return f"{item.score} (its parts give {item.computed_score})"


def _hot_files(report: Report) -> Section:
    files = report.hot_files
    rows: Iterable[Cells] = ({"File": phrases.file(path), "Tasks": changers} for path, changers in files.items())
    most = max(files.values(), default=0)
    bars = (Bar(0, round(100 * changers / most, 1), None) for changers in files.values())
    return Section("Hot files", table(rows, bars, "Compared"), "Changed by more than one task.")


def _notes(report: Report, kind: str) -> Section:
    notes = (note for note in report.notes if note.event.kind == kind)
    points = tuple(
        Point(
            line(note.event.text),
            origin=line(
                phrases.task(note.task) if note.task else phrases.name(note.source).to(Ref("event", str(note.position)))
            ),
        )
        for note in notes
    )
    lead = "The latest come first." if len(points) > 5 else None
    return Section(_NOTES[kind], Points(points), lead, folded=len(points) > 5)


def _handoffs(report: Report) -> Section:
    points = tuple(handoff(last.entry) for last in report.handoffs if not last.waiting)
    lead = "The last of each task, latest first." if len(points) > 3 else None
    return Section("Handoffs", Points(points), lead, most=6, folded=len(points) > 3)


def _metrics(report: Report) -> Section:
    totals = metric_totals(report.history)
    points = tuple(
        Point(line(phrases.task(task.id), ", ".join(f"{name} = {total}" for name, total in totals[task.id].items())))
        for task in report.tasks
        if task.id in totals
    )
    return Section("Metrics", Points(points), folded=len(points) > 3)


def _settings(report: Report) -> Section:
    def rows() -> Iterator[Cells]:
        for task, settings in report.settings.items():
            for name, value in settings.items():
                shown = value if isinstance(value, str) else json.dumps(value)
                yield {
                    "Task": phrases.task(task) if len(report.settings) > 1 else None,
                    "Setting": code(name),
                    "Value": shown,
                }

    return Section("Settings used", table(rows()), most=20, folded=True)
