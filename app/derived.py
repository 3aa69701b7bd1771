"""Keeping the checkpoint files in step with the log."""

from collections.abc import Callable

from batonlog.app.project import Project
from batonlog.store.store import Store
from batonlog.store.transaction import Transaction


class DerivedFiles:
    def __init__(self, project: Project, store: Store, say: Callable[[str], None]) -> None:
        self._project, self._store, self._say = project, store, say

    def before_commit(self, transaction: Transaction) -> None:
        """Leave word that the files are about to be stale."""

    def after_commit(self, transaction: Transaction) -> None:
        """Refresh the files that the transaction touched. The write lock is still held."""

    def mend(self) -> None:
        """Finish what a writer that died left undone."""
