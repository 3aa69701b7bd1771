"""What got better or worse between two runs."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple, get_args

from batonlog.domain.policy import Policy
from batonlog.domain.state import Run, Task
from batonlog.domain.values import GateStatus
from batonlog.projections.subjects import Subject, phase_standings, task_standings

Kind = Literal["regressed", "improved", "added", "removed", "changed"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_RANKS = {"PASS": 0, "completed": 0, "SKIPPED": 1, "WARN": 1, "unfinished": 2, "blocked": 2, "FAIL": 3, "failed": 3}
"""Higher is worse. Work that is pending or in progress has no rank yet."""
_NOT_DONE = ("SKIPPED", "unfinished", "blocked")


class Outcome(NamedTuple):
    status: str
    """A verdict or, where nothing was judged, how far the work got."""
    score: float | None = None

    def __str__(self) -> str:
        return self.status if self.score is None else f"{self.status} {self.score}"


class Difference(NamedTuple):
    kind: Kind
    subject: Subject
    was: Outcome | None
    now: Outcome | None


@dataclass(frozen=True)
class OutcomeChange:
    """A `Difference`, as programs get it."""

    task: str | None
    item: str | None
    gate: str | None
    phase: str | None
    was: str | None
    now: str | None
    was_score: float | None
    now_score: float | None


@dataclass(frozen=True)
class SettingChange:
    setting: str
    task: str | None
    was: Any
    now: Any


@dataclass(frozen=True)
class Diff:
    runs: tuple[str, str]
    regressed: list[OutcomeChange]
    improved: list[OutcomeChange]
    added: list[OutcomeChange]
    removed: list[OutcomeChange]
    changed: list[OutcomeChange]
    policy: list[SettingChange]
    _found: list[Difference] = field(repr=False)


def diff_of(before: Run, after: Run) -> Diff:
    found = differences(outcomes(before), outcomes(after))
    by_kind = {kind: [outcome_change(each) for each in found if each.kind == kind] for kind in KINDS}
    return Diff((before.id, after.id), **by_kind, policy=_setting_changes(before, after), _found=found)


def in_brief(diff: Diff) -> list[Difference]:
    """For people to read: by kind, and a task that came or went stands for its items and gates."""
    whole = {d.subject.task for d in diff._found if d.subject.is_task and d.kind in ("added", "removed")}
    shown = (d for d in diff._found if d.subject.is_task or d.subject.task not in whole)
    return sorted(shown, key=lambda difference: KINDS.index(difference.kind))


def outcome_change(difference: Difference) -> OutcomeChange:
    _, subject, was, now = difference
    (old, old_score), (new, new_score) = was or (None, None), now or (None, None)
    return OutcomeChange(subject.task, subject.item, subject.gate, subject.phase, old, new, old_score, new_score)


def outcomes(run: Run) -> dict[Subject, Outcome]:
    found: dict[Subject, Outcome] = {}
    for phase in run.phase_order():
        for task in run.tasks_of(phase):
            found.update(_outcomes_of(task, ended=run.finish is not None))
        found.update((subject, Outcome(last.status, last.score)) for subject, last in phase_standings(run, phase))
    return found


def differences(before: dict[Subject, Outcome], after: dict[Subject, Outcome]) -> list[Difference]:
    found = []
    for subject in {**after, **before}:
        was, now = before.get(subject), after.get(subject)
        if was != now:
            found.append(Difference(_kind(was, now), subject, was, now))
    return found


def _setting_changes(before: Run, after: Run) -> list[SettingChange]:
    """Those of the runs, then those of the tasks that both have, where a task does not just follow its run."""
    of_runs = _changes(before.policy(), after.policy(), None)
    of_tasks = (
        change
        for task in after.tasks_in_order()
        if task.id in before.tasks and (task.settings or before.tasks[task.id].settings)
        for change in _changes(before.policy(before.tasks[task.id]), after.policy(task), task.id)
    )
    return [*of_runs, *(change for change in of_tasks if replace(change, task=None) not in of_runs)]


def _outcomes_of(task: Task, *, ended: bool) -> Iterator[tuple[Subject, Outcome]]:
    """Work that is not done is `pending` while it still can be, and `unfinished` once its task or run has ended."""
    if task.status == "completed":
        yield Subject(task.id), Outcome(task.verdict or "completed", task.score)
    elif task.status in ("failed", "blocked"):
        yield Subject(task.id), Outcome(task.status, task.score)
    else:
        yield Subject(task.id), Outcome("unfinished" if ended else task.status)
    undone = Outcome("unfinished" if ended or task.ending else "pending")
    for name, item in task.done.items():
        yield Subject(task.id, name), Outcome(task.item_status(name) or "completed", item.score)
    yield from ((Subject(task.id, name), undone) for name in task.pending)
    yield from ((subject, Outcome(last.status, last.score)) for subject, last in task_standings(task))
    yield from ((Subject(task.id, gate=gate), undone) for gate in task.gates_pending if gate not in task.gates)


def _kind(was: Outcome | None, now: Outcome | None) -> Kind:
    """What is neither better nor worse, as from FAIL to SKIPPED, is `changed`."""
    if was is None or now is None:
        return "added" if now else "removed"
    if was.status not in _RANKS or now.status not in _RANKS:
        return "changed"
    fall: float = _RANKS[now.status] - _RANKS[was.status]
    if not fall and was.score is not None and now.score is not None:
        fall = was.score - now.score
    if fall > 0:
        return "regressed"
    # To stop judging something is no improvement, but to complete a task that had failed is.
    is_unjudged = now.status in _NOT_DONE or (now.status == "completed" and was.status in get_args(GateStatus))
    return "improved" if fall < 0 and not is_unjudged else "changed"


def _changes(before: Policy, after: Policy, task: str | None) -> list[SettingChange]:
    was = asdict(before)
    return [SettingChange(name, task, was[name], now) for name, now in asdict(after).items() if now != was[name]]
