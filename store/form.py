"""The stored form of an event, format 1. It is released, so it can only be added to.

    {"header":HEADER,"salt":"HEX","body":BODY}      or, once erased,      {"header":HEADER}

The header holds the SHA-256 of the salt's text followed by the body, and the Merkle leaf is the hash of
the header. Both are taken over the bytes as they lie, so nothing is ever serialised again to be checked.
"""

import json
import os
from hashlib import sha256
from operator import itemgetter
from typing import Any, NamedTuple

from pydantic_core import ValidationError, from_json, to_json

from batonlog.domain import limits, scoring
from batonlog.domain.errors import BadInput
from batonlog.domain.events import EVENT_TYPES, BatchCompleted, Entry, Event
from batonlog.domain.values import explain

FORMAT = 1
UPGRADE = "upgrade batonlog"
_OPENING = b'{"header":'
# A quote inside a JSON string is escaped, so these cannot occur within a header's values.
_SALT = b',"salt":"'
_BODY = b'","body":'
_COMPACT = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_OUTCOME = ("gate", "status", "verdict", "score", "evidence")

_HEADER_FIELDS = itemgetter("id", "run", "task", "actor", "origin", "clock", "recorded_at", "occurred_at", "key")
"""In the order of an `Entry`."""


class Flaw(ValueError):
    """Why some bytes are not a sound event. Its text completes the sentence "The event …"."""


class Unknown(Flaw):
    """The event has a type, version, field or value that a newer batonlog may have added."""


class Parts(NamedTuple):
    """The byte ranges of a stored event. An erased one has no salt and no body."""

    header: bytes
    salt: bytes = b""
    body: bytes = b""

    @classmethod
    def of(cls, state: bytes) -> "Parts":
        """Raises Flaw unless `bytes(parts)` gives `state` back."""
        if not (state.startswith(_OPENING) and state.endswith(b"}")):
            raise Flaw("is not in the stored form")
        header, has_body, rest = state[len(_OPENING) : -1].partition(_SALT)
        salt, _, body = rest.partition(_BODY)
        if has_body and not body:
            raise Flaw("has a salt but no body")
        return cls(header, salt, body)

    def __bytes__(self) -> bytes:
        if not self.body:
            return _OPENING + self.header + b"}"
        return b"".join((_OPENING, self.header, _SALT, self.salt, _BODY, self.body, b"}"))


def body_hash(salt: bytes, body: bytes) -> str:
    return sha256(salt + body).hexdigest()


def outcome(event: Event) -> dict[str, Any]:
    """What the header repeats of a body, so that no erasure can change it."""
    if isinstance(event, BatchCompleted):
        status = scoring.worst(item.status for item in event.items)
        return {**({"status": status} if status else {}), "items": _results_hash(event)}
    fields = event.__dict__
    return {name: fields[name] for name in _OUTCOME if fields.get(name) is not None}


def _results_hash(batch: BatchCompleted) -> str:
    """Of each item's status and scores. Names are free text, so they stay out."""
    results = [[item.status, item.score, item.computed_score, *(item.scores or {}).values()] for item in batch.items]
    return sha256(_COMPACT.encode(results).encode()).hexdigest()[:32]


def event_data(event: Event) -> bytes:
    """Fields at their defaults are left out, which makes the defaults part of the stored form."""
    return event.__pydantic_serializer__.to_json(event, exclude_defaults=True)


def encode(entry: Entry[Event], data: bytes) -> Parts:
    """`data` is the `event_data` of the entry's event."""
    source = b'"source":%b,' % to_json(entry.source) if entry.source else b""
    request = b'"request":%b,' % to_json(entry.request) if entry.request else b""
    body = b'{%b%b"data":%b}' % (source, request, data)
    if len(body) > limits.EVENT_BYTES:
        raise BadInput(
            f"the {entry.event.type} event is larger than the limit of {limits.EVENT_BYTES // limits.MIB} MiB"
        )
    salt = os.urandom(16).hex().encode()
    header = {
        "id": entry.id,
        "type": entry.event.type,
        "version": entry.event.schema_version(),
        "run": entry.run,
        "task": entry.task,
        "actor": entry.actor,
        "origin": entry.origin,
        "clock": entry.clock,
        "recorded_at": entry.recorded_at,
        "occurred_at": entry.occurred_at,
        "key": entry.key,
        "outcome": outcome(entry.event),
        "body_hash": body_hash(salt, body),
    }
    return Parts(to_json(header), salt, body)


def parse(part: bytes) -> dict[str, Any]:
    """A header or a body. Raises ValueError."""
    parsed = from_json(part, allow_inf_nan=False)
    if not isinstance(parsed, dict):
        raise ValueError("it is not a JSON object")
    return parsed


def event_class(name: str, version: int) -> type[Event]:
    """Raises Unknown."""
    kind = EVENT_TYPES.get(name)
    if kind is None or version > kind.schema_version():
        raise Unknown(f"is of a kind that this batonlog does not know ({name!r:.60}, version {version})")
    return kind


def decode(position: int, header: dict[str, Any], body: dict[str, Any]) -> Entry[Event]:
    """Raises ValueError, KeyError or TypeError if they are not an event."""
    kind = event_class(header["type"], header["version"])
    data = body["data"]
    for upcast in kind.upcasters[header["version"] - 1 :]:
        data = upcast(data)
    try:
        event = kind.__pydantic_validator__.validate_python(data)
    except ValidationError as error:
        if all(detail["type"] in ("extra_forbidden", "literal_error") for detail in error.errors()):
            raise Unknown(f"has a field or a value that this batonlog does not know ({explain(error)})") from None
        raise
    return Entry._make((position, *_HEADER_FIELDS(header), body.get("request"), body.get("source"), event))
