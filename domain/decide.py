"""From a command to the events that it gives. No events means that there was nothing to do."""

from collections.abc import Iterator

from batonlog.domain import commands as c
from batonlog.domain import scoring
from batonlog.domain.addressing import require_open
from batonlog.domain.errors import BadInput
from batonlog.domain.events import BatchCompleted, Event, Fact, FilesChanged, TaskDeclared
from batonlog.domain.policy import Policy
from batonlog.domain.results import PARTS, ItemResult
from batonlog.domain.rules import gates, phases, resolving, runs, tasks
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


def cautions(event: Event, run: Run, task_id: str) -> Iterator[str]:
    """`run` includes the event."""
    if isinstance(event, TaskDeclared) and (event.phase or event.profile):
        task = run.tasks[task_id]
        if task.profile == "agent" and task.phase not in ("2", "3", "4"):
            yield f"the original agent schema has only phases 2 to 4, so a strict reader may refuse phase {task.phase}"
    elif isinstance(event, BatchCompleted) and any(item.status or item.details for item in event.items):
        policy = run.policy(run.tasks[task_id])
        if flattered := [item.name for item in event.items if _is_flattered(item, policy)]:
            yield f"the status given for {listed(flattered)} is better than the scores; it stands, and `audit` shows it"
        if unknown := {key: None for item in event.items for key in item.details or () if key.endswith("_score")}:
            yield f"{listed(unknown)} has no weight; the parts are {', '.join(f'{part}_score' for part in PARTS)}"


def _is_flattered(item: ItemResult, policy: Policy) -> bool:
    implied = scoring.judge_item(item.model_copy(update={"status": None}), policy).status
    return item.status == "PASS" and implied in ("WARN", "FAIL")
