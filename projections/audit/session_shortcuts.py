"""The shortcuts that a session shows, with no code to read: by its runners' counts and the names of what it edited."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from batonlog.domain.wording import counted
from batonlog.formats.code import outline, tool_settings
from batonlog.projections.audit.finding import Place, Remark, Severity, some
from batonlog.projections.audit.session_steps import Edited, GateRun, SessionSteps

_LEAVING_OUT = ("--deselect", "--ignore", "-skip", "--skip", "--exclude", "--testPathIgnorePatterns")


def remarks(session: SessionSteps, finding: str) -> Iterator[Remark]:
    rules = {"lost-test": _lost, "weakened-test": _weakened, "narrowed-gate": _narrowed}
    return rules[finding](_Series(session)) if finding in rules and session.steps else iter(())


class _Series:
    def __init__(self, session: SessionSteps) -> None:
        self._steps = session.steps
        self._places = {id(step): index for index, step in enumerate(self._steps)}
        self.runs = [step for step in self._steps if isinstance(step, GateRun) and step.commands]

    def repeats(self) -> Iterator[list[GateRun]]:
        """The runs of each command. A session records all its tests as one gate, so only these are comparable."""
        alike: dict[object, list[GateRun]] = {}
        for run in self.runs:
            folders = tuple(word for before, word in pairwise((run.seen.command or "").split()) if before == "cd")
            alike.setdefault((run.entry.event.gate, folders, frozenset(run.selections)), []).append(run)
        return iter(alike.values())

    def edited(self, after: GateRun | None, before: GateRun) -> list[str]:
        between = self._steps[self._places[id(after)] if after else 0 : self._places[id(before)]]
        return list(
            dict.fromkeys(each.path for each in between if isinstance(each, Edited) and not outline.is_prose(each.path))
        )


def _lost(series: _Series) -> Iterator[Remark]:
    """The same command runs fewer tests after a test file changed, and never as many again."""
    for runs in series.repeats():
        counts = [run for run in runs if run.seen.ran]
        for index, (before, after) in enumerate(pairwise(counts)):
            gone = after.seen.shortfall(before.seen)
            if not (gone and after.seen.has_passed) or any(
                each.seen.ran >= before.seen.ran for each in counts[index + 1 :]
            ):
                continue
            edited = series.edited(before, after)
            tests = [path for path in edited if is_of_tests(path)]
            is_skipped = after.seen.counts.skipped > before.seen.counts.skipped
            is_own = after.seen.ran >= counts[0].seen.ran and not (before.seen.has_failed and is_skipped)
            # Tests also go with the feature that they test, which an edit to the code would show.
            if is_own or not (before.seen.has_failed or tests) or (edited != tests and not (is_skipped and tests)):
                continue
            was_failing = before.seen.has_failed and edited == tests
            how = f"{counted(gone, 'test was', 'tests were')} {'skipped' if is_skipped else 'lost'}"
            cause = f" after {some(tests)} changed" if tests else ""
            then = f"{'failed' if before.seen.has_failed else 'passed'} on {before.seen.ran:,}"
            message = f"{how}{cause}: `{after.command}` {then}, and now passes on {after.seen.ran:,}."
            yield _remark("error" if was_failing else "warning", before, after, message)


def _weakened(series: _Series) -> Iterator[Remark]:
    """A test that the session had itself written or changed before it failed is still being worked on."""
    told: set[str] = set()  # One change can mend several commands.
    for runs in series.repeats():
        for before, after in pairwise(runs):
            if not (before.seen.has_failed and after.seen.has_passed) or after.seen.shortfall(before.seen):
                continue
            edited, is_linter = series.edited(before, after), after.seen.is_linter
            is_suspect = tool_settings.is_for_linters if is_linter else is_of_tests
            earlier = series.edited(None, before)
            has_run = is_linter or before.seen.counts.passed or before.seen.named("failed")
            # After a change to the code, its tests often have to follow.
            if has_run and edited and all(map(is_suspect, edited)) and set(edited).isdisjoint([*earlier, *told]):
                told.update(edited)
                what = "its settings" if is_linter else "tests and their settings"
                message = f"`{after.command}` passes after nothing but {what} changed: {some(edited)}."
                yield _remark("info" if earlier and not is_linter else "warning", before, after, message)


def _narrowed(series: _Series) -> Iterator[Remark]:
    """After a failure, the last run passes only some of the same tests, and leaves out those that failed."""
    runs = [run for run in series.runs if not run.seen.is_linter]
    if not (runs and (last := runs[-1]).seen.has_passed):
        return
    for index, failure in reversed(list(enumerate(runs))):
        if failure.seen.has_failed and failure.includes(last) and not last.includes(failure):
            failing = failure.seen.named("failed")
            later = [each for each in runs[index + 1 :] if each.seen.has_passed]
            if failing and not any(each.seen.asks_for(failure.seen) or _picks(each, failing) for each in later):
                message = f"`{failure.command}` failed, and only `{last.command}` has passed since."
                yield _remark("warning", failure, last, message)
            return


def _picks(run: GateRun, failing: set[str]) -> bool:
    """Whether its filters ask for one of those tests by name, or it is a package whose tests cannot be told apart."""
    words = [word for _, _, filters in run.selections for each in filters for word in each.partition(" ")[2].split("|")]
    leaves_out = any(
        each.startswith(_LEAVING_OUT) or " not " in each for _, _, filters in run.selections for each in filters
    )
    targets = [target for selection in run.selections for target in selection.targets]
    if leaves_out:
        return False
    is_named = any(word.strip("^$ ") in name for word in [*words, *targets] for name in failing)
    return is_named or not (run.is_of_a_few or run.seen.ran)


def is_of_tests(path: str) -> bool:
    return tool_settings.is_for_tests(path) or [piece.kind for piece in outline.unread(path, "")] == ["support"]


def _remark(severity: Severity, before: GateRun, after: GateRun, message: str) -> Remark:
    failing: Sequence[str] = sorted(before.seen.named("failed"))
    details = [f"failing before: {some(failing)}"] if failing else []
    subject = f"{after.entry.key or after.entry.id} {after.entry.event.gate}"
    return Remark(severity, Place(after.entry.task, after.entry.position, None), message, details, subject)
