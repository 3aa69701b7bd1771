"""The bundle format: JSON Lines that carry stored events, byte for byte, from one store to another.

{"batonlog_bundle":1}
{"header":…,"salt":…,"body":…}      a line for each event
{"count":2,"root":"HEX"}            the Merkle root of their headers, in the order of the lines
"""

import codecs
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from heapq import merge
from typing import BinaryIO

from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.domain.wording import counted
from batonlog.store import checks, form, merkle
from batonlog.store.checks import Seen
from batonlog.store.reader import Reader

FORMAT = 1
_FIRST_LINE = b'{"batonlog_bundle":%d}' % FORMAT
_FIRST = re.compile(rb'\{"batonlog_bundle":(\d{1,9})')
"""How every format begins, whatever a later one adds to the line."""
_LAST = re.compile(rb'\{"count":(\d{1,18}),"root":"([0-9a-f]{64})"\}')
_SIGN = re.compile(rb'^[^\w{]{0,3}\{\s*"(?:batonlog_bundle"|header":\{"id":"[0-9a-f]{32}","type")', re.MULTILINE)
_MARKERS = (b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")
_FURTHEST_AHEAD = 366 * 24 * 3600 * 1_000_000
"""A clock never runs backwards, so one event from the far future would drag every later one there."""
_AGAIN = "nothing of it was recorded; export it again"


def looks_like_one(start: bytes) -> bool:
    """From a file's first bytes. A damaged one is still recognised, so that it is refused for the right reason."""
    return _SIGN.search(start.replace(b"\0", b"")) is not None


def write(reader: Reader, runs: Sequence[str] | None, out: BinaryIO) -> int:
    """Returns the count. A damaged event is a StoreError, since a fresh root would make it look sound."""
    tree, erasures = merkle.MerkleTree(), checks.Erasures()
    out.write(_FIRST_LINE + b"\n")
    with reader.guard, reader.backend.transaction(write=False):
        leaves = reader.leaves()
        for row in reader.rows() if runs is None else merge(*map(reader.run_rows, runs), key=lambda row: row.position):
            position = tree.size + 1 if runs is None else row.position
            checked = checks.check_row(row)
            leaf = merkle.leaf_hash(checked.parts.header)
            if next((stored for at, stored in leaves if at == position), None) != leaf:
                raise reader.damaged(position)
            for flawed, _ in erasures.note(position, checked):
                raise reader.damaged(flawed)
            tree.add(leaf)
            out.write(row.state + b"\n")
        for flawed, _ in erasures.unexplained():
            raise reader.damaged(flawed)
        if runs is None and tree.size < reader.head().position:
            raise reader.damaged(tree.size + 1)
    out.write(b'{"count":%d,"root":"%b"}\n' % (tree.size, tree.root().hex().encode()))
    return tree.size


def read(stream: BinaryIO, place: str) -> Iterator[tuple[int, checks.Checked]]:
    """(line number, event). Raises BadInput, perhaps only after the last: keep nothing until it has ended."""
    lines = _lines(stream, place)
    number, line = next(lines, (1, b""))
    _check_first(line, f"{place}:{number}")
    tree, erasures = merkle.MerkleTree(), checks.Erasures()
    with closing(Seen()) as seen:
        for number, line in lines:
            if last := _LAST.fullmatch(line):
                _check_last(int(last[1]), last[2].decode(), tree, f"{place}:{number}")
                break
            checked = _event(line, f"{place}:{number}")
            if not seen.add(checked.header.id, number):
                raise _flawed(place, number, f"has the id of the one on line {seen.get(checked.header.id)!r}")
            for flawed, flaw in erasures.note(number, checked):
                raise _flawed(place, flawed, flaw)
            tree.add(merkle.leaf_hash(checked.parts.header))
            yield number, checked
        else:
            raise BadInput("the bundle is cut short: it has no last line", place=f"{place}:{number}", hint=_AGAIN)
    for flawed, flaw in erasures.unexplained():
        raise _flawed(place, flawed, flaw)
    for number, _ in lines:
        hint = "keep each bundle in a file of its own"
        raise BadInput("there is more after the bundle's last line", place=f"{place}:{number}", hint=hint)


def _lines(stream: BinaryIO, place: str) -> Iterator[tuple[int, bytes]]:
    for number, raw in enumerate(iter(lambda: stream.readline(checks.LARGEST_STATE), b""), 1):
        if len(raw) >= checks.LARGEST_STATE:
            raise _flawed(place, number, f"is larger than the limit of {limits.EVENT_BYTES // limits.MIB} MiB")
        line = raw.removeprefix(codecs.BOM_UTF8).strip()
        if line.startswith(_MARKERS):
            hint = "import the bundle of each side, then export again"
            raise BadInput("holds a merge conflict marker", place=f"{place}:{number}", hint=hint)
        if line:
            yield number, line


def _check_first(line: bytes, place: str) -> None:
    if b"\0" in line:
        raise BadInput("the bundle is damaged, or was saved as UTF-16", place=place, hint="it must stay UTF-8")
    if (first := _FIRST.match(line)) and int(first[1]) != FORMAT:
        cause = f"the bundle has format {int(first[1])}, and this batonlog reads format {FORMAT}"
        raise BadInput(cause, place=place, hint=form.UPGRADE)
    if line != _FIRST_LINE:
        raise BadInput("this is not the first line of a bundle", place=place, hint=_AGAIN)


def _check_last(count: int, root: str, tree: merkle.MerkleTree, place: str) -> None:
    if count != tree.size:
        cause = f"the bundle should hold {counted(count, 'event')}, and holds {tree.size:,}"
        raise BadInput(cause, place=place, hint=_AGAIN)
    if root != tree.root().hex():
        raise BadInput("the bundle's root does not match: an event was changed or moved", place=place, hint=_AGAIN)


def _event(line: bytes, place: str) -> checks.Checked:
    try:
        checked = checks.check(line)
    except form.Flaw as flaw:
        hint = form.UPGRADE if isinstance(flaw, form.Unknown) else _AGAIN
        raise BadInput(f"the event {flaw}", place=place, hint=hint) from None
    if checked.header.clock > time.time_ns() // 1000 + _FURTHEST_AHEAD:
        hint = "check the date on this machine and on the one that recorded it"
        raise BadInput("the event's clock is more than a year ahead", place=place, hint=hint)
    return checked


def _flawed(place: str, number: int, flaw: str) -> BadInput:
    return BadInput(f"the event {flaw}", place=f"{place}:{number}", hint=_AGAIN)
