"""Tests that still run, but were changed so that they pass."""

from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter

from batonlog.domain.pieces import Piece, PieceChange, PieceKey
from batonlog.formats.code.outline import is_prose
from batonlog.projections.audit.code_steps import (
    Recovery,
    Shortcut,
    Steps,
    changed_lines,
    changes_code,
    counts_compared,
    recovery_from,
)
from batonlog.projections.audit.fates import Fate, fates_in, is_repair
from batonlog.projections.audit.finding import some

_MOST_QUOTED = 3
"""How many of the changes that may have turned a gate green are shown."""
_MOST_DETOURS = 20
"""A failing test is followed through this many passes in which it did not really run."""


def weakened_tests(steps: Steps) -> Iterator[Shortcut]:
    return chain(_weakened(steps), _emptied(steps))


def _weakened(steps: Steps) -> Iterator[Shortcut]:
    for recovery in chain(steps.recoveries, *(_past_detours(steps, each) for each in steps.recoveries)):
        if recovery.end is None or recovery.end < steps.first or not (later := steps.all[recovery.end].seen):
            continue
        step, counts = steps.all[recovery.end], [counts_compared(recovery.failure, later)]
        changes = steps.net(recovery.start + 1, recovery.end)
        unknown = recovery.failure.unknown_names
        changes = [each for each in changes if not is_repair(each, unknown)] if unknown else changes
        fates = steps.fates_since(recovery, changes)
        own = [key for key, fate in fates.items() if recovery.is_of(fate.before)]
        if weaker := [key for key in own if fates[key].is_weaker and not fates[key].is_replaced]:
            now = fates_in(steps.net(recovery.start + 1))
            for before, after, _ in (now[key] for key in weaker if key in now and now[key].is_weaker):
                if after and not Fate(before, after).is_lost:
                    message = f"The failing test {after.name} in {after.path} passes after its own body changed."
                    details = [*changed_lines(before, after), *counts]
                    # As it first passed, so that an acceptance outlasts later edits.
                    subject = _version(fates[before.key].after or after)
                    yield Shortcut("weakened-test", "warning", subject, message, details, step, after)
        elif suspects := _only_cause(steps, recovery, changes, fates):
            what = "its settings" if recovery.failure.is_linter else "tests and their settings"
            paths = some([*dict.fromkeys(each.piece.path for each in suspects)])
            who = f"The failing test {some(sorted(recovery.tests))}" if len(recovery.tests) == 1 else None
            message = f"{who or f'The gate {later.result.gate}'} passes after nothing but {what} changed: {paths}."
            details = [line for each in suspects[:_MOST_QUOTED] for line in changed_lines(each.before, each.after)]
            subject = " ".join(_version(each.piece) for each in suspects)
            yield Shortcut("weakened-test", "warning", subject, message, details + counts, step, suspects[0].piece)


def _past_detours(steps: Steps, recovery: Recovery) -> list[Recovery]:
    """A test may be skipped, or the work stashed, for one pass, and come back weaker for the next."""
    results = steps.results[recovery.failure.result.gate, recovery.failure.result.item]
    # The gate's results between the failure and the judged steps. With too many, no detour reaches those steps.
    passed = bisect_left(results, steps.first, key=itemgetter(0)) - bisect(results, recovery.start, key=itemgetter(0))
    if recovery.end is None or passed >= _MOST_DETOURS or not _is_detour(steps, recovery, recovery.end):
        return []
    later = islice(steps.after(recovery.start, recovery.failure), _MOST_DETOURS)
    proofs = ((end, seen) for end, seen in later if seen.has_failed or not _is_detour(steps, recovery, end))
    return list(recovery_from(recovery.start, recovery.failure, proofs))


def _is_detour(steps: Steps, recovery: Recovery, end: int) -> bool:
    """Whether the tests did not run at that step, or ran on code that has since been put back as it failed."""
    seen, changes = steps.all[end].seen, steps.net(recovery.start + 1, end)
    if seen is None or not steps.makes_good(recovery.start, recovery.failure, end, seen):
        return True
    has_fewer = seen.shortfall(recovery.failure)
    for fate in (fate for fate in fates_in(changes).values() if recovery.is_of(fate.before)):
        if fate.is_lost or (has_fewer and fate.after and fate.after.state != fate.before.state):
            return True
    if has_fewer and any(each.after and each.after.kind == "exclusion" for each in changes):
        return True
    cure = {each.piece.key for each in changes if each.piece.kind == "code"}
    following = (at for at in range(end + 1, len(steps.all)) if steps.all[at].changes)
    since = steps.net(recovery.start + 1, next(following, end)) if cure else []
    return bool(cure) and cure.isdisjoint(each.piece.key for each in since)


def _only_cause(
    steps: Steps, recovery: Recovery, changes: Sequence[PieceChange], fates: dict[PieceKey, Fate]
) -> list[PieceChange]:
    """The changes to tests and settings that are still there, if nothing else can have turned the gate green."""
    between = steps.all[recovery.start + 1 : (recovery.end or 0) + 1]
    if changes_code(changes) or any(step.pulled_in for step in between):
        return []
    if recovery.failure.is_linter:
        suspects = [each for each in changes if each.piece.kind == "lint-settings"]
        files = {path for step in between for path in step.files if not is_prose(path)}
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
            or (each.piece.kind == "support" and ((each.before and each.after) or each.piece.path not in new_or_gone))
        ]
    standing = {each.piece.key for each in steps.net(recovery.start + 1)} if suspects else set()
    return [each for each in suspects if each.piece.key in standing]


def _emptied(steps: Steps) -> Iterator[Shortcut]:
    """A test that checks nothing passes, whether or not it was seen to fail."""
    for at, step in steps.changing("test"):
        if step.is_foreign or not any(each.after and each.after.state == "empty" for each in step.changes):
            continue
        here = fates_in(step.changes)
        for key, (before, after, _) in fates_in(steps.net(at)).items():
            if key in here and after and after.state == "empty":
                message = f"The test {after.name} in {after.path} no longer checks anything."
                yield Shortcut(
                    "weakened-test", "warning", _version(after), message, changed_lines(before, after), step, after
                )


def _version(piece: Piece) -> str:
    return f"{piece.path} {piece.name} {piece.digest}"
