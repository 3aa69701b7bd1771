"""Opening the project's store on the right back end."""

import os
from collections.abc import Callable

from batonlog.app.project import Project
from batonlog.domain import times
from batonlog.domain.errors import BadInput
from batonlog.store.sqlite import DATABASE, SQLiteBackend
from batonlog.store.store import LOCK_TIMEOUT, Store


def open_store(project: Project, *, create: bool, say: Callable[[str], None]) -> Store | None:
    """None if there is none yet and `create` is false."""
    timeout = _lock_timeout()
    if not os.path.lexists(project.folder / DATABASE):
        if not create and not project.folder.is_file():
            return None
        if SQLiteBackend.create(project.folder, timeout):
            say(f"Created the store in {project.folder}")
    return Store(SQLiteBackend(project.folder), timeout)


def _lock_timeout() -> float:
    setting = os.environ.get("BATONLOG_LOCK_TIMEOUT")
    try:
        return times.age(setting).total_seconds() if setting else LOCK_TIMEOUT
    except ValueError as error:
        raise BadInput(str(error), place="BATONLOG_LOCK_TIMEOUT") from None
