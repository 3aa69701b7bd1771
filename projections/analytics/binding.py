"""Views that are up to date, whatever state the cache is in."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import duckdb

from batonlog.domain.errors import StoreError
from batonlog.projections.analytics.cache import Cache, Manifest
from batonlog.projections.analytics.catalog import over, view
from batonlog.projections.analytics.engine import Bound
from batonlog.projections.analytics.source import Source

T = TypeVar("T")
_TRIES = 3


class CacheFailed(StoreError):
    """The views could not be made in a folder, or did not last there."""


def empty(names: Sequence[str]) -> Bound:
    return Bound({name: view(name).empty() for name in names}, [])


def with_views(source: Source, folder: Path, names: Sequence[str], use: Callable[[Bound], T]) -> T:
    """Calls `use` again, on new segments, if it raises DuckDB's error because the old ones are damaged or gone."""
    cache = Cache(folder)
    failure: Exception | None = None
    for _ in range(_TRIES):
        # The manifest is read before the head, so that one which is ahead of the log is not merely newer.
        manifest = _tied(source, Manifest() if failure else cache.load())
        if not names or not (head := source.head()):
            return use(empty(names))
        try:
            manifest = _caught_up(source, cache, manifest, names, head)
        except (OSError, duckdb.Error) as error:
            failure = error
            continue
        try:
            return use(_bound(cache, manifest, names))
        except duckdb.Error as error:
            if all(map(cache.is_whole, manifest.segments())):
                raise
            failure = error
    reason = failure.strerror if isinstance(failure, OSError) else str(failure).partition("\n")[0]
    raise CacheFailed(f"cannot make the SQL views ({reason})", place=str(folder)) from failure


def _tied(source: Source, manifest: Manifest) -> Manifest:
    mark = source.mark(manifest.table("log").position)
    return manifest if mark and (mark.leaf, source.edition) == (manifest.leaf, manifest.edition) else Manifest()


def _caught_up(source: Source, cache: Cache, manifest: Manifest, names: Sequence[str], head: int) -> Manifest:
    views = [name for name in names if name != "events"]
    if all(manifest.table(name).position == head for name in ("log", *views)):
        return manifest
    from batonlog.projections.analytics.catching_up import catch_up

    return catch_up(source, cache, manifest, views, head)


def _bound(cache: Cache, manifest: Manifest, names: Sequence[str]) -> Bound:
    queries, files = {}, []
    for name in names:
        segments = manifest.table("log" if name == "events" else name).segments
        rows = cache.rows(segments)
        queries[name] = view(name).typed(over(view(name).sql, log=rows)) if name == "events" else rows
        files += cache.paths(segments)
    return Bound(queries, files)
