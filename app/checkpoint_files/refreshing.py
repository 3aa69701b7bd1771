"""When the derived files are refreshed, and how many of them.

Files in the project change only under the write lock, so an older rendering never replaces a newer one.
"""

from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from batonlog.app.checkpoint_files.manifest import Known, Manifest
from batonlog.app.checkpoint_files.output_folder import OutputFolder, kept_folder
from batonlog.app.checkpoint_files.syncing import FileSync, Leave, Mismatch, Provenance
from batonlog.app.checkpoint_files.wanted import (
    MOST_TO_SCAN,
    Runs,
    Touched,
    TouchedInRun,
    Wanted,
    changed_by,
    everything,
    touched_by,
)
from batonlog.domain.errors import StoreError
from batonlog.domain.events import FileImported, RunStarted, TaskDeclared, TaskStatusChanged
from batonlog.domain.run_catalogs import Catalog
from batonlog.domain.state import Run, Task
from batonlog.journal.journal import Journal
from batonlog.projections.checkpoints import places
from batonlog.projections.checkpoints.files import File
from batonlog.projections.checkpoints.qa_files import DEFAULT_OUTPUT_FILE
from batonlog.store.store import Store
from batonlog.store.transaction import Transaction

_RESTORE_WAIT = 2.0


class Rebuilt(NamedTuple):
    files: list[str]
    """Those that should exist."""
    differences: list[Mismatch]
    """As they were found."""


