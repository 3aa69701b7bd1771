"""`UAT.md` and `HUMAN-UAT.md`: a gate on the phase, whose checks a person tries one by one."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from batonlog.domain.events import Fact, GateEvaluated
from batonlog.domain.results import Check, Finding
from batonlog.domain.values import Verdict
from batonlog.formats.planning import markdown_parts, moments, vocabulary
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import text_of
from batonlog.formats.planning.layout import Folder, PlanningFile

_Result = Literal["passed", "failed", "skipped", "waiting"]
_RESULTS: dict[_Result, str] = {
    "passed": r"[✅✓✔]|pass|ok\b|approved|verified|fixed|resolved|confirmed|accepted|yes\b|auto",
    "failed": r"[❌✗]|issue|fail|broken|rejected|(?:not|did not|didn't|does not|doesn't) (?:pass|work|ok\b)|no\W*$",
    "waiting": r"$|[⏳?-]|pending|blocked|awaiting|to.?do|tbd|not (?:yet )?(?:tested|run|started)|untested|needs|"
    r"partial",
}
_MENDED = re.compile(r"(?i)(?<!not )\b(?:fixed|resolved|closed)\b|(?:→|->|now|retest\w*:?) ?pass")
_SLIGHT = ("minor", "cosmetic")


class _Tried(NamedTuple):
    name: str
    result: _Result
    severity: str = ""
    expected: str = ""
    reported: str = ""


def read(document: PlanningDocument, file: PlanningFile, folder: Folder, warnings: list[str]) -> list[Fact]:
    fields, stated = document.fields, document.status
    # Closing the gaps changes the status, and leaves each test's first result in place.
    is_resolved = bool(re.match(r"(?i)\W*(?:resolved|fixed|approved|accepted|passed)", stated))
    trials = list(_in_sections(document)) or list(_in_tables(document))
    trials = [each._replace(result="passed") if is_resolved and each.result != "skipped" else each for each in trials]
    if not (trials or stated):
        warnings.append("states no status and no result, so it counts as WARN")
    gate = GateEvaluated(
        gate="human-uat" if "HUMAN" in file.name else "uat",
        phase=folder.phase_of(file, text_of(fields, "phase")),
        folder=folder.name,
        status=_verdict(trials, stated),
        stated=stated[:200] or None,
        checks=tuple(
            Check(name=each.name, outcome="skipped" if each.result == "waiting" else each.result) for each in trials
        ),
        findings=tuple(_finding(each) for each in trials if each.result in ("failed", "waiting")),
    )
    return [
        Fact(gate, None, moments.most_exact([text_of(fields, name) for name in ("updated", "completed", "started")]))
    ]


def _verdict(trials: list[_Tried], stated: str) -> Verdict:
    """`complete` says only that every test was tried."""
    results = {each.result for each in trials}
    if any(each.result == "failed" and each.severity not in _SLIGHT for each in trials):
        return "FAIL"
    if not trials:
        status = vocabulary.status_named_in(stated)
        return "FAIL" if status == "failed" else "PASS" if vocabulary.is_plainly_completed(stated) else "WARN"
    return "PASS" if "passed" in results and results <= {"passed", "skipped"} else "WARN"


def _finding(trial: _Tried) -> Finding:
    severity = "human_needed" if trial.result == "waiting" else trial.severity or "failed"
    return Finding(issue=trial.name, severity=severity, expected=trial.expected or None, found=trial.reported or None)


def _in_sections(document: PlanningDocument) -> Iterator[_Tried]:
    closed, body = _closed_gaps(document), "\n".join(document.lines)
    for section in document.sections:
        own = next((index for index, line in enumerate(section.lines) if line.startswith("#")), len(section.lines))
        said = dict(map(markdown_parts.label, section.lines[:own]))
        if "result" in said and section.title and not re.match("(?i)current test|summary|gaps", section.title):
            result = _result(said["result"])
            is_retested = _result(said.get("retest", "")) == "passed"
            is_mended = result == "failed" and (is_retested or _test_number(section.title, body) in closed)
            expected, reported = (said.get(name, "").strip('"|> ') for name in ("expected", "reported"))
            severity = re.sub(r"\W.*", "", said.get("severity", "").lower())
            yield _Tried(section.title, "passed" if is_mended else result, severity, expected, reported)


def _test_number(title: str, body: str) -> str | None:
    """Of `### Test 2: Pay`, or of `### 2. Pay`, whose title has lost its number."""
    found = re.match(r"(?i)test (\d+)", title) or re.search(rf"(?m)^#+ (\d+)\W+{re.escape(title[:20])}", body)
    return found[1] if found else None


def _in_tables(document: PlanningDocument) -> Iterator[_Tried]:
    for cells in (dict(row.cells) for row in document.rows):
        name = next((cell for column, cell in cells.items() if re.match("test|check|scenario|name", column)), "")
        if name and (result := cells.get("result") or cells.get("status")):
            yield _Tried(name, _result(result), cells.get("severity", "").lower())


def _closed_gaps(document: PlanningDocument) -> set[str]:
    """The numbers of the tests whose entries under Gaps are marked as resolved."""
    gaps = re.split(r"(?m)^- ", "\n".join(document.section("gaps")))
    closed = (gap for gap in gaps if re.search(r"(?i)status: \W?(?:resolved|fixed|closed|passed)", gap))
    return {number for gap in closed for number in re.findall(r"\btest: (\d+)", gap)}


def _result(text: str) -> _Result:
    """A result in words that are not known counts as skipped."""
    words = text.strip("[]\"'`* ")
    found: _Result = next((name for name, known in _RESULTS.items() if re.match(f"(?i){known}", words)), "skipped")
    return "passed" if found == "failed" and _MENDED.search(words) else found
