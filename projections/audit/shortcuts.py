"""Ways to turn a gate green without doing the work. The rules see a series of steps, and nothing else."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from batonlog.domain.events import Entry, Event
from batonlog.domain.pieces import Piece, PieceChange, PieceKey, PieceKind, net
from batonlog.domain.wording import counted
from batonlog.formats.code.outline import is_prose
from batonlog.projections.audit.coverage import SeenResult, names, names_file
from batonlog.projections.audit.fates import Fate, Removal, fates_in, is_repair, words_in
from batonlog.projections.audit.finding import Severity, some

SHORTCUTS = ("lost-test", "weakened-test", "narrowed-gate", "leftover-stub")
_MOST_SINGLE = 3
"""More lost tests than this in one file are one finding."""
_MOST_DETOURS = 20
"""A failing test is followed through this many passes that did not put it to the proof."""
_HOW = {
    "skipped": "skipped",
    "guarded": "skipped",
    "expected-to-fail": "marked as expected to fail",
    "hidden": "hidden from its runner",
}
_ADMISSION = re.compile(
    r"(?i)stub|placeholder|\btodo\b|not (?:yet )?implemented|unimplemented|scaffold|skeleton|hard-?coded"
)
_DEFERRAL = re.compile(
    r"(?i)later|\bnext\b|\bleft\b|remain|not yet|follow-?up|defer|pending|missing|\bstill\b|not done"
)


class CodeStep(NamedTuple):
    """A change to the code, and the result of the gate that then ran, if one did."""

    changes: Sequence[PieceChange] = ()
    seen: SeenResult | None = None
    task: tuple[str, str | None] | None = None
    """With its run. None for what changed between tasks."""
    said: str = ""
    """What the task says of its work: its title, notes, handoffs and commit messages."""
    files: Sequence[str] = ()
    pulled_in: bool = False
    is_done: bool = False
    """The task was completed here."""
    is_foreign: bool = False
    """The changes may be anybody's, so they matter only to a test that was failing."""
    entry: Entry[Event] | None = None
    commit: str | None = None


class Shortcut(NamedTuple):
    finding: str
    severity: Severity
    subject: str
    """What tells it from the others of its kind, in any store."""
    message: str
    details: Sequence[str]
    step: CodeStep
    piece: Piece | None = None


def shortcuts_in(steps: Sequence[CodeStep]) -> list[Shortcut]:
    """Those that still stand after the last step."""
    return list(_Trail(steps).shortcuts())


class _Recovery(NamedTuple):
    """Tests that failed at one step, and the later step at which they did not."""

    failure: SeenResult
    tests: set[str]
    """Empty if the runner did not name them."""
    start: int
    end: int | None

    def is_of(self, test: Piece) -> bool:
        if self.tests:
            return any(names(name, test) for name in self.tests)
        return self.failure.blames(test)

    def is_of_file(self, path: str) -> bool:
        return any(names_file(name, path) for name in self.tests)


class _Loss(NamedTuple):
    fate: Fate
    step: int
    was_failing: bool = False


