"""Verifying the log, sealing it, and proving one event to somebody who does not have it."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from batonlog.app.trust import signing
from batonlog.domain import limits
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import ContentRedacted, Entry, Event, EventRetracted
from batonlog.domain.history import entries_of
from batonlog.domain.wording import counted
from batonlog.formats.text import read_input
from batonlog.journal.journal import Journal
from batonlog.project.locating import STORE_FOLDER
from batonlog.project.project import Project
from batonlog.store import form, merkle, verification
from batonlog.store.checks import Header
from batonlog.store.reader import Reader
from batonlog.store.signed_note import Note, Receipt, TreeHead, VerifierKey
from batonlog.store.verification import Problem, Verification

_ANY_MASK = "MASKED_"
"""How every mask begins."""


class Seal(NamedTuple):
    note: Note
    head: TreeHead
    signer: VerifierKey | None
    """None if there was no key to check its signature with."""


class Proven(NamedTuple):
    position: int
    header: Header
    body: dict[str, Any] | None
    """None if it is erased."""
    seal: Seal


@dataclass(frozen=True)
class Verified:
    ok: bool
    problems: list[Problem]
    size: int | None = None
    """None if a bundle or a seal was too damaged to check."""
    root: str | None = None
    redacted: int = 0
    redactions_since_seal: list[int] = field(default_factory=list)
    """Their positions. A seal covers headers, so it cannot vouch for the body that these put in an event's place."""
    sealed_size: int | None = None
    signed_by: str | None = None

    def __bool__(self) -> bool:
        return self.ok


def log_head(journal: Journal, at: int | None = None) -> tuple[int, str]:
    """The size of the log and its root in hex, now or when `at` was the last position. It reads only the leaves."""
    if not journal.exists:
        return 0, merkle.EMPTY_ROOT.hex()
    head = journal.store.head().position
    size = head if at is None else min(at, head)
    return size, merkle.root(journal.store.leaf_hashes(0, size)).hex()


def verify(journal: Journal, since: Seal | None = None) -> Verification:
    """With a seal, also that the log has only grown since."""
    found = verification.verify(journal.store)
    if since and (problem := _breach_of(since.head, journal.store, found)):
        found.problems.append(problem)
    if since and found.erased and not found.problems:
        found.problems += sorted(_replacements(journal.store, since.head.size), key=attrgetter("position"))
    return found


def verified(journal: Journal, bundle: Path | None, head: str | os.PathLike[str] | None, key: str | None) -> Verified:
    """Of the log or a bundle, against the seal in the file `head` if one is named."""
    if key is not None and head is None:
        raise BadInput("the public key has no signature to check", hint="add --head or --proof", in_python="add `head`")
    try:
        since = None if head is None else read_seal(*read_input(head, journal.say), key)
        with _unpacked(bundle) if bundle else nullcontext(journal) as checked:
            found = verify(checked, since)
            redactions = []
            if since and found.erased and not found.problems:
                redactions = [row.position for row in checked.store.rows(since.head.size, types=[ContentRedacted.type])]
    except Refused as refusal:
        return Verified(False, [Problem(None, str(refusal))])
    if found.has_more_problems:
        journal.say(f"There are more problems than these {len(found.problems)}.")
    root = None if found.problems else found.root.hex()
    sealed = (since.head.size, since.signer and str(since.signer)) if since else (None, None)
    return Verified(not found.problems, found.problems, found.size, root, found.erased, redactions, *sealed)


@contextmanager
def _unpacked(path: Path) -> Iterator[Journal]:
    """A bundle as a store of its own, which is gone afterwards. Raises Refused if the bundle is damaged."""
    from tempfile import TemporaryDirectory

    from batonlog.app.trust import bundles

    with TemporaryDirectory(prefix="batonlog-") as name:
        folder = Path(name)
        with Journal(Project(folder, folder, False, folder / STORE_FOLDER), say=lambda _: None) as journal:
            journal.require_store(create=True)  # An empty bundle would create none.
            try:
                bundles.import_bundle(journal, path)
            except BadInput as error:
                if error.hint == form.UPGRADE or not os.path.isfile(path):
                    raise
                if not bundles.is_bundle(path):
                    hint = "a seal goes to --head, and a receipt to --proof"
                    raise BadInput(
                        "is not a bundle", place=str(path), hint=hint, in_python="a seal goes to `head`"
                    ) from None
                raise Refused(error.cause, place=error.place, hint="ask for the bundle again") from None
            yield journal


