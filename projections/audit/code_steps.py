"""What the rules about shortcuts see: a series of changes to the code, and the results of the gates between them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from batonlog.domain.events import Entry, Event
from batonlog.domain.pieces import Piece, PieceChange, PieceKey, PieceKind, net
from batonlog.projections.audit.coverage import SeenResult, names, names_file
from batonlog.projections.audit.fates import Fate, Removal, fates_in
from batonlog.projections.audit.finding import Severity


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


class Recovery(NamedTuple):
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


class Steps:
    """A step is known by its index."""

    def __init__(self, steps: Sequence[CodeStep], run: str | None = None) -> None:
        """With a `run`, the steps of other runs are only background: a rule need not look for what it finds in them."""
        self.all, self._run = steps, run
        self.first = next((at for at, step in enumerate(steps) if self.is_judged(step)), len(steps))
        """The first that is judged."""
        self._nets: dict[tuple[int, int | None], list[PieceChange]] = {}

    def is_judged(self, step: CodeStep) -> bool:
        return self._run is None or (step.entry is not None and step.entry.run == self._run)

    def changing(self, kind: PieceKind) -> list[tuple[int, CodeStep]]:
        """The judged steps that change a piece of that kind, each after its index."""
        return [(at, self.all[at]) for at in self._by_kind[kind]]

    @cached_property
    def _by_kind(self) -> dict[PieceKind, dict[int, None]]:
        indexes: dict[PieceKind, dict[int, None]] = defaultdict(dict)
        for at, step in enumerate(self.all[self.first :], self.first):
            for change in step.changes if self.is_judged(step) else ():
                indexes[change.piece.kind][at] = None
        return indexes

    @cached_property
    def results(self) -> dict[tuple[str, str | None], list[tuple[int, SeenResult]]]:
        """By gate and item, those that passed or failed."""
        results = defaultdict(list)
        for at, seen in enumerate(step.seen for step in self.all):
            if seen and (seen.has_passed or seen.has_failed):
                results[seen.result.gate, seen.result.item].append((at, seen))
        return results

    @cached_property
    def recoveries(self) -> list[Recovery]:
        """Each test is followed from its last failure."""
        return [
            recovery
            for results in self.results.values()
            for at, failure in results
            if failure.has_failed
            for recovery in recovery_from(at, failure, self.after(at, failure))
        ]

    def after(self, start: int, failure: SeenResult) -> Iterator[tuple[int, SeenResult]]:
        """The later results of its gate, and of any other that runs the same tests."""
        gate = failure.result.gate, failure.result.item
        for at in range(start + 1, len(self.all)):
            if not ((seen := self.all[at].seen) and (seen.has_passed or seen.has_failed)):
                continue
            if (seen.result.gate, seen.result.item) == gate or seen.repeats(failure):
                yield at, seen

    def fates_since(self, recovery: Recovery, changes: Sequence[PieceChange]) -> dict[PieceKey, Fate]:
        """Without a test that went on failing under a new name: that later failure is the one to follow."""
        results = (step.seen for step in self.all[recovery.start + 1 : recovery.end] if step.seen)
        failing = {name for seen in results for name in seen.named("failed")}
        return {
            key: fate
            for key, fate in fates_in(changes).items()
            if not (fate.after and fate.after.key != key and any(names(name, fate.after) for name in failing))
        }

    def net(self, first: int, last: int | None = None) -> list[PieceChange]:
        """The changes of these steps as one, up to the last step unless another is given."""
        if (first, last) not in self._nets:
            span = self.all[first : None if last is None else last + 1]
            self._nets[first, last] = net(change for step in span for change in step.changes)
        return self._nets[first, last]

    def last_change(self, key: PieceKey, first: int) -> int:
        steps = reversed(range(first, len(self.all)))
        return next(at for at in steps if any(each.piece.key == key for each in self.all[at].changes))

    def start_of_task(self, at: int) -> int:
        task = self.all[at].task
        return next(first for first, step in enumerate(self.all) if step.task == task) if task else at

    def said(self, at: int) -> str:
        task = self.all[at].task
        steps = [step for step in self.all if step.task == task] if task else [self.all[at]]
        return "\n\n".join(dict.fromkeys(step.said for step in steps))

    def removal(self, at: int) -> Removal:
        """Also from that step alone, since a task may take out a feature that it added itself."""
        return Removal([*self.net(self.start_of_task(at)), *self.net(at)], self.said(at))

    def counts_around(self, at: int) -> list[str]:
        for results in self.results.values():
            before = [seen for index, seen in results if index < at and seen.ran]
            after = [seen for index, seen in results if index >= at and seen.ran]
            if before and after:
                return [counts_compared(before[-1], after[0])]
        return []

    def makes_good(self, start: int, failure: SeenResult, end: int, later: SeenResult) -> bool:
        """Whether the later result ran all that had failed. Tests that are gone from the code are left to lost-test."""
        if not later.asks_for(failure):
            return False
        if not (shortfall := later.shortfall(failure)):
            return True
        if later.selection and failure.selection and not later.selection.includes(failure.selection):
            return False
        changes = self.net(start + 1, end)
        fates = fates_in(changes).values()
        gone = [
            fate.before
            for fate in fates
            if fate.is_lost or fate.is_replaced or (fate.after and fate.after.state == "guarded")
        ]
        is_uncounted = any(each.after and each.after.kind == "exclusion" for each in changes)
        is_uncounted |= any(step.pulled_in for step in self.all[start + 1 : end + 1])
        return len(gone) >= shortfall or is_uncounted or any(test.has_cases for test in gone)


def recovery_from(start: int, failure: SeenResult, later: Iterable[tuple[int, SeenResult]]) -> Iterator[Recovery]:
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
            yield Recovery(failure, tests, start, end)
            return
    yield Recovery(failure, tests, start, last_pass)


def changes_code(changes: Iterable[PieceChange]) -> bool:
    return any(change.piece.kind == "code" for change in changes)


def changed_lines(before: Piece | None, after: Piece | None) -> list[str]:
    removed = [f"- {line}" for line in before.lines_not_in(after)] if before else []
    return removed + ([f"+ {line}" for line in after.lines_not_in(before)] if after else [])


def marked_line(piece: Piece | None) -> list[str]:
    return [f"{piece.path}:{piece.line}: {piece.mark}"] if piece and piece.mark else []


def counts_compared(before: SeenResult, after: SeenResult) -> str:
    was, now = (
        ", ".join(f"{number:,} {outcome}" for outcome, number in seen.counts if number) or seen.result.status
        for seen in (before, after)
    )
    return f"{after.result.gate}: {was} before; {now} after"
