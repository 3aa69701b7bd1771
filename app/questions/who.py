"""The history of one file, over all runs."""

import posixpath
from typing import Any

from batonlog.app import reading
from batonlog.app.project import Project
from batonlog.app.repository import git
from batonlog.app.workspace import Workspace
from batonlog.domain.errors import BadInput
from batonlog.domain.events import FilesChanged
from batonlog.domain.paths import is_absolute
from batonlog.projections.touches import Touch, touches


def who(workspace: Workspace, file: str, run: str | None = None) -> list[dict[str, Any]]:
    """Oldest first. A relative path is taken from the working folder or, if that finds nothing, from the root."""
    if not file.strip():
        raise BadInput("no file was named")
    named = workspace.project.name_of(file)
    runs = [reading.run_to_read(workspace, run)] if run else _runs_naming(workspace, posixpath.basename(named))
    found: dict[str, list[Touch]] = {named: [], file: []}
    for run_id in runs:
        history = workspace.store.history(run_id)
        for name, so_far in found.items():
            so_far.extend(touches(history, name))
    return [_row(workspace.project, touch) for touch in found[named] or found[file]]


def _runs_naming(workspace: Workspace, word: str) -> list[str]:
    """Folding a run is dear, so first look through the lists of files alone."""
    if not (runs := reading.run_ids(workspace)):
        return []
    store, naming = workspace.store, set()
    for row in store.rows():
        if row.type == FilesChanged.type and row.run not in naming:
            lists = (paths for change, paths in store.decode(row).event if change != "commits")
            if word == "." or any(word in path for paths in lists for path in paths):
                naming.add(row.run)
    return [run for run in runs if run in naming]


def _row(project: Project, touch: Touch) -> dict[str, Any]:
    commits = _commits_changing(project, touch)
    return {**touch._asdict(), "commits": commits, "commit": commits[-1] if commits else None}


def _commits_changing(project: Project, touch: Touch) -> list[str]:
    """A task's commits are recorded together. Where git still has them, it says which changed this file."""
    commits = list(touch.commits)
    if not (commits and project.in_git) or is_absolute(touch.path):
        return commits
    options = ("--no-walk", "--end-of-options", *commits)
    changing = git.git(project.worktree, "--literal-pathspecs", "rev-list", *options, "--", touch.path)
    if changing is None:
        return commits
    return [commit for commit in commits if any(sha.startswith(commit) for sha in changing.decode().split())]
