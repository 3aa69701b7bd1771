"""Snapshots: one row for each run and task, replaced in place, all as of one position.

They only save time. One that is missing, damaged or of another shape is folded again from the log.
"""

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from eventsourcing.persistence import StoredEvent
from pydantic import TypeAdapter

from batonlog.store.backend import Backend

SHAPE = "5"
"""Changes whenever the state classes, or what `evolve` puts in them, change."""
T = TypeVar("T")
_ADAPTERS: dict[type, TypeAdapter[Any]] = {}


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
            is_ours = stored.topic == _topic(kind)
            return _adapter(kind).validate_json(zlib.decompress(stored.state)) if is_ours else None
        except (ValueError, TypeError, zlib.error):
            return None

    def save(self, position: int, states: Iterable[tuple[type[Any], str, object]]) -> Save:
        """Replace these (kind, name, state), which brings all up to `position`."""
        dumped = [(kind, name, _adapter(kind).dump_json(state, exclude_defaults=True)) for kind, name, state in states]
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
    """What a snapshot keeps of a state. Left to infer types, pydantic before 2.14 fails on a model not yet built."""
    return _adapter(kind).dump_python(state, mode="json")


def _topic(kind: type) -> str:
    """Each row names its shape, since another version of batonlog may replace the rows while this one is running."""
    return f"{kind.__name__} {SHAPE}"


def _adapter(kind: type[T]) -> TypeAdapter[T]:
    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    return _ADAPTERS[kind]
