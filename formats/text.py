"""From a file to its text, however it was saved."""

import codecs
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from batonlog.domain import limits
from batonlog.domain.errors import BadInput

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LONGEST_LINE = 4 * limits.EVENT_BYTES
"""In bytes. A line holds one event at most, and a character takes four bytes at most."""


class Decoded(NamedTuple):
    """`content.encode(encoding)` gives the bytes back."""

    content: str
    encoding: str

    @property
    def text(self) -> str:
        """For parsers: no byte-order mark, and `\\n` ends every line."""
        return self.content.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path, *, place: str | None = None, limit: int = limits.DOCUMENT_BYTES) -> bytes:
    place = place or str(path)
    try:
        with path.open("rb") as stream:
            _refuse_above(limit, os.fstat(stream.fileno()).st_size, place)
            return read_stream(stream, place=place, limit=limit)
    except OSError as error:
        raise BadInput(f"cannot be read ({error.strerror})", place=place) from None


def read_stream(stream: BinaryIO, *, place: str, limit: int = limits.DOCUMENT_BYTES) -> bytes:
    """In chunks, because one read would set aside the whole limit at once."""
    data, line_start = io.BytesIO(), 0
    while chunk := stream.read(limits.MIB):
        if b"\n" in chunk or b"\r" in chunk:
            line_start = data.tell() + len(chunk)
        data.write(chunk)
        _refuse_above(limit, data.tell(), place)
        if data.tell() - line_start > _LONGEST_LINE:
            line = data.getvalue().count(b"\n") + 1
            cause = f"is larger than the limit of {limits.EVENT_BYTES // limits.MIB} MiB for an event"
            raise BadInput(cause, place=f"{place}:{line}")
    return data.getvalue()


def _refuse_above(limit: int, size: int, place: str) -> None:
    if size > limit:
        raise BadInput(f"is larger than the limit of {limit // limits.MIB:,} MiB", place=place)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), place=str(path)).text


def sniff_encoding(start: bytes) -> str:
    """The Unicode encoding that a file's first bytes suggest."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if len(start) >= 2 and (start[0] == 0) != (start[1] == 0):
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8"


def decode(data: bytes, *, place: str) -> Decoded:
    """Unicode in any encoding, or else Windows-1252."""
    encoding = sniff_encoding(data[:4])
    try:
        content = data.decode(encoding)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding)
        line = before.count("\n") + 1
        damaged = BadInput(f"is not valid {encoding.upper()} text", place=f"{place}:{line}", hint="save it as UTF-8")
        # Sound multi-byte characters mean damaged UTF-8, which another encoding would silently garble.
        if encoding != "utf-8" or not data.decode("utf-8", "ignore").isascii():
            raise damaged from None
        try:
            content, encoding = data.decode("cp1252"), "cp1252"
        except UnicodeDecodeError:
            raise damaged from None
    if "\0" in content:
        line = content.count("\n", 0, content.index("\0")) + 1
        raise BadInput("holds NUL bytes, so it is damaged or not text", place=f"{place}:{line}")
    return Decoded(content, encoding)


class Input(NamedTuple):
    text: str
    place: str


def read_input(
    name: str | os.PathLike[str], say: Callable[[str], None], *, limit: int = limits.DOCUMENT_BYTES
) -> Input:
    """A file that the user named. `-` is standard input."""
    if name != "-":
        place, data = os.fspath(name), read_bytes(Path(name), limit=limit)
    elif sys.stdin is None or sys.stdin.isatty():
        raise BadInput("nothing is piped in", hint="name a file, or pipe its content to this command")
    else:
        place, data = "stdin", read_stream(sys.stdin.buffer, place="stdin", limit=limit)
    return Input(decode(data, place=place).text, place)
