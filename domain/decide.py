"""From a command to the events that it gives. No events means that there was nothing to do."""

import re
from collections.abc import Iterator
from functools import partial

from batonlog.domain import commands as c
from batonlog.domain import scoring
from batonlog.domain.addressing import require_open
from batonlog.domain.errors import BadInput
from batonlog.domain.events import (
    BatchCompleted,
    Event,
    Fact,
    FilesChanged,
    RunStarted,
    TaskDeclared,
    TaskStatusChanged,
)
from batonlog.domain.policy import POLICY_SETTINGS, Policy
from batonlog.domain.results import PARTS, ItemResult
from batonlog.domain.rules import batches, gates, phases, resolving, runs, tasks
from batonlog.domain.state import Run, Task
from batonlog.domain.wording import listed


def decide(command: c.Command, run: Run, task_id: str | None = None) -> list[Fact]:
    """Raises Refused when a rule says no, and BadInput when the command cannot be meant. Changes nothing."""
    if isinstance(command, c.StartRun):
        return runs.start(run, command.start)
    require_open(run)
    if not c.is_for_a_task(command):
        return _decide_for_run(command, run)
    if task_id is None:
        raise BadInput("no task was named", hint="name one with --task")
    if task_id not in run.tasks and not isinstance(command, c.DeclareTask | c.StartTask):
        known = f"it has {listed(run.tasks)}" if run.tasks else f"`batonlog task start {task_id}` starts it"
        raise BadInput(f"run {run.id} has no task {task_id}", hint=known)
    task = run.tasks.get(task_id) or Task(task_id)
    return [Fact(event, task_id) for event in _decide_for_task(command, run, task)]


def _decide_for_run(command: c.Command, run: Run) -> list[Fact]:
    match command:
        case c.FinishRun():
            return runs.finish(run, command)
        case c.ClosePhase():
            return [Fact(phases.close(run, command))]
        case c.RecordGate():
            return [Fact(gates.record_for_phase(run, command))]
        case c.WaiveGate():
            return [Fact(gates.waive_for_phase(run, command.waiver))]
        case c.RecordConflict():
            return [Fact(resolving.resolve(run, command.conflict))]
    raise TypeError(f"{type(command).__name__} is not a command for a run")


def _decide_for_task(command: c.Command, run: Run, task: Task) -> list[Event]:
    match command:
        case c.Record(event=FilesChanged() as changed):
            return [changed, *resolving.reopened_by(run, task, changed)]
        case c.Record():
            return [command.event]
        case c.CompleteBatch():
            return [tasks.complete_batch(run, task, command.items)]
        case c.RecordGate():
            return tasks.with_new_verdict(task, gates.record(run, task, command))
        case c.WaiveGate():
            return tasks.with_new_verdict(task, [gates.waive(task, command.waiver)])
        case c.DeclareTask():
            return tasks.declare(run, task, command.declaration)
        case c.StartTask():
            return tasks.start(run, task, command)
        case c.FinishTask():
            return [tasks.finish(task, command)]
        case c.StopTask():
            return [tasks.stop(task, command)]
        case c.RecordConflict():
            return [resolving.declare(run, task, command.conflict)]
    raise TypeError(f"{type(command).__name__} is not a command for a task")


def cautions(event: Event, run: Run, task_id: str | None) -> Iterator[str]:
    """Warnings about what the rules allow, but is probably a mistake. `run` includes the event."""
    if isinstance(event, TaskDeclared | RunStarted):
        ours = {name.replace("_", ""): name for name in POLICY_SETTINGS}
        for name in (event.settings or {}).keys() - POLICY_SETTINGS:
            if meant := ours.get(re.sub(r"[\W_]", "", name.lower())):
                yield f"{name} is kept as a setting of your own, and changes nothing; did you mean {meant}?"
    if task_id is None:
        return
    task = run.tasks[task_id]
    if isinstance(event, TaskDeclared):
        if (event.phase or event.profile) and task.profile == "agent" and task.phase not in ("2", "3", "4"):
            yield f"a tool that checks the files in progress/ strictly may refuse phase {task.phase}, and want 2 to 4"
        if event.needs and (circle := _circle_through(run, task_id)):
            yield f"the needs form a cycle, so none of these tasks will be ready: {' needs '.join(circle)}"
    elif isinstance(event, BatchCompleted) and any(item.status or item.details or item.scores for item in event.items):
        yield from _batch_cautions(event, run.policy(task))
    elif isinstance(event, TaskStatusChanged) and event.status == "completed" and (other := _sharing_report(run, task)):
        yield f"the final report of {task_id} replaces that of {other}; give each task a file_key of its own"


def _circle_through(run: Run, task_id: str) -> list[str]:
    """The shortest chain of needs from a task back to itself, if there is one."""
    needed_by, reached = {task_id: task_id}, [task_id]
    for name in reached:
        for need in run.tasks[name].needs if name in run.tasks else ():
            if need == task_id:
                chain = [need, name]
                while chain[-1] != task_id:
                    chain.append(needed_by[chain[-1]])
                return chain[::-1]
            if need not in needed_by:
                needed_by[need] = name
                reached.append(need)
    return []


def _sharing_report(run: Run, task: Task) -> str | None:
    """A completed compliance task whose settings give its report the same path as this one's."""
    path = partial(run.report_named_by, default="{file_key}")
    if task.profile != "compliance" or {"file_key", "output_file"}.isdisjoint(run.settings | task.settings):
        return None
    others = (run.tasks[name] for name in run.profiles["compliance"] if name != task.id)
    return next((other.id for other in others if other.status == "completed" and path(other) == path(task)), None)


def _batch_cautions(batch: BatchCompleted, policy: Policy) -> Iterator[str]:
    if flattered := [item.name for item in batch.items if _is_flattered(item, policy)]:
        yield f"the status given for {listed(flattered)} is better than the scores; it stands, and `audit` shows it"
    if unused := {key: None for item in batch.items for key in batches.unused_keys(item)}:
        parts = ", ".join(f"{part}_score" for part in PARTS)
        yield f"{listed(unused)} has no weight; what counts is status, overall_score, findings and {parts}"


def _is_flattered(item: ItemResult, policy: Policy) -> bool:
    implied = scoring.judge_item(item.model_copy(update={"status": None}), policy).status
    return item.status == "PASS" and implied in ("WARN", "FAIL")
