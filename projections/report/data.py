"""The report as JSON, with nothing cut short."""

from dataclasses import asdict
from typing import Any

from batonlog.projections.audit.finding import finding_json
from batonlog.projections.report.answer import answer
from batonlog.projections.report.model import Handoff, Report


def report_json(report: Report) -> dict[str, Any]:
    said = answer(report)
    return {
        "run": report.run,
        "headline": said.verdict + said.qualifier,
        "summary": {statement.topic.lower(): statement.text for statement in said.statements},
        **asdict(report),
        "findings": [finding_json(finding) for finding in report.findings],
        "handoffs": [_handoff(handoff) for handoff in report.handoffs],
    }


def _handoff(handoff: Handoff) -> dict[str, Any]:
    origin = {
        "task": handoff.task,
        "occurred_at": handoff.occurred_at,
        "source": handoff.source,
        "waiting": handoff.waiting,
    }
    return origin | handoff.said.model_dump(mode="json")
