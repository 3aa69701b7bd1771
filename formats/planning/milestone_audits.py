"""`MILESTONE-AUDIT.md`: which gaps a review of the whole milestone still counts, and which it has settled."""

import re
from collections.abc import Iterator

from batonlog.domain.events import Fact, MilestoneAudited
from batonlog.domain.wording import plain_phase
from batonlog.formats.planning import moments, requirements
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import distinct, field, members, sentence, text_of
from batonlog.formats.planning.layout import PlanningFile

_VERSION = re.compile(r"(?i)\bv\d+(?:\.\d+)*")
_NUMBER = r"(\d{1,4}[a-z]?(?:\.\d+)*)"
_PHASE = re.compile(rf"(?i)\bphases?[: /]+{_NUMBER}|^\|\W*{_NUMBER}(?:-[a-z]|\.? |:|\*)|\b{_NUMBER}-VERIFICATION")
_GAP = re.compile(r"(?i)\bgaps?(?:\b|_found)|human.needed|\bstale\b|verif|\buat\b")
_SETTLED = re.compile(
    r"(?i)(?<!not )(?<!not yet )(?<!be )"
    r"\b(?:fixed|resolved|closed|accepted|waived|addressed|approved|remediated|stale)\b"
)
_FAILED = re.compile(r"(?i)gaps.found")


def read(document: PlanningDocument, file: PlanningFile) -> list[Fact]:
    fields = document.fields
    named = _VERSION.search(f"{text_of(fields, 'milestone')} {file.name} {document.heading}")
    status = "_".join(re.findall("[a-z]+", document.status.lower())[:2])
    is_accepted = status.startswith(("pass", "tech_debt"))
    still_open = distinct(_open_gaps(document))
    statements = [*_debts(document), *(line for line in document.lines if _GAP.search(line) or _SETTLED.search(line))]
    # An audit that passes in full knowledge of a failed verification has accepted it.
    settled = (
        name
        for text in statements
        if (_SETTLED.search(text) and (_GAP.search(text) or text.startswith("|")))
        or (is_accepted and _FAILED.search(text))
        for name in _subjects(text)
    )
    verified = (name for text in statements if re.search(r"VERIFICATION.*\bpassed", text) for name in _subjects(text))
    # A passing audit also accepts each phase that it lists under technical debt.
    indebted = (name for text in _debts(document) if is_accepted for name in _subjects(text)[-1:])
    satisfied = (each.id for each in requirements.judged_rows(document) if each.met)
    audited = MilestoneAudited(
        milestone=named[0] if named else None,
        status=status or None,
        open=still_open,
        settled=distinct(name for name in (*settled, *indebted, *satisfied) if name not in still_open),
        verified=distinct(verified),
    )
    return [Fact(audited, None, moments.moment(text_of(fields, "audited", "date")))]


def _open_gaps(document: PlanningDocument) -> Iterator[str]:
    for gap in members(field(document.fields, "gaps.requirements")):
        if not _SETTLED.search(text_of(gap, "status")):
            yield from requirements.ID.findall(text_of(gap, "id") or sentence(gap))[:1]
            yield from map(plain_phase, re.findall(_NUMBER, text_of(gap, "phase"))[:1])


def _debts(document: PlanningDocument) -> Iterator[str]:
    """Each item of `tech_debt`, with the phase that it is listed under."""
    for debt in members(field(document.fields, "tech_debt")):
        for item in members(field(debt, "items")):
            yield f"phase {text_of(debt, 'phase')}: {sentence(item)}"


def _subjects(text: str) -> list[str]:
    """Its requirements, and the first phase that it names: a later one is where the gap was closed."""
    phase = _PHASE.search(text)
    return [*requirements.ID.findall(text), *([plain_phase(next(filter(None, phase.groups())))] if phase else [])]