class CheckpointFiles:
    """Only `before_commit` may be called inside `store.reading()` or `store.writing()`."""

    def __init__(self, journal: Journal) -> None:
        self._project, self._store, self._say = journal.project, journal.store, journal.say

    def before_commit(self) -> None:
        """Mark the files stale, so that the next command mends them if this one dies after its commit."""
        with suppress(OSError):
            self._project.cache.mkdir(exist_ok=True)
            self._project.stale_marker.touch()

    def after_commit(self, transaction: Transaction) -> None:
        """Refresh the files that the transaction touched. The write lock is still held.

        The events are safe by now, so a failure is only a warning.
        """
        try:
            rows = self._store.rows(transaction.started_after, transaction.position)
            leave: Leave = "all" if any(row.type == FileImported.type for row in rows) else "none"
            self._warn(self._refresh(touched_by(transaction, self._store), leave, after=transaction))
        except (OSError, StoreError) as error:
            self._say(f"Warning: recorded, but the checkpoint files are out of date ({error})")

    def mend(self) -> None:
        """Finish what a dying writer, or one in another checkout, left undone. If the lock is held, its holder will."""
        with suppress(OSError, StoreError):
            if (self._project.url or self._project.tree == "bare") and self._has_missed_writes():
                self._project.stale_marker.touch()
            if self._project.stale_marker.exists():
                with self._store.locked(timeout=0):
                    if self._project.stale_marker.exists():
                        self._warn(self._refresh())

    def _has_missed_writes(self) -> bool:
        """Whether a writer elsewhere has added to a run whose files are here.

        With a shared store, a checkout gets its first files from a write or `rebuild`, and not from a read.
        """
        if self._project.url and not self._project.manifest.exists():
            return False
        manifest = Manifest.load(self._project, self._store) or Manifest()
        with self._store.reading() as states:
            runs = {*manifest.shown.values(), *places.shown_runs(states.catalog).values()}
            return any(self._store.has_grown(run, manifest.position) for run in runs)

    def restore(self, run: str, task: str) -> None:
        """Put back a task's files if they are missing, corrupt or out of date.

        A read can call it: if the store is busy or read-only, it does nothing. A sound file that another tool has
        rewritten since it was imported is left for the next import.
        """
        with suppress(OSError, StoreError):
            with self._store.reading() as states:
                if places.folder_of(states.run(run).tasks.get(task) or Task(task)) is None:
                    return
            with self._store.locked(timeout=_RESTORE_WAIT):
                touched = Touched(self._store.head().position, {run: TouchedInRun({task})})
                self._warn(self._refresh(touched, "awaiting import"))

    def rewrite(self) -> Rebuilt:
        """Bring every file up to date."""
        with self._store.locked():
            return self._refresh()

    def check(self) -> Rebuilt:
        """How the files differ from what the events give. Trusts no snapshot, and changes nothing."""
        position = self._store.head().position
        outcome = self._check(position)
        if outcome.differences and (self._project.stale_marker.exists() or self._store.head().position != position):
            with self._store.locked():  # A writer was at work, which explains a difference.
                return self._check(self._store.head().position)
        return outcome

    def write_to(self, folder: Path, *, run: str | None, at: int | None, check: bool = False) -> Rebuilt:
        """The files of one run, or else those that the project showed, as they stood at a position.

        A folder for which the project has no run of its own gets the last that was imported from another project.
        """
        run_ids = self._store.run_ids()
        catalog, runs = self._from_events([run] if run else run_ids, at)
        wanted = everything(places.last_runs(catalog) | places.shown_runs(catalog), catalog, runs)
        tree, provenance = OutputFolder(self._project, folder), Provenance(self._store, run_ids[::-1])
        sync = FileSync(tree, Manifest(), provenance, spares=lambda path, known: True, say=self._say)
        return Rebuilt(list(wanted.files), sync.compare(wanted) if check else sync.apply(wanted))

    def kept_copies(self) -> list[Path]:
        """Files that were set aside because the log did not hold their bytes."""
        backup = self._project.root / places.CORRUPT_BACKUP_PATH
        return [copy for copy in (*sorted(kept_folder(self._project).glob("*")), backup) if copy.is_file()]

    def _refresh(
        self, touched: Touched | None = None, leave: Leave = "none", *, after: Transaction | None = None
    ) -> Rebuilt:
        """Without `touched`, every file. `after` is the write that calls for it, if one does.

        Finding out whether the log holds an unknown file means reading whole runs, so a write keeps a copy instead.
        """
        if not after and self._project.stale_marker.exists():
            self._store.settle()
        loaded = Manifest.load(self._project, self._store)
        manifest, wanted = loaded or Manifest(), None
        with self._store.reading() as states:
            position, catalog = states.position, states.catalog
            if touched and loaded and self._is_caught_up(loaded, touched.since, catalog):
                wanted = changed_by(touched, catalog, states.run, loaded)
            wanted = wanted or everything(places.shown_runs(catalog), catalog, states.run)
            sync = self._project_sync(manifest, catalog, asks_log=not (after and loaded))
        if after:
            sync.may_replace = partial(_write_may_replace, self._store, after)
        if wanted.is_everything:
            sync.folder.sweep()
        differences = sync.apply(wanted, leave)
        self._remember(manifest, wanted, position)
        with suppress(OSError):
            self._project.stale_marker.unlink(missing_ok=True)
        return Rebuilt(list(wanted.files), differences)

    def _is_caught_up(self, manifest: Manifest, position: int, catalog: Catalog) -> bool:
        """Whether all that the manifest has missed is about runs without files. Another machine's writes may not be."""
        if not 0 <= position - manifest.position <= MOST_TO_SCAN:
            return False
        written = {row.run for row in self._store.rows(manifest.position, position)}
        return not written or written.isdisjoint([*manifest.shown.values(), *places.runs_with_files(catalog)])

    def _project_sync(self, manifest: Manifest, catalog: Catalog, *, asks_log: bool) -> FileSync:
        shown = places.shown_runs(catalog)
        imported = {folder for folder, run in shown.items() if catalog.runs[run].kind == "imported"}

        def spares(path: str, known: Known) -> bool:
            """An earlier run's files stay while another tool writes them: in an imported run, and the other stages."""
            folder = places.folder_at(path)
            is_theirs = folder in imported or (folder == places.QA and path != places.COMPLIANCE_PATH)
            return is_theirs and shown.get(folder) != known.subject.run

        provenance = Provenance(self._store, places.runs_with_files(catalog)[::-1]) if asks_log else None
        tree = OutputFolder(self._project, self._project.root)
        return FileSync(tree, manifest, provenance, spares, self._say, partial(_rebuild_may_replace, manifest))

    def _remember(self, manifest: Manifest, wanted: Wanted, position: int) -> None:
        is_another_run = wanted.shown.get(places.PROGRESS) != manifest.shown.get(places.PROGRESS)
        manifest.note_shown_with(wanted.shown_with, of_all_tasks=wanted.is_everything or is_another_run)
        manifest.position, manifest.shown = position, wanted.shown
        manifest.save(self._project, self._store)

    def _check(self, position: int) -> Rebuilt:
        catalog, runs = self._from_events(self._store.run_ids(), position)
        wanted = everything(places.shown_runs(catalog), catalog, runs)
        manifest = Manifest.load(self._project, self._store) or Manifest()
        return Rebuilt(list(wanted.files), self._project_sync(manifest, catalog, asks_log=True).compare(wanted))

    def _from_events(self, run_ids: list[str], at: int | None) -> tuple[Catalog, Runs]:
        """Those of the runs that have files, folded without snapshots."""
        catalog = Catalog()
        runs: dict[str, Run] = {}
        for run in (self._store.folded(name, at) for name in run_ids):
            if run.profiles or run.documents:
                catalog.note(run)
                runs[run.id] = run
        return catalog, runs.__getitem__

    def _warn(self, outcome: Rebuilt) -> None:
        for path, state, reason in outcome.differences:
            if state == "unwritable":
                self._say(f"Warning: cannot write {path} ({reason}); the log is safe, and `batonlog rebuild` retries")


def _write_may_replace(store: Store, transaction: Transaction, report: File) -> bool:
    """Whether a report may replace a file that we did not write. No import or merge lets it.

    A write does if it finished the task, and the path is where reports go or was chosen in this store.
    """
    _, run, task = report.subject
    changes = store.rows(transaction.started_after, transaction.position, [TaskStatusChanged.type])
    if transaction.corrected or not any((row.run, store.task_of(row)) == (run, task) for row in changes):
        return False
    return fnmatchcase(report.path, DEFAULT_OUTPUT_FILE.format(file_key="*")) or _was_named_here(store, run, task)


def _rebuild_may_replace(manifest: Manifest, report: File) -> bool:
    """If the report was there, and something has been written over it."""
    known = manifest.known(report.path)
    return known is not None and known.subject == report.subject


def _was_named_here(store: Store, run: str, task: str) -> bool:
    entries = map(store.decode, store.run_rows_of_types(run, [RunStarted.type, TaskDeclared.type]))
    return all(
        entry.origin == store.origin() and entry.source is None
        for entry in entries
        if isinstance(entry.event, RunStarted | TaskDeclared) and entry.task in (None, task)
        if "output_file" in (entry.event.settings or {})
    )
