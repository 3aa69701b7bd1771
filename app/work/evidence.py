"""Gate results that rest on more than a word: reports that were read, and commands that were run."""

import glob
import os
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from batonlog.app.work import processes
from batonlog.domain import scoring
from batonlog.domain.commands import RecordGate
from batonlog.domain.errors import BadInput, BatonlogError, Refused
from batonlog.domain.events import GateEvaluated, RunStarted, TaskDeclared
from batonlog.domain.results import Counts, Execution, GateReport
from batonlog.domain.targets import Target
from batonlog.domain.wording import listed
from batonlog.formats.reports import ReportedResults, combine, read_report
from batonlog.journal import writing
from batonlog.journal.journal import Journal
from batonlog.journal.writing import Recorded
from batonlog.project import snapshot
from batonlog.project.project import Project

_COARSEST_FILE_TIME = 2
"""In seconds, on FAT."""


class Witnessed(NamedTuple):
    recorded: Recorded
    exit_status: int
    """The command's. For a repeated key, that of the run which is recorded under it."""
    refusals: tuple[BatonlogError, ...] = ()
    """Why reports could not be used. The gate is recorded all the same, as FAIL."""
    interruption: int | None = None
    """A signal that we got meanwhile, and passed on to the command."""


def parsed_gate(journal: Journal, claim: GateReport, patterns: Sequence[str]) -> RecordGate:
    """The command to record a gate from report files or globs. Raises BadInput if one cannot be read."""
    project = journal.project
    found = _combined(journal, [_read(project, path) for path in _paths(patterns)])
    snapshot.remember_reports(project, [file.path for file in found.files])
    return RecordGate(_with_report(claim, found), "parsed", found.files, code=snapshot.code_state(project))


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
    """Run a command and record how it ended, unless the gate would be refused. No lock is held while it runs."""
    if timeout is not None and timeout <= timedelta(0):
        raise BadInput("the timeout must be longer than nothing")
    if not command:
        raise BadInput("there is no command to run")
    project = journal.project
    asked = RecordGate(subject, "witnessed", execution=Execution(command=processes.command_line(command)))
    target, earlier = _rehearse(journal, target, asked)
    if earlier:
        return earlier
    before = {path: _version(path) for path in _paths(reports)}
    code = snapshot.code_state(project, without=project.names_of(before))
    started = time.time()
    ended = processes.run(command, timeout=timeout, sinks=sinks)
    fresh, refusals = _fresh_reports(project, reports, before, started)
    left = snapshot.code_state(project)
    execution = ended.execution.model_copy(update={"code_after": None if left == code else left})
    faults = [*([ended.fault] if ended.fault else []), *(f"{error.place}: {error.cause}" for error in refusals)]
    status = "FAIL" if faults else None if fresh else "PASS"
    seen = subject.model_copy(
        update={"status": status, "duration_ms": ended.duration_ms, "message": listed(faults, most=4) or None}
    )
    found = _combined(journal, fresh)
    gate = RecordGate(_with_report(seen, found) if fresh else seen, "witnessed", found.files, execution, code)
    return Witnessed(writing.execute(journal, target, gate), ended.exit_status, tuple(refusals), ended.interruption)


def _rehearse(journal: Journal, target: Target, asked: RecordGate) -> tuple[Target, Witnessed | None]:
    """Record the gate and take it back, so that every rule has its say before the command runs.

    Gives the run and the task to hold on to, if they exist already, and the earlier result if the key is a repeat.
    """
    probe = asked._replace(report=asked.report.model_copy(update={"status": "PASS"}))
    with journal.trial() as transaction:
        tried = writing.perform(journal, transaction, target, [probe])
    holder, is_new = tried.earlier, any(isinstance(entry.event, RunStarted | TaskDeclared) for entry in tried.entries)
    if holder and isinstance(holder.event, GateEvaluated) and holder.event.execution:
        return target, Witnessed(tried, int(holder.event.execution.exit_status or 0))
    return (target if is_new else target._replace(run=tried.run, task=tried.task)), None


def _paths(patterns: Sequence[str]) -> list[str]:
    """Each file once. A glob that matches nothing stands for itself, and so fails to be read."""
    paths: dict[str, str] = {}
    for pattern in map(os.path.expanduser, patterns):
        matches = [] if os.path.lexists(pattern) else filter(os.path.isfile, glob.glob(pattern, recursive=True))
        for path in sorted(matches) or [pattern]:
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


def _version(path: str) -> _FileStamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return _FileStamp(status.st_mtime, status.st_size, status.st_ino)


def _fresh_reports(
    project: Project, patterns: Sequence[str], before: dict[str, _FileStamp | None], started: float
) -> tuple[list[ReportedResults], list[BatonlogError]]:
    """The reports that the command wrote, and why the others cannot be used."""
    written: list[str] = []
    refusals: list[BatonlogError] = []
    for path in _paths(patterns):
        now = _version(path)
        if now and (now == before.get(path) or now.modified < started - _COARSEST_FILE_TIME):
            hint = "have the command write it, or read it as it is with `batonlog gate record --from`"
            refusals.append(Refused("is older than the command", place=project.name_of(path), hint=hint))
        else:
            written.append(path)
    snapshot.remember_reports(project, project.names_of(filter(os.path.isfile, written)))
    fresh = []
    for path in written:
        try:
            fresh.append(_read(project, path))
        except BadInput as error:
            refusals.append(error)
    return fresh, refusals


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
