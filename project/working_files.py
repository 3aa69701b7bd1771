"""What the files of a working tree hold, by git's own ids. Nothing here writes to the repository."""

import hashlib
import io
import os
import re
import stat
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from batonlog.project import git
from batonlog.project.locating import common_folder

Listing = dict[str, str]
"""By path from the project's folder, a file's mode and object id. In a list of edits, GONE marks a deleted file."""
GONE = ""
REPOSITORY = "160000"
"""The mode of a submodule."""

_STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_REMOVED, _LINK, _PROGRAM, _PLAIN = "000000", "120000", "100755", "100644"
_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f"\\]')


def committed(folder: Path, commit: str | None) -> Listing | None:
    """None if git does not have the commit."""
    if not commit:
        return {}
    if (listed := git.git(folder, "ls-tree", "-r", "-z", "--end-of-options", commit, env=git.OFFLINE)) is None:
        return None
    rows = (row.split("\t", 1) for row in os.fsdecode(listed).split("\0")[:-1])
    return {path: f"{about[:6]} {about.rpartition(' ')[2]}" for about, path in rows}


def edited(files: Listing, edits: Listing) -> Listing:
    return {path: content for path, content in {**files, **edits}.items() if content != GONE}


def differing(one: Listing, other: Listing) -> set[str]:
    return {path for path, _ in one.items() ^ other.items()}


def blobs(folder: Path, ids: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """The content of those that git has."""
    asked = "".join(f"{sha}\n" for sha in ids).encode()
    answer = io.BytesIO((asked and git.git(folder, "cat-file", "--batch", stdin=asked, env=git.OFFLINE)) or b"")
    for sha, *about in map(bytes.split, iter(answer.readline, b"")):
        if len(about) == 2:
            yield sha.decode(), answer.read(int(about[1]) + 1)[:-1]


def merge_base(folder: Path, one: str | None, other: str | None) -> str | None:
    """Where two commits parted. None if they share no history."""
    if one == other or not (one and other):
        return one if one == other else None
    return git.git_text(folder, "merge-base", "--end-of-options", one, other)


def fingerprint(files: Listing) -> str:
    return hashlib.sha256(os.fsencode("".join(f"{files[path]} {path}\0" for path in sorted(files)))).hexdigest()


class WorkingTree:
    """The part of a working tree that is under `folder`, as `git status` sees it."""

    def __init__(
        self, folder: Path, top: Path, commit: str | None, branch: str | None, suspects: dict[str, str | None]
    ) -> None:
        self.folder, self._top, self.commit, self.branch = folder, top, commit, branch
        self.suspects = suspects
        """The paths that may differ from the commit, with the mode that git sees if it tracks them."""

    @classmethod
    def look_at(cls, folder: Path) -> "WorkingTree | None":
        """None if git cannot say."""
        status = git.git(folder, "--no-optional-locks", *_STATUS, "--ignore-submodules=none", "--", ".")
        if status is None:
            return None
        top = next((parent for parent in (folder, *folder.parents) if common_folder(str(parent))), folder)
        prefix = folder.relative_to(top).as_posix() + "/" if top != folder else ""
        commit = branch = None
        suspects: dict[str, str | None] = {}
        for row in os.fsdecode(status).split("\0")[:-1]:
            if row.startswith("# branch.oid ") and not row.endswith("(initial)"):
                commit = row.rpartition(" ")[2]
            elif row.startswith("# branch.head ") and not row.endswith("(detached)"):
                branch = row.rpartition(" ")[2]
            elif row[0] in _FIELDS_BEFORE_PATH:
                *fields, path = row.split(" ", _FIELDS_BEFORE_PATH[row[0]])
                suspects[path.removeprefix(prefix).rstrip("/")] = fields[5] if row[0] == "1" else None
        return cls(folder, top, commit, branch, suspects)

    def contents(self, paths: list[str]) -> Listing:
        """What some of the suspects hold now."""
        found, modes = dict.fromkeys(paths, GONE), {}
        for path in paths:
            if self.suspects[path] == _REMOVED:  # It may still be on disk, ignored.
                continue
            try:
                mode = (self.folder / path).lstat().st_mode
                if stat.S_ISLNK(mode):
                    found[path] = f"{_LINK} {self._blob_id(os.fsencode(os.readlink(self.folder / path)))}"
                elif stat.S_ISDIR(mode):
                    found[path] = self._nested(self.folder / path)
                elif stat.S_ISREG(mode):
                    modes[path] = self._mode(path, mode)
            except OSError:
                continue
        ids = self._file_ids(list(modes))
        return found | {path: f"{modes[path]} {ids[path]}" for path in ids}

    def _mode(self, path: str, mode: int) -> str:
        if (seen := self.suspects[path]) in (_PROGRAM, _PLAIN, _LINK):
            return str(seen)
        return _PROGRAM if mode & stat.S_IXUSR and self._trusts_modes else _PLAIN

    def _file_ids(self, paths: list[str]) -> dict[str, str]:
        """Git hashes a file as it would commit it, line ends included. One bad file fails it, so then halve."""
        if not paths:
            return {}
        names = b"".join(_quoted(self.folder / path) for path in paths)
        if (ids := git.git(self.folder, "hash-object", "--stdin-paths", stdin=names)) is not None:
            return dict(zip(paths, ids.decode().split(), strict=True))
        if half := len(paths) // 2:
            return self._file_ids(paths[:half]) | self._file_ids(paths[half:])
        return {paths[0]: "unreadable"} if os.path.lexists(self.folder / paths[0]) else {}

    def _nested(self, folder: Path) -> str:
        """A repository inside counts as one file. Another worktree of this one is not part of this tree."""
        if common_folder(str(folder)) in (None, common_folder(str(self._top))):
            return GONE
        if (tree := WorkingTree.look_at(folder)) is None:
            return f"{REPOSITORY} unreadable"
        edits = tree.contents(list(tree.suspects))
        return f"{REPOSITORY} {tree.commit}" + (f"+{fingerprint(edits)}" if edits else "")

    def _blob_id(self, content: bytes) -> str:
        return hashlib.new(self._algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest()

    @cached_property
    def _algorithm(self) -> str:
        return "sha256" if git.git_text(self.folder, "rev-parse", "--show-object-format") == "sha256" else "sha1"

    @cached_property
    def _trusts_modes(self) -> bool:
        return git.git_text(self.folder, "config", "--bool", "core.fileMode") != "false"


def _quoted(path: Path) -> bytes:
    return b'"%b"\n' % _NEEDS_QUOTING.sub(lambda match: b"\\%03o" % match[0][0], os.fsencode(path))
