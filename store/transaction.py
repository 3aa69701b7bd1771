"""Appending to the log. What one transaction appends lands whole or not at all."""

import os
import time
from collections.abc import Callable, Iterator
from functools import lru_cache

from eventsourcing.persistence import StoredEvent

from batonlog.domain import secrets, times
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Entry, Event, Fact
from batonlog.domain.history import History, is_correction
from batonlog.domain.run_catalogs import Catalog, OpenCatalog
from batonlog.domain.state import Run
from batonlog.domain.values import identifier
from batonlog.store import form
from batonlog.store.merkle import leaf_hash
from batonlog.store.reader import Head, Reader, Row
from batonlog.store.states import States

UNSCRUBBED = "unscrubbed"
"""A row of `meta` that is set from an erasure until its traces are wiped."""
_FLUSH_EVERY = 1000


class Transaction:
    """Its state includes what it has appended so far."""

    def __init__(self, reader: Reader, states: States, head: Head, origin: str) -> None:
        self._reader, self._states, self._origin = reader, states, origin
        self.position, self._clock = head
        self.started_after = head.position
        self.touched: dict[str, set[str | None]] = {}
        """By run, the tasks that got an event; None stands for the run itself."""
        self.corrected: set[str] = set()
        """Runs whose earlier events now read differently."""
        self.masked: set[str] = set()
        """The kinds of secret that were masked."""
        self.cautions: list[str] = []
        """What to warn of, if it is committed."""
        self.follow_ups: list[Callable[[], None]] = []
        """What to do once it is committed, while the write lock is still held."""
        self._stale: set[str] = set()
        self._events: list[StoredEvent] = []
        self._leaves: list[tuple[int, bytes, int]] = []
        self._keys: dict[str, int] = {}

    @property
    def catalog(self) -> Catalog:
        self._refold()
        return self._states.catalog

    @property
    def open_catalog(self) -> OpenCatalog:
        self._refold()
        return self._states.open_catalog

    def run(self, run_id: str) -> Run:
        if run_id in self._stale:
            self._refold()
        return self._states.run(run_id)

    def history(self, run_id: str) -> History:
        self._flush()
        return self._reader.history(run_id)

    def entry(self, position: int) -> Entry[Event] | None:
        self._flush()
        return self._reader.entry(position)

    def rows(self, run_id: str | None = None) -> Iterator[Row]:
        """The log so far, or one run of it."""
        self._flush()
        reader, upto = self._reader, self.position
        return reader.rows(upto=upto) if run_id is None else reader.run_rows(run_id, upto)

    def keyed(self, key: str) -> Entry[Event] | None:
        """The first event recorded under a key's hash."""
        if key in self._keys:
            return self.entry(self._keys[key])
        rows = self._reader.backend.execute("SELECT position FROM keys WHERE key = ?", key)
        return self.entry(rows[0][0]) if rows else None

    def append(
        self,
        run: str,
        fact: Fact,
        *,
        actor: str,
        key: str | None = None,
        request: str | None = None,
        source: str | None = None,
    ) -> Entry[Event]:
        """Record a fact as it stands, but for secrets. A live event happens now unless it says otherwise."""
        _check_ids(run, fact.task, actor, fact.event.__dict__.get("gate"))
        event, data = self._without_secrets(run, fact)
        now = time.time_ns() // 1000
        recorded_at = times.from_microseconds(now)
        occurred_at = fact.occurred_at or (None if source else recorded_at)
        clock = max(now, self._clock + 1)
        whose, when = (run, fact.task, actor, self._origin), (clock, recorded_at, occurred_at)
        entry = Entry(self.position + 1, os.urandom(16).hex(), *whose, *when, key, request, source, event)
        self._insert(form.encode(entry, data), run, event.type, clock, key)
        self._states.apply(entry)
        self.touched.setdefault(run, set()).add(fact.task)
        if is_correction(event):
            self._correct(run)
        return entry

    def adopt(self, parts: form.Parts) -> None:
        """Add an event that another store recorded, byte for byte. The caller has checked it."""
        header = form.parse(parts.header)
        self._insert(parts, header["run"], header["type"], header["clock"], header["key"])
        self._states.position = self.position
        self.touched.setdefault(header["run"], set()).add(header["task"])
        self._correct(header["run"])

    def erase(self, position: int) -> None:
        """Drop an event's body and salt. The caller also records the redaction that stands in for them."""
        self._flush()
        row = self._reader.row(position)
        erased = bytes(form.Parts(row.parts.header))
        update = "UPDATE stored_events SET state = ? WHERE originator_id = ? AND originator_version = ?"
        self._reader.backend.execute(update, erased, row.run, position)
        self._reader.backend.set_meta(UNSCRUBBED, "yes")
        self._correct(row.run)

    def finish(self) -> None:
        """Called by the store, just before it commits."""
        self._refold()
        self._flush()
        if self.corrected or (self.touched and self._states.is_due()):
            self._states.save()

    def _without_secrets(self, run: str, fact: Fact) -> tuple[Event, bytes]:
        event, data = fact.event, form.event_data(fact.event)
        if not secrets.might_hold_secret(data.decode()):
            return event, data
        fields, kinds = secrets.mask_value(form.parse(data))
        # A run that awaits a new fold is not looked into, or an import would fold it again for each file.
        if kinds and run not in self._stale and (task := self.run(run).tasks.get(fact.task or "")):
            fields, kinds = secrets.mask_value(form.parse(data), known={*task.items, *task.done})
        if not kinds:
            return event, data
        self.masked.update(kinds)
        event = event.parse(fields)
        return event, form.event_data(event)

    def _insert(self, parts: form.Parts, run: str, event_type: str, clock: int, key: str | None) -> None:
        self.position += 1
        self._clock = max(self._clock, clock)
        self._events.append(StoredEvent(run, self.position, event_type, bytes(parts)))
        self._leaves.append((self.position, leaf_hash(parts.header), self._clock))
        if key:
            self._keys.setdefault(key, self.position)
        if len(self._events) >= _FLUSH_EVERY:
            self._flush()

    def _correct(self, run: str) -> None:
        self.corrected.add(run)
        self._stale.add(run)

    def _refold(self) -> None:
        while self._stale:
            self._flush()
            self._states.refold(self._stale.pop())

    def _flush(self) -> None:
        if not self._events:
            return
        backend = self._reader.backend
        backend.events.insert_events(self._events)
        backend.execute_many("INSERT INTO leaves VALUES (?, ?, ?)", self._leaves)
        if self._keys:
            backend.execute_many("INSERT INTO keys VALUES (?, ?) ON CONFLICT DO NOTHING", self._keys.items())
        self._events, self._leaves, self._keys = [], [], {}


@lru_cache(maxsize=4096)
def _check_ids(*ids: str | None) -> None:
    """A header can never be erased, so no secret may get into one."""
    for role, name in zip(("run", "task", "actor", "gate"), ids, strict=True):
        if name is None:
            continue
        try:
            identifier(name)
        except ValueError as error:
            raise BadInput(f"the {role} {name[:40]!r} cannot be recorded: {error}") from None
        if secrets.might_hold_secret(name) and secrets.mask(name, narrow=True)[1]:
            raise BadInput(f"the {role} id looks like a secret, and an id can never be erased", hint="choose another")
