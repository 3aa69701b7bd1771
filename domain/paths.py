"""File paths as text, so that one file has one name on every system."""

import posixpath
import re
from collections.abc import Iterable

_DRIVE = re.compile(r"([A-Za-z]):(?=/|$)|/([A-Za-z])(?=/)")
_PAPERWORK = (
    r"/(?:\.planning|\.kiro/specs|openspec/(?:changes|specs))/|/specs/[^/]+/.*\.md$|/\.continue-here\.md$"
    r"|/(?:\.qa|progress)/[^/]*checkpoint[^/]*\.json$"
)


def is_paperwork(path: str) -> bool:
    """What agents write about their work: plans, specifications, summaries, handoffs and checkpoints."""
    return re.search(_PAPERWORK, f"/{path}") is not None


def is_absolute(path: str) -> bool:
    return bool(re.match(r"[/\\]|[A-Za-z]:[/\\]", path))


def relative_path(path: str, root: str | None) -> str:
    """The form in which paths are compared: from the project root if inside it, with forward slashes.

    `C:\\x`, `C:/x` and `/c/x` are one path.
    """
    plain = _plain(path)
    if root is None or not is_absolute(plain):
        return plain
    prefix = _plain(posixpath.join(root, "_"))[:-1]  # As the paths under it begin: `/w` is no drive, but `/w/` is.
    start = plain[: len(prefix)]
    inside = start.casefold() == prefix.casefold() if _DRIVE.match(prefix) else start == prefix
    return plain[len(prefix) :] if inside else plain


def absolute_path(path: str, root: str | None) -> str:
    """A path that is absolute already keeps its spelling."""
    if root is None or is_absolute(path):
        return path
    return posixpath.normpath(posixpath.join(root.replace("\\", "/"), path))


def in_main_tree(path: str, root: str, trees: Iterable[str]) -> str:
    """A path in the first of the worktrees that holds it, as that file under the root. Others keep their spelling."""
    for tree in trees:
        if is_absolute(path) and not is_absolute(inside := relative_path(path, tree)):
            return path if _plain(tree) == _plain(root) else absolute_path(inside, root)
    return path


def stays_inside(path: str) -> bool:
    """Whether a path, taken from the project root, names something under it. Links are not followed."""
    return not is_absolute(path) and ":" not in path and _plain(path).split("/")[0] not in ("..", ".")


def _plain(path: str) -> str:
    """With forward slashes, without `.` and `..` where they can go, and with a drive written as `C:`."""
    path = posixpath.normpath(path.replace("\\", "/"))
    if drive := _DRIVE.match(path):
        return f"{(drive[1] or drive[2]).upper()}:{path[drive.end() :]}"
    return path
