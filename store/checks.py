"""What a stored event must be, wherever it lies: in a store, a bundle or a receipt."""

import sqlite3
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import ConfigDict, Field, ValidationError

from batonlog.domain import limits
from batonlog.domain.events import ContentRedacted, Event
from batonlog.domain.values import Id, Model, Moment, explain
from batonlog.store import form
from batonlog.store.form import Flaw
from batonlog.store.reader import Row, damaged, too_new

LARGEST_STATE = limits.EVENT_BYTES + limits.MIB
"""The largest body, and room for its header."""
_YEAR_10000 = 253_402_300_800_000_000


class Header(Model):
    model_config = ConfigDict(strict=True)
    id: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    type: str
    version: Annotated[int, Field(ge=1)]
    run: Id
    task: Id | None
    actor: Id
    origin: Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
    clock: Annotated[int, Field(gt=0, lt=_YEAR_10000)]
    recorded_at: Moment
    occurred_at: Moment | None
    key: Id | None
    outcome: dict[str, Any]
    body_hash: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]

    @property
    def order(self) -> tuple[int, str, str]:
        """As `Entry.order`."""
        return self.clock, self.origin, self.id


class _Body(Model):
    source: str | None = None
    request: str | None = None
    data: dict[str, Any]


class Checked(NamedTuple):
    parts: form.Parts
    header: Header
    event: Event | None
    """None if it is erased."""


def check(state: bytes) -> Checked:
    """Every check that needs no other event. Raises Flaw."""
    try:
        parts = form.Parts.of(state)
        header = Header.model_validate(form.parse(parts.header))
    except ValidationError as error:
        raise Flaw(f"has an invalid header ({explain(error)})") from None
    except ValueError:
        raise Flaw("is not in the stored form") from None
    form.event_class(header.type, header.version)
    if not parts.body:
        return Checked(parts, header, None)
    # Without a fixed length, bytes could move between the salt and the body under one hash.
    if len(parts.salt) != 32 or not parts.salt.isalnum() or form.body_hash(parts.salt, parts.body) != header.body_hash:
        raise Flaw("was changed: its body does not match the hash in its header")
    try:
        body = form.parse(parts.body)
    except ValueError:
        raise Flaw("has a body that is not a JSON object") from None
    return Checked(parts, header, check_body(header, body))


def check_row(row: Row) -> Checked:
    """For work that would make a changed event look sound, such as an export or a redaction. Raises StoreError."""
    try:
        return check(row.state)
    except form.Unknown as unknown:
        raise too_new(row.position, unknown) from None
    except Flaw:
        raise damaged(row.position) from None


def check_body(header: Header, body: dict[str, Any], name: str = "body") -> Event:
    """A body, stored or masked, must be an event with the outcome that the header holds. Raises Flaw."""
    try:
        _Body.model_validate(body)
        event = form.decode(0, header.__dict__, body).event
    except form.Unknown:
        raise
    except ValidationError as error:
        raise Flaw(f"has an invalid {name} ({explain(error)})") from None
    except (ValueError, KeyError, TypeError):
        raise Flaw(f"has an invalid {name}") from None
    if form.outcome(event) != header.outcome:
        raise Flaw(f"has a {name} whose outcome differs from the one in its header")
    return event


class Erasures:
    """Pairs erased events with their redactions, which always come later and in the same run."""

    def __init__(self) -> None:
        self._erased: dict[str, tuple[int, Header]] = {}
        self._explained: set[str] = set()

    def __len__(self) -> int:
        return len(self._erased)

    def note(self, number: int, checked: Checked) -> Iterator[tuple[int, str]]:
        """Take the next event, and yield (number, flaw) for what is wrong so far."""
        if checked.event is None:
            self._erased[checked.header.id] = number, checked.header
        elif isinstance(redaction := checked.event, ContentRedacted):
            erased_number, header = self._erased.get(redaction.event, (0, None))
            if header is None or header.run != checked.header.run:
                yield number, "is the redaction of an event that is missing or not erased"
                return
            self._explained.add(header.id)
            try:
                check_body(header, redaction.masked, "masked body")
            except Flaw as flaw:
                yield erased_number, str(flaw)

    def unexplained(self) -> Iterator[tuple[int, str]]:
        for event_id, (number, _) in self._erased.items():
            if event_id not in self._explained:
                yield number, "was erased, and no redaction accounts for it"


class Seen:
    """They spill into a nameless temporary file, so a log of any length needs the same memory."""

    def __init__(self) -> None:
        self._scratch = sqlite3.connect("")
        self._scratch.execute("CREATE TABLE seen (id BLOB PRIMARY KEY, value) WITHOUT ROWID")

    def add(self, event_id: str, value: int | bytes) -> bool:
        """False, and the first value stays, if the id was seen before."""
        insert = "INSERT OR IGNORE INTO seen VALUES (?, ?)"
        return bool(self._scratch.execute(insert, (bytes.fromhex(event_id), value)).rowcount)

    def get(self, event_id: str) -> int | bytes | None:
        row = self._scratch.execute("SELECT value FROM seen WHERE id = ?", (bytes.fromhex(event_id),)).fetchone()
        return row[0] if row else None

    def close(self) -> None:
        self._scratch.close()
