"""Imported plans and task lists that are not closed. Where the work has moved on, many of them are one finding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from batonlog.domain.overtaking import commits_without_summary
from batonlog.domain.state import Task
from batonlog.domain.wording import counted
from batonlog.projections.audit.case import Case
from batonlog.projections.audit.finding import Remark, quoted, some

_MOST_APART = 2
_TOGETHER = {
    "built": "plans count as done, though no summary says so",
    "passed": "plans have no summary, and the work has moved on",
    "left": "task lists were left with open boxes, and the work has moved on",
    "proposed": "task lists have no box ticked yet",
}


def unwritten(task: Task) -> str:
    """Follows the name of a plan that its files call pending."""
    return (commits_without_summary(task) or "it has a plan and no summary").removeprefix("it ")


def is_summed_up(case: Case, task: Task) -> bool:
    overtaken = case.overtaking.of_task(task)
    if task.is_list:
        return not (task.live_clock or case.run.finish)
    return overtaken is not None and (overtaken.is_intended or overtaken.is_built or task.status == "pending")


def unfinished(case: Case, tasks: Sequence[Task]) -> Iterator[Remark]:
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for task in tasks:
        overtaken, begun = case.overtaking.of_task(task), commits_without_summary(task)
        if task.is_list:
            said = unwritten(task) if begun else f"has {_open_boxes(task)}"
            said += f", and {overtaken.reason}" if overtaken else ""
            groups["left" if overtaken else task.id if task.done or begun else "proposed"][task.id] = said
        elif overtaken and not overtaken.is_intended:
            name = "built" if overtaken.is_built else "passed"
            groups[name][task.id] = f"{_as_left(task)}, and {overtaken.reason}"
    for name, said_of in groups.items():
        yield from _remarks(case, said_of, _TOGETHER.get(name, ""))


def archived_lists(case: Case, tasks: Sequence[Task]) -> Iterator[Remark]:
    said_of = {task.id: f"was archived with {_open_boxes(task)}{quoted(task.pending[0])}" for task in tasks}
    return _remarks(case, said_of, "task lists were archived with open boxes")


def _as_left(task: Task) -> str:
    change = task.last_change
    return f"is {task.status.replace('_', ' ')}{quoted(change.reason)}" if change else unwritten(task)


def _open_boxes(task: Task) -> str:
    return f"{len(task.pending):,} of {counted(len(task.items), 'box', 'boxes')} open"


def _remarks(case: Case, said_of: dict[str, str], together: str) -> Iterator[Remark]:
    tasks = [case.run.tasks[name] for name in said_of]
    if len(tasks) > _MOST_APART:
        message, details = f"{len(tasks):,} {together}: {some([*said_of])}.", [*map(" ".join, said_of.items())]
        yield Remark("info", case.place_of(tasks[0])._replace(task=None), message, details)
    else:
        for task in tasks:
            yield Remark("info", case.place_of(task), f"Task {task.id} {said_of[task.id]}.", task.pending)
