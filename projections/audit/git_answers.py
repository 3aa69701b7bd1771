"""What git told the audit of a run. Git can change at any time, so cached findings hold only while it says the same."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from batonlog.domain.results import CodeState
from batonlog.project.git_lookups import GitLookups


@dataclass
class GitAnswers:
    lacks_commit: dict[str, bool] = field(default_factory=dict)
    lacks_file: dict[str, bool] = field(default_factory=dict)
    changes: list[tuple[CodeState, CodeState, tuple[str, ...] | None]] = field(default_factory=list)
    is_shallow: bool | None = None
    """None if no rule asked."""


class NotedGit:
    """`GitLookups` for the rules of one run, which notes each answer."""

    def __init__(self, git: GitLookups, known: GitAnswers) -> None:
        """`known` is shared by the runs of one audit, so that git is asked about each commit and file once."""
        self._git, self._known, self.answers = git, known, GitAnswers()

    @property
    def is_shallow(self) -> bool:
        self.answers.is_shallow = self._git.is_shallow
        return self.answers.is_shallow

    def missing_commits(self, hashes: Collection[str]) -> set[str]:
        _learn(self._known.lacks_commit, hashes, self._git.missing_commits)
        self.answers.lacks_commit |= {sha: self._known.lacks_commit[sha] for sha in hashes}
        return {sha for sha in hashes if self._known.lacks_commit[sha]}

    def missing_files(self, paths: Collection[str]) -> set[str]:
        _learn(self._known.lacks_file, paths, self._git.missing_files)
        self.answers.lacks_file |= {path: self._known.lacks_file[path] for path in paths}
        return {path for path in paths if self._known.lacks_file[path]}

    def changed_between(self, before: CodeState, after: CodeState) -> tuple[str, ...] | None:
        changed = self._git.changed_between(before, after)
        self.answers.changes.append((before, after, changed))
        return changed


def still_true(by_run: Mapping[str, GitAnswers], git: GitLookups, known: GitAnswers) -> set[str]:
    """The runs to which git gives the same answers now. It is asked about all their commits and files at once."""
    _learn(known.lacks_commit, {sha for each in by_run.values() for sha in each.lacks_commit}, git.missing_commits)
    _learn(known.lacks_file, {path for each in by_run.values() for path in each.lacks_file}, git.missing_files)
    return {
        run
        for run, answers in by_run.items()
        if answers.lacks_commit.items() <= known.lacks_commit.items()
        and answers.lacks_file.items() <= known.lacks_file.items()
        and (answers.is_shallow is None or answers.is_shallow == git.is_shallow)
        and all(changed == git.changed_between(before, after) for before, after, changed in answers.changes)
    }


def _learn(lacks: dict[str, bool], names: Collection[str], ask: Callable[[list[str]], Collection[str]]) -> None:
    new = [name for name in names if name not in lacks]
    missing = ask(new)
    lacks.update((name, name in missing) for name in new)
