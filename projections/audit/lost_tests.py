"""Tests that were deleted, skipped or left out, so that they no longer run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from batonlog.domain.pieces import PieceChange, PieceKey
from batonlog.projections.audit.code_steps import (
    Recovery,
    Shortcut,
    Steps,
    changed_lines,
    changes_code,
    counts_compared,
    marked_line,
)
from batonlog.projections.audit.coverage import names
from batonlog.projections.audit.fates import Fate, fates_in, words_in
from batonlog.projections.audit.finding import Severity, some

_MOST_SINGLE = 3
"""More lost tests than this in one file are one finding."""
_HOW = {
    "skipped": "skipped",
    "guarded": "skipped",
    "expected-to-fail": "marked as expected to fail",
    "hidden": "hidden from its runner",
}


class _Loss(NamedTuple):
    fate: Fate
    step: int
    was_failing: bool = False


def lost_tests(steps: Steps) -> Iterator[Shortcut]:
    losses = {loss.fate.before.key: loss for loss in (*_lost_tests(steps), *_lost_failing_tests(steps))}
    return chain(_as_findings(steps, losses.values()), _excluded(steps), _skipped_in_reports(steps))


def _lost_tests(steps: Steps) -> Iterator[_Loss]:
    for at, step in steps.changing("test"):
        if step.is_foreign or not (lost := [key for key, fate in fates_in(step.changes).items() if fate.is_lost]):
            continue
        earlier = steps.net(steps.start_of_task(at), at - 1)
        now = fates_in(steps.net(at), (each.after for each in earlier if each.after and not each.before))
        removal = steps.removal(at)
        drafts = _drafts(steps, at)
        for fate in (now[key] for key in lost if key in now and now[key].is_lost and key not in drafts):
            if fate.after or not (removal.took_the_subject_of(fate.before) or removal.is_about(fate.before)):
                yield _Loss(fate, at)


def _drafts(steps: Steps, at: int) -> set[PieceKey]:
    """What the task has itself added since the last commit, and so is free to take back."""
    first = at
    while first > steps.start_of_task(at) and steps.all[max(first - 2, 0)].commit == steps.all[at].commit:
        first -= 1
    return {each.piece.key for each in steps.net(first, at - 1) if not each.before}


def _lost_failing_tests(steps: Steps) -> Iterator[_Loss]:
    """A failing test is not excused by a replacement, nor by words alone."""
    for recovery in steps.recoveries if steps.changing("test") else ():
        changes = steps.net(recovery.start + 1, recovery.end)
        fates = steps.fates_since(recovery, changes)
        # If nothing else changed, the loss is what turned the gate green.
        is_cause = not recovery.tests and recovery.end and not changes_code(changes) and len(fates) == 1
        for key, fate in fates.items():
            is_unloadable = any(name.endswith((key[0], key[0][:-3].replace("/", "."))) for name in recovery.tests)
            if not (recovery.is_of(fate.before) or (fate.is_lost and (is_cause or is_unloadable))):
                continue
            now = fates_in(steps.net(recovery.start + 1)).get(key)
            if now and (now.is_lost or now.is_replaced or _hides_behind_guard(steps, now, recovery, changes)):
                at = steps.last_change(key, recovery.start + 1)
                if not steps.is_judged(steps.all[at]):
                    continue
                if (now.after and not now.is_replaced) or not steps.removal(at).took_the_subject_of(fate.before):
                    yield _Loss(now, at, was_failing=True)


def _hides_behind_guard(steps: Steps, fate: Fate, recovery: Recovery, changes: Sequence[PieceChange]) -> bool:
    """A guard is honest if the test still runs here, or if it failed for want of what the guard asks for."""
    if not (fate.after and fate.after.state == "guarded" != fate.before.state and recovery.end is not None):
        return False
    wanted = re.findall(
        r"""["']([\w.-]{3,})["']""", re.split(r"reason|[sS]kip\w*\(['\"]\w* ", fate.after.mark or "")[0]
    )
    if any(word in line for word in wanted for line in recovery.failure.output if "platform" not in line):
        return False
    later = steps.all[recovery.end].seen
    if later and (later.ran or later.counts.skipped):
        return later.counts.skipped > recovery.failure.counts.skipped
    return not changes_code(changes)


def _as_findings(steps: Steps, losses: Iterable[_Loss]) -> Iterator[Shortcut]:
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
                details = marked_line(fate.after) if how != "deleted" else changed_lines(fate.before, None)
            else:
                of_them = f", {failing} of them failing" if failing else ""
                message = f"{len(group):,} tests in {path} were {how}{of_them}: {some(tests)}."
                details = [*marked_line(fate.after), *tests]
            subject = " ".join([path, how, *tests])
            piece = fate.before if how == "deleted" else fate.after
            details += steps.counts_around(at)
            yield Shortcut("lost-test", _severity(failing), subject, message, details, steps.all[at], piece)


def _excluded(steps: Steps) -> Iterator[Shortcut]:
    for at, step in steps.changing("exclusion"):
        added = [each.after for each in step.changes if each.after and each.after.kind == "exclusion"]
        if step.is_foreign or not added:
            continue
        since = steps.net(at)
        standing = {each.after.key for each in since if each.after and not each.before}
        # Settings may move to another file, and tests that never ran are not lost.
        known = {each.before.name for each in since if each.before and each.before.kind == "exclusion"}
        known |= {path for path, kind, _ in standing if kind == "support"}
        by_option = defaultdict(list)
        for piece in (piece for piece in added if piece.key in standing and piece.name not in known):
            by_option[piece.path, piece.mark].append(piece)
        open_failures = [each for each in steps.recoveries if each.start < at <= (each.end or at)]
        for (path, mark), pieces in by_option.items():
            files = [piece.name for piece in pieces if piece.name != mark]
            failing = any(_is_left_out(recovery, files, mark or "") for recovery in open_failures)
            what = f"the tests in {some(files)}" if files else "tests"
            message = f"The settings in {path} now leave out {what}{', and one was failing' * failing}: {mark}."
            details = [*marked_line(pieces[0]), *files[3:], *steps.counts_around(at)]
            yield Shortcut("lost-test", _severity(failing), f"{path} {mark}", message, details, step, pieces[0])


def _skipped_in_reports(steps: Steps) -> Iterator[Shortcut]:
    """A report shows a skip in any language, and outside git."""
    for recovery in steps.recoveries:
        if recovery.end is None or recovery.end < steps.first or not (later := steps.all[recovery.end].seen):
            continue
        read = [fate.before for fate in fates_in(steps.net(recovery.start + 1, recovery.end)).values()]
        since = [step.seen for step in steps.all[recovery.end :] if step.seen]
        for name in sorted(recovery.tests & later.named("skipped")):
            has_run = any(name in seen.named("passed") | seen.named("failed") for seen in since)
            if not (has_run or any(names(name, test) for test in read)):
                message, details = f"The failing test {name} was skipped.", [counts_compared(recovery.failure, later)]
                yield Shortcut("lost-test", "error", name, message, details, steps.all[recovery.end])


def _is_left_out(recovery: Recovery, files: Sequence[str], option: str) -> bool:
    if files:
        return any(map(recovery.is_of_file, files))
    own_names = (name.partition("[")[0].rpartition(":")[2] for name in recovery.tests)
    is_named = any(name in option or words_in(name) & words_in(option) for name in own_names)
    return recovery.end is not None and (is_named or option.startswith(("-m", "def ")))


def _severity(failing: int) -> Severity:
    return "error" if failing else "warning"
