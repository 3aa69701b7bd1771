"""What a task may declare, and what its profile implies."""

import re
from typing import Any

from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import TaskDeclared
from batonlog.domain.policy import Policy, check_settings
from batonlog.domain.rules.batches import known_names
from batonlog.domain.state import Run, Task

COMPLIANCE_PHASE = "5"
COMPLIANCE_AGENT = "compliance-checker"


def completed(run: Run, task: Task, declaration: TaskDeclared) -> TaskDeclared:
    """The declaration, checked, with its profile's defaults written in."""
    check_settings(declaration.settings or {}, {**run.settings, **task.settings})
    if task.id in (declaration.needs or ()):
        raise BadInput(f"{task.id} cannot need itself")
    if declaration.items and (task.items or task.done):
        declaration = declaration.model_copy(update={"items": tuple(known_names(task, list(declaration.items)))})
    profile = declaration.profile or task.profile
    if profile == "agent":
        _check_agent(run, task, declaration)
    if profile != "compliance":
        return declaration
    defaults: dict[str, Any] = {}
    if declaration.phase is None and task.phase is None:
        defaults["phase"] = COMPLIANCE_PHASE
    if declaration.agent is None and task.agent is None:
        defaults["agent"] = COMPLIANCE_AGENT
    if declaration.gates is None and (not task.declared_gates or "gate_order" in (declaration.settings or {})):
        order = Policy.of(run.settings, task.settings, declaration.settings).gate_order
        defaults["gates"] = [gate.strip() for gate in order.split(",") if gate.strip()]
    return TaskDeclared.parse({**dict(declaration), **defaults})


def amends(task: Task, declaration: TaskDeclared) -> bool:
    lists = {"items": task.items, "gates": task.declared_gates, "needs": task.needs}
    return (
        any(
            getattr(declaration, name) not in (None, getattr(task, name))
            for name in ("phase", "title", "agent", "profile", "folder", "wave")
        )
        or any(getattr(declaration, name) not in (None, tuple(known)) for name, known in lists.items())
        or (declaration.items is not None and declaration.elided != task.elided)
        or any(item not in task.items for item in declaration.more_items)
        or any(task.settings.get(name) != value for name, value in (declaration.settings or {}).items())
    )


def _check_agent(run: Run, task: Task, declaration: TaskDeclared) -> None:
    """An agent's checkpoint is named after its phase and agent id, so it needs both, and to itself."""
    phase = declaration.phase or task.phase
    agent_id = (declaration.settings or {}).get("agent_id", task.agent_id)
    if task.profile == "agent" and (phase, agent_id) == (task.phase, task.agent_id):
        return
    if phase is None:
        raise BadInput(f"the agent task {task.id} needs a phase", hint="give --phase", in_python="give `phase`")
    if not re.fullmatch(r"[\w.-]+", phase):
        raise BadInput(f"phase {phase} cannot be part of a checkpoint file's name", hint="use a number, such as 2")
    if not re.fullmatch(r"[0-9]{3}", agent_id):
        raise BadInput(
            f"an agent id is three digits, and {agent_id} is not",
            hint="name the task like 002, or give --set agent_id=002",
            in_python='name the task like 002, or give settings={"agent_id": "002"}',
        )
    names = run.phases[phase].tasks if phase in run.phases else ()
    for other in (name for name in names if run.agent_ids.get(name, name) == agent_id and name != task.id):
        if run.tasks[other].profile == "agent":
            raise Refused(f"{other} is already agent {agent_id} of phase {phase}")
