"""Which work is unfinished, and which of it to take up first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from batonlog.domain import times
from batonlog.domain.events import (
    GSD_HANDOFF,
    GSD_SUMMARY,
    PLAN_FORMATS,
    Entry,
    FileImported,
    HandoffRecorded,
    RunFinished,
    TaskStatusChanged,
)
from batonlog.domain.history import History
from batonlog.domain.milestones import QUICK
from batonlog.domain.overtaking import Overtaking
from batonlog.domain.rules.phases import awaited
from batonlog.domain.state import Run, Task

Kind = Literal["in_progress", "stopped", "paused", "before_pause", "next_plan", "idle", "waiting", "passed_over"]
_ORDER: tuple[Kind, ...] = get_args(Kind)
"""The most urgent first.

- `before_pause`: an imported summary left it unfinished, but a later handoff file paused the work elsewhere.
- `idle`: batonlog started it automatically, and it holds nothing to resume.
- `waiting`: it was declared, and never begun.
- `passed_over`: later work has overtaken it, so it is resumed only if it is asked for by name.
"""


@dataclass(frozen=True)
class Work:
    """A task, a handoff file that waits to be resumed, or both."""

    run: Run
    task: Task | None
    kind: Kind
    updated_at: str | None
    """None if it has not begun, or comes from a file that states no time."""
    pause: Entry[HandoffRecorded] | None = None
    passed_over: str | None = None
    """Why it is passed over, if it is."""


def unfinished_work(run: Run, history: History) -> list[Work]:
    """`history` needs only the run's handoffs, changes of status and finish. Plans come in the order to do them.

    A finished run has none, except in planning files that were imported after it finished.
    """
    if not run.finish:
        return _open_work(run, history)
    news = _imported_since_finish(history)
    return [piece for piece in _open_work(run, history) if (piece.task.id if piece.task else None) in news]


def finish_of(history: History) -> Entry[RunFinished] | None:
    """The event that finished the run. Retracting it opens the run again."""
    return next(history.events(RunFinished), None)


def _imported_since_finish(history: History) -> set[str | None]:
    """The tasks of the planning files that are new or changed, and None for a handoff that names no task."""
    finish = finish_of(history)
    later = (entry for entry in history.events(FileImported) if finish and entry.order > finish.order)
    return {
        entry.task
        for entry in later
        if entry.event.format in (*PLAN_FORMATS, GSD_SUMMARY, GSD_HANDOFF) and not entry.event.moved_from
    }


def _open_work(run: Run, history: History) -> list[Work]:
    overtaking = Overtaking(run)
    pauses = standing_pauses(history, overtaking)
    last_pause = max((pause.occurred_at or "" for pause in pauses.values()), default="")
    work = [Work(run, None, "paused", pauses[None].occurred_at, pauses[None])] if None in pauses else []
    undated = {entry.clock for entry in history.entries if entry.occurred_at is None}
    for task in _in_working_order(run, overtaking):
        pause = pauses.get(task.id)
        if task.expired or (task.status == "completed" and not pause):
            continue
        when = None if task.status == "pending" or task.clock in undated else task.updated_at
        if not pause and (overtaken := overtaking.of_task(task)):
            work.append(Work(run, task, "passed_over", when, passed_over=overtaken.reason))
            continue
        is_before_pause = bool(last_pause) and not (when and times.is_later(when, last_pause))
        kind = _kind(task, is_paused=pause is not None, is_before_pause=is_before_pause)
        if task.status == "pending" and run.forked_from and not awaited(run, task.phase, task.needs):
            kind, when = "stopped", run.started_at  # A fork is made to take up what did not pass.
        work.append(Work(run, task, kind, pause.occurred_at if pause and kind == "paused" else when, pause))
    return work


def by_urgency(work: Sequence[Work]) -> list[Work]:
    """By kind, and the most recent first. What has no time keeps its order."""

    def recency(piece: Work) -> float:
        return times.to_datetime(piece.updated_at).timestamp() if piece.updated_at else 0

    def urgency(piece: Work) -> tuple[bool, bool, int, float]:
        """Begun work that somebody declared comes before what hooks saw of a session."""
        rank = _ORDER.index(piece.kind)
        return rank > _ORDER.index("paused"), piece.run.is_session, rank, -recency(piece)

    return sorted(work, key=urgency)


def _kind(task: Task, *, is_paused: bool, is_before_pause: bool) -> Kind:
    if task.status in ("pending", "completed"):
        return "paused" if is_paused else "next_plan" if task.profile == "plan" else "waiting"
    if task.profile == "plan" and task.source and is_before_pause and not is_paused:
        return "before_pause"
    if task.status != "in_progress":
        return "stopped"
    has_work = task.handoff or task.items or task.done or task.gates_pending or task.halted_by()
    return "idle" if task.is_automatic and not has_work else "in_progress"


def _in_working_order(run: Run, overtaking: Overtaking) -> list[Task]:
    """Plans of phases that the work has gone beyond, and plans that wait for another, last. Begun ones first."""
    tasks = list(run.tasks_in_order())
    phases = {phase: place for place, phase in enumerate(run.phase_order())}
    done = (task for task in tasks if task.status == "completed" and task.phase != QUICK)
    current = (task for task in done if task.phase and not overtaking.roadmaps.of_task(task).is_shipped)
    reached = max((phases[task.phase or ""] for task in current), default=0)
    unfinished = {task.id for task in tasks if not overtaking.is_built(task)}
    places = {task.id: place for place, task in enumerate(tasks)}

    def obstacles(task: Task) -> tuple[bool, bool, int, int]:
        waits = not unfinished.isdisjoint(task.needs)
        worked = task.in_git.worked if task.in_git and (task.in_git.commits or task.status != "pending") else 0
        # Of lists that are under way, and that git cannot tell apart, the last by name is the newest.
        place = -places[task.id] if task.is_list and task.status == "in_progress" else places[task.id]
        return phases.get(task.phase or "", 0) < reached, waits, -worked, place

    return sorted(tasks, key=obstacles)


def standing_pauses(history: History, overtaking: Overtaking) -> dict[str | None, Entry[HandoffRecorded]]:
    """The last pause of each task, and of the run, unless work went on or was handed off after it."""
    paused = [entry for entry in history.events(HandoffRecorded) if entry.event.paused]
    last = {entry.task: entry for entry in sorted(paused, key=lambda entry: times.to_datetime(_when(entry)))}
    return {
        task: pause
        for task, pause in last.items()
        if not any(_follows(entry, pause) for entry in _endings(history) if task in (None, entry.task))
        if not overtaking.has_passed(pause)
    }


def _endings(history: History) -> Iterator[Entry[TaskStatusChanged] | Entry[HandoffRecorded]]:
    yield from (entry for entry in history.events(TaskStatusChanged) if entry.event.status == "completed")
    yield from (entry for entry in history.events(HandoffRecorded) if entry.source is None and not entry.event.paused)


def _follows(entry: Entry[TaskStatusChanged] | Entry[HandoffRecorded], pause: Entry[HandoffRecorded]) -> bool:
    """By the times that they state. Where those cannot tell, by which the log learnt of first."""
    if entry.occurred_at and pause.occurred_at:
        if times.is_later(entry.occurred_at, pause.occurred_at):
            return True
        if times.is_later(pause.occurred_at, entry.occurred_at):
            return False
    return entry.order > pause.order


def _when(entry: Entry[HandoffRecorded]) -> str:
    return entry.occurred_at or entry.recorded_at
