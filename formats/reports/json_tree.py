"""A JSON report, parsed in bounded memory, whose nodes know their paths. What would need repair is damage.

What decides a verdict is read strictly (`members`, `word`), so that a wrong type is an error and never a pass. What
only describes a result is read leniently (`text`, `integer`), and is null if it is not there.
"""

import json
import pickle
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice
from typing import Any, Self

from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.formats.reports.reported import plain

_BATCH_BYTES = limits.MIB // 4
_NEVER_PACKED = ("rules", "notifications", "extensions", "artifacts")
"""The lists that SARIF results refer to by index."""


@dataclass(frozen=True)
class Packed:
    """A long list, kept compressed: as Python objects it would take many times the size of its file.

    Pickling leaves a packed list inside a member as it is. The bytes never leave this process.
    """

    batches: tuple[bytes, ...]
    length: int

    @classmethod
    def of(cls, members: Iterable[Any]) -> Self:
        batches, batch, size, length = [], [], 0, 0
        for member in map(pickle.dumps, members):
            batch.append(member)
            size, length = size + len(member), length + 1
            if size > _BATCH_BYTES:
                batches.append(zlib.compress(pickle.dumps(batch), 1))
                batch, size = [], 0
        return cls((*batches, zlib.compress(pickle.dumps(batch), 1)), length)

    def __iter__(self) -> Iterator[Any]:
        return (pickle.loads(member) for batch in self.batches for member in pickle.loads(zlib.decompress(batch)))

    def __getitem__(self, index: int) -> Any:
        """Unpacks every member before it."""
        return next(islice(self, index, None))

    def __len__(self) -> int:
        return self.length


@dataclass(frozen=True, slots=True)
class Node:
    value: Any
    place: str
    path: str = ""

    def __getitem__(self, key: str) -> "Node":
        member = self.value.get(key) if isinstance(self.value, dict) else None
        return Node(member, self.place, f"{self.path}.{key}")

    def at(self, index: int | None) -> "Node":
        is_there = index is not None and 0 <= index < self.length
        return Node(self.value[index] if is_there else None, self.place, f"{self.path}[{index}]")

    def has(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def members(self) -> Iterator["Node"]:
        """The objects of a list, which may be absent."""
        if not (self.is_list or self.value is None):
            raise self.wrong("a list")
        for index, member in enumerate(self.value or ()):
            node = Node(member, self.place, f"{self.path}[{index}]")
            if not isinstance(member, dict):
                raise node.wrong("an object")
            yield node

    @property
    def word(self) -> str | None:
        """In lower case. It may be absent."""
        if not isinstance(self.value, str | None):
            raise self.wrong("a string")
        return None if self.value is None else self.value.lower()

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list | Packed)

    @property
    def length(self) -> int:
        return len(self.value) if self.is_list else 0

    @property
    def text(self) -> str | None:
        return (plain(self.value) or None) if isinstance(self.value, str) else None

    @property
    def integer(self) -> int | None:
        return self.value if type(self.value) is int else None

    def wrong(self, expected: str) -> BadInput:
        return BadInput(
            f"{self.path.lstrip('.')} must be {expected}, not {json.dumps(self.value, default=list):.40}",
            place=self.place,
        )


def parse(chunks: Iterable[bytes], *, place: str) -> Node:
    """`chunks` are UTF-8."""
    import ijson

    builder = _JsonBuilder(chunks)
    try:
        (value,) = builder.values(depth=0)
    except ijson.JSONError as error:
        cause = f"is cut short or is not valid JSON ({str(error).splitlines()[0].rstrip('.')})"
        raise BadInput(cause, place=f"{place}:{builder.line}", hint="run the tool again") from None
    except (ValueError, ArithmeticError, SystemError) as error:  # ijson gives the last two for a number out of range.
        raise BadInput(f"cannot be read as JSON ({error})", place=f"{place}:{builder.line}") from None
    except BadInput as error:
        raise BadInput(error.cause, place=f"{place}:{builder.line}") from None
    return Node(value, place)


class _JsonBuilder:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self.line = 1
        self._chunks_read = 0
        self._events = self._parse(chunks)

    def _parse(self, chunks: Iterable[bytes]) -> Iterator[tuple[str, Any]]:
        """A line at a time, because ijson's errors name no place."""
        import ijson

        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events)
        for chunk in chunks:
            self._chunks_read += 1
            for line in chunk.splitlines(keepends=True):
                parser.send(line)
                yield from events
                events.clear()
                self.line += line.endswith(b"\n")
        parser.close()
        yield from events

    def values(self, depth: int) -> Iterator[Any]:
        """Up to the end of the open list, or of the file."""
        for event, value in self._events:
            if event == "end_array":
                return
            yield self._value(event, value, depth)

    def _value(self, event: str, value: Any, depth: int, key: str | None = None) -> Any:
        if event not in ("start_map", "start_array"):
            return float(value) if type(value) is Decimal else value
        if depth >= limits.NESTING:
            raise BadInput(f"is nested deeper than the limit of {limits.NESTING} levels")
        return self._object(depth + 1) if event == "start_map" else self._list(depth + 1, key)

    def _object(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for event, key in self._events:
            if event == "end_map":
                break
            value = self._value(*next(self._events), depth, key)
            # A repeated key could hide failures behind an empty list. One that says the same twice is harmless.
            if members.setdefault(key, value) is not value and members[key] != value:
                raise ValueError(f"the key {key!a:.40} has two values in one object")
        return members

    def _list(self, depth: int, key: str | None) -> list[Any] | Packed:
        """One that outlasts its chunk is packed."""
        members, rest, began = [], self.values(depth), self._chunks_read
        for member in rest:
            members.append(member)
            if self._chunks_read > began and key not in _NEVER_PACKED:
                return Packed.of(chain(members, rest))
        return members
