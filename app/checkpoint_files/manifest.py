"""What the last refresh left on disk. It only saves time: without it, the log is asked instead."""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from pydantic_core import from_json, to_json

from batonlog.project.project import Project
from batonlog.project.saving import read_cache, save_cache
from batonlog.projections.checkpoints.files import FileSubject
from batonlog.store.store import Store

Origin = Literal["written", "imported", "adapted"]
"""We wrote the file, or imported it. The log holds an `adapted` one only repaired, re-encoded or masked."""


_summed = b"", 0
"""The last bytes and their CRC. A write usually finds on disk what the write before it left."""


def checksum_of(data: bytes) -> str:
    """It guards against accidents, not forgery. A hash would take longer than writing a large checkpoint."""
    global _summed
    known, crc = _summed
    if known != data:
        crc = zlib.crc32(data)
        _summed = data, crc
    return f"{len(data)}-{crc:x}"


class Known(NamedTuple):
    """A file on disk that the log accounts for."""

    checksum: str
    origin: Origin
    subject: FileSubject


class ShownWith(NamedTuple):
    """Where else a task shows: in its phase's file, and in those of the tasks that it conflicts with."""

    phase: str
    rivals: list[str]
    """The tasks that it conflicts with."""
    needs: list[str]
    """Imported tasks do not conflict if one needs the other."""
    seen_as: str
    """A checksum of all that its rivals' files take from it."""


@dataclass
class Manifest:
    """Every write loads and saves all of it, so an entry stays one string until it is asked for."""

    position: int = 0
    shown: dict[str, str] = field(default_factory=dict)
    """By folder, its run."""
    _files: dict[str, str] = field(default_factory=dict)
    """By path, the fields of a `Known`, joined by tabs."""
    _shown_with: dict[str, str] = field(default_factory=dict)
    """By task of the run in `progress/`, its `ShownWith` as JSON."""

    @classmethod
    def load(cls, project: Project, store: Store) -> "Manifest | None":
        """None if it is missing or damaged, or is of another log, as after a store is restored from a backup."""
        if (data := read_cache(project.manifest)) is None:
            return None
        leaf, position, shown, files, shown_with = from_json(data, cache_strings=False)
        return cls(position, shown, files, shown_with) if leaf == _leaf(store, position) else None

    def save(self, project: Project, store: Store) -> None:
        with suppress(OSError, ValueError):  # An imported name need not be valid Unicode.
            body = to_json([_leaf(store, self.position), self.position, self.shown, self._files, self._shown_with])
            save_cache(project.manifest, body)

    def paths(self) -> list[str]:
        return list(self._files)

    def paths_about(self, subjects: Iterable[FileSubject]) -> list[str]:
        starts = tuple("\t".join((*subject, "")) for subject in subjects)
        return [path for path, entry in self._files.items() if entry.startswith(starts)]

    def known(self, path: str) -> Known | None:
        if path not in self._files:
            return None
        subject, origin, checksum = self._files[path].rsplit("\t", 2)
        return Known(checksum, cast("Origin", origin), FileSubject(*subject.split("\t", 2)))

    def note(self, path: str, known: Known) -> None:
        self._files[path] = "\t".join((*known.subject, known.origin, known.checksum))

    def forget(self, path: str) -> None:
        self._files.pop(path, None)

    def shown_with(self, task: str) -> ShownWith | None:
        return ShownWith(*from_json(self._shown_with[task])) if task in self._shown_with else None

    def note_shown_with(self, shown_with: dict[str, ShownWith], *, of_all_tasks: bool) -> None:
        if of_all_tasks:
            self._shown_with.clear()
        self._shown_with.update((task, to_json(each).decode()) for task, each in shown_with.items())


def _leaf(store: Store, position: int) -> str | None:
    return next((leaf.hex() for _, leaf in store.leaves(position - 1, position)), None)
