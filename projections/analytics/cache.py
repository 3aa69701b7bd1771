"""The cache's folder: immutable Parquet segments, and a manifest that says which of them make up each table.

It needs no lock. Each file has a name of its own, and a manifest is true of the log at its position, so it does not
matter which of two gets renamed into place last. A file outlives its manifest for a while, for queries that read it.
"""

import json
import os
import time
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from batonlog.projections.analytics import catalog, scope
from batonlog.projections.analytics.scope import Scope

SHAPE = 1
"""Raise it when cached rows change for a reason that no SQL file shows."""
GRACE_SECONDS = 600
_MANIFEST = "manifest"


class Segment(NamedTuple):
    name: str
    size: int
    modified: int
    checksum: int
    replaces: Scope
    """What it holds anew, so that those rows of earlier segments are dead."""


@dataclass
class Table:
    position: int = 0
    segments: list[Segment] = field(default_factory=list)


@dataclass
class Manifest:
    edition: str = ""
    leaf: str = ""
    """The log's leaf hash at the position of the `log` table, which no other table is ahead of."""
    clock: int = 0
    """The highest up to there."""
    redacted: int = 0
    """The position of the last redaction."""
    revised: dict[str, int] = field(default_factory=dict)
    """By run, the position at which its earlier events last came to be read differently."""
    tables: dict[str, Table] = field(default_factory=dict)

    def table(self, name: str) -> Table:
        return self.tables.setdefault(name, Table())

    def segments(self) -> list[Segment]:
        return [segment for table in self.tables.values() for segment in table.segments]


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self) -> Manifest:
        """An empty one if it is missing, damaged or of another shape."""
        try:
            seal, _, text = (self.folder / _MANIFEST).read_bytes().partition(b"\n")
        except OSError:
            return Manifest()
        if seal != _seal(text):
            return Manifest()
        fields = json.loads(text)
        tables = {
            name: Table(table["position"], [Segment(*segment) for segment in table["segments"]])
            for name, table in fields.pop("tables").items()
        }
        manifest = Manifest(**fields, tables=tables)
        return manifest if all(map(self._looks_whole, manifest.segments())) else Manifest()

    def save(self, manifest: Manifest) -> None:
        text = json.dumps(asdict(manifest)).encode()
        draft = self.new_file(manifest.table("log").position, "draft")
        draft.write_bytes(_seal(text) + b"\n" + text)
        draft.replace(self.folder / _MANIFEST)
        self._sweep(manifest)

    def new_file(self, position: int, suffix: str) -> Path:
        """Named for the position of the log that its content is taken at."""
        if self.folder.is_file():
            self.folder.unlink()
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{position}-{os.urandom(8).hex()}.{suffix}"

    def segment(self, path: Path, replaces: Scope) -> Segment:
        status = path.stat()
        return Segment(path.name, status.st_size, status.st_mtime_ns, _checksum(path), replaces)

    def retire(self, segments: list[Segment]) -> None:
        """Their period of grace starts now."""
        for segment in segments:
            with suppress(OSError):
                os.utime(self.folder / segment.name)

    def is_whole(self, segment: Segment) -> bool:
        try:
            return _checksum(self.folder / segment.name) == segment.checksum
        except OSError:
            return False

    def paths(self, segments: list[Segment]) -> list[str]:
        return [str(self.folder / segment.name) for segment in segments]

    def rows(self, segments: list[Segment]) -> str:
        """A query for the rows that no later segment replaces."""
        alike: dict[str, list[Segment]] = {}
        dead: Scope = {}
        for segment in reversed(segments):
            alike.setdefault(scope.condition(dead), []).insert(0, segment)
            dead = scope.joined([dead, segment.replaces])
        return " UNION ALL ".join(
            f"FROM read_parquet([{', '.join(map(catalog.literal, self.paths(group)))}], hive_partitioning = false) "
            f"WHERE NOT ({is_dead})"
            for is_dead, group in reversed(alike.items())
        )

    def _looks_whole(self, segment: Segment) -> bool:
        try:
            status = (self.folder / segment.name).stat()
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (segment.size, segment.modified) or self.is_whole(segment)

    def _sweep(self, manifest: Manifest) -> None:
        """A file from before a redaction may hold the erased text, and gets no grace."""
        kept = {_MANIFEST, *(segment.name for segment in manifest.segments())}
        for path in self.folder.iterdir():
            position = path.name.partition("-")[0]
            may_leak = not position.isdecimal() or int(position) < manifest.redacted
            with suppress(OSError):
                if path.name not in kept and (may_leak or path.stat().st_mtime < time.time() - GRACE_SECONDS):
                    _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        import shutil

        shutil.rmtree(path)
    else:
        path.unlink()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _seal(text: bytes) -> bytes:
    return f"{_shape()} {zlib.crc32(text)}".encode()


@cache
def _shape() -> str:
    definitions = b"".join(path.read_bytes() for path in sorted(catalog.FOLDER.glob("*/*.sql")))
    return f"{SHAPE} {zlib.crc32(definitions)}"
