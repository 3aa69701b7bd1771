"""Questions for git. Outside a repository, or without git, the answers are None."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path


def git(folder: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes | None:
    """The output of a git command, or None if it failed."""
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, input=stdin, capture_output=True, env={**os.environ, **(env or {})}
        )
    except (OSError, ValueError):  # The second is for a NUL in an argument, which a log can hold.
        return None
    return done.stdout if done.returncode == 0 else None


def git_text(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> str | None:
    """None also when it printed nothing."""
    return (git(folder, *arguments, env=env) or b"").decode(errors="replace").strip() or None


def head_commit(folder: Path) -> str | None:
    return git_text(folder, "rev-parse", "--verify", "--quiet", "HEAD")


def user_name(folder: Path) -> str | None:
    return git_text(folder, "config", "user.name")
