"""Every finding that there is. A new one is a function and a row."""

from collections.abc import Callable, Collection, Iterable
from itertools import groupby
from typing import NamedTuple

from batonlog.domain.errors import BadInput, listed
from batonlog.projections.audit import breaches, changes, citations, claims, completion, leniency, staleness, trends
from batonlog.projections.audit.case import Case
from batonlog.projections.audit.finding import SEVERITIES, AuditFinding, Remark

_MOST_UNGROUPED = 3


class Rule(NamedTuple):
    find: Callable[[Case], Iterable[Remark]]
    many: str
    """What a group of them says, after their number."""


FINDINGS = {
    "false-pass": Rule(claims.false_pass, "passes are contradicted by their own numbers"),
    "unproven-completion": Rule(completion.unproven_completion, "tasks are completed without full proof"),
    "policy-change": Rule(leniency.policy_change, "results were set aside or judged more leniently"),
    "stale-gate": Rule(staleness.stale_gate, "tasks may have changed files after their last passing gate"),
    "score-mismatch": Rule(claims.score_mismatch, "stated scores disagree with their parts"),
    "regression": Rule(trends.regression, "tasks scored lower than in the previous run"),
    "flaky": Rule(trends.flaky, "gates both passed and failed on the same code"),
    "unverified-phase": Rule(completion.unverified_phase, "phases have no verification, or one that is not final"),
    "unfinished": Rule(completion.unfinished, "tasks are not finished"),
    "open-conflict": Rule(changes.open_conflict, "sets of tasks changed the same files in one wave"),
    "broken-rule": Rule(breaches.broken_rule, "records break a rule that binds live commands"),
    "outside-plan": Rule(changes.outside_plan, "tasks changed files that their plans did not list"),
    "missing-commit": Rule(citations.missing_commit, "tasks cite commits that git lacks, perhaps after a rebase"),
    "missing-file": Rule(citations.missing_file, "tasks cite files that git lacks, perhaps from another branch"),
}


def require_known(names: Collection[str]) -> None:
    if unknown := [name for name in names if name not in FINDINGS]:
        raise BadInput(f"there is no finding {listed(unknown)}", hint=f"the findings are {', '.join(FINDINGS)}")


def findings_in(case: Case, names: Collection[str] = ()) -> list[AuditFinding]:
    """The gravest first. Many notes of one kind become one group, unless that kind was asked for by name."""
    found = [
        AuditFinding(name, severity, case.run.id, place.task, message, place.position, place.source, tuple(details))
        for name, rule in FINDINGS.items()
        if not names or name in names
        for severity, place, message, details in rule.find(case)
    ]
    found.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    if names:
        return found
    return [one for _, alike in groupby(found, lambda f: (f.finding, f.severity)) for one in _grouped(list(alike))]


def _grouped(alike: list[AuditFinding]) -> list[AuditFinding]:
    first = alike[0]
    if first.severity != "info" or len(alike) <= _MOST_UNGROUPED:
        return alike
    message = f"{len(alike):,} {FINDINGS[first.finding].many}."
    return [first._replace(task=None, message=message, details=(), members=tuple(alike))]
