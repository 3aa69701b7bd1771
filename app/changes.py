"""The state of the code, and what changed in it."""

from batonlog.app import git
from batonlog.app.project import Project
from batonlog.domain.results import CodeState


def code_state(project: Project) -> CodeState | None:
    """None outside git."""
    return CodeState(commit=git.head_commit(project.worktree)) if project.in_git else None
