"""Where JSON checkpoints go: to the open task that they belong to, or else to the run `qa` or `progress`."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from batonlog.app.importing.catching_up import CatchingUp
from batonlog.app.importing.ledger import KnownFile, Ledger, RunLedger
from batonlog.app.importing.outcome import FileOutcome
from batonlog.app.importing.recording import Placement, for_task, record, unchanged
from batonlog.app.importing.versions import Snapshot, Version
from batonlog.app.writes.keys import digest
from batonlog.domain import secrets
from batonlog.domain.commands import FinishRun
from batonlog.domain.entries import Fact
from batonlog.domain.events import ConflictRecorded, TaskDeclared
from batonlog.domain.history import History
from batonlog.domain.rules import runs as run_rules
from batonlog.domain.state import Task
from batonlog.projections.checkpoints import is_our_rendering

_SERIES = {"compliance": "qa", "stage": "qa", "agent": "progress", "consolidation": "progress"}
_PROFILES = {"qa": {"compliance", "stage"}, "progress": {"agent"}}


class Subject(NamedTuple):
    """Whose checkpoint a file says it is."""

    format: str
    phase: str | None
    agent: str | None

    @classmethod
    def of(cls, version: Version) -> "Subject":
        reading = version.reading
        declared = [fact.event for fact in reading.facts if isinstance(fact.event, TaskDeclared)]
        phase = declared[0].phase if declared else reading.identity.partition(":")[2]
        return cls(reading.format, phase or None, reading.task)

    def task_in(self, run: RunLedger) -> str | None:
        return next((name for name in run.task_ids if self._is(run.task(name))), None)

    def _is(self, task: Task) -> bool:
        if self.format == "compliance":
            return task.profile == "compliance"
        if self.format == "consolidation":
            return task.profile == "agent" and task.phase == self.phase
        is_named = self.agent in ((task.agent_id,) if self.format == "agent" else (task.id, task.agent))
        return is_named and task.phase == self.phase and task.profile in (self.format, None)


class CheckpointImporter:
    def __init__(self, ledger: Ledger, snapshot: Snapshot, past: CatchingUp) -> None:
        self._ledger, self._snapshot, self._past = ledger, snapshot, past
        self._present = {Subject.of(version) for version in snapshot.checkpoints}

    def import_all(self) -> Iterator[FileOutcome]:
        for version in self._snapshot.checkpoints:
            runs = self._runs_with(_SERIES[version.reading.format])
            if not self._past.has_seen(version, runs):
                yield self._already_held(version, runs) or self._record(version)

    def _runs_with(self, series: str) -> list[RunLedger]:
        """The runs that have files of this kind or could take them, oldest first."""
        own = self._ledger.series(series)
        return [
            self._ledger.run(name)
            for name, listing in self._ledger.listings.items()
            if name in own
            or _PROFILES[series] & set(listing.profiles)
            or (listing.is_open and listing.kind != "imported")
        ]

    def _already_held(self, version: Version, runs: list[RunLedger]) -> FileOutcome | None:
        path, identity = version.path, version.reading.identity
        held = [(run, entry) for run in runs for entry in run.imports if entry.event.identity == identity]
        held.sort(key=lambda pair: pair[1].order if pair[1].position else (2**63, "", ""))
        here = [(run, entry) for run, entry in held if path in (entry.event.path, entry.event.moved_from)]
        for run, entry in here[-1:]:
            if (entry.event.path, entry.event.sha256) == (path, version.sha256):
                return unchanged(version, run, entry.event, entry.task)
        same = [entry.event.path for _, entry in held if entry.event.sha256 == version.sha256]
        if path in same:
            return None  # Going back to an earlier version is a change.
        if writer := next((run for run in reversed(runs) if _wrote(run.history, version)), None):
            return FileOutcome(path, "unchanged", "batonlog wrote it", version.reading.format, writer.id)
        is_copy = bool(same) and self._snapshot.has(same[-1])
        return FileOutcome(path, "skipped", f"{path}: is a copy of {same[-1]}") if is_copy else None

    def _record(self, version: Version) -> FileOutcome:
        subject, series = Subject.of(version), _SERIES[version.reading.format]
        run = self._run_for(subject, series)
        known = run.files.get(version.reading.identity)
        afresh = self._past.begins_afresh(version, run, known)
        task = subject.task_in(run)
        is_rewritten = known is None or not _says_the_same(known, version)
        is_over = task is not None and run.task(task).status == "completed" and run.id in self._ledger.series("qa")
        ended = run if series == "qa" and is_over and is_rewritten and not afresh else None
        if ended:
            run, known = self._ledger.next_in(series), None
        left = known.latest.path if known and known.latest.path != version.path else None
        moved_from = left if left and not self._snapshot.has(left) else None
        placement = Placement(run, known, moved_from, is_rewritten, afresh)
        outcome = record(self._ledger, self._addressed(version, subject, run), placement, self._snapshot.tree.root)
        if ended and outcome.events:
            self._finish(ended, version.path)
            return outcome._replace(events=outcome.events + 1)
        return outcome

    def _run_for(self, subject: Subject, series: str) -> RunLedger:
        listings = self._ledger.listings
        open_runs = [run for run in self._runs_with(series) if listings[run.id].is_open]
        owners = [run for run in open_runs if subject.task_in(run)]
        imported = [run for run in open_runs if run.id in self._ledger.series(series)]
        # The other stages of a pipeline join the run of its compliance task.
        pipelines = [run for run in open_runs if series == "qa" and "compliance" in listings[run.id].profiles]
        fitting = owners or imported or pipelines
        return fitting[-1] if fitting else self._ledger.next_in(series)

    def _addressed(self, version: Version, subject: Subject, run: RunLedger) -> Version:
        """The version, with the run's task ids in the place of the file's agent ids."""
        if subject.agent is None:
            return version

        def named(agent: str) -> str:
            other = subject._replace(agent=agent)
            return _task_id(other, run) if other in self._present else other.task_in(run) or agent

        def addressed(fact: Fact) -> Fact:
            if not isinstance(fact.event, ConflictRecorded):
                return fact
            return fact._replace(event=fact.event.model_copy(update={"tasks": tuple(map(named, fact.event.tasks))}))

        return for_task(version, _task_id(subject, run), [addressed(fact) for fact in version.reading.facts])

    def _finish(self, run: RunLedger, source: str) -> None:
        state = History.of(run.id, [*run.history.recorded, *run.added]).run
        finished = run_rules.finish(state, FinishRun())[-1]
        self._ledger.append(run, finished, key=digest(run.id, finished.event.type), source=source)


def _task_id(subject: Subject, run: RunLedger) -> str:
    """One agent in two phases is two tasks, and the later one has its phase in its id."""
    is_taken = subject.agent in run.task_ids
    return subject.task_in(run) or (f"phase-{subject.phase or 'none'}/" if is_taken else "") + (subject.agent or "")


def _says_the_same(known: KnownFile, version: Version) -> bool:
    """Saving a checkpoint with other spacing or line ends begins no attempt and no run."""
    before, now = known.latest.document or known.latest.content, version.reading.document or version.decoded.text
    try:
        return bool(json.loads(before.lstrip("\ufeff")) == secrets.mask_value(json.loads(now))[0])
    except ValueError:
        return known.latest.sha256 == version.sha256


def _wrote(history: History, version: Version) -> bool:
    return is_our_rendering(history, version.path, version.decoded.text)