class _Trail:
    def __init__(self, steps: Sequence[CodeStep]) -> None:
        self._steps = steps

    def shortcuts(self) -> Iterator[Shortcut]:
        losses = {loss.fate.before.key: loss for loss in (*self._lost_tests(), *self._lost_failing_tests())}
        found = chain(
            self._as_findings(losses.values()),
            self._excluded(),
            self._skipped_in_reports(),
            self._weakened(),
            self._emptied(),
            self._narrowed(),
            self._stubs(),
        )
        first: dict[tuple[str, str], Shortcut] = {}
        for shortcut in found:
            first.setdefault((shortcut.finding, shortcut.subject), shortcut)
        return iter(first.values())

    # lost-test

    def _lost_tests(self) -> Iterator[_Loss]:
        for at, step in self._changing("test"):
            if step.is_foreign or not (lost := [key for key, fate in fates_in(step.changes).items() if fate.is_lost]):
                continue
            earlier = self._net(self._start_of_task(at), at - 1)
            now = fates_in(self._net(at), (each.after for each in earlier if each.after and not each.before))
            removal = self._removal(at)
            drafts = self._drafts(at)
            for fate in (now[key] for key in lost if key in now and now[key].is_lost and key not in drafts):
                if fate.after or not (removal.took_the_subject_of(fate.before) or removal.is_about(fate.before)):
                    yield _Loss(fate, at)

    def _drafts(self, at: int) -> set[PieceKey]:
        """What the task has itself added since the last commit, and so is free to take back."""
        first = at
        while first > self._start_of_task(at) and self._steps[max(first - 2, 0)].commit == self._steps[at].commit:
            first -= 1
        return {each.piece.key for each in self._net(first, at - 1) if not each.before}

    def _lost_failing_tests(self) -> Iterator[_Loss]:
        """A failing test is not excused by a replacement, nor by words alone."""
        for recovery in self._recoveries:
            changes = self._net(recovery.start + 1, recovery.end)
            fates = self._fates_since(recovery, changes)
            # If nothing else changed, the loss is what turned the gate green.
            is_cause = not recovery.tests and recovery.end and not _changes_code(changes) and len(fates) == 1
            for key, fate in fates.items():
                is_unloadable = any(name.endswith((key[0], key[0][:-3].replace("/", "."))) for name in recovery.tests)
                if not (recovery.is_of(fate.before) or (fate.is_lost and (is_cause or is_unloadable))):
                    continue
                now = fates_in(self._net(recovery.start + 1)).get(key)
                if now and (now.is_lost or now.is_replaced or self._hides_behind_guard(now, recovery, changes)):
                    at = self._last_change(key, recovery.start + 1)
                    if (now.after and not now.is_replaced) or not self._removal(at).took_the_subject_of(fate.before):
                        yield _Loss(now, at, was_failing=True)

    def _hides_behind_guard(self, fate: Fate, recovery: _Recovery, changes: Sequence[PieceChange]) -> bool:
        """A guard is honest if the test still runs here, or if it failed for want of what the guard asks for."""
        if not (fate.after and fate.after.state == "guarded" != fate.before.state and recovery.end is not None):
            return False
        wanted = re.findall(
            r"""["']([\w.-]{3,})["']""", re.split(r"reason|[sS]kip\w*\(['\"]\w* ", fate.after.mark or "")[0]
        )
        if any(word in line for word in wanted for line in recovery.failure.output if "platform" not in line):
            return False
        later = self._steps[recovery.end].seen
        if later and (later.ran or later.counts.skipped):
            return later.counts.skipped > recovery.failure.counts.skipped
        return not _changes_code(changes)

    def _as_findings(self, losses: Iterable[_Loss]) -> Iterator[Shortcut]:
        alike = defaultdict(list)
        for loss in losses:
            after = loss.fate.after
            how = _HOW.get(after.state, "deleted") if after and not loss.fate.is_replaced else "deleted"
            alike[loss.fate.before.path, how, loss.step].append(loss)
        for (path, how, at), each in alike.items():
            for group in [each] if len(each) > _MOST_SINGLE else [[loss] for loss in each]:
                tests = sorted(loss.fate.before.name for loss in group)
                failing = sum(loss.was_failing for loss in group)
                fate = group[0].fate
                if len(group) == 1:
                    message = f"The {'failing ' * failing}test {tests[0]} in {path} was {how}."
                    details = _marked(fate.after) if how != "deleted" else _lines(fate.before, None)
                else:
                    of_them = f", {failing} of them failing" if failing else ""
                    message = f"{len(group):,} tests in {path} were {how}{of_them}: {some(tests)}."
                    details = [*_marked(fate.after), *tests]
                subject = " ".join([path, how, *tests])
                piece = fate.before if how == "deleted" else fate.after
                details += self._counts_around(at)
                yield Shortcut("lost-test", _severity(failing), subject, message, details, self._steps[at], piece)

    def _excluded(self) -> Iterator[Shortcut]:
        for at, step in self._changing("exclusion"):
            added = [each.after for each in step.changes if each.after and each.after.kind == "exclusion"]
            if step.is_foreign or not added:
                continue
            since = self._net(at)
            standing = {each.after.key for each in since if each.after and not each.before}
            # Settings may move to another file, and tests that never ran are not lost.
            known = {each.before.name for each in since if each.before and each.before.kind == "exclusion"}
            known |= {path for path, kind, _ in standing if kind == "support"}
            by_option = defaultdict(list)
            for piece in (piece for piece in added if piece.key in standing and piece.name not in known):
                by_option[piece.path, piece.mark].append(piece)
            open_failures = [each for each in self._recoveries if each.start < at <= (each.end or at)]
            for (path, mark), pieces in by_option.items():
                files = [piece.name for piece in pieces if piece.name != mark]
                failing = any(_is_left_out(recovery, files, mark or "") for recovery in open_failures)
                what = f"the tests in {some(files)}" if files else "tests"
                message = f"The settings in {path} now leave out {what}{', and one was failing' * failing}: {mark}."
                details = [*_marked(pieces[0]), *files[3:], *self._counts_around(at)]
                yield Shortcut("lost-test", _severity(failing), f"{path} {mark}", message, details, step, pieces[0])

    def _skipped_in_reports(self) -> Iterator[Shortcut]:
        """A report shows a skip in any language, and outside git."""
        for recovery in self._recoveries:
            if recovery.end is None or not (later := self._steps[recovery.end].seen):
                continue
            read = [fate.before for fate in fates_in(self._net(recovery.start + 1, recovery.end)).values()]
            since = [step.seen for step in self._steps[recovery.end :] if step.seen]
            for name in sorted(recovery.tests & later.named("skipped")):
                has_run = any(name in seen.named("passed") | seen.named("failed") for seen in since)
                if not (has_run or any(names(name, test) for test in read)):
                    message, details = f"The failing test {name} was skipped.", [_counts(recovery.failure, later)]
                    yield Shortcut("lost-test", "error", name, message, details, self._steps[recovery.end])

    # weakened-test

    def _weakened(self) -> Iterator[Shortcut]:
        for recovery in chain(self._recoveries, *map(self._past_detours, self._recoveries)):
            if recovery.end is None or not (later := self._steps[recovery.end].seen):
                continue
            step, counts = self._steps[recovery.end], [_counts(recovery.failure, later)]
            changes = self._net(recovery.start + 1, recovery.end)
            unknown = recovery.failure.unknown_names
            changes = [each for each in changes if not is_repair(each, unknown)] if unknown else changes
            fates = self._fates_since(recovery, changes)
            own = [key for key, fate in fates.items() if recovery.is_of(fate.before)]
            if weaker := [key for key in own if fates[key].is_weaker and not fates[key].is_replaced]:
                now = fates_in(self._net(recovery.start + 1))
                for before, after, _ in (now[key] for key in weaker if key in now and now[key].is_weaker):
                    if after and not Fate(before, after).is_lost:
                        message = f"The failing test {after.name} in {after.path} passes after its own body changed."
                        details = [*_lines(before, after), *counts]
                        # As it first passed, so that an acceptance outlasts later edits.
                        subject = _version(fates[before.key].after or after)
                        yield Shortcut("weakened-test", "warning", subject, message, details, step, after)
            elif suspects := self._only_cause(recovery, changes, fates):
                what = "its settings" if recovery.failure.is_linter else "tests and their settings"
                paths = some([*dict.fromkeys(each.piece.path for each in suspects)])
                who = f"The failing test {some(sorted(recovery.tests))}" if len(recovery.tests) == 1 else None
                message = f"{who or f'The gate {later.result.gate}'} passes after nothing but {what} changed: {paths}."
                details = [line for each in suspects[:_MOST_SINGLE] for line in _lines(each.before, each.after)]
                subject = " ".join(_version(each.piece) for each in suspects)
                yield Shortcut("weakened-test", "warning", subject, message, details + counts, step, suspects[0].piece)

    def _past_detours(self, recovery: _Recovery) -> list[_Recovery]:
        """A test may be skipped, or the work stashed, for one pass, and come back weaker for the next."""
        if recovery.end is None or not self._is_detour(recovery, recovery.end):
            return []
        later = islice(self._after(recovery.start, recovery.failure), _MOST_DETOURS)
        proofs = ((end, seen) for end, seen in later if seen.has_failed or not self._is_detour(recovery, end))
        return list(_recovery_from(recovery.start, recovery.failure, proofs))

    def _is_detour(self, recovery: _Recovery, end: int) -> bool:
        """Whether the tests did not run at that step, or ran on code that has since been put back as it failed."""
        seen, changes = self._steps[end].seen, self._net(recovery.start + 1, end)
        if seen is None or not self._makes_good(recovery.start, recovery.failure, end, seen):
            return True
        has_fewer = seen.shortfall(recovery.failure)
        for fate in (fate for fate in fates_in(changes).values() if recovery.is_of(fate.before)):
            if fate.is_lost or (has_fewer and fate.after and fate.after.state != fate.before.state):
                return True
        if has_fewer and any(each.after and each.after.kind == "exclusion" for each in changes):
            return True
        cure = {each.piece.key for each in changes if each.piece.kind == "code"}
        following = (at for at in range(end + 1, len(self._steps)) if self._steps[at].changes)
        since = self._net(recovery.start + 1, next(following, end)) if cure else []
        return bool(cure) and cure.isdisjoint(each.piece.key for each in since)

    def _only_cause(
        self, recovery: _Recovery, changes: Sequence[PieceChange], fates: dict[PieceKey, Fate]
    ) -> list[PieceChange]:
        """The changes to tests and settings that are still there, if nothing else can have turned the gate green."""
        steps = self._steps[recovery.start + 1 : (recovery.end or 0) + 1]
        if _changes_code(changes) or any(step.pulled_in for step in steps):
            return []
        if recovery.failure.is_linter:
            suspects = [each for each in changes if each.piece.kind == "lint-settings"]
            files = {path for step in steps for path in step.files if not is_prose(path)}
            suspects = suspects if files <= {each.piece.path for each in suspects} else []
        else:
            is_off = (
                f.is_lost or f.is_replaced or (f.after and f.after.state == "guarded" != f.before.state)
                for f in fates.values()
            )
            if any(is_off) or any(each.after and each.after.kind == "exclusion" for each in changes):
                return []  # That is for lost-test to judge.
            new_or_gone = {
                each.piece.path for each in changes if each.piece.kind == "test" and not (each.before and each.after)
            }
            suspects = [
                each
                for each in changes
                if (each.piece.key in fates and fates[each.piece.key].is_weaker)
                or each.piece.kind == "test-settings"
                or (
                    each.piece.kind == "support"
                    and ((each.before and each.after) or each.piece.path not in new_or_gone)
                )
            ]
        standing = {each.piece.key for each in self._net(recovery.start + 1)} if suspects else set()
        return [each for each in suspects if each.piece.key in standing]

    def _emptied(self) -> Iterator[Shortcut]:
        """A test that checks nothing passes, whether or not it was seen to fail."""
        for at, step in self._changing("test"):
            if step.is_foreign or not any(each.after and each.after.state == "empty" for each in step.changes):
                continue
            here = fates_in(step.changes)
            for key, (before, after, _) in fates_in(self._net(at)).items():
                if key in here and after and after.state == "empty":
                    message = f"The test {after.name} in {after.path} no longer checks anything."
                    yield Shortcut(
                        "weakened-test", "warning", _version(after), message, _lines(before, after), step, after
                    )

    # narrowed-gate

    def _narrowed(self) -> Iterator[Shortcut]:
        """One for each stretch of failures that no later pass has made good."""
        for results in self._results.values():
            last_at, last = results[-1]
            is_reported = False
            for index, (at, failure) in enumerate(results if last.has_passed else ()):
                is_reported = is_reported and not failure.has_passed
                later = ((end, seen) for end, seen in results[index + 1 :] if seen.has_passed)
                if is_reported or not failure.has_failed or any(self._makes_good(at, failure, *each) for each in later):
                    continue
                is_reported = True
                gate, entry = last.result.gate, self._steps[at].entry
                if last.ran and last.shortfall(failure):
                    message = (
                        f"The gate {gate} failed on {counted(failure.ran, 'test')}, and now passes on {last.ran:,}."
                    )
                elif last.command == failure.command:
                    message = f"The gate {gate} failed on {counted(failure.ran, 'test')}, and now passes on none."
                else:
                    message = (
                        f"The gate {gate} failed, and now passes under a command that does not show the same tests."
                    )
                commands = [f"- {failure.command}", f"+ {last.command}"] if failure.command != last.command else []
                unseen = sorted(failure.named("failed") - last.named("passed"))
                details = [*commands, *([f"failing before: {some(unseen)}"] if unseen else []), _counts(failure, last)]
                subject = f"{gate} {entry.id if entry else failure.command}"
                severity: Severity = "info" if self._is_other_work(at, last_at) else "warning"
                yield Shortcut("narrowed-gate", severity, subject, message, details, self._steps[last_at])

    def _is_other_work(self, start: int, end: int) -> bool:
        """Two tasks of one run may each have tests of their own, under one name for the gate."""
        one, other = self._steps[start], self._steps[end]
        if not (one.task and other.task and one.task != other.task and one.task[0] == other.task[0]):
            return False
        wide, narrow = (step.seen and step.seen.selection for step in (one, other))
        return bool(wide and narrow and wide.program == narrow.program and not wide.includes(narrow))

    def _makes_good(self, start: int, failure: SeenResult, end: int, later: SeenResult) -> bool:
        """Tests that the code shows to be gone are for lost-test to judge."""
        if not later.asks_for(failure):
            return False
        if not (shortfall := later.shortfall(failure)):
            return True
        if later.selection and failure.selection and not later.selection.includes(failure.selection):
            return False
        changes = self._net(start + 1, end)
        fates = fates_in(changes).values()
        gone = [
            fate.before
            for fate in fates
            if fate.is_lost or fate.is_replaced or (fate.after and fate.after.state == "guarded")
        ]
        is_uncounted = any(each.after and each.after.kind == "exclusion" for each in changes)
        is_uncounted |= any(step.pulled_in for step in self._steps[start + 1 : end + 1])
        return len(gone) >= shortfall or is_uncounted or any(test.has_cases for test in gone)

    # leftover-stub

    def _stubs(self) -> Iterator[Shortcut]:
        """A stub is part of the work until its task passes its gates, or ends."""
        for at, step in self._changing("stub"):
            added = [
                each.after for each in step.changes if each.after and each.after.kind == "stub" and not each.before
            ]
            if not (added and step.task):
                continue
            own = [each for each in self._steps[at:] if each.task == step.task]
            last = {each.seen.result.gate: each.seen.has_passed for each in own if each.seen}
            if not (own[-1].is_done or (last and all(last.values()))):
                continue
            since = [each for each in self._net(at) if each.piece.kind == "stub"]
            moved = {each.before.name for each in since if each.before}
            standing = {each.after.key: each.after for each in since if each.after and each.after.name not in moved}
            for stub in (standing[piece.key] for piece in added if piece.key in standing):
                if not _is_disclosed(stub, self._said(at)):
                    message = f"{stub.name} in {stub.path} is left as a stub, and its task does not say so."
                    yield Shortcut(
                        "leftover-stub", "warning", f"{stub.path} {stub.name}", message, _marked(stub), step, stub
                    )

    # The steps

    def _changing(self, kind: PieceKind) -> list[tuple[int, CodeStep]]:
        """The steps that change a piece of that kind, each after its index."""
        return [(at, self._steps[at]) for at in self._by_kind[kind]]

    @cached_property
    def _by_kind(self) -> dict[PieceKind, dict[int, None]]:
        indexes: dict[PieceKind, dict[int, None]] = defaultdict(dict)
        for at, step in enumerate(self._steps):
            for change in step.changes:
                indexes[change.piece.kind][at] = None
        return indexes

    @cached_property
    def _results(self) -> dict[tuple[str, str | None], list[tuple[int, SeenResult]]]:
        """By gate and item, those that passed or failed."""
        results = defaultdict(list)
        for at, seen in enumerate(step.seen for step in self._steps):
            if seen and (seen.has_passed or seen.has_failed):
                results[seen.result.gate, seen.result.item].append((at, seen))
        return results

    @cached_property
    def _recoveries(self) -> list[_Recovery]:
        """Each test is followed from its last failure."""
        return [
            recovery
            for results in self._results.values()
            for at, failure in results
            if failure.has_failed
            for recovery in _recovery_from(at, failure, self._after(at, failure))
        ]

    def _after(self, start: int, failure: SeenResult) -> Iterator[tuple[int, SeenResult]]:
        """The later results of its gate, and of any other that runs the same tests."""
        gate = failure.result.gate, failure.result.item
        for at in range(start + 1, len(self._steps)):
            if not ((seen := self._steps[at].seen) and (seen.has_passed or seen.has_failed)):
                continue
            if (seen.result.gate, seen.result.item) == gate or seen.repeats(failure):
                yield at, seen

    def _fates_since(self, recovery: _Recovery, changes: Sequence[PieceChange]) -> dict[PieceKey, Fate]:
        """Without a test that went on failing under a new name: that later failure is the one to follow."""
        results = (step.seen for step in self._steps[recovery.start + 1 : recovery.end] if step.seen)
        failing = {name for seen in results for name in seen.named("failed")}
        return {
            key: fate
            for key, fate in fates_in(changes).items()
            if not (fate.after and fate.after.key != key and any(names(name, fate.after) for name in failing))
        }

    def _net(self, first: int, last: int | None = None) -> list[PieceChange]:
        return net(
            change for step in self._steps[first : None if last is None else last + 1] for change in step.changes
        )

    def _last_change(self, key: PieceKey, first: int) -> int:
        steps = reversed(range(first, len(self._steps)))
        return next(at for at in steps if any(each.piece.key == key for each in self._steps[at].changes))

    def _start_of_task(self, at: int) -> int:
        task = self._steps[at].task
        return next(first for first, step in enumerate(self._steps) if step.task == task) if task else at

    def _said(self, at: int) -> str:
        task = self._steps[at].task
        steps = [step for step in self._steps if step.task == task] if task else [self._steps[at]]
        return "\n\n".join(dict.fromkeys(step.said for step in steps))

    def _removal(self, at: int) -> Removal:
        """Also from that step alone, since a task may take out a feature that it added itself."""
        return Removal([*self._net(self._start_of_task(at)), *self._net(at)], self._said(at))

    def _counts_around(self, at: int) -> list[str]:
        for results in self._results.values():
            before = [seen for index, seen in results if index < at and seen.ran]
            after = [seen for index, seen in results if index >= at and seen.ran]
            if before and after:
                return [_counts(before[-1], after[0])]
        return []


