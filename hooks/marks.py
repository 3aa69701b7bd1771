"""What a session's hooks remember until its agent stops.

They are small files outside the store, so that a command that is no gate costs no event and creates no store.
"""

import os
import time
from functools import cached_property

from batonlog.hooks.inbox import append_outside, outside_folders, read_outside

_PREFIX = "session-"
_KEPT_SECONDS = 30 * 24 * 3600


class Marks:
    """Each method that writes raises OSError."""

    def __init__(self, store: str, session: str) -> None:
        self._store, self._session = store, session

    @cached_property
    def _name(self) -> str:
        from zlib import crc32

        plain = "".join(character for character in self._session[:40] if character.isalnum())
        return f"{_PREFIX}{plain}-{crc32(f'{self._store} {self._session}'.encode(errors='replace')):08x}"

    def note_unread(self, gates: set[str]) -> None:
        """Something ran just now that may have been these gates. To append is quicker than to replace."""
        for gate in gates:
            self._append(gate, f" {time.time_ns() // 1000}")

    def unread_at(self, gate: str) -> str | None:
        from batonlog.domain.times import from_microseconds

        noted = [int(word) for word in " ".join(self._read(gate)).split() if word.isdecimal()]
        return from_microseconds(max(noted)) if noted else None

    def all_unread(self) -> dict[str, str]:
        from batonlog.domain.unread_commands import CLAIMABLE

        return {gate: at for gate in CLAIMABLE if (at := self.unread_at(gate))}

    @property
    def times_sent_back(self) -> int:
        """How often in a row the guard has made the agent go on."""
        return sum(map(len, self._read("sent-back")))

    def send_back(self) -> None:
        self._append("sent-back", "x")

    def let_stop(self, settled: list[str]) -> None:
        """`settled` are the ids of the lost tests that the agent has owned up to, or that the guard gives up on."""
        for path in read_outside(f"{self._name}.sent-back"):
            os.unlink(path)
        if settled:
            self._append("settled", " ".join([*settled, ""]))

    def is_settled(self, lost_test: str) -> bool:
        return any(lost_test in text.split() for text in self._read("settled"))

    def _read(self, mark: str) -> list[str]:
        return list(read_outside(f"{self._name}.{mark}").values())

    def _append(self, mark: str, text: str) -> None:
        if not append_outside(f"{self._name}.{mark}", text):
            raise OSError(f"neither {' nor '.join(outside_folders())} can be written")


def drop_old_marks() -> None:
    """A session that has ended may be resumed, so its marks stay for a while."""
    for folder in outside_folders():
        try:
            for entry in list(os.scandir(folder)):
                if entry.name.startswith(_PREFIX) and time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    os.unlink(entry.path)
        except OSError:
            continue
