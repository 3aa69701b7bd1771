"""What a live command would have refused, and an import or a merge recorded as it stood."""

from collections.abc import Iterator

from batonlog.domain import events as e
from batonlog.domain.rules.phases import is_planned
from batonlog.domain.state import WHOLE, Task
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import Place, Remark, some


def broken_rule(case: Case) -> Iterator[Remark]:
    for task in case.tasks:
        for rule in (_done_twice, _past_a_halt, _too_many_iterations, _before_its_needs):
            yield from rule(case, task)
    yield from _after_the_end(case)


def _done_twice(case: Case, task: Task) -> Iterator[Remark]:
    """Two stores can each let an agent claim a task, or complete an item, and only a merge shows it."""
    claimed: set[int] = set()
    done: set[str] = set()
    for entry in case.entries(task):
        match event := entry.event:
            case e.TaskStatusChanged(status="in_progress") if not entry.source:
                if event.attempt not in claimed:
                    done.clear()
                elif not event.automatic:
                    yield Remark("warning", at(entry), f"Attempt {event.attempt} of {task.id} was started twice.")
                claimed.add(event.attempt)
            case e.BatchCompleted() if not entry.source:
                if again := [item.name for item in event.items if item.name in done]:
                    yield Remark("warning", at(entry), f"Task {task.id} completed {some(again)} twice.", again)
                done.update(item.name for item in event.items)


def _past_a_halt(case: Case, task: Task) -> Iterator[Remark]:
    halt = None
    for gate in task.declared_gates:
        if (last := task.gates.get(gate, {}).get(WHOLE)) is None:
            continue
        if halt and last.status != "SKIPPED" and not last.waiver:
            message = f"Task {task.id} has a result for {gate}, though {halt} had halted it."
            yield Remark("warning", Place(task.id, last.position, last.source), message)
        halt = halt or (gate if last.halts else None)


def _too_many_iterations(case: Case, task: Task) -> Iterator[Remark]:
    for entry in case.events(task, e.GateEvaluated)[::-1]:
        if entry.event.gate == "visual" and entry.source:
            taken, allowed = (entry.event.details or {}).get("iterations"), case.run.policy(task).max_visual_iterations
            if isinstance(taken, int) and taken > allowed:
                message = f"The gate visual of {task.id} took {taken} iterations, where {allowed} are allowed."
                yield Remark("warning", at(entry), message)
            return


def _before_its_needs(case: Case, task: Task) -> Iterator[Remark]:
    """A live task has to wait for the tasks that it needs only in a run with a plan."""
    if task.status != "completed" or not (task.source or is_planned(case.run)):
        return
    needed = [case.run.tasks[name] for name in task.needs if name in case.run.tasks]
    needed = [need for need in needed if not _lacks_only_its_summary(case, need)]
    if waiting := [need.id for need in needed if need.attempt == 0 or (need.status == "failed" and task.source)]:
        message = f"Task {task.id} is completed, though it needs {some(waiting)}, which is not."
        yield Remark("info", case.place_of(task), message, waiting)


def _lacks_only_its_summary(case: Case, task: Task) -> bool:
    overtaken = case.overtaking.of_task(task)
    return bool(overtaken and overtaken.is_built and not overtaken.is_guess and task.status == "pending")


def _after_the_end(case: Case) -> Iterator[Remark]:
    """A session's run is finished again when its transcript adds to it."""
    if case.run.is_session or (finish := next(case.history.events(e.RunFinished), None)) is None:
        return
    work = (e.TaskStatusChanged, e.BatchCompleted, e.GateEvaluated, e.GateWaived)
    later = (entry for entry in case.history.entries if entry.order > finish.order and not entry.source)
    if late := next((entry for entry in later if isinstance(entry.event, work)), None):
        message = (
            f"Work was recorded after the run ended at position {finish.position}, so its verdict leaves that out."
        )
        yield Remark("warning", at(late), message)
