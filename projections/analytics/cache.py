"""The cache's folder: immutable Parquet segments, and a manifest that says which of them make up each table."""

import json
import os
import re
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from batonlog.project.saving import DRAFT, read_cache, save_cache
from batonlog.projections.analytics import catalog
from batonlog.projections.analytics.catalog import literal, literals

Scope = dict[str, list[str] | None]
"""By run, some of its tasks, or None for all that is in it. An empty id stands for the rows that have no task."""


def joined_scopes(scopes: Iterable[Scope]) -> Scope:
    whole: Scope = {}
    for scope in scopes:
        for run, tasks in scope.items():
            known = whole.get(run, [])
            whole[run] = None if tasks is None or known is None else sorted({*known, *tasks})
    return whole


def scope_size(scope: Scope) -> int:
    return sum(len(tasks) if tasks else 1 for tasks in scope.values())


def condition(scope: Scope) -> str:
    """SQL that is true of the rows in the scope."""
    whole = [run for run, tasks in scope.items() if tasks is None]
    terms = [f"run IN ({literals(whole)})"] if whole else []
    terms += [
        f"(run = {literal(run)} AND coalesce(task, '') IN ({literals(tasks)}))" for run, tasks in scope.items() if tasks
    ]
    return " OR ".join(terms) or "false"


SHAPE = 1
"""Raise it when cached rows change for a reason that no SQL file shows."""
GRACE_SECONDS = 600
"""How long a file is kept after it has left the manifest."""
_MANIFEST = "manifest"
_FIRST_RELEASES_HEADER = rb"\d+ \d+ \d+\n"


class Segment(NamedTuple):
    name: str
    size: int
    modified: int
    checksum: int
    replaces: Scope
    """The runs and tasks whose rows in earlier segments no longer count."""


@dataclass
class CachedTable:
    position: int = 0
    segments: list[Segment] = field(default_factory=list)

    def segments_after(self, position: int) -> list[Segment]:
        """Those that can hold something of an event after that position."""
        return [segment for segment in self.segments if _position_of(segment.name) > position]


@dataclass
class CacheManifest:
    """What the cache holds: the `log` table of all events, and a table for each view that has been asked for."""

    version: str = ""
    leaf: str = ""
    """The log's leaf hash at the position of the `log` table, which no other table is ahead of."""
    clock: int = 0
    """The highest up to there."""
    redacted: int = 0
    """The position of the last redaction."""
    revised: dict[str, int] = field(default_factory=dict)
    """By run, the position at which a correction or a merge last changed how its earlier events are read."""
    tables: dict[str, CachedTable] = field(default_factory=dict)

    @property
    def log(self) -> CachedTable:
        return self.table("log")

    def table(self, name: str) -> CachedTable:
        return self.tables.setdefault(name, CachedTable())

    def segments(self) -> list[Segment]:
        return [segment for table in self.tables.values() for segment in table.segments]


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self) -> CacheManifest:
        """An empty one if it is missing, damaged or of another shape."""
        fields = json.loads(read_cache(self.folder / _MANIFEST) or b"{}")
        if fields.pop("shape", None) != _shape():
            return CacheManifest()
        tables = {
            name: CachedTable(table["position"], [Segment(*segment) for segment in table["segments"]])
            for name, table in fields.pop("tables").items()
        }
        manifest = CacheManifest(**fields, tables=tables)
        return manifest if all(map(self._looks_whole, manifest.segments())) else CacheManifest()

    def is_damaged(self) -> bool:
        """One that another release made is not: the next query replaces it."""
        path = self.folder / _MANIFEST
        if data := read_cache(path):
            if json.loads(data).get("shape") != _shape():
                return False
            segments = self.load().segments()
            return not (segments and all(map(self.is_whole, segments)))
        with suppress(OSError):
            return not re.match(_FIRST_RELEASES_HEADER, path.read_bytes())
        return path.exists()

    def save(self, manifest: CacheManifest) -> None:
        with suppress(PermissionError):  # Windows, while another query reads the manifest, which stays true.
            save_cache(self.folder / _MANIFEST, json.dumps({**asdict(manifest), "shape": _shape()}).encode())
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
        """They are swept away once GRACE_SECONDS have passed from now."""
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
        by_condition: dict[str, list[Segment]] = {}
        replaced: Scope = {}
        for segment in reversed(segments):
            by_condition.setdefault(condition(replaced), []).insert(0, segment)
            replaced = joined_scopes([replaced, segment.replaces])
        return " UNION ALL ".join(
            f"FROM read_parquet([{catalog.literals(self.paths(group))}], hive_partitioning = false) "
            f"WHERE NOT ({is_replaced})"
            for is_replaced, group in reversed(by_condition.items())
        )

    def _looks_whole(self, segment: Segment) -> bool:
        try:
            status = (self.folder / segment.name).stat()
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (segment.size, segment.modified) or self.is_whole(segment)

    def _sweep(self, manifest: CacheManifest) -> None:
        """A file from before a redaction may hold the erased text, and gets no grace."""
        kept = {_MANIFEST, *(segment.name for segment in manifest.segments())}
        for path in self.folder.iterdir():
            may_leak = _position_of(path.name) < manifest.redacted and not path.match(DRAFT.format("*"))
            with suppress(OSError):
                if path.name not in kept and (may_leak or path.stat().st_mtime < time.time() - GRACE_SECONDS):
                    _remove(path)


def _position_of(name: str) -> int:
    """-1 for a file that `new_file` did not name."""
    position = name.partition("-")[0]
    return int(position) if position.isdecimal() else -1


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


@cache
def _shape() -> str:
    definitions = b"".join(path.read_bytes() for path in sorted(catalog.FOLDER.glob("*/*.sql")))
    return f"{SHAPE} {zlib.crc32(definitions)}"
