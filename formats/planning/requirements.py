"""Requirements: as a milestone lists them, as plans take them on, and as verifications judge them."""

import re
from collections.abc import Iterator

from batonlog.domain.events import Fact, Requirement, RequirementsStated
from batonlog.domain.wording import plain_phase
from batonlog.formats.planning import markdown_parts
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import distinct, field, sentence
from batonlog.formats.planning.markdown_parts import Block

ID = re.compile(r"\b[A-Z][A-Z0-9]{0,11}(?:-[A-Z][A-Z0-9]{0,11}){0,2}-\d{1,4}[a-z]?(?:\.\d+)?\b(?!-\d)")
_LISTED = re.compile(rf"\W*({ID.pattern})(.*)")
_REMARK = re.compile(r"\s+(?:[*_]\(([^()]+)\)[*_]|[*_]([^*_]+)[*_]|[—→] (.+))$")
_WAITING = re.compile(r"(?i)human|manual|uncertain|\?|runtime|\bn/a\b|out of scope|supersed|withdrawn|descoped|overrid")
_UNMET = re.compile(
    r"(?i)[✗❌✘]|\b(?:partial|blocked|fail|unsatisfied|unmet|missing|deferred|incomplete|gap\b|"
    r"not (?:fully )?(?:met|satisfied|implemented|done|achieved|delivered))"
)
_MET = re.compile(r"(?i)\W*(?:[✓✅✔]|satisfied|met\b|pass|verified|complete|done|covered|yes\b|closed|resolved|fixed)")


def read_list(document: PlanningDocument) -> list[Fact]:
    """A requirement's box overrides its row in the traceability table. One with neither is for a later release."""
    rows = {name: dict(row.cells) for row in document.rows if _column(row, "phase|status") for name in _ids_of(row)}
    listed: dict[str, Requirement] = {}
    for box in filter(None, map(markdown_parts.checkbox, document.lines)):
        if (found := _LISTED.match(box.text)) and found[1] not in listed:
            remark = _REMARK.search(found[2].rstrip())
            listed[found[1]] = Requirement(
                id=found[1],
                text=markdown_parts.plain(found[2]).lstrip("*`:—- ") or None,
                met=box.is_ticked,
                stated=next(filter(None, remark.groups())) if remark else None,
                phases=_phases(rows.get(found[1], {})),
            )
    for name, cells in rows.items():
        if name not in listed and (status := cells.get("status")):
            text = cells.get("description") or None
            listed[name] = Requirement(id=name, text=text, met=_is_met(status) is True, phases=_phases(cells))
    return [Fact(RequirementsStated(role="listed", requirements=tuple(listed.values())))]


def taken_on(document: PlanningDocument) -> RequirementsStated | None:
    """The requirements that a plan or a summary names in its front matter."""
    stated = sentence(field(document.fields, "requirements", "requirements_completed", "requirements_addressed"))
    named = tuple(Requirement(id=name) for name in distinct(ID.findall(stated)))
    return RequirementsStated(role="planned", requirements=named) if named else None


def judged(document: PlanningDocument, phase: str | None, folder: str) -> RequirementsStated | None:
    """A verification that was repeated may keep its old rows, above or below the new. So a row that is met stands."""
    found: dict[str, Requirement] = {}
    for requirement in judged_rows(document):
        if not (requirement.id in found and found[requirement.id].met):
            found[requirement.id] = requirement
    rows = tuple(found.values())
    return RequirementsStated(role="verified", requirements=rows, phase=phase, folder=folder) if rows else None


def judged_rows(document: PlanningDocument) -> Iterator[Requirement]:
    for row in document.rows:
        status = _column(row, r"(?:final|current|new|now)\b") or _column(row, r"status|result|verdict")
        if status and re.match("req|id", row.cells[0][0]):
            why = _column(row, r"blocking|evidence|notes?\b|details|reason").strip("-— ")
            is_met = _is_met(status)
            stated = re.sub(r"^[\W\u2139]+", "", status)[:200] or status
            for name in _ids_of(row):
                yield Requirement(id=name, text=None if is_met else why[:400] or None, met=is_met, stated=stated)


def _is_met(status: str) -> bool | None:
    """By its first word, since `SATISFIED (was partial)` is met."""
    status = re.split("→|->", status)[-1]
    if _MET.match(status) and not re.match(r"(?i)\W*(?:partial|not)\b", status):
        return True
    return False if _UNMET.search(status) and not _WAITING.search(status) else None


def _ids_of(row: Block) -> list[str]:
    """The requirement ids that its first cell begins with."""
    leading = re.match(rf"\W*(?:{ID.pattern}(?:, | ?/ ?)?)+", row.cells[0][1])
    return ID.findall(leading[0]) if leading else []


def _column(row: Block, name: str) -> str:
    return next((cell for column, cell in row.cells[1:] if re.match(name, column)), "")


def _phases(cells: dict[str, str]) -> tuple[str, ...]:
    stated = next((cell for column, cell in cells.items() if column.startswith("phase")), "")
    numbers = re.findall(r"(?<![\w.-])\d{1,4}[a-z]?(?:\.\d+)*", re.sub(r"\([^()]*\)", "", stated))
    return distinct(map(plain_phase, numbers))
