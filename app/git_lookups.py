"""An audit's questions for git, each asked in one batch. Where git cannot answer, nothing is missing."""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from batonlog.app import git
from batonlog.app.project import Project

# A partial clone would otherwise ask its remote for every object that it lacks.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}


class GitLookups:
    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def is_shallow(self) -> bool:
        return self._ask("rev-parse", "--is-shallow-repository").strip() == "true"

    def missing_commits(self, hashes: Collection[str]) -> frozenset[str]:
        return self._missing_objects(hashes) if hashes and self._has_history else frozenset()

    def missing_files(self, paths: Collection[str]) -> frozenset[str]:
        """Those that are in no working tree, were never in a commit, and are not ignored."""
        if not (paths and self._has_history):
            return frozenset()
        absent = [path for path in paths if not any(os.path.lexists(tree / path) for tree in self._working_trees)]
        absent = [path for path in absent if self._ever_committed is not None and path not in self._ever_committed]
        ignored = self._ask("check-ignore", "--stdin", "-z", stdin="\0".join(absent)) if absent else ""
        return frozenset(absent).difference(ignored.split("\0"))

    def changed_between(self, pairs: Collection[tuple[str, str]]) -> dict[tuple[str, str], tuple[str, ...]]:
        """The paths that differ, for each pair of trees or commits that git still has."""
        if not (pairs and self._project.in_git):
            return {}
        trees = self._trees({name for pair in pairs for name in pair})
        known = {pair: f"{trees[pair[0]]} {trees[pair[1]]}\n" for pair in pairs if trees.keys() >= set(pair)}
        lines = list(dict.fromkeys(known.values()))
        answer = self._ask("diff-tree", "--stdin", "-r", "-z", "--name-only", "--relative", stdin="".join(lines))
        changed = {}
        for line in reversed(lines):  # Git repeats each line before its paths.
            if (start := answer.rfind(line)) >= 0:
                changed[line], answer = tuple(answer[start + len(line) :].split("\0")[:-1]), answer[:start]
        return {pair: changed[line] for pair, line in known.items() if line in changed}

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
        """Every run of a committed path's parts: people cite folders, and files without their first folders."""
        arguments = ("log", "--all", "--format=", "--name-only", "--no-renames", "-z")
        if (listing := git.git(self._project.worktree, *arguments, env=_OFFLINE)) is None:
            return None
        paths = (path.split("/") for path in set(os.fsdecode(listing).split("\0")))
        return {"/".join(parts[i:j]) for parts in paths for j in range(len(parts) + 1) for i in range(j)}

    def _missing_objects(self, names: Collection[str]) -> frozenset[str]:
        answers = self._ask("cat-file", "--batch-check", stdin="".join(f"{name}\n" for name in names))
        return frozenset(line.split()[0] for line in answers.splitlines() if line.endswith(" missing"))

    def _trees(self, names: Collection[str]) -> dict[str, str]:
        hashes = [name for name in names if name.isalnum()]
        answers = self._ask("cat-file", "--batch-check", stdin="".join(f"{name}^{{tree}}\n" for name in hashes))
        lines = zip(hashes, answers.splitlines(), strict=False)
        return {name: line.split()[0] for name, line in lines if " tree " in line}

    def _ask(self, *arguments: str, stdin: str = "") -> str:
        return os.fsdecode(git.git(self._project.worktree, *arguments, stdin=os.fsencode(stdin), env=_OFFLINE) or b"")
