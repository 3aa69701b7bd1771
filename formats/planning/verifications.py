"""The gates that planning files claim: a phase's verification and a summary's self-check."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from batonlog.domain import scoring
from batonlog.domain.events import Fact, GateEvaluated
from batonlog.domain.results import Counts, Finding
from batonlog.domain.values import Verdict
from batonlog.formats.planning import markdown_parts, moments, notes, requirements
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import field, members, says_nothing, sentence, text_of
from batonlog.formats.planning.front_matter import Value
from batonlog.formats.planning.layout import Folder, PlanningFile

_VERDICTS: dict[str, Verdict] = {
    **dict.fromkeys(("pass", "passed", "complete", "verified"), "PASS"),
    **dict.fromkeys(("gaps_found", "fail", "failed", "fails", "failing", "failure", "reopened"), "FAIL"),
    **dict.fromkeys(("not_passed", "not_passing", "did_not_pass", "not_ok", "❌", "✗"), "FAIL"),
}
_OVERALL = r"(?:overall|final|phase|verification) (?:status|verdict|result|decision)|verdict|overall"
_WORD = re.compile(
    r"(?i)gaps found|human needed|did not pass|(?:partial(?:ly)?|conditional(?:ly)?|not) \w+|"
    r"(?:pass(?:ed)?|complete|verified),? (?:with(?! (?:no|all|zero|0)\b)|but|except|pending) (?:[^.]|\.(?=\S))+"
    r"|\w[\w-]*"
)
_SUBJECT = re.compile(r"(?i)^\W*(?:(?:the )?phase(?: \d\S*)?(?: is)?:? |all (?:\w+ )?(?=pass|verified))")
_MISSING = re.compile(r"\W*(?:MISSING|NOT FOUND)\b(?!\W*(?i:none|nothing|0)\W*$|.*\b(?:expected|intended)\))")
_SHARE = re.compile(r"(?<![\d./])(\d{1,6}(?:\.\d\d?)?)(?: [a-z]+)? ?(?:/| of | out of ) ?(\d{1,6})(?![\d/])")


def read(document: PlanningDocument, file: PlanningFile, folder: Folder, warnings: list[str]) -> list[Fact]:
    fields = document.fields
    word = _word(
        text_of(fields, "status", "verdict", "result", "overall_status", "overall") or next(_status_lines(document), "")
    )
    if not word:
        warnings.append("states no status, so it counts as WARN")
    score = text_of(fields, "score") or next(markdown_parts.labelled(document.lines, "(?:overall )?score"), "")
    share = _SHARE.search(re.sub(r"(?<=\d),(?=\d{3}\b)", "", score))
    passed, total = (Decimal(share[1]), int(share[2])) if share else (Decimal(0), 0)
    is_share = total > 0 and passed <= total
    is_count = is_share and passed == int(passed)
    gate = GateEvaluated(
        gate="verification",
        phase=folder.phase_of(file, text_of(fields, "phase")),
        folder=folder.name,
        status=_verdict(word),
        stated=word or None,
        message=score or None,
        score=scoring.rounded(100 * passed / total) if is_share else None,
        counts=Counts(passed=int(passed), failed=total - int(passed)) if is_count else None,
        findings=tuple(_findings(fields)),
    )
    dates = [text_of(fields, name) for name in ("verified", "verified_at", "verified_date", "date", "updated")]
    dates += markdown_parts.labelled(document.opening, "verified(?: at| on)?|(?:verification )?date")
    dates.append(text_of(fields, "created"))
    rows = requirements.judged(document, gate.phase, folder.name)
    return [Fact(event, None, moments.most_exact(dates)) for event in (gate, rows) if event]


def self_check(document: PlanningDocument) -> GateEvaluated | None:
    """By the verdict that the summary gives. Without one, it passes only if all that it looked for was found."""
    sections = document.titled(r"self.?check")
    lines = sections[-1].lines if sections else ()
    said = [
        *(re.sub(r"(?i)^self.?check(?: results?| status)?", "", section.title) for section in reversed(sections)),
        text_of(document.fields, "self_check"),
        *markdown_parts.labelled(
            [line for line in document.lines if "heck" in line], "self.?check(?: result| status)?"
        ),
        *markdown_parts.labelled(lines, "(?:overall )?(?:status|result)|verdict"),
        *(line for line in lines if re.match(r"\W*(?:NOT )?(?:PASSED|FAILED)\b|\W*(?:PASS|FAIL)\W*$", line)),
    ]
    words = [found for text in said if (found := _word(text))]
    word = next((word for word in words if _verdict(word) != "WARN" or word.split()[0].isupper()), None)
    missing = [markdown_parts.plain(line).lstrip("- ") for line in lines if _MISSING.match(line)]
    if not word and not any(line.strip() for line in lines):
        return None
    return GateEvaluated(
        gate="self-check",
        status=_verdict(word) if word else "FAIL" if missing else _implied(lines),
        stated=word,
        findings=tuple(Finding(issue=line) for line in missing),
    )


def _implied(lines: Sequence[str]) -> Verdict:
    """For a self-check that gives no verdict. A ticked line confirms, whatever words it uses."""
    text = " ".join("[x]" if re.match(r"\W*\[x\]", line) else line for line in lines)
    confirms = re.search(r"(?i)[✅✓]|\[x\]|\b(?:found|pass(?:ed|es)?|verified|confirmed|exists?)\b", text)
    doubts = re.search(r"(?i)[❌✗⚠]|\[ \]|\b(?:(?<!0 )fail(?:ed|s)?|not|missing|pending)\b", text)
    return "PASS" if confirms and not doubts else "WARN"


def _word(text: str) -> str:
    """The status that the text begins with. A pass with a reservation keeps the rest of its sentence."""
    if mark := re.fullmatch(r"[\W_]*?([❌✗])[\W_]*", text):
        return mark[1]
    return found[0][:300].strip() if (found := _WORD.search(_SUBJECT.sub("", text.strip("_")))) else ""


def _verdict(word: str) -> Verdict:
    return _VERDICTS.get(re.sub(r"[ -]", "_", word.lower()), "WARN")


def _status_lines(document: PlanningDocument) -> Iterator[str]:
    """The most authoritative first, since a `Status:` deep in the file may be that of one criterion."""
    yield from markdown_parts.labelled(document.opening, f"status|result|{_OVERALL}")
    yield from markdown_parts.labelled(document.lines, _OVERALL)
    yield from markdown_parts.labelled(document.main_headings, "status|result")
    for section in document.titled(rf"(?:{_OVERALL}|status|result|conclusion|(?:executive )?summary)$"):
        yield from markdown_parts.labelled(section.lines, "status|result")
        first = notes.prose(section.lines)
        word, is_verdict = _word(first), bool(re.search("(?i)verdict|status", section.title))
        if sum((is_verdict, word.partition(" ")[0].isupper(), _verdict(word) != "WARN")) >= 2:
            yield first
    yield from (section.title.split(maxsplit=1)[1] for section in document.titled("verification (?:passed|failed)"))
    yield from sorted(
        markdown_parts.labelled(document.lines, "status"), key=lambda text: -scoring.SEVERITY[_verdict(_word(text))]
    )


def _findings(fields: Value) -> Iterator[Finding]:
    for gap in _listed(field(fields, "gaps")):
        status = text_of(gap, "status")
        if not _is_settled(status):
            places = [text_of(artifact, "path") for artifact in members(field(gap, "artifacts"))]
            yield Finding(
                issue=text_of(gap, "truth") or sentence(gap),
                severity=text_of(gap, "severity") or status or None,
                location=", ".join(filter(None, places)) or None,
                found=text_of(gap, "reason") or None,
                fix=sentence(field(gap, "missing")) or None,
            )
    for override in _listed(field(fields, "overrides", "override_reason")):
        yield Finding(
            issue=text_of(override, "must_have", "truth") or sentence(override),
            severity="override",
            found=text_of(override, "reason", "rationale") or None,
        )
    tests = [*_listed(field(fields, "behavior_unverified_items")), *_listed(field(fields, "human_verification"))]
    for issue, test in {text_of(test, "test") or sentence(test): test for test in tests}.items():
        if not _is_settled(text_of(test, "status", "result")):
            yield Finding(issue=issue, severity="human_needed", expected=text_of(test, "expected") or None)


def _is_settled(status: str) -> bool:
    return bool(re.match("(?i)resolved|closed|fixed|verified|pass|approved", status))


def _listed(value: Value) -> list[Value]:
    texts = ((member, sentence(member)) for member in members(value))
    return [member for member, text in texts if not says_nothing(text) and not text.isdigit()]
