"""Test, lint and accessibility reports, told apart by what they hold."""

import hashlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.domain.results import ReportFile
from batonlog.formats import text
from batonlog.formats.reports import axe, json_tree, junit, sarif
from batonlog.formats.reports.reported import ReportedResults, Tally, combine

__all__ = ["ReportedResults", "combine", "read_report"]

_FORMATS = "a report is JUnit XML, SARIF 2.1.0 or axe-core JSON"


def read_report(path: Path, *, place: str, root: Path | None = None) -> ReportedResults:
    """What a report found. Raises BadInput if it cannot be read.

    `place` is its name in messages and in the log. Source files under `root` are named relative to it.
    """
    tally = Tally()
    try:
        with path.open("rb") as stream:
            _refuse_oversized(path.stat().st_size, place)
            source = _HashedFile(stream, place)
            name = _read(source.chunks(), tally, place, root)
    except OSError as error:
        raise BadInput(f"cannot be read ({error.strerror})", place=place) from None
    except MemoryError:
        raise BadInput("is too large for the memory available", place=place, hint="split the report") from None
    return tally.results(ReportFile(path=place, format=name, sha256=source.digest.hexdigest()))


class _HashedFile:
    """Hashes the very bytes that are parsed, since the file may change or be a pipe."""

    def __init__(self, stream: BinaryIO, place: str) -> None:
        self._stream = stream
        self._place = place
        self.digest = hashlib.sha256()

    def chunks(self) -> Iterator[bytes]:
        size = 0
        while chunk := self._stream.read(limits.MIB):
            size += len(chunk)
            _refuse_oversized(size, self._place)
            self.digest.update(chunk)
            yield chunk


def _refuse_oversized(size: int, place: str) -> None:
    if size > limits.REPORT_BYTES:
        cause = f"is larger than the limit of {limits.REPORT_BYTES // limits.MIB} MiB"
        raise BadInput(cause, place=place, hint="split the report, or leave captured output out of it")


def _read(chunks: Iterator[bytes], tally: Tally, place: str, root: Path | None) -> str:
    """Fills the tally and names the format."""
    first = next(chunks, b"")
    encoding = text.encoding_of(first)
    opening = next(text.as_utf8([first], encoding), b"").lstrip()[:1]
    if not opening:
        raise BadInput("is empty", place=f"{place}:1", hint="check that the tool finished and wrote its report here")
    chunks = chain([first], chunks)
    if encoding == text.NOT_UNICODE and junit.names_its_code_page(first):
        junit.read(chunks, tally, place=place, is_utf8=False)
        return "junit"
    if warning := text.warning_for(encoding):
        tally.notices.append(f"{place}: {warning}")
    if opening == b"<":
        junit.read(text.as_utf8(chunks, encoding), tally, place=place, is_utf8=True)
        return "junit"
    if opening in b"{[":
        document = json_tree.parse(text.as_utf8(chunks, encoding), place=place)
        if sarif.recognises(document):
            sarif.read(document, tally, root)
            return "sarif"
        if axe.recognises(document):
            axe.read(document, tally)
            return "axe"
    raise BadInput("is not a report that batonlog reads", place=f"{place}:1", hint=_FORMATS)
