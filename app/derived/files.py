"""When the derived files are refreshed, and how many of them.

Files in the project change only under the write lock, so an older rendering never replaces a newer one.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from batonlog.app.derived import wanted as wants
from batonlog.app.derived.manifest import Known, Manifest
from batonlog.app.derived.mirror import Difference, Leave, Mirror, is_corrupt
from batonlog.app.derived.provenance import Provenance
from batonlog.app.derived.tree import kept_folder
from batonlog.app.derived.wanted import Runs, Touched, Wanted
from batonlog.app.project import Project
from batonlog.domain.catalog import Catalog
from batonlog.domain.errors import StoreError
from batonlog.domain.events import ConflictRecorded, FileImported, PhaseClosed
from batonlog.domain.state import Run, Task
from batonlog.projections.checkpoints import places
from batonlog.projections.checkpoints.files import REPORT, File
from batonlog.store.store import Store
from batonlog.store.transaction import Transaction

_MOST_TO_SCAN = 2000
"""Past this many events, to render every file is quicker than to find out which have changed."""
_RESTORE_WAIT = 2.0


class Outcome(NamedTuple):
    files: list[str]
    """Those that should exist."""
    differences: list[Difference]
    """As they were found."""


class DerivedFiles:
    """Only `before_commit` may be called inside `store.reading()` or `store.writing()`."""

    def __init__(self, project: Project, store: Store, say: Callable[[str], None]) -> None:
        self._project, self._store, self._say = project, store, say

    def before_commit(self, transaction: Transaction) -> None:
        """Leave word that the files are about to be stale."""
        with suppress(OSError):
            self._project.cache.mkdir(exist_ok=True)
            self._project.stale_marker.touch()

    def after_commit(self, transaction: Transaction) -> None:
        """Refresh the files that the transaction touched. The write lock is still held.

        The events are safe by now, so a failure is only a warning.
        """
        try:
            is_large = transaction.position - transaction.started_after > _MOST_TO_SCAN
            rows = self._store.rows(transaction.started_after, transaction.position)
            is_import = any(row.type == FileImported.type for row in rows)
            touched = None if transaction.corrected or is_large else self._touched(transaction)
            self._warn(self._refresh(touched, since=transaction.started_after, leave=_always if is_import else None))
        except (OSError, StoreError) as error:
            self._say(f"Warning: recorded, but the checkpoint files are out of date ({error})")

    def mend(self) -> None:
        """Finish what a writer that died left undone. If the lock is held, its holder will."""
        with suppress(OSError, StoreError), self._store.locked(timeout=0):
            if self._project.stale_marker.exists():
                self._warn(self._refresh(None, asks_log=True))

    def restore(self, run: str, task: str) -> list[Difference]:
        """Put back a task's files if they are missing, corrupt or out of date, and return how they differed.

        A read can call it: if the store is busy or read-only, it does nothing. A sound file that another tool has
        rewritten since it was imported is left for the next import.
        """
        with suppress(OSError, StoreError):
            with self._store.reading() as states:
                if places.folder_of(states.run(run).tasks.get(task) or Task(task)) is None:
                    return []
            with self._store.locked(timeout=_RESTORE_WAIT):
                head = self._store.head().position
                outcome = self._refresh({run: Touched({task})}, since=head, leave=_awaits_import, asks_log=True)
            self._warn(outcome)
            return outcome.differences
        return []

    def rewrite(self) -> Outcome:
        """Bring every file up to date."""
        with self._store.locked():
            return self._refresh(None, asks_log=True)

    def check(self) -> Outcome:
        """How the files differ from what the events give. Trusts no snapshot, and changes nothing."""
        position = self._store.head().position
        outcome = self._check(position)
        if outcome.differences and (self._project.stale_marker.exists() or self._store.head().position != position):
            with self._store.locked():  # A writer was at work, which explains a difference.
                return self._check(self._store.head().position)
        return outcome

    def write_to(self, folder: Path, *, run: str | None, at: int | None, check: bool = False) -> Outcome:
        """The files of one run, or those that the project showed, as they stood at a position."""
        catalog, runs = self._from_events([run] if run else self._store.run_ids(), at)
        wanted = wants.everything(catalog, runs)
        mirror = Mirror(self._project, folder, self._say, {}, Provenance(self._store, self._store.run_ids()[::-1]))
        mirror.spared = lambda path, known: True
        mirror.doubt_all(wanted)
        return Outcome(list(wanted.files), mirror.differences(wanted) if check else mirror.apply(wanted))

    def kept_copies(self) -> list[Path]:
        """Files that were set aside because the log did not hold their bytes."""
        backup = self._project.root / places.CORRUPT_BACKUP_PATH
        return [copy for copy in (*sorted(kept_folder(self._project).glob("*")), backup) if copy.is_file()]

    def _refresh(
        self, touched: dict[str, Touched] | None, *, since: int = 0, leave: Leave | None = None, asks_log: bool = False
    ) -> Outcome:
        """`touched` is all that has changed after the position `since`; None if that is not known."""
        loaded = Manifest.load(self._project, self._store)
        manifest, wanted = loaded or Manifest(), None
        with self._store.reading() as states:
            position, catalog = states.position, states.catalog
            if touched is not None and loaded and self._is_caught_up(loaded, since, catalog):
                wanted = wants.changed_by(touched, catalog, states.run, loaded)
            is_whole = wanted is None
            wanted = wanted or wants.everything(catalog, states.run)
            mirror = self._mirror(wanted, catalog, manifest.files, asks_log=asks_log or not loaded)
        if is_whole:
            mirror.tree.sweep()
            mirror.doubt_all(wanted)
        differences = mirror.apply(wanted, leave)
        if reports := [file.path for file in wanted.files.values() if file.subject.kind == REPORT]:
            from batonlog.app.repository.changes import remember_reports

            remember_reports(self._project, reports)
        Manifest(position, wanted.shown, manifest.files, wanted.ties).save(self._project, self._store)
        with suppress(OSError):
            self._project.stale_marker.unlink(missing_ok=True)
        return Outcome(list(wanted.files), differences)

    def _check(self, position: int) -> Outcome:
        catalog, runs = self._from_events(self._store.run_ids(), position)
        wanted = wants.everything(catalog, runs)
        manifest = Manifest.load(self._project, self._store) or Manifest()
        mirror = self._mirror(wanted, catalog, manifest.files, asks_log=True)
        mirror.doubt_all(wanted)
        return Outcome(list(wanted.files), mirror.differences(wanted))

    def _mirror(self, wanted: Wanted, catalog: Catalog, known: dict[str, Known], *, asks_log: bool) -> Mirror:
        """An ordinary write does not ask the log whose an unknown file is: it keeps a copy, which is quicker."""
        provenance = Provenance(self._store, places.runs_with_files(catalog)[::-1]) if asks_log else None
        mirror = Mirror(self._project, self._project.root, self._say, known, provenance)
        # While a folder shows an imported run, its owners write it, and their earlier files are theirs to remove.
        theirs = {folder: run for folder, run in wanted.shown.items() if catalog.runs[run].kind == "imported"}
        mirror.spared = lambda path, file: theirs.get(path.partition("/")[0]) not in (None, file.subject.run)
        return mirror

    def _is_caught_up(self, manifest: Manifest, position: int, catalog: Catalog) -> bool:
        """Whether all that the manifest has missed is about runs without files. Another machine's writes may not be."""
        if not 0 <= position - manifest.position <= _MOST_TO_SCAN:
            return False
        written = {row.run for row in self._store.rows(manifest.position, position)}
        return not written or written.isdisjoint([*manifest.shown.values(), *places.runs_with_files(catalog)])

    def _touched(self, transaction: Transaction) -> dict[str, Touched] | None:
        touched = {run: Touched(set(filter(None, tasks))) for run, tasks in transaction.touched.items()}
        if any(None in tasks for tasks in transaction.touched.values()):
            for entry in self._store.entries(transaction.started_after, transaction.position):
                match entry.event:
                    case PhaseClosed(phase=phase):
                        touched[entry.run].phases.add(phase)
                    case ConflictRecorded(tasks=tasks):
                        touched[entry.run].tasks.update(tasks)
                    case FileImported(format="consolidation"):
                        return None
        return touched

    def _from_events(self, run_ids: list[str], at: int | None) -> tuple[Catalog, Runs]:
        catalog = Catalog()
        runs: dict[str, Run] = {}
        for run in (self._store.history(name, at).run for name in run_ids):
            if run.profiles or run.documents:
                catalog.note(run)
                runs[run.id] = run
        return catalog, runs.__getitem__

    def _warn(self, outcome: Outcome) -> None:
        for path, state, reason in outcome.differences:
            if state == "unwritable":
                self._say(f"Warning: cannot write {path} ({reason}); the log is safe, and `batonlog rebuild` retries")


def _always(wanted: File | None, found: bytes) -> bool:
    return True


def _awaits_import(wanted: File | None, found: bytes) -> bool:
    return wanted is None or (wanted.imported is not None and not is_corrupt(found))
