"""From a file to its text, however it was saved."""

import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from batonlog.domain import limits
from batonlog.domain.errors import BadInput

_UNICODE = ("ascii", "utf-8", "utf-8-sig", *(f"utf-{n}{order}" for n in (16, 32) for order in ("", "-le", "-be")))
NOT_UNICODE = "cp1252"
"""The only code page on offer, because with more of them short files are misread."""
_LONGEST_LINE = 4 * limits.EVENT_BYTES
"""In bytes. A line holds one event at most, and a character takes four bytes at most."""


class Decoded(NamedTuple):
    """`content.encode(encoding)` gives the bytes back."""

    content: str
    encoding: str
    warning: str | None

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


def decode(data: bytes, *, place: str) -> Decoded:
    encoding = encoding_of(data)
    try:
        content = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding).count("\n") + 1
        cause = f"is not valid {encoding.upper()} text"
        raise BadInput(cause, place=f"{place}:{line}", hint="save it as UTF-8") from None
    if "\0" in content:
        line = content.count("\n", 0, content.index("\0")) + 1
        raise BadInput("holds NUL bytes, so it is damaged or not text", place=f"{place}:{line}")
    return Decoded(content, encoding, warning_for(encoding))


def encoding_of(data: bytes) -> str:
    """The name of a codec that keeps a byte-order mark as a character, so that encoding gives the same bytes back."""
    import chardet

    allowed = (*_UNICODE, NOT_UNICODE)
    found = chardet.detect(data, include_encodings=allowed, max_bytes=len(data) + 1, compat_names=False)["encoding"]
    match found:
        case "utf-16" | "utf-32":
            return f"{found}-le" if data.startswith(codecs.BOM_LE) else f"{found}-be"
        case "ascii" | "utf-8-sig" | None:  # chardet names none for coloured output, or for text that starts with "BM".
            return "utf-8"
        case "cp1252" if data.isascii():  # To chardet, a control character is not ASCII.
            return "utf-8"
    return found


def warning_for(encoding: str) -> str | None:
    return "is not valid Unicode, so it was read as Windows-1252" if encoding == NOT_UNICODE else None


def as_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """For parsers that take bytes: without a byte-order mark, and with U+FFFD in place of what is damaged."""
    for number, piece in enumerate(codecs.iterdecode(chunks, encoding, "replace")):
        yield (piece if number else piece.lstrip("\ufeff")).encode()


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
    decoded = decode(data, place=place)
    if decoded.warning:
        say(f"Warning: {place}: {decoded.warning}")
    return Input(decoded.text, place)
