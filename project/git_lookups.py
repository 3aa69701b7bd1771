"""An audit's questions for git. Where git cannot answer, nothing is reported as missing."""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from batonlog.domain.results import CodeState
from batonlog.project import git, snapshot
from batonlog.project.committed_paths import committed_paths
from batonlog.project.project import Project
from batonlog.project.working_files import REPOSITORY, committed, differing


class GitLookups:
    def __init__(self, project: Project, reports: Collection[str] = ()) -> None:
        self._project, self._reports = project, reports

    @cached_property
    def is_shallow(self) -> bool:
        return bool(git.is_shallow(self._project.worktree))

    def missing_commits(self, hashes: Collection[str]) -> frozenset[str]:
        if not (hashes and self._has_history):
            return frozenset()
        answers = self._ask("cat-file", "--batch-check", stdin="".join(f"{sha}\n" for sha in hashes))
        return frozenset(line.split()[0] for line in answers.splitlines() if line.endswith(" missing"))

    def missing_files(self, paths: Collection[str]) -> frozenset[str]:
        """Those that are in no working tree, were never in a commit, and are not ignored."""
        if not (paths and self._has_history):
            return frozenset()
        absent = [path for path in paths if not any(os.path.lexists(tree / path) for tree in self._working_trees)]
        if not absent or (known := self._ever_committed) is None:
            return frozenset()
        absent = [path for path in absent if path not in known and self._is_in_reach(path)]
        ignored = self._ask("check-ignore", "--stdin", "-z", stdin="\0".join(absent)) if absent else ""
        return frozenset(absent).difference(ignored.split("\0"))

    def changed_between(self, before: CodeState, after: CodeState) -> tuple[str, ...] | None:
        """The paths that differ. None unless both states can still be recalled."""
        first, last = snapshot.edits_of(before), snapshot.edits_of(after)
        if before.commit == after.commit and first is not None and last is not None:
            return tuple(sorted(map(snapshot.readable, differing(first, last).difference(self._reports))))
        if not self._project.in_git:
            return None
        now = self._now
        end = now if now and now.state.tree == after.tree else snapshot.recalled(self._project, after, self._reports)
        changes = end and snapshot.difference(self._project, before, end)
        return tuple(changes.files) if changes and changes.is_exact else None

    def _is_in_reach(self, path: str) -> bool:
        """Git knows nothing of a path in a submodule or behind a link, and one such path fails `check-ignore`."""
        tree = self._project.worktree
        return not any(
            folder.as_posix() in self._submodules or os.path.islink(tree / folder) for folder in Path(path).parents
        )

    @cached_property
    def _submodules(self) -> set[str]:
        files = committed(self._project.worktree, "HEAD") or {}
        return {path for path, content in files.items() if content.startswith(REPOSITORY)}

    @cached_property
    def _has_history(self) -> bool:
        return self._project.in_git and git.head_commit(self._project.worktree) is not None

    @cached_property
    def _working_trees(self) -> list[Path]:
        lines = self._ask("worktree", "list", "--porcelain").splitlines()
        linked = [Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]
        return list(dict.fromkeys([self._project.worktree, self._project.root, *linked]))

    @cached_property
    def _ever_committed(self) -> set[str] | None:
        """Every run of consecutive parts of a committed path, since summaries cite folders and shortened paths too."""
        if (listing := committed_paths(self._project)) is None:
            return None
        paths = (path.split("/") for path in listing)
        return {"/".join(parts[i:j]) for parts in paths for j in range(len(parts) + 1) for i in range(j)}

    @cached_property
    def _now(self) -> snapshot.Snapshot | None:
        return snapshot.snapshot(self._project, self._reports)

    def _ask(self, *arguments: str, stdin: str = "") -> str:
        answer = git.git(self._project.worktree, *arguments, stdin=os.fsencode(stdin), env=git.OFFLINE)
        return os.fsdecode(answer or b"")
