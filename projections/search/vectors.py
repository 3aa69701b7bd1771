"""Each text's vector, computed once. This cache holds hashes and numbers, never text, and search works without it."""

import os
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

import numpy

from batonlog.projections.search.embedding import EmbeddingModel

if TYPE_CHECKING:
    from batonlog.projections.search.embedding import Vectors

_SAVE_EVERY = 128
_KEYS_PER_QUERY = 500
_MOST_THREADS = 8


def vectors_of(
    texts: Sequence[str], model: EmbeddingModel, folder: Path, progress: Callable[[int, int], None] | None = None
) -> "Vectors":
    """A row for each text. Work is saved as it goes, so an interrupted search loses little."""
    cache = _VectorCache(folder / f"vectors-{model.id}.db")
    keys = [sha256(text.encode()).digest()[:16] for text in texts]
    known = cache.read(list(set(keys)))
    missing = list({key: text for key, text in zip(keys, texts, strict=True) if key not in known}.items())
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        for start in range(0, len(missing), _SAVE_EVERY):
            batch = dict(missing[start : start + _SAVE_EVERY])
            made = {
                key: vector.tobytes() for key, vector in zip(batch, pool.map(model.embed, batch.values()), strict=True)
            }
            cache.write(made)
            known.update(made)
            if progress:
                progress(start + len(batch), len(missing))
    return numpy.frombuffer(b"".join(known[key] for key in keys), dtype=numpy.float32).reshape(len(keys), model.size)


class _VectorCache:
    """A file that is locked or unwritable is passed over, and one that is damaged is deleted."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        rows: list[tuple[bytes, bytes, int]] = []
        try:
            with closing(self._connect()) as db:
                for start in range(0, len(keys), _KEYS_PER_QUERY):
                    some = keys[start : start + _KEYS_PER_QUERY]
                    marks = ",".join("?" * len(some))
                    rows += db.execute(
                        f"SELECT key, CAST(vector AS BLOB), sum FROM vectors WHERE key IN ({marks})", some
                    )
        except (sqlite3.Error, OSError) as error:
            self._discard_if_damaged(error)
        return {key: vector for key, vector, checksum in rows if vector and crc32(vector) == checksum}

    def write(self, vectors: Mapping[bytes, bytes]) -> None:
        try:
            with closing(self._connect()) as db, db:
                rows = [(key, vector, crc32(vector)) for key, vector in vectors.items()]
                db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        except (sqlite3.Error, OSError) as error:
            self._discard_if_damaged(error)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self._path, timeout=2)
        try:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, sum INTEGER)")
        except sqlite3.Error:
            db.close()
            raise
        return db

    def _discard_if_damaged(self, error: Exception) -> None:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            with suppress(OSError):
                self._path.unlink()