def seal(journal: Journal) -> Seal:
    """Only a log that verifies is signed."""
    found = verify(journal)
    if found.problems:
        raise Refused(f"the log does not verify ({found.problems[0]})", hint="`batonlog verify` lists every problem")
    key = signing.signing_key(journal.say)
    # A key must never sign two histories under one name, and copies that grow apart have different origins.
    head = TreeHead(f"batonlog/{journal.store.origin() or 'empty'}", found.size, found.root)
    return Seal(key.sign(str(head)), head, key.verifier)


def read_seal(text: str, place: str, public_key: str | None = None) -> Seal:
    """Without a key, the user's own is used if the seal names it. Raises Refused if the signature is wrong."""
    if "\n\n" not in text:
        hint = "`batonlog seal` writes one; a receipt goes to --proof, and a bundle is `verify`'s argument"
        raise BadInput("is not a seal, or is cut short", place=place, hint=hint, in_python="`batonlog seal` writes one")
    note = Note.parse(text.rstrip() + "\n", place=place)
    key = None if public_key is None else signing.public_key(public_key)
    if key is None and (own := signing.existing_key()):
        key = own.verifier if any(each.key_id == own.verifier.key_id for each in note.signatures) else None
    signed = note.verify(key, place=place) if key else note.text
    return Seal(note, TreeHead.parse(signed, place=place), key)


def prove(journal: Journal, position: int) -> tuple[str, Seal]:
    """The receipt for one event, and the seal in it."""
    store = journal.store
    if not 0 < position <= (head := store.head().position):
        raise BadInput(f"there is no event at position {position}", hint=f"the log ends at {head}")
    signed = seal(journal)
    path = merkle.inclusion_proof(store.leaf_hashes, position - 1, signed.head.size)
    event = store.row(position).state.decode()
    return str(Receipt(position=position, event=event, path=tuple(map(bytes.hex, path)), seal=str(signed.note))), signed


def check_receipt(file: str, public_key: str | None, say: Callable[[str], None]) -> Proven:
    """Needs no store. Raises Refused."""
    text, place = read_input(file, say, limit=4 * limits.EVENT_BYTES)
    receipt = Receipt.read(text, place=place)
    signed = read_seal(receipt.seal, place, public_key)
    parts, header, _ = receipt.check(signed.head, place=place)
    return Proven(receipt.position, header, form.parse(parts.body) if parts.body else None, signed)


def _replacements(store: Reader, sealed: int) -> Iterator[Problem]:
    """Sealed events that a later redaction changed, and did not just mask. Only plain cases can be detected."""
    for run in {row.run for row in store.rows(sealed, types=[ContentRedacted.type])}:
        entries = {entry.id: entry for entry in store.history(run).recorded}
        last = {each.event.event: each for each in entries_of(entries.values(), ContentRedacted) if each.event.masked}
        for event_id, redaction in last.items():
            entry = entries[event_id]
            if entry.position <= sealed < redaction.position and (fault := _misuse(entry, redaction.event, entries)):
                cause = f"the event was replaced after the seal: its redaction at position {redaction.position} {fault}"
                yield Problem(entry.position, cause)


def _misuse(entry: Entry[Event], redaction: ContentRedacted, entries: Mapping[str, Entry[Event]]) -> str | None:
    """What the redaction does that `redact` would never do, if anything."""
    if isinstance(entry.event, ContentRedacted):
        return None  # The masked copy of a redaction has no effect on any state.
    if _ANY_MASK not in str(redaction.masked):
        return "masks no text"
    if isinstance(entry.event, EventRetracted):
        target = entries.get(entry.event.event)
        if target is None or target.task != entry.task or target.order >= entry.order:
            return "makes it retract an event that it cannot have named"
    return None


def _breach_of(sealed: TreeHead, store: Reader, found: Verification) -> Problem | None:
    """Why the log does not begin with the sealed events, if it does not. A damaged log has no root to compare."""
    if found.size < sealed.size:
        cause = f"the log was cut: it ends at {found.size}, and had {counted(sealed.size, 'event')} when it was sealed"
        return Problem(found.size + 1, cause)
    if not sealed.size or any(problem.position is not None for problem in found.problems):
        return None
    proof = merkle.consistency_proof(store.leaf_hashes, sealed.size, found.size)
    if merkle.verify_consistency(
        old_size=sealed.size, old_root=sealed.root, size=found.size, root=found.root, proof=proof
    ):
        return None
    cause = f"positions 1 to {sealed.size} are not what was sealed: the log was rewritten, or this is another log"
    return Problem(None, cause)
