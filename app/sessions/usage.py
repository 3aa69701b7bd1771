"""Counting each message's tokens once, though a file repeats it, a fork copies it and an import is run again."""

import sqlite3
from collections.abc import Mapping
from hashlib import sha256

from batonlog.domain.events import UsageRecorded
from batonlog.formats.transcripts.acts import Spent
from batonlog.journal.journal import Journal

_MOST_IN_MEMORY = 20_000


class UsageLedger:
    """The messages that the log has counted, each with its output. There can be millions, so most are in a file."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.position = 0
        """Up to which it knows the log."""
        self._recent: dict[str, int] = {}
        self._older: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._older:
            self._older.close()

    def catch_up(self) -> None:
        """Call it under the write lock, since another import may be at work."""
        if self._journal.exists:
            store = self._journal.store
            for entry in map(store.decode, store.rows(self.position, types=[UsageRecorded.type])):
                if isinstance(entry.event, UsageRecorded):
                    self._remember(entry.event.messages)

    def forget(self) -> None:
        """After a transaction that was taken back."""
        self.close()
        self.position, self._recent, self._older = 0, {}, None

    def add(self, message: str, spent: Spent, tally: "UsageTally") -> bool:
        """Whether any of it was new. Only a message's output grows after it is first written."""
        name = sha256(message.encode(errors="replace")).hexdigest()[:14]
        counted = self._recent.get(name)
        if counted is None and self._older:
            (counted,) = self._older.execute("SELECT max(output) FROM messages WHERE id = ?", (name,)).fetchone()
        if counted is not None and counted >= spent.output_tokens:
            return False
        self._remember({name: spent.output_tokens})
        tally.amounts.append(spent[1:] if counted is None else (0, spent.output_tokens - counted, 0, 0))
        tally.messages[name] = spent.output_tokens
        return True

    def _remember(self, messages: Mapping[str, int]) -> None:
        self._recent.update(messages)
        if len(self._recent) > _MOST_IN_MEMORY:
            if not self._older:
                self._older = sqlite3.connect("")
                self._older.execute("CREATE TABLE messages (id TEXT PRIMARY KEY, output INTEGER) WITHOUT ROWID")
            self._older.executemany("REPLACE INTO messages VALUES (?, ?)", sorted(self._recent.items()))
            self._recent = {}


class UsageTally:
    """What one event will say."""

    def __init__(self) -> None:
        self.amounts: list[tuple[int, int, int, int]] = []
        self.messages: dict[str, int] = {}
        self.at = ""

    def event(self, model: str) -> UsageRecorded:
        amounts = dict(zip(Spent._fields[1:], map(sum, zip(*self.amounts, strict=True)), strict=True))
        return UsageRecorded.parse({"model": model, "messages": self.messages, **amounts})
