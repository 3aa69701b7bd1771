"""Snapshots: one row for each run and task, replaced in place, all as of one position.

They only save time. One that is missing, damaged or of another shape is folded again from the log.
"""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import MISSING, fields
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin

from eventsourcing.persistence import StoredEvent
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from batonlog.domain.events import GateEvaluated
from batonlog.store.backend import Backend
from batonlog.store.form import parse

SHAPE = "6"
"""Changes whenever the state classes, or what `evolve` puts in them, change."""
T = TypeVar("T")


class Save(NamedTuple):
    position: int = 0
    """The last event that the snapshots include; 0 if there are none to use."""
    size: int = 0
    """Of the states that it replaced, in bytes."""


class Snapshots:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def last_save(self) -> Save:
        match (self._backend.meta("snapshots") or "").split():
            case [shape, position, size] if shape == SHAPE and position.isdecimal() and size.isdecimal():
                return Save(int(position), int(size))
        return Save()

    def load(self, kind: type[T], name: str) -> T | None:
        try:
            (stored,) = self._backend.snapshots.select_events(name)
            return _loaded(kind, zlib.decompress(stored.state)) if stored.topic == _topic(kind) else None
        except (ValueError, TypeError, KeyError, zlib.error):
            return None

    def save(self, position: int, states: Iterable[tuple[type[Any], str, object]]) -> Save:
        """Replace these (kind, name, state), which brings all up to `position`."""
        dumped = [(kind, name, _dumped(kind, state)) for kind, name, state in states]
        self._backend.execute_many("DELETE FROM stored_snapshots WHERE originator_id = ?", [(n,) for _, n, _ in dumped])
        self._backend.snapshots.insert_events(
            [StoredEvent(name, position, _topic(kind), zlib.compress(data, 1)) for kind, name, data in dumped]
        )
        size = sum(len(data) for _, _, data in dumped)
        self._backend.set_meta("snapshots", f"{SHAPE} {position} {size}")
        return Save(position, size)

    def clear(self) -> None:
        self._backend.execute("DELETE FROM stored_snapshots")
        self._backend.set_meta("snapshots", "")


def saved_form(kind: type[T], state: T) -> object:
    """What a snapshot keeps of a state."""
    return from_json(_dumped(kind, state))


def _topic(kind: type) -> str:
    """Each row names its shape, since another version of batonlog may replace the rows while this one is running."""
    return f"{kind.__name__} {SHAPE}"


def _dumped(kind: type, state: object) -> bytes:
    """Field by field, since building the schema of a whole state would be a tenth of the time of a write."""
    members = (
        b'"%b":%b' % (name.encode(), adapter().dump_json(value, exclude_defaults=True) if adapter else to_json(value))
        for name, (default, adapter) in _layout(kind).items()
        if (value := getattr(state, name)) != default
    )
    return b"{%b}" % b",".join(members)


def _loaded(kind: type[T], data: bytes) -> T:
    layout, values = _layout(cast("type", kind)), parse(data)
    for name, value in values.items():
        if adapter := layout[name].adapter:
            values[name] = adapter().validate_python(value)
    return kind(**values)


class _Field(NamedTuple):
    default: object
    adapter: Callable[[], TypeAdapter[Any]] | None
    """It is built on the first call. Plain JSON needs none."""


@cache
def _layout(kind: type) -> dict[str, _Field]:
    return {
        field.name: _Field(
            field.default if field.default_factory is MISSING else field.default_factory(),
            None if _is_plain(field.type) else cache(partial(_adapter, field.type)),
        )
        for field in fields(kind)
    }


def _adapter(kind: Any) -> TypeAdapter[Any]:
    GateEvaluated.model_rebuild()  # Once it is built, the states that hold it share its schema, the largest of all.
    return TypeAdapter(kind)


def _is_plain(kind: object) -> bool:
    origin = get_origin(kind)
    if origin in (dict, list, Union, UnionType):
        return all(map(_is_plain, get_args(kind)))
    return origin is Literal or kind in (str, int, float, bool, NoneType, Any)
