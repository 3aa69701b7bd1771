"""Runs side by side: the list of them, one against another, and one against itself under another policy."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from batonlog.app.questions import auditing
from batonlog.domain.errors import StoreError
from batonlog.domain.rejudging import JUDGING_SETTINGS
from batonlog.domain.state import Run
from batonlog.domain.wording import listed
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.projections.audit.finding import AuditFinding, errors_in
from batonlog.projections.diff import Diff, NewFinding, Side, diff_of
from batonlog.projections.gate_changes import overruled_in
from batonlog.projections.replay import Replay, replay_of
from batonlog.projections.status import RunSummary

_MOST_AUDITED_IN_PASSING = 5_000


def summaries(journal: Journal, runs: Sequence[str] | None = None) -> list[RunSummary]:
    """Of the runs of these ids or else of all, oldest first."""
    if not journal.exists:
        return []
    with journal.store.reading() as states:
        return [_summary(states.run(run_id)) for run_id in (states.catalog.in_order() if runs is None else runs)]


def _summary(run: Run) -> RunSummary:
    commit = run.start.git_commit if run.start else None
    tasks = sum(not task.is_dropped for task in run.tasks.values())
    return RunSummary(
        run.id, run.status, run.kind, run.worst_verdict, run.score, tasks, run.started_at, run.finished_at, commit
    )


def diff(journal: Journal, before: str | None, after: str | None) -> Diff:
    (was, known), (now, found) = _side(journal, before), _side(journal, after)
    old = set(map(_gist, known))
    new = [
        NewFinding(each.id, each.finding, each.severity, each.task, each.message, each.position)
        for each in found
        # A regression compares a run with the one before it, which need not be the other of these two.
        if not each.accepted and each.finding != "regression" and _gist(each) not in old
    ]
    return diff_of(was, now, new)


def _side(journal: Journal, run: str | None) -> tuple[Side, list[AuditFinding]]:
    history = histories.history(journal, run)
    findings = auditing.findings_for(journal, history)
    return Side(history.run, overruled_in(history), errors_in(findings)), findings


def _gist(finding: AuditFinding) -> tuple[object, ...]:
    """What stays the same when another run has the same fault. Its counts may change, and its place does."""
    return finding.finding, finding.severity, finding.task, re.sub(r"\d+| in run \S+", "", finding.message)


class Doubts:
    """How many errors the audit finds in runs. Each is audited again only when it or an acceptance changes."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[object, int]] = {}

    def of(self, journal: Journal, runs: Sequence[str]) -> dict[str, int]:
        if not runs:
            return {}
        accepted = set(auditing.acceptances(journal))
        with journal.store.reading() as states:
            versions = {run.id: (run.started_clock, run.position, accepted) for run in map(states.run, runs)}
        stale: dict[str, list[AuditFinding]] = {
            run: [] for run in runs if self._known.get(run, (None,))[0] != versions[run]
        }
        for finding in auditing.audit_runs(journal, stale) if stale else ():
            stale[finding.run].append(finding)
        self._known.update((run, (versions[run], errors_in(found))) for run, found in stale.items())
        return {run: self._known[run][1] for run in runs}


def errors_in_passing(journal: Journal, run: str, at: int | None) -> int | None:
    """For a command that must stay quick, and not fail over the audit. None if the run was not audited."""
    if next(islice(journal.store.run_rows(run, at), _MOST_AUDITED_IN_PASSING, None), None):
        return None
    try:
        if at is None:
            return errors_in(auditing.audit_runs(journal, [run]))
        return errors_in(auditing.findings_for(journal, journal.store.history(run, at), at=at))
    except StoreError:
        return None


def replay(journal: Journal, run: str | None, point: str | None, settings: Mapping[str, Any]) -> Replay:
    replayed = replay_of(histories.history(journal, run, point), settings)
    if idle := [name for name in settings if name not in JUDGING_SETTINGS]:
        journal.say(f"No recorded result depends on {listed(idle)}: to see its effect, do the work again.")
    return replayed
