"""Working out how tests and code changed since the last gate. That is a "reading", and is stored in the gate's event.

Git never sees most versions of a file that a gate runs on. So each reading says how the files differ from their
commit, and the next one starts from that.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from batonlog.domain.commands import RecordGate
from batonlog.domain.events import Entry, GateEvaluated, StoredReading, TaskStatusChanged
from batonlog.domain.pieces import CodeReading, PieceChange
from batonlog.domain.results import CodeState
from batonlog.domain.state import Task
from batonlog.domain.targets import Target
from batonlog.formats.code import outline
from batonlog.formats.code.comparison import Outline, compare, outline_of, replayed
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.project import git, snapshot
from batonlog.project.project import Project
from batonlog.project.snapshot import Snapshot
from batonlog.project.working_files import GONE, Listing, blobs, committed, differing, edited, merge_base
from batonlog.store.reader import Row

_MOST_FILES = 2000
"""Past this many in one change, files are known by their hashes alone. Tests are read first."""
_MOST_CHANGES = 5000
_MOST_MESSAGES = 20
_EVENTS_BACK = 100_000
_READINGS_BACK = 200
_PAGE = 1000


class Earlier(NamedTuple):
    """A state of the code, and what the log says of its uncommitted files."""

    state: CodeState
    uncommitted: Sequence[PieceChange] | None = None


class CodeReader:
    """Compares earlier states of the code with `now`. Each version of a file is parsed once."""

    def __init__(self, project: Project, now: Snapshot) -> None:
        self._project, self.now = project, now
        self._contents: dict[str, bytes | None] = {}
        self._outlines: dict[tuple[str, str], Outline] = {}
        self._commits: dict[str | None, Listing | None] = {}

    def commit(self, sha: str | None) -> Listing | None:
        if sha not in self._commits:
            files = committed(self._project.worktree, sha)
            self._commits[sha] = None if files is None else self._only_code(files)
        return self._commits[sha]

    def files_of(self, state: CodeState) -> Listing | None:
        """None if git lacks its commit, or the log its edits."""
        base, edits = self.commit(state.commit), snapshot.edits_of(state)
        return None if base is None or edits is None else edited(base, self._only_code(edits))

    def recall(self, earlier: Earlier, instead: Listing | None = None) -> Listing:
        """Its files, ready to be compared. A version that nobody read is taken for the one in `instead`."""
        base = self.commit(earlier.state.commit) or {}
        files = self.files_of(earlier.state) or base
        dirty = [path for path in differing(files, base) & differing(files, self.now.files) if path in files]
        dirty = [path for path in dirty if outline.needs_reading(path)]
        self._fetch([(path, each[path]) for each in (files, base) for path in dirty if path in each])
        by_path = defaultdict(list)
        for change in earlier.uncommitted or ():
            by_path[change.piece.path].append(change)
        versions = _Versions(base)
        for path in (path for path in dirty if self._contents[files[path]] is None):
            if earlier.uncommitted is not None:
                self._outlines[path, files[path]] = replayed(self._outline(path, versions), by_path[path])
            elif (path, files[path]) not in self._outlines:
                files = edited(files, {path: (base if instead is None else instead).get(path, GONE)})
        return files

    def changes(self, before: Listing, after: Listing, paths: Iterable[str]) -> list[PieceChange]:
        ordered = sorted(paths, key=lambda path: (not outline.may_hold_tests(path), path))
        read = set(islice(filter(outline.needs_reading, ordered), _MOST_FILES))
        self._fetch([(path, files[path]) for files in (before, after) for path in read if path in files])
        sides = _Versions(before), _Versions(after)
        changes = []
        for path in ordered:
            changes += compare(*(self._outline(path, side, is_read=path in read) for side in sides))
        return changes

    def _only_code(self, files: Listing) -> Listing:
        return {path: version for path, version in files.items() if self.now.is_code(path)}

    def _outline(self, path: str, versions: "_Versions", *, is_read: bool = True) -> Outline:
        if (version := versions.files.get(path)) is None:
            return {}
        if is_read and (path, version) in self._outlines:
            return self._outlines[path, version]
        name, content = snapshot.readable(path), self._contents.get(version) if is_read else None
        if content is None:
            return outline_of(outline.unread(name, version.rpartition(" ")[2]))
        self._outlines[path, version] = outline_of(outline.pieces_of(name, content, versions))
        return self._outlines[path, version]

    def _fetch(self, versions: Iterable[tuple[str, str]]) -> None:
        """From the disk if it has them, and otherwise from git. Links, submodules and huge files are not read."""
        wanted = {}
        for path, version in versions:
            if version in self._contents:
                continue
            self._contents[version] = None
            if not version.startswith("100"):
                continue
            if self.now.edits.get(path) != version:
                wanted[version.rpartition(" ")[2]] = version
                continue
            with suppress(OSError), (self._project.worktree / path).open("rb") as file:
                content = file.read(outline.LARGEST_FILE + 1)
                self._contents[version] = content if len(content) <= outline.LARGEST_FILE else None
        for sha, content in blobs(self._project.worktree, wanted):
            self._contents[wanted[sha]] = content if len(content) <= outline.LARGEST_FILE else None


class _Versions:
    """The files of one state. Iterating gives its test files, which only settings ask for."""

    def __init__(self, files: Listing) -> None:
        self.files = files

    def __iter__(self) -> Iterator[str]:
        return iter(self._test_files)

    @cached_property
    def _test_files(self) -> list[str]:
        return [snapshot.readable(path) for path in self.files if outline.is_test_file(path)]


def with_code(
    journal: Journal, target: Target, gate: RecordGate, reports: Iterable[str], folder: Path | None = None
) -> RecordGate:
    """The gate with the state of the code and its reading, in git. `folder` is where its command runs."""
    project = journal.project
    if (now := snapshot.snapshot(project, histories.known_reports(journal).union(reports))) is None:
        return gate
    reading = _reading_of(journal, now, histories.task_for(journal, target, gate))
    if folder and folder.resolve() != project.worktree.resolve():
        reading["folder"] = project.name_of(folder)
    return gate._replace(code=now.state, reading=reading)


def _reading_of(journal: Journal, now: Snapshot, task: Task | None) -> StoredReading:
    """The changes since the last reading on this branch, or else since the attempt started, in their stored form."""
    project, reader = journal.project, CodeReader(journal.project, now)
    last, earlier = _last_reading(journal, reader) or (None, None)
    fields: dict[str, Any] = {
        "since": last and last.id,
        "branch": now.branch and snapshot.readable(now.branch),
    }
    if earlier and earlier.state.model_copy(update={"worktree": now.state.worktree}) == now.state:
        return CodeReading(**fields).model_dump(exclude_defaults=True)
    if is_kept_elsewhere := bool(last and earlier and _is_kept_elsewhere(project, now, last, earlier.state)):
        earlier = earlier and Earlier(CodeState(commit=earlier.state.commit, dirty=False))
    attempt = task.attempts[-1] if task and task.attempts else None
    start = attempt.code if attempt and not (last and last.clock > attempt.started) else None
    states = [each for each in (earlier, _started_from(project, now, start, is_first=not earlier)) if each]
    listings: list[Listing] = []
    for each in states:
        listings.append(reader.recall(each, instead=listings[-1] if listings else None))
    steps, files, messages, pulled_in = [], set(), [], is_kept_elsewhere
    ends = [*(each.state for each in states[1:]), now.state]
    for each, before, end, after in zip(states, listings, ends, [*listings[1:], now.files], strict=False):
        paths, commits = differing(before, after), git.commits_between(project.worktree, each.state.commit, end.commit)
        if commits.pulled_in:
            edits = (snapshot.edits_of(state) or {} for state in (each.state, end))
            paths &= snapshot.own_files(project, commits, *edits)
        steps.append(reader.changes(before, after, paths))
        files |= paths
        messages += [commit.message for commit in commits.own if commit.message]
        pulled_in |= bool(commits.pulled_in)
    return CodeReading(
        **fields,
        earlier=_within_limit(steps[0]) if len(steps) > 1 else (),
        changes=_within_limit(steps[-1]) if steps else (),
        files=tuple(map(snapshot.readable, sorted(files)[:_MOST_CHANGES])),
        uncommitted=_within_limit(_uncommitted(reader, earlier)),
        pulled_in=pulled_in,
        messages=tuple(messages[-_MOST_MESSAGES:]),
    ).model_dump(mode="json", exclude_defaults=True)


def _is_kept_elsewhere(project: Project, now: Snapshot, last: Entry[Any], state: CodeState) -> bool:
    """Whether its uncommitted tests were not lost, but committed to another branch, or stashed to work on another."""
    edits = snapshot.edits_of(state) or {}
    if not any(map(outline.may_hold_tests, edits)) or any(now.files.get(path, GONE) == edits[path] for path in edits):
        return False
    places = "--branches" if last.event.reading.get("branch") == now.branch else "--all"
    kept = (
        git.git_text(project.worktree, *git.LOG, "-20", "-m", "--raw", "--no-abbrev", "--format=", places, "^HEAD")
        or ""
    )
    written = [version.rpartition(" ")[2] for version in edits.values() if version]
    return bool(written) and all(sha in kept for sha in written)


def reading_at_finish(journal: Journal, task: Task, code: CodeState) -> StoredReading | None:
    """None if the task worked in another worktree."""
    if code.worktree != snapshot.worktree_name(journal.project):
        return None
    now = snapshot.recalled(journal.project, code, histories.known_reports(journal))
    branch = git.git_text(journal.project.worktree, "branch", "--show-current")
    return now and _reading_of(journal, now._replace(branch=branch), task)


def _uncommitted(reader: CodeReader, earlier: Earlier | None) -> list[PieceChange]:
    """A file that is as it was at the last reading is not read again."""
    now = reader.now
    paths = set(filter(outline.needs_reading, now.edits))
    same: set[str] = set()
    if earlier and earlier.state.commit == now.state.commit:
        same = {
            path for path, version in (snapshot.edits_of(earlier.state) or {}).items() if now.edits.get(path) == version
        }
    kept = [change for change in (earlier and earlier.uncommitted) or () if change.piece.path in same]
    base = (reader.commit(now.state.commit) or {}) if paths - same else {}
    return kept + reader.changes(base, now.files, paths - same)


def _within_limit(changes: list[PieceChange]) -> tuple[PieceChange, ...]:
    """An event has a size limit. Tests matter most."""
    return tuple(
        sorted(changes, key=lambda each: (each.piece.kind != "test", each.piece.kind == "definition"))[:_MOST_CHANGES]
    )


def _started_from(project: Project, now: Snapshot, start: CodeState | None, *, is_first: bool) -> Earlier | None:
    """A task that was started in another worktree or on another branch is compared with where the two parted."""
    if start is None:
        return None
    fork = merge_base(project.worktree, start.commit, now.state.commit)
    if start.worktree == now.state.worktree and fork == start.commit and snapshot.edits_of(start) is not None:
        return Earlier(start)
    return Earlier(CodeState(commit=fork, dirty=False)) if fork and is_first else None


def _last_reading(journal: Journal, reader: CodeReader) -> tuple[Entry[Any], Earlier] | None:
    """In this worktree: the last on this branch or, on a new branch, the last that its commit grew from."""
    now, folder = reader.now, journal.project.worktree
    found = (entry for entry in _readings_backwards(journal) if entry.event.code.worktree == now.state.worktree)
    seen: dict[str, Entry[Any]] = {}
    last = None
    for entry in islice(found, _READINGS_BACK):
        seen[entry.id] = entry
        if now.branch and entry.event.reading.get("branch") == now.branch:
            last = entry
            break
    if last is None:
        history = git.git_text(folder, "rev-list", "--max-count=10000", "HEAD") if seen else None
        ancestors = {None, *(history or "").split()}
        last = next((entry for entry in seen.values() if entry.event.code.commit in ancestors), None)
    if last is None or (last.event.code.commit != now.state.commit and reader.commit(last.event.code.commit) is None):
        return None
    holder = last
    while "uncommitted" not in holder.event.reading and (since := holder.event.reading.get("since")):
        if (before := seen.get(since) or next((entry for entry in found if entry.id == since), None)) is None:
            break
        holder = before
    return last, Earlier(last.event.code, CodeReading.parse(holder.event.reading).uncommitted)


def _readings_backwards(journal: Journal) -> Iterator[Entry[Any]]:
    if not journal.exists:
        return
    store, head = journal.store, journal.store.head().position
    for upto in range(head, max(0, head - _EVENTS_BACK), -_PAGE):
        rows = list(store.rows(max(0, upto - _PAGE), upto, [GateEvaluated.type, TaskStatusChanged.type]))
        for entry in (store.decode(row) for row in reversed(rows) if _may_have_reading(row)):
            if getattr(entry.event, "reading", None) is not None and getattr(entry.event, "code", None):
                yield entry


def _may_have_reading(row: Row) -> bool:
    """Without the cost of decoding it. An erased event has to be decoded to tell."""
    return b'"reading":' in row.state or not row.parts.body
