"""The state of the code, and what changed in it.

The log holds only a fingerprint of the files. The uncommitted edits behind it are noted in the cache, by their ids, so
that a later look can tell what a task changed from what it found.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from batonlog.domain.results import CodeState
from batonlog.domain.values import Change
from batonlog.project import git
from batonlog.project.git import CommitRange
from batonlog.project.project import Project
from batonlog.project.working_files import GONE, Listing, WorkingTree, committed, edited, fingerprint

_NOT_CODE = re.compile(
    r"(?:\.qa/checkpoint-[^/]*\.json|progress/phase-[^/]*-checkpoint\.json|docs/figma-reports/[^/]*-final\.md)$"
    r"|(?:.*/)?(?:\.batonlog/|\.batonlog-\w+\.tmp$|__pycache__/)"
)


class Snapshot(NamedTuple):
    state: CodeState
    files: Listing
    edits: Listing
    """How the files differ from the commit."""


class CodeChanges(NamedTuple):
    files: dict[str, Change]
    """A renamed file is deleted under one name and created under the other."""
    is_exact: bool
    """False if it is unknown which uncommitted edits were there at the start."""
    commits: CommitRange


def code_state(project: Project, *, without: Collection[str] = ()) -> CodeState | None:
    """None outside git. Leaves out the store, the files made from it, known reports, and the paths in `without`."""
    taken = snapshot(project, without)
    return taken.state if taken else None


def snapshot(project: Project, without: Collection[str] = ()) -> Snapshot | None:
    """The code as it is now. Its uncommitted edits are noted, so that `difference` can start from its state."""
    tree = WorkingTree.look_at(project.worktree) if project.in_git else None
    if tree is None or (base := committed(tree.folder, tree.commit)) is None:
        return None
    is_code = _code_filter(project, without)
    contents = tree.contents(list(filter(is_code, tree.suspects)))
    edits = {path: content for path, content in contents.items() if content != base.get(path, GONE)}
    files = {path: content for path, content in edited(base, edits).items() if is_code(path)}
    state = CodeState(commit=tree.commit, tree=fingerprint(files), dirty=bool(edits), worktree=worktree_name(project))
    if edits:
        _keep(_edits_note(project, state), json.dumps(edits))
    return Snapshot(state, files, edits)


def worktree_name(project: Project) -> str:
    return _readable(project.worktree.as_posix())


def remember_reports(project: Project, reports: Iterable[str]) -> None:
    """A report is not code, or reading one would make every gate before it look stale."""
    if project.in_git and (new := set(reports) - _known_reports(project)):
        with suppress(OSError):
            _notes(project).mkdir(parents=True, exist_ok=True)
            with (_notes(project) / "reports").open("ab") as known:
                known.write(b"".join(os.fsencode(path) + b"\0" for path in sorted(new)))


def recalled(project: Project, state: CodeState) -> Snapshot | None:
    """The code as it was. None if git no longer has the commit, or the cache the edits."""
    base, edits = committed(project.worktree, state.commit), noted_edits(project, state)
    return None if base is None or edits is None else Snapshot(state, edited(base, edits), edits)


def difference(project: Project, start: CodeState, end: Snapshot, scope: Collection[str] = ()) -> CodeChanges | None:
    """Without what was only pulled in. `scope` narrows the commits. None if git no longer has the first commit."""
    folder = project.worktree
    if (base := committed(folder, start.commit)) is None:
        return None
    edits = noted_edits(project, start)
    before = edited(base, edits or {})
    changed, found = _differing(before, end.files), set(before)
    span = git.commits_between(folder, start.commit, end.state.commit)
    if span.pulled_in:
        theirs = git.files_of(folder, span.pulled_in)
        own = git.files_of(folder, (commit.sha for commit in span.own)) | _differing(edits or {}, end.edits)
        changed, found = own & (changed | theirs), found | theirs
    files: dict[str, Change] = {
        _readable(path): "created" if path not in found else "modified" if path in end.files else "deleted"
        for path in filter(_code_filter(project), sorted(changed))
    }
    if scope:
        span = git.commits_between(folder, start.commit, end.state.commit, scope)
    return CodeChanges(files, edits is not None, span)


def _differing(one: Listing, other: Listing) -> set[str]:
    return {path for path, _ in one.items() ^ other.items()}


def _code_filter(project: Project, without: Collection[str] = ()) -> Callable[[str], bool]:
    reports, store = _known_reports(project).union(without), project.folder.resolve()
    own = (store.relative_to(project.worktree).as_posix() + "/",) if store.is_relative_to(project.worktree) else ()
    return lambda path: not (path in reports or path.startswith(own) or _NOT_CODE.match(path))


def _notes(project: Project) -> Path:
    return project.cache / "code"


def _known_reports(project: Project) -> set[str]:
    try:
        return set(os.fsdecode((_notes(project) / "reports").read_bytes()).split("\0"))
    except OSError:
        return set()


def _edits_note(project: Project, state: CodeState) -> Path:
    return _notes(project) / f"{fingerprint({str(state.commit): str(state.tree)})}.json"


def noted_edits(project: Project, state: CodeState) -> Listing | None:
    """The uncommitted edits behind a state. None if the cache no longer has them, or never did."""
    if state.dirty is False:
        return {}
    try:
        return dict(json.loads(_edits_note(project, state).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _keep(note: Path, text: str) -> None:
    """Without the note, changes count as `touched`, which is no reason to fail the write."""
    with suppress(OSError):
        if not note.exists():
            note.parent.mkdir(parents=True, exist_ok=True)
            draft = note.with_suffix(f".{os.urandom(4).hex()}")
            draft.write_text(text, encoding="utf-8")
            draft.replace(note)


def _readable(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
