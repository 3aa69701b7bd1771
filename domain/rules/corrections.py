"""Taking an event back. It stays in the log, and stops counting."""

from batonlog.domain.entries import Entry, Fact
from batonlog.domain.errors import Refused
from batonlog.domain.events import ContentRedacted, Event, EventRetracted, FileImported, RunStarted
from batonlog.domain.history import History

_INSTEAD: dict[type[Event], str] = {
    RunStarted: "`batonlog run finish --abandon REASON` gives a run up",
    EventRetracted: "record the event again",
    ContentRedacted: "what is erased cannot come back",
    FileImported: "retract the events that were drawn from it, or import a corrected file",
}


def retract(history: History, entry: Entry[Event], reason: str) -> Fact:
    if instead := _INSTEAD.get(type(entry.event)):
        raise Refused(f"position {entry.position} is a {entry.event.type}, which cannot be retracted", hint=instead)
    if history.hidden.get(entry.id) == "retracted":
        raise Refused(f"position {entry.position} is already retracted")
    return Fact(EventRetracted.parse({"event": entry.id, "reason": reason}), entry.task)
