"""What every read starts from: a run, a point in the log, and the history up to it."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from datetime import UTC, datetime, timedelta

from batonlog.domain import addressing, times
from batonlog.domain.commands import Command
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import CheckpointExpired, Event, EventRetracted, FileImported
from batonlog.domain.history import History
from batonlog.domain.run_catalogs import Catalog
from batonlog.domain.state import SESSIONS, Task
from batonlog.domain.targets import Target, destination
from batonlog.journal.journal import Journal
from batonlog.store.reader import Reader


def run_ids(journal: Journal) -> list[str]:
    """By start, oldest first. None if there is no store."""
    if not journal.exists:
        return []
    with journal.store.reading() as states:
        return states.catalog.in_order()


def known_reports(journal: Journal) -> set[str]:
    """The files that any gate was read from."""
    if not (journal.project.in_git and journal.exists):
        return set()
    with journal.store.reading() as states:
        return set(states.open_catalog.reports)


def task_for(journal: Journal, target: Target, command: Command) -> Task | None:
    """The task that a write would go to, if it exists. The write itself says what is wrong with a bad target."""
    if not journal.exists:
        return None
    with journal.store.reading() as states, suppress(BadInput, Refused):
        run, task, _ = destination(states, target, command, lambda: "")
        return copy(states.run(run).tasks.get(task or ""))
    return None


def needs_a_task(journal: Journal, command: Command) -> bool:
    """Whether a write that names no task would be refused, because the open run has none in progress."""
    if journal.exists:
        with journal.store.reading() as states:
            try:
                destination(states, Target(), command, lambda: "")
            except (BadInput, Refused):
                return not states.open_catalog.active
    return False


def run_to_read(journal: Journal, name: str | None, at: int | None = None) -> str:
    """The named run, else the one that was written to last."""
    if name is not None:
        with journal.store.reading() as states:
            catalog = states.catalog
            if at is not None and name in addressing.RELATIVE_NAMES:
                catalog = Catalog(
                    {run: each for run, each in catalog.runs.items() if any(journal.store.run_rows(run, at))}
                )
            return addressing.named_run(catalog, name)
    position = journal.store.head().position if at is None else at
    if position == 0:
        raise BadInput("nothing is recorded yet" if at is None else "nothing was recorded by then")
    if (last := journal.store.entry(position)) is None:
        raise journal.store.damaged(position)
    while isinstance(last.event, CheckpointExpired) and (earlier := journal.store.entry(last.position - 1)):
        last = earlier  # Retention writes to old runs, but is not work on them.
    return last.run if at is not None else _unless_a_session(journal, last.run)


def _unless_a_session(journal: Journal, last: str) -> str:
    """Hooks write on every edit, which must not turn reads away from a run that somebody started."""
    if not last.startswith(SESSIONS):
        return last
    with journal.store.reading() as states:
        started = [run for run in states.open_catalog.in_order() if states.open_catalog.runs[run].kind == "explicit"]
        return started[-1] if started and states.catalog.runs[last].is_session else last


def history(journal: Journal, run: str | None, point: str | None = None) -> History:
    """A run, folded from its events, as it stood at a POINT or stands now."""
    at = None if point is None else position_at(journal, point)
    found = journal.store.history(run_to_read(journal, run, at), at)
    if not found.recorded:
        raise BadInput(f"run {found.run_id} had not started by {point}")
    return found


def histories(journal: Journal, run: str | None = None) -> Iterator[History]:
    """Every run, oldest first and one at a time, or just the named one."""
    for run_id in [run_to_read(journal, run)] if run else run_ids(journal):
        yield journal.store.history(run_id)


def position_at(journal: Journal, point: str) -> int:
    """The last position by a POINT: a position, an ISO time, a date (its start, in UTC) or an age such as `2h`."""
    if point.isascii() and point.isdecimal():
        head = journal.store.head().position
        if len(point) > 18 or int(point) > head:
            raise BadInput(f"there is no position {point:.20}", hint=f"the log ends at {head}")
        return int(point)
    return journal.store.position_at((_time_of(point) - times.EPOCH) // timedelta(microseconds=1))


def _time_of(point: str) -> datetime:
    try:
        return times.to_datetime(times.moment(point)) if "-" in point else datetime.now(UTC) - times.age(point)
    except (ValueError, OverflowError):
        hint = "give a position (42), an ISO time (2026-02-05T14:30:00Z) or an age (2h)"
        raise BadInput(f"{point!r:.60} is not a point in the log", hint=hint) from None


def excerpt(store: Reader, run: str, *kinds: type[Event]) -> History:
    """Retractions and later imports apply. Its `run` is folded from these types alone, so is not the run's state."""
    types = {EventRetracted.type, FileImported.type, *(kind.type for kind in kinds)}
    return History.of(run, map(store.decode, store.run_rows_of_types(run, types)))
