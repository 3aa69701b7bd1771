"""Where a run stands and what has happened, now or as it goes on."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from batonlog.domain import addressing
from batonlog.domain.errors import BadInput
from batonlog.domain.events import EVENT_TYPES, ContentRedacted, Entry, Event
from batonlog.domain.wording import listed
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.projections.describing import Logged
from batonlog.projections.status import Status, status_of
from batonlog.store.backend import Unreachable

T = TypeVar("T")
_POLL_SECONDS = 0.2


def status(journal: Journal, run: str | None = None, point: str | None = None) -> Status:
    if point is not None:
        position = histories.position_at(journal, point)
        return status_of(histories.history(journal, run, str(position)).run, position)
    run_id = histories.run_to_read(journal, run)
    with journal.store.reading() as states:
        return status_of(states.run(run_id), states.position)


def statuses(current: Callable[[], Journal], run: str | None) -> Iterator[Status]:
    """The status after each change, until the run ends. It waits for a run that has not started yet."""

    def look(journal: Journal, after: int, head: int) -> list[Status]:
        return [status(journal, run)] if run in (None, *addressing.RELATIVE_NAMES, *histories.run_ids(journal)) else []

    shown = None
    for now in _polled(current, 0, look):
        standing = replace(now, position=0)
        if standing != shown:
            yield now
        shown = standing
        if now.status != "open":
            return


def log(
    journal: Journal,
    *,
    run: str | None = None,
    all_runs: bool = False,
    task: str | None = None,
    types: Collection[str] = (),
    since: str | None = None,
) -> list[Logged]:
    """In order of position. `since` is the last point to leave out."""
    wanted = _event_types(types)
    if not histories.run_ids(journal) and run is None:
        return []
    after = histories.position_at(journal, since) if since else 0
    found = []
    for history in histories.histories(journal) if all_runs else [histories.history(journal, run)]:
        name = addressing.named_task(history.run, task) if task and not all_runs else task
        redacted = {entry.event.event for entry in history.events(ContentRedacted)}
        found += [
            Logged(entry, history.hidden.get(entry.id), entry.id in redacted)
            for entry in history.recorded
            if entry.position > after and _fits(entry, name, wanted)
        ]
    return sorted(found, key=lambda logged: logged.entry.position)


def follow(
    current: Callable[[], Journal],
    *,
    run: str | None = None,
    task: str | None = None,
    types: Collection[str] = (),
    since: str | None = None,
) -> Iterator[Logged]:
    """Every event after `since`, of the named run or of all, and then each new one as it is recorded."""
    wanted, journal = _event_types(types), current()
    run = histories.run_to_read(journal, run) if run in addressing.RELATIVE_NAMES else run
    after = histories.position_at(journal, since) if since and journal.exists else 0
    for entry in _polled(current, after, lambda journal, after, head: journal.store.entries(after, head)):
        if entry.position > after and run in (None, entry.run) and _fits(entry, task, wanted):
            yield Logged(entry)
        after = max(after, entry.position)


def _polled(
    current: Callable[[], Journal], after: int, look: Callable[[Journal, int, int], Iterable[T]]
) -> Iterator[T]:
    """What `look` finds between two positions, each time that the log has grown. SQLite has no subscriptions.

    A server that was reached once is waited for, and a look that it cut short is taken again from its start.
    """
    journal, is_away = None, False
    while True:
        try:
            now = current()
            head = now.store.head().position if now.exists else 0
            journal = now
            if is_away:
                journal.say("The store is back.")
            is_away = False
            if head > after:
                yield from look(journal, after, head)
                after = head
        except Unreachable as error:
            if journal is None:
                raise
            if not is_away:
                journal.say(f"Warning: waiting for the store: {error.cause}")
            is_away = True
        time.sleep(_POLL_SECONDS)


def _event_types(words: Collection[str]) -> set[str]:
    """`gate` stands for `gate.evaluated` and `gate.waived`."""
    meant = {word: {name for name in EVENT_TYPES if word in (name, name.partition(".")[0])} for word in words}
    if unknown := [word for word, names in meant.items() if not names]:
        raise BadInput(f"there is no event type {listed(unknown)}", hint=f"the types are {', '.join(EVENT_TYPES)}")
    return set().union(*meant.values()) or set(EVENT_TYPES)


def _fits(entry: Entry[Event], task: str | None, types: set[str]) -> bool:
    return entry.event.type in types and (task is None or f"/{entry.task}".endswith(f"/{task}"))
