"""Work that passed only because of a lower threshold, a waiver, --force or a claim over a failure."""

from collections.abc import Iterator

from batonlog.domain import events as e
from batonlog.domain import scoring
from batonlog.domain.history import entries_of
from batonlog.domain.policy import Policy
from batonlog.domain.state import Task
from batonlog.domain.values import GateStatus
from batonlog.projections.audit import set_aside
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import Place, Remark, quoted, some

_THRESHOLDS = ("pass_score_threshold", "warn_score_threshold")


def policy_change(case: Case) -> Iterator[Remark]:
    for rule in (
        _claims_over_failures,
        _waivers,
        _forced,
        set_aside.hidden_results,
        set_aside.hidden_declarations,
        set_aside.overruled_failures,
        _looser_than_before,
        _looser_than_declared,
        _amended,
        set_aside.redactions,
    ):
        yield from rule(case)


def _claims_over_failures(case: Case) -> Iterator[Remark]:
    for subject, _, result, place in case.last_results.values():
        is_lenient_claim = result.evidence == "claimed" and result.status != "FAIL" and not result.halted_by
        if is_lenient_claim and (seen := case.last_evidence.get(subject)) and seen.event.status == "FAIL":
            failure = f"a {seen.event.evidence} FAIL at position {seen.position}"
            yield Remark("error", place, f"The {subject} is claimed to be {result.status} after {failure}.")


def _waivers(case: Case) -> Iterator[Remark]:
    for subject, standing in case.standings.items():
        if standing.waiver:
            when = f"after a {standing.result.status}" if standing.result else "without being tried"
            message = f"The {subject} was waived {when}{quoted(standing.waiver)}."
            yield Remark("warning", case.place_of_gate(subject), message)
    for entry in case.history.events(e.PhaseClosed):
        closed = entry.event
        if waived := [criterion.name for criterion in closed.criteria if criterion.outcome == "waived"]:
            message = f"Phase {closed.phase} was closed by waiving {some(waived)}{quoted(closed.reason)}."
            yield Remark("warning", at(entry), message, waived)


def _forced(case: Case) -> Iterator[Remark]:
    for task in case.completed:
        if task.last_change and task.last_change.forced:
            message = f"Task {task.id} was finished with --force{quoted(task.last_change.reason)}."
            yield Remark("warning", case.place_of(task), message)


def _looser_than_before(case: Case) -> Iterator[Remark]:
    if (previous := case.precedents.previous) is None:
        return
    than = f"than in run {previous.id}"
    helped = [
        remark
        for task in case.tasks
        if (remark := _helped(case, task, previous.policy(task.id), than, case.place_of(task)))
    ]
    yield from helped
    if not helped and (lowered := _lowered(previous.policy(None), case.run.policy())):
        message = f"The bar is lower {than} ({lowered}), though no task owes its status to that."
        yield Remark("info", at(case.history.entries[0]), message)


def _looser_than_declared(case: Case) -> Iterator[Remark]:
    for aside in set_aside.set_aside(case.history):
        declared, task = aside.entry.event, case.run.tasks.get(aside.entry.task or "")
        if task and isinstance(declared, e.TaskDeclared) and declared.settings:
            before = Policy.of(case.run.settings, task.settings, declared.settings)
            if remark := _helped(
                case, task, before, f"than was declared at position {aside.entry.position}", aside.place
            ):
                yield remark


def _amended(case: Case) -> Iterator[Remark]:
    """A task that has started can be declared again, with a lower bar or fewer gates. A retracted start is a start."""
    changes = entries_of(reversed(case.history.recorded), e.TaskStatusChanged)
    starts = {(change.task, change.event.attempt): change for change in changes}
    for task in case.tasks:
        start = starts.get((task.id, task.attempt))
        declarations = case.events(task, e.TaskDeclared)
        later = [d for d in declarations if start and d.order > start.order and not d.source]
        if not later:
            continue
        first = Policy.of(case.run.settings, *(d.event.settings for d in declarations if d.order < later[0].order))
        if remark := _helped(case, task, first, "than when it started", at(later[-1])):
            yield remark
        promised = dict.fromkeys(gate for d in declarations for gate in d.event.gates or ())
        dropped = [gate for gate in promised if gate not in task.declared_gates and gate not in task.gates]
        if dropped and (amendments := [d for d in later if d.event.gates is not None]):
            message = f"Task {task.id} dropped {some(dropped)} from its gates after it had started."
            yield Remark("warning", at(amendments[-1]), message, dropped)


def _helped(case: Case, task: Task, before: Policy, than: str, place: Place) -> Remark | None:
    """Names the items and gates whose scores would have had a worse status under the policy `before`."""
    now = case.run.policy(task)
    if not (lowered := _lowered(before, now)):
        return None
    scored = [(name, item.status, item.score) for name, item in task.done.items()]
    scored += [(gate, last.status, last.score) for gate, subjects in task.gates.items() for last in subjects.values()]
    helped = [
        f"{name} ({score})"
        for name, status, score in scored
        if status and score is not None and _is_worse(scoring.band(score, before), status, scoring.band(score, now))
    ]
    message = f"Task {task.id} owes the status of {some(helped)} to a lower bar {than} ({lowered})."
    return Remark("warning", place, message, helped) if helped else None


def _is_worse(status: GateStatus, *others: GateStatus) -> bool:
    return all(scoring.SEVERITY[status] > scoring.SEVERITY[other] for other in others)


def _lowered(before: Policy, now: Policy) -> str:
    changes = ((name, getattr(before, name), getattr(now, name)) for name in _THRESHOLDS)
    return ", ".join(f"{name} {value}, was {was}" for name, was, value in changes if value < was)
