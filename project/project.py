"""Where the project and its store are."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from batonlog.domain.errors import StoreError
from batonlog.project.locating import INBOX, STRANDED_STORE, Location, locate, name_in, trees_of

GIT_FAILED_IN: set[Path] = set()
"""The folders where git gave up. Only there is it worth a process to ask whether git refuses the whole repository."""


class Project(NamedTuple):
    root: Path
    """The main working tree, where derived files go."""
    worktree: Path
    """The tree that the command runs in: the root, or a linked worktree."""
    in_git: bool
    folder: Path
    """The embedded store or, with a `url`, this machine's files for the shared one."""
    url: str | None = None
    tree: str = "main"
    """The kind of `worktree`: main, linked, bare (linked, with no main tree) or stranded (cut off from git)."""
    is_named: bool = False
    """The store was named, and not found."""

    @classmethod
    def find(cls, store: str | os.PathLike[str] | None = None, start: Path | None = None) -> "Project":
        """`store` or BATONLOG_STORE; else the nearest .batonlog/; else git's common folder; else a new .batonlog/."""
        return cls.at(locate(store, start))

    @classmethod
    def at(cls, found: Location) -> "Project":
        return cls(
            Path(found.root),
            Path(found.worktree),
            found.in_git,
            Path(found.folder),
            found.url,
            found.tree,
            found.is_named,
        )

    @property
    def cache(self) -> Path:
        """What is under it can be made again."""
        return self.folder / "cache"

    @property
    def inbox(self) -> Path:
        """Where hooks leave events for the next command to record."""
        return self.folder / INBOX

    @property
    def stale_marker(self) -> Path:
        """Exists from before a commit until the derived files show it."""
        return self.cache / f"stale{self._of_this_tree}"

    @property
    def manifest(self) -> Path:
        """Says which derived files are on disk."""
        return self.cache / f"files{self._of_this_tree}.json"

    @property
    def _of_this_tree(self) -> str:
        """With no main tree, each worktree has derived files of its own."""
        return f"-{zlib.crc32(os.fsencode(self.root)):08x}" if self.tree == "bare" else ""

    @property
    def unmerged_marker(self) -> Path:
        """Exists while a stranded store has events that the project's lacks.

        Git does not ignore it, so `git worktree remove` refuses to delete them.
        """
        return self.folder.with_name("NOT-MERGED")

    @property
    def peril(self) -> StoreError | None:
        """How the store could be lost with this worktree."""
        if self.tree == "stranded":
            cause = f"this worktree cannot reach its repository, so its events wait in {self.folder}"
            return StoreError(cause, hint="after `git worktree repair`, any command merges them into the project's log")
        if self.tree != "main" and not self.is_named and self.folder.is_relative_to(self.worktree):
            cause = f"the store {self.folder} is inside a linked worktree, and `git worktree remove` would delete it"
            return StoreError(cause, hint="`batonlog export` it, move it away, and `batonlog import` the bundle")
        return None

    def stranded(self) -> list["Project"]:
        """The worktrees that recorded on their own for a while, as they were then."""
        tops = map(Path, trees_of(str(self.worktree))) if self.in_git and not self.is_named else ()
        found = (top for top in dict.fromkeys(tops) if os.path.isdir(top / STRANDED_STORE))
        return [Project(top, top, False, top / STRANDED_STORE, tree="stranded") for top in found]

    @property
    def trees(self) -> list[str]:
        """The project's folder in each worktree."""
        return trees_of(str(self.root))

    def name_of(self, path: str | os.PathLike[str]) -> str:
        """A path as the user typed it, as the log names it: from the project root if it is inside any worktree."""
        return self.names_of([path])[0]

    def names_of(self, paths: Iterable[str | os.PathLike[str]]) -> list[str]:
        """`name_of` each, with one look at the worktrees."""
        trees = sorted({str(self.worktree), *self.trees}, key=len, reverse=True)
        return [name_in(path, *trees) for path in paths]
