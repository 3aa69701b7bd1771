"""Which commits carried out each GSD plan or task list.

A commit matches if the summary cites its hash, if the scope in its subject names the plan, as in `feat(03-02): …`, if
it ticks a box of the list, or if it is a squash that added the summary together with the code.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Literal

from batonlog.app.importing.ledger import latest_files
from batonlog.domain.errors import BadInput
from batonlog.domain.events import GSD_PLAN, GSD_SUMMARY, TASK_LIST, Commit, Entry, FileImported, FilesChanged
from batonlog.domain.history import History
from batonlog.domain.milestones import QUICK, plan_number
from batonlog.domain.paths import is_paperwork, relative_path
from batonlog.domain.state import Task
from batonlog.domain.wording import plain_phase
from batonlog.formats import task_lists
from batonlog.formats.text import decode
from batonlog.project.commit_log import BlobEdit, CommitLog, PastCommit
from batonlog.project.working_files import blobs

Way = Literal["hash", "scope", "squash", "tick"]
_SCOPE = re.compile(r"[\w-]+ ?\(([^()]{1,120})\)!?:|\[([^\[\]]{1,60})\] |(\d[\d.]*-\d+): ")
_OF_THE_SUMMARY = re.compile(r"(?i)\bmetadata\b|^docs\b.*\b(?:complete|summary)\b|^summary\b")
_LEAST_LIKENESS = 0.5


@dataclass
class CommitMatch:
    commit: PastCommit
    way: Way
    cited_as: list[str] = field(default_factory=list)


@dataclass(eq=False)
class PlanInGit:
    """An imported task, and the commits that concern it."""

    task: Task
    cited: list[Commit]
    named_files: set[str]
    plan: list[tuple[PastCommit, BlobEdit]]
    """The committed versions of its GSD plan or task list."""
    ending: PastCommit | None
    """The commit that added its summary, or that last changed its task list."""
    matches: dict[str, CommitMatch] = field(default_factory=dict)

    @property
    def added(self) -> int | None:
        return self.plan[0][0].depth if self.plan else None

    @property
    def in_order(self) -> list[CommitMatch]:
        return sorted(self.matches.values(), key=lambda each: (each.commit.depth, each.commit.sha))

    def take(self, commit: PastCommit, way: Way, cited: str | None = None) -> None:
        self.matches.setdefault(commit.sha, CommitMatch(commit, way)).cited_as += [cited] if cited else []

    def names_a_file_of(self, commit: PastCommit) -> bool:
        return any(edit.path in self.named_files for edit in work_in(commit))


def work_in(commit: PastCommit) -> list[BlobEdit]:
    """Its edits, apart from those to plans, summaries and the like."""
    return [edit for edit in commit.edits if not is_paperwork(edit.path)]


def scopes_of(subject: str) -> list[str]:
    """`feat(03-02): …` has the scope `3-2`, and so have `fix(phase-03-02): …` and `[03-02] …`."""
    found = _SCOPE.match(subject)
    stated = next(filter(None, found.groups())) if found else ""
    return [
        re.sub(r"^(?:phase|plan)[ -]?(?=\d)", "", plain_phase(part).lower())
        for part in stated.split(",")
        if part.strip()
    ]


class Matcher:
    def __init__(self, history: History, log: CommitLog) -> None:
        self._history, self._log = history, log

    def plans(self) -> list[PlanInGit]:
        plans = list(self._unmatched_plans())
        for plan in plans:
            for cited in plan.cited:
                if commit := self._log.by_hash(cited.sha):
                    plan.take(commit, "hash", cited.sha)
        self._by_scope(plans)
        lost = {plan.task.id: [each for each in plan.cited if not self._log.by_hash(each.sha)] for plan in plans}
        subjects = self._log.subjects_of([each.sha for cited in lost.values() for each in cited])
        self._by_ticks([plan for plan in plans if plan.task.is_list])
        for plan in plans:
            _by_squash(plan, self._by_subject(plan, lost[plan.task.id], subjects))
        return plans

    def last_change(self, file: Entry[FileImported]) -> PastCommit | None:
        """The commit that last changed the file. None if the imported text has not been committed."""
        versions = self._log.versions(file.event.path)
        content = self._committed.get(self._log.blob_at_head(file.event.path) or "")
        spellings = () if content is None else (content, content.replace(b"\n", b"\r\n"))
        is_committed = any(sha256(each).hexdigest() == file.event.sha256 for each in spellings)
        is_deleted = not os.path.lexists(self._log.folder / file.event.path)
        return versions[-1][0] if versions and (is_committed or is_deleted) else None

    @cached_property
    def _committed(self) -> dict[str, bytes]:
        paths = (each.event.path for each in latest_files(self._history) if each.event.format != GSD_SUMMARY)
        return dict(blobs(self._log.folder, set(filter(None, map(self._log.blob_at_head, paths)))))

    def _unmatched_plans(self) -> Iterator[PlanInGit]:
        run = self._history.run
        files: dict[str | None, dict[str, Entry[FileImported]]] = defaultdict(dict)
        for file in latest_files(self._history):
            files[file.task].setdefault(file.event.format, file)
        changes = defaultdict(list)
        for entry in self._history.events(FilesChanged):
            changes[entry.task].append(entry.event)
        for task in (task for task in run.tasks_in_order() if task.declared_in):
            own = files[task.id]
            listing, summary = own.get(TASK_LIST), own.get(GSD_SUMMARY)
            plan = listing or own.get(GSD_PLAN)
            endings = self._log.versions(summary.event.path) if summary else []
            cited = {each.sha: each for event in changes[task.id] for each in event.commits}
            yield PlanInGit(
                task,
                [each for each in cited.values() if re.fullmatch("[0-9a-fA-F]{4,64}", each.sha)],
                {*task.files, *(relative_path(path, run.root) for event in changes[task.id] for path in event.planned)},
                self._log.versions(plan.event.path) if plan else [],
                self.last_change(listing) if listing else endings[0][0] if endings else None,
            )

    def _by_scope(self, plans: list[PlanInGit]) -> None:
        by_scope = defaultdict(list)
        for plan in plans:
            for scope in _scopes_for(plan.task):
                by_scope[scope].append(plan)
        cited = {sha for plan in plans for sha in plan.matches}
        is_tracked = any(plan.plan or plan.ending for plan in plans)
        for commit in (each for each in self._log.commits if each.sha not in cited):
            for scope in scopes_of(commit.subject):
                rivals = by_scope.get(scope) or by_scope.get(_plan_number_in(scope), [])
                fitting = [plan for plan in rivals if self._may_own(plan, commit, is_tracked=is_tracked)]
                if fitting and work_in(commit):
                    max(fitting, key=lambda plan: _fit(plan, commit)).take(commit, "scope")

    def _may_own(self, plan: PlanInGit, commit: PastCommit, *, is_tracked: bool) -> bool:
        """Milestones reuse plan numbers, so a matching scope is not enough for a commit from before or after the plan.

        `is_tracked` says whether the project commits its planning files at all.
        """
        if commit.subject.startswith("docs") and any(commit is each for each, _ in plan.plan):
            return False  # It wrote the plan, and perhaps a line in the README.
        if plan.added is not None and commit.depth >= plan.added:
            return (
                not plan.ending
                or commit.depth <= plan.ending.depth
                or plan.task.is_list
                or plan.names_a_file_of(commit)
            )
        if plan.task.status != "pending":
            is_in_time = plan.ending is None or commit.depth <= plan.ending.depth
            return is_in_time and (plan.names_a_file_of(commit) or not (is_tracked or plan.named_files))
        try:
            is_after_plan = commit.time >= int(os.stat(self._log.folder / (plan.task.declared_in or "")).st_mtime)
        except OSError:
            return False
        return not is_tracked and (is_after_plan or plan.names_a_file_of(commit))

    def _by_ticks(self, lists: list[PlanInGit]) -> None:
        edits = [edit for plan in lists for _, edit in plan.plan]
        texts = blobs(self._log.folder, {blob for edit in edits for blob in (edit.before, edit.after) if blob})
        ticked: Counter[str | None] = Counter()
        for blob, content in texts:
            with suppress(BadInput):
                ticked[blob] = task_lists.ticked_in(decode(content, place=blob).text)
        for plan in lists:
            for commit, edit in plan.plan:
                if ticked[edit.after] > ticked[edit.before] and commit.depth > 1:
                    plan.take(commit, "tick")

    def _by_subject(self, plan: PlanInGit, lost: list[Commit], subjects: Mapping[str, str]) -> list[Commit]:
        """Finds the rewritten copies of cited commits that HEAD does not reach. Returns those that have none."""
        free = [each.commit for each in plan.in_order if not each.cited_as]
        left = []
        for cited in lost:
            said = subjects.get(cited.sha) or cited.message or ""
            same = self._with_subject.get(said, []) if scopes_of(said) or cited.sha in subjects else []
            best = max(free, key=lambda commit: _likeness(said, commit.subject), default=None)
            if plan.ending and _OF_THE_SUMMARY.search(said) and not work_in(plan.ending):
                plan.take(plan.ending, "scope", cited.sha)  # A summary cannot know the hash of its own commit.
            elif best and _likeness(said, best.subject) >= _LEAST_LIKENESS:
                free.remove(best)
                plan.take(best, "scope", cited.sha)
            elif len(same) == 1:
                plan.take(same[0], "scope", cited.sha)
            else:
                left.append(cited)
        # A summary may give a step's name where the commit has another wording. Then only their order can tell.
        if len(left) != len(free) or any(each.way == "hash" for each in plan.in_order):
            return left
        for cited, commit in zip(left, free, strict=True):
            plan.take(commit, "scope", cited.sha)
        return []

    @cached_property
    def _with_subject(self) -> dict[str, list[PastCommit]]:
        found = defaultdict(list)
        for commit in self._log.commits:
            found[commit.subject].append(commit)
        return found


def _by_squash(plan: PlanInGit, lost: list[Commit]) -> None:
    """After a squash, the commit that added the summary holds the code too."""
    squashed = plan.ending
    if squashed is None or plan.task.is_list or not work_in(squashed) or set(plan.matches) - {squashed.sha}:
        return
    if plan.names_a_file_of(squashed) or (not plan.named_files and squashed.depth > 1):
        plan.take(squashed, "squash")
        if plan.matches[squashed.sha].way != "hash":
            plan.matches[squashed.sha].cited_as += [each.sha for each in lost]


def _scopes_for(task: Task) -> set[str]:
    folder, _, stem = plain_phase(task.id).lower().rpartition("/")
    if task.is_list:
        return {stem} if "-" in stem else set()  # Unrelated commits use one-word scopes such as `auth`.
    if task.phase == QUICK:
        name = re.match(r"\d{6}-[a-z0-9]{3}\b|\d+", (task.folder or "").lower())
        short = plain_phase(name[0]) if name else folder
        return {
            f"quick-{short}",
            f"quick/{short}",
            f"quick-{short.rpartition('-')[2]}",
            *([short] if "-" in short else []),
            folder,
        }
    number = plan_number(task.id)
    if task.phase and (number == task.phase or stem in ("plan", "summary")):
        return {task.phase.lower(), folder}
    return {number if "-" in number else f"{task.phase}-{number or stem}".lower(), stem if "-" in stem else ""} - {""}


def _plan_number_in(scope: str) -> str:
    """`3-2` for `3-2-ranking` and for `3-search-2`."""
    number, last = plan_number(scope), re.search(r"-\d+$", scope)
    return number if "-" in number else f"{number}{last[0]}" if number and last else ""


def _fit(plan: PlanInGit, commit: PastCommit) -> tuple[bool, bool, int]:
    """Ranks plans that share a number: open at the commit's time, then naming its files, then the newest."""
    began = plan.added or 0
    was_open = 0 < began <= commit.depth and (plan.ending is None or commit.depth <= plan.ending.depth)
    return was_open, plan.names_a_file_of(commit), began if began <= commit.depth else -began


def _likeness(one: str, other: str) -> float:
    words = [
        set(re.findall(r"[^\W\d_]{3,}", _SCOPE.sub("", text, count=1).lower())) - {"task", "add", "the", "and"}
        for text in (one, other)
    ]
    return len(words[0] & words[1]) / min(map(len, words)) if all(words) else 0
