"""Results that differ from earlier ones."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator

from batonlog.domain.events import Entry, GateEvaluated
from batonlog.domain.values import GateStatus
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import Place, Remark, some
from batonlog.projections.audit.precedents import Trial, trials_in
from batonlog.projections.diff import Difference, differences, outcomes
from batonlog.projections.subjects import Subject, subject_of


def regression(case: Case) -> Iterator[Remark]:
    """One for each task, or gate of a phase. A score that fell within its status is only worth knowing."""
    if (previous := case.precedents.previous) is None:
        return
    worse: dict[str | Subject, list[Difference]] = defaultdict(list)
    for difference in differences(previous.outcomes, outcomes(case.run)):
        if difference.kind == "regressed":
            worse[difference.subject.task or difference.subject].append(difference)
    for falls in worse.values():
        falls.sort(key=lambda fall: (not _changed_status(fall), fall.subject.is_task))
        first = falls[0].subject
        details = [f"{fall.subject.part} went from {fall.was} to {fall.now}" for fall in falls]
        owner = f"Task {first.task}" if first.task else first.owner[0].upper() + first.owner[1:]
        message = f"{owner} is worse than in run {previous.id}: {some(details)}."
        yield Remark("warning" if _changed_status(falls[0]) else "info", _place(case, first), message, details)


def flaky(case: Case) -> Iterator[Remark]:
    """One for each gate. A failure that was fixed is not flaky, because the fix changed the code."""
    trials = ChainMap({}, case.precedents.trials)
    found: dict[Subject, Remark] = {}
    for entry, keys, trial in trials_in(case.history):
        status, subject = entry.event.status, subject_of(entry)
        opposite: GateStatus = "FAIL" if status == "PASS" else "PASS"
        other = next((trials[key, opposite] for key in keys if (key, opposite) in trials), None)
        # One score with two statuses is a change of policy.
        if other and (other.score is None or other.score != trial.score):
            remark = _both_outcomes(entry, trial, other, opposite)
            if subject not in found or remark.severity == "warning":
                found[subject] = remark
        trials.update(((key, status), trial) for key in keys)
    yield from found.values()


def _both_outcomes(entry: Entry[GateEvaluated], trial: Trial, other: Trial, earlier: str) -> Remark:
    where = f"at position {other.position}" + (f" in run {other.run}" if other.run != trial.run else "")
    message = f"The {subject_of(entry)} is {entry.event.status} on the same code that was {earlier} {where}"
    commands = [command for command in (other.command, trial.command) if command]
    if len(set(commands)) == 2:
        return Remark("info", at(entry), f"{message}, but under another command.", commands)
    if entry.event.evidence == "claimed":
        return Remark("info", at(entry), f"{message}, though both results are only claimed.")
    return Remark("warning", at(entry), f"{message}.")


def _changed_status(fall: Difference) -> bool:
    return fall.was is not None and fall.now is not None and fall.was.status != fall.now.status


def _place(case: Case, subject: Subject) -> Place:
    if subject.task is None or subject in case.standings:
        return case.place_of_gate(subject)
    return case.place_of(case.run.tasks[subject.task], subject.item)
