"""The records of a transcript, one at a time, whether it is lines of JSON, compressed lines or one document."""

import codecs
import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from pydantic_core import from_json

from batonlog.domain import limits
from batonlog.formats.transcripts.acts import Fields

_LONGEST_LINE = 64 * limits.MIB
"""A longer one holds an image or the like, and is passed over."""
_BUFFER = 256 * 1024
_OPENING_PARTS = 200
_ZSTANDARD = b"\x28\xb5\x2f\xfd"


class Records:
    """What cannot be read is counted in `damage`, and stands as None among the records."""

    def __init__(self, path: Path, advance: Callable[[int], None] = lambda size: None) -> None:
        self._path, self._advance = path, advance
        self.damage: str | None = None
        """The first cause, with its place."""
        self.damaged_lines = 0

    def __iter__(self) -> Iterator[Fields | None]:
        try:
            with io.BufferedReader(io.FileIO(self._path), _BUFFER) as file:
                reported = 0
                for number, record in enumerate(self._records(file)):
                    yield record
                    if not number % 256:
                        self._advance((read := file.tell()) - reported)
                        reported = read
                self._advance(max(0, file.seek(0, io.SEEK_END) - reported))
        except OSError as error:
            self.damage = f"cannot be read ({error.strerror})"

    def _records(self, file: "io.BufferedReader[io.FileIO]") -> Iterator[Fields | None]:
        if file.peek(4).startswith(codecs.BOM_UTF8):
            file.read(len(codecs.BOM_UTF8))
        start = file.peek(4)[:4096]
        if start.startswith(_ZSTANDARD):
            return self._compressed(file)
        is_document = start.split(b"\n")[0].strip() == b"{" or (self._path.suffix == ".json" and b'"messages"' in start)
        return self._document(file) if is_document else self._lines(file)

    def _compressed(self, file: BinaryIO) -> Iterator[Fields | None]:
        import zstandard

        try:
            yield from self._lines(io.BufferedReader(zstandard.open(file, "rb", closefd=False)))
        except zstandard.ZstdError as error:
            self.damage = f"cannot be unpacked to its end ({error})"

    def _lines(self, file: BinaryIO) -> Iterator[Fields | None]:
        for number, line in enumerate(iter(partial(file.readline, _LONGEST_LINE), b""), 1):
            if len(line) == _LONGEST_LINE and not line.endswith(b"\n"):
                while (rest := file.readline(_LONGEST_LINE)) and not rest.endswith(b"\n"):
                    pass
                yield None
            elif isinstance(record := _parsed(line), dict):
                yield record
            # The last line may be half written.
            elif record is None and line.strip() and (line.endswith(b"\n") or not line.startswith(b"{")):
                self.damage = self.damage or f"line {number:,} is not JSON"
                self.damaged_lines += 1
                yield None

    def _document(self, file: BinaryIO) -> Iterator[Fields | None]:
        """The fields before its `messages`, and then each of those."""
        import ijson

        start, opening = file.tell(), {}
        try:
            for name, event, value in islice(ijson.parse(file), _OPENING_PARTS):
                if name == "messages":
                    break
                if event == "string" and "." not in name:
                    opening[name] = value
            yield opening
            file.seek(start)
            yield from (each for each in ijson.items(file, "messages.item", use_float=True) if isinstance(each, dict))
        except (ijson.JSONError, UnicodeError):
            self.damage = "is not JSON to its end"


def _parsed(line: bytes) -> object:
    try:
        return from_json(line, cache_strings="keys")
    except ValueError:
        try:  # Slower, but it takes half a surrogate pair, which JavaScript leaves where it cuts a text.
            return json.loads(line)
        except (ValueError, RecursionError):
            return None
