"""What the earlier runs leave for the audit of a later one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from batonlog.domain.events import Entry, GateEvaluated
from batonlog.domain.history import History
from batonlog.domain.policy import Policy
from batonlog.domain.results import CodeState
from batonlog.domain.state import Run
from batonlog.projections.audit.trails import Trails
from batonlog.projections.diff import Outcome, outcomes
from batonlog.projections.subjects import Subject, subject_of

_COULD_NOT_START = (126, 127)
"""How a shell exits when it cannot run the command, which says nothing about the code."""


class PreviousRun(NamedTuple):
    id: str
    number: int
    """Its place among the runs, from the oldest."""
    outcomes: dict[Subject, Outcome]
    policies: dict[str | None, Policy]
    """The run's under None, and those of the tasks that have settings of their own."""

    def policy(self, task: str | None) -> Policy:
        return self.policies.get(task) or self.policies[None]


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


@dataclass
class Precedents:
    """Runs are added oldest first. It keeps no history, so an audit of all runs holds one at a time."""

    trials: dict[tuple[TrialKey, str], Trial] = field(default_factory=dict)
    """The latest for each key and status."""
    trails: Trails = field(default_factory=Trails)
    _by_name: dict[str, PreviousRun] = field(default_factory=dict)
    _by_task: dict[str, PreviousRun] = field(default_factory=dict)
    _count: int = 0

    def add(self, history: History) -> None:
        run = history.run
        self._count += 1
        self.trails.add(history)
        for entry, keys, trial in trials_in(history):
            self.trials.update(((key, entry.event.status), trial) for key in keys)
        if run.status == "abandoned" or run.is_session:
            return
        policies: dict[str | None, Policy] = {task.id: run.policy(task) for task in run.tasks.values() if task.settings}
        previous = PreviousRun(run.id, self._count, outcomes(run), {None: run.policy(), **policies})
        self._by_task.update(dict.fromkeys(run.tasks, previous))
        if run.tasks:
            self._by_name[series_of(run)] = previous

    def previous(self, run: Run) -> PreviousRun | None:
        """The last of its series; else the last that shares a task. Abandoned runs are passed over."""
        if run.is_session:  # Two conversations have nothing in common but the name of their main task.
            return None
        sharing = (self._by_task[task] for task in run.tasks if task in self._by_task)
        return self._by_name.get(series_of(run)) or max(sharing, key=lambda earlier: earlier.number, default=None)


def trials_in(history: History) -> Iterator[tuple[Entry[GateEvaluated], list[TrialKey], Trial]]:
    """Each with the keys under which another trial would count as a repeat of it."""
    for entry in history.events(GateEvaluated):
        result, ran = entry.event, entry.event.execution
        if result.status not in ("PASS", "FAIL") or (ran and ran.exit_status in _COULD_NOT_START):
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
