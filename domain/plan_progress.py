"""Saved plans, for the `checkpoint` command. A plan is a task, its steps are items, and a save records what is new."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from hashlib import sha256

from batonlog.domain import commands as c
from batonlog.domain import times
from batonlog.domain.events import FilesChanged, HandoffRecorded, NoteRecorded, TaskDeclared
from batonlog.domain.paths import relative_path
from batonlog.domain.results import ItemResult
from batonlog.domain.state import Run, Task
from batonlog.domain.values import Id, Model, PhaseId, Settings, Text
from batonlog.domain.wording import plain_phase


class Progress(Model):
    """What an agent says of its plan. It may repeat everything each time, or give only what is new."""

    phase: PhaseId
    title: Text
    plan_id: Id | None = None
    plan: tuple[Text, ...] = ()
    completed: tuple[Text, ...] = ()
    current: Text | None = None
    key_context: Text | None = None
    files: tuple[Text, ...] = ()
    decisions: tuple[Text, ...] = ()
    next_steps: tuple[Text, ...] = ()
    settings: Settings | None = None


def new_task_id(progress: Progress) -> str:
    """An id can never be erased, so a title goes into it only as a hash."""
    return f"phase-{progress.phase}/{progress.plan_id or sha256(progress.title.encode()).hexdigest()[:8]}"


def plan_id(task: Task) -> str | None:
    """The id that it was saved with or, for a GSD plan, the stem of its file's name."""
    if "plan_id" in task.settings:
        return str(task.settings["plan_id"])
    return task.id.rpartition("/")[2] if task.folder else None


def is_in_phase(task: Task, phase: str) -> bool:
    """A GSD plan's phase also goes by the name of its folder, as in the plan's own front matter."""
    return plain_phase(phase) in (task.phase, plain_phase(task.folder or "") or None)


def has_id(task: Task, name: str) -> bool:
    """The GSD plan `04-01` is also plan `01`, as in its own front matter."""
    own, number = plan_id(task) or "", plain_phase(name)
    return own == name or (task.folder is not None and plain_phase(own) in (number, f"{task.phase}-{number}"))


def continued_task(run: Run, progress: Progress) -> Task | None:
    """The plan of that phase with the same id, or else the same title. One that a summary completed is left out."""
    if (own := new_task_id(progress)) in run.tasks:
        return run.tasks[own]
    phases = (phase for name, phase in run.phases.items() if f"{progress.phase}-".startswith(f"{name}-"))
    tasks = (run.tasks[name] for phase in phases for name in phase.tasks)
    plans = [task for task in tasks if task.profile == "plan" and is_in_phase(task, progress.phase)]
    plans = [task for task in plans if not (task.source and task.status == "completed")]
    same_id = [task for task in plans if progress.plan_id and has_id(task, progress.plan_id)]
    same_title = [task for task in plans if task.title == progress.title and not (progress.plan_id and plan_id(task))]
    return max(same_id or same_title, key=lambda task: task.clock, default=None)


def in_words_of(task: Task, progress: Progress) -> Progress:
    """With the phase, the id and the steps spelled as the task has them."""
    paused = (*task.pause.done_steps, *task.pause.open_steps) if task.pause else ()
    known = [*task.items, *task.done, *paused]
    plan = tuple(_in_full(step, task.items) for step in _rejoined(progress.plan, known))
    steps = plan or task.items
    spelled: dict[str, object] = {
        "plan": plan,
        "completed": tuple(_in_full(step, steps) for step in _rejoined(progress.completed, known)),
        "current": progress.current and _in_full(progress.current, steps),
    }
    if task.folder:
        spelled |= {"phase": task.phase or progress.phase, "plan_id": progress.plan_id and plan_id(task)}
    return progress.model_copy(update=spelled)


def numbered(progress: Progress) -> Progress:
    """With repeated steps told apart. A step is completed a second time only if the plan lists it twice."""
    completed = tuple(dict.fromkeys(repeats_numbered(progress.completed)))
    plan = tuple(dict.fromkeys(repeats_numbered(progress.plan)))
    known = {*plan, *progress.completed}
    return progress.model_copy(update={"plan": plan, "completed": tuple(step for step in completed if step in known)})


def carried_over(progress: Progress, earlier: Task) -> Progress:
    """`progress`, added to what the same plan had reached in an earlier run that has ended."""
    return progress.model_copy(
        update={
            "plan_id": progress.plan_id or plan_id(earlier),
            "plan": progress.plan or tuple(earlier.items),
            "completed": (*earlier.done, *progress.completed),
            "key_context": progress.key_context or earlier.handoff_notes,
            "files": (*earlier.files, *progress.files),
            "decisions": (*earlier.decisions, *progress.decisions),
            "next_steps": progress.next_steps or tuple(earlier.next_steps),
            "settings": {**earlier.settings, **(progress.settings or {})},
        }
    )


