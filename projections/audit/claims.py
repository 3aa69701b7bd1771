"""Statuses and scores that their own numbers contradict."""

from collections.abc import Iterator

from batonlog.domain import scoring
from batonlog.domain.errors import counted
from batonlog.domain.events import GateEvaluated
from batonlog.domain.policy import Policy
from batonlog.domain.results import ItemResult
from batonlog.domain.state import Task
from batonlog.projections.audit.case import Case
from batonlog.projections.audit.finding import Remark, Severity, some

Objection = tuple[Severity, str]


def false_pass(case: Case) -> Iterator[Remark]:
    for subject, task, result, place in case.last_results.values():
        if result.status == "PASS" and result.stated and (found := _against_gate(result, case.run.policy(task))):
            yield Remark(found[0], place, f"The {subject} is marked {result.stated}, but {found[1]}.")
    for task in case.tasks:
        policy = case.run.policy(task)
        for name, item in task.done.items():
            if item.status == "PASS" and (found := _against_item(item, policy)):
                yield Remark(
                    found[0], case.place_of(task, name), f"Item {name} of {task.id} is marked PASS, but {found[1]}."
                )
        if task.verdict == "PASS" and (found := _against_task(task, policy)):
            yield Remark(found[0], case.place_of(task), f"Task {task.id} is marked PASS, but {found[1]}.")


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


def _against_gate(result: GateEvaluated, policy: Policy) -> Objection | None:
    checks = result.tally()
    if checks.failed:
        share = f"only {checks.passed}/{checks.passed + checks.failed} of its checks passed"
        overrides = sum(finding.severity == "override" for finding in result.findings)
        if overrides >= checks.failed:
            return "warning", f"{share}, and the rest rely on {counted(overrides, 'override')}"
        return "error", share
    if result.execution and result.execution.exit_status:
        return "error", f"its command exited {result.execution.exit_status}"
    if checks.skipped and not checks.passed:
        return "warning", f"it skipped {counted(checks.skipped, 'check')} and passed none"
    if result.aborted:
        return "warning", "it was aborted"
    return _against_score(result.score, policy)


def _against_item(item: ItemResult, policy: Policy) -> Objection | None:
    if found := _against_score(item.score, policy):
        return found
    implied = scoring.judge_item(item.model_copy(update={"status": None, "score": None}), policy).status
    if implied in (None, "PASS"):
        return None
    return "error" if implied == "FAIL" else "warning", f"its part scores make it {implied}"


def _against_task(task: Task, policy: Policy) -> Objection | None:
    """Only a verdict that a file stated can be out of step with its score, which is just a mean."""
    if (of_parts := task.verdict_so_far()) not in (None, "PASS"):
        return "error" if of_parts == "FAIL" else "warning", f"its items and gates make it {of_parts}"
    return _against_score(task.score, policy) if task.source else None


def _against_score(score: float | None, policy: Policy) -> Objection | None:
    if score is None or (band := scoring.band(score, policy)) == "PASS":
        return None
    return "error" if band == "FAIL" else "warning", f"its score {score} is under {policy.pass_score_threshold}"


def _disagree(stated: float | None, computed: float | None) -> bool:
    """A stated score may be rounded, to one decimal or to none."""
    if stated is None or computed is None:
        return False
    return scoring.rounded(stated) not in (computed, scoring.rounded(computed, places=0))
