"""Taking an event back. It stays in the log, and stops counting."""

from batonlog.domain import events as e
from batonlog.domain.errors import Refused
from batonlog.domain.history import History
from batonlog.domain.rules import tasks
from batonlog.domain.state import Run
from batonlog.domain.values import ENDED

_INSTEAD: dict[type[e.Event], str] = {
    e.RunStarted: "`batonlog run finish --abandon REASON` gives a run up",
    e.EventRetracted: "record the event again",
    e.ContentRedacted: "what is erased cannot come back",
    e.FileImported: "retract the events that were drawn from it, or import a corrected file",
}


def retract(history: History, entry: e.Entry[e.Event], reason: str) -> list[e.Fact]:
    if instead := _INSTEAD.get(type(entry.event)):
        raise Refused(f"position {entry.position} is a {entry.event.type}, which cannot be retracted", hint=instead)
    if history.hidden.get(entry.id) == "retracted":
        raise Refused(f"position {entry.position} is already retracted")
    retracted = (entry.id, *_restatements(history, entry))
    return [e.Fact(e.EventRetracted.parse({"event": each, "reason": reason}), entry.task) for each in retracted]


def new_verdict(before: Run, after: Run, retracted: e.Entry[e.Event]) -> list[e.Fact]:
    """An ended task's verdict cannot rest on a result that no longer counts.

    One that a file stated is never corrected, and a finished run stays as it was decided.
    """
    is_result = isinstance(retracted.event, e.BatchCompleted | e.GateEvaluated | e.GateWaived)
    if not is_result or after.finish or retracted.task is None or retracted.task not in after.tasks:
        return []
    was, task = before.tasks[retracted.task], after.tasks[retracted.task]
    if task.ending is None or task.source:
        return []
    restated = tasks.ending_again(task, task.ending)
    return [] if restated in (task.ending, tasks.ending_again(was, task.ending)) else [e.Fact(restated, task.id)]


def _restatements(history: History, entry: e.Entry[e.Event]) -> list[str]:
    """The events that said the same ending again with another verdict, and would keep the task ended."""
    if not isinstance(ending := entry.event, e.TaskStatusChanged) or ending.status not in ENDED:
        return []
    return [
        later.id
        for later in history.events(e.TaskStatusChanged)
        if later.task == entry.task and later.order > entry.order and later.source is None
        if (later.event.status, later.event.attempt) == (ending.status, ending.attempt)
    ]
