"""The one place where a log is joined to what depends on it: the checkpoint files, and the hooks' inbox.

Both load late, since most writes need neither.
"""

import os
from collections.abc import Callable
from typing import Any

from batonlog.hooks import inbox
from batonlog.journal.journal import Journal
from batonlog.project.project import Project
from batonlog.store.transaction import Transaction


def open_journal(project: Project, **options: Any) -> Journal:
    """`options` are those of a `Journal`."""
    return Journal(project, listeners=[_refresh_files], **options)


def catch_up(journal: Journal) -> Journal:
    """Finish what others left: events in the inbox, and files that another machine or a dying writer left stale."""
    project = journal.project
    if inbox.waiting(project.inbox):
        from batonlog.app.sessions.draining import record_waiting

        record_waiting(journal)
    if (os.path.exists(project.stale_marker) or (project.url and os.path.exists(project.manifest))) and journal.exists:
        from batonlog.app.checkpoint_files.refreshing import CheckpointFiles

        CheckpointFiles(journal).mend()
    return journal


def _refresh_files(journal: Journal, transaction: Transaction) -> Callable[[], None] | None:
    runs = map(transaction.run, transaction.touched)
    if not (transaction.corrected or any(run.documents or run.profiles.keys() - {"plan"} for run in runs)):
        return None
    from batonlog.app.checkpoint_files.refreshing import CheckpointFiles

    files = CheckpointFiles(journal)
    files.before_commit()
    return lambda: files.after_commit(transaction)
