"""JSON in the bytes of `json.dumps(indent=2)`, which is too slow for a file that is written again and again."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic_core import to_json

_EXPONENT = re.compile(rb"e[-+]?\d+,?\n")


class Rows(NamedTuple):
    """A list at the top level of a document, whose members are spelled already."""

    pieces: tuple[bytes, ...] = ()
    """Each has the lines of some members, with a comma before each member."""

    @classmethod
    def of_names(cls, names: Sequence[str]) -> "Rows":
        return cls((_lines(names, has_numbers=False),) if names else ())

    def after(self, first: Sequence[str]) -> "Rows":
        """Without the names that it begins with."""
        rest = b"".join(self.pieces).removeprefix(_lines(first) if first else b"")
        return Rows((rest,) if rest else ())

    def followed_by(self, members: Sequence[object]) -> "Rows":
        return Rows((*self.pieces, _lines(members))) if members else self


def spelled(document: Mapping[str, object]) -> bytes:
    """`Rows` may be among the document's own values, but no deeper."""
    rest = _dumped({key: [] if isinstance(value, Rows) else value for key, value in document.items()})
    pieces = []
    for key, value in document.items():
        if isinstance(value, Rows) and value.pieces:
            before, opening, rest = rest.partition(b'\n  "%b": [' % key.encode())
            pieces += [before, opening, value.pieces[0][1:], *value.pieces[1:], b"\n  "]
    return b"".join([*pieces, rest, b"\n"])


def _lines(members: Sequence[object], *, has_numbers: bool = True) -> bytes:
    """A list within a list is indented as one within a document is."""
    return b"," + _dumped([members], has_numbers=has_numbers)[len("[\n  [") : -len("\n  ]\n]")]


def _dumped(value: object, *, has_numbers: bool = True) -> bytes:
    """pydantic spells very small and very large numbers its own way, and refuses half a surrogate pair.

    An imported file can hold such a half, which stays an escape.
    """
    with suppress(ValueError):
        data = to_json(value, indent=2)
        if not has_numbers or not (b"0.0000" in data or _EXPONENT.search(data)):
            return data
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace")
