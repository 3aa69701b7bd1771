"""Erasing bodies, so that every erased event keeps a readable redaction and no redaction keeps a secret.

A masked body can hold a second secret. Its redaction is then erased in turn, with nothing in place of that body,
and a new one takes over. So redactions never nest, however often one event is redacted.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from batonlog.domain.errors import Refused
from batonlog.domain.events import ContentRedacted, Fact, FileImported
from batonlog.domain.redaction import Overlay, Secret
from batonlog.store import checks, form
from batonlog.store.reader import Row, damaged
from batonlog.store.transaction import Transaction

Body = dict[str, Any]


class _Copy(NamedTuple):
    """A body as one row states it: the event's own row, or a redaction of it."""

    position: int
    header: checks.Header
    body: Body
    redaction: ContentRedacted | None = None


@dataclass
class _Copies:
    """An event, and the copies of its body: the stored one or, once that is erased, its redactions, oldest first."""

    position: int
    header: checks.Header
    copies: list[_Copy] = field(default_factory=list)


class Traces(NamedTuple):
    """Where a secret is in the log."""

    positions: dict[str, set[int]]
    """By run, the rows whose bodies may hold it."""
    ids: dict[str, str]
    """The ids in headers that hold it, and what each is the id of."""


def find(rows: Iterator[Row], secret: Secret) -> Traces:
    traces = Traces(defaultdict(set), {})
    for row in rows:
        if not secret.is_in(row.state.decode(errors="replace")):
            continue
        parts, header, _ = checks.check_row(row)
        if secret.is_in(parts.body.decode()):
            traces.positions[row.run].add(row.position)
        named = {"run": header.run, "task": header.task, "actor": header.actor, "gate": header.outcome.get("gate")}
        for role, name in {**named, "event": header.id, "key": header.key}.items():
            if name and secret.is_in(name) and not secret.is_by_chance_in(name):
                traces.ids.setdefault(name, role)
    return traces


class Eraser:
    def __init__(self, transaction: Transaction, actor: str, key: str | None = None) -> None:
        """`key` is the hash of an idempotency key, for the redactions that it records."""
        self._transaction, self._actor, self._key = transaction, actor, key
        self.erased: list[int] = []
        """The positions of the events that now read differently."""

    def mask(self, run: str, secret: Secret, traces: Traces, reason: str) -> None:
        """Erase a secret from one run. Raises Refused if an event cannot do without it."""
        for subject in self._subjects(run, traces.positions[run]):
            current = subject.copies[-1].body
            try:
                masked = {name: secret.mask_value(value, traces.ids) for name, value in current.items()}
                _check_replacement(subject.header, current, masked)
            except ValueError:
                raise Refused(
                    f"the {subject.header.type} event at position {subject.position} cannot do without that text: "
                    "masking it would change the event's outcome or structure",
                    hint="nothing was erased; give the secret alone, and all of it",
                ) from None
            self._replace(subject, masked, reason, secret)

    def settle(self, run: str, overlay: Overlay) -> None:
        """After a merge, mask in every copy of an event what any store masked in one.

        The copies are its redactions, and the events that other stores drew from the same file under the same key.
        """
        families: dict[object, list[_Copies]] = defaultdict(list)
        for subject in self._subjects(run, with_duplicates=True):
            header, is_imported = subject.header, _is_imported(subject)
            families[(header.key, header.type) if header.key and is_imported else header.id].append(subject)
        for family in families.values():
            copies = [(member, copy) for member in family for copy in member.copies if copy.redaction]
            for subject in family if copies else ():
                masked = subject.copies[-1].body
                for member, copy in copies:
                    masked = overlay.of(masked, copy.body, same_event=member is subject)
                reasons = [copy.redaction.reason for _, copy in copies if copy.redaction]
                if _can_replace(subject, masked):
                    self._replace(subject, masked, reasons[-1])

    def _subjects(self, run: str, positions: set[int] | None = None, *, with_duplicates: bool = False) -> list[_Copies]:
        """The run's erased events, those at `positions`, and on request those that share a key with an erased one."""
        subjects: dict[str, _Copies] = {}
        erased = {
            row.position: checks.check_row(row).header for row in self._transaction.rows(run) if not row.parts.body
        }
        keys = {header.key for header in erased.values() if header.key} if with_duplicates else set()
        for row in self._transaction.rows(run):
            if header := erased.get(row.position):
                subjects[header.id] = _Copies(row.position, header)
            elif row.type == ContentRedacted.type or row.position in (positions or ()) or _has_key(row, keys):
                parts, header, event = checks.check_row(row)
                if isinstance(event, ContentRedacted):
                    if event.event not in subjects:
                        raise damaged(row.position)
                    subjects[event.event].copies.append(_Copy(row.position, header, event.masked, event))
                else:
                    body = {name: value for name, value in form.parse(parts.body).items() if name != "request"}
                    subjects[header.id] = _Copies(row.position, header, [_Copy(row.position, header, body)])
        for subject in subjects.values():
            if not subject.copies:
                raise damaged(subject.position)
            subject.copies.sort(key=lambda copy: copy.header.order)
        return list(subjects.values())

    def _replace(self, subject: _Copies, masked: Body, reason: str, secret: Secret | None = None) -> None:
        """Make `masked` the only body that the log states for an event."""

        def is_outdated(copy: _Copy) -> bool:
            return copy.body != masked or bool(secret and copy.redaction and secret.is_in(copy.redaction.reason))

        outdated = list(filter(is_outdated, subject.copies))
        if len(outdated) == len(subject.copies):
            self._record(subject.header, masked, reason)
            if subject.header.type != ContentRedacted.type:
                self.erased.append(subject.position)
        for copy in outdated:
            if redaction := copy.redaction:
                its_reason = secret.mask(redaction.reason) if secret else redaction.reason
                stand_in = {"data": {"event": redaction.event, "reason": its_reason, "masked": {}}}
                self._record(copy.header, stand_in, reason)
            self._transaction.erase(copy.position)

    def _record(self, erased: checks.Header, masked: Body, reason: str) -> None:
        redaction = ContentRedacted(event=erased.id, reason=reason, masked=masked)
        self._transaction.append(erased.run, Fact(redaction, erased.task), actor=self._actor, key=self._key)


def _check_replacement(header: checks.Header, body: Body, masked: Body) -> None:
    """Raises ValueError. An imported file that was JSON must stay so, since checkpoints are made from it."""
    checks.check_body(header, masked)
    if header.type == FileImported.type and _is_json(body["data"]) and not _is_json(masked["data"]):
        raise ValueError("the file would no longer be JSON")


def _can_replace(subject: _Copies, masked: Body) -> bool:
    try:
        _check_replacement(subject.header, subject.copies[-1].body, masked)
    except ValueError:
        return False
    return True


def _is_json(imported: Body) -> bool:
    try:
        json.loads(imported.get("document") or imported["content"].lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return False
    return True


def _is_imported(subject: _Copies) -> bool:
    return subject.header.type == FileImported.type or "source" in subject.copies[-1].body


def _has_key(row: Row, keys: set[str]) -> bool:
    return bool(keys) and form.parse(row.parts.header).get("key") in keys
