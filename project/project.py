"""Where the project and its store are."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from batonlog.project.locating import INBOX, Location, locate, name_in, trees_of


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
        return cls.at(locate(store, start))

    @classmethod
    def at(cls, found: Location) -> "Project":
        return cls(Path(found.root), Path(found.worktree), found.in_git, Path(found.folder), found.url)

    @property
    def cache(self) -> Path:
        """What is under it can be made again, but for the edits that `--from-git` compares with."""
        return self.folder / "cache"

    @property
    def inbox(self) -> Path:
        """Where hooks leave events for the next command to record."""
        return self.folder / INBOX

    @property
    def stale_marker(self) -> Path:
        """Exists from before a commit until the derived files show it."""
        return self.cache / "stale"

    @property
    def manifest(self) -> Path:
        """Says which derived files are on disk."""
        return self.cache / "derived.json"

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
