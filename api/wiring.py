"""The one place where a log is joined to what depends on it: the checkpoint files, and the hooks' inbox.

Both load late, since most writes need neither.
"""

import os
from pathlib import Path
from typing import Any
from weakref import WeakSet

from batonlog.domain.errors import BatonlogError
from batonlog.domain.state import Run
from batonlog.hooks import inbox
from batonlog.journal.journal import Journal
from batonlog.project.project import Project
from batonlog.store.transaction import Transaction

_GATHERED: WeakSet[Journal] = WeakSet()
"""Looking into every worktree takes too long to do before each write."""


def open_journal(project: Project, **options: Any) -> Journal:
    """`options` are those of a `Journal`."""
    return Journal(project, listeners=[_refresh_files], **options)


def catch_up(journal: Journal) -> Journal:
    """Finish what others left: events in the inbox, and files that another machine or a dying writer left stale."""
    project = journal.project
    if inbox.waiting(project.inbox):
        from batonlog.app.sessions.draining import record_waiting

        record_waiting(journal)
    if journal not in _GATHERED:
        _GATHERED.add(journal)
        for stranded in project.stranded():
            _gather(journal, stranded)
    has_other_writers = project.tree == "bare" or (project.url and os.path.exists(project.manifest))
    if (has_other_writers or os.path.exists(project.stale_marker)) and journal.exists:
        from batonlog.app.checkpoint_files.refreshing import CheckpointFiles

        CheckpointFiles(journal).mend()
    return journal


def _gather(journal: Journal, stranded: Project) -> None:
    """Merge what a worktree recorded while it could not reach the store. Its own stays, since it may be in use."""
    if not (stranded.unmerged_marker.exists() or inbox.waiting(stranded.inbox)):
        return
    from tempfile import TemporaryDirectory

    from batonlog.app.trust import bundles

    try:
        with (
            Journal(stranded, say=lambda _: None) as theirs,
            TemporaryDirectory(prefix="batonlog-") as scratch,
            catch_up(theirs).store.locked(),
        ):
            bundles.export_bundle(theirs, bundle := Path(scratch, "bundle"))
            bundles.import_bundle(journal, bundle)
            stranded.unmerged_marker.unlink(missing_ok=True)
    except (BatonlogError, OSError) as error:
        journal.say(f"Warning: the events that wait in {stranded.folder} are not merged yet: {error}")
    else:
        journal.say(f"Merged the events that waited in {stranded.folder}")


def _refresh_files(journal: Journal, transaction: Transaction) -> None:
    if transaction.corrected or any(map(_has_files, map(transaction.run, transaction.touched))):
        from batonlog.app.checkpoint_files.refreshing import CheckpointFiles

        files = CheckpointFiles(journal)
        files.before_commit()
        transaction.follow_ups.append(lambda: files.after_commit(transaction))


def _has_files(run: Run) -> bool:
    return bool(run.documents or run.profiles.keys() - {"plan"})
