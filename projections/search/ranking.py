"""One score for each subject, from its meaning and from its words by SQLite's FTS5, and the passage that shows why."""

import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

from batonlog.domain.wording import one_line
from batonlog.projections.search.passages import Passage, Searchable

if TYPE_CHECKING:
    from batonlog.projections.search.embedding import Vectors

Embedder = Callable[[Sequence[str]], "Vectors"]

_KEYWORD_WEIGHT = 0.1
"""Where meaning weighs 1. It breaks near ties; any higher, and common words outweigh the meaning."""
_VERBATIM_WEIGHT = 0.4
"""For a query that one subject alone holds word for word, such as an identifier. It falls as more subjects do."""
_LEAST_LIKENESS = 0.15
"""Below this cosine, and with no word in common, two texts have nothing to do with each other."""
_HEADINGS = ("title", "id", "handoff")
_SNIPPET = 200


@dataclass(frozen=True)
class SearchResult:
    run: str
    task: str | None
    phase: str | None
    title: str | None
    relevance: float
    kind: str
    """What the snippet is from: a title, a decision, a summary…"""
    source: str | None
    position: int
    snippet: str


class _Meaning(NamedTuple):
    """How like the query a subject is, in cosines."""

    score: float = 0
    best: float = 0
    """Of its best passage."""
    by_text: dict[str, float] | None = None


def ranked(query: str, subjects: Sequence[Searchable], limit: int, embed: Embedder | None = None) -> list[SearchResult]:
    """The best first, and of equals the later. Without `embed`, by keyword alone."""
    if not query.strip() or not subjects:
        return []
    texts = [(_text(subject, _HEADINGS), _text(subject)) for subject in subjects]
    words = _keyword_scores(query, texts)
    verbatim = [_holds_verbatim(query, body) for _, body in texts]
    verbatim_weight = _VERBATIM_WEIGHT / sqrt(sum(verbatim) or 1)
    meanings = _meanings(query, subjects, embed) if embed and terms(query) else [_Meaning()] * len(subjects)
    weight = _KEYWORD_WEIGHT if embed else 1
    scores = {
        n: meanings[n].score + weight * words[n] + verbatim_weight * verbatim[n] + _is_named(subject, query)
        for n, subject in enumerate(subjects)
        if words[n] or verbatim[n] or meanings[n].best >= _LEAST_LIKENESS
    }
    best = sorted(scores, key=lambda n: (scores[n], n), reverse=True)[:limit]
    return [_result(query, subjects[n], scores[n], meanings[n]) for n in best]


def _meanings(query: str, subjects: Sequence[Searchable], embed: Embedder) -> list[_Meaning]:
    """Half is the likeness of its best passage, and half that of all together: a stray remark is not the topic."""
    groups = [list(dict.fromkeys(p.text for p in subject.passages if p.is_embedded)) for subject in subjects]
    vectors = embed([query, *(text for group in groups for text in group)])
    meanings, start = [], 1
    for group in groups:
        own, start = vectors[start : start + len(group)], start + len(group)
        likeness = dict(zip(group, (own @ vectors[0]).tolist(), strict=True))
        whole = own.sum(axis=0)
        overall = float(whole @ vectors[0]) / (sqrt(whole @ whole) or 1)
        best = max(likeness.values(), default=0)
        meanings.append(_Meaning((best + overall) / 2, best, likeness))
    return meanings


def _text(subject: Searchable, kinds: Sequence[str] | None = None) -> str:
    return "\n".join(passage.text for passage in subject.passages if kinds is None or passage.kind in kinds)


def _is_named(subject: Searchable, query: str) -> bool:
    return f"/{subject.task}".endswith(f"/{query.strip()}") if subject.task else False


def _result(query: str, subject: Searchable, score: float, meaning: _Meaning) -> SearchResult:
    words = _keyword_scores(query, [("", passage.text) for passage in subject.passages])

    def aptness(scored: tuple[Passage, float]) -> float:
        text, share = scored[0].text, scored[1]
        return (meaning.by_text or {}).get(text, 0) + _KEYWORD_WEIGHT * share + _holds_verbatim(query, text)

    best, _ = max(zip(subject.passages, words, strict=True), key=aptness)
    about = (subject.run, subject.task, subject.phase, subject.title)
    return SearchResult(*about, round(score, 3), best.kind, best.source, best.position, _snippet(query, best.text))


def _snippet(query: str, text: str) -> str:
    """From the start, unless that would cut off the first word of the query that it holds."""
    if len(text) <= _SNIPPET:
        return text
    found = re.search("|".join(re.escape(term).replace(r"\ ", ".") for term in terms(query)), text, re.IGNORECASE)
    start = text.rfind(" ", 0, found.start() - _SNIPPET // 4) + 1 if found and found.end() > _SNIPPET else 0
    shown = text[start : start + _SNIPPET]
    return f"{'…' * bool(start)}{shown}{'…' * (start + len(shown) < len(text))}"


_WORD = re.compile(r"(?:[^\W_][\u0300-\u036f]*)+")
"""As FTS5 reads it: a combining accent does not end a word."""
_INDEX = "CREATE VIRTUAL TABLE texts USING fts5(heading, body, content='', tokenize='porter unicode61')"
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
    uncommon = [term for term in found if not _COMMON.fullmatch(term)]
    return list(dict.fromkeys(uncommon or found))[:_MOST_TERMS]


def _keyword_scores(query: str, texts: Sequence[tuple[str, str]]) -> list[float]:
    """For each (heading, body): its score as a share of the best, and 0 if it has no term of the query."""
    if not (wanted := terms(query)):
        return [0] * len(texts)
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute(_INDEX)
        except sqlite3.OperationalError:  # FTS5 is an option of SQLite's build.
            scores = _terms_held(wanted, texts)
        else:
            scores = _bm25(db, wanted, texts)
    best = max(scores.values(), default=0) or 1
    return [scores.get(number, 0) / best for number in range(len(texts))]


def _bm25(db: sqlite3.Connection, wanted: list[str], texts: Sequence[tuple[str, str]]) -> dict[int, float]:
    """Each term is quoted, so that none can be an operator. FTS5 gives better matches lower numbers."""
    rows = ((number, *text) for number, text in enumerate(texts))
    db.executemany("INSERT INTO texts (rowid, heading, body) VALUES (?, ?, ?)", rows)
    select = f"SELECT rowid, -bm25(texts, {_HEADING_WEIGHT}, 1) FROM texts WHERE texts MATCH ?"
    return dict(db.execute(select, [" OR ".join(f'"{term}"' for term in wanted)]))


def _terms_held(wanted: list[str], texts: Sequence[tuple[str, str]]) -> dict[int, float]:
    """How many of the terms begin a word of each body."""
    bodies = (" ".join(["", *_WORD.findall(body.lower())]) for _, body in texts)
    return {number: sum(f" {term}" in body for term in wanted) for number, body in enumerate(bodies)}


def _holds_verbatim(query: str, text: str) -> bool:
    """Not as part of a longer word, except in scripts that put no spaces between words."""
    query, text = one_line(query.lower()).strip("\"'"), text.lower()
    if not query or query not in text:
        return False
    return re.search(rf"(?<![a-z0-9]){re.escape(query)}(?![a-z0-9])", text) is not None
