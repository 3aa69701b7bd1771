"""Which of a run's events count, and in which order.

A fold never has to undo anything: corrections are applied here, before it starts.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Literal, TypeVar, cast

from batonlog.domain.events import Entry, Event, EventRetracted, FileImported
from batonlog.domain.evolve import evolve, fold
from batonlog.domain.state import Run

E = TypeVar("E", bound=Event)
Reason = Literal["duplicate", "retracted", "superseded"]


@dataclass(frozen=True)
class History:
    """A run's entries in (clock, origin, id) order, which is the same in every store that holds them."""

    run_id: str
    recorded: list[Entry[Event]]
    """All of them, counted or not."""
    hidden: dict[str, Reason]
    """Why an entry does not count, by its id."""

    @classmethod
    def of(cls, run_id: str, entries: Iterable[Entry[Event]]) -> "History":
        recorded = sorted(entries, key=attrgetter("order"))
        hidden = _duplicates(recorded)
        hidden.update(_retracted(recorded))
        imports = [entry for entry in entries_of(recorded, FileImported) if entry.id not in hidden]
        superseded = {key for entry in imports for key in entry.event.supersedes}
        hidden.update(
            (entry.id, "superseded") for entry in recorded if entry.key in superseded and entry.id not in hidden
        )
        return cls(run_id, _with_current_sources(recorded, imports), hidden)

    @cached_property
    def entries(self) -> list[Entry[Event]]:
        """Those that count."""
        return [entry for entry in self.recorded if entry.id not in self.hidden]

    @cached_property
    def run(self) -> Run:
        return fold(self.run_id, self.entries)

    def events(self, kind: type[E]) -> Iterator[Entry[E]]:
        """The entries of one type that count."""
        return entries_of(self.entries, kind)


def fold_plain(run_id: str, entries: Iterable[Entry[Event]]) -> Run | None:
    """What `History.run` gives, without holding the entries. None if a merge or a correction calls for a History."""
    run, last = Run(run_id), None
    for entry in entries:
        if is_correction(entry.event) or (last and (entry.origin != last.origin or entry.clock <= last.clock)):
            return None
        evolve(run, last := entry)
    return run


def is_correction(event: Event) -> bool:
    """Whether recording it changes how earlier events are read, so that its run must be folded again."""
    if isinstance(event, FileImported):
        return bool(event.supersedes or event.moved_from)
    return event.type in ("event.retracted", "content.redacted")


def entries_of(entries: Iterable[Entry[Event]], kind: type[E]) -> Iterator[Entry[E]]:
    return (cast("Entry[E]", entry) for entry in entries if type(entry.event) is kind)


def _duplicates(recorded: list[Entry[Event]]) -> dict[str, Reason]:
    """The events of one command share a key and an origin. Where two stores used one key, the first counts."""
    first: dict[str, str] = {}
    return {
        entry.id: "duplicate"
        for entry in recorded
        if entry.key and first.setdefault(entry.key, entry.origin) != entry.origin
    }


def _retracted(recorded: list[Entry[Event]]) -> dict[str, Reason]:
    """Retracting an event also retracts the copies of it that other stores recorded under its key."""
    ids = {entry.event.event for entry in entries_of(recorded, EventRetracted)}
    if not ids:
        return {}
    origins = {(entry.key, entry.event.type): entry.origin for entry in recorded if entry.id in ids and entry.key}
    return {
        entry.id: "retracted"
        for entry in recorded
        if entry.id in ids or origins.get((entry.key or "", entry.event.type), entry.origin) != entry.origin
    }


def _with_current_sources(recorded: list[Entry[Event]], imports: list[Entry[FileImported]]) -> list[Entry[Event]]:
    """Events drawn from a file that has since moved name the place where it now is."""
    moves = {entry.id: entry.event for entry in imports if entry.event.moved_from}
    if not moves:
        return recorded
    now_at: dict[str | None, str] = {}
    renamed = []
    for entry in reversed(recorded):
        renamed.append(entry._replace(source=now_at[entry.source]) if entry.source in now_at else entry)
        if move := moves.get(entry.id):
            now_at[move.moved_from] = now_at.get(move.path, move.path)
    return renamed[::-1]
