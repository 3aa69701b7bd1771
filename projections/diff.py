"""What got better or worse between two runs."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple, get_args

from batonlog.domain.events import GateEvaluated
from batonlog.domain.policy import Policy
from batonlog.domain.state import Run, Task
from batonlog.domain.values import GateStatus, Verdict
from batonlog.domain.wording import counted
from batonlog.projections.gate_changes import (
    CheckChangeKind,
    Grounds,
    changed_checks,
    got_better,
    got_worse,
    grounds_of,
)
from batonlog.projections.subjects import Subject, phase_standings, standings, task_standings

Kind = Literal["regressed", "improved", "added", "removed", "changed"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_RANKS = {"PASS": 0, "completed": 0, "SKIPPED": 1, "WARN": 1, "unfinished": 2, "blocked": 2, "FAIL": 3, "failed": 3}
"""Higher is worse. Work that is pending or in progress has no rank yet."""
_NOT_DONE = ("SKIPPED", "unfinished", "blocked")


class Outcome(NamedTuple):
    status: str
    """A verdict or, where nothing was judged, how far the work got."""
    score: float | None = None
    grounds: Grounds | str | None = None
    """Only where those of the two sides differ."""

    def __str__(self) -> str:
        said = self.status if self.score is None else f"{self.status} {self.score}"
        return f"{said} ({self.grounds})" if self.grounds else said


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
class GateAddress:
    task: str | None
    item: str | None
    gate: str | None
    phase: str | None


@dataclass(frozen=True)
class GroundsChange(GateAddress):
    was: Grounds
    now: Grounds


@dataclass(frozen=True)
class CheckChange(GateAddress):
    test: str
    change: CheckChangeKind


@dataclass(frozen=True)
class NewFinding:
    id: str
    finding: str
    severity: str
    task: str | None
    message: str
    position: int


@dataclass(frozen=True)
class Diff:
    runs: tuple[str, str]
    verdicts: tuple[Verdict | None, Verdict | None]
    audit_errors: tuple[int, int]
    regressed: list[OutcomeChange]
    improved: list[OutcomeChange]
    added: list[OutcomeChange]
    removed: list[OutcomeChange]
    changed: list[OutcomeChange]
    policy: list[SettingChange]
    gates: list[GroundsChange]
    tests: list[CheckChange]
    """The worst kind of change first."""
    findings: list[NewFinding]
    _found: list[Difference] = field(repr=False)
    _open: tuple[bool, bool] = field(repr=False)


class Side(NamedTuple):
    """A run, with what only its history and its audit can tell."""

    run: Run
    overruled: frozenset[Subject] = frozenset()
    errors: int = 0


def diff_of(before: Side, after: Side, findings: Sequence[NewFinding] = ()) -> Diff:
    was, now = outcomes(before.run), outcomes(after.run)
    _set_aside_carried(before.run, after.run, was, now)
    gates, tests, reweighed = [], [], []
    for subject, old, new in _results_in_both(before.run, after.run):
        grounds = (
            grounds_of(old, over_failure=subject in before.overruled),
            grounds_of(new, over_failure=subject in after.overruled),
        )
        changed = [CheckChange(*subject[:4], name, how) for name, how in changed_checks(old, new)]
        tests += changed
        if grounds[0] != grounds[1]:
            gates.append(GroundsChange(*subject[:4], *grounds))
        elif not changed:
            continue
        pair = was.pop(subject)._replace(grounds=grounds[0]), now.pop(subject)._replace(grounds=grounds[1])
        reweighed.append(Difference(_weighed(*pair, *grounds, changed), subject, *pair))
    found = [*differences(was, now), *reweighed]
    return Diff(
        (before.run.id, after.run.id),
        (before.run.worst_verdict, after.run.worst_verdict),
        (before.errors, after.errors),
        **{kind: [outcome_change(each) for each in found if each.kind == kind] for kind in KINDS},
        policy=_setting_changes(before.run, after.run),
        gates=gates,
        tests=sorted(tests, key=lambda each: get_args(CheckChangeKind).index(each.change)),
        findings=list(findings),
        _found=found,
        _open=(before.run.finish is None, after.run.finish is None),
    )


def is_same(diff: Diff) -> bool:
    return not (diff._found or diff.policy or diff.findings) and len({each[1:3] for each in endings(diff)}) == 1


def endings(diff: Diff) -> list[tuple[str, Verdict | None, int, bool]]:
    """For each run: its id, its verdict, its audit errors, and whether it is still open."""
    return list(zip(diff.runs, diff.verdicts, diff.audit_errors, diff._open, strict=True))


def verdicts_in_words(diff: Diff) -> list[str]:
    return [in_doubt(word, errors) + " so far" * bool(word and is_open) for _, word, errors, is_open in endings(diff)]


def in_doubt(verdict: str | None, errors: int) -> str:
    """A verdict that the audit contradicts is never shown without the doubt before it."""
    if not errors or verdict == "FAIL":
        return verdict or "No verdict"
    return f"In doubt: {counted(errors, 'audit error')}" + (f" against a recorded {verdict}" if verdict else "")


def _results_in_both(before: Run, after: Run) -> Iterator[tuple[Subject, GateEvaluated, GateEvaluated]]:
    earlier = dict(standings(before))
    for subject, last in standings(after):
        old, new = earlier[subject].result if subject in earlier else None, last.result
        if old and new and not (old.halted_by or new.halted_by):
            yield subject, old, new


def _set_aside_carried(before: Run, after: Run, was: dict[Subject, Outcome], now: dict[Subject, Outcome]) -> None:
    """A task that a fork carried over has no results of its own, so it is compared as a whole."""
    carried = set()
    for run, found in ((before, was), (after, now)):
        for task in run.tasks_in_order():
            if task.carried_from and not task.gates:
                carried.add(task.id)
                found[Subject(task.id)] = found[Subject(task.id)]._replace(grounds="carried over")
    for found in (was, now):
        for subject in [subject for subject in found if subject.task in carried and not subject.is_task]:
            del found[subject]


def _weighed(old: Outcome, new: Outcome, was: Grounds, now: Grounds, tests: Sequence[CheckChange]) -> Kind:
    """The status decides first, except that a claim over a failure is never an improvement."""
    if (kind := _kind(old, new)) != "changed" or old.status != new.status:
        return "changed" if kind == "improved" and now.over_failure else kind
    if got_worse(was, now) or any(test.change == "began to fail" for test in tests):
        return "regressed"
    return "improved" if got_better(was, now) else "changed"


def in_brief(diff: Diff) -> list[Difference]:
    """For people to read: by kind, and a task that came or went stands for its items and gates."""
    whole = {d.subject.task for d in diff._found if d.subject.is_task and d.kind in ("added", "removed")}
    shown = (d for d in diff._found if d.subject.is_task or d.subject.task not in whole)
    return sorted(shown, key=lambda difference: KINDS.index(difference.kind))


def outcome_change(difference: Difference) -> OutcomeChange:
    _, subject, was, now = difference
    (old, old_score), (new, new_score) = (side[:2] if side else (None, None) for side in (was, now))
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
