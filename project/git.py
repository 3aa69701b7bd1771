"""Questions for git. Outside a repository, or without git, the answers are None."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from batonlog.domain.errors import StoreError
from batonlog.domain.events import Commit
from batonlog.project.project import GIT_FAILED_IN

LOG = (
    *("-c", "log.follow=false", "-c", "log.diffMerges=separate"),
    *("log", "--root", "--no-show-signature", "--encoding=UTF-8"),
)
"""`git log`, with the settings that would change its output put back to their defaults."""
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
"""Keeps a partial clone from asking its remote for each object that it lacks."""

_FATAL = 128

# These change which repository git looks at, or how it reads paths. Git itself exports some of them to its hooks.
_NOT_INHERITED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
)


def git(folder: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes | None:
    """The output of a git command, or None if it failed."""
    try:
        done = _run(folder, arguments, stdin, env)
    except OSError:
        GIT_FAILED_IN.add(folder)
        return None
    except ValueError:  # A NUL in an argument, which a log can hold.
        return None
    if done.returncode == _FATAL:
        GIT_FAILED_IN.add(folder)
    return done.stdout if done.returncode == 0 else None


def refusal(folder: Path) -> StoreError | None:
    """Why git will answer no question about the repository, if that is so."""
    lost = "so the code's state is not recorded, and the audit cannot check commits, files or stale gates"
    try:
        done = _run(folder, ["rev-parse", "--git-dir"])
    except OSError as error:
        return StoreError(f"git cannot be run ({error.strerror}), {lost}", hint="install git")
    if done.returncode == 0:
        return None
    said = done.stderr.decode(errors="replace").strip().splitlines() or [""]
    hint = f"if you trust it, run `{said[-1].strip()}`" if "safe.directory" in said[-1] else "`git status` shows it too"
    return StoreError(f"git refuses the repository ({said[0].removeprefix('fatal: ')}), {lost}", hint=hint)


def _run(
    folder: Path, arguments: Iterable[str], stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    return subprocess.run(
        ["git", *arguments], cwd=folder, input=stdin, capture_output=True, env={**inherited, **(env or {})}
    )


def git_text(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> str | None:
    """None also when it printed nothing."""
    return (git(folder, *arguments, env=env) or b"").decode(errors="replace").strip() or None


def head_commit(folder: Path) -> str | None:
    return git_text(folder, "rev-parse", "--verify", "--quiet", "HEAD")


def is_shallow(folder: Path) -> bool | None:
    answer = git_text(folder, "rev-parse", "--is-shallow-repository")
    return None if answer is None else answer == "true"


def user_name(folder: Path) -> str | None:
    return git_text(folder, "config", "user.name")


_MOST_COMMITS = 1000
_MAKES_NO_COMMIT = re.compile(
    r"$|(?:checkout|reset|clone|branch):|(?:(?!: ).)*\((?:start|finish|abort|reset)\):|(?!commit).*: fast-forward", re.I
)
"""How the reflog words a move to a commit that was there already. A pull's words can hold the colons of a URL."""


class CommitRange(NamedTuple):
    own: list[Commit]
    """Oldest first."""
    pulled_in: list[str]


def commits_between(folder: Path, start: str | None, end: str | None, paths: Iterable[str] = ()) -> CommitRange:
    """With `paths`, those that changed something under one of them. A rebased copy of an older commit is in neither."""
    if end is None or start == end:
        return CommitRange([], [])
    options = ("--reverse", "--right-only", "--cherry-pick", "--format=%H %s")
    span = f"{start}...{end}" if start else end
    commits = _rows(git_text(folder, *LOG, *options, "--end-of-options", span, "--", *paths))
    moves = _rows(git_text(folder, *LOG, "--walk-reflogs", "--format=%H %gs", "HEAD", "--"))
    made_here = {sha for sha, move in moves if not _MAKES_NO_COMMIT.match(move)}
    if all(sha != end for sha, _ in moves):  # The reflog is switched off or has expired.
        made_here = {sha for sha, _ in commits}
    own = [Commit(sha=sha, message=subject or None) for sha, subject in commits if sha in made_here]
    return CommitRange(own[-_MOST_COMMITS:], [sha for sha, _ in commits if sha not in made_here])


def files_of(folder: Path, commits: Iterable[str]) -> set[str]:
    """Of a merge, the files that differ from all of its parents."""
    options = ("--stdin", "-r", "-c", "-z", "--root", "--relative", "--name-only", "--no-commit-id", "--no-renames")
    names = git(folder, "diff-tree", *options, stdin="".join(f"{sha}\n" for sha in commits).encode())
    return set(filter(None, os.fsdecode(names or b"").split("\0")))


class RawChange(NamedTuple):
    """A blob is None where the file is absent, or is not a regular file."""

    path: str
    before: str | None
    after: str | None
    renamed_from: str | None


def raw_changes(log: bytes) -> list[tuple[str, list[RawChange]]]:
    """Parse `git log --raw -z --format=%H` into each commit's id and changes.

    After an id, each change is `:mode mode blob blob status` and a path, or two paths for a rename.
    """
    commits: list[tuple[str, list[RawChange]]] = []
    words = map(os.fsdecode, log.split(b"\0"))
    for word in filter(None, map(str.strip, words)):
        if not word.startswith(":"):
            commits.append((word, []))
            continue
        old_mode, new_mode, old, new, status = word[1:].split()
        before, after = (blob if mode.startswith("100") else None for mode, blob in ((old_mode, old), (new_mode, new)))
        renamed_from = next(words) if status.startswith("R") else None
        commits[-1][1].append(RawChange(next(words), before, after, renamed_from))
    return commits


def _rows(log: str | None) -> list[tuple[str, str]]:
    return [line.partition(" ")[::2] for line in (log.split("\n") if log else ())]
