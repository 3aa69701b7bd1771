"""Every path that any commit has held. Git is slow to list them, so only the commits that are new are read."""

import json
import os
from contextlib import suppress

from batonlog.project import git
from batonlog.project.project import Project
from batonlog.project.saving import read_cache, save_cache

# -c lists the files that a merge itself added.
_NAMES = (*git.LOG, "--stdin", "--no-walk", "--format=", "--name-only", "--no-renames", "-z", "-c")


def committed_paths(project: Project) -> set[str] | None:
    """None if git cannot say. A commit's files never change, so the cache holds until one of its commits is lost."""
    if (listing := git.git(project.worktree, "rev-list", "--all", env=git.OFFLINE)) is None:
        return None
    commits, file = set(listing.decode().split()), project.cache / "audit" / "paths"
    read, paths = json.loads(read_cache(file) or b"[[], []]")
    if not commits.issuperset(read):
        read, paths = [], []
    if not (new := commits.difference(read)):
        return set(paths)
    if (names := git.git(project.worktree, *_NAMES, stdin="\n".join([*new, ""]).encode(), env=git.OFFLINE)) is None:
        return None
    found = {*paths, *os.fsdecode(names).split("\0")}
    with suppress(OSError):
        save_cache(file, json.dumps([list(commits), list(found)]).encode())
    return found
