"""A JSON report, and a way through it that knows where it is.

What decides a verdict is read strictly (`members`, `word`), so that a wrong type is an error and never a pass. What
only describes a result is read leniently (`text`, `integer`), and is null if it is not there.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from batonlog.domain import limits
from batonlog.domain.errors import BadInput, listed
from batonlog.formats.reports.report import plain

_STRING_OR_BRACKET = r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]'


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
        if not isinstance(self.value, list | None):
            raise self.wrong("a list")
        for index, member in enumerate(self.value or ()):
            if not isinstance(member, dict):
                raise self.at(index).wrong("an object")
            yield self.at(index)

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
            f"{self.path.lstrip('.')} must be {expected}, not {json.dumps(self.value):.40}", place=self.place
        )


def parse(text: str, *, place: str) -> Node:
    """Strict JSON: a tool wrote it, so anything that would need repair is damage."""
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        reason = error.msg.lower().removesuffix(" at").removesuffix(" starting")
        cause = f"is cut short or is not valid JSON ({reason})"
        raise BadInput(cause, place=f"{place}:{error.lineno}", hint="run the tool again") from None
    except ValueError as error:
        raise BadInput(f"cannot be read as JSON ({error})", place=place) from None
    except RecursionError:
        raise _too_deep(text, place) from None
    if _is_too_deep(value):
        raise _too_deep(text, place)
    return Node(value, place)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key could hide failures behind an empty list. One that says the same twice is harmless."""
    members = dict(pairs)
    if len(members) < len(pairs):
        repeats = Counter(key for key, _ in pairs)
        for key, value in pairs:
            if repeats[key] > 1 and value != members[key]:
                raise ValueError(f"the key {key!a:.40} has two values in one object")
    return members


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.NESTING):
        members = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        level = [member for each in members for member in each if isinstance(member, dict | list)]
    return bool(level)


def _too_deep(text: str, place: str) -> BadInput:
    depth = 0
    for token in re.finditer(_STRING_OR_BRACKET, text):
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
        if depth > limits.NESTING:
            line = text.count("\n", 0, token.start()) + 1
            place = f"{place}:{line}"
            break
    return BadInput(f"is nested deeper than the limit of {limits.NESTING} levels", place=place)
