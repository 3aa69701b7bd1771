"""Auditing runs, each against the runs before it and against git."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from itertools import takewhile
from operator import attrgetter

from batonlog.domain.events import FilesChanged, FindingAccepted
from batonlog.domain.history import History, entries_of
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.project.git_lookups import GitLookups
from batonlog.projections.audit import table
from batonlog.projections.audit.case import Case
from batonlog.projections.audit.citations import hashes_in
from batonlog.projections.audit.finding import Acceptance, AuditFinding
from batonlog.projections.audit.git_answers import GitAnswers, NotedGit, still_true
from batonlog.projections.audit.precedents import Precedent, Precedents
from batonlog.projections.audit.related_runs import Related, RunsSoFar, RunTraits

_REACH = 50
"""How many earlier runs one run is compared with, so that its audit does not slow down as the log grows."""


def audit(journal: Journal, names: Collection[str] = (), run: str | None = None) -> list[AuditFinding]:
    """The named findings, or all, in one run or all: the gravest first, then the newest run's."""
    if run is None:
        return audit_runs(journal, None, names)
    table.require_known(names)
    return findings_for(journal, histories.history(journal, run), names)


def audit_runs(journal: Journal, runs: Collection[str] | None, names: Collection[str] = ()) -> list[AuditFinding]:
    """As `audit`, for the runs of these ids or else for all. Only those whose findings may have changed are read."""
    table.require_known(names)
    if not journal.exists:
        return []
    by_run = _findings_by_run(journal, runs)
    found = (each for findings in reversed(by_run) for each in findings if not names or each.finding in names)
    return _ranked(found, acceptances(journal))


def _findings_by_run(journal: Journal, runs: Collection[str] | None) -> list[list[AuditFinding]]:
    """Oldest first. A run is audited again if it has changed, or a run that it is compared with, or git's answers."""
    from batonlog.projections.audit.findings_cache import AuditCache, Audited

    cache, git, known = AuditCache(journal.store, journal.project.cache / "audit"), _git(journal), GitAnswers()
    every = histories.run_ids(journal)
    chosen = set(every if runs is None else runs)
    git_agrees = still_true({run: each.git for run, each in cache.audited.items() if run in chosen}, git, known)
    NotedGit(git, known).missing_commits(_cited_in(journal, chosen - cache.traits.keys()))
    history = lru_cache(1)(partial(journal.store.history, at=cache.position))
    precedent = lru_cache(2 * _REACH)(lambda run: Precedent.of(history(run)))
    so_far, by_run = RunsSoFar(), []
    for run in _with_predecessors(chosen, every):
        if run not in cache.traits:
            if not history(run).recorded:  # It started after this audit did.
                continue
            cache.traits[run] = RunTraits.of(history(run), precedent(run))
        if run in chosen:
            related = so_far.related_to(cache.traits[run])
            if run not in git_agrees or cache.audited[run].related != related.fingerprint():
                case = Case(history(run), _precedents(related, precedent), NotedGit(git, known))
                findings = table.findings_in(case)
                cache.audited[run] = Audited(related.fingerprint(), case.git.answers, findings)
            by_run.append(cache.audited[run].findings)
            journal.progress(len(by_run), len(chosen))
        so_far.add(cache.traits[run])
    if history.cache_info().misses:  # Whatever is new in the cache took a history to make.
        cache.save()
    return by_run


def findings_for(
    journal: Journal, history: History, names: Collection[str] = (), at: int | None = None
) -> list[AuditFinding]:
    """The findings of one run, the gravest first. They are not cached, since the history may be of any moment."""
    earlier = list(takewhile(lambda run: run != history.run_id, histories.run_ids(journal)))
    precedents, so_far = {history.run_id: Precedent.of(history)}, RunsSoFar()
    for other in (journal.store.history(run, at) for run in earlier[-_REACH:]):
        if other.recorded:
            precedents[other.run_id] = Precedent.of(other)
            so_far.add(RunTraits.of(other, precedents[other.run_id]))
    related = so_far.related_to(RunTraits.of(history, precedents[history.run_id]))
    case = Case(history, _precedents(related, precedents.__getitem__), NotedGit(_git(journal), GitAnswers()))
    return _ranked(table.findings_in(case, names), acceptances(journal, at))


def acceptances(journal: Journal, at: int | None = None) -> dict[str, Acceptance]:
    """By the id of the finding, from every run, as they stood at a position."""
    if not journal.exists:
        return {}
    runs = dict.fromkeys(row.run for row in journal.store.rows(types=[FindingAccepted.type]))
    recorded = {run: histories.excerpt(journal.store, run, FindingAccepted).recorded for run in runs}
    excerpts = (History.of(run, (each for each in recorded[run] if at is None or each.position <= at)) for run in runs)
    entries = sorted((entry for each in excerpts for entry in each.events(FindingAccepted)), key=attrgetter("order"))
    return {entry.event.id: Acceptance(entry.actor, entry.event.reason) for entry in entries}


def _cited_in(journal: Journal, runs: Collection[str]) -> set[str]:
    """The commits that these runs cite, so that git need not be started for each run."""
    rows = (row for run in runs for row in journal.store.run_rows_of_types(run, [FilesChanged.type]))
    citing = entries_of((journal.store.decode(row) for row in rows if b'"sha":' in row.state), FilesChanged)
    return {sha for entry in citing for sha in hashes_in(entry.event)}


def _with_predecessors(chosen: Collection[str], every: list[str]) -> list[str]:
    """Those runs and the ones shortly before each, oldest first."""
    kept, distance = [], _REACH
    for run in reversed(every):
        distance = 0 if run in chosen else distance + 1
        if distance <= _REACH:
            kept.append(run)
    return kept[::-1]


def _precedents(related: Related, precedent: Callable[[str], Precedent]) -> Precedents:
    tried = (precedent(each.run) for each in related.tried)
    trail = {each.run: precedent(each.run).stops[: len(each.stops)] for each in related.trail}
    return Precedents(precedent(related.previous.run) if related.previous else None, tried, trail)


def _ranked(findings: Iterable[AuditFinding], accepted: Mapping[str, Acceptance]) -> list[AuditFinding]:
    marked = (replace(each, accepted=accepted[each.id]) if each.id in accepted else each for each in findings)
    return sorted(marked, key=table.gravity)


def _git(journal: Journal) -> GitLookups:
    return GitLookups(journal.project, histories.known_reports(journal))
