"""What a batch or a gate found: the parts that commands and events share."""

from collections.abc import Iterable
from typing import Literal

from batonlog.domain.values import GateStatus, Id, Json, Milliseconds, Model, Number, PhaseId, Score, Text

PARTS = ("structure", "token", "asset", "a11y", "responsive", "visual")
_SEVERITIES = (
    ("blocker", "critical"),
    ("error", "failed", "fail", "serious", "high", "major"),
    ("warning", "warn", "partial", "moderate", "medium"),
    ("", "human_needed", "override"),
    ("minor", "low", "note", "info"),
)
"""Reporters' words, by rank. One that is not here ranks with the empty one."""
_RANKS = {word: rank for rank, words in enumerate(_SEVERITIES) for word in words}


class Finding(Model):
    """One thing that is wrong, described as far as its reporter knew."""

    issue: str
    severity: str | None = None
    rule: str | None = None
    item: str | None = None
    location: str | None = None
    expected: str | None = None
    found: str | None = None
    fix: str | None = None
    details: dict[str, Json] | None = None
    """The reporter's own object, such as an axe violation."""

    @property
    def rank(self) -> int:
        """Of its severity; the gravest is 0."""
        return _RANKS.get((self.severity or "").lower(), _RANKS[""])


class ItemResult(Model):
    """A completed item. `score` is the stated one if there was one, and `computed_score` comes from `scores`."""

    name: Text
    status: GateStatus | None = None
    score: Score | None = None
    computed_score: Score | None = None
    scores: dict[Text, Score] | None = None
    """By part; those in PARTS have a weight."""
    file_path: str | None = None
    findings: tuple[Finding, ...] = ()
    details: dict[str, Json] | None = None


class Check(Model):
    """A test, a lint rule at one place, a breakpoint."""

    name: Text
    outcome: Literal["passed", "failed", "skipped"]
    message: str | None = None


def named_checks(*, passed: Iterable[str], failed: Iterable[str]) -> list[dict[str, str]]:
    """The `checks` of a report, to be validated with the rest of it."""
    outcomes = {"passed": passed, "failed": failed}
    return [{"name": name, "outcome": outcome} for outcome, names in outcomes.items() for name in names]


class Counts(Model):
    """How many checks there were, for when they are not all listed."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0


class GateReport(Model):
    """What anybody may say about a gate, before the rules judge it."""

    gate: Id
    status: GateStatus | None = None
    item: Text | None = None
    phase: PhaseId | None = None
    folder: str | None = None
    score: Score | None = None
    duration_ms: Milliseconds | None = None
    message: str | None = None
    checks: tuple[Check, ...] = ()
    counts: Counts | None = None
    findings: tuple[Finding, ...] = ()
    matches: tuple[Score, ...] = ()
    """The visual match after each iteration."""
    aborted: bool = False
    details: dict[str, Json] | None = None

    def tally(self) -> Counts:
        if self.counts:
            return self.counts
        outcomes = [check.outcome for check in self.checks]
        return Counts(
            passed=outcomes.count("passed"), failed=outcomes.count("failed"), skipped=outcomes.count("skipped")
        )


class ReportFile(Model):
    """A report that a gate result was read from."""

    path: str
    format: str
    sha256: str


class CodeState(Model):
    """The code as it stood. Equal `tree` values mean equal files, committed or not."""

    commit: str | None = None
    tree: str | None = None
    dirty: bool | None = None
    worktree: str | None = None
    edits: tuple[str, ...] = ()
    """How the files differ from the commit, each as `MODE ID<tab>PATH`. Empty also if there are too many."""


class Execution(Model):
    """A command that was seen to end."""

    command: str
    exit_status: Number | None = None
    timed_out: bool = False
    output_sha256: str | None = None
    output_tail: str | None = None
    code_after: CodeState | None = None
    """What the command left, if that differs from what it found."""
