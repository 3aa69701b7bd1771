"""Whether this code may merge. Whatever is not known counts against it."""

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter

from batonlog.app.questions import auditing
from batonlog.app.questions.readings import CodeReader, Earlier
from batonlog.app.questions.recent_results import RecentResults
from batonlog.domain.commands import RecordGate
from batonlog.domain.errors import BadInput
from batonlog.domain.events import Entry, GateEvaluated
from batonlog.domain.results import CodeState, GateReport
from batonlog.domain.wording import listed
from batonlog.formats.code.outline import is_source, may_hold_tests
from batonlog.formats.pinned_gates import FILE_NAME, PinnedGate, pinned_in, read_pinned_gates
from batonlog.journal import histories
from batonlog.journal.journal import Journal
from batonlog.project import git, snapshot
from batonlog.project.working_files import GONE, differing, merge_base
from batonlog.projections.audit.code_steps import CodeStep, Shortcut
from batonlog.projections.audit.finding import (
    SEVERITIES,
    Acceptance,
    MergeCheck,
    RequiredGate,
    StandingFinding,
    finding_id,
    some,
)
from batonlog.projections.audit.shortcuts import shortcuts_in
from batonlog.projections.audit.trails import Stop, Trails

_BLOCKING = ("lost-test", "weakened-test", "narrowed-gate")
_TRAILER = re.compile(r"(?im)^Accept-Finding:[ \t]*(\w+)[ \t]+(\S.*)$")
_STATES_RECALLED = 5


def check(
    journal: Journal, gates: Sequence[str] = (), commit: str | None = None, base: str | None = None
) -> MergeCheck:
    """The named gates, or else the pinned ones, on the working tree or a commit."""
    code = CodeInQuestion(journal, commit, base)
    if not (required := list(dict.fromkeys(gates)) or list(code.pinned)):
        where = f" at {base or commit}" if base or commit else " at the top of the repository"
        raise BadInput(
            f"no gate is named, and no {FILE_NAME}{where} pins one",
            hint='name one, as in `batonlog check tests`, or commit [gates.tests] with command = ["pytest", "-q"]',
            in_python=f'name one, as in `log.check("tests")`, or pin it in {FILE_NAME}',
        )
    if left_out := [gate for gate in code.pinned if gate not in required]:
        journal.say(f"Not checking {listed(left_out)}, which {FILE_NAME} also pins.")
    standings, found = [code.standing_of(gate) for gate in required], code.findings()
    against, accepted = ([each for each in found if bool(each.accepted) == wanted] for wanted in (False, True))
    ok = all(gate.ok for gate in standings) and not against
    return MergeCheck(ok, code.state.commit, bool(code.state.dirty), standings, against, accepted)


