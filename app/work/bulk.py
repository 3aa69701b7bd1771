"""Recording many events in one transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from batonlog.domain.commands import StartRun
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.targets import Target
from batonlog.formats.records import Request, read_requests
from batonlog.journal.journal import Journal
from batonlog.journal.writing import perform
from batonlog.store.transaction import Transaction

_MOST_TRIED = 1000


class Totals(NamedTuple):
    lines: int
    recorded: int
    """Events; one line can give several."""
    repeated_lines: int
    """Those that their key showed to be recorded already."""
    position: int | None


def record_all(journal: Journal, text: str, place: str, default: Target) -> Totals:
    """All the lines land, or none. A key in `default` stands for them all, and gives one to each without its own."""
    if not (requests := list(read_requests(text, place=place))):
        return Totals(0, 0, 0, None)
    if not journal.exists:  # To try all of a long input would double its time, only to spare an empty store.
        with journal.trial() as transaction:
            _record(journal, transaction, requests[:_MOST_TRIED], default)
    with journal.writing() as transaction:
        repeated = _record(journal, transaction, requests, default)
    return Totals(len(requests), transaction.position - transaction.started_after, repeated, transaction.position)


def _record(journal: Journal, transaction: Transaction, requests: Sequence[Request], default: Target) -> int:
    """Returns how many were repeats."""
    repeated, started = 0, None
    for done, request in enumerate(requests):
        starts_run = isinstance(request.command, StartRun)
        target = Target(
            request.run or default.run or (None if starts_run else started),
            request.task or default.task,
            request.key or (default.key and f"{default.key}#{done}"),
            request.occurred_at,
            default.run_is_ambient and not request.run,
        )
        try:
            recorded = perform(journal, transaction, target, [request.command])
        except (BadInput, Refused) as error:
            raise type(error)(error.cause, place=request.place, hint=error.hint) from None
        started = recorded.run if starts_run else started
        repeated += recorded.repeated
        if done % 1000 == 0:
            journal.progress(done, len(requests))
    return repeated
