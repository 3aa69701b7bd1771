"""The history of one file, over all runs."""

import posixpath
from collections.abc import Iterator
from typing import get_args

from batonlog.domain.errors import BadInput
from batonlog.domain.events import CommitsMatched, Event, FilesChanged
from batonlog.domain.history import History
from batonlog.domain.paths import is_absolute
from batonlog.domain.values import Change
from batonlog.domain.wording import listed
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.project import git
from batonlog.project.project import Project
from batonlog.projections.touches import Touch, touches
from batonlog.store.reader import Reader


def who(journal: Journal, file: str, run: str | None = None) -> list[Touch]:
    """Oldest first. A relative path is taken from the working folder or, if that finds nothing, from the root."""
    if not file.strip():
        raise BadInput("no file was named")
    named = journal.project.name_of(file)
    found: dict[str, list[Touch]] = {named: [], file: []}
    for history in _histories(journal, run, posixpath.basename(named)):
        for name, so_far in found.items():
            so_far.extend(touches(history, name))
    if not (found[named] or found[file]):
        paths = listed(_paths_ending_in(journal, file, run))
        journal.say(
            f"No recorded path is {file}. Give the whole path: {paths}." if paths else f"No task has changed {file}."
        )
    return [touch._replace(commits=_commits_changing(journal.project, touch)) for touch in found[named] or found[file]]


def _paths_ending_in(journal: Journal, end: str, run: str | None) -> list[str]:
    """The recorded paths that may be meant by a name which is not a whole path."""
    paths = (touch.path for each in _histories(journal, run, posixpath.basename(end)) for touch in touches(each, "."))
    return sorted({path for path in paths if path.endswith(f"/{end}")})


def _histories(journal: Journal, run: str | None, basename: str) -> Iterator[History]:
    runs = [histories.run_to_read(journal, run)] if run else histories.run_ids(journal)
    return (journal.store.history(each) for each in runs if _may_name(journal.store, each, basename))


def _may_name(store: Reader, run: str, basename: str) -> bool:
    """Reads only the run's lists of files, which is much quicker than folding it."""
    events = (store.decode(row).event for row in store.run_rows_of_types(run, [FilesChanged.type, CommitsMatched.type]))
    paths = (path for event in events for path in _paths_in(event))
    return basename == "." or any(basename in path for path in paths)


def _paths_in(event: Event) -> Iterator[str]:
    if isinstance(event, CommitsMatched):
        return (path for commit in event.commits for path in commit.files or ())
    return (path for change in get_args(Change) for path in getattr(event, change))


def _commits_changing(project: Project, touch: Touch) -> tuple[str, ...]:
    """A task's commits are recorded together. Where git still has them all, it says which changed this file."""
    if not (touch.commits and project.in_git) or is_absolute(touch.path) or (touch.source and touch.git_commit):
        return touch.commits
    options = ("--no-walk", "--end-of-options", *touch.commits)
    answer = git.git(project.worktree, "--literal-pathspecs", "rev-list", *options, "--", touch.path, env=git.OFFLINE)
    if answer is None:
        return touch.commits
    changing = answer.decode().split()
    return tuple(commit for commit in touch.commits if any(sha.startswith(commit.lower()) for sha in changing))
