"""Opening the project's store on the right back end."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress

from batonlog.domain import times
from batonlog.domain.errors import BadInput, StoreError
from batonlog.domain.wording import how_to_install
from batonlog.project.project import Project
from batonlog.store.sqlite import DATABASE, SQLiteBackend
from batonlog.store.store import LOCK_TIMEOUT, Store


def open_store(project: Project, *, create: bool, say: Callable[[str], None]) -> Store | None:
    """None if there is none yet and `create` is false."""
    timeout = lock_timeout()
    if project.url:
        return _open_shared(project, project.url, timeout, create=create, say=say)
    if _is_absent(project):
        if not create:
            return None
        if SQLiteBackend.create(project.folder, timeout):
            say(f"Created the store in {project.folder}")
    return Store(SQLiteBackend(project.folder), timeout)


def lock_timeout() -> float:
    setting = os.environ.get("BATONLOG_LOCK_TIMEOUT")
    try:
        return times.age(setting).total_seconds() if setting else LOCK_TIMEOUT
    except ValueError as error:
        raise BadInput(str(error), place="BATONLOG_LOCK_TIMEOUT") from None


def _is_absent(project: Project) -> bool:
    """A folder that may not be looked into is not an empty one."""
    try:
        os.lstat(project.folder / DATABASE)
    except (FileNotFoundError, NotADirectoryError):
        if project.folder.is_file():
            cause = "cannot create the store, for this is a file"
            raise StoreError(cause, place=str(project.folder), hint="name a folder") from None
        return True
    except OSError as error:
        hint = "put that right, or name another with --store"
        raise StoreError(
            f"cannot open the store ({error.strerror})",
            place=str(project.folder),
            hint=hint,
            in_python="put that right, or name another in `Log(store)`",
        ) from None
    return False


def _open_shared(
    project: Project, url: str, timeout: float, *, create: bool, say: Callable[[str], None]
) -> Store | None:
    try:
        from batonlog.store.postgres import PostgresBackend
    except ImportError:
        raise StoreError("a postgresql:// store needs the postgres extra", hint=how_to_install("postgres")) from None
    backend = PostgresBackend(url)
    with ExitStack() as unless_opened:
        unless_opened.callback(backend.close)
        if not backend.exists():
            if not create:
                return None
            if backend.create(timeout):
                say(f"Created the store in {backend.location}")
        backend.check_format()
        store = Store(backend, timeout)
        _make_local_folder(project)
        unless_opened.pop_all()
    return store


def _make_local_folder(project: Project) -> None:
    """The log does not need it, so a read-only checkout can still record."""
    with suppress(OSError):
        if not (ignore := project.folder / ".gitignore").exists():
            project.folder.mkdir(parents=True, exist_ok=True)
            ignore.write_text("*\n")
