"""The report as JSON. Every key is public, so each is chosen here and none follows from the model by itself."""

import json
from typing import Any

from batonlog.domain.state import Run
from batonlog.domain.wording import json_fields, printable
from batonlog.projections.report.exceptions import exceptions_in
from batonlog.projections.report.model import GateResult, Issue, JudgedItem, MilestoneResult, Report
from batonlog.projections.report.summary import summary
from batonlog.projections.status import status_of
from batonlog.projections.subjects import Subject

_OF_A_FINDING = ("severity", "issue", "rule", "location", "expected", "found", "fix")


def render(report: Report) -> str:
    data = {
        "run": report.run.id,
        "headline": summary(report).headline,
        **vars(status_of(report.run, report.head.size)),
        "findings": report.findings,
        "gates": [_gate(report.run, gate) for gate in report.gates],
        "issues": [_issue(report.run, issue) for issue in report.issues],
        "items": [_item(item) for item in report.items],
        "notes": [{"task": note.task, "kind": note.event.kind, "text": note.event.text} for note in report.notes],
        "milestones": [_milestone(each) for each in report.milestones],
        "requirements": report.requirements,
        "exceptions": exceptions_in(report),
        "at": report.head.size if report.is_past else None,
        "head": report.head._asdict(),
    }
    return dumped(data)


def dumped(data: object) -> str:
    return printable(json.dumps(data, indent=2, ensure_ascii=False, default=json_fields)) + "\n"


def _milestone(result: MilestoneResult) -> dict[str, Any]:
    phases = list(dict.fromkeys(phase.phase for phase in result.phases if phase.phase))
    return {**result._asdict(), "phases": phases, "tasks": result.tasks, "completed": result.completed}


def _subject(run: Run, subject: Subject) -> dict[str, Any]:
    phase = run.tasks[subject.task].phase if subject.task else subject.phase
    return {"task": subject.task, "item": subject.item, "gate": subject.gate, "phase": phase}


def _gate(run: Run, gate: GateResult) -> dict[str, Any]:
    return {
        **_subject(run, gate.subject),
        "status": gate.last.status,
        "score": gate.last.score,
        "evidence": gate.evidence,
        "waiver": gate.last.waiver,
        "position": gate.last.position,
        "source": gate.last.source,
    }


def _issue(run: Run, issue: Issue) -> dict[str, Any]:
    return _subject(run, issue.subject) | {key: getattr(issue.finding, key) for key in _OF_A_FINDING}


def _item(item: JudgedItem) -> dict[str, Any]:
    return {
        "task": item.task,
        "item": item.result.name,
        "status": item.status,
        "score": item.result.score,
        "computed_score": item.result.computed_score,
    }
