"""Erasing a secret from the log's events. `scrubbing` then wipes the copies that lie outside them."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from batonlog.app.trust.scrubbing import files_holding, scrub
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.redaction import Secret
from batonlog.domain.state import Run
from batonlog.domain.wording import listed
from batonlog.journal import keys
from batonlog.journal.journal import Journal
from batonlog.store import erasure
from batonlog.store.transaction import Transaction

_SHORTEST_INFERRED = 6
_MOST_INFERRED = 100


class Holder(NamedTuple):
    """An id in a header, which can never be erased."""

    kind: str
    id: str
    """With the secret masked."""


class Redaction(NamedTuple):
    positions: list[int]
    """The events that it was erased from; none if it was in none, or is already erased."""
    ids: list[Holder]
    files: list[str]
    """The user's files that still hold it."""


def redact(journal: Journal, text: str, reason: str, key: str | None = None) -> Redaction:
    """Raises Refused, and erases nothing, if masking the text would change how anything came out."""
    secret = Secret(text)
    if not reason.strip():
        raise BadInput("the reason is empty", hint="say why the text must go")
    if secret.is_in(reason) or secret.is_in(journal.actor):
        raise BadInput("the reason or the actor holds the text to erase, and would put it back in the log")
    with journal.store.locked():
        with journal.writing() as transaction:
            traces = erasure.find(transaction.rows(), secret)
            erased = _erase(transaction, secret, traces, reason, journal.actor, key)
        scrub(journal, [secret])
    holders = [Holder(kind, secret.mask(name)) for name, kind in traces.ids.items()]
    return Redaction(erased, holders, files_holding(journal.project, [secret]))


def after_merge(journal: Journal, hidden: Iterable[str]) -> None:
    """Scrub, if the merge erased anything. `hidden` are the texts that its redactions masked, as far as is known.

    Other events that hold them only get a warning. Erasing those would make the log depend on the order of merges.
    """
    texts = (text for text in sorted(hidden) if len(text.strip()) >= _SHORTEST_INFERRED)
    secrets = list(islice(Secret.among(texts), _MOST_INFERRED))
    if not journal.store.is_scrubbed():
        scrub(journal, secrets)
    if not secrets:
        return
    bodies = ((row.position, row.parts.body.decode(errors="replace")) for row in journal.store.rows())
    if positions := [position for position, body in bodies if any(secret.is_in(body) for secret in secrets)]:
        journal.say(
            f"Warning: text that was redacted elsewhere in the log is still at position {listed(positions)}; "
            "erase it with `batonlog redact`"
        )


def _erase(
    transaction: Transaction, secret: Secret, traces: erasure.Traces, reason: str, actor: str, key: str | None
) -> list[int]:
    """The positions of the events that now read differently.

    The idempotency key holds for the whole log. No hash of the text is kept with it, since that would confirm a guess
    at the secret. A repeated call is recognised by having nothing left to erase.
    """
    hashed = None if key is None else keys.digest("redact", key)
    holder = transaction.keyed(hashed) if hashed else None
    eraser = erasure.Eraser(transaction, actor, hashed)
    for run in list(traces.positions):
        before = _standing(transaction.history(run).run)
        eraser.mask(run, secret, traces, reason)
        if _standing(transaction.history(run).run) != before:
            raise Refused(
                f"masking that text would merge two items or gates of run {secret.mask(run)}",
                hint="nothing was erased; give a longer text, which leaves their names different",
            )
    if holder and transaction.corrected:
        cause = f"the key {key} was used for another redaction at position {holder.position}"
        raise Refused(cause, hint="nothing was erased; use a new key")
    return sorted(eraser.erased)


def _standing(run: Run) -> object:
    """The statuses and counts that would change if masking gave two items or gates the same name."""
    return len(run.phases), [
        (task.status, task.verdict, len(task.items), len(task.done), [len(each) for each in task.gates.values()])
        for task in run.tasks.values()
    ]
