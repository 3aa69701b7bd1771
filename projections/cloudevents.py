"""Events in the JSON format of CloudEvents 1.0."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from pydantic_core import to_json

_NONCHARACTERS = "".join(chr(plane << 16 | last) for plane in range(17) for last in (0xFFFE, 0xFFFF))
_DISALLOWED = re.compile(f"[\x00-\x1f\x7f-\x9f\ufdd0-\ufdef{_NONCHARACTERS}]")


class EventRow(NamedTuple):
    """A row of the `events` view, with its times as text."""

    position: int
    id: str
    type: str
    run: str
    task: str | None
    actor: str
    origin: str
    clock: int
    source: str | None
    hidden: str | None
    recorded_at: str
    time: str | None
    date: str | None
    """When it occurred, if the time of day is not known."""
    data: str
    """As JSON."""


def cloudevent(event: EventRow) -> bytes:
    """Its `source` and `id` are the same from every store, so a consumer can drop what it has seen."""
    attributes = {
        "specversion": "1.0",
        "id": event.id,
        "source": f"/batonlog/{quote(event.origin, safe='')}",
        "type": f"batonlog.{event.type}",
        "subject": _allowed(event.task),
        "time": event.time,
        "datacontenttype": "application/json",
        "run": _allowed(event.run),
        "actor": _allowed(event.actor),
        "position": event.position,
        # An attribute's integer has 32 bits, too few for a clock.
        "sequence": f"{event.clock:020}",
        "recordedtime": event.recorded_at,
        "occurreddate": event.date,
        "importedfrom": _allowed(event.source),
        "hidden": event.hidden,
    }
    envelope = to_json({name: value for name, value in attributes.items() if value is not None})
    return b'%b,"data":%b}' % (envelope[:-1], event.data.encode())


def lines(events: Iterable[EventRow]) -> Iterator[bytes]:
    return (cloudevent(event) + b"\n" for event in events)


def batch(events: Iterable[EventRow]) -> Iterator[bytes]:
    """One JSON array."""
    yield b"["
    for number, event in enumerate(events):
        yield (b",\n" if number else b"\n") + cloudevent(event)
    yield b"\n]\n"


def _allowed(text: str | None) -> str | None:
    """What an attribute's string may not hold is percent-encoded."""
    return _DISALLOWED.sub(lambda sign: quote(sign[0]), text) if text else None
