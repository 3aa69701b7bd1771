"""Which run a checkpoint file is recorded in: the open one that has its task, or else the run `qa` or `progress`.

Another project's files get runs of their own, such as `shop.qa`, and never join a task of this project.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from batonlog.app.importing.appending import record, unchanged
from batonlog.app.importing.backfill import Backfill
from batonlog.app.importing.ledger import KnownFile, Ledger, Placement, RunLedger
from batonlog.app.importing.versions import FileVersion, TreeVersion
from batonlog.domain import secrets
from batonlog.domain.events import ConflictRecorded, Fact, FilesChanged, TaskDeclared
from batonlog.domain.paths import in_main_tree
from batonlog.domain.run_catalogs import is_foreign
from batonlog.domain.state import Task
from batonlog.project.locating import trees_of
from batonlog.projections.checkpoints import places
from batonlog.projections.checkpoints.files import is_our_rendering
from batonlog.projections.checkpoints.places import PROGRESS, QA
from batonlog.projections.import_outcome import FileOutcome, skipped_file

_FOLDERS = {"compliance": QA, "stage": QA, "agent": PROGRESS, "consolidation": PROGRESS}
"""By format."""
_SERIES = {QA: "qa", PROGRESS: "progress"}


class _Owner(NamedTuple):
    """Whose checkpoint a file says it is. A consolidation has no agent."""

    format: str
    phase: str | None
    agent: str | None

    @classmethod
    def of(cls, file: FileVersion) -> "_Owner":
        declared = [fact.event for fact in file.reading.facts if isinstance(fact.event, TaskDeclared)]
        phase = declared[0].phase if declared else file.identity.partition(":")[2]
        return cls(file.reading.format, phase or None, file.reading.task)

    def task_in(self, run: RunLedger) -> str | None:
        return next((name for name in run.task_ids if self._is(run.task(name))), None)

    def task_id(self, run: RunLedger) -> str:
        """The id of its task, or a new id. An agent that works in a second phase gets a task such as `phase-3/002`."""
        prefix = f"phase-{self.phase or 'none'}/" if self.agent in run.task_ids else ""
        return self.task_in(run) or prefix + (self.agent or "")

    def _is(self, task: Task) -> bool:
        if self.format == "compliance":
            return task.profile == "compliance"
        if self.format == "consolidation":
            return task.profile == "agent" and task.phase == self.phase
        is_named = self.agent in ((task.agent_id,) if self.format == "agent" else (task.id, task.agent))
        return is_named and task.phase == self.phase and task.profile in (self.format, None)


class CheckpointImporter:
    """Records the checkpoint files of one version of a tree."""

    def __init__(self, ledger: Ledger, version: TreeVersion, backfill: Backfill) -> None:
        self._ledger, self._version, self._tree, self._backfill = ledger, version, version.tree, backfill
        self._owners = {_Owner.of(file) for file in version.checkpoints}

    def import_all(self) -> Iterator[FileOutcome]:
        for file in self._version.checkpoints:
            folder = _FOLDERS[file.reading.format]
            runs = self._candidate_runs(folder)
            if not self._backfill.has_seen(file, runs):
                yield self._already_held(file, runs) or self._record(file, folder, runs)

    def _series(self, folder: str) -> str:
        return places.foreign_run(self._tree.root, _SERIES[folder]) if self._tree.is_foreign else _SERIES[folder]

    def _candidate_runs(self, folder: str) -> list[RunLedger]:
        """The runs that have this tree's files of one folder, or could take them. Oldest first."""
        series = self._ledger.series(self._series(folder))
        if self._tree.is_foreign:  # Two projects can have one name, and one project can move.
            runs = map(self._ledger.run, series)
            return [run for run in runs if run.root == self._tree.root or not os.path.isdir(run.root)]
        return [
            self._ledger.run(name)
            for name, listing in self._ledger.listings.items()
            if not is_foreign(name, listing.kind)
            if name in series
            or set(places.PROFILES[folder]).intersection(listing.profiles)
            or (listing.is_open and listing.kind != "imported")
        ]

    def _already_held(self, file: FileVersion, runs: list[RunLedger]) -> FileOutcome | None:
        """The outcome for a file that is unchanged, was written by batonlog or is a copy. None for any other."""
        held = [(run, entry) for run in runs for entry in run.imports if entry.event.identity == file.identity]
        held.sort(key=lambda pair: pair[1].order)
        if here := [(run, entry) for run, entry in held if file.path in (entry.event.path, entry.event.moved_from)]:
            run, last = here[-1]
            if file.is_recorded_as(last.event):
                return unchanged(file, run, last.event, last.task)
        same = [entry.event.path for _, entry in held if entry.event.sha256 == file.sha256]
        if file.path in same:
            return None  # Going back to an earlier version is a change.
        if writer := self._writer_of(file, runs):
            return FileOutcome(file.path, "unchanged", "batonlog wrote it", file.reading.format, writer.id)
        if same and self._version.has(same[-1]):
            return skipped_file(file.path, f"is a copy of {same[-1]}")
        return None

    def _writer_of(self, file: FileVersion, runs: list[RunLedger]) -> RunLedger | None:
        """The run for which batonlog wrote this file. Through git or a shared store, another checkout may have it."""
        if self._tree.is_foreign:
            listings = self._ledger.listings.items()
            live = [name for name, listing in listings if listing.profiles and listing.kind != "imported"]
            runs = [*map(self._ledger.run, live), *runs]
        return next((r for r in reversed(runs) if is_our_rendering(r.history, file.path, file.decoded.text)), None)

    def _record(self, file: FileVersion, folder: str, runs: list[RunLedger]) -> FileOutcome:
        owner, series = _Owner.of(file), self._series(folder)
        placement = self._place(file, self._run_for(owner, folder, runs))
        ended = placement.run if folder == QA and self._begins_next_run(owner, placement) else None
        if ended:
            placement = Placement(self._ledger.next_in(series))
        addressed = self._addressed(file, owner, placement.run)
        outcome = record(self._ledger, addressed, placement, self._tree.root, runs)
        if ended and outcome.recorded:
            self._ledger.finish(ended, file.path)
            return replace(outcome, recorded=outcome.recorded + 1)
        return outcome

    def _run_for(self, owner: _Owner, folder: str, runs: list[RunLedger]) -> RunLedger:
        listings, series = self._ledger.listings, self._series(folder)
        open_runs = [run for run in runs if listings[run.id].is_open]
        with_task = [run for run in open_runs if owner.task_in(run)]
        imported = [run for run in open_runs if run.id in self._ledger.series(series)]
        # The other stages of a pipeline join the run of its compliance task.
        pipelines = [run for run in open_runs if folder == QA and "compliance" in listings[run.id].profiles]
        fitting = with_task or imported or pipelines
        return fitting[-1] if fitting else self._ledger.next_in(series)

    def _place(self, file: FileVersion, run: RunLedger) -> Placement:
        known = run.files.get(file.identity)
        if known is None:
            return Placement(run)
        has_moved = known.latest.path != file.path and not self._version.has(known.latest.path)
        return Placement(
            run,
            known,
            moved_from=known.latest.path if has_moved else None,
            is_rewritten=not _says_the_same(known, file),
            starts_over=self._backfill.starts_over(file, run, known),
        )

    def _begins_next_run(self, owner: _Owner, placement: Placement) -> bool:
        """A finished `.qa` checkpoint that is followed by a different one ends its run, if import began that run."""
        run, task = placement.run, owner.task_in(placement.run)
        if task is None or run.id not in self._ledger.series(self._series(QA)):
            return False
        return run.task(task).status == "completed" and placement.is_rewritten and not placement.starts_over

    def _addressed(self, file: FileVersion, owner: _Owner, run: RunLedger) -> FileVersion:
        """The file with its agent ids turned into task ids, and its paths in a worktree into paths in the main tree."""
        if owner.agent is None:
            return file
        task, trees = owner.task_id(run), trees_of(self._tree.root)

        def path_of(path: str) -> str:
            return in_main_tree(path, self._tree.root, trees)

        def task_of(agent: str) -> str:
            other = owner._replace(agent=agent)
            return other.task_id(run) if other in self._owners else other.task_in(run) or agent

        def addressed(fact: Fact) -> Fact:
            event = fact.event
            if isinstance(event, ConflictRecorded):
                event = event.model_copy(
                    update={"file": path_of(event.file), "tasks": tuple(map(task_of, event.tasks))}
                )
            elif isinstance(event, FilesChanged):
                lists = {"created": event.created, "modified": event.modified, "deleted": event.deleted}
                event = event.model_copy(update={change: tuple(map(path_of, paths)) for change, paths in lists.items()})
            return fact._replace(event=event, task=task)

        return replace(file, reading=replace(file.reading, task=task, facts=tuple(map(addressed, file.reading.facts))))


def _says_the_same(known: KnownFile, file: FileVersion) -> bool:
    """Whether only spacing or line ends have changed, which must not start a new attempt or run."""
    before, now = known.latest.document or known.latest.content, file.reading.document or file.decoded.text
    try:
        was, has_become = (json.loads(secrets.mask(text.lstrip("\ufeff"))[0]) for text in (before, now))
        return bool(secrets.mask_value(was)[0] == secrets.mask_value(has_become)[0])
    except ValueError:
        return known.latest.sha256 == file.sha256
