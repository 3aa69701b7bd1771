"""What a new run takes from the run that it forks. Gate results are left out, as they ran on older code."""

from collections.abc import Collection, Iterator

from batonlog.domain import events as e
from batonlog.domain.events import Fact
from batonlog.domain.evolve import IMPORTED_PROGRESS
from batonlog.domain.results import ItemResult
from batonlog.domain.rules.phases import earlier_phases
from batonlog.domain.state import WHOLE, Run, Task, gate_status


def has_passed(run: Run, task: Task) -> bool:
    """It is completed with nothing against it, from its own gates or from its phase's."""
    of_phase = run.phases[task.phase or WHOLE].gates.values()
    return (
        task.status == "completed"
        and {task.verdict, task.verdict_so_far()} <= {"PASS", None}
        and not (task.ending and task.ending.forced)
        and all(
            gate_status({at: last for at, last in gate.items() if at in (task.folder, WHOLE)}) != "FAIL"
            for gate in of_phase
        )
    )


def inheritance(origin: Run, carried: Collection[str]) -> Iterator[Fact]:
    """Every task as it was declared, the ending of those that are `carried`, and the phases that stay closed."""
    for task in origin.tasks_in_order():
        yield Fact(_declaration(task), task.id)
        if task.id in carried:
            yield from (Fact(event, task.id) for event in _carried(origin, task))
    whole = {
        name: phase.closure
        for name, phase in origin.phases.items()
        if phase.closure and all(task.id in carried for task in origin.tasks_of(name))
    }
    for name, closure in whole.items():
        if all(earlier in whole for earlier in earlier_phases(origin, name) if earlier in origin.planned_phases):
            reason = ": ".join(filter(None, [f"carried over from run {origin.id}", closure.reason]))
            yield Fact(closure.model_copy(update={"reason": reason}))


def _declaration(task: Task) -> e.TaskDeclared:
    return e.TaskDeclared(
        phase=task.phase,
        title=task.title,
        agent=task.agent,
        profile=task.profile,
        items=tuple(task.items) or None,
        elided=task.elided,
        gates=tuple(task.declared_gates) or None,
        needs=tuple(task.needs) or None,
        settings={name: value for name, value in task.settings.items() if name not in IMPORTED_PROGRESS} or None,
        folder=task.folder,
        wave=task.wave,
    )


def _carried(origin: Run, task: Task) -> Iterator[e.Event]:
    """The task's ending, after what later tasks and the phase's criteria need: items, metrics, decisions, handoff."""
    if task.done:
        yield e.BatchCompleted(items=tuple(ItemResult(name=name) for name in task.done))
    if task.metrics:
        yield e.MetricsRecorded(metrics=dict(task.metrics))
    yield from (e.NoteRecorded(kind="decision", text=text) for text in task.decisions)
    if task.handoff:
        said = {"notes": task.handoff_notes, "next_steps": tuple(task.next_steps), "paused": False}
        yield task.handoff.model_copy(update=said)
    done_in = task.carried_from or origin.id
    yield e.TaskStatusChanged(
        status="completed",
        reason=f"carried over from run {done_in}",
        verdict=task.verdict,
        score=task.score,
        carried_from=done_in,
    )
