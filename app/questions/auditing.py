"""Auditing runs, each against the runs before it and against git."""

from collections.abc import Collection
from itertools import takewhile

from batonlog.domain.history import History
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.project.git_lookups import GitLookups
from batonlog.projections.audit import table
from batonlog.projections.audit.case import Case
from batonlog.projections.audit.finding import SEVERITIES, AuditFinding
from batonlog.projections.audit.precedents import Precedents

_REACH = 50
"""How many earlier runs one run is compared with, so that its audit does not slow down as the log grows."""


def audit(
    journal: Journal,
    names: Collection[str] = (),
    run: str | None = None,
) -> list[AuditFinding]:
    """The named findings, or all, in one run or all: the gravest first, then the newest run's."""
    table.require_known(names)
    if run is not None:
        return findings_for(journal, histories.history(journal, run), names)
    precedents, git = Precedents(), GitLookups(journal.project)
    by_run, total = [], len(histories.run_ids(journal))
    for history in histories.histories(journal):
        by_run.append(table.findings_in(Case(history, precedents, git), names))
        precedents.add(history)
        journal.progress(len(by_run), total)
    found = (finding for findings in reversed(by_run) for finding in findings)
    return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))


def findings_for(journal: Journal, history: History, names: Collection[str] = ()) -> list[AuditFinding]:
    """The findings of one run, the gravest first."""
    precedents = Precedents()
    earlier = list(takewhile(lambda run: run != history.run_id, histories.run_ids(journal)))
    for run in earlier[-_REACH:]:
        precedents.add(journal.store.history(run))
    return table.findings_in(Case(history, precedents, GitLookups(journal.project)), names)
