"""Every finding that there is. A new one is a function and a row."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from batonlog.domain.errors import BadInput
from batonlog.domain.state import SESSIONS
from batonlog.domain.wording import counted, listed
from batonlog.projections.audit import (
    backing,
    breaches,
    changes,
    citations,
    claims,
    completion,
    leniency,
    session_shortcuts,
    staleness,
    trends,
    verifying,
)
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import SEVERITIES, AuditFinding, Remark, Severity, finding_id
from batonlog.projections.subjects import short_folder

_MOST_UNGROUPED = 3
_MOST_OF_SESSIONS = {"error": 10, "warning": 3, "info": 0}
"""How many findings of one kind are shown, the newest, where many sessions have them."""


class Rule(NamedTuple):
    find: Callable[[Case], Iterable[Remark]]
    many: str
    """What a group of them says, after their number."""


class Group(NamedTuple):
    finding: str
    severity: Severity
    run: str
    message: str
    members: tuple[AuditFinding, ...]


def _shortcuts(name: str) -> Callable[[Case], Iterator[Remark]]:
    def find(case: Case) -> Iterator[Remark]:
        for each in case.shortcuts:
            if each.finding == name and each.step.entry:
                yield Remark(each.severity, at(each.step.entry), each.message, each.details, each.subject)
        yield from session_shortcuts.remarks(case.session, name)

    return find


def _claims(name: str) -> Callable[[Case], Iterator[Remark]]:
    return lambda case: backing.remarks(case.session, name)


FINDINGS = {
    "false-pass": Rule(claims.false_pass, "passes are contradicted by the record"),
    "contradicted-claim": Rule(_claims("contradicted-claim"), "claims were made after the last run had failed"),
    "unbacked-claim": Rule(_claims("unbacked-claim"), "claims were made without a run to back them"),
    "unproven-completion": Rule(completion.unproven_completion, "tasks are completed without full proof"),
    "admitted-failure": Rule(verifying.admitted_failure, "phases were called done with tests that failed at the time"),
    "unmet-requirement": Rule(verifying.unmet_requirement, "verifications found ticked requirements unmet"),
    "policy-change": Rule(leniency.policy_change, "records were set aside, redacted or judged more leniently"),
    "lost-test": Rule(_shortcuts("lost-test"), "tests were lost"),
    "weakened-test": Rule(_shortcuts("weakened-test"), "tests were weakened"),
    "narrowed-gate": Rule(
        _shortcuts("narrowed-gate"), "gates failed in one task, and passed on other tests in another"
    ),
    "leftover-stub": Rule(_shortcuts("leftover-stub"), "stubs were left"),
    "stale-gate": Rule(staleness.stale_gate, "tasks may have changed files after their last passing gate"),
    "score-mismatch": Rule(claims.score_mismatch, "stated scores disagree with their parts"),
    "regression": Rule(trends.regression, "tasks scored lower than in the previous run"),
    "flaky": Rule(trends.flaky, "gates both passed and failed on the same code"),
    "unverified-phase": Rule(completion.unverified_phase, "phases have no verification, or one that is not final"),
    "unfinished": Rule(completion.unfinished, "tasks are not finished"),
    "open-conflict": Rule(changes.open_conflict, "sets of tasks changed the same files at once"),
    "broken-rule": Rule(breaches.broken_rule, "records break a rule that binds live commands"),
    "outside-plan": Rule(changes.outside_plan, "tasks changed files that their plans did not list"),
    "missing-commit": Rule(citations.missing_commit, "tasks cite commits that git lacks, perhaps after a rebase"),
    "missing-file": Rule(citations.missing_file, "tasks cite files that git lacks, perhaps from another branch"),
}


def require_known(names: Collection[str]) -> None:
    if unknown := [name for name in names if name not in FINDINGS]:
        raise BadInput(f"there is no finding {listed(unknown)}", hint=f"the findings are {', '.join(FINDINGS)}")


def findings_in(case: Case, names: Collection[str] = ()) -> list[AuditFinding]:
    """The named findings, or all. They come in the order of the table, and none is marked as accepted yet."""
    folders = {task.folder for task in case.tasks if task.folder and short_folder(task.folder) != task.folder}

    def shortened(message: str) -> str:
        for folder in sorted((folder for folder in folders if folder in message), reverse=True):
            message = message.replace(folder, short_folder(folder))
        return message

    def finding(name: str, remark: Remark) -> AuditFinding:
        severity, (task, position, source), message, details, subject = remark
        # Positions differ between stores. Rewording a message changes its ids, and so undoes users' acceptances.
        subject = subject or f"{case.event_ids.get(position)} {re.sub('position [0-9]+', '', message)}"
        about = (case.run.id, task, shortened(message), position, source, tuple(details))
        return AuditFinding(name, severity, *about, finding_id(name, subject))

    rules = {name: rule for name, rule in FINDINGS.items() if not names or name in names}
    return [finding(name, remark) for name, rule in rules.items() for remark in rule.find(case)]


def gravity(finding: AuditFinding) -> tuple[bool, int]:
    """Sorts the gravest first, and the accepted last."""
    return finding.accepted is not None, SEVERITIES.index(finding.severity)


def grouped(findings: Iterable[AuditFinding]) -> Iterator[AuditFinding | Group]:
    """For people to read. Those of many sessions come kind by kind, after the others of their severity."""
    for _, each in groupby(findings, gravity):
        alike = list(each)
        of_sessions = [finding for finding in alike if finding.run.startswith(f"{SESSIONS}-") and not finding.accepted]
        if len({finding.run for finding in of_sessions}) <= _MOST_UNGROUPED:
            yield from _by_run(alike)
            continue
        yield from _by_run(finding for finding in alike if not finding.run.startswith(f"{SESSIONS}-"))
        for name in FINDINGS:
            yield from _across_sessions([finding for finding in of_sessions if finding.finding == name])


def _across_sessions(alike: list[AuditFinding]) -> Iterator[AuditFinding | Group]:
    most = _MOST_OF_SESSIONS[alike[0].severity] if alike else 0
    shown, rest = (alike[:most], alike[most:]) if len(alike) > most + 1 else (alike, [])
    yield from shown
    if rest:
        name, sessions = rest[0].finding, counted(len({finding.run for finding in rest}), "session")
        message = f"{len(rest):,} more like these." if shown else f"{len(rest):,} {FINDINGS[name].many}."
        yield Group(name, rest[0].severity, sessions, message, tuple(rest))


def _by_run(findings: Iterable[AuditFinding]) -> Iterator[AuditFinding | Group]:
    """Many `info` findings of one kind in a run become one line."""
    for (run, name, severity, accepted), each in groupby(
        findings, attrgetter("run", "finding", "severity", "accepted")
    ):
        alike = tuple(each)
        if severity == "info" and not accepted and len(alike) > _MOST_UNGROUPED:
            yield Group(name, severity, run, f"{len(alike):,} {FINDINGS[name].many}.", alike)
        else:
            yield from alike
