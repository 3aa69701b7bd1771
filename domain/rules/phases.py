"""The order of phases, what closing one demands, and the conflicts that stand in its way."""

import operator
from collections.abc import Iterable
from typing import NamedTuple

from batonlog.domain.addressing import named_task
from batonlog.domain.commands import ClosePhase
from batonlog.domain.conflicts import conflicts_in, conflicts_of, conflicts_of_phase
from batonlog.domain.errors import BadInput, Refused, listed
from batonlog.domain.events import ConflictRecorded, Criterion, CriterionResult, FilesChanged, PhaseClosed, PlannedPhase
from batonlog.domain.naming import natural_order, plain_phase
from batonlog.domain.paths import relative_path
from batonlog.domain.state import Attempt, Phase, Run, Task, gate_status

_OPERATORS = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "==": operator.eq,
    "!=": operator.ne,
}


class Demand(NamedTuple):
    """One criterion for closing a phase."""

    name: str
    shortfall: str | None
    """None when it is met."""


def is_planned(run: Run) -> bool:
    return bool(run.start and run.start.plan)


def require_known(run: Run, phase: str) -> Phase:
    if phase not in run.phases:
        if any(planned.id == phase for planned in _planned_phases(run)):
            return Phase()  # Its tasks have all moved to other phases.
        known = [name for name in run.phase_order() if name]
        raise BadInput(f"run {run.id} has no phase {phase}", hint=f"it has {listed(known)}" if known else None)
    return run.phases[phase]


def require_open(run: Run, phase: str | None) -> None:
    if phase in run.phases and run.phases[phase].closure:
        raise Refused(f"phase {phase} is closed", hint="use a later phase, or retract the event that closed it")


def earlier_phases(run: Run, phase: str | None) -> list[str]:
    """In the plan's order or, for a phase that no plan places, in the order of their names."""
    planned = [planned.id for planned in _planned_phases(run)]
    if phase in planned:
        return planned[: planned.index(phase)]
    known = dict.fromkeys([*planned, *run.phase_order()])
    return [name for name in known if phase and natural_order(name) < natural_order(phase)]


def awaited(run: Run, phase: str | None, needs: Iterable[str]) -> list[str]:
    """What a task of this phase, with these needs, is waiting for, in words. Only a plan's phases must close."""
    planned = {planned.id for planned in _planned_phases(run)}
    earlier = [name for name in earlier_phases(run, phase) if name in planned] if planned else []
    return [
        *(
            f"{name} is not {'completed' if name in run.tasks else 'declared'}"
            for name in needs
            if name not in run.tasks or run.tasks[name].status != "completed"
        ),
        *(f"phase {name} is not closed" for name in earlier if not (name in run.phases and run.phases[name].closure)),
    ]


def obstacles(run: Run, task: Task) -> list[str]:
    """Why a task that is not running or completed should not start now, in words."""
    if run.finish:
        return [f"run {run.id} is {run.status}"]
    if task.phase in run.phases and run.phases[task.phase].closure:
        return [f"phase {task.phase} is closed"]
    return awaited(run, task.phase, task.needs)


def demands(run: Run, phase: str) -> list[Demand]:
    gates, tasks = require_known(run, phase).gates, run.tasks_of(phase)
    unfinished = [f"{task.id} is {task.status}" for task in tasks if task.status != "completed"]
    failed = [f"{gate} is FAIL" for gate in gates if gate_status(gates[gate]) == "FAIL"]
    failed += [f"{gate} of {t.id} is FAIL" for t in tasks for gate in t.gates if gate_status(t.gates[gate]) == "FAIL"]
    unresolved = [f"{conflict.file} is open" for conflict in conflicts_of_phase(run, phase) if not conflict.resolution]
    criteria = [criterion for planned in _planned_phases(run) if planned.id == phase for criterion in planned.criteria]
    return [
        Demand("tasks", listed(unfinished) or None),
        Demand("gates", listed(failed) or None),
        Demand("conflicts", listed(unresolved) or None),
        *(Demand(str(criterion), _shortfall(criterion, tasks)) for criterion in criteria),
    ]


