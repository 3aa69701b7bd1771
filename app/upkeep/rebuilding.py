"""The `rebuild` command: making checkpoint files, snapshots and caches again from the events."""

import os
import shutil
from pathlib import Path

from batonlog.app.checkpoint_files.output_folder import is_reserved
from batonlog.app.checkpoint_files.refreshing import CheckpointFiles, Rebuilt
from batonlog.domain.errors import BadInput
from batonlog.domain.run_catalogs import is_foreign
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.project.project import Project
from batonlog.projections.checkpoints import places

_CACHES = ("analytics", "search", "commits", "audit")
"""Each is made again when it is next needed."""


def rebuild(
    journal: Journal,
    *,
    check: bool = False,
    run: str | None = None,
    point: str | None = None,
    out: Path | None = None,
) -> Rebuilt:
    """With `check`, it only compares. The files of an earlier `point` can only be written to `out`."""
    if not (journal.exists or check or run or point):
        return Rebuilt([], [])
    project, store, files = journal.project, journal.store, CheckpointFiles(journal)
    at = None if point is None else histories.position_at(journal, point)
    run_id = histories.run_to_read(journal, run, at) if run else None
    folder = _other_folder(project, out)
    if folder:
        if run_id and at is not None and not any(store.run_rows(run_id, at)):
            raise BadInput(f"run {run_id} had not started by {point}")
        return files.write_to(folder, run=run_id, at=at, check=check)
    if at is not None:
        raise BadInput(
            "the project's files always show the present", hint="give --out DIR for those of an earlier point"
        )
    if run_id:
        _require_shown(journal, run_id)
    if check:
        return files.check()
    with store.locked():
        store.rebuild_snapshots()
        for cache in _CACHES:
            shutil.rmtree(project.cache / cache, ignore_errors=True)
        return files.rewrite()


def _other_folder(project: Project, out: Path | None) -> Path | None:
    root = Path(os.path.realpath(project.root))
    if out is None or (folder := Path(os.path.realpath(out))) == root:
        return None
    if is_reserved(project, folder, root):
        raise BadInput("is inside .git, .planning or the store", place=str(out), hint="choose another folder")
    if folder.exists() and not folder.is_dir():
        raise BadInput("is not a folder", place=str(out), hint="give --out a folder, new or existing")
    return folder


def _require_shown(journal: Journal, run: str) -> None:
    with journal.store.reading() as states:
        listing = states.catalog.runs[run]
        shown = places.shown_runs(states.catalog)
    hint = f"give --out DIR for the files of {run}"
    if is_foreign(run, listing.kind):
        raise BadInput(f"run {run} was imported from another project", hint=hint)
    for folder, profiles in places.PROFILES.items():
        if not set(profiles).isdisjoint(listing.profiles) and shown[folder] != run:
            raise BadInput(f"{folder}/ shows the later run {shown[folder]}", hint=hint)
