"""A task's life: declared, started, worked through in batches, and ended."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from batonlog.domain.commands import FinishTask, StartTask, StopTask
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import BatchCompleted, Event, GateEvaluated, GateWaived, TaskDeclared, TaskStatusChanged
from batonlog.domain.evolve import apply_gate
from batonlog.domain.results import ItemResult
from batonlog.domain.rules import declarations, phases
from batonlog.domain.rules.batches import judged, known_names, require_declared
from batonlog.domain.state import WHOLE, Run, Task
from batonlog.domain.values import Verdict
from batonlog.domain.wording import listed


def declare(run: Run, task: Task, declaration: TaskDeclared) -> list[Event]:
    """Saying again what is already declared records nothing."""
    declaration = declarations.completed(run, task, declaration)
    if task.id in run.tasks and not declarations.amends(task, declaration):
        return []
    if declaration.phase not in (None, task.phase):
        phases.require_open(run, declaration.phase)
    return [declaration]


def start(run: Run, task: Task, command: StartTask) -> list[Event]:
    """Starting claims a task, so two agents cannot both have it."""
    if task.status == "completed" and command.resume:
        return []
    if task.status == "in_progress" and not command.resume:
        raise Refused(f"{task.id} is already in progress", hint="if it is yours, carry on with --resume")
    declaration = command.declaration or TaskDeclared()
    declared = declare(run, task, declaration)
    if task.status == "in_progress":
        return declared
    phase = declaration.phase or task.phase
    phases.require_open(run, phase)
    needs = task.needs if declaration.needs is None else declaration.needs
    if phases.is_planned(run) and (awaited := phases.awaited(run, phase, needs)):
        raise Refused(
            f"{task.id} cannot start yet: {listed(awaited)}",
            hint="`batonlog ready` lists the tasks that can",
            in_python="`run.ready()` lists the tasks that can",
        )
    started = TaskStatusChanged(
        status="in_progress", attempt=task.attempt + 1, automatic=command.automatic, code=command.code
    )
    return [*declared, started]


def complete_batch(run: Run, task: Task, items: Sequence[ItemResult]) -> BatchCompleted:
    """An item is completed once; to redo it, retract its batch."""
    given = [item.name for item in items]
    if (names := known_names(task, given)) != given:
        items = [item.model_copy(update={"name": name}) for item, name in zip(items, names, strict=True)]
    if not names:
        raise BadInput(
            "a batch needs at least one item", hint="name the items, or give --results", in_python="name the items"
        )
    _require_in_progress(task)
    if len(set(names)) < len(names):
        raise Refused(f"the batch names {listed(name for name, times in Counter(names).items() if times > 1)} twice")
    if repeated := [name for name in names if name in task.done]:
        raise Refused(
            f"{task.id} has already completed {listed(repeated)}",
            hint="`batonlog resume` lists the rest",
            in_python="`task.batches()` gives the rest",
        )
    require_declared(task, names)
    if any(item.score is not None or item.scores or item.details for item in items):
        policy = run.policy(task)
        items = [judged(item, policy) for item in items]
    return BatchCompleted(number=task.batches + 1, items=tuple(items))


def open_work(task: Task) -> list[str]:
    """What keeps a task from finishing, in words. Work that fail-fast ended is not open."""
    if task.halted_by():
        return []
    items = [item for item in task.pending if not task.halted_by(item)]
    gates = task.gates_pending
    return [
        *(["its imported list of items has a gap"] if task.elided else []),
        *([f"items {listed(items)} are open" if items[1:] else f"item {items[0]} is open"] if items else []),
        *(
            [f"gates {listed(gates)} have no result" if gates[1:] else f"gate {gates[0]} has no result"]
            if gates
            else []
        ),
    ]


def finish(task: Task, command: FinishTask) -> TaskStatusChanged:
    """Work that was left open is not passed, so forcing a finish caps the verdict at WARN."""
    _require_in_progress(task)
    if command.force is not None and not command.force.strip():
        raise BadInput("forcing a finish needs a reason")
    left = open_work(task)
    if left and not command.force:
        way = "declare its items again" if task.elided else "do the rest"
        how = f" with `batonlog task add {task.id} --items-from FILE`" if task.elided else ""
        raise Refused(
            f"{task.id} cannot finish: {' and '.join(left)}",
            hint=f"{way}{how}, or give --force REASON",
            in_python=f"{way}, or call `task.finish(force=reason)`",
        )
    return TaskStatusChanged(
        status="completed",
        attempt=task.attempt,
        reason=command.force if left else None,
        forced=bool(left),
        verdict=final_verdict(task, forced=bool(left)),
        score=task.score_so_far(),
        code=command.code,
        reading=command.reading,
    )


def stop(task: Task, command: StopTask) -> TaskStatusChanged:
    if not command.reason.strip():
        raise BadInput(f"a {command.status} task needs a reason")
    if task.ending or task.status == command.status:
        raise Refused(f"{task.id} is already {task.status}", **_how_to_start(task))
    return TaskStatusChanged(
        status=command.status,
        attempt=task.attempt,
        reason=command.reason,
        interrupted=command.interrupted,
        verdict=task.verdict_so_far(),
        score=task.score_so_far(),
    )


def with_new_verdict(task: Task, results: Sequence[GateEvaluated | GateWaived]) -> list[Event]:
    """A gate that is tried or waived after its task ended changes the verdict, and an event says so."""
    if task.ending is None:
        return list(results)
    after = replace(task, gates={gate: dict(subjects) for gate, subjects in task.gates.items()})
    for event in results:
        apply_gate(after.gates, event.item or WHOLE, event, position=0)
    restated = ending_again(after, task.ending)
    return list(results) if restated == task.ending else [*results, restated]


def ending_again(task: Task, ending: TaskStatusChanged) -> TaskStatusChanged:
    """The same ending, with the verdict and the score that the task's results give now."""
    return ending.model_copy(update={"verdict": verdict_again(task), "score": task.score_so_far()})


def verdict_again(task: Task) -> Verdict | None:
    """Of a task that has ended. Work that fail-fast excused is open once nothing halts, and open work never passes."""
    if task.status == "failed":
        return task.verdict_so_far()
    return final_verdict(task, forced=bool(task.last_change and task.last_change.forced) or bool(open_work(task)))


def final_verdict(task: Task, *, forced: bool) -> Verdict | None:
    verdict = task.verdict_so_far()
    has_gaps = forced or task.gates_pending or any(gate not in task.gates for gate in task.declared_gates)
    return "WARN" if verdict == "PASS" and has_gaps else verdict


def _require_in_progress(task: Task) -> None:
    if task.status != "in_progress":
        raise Refused(f"{task.id} is {task.status}, not in progress", **_how_to_start(task))


def _how_to_start(task: Task) -> dict[str, str]:
    begins, again = (
        "begins its next attempt" if task.attempt else "begins it",
        ", again=True" * (task.status == "completed"),
    )
    return {
        "hint": f"`batonlog task start {task.id}` {begins}",
        "in_python": f"`run.task({task.id!r}{again})` {begins}",
    }
