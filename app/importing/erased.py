"""Keeping erased text out of the log when the file that held it changes, and still holds it."""

from dataclasses import replace
from hashlib import sha256
from itertools import islice, product

from batonlog.app.importing.versions import Version
from batonlog.domain.entries import Fact
from batonlog.domain.events import FileImported
from batonlog.domain.redaction import LONGEST, MASK, SHORTEST, Overlay, Secret

_MOST_GUESSES = 200


def masked_as_before(version: Version, earlier: FileImported) -> Version:
    """The version, less what was erased from the earlier one."""
    for text in sorted(_erased_from(earlier, version.decoded.content), key=len, reverse=True):
        if SHORTEST <= len(text.strip()) <= LONGEST and MASK not in text and text.strip() not in MASK:
            version = _masked(version, Secret(text))
    return version


def _erased_from(earlier: FileImported, content: str) -> set[str]:
    """The log does not know it. The new lines suggest it, and the hash of the earlier bytes confirms it."""
    if MASK not in earlier.content:
        return set()
    lines = earlier.content.split("\n")
    unknown = sorted(set(content.split("\n")).difference(lines))
    masked = list(dict.fromkeys(line for line in lines if MASK in line))
    fitting = [[new for new in unknown if _hidden(new, line)] for line in masked]
    for guess in islice(product(*fitting), _MOST_GUESSES):
        restored = dict(zip(masked, guess, strict=True))
        original = "\n".join(restored.get(line, line) for line in lines)
        if sha256(original.encode(earlier.encoding, errors="replace")).hexdigest() == earlier.sha256:
            return {text for line, new in restored.items() for text in _hidden(new, line)}
    return set()


def _hidden(line: str, masked: str) -> set[str]:
    overlay = Overlay()
    overlay.of(line, masked, same_event=False)
    return overlay.hidden


def _masked(version: Version, secret: Secret) -> Version:
    reading, decoded = version.reading, version.decoded
    facts = tuple(_masked_fact(fact, secret) for fact in reading.facts)
    return replace(
        version,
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
