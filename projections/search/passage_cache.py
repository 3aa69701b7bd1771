"""Each run's passages in a file, so that a search folds only the runs that have grown since the last one.

A file is named for the last event of its run, so it is never out of date; it only ceases to be asked for. One that is
missing or damaged is made again, and search works where none can be written.
"""

import json
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from batonlog.projections.search.passages import Passage, Searchable

SHAPE = 1
"""Raise it when the same history gives other passages."""


class PassageCache:
    """A `key` names one state of one run, and can be part of a file's name."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def subjects(self, key: str, make: Callable[[], list[Searchable]]) -> list[Searchable]:
        path = self._path(key)
        with suppress(OSError):
            checksum, _, text = path.read_bytes().partition(b"\n")
            if checksum == _checksum(text):
                return [
                    Searchable(run, task, phase, title, list(map(Passage._make, passages)))
                    for run, task, phase, title, passages in json.loads(text)
                ]
        made = make()
        text = json.dumps([(each.run, each.task, each.phase, each.title, each.passages) for each in made]).encode()
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_checksum(text) + b"\n" + text)
        return made

    def keep_only(self, keys: Iterable[str]) -> None:
        with suppress(OSError):
            for path in set(self._folder.iterdir()) - set(map(self._path, keys)):
                path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"{SHAPE}-{key}"


def _checksum(text: bytes) -> bytes:
    return b"%d" % zlib.crc32(text)
