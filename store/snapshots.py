"""Snapshots: one row for each run and task, replaced in place, all as of one position.

They only save time. One that is missing, damaged or of another shape is folded again from the log.
"""

import zlib
from collections.abc import Iterable
from typing import Any, TypeVar

from eventsourcing.persistence import StoredEvent
from pydantic import TypeAdapter

from batonlog.store.backend import Backend

SHAPE = "1"
"""Changes whenever the state classes, or what `evolve` puts in them, change."""
T = TypeVar("T")
_ADAPTERS: dict[type, TypeAdapter[Any]] = {}


class Snapshots:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def position(self) -> int:
        """The last event that they include; 0 if there are none to use."""
        shape, _, position = (self._backend.meta("snapshots") or "").partition(" ")
        return int(position) if shape == SHAPE and position.isdecimal() else 0

    def load(self, kind: type[T], name: str) -> T | None:
        try:
            (stored,) = self._backend.snapshots.select_events(name)
            return _adapter(kind).validate_json(zlib.decompress(stored.state))
        except (ValueError, TypeError, zlib.error):
            return None

    def save(self, position: int, states: Iterable[tuple[type[Any], str, object]]) -> int:
        """Replace these (kind, name, state), which brings all up to `position`. Returns their size in bytes."""
        dumped = [(kind, name, _adapter(kind).dump_json(state, exclude_defaults=True)) for kind, name, state in states]
        self._backend.execute_many("DELETE FROM stored_snapshots WHERE originator_id = ?", [(n,) for _, n, _ in dumped])
        self._backend.snapshots.insert_events(
            [StoredEvent(name, position, kind.__name__, zlib.compress(data, 1)) for kind, name, data in dumped]
        )
        self._backend.set_meta("snapshots", f"{SHAPE} {position}")
        return sum(len(data) for _, _, data in dumped)

    def clear(self) -> None:
        self._backend.execute("DELETE FROM stored_snapshots")
        self._backend.set_meta("snapshots", "")


def _adapter(kind: type[T]) -> TypeAdapter[T]:
    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    return _ADAPTERS[kind]
