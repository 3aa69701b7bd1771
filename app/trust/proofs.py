"""Verifying the log, sealing it, and proving one event to somebody who does not have it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from batonlog.app.project import STORE_FOLDER, Project
from batonlog.app.trust import signing
from batonlog.app.workspace import Workspace
from batonlog.domain.errors import BadInput, Refused, counted
from batonlog.domain.events import ContentRedacted
from batonlog.store import form, merkle, verification
from batonlog.store.reader import Reader
from batonlog.store.receipt import Receipt
from batonlog.store.signed_note import Checkpoint, Note, VerifierKey
from batonlog.store.verification import Problem, Verification


class Seal(NamedTuple):
    note: Note
    checkpoint: Checkpoint
    signer: VerifierKey | None
    """None if there was no key to check its signature with."""


class Proven(NamedTuple):
    position: int
    header: dict[str, Any]
    body: dict[str, Any] | None
    """None if it is erased."""
    seal: Seal


def log_head(workspace: Workspace, at: int | None = None) -> tuple[int, str]:
    """The size of the log and its root in hex, now or when `at` was the last position. It reads only the leaves."""
    if not workspace.exists:
        return 0, merkle.EMPTY_ROOT.hex()
    head = workspace.store.head().position
    size = head if at is None else min(at, head)
    return size, merkle.root(_Leaves(workspace.store).leaves(0, size)).hex()


def verify(workspace: Workspace, since: Seal | None = None) -> Verification:
    """With a seal, also that the log has only grown since."""
    sealed = since.checkpoint if since else None
    found = verification.verify(workspace.store, sealed.size if sealed else 0)
    if sealed and found.size < sealed.size:
        cause = f"the log was cut: it ends at {found.size}, and had {counted(sealed.size, 'event')} when it was sealed"
        found.problems.append(Problem(found.size + 1, cause))
    elif sealed and found.earlier_root != sealed.root:
        cause = f"positions 1 to {sealed.size} are not what was sealed: the log was rewritten, or this is another log"
        found.problems.append(Problem(None, cause))
    return found


@contextmanager
def unpacked(path: Path) -> Iterator[Workspace]:
    """A bundle as a store of its own, which is gone afterwards. Raises Refused if the bundle is damaged."""
    from tempfile import TemporaryDirectory

    from batonlog.app.trust import bundles

    with TemporaryDirectory(prefix="batonlog-") as name:
        folder = Path(name)
        with Workspace(Project(folder, folder, False, folder / STORE_FOLDER), say=lambda _: None) as workspace:
            with workspace.writing():
                pass  # An empty bundle would create no store.
            try:
                bundles.import_bundle(workspace, path)
            except BadInput as error:
                if not bundles.is_bundle(path):
                    raise
                raise Refused(error.cause, place=error.place, hint="ask for the bundle again") from None
            yield workspace


def redactions_since(workspace: Workspace, since: Seal) -> list[int]:
    """Their positions. A seal covers headers, so it cannot vouch for the text that these put in an event's place."""
    store = workspace.store
    rows = (row for run in store.run_ids() for row in store.run_rows_of_types(run, [ContentRedacted.type]))
    return sorted(row.position for row in rows if row.position > since.checkpoint.size)


def seal(workspace: Workspace) -> Seal:
    """Only a log that verifies is signed."""
    found = verify(workspace)
    if found.problems:
        raise Refused(f"the log does not verify ({found.problems[0]})", hint="`batonlog verify` lists every problem")
    key = signing.signing_key(workspace.say)
    first = workspace.store.entry(1) if found.size else None
    checkpoint = Checkpoint(f"batonlog/{first.id if first else 'empty'}", found.size, found.root)
    return Seal(key.sign(str(checkpoint)), checkpoint, key.verifier)


def read_seal(text: str, place: str, public_key: str | None = None) -> Seal:
    """Without a key, the user's own is used if the seal names it. Raises Refused if the signature is wrong."""
    if "\n\n" not in text:
        hint = "`batonlog seal` writes one; a receipt goes to --proof, and a bundle is `verify`'s argument"
        raise BadInput("is not a seal, or is cut short", place=place, hint=hint)
    note = Note.parse(text.rstrip() + "\n", place=place)
    key = None if public_key is None else signing.public_key(public_key)
    if key is None and (own := signing.existing_key()):
        key = own.verifier if any(each.key_id == own.verifier.key_id for each in note.signatures) else None
    signed = note.verify(key, place=place) if key else note.text
    return Seal(note, Checkpoint.parse(signed, place=place), key)


def prove(workspace: Workspace, position: int) -> tuple[Receipt, Seal]:
    store = workspace.store
    if not 0 < position <= (head := store.head().position):
        raise BadInput(f"there is no event at position {position}", hint=f"the log ends at {head}")
    signed = seal(workspace)
    (row,) = store.rows(position - 1, position)
    path = tuple(node.hex() for node in merkle.inclusion_proof(_Leaves(store), position - 1, signed.checkpoint.size))
    return Receipt(position=position, event=row.state.decode(), path=path, checkpoint=str(signed.note)), signed


def check_receipt(text: str, place: str, public_key: str | None = None) -> Proven:
    """Needs no store. Raises Refused."""
    receipt = Receipt.read(text, place=place)
    signed = read_seal(receipt.checkpoint, place, public_key)
    parts = receipt.check(signed.checkpoint, place=place).parts
    return Proven(receipt.position, form.parse(parts.header), form.parse(parts.body) if parts.body else None, signed)


class _Leaves(NamedTuple):
    reader: Reader

    def leaves(self, start: int, stop: int) -> Iterator[bytes]:
        stored = self.reader.leaves(start, stop)
        for expected in range(start + 1, stop + 1):
            position, leaf = next(stored, (0, b""))
            if position != expected or len(leaf) != merkle.HASH_BYTES:
                raise self.reader.damaged(expected)
            yield leaf
