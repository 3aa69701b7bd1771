"""Ranking by words, with SQLite's FTS5. Any text is a valid query."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing

_WORD = re.compile(r"[^\W_]+")
_MOST_TERMS = 64
_COMMON = re.compile(
    r"an?|and|are|as|at|be|by|did|do|for|from|how|in|is|it|of|on|or|that|the|this|to|was|we|what|when|which|who|with"
)
_HEADING_WEIGHT = 3


def terms(query: str) -> list[str]:
    """`06-04` is one term of two words, and `crash-safe` also counts as each of its own."""
    found: list[str] = []
    for words in map(_WORD.findall, query.lower().split()):
        found += [" ".join(words), *(word for word in words if word.isalpha() and len(word) > 2)] if words else []
    telling = [term for term in found if not _COMMON.fullmatch(term)]
    return list(dict.fromkeys(telling or found))[:_MOST_TERMS]


def keyword_scores(query: str, texts: Sequence[tuple[str, str]]) -> list[float]:
    """For each (heading, body): BM25 as a share of the best, and 0 if it has no term of the query.

    The index lives in memory, so no recorded text is left in a cache.
    """
    if not (wanted := terms(query)):
        return [0] * len(texts)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(heading, body, content='', tokenize='porter unicode61')")
        rows = ((number, *text) for number, text in enumerate(texts))
        db.executemany("INSERT INTO texts (rowid, heading, body) VALUES (?, ?, ?)", rows)
        select = f"SELECT rowid, -bm25(texts, {_HEADING_WEIGHT}, 1) FROM texts WHERE texts MATCH ?"
        scores: dict[int, float] = dict(db.execute(select, [" OR ".join(f'"{term}"' for term in wanted)]))
    best = max(scores.values(), default=1)
    return [scores.get(number, 0) / best for number in range(len(texts))]


def holds_verbatim(query: str, text: str) -> bool:
    """Not as part of a longer word, except in scripts that put no spaces between words."""
    query, text = " ".join(query.lower().split()).strip("\"'"), text.lower()
    if not query or query not in text:
        return False
    return re.search(rf"(?<![a-z0-9]){re.escape(query)}(?![a-z0-9])", text) is not None