class CodeInQuestion:
    """The working tree or a commit, and what the log and git say of it."""

    def __init__(self, journal: Journal, commit: str | None = None, base: str | None = None) -> None:
        self._journal, self._project = journal, journal.project
        self._reports = histories.known_reports(journal)
        self._recent = RecentResults(journal)
        self._folder, self._named = self._project.worktree, commit
        self._base = None if base is None else self._resolved(base)
        taken = (
            snapshot.snapshot(self._project, self._reports)
            if commit is None
            else snapshot.of_commit(self._project, self._resolved(commit), self._reports)
        )
        self._reader = CodeReader(self._project, taken) if taken else None
        self.state = taken.state if taken else CodeState()

    @cached_property
    def pinned(self) -> dict[str, PinnedGate]:
        if (commit := self._base or (self._named and self.state.commit)) is None:
            return pinned_in(self._folder)
        content, place = (
            git.git(self._folder, "cat-file", "blob", f"{commit}:./{FILE_NAME}"),
            f"{commit[:7]}:{FILE_NAME}",
        )
        return read_pinned_gates(content, place=place) if content else {}

    def standing_of(self, gate: str) -> RequiredGate:
        pin = self.pinned.get(gate)
        results = [entry for entry in self._recent.results if entry.event.gate == gate]
        counting = [entry for entry in results if entry.event.code and (pin is None or _is_pinned(entry.event, pin))]
        last_by_item = {entry.event.item: entry for entry in self._on_this_code(counting)}
        for last in sorted(last_by_item.values(), key=lambda entry: (not self._fault(entry.event), -entry.clock)):
            if fault := self._fault(last.event):
                return RequiredGate(gate, False, fault, self._command_for(gate, results), last.run, last.position)
            return RequiredGate(gate, True, "passed on this code", None, last.run, last.position)
        return RequiredGate(gate, False, self._why_none(gate, pin), self._command_for(gate, results))

    def findings(self) -> list[StandingFinding]:
        """The gravest first."""
        # What tasks said is costly to read, and can only excuse a shortcut.
        if not any(self._shortcuts_on(self._recent.unexcused_trails)):
            return []
        accepted = {**self._trailers(), **auditing.acceptances(self._journal)}
        found: dict[str, StandingFinding] = {}
        for each in self._shortcuts_on(self._recent.trails):
            name, entry = finding_id(each.finding, each.subject), each.step.entry
            path, line = (each.piece.path, each.piece.line or None) if each.piece else (None, None)
            about = (each.finding, each.severity, each.message, tuple(each.details), path, line, entry and entry.run)
            if name not in found or each.severity == "error" != found[name].severity:
                found[name] = StandingFinding(name, *about, accepted.get(name))
        return sorted(found.values(), key=lambda each: SEVERITIES.index(each.severity))

    def _resolved(self, revision: str) -> str:
        sha = git.git_text(
            self._folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )
        if sha is None or not self._project.in_git:
            raise BadInput(f"git has no commit {revision}", hint="in a shallow clone, fetch it first")
        return sha

    # The gates

    def _on_this_code(self, results: list[Entry[GateEvaluated]]) -> list[Entry[GateEvaluated]]:
        """A file that has since turned out to be a report was part of the tree's hash at the time."""
        states = [*dict.fromkeys(entry.event.code for entry in reversed(results) if entry.event.code)]
        same = {state for state in states if state.tree and state.tree == self.state.tree}
        if self._reports:
            same |= {
                state for state in states[:_STATES_RECALLED] if state not in same and self._changed_since(state) == []
            }
        return [entry for entry in results if entry.event.code in same]

    def _fault(self, result: GateEvaluated) -> str | None:
        """Why a result that started on this code does not prove it. `ruff check --fix` passes on what it leaves."""
        if result.evidence != "witnessed":
            return f"is {result.status} by a report, and `gate run` did not see it run"
        if result.status != "PASS":
            return f"is {result.status} on this code{f' ({result.message})' if result.message else ''}"
        left = result.execution and result.execution.code_after
        changed = self._changed_since(left) if left else None
        files = self._reader.now.files if self._reader else {}
        if rewritten := [path for path in changed or () if path in files and is_source(path)]:
            return f"passed only on other code: {some(rewritten)} changed as it ran"
        return None

    def _changed_since(self, state: CodeState) -> list[str] | None:
        if self._reader is None or (files := self._reader.files_of(state)) is None:
            return None
        return sorted(map(snapshot.readable, differing(files, self._reader.now.files)))

    def _why_none(self, gate: str, pin: PinnedGate | None) -> str:
        if self._reader is None:
            why = "" if self._project.in_git else "; outside a repository, begin with `git init`"
            return f"cannot be tied to this code, because git cannot read the project{why}"
        if (entry := self._recent.last_of(gate)) is None:
            return "has no result" if self._journal.exists else "has no result, because nothing is recorded yet"
        last = entry.event
        if last.evidence == "claimed":
            return f"is only claimed to be {last.status}"
        if last.code is None:
            return "was seen only by a hook or outside git, which does not say on what code"
        if pin and not _is_pinned(last, pin):
            return f"last ran otherwise than {FILE_NAME} pins it"
        changed = self._changed_since(last.code)
        left = last.execution and last.execution.code_after
        if changed and left and left.tree == self.state.tree:
            advice = "" if all(map(is_source, changed)) else "; add what it only writes to .gitignore"
            return f"changed {some(changed)} as it ran{advice}"
        return f"last ran on other code{f': {some(changed)} changed since' if changed else ''}"

    def _command_for(self, gate: str, results: list[Entry[GateEvaluated]]) -> str:
        words = f"batonlog gate run {shlex.quote(gate)}"
        if histories.needs_a_task(self._journal, RecordGate(GateReport.parse({"gate": gate}))):
            words = f"batonlog task start recheck && {words}"
        if (pin := self.pinned.get(gate)) is None:
            # A command that came in a bundle is somebody else's text, and an agent runs what it is advised to.
            origin = self._journal.store.origin() if results else None
            own = (entry.event for entry in reversed(results) if entry.origin == origin)
            ran = next((result for result in own if result.execution and result.code), None)
            reports = "".join(f" --from {shlex.quote(report.path)}" for report in ran.reports[:1]) if ran else ""
            return f"{words}{reports} -- {ran.execution.command if ran and ran.execution else 'COMMAND'}"
        if self._base is None or pinned_in(self._folder).get(gate) == pin:
            return words
        return f"{words}{''.join(f' --from {shlex.quote(each)}' for each in pin.reports)} -- {shlex.join(pin.command)}"

    # The findings

    def _shortcuts_on(self, trails: Trails) -> Iterator[Shortcut]:
        found = (each for steps in self._steps_here(trails) for each in shortcuts_in(steps))
        return (each for each in found if each.finding in _BLOCKING)

    def _steps_here(self, trails: Trails) -> Iterator[list[CodeStep]]:
        """Each series of changes and gate results that led to this code."""
        if self._reader is None:
            return
        stops = sorted(trails.stops.values(), key=attrgetter("entry.order"))
        results = self._on_this_code(self._recent.results)
        trees = {self.state.tree, *(entry.event.code.tree for entry in results if entry.event.code)}
        here = [stop for stop in stops if stop.code.tree in trees]
        followed: set[str] = set()
        for end in reversed(here):
            if end.entry.id not in followed:
                steps = trails.steps_to(end)
                followed.update(stop.entry.id for stop in trails.line_to(end))
                yield steps
        passes = [stop.step._replace(changes=(), files=(), is_foreign=True) for stop in here if stop.step.seen]
        for end in (end for end in trails.ends() if end.entry.id not in followed and end.code.tree):
            steps = trails.steps_to(end)
            if _leaves_a_doubt(steps) and self._has_taken_in(end):
                yield [*steps, self._step_from(self._reader, Earlier(end.code, trails.uncommitted_at(end))), *passes]
        if self._base:
            yield [self._step_from_base(self._reader, stops)]

    def _has_taken_in(self, end: Stop) -> bool:
        """Whether the work of another branch, worktree or store is part of this code."""
        commit, edits = end.code.commit, snapshot.edits_of(end.code)
        if self._reader is None or edits is None or merge_base(self._folder, commit, self.state.commit) != commit:
            return False
        files = self._reader.now.files
        others = {path: version for path, version in edits.items() if files.get(path, GONE) != version}
        if not others:
            return True
        since = git.git_text(
            self._folder, *git.LOG, "--raw", "--no-abbrev", "--format=", f"{commit}..{self.state.commit}"
        )
        return all(version and version.rpartition(" ")[2] in (since or "") for version in others.values())

    def _step_from(self, reader: CodeReader, earlier: Earlier) -> CodeStep:
        before = reader.recall(earlier)
        paths = sorted(differing(before, reader.now.files))
        return CodeStep(reader.changes(before, reader.now.files, paths), files=paths, is_foreign=True)

    def _step_from_base(self, reader: CodeReader, stops: list[Stop]) -> CodeStep:
        """Since the two parted, so that a test which the base has gained meanwhile is not lost."""
        fork = merge_base(self._folder, self._base, self.state.commit) or self._base
        before, after = reader.commit(fork) or {}, reader.now.files
        paths = differing(before, after)
        step = CodeStep(reader.changes(before, after, filter(may_hold_tests, paths)))
        if not shortcuts_in([step]):
            return step
        own = {fork, *(sha for sha, _, _ in self._commits)}
        said = [*(message for *_, message in self._commits), *(stop.said for stop in stops if stop.code.commit in own)]
        rest = reader.changes(before, after, (path for path in paths if not may_hold_tests(path)))
        return CodeStep([*step.changes, *rest], said=_TRAILER.sub("", "\n\n".join(dict.fromkeys(said))))

    @cached_property
    def _commits(self) -> list[tuple[str, str, str]]:
        """Those that the base lacks, as (hash, author, message)."""
        if not (self._base and self.state.commit):
            return []
        log = git.git_text(self._folder, *git.LOG, "-z", "--format=%H%n%an%n%B", f"{self._base}..{self.state.commit}")
        rows = (f"{row}\n\n".split("\n", 2) for row in (log or "").split("\0") if row)
        return [(sha, author, message) for sha, author, message in rows]

    def _trailers(self) -> dict[str, Acceptance]:
        return {
            name.lower(): Acceptance(f"{author} in commit {sha[:7]}", reason.strip())
            for sha, author, message in self._commits
            for name, reason in _TRAILER.findall(message)
        }


def _is_pinned(result: GateEvaluated, pin: PinnedGate) -> bool:
    is_same = result.execution is not None and result.execution.command == shlex.join(pin.command)
    is_whole = bool(result.reports or not pin.reports) or result.status != "PASS"
    return is_same and is_whole and "folder" not in (result.reading or {})


def _leaves_a_doubt(steps: list[CodeStep]) -> bool:
    """Whether they end with a gate failing, or took a shortcut."""
    last = {step.seen.result.gate: step.seen for step in steps if step.seen}
    return any(seen.has_failed for seen in last.values()) or bool(shortcuts_in(steps))
