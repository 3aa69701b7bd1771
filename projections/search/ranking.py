"""One score for each subject, from its meaning and its words, and the passage that shows why."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

from batonlog.projections.search.keywords import holds_verbatim, keyword_scores, terms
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
    words = keyword_scores(query, texts)
    verbatim = [holds_verbatim(query, body) for _, body in texts]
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
    words = keyword_scores(query, [("", passage.text) for passage in subject.passages])

    def aptness(scored: tuple[Passage, float]) -> float:
        text, share = scored[0].text, scored[1]
        return (meaning.by_text or {}).get(text, 0) + _KEYWORD_WEIGHT * share + holds_verbatim(query, text)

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
