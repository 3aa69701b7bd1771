"""Auditing runs, each against the runs before it and against git."""

from collections.abc import Collection
from itertools import takewhile
from operator import attrgetter

from batonlog.domain.events import FindingAccepted
from batonlog.domain.history import History
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.project.git_lookups import GitLookups
from batonlog.projections.audit import table
from batonlog.projections.audit.case import Case
from batonlog.projections.audit.finding import Acceptance, AuditFinding
from batonlog.projections.audit.precedents import Precedents

_REACH = 50
"""How many earlier runs one run is compared with, so that its audit does not slow down as the log grows."""


def audit(journal: Journal, names: Collection[str] = (), run: str | None = None) -> list[AuditFinding]:
    """The named findings, or all, in one run or all: the gravest first, then the newest run's."""
    if run is None:
        return audit_runs(journal, histories.run_ids(journal), names)
    table.require_known(names)
    return findings_for(journal, histories.history(journal, run), names)


def audit_runs(journal: Journal, runs: Collection[str], names: Collection[str] = ()) -> list[AuditFinding]:
    """As `audit`, for the runs of these ids. Of the others, only those shortly before one of them are read."""
    table.require_known(names)
    every, chosen = histories.run_ids(journal), set(runs)
    needed = {
        each for place, run in enumerate(every) if run in chosen for each in every[max(0, place - _REACH) : place + 1]
    }
    precedents, git, accepted = Precedents(), _git(journal), acceptances(journal)
    by_run = []
    for history in (journal.store.history(run) for run in every if run in needed):
        if history.run_id in chosen:
            by_run.append(table.findings_in(Case(history, precedents, git, accepted), names))
            journal.progress(len(by_run), len(chosen))
        precedents.add(history)
    found = (finding for findings in reversed(by_run) for finding in findings)
    return sorted(found, key=table.gravity)


def findings_for(
    journal: Journal, history: History, names: Collection[str] = (), at: int | None = None
) -> list[AuditFinding]:
    """The findings of one run, the gravest first."""
    precedents = Precedents()
    earlier = list(takewhile(lambda run: run != history.run_id, histories.run_ids(journal)))
    for run in earlier[-_REACH:]:
        precedents.add(journal.store.history(run))
    return table.findings_in(Case(history, precedents, _git(journal), acceptances(journal, at)), names)


def acceptances(journal: Journal, at: int | None = None) -> dict[str, Acceptance]:
    """By the id of the finding, from every run, as they stood at a position."""
    if not journal.exists:
        return {}
    runs = dict.fromkeys(row.run for row in journal.store.rows(types=[FindingAccepted.type]))
    recorded = {run: histories.excerpt(journal.store, run, FindingAccepted).recorded for run in runs}
    excerpts = (History.of(run, (each for each in recorded[run] if at is None or each.position <= at)) for run in runs)
    entries = sorted((entry for each in excerpts for entry in each.events(FindingAccepted)), key=attrgetter("order"))
    return {entry.event.id: Acceptance(entry.actor, entry.event.reason) for entry in entries}


def _git(journal: Journal) -> GitLookups:
    return GitLookups(journal.project, histories.known_reports(journal))
