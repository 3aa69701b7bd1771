"""Recording what the hooks left in the inbox."""

from batonlog.app.workspace import Workspace


def drain(workspace: Workspace) -> None:
    """Record each waiting event exactly once."""