def close(run: Run, command: ClosePhase) -> PhaseClosed:
    """A metric's criterion is waived by the metric's name or by its whole text."""
    phase = plain_phase(command.phase)
    if require_known(run, phase).closure:
        raise Refused(f"phase {phase} is already closed")
    if command.waive and not (command.reason or "").strip():
        raise BadInput("a waiver needs a reason", hint="give --reason")
    demanded = demands(run, phase)
    if unknown := [word for word in command.waive if not any(_names(word, demand) for demand in demanded)]:
        raise BadInput(
            f"phase {phase} has no criterion {listed(unknown)}", hint=f"it has {listed(d.name for d in demanded)}"
        )
    if unmet := [d for d in demanded if d.shortfall and not any(_names(word, d) for word in command.waive)]:
        raise Refused(
            f"phase {phase} cannot close: " + "; ".join(f"{demand.name} ({demand.shortfall})" for demand in unmet),
            hint="meet each, or give --waive CRITERION --reason TEXT",
        )
    results = [
        CriterionResult(name=d.name, outcome="waived" if d.shortfall else "met", detail=d.shortfall) for d in demanded
    ]
    return PhaseClosed(phase=phase, criteria=tuple(results), reason=command.reason)


def declare_conflict(run: Run, task: Task, conflict: ConflictRecorded) -> ConflictRecorded:
    tasks = tuple(dict.fromkeys([task.id, *(named_task(run, name) for name in conflict.tasks)]))
    if len(tasks) < 2:
        raise BadInput("a conflict needs another task", hint="name it with --with")
    return conflict.model_copy(update={"tasks": tasks})


def reopened_conflicts(run: Run, task: Task, changed: FilesChanged) -> list[ConflictRecorded]:
    """A resolution settles what had happened. If the same tasks clash in a later attempt, an event opens it again."""
    if not (run.conflicts and task.attempts):
        return []
    attempt = task.attempts[-1]
    paths = {relative_path(path, run.root) for path in (*changed.created, *changed.modified, *changed.deleted)}
    reopened = []
    for file, names, resolution, _ in conflicts_of(run, task):
        if resolution and file in paths and attempt not in _attempts_on(task, file):
            others = (run.tasks[name] for name in names if name != task.id and name in run.tasks)
            if rivals := [other.id for other in others if any(map(attempt.overlaps, _attempts_on(other, file)))]:
                reopened.append(ConflictRecorded(file=file, tasks=(task.id, *rivals)))
    return reopened


def resolve_conflict(run: Run, resolution: ConflictRecorded) -> ConflictRecorded:
    """A resolution names the tasks that it settles, so one that joins the conflict later opens it again.

    It settles the open conflicts over the file or, if there are none, rewords the last word on the others.
    """
    file, conflicts = relative_path(resolution.file, run.root), conflicts_in(run)
    over_file = [conflict for conflict in conflicts if conflict.file == file]
    meant = [conflict for conflict in over_file if not conflict.resolution] or over_file
    tasks = [name for conflict in meant for name in conflict.tasks]
    if not tasks:
        others = [conflict.file for conflict in conflicts if not conflict.resolution]
        raise Refused(f"there is no conflict over {file}", hint=f"open: {listed(others)}" if others else None)
    return resolution.model_copy(update={"file": file, "tasks": tuple(tasks)})


def _attempts_on(task: Task, file: str) -> list[Attempt]:
    numbers = task.files[file].attempts if file in task.files else []
    return [attempt for attempt in task.attempts if attempt.number in numbers]


def _planned_phases(run: Run) -> tuple[PlannedPhase, ...]:
    return run.start.plan.phases if run.start and run.start.plan else ()


def _names(word: str, demand: Demand) -> bool:
    return word.replace(" ", "") in (demand.name.replace(" ", ""), demand.name.rsplit(" ", 2)[0])


def _shortfall(criterion: Criterion, tasks: list[Task]) -> str | None:
    """Percentages cannot be added up, so every task that reports the metric must meet the bound."""
    reported = {task.id: task.metrics[criterion.metric] for task in tasks if criterion.metric in task.metrics}
    if not reported:
        return "no task reports it"
    holds = _OPERATORS[criterion.operator]
    return (
        listed(f"{name} has {value}" for name, value in reported.items() if not holds(value, criterion.value)) or None
    )
