"""An open store: the log, the state of its runs, and the one way to write to it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from batonlog.domain.errors import StoreError
from batonlog.store.backend import Backend
from batonlog.store.reader import Head, Reader
from batonlog.store.states import States
from batonlog.store.transaction import UNSCRUBBED, Transaction

LOCK_TIMEOUT = 60.0
_LARGEST = 2**63 - 1


class _Undo(Exception):
    """Rolls a transaction back."""


class Store(Reader):
    def __init__(self, backend: Backend, lock_timeout: float = LOCK_TIMEOUT) -> None:
        super().__init__(backend)
        self._lock_timeout = lock_timeout
        self._states = States(self)
        self._holds_lock = False
        self._origin: str | None = None
        self._reconnections = backend.reconnections

    def head(self) -> Head:
        head = super().head()
        for number in head:
            if not (isinstance(number, int) and 0 <= number < _LARGEST):
                raise self.damaged(head.position)
        return head

    def has_grown(self, run: str, after: int) -> bool:
        """Whether the run has an event past that position."""
        with self.guard:
            return bool(self.backend.events.select_events(run, gt=after, limit=1))

    @contextmanager
    def locked(self, timeout: float | None = None) -> Iterator[None]:
        """Keep other writers out, as `writing` does, but for longer than one transaction. Raises Busy."""
        with self.guard:
            if self._holds_lock:
                yield
                return
            with self.backend.lock(self._lock_timeout if timeout is None else timeout):
                self._holds_lock = True
                try:
                    yield
                finally:
                    self._holds_lock = False

    @contextmanager
    def reading(self) -> Iterator[States]:
        """The state of every run at one position. Waits for no other process. Do not change what it gives."""
        with self.guard, self.backend.transaction(write=False):
            self._catch_up(self.head().position)
            yield self._states

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """When the block ends, its events are on disk; if it raises, none are."""
        with self.locked():
            transaction = None
            try:
                with self.backend.transaction(write=True):
                    head = self.head()
                    self._catch_up(head.position)
                    if not self._origin:
                        self.backend.add_indexes()
                    origin = self._origin or self._claim_origin()
                    transaction = Transaction(self, self._states, head, origin)
                    yield transaction
                    transaction.finish()
                self._origin = origin
            except BaseException:
                if transaction and (transaction.position != transaction.started_after or transaction.corrected):
                    self._states.forget()
                raise
            for follow_up in transaction.follow_ups:
                follow_up()

    @contextmanager
    def trial(self, timeout: float | None = None) -> Iterator[Transaction]:
        """`writing`, taken back at its end."""
        with self.locked(timeout), suppress(_Undo), self.writing() as transaction:
            yield transaction
            raise _Undo

    def try_writing(self, timeout: float) -> None:
        """Raises what would stop a write, and changes nothing."""
        with self.trial(timeout):
            self.backend.set_meta("trial", "")
            self.backend.execute("INSERT INTO stored_events SELECT * FROM stored_events LIMIT 0")

    def settle(self) -> None:
        """Rule out a commit that a killed writer left in SQLite's WAL but not in its index.

        Nobody sees it while the database stays open, yet it would appear once all have died. Any write replaces it.
        """
        with self.writing():
            self.backend.set_meta("settled", os.urandom(8).hex())

    def rebuild_snapshots(self) -> None:
        with self.writing():
            self._states.rebuild()

    def is_scrubbed(self) -> bool:
        """False from an erasure until `scrub` has ended."""
        with self.guard:
            return not self.backend.meta(UNSCRUBBED)

    def scrub(self) -> None:
        """Wipe what erased bodies left in the database's files."""
        with self.locked():
            self.backend.scrub()
            with self.writing():
                self.backend.set_meta(UNSCRUBBED, "")

    def origin(self) -> str | None:
        """The one that it last wrote under."""
        with self.guard:
            return (self.backend.meta("origin") or "").partition(" ")[0] or None

    def close(self) -> None:
        """A writer saves its snapshots on the way out, if it can do so at once."""
        with self.guard:
            if self._origin and not self._states.is_saved():
                with suppress(StoreError), self.locked(timeout=0), self.writing():
                    self._states.save()
            self.backend.close()

    def _catch_up(self, head: int) -> None:
        self.backend.check_format()  # A newer batonlog may have migrated the store since this one opened it.
        if self._reconnections != self.backend.reconnections:
            self._states.forget()
            self._origin, self._reconnections = None, self.backend.reconnections
        try:
            self._states.catch_up(head)
        except BaseException:
            self._states.forget()
            raise

    def _claim_origin(self) -> str:
        """A copy of a store takes a new origin, so that the two can be merged again."""
        here = sha256(os.fsencode(self.backend.identity())).hexdigest()[:16]
        origin, _, place = (self.backend.meta("origin") or "").partition(" ")
        if place != here:
            origin = os.urandom(8).hex()
            self.backend.set_meta("origin", f"{origin} {here}")
        return origin