def reopened(progress: Progress, task: Task) -> Progress | None:
    """What the next attempt of a completed plan begins with, or None if `progress` holds no more work.

    If `progress` lists the whole plan, it alone says which steps are done. Otherwise the done steps stay done.
    """
    has_open_steps = not set(progress.plan) <= set(progress.completed)
    has_new_steps = any(step not in task.done for step in progress.completed)
    goes_on = not task.items and progress.current is not None and progress.current not in task.done
    if not (has_open_steps or has_new_steps or goes_on):
        return None
    return progress if progress.plan else progress.model_copy(update={"completed": (*task.done, *progress.completed)})


def declaration(progress: Progress, task: Task) -> TaskDeclared:
    """If the plan only grew, just its new steps are stored. A completed step always stays in the plan."""
    steps = dict.fromkeys(progress.plan or task.items)
    kept = [step for step in task.items if step in steps or step not in task.done]
    if steps:
        steps.update(dict.fromkeys((*task.done, *progress.completed)))
    has_only_grown = bool(task.items) and list(steps)[: len(kept)] == kept
    settings = {**(progress.settings or {}), **({"plan_id": progress.plan_id} if progress.plan_id else {})}
    return TaskDeclared(
        phase=progress.phase,
        title=None if progress.title == task.title else progress.title,
        profile="plan",
        items=None if has_only_grown else tuple(steps) or None,
        more_items=tuple(step for step in steps if step not in task.items) if has_only_grown else (),
        settings={name: value for name, value in settings.items() if task.settings.get(name) != value} or None,
    )


def news(progress: Progress, run: Run, task: Task) -> list[c.Command]:
    """The steps, files and decisions that the task does not have yet."""
    files = tuple(dict.fromkeys(path for path in progress.files if relative_path(path, run.root) not in task.files))
    decided = set(task.decisions)
    decisions = [text for text in dict.fromkeys(progress.decisions) if text not in decided]
    return [
        *_completing(step for step in dict.fromkeys(progress.completed) if step not in task.done),
        *([c.Record(FilesChanged(touched=files))] if files else []),
        *(c.Record(NoteRecorded(kind="decision", text=text)) for text in decisions),
    ]


def handoff(progress: Progress, task: Task) -> HandoffRecorded:
    """Context and next steps stand until others replace them, so they are not repeated."""
    is_open = progress.current is not None and progress.current not in task.done
    return HandoffRecorded(
        notes=None if progress.key_context == task.handoff_notes else progress.key_context,
        next_steps=() if list(progress.next_steps) == task.next_steps else progress.next_steps,
        current_step=progress.current if is_open else first_open_step(task),
    )


def first_open_step(task: Task) -> str | None:
    paused = (task.pause.current_step, *task.pause.open_steps) if task.pause else ()
    return next((step for step in (*paused, *task.pending) if step and step not in task.done), None)


def is_due_to_finish(task: Task) -> bool:
    """Whether every step is done, and no gate is still to run."""
    return task.status == "in_progress" and bool(task.items) and not (task.pending or task.gates_pending)


def completion(task: Task) -> list[c.Command]:
    """Marking a plan complete completes its open steps too, but passes no gate."""
    return [*_completing(task.pending), c.FinishTask(force="the plan was marked complete")]


def is_older(task: Task, age: timedelta, now: datetime) -> bool:
    return now - times.to_datetime(task.updated_at) >= age


def retention(run: Run, task: Task) -> timedelta:
    return timedelta(hours=run.policy(task).plan_retention_hours)


def _completing(steps: Iterable[str]) -> list[c.Command]:
    return [c.CompleteBatch((ItemResult(name=step),)) for step in steps]


def _rejoined(pieces: Sequence[str], known: Iterable[str]) -> Iterator[str]:
    """A list is split at its commas, which also splits a step that has one. Put a known step together again."""
    split = {tuple(filter(None, map(str.strip, step.split(",")))): step for step in known if "," in step}
    sizes = sorted(set(filter(None, map(len, split))), reverse=True)
    start = 0
    while start < len(pieces):
        spans = (tuple(pieces[start : start + size]) for size in sizes)
        span = next((span for span in spans if span in split), (pieces[start],))
        yield split.get(span, span[0])
        start += len(span)


def _in_full(name: str, steps: Collection[str]) -> str:
    """`Task 2` stands for the one step that begins `Task 2:`."""
    is_short = re.fullmatch(r"(?i)(?:task|step) \d+", name) and name not in steps
    meant = [step for step in steps if step.lower().startswith(f"{name.lower()}:")] if is_short else []
    return meant[0] if len(meant) == 1 else name


def repeats_numbered(steps: Iterable[str]) -> Iterator[str]:
    """A task's items are a set, so a second step called `test` becomes `test (2)`."""
    seen: Counter[str] = Counter()
    for step in steps:
        seen[step] += 1
        yield step if seen[step] == 1 else f"{step} ({seen[step]})"
