"""Files that a command's flags name. `-` is standard input."""

import sys
from pathlib import Path
from typing import NamedTuple

from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.formats import text


class Input(NamedTuple):
    text: str
    place: str


def read_input(name: str, *, limit: int = limits.DOCUMENT_BYTES) -> Input:
    if name != "-":
        place, data = name, text.read_bytes(Path(name), limit=limit)
    elif sys.stdin is None or sys.stdin.isatty():
        raise BadInput("nothing is piped in", hint="name a file, or pipe its content to this command")
    else:
        place, data = "stdin", text.read_stream(sys.stdin.buffer, place="stdin", limit=limit)
    return Input(text.decode(data, place=place).text, place)
