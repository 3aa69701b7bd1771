"""The `commits.matched` events of a run: each plan's commits, and what followed each verification and handoff."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import inf
from typing import NamedTuple

from batonlog.app.importing.commit_matching import CommitMatch, Matcher, PlanInGit, scopes_of, work_in
from batonlog.app.importing.commit_reading import CommitReader
from batonlog.app.importing.ledger import latest_files
from batonlog.app.importing.redacted_text import commits_masked_as_before
from batonlog.domain import times
from batonlog.domain.events import (
    GSD_HANDOFF,
    CommitsMatched,
    Entry,
    Fact,
    FileImported,
    GateEvaluated,
    MatchedCommit,
    RequirementsStated,
)
from batonlog.domain.history import History, entries_of
from batonlog.domain.milestones import QUICK
from batonlog.domain.redaction import MASK
from batonlog.domain.values import Change
from batonlog.domain.wording import plain_phase, printable
from batonlog.journal.keys import digest
from batonlog.project.commit_log import BlobEdit, CommitLog, PastCommit

_DATED_BY_GIT = ("planning-verification", "planning-uat", GSD_HANDOFF)
_LEAVES_BEHIND = 20
"""After this many commits of code, a handoff or an open plan of no phase no longer says where the work stands."""
_LIST_SECONDS = 30 * 86_400
"""A task list may rest while other people commit, so it must also be this old to count as left behind."""
_MOST_FILES = 200
_MOST_LATER = 20
_MOST_SHARING = 15
_END_OF_YEAR_9999 = 253_402_300_799


class CommitEvent(NamedTuple):
    """An event to record."""

    fact: Fact
    key: str
    source: str
    new_commits: int


def new_commit_events(history: History, log: CommitLog) -> list[CommitEvent]:
    """An event for each task and file whose commits differ from those that the log last recorded."""
    return list(_CommitEvents(history, log).news()) if log.commits else []


class _CommitEvents:
    def __init__(self, history: History, log: CommitLog) -> None:
        self._history, self._log = history, log
        self._matcher, self._reader = Matcher(history, log), CommitReader(log)
        self._plans = self._matcher.plans()
        self._owners = Counter(sha for plan in self._plans for sha in plan.matches)
        self._last_owners = {sha: plan for plan in self._plans for sha in plan.matches}
        self._earlier: dict[tuple[str | None, str | None], list[Entry[CommitsMatched]]] = defaultdict(list)
        for entry in entries_of(history.recorded, CommitsMatched):
            if history.hidden.get(entry.id) != "duplicate":
                self._earlier[entry.task, None if entry.task else entry.source].append(entry)

    def news(self) -> Iterator[CommitEvent]:
        for plan in self._plans:
            earlier = self._earlier[plan.task.id, None]
            yield from self._if_new(self._of_plan(plan, earlier), plan.task.id, plan.task.declared_in or "", earlier)
        for file in latest_files(self._history):
            if file.event.format in _DATED_BY_GIT:
                yield from self._if_new(
                    self._of_file(file), None, file.event.path, self._earlier[None, file.event.path]
                )

    def _if_new(
        self, now: CommitsMatched, task: str | None, source: str, earlier: Sequence[Entry[CommitsMatched]]
    ) -> Iterator[CommitEvent]:
        """A shallow clone may lack commits that a full clone recorded, so it never shortens the list."""
        last = earlier[-1].event if earlier else CommitsMatched()
        if _gist(now) == _gist(last) or (self._log.is_shallow and len(now.commits) < len(last.commits)):
            return
        # A commit that is recorded already keeps its wording, from which something may have been redacted.
        known = {each.sha: {"message": each.message, "files": each.files} for each in last.commits}
        commits = tuple(each.model_copy(update=known.get(each.sha, {})) for each in now.commits)
        key = digest(self._history.run_id, now.type, task or source, len(earlier), repr(_gist(now)))
        new = sum(each.sha not in known for each in commits) if task else 0
        fact = commits_masked_as_before(now.model_copy(update={"commits": commits}), task, self._redacted)
        yield CommitEvent(fact, key, source, new)

    @cached_property
    def _redacted(self) -> list[CommitsMatched]:
        events = (entry.event for entries in self._earlier.values() for entry in entries)
        return [event for event in events if MASK in event.model_dump_json()]

    def _of_plan(self, plan: PlanInGit, earlier: Sequence[Entry[CommitsMatched]]) -> CommitsMatched:
        matches, task = plan.in_order, plan.task
        last = earlier[-1].event if earlier else CommitsMatched()
        commits = [each.commit for each in matches]
        # A redacted name would not be found in today's code, so its stub would seem to be gone.
        if [each.sha for each in last.commits] == [each.sha for each in commits] and MASK not in repr(last.reading):
            reading = last.reading
        else:
            reading = self._reader.reading([each for each in commits if self._speaks_for(plan, each)])
        is_stray = task.status != "completed" and task.phase in (None, QUICK)
        latest = max(commits + [commit for commit, _ in plan.plan], key=lambda each: each.depth, default=None)
        return CommitsMatched(
            commits=tuple(self._recorded(each, plan) for each in matches),
            added=plan.added,
            changed=plan.ending.depth if plan.ending else None,
            left_behind=is_stray and self._is_left_behind(latest, _LIST_SECONDS if task.is_list else 0),
            reading=reading,
            later_reading=self._reader.later_reading(reading, commits[-1].depth) if reading else None,
        )

    def _speaks_for(self, plan: PlanInGit, commit: PastCommit) -> bool:
        """Whether to blame this plan for the commit's code: the last of the plans that share it, unless many do."""
        return self._last_owners[commit.sha] is plan and self._owners[commit.sha] <= _MOST_SHARING

    def _of_file(self, file: Entry[FileImported]) -> CommitsMatched:
        written = self._matcher.last_change(file)
        changed = written.depth if written else None
        if file.event.format == GSD_HANDOFF:
            return CommitsMatched(changed=changed, left_behind=self._is_left_behind(written))
        gate = next((each for each in self._history.events(GateEvaluated) if each.source == file.source), None)
        later = list(self._in_its_phase(gate, changed))[:_MOST_LATER] if gate else []
        return CommitsMatched(
            changed=changed, commits=tuple(self._recorded(CommitMatch(each, "scope")) for each in later)
        )

    def _in_its_phase(self, gate: Entry[GateEvaluated], written: int | None) -> Iterator[PastCommit]:
        """The later commits whose scope is its phase, one of its plans, or a requirement that it found unmet."""
        result = gate.event
        if result.phase in (None, QUICK):
            return
        rows = (each.event for each in self._history.events(RequirementsStated) if each.source == gate.source)
        unmet = {plain_phase(each.id).lower() for row in rows for each in row.requirements if each.met is False}
        phase, folder = (plain_phase(name or "").lower() for name in (result.phase, result.folder))
        of_phase = re.compile(rf"{re.escape(phase)}(?:-(?:\d+|uat|gaps?|review|fix))?|{re.escape(folder)}")
        own = [plan for plan in self._plans if plan.task.folder == result.folder]
        of_plans = {sha: match.commit for plan in own for sha, match in plan.matches.items()}
        built = max((commit.depth for commit in of_plans.values()), default=None)
        namesakes = (plan.added or 0 for plan in self._plans if plan.task.phase == result.phase and plan not in own)
        reused_at = min((added for added in namesakes if added > (built or written or 0)), default=inf)
        heads = {scope.partition("-")[0] for scope in (phase, folder, *unmet)}
        near = {commit.sha: commit for head in heads for commit in self._by_scope_head.get(head, ())} | of_plans
        for commit in sorted(near.values(), key=lambda each: (each.depth, each.sha)):
            if work_in(commit) and _follows(commit, gate, written, built):
                scopes = scopes_of(commit.subject)
                is_free = commit.depth < reused_at and commit.sha not in self._owners
                if commit.sha in of_plans or (is_free and any(map(of_phase.fullmatch, scopes))) or unmet & {*scopes}:
                    yield commit

    @cached_property
    def _by_scope_head(self) -> dict[str, list[PastCommit]]:
        """The commits by the first part of their scope: `3` for `3-2`."""
        found = defaultdict(list)
        for commit in self._log.commits:
            for scope in scopes_of(commit.subject):
                found[scope.partition("-")[0]].append(commit)
        return found

    def _is_left_behind(self, commit: PastCommit | None, seconds: int = 0) -> bool:
        if commit is None or self._log.commits[-1].time - commit.time < seconds:
            return False
        return sum(each.depth > commit.depth and bool(work_in(each)) for each in self._log.commits) >= _LEAVES_BEHIND

    def _recorded(self, match: CommitMatch, plan: PlanInGit | None = None) -> MatchedCommit:
        """If several plans share the commit, each gets only the files that it names."""
        commit = match.commit
        edits = [edit for edit in work_in(commit) if edit.path.isprintable()]
        if plan and (self._owners[commit.sha] > 1 or commit.depth == 1):
            edits = [edit for edit in edits if edit.path in plan.named_files]
        return MatchedCommit(
            sha=commit.sha,
            message=printable(commit.subject)[:500] or None,
            matched_by=match.way,
            cited_as=tuple(match.cited_as),
            depth=commit.depth,
            time=times.from_microseconds(commit.time * 10**6) if 0 < commit.time < _END_OF_YEAR_9999 else None,
            files={edit.path: _change(edit) for edit in edits[:_MOST_FILES]} or None,
        )


def _follows(commit: PastCommit, gate: Entry[GateEvaluated], written: int | None, built: int | None) -> bool:
    """Whether the commit came after the gate's file, which was `written` at that depth.

    A failed verification is often committed after its fix, or never. So a commit also counts if it follows both the
    phase's last plan (`built`) and the time that the file states.
    """
    if written is not None and commit.depth > written:
        return True
    if gate.event.status != "FAIL" or gate.occurred_at is None or built is None:
        return False
    return commit.depth > built and commit.time > times.to_datetime(gate.occurred_at).timestamp()


def _change(edit: BlobEdit) -> Change:
    return "deleted" if edit.before and not edit.after else "created" if edit.after and not edit.before else "modified"


def _gist(matched: CommitsMatched) -> tuple[object, ...]:
    """What decides whether two events say the same. It holds no free text, so a redaction does not change it."""
    commits = [(each.sha, each.matched_by, each.cited_as, each.depth) for each in matched.commits]
    since = [sorted(each) for each in (matched.later_reading or {}).get("changes", ())]
    return commits, matched.added, matched.changed, matched.left_behind, since
