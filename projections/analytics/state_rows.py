"""What the views take from the fold, so that SQL never has to apply a rule. A view's SQL reads it as `state`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

from pydantic_core import from_json

from batonlog.domain import times
from batonlog.domain.conflicts import conflicts_in
from batonlog.domain.events import RequirementsStated
from batonlog.domain.paths import relative_path
from batonlog.domain.state import Gates, Run, Task
from batonlog.domain.values import Change
from batonlog.domain.wording import json_fields
from batonlog.projections.analytics.cache import Scope
from batonlog.projections.analytics.catalog import statement
from batonlog.projections.requirement_traces import Statement, traces

Rows = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Changed:
    """The runs and tasks whose rows are being made."""

    scope: Scope
    run: Callable[[str], Run]
    select: Callable[[str], Iterator[tuple[Any, ...]]]
    """Runs a query over their `counted` events."""

    def runs(self) -> Iterator[Run]:
        """Without those in which no event counts."""
        return (run for run in map(self.run, self.scope) if run.position)

    def tasks(self) -> Iterator[tuple[Run, Task]]:
        for run in self.runs():
            yield from ((run, run.tasks[name]) for name in self.scope[run.id] or run.tasks if name in run.tasks)


class StateTable(NamedTuple):
    """The `state` table of one view."""

    rows: Callable[[Changed], Rows]
    columns: Mapping[str, str] | None = None
    """None if they are the view's own."""
    by_run: bool = False
    """Whether an event of one task can change the rows of the whole run."""


def _moment(name: str, when: str | None) -> dict[str, str | None]:
    return {f"{name}_at": when, f"{name}_precision": when and ("time" if times.has_time(when) else "date")}


def _runs(changed: Changed) -> Rows:
    for run in changed.runs():
        yield {
            "run": run.id,
            "name": run.start and run.start.name,
            "kind": run.kind,
            "status": run.status,
            "verdict": run.worst_verdict,
            "score": run.score,
            **_moment("started", run.started_at),
            **_moment("finished", run.finished_at),
            "git_commit": run.start and run.start.git_commit,
        }


def _tasks(changed: Changed) -> Rows:
    same = ("phase", "title", "agent", "attempt", "verdict", "score", "total", "duration_ms", "source")
    for run, task in changed.tasks():
        yield {
            "run": run.id,
            "task": task.id,
            **{name: getattr(task, name) for name in same},
            "status": "dropped" if task.is_dropped else task.status,
            "done": len(task.done),
            **_moment("started", task.started_at),
            **_moment("finished", task.finished_at),
            "reason": task.last_change and task.last_change.reason,
        }


def _items(changed: Changed) -> Rows:
    for run, task in changed.tasks():
        for name, item in task.done.items():
            scores = {"score": item.score, "computed_score": item.computed_score}
            yield {"run": run.id, "task": task.id, "item": name, "status": task.item_status(name), **scores}


def _gates(changed: Changed) -> Rows:
    for run, task in changed.tasks():
        yield {"run": run.id, "task": task.id, "phase": task.phase, "standing": _standing(task.gates)}
    for run in changed.runs():
        for name, phase in run.phases.items():
            if phase.gates:
                yield {"run": run.id, "standing": _standing(phase.gates, prefix=f"{name}\t")}


def _standing(gates: Gates, prefix: str = "") -> list[dict[str, object]]:
    return [
        {"gate": gate, "subject": prefix + subject, "position": standing.position, "waived": bool(standing.waiver)}
        for gate, subjects in gates.items()
        for subject, standing in subjects.items()
        if standing.result
    ]


def _files(changed: Changed) -> Rows:
    """A path that several events name comes several times, and the view keeps the last."""
    for fold_order, (run_id, task, source, position, data) in enumerate(changed.select(statement("file_mentions"))):
        run, named = changed.run(run_id), from_json(data)
        for stated in get_args(Change):
            for path in (relative_path(spelled, run.root) for spelled in named.get(stated, ())):
                change = stated if stated == "planned" or task is None else run.tasks[task].files[path].change
                where = {"source": source, "position": position, "fold_order": fold_order}
                yield {"run": run_id, "task": task, "path": path, "change": change, **where}


def _metrics(changed: Changed) -> Rows:
    return ({"run": run.id, "task": task.id, "name": name} for run, task in changed.tasks() for name in task.metrics)


def _conflicts(changed: Changed) -> Rows:
    for run in changed.runs():
        for conflict in conflicts_in(run):
            yield from ({"run": run.id, "task": task, **conflict._asdict()} for task in conflict.tasks)


def _requirements(changed: Changed) -> Rows:
    statements = defaultdict(list)
    for run_id, task, source, position, data in changed.select(statement("requirement_mentions")):
        statements[run_id].append(Statement(RequirementsStated.model_validate_json(data), task, source, position))
    for run_id, stated in statements.items():
        yield from ({"run": run_id, **json_fields(trace)} for trace in traces(changed.run(run_id), stated))


def _columns(*texts: str, **others: str) -> dict[str, str]:
    return {**dict.fromkeys(("run", "task", *texts), "VARCHAR"), **others}


STATE_TABLES = {
    "runs": StateTable(_runs, by_run=True),
    "tasks": StateTable(_tasks),
    "items": StateTable(_items, _columns("item", "status", score="DOUBLE", computed_score="DOUBLE")),
    "gates": StateTable(
        _gates, _columns("phase", standing="STRUCT(gate VARCHAR, subject VARCHAR, position BIGINT, waived BOOLEAN)[]")
    ),
    "files": StateTable(_files, _columns("path", "change", "source", position="BIGINT", fold_order="BIGINT")),
    "metrics": StateTable(_metrics, _columns("name")),
    "conflicts": StateTable(_conflicts, by_run=True),
    "requirements": StateTable(_requirements, by_run=True),
}
