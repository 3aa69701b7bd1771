"""What reports found, kept small enough for one event."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from batonlog.domain import limits, scoring
from batonlog.domain.results import Check, Counts, Finding, ReportFile
from batonlog.domain.values import GateStatus
from batonlog.domain.wording import counted, listed

Outcome = Literal["passed", "failed", "skipped"]

ALL_SKIPPED = "every test was skipped"
NO_TESTS = "it has no tests"
MESSAGE_LENGTH = 2000

_NAME_LENGTH = 500
_CHECKS_BYTES = limits.EVENT_BYTES // 2
_FINDINGS_BYTES = limits.EVENT_BYTES // 8
_CHECK_OVERHEAD = len('{"name":,"outcome":"skipped","message":},')
_MESSAGES_ALWAYS_KEPT = 100
# XML cannot hold ESC, so it arrives as its picture, or as pytest (#x1B) or Surefire (&#27; and &amp#27;) spells it.
_TERMINAL_CODE = re.compile(r"(?:\x1b|␛|&#9243;|#x1B|&(?:amp)?#27;)\[[0-?]*[ -/]*[@-~]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True, kw_only=True)
class ReportedResults:
    """What one report file found, or several together."""

    files: tuple[ReportFile, ...]
    checks: tuple[Check, ...]
    """All of them, or only the failures if all would outgrow an event."""
    counts: Counts
    findings: tuple[Finding, ...]
    findings_left_out: int
    duration_ms: int | None
    warned: bool
    """Nothing failed, but something deserves a look."""
    problem: str | None
    """Why this can never be PASS, whatever its checks say."""
    notices: tuple[str, ...]
    """How the files were read, if the user should know."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """What to tell the user. It has no bearing on the status."""
        checks_left_out = sum(number for _, number in self.counts) - len(self.checks)
        lost = [counted(n, noun) for n, noun in ((checks_left_out, "check"), (self.findings_left_out, "finding")) if n]
        cut = f"the results outgrow one event, so the log leaves out {' and '.join(lost)}; the counts are complete"
        return (*self.notices, cut) if lost else self.notices

    @property
    def ceiling(self) -> GateStatus | None:
        """The best status that its problem and its warnings leave open. None if it has neither."""
        by_problem: GateStatus | None = "SKIPPED" if self.problem == ALL_SKIPPED else "FAIL" if self.problem else None
        return scoring.worst([by_problem, "WARN" if self.warned else None])


def combine(reports: Sequence[ReportedResults]) -> ReportedResults:
    """Several reports as one.

    Surefire and Gradle write a file for each class, and a class may be skipped or hold no tests of its own. So beside
    JUnit files whose tests ran, a skipped one is no problem, and an empty one only warns.
    """
    tally = Tally()
    tests_ran = any(
        report.files[0].format == "junit" and (report.counts.passed or report.counts.failed) for report in reports
    )
    for report in reports:
        tally.include(report)
        problem = f"{report.files[0].path}: {report.problem}"
        if report.problem == ALL_SKIPPED:
            tally.problems += [] if tests_ran else [ALL_SKIPPED]
        elif report.problem == NO_TESTS and tests_ran:
            tally.warn(problem)
        elif report.problem:
            tally.problems.append(problem)
    if not reports:
        tally.problems.append("there is no report")
    return tally.results(*(file for report in reports for file in report.files))


def plain(text: str, most: int = MESSAGE_LENGTH) -> str:
    """Text that is safe to print and store, cut between words so that no half of a secret escapes its mask."""
    if not text.isprintable() or "[" in text:
        text = _UNPRINTABLE.sub("\ufffd", _TERMINAL_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))
    text = text.strip()
    if len(text) <= most:
        return text
    kept = text[: most - 1]
    last_break = max(kept.rfind(mark) for mark in " \n\t\"',")
    return (kept[:last_break] if last_break > most // 2 else kept) + "…"


class _Listed(NamedTuple):
    name: str
    outcome: Outcome
    message: str | None

    @property
    def size(self) -> int:
        return _CHECK_OVERHEAD + len(json.dumps(self.name)) + (len(json.dumps(self.message)) if self.message else 4)


class Tally:
    """Counts every check, and lists as many as fit in bounded memory.

    When the list outgrows its room it gives up, in this order: the checks that did not fail, the ends of messages,
    messages, and at last further failures.
    """

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.problems: list[str] = []
        self.notices: list[str] = []
        self.warned = False
        self._duration_ms: int | None = None
        self._checks: list[_Listed] = []
        self._checks_size = 0
        self._failures_only = False
        self._message_length = MESSAGE_LENGTH
        self._findings: dict[bool, list[Finding]] = {True: [], False: []}
        self._findings_size = {True: 0, False: 0}
        self._findings_left_out = 0

    def check(self, name: str, outcome: Outcome, message: str | None = None) -> None:
        self.counts[outcome] += 1
        self._offer(name, outcome, message)

    def find(self, finding: Finding, *, is_failure: bool) -> None:
        """Failures have room of their own, so that no number of warnings crowds one out."""
        if self._findings_size[is_failure] < _FINDINGS_BYTES:
            self._findings[is_failure].append(finding)
            self._findings_size[is_failure] += len(json.dumps(finding.model_dump()))
        else:
            self._findings_left_out += 1

    def warn(self, issue: str) -> None:
        self.warned = True
        self.find(Finding(issue=plain(issue), severity="warning"), is_failure=False)

    def spend(self, milliseconds: int | None) -> None:
        if milliseconds is not None:
            self._duration_ms = (self._duration_ms or 0) + milliseconds

    def include(self, report: ReportedResults) -> None:
        """Everything in another report but its problem."""
        self.counts.update(report.counts.model_dump())
        self.warned |= report.warned
        self.notices += report.notices
        self._findings_left_out += report.findings_left_out
        self.spend(report.duration_ms)
        for check in report.checks:
            self._offer(check.name, check.outcome, check.message)
        for finding in report.findings:
            self.find(finding, is_failure=finding.severity not in ("warning", "note"))

    def results(self, *files: ReportFile) -> ReportedResults:
        return ReportedResults(
            files=files,
            checks=tuple(Check(name=name, outcome=outcome, message=message) for name, outcome, message in self._checks),
            counts=Counts(**self.counts),
            findings=(*self._findings[True], *self._findings[False]),
            findings_left_out=self._findings_left_out,
            duration_ms=self._duration_ms,
            warned=self.warned and not self.counts["failed"],
            problem=listed(dict.fromkeys(self.problems), most=3) or None,
            notices=tuple(self.notices),
        )

    def _offer(self, name: str, outcome: Outcome, message: str | None) -> None:
        """Lists a check if there is room."""
        if self._checks_size > _CHECKS_BYTES or (self._failures_only and outcome != "failed"):
            return
        name = plain(name, _NAME_LENGTH).replace("\n", " ") or "(unnamed)"
        self._list(_Listed(name, outcome, message))
        while self._checks_size > _CHECKS_BYTES and self._message_length:
            self._make_room()

    def _list(self, check: _Listed) -> None:
        if check.message is not None:
            most = MESSAGE_LENGTH if len(self._checks) < _MESSAGES_ALWAYS_KEPT else self._message_length
            check = check._replace(message=(plain(check.message, most) or None) if most else None)
        self._checks.append(check)
        self._checks_size += check.size

    def _make_room(self) -> None:
        if self._failures_only:
            self._message_length = 200 if self._message_length == MESSAGE_LENGTH else 0
        self._failures_only = True
        failures = [check for check in self._checks if check.outcome == "failed"]
        self._checks, self._checks_size = [], 0
        for check in failures:
            self._list(check)
