"""Keeping redacted text out of the log when it is imported again, from a changed file or from git.

The log no longer knows the text. For a file it has the masked version and the hash of the original bytes, so a guess
can be checked: take it from the new version, put it in the mask's place, and hash. For a commit or a test, the text
is whatever git has where the log has a mask.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import chain, islice, product
from typing import Any, NamedTuple

from batonlog.app.importing.versions import FileVersion
from batonlog.domain import limits, secrets
from batonlog.domain.events import CommitsMatched, Fact, FileImported
from batonlog.domain.pieces import CodeReading
from batonlog.domain.redaction import MASK, SHORTEST, Overlay, Secret

_MOST_VERSIONS = 8
_MOST_HASHED = 32 * limits.MIB
"""For each earlier version."""
_MOST_LINE_GUESSES = 200
_WORDS = (r"[\w-]+", r"[\w.+/-]+=*", r"""[^\s"'`=:]+""", r"""[^\s"'`]+""")
"""From the narrowest idea of a word to the widest."""
_UNSURE = "text was redacted from its last version, and was not recognised in this one; if it is there, redact it again"


class _Guess(NamedTuple):
    original: str
    erased: set[str]


def masked_as_before(file: FileVersion, earlier: Sequence[FileImported]) -> FileVersion:
    """The file, less what was erased from its earlier versions, which are oldest first."""
    redacted = {version.sha256: version for version in earlier if MASK in version.content}
    erased: set[str] = set()
    for version in islice(reversed(redacted.values()), _MOST_VERSIONS):
        erased |= _erased_from(version, file.decoded.content, erased)
    for secret in _longest_first(erased):
        file = _masked(file, secret)
    if earlier and MASK in earlier[-1].content and MASK not in file.decoded.content:
        return replace(file, reading=replace(file.reading, warnings=(*file.reading.warnings, _UNSURE)))
    return file


def commits_masked_as_before(now: CommitsMatched, task: str | None, redacted: Sequence[CommitsMatched]) -> Fact:
    """The event, less what was erased from the same commits, tests or stubs in the `redacted` events."""
    overlay = Overlay()
    masked_parts = [(key, part) for event in redacted for key, part in _parts_of(event) if MASK in repr(part)]
    for (key, masked), (own_key, part) in product(masked_parts, _parts_of(now) if masked_parts else ()):
        if key == own_key:
            overlay.of(secrets.mask_value(part)[0], masked, same_event=False)  # The store masked tokens in it too.
    fact = Fact(now, task)
    for secret in _longest_first(overlay.hidden):
        fact = _masked_fact(fact, secret)
    return fact


def _parts_of(matched: CommitsMatched) -> Iterator[tuple[str | None, dict[str, Any]]]:
    """Each commit under its author's time, which a rebase keeps, and each piece of code under its hash."""
    for commit in matched.commits:
        yield commit.time, commit.model_dump(include={"message", "files"})
    for reading in filter(None, (matched.reading, matched.later_reading)):
        for change in CodeReading.parse(reading).changes:
            yield from (
                (piece.digest, piece.model_dump(mode="json")) for piece in (change.before, change.after) if piece
            )


def _longest_first(texts: set[str]) -> Iterator[Secret]:
    """Masking a part of a longer text first would leave the rest of it."""
    return Secret.among(sorted(texts, key=len, reverse=True))


def _erased_from(earlier: FileImported, content: str, likely: set[str]) -> set[str]:
    """Empty if no guess is right."""
    masked = earlier.content
    words = (_Guess(masked.replace(MASK, word), {word}) for word in chain(likely, _new_words(masked, content)))
    guesses = chain(islice(_guesses_by_line(masked, content), _MOST_LINE_GUESSES), words)
    for guess in islice(guesses, _MOST_LINE_GUESSES + _MOST_HASHED // len(masked)):
        if sha256(guess.original.encode(earlier.encoding, errors="replace")).hexdigest() == earlier.sha256:
            return guess.erased
    return set()


def _guesses_by_line(masked: str, content: str) -> Iterator[_Guess]:
    """New lines that equal the masked ones but for the masks. This finds any number of texts, of any shape."""
    lines = masked.split("\n")
    unknown = sorted(set(content.split("\n")).difference(lines))
    holding = list(dict.fromkeys(line for line in lines if MASK in line))
    for choice in product(*([new for new in unknown if _hidden(new, line)] for line in holding)):
        restored = dict(zip(holding, choice, strict=True))
        erased = {text for line, new in restored.items() for text in _hidden(new, line)}
        yield _Guess("\n".join(restored.get(line, line) for line in lines), erased)


def _new_words(masked: str, content: str) -> Iterator[str]:
    """This finds one erased word, wherever it now stands."""
    for pattern in _WORDS:
        old = set(re.findall(pattern, masked))
        for word in dict.fromkeys(re.findall(pattern, content)):
            if len(word) >= SHORTEST and word not in old:
                yield from dict.fromkeys((word, word.rstrip(".,;:)")))


def _hidden(line: str, masked: str) -> set[str]:
    overlay = Overlay()
    overlay.of(line, masked, same_event=False)
    return overlay.hidden


def _masked(file: FileVersion, secret: Secret) -> FileVersion:
    reading, decoded = file.reading, file.decoded
    facts = tuple(_masked_fact(fact, secret) for fact in reading.facts)
    return replace(
        file,
        reading=replace(reading, facts=facts, document=secret.mask_value(reading.document)),
        decoded=decoded._replace(content=secret.mask(decoded.content)),
    )


def _masked_fact(fact: Fact, secret: Secret) -> Fact:
    """As a redaction would leave it: ids stay, and so does an event that cannot do without the text."""
    ids = {name for name in (fact.task, getattr(fact.event, "gate", None)) if name}
    try:
        data = secret.mask_value(fact.event.model_dump(mode="json", exclude_defaults=True), ids)
        return fact._replace(event=type(fact.event).model_validate(data))
    except ValueError:
        return fact
