"""The commits that HEAD can reach, with the files that each changed. Git is asked about a commit only once."""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from batonlog.domain.errors import BadInput
from batonlog.project import git
from batonlog.project.saving import saving
from batonlog.project.working_files import committed

_MOST_COMMITS = 20_000
"""Of a longer history, the files of older commits are not read."""
_LOG = (*git.LOG, "--no-color", "--no-notes", "-z")
_RAW = ("--stdin", "--no-walk=unsorted", "--raw", "--no-abbrev", "--no-renames", "--relative", "--format=%H")


class BlobEdit(NamedTuple):
    """A blob is None where the file is absent, or is not a regular file."""

    path: str
    before: str | None
    after: str | None


class PastCommit(NamedTuple):
    sha: str
    depth: int
    """One more than its deepest parent's."""
    time: int
    subject: str
    edits: list[BlobEdit]
    """Empty for a merge."""


class CommitLog:
    def __init__(self, folder: Path, cache: Path) -> None:
        self.folder = folder
        self._cache = cache / "commits" / f"{sha256(os.fsencode(folder)).hexdigest()[:16]}.json"
        self._unsaved: dict[str, list[BlobEdit]] = {}
        self.commits = self._read()
        """Oldest first. Empty outside a repository."""

    def save(self) -> None:
        """Keeps what was read for the next time. Without it, the next time is only slower."""
        if self._unsaved:
            with suppress(BadInput), saving(self._cache) as file:
                file.write(json.dumps(self._unsaved, separators=(",", ":")).encode())

    @cached_property
    def is_shallow(self) -> bool:
        return bool(git.is_shallow(self.folder))

    def by_hash(self, cited: str) -> PastCommit | None:
        found = [each for each in self._by_prefix.get(cited[:4].lower(), ()) if each.sha.startswith(cited.lower())]
        return found[0] if len(found) == 1 else None

    def subjects_of(self, hashes: list[str]) -> dict[str, str]:
        """By hash, the subjects of commits that git still holds though HEAD does not reach them, as after a rebase."""
        asked = [f"{sha}^{{commit}}" for sha in hashes]
        answers = self._ask_about(asked, "cat-file", "--batch-check").decode(errors="replace").splitlines()
        cited_as = {line.split()[0]: sha for sha, line in zip(hashes, answers, strict=False) if " commit " in line}
        listed = self._ask_about(cited_as, *_LOG, "--stdin", "--no-walk", "--format=%H %s").decode(errors="replace")
        rows = (line.partition(" ") for line in listed.split("\0") if line)
        return {cited_as[sha]: subject for sha, _, subject in rows}

    def blob_at_head(self, path: str) -> str | None:
        return self._at_head.get(path)

    def paths_changed_after(self, depth: int) -> set[str]:
        return {edit.path for commit in self.commits if commit.depth > depth for edit in commit.edits}

    def versions(self, path: str) -> list[tuple[PastCommit, BlobEdit]]:
        """The commits that added a file and changed its text, oldest first, wherever it was at the time."""
        found: list[tuple[PastCommit, BlobEdit]] = []
        limit = len(self.commits)
        while earlier := [each for each in self._by_path.get(path, ()) if each[0] < limit and each[1].after]:
            limit, edit = earlier[-1]
            commit = self.commits[limit]
            if edit.before is None and (origin := self._origin(limit, edit)):
                path, edit = origin.path, edit._replace(before=origin.before or origin.after)
            if edit.before != edit.after:
                found.append((commit, edit))
            if edit.before is None:
                break
        return found[::-1]

    def _origin(self, index: int, added: BlobEdit) -> BlobEdit | None:
        """The file that it was moved or copied from, as archiving does."""
        gone = [each for each in self.commits[index].edits if each.before and each.before != each.after]
        moved = (
            each
            for each in gone
            if each.before == added.after and (not each.after or _tail(each.path) == _tail(added.path))
        )
        reworded = (each for each in gone if not each.after and _tail(each.path) == _tail(added.path))
        copies = self._by_blob.get((added.after, _tail(added.path)), ())
        copied = (each._replace(before=None) for place, each in copies if place < index and each.path != added.path)
        return next(moved, None) or next(reworded, None) or next(copied, None)

    def _read(self) -> list[PastCommit]:
        listing = git.git(self.folder, *_LOG, "--topo-order", "--reverse", "--format=%H %P%x01%at%x01%s", "HEAD", "--")
        rows = [line.split("\x01", 2) for line in (listing or b"").decode(errors="replace").split("\0") if line]
        recent = (names.split() for names, _, _ in rows[-_MOST_COMMITS:])
        # Where a shallow clone ends, a commit has no parent, and only seems to add every file.
        edits = self._edits([sha for sha, *parents in recent if len(parents) == 1 or not (parents or self.is_shallow)])
        depths: dict[str, int] = {}
        commits = []
        for names, time, subject in rows:
            sha, *parents = names.split()
            depths[sha] = 1 + max((depths.get(parent, 0) for parent in parents), default=0)
            commits.append(PastCommit(sha, depths[sha], int(time or 0), subject, edits.get(sha, [])))
        return sorted(commits, key=lambda commit: (commit.depth, commit.time, commit.sha))

    def _ask_about(self, names: Collection[str], *arguments: str) -> bytes:
        """Run a git command that reads names from its input. Given no names, `git log` would describe HEAD."""
        asked = "".join(f"{name}\n" for name in names).encode()
        return (asked and git.git(self.folder, *arguments, stdin=asked, env=git.OFFLINE)) or b""

    def _edits(self, hashes: list[str]) -> dict[str, list[BlobEdit]]:
        known: dict[str, list[BlobEdit]] = {}
        with suppress(OSError, ValueError, TypeError, AttributeError):
            known = {
                sha: [BlobEdit(*edit) for edit in edits] for sha, edits in json.loads(self._cache.read_bytes()).items()
            }
        if new := [sha for sha in hashes if sha not in known]:
            for sha, changes in git.raw_changes(self._ask_about(new, *_LOG, *_RAW)):
                known[sha] = [BlobEdit(each.path, each.before, each.after) for each in changes]
            self._unsaved = known
        return known

    @cached_property
    def _at_head(self) -> dict[str, str]:
        return {path: mode_and_id.split()[1] for path, mode_and_id in (committed(self.folder, "HEAD") or {}).items()}

    @cached_property
    def _by_prefix(self) -> dict[str, list[PastCommit]]:
        found = defaultdict(list)
        for commit in self.commits:
            found[commit.sha[:4]].append(commit)
        return found

    @cached_property
    def _by_path(self) -> dict[str, list[tuple[int, BlobEdit]]]:
        found = defaultdict(list)
        for index, edit in self._documents():
            found[edit.path].append((index, edit))
        return found

    @cached_property
    def _by_blob(self) -> dict[tuple[str | None, str], list[tuple[int, BlobEdit]]]:
        found = defaultdict(list)
        for index, edit in self._documents():
            found[edit.after, _tail(edit.path)].append((index, edit))
        return found

    def _documents(self) -> Iterator[tuple[int, BlobEdit]]:
        edits = ((index, edit) for index, commit in enumerate(self.commits) for edit in commit.edits)
        return ((index, edit) for index, edit in edits if edit.path.endswith((".md", ".json")))


def _tail(path: str) -> str:
    """A file's name and its folder's, without the date that archiving may put in front."""
    folder, name = posixpath.split(path)
    return re.sub(r"^\d{4}-\d\d-\d\d-", "", posixpath.basename(folder)) + f"/{name}"
