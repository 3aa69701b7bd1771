"""A plan's state in the ten-field shape of a plan checkpoint."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast

from batonlog.domain import plan_progress, times
from batonlog.domain.events import Entry, HandoffRecorded
from batonlog.domain.evolve import evolve
from batonlog.domain.history import History
from batonlog.domain.state import Run, Task
from batonlog.projections.resumption import current_step, paused_steps


@dataclass(frozen=True)
class Checkpoint:
    handoff: Entry[HandoffRecorded]
    title: str
    phase: str | None
    plan_id: str | None
    plan: list[str]
    completed: list[str]
    current: str | None
    files: list[str]
    decisions: list[str]
    key_context: str | None
    next_steps: list[str]

    @property
    def id(self) -> int:
        return self.handoff.position

    @property
    def created_at(self) -> str:
        return created_at(self.handoff)

    @property
    def remaining(self) -> list[str]:
        behind = {*self.completed, self.current}
        return [step for step in self.plan if step not in behind]

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "checkpoint": self.document(),
            "created_at": epoch_ms(self.handoff),
            "run": self.handoff.run,
            "task": self.handoff.task,
        }

    def document(self) -> dict[str, Any]:
        return {
            "task_title": self.title,
            "plan": self.plan,
            "progress": {"completed": self.completed, "current": self.current, "remaining": self.remaining},
            "files_touched": self.files,
            "decisions": self.decisions,
            "key_context": self.key_context,
            "next_steps": self.next_steps,
            "created_at": self.created_at,
            "phase": _as_number(self.phase),
            "plan_id": self.plan_id,
        }

    def resume_context(self) -> dict[str, Any]:
        return {
            "task": self.title,
            "current_step": self.current,
            "completed_steps": self.completed,
            "remaining_steps": self.remaining,
            "next_steps": self.next_steps,
            "files_touched": self.files,
            "decisions": self.decisions,
            "key_context": self.key_context,
        }


def checkpoint(task: Task, handoff: Entry[HandoffRecorded]) -> Checkpoint:
    """It shares nothing with the task, which may change afterwards."""
    plan, completed, current = list(task.items), list(task.done), current_step(task)
    if steps := paused_steps(task):
        completed, open_steps = steps
        plan = [*completed, *open_steps]
    return Checkpoint(
        handoff=handoff,
        title=task.title or task.id,
        phase=task.phase,
        plan_id=plan_progress.plan_id(task),
        plan=plan,
        completed=completed,
        current=current,
        files=list(task.files),
        decisions=list(dict.fromkeys(task.decisions)),
        key_context=task.handoff_notes,
        next_steps=list(task.next_steps),
    )


def as_they_were(history: History, is_wanted: Callable[[Entry[HandoffRecorded]], bool]) -> Iterator[Checkpoint]:
    """The state at each wanted handoff, in one fold."""
    run = Run(history.run_id)
    for entry in history.entries:
        evolve(run, entry)
        if entry.task and isinstance(entry.event, HandoffRecorded):
            handoff = cast("Entry[HandoffRecorded]", entry)
            if is_wanted(handoff):
                yield checkpoint(run.tasks[entry.task], handoff)


def created_at(handoff: Entry[HandoffRecorded]) -> str:
    return handoff.occurred_at or handoff.recorded_at


def epoch_ms(handoff: Entry[HandoffRecorded]) -> int:
    """A bare date has no such number, so the time of recording stands in."""
    when = created_at(handoff) if times.has_time(created_at(handoff)) else handoff.recorded_at
    return (times.to_datetime(when) - times.EPOCH) // timedelta(milliseconds=1)


def _as_number(phase: str | None) -> int | float | str | None:
    """`5a` and `12.10` stay text, since no number spells them."""
    if phase is None or len(phase) > 15 or not (phase.isascii() and phase.replace(".", "", 1).isdecimal()):
        return phase
    number = float(phase) if "." in phase else int(phase)
    return number if str(number) == phase else phase
