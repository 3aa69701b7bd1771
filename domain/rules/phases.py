"""The order of phases, and what closing one demands."""

import operator
from collections.abc import Iterable
from typing import NamedTuple

from batonlog.domain.commands import ClosePhase
from batonlog.domain.conflicts import conflicts_of_phase
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import Criterion, CriterionResult, PhaseClosed
from batonlog.domain.state import Phase, Run, Task, gate_status
from batonlog.domain.wording import listed, natural_order, plain_phase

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
        if phase in run.planned_phases:
            return Phase()  # Its tasks have all moved to other phases.
        known = [name for name in run.phase_order() if name]
        raise BadInput(f"run {run.id} has no phase {phase}", hint=f"it has {listed(known)}" if known else None)
    return run.phases[phase]


def require_open(run: Run, phase: str | None) -> None:
    if phase in run.phases and run.phases[phase].closure:
        raise Refused(f"phase {phase} is closed", hint="use a later phase, or retract the event that closed it")


def earlier_phases(run: Run, phase: str | None) -> list[str]:
    """In the plan's order or, for a phase that no plan places, in the order of their names."""
    planned = list(run.planned_phases)
    if phase in planned:
        return planned[: planned.index(phase)]
    known = dict.fromkeys([*planned, *run.phase_order()])
    return [name for name in known if phase and natural_order(name) < natural_order(phase)]


def awaited(run: Run, phase: str | None, needs: Iterable[str]) -> list[str]:
    """What a task of this phase, with these needs, is waiting for, in words. Only a plan's phases must close."""
    planned = run.planned_phases
    earlier = [name for name in earlier_phases(run, phase) if name in planned] if planned else []
    return [
        *(
            f"{name} is not {'completed' if name in run.tasks else 'declared'}"
            for name in needs
            if name not in run.tasks or not (run.tasks[name].status == "completed" or run.tasks[name].is_dropped)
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
    unfinished = [f"{_described(task)} is {task.status}" for task in tasks if task.status != "completed"]
    failed = [f"{gate} is FAIL" for gate in gates if gate_status(gates[gate]) == "FAIL"]
    failed += [f"{gate} of {t.id} is FAIL" for t in tasks for gate in t.gates if gate_status(t.gates[gate]) == "FAIL"]
    unresolved = [f"{conflict.file} is open" for conflict in conflicts_of_phase(run, phase) if not conflict.resolution]
    criteria = planned.criteria if (planned := run.planned_phases.get(phase)) else ()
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
        raise BadInput("a waiver needs a reason", hint="give --reason", in_python="give `reason`")
    demanded = demands(run, phase)
    if unknown := [word for word in command.waive if not any(_is_named(word, demand) for demand in demanded)]:
        raise BadInput(
            f"phase {phase} has no criterion {listed(unknown)}", hint=f"it has {listed(d.name for d in demanded)}"
        )
    if unmet := [d for d in demanded if d.shortfall and not any(_is_named(word, d) for word in command.waive)]:
        raise Refused(
            f"phase {phase} cannot close: " + "; ".join(f"{demand.name} ({demand.shortfall})" for demand in unmet),
            hint="meet each, or give --waive CRITERION --reason TEXT",
            in_python="meet each, or give `waive` and `reason`",
        )
    results = [
        CriterionResult(name=d.name, outcome="waived" if d.shortfall else "met", detail=d.shortfall) for d in demanded
    ]
    return PhaseClosed(phase=phase, criteria=tuple(results), reason=command.reason)


def _described(task: Task) -> str:
    """A saved plan's id may be only a hash of its title."""
    return f"the saved plan {task.id} ({task.title})" if task.profile == "plan" and not task.folder else task.id


def _is_named(word: str, demand: Demand) -> bool:
    return word.replace(" ", "") in (demand.name.replace(" ", ""), demand.name.rsplit(" ", 2)[0])


def _shortfall(criterion: Criterion, tasks: list[Task]) -> str | None:
    """Percentages cannot be added up, so every task that reports the metric must meet the bound."""
    reported = {task.id: task.metrics[criterion.metric] for task in tasks if criterion.metric in task.metrics}
    if not reported:
        return "no task reports it"
    holds = _OPERATORS[criterion.operator]
    short = [f"{name} has {value}" for name, value in reported.items() if not holds(value, criterion.value)]
    return listed(short) or None
