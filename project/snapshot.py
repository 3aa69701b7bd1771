"""The state of the code, and what changed in it.

A state has a fingerprint of the files, and the ids of the uncommitted ones. With git's commit, that gives the list of
files back, so a later look can tell what a task changed from what it found.
"""

import os
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from batonlog.domain.results import CodeState
from batonlog.domain.values import Change
from batonlog.project import git
from batonlog.project.git import CommitRange
from batonlog.project.project import Project
from batonlog.project.working_files import GONE, Listing, WorkingTree, committed, differing, edited, fingerprint

_NOT_CODE = re.compile(
    r"(?:\.qa/checkpoint-[^/]*\.json|progress/phase-[^/]*-checkpoint\.json|docs/figma-reports/[^/]*-final\.md)$"
    r"|(?:.*/)?(?:\.batonlog/|\.batonlog-\w+\.tmp$|__pycache__/)"
)
_MOST_EDITS = 5000
_UNSTORABLE = re.compile("[%\udc80-\udcff]")
"""Bytes of a name that are not UTF-8, and the sign that escapes them."""


class Snapshot(NamedTuple):
    state: CodeState
    files: Listing
    edits: Listing
    """How the files differ from the commit."""
    is_code: Callable[[str], bool]
    branch: str | None = None


class CodeChanges(NamedTuple):
    files: dict[str, Change]
    """A renamed file is deleted under one name and created under the other."""
    is_exact: bool
    """False if it is unknown which uncommitted edits were there at the start."""
    commits: CommitRange


def code_state(project: Project, reports: Collection[str]) -> CodeState | None:
    taken = snapshot(project, reports)
    return taken.state if taken else None


def snapshot(project: Project, reports: Collection[str]) -> Snapshot | None:
    """The code as it is now, or None outside git. Leaves out the store, the files made from it, and `reports`."""
    tree = WorkingTree.look_at(project.worktree) if project.in_git else None
    if tree is None or (base := committed(tree.folder, tree.commit)) is None:
        return None
    is_code = _code_filter(project, reports)
    contents = tree.contents(list(filter(is_code, tree.suspects)))
    edits = {path: content for path, content in contents.items() if content != base.get(path, GONE)}
    return _taken(project, tree.commit, base, edits, is_code)._replace(branch=tree.branch)


def of_commit(project: Project, commit: str, reports: Collection[str]) -> Snapshot | None:
    base = committed(project.worktree, commit)
    return None if base is None else _taken(project, commit, base, {}, _code_filter(project, reports))


def recalled(project: Project, state: CodeState, reports: Collection[str] = ()) -> Snapshot | None:
    """The code as it was. None if git no longer has the commit, or the state does not list its edits."""
    base, edits = committed(project.worktree, state.commit), edits_of(state)
    if base is None or edits is None:
        return None
    is_code = _code_filter(project, reports)
    return Snapshot(
        state, {path: content for path, content in edited(base, edits).items() if is_code(path)}, edits, is_code
    )


def edits_of(state: CodeState) -> Listing | None:
    """The uncommitted edits behind a state. None if it does not list them."""
    if not state.edits:
        return {} if state.dirty is False else None
    rows = (edit.partition("\t") for edit in state.edits)
    return {re.sub("%([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), path): content for content, _, path in rows}


def worktree_name(project: Project) -> str:
    return readable(project.worktree.as_posix())


def difference(project: Project, start: CodeState, end: Snapshot, scope: Collection[str] = ()) -> CodeChanges | None:
    """Without what was only pulled in. `scope` narrows the commits. None if git no longer has the first commit."""
    folder = project.worktree
    if (base := committed(folder, start.commit)) is None:
        return None
    edits = edits_of(start)
    before = edited(base, edits or {})
    changed, found = differing(before, end.files), set(before)
    span = git.commits_between(folder, start.commit, end.state.commit)
    if span.pulled_in:
        theirs = git.files_of(folder, span.pulled_in)
        changed, found = own_files(project, span, edits or {}, end.edits) & (changed | theirs), found | theirs
    files: dict[str, Change] = {
        readable(path): "created" if path not in found else "modified" if path in end.files else "deleted"
        for path in filter(end.is_code, sorted(changed))
    }
    if scope:
        span = git.commits_between(folder, start.commit, end.state.commit, scope)
    return CodeChanges(files, edits is not None, span)


def own_files(project: Project, span: CommitRange, first_edits: Listing, last_edits: Listing) -> set[str]:
    """Those that were changed in this worktree, by a commit or not."""
    return git.files_of(project.worktree, (commit.sha for commit in span.own)) | differing(first_edits, last_edits)


def readable(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _taken(
    project: Project, commit: str | None, base: Listing, edits: Listing, is_code: Callable[[str], bool]
) -> Snapshot:
    files = {path: content for path, content in edited(base, edits).items() if is_code(path)}
    listed = sorted(edits) if len(edits) <= _MOST_EDITS else []
    state = CodeState(
        commit=commit,
        tree=fingerprint(files),
        dirty=bool(edits),
        worktree=worktree_name(project),
        edits=tuple(f"{edits[path]}\t{_UNSTORABLE.sub(lambda sign: f'%{ord(sign[0]):04x}', path)}" for path in listed),
    )
    return Snapshot(state, files, edits, is_code)


def _code_filter(project: Project, reports: Collection[str]) -> Callable[[str], bool]:
    """A report is not code, or reading one would make every gate before it look stale."""
    left_out, store = set(reports), project.folder.resolve()
    own = (store.relative_to(project.worktree).as_posix() + "/",) if store.is_relative_to(project.worktree) else ()
    return lambda path: not (path in left_out or path.startswith(own) or _NOT_CODE.match(path))