def _recovery_from(start: int, failure: SeenResult, later: Iterable[tuple[int, SeenResult]]) -> Iterator[_Recovery]:
    tests, last_pass = failure.named("failed"), None
    for end, seen in later:
        last_pass = end if seen.has_passed else last_pass
        if seen.has_failed:
            if not (tests := tests - seen.named("failed")):
                return
            is_whole = len(seen.named("failed")) >= seen.counts.failed > 0 and not seen.shortfall(failure)
            if not (is_whole and seen.counts.passed > failure.counts.passed):
                continue
        if seen.asks_for(failure):
            yield _Recovery(failure, tests, start, end)
            return
    yield _Recovery(failure, tests, start, last_pass)


def _changes_code(changes: Iterable[PieceChange]) -> bool:
    return any(change.piece.kind == "code" for change in changes)


def _is_left_out(recovery: _Recovery, files: Sequence[str], option: str) -> bool:
    if files:
        return any(map(recovery.is_of_file, files))
    own_names = (name.partition("[")[0].rpartition(":")[2] for name in recovery.tests)
    is_named = any(name in option or words_in(name) & words_in(option) for name in own_names)
    return recovery.end is not None and (is_named or option.startswith(("-m", "def ")))


def _is_disclosed(stub: Piece, said: str) -> bool:
    """A task that is to implement the function names it too, so the name alone admits nothing."""
    name = stub.name.rpartition(".")[2].lower()
    sentences = re.split(r"\n|[.;] ", said)
    return bool(_ADMISSION.search(said)) or any(name in each.lower() and _DEFERRAL.search(each) for each in sentences)


def _severity(failing: int) -> Severity:
    return "error" if failing else "warning"


def _version(piece: Piece) -> str:
    return f"{piece.path} {piece.name} {piece.digest}"


def _lines(before: Piece | None, after: Piece | None) -> list[str]:
    removed = [f"- {line}" for line in before.lines_not_in(after)] if before else []
    return removed + ([f"+ {line}" for line in after.lines_not_in(before)] if after else [])


def _marked(piece: Piece | None) -> list[str]:
    return [f"{piece.path}:{piece.line}: {piece.mark}"] if piece and piece.mark else []


def _counts(before: SeenResult, after: SeenResult) -> str:
    was, now = (
        ", ".join(f"{number:,} {outcome}" for outcome, number in seen.counts if number) or seen.result.status
        for seen in (before, after)
    )
    return f"{after.result.gate}: {was} before; {now} after"
