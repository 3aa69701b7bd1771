"""Exporting a store's events as a bundle, and merging a bundle into a store as a union by event id."""

import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from batonlog.app.trust import redacting
from batonlog.domain.errors import BadInput
from batonlog.domain.events import ContentRedacted
from batonlog.domain.redaction import Overlay
from batonlog.journal.journal import Journal
from batonlog.project.saving import saving
from batonlog.store import bundle, form
from batonlog.store.checks import Checked, Seen
from batonlog.store.erasure import Eraser
from batonlog.store.merkle import leaf_hash
from batonlog.store.reader import Reader
from batonlog.store.transaction import Transaction

_SNIFFED_BYTES = 64 * 1024
_OWN = struct.Struct("q32s?")


class _Own(NamedTuple):
    """What a merge needs to know of an event that the store already has."""

    position: int
    leaf: bytes
    is_erased: bool


def export_bundle(journal: Journal, out: Path, runs: Sequence[str] | None = None) -> int:
    """The whole log, or the runs of these ids. Returns the number of events."""
    store = journal.store
    with saving(out) as stream:
        return bundle.write(store, runs, stream)


def is_bundle(path: Path) -> bool:
    """Judged by content and not by name. A damaged bundle is still a bundle."""
    if not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as stream:
            return bundle.looks_like_one(stream.read(_SNIFFED_BYTES))
    except OSError:
        return False


def import_bundle(journal: Journal, path: Path, *, dry_run: bool = False) -> int:
    """Record all its new events or none, and return how many. A damaged bundle is BadInput, and creates no store."""
    if not journal.exists:
        count = sum(1 for _ in _events(path))
        if dry_run or not count:
            return count
    if dry_run:
        return sum(own is None for _, own in _paired(journal.store, path))
    overlay = Overlay()
    with journal.writing() as transaction:
        new = _merge(journal, transaction, path, overlay)
    redacting.after_merge(journal, overlay.hidden)
    return new


def _merge(journal: Journal, transaction: Transaction, path: Path, overlay: Overlay) -> int:
    """An event that either side has erased ends up erased. `overlay` learns the text by comparing the two bodies."""
    store = journal.store
    originals: dict[int, dict[str, Any]] = {}  # By position, the bodies that only one side still has.
    to_erase = []
    for theirs, own in _paired(store, path):
        if own is None:
            transaction.adopt(theirs.parts)
        elif own.is_erased != (theirs.event is None):
            originals[own.position] = form.parse(theirs.parts.body or store.row(own.position).parts.body)
            if not own.is_erased:
                to_erase.append(own.position)
    new = transaction.position - transaction.started_after
    for position in to_erase:
        transaction.erase(position)
    eraser = Eraser(transaction, journal.actor)
    for run in sorted(transaction.touched):
        if any(row.type == ContentRedacted.type for row in transaction.rows(run)):
            eraser.settle(run, overlay)
    for position, original in originals.items() if new else ():
        if (entry := transaction.entry(position)) and entry.event.type != ContentRedacted.type:
            overlay.of(original, store.masked_bodies(entry.run)[entry.id], same_event=False)
    return new


def _paired(store: Reader, path: Path) -> Iterator[tuple[Checked, _Own | None]]:
    """Each event of the bundle, with the store's own copy if it has one."""
    with closing(Seen()) as known:
        for row in store.rows():
            try:
                parts = row.parts
                own = _Own(row.position, leaf_hash(parts.header), not parts.body)
                known.add(form.parse(parts.header)["id"], _OWN.pack(*own))
            except (ValueError, KeyError, TypeError):
                raise store.damaged(row.position) from None
        for line, theirs in _events(path):
            packed = known.get(theirs.header.id)
            if not isinstance(packed, bytes):
                yield theirs, None
            elif (own := _Own(*_OWN.unpack(packed))).leaf == leaf_hash(theirs.parts.header):
                yield theirs, own
            else:
                raise BadInput(
                    f"the event has the id of the one at position {own.position}, but other bytes",
                    place=f"{path}:{line}",
                    hint="one of the two was changed: run `batonlog verify` on both stores",
                )


def _events(path: Path) -> Iterator[tuple[int, Checked]]:
    try:
        with path.open("rb") as stream:
            yield from bundle.read(stream, str(path))
    except OSError as error:
        raise BadInput(f"cannot be read ({error.strerror})", place=str(path)) from None
