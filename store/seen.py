"""The ids met so far in one pass over a log."""

import sqlite3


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
