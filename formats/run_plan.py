"""The TOML file behind `run start --plan`: phases, tasks, needs, criteria and settings."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from typing import Any

from batonlog.domain import wording
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Criterion, Plan, PlannedPhase, TaskDeclared
from batonlog.domain.policy import POLICY_SETTINGS, check_settings
from batonlog.domain.wording import listed
from batonlog.formats import toml
from batonlog.formats.settings import read_number, read_setting

Table = dict[str, Any]

_HANDED_DOWN = ("profile", "gates")
"""Given for a plan or a phase, these hold for each of its tasks that does not say otherwise."""
_COMMON_KEYS = ("id", "name", "title", "description", "settings", "thresholds", *_HANDED_DOWN)
_PLAN_KEYS = (*_COMMON_KEYS, "phases", "phase", "tasks", "task")
_PHASE_KEYS = (*_COMMON_KEYS, "criteria", "tasks", "task")
_TASK_KEYS = (*_COMMON_KEYS, "phase", "agent", "items", "needs", "wave")
_THRESHOLDS = {"pass": "pass_score_threshold", "warn": "warn_score_threshold"}
_FENCED = re.compile(r"\A(\s*+)```(?:toml)?(\n.*\n)```\s*\Z", re.DOTALL)
_CRITERION = re.compile(r"([^<>=!]+)(>=|<=|==|!=|>|<)([^%]+)%?")


def read_plan(text: str, *, place: str) -> Plan:
    document = toml.parse(_FENCED.sub(r"\1\2", text), place=place)
    try:
        plan = _plan(document)
        _check_needs(plan)
    except RecursionError:
        raise BadInput(toml.TOO_DEEP, place=place) from None
    except (ValueError, ArithmeticError) as error:  # TOML allows numbers that are too large to convert.
        raise BadInput(f"holds a value that cannot be read ({error})", place=place) from None
    except BadInput as error:
        cause = f"{error.place}: {error.cause}" if error.place else error.cause
        raise BadInput(cause, place=place, hint=error.hint) from None
    return plan


def _plan(document: Table) -> Plan:
    _check_keys(document, _PLAN_KEYS, "the run plan")
    settings = _settings(document, "the run plan", inherited={})
    phases: dict[str, Table] = {}
    for spelling, table in _members(document, "phase"):
        if (phase := wording.plain_phase(spelling)) in phases:
            raise BadInput(f"phase {phase} is declared twice")
        _check_keys(table, _PHASE_KEYS, f"phase {phase}")
        phases[phase] = table
    tasks = {task: _task(task, table, phases, document, settings) for task, table in _roster(document, phases).items()}
    if not phases and not tasks and not settings:
        raise BadInput("declares nothing", hint="add a [[phases]] or [[tasks]] table")
    planned = [_phase(phase, phases.get(phase, {})) for phase in _phase_order(list(phases), tasks)]
    return Plan.parse({"phases": planned, "tasks": tasks or None, "settings": settings or None})


def _members(parent: Table, noun: str) -> Iterator[tuple[str, Table]]:
    """Phases or tasks by id, from an array of tables or ids, or from a table of tables."""
    for key in (f"{noun}s", noun):
        group = parent.get(key, [])
        if isinstance(group, dict) and all(isinstance(table, dict) for table in group.values()):
            for name, table in group.items():
                if _word(table.get("id", name), f"the id of {noun} {name}") != name:
                    raise BadInput(f"{noun} {name} has another id inside it", hint="remove one")
                yield name, table
            continue
        for member in group if isinstance(group, list) else [group]:
            if not isinstance(member, dict):
                yield _word(member, f"a {noun}"), {}
            elif "id" in member or "name" in member:
                table = dict(member)
                yield _word(table.pop("id" if "id" in table else "name"), f"the id of a {noun}"), table
            else:
                raise BadInput(f"a {noun} has no id", hint='add a line such as id = "2"')


def _roster(document: Table, phases: Mapping[str, Table]) -> dict[str, Table]:
    """Each task's table, with its phase in it. A phase may list by id alone a task that is described elsewhere."""
    roster: dict[str, Table] = {}
    described = set()
    for phase, parent in (*phases.items(), (None, document)):
        for task, table in _members(parent, "task"):
            _check_keys(table, _TASK_KEYS, f"task {task}")
            if task in described or (task in roster and phase is not None):
                raise BadInput(f"task {task} is declared twice")
            if table or phase is None:
                described.add(task)
            home = roster.get(task, {}).get("phase", phase)
            own = wording.plain_phase(_word(table["phase"], f"the phase of task {task}")) if "phase" in table else home
            if home not in (None, own):
                raise BadInput(f"task {task} is in both phase {home} and phase {own}")
            roster[task] = {**table, "phase": own}
    return roster


