"""The sections of a report, in the order in which a reader needs them."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from batonlog.domain import scoring
from batonlog.domain.errors import listed
from batonlog.domain.results import PARTS
from batonlog.projections.audit import AuditFinding
from batonlog.projections.report import timeline, wording
from batonlog.projections.report.answer import state_of, subject_of
from batonlog.projections.report.blocks import (
    Bar,
    Cells,
    Part,
    Point,
    Points,
    Section,
    badge,
    code,
    details,
    line,
    table,
)
from batonlog.projections.report.model import GateResult, Handoff, ItemScore, Report, TaskResult

_NOTES = {"blocker": "Blockers", "decision": "Decisions", "deviation": "Deviations", "note": "Notes"}
_URGENCY = ("failed", "blocked", "in_progress", "completed", "pending")
_EVIDENCE = {
    "witnessed": "Witnessed: batonlog saw the command end.",
    "parsed": "Parsed: read from a report whose hash is in the log.",
    "claimed": "Claimed: somebody said so.",
}


def sections(report: Report) -> list[Section]:
    run_option = f"--run {shlex.quote(report.run)}"
    every = (
        _findings(report, run_option),
        _unfinished(report),
        timeline.phases(report),
        timeline.tasks(report, run_option),
        _gates(report),
        _issues(report),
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
    points = (
        Point(
            line(finding.message),
            finding.severity,
            line(finding.finding, None if finding.members else _evidence_for(finding)),
            members=tuple(member.message for member in finding.members) or _cut_short(finding),
        )
        for finding in report.findings
    )
    return Section("Findings", Points(tuple(points)), most=8, rest=f"batonlog audit {run_option}")


def _evidence_for(finding: AuditFinding) -> Part:
    if finding.source:
        return line("in", code(finding.source))
    return f"at position {finding.position}" if finding.position else None


def _cut_short(finding: AuditFinding) -> tuple[str, ...]:
    return finding.details if any(detail not in finding.message for detail in finding.details) else ()


def _unfinished(report: Report) -> Section:
    tasks = (task for task in report.tasks if task.status != "completed" or task.items_pending or task.gates_pending)
    points = (
        *(_handoff(handoff) for handoff in report.handoffs if handoff.waiting),
        *map(_open_task, sorted(tasks, key=lambda task: _URGENCY.index(task.status))),
    )
    has_bare_plan = any(task.status == "pending" and (task.source or "").endswith(".md") for task in report.tasks)
    lead = "A plan is pending until it has a summary, whether or not its work was done." if has_bare_plan else None
    return Section("Unfinished work", Points(points), lead, most=8)


def _open_task(task: TaskResult) -> Point:
    has_begun = task.status != "pending"
    said = details(
        ("Reason", task.reason),
        ("Items left", "\n".join(task.items_pending) if has_begun else None),
        ("Gates left", listed(task.gates_pending) if has_begun else None),
    )
    state = "gaps" if task.status == "completed" else state_of(task)
    return Point(line(wording.name(task.task), task.title), state, details=said)


def _gates(report: Report) -> Section:
    is_retried = any(gate.tries > 1 for gate in report.gates)
    used = {gate.evidence for gate in report.gates}
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for gate in report.gates:
        statuses[gate.gate][gate.status] += 1
    is_long = len(report.gates) > 15
    totals = [f"{gate}: {wording.tally(counts.items())}." for gate, counts in statuses.items() if is_long][:5]
    lead = " ".join(
        ["The last result of each, worst first.", *totals, *(_EVIDENCE[word] for word in _EVIDENCE if word in used)]
    )
    rows = (_gate(gate, is_retried=is_retried) for gate in report.gates)
    # The totals say all that there is to say of a long tail of passes.
    telling = [place for place, gate in enumerate(report.gates[:15], 1) if not _is_bare_pass(gate)]
    return Section("Gates", table(rows), lead, most=max([3, *telling]) if is_long else 15, folded=is_long)


def _is_bare_pass(gate: GateResult) -> bool:
    return gate.status == "PASS" and gate.evidence == "claimed" and not gate.failed


def _gate(gate: GateResult, *, is_retried: bool) -> Cells:
    return {
        "Gate": gate.gate,
        "Of": code(subject_of(gate)),
        "Status": badge(gate.status),
        "Evidence": badge(gate.evidence),
        "Score": gate.score,
        "Checks": wording.tally((("passed", gate.passed), ("failed", gate.failed), ("skipped", gate.skipped))),
        "Tries": gate.tries if is_retried and gate.tries else None,
        "Took": wording.length(gate.duration_ms),
        "Detail": line(
            code(gate.command), *map(code, gate.reports), gate.remark, gate.waiver and f"Waived: {gate.waiver}"
        ),
    }


def _issues(report: Report) -> Section:
    points = (
        Point(
            line(issue.issue),
            issue.severity,
            line(issue.gate, issue.gate and issue.subject and "of", wording.name(issue.subject)),
            details(
                ("Rule", issue.rule),
                ("Where", issue.location),
                ("Expected", issue.expected),
                ("Found", issue.found),
                ("Fix", issue.fix),
            ),
        )
        for issue in report.issues
    )
    lead = wording.tally(Counter(issue.severity or "unrated" for issue in report.issues).items())
    return Section(
        "What the gates found", Points(tuple(points)), f"By severity: {lead}.", folded=len(report.issues) > 5
    )


def _scores(report: Report) -> Section:
    items = sorted(report.items, key=lambda item: (-scoring.SEVERITY[item.status or "PASS"], item.score or 0))
    parts = list(dict.fromkeys((*PARTS, *(part for item in items for part in item.scores))))
    is_shared = len({item.task for item in items}) > 1
    rows: Iterable[Cells] = (
        {
            "Task": wording.name(item.task) if is_shared else None,
            "Component" if report.settings else "Item": item.item,
            "Status": badge(item.status),
            "Score": _score(item),
            **{(part.capitalize() if part in PARTS else f"{part} score"): item.scores.get(part) for part in parts},
            "File": code(item.file),
        }
        for item in items
    )
    bars = (None if item.score is None else Bar(0, item.score, item.status) for item in items)
    body = table(rows, bars, "Score, 0 to 100")
    return Section("Scores", body, "The worst come first.", most=50 if report.settings else 15, folded=len(items) > 15)


def _score(item: ItemScore) -> Part:
    if item.score is None or item.computed_score in (None, item.score):
        return item.computed_score if item.score is None else item.score
    return f"{item.score} (its parts give {item.computed_score})"


def _hot_files(report: Report) -> Section:
    files = report.hot_files
    rows: Iterable[Cells] = ({"File": code(file.path), "Tasks": len(file.tasks)} for file in files)
    bars = (Bar(0, round(100 * len(file.tasks) / len(files[0].tasks), 1), None) for file in files)
    return Section("Hot files", table(rows, bars, "Compared"), "Changed by more than one task.")


def _notes(report: Report, kind: str) -> Section:
    notes = (note for note in report.notes if note.kind == kind)
    points = tuple(Point(line(note.text), origin=line(wording.name(note.task or note.source))) for note in notes)
    lead = "The latest come first." if len(points) > 5 else None
    return Section(_NOTES[kind], Points(points), lead, folded=len(points) > 5)


def _handoffs(report: Report) -> Section:
    points = tuple(_handoff(handoff) for handoff in report.handoffs if not handoff.waiting)
    lead = "The last of each task, latest first." if len(points) > 3 else None
    return Section("Handoffs", Points(points), lead, most=6, folded=len(points) > 3)


def _handoff(handoff: Handoff) -> Point:
    said = handoff.said
    return Point(
        line(
            wording.name(handoff.task or handoff.source or "the run"),
            said.recipient and line("to", code(said.recipient)),
        ),
        "paused" if handoff.waiting else None,
        line(wording.moment(handoff.occurred_at)),
        details(
            ("Notes", said.notes),
            ("Open steps", "\n".join(said.open_steps) or said.current_step),
            ("Blockers", "\n".join(said.blockers)),
            ("Next", "\n".join(said.next_steps)),
        ),
    )


def _metrics(report: Report) -> Section:
    points = tuple(
        Point(line(wording.name(task.task), ", ".join(f"{name} = {value}" for name, value in task.metrics.items())))
        for task in report.tasks
        if task.metrics
    )
    return Section("Metrics", Points(points), folded=len(points) > 3)


def _settings(report: Report) -> Section:
    def rows() -> Iterator[Cells]:
        for task, settings in report.settings.items():
            for name, value in settings.items():
                shown = value if isinstance(value, str) else json.dumps(value)
                yield {"Task": code(task) if len(report.settings) > 1 else None, "Setting": code(name), "Value": shown}

    return Section("Settings used", table(rows()), most=20, folded=True)
