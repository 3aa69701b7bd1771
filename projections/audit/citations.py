"""Commits and files that are cited, but that git does not know. Histories get rewritten, so this is weak evidence."""

import posixpath
import re
from collections.abc import Collection, Iterator

from batonlog.domain.events import FilesChanged
from batonlog.domain.paths import is_paperwork, stays_inside
from batonlog.domain.state import Task
from batonlog.domain.wording import counted
from batonlog.projections.audit.case import Case, at
from batonlog.projections.audit.finding import Place, Remark, some

_HASH = re.compile(r"[0-9a-fA-F]{4,64}")
_NOT_ONE_FILE = re.compile(r"^[~$]|[*?{<\x00-\x1f]|\.\.\.|…")
_ENOUGH_TO_TELL = 5
"""With this many citations, a repository that has almost none of them is probably another one."""


def missing_commit(case: Case) -> Iterator[Remark]:
    if case.run.is_session:  # Its commits were seen being made.
        return
    missing = case.git.missing_commits(_cited_commits(case))
    found = sum(len(commit.cited_as) for task in case.tasks for commit in case.commits_of(task)) if missing else 0
    citing = [(task, gone) for task in _unshipped(case) if (gone := [c for c in _commits(case, task) if c in missing])]
    if citing and (why := _cannot_tell(case, len(missing), len(_cited_commits(case)) + found)):
        yield _all_at_once(case, citing, "commit", why)
        return
    for task, commits in citing:
        # The summaries of a phase repeat one another's hashes.
        if task.folder and any(
            each is not task and each.folder == task.folder and {*commits} < {*gone} for each, gone in citing
        ):
            continue
        message = f"Task {task.id} cites {some(commits)}, which git does not have, though a rebase would explain that."
        yield Remark("info", _citation(case, task, commits[0]), message, commits)


def missing_file(case: Case) -> Iterator[Remark]:
    missing = case.git.missing_files(_cited_files(case))
    citing = [(task, gone) for task in _unshipped(case) if (gone := _unaccounted(case, task, missing))]
    if citing and (why := _cannot_tell(case, len(missing), len(_cited_files(case)))):
        yield _all_at_once(case, citing, "file", why)
        return
    for task, paths in citing:
        doubt = "though it may be on a branch that is not here"
        message = f"Task {task.id} cites {some(paths)}, which no commit or working tree has, {doubt}."
        yield Remark("info", _citation(case, task, paths[0]), message, paths)


def _unshipped(case: Case) -> list[Task]:
    """A slip in the summary of a shipped milestone is nothing that anybody would mend."""
    return [task for task in case.tasks if not case.hindsight.roadmaps.of_task(task).is_shipped]


def _unaccounted(case: Case, task: Task, missing: Collection[str]) -> list[str]:
    """A file of the same name in the task's commits shows that the summary only got its folder wrong."""
    committed = {posixpath.basename(path) for commit in case.commits_of(task) for path in commit.files or ()}
    return [path for path in _files(task) if path in missing and posixpath.basename(path) not in committed]


def _cited_commits(case: Case) -> set[str]:
    return {commit for task in case.tasks for commit in _commits(case, task)}


def _cited_files(case: Case) -> set[str]:
    """Those that should exist: not the ones that a task says it deleted, nor those that a hook saw being written."""
    if case.run.is_session:
        return set()
    return {path for task in case.tasks for path in _files(task)} - _deleted_files(case)


def _deleted_files(case: Case) -> set[str]:
    return {path for task in case.tasks for path, file in task.files.items() if file.change == "deleted"}


def _commits(case: Case, task: Task) -> list[str]:
    """Those that no import has found. Where all of a task's commits were rewritten, one left over was folded in."""
    matched = case.commits_of(task)
    if any(commit.files for commit in matched) and all(each.matched_by != "hash" for each in matched):
        return []
    found = {sha for commit in matched for sha in commit.cited_as}
    cited = (sha for entry in case.events(task, FilesChanged) for sha in hashes_in(entry.event))
    return [sha for sha in dict.fromkeys(cited) if sha not in found]


def hashes_in(changed: FilesChanged) -> list[str]:
    return [commit.sha for commit in changed.commits if _HASH.fullmatch(commit.sha)]


def _files(task: Task) -> list[str]:
    """Planning files are archived and moved as a matter of course. A word in a summary may be no path at all."""
    written = (path for path, file in task.files.items() if file.change in ("created", "modified"))
    written = (path for path in written if not task.folder or re.search(r"\w\.\w+$|file$", path))
    return [path for path in written if stays_inside(path) and not (_NOT_ONE_FILE.search(path) or is_paperwork(path))]


def _cannot_tell(case: Case, missing: int, cited: int) -> str | None:
    if case.git.is_shallow:
        return "this clone is shallow"
    if cited >= _ENOUGH_TO_TELL and missing >= 0.9 * cited:
        return "its history was probably rewritten, or is another project's"
    return None


def _all_at_once(case: Case, citing: list[tuple[Task, list[str]]], noun: str, why: str) -> Remark:
    names = [*dict.fromkeys(name for _, cited in citing for name in cited)]
    first, cited = citing[0]
    place = _citation(case, first, cited[0])
    message = f"Git lacks {counted(len(names), noun)} cited by {counted(len(citing), 'task')}, but {why}."
    return Remark("info", place._replace(task=None) if len(citing) > 1 else place, message, names)


def _citation(case: Case, task: Task, name: str) -> Place:
    for entry in case.events(task, FilesChanged):
        if name in (*entry.event.created, *entry.event.modified, *(commit.sha for commit in entry.event.commits)):
            return at(entry)
    return case.place_of(task)
