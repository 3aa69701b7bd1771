"""A project's log as every use case takes it: who writes, where messages go, and the one way to commit."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import cached_property
from typing import Self, TypeVar

from batonlog.domain import times
from batonlog.domain.errors import BadInput, StoreError
from batonlog.domain.wording import how_to_install, listed
from batonlog.project.project import GIT_FAILED_IN, Project
from batonlog.store.sqlite import DATABASE, ScratchBackend, SQLiteBackend
from batonlog.store.store import LOCK_TIMEOUT, Store
from batonlog.store.transaction import Transaction

_IMPORTABLE = (".planning/*/**/*.md", ".qa/*.json", "progress/*.json", ".continue-here.md")
T = TypeVar("T")
Listener = Callable[["Journal", Transaction], None]
"""Is called just before a commit, and may add to the transaction's `follow_ups`."""


class Journal:
    """It opens the store on first use, and threads can share it. Reading never creates a store or writes to one."""

    def __init__(
        self,
        project: Project,
        *,
        say: Callable[[str], None],
        actor: str | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
        listeners: Sequence[Listener] = (),
    ) -> None:
        self.project = project
        self.say = say
        """Tells the user something beside the result."""
        self.progress = progress
        """Long work calls it with (done, total)."""
        self._actor, self._listeners = actor or os.environ.get("BATONLOG_ACTOR"), listeners
        self._warned: set[str] = set()
        self._opening = threading.RLock()
        self._stores: dict[int, Store] = {}
        """By process id: a forked child must neither use nor close its parent's connection."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def actor(self) -> str:
        if self._actor:
            return self._actor
        from batonlog.project import git

        return git.user_name(self.project.worktree) or _system_user()

    @property
    def exists(self) -> bool:
        """Whether there is a store to read."""
        return self._open(create=False) is not None

    @property
    def store(self) -> Store:
        return self.require_store()

    def require_store(self, *, create: bool = False) -> Store:
        if store := self._open(create=create):
            return store
        self._warn_once(self.project.peril)
        has_files = any(any(self.project.worktree.glob(pattern)) for pattern in _IMPORTABLE)
        command, call = ("batonlog import", "log.import_files()") if has_files else ("batonlog gate run", "log.run()")
        raise StoreError(
            "there is no store yet",
            place=None if self.project.url else str(self.project.folder),
            hint=f"`{command}` or any first write creates it, and --store names another",
            in_python=f"`{call}` or any first write creates it, and `Log(store)` names another",
        )

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """One transaction, and then its listeners, under one lock so that they hear of commits in order."""
        store = self.require_store(create=True)
        _ = self.actor  # Asking git takes a while, so it is done before the lock.
        with store.writing() as transaction:
            yield transaction
            if self.project.tree == "stranded":
                self.project.unmerged_marker.touch()
            for listener in self._listeners:
                listener(self, transaction)
        self._warn_once(self.project.peril)
        self._warn_of_git()
        for caution in transaction.cautions:
            self.say(f"Warning: {caution}")
        if transaction.masked:
            self.say(f"Masked before recording: {listed(sorted(transaction.masked))}")

    def trial(self) -> AbstractContextManager[Transaction]:
        """A transaction that is taken back at its end. With no store, it is on an empty log, and creates none."""
        _ = self.actor
        return self.store.trial() if self.exists else _scratch_trial()

    def write(self, work: Callable[[Transaction], T]) -> T:
        """`work` in one transaction. A first write is tried beforehand, so that one that is refused leaves no store."""
        if not self.exists:
            with self.trial() as transaction:
                work(transaction)
        with self.writing() as transaction:
            return work(transaction)

    def close(self) -> None:
        self._warn_of_git()
        with self._opening:
            if store := self._stores.pop(os.getpid(), None):
                store.close()

    def _warn_of_git(self) -> None:
        if self.project.in_git and self.project.worktree in GIT_FAILED_IN:
            from batonlog.project import git

            GIT_FAILED_IN.discard(self.project.worktree)
            self._warn_once(git.refusal(self.project.worktree))

    def _warn_once(self, trouble: StoreError | None) -> None:
        if trouble and trouble.cause not in self._warned:
            self._warned.add(trouble.cause)
            self.say(f"Warning: {trouble}")

    def _open(self, *, create: bool) -> Store | None:
        if store := self._stores.get(os.getpid()):
            return store
        with self._opening:
            if store := self._stores.get(os.getpid()) or open_store(self.project, create=create, say=self.say):
                self._stores[os.getpid()] = store
            return store


@contextmanager
def _scratch_trial() -> Iterator[Transaction]:
    with closing(Store(ScratchBackend())) as store, store.trial() as transaction:
        yield transaction


def _system_user() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # The last on Windows before Python 3.13.
        return "unknown"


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
