"""Counting each message's tokens once, though a file repeats it, a fork copies it and an import is run again."""

import sqlite3
from hashlib import sha256

from batonlog.domain.events import UsageRecorded
from batonlog.formats.transcripts.acts import Spent
from batonlog.journal.journal import Journal


class UsageLedger:
    """The messages that the log has counted. They are in a temporary file, since there can be millions."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.position = 0
        """Up to which it knows the log."""
        self._known = sqlite3.connect("")
        self._known.execute("CREATE TABLE messages (id TEXT PRIMARY KEY, output INTEGER) WITHOUT ROWID")

    def close(self) -> None:
        self._known.close()

    def catch_up(self) -> None:
        """Call it under the write lock, since another import may be at work."""
        if self._journal.exists:
            store = self._journal.store
            for entry in map(store.decode, store.rows(self.position, types=[UsageRecorded.type])):
                if isinstance(entry.event, UsageRecorded):
                    self._known.executemany("REPLACE INTO messages VALUES (?, ?)", entry.event.messages.items())

    def forget(self) -> None:
        """After a transaction that was taken back."""
        self._known.execute("DELETE FROM messages")
        self.position = 0

    def add(self, message: str, spent: Spent, tally: "UsageTally") -> bool:
        """Whether any of it was new. Only a message's output grows after it is first written."""
        name = sha256(message.encode(errors="replace")).hexdigest()[:14]
        known = self._known.execute("SELECT output FROM messages WHERE id = ?", (name,)).fetchone()
        if known and known[0] >= spent.output_tokens:
            return False
        self._known.execute("REPLACE INTO messages VALUES (?, ?)", (name, spent.output_tokens))
        amounts = (0, spent.output_tokens - known[0], 0, 0) if known else spent[1:]
        tally.amounts = [before + more for before, more in zip(tally.amounts, amounts, strict=True)]
        tally.messages[name] = spent.output_tokens
        return True


class UsageTally:
    """What one event will say."""

    def __init__(self) -> None:
        self.amounts = [0, 0, 0, 0]
        self.messages: dict[str, int] = {}
        self.at = ""

    def event(self, model: str) -> UsageRecorded:
        amounts = dict(zip(Spent._fields[1:], self.amounts, strict=True))
        return UsageRecorded.parse({"model": model, "messages": self.messages, **amounts})