def _task(task: str, table: Table, phases: Mapping[str, Table], document: Table, run_settings: Table) -> TaskDeclared:
    where, phase = f"task {task}", phases.get(table["phase"], {})
    stated = {key: parent[key] for parent in (document, phase) for key in _HANDED_DOWN if key in parent} | table
    settings = _settings(phase, f"phase {table['phase']}", inherited=run_settings)
    settings |= _settings(table, where, inherited=run_settings | settings)
    fields: Table = {"phase": table["phase"], "title": _title(table), "settings": settings or None}
    for key in ("agent", "profile", "wave"):
        if key in stated:
            fields[key] = _word(stated[key], f"{key} of {where}")
    for key in ("items", "gates", "needs"):
        if key in stated:
            names = stated[key] if isinstance(stated[key], list) else [stated[key]]
            fields[key] = [_word(name, f"each of the {key} of {where}") for name in names]
            if len(set(fields[key])) < len(names):
                raise BadInput(f"{where} lists one of its {key} twice")
    return TaskDeclared.parse(fields, place=where)


def _phase(phase: str, table: Table) -> PlannedPhase:
    where, stated = f"phase {phase}", table.get("criteria", [])
    if isinstance(stated, dict):
        stated = [f"{metric} {bound}" for metric, bound in stated.items()]
    criteria = [_criterion(each, where) for each in (stated if isinstance(stated, list) else [stated])]
    return PlannedPhase.parse({"id": phase, "title": _title(table), "criteria": criteria}, place=where)


def _phase_order(declared: list[str], tasks: Mapping[str, TaskDeclared]) -> list[str]:
    """As declared. Phases that only tasks name are fitted in, if the order of their names says where."""
    implied = list(dict.fromkeys(task.phase for task in tasks.values() if task.phase and task.phase not in declared))
    if not implied:
        return declared
    numbered = all(phase[:1].isdigit() for phase in (*declared, *implied))
    if numbered and declared == sorted(declared, key=wording.natural_order):
        return sorted([*declared, *implied], key=wording.natural_order)
    if declared:
        raise BadInput(f"a task is in phase {implied[0]}, which is not declared", hint=f"use one of {listed(declared)}")
    return implied


def _criterion(stated: object, where: str) -> Criterion:
    if isinstance(stated, dict):
        return Criterion.parse(_plain(stated), place=where)
    parts = _CRITERION.fullmatch(str(stated).strip())
    if not parts or (value := read_number(parts[3])) is None:
        raise BadInput(
            f"{str(stated)[:60]!r} is not a criterion", place=where, hint='write it like "test_coverage_pct >= 40"'
        )
    return Criterion.parse({"metric": parts[1].strip(), "operator": parts[2], "value": value}, place=where)


def _settings(table: Table, where: str, *, inherited: Table) -> Table:
    own, thresholds = table.get("settings", {}), table.get("thresholds", {})
    if not isinstance(own, dict) or not isinstance(thresholds, dict):
        raise BadInput(f"the settings and thresholds of {where} must be tables")
    thresholds = {_THRESHOLDS.get(name, name): value for name, value in thresholds.items()}
    if unknown := [name for name in thresholds if name not in POLICY_SETTINGS]:
        hint = "use pass_score_threshold or warn_score_threshold; a bound on a metric goes in a phase's criteria"
        raise BadInput(f"there is no threshold {unknown[0]}", place=where, hint=hint)
    settings = {name: _setting(name, value) for name, value in (own | thresholds).items()}
    try:
        check_settings(settings, inherited)
    except BadInput as error:
        raise BadInput(error.cause, place=where, hint=error.hint) from None
    return settings


def _setting(name: str, value: object) -> object:
    if name == "gate_order" and isinstance(value, list):
        return ",".join(_word(gate, "each gate of gate_order") for gate in value)
    return read_setting(name, value) if name in POLICY_SETTINGS and isinstance(value, str) else _plain(value)


def _check_needs(plan: Plan) -> None:
    """Refuses an order that no run could keep."""
    tasks = plan.tasks or {}
    rank: dict[str | None, int] = {phase.id: index for index, phase in enumerate(plan.phases)}
    for name, task in tasks.items():
        for need in task.needs or ():
            if need not in tasks:
                raise BadInput(
                    f"task {name} needs {need}, which is not in the run plan", hint=f"it has {listed(tasks)}"
                )
            if rank.get(tasks[need].phase, -1) > rank.get(task.phase, len(rank)):
                raise BadInput(f"task {name} needs {need}, which is in the later phase {tasks[need].phase}")
    try:
        TopologicalSorter({name: task.needs or () for name, task in tasks.items()}).prepare()
    except CycleError as error:
        raise BadInput(f"the needs form a cycle: {' needs '.join(reversed(error.args[1]))}") from None


def _check_keys(table: Table, known: tuple[str, ...], where: str) -> None:
    for key in table:
        if key not in known:
            meant = get_close_matches(key, known, n=1)
            hint = f"did you mean {meant[0]}?" if meant else f"it takes {listed(known, most=len(known))}"
            if key[:1].isdigit():
                hint = 'quote an id that has a dot in it, as in [phases."3.5"]'
            raise BadInput(f"{where} has the unknown key {key!r}", hint=hint)


def _title(table: Table) -> object:
    return table.get("title", table.get("name", table.get("description")))


def _word(value: object, what: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | Decimal):
        raise BadInput(f"{what} must be text or a number, not {value!r:.40}")
    return str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_plain(member) for member in value]
    return float(value) if isinstance(value, Decimal) else value
