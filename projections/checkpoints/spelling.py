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

    text: bytes = b""

    @classmethod
    def of_names(cls, names: Sequence[str]) -> "Rows":
        return cls(_inside(names, has_numbers=False))

    def followed_by(self, members: Sequence[object]) -> "Rows":
        return Rows(b",\n".join(filter(None, (self.text, _inside(members)))))


def spelled(document: Mapping[str, object]) -> bytes:
    """`Rows` may be among the document's own values, but no deeper."""
    rest = _dumped({key: [] if isinstance(value, Rows) else value for key, value in document.items()})
    pieces = []
    for key, value in document.items():
        if isinstance(value, Rows) and value.text:
            before, opening, rest = rest.partition(b'\n  "%b": [' % key.encode())
            pieces += [before, opening, b"\n", value.text, b"\n  "]
    return b"".join([*pieces, rest, b"\n"])


def _inside(members: Sequence[object], *, has_numbers: bool = True) -> bytes:
    """Their lines, indented as `Rows` are."""
    return _dumped([members], has_numbers=has_numbers)[len("[\n  [\n") : -len("\n  ]\n]")]


def _dumped(value: object, *, has_numbers: bool = True) -> bytes:
    """pydantic spells very small and very large numbers its own way, and refuses half a surrogate pair.

    An imported file can hold such a half, which stays an escape.
    """
    with suppress(ValueError):
        data = to_json(value, indent=2)
        if not has_numbers or not (b"0.0000" in data or _EXPONENT.search(data)):
            return data
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace")
