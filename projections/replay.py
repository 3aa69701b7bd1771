"""How a run unfolded, and what another policy would have changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from batonlog.domain.history import History
from batonlog.domain.rejudging import judge_again
from batonlog.domain.state import Run
from batonlog.domain.values import Verdict
from batonlog.projections.describing import describe
from batonlog.projections.diff import Difference, Outcome, OutcomeChange, differences, outcome_change, outcomes
from batonlog.projections.status import TaskStanding, status_of
from batonlog.projections.subjects import Subject


@dataclass(frozen=True)
class Step:
    position: int
    occurred_at: str | None
    """None where a file did not say, since the time of its import is not the time of the work."""
    type: str
    task: str | None
    actor: str
    source: str | None
    text: str
    hidden: str | None
    """Why it does not count, if it does not."""


@dataclass(frozen=True)
class Replay:
    run: str
    position: int
    verdict: Verdict | None
    recorded_verdict: Verdict | None
    steps: list[Step]
    """As recorded, whatever the settings."""
    tasks: list[TaskStanding]
    changed: list[OutcomeChange]
    _found: list[Difference] = field(repr=False)
    _headline: str = field(repr=False)

    def __str__(self) -> str:
        return self._headline


def replay_of(history: History, settings: Mapping[str, Any]) -> Replay:
    recorded, hidden = history.run, history.hidden
    run = judge_again(history, settings) if settings else recorded
    steps = [
        Step(e.position, e.occurred_at, e.event.type, e.task, e.actor, e.source, describe(e.event), hidden.get(e.id))
        for e in history.recorded
        if hidden.get(e.id) != "duplicate"
    ]
    found = differences(_with_verdicts(recorded), _with_verdicts(run)) if settings else []
    status, changed = status_of(run, run.position), list(map(outcome_change, found))
    return Replay(run.id, run.position, run.verdict, recorded.verdict, steps, status.tasks, changed, found, str(status))


def changes_in_words(replay: Replay) -> list[tuple[Subject, Outcome | None, Outcome | None]]:
    return [(subject, was, now) for _, subject, was, now in replay._found]


def _with_verdicts(run: Run) -> dict[Subject, Outcome]:
    """A policy moves a task's verdict, so far or final, and never its lifecycle."""
    verdicts = {Subject(task.id): Outcome(task.verdict or task.status, task.score) for task in run.tasks.values()}
    return outcomes(run) | verdicts
