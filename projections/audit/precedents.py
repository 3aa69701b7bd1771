"""What the earlier runs leave for the audit of a later one."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from batonlog.domain.events import Entry, GateEvaluated
from batonlog.domain.history import History
from batonlog.domain.policy import Policy
from batonlog.domain.results import CodeState
from batonlog.domain.state import Run
from batonlog.domain.values import GateStatus
from batonlog.projections.audit.coverage import COULD_NOT_START
from batonlog.projections.audit.trails import Stop, Trails, stops_in
from batonlog.projections.diff import Outcome, outcomes
from batonlog.projections.subjects import Subject, subject_of


class Trial(NamedTuple):
    """A gate that passed or failed on known code."""

    run: str
    position: int
    score: float | None
    command: str | None


class TrialKey(NamedTuple):
    tried: Subject | str
    """A gate, or the command that it ran."""
    item: str | None
    code: str
    is_claimed: bool


class Precedent(NamedTuple):
    """All of a run that the audit of a later one can see. It is much smaller than the run's history."""

    id: str
    outcomes: dict[Subject, Outcome]
    policies: dict[str | None, Policy]
    """The run's under None, and those of the tasks that have settings of their own."""
    trials: dict[tuple[TrialKey, GateStatus], Trial]
    """The latest for each key and status."""
    stops: list[Stop]

    @classmethod
    def of(cls, history: History) -> "Precedent":
        run = history.run
        policies: dict[str | None, Policy] = {task.id: run.policy(task) for task in run.tasks.values() if task.settings}
        trials = {(key, entry.event.status): trial for entry, keys, trial in trials_in(history) for key in keys}
        return cls(run.id, outcomes(run), {None: run.policy(), **policies}, trials, stops_in(history))

    def policy(self, task: str | None) -> Policy:
        return self.policies.get(task) or self.policies[None]


class Precedents:
    """The runs that one run is compared with, as `related_runs.py` picks them. Each list is oldest first."""

    def __init__(self, previous: Precedent | None, tried: Iterable[Precedent], trail: Mapping[str, list[Stop]]) -> None:
        self.previous = previous
        self.trials = {key: trial for run in tried for key, trial in run.trials.items()}
        self.trails = Trails()
        for run, stops in trail.items():
            self.trails.extend(run, stops)


def trials_in(history: History) -> Iterator[tuple[Entry[GateEvaluated], list[TrialKey], Trial]]:
    """Each with the keys under which another trial would count as a repeat of it."""
    for entry in history.events(GateEvaluated):
        result, ran = entry.event, entry.event.execution
        if result.status not in ("PASS", "FAIL") or (ran and ran.exit_status in COULD_NOT_START):
            continue
        tried: list[Subject | str] = [ran.command, subject_of(entry)] if ran else [subject_of(entry)]
        codes = hashes_of(result.code) if result.code else _code_throughout(history.run, entry)
        keys = [TrialKey(what, result.item, code, result.evidence == "claimed") for what in tried for code in codes]
        yield entry, keys, Trial(entry.run, entry.position, result.score, ran.command if ran else None)


def _code_throughout(run: Run, entry: Entry[GateEvaluated]) -> list[str]:
    """A claim does not say what code it is about. That is known only if its attempt changed no file."""
    task = run.tasks.get(entry.task or "")
    if not (task and task.attempts and task.last_change) or entry.source:
        return []
    attempt, final = task.attempts[-1], task.last_change.code
    if attempt.code and final and attempt.started < entry.clock < (attempt.ended or 0):
        return [each for each in hashes_of(final) if each in hashes_of(attempt.code)]
    return []


def hashes_of(code: CodeState) -> list[str]:
    """Its tree hash and, if it is clean, its commit. Two states that share either are the same code."""
    return [each for each in (code.tree, code.commit if code.dirty is False else None) if each]


def series_of(run: Run) -> str:
    return (run.start.name if run.start else None) or run.id
