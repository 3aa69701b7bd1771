"""The gate results of a run, and the issues that its gates and items reported. The worst come first."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from batonlog.domain import scoring
from batonlog.domain.events import GateEvaluated
from batonlog.domain.history import History
from batonlog.domain.results import Counts, Finding
from batonlog.domain.state import WHOLE, Run, Standing
from batonlog.projections.report.model import GateResult, Issue

_SEVERITIES = (
    ("blocker", "critical"),
    ("error", "failed", "fail", "serious", "high", "major"),
    ("warning", "warn", "partial", "moderate", "medium"),
    ("", "human_needed", "override"),
    ("minor", "low", "note", "info"),
)
_RANKS = {word: rank for rank, words in enumerate(_SEVERITIES) for word in words}
_BARE_SHARE = re.compile(r"\d+/\d+")
_PLAIN_WORDS = ("pass", "passed", "warn", "fail", "failed", "skipped", "success", "complete", "verified")


class _Place(NamedTuple):
    gate: str
    phase: str | None
    folder: str | None = None
    task: str | None = None
    item: str | None = None


def gate_results(history: History) -> tuple[GateResult, ...]:
    tries = Counter(
        (entry.task or entry.event.phase, entry.event.gate, entry.event.item if entry.task else entry.event.folder)
        for entry in history.events(GateEvaluated)
        if not entry.event.halted_by
    )
    results = (
        _result(place, standing, tries[place.task or place.phase, place.gate, place.item or place.folder])
        for place, standing in _standings(history.run)
    )
    return tuple(sorted(results, key=_concern))


def issues(run: Run) -> tuple[Issue, ...]:
    found = [
        issue for place, standing in _standings(run) if standing.result for issue in _of_gate(place, standing.result)
    ]
    items = (item for task in run.tasks_in_order() for item in task.done.values())
    found += [_issue(finding, None, item.name) for item in items for finding in item.findings]
    return tuple(sorted(dict.fromkeys(found), key=lambda issue: _RANKS.get((issue.severity or "").lower(), _RANKS[""])))


def _concern(result: GateResult) -> tuple[int, float, bool]:
    """Of two with one status, the lower score comes first, and then a phase's before a task's."""
    return -scoring.SEVERITY[result.status], 100 if result.score is None else result.score, result.task is not None


def _standings(run: Run) -> Iterator[tuple[_Place, Standing]]:
    for phase in run.phase_order():
        for gate, folders in run.phases[phase].gates.items():
            for folder in sorted(folders):
                yield _Place(gate, phase or None, folder=folder or None), folders[folder]
        for task in run.tasks_of(phase):
            for gate, items in task.gates.items():
                for item, standing in items.items():
                    yield _Place(gate, task.phase, task=task.id, item=None if item == WHOLE else item), standing


def _result(place: _Place, standing: Standing, tries: int) -> GateResult:
    result = standing.result
    checks = result.tally() if result else Counts()
    return GateResult(
        **place._asdict(),
        status=standing.status,
        evidence=result.evidence if result and not result.halted_by else None,
        score=standing.score,
        passed=checks.passed,
        failed=checks.failed,
        skipped=checks.skipped,
        tries=tries,
        duration_ms=result.duration_ms if result else None,
        remark="; ".join(_remarks(result)) or None if result else None,
        waiver=standing.waiver,
        command=result.execution.command if result and result.execution else None,
        reports=tuple(report.path for report in result.reports) if result else (),
        source=standing.source,
        position=standing.position,
    )


def _remarks(result: GateEvaluated) -> Iterator[str]:
    if result.halted_by:
        yield f"not run, since {result.halted_by} failed"
    if result.stated and result.stated.lower() not in _PLAIN_WORDS:
        yield f"stated as {result.stated}"
    if result.execution and result.execution.timed_out:
        yield "timed out"
    elif result.execution and result.execution.exit_status:
        yield f"exited {result.execution.exit_status}"
    if len(result.matches) > 1:
        yield f"matched {' → '.join(f'{match:g}%' for match in result.matches)}"
    if result.stalled:
        yield "stalled"
    if result.aborted:
        yield "aborted"
    if result.message and not (result.counts and _BARE_SHARE.fullmatch(result.message)):
        yield result.message


def _of_gate(place: _Place, result: GateEvaluated) -> list[Issue]:
    """Its findings, which say more than the failed checks that they repeat; without any, those checks."""
    subject = place.item or place.task or place.folder or (place.phase and f"phase {place.phase}")
    failed = (check for check in result.checks if check.outcome == "failed")
    return [_issue(finding, place.gate, subject) for finding in result.findings] or [
        Issue("failed", check.name, place.gate, subject, found=check.message) for check in failed
    ]


def _issue(finding: Finding, gate: str | None, subject: str | None) -> Issue:
    described = finding.model_dump(exclude={"item", "details"})
    return Issue(gate=gate, subject=finding.item or subject, **described)
