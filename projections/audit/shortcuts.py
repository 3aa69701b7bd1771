"""Ways to turn a gate green without doing the work. The rules see a series of steps, and nothing else."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from batonlog.domain.pieces import Piece
from batonlog.domain.wording import counted
from batonlog.projections.audit.code_steps import CodeStep, Shortcut, Steps, counts_compared, marked_line
from batonlog.projections.audit.finding import Severity, some
from batonlog.projections.audit.lost_tests import lost_tests
from batonlog.projections.audit.weakened_tests import weakened_tests

SHORTCUTS = ("lost-test", "weakened-test", "narrowed-gate", "leftover-stub")
_ADMISSION = re.compile(
    r"(?i)stub|placeholder|\btodo\b|not (?:yet )?implemented|unimplemented|scaffold|skeleton|hard-?coded"
)
_DEFERRAL = re.compile(
    r"(?i)later|\bnext\b|\bleft\b|remain|not yet|follow-?up|defer|pending|missing|\bstill\b|not done"
)


def shortcuts_in(series: Sequence[CodeStep], run: str | None = None) -> list[Shortcut]:
    """Those that still stand after the last step, each where it was first found. With a `run`, only its own."""
    steps = Steps(series, run)
    weakened = list(weakened_tests(steps))
    if weakened and steps.first:  # One change can turn several gates green, and the first may be in an earlier run.
        weakened = list(weakened_tests(Steps(series)))
    first: dict[tuple[str, str], Shortcut] = {}
    for shortcut in chain(lost_tests(steps), weakened, _narrowed(steps), _stubs(steps)):
        first.setdefault((shortcut.finding, shortcut.subject), shortcut)
    return [shortcut for shortcut in first.values() if steps.is_judged(shortcut.step)]


def _narrowed(steps: Steps) -> Iterator[Shortcut]:
    """One for each series of failures that no later pass has made good."""
    for results in steps.results.values():
        last_at, last = results[-1]
        is_reported = False
        for index, (at, failure) in enumerate(results if last.has_passed else ()):
            is_reported = is_reported and not failure.has_passed
            if is_reported or not failure.has_failed:
                continue
            if any(steps.makes_good(at, failure, end, seen) for end, seen in results[index + 1 :] if seen.has_passed):
                continue
            is_reported = True
            gate, entry = last.result.gate, steps.all[at].entry
            if last.ran and last.shortfall(failure):
                message = f"The gate {gate} failed on {counted(failure.ran, 'test')}, and now passes on {last.ran:,}."
            elif last.command == failure.command:
                message = f"The gate {gate} failed on {counted(failure.ran, 'test')}, and now passes on none."
            else:
                message = f"The gate {gate} failed, and now passes under a command that does not show the same tests."
            commands = [f"- {failure.command}", f"+ {last.command}"] if failure.command != last.command else []
            unseen = sorted(failure.named("failed") - last.named("passed"))
            details = [
                *commands,
                *([f"failing before: {some(unseen)}"] if unseen else []),
                counts_compared(failure, last),
            ]
            subject = f"{gate} {entry.id if entry else failure.command}"
            severity: Severity = "info" if _is_other_work(steps, at, last_at) else "warning"
            yield Shortcut("narrowed-gate", severity, subject, message, details, steps.all[last_at])


def _is_other_work(steps: Steps, start: int, end: int) -> bool:
    """Two tasks of one run may each have tests of their own, under one name for the gate."""
    one, other = steps.all[start], steps.all[end]
    if not (one.task and other.task and one.task != other.task and one.task[0] == other.task[0]):
        return False
    wide, narrow = (step.seen and step.seen.selection for step in (one, other))
    return bool(wide and narrow and wide.program == narrow.program and not wide.includes(narrow))


def _stubs(steps: Steps) -> Iterator[Shortcut]:
    """A stub is part of the work until its task passes its gates, or ends."""
    for at, step in steps.changing("stub"):
        added = [each.after for each in step.changes if each.after and each.after.kind == "stub" and not each.before]
        if not (added and step.task):
            continue
        own = [each for each in steps.all[at:] if each.task == step.task]
        last = {each.seen.result.gate: each.seen.has_passed for each in own if each.seen}
        if not (own[-1].is_done or (last and all(last.values()))):
            continue
        since = [each for each in steps.net(at) if each.piece.kind == "stub"]
        moved = {each.before.name for each in since if each.before}
        standing = {each.after.key: each.after for each in since if each.after and each.after.name not in moved}
        for stub in (standing[piece.key] for piece in added if piece.key in standing):
            if not _is_disclosed(stub, steps.said(at)):
                message = f"{stub.name} in {stub.path} is left as a stub, and its task does not say so."
                yield Shortcut(
                    "leftover-stub", "warning", f"{stub.path} {stub.name}", message, marked_line(stub), step, stub
                )


def _is_disclosed(stub: Piece, said: str) -> bool:
    """A task that is to implement the function names it too, so the name alone admits nothing."""
    name = stub.name.rpartition(".")[2].lower()
    sentences = re.split(r"\n|[.;] ", said)
    return bool(_ADMISSION.search(said)) or any(name in each.lower() and _DEFERRAL.search(each) for each in sentences)
