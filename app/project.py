"""Where the project and its store are. Hooks use this too, so it runs no git and imports nothing heavy."""

import os
from pathlib import Path
from typing import NamedTuple

from batonlog.domain.errors import StoreError

STORE_FOLDER = ".batonlog"
_URL_SCHEMES = ("postgresql://", "postgres://")


class Project(NamedTuple):
    root: Path
    """The main working tree, where derived files go."""
    worktree: Path
    """The tree that the command runs in: the root, or a linked worktree."""
    in_git: bool
    folder: Path
    """The embedded store or, with a `url`, this machine's files for the shared one."""
    url: str | None = None

    @classmethod
    def find(cls, store: str | os.PathLike[str] | None = None, start: Path | None = None) -> "Project":
        """`store` or BATONLOG_STORE; else the nearest .batonlog/; else git's common folder; else a new .batonlog/."""
        here = _working_folder(start)
        worktree = next((folder for folder in (here, *here.parents) if _common_folder(folder)), None)
        common = _common_folder(worktree) if worktree else None
        if worktree and common:
            main = common.parent if common.name == ".git" else worktree
            places = [(folder, main / folder.relative_to(worktree)) for folder in _up_to(here, worktree)]
            found = next(((own, tree) for own, tree in places if (tree / STORE_FOLDER).is_dir()), None)
            own, root = found or (worktree, main)
            project = cls(root, own, True, root / STORE_FOLDER if found else common / "batonlog")
        else:
            root = next((folder for folder in _up_to(here, None) if (folder / STORE_FOLDER).is_dir()), here)
            project = cls(root, root, False, root / STORE_FOLDER)
        chosen = os.fspath(store) if store else os.environ.get("BATONLOG_STORE")
        return project._with_store(chosen, here) if chosen else project

    @property
    def cache(self) -> Path:
        """All that is under it can be deleted at any time."""
        return self.folder / "cache"

    @property
    def inbox(self) -> Path:
        """Where hooks leave events for the next command to record."""
        return self.folder / "inbox"

    @property
    def stale_marker(self) -> Path:
        """Exists from before a commit until the derived files show it."""
        return self.cache / "stale"

    def name_of(self, path: str | os.PathLike[str]) -> str:
        """A path as the user typed it, as the log names it: from the project root if it is inside."""
        spelled = os.fspath(path).replace("\\", "/")
        if spelled[1:3] == ":/" and os.name != "nt":
            return spelled
        absolute = Path(os.path.abspath(spelled))
        for candidate in (absolute, absolute.parent.resolve() / absolute.name):
            for tree in (self.worktree, self.root):
                if candidate.is_relative_to(tree):
                    return candidate.relative_to(tree).as_posix()
        return absolute.as_posix()

    def _with_store(self, store: str, here: Path) -> "Project":
        if store.startswith(_URL_SCHEMES):
            from hashlib import sha256

            server = sha256(os.fsencode(store.rpartition("@")[2].partition("password=")[0])).hexdigest()[:12]
            return self._replace(url=store, folder=self.folder / f"postgresql-{server}")
        if "://" in store:
            raise StoreError(f"a store is a folder or a postgresql:// URL, not {store.partition('://')[0]}://…")
        return self._replace(folder=Path(os.path.abspath(here / os.path.expanduser(store))))


def _working_folder(start: Path | None) -> Path:
    try:
        return (start or Path.cwd()).resolve()
    except OSError:
        raise StoreError("the working folder no longer exists", hint="change to the project's folder") from None


def _up_to(here: Path, top: Path | None) -> list[Path]:
    """Outside git, a project does not reach up into the home folder, or into a folder that all users share."""
    folders = [here]
    for parent in here.parents:
        if folders[-1] == top or (top is None and _is_above_projects(parent)):
            break
        folders.append(parent)
    return folders


def _is_above_projects(folder: Path) -> bool:
    is_shared = bool(folder.stat().st_mode & 0o1000)
    return is_shared or folder == folder.parent or str(folder) == os.path.realpath(os.path.expanduser("~"))


def _common_folder(tree: Path) -> Path | None:
    """What `git rev-parse --git-common-dir` says, if `tree` is the top of a working tree."""
    git = tree / ".git"
    try:
        if git.is_file():
            git = tree / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
        if not (git / "HEAD").is_file():
            return None
        link = git / "commondir"
        return (git / os.fsdecode(link.read_bytes()).strip() if link.is_file() else git).resolve()
    except (OSError, ValueError):
        return None
