"""A run as it would have come out under another policy.

Only what the rules decided is decided again. A status that was given stays, and a gate that never ran stays skipped.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from batonlog.domain import scoring
from batonlog.domain.commands import FinishRun
from batonlog.domain.errors import BadInput, BatonlogError
from batonlog.domain.events import BatchCompleted, Entry, Event, GateEvaluated
from batonlog.domain.evolve import evolve
from batonlog.domain.history import History
from batonlog.domain.policy import POLICY_SETTINGS, Policy, check_settings
from batonlog.domain.results import ItemResult
from batonlog.domain.rules import runs, tasks
from batonlog.domain.scoring import Judgement, judge_gate_report
from batonlog.domain.state import WHOLE, Run, Task
from batonlog.domain.values import Verdict
from batonlog.domain.wording import listed

JUDGING_SETTINGS = tuple(
    name
    for name in POLICY_SETTINGS
    if name.endswith(("_threshold", "_weight")) or name in ("fail_fast_enabled", "max_visual_iterations")
)
"""The others steer the work itself, which cannot be done again."""


def judge_again(history: History, settings: Mapping[str, Any]) -> Run:
    """`settings` override those of the run and of every task."""
    if unknown := [name for name in settings if name not in POLICY_SETTINGS]:
        raise BadInput(f"there is no setting {listed(unknown)} to judge by", hint=f"try {', '.join(JUDGING_SETTINGS)}")
    check_settings(settings, history.run.settings)
    recorded, again = Run(history.run_id), Run(history.run_id)
    for entry in history.entries:
        for event in _instead_of(entry, recorded, again, settings):
            evolve(again, entry._replace(event=event))
        evolve(recorded, entry)
    for task in again.tasks.values():
        _end_again(recorded.tasks[task.id], task)
    if again.finish and _so_far(again) != _so_far(recorded):
        ending = runs.finish(again, FinishRun(again.finish.reason if again.status == "abandoned" else None))[-1].event
        again.finish = again.finish.model_copy(update=ending.model_dump(include={"verdict", "score"}))
    return again


def _so_far(run: Run) -> tuple[Verdict | None, float | None]:
    return run.verdict_so_far(), run.score_so_far()


def _instead_of(entry: Entry[Event], recorded: Run, again: Run, settings: Mapping[str, Any]) -> list[Event]:
    """The events that would have been recorded in its place. Both runs are folded up to just before it."""
    event = entry.event
    if not isinstance(event, BatchCompleted | GateEvaluated):
        return [event]
    task = recorded.tasks.get(entry.task or "")
    was = recorded.policy(task)
    now = replace(was, **settings)
    if isinstance(event, BatchCompleted):
        return [event.model_copy(update={"items": tuple(_item_again(item, was, now) for item in event.items)})]
    if task is None:
        return [_gate_again(event, was, now, None, imported=False).model_copy(update={"halts": event.halts})]
    result = _gate_again(event, was, now, task, imported=entry.source is not None)
    return _with_fail_fast(event, result, task, again.tasks[task.id])


def _item_again(item: ItemResult, was: Policy, now: Policy) -> ItemResult:
    """A status or a score that the old policy would not have produced was stated by the reporter, so it stays."""
    stated_score = None if item.score == item.computed_score else item.score
    bare = item.model_copy(update={"status": None, "score": stated_score})
    before, after = scoring.judge_item(bare, was), scoring.judge_item(bare, now)
    if before == after:
        return item
    return after if before.status == item.status else after.model_copy(update={"status": item.status})


def _gate_again(result: GateEvaluated, was: Policy, now: Policy, task: Task | None, *, imported: bool) -> GateEvaluated:
    """A status that the reporter stated stays.

    A compliance checkpoint file states every status, so one from there is judged again if the old policy explains it.
    """
    if result.status == "SKIPPED":
        return result
    compliance = task is not None and task.profile == "compliance"
    bare = result.model_copy(update={"status": None})
    by_the_rules = _judged(bare, was, compliance)
    is_explained = by_the_rules is not None and by_the_rules.status == result.status
    report = bare if is_explained and (not result.stated or (imported and compliance)) else result
    before, after = _judged(report, was, compliance), _judged(report, now, compliance)
    return result if after is None or after == before else result.model_copy(update=after._asdict())


def _judged(report: GateEvaluated, policy: Policy, compliance: bool) -> Judgement | None:
    """A loop that is allowed fewer iterations would have stopped sooner. None if the report alone does not tell."""
    if report.matches:
        report = report.model_copy(update={"matches": report.matches[: policy.max_visual_iterations], "score": None})
    try:
        return judge_gate_report(report, policy, compliance=compliance)
    except BatonlogError:
        return None


def _with_fail_fast(recorded: GateEvaluated, result: GateEvaluated, was: Task, now: Task) -> list[Event]:
    """A gate that newly halts skips the later ones, whose recorded results are then dropped."""
    order, subject = now.declared_gates, result.item or WHOLE
    if result.halted_by:
        is_lifted = result.halted_by in was.halted_by(subject) and result.halted_by not in now.halted_by(subject)
        return [result.model_copy(update={"halted_by": None}) if is_lifted else result]
    if result.gate not in order:
        return [result]
    place = order.index(result.gate)
    if (_halting(now, subject) - _halting(was, subject)).intersection(order[:place]):
        return []
    later = order[place + 1 :] if result.halts and not recorded.halts else []
    return [result, *(GateEvaluated(gate=g, status="SKIPPED", item=result.item, halted_by=result.gate) for g in later)]


def _halting(task: Task, subject: str) -> set[str]:
    return {*task.halted_by(), *task.halted_by(subject)}


def _end_again(was: Task, now: Task) -> None:
    """If a file stated a verdict or a score of its own, the verdict can only get worse, and the score stays."""
    if (ended := now.ending) is None:
        return
    verdict, score = ended.verdict, ended.score
    if (after := tasks.verdict_again(now)) != (before := tasks.verdict_again(was)):
        verdict = after if verdict == before else scoring.worst([verdict, after])
    if score == was.score_so_far():
        score = now.score_so_far()
    now.last_change = ended.model_copy(update={"verdict": verdict, "score": score})
