"""The versions of a tree's files that git holds, oldest first."""

import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from batonlog.app.importing.trees import Tree
from batonlog.app.importing.versions import TreeReader, TreeVersion
from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.formats import planning, task_lists
from batonlog.project.git import LOG, git, git_text, head_commit
from batonlog.projections.import_outcome import FileOutcome, failed_file

# Every option that a user's configuration could turn the other way is spelled out.
_LOG = (
    *("--literal-pathspecs", *LOG, "--reverse", "--date-order", "--full-history", "-m"),
    *("--raw", "-z", "--no-abbrev", "--no-color", "--no-notes", "--relative"),
    *("--find-renames=75%", "--format=%H"),
)


class _BlobChange(NamedTuple):
    path: str
    blob: str | None
    """None when the file is gone, or is no longer a regular file."""
    renamed_from: str | None = None


class _Revision(NamedTuple):
    sha: str
    changes: list[_BlobChange]


def read_commits(reader: TreeReader, say: Callable[[str], None]) -> list[TreeVersion]:
    """One for each commit that changed a chosen file. The newest is read first, so folders go by their last names."""
    tree = reader.tree
    commits = _under_last_names(_commits(tree, say))
    blobs = _blobs(tree, {change.blob for commit in commits for change in commit.changes if change.blob})
    blob_at: dict[str, str] = {}
    snapshots = []
    for commit in commits:
        changed = {change.path for change in commit.changes if change.blob and blob_at.get(change.path) != change.blob}
        for change in commit.changes:
            blob_at.pop(change.path, None)
        blob_at |= {change.path: change.blob for change in commit.changes if change.blob}
        if chosen := set(filter(tree.is_chosen, changed)):
            snapshots.append((commit.sha, chosen, dict(blob_at)))
    versions = []
    for sha, chosen, blob_at in reversed(snapshots):
        files = {name: blobs[blob] for name, blob in sorted(blob_at.items()) if blob in blobs}
        version = reader.read(files, chosen, blob_at.__contains__, sha)
        unread = [*version.unread, *map(_too_large, sorted(chosen.difference(files)))]
        version.unread = [_in_the_past(file, sha) for file in unread if file.result == "error"]
        versions.append(version)
    return versions[::-1]


def _commits(tree: Tree, say: Callable[[str], None]) -> list[_Revision]:
    is_shallow = git_text(tree.top, "rev-parse", "--is-shallow-repository")
    if is_shallow is None:
        raise BadInput(
            "git knows no repository here",
            place=str(tree.top),
            hint="import it without --history",
            in_python="import it without `history`",
        )
    if is_shallow == "true":
        say("Warning: this clone is shallow, so older versions are missing; `git fetch --unshallow` gets them")
    if head_commit(tree.top) is None:
        return []
    log = git(tree.top, *_LOG, "HEAD", "--", *tree.surroundings(), *tree.places)
    if log is None:
        raise BadInput("git cannot read this history", place=str(tree.top), hint="`git fsck` says why")
    return [_Revision(commit.sha, _candidates(tree, commit.changes)) for commit in _parse(log)]


def _parse(log: bytes) -> list[_Revision]:
    """A commit's id, then for each change `:mode mode blob blob status` and one path, or two for a rename."""
    commits: list[_Revision] = []
    words = map(os.fsdecode, log.split(b"\0"))
    for word in filter(None, map(str.strip, words)):
        if not word.startswith(":"):
            commits.append(_Revision(word, []))
            continue
        _, mode, _, blob, status = word.split()
        before = next(words) if status.startswith("R") else None
        commits[-1].changes.append(_BlobChange(next(words), blob if mode.startswith("100") else None, before))
    return commits


def _candidates(tree: Tree, changes: Iterable[_BlobChange]) -> list[_BlobChange]:
    """A rename becomes a removal and an addition, unless it gives a planning file another identity.

    A roadmap or a state file changes with nearly every commit, and only what it says now matters.
    """
    kept = []
    for change in changes:
        if change.renamed_from and not _changes_identity(change.renamed_from, change.path):
            kept += [_BlobChange(change.renamed_from, None), change._replace(renamed_from=None)]
        else:
            kept.append(change)
    kept = [change for change in kept if not planning.overview_kind(change.path)]
    return [change for change in kept if tree.is_candidate(change.path) and change.path.isprintable()]


def _changes_identity(before: str, after: str) -> bool:
    if (one := task_lists.locate(before)) and (other := task_lists.locate(after)):
        return one.name != other.name and not other.is_archived
    kinds = {posixpath.basename(path).rpartition("-")[2] for path in (before, after)}
    is_same_kind = planning.wanted(before) and planning.wanted(after) and len(kinds) == 1
    return is_same_kind and before.split("/")[-2:] != after.split("/")[-2:]


def _under_last_names(commits: list[_Revision]) -> list[_Revision]:
    """A renumbered plan is one task, so its early versions go by the name that it ended up with."""
    last_name: dict[str, str] = {}
    renamed = []
    for commit in reversed(commits):
        changes = [_BlobChange(last_name.get(change.path, change.path), change.blob) for change in commit.changes]
        for change, named in zip(commit.changes, changes, strict=True):
            if change.renamed_from:
                last_name[change.renamed_from] = named.path
        renamed.append(_Revision(commit.sha, changes))
    return renamed[::-1]


def _blobs(tree: Tree, ids: set[str]) -> dict[str, bytes]:
    """Those within the size limit."""
    sizes = (line.split() for line in _cat_file(tree, "--batch-check", ids).decode().splitlines())
    small = [words[0] for words in sizes if words[-1].isdigit() and int(words[-1]) <= limits.DOCUMENT_BYTES]
    return dict(_contents(_cat_file(tree, "--batch", small)))


def _cat_file(tree: Tree, mode: str, ids: Iterable[str]) -> bytes:
    return git(tree.top, "cat-file", mode, stdin="".join(f"{blob}\n" for blob in ids).encode()) or b""


def _contents(batch: bytes) -> Iterator[tuple[str, bytes]]:
    position = 0
    while position < len(batch):
        start = batch.index(b"\n", position) + 1
        blob, _, size = batch[position:start].decode().split()
        yield blob, batch[start : start + int(size)]
        position = start + int(size) + 1


def _too_large(name: str) -> FileOutcome:
    limit = limits.DOCUMENT_BYTES // limits.MIB
    return failed_file(name, f"is missing from git, or larger than the limit of {limit} MiB")


def _in_the_past(file: FileOutcome, commit: str) -> FileOutcome:
    """Nobody can mend an old version, so it does not fail every import to come."""
    return replace(file, result="skipped", reason=f"in commit {commit[:7]}, {file.reason}", git_commit=commit)
