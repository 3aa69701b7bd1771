"""The versions of a tree's files that git holds, oldest first."""

import posixpath
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from batonlog.app.importing.trees import Tree
from batonlog.app.importing.versions import TreeReader, TreeVersion
from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.formats import planning, task_lists
from batonlog.project import git, working_files
from batonlog.projections.import_outcome import FileOutcome, failed_file

# Every option that a user's configuration could turn the other way is spelled out.
_LOG = (
    *("--literal-pathspecs", *git.LOG, "--reverse", "--date-order", "--full-history", "-m"),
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
    """A version for each commit that changed a chosen file.

    They are read newest first, so that of several folders with one name, each keeps the task ids that it has today.
    """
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
    is_shallow = git.is_shallow(tree.top)
    if is_shallow is None:
        raise BadInput(
            "git knows no repository here",
            place=str(tree.top),
            hint="import it without --history",
            in_python="import it without `history`",
        )
    if is_shallow:
        say("Warning: this clone is shallow, so older versions are missing; `git fetch --unshallow` gets them")
    if git.head_commit(tree.top) is None:
        return []
    log = git.git(tree.top, *_LOG, "HEAD", "--", *tree.surroundings(), *tree.places)
    if log is None:
        raise BadInput("git cannot read this history", place=str(tree.top), hint="`git fsck` says why")
    return [_Revision(sha, _candidates(tree, changes)) for sha, changes in git.raw_changes(log)]


def _candidates(tree: Tree, changes: Iterable[git.RawChange]) -> list[_BlobChange]:
    """A rename becomes a removal and an addition, unless it gives a planning file another identity.

    A roadmap or a state file changes with nearly every commit, and only what it says now matters.
    """
    kept = []
    for path, _, blob, renamed_from in changes:
        if renamed_from and not _changes_identity(renamed_from, path):
            kept += [_BlobChange(renamed_from, None), _BlobChange(path, blob)]
        else:
            kept.append(_BlobChange(path, blob, renamed_from))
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
    """The contents of the blobs that are within the size limit. Asking for its size fetches a partial clone's blob."""
    answers = git.git(tree.top, "cat-file", "--batch-check", stdin="".join(f"{blob}\n" for blob in ids).encode())
    sizes = (line.split() for line in (answers or b"").decode().splitlines())
    small = [words[0] for words in sizes if words[-1].isdigit() and int(words[-1]) <= limits.DOCUMENT_BYTES]
    return dict(working_files.blobs(tree.top, small))


def _too_large(name: str) -> FileOutcome:
    limit = limits.DOCUMENT_BYTES // limits.MIB
    return failed_file(name, f"is missing from git, or larger than the limit of {limit} MiB")


def _in_the_past(file: FileOutcome, commit: str) -> FileOutcome:
    """A broken old version cannot be mended, so it is skipped. As an error it would fail every import."""
    return replace(file, result="skipped", reason=f"in commit {commit[:7]}, {file.reason}", git_commit=commit)
