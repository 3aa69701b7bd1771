"""Where a write goes: its run, its task, and what must start by itself to hold it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from batonlog.domain import addressing
from batonlog.domain import commands as c
from batonlog.domain.addressing import Runs
from batonlog.domain.errors import BadInput
from batonlog.domain.events import RunKind, RunStarted, TaskDeclared
from batonlog.domain.evolve import IMPORTED_PROGRESS
from batonlog.domain.run_catalogs import Listing
from batonlog.domain.state import Run, Task


class Target(NamedTuple):
    """Where a write should go, as far as the caller said."""

    run: str | None = None
    task: str | None = None
    key: str | None = None
    occurred_at: str | None = None
    run_is_ambient: bool = False
    """The run's name comes from the environment, as a CI job's does, so an unknown one is not a typing mistake."""
    attempt: int | None = None
    """The attempt that the writer took up. Once that is taken over, the writer is refused."""
    is_claimed: bool = False
    """The writer had that attempt to itself, and has no part in any other."""
    keyed_settings: Mapping[str, Any] | None = None
    """What the key stands for in place of the declared settings, some of which were interpreted from a file."""


class Addressed(NamedTuple):
    """A command whose run and task are known."""

    run: str
    task: str | None
    command: c.Command


class Destination(NamedTuple):
    """Where a write goes, and what must be recorded before it."""

    run: str
    task: str | None
    preparations: list[Addressed]


def destination(runs: Runs, target: Target, command: c.Command, new_run_id: Callable[[], str]) -> Destination:
    if isinstance(command, c.StartRun):
        return Destination(target.run or new_run_id(), None, [])
    run = _existing_run(runs, target, command)
    preparations: list[Addressed] = []
    if run is None:
        run = runs.run(target.run or new_run_id())
        preparations.append(_starting(run.id, "explicit" if target.run else "implicit"))
    if not c.is_for_a_task(command):
        return Destination(run.id, None, preparations)
    if not run.tasks and addressing.can_begin_work(command):
        task = target.task or addressing.MAIN_TASK
        start = c.StartTask(automatic=True, code=command.code if isinstance(command, c.RecordGate) else None)
        return Destination(run.id, task, [*preparations, Addressed(run.id, task, start)])
    task = addressing.task_for(run, command, target.task)
    if isinstance(command, c.StartTask) and not target.run and _begins_next_run(run, task, command):
        return _next_run(runs, run, run.tasks[task], command, new_run_id)
    return Destination(run.id, task, preparations)


def _starting(run: str, kind: RunKind) -> Addressed:
    return Addressed(run, None, c.StartRun(RunStarted(kind=kind)))


def _existing_run(runs: Runs, target: Target, command: c.Command) -> Run | None:
    """None if one should start. An unknown name starts one only where it is unlikely to be a typing mistake."""
    if target.run and (named := runs.run(target.run)).position:
        return named
    catalog, creates, begins = runs.open_catalog, addressing.creates_task(command), addressing.can_begin_work(command)
    if target.run:
        may_start = creates or (begins and (target.run_is_ambient or not catalog.where(_is_live)))
        if may_start and target.run not in addressing.RELATIVE_NAMES:
            return None
        return runs.run(addressing.named_run(runs.catalog, target.run))
    run = addressing.run_for(runs, command, target.task)
    if run or creates or (begins and not (target.task and catalog.where(_is_work))):
        return run
    if target.task:
        raise BadInput(f"no open run has a task {target.task}", hint=f"`batonlog task start {target.task}` starts it")
    if c.is_for_a_task(command):
        raise BadInput("no task is in progress", hint="`batonlog task start ID` starts one")
    raise BadInput("no run is open", hint="`batonlog run list` shows the runs, and --run names one")


def _is_work(run: str, listing: Listing) -> bool:
    return not listing.is_session


def _is_live(run: str, listing: Listing) -> bool:
    return _is_work(run, listing) and listing.kind != "imported"


def _begins_next_run(run: Run, task: str, command: c.StartTask) -> bool:
    """Starting a completed task again ends a run that nobody started, unless it has work left or is a planning tree."""
    if run.kind == "explicit" or command.resume or task not in run.tasks or run.tasks[task].status != "completed":
        return False
    has_work_left = addressing.at_work(run) or any(other.status == "pending" for other in run.tasks.values())
    return not (has_work_left or run.tasks[task].folder)


def _next_run(runs: Runs, ended: Run, task: Task, command: c.StartTask, new_run_id: Callable[[], str]) -> Destination:
    preparations = [Addressed(ended.id, None, c.FinishRun())]
    others = (name for name in runs.open_catalog.where(_is_work) if name != ended.id)
    implicit = [name for name in others if runs.open_catalog.runs[name].kind == "implicit"]
    run = implicit[-1] if implicit else new_run_id()
    if not implicit:
        preparations.append(_starting(run, "implicit"))
    if command.declaration in (None, TaskDeclared()):
        preparations.append(Addressed(run, task.id, c.DeclareTask(_as_before(task))))
    return Destination(run, task.id, preparations)


def _as_before(task: Task) -> TaskDeclared:
    return TaskDeclared(
        phase=task.phase,
        title=task.title,
        agent=task.agent,
        profile=task.profile,
        items=None if task.elided else tuple(task.items) or None,
        gates=tuple(task.declared_gates) or None,
        settings={name: value for name, value in task.settings.items() if name not in IMPORTED_PROGRESS} or None,
    )
