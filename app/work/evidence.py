"""Gate results with evidence: reports that were read, and commands that were run."""

import glob
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from batonlog.app.questions.readings import with_code
from batonlog.app.work import processes
from batonlog.domain import scoring
from batonlog.domain.commands import RecordGate
from batonlog.domain.errors import BadInput, BatonlogError, Refused, StoreError
from batonlog.domain.events import GateEvaluated, RunStarted, TaskDeclared
from batonlog.domain.results import Counts, Execution, GateReport
from batonlog.domain.targets import Target
from batonlog.domain.values import Model
from batonlog.domain.witnessing import outcomes_of
from batonlog.domain.wording import listed
from batonlog.formats.pinned_gates import pinned_gate
from batonlog.formats.reports import ReportedResults, combine, read_report
from batonlog.hooks import inbox
from batonlog.journal import histories, writing
from batonlog.journal.journal import Journal
from batonlog.journal.writing import Recorded
from batonlog.project import snapshot
from batonlog.project.project import Project
from batonlog.store.transaction import Transaction

_COARSEST_FILE_TIME = 2
"""In seconds, on FAT."""
_UNUSABLE, _STALE = "unusable report", "is older than the command"
"""A repeat under a key reads these back from the stored message, to exit as the first call did."""


class Witnessed(NamedTuple):
    recorded: Recorded
    exit_status: int
    """The command's. For a repeated key, that of the run which is recorded under it."""
    refusals: tuple[BatonlogError, ...] = ()
    """Why reports could not be used. The gate is recorded all the same, as FAIL."""
    interruption: int | None = None
    """A signal that we got meanwhile, and passed on to the command."""


class WaitingGate(Model):
    """A witnessed result in the inbox, where it waits for a store that was locked or down."""

    kind: Literal["gate"]
    actor: str
    target: Target
    gate: RecordGate

    def record(self, journal: Journal, transaction: Transaction, key: str, occurred_at: str) -> None:
        target = self.target._replace(key=self.target.key or key, occurred_at=self.target.occurred_at or occurred_at)
        writing.perform(Journal(journal.project, say=journal.say, actor=self.actor), transaction, target, [self.gate])


def parsed_gate(journal: Journal, target: Target, claim: GateReport, patterns: Sequence[str]) -> RecordGate:
    """The command to record a gate from report files or globs. Raises BadInput if one cannot be read."""
    reports, refusals = _reports(journal, patterns, partial(_read, journal.project))
    if refusals:
        raise refusals[0]
    found = _combined(journal, reports)
    gate = RecordGate(_with_report(claim, found), "parsed", found.files)
    return with_code(journal, target, gate, [file.path for file in found.files])


def run_gate(
    journal: Journal,
    target: Target,
    subject: GateReport,
    command: Sequence[str],
    *,
    reports: Sequence[str] = (),
    timeout: timedelta | None = None,
    sinks: processes.Sinks,
) -> Witnessed:
    """Run a command and record how it ended, unless the gate would be refused. No lock is held while it runs.

    Without a command, the pinned one runs, at the top of the project.
    """
    if timeout is not None and timeout <= timedelta(0):
        raise BadInput("the timeout must be longer than nothing")
    project, folder = journal.project, None
    if not command:
        pin, folder = pinned_gate(project.worktree, subject.gate), project.worktree
        command, reports = pin.command, [*reports, *pin.reports_in(folder)]
    asked = RecordGate(subject, "witnessed", execution=Execution(command=processes.command_line(command)))
    target, earlier = _rehearse(journal, target, asked, has_reports=bool(reports))
    if earlier:
        return earlier
    before = {path: _stamp(path) for path in _paths(reports, hidden=True)}
    known = histories.known_reports(journal)  # The store may be out of reach once the command has run.
    asked = with_code(journal, target, asked, project.names_of(_paths(reports, hidden=False)), folder or Path.cwd())
    started = time.time()
    ended = processes.run(command, timeout=timeout, sinks=sinks, folder=folder)
    fresh, refusals = _reports(journal, reports, partial(_read_if_fresh, project, before, started))
    seen, found = _seen(subject, ended, refusals, has_reports=bool(fresh)), _combined(journal, fresh)
    left = snapshot.code_state(project, known | {file.path for file in found.files})
    execution = ended.execution.model_copy(update={"code_after": None if left == asked.code else left})
    gate = asked._replace(report=_with_report(seen, found) if fresh else seen, reports=found.files, execution=execution)
    return Witnessed(_keep(journal, target, gate, ended), ended.exit_status, tuple(refusals), ended.interruption)


def _seen(
    subject: GateReport, ended: processes.Ended, refusals: list[BatonlogError], *, has_reports: bool
) -> GateReport:
    """What the command's ending and its output say. Where there are reports, the checks and the counts are theirs."""
    lacks: Literal["start"] | None = "start" if ended.is_output_cut else None
    was_cut_short = ended.execution.timed_out or ended.exit_status > processes.SIGNALLED
    (shown,) = outcomes_of(ended.execution.command, ended.output, ended.exit_status, lacks=lacks, gate=subject.gate)
    fields = {} if has_reports else shown.as_report()
    faults = [f"{_UNUSABLE} {error.place}: {error.cause}" for error in refusals]
    if shown.status == "FAIL" or (ended.fault and (was_cut_short or has_reports or refusals)):
        faults.insert(0, ended.fault or shown.message or "")
    if faults:
        fields |= {"status": "FAIL", "message": listed(faults, most=4)}
    return GateReport.parse({**subject.model_dump(), **fields, "duration_ms": ended.duration_ms})


