"""A JSON report, and a way through it that knows where it is.

What decides a verdict is read strictly (`members`, `word`), so that a wrong type is an error and never a pass. What
only describes a result is read leniently (`text`, `integer`), and is null if it is not there.
"""

import json
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from batonlog.domain.errors import BadInput, listed
from batonlog.formats.reports.report import plain

_BATCH = 100


@dataclass(frozen=True)
class Packed:
    """A long list, kept compressed: as Python objects it would take many times the size of its file."""

    batches: tuple[bytes, ...]

    @classmethod
    def of(cls, members: Iterable[Any]) -> Self:
        remaining = iter(members)
        batches = iter(lambda: list(islice(remaining, _BATCH)), [])
        return cls(tuple(zlib.compress(json.dumps(batch, default=list).encode(), 1) for batch in batches))

    def __iter__(self) -> Iterator[Any]:
        return (member for batch in self.batches for member in json.loads(zlib.decompress(batch)))

    def __bool__(self) -> bool:
        return bool(self.batches)


@dataclass(frozen=True, slots=True)
class Node:
    value: Any
    place: str
    path: str = ""

    def __getitem__(self, key: str) -> "Node":
        member = self.value.get(key) if isinstance(self.value, dict) else None
        return Node(member, self.place, f"{self.path}.{key}")

    def at(self, index: int | None) -> "Node":
        is_there = isinstance(self.value, list) and index is not None and 0 <= index < len(self.value)
        return Node(self.value[index] if is_there else None, self.place, f"{self.path}[{index}]")

    def has(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def members(self) -> Iterator["Node"]:
        """The objects of a list, which may be absent."""
        if not isinstance(self.value, list | Packed | None):
            raise self.wrong("a list")
        for index, member in enumerate(self.value or ()):
            node = Node(member, self.place, f"{self.path}[{index}]")
            if not isinstance(member, dict):
                raise node.wrong("an object")
            yield node

    def word(self, allowed: Collection[str]) -> str | None:
        if self.value is None or (isinstance(self.value, str) and self.value in allowed):
            return self.value
        raise self.wrong(f"one of {listed(allowed)}")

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
