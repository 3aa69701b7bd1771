"""How one gate's result differs from another below its status: in its tests, and in what it rests on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from batonlog.domain.events import GateEvaluated
from batonlog.domain.history import History
from batonlog.domain.values import Evidence
from batonlog.projections.subjects import Subject, subject_of

CheckChangeKind = Literal["began to fail", "removed", "skipped", "ceased to fail", "added"]
_STRENGTH = {"claimed": 0, "parsed": 1, "witnessed": 2}


@dataclass(frozen=True)
class Grounds:
    """What a gate's status rests on."""

    failed: int
    tried: int
    """How many checks passed or failed."""
    evidence: Evidence
    over_failure: bool
    """It is a claim that hides a parsed or witnessed FAIL."""

    def __str__(self) -> str:
        checks = f"{self.failed:,} of {self.tried:,} failed" if self.failed else f"{self.tried:,} passed"
        evidence = "claimed over a FAIL that was seen" if self.over_failure else self.evidence
        return f"{checks}, {evidence}" if self.tried else evidence


def grounds_of(result: GateEvaluated, *, over_failure: bool) -> Grounds:
    checks = result.tally()
    return Grounds(checks.failed, checks.passed + checks.failed, result.evidence, over_failure)


def got_worse(was: Grounds, now: Grounds) -> bool:
    is_weaker = _STRENGTH[now.evidence] < _STRENGTH[was.evidence]
    return is_weaker or now.failed > was.failed or now.over_failure > was.over_failure


def got_better(was: Grounds, now: Grounds) -> bool:
    """Fewer failures among fewer tests may only mean that the failing ones are gone."""
    return got_worse(now, was) and not got_worse(was, now) and now.tried >= was.tried


def overruled_in(history: History) -> frozenset[Subject]:
    """The gates whose last result is a claim of something better than the FAIL that was last seen."""
    results = [entry for entry in history.events(GateEvaluated) if not entry.event.overtaken]
    last = {subject_of(entry): entry.event for entry in results}
    seen = {subject_of(entry): entry.event for entry in results if entry.event.evidence != "claimed"}
    return frozenset(
        subject
        for subject, result in seen.items()
        if result.status == "FAIL" and last[subject].status != "FAIL" and not last[subject].halted_by
    )


def outcomes_by_name(result: GateEvaluated) -> dict[str, str]:
    """A test that is listed twice has failed if either did."""
    ordered = sorted(result.checks, key=lambda check: check.outcome == "failed")
    return {check.name: check.outcome for check in ordered}


def changed_checks(before: GateEvaluated, after: GateEvaluated) -> Iterator[tuple[str, CheckChangeKind]]:
    """Many runners name only the tests that fail, so a name that is missing says only as much as the counts allow."""
    was, now = outcomes_by_name(before), outcomes_by_name(after)
    listed_all, lists_all = _names_all(before), _names_all(after)
    failures_named, names_failures = _names_failures(before), _names_failures(after)
    for name in {**now, **was}:
        old, new = was.get(name), now.get(name)
        if old == new:
            continue
        if new == "failed":
            if old or failures_named:
                yield name, "began to fail"
        elif new is None and lists_all:
            yield name, "removed"
        elif new == "skipped" and old:
            yield name, "skipped"
        elif old == "failed" and (new or (names_failures and after.tally().passed)):
            yield name, "ceased to fail"
        elif old is None and listed_all:
            yield name, "added"


def _names_all(result: GateEvaluated) -> bool:
    """A claim names whichever tests its author chose to, but so does the one that it is compared with."""
    return len(result.checks) >= sum(number for _, number in result.tally()) > 0


def _names_failures(result: GateEvaluated) -> bool:
    named = sum(check.outcome == "failed" for check in result.checks)
    return named >= result.tally().failed and (named > 0 or result.status != "FAIL")