def _keep(journal: Journal, target: Target, gate: RecordGate, ended: processes.Ended) -> Recorded:
    """The command cannot be taken back, so a result that the store cannot take now waits in the inbox."""

    def write(transaction: Transaction) -> Recorded:
        transaction.masked |= ended.masked
        return writing.perform(journal, transaction, target, [gate])

    try:
        return journal.write(write)
    except (Refused, StoreError) as error:
        fate = "is not recorded"
        if isinstance(error, StoreError):
            with suppress(OSError):
                waiting = WaitingGate(kind="gate", actor=journal.actor, target=target, gate=gate)
                inbox.post(str(journal.project.inbox), waiting.model_dump(mode="json", exclude_defaults=True))
                fate = "waits in the inbox, for the next command to record"
        journal.say(f"Warning: {ended.fault or 'the command exited 0'}; the result of {gate.report.gate} {fate}")
        raise


def _rehearse(
    journal: Journal, target: Target, asked: RecordGate, *, has_reports: bool
) -> tuple[Target, Witnessed | None]:
    """Record the gate and take it back, so that every rule has its say before the command runs.

    Gives the run and the task to hold on to, if they exist already, and the earlier result if the key is a repeat.
    """
    probe = asked._replace(report=asked.report.model_copy(update={"status": "PASS"}))
    with journal.trial() as transaction:
        tried = writing.perform(journal, transaction, target, [probe])
    holder, is_new = tried.earlier, any(isinstance(entry.event, RunStarted | TaskDeclared) for entry in tried.entries)
    if holder and isinstance(result := holder.event, GateEvaluated) and result.execution:
        message = result.message or ""
        was_refused = _UNUSABLE in message or (has_reports and result.status == "FAIL" and not result.reports)
        refusal = (Refused if _STALE in message else BadInput)(f"{result.gate} is FAIL under this key: {message}")
        return target, Witnessed(tried, int(result.execution.exit_status or 0), (refusal,) if was_refused else ())
    return (target if is_new else target._replace(run=tried.run, task=tried.task)), None


def _reports(
    journal: Journal, patterns: Sequence[str], read: Callable[[str], ReportedResults]
) -> tuple[list[ReportedResults], list[BatonlogError]]:
    """Those that can be used, and why the others cannot.

    A glob also finds names that begin with a dot. Tools keep other files there, so those are only named if unusable.
    """
    reports: list[ReportedResults] = []
    refusals: list[BatonlogError] = []
    left_out: list[BatonlogError] = []
    asked_for = set(_paths(patterns, hidden=False))
    for path in _paths(patterns, hidden=True):
        try:
            reports.append(read(path))
        except (BadInput, Refused) as error:
            (refusals if path in asked_for else left_out).append(error)
    if not (reports or refusals):
        refusals, left_out = left_out, []
    if left_out:
        journal.say(f"Warning: left out {listed([f'{error.place} ({error.cause})' for error in left_out], most=4)}")
    return reports, refusals


def _paths(patterns: Sequence[str], *, hidden: bool) -> list[str]:
    """Each file once. A glob that matches nothing stands for itself, and so fails to be read."""
    paths: dict[str, str] = {}
    for pattern in map(os.path.expanduser, patterns):
        matches = [] if os.path.lexists(pattern) else glob.glob(pattern, recursive=True, include_hidden=hidden)
        for path in sorted(filter(os.path.isfile, matches), key=lambda path: ("/." in f"/{path}", path)) or [pattern]:
            paths.setdefault(os.path.realpath(path), path)
    return list(paths.values())


def _read(project: Project, path: str) -> ReportedResults:
    return read_report(Path(path), place=project.name_of(path), root=project.worktree)


def _combined(journal: Journal, reports: Sequence[ReportedResults]) -> ReportedResults:
    found = combine(reports)
    for warning in found.warnings:
        journal.say(f"Warning: {warning}")
    return found


class _FileStamp(NamedTuple):
    modified: float
    size: int
    inode: int


def _stamp(path: str) -> _FileStamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return _FileStamp(status.st_mtime, status.st_size, status.st_ino)


def _read_if_fresh(
    project: Project, before: dict[str, _FileStamp | None], started: float, path: str
) -> ReportedResults:
    now = _stamp(path)
    if now and (now == before.get(path) or now.modified < started - _COARSEST_FILE_TIME):
        hint = "have the command write it, or read it as it is with `batonlog gate record --from`"
        raise Refused(_STALE, place=project.name_of(path), hint=hint)
    return _read(project, path)


def _with_report(claim: GateReport, found: ReportedResults) -> GateReport:
    """What is claimed beside a report adds to it, and can only make the result worse."""
    listed_names = {(check.name, check.outcome) for check in found.checks}
    added = [
        check
        for check in claim.checks
        if listed_names.isdisjoint([(check.name, "failed"), (check.name, check.outcome)])
    ]
    extra = GateReport(gate=claim.gate, checks=tuple(added)).tally()
    fields = {
        "status": scoring.worst([claim.status, found.ceiling]),
        "message": "; ".join(filter(None, [claim.message, found.problem])) or None,
        "duration_ms": found.duration_ms if claim.duration_ms is None else claim.duration_ms,
        "checks": (*found.checks, *added),
        "counts": Counts(**{outcome: number + getattr(extra, outcome) for outcome, number in found.counts}),
        "findings": (*found.findings, *claim.findings),
    }
    return claim.model_copy(update=fields)
