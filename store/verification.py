"""Checking a store against its own stored bytes, in one pass. It trusts no column, leaf, key or snapshot."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from eventsourcing.persistence import Notification

from batonlog.domain.errors import StoreError
from batonlog.domain.run_catalogs import Catalog, OpenCatalog
from batonlog.domain.state import Run, RunRecord, Task
from batonlog.domain.wording import counted
from batonlog.store import checks, form, merkle
from batonlog.store.checks import Seen
from batonlog.store.reader import Reader, as_bytes
from batonlog.store.snapshots import Snapshots, saved_form
from batonlog.store.states import States

_MOST_PROBLEMS = 100
_PAGE = 64


@dataclass(frozen=True)
class Problem:
    position: int | None
    message: str

    def __str__(self) -> str:
        return self.message if self.position is None else f"position {self.position}: {self.message}"


@dataclass
class Verification:
    size: int = 0
    root: bytes = merkle.EMPTY_ROOT
    erased: int = 0
    problems: list[Problem] = field(default_factory=list)
    has_more_problems: bool = False


def verify(reader: Reader) -> Verification:
    """Sees the log at one moment, and keeps no writer waiting. An intact event of a newer batonlog is a StoreError."""
    with reader.guard, reader.backend.transaction(write=False), closing(Seen()) as seen:
        return _Pass(reader, seen).run()


class _LeafRow(NamedTuple):
    hash: bytes
    clock: object
    """An int, unless it was edited."""


class _Pass:
    def __init__(self, reader: Reader, seen: Seen) -> None:
        self._reader, self._backend, self._seen = reader, reader.backend, seen
        self._found = Verification()
        self._tree = merkle.MerkleTree()
        self._erasures = checks.Erasures()
        self._clock: int | None = 0
        """The highest so far; None just after an event that cannot be read."""
        self._first_keys = 0

    def run(self) -> Verification:
        found = self._found
        for page in self._pages():
            leaves = self._leaf_rows(page[0].id, page[-1].id)
            for row in page:
                self._check_missing(before=row.id)
                found.size = row.id
                self._check_row(row, leaves.get(row.id))
        found.root, found.erased = self._tree.root(), len(self._erasures)
        for position, flaw in self._erasures.unexplained():
            self._report(position, f"the event {flaw}")
        self._check_ends()
        if not found.problems:
            self._check_stray_keys()
            self._check_snapshots()
        found.problems.sort(key=lambda problem: (problem.position is None, problem.position))
        return found

    def _report(self, position: int | None, message: str) -> None:
        if len(self._found.problems) < _MOST_PROBLEMS:
            self._found.problems.append(Problem(position, message))
        else:
            self._found.has_more_problems = True

    def _pages(self) -> Iterator[Sequence[Notification]]:
        """A row that the driver cannot even fetch spoils its page, so the page is then read row by row."""
        start, size = 1, _PAGE
        while True:
            try:
                page = self._backend.events.select_notifications(start, size)
            except StoreError:
                if size > 1:
                    size = 1
                    continue
                if not self._backend.execute("SELECT 1 FROM leaves WHERE position = ?", start):
                    raise
                page = [Notification(id=start, originator_id="", originator_version=start, topic="", state=b"")]
                size = _PAGE
            if not page:
                return
            yield page
            start = page[-1].id + 1

    def _leaf_rows(self, first: int, last: int) -> dict[int, _LeafRow]:
        query = "SELECT position, hash, clock FROM leaves WHERE position >= ? AND position <= ?"
        return {at: _LeafRow(as_bytes(leaf), clock) for at, leaf, clock in self._backend.execute(query, first, last)}

    def _check_missing(self, before: int) -> None:
        if (missing := before - self._found.size - 1) > 0:
            others = f", with the {counted(missing - 1, 'event')} after it" if missing > 1 else ""
            self._report(self._found.size + 1, f"the event was removed{others}")
            self._clock = None

    def _check_row(self, row: Notification, leaf_row: _LeafRow | None) -> None:
        position = row.id
        try:
            checked = checks.check(as_bytes(row.state))
        except form.Flaw as flaw:
            if isinstance(flaw, form.Unknown) and leaf_row and leaf_row.hash == _leaf_of(row):
                raise StoreError(f"the event at position {position} {flaw}", hint=form.UPGRADE) from None
            self._report(position, f"the event {flaw}")
            self._clock = None
            return
        header, leaf = checked.header, merkle.leaf_hash(checked.parts.header)
        self._tree.add(leaf)
        self._check_leaf(position, leaf, header.clock, leaf_row)
        if (row.originator_version, row.originator_id, row.topic) != (position, header.run, header.type):
            self._report(position, "the row's position, run or type disagrees with the event in it")
        if not isinstance(row.state, bytes | memoryview):
            self._report(position, "the event was rewritten as text")
        if not self._seen.add(header.id, position):
            self._report(position, f"the event is a copy of the one at position {self._seen.get(header.id)!r}")
        if header.key:
            self._check_key(position, header.key)
        for number, message in self._erasures.note(position, checked):
            self._report(number, f"the event {message}")

    def _check_leaf(self, position: int, leaf: bytes, clock: int, leaf_row: _LeafRow | None) -> None:
        before, self._clock = self._clock, None
        if leaf_row is None:
            self._report(position, "the event has no leaf: it was inserted, or its leaf was removed")
        elif leaf_row.hash != leaf:
            self._report(position, "the event does not match its leaf: one of them was changed, moved or inserted")
        elif not isinstance(leaf_row.clock, int) or (before is not None and leaf_row.clock != max(before, clock)):
            self._report(position, "the clock beside its leaf is not the highest up to this event")
        else:
            self._clock = leaf_row.clock

    def _check_key(self, position: int, key: str) -> None:
        rows = self._backend.execute("SELECT position FROM keys WHERE key = ?", key)
        if not rows or not isinstance(rows[0][0], int) or rows[0][0] > position:
            self._report(position, "the event's idempotency key is missing from the keys, or points elsewhere")
        elif rows[0][0] == position:
            self._first_keys += 1

    def _check_ends(self) -> None:
        """Leaves and snapshots that reach past the last event are what a cut leaves behind."""
        size = self._found.size
        ((first_leaf, last_leaf),) = self._backend.execute("SELECT MIN(position), MAX(position) FROM leaves")
        ((last_snapshot,),) = self._backend.execute("SELECT MAX(originator_version) FROM stored_snapshots")
        reach = max(
            Snapshots(self._backend).last_save().position, last_snapshot if isinstance(last_snapshot, int) else 0
        )
        if (last_leaf or 0) > size:
            self._check_missing(before=last_leaf + 1)
        elif reach > size:
            self._report(size + 1, f"the event was removed: the log ends at {size}, but its snapshots reach {reach}")
        if first_leaf is not None and first_leaf < 1:
            self._report(first_leaf, "a leaf was inserted before the first position")
        ((rows,),) = self._backend.execute("SELECT COUNT(*) FROM stored_events")
        if rows > size:
            self._report(0, "an event was inserted before the first position")

    def _check_stray_keys(self) -> None:
        if self._backend.execute("SELECT COUNT(*) FROM keys")[0][0] == self._first_keys:
            return
        after = ""
        query = f"SELECT key, position FROM keys WHERE key > ? ORDER BY key LIMIT {_PAGE}"
        while page := self._backend.execute(query, after):
            for key, position in page:
                number = position if isinstance(position, int) else None
                entry = self._reader.entry(number or 0)
                if entry is None or entry.key != key:
                    self._report(number, "an idempotency key points here, at no event that has it")
            after = page[-1][0]

    def _check_snapshots(self) -> None:
        """No hash covers them, yet `status` and every write believe them. One run's state is in memory at a time."""
        if not (position := Snapshots(self._backend).last_save().position):
            return
        advice = "`batonlog rebuild` makes them again"
        catalog, open_catalog, states = Catalog(), OpenCatalog(), States(self._reader)
        states.catch_up(position)
        for run_id in self._reader.run_ids():
            folded = self._reader.folded(run_id, position)
            if folded.position:
                catalog.note(folded)
                open_catalog.note(folded)
            if not _are_alike(states.run(run_id), folded):
                self._report(None, f"the snapshots of run {run_id} disagree with its events; {advice}")
            states.release(run_id)
        if (states.catalog, states.open_catalog) != (catalog, open_catalog):
            self._report(None, f"the snapshots list other runs than the events do; {advice}")


def _leaf_of(row: Notification) -> bytes:
    return merkle.leaf_hash(form.Parts.of(as_bytes(row.state)).header)


def _are_alike(saved: Run, folded: Run) -> bool:
    return saved_form(RunRecord, saved) == saved_form(RunRecord, folded) and all(
        saved_form(Task, saved.tasks[name]) == saved_form(Task, task) for name, task in folded.tasks.items()
    )
