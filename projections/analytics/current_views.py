"""Views that are up to date with the log, whatever state the cache is in."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import duckdb

from batonlog.domain import limits
from batonlog.domain.errors import StoreError
from batonlog.domain.wording import json_fields
from batonlog.projections.analytics.cache import Cache, CacheManifest
from batonlog.projections.analytics.catalog import FINDINGS, literal, over, view
from batonlog.projections.analytics.engine import Views
from batonlog.projections.analytics.feed import LogFeed

T = TypeVar("T")
_TRIES = 3


class CacheFailed(StoreError):
    """The cache's folder cannot be written, or its segments keep getting damaged."""


def empty(names: Sequence[str]) -> Views:
    return Views({name: view(name).empty() for name in names}, [])


def with_findings(views: Views, findings: Iterable[object], file: Path) -> Views:
    """Findings depend on git as well as on the log, so they have no table in this cache."""
    file.write_text("".join(f"{json.dumps(each, default=json_fields)}\n" for each in findings), encoding="utf-8")
    audit = f"FROM read_ndjson_objects({literal(file)}, maximum_object_size = {limits.EVENT_BYTES})"
    query = view(FINDINGS).typed(over(view(FINDINGS).sql, audit=audit))
    return Views({**views.queries, FINDINGS: query}, [*views.files, str(file)])


def with_views(source: LogFeed, folder: Path, names: Sequence[str], use: Callable[[Views], T]) -> T:
    """If `use` raises DuckDB's error because a segment is damaged or gone, it is called again on new segments."""
    if not names:
        return use(empty(names))
    cache = Cache(folder)
    failure: Exception | None = None
    for _ in range(_TRIES):
        # The manifest is read first, so that one that another process has just saved cannot be ahead of `head`.
        manifest = CacheManifest() if failure else _manifest_of(source, cache)
        if not (head := source.head()):
            return use(empty(names))
        try:
            manifest = _caught_up(source, cache, manifest, names, head)
        except (OSError, duckdb.Error) as error:
            failure = error
            continue
        try:
            return use(_views(cache, manifest, names))
        except duckdb.Error as error:
            if all(map(cache.is_whole, manifest.segments())):
                raise
            failure = error
    reason = failure.strerror if isinstance(failure, OSError) else str(failure).partition("\n")[0]
    raise CacheFailed(f"cannot make the SQL views ({reason})", place=str(folder)) from failure


def _manifest_of(source: LogFeed, cache: Cache) -> CacheManifest:
    """An empty one if the cache was made from another log, or by another version."""
    manifest = cache.load()
    mark = source.mark(manifest.log.position)
    return manifest if mark and (mark.leaf, source.version) == (manifest.leaf, manifest.version) else CacheManifest()


def _caught_up(
    source: LogFeed, cache: Cache, manifest: CacheManifest, names: Sequence[str], head: int
) -> CacheManifest:
    stored = [name for name in names if name != "events"]
    if manifest.log.position == head and all(manifest.table(name).position == head for name in stored):
        return manifest
    from batonlog.projections.analytics.catching_up import catch_up

    return catch_up(source, cache, manifest, stored, head)


def _views(cache: Cache, manifest: CacheManifest, names: Sequence[str]) -> Views:
    """`events` is worked out from the `log` table as it is read. Every other view has a table of its own."""
    queries, files = {}, []
    for name in names:
        segments = (manifest.log if name == "events" else manifest.table(name)).segments
        rows = cache.rows(segments)
        queries[name] = view(name).typed(over(view(name).sql, log=rows)) if name == "events" else rows
        files += cache.paths(segments)
    return Views(queries, files)
