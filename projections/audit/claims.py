"""Statuses and scores that their own numbers contradict."""

from collections.abc import Iterator
from typing import NamedTuple

from batonlog.domain import scoring
from batonlog.domain.events import GateEvaluated
from batonlog.domain.policy import Policy
from batonlog.domain.results import ItemResult
from batonlog.domain.state import Task
from batonlog.domain.values import GateStatus
from batonlog.domain.wording import counted
from batonlog.projections.audit.case import Case
from batonlog.projections.audit.finding import SEVERITIES, Place, Remark, Severity, some
from batonlog.projections.audit.verifying import passed_with_gaps


class _Objection(NamedTuple):
    severity: Severity
    reason: str

    def to(self, claim: str, place: Place) -> Remark:
        return Remark(self.severity, place, f"{claim}, but {self.reason}.")


def false_pass(case: Case) -> Iterator[Remark]:
    yield from passed_with_gaps(case)
    for subject, task, result, place in case.last_results.values():
        if result.status == "PASS" and result.stated and (objection := _against_gate(result, case.run.policy(task))):
            yield objection.to(f"The {subject} is marked {result.stated}", place)
    for task in case.tasks:
        policy = case.run.policy(task)
        for name, item in task.done.items():
            if item.status == "PASS" and (objection := _against_item(item, policy)):
                yield objection.to(f"Item {name} of {task.id} is marked PASS", case.place_of(task, name))
        if task.verdict == "PASS" and (objection := _against_task(task, policy)):
            yield objection.to(f"Task {task.id} is marked PASS", case.place_of(task))


def score_mismatch(case: Case) -> Iterator[Remark]:
    for task in case.tasks:
        items = [item for item in task.done.values() if _disagree(item.score, item.computed_score)]
        scores = [f"{item.name} states {item.score} where its parts give {item.computed_score}" for item in items]
        if items:
            yield Remark("warning", case.place_of(task, items[0].name), f"In {task.id}, {some(scores)}.", scores)
        if (change := task.last_change) and _disagree(change.score, change.computed_score):
            message = f"Task {task.id} states the score {change.score} where its parts give {change.computed_score}."
            yield Remark("warning", case.place_of(task), message)
    for subject, owner, result, place in case.last_results.values():
        checks = result.tally()
        is_share = result.gate == "responsive" and owner and owner.profile == "compliance"
        tested = checks.passed + checks.failed
        if is_share and tested and _disagree(result.score, scoring.rounded(100 * checks.passed / tested)):
            message = f"The {subject} states {result.score} where {checks.passed} of {tested} breakpoints passed."
            yield Remark("warning", place, message)


def _against_gate(result: GateEvaluated, policy: Policy) -> _Objection | None:
    checks = result.tally()
    if checks.failed:
        share = f"only {checks.passed}/{checks.passed + checks.failed} of its checks passed"
        overrides = sum(finding.severity == "override" for finding in result.findings)
        if overrides >= checks.failed:
            return _Objection("warning", f"{share}, and the rest rely on {counted(overrides, 'override')}")
        return _Objection("error", share)
    if result.execution and result.execution.exit_status:
        return _Objection("error", f"its command exited {result.execution.exit_status}")
    if checks.skipped and not checks.passed:
        return _Objection("warning", f"it skipped {counted(checks.skipped, 'check')} and passed none")
    if result.aborted:
        return _Objection("warning", "it was aborted")
    return _against_score(result.score, policy)


def _against_item(item: ItemResult, policy: Policy) -> _Objection | None:
    implied = scoring.judge_item(item.model_copy(update={"status": None, "score": None}), policy).status
    return _gravest(_against_score(item.score, policy), _unless_passed(implied, f"its part scores make it {implied}"))


def _against_task(task: Task, policy: Policy) -> _Objection | None:
    """A live task's score is only a mean, so it is held against a verdict only where a file stated that."""
    implied = task.verdict_so_far()
    of_score = _against_score(task.score, policy) if task.source else None
    return _gravest(_unless_passed(implied, f"its items and gates make it {implied}"), of_score)


def _against_score(score: float | None, policy: Policy) -> _Objection | None:
    band = None if score is None else scoring.band(score, policy)
    return _unless_passed(band, f"its score {score} is under {policy.pass_score_threshold}")


def _unless_passed(implied: GateStatus | None, reason: str) -> _Objection | None:
    return None if implied in (None, "PASS") else _Objection("error" if implied == "FAIL" else "warning", reason)


def _gravest(*objections: _Objection | None) -> _Objection | None:
    return min(filter(None, objections), key=lambda each: SEVERITIES.index(each.severity), default=None)


def _disagree(stated: float | None, computed: float | None) -> bool:
    """A stated score may be rounded, to one decimal or to none."""
    if stated is None or computed is None:
        return False
    return scoring.rounded(stated) not in (computed, scoring.rounded(computed, places=0))
