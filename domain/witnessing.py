"""What a command that has ended shows about gates. `outcomes_of` answers for `gate run`, hooks and transcripts alike.

When in doubt a command proves nothing: a pass that nobody saw is worse than a result that is missed.
"""

import re

from batonlog.domain.gate_commands import ANY, GateCommand, gate_command, gate_of_script, is_launcher
from batonlog.domain.runners import (
    RUNNERS,
    Runner,
    RunnerSummary,
    failed_scripts,
    launcher_succeeded,
    plain_text,
    runner_of,
    summaries_in,
)
from batonlog.domain.shell_lines import ShellCommand, begins_with, commands_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Status = Literal["PASS", "WARN", "FAIL"]
    End = Literal["start", "end"]

_GATES = ("tests", "lint", "types", "format")
_BUILDING = r"(?i)^(?:build|compile|package)(?!.*test)"
"""A gate of such a name is not meant to run tests."""
_UNKNOWN = ["?"]
_STOPPED = (124, 129, 130, 137, 143)
"""The statuses of a command that was timed out or signalled, and so never got to the end of its output."""
_MOST_NAMES = 200
_LONGEST_NAME = 500
_FOLDER_CHANGES = ("cd", "pushd", "Set-Location", "Push-Location")
_PREPARATIONS = (*_FOLDER_CHANGES, "source", ".", "export", "unset", "set", "echo", "printf", "true", ":")
_DISPLAYS = ("head", "tail", "cat", "tee")
_SHOW_FILES = ("cat", "head", "tail", "sed", "grep", "rg", "gh")
_NEVER_STARTED = (
    r"(?im)^(?:(?:(?:\S*/)?(?:ba|da|z)?sh|\(eval\)):.*(?:cd:|not found|no such file|permission denied).*"
    r"|(?:Set-Location|Push-Location|OpenError):.*|.* is not recognized as a name of a cmdlet.*\n.*"
    r"|\S*python[\d.]*: No module named \w+|make: \*\*\* No rule to make target .\w+'\.  Stop\.)\s*\Z"
    r"|^npm (?:error|ERR!) Missing script"
)
_SHORTENED = r"\[\d+ (?:characters|lines) truncated\] \.\.\.|…\d+ (?:tokens|chars) truncated…"
"""What Claude Code and Codex leave where they cut an output."""
_HIDDEN = "its exit status is hidden, and its output does not say that it passed"
_NO_TESTS = "no test ran"


class ShownGate:
    def __init__(self, gate: str, status: "Status", message: str | None = None) -> None:
        self.gate, self.status, self.message = gate, status, message
        """WARN means that the command proves nothing, and the message says why."""
        self.counts: dict[str, int] | None = None
        """`passed`, `failed` and `skipped`, only if they are known to be those of a whole run."""
        self.failing: list[str] = []
        """As the runner names them. There may have been more."""
        self.is_alone = False
        """Whether the line did nothing else that takes time."""
        self.may_have_failed = False
        """For a WARN: whether the line's failure could be this gate's."""

    def as_report(self) -> dict[str, object]:
        """The fields of a `GateReport`, which is too slow for a hook to load."""
        checks = [{"name": name, "outcome": "failed"} for name in self.failing]
        return {
            "gate": self.gate,
            "status": self.status,
            "message": self.message,
            "counts": self.counts,
            "checks": checks,
        }


def outcomes_of(
    line: str,
    output: str,
    exit_status: int | None,
    *,
    lacks: "End | None" = None,
    gate: str | None = None,
    powershell: bool = False,
) -> list[ShownGate]:
    """One for each gate that a line of shell ran, and none if it is no test or linter.

    `exit_status` is None if it is not known, and `lacks` names the part of a long output that the caller did not keep.
    With `gate`, the whole line is that gate, whatever it runs, and there is exactly one outcome.
    """
    commands = commands_in(line.replace("\\", "/") if powershell else line)
    # PowerShell reports the status of the last program that ran, even if a later one was not found.
    if powershell and sum(command.words[0] not in _FOLDER_CHANGES for command in commands) > 1:
        exit_status = None
    steps = [(command, found) for command in commands if (found := gate_command(command.words))]
    if any(c.words[0] not in ("git", *_PREPARATIONS) and not c.is_filter for c in commands):
        # What a commit's hooks print cannot be told from the output of another program.
        steps = [(command, found) for command, found in steps if found.words[0] != "git"]
    if gate and re.search(_BUILDING, gate):
        steps = [_as_one_step(line, commands, gate)]
    elif gate and not steps:
        steps = [_as_one_step(line, commands, ANY)]
    if not steps:
        return []
    ending = _EndedLine(commands, steps, output, exit_status, lacks)
    named = list(dict.fromkeys(name for _, found in steps for name in found.gates))
    if gate:
        return [_as_one_outcome(gate, [ending.outcome(name) for name in named], exit_status)]
    unnamed = [ending.outcome(name, among=ANY) for name in _GATES if ANY in named and name not in named]
    return [*(ending.outcome(name) for name in named if name != ANY), *(o for o in unnamed if o.status != "WARN")]


def _as_one_step(line: str, commands: list[ShellCommand], gate: str) -> tuple[ShellCommand, GateCommand]:
    """Which of unknown commands is the check cannot be told, so only the likes of `| tail` and `|| true` hide it."""
    whole = ShellCommand(_UNKNOWN, shows_status=True, filters=[], repeats=False)
    if working := [each for each in commands[:-1] if each.words[0] not in _PREPARATIONS and not each.is_filter]:
        last = commands[-1]
        is_display = last.is_filter and last.words[0] in _DISPLAYS
        is_excuse = last.words in (["true"], [":"], ["exit", "0"]) or (
            last.words[0] == "echo" and "||" in line and not last.shows_status
        )
        whole.filters = working[-1].filters
        whole.shows_status = working[-1].shows_status or not (is_display or is_excuse)
    return whole, GateCommand(_UNKNOWN, [gate])


def _as_one_outcome(gate: str, outcomes: list[ShownGate], exit_status: int | None) -> ShownGate:
    worst = min(outcomes, key=lambda outcome: ("FAIL", "WARN", "PASS").index(outcome.status))
    whole = ShownGate(gate, worst.status, worst.message)
    if exit_status and not (worst.message == _NO_TESTS and worst.is_alone):
        whole.status, whole.message = "FAIL", f"the command exited {exit_status}"
    counted = [outcome.counts for outcome in outcomes if outcome.counts]
    whole.counts = counted[0] if len(counted) == 1 else None
    whole.failing = list(dict.fromkeys(name for outcome in outcomes for name in outcome.failing))
    return whole


class _GateStep:
    """A command that runs a gate, and what its filters let through."""

    def __init__(self, command: ShellCommand, found: GateCommand, output: str, lacks: "End | None") -> None:
        self.command, self.gates, self.checks_nothing = command, found.gates, found.checks_nothing
        self.shows_status = command.shows_status and not found.hides_status
        self.runner = runner_of(*found.words)
        """None for a launcher, which may start any."""
        self.line_pickers = [words for words in command.filters if not words or words[0] not in _DISPLAYS]
        """The filters, such as `grep`, that may drop a line from anywhere in the output."""
        # Agents' tools trim the blank lines around an output, which `grep` and the like seldom leave.
        length = output.strip().count("\n") + (1 if self.line_pickers else 3)
        cuts = [words[0] for words in command.filters if words[:1] in (["head"], ["tail"]) and _cuts(words, length)]
        self.lacks_start, self.lacks_end = lacks == "start" or "tail" in cuts, lacks == "end" or "head" in cuts

    def would_show_failure(self, runner: Runner, text: str) -> bool:
        """`go test | grep ok` shows passes, whatever else happened."""
        if self.command.file or (self.lacks_end and (runner.alarm or runner.fault_is_last or self.runner is None)):
            return False
        if self.lacks_start and runner.alarm_is_first and "\n\n" not in text.strip():
            return False
        return not runner.alarm or all(_lets_through(words, runner.alarm) for words in self.line_pickers)


class _EndedLine:
    """A line of shell that has ended."""

    def __init__(
        self,
        commands: list[ShellCommand],
        steps: list[tuple[ShellCommand, GateCommand]],
        output: str,
        exit_status: int | None,
        lacks: "End | None",
    ) -> None:
        text = plain_text(output)
        commands = [] if steps[0][0].words is _UNKNOWN else commands
        for command in commands:  # What the line itself prints is no runner's word.
            if command.words[0] in ("echo", "printf"):
                text = text.replace("\n" + command.words[-1].removesuffix("\\n") + "\n", "\n\n")
        if "truncated" in text and (marks := list(re.finditer(_SHORTENED, text))):
            lacks = lacks or ("start" if text[marks[-1].end() :].strip() else "end")
        lacks = "end" if exit_status in _STOPPED else lacks
        self._text, self._status = text, exit_status
        self._found: dict[object, list[RunnerSummary]] = {}
        self._steps = [_GateStep(command, found, output, lacks) for command, found in steps]
        self._others = [c for c in commands if c.words[0] not in _PREPARATIONS and c not in dict(steps)]
        self._shows_files = any(c.words[0] in _SHOW_FILES and not (c.is_filter or c.file) for c in self._others)

    def outcome(self, gate: str, *, among: str | None = None) -> ShownGate:
        """`among` picks the commands, where they do not name the gate. Then only a summary of that gate counts."""
        steps = [step for step in self._steps if (among or gate) in step.gates and not step.checks_nothing]
        if not steps:
            return ShownGate(gate, "WARN", "with these options, the command checks nothing")
        has_exited_0 = self._status == 0 and all(step.shows_status for step in steps)
        summaries = self._summaries(gate, steps, has_exited_0=has_exited_0)
        if among:
            summaries = [each for each in summaries if each.runner.gate == gate and (each.is_stated or each.names)]
        status, message = self._verdict(gate, steps, summaries, is_named=not among)
        outcome = ShownGate(gate, status, message)
        outcome.counts = self._counts(steps, summaries)
        names = (name for summary in summaries if summary.has_failed for name in summary.names)
        outcome.failing = list(dict.fromkeys(name for name in names if len(name) <= _LONGEST_NAME))[:_MOST_NAMES]
        outcome.is_alone = not among and self._is_alone(gate)
        is_undecided = status == "WARN" and message != _NO_TESTS and not among
        outcome.may_have_failed = bool(is_undecided and self._status and any(step.shows_status for step in steps))
        return outcome

    def _summaries(self, gate: str, steps: list[_GateStep], *, has_exited_0: bool) -> list[RunnerSummary]:
        seen = [step for step in steps if not step.command.file]
        is_launched = any(step.runner is None for step in seen)
        taken = {name for step in self._steps for name in step.gates} - {gate}
        own = {step.runner for step in seen}
        runners = tuple(r for r in RUNNERS if r in own or (is_launched and r.gate not in taken))
        is_one = len(steps) == 1 and not (steps[0].command.repeats or self._shows_files)
        is_one &= not (steps[0].line_pickers and (is_launched or any(runner.in_parts for runner in runners)))
        if (question := (runners, is_launched, is_one)) not in self._found:  # `make check` asks it for each gate.
            self._found[question] = summaries_in(self._text, [*runners], is_launched=is_launched, is_one_command=is_one)
        found = self._found[question]
        if has_exited_0:  # Only a summary overrules the status, and not one that may come from a file.
            return [
                summary for summary in found if summary.is_stated and not (self._shows_files and summary.has_failed)
            ]
        return found

    def _verdict(
        self, gate: str, steps: list[_GateStep], summaries: list[RunnerSummary], *, is_named: bool
    ) -> tuple["Status", str | None]:
        is_mine = is_named and self._status and all(step.shows_status for step in steps) and self._is_cause(gate)
        exited = f"the command exited {self._status}"
        if any(summary.has_failed for summary in summaries):
            return "FAIL", exited if is_mine else "its output shows a failure"
        if gate in (*_GATES, ANY) and self._ran_nothing(gate, steps, summaries):
            return "WARN", _NO_TESTS if gate in ("tests", ANY) else "no file was checked"
        if self._status and re.search(_NEVER_STARTED, self._text[-1000:]):
            return "WARN", "the command could not start"
        if is_mine:
            return "FAIL", exited
        unproven = [step for step in steps if not (is_named and step.shows_status and self._status == 0)]
        launched = [step for step in unproven if step.runner is None]
        if launched and (scripts := {gate_of_script(name) for name in failed_scripts(self._text)}):
            if gate in scripts or (is_named and self._is_only_launcher(gate)):
                return "FAIL", "its output says that the script failed"
            if None in scripts or not is_named:
                return "WARN", "a script failed, which may not be this gate's"
        if self._status and any(step.shows_status for step in steps) and not self._went_on_after(steps[-1]):
            return "WARN", f"{exited}, which may not be this gate's result"
        is_only = is_named and len(launched) == 1 and self._is_only_launcher(gate)
        if is_only and launcher_succeeded(self._text) and (not summaries or any(s.has_passed for s in summaries)):
            unproven.remove(launched[0])
        return ("PASS", None) if self._are_vouched_for(gate, steps, unproven, summaries) else ("WARN", _HIDDEN)

    def _ran_nothing(self, gate: str, steps: list[_GateStep], summaries: list[RunnerSummary]) -> bool:
        """Where a run comes in parts, the tests may be in one that was cut, and a failed run has another cause."""
        tests = [summary for summary in summaries if summary.runner.gate == "tests"]
        own = tests if gate in ("tests", ANY) and tests else summaries
        if not own or any(summary.has_passed for summary in own) or len(own) < len(steps):
            return False
        in_parts = any(summary.runner.in_parts or summary.is_one_task for summary in own)
        has_skipped = any(summary.counts and summary.counts["skipped"] for summary in own)
        is_cut = any(step.lacks_start or step.lacks_end or step.line_pickers for step in steps)
        return not (in_parts and is_cut) and not (self._status and (in_parts or has_skipped))

    def _are_vouched_for(
        self, gate: str, steps: list[_GateStep], unproven: list[_GateStep], summaries: list[RunnerSummary]
    ) -> bool:
        """Whether each command whose status is unknown has a passing summary of its own."""
        left = [s for s in summaries if s.has_passed and (gate != "tests" or s.runner.gate == gate)]
        for step in sorted(steps, key=lambda step: (step.runner is None, step.runner is None and step not in unproven)):
            own = next((summary for summary in left if step.runner in (None, summary.runner)), None)
            has_exited_0 = step.shows_status and self._status == 0
            if step in unproven and not (own and (has_exited_0 or step.would_show_failure(own.runner, self._text))):
                return False
            left = [summary for summary in left if summary is not own]
        return True

    def _counts(self, steps: list[_GateStep], summaries: list[RunnerSummary]) -> dict[str, int] | None:
        """Two commands may have run the same tests, so theirs are not added up."""
        tests = [s for s in summaries if s.runner.gate == "tests" and s.is_stated]
        step, counted = steps[0], [summary.counts for summary in tests if summary.counts]
        if not counted or len(steps) > 1 or step.command.repeats or (self._shows_files and len(tests) > 1):
            return None
        if any(not summary.counts and (summary.has_passed or summary.has_failed) for summary in tests):
            return None
        is_several = len(tests) > 1 or any(s.runner.in_parts or s.is_one_task for s in tests)
        lost_lines = (step.lacks_end or step.line_pickers) and (tests[0].runner.alarm or step.runner is None)
        if lost_lines or (is_several and (step.lacks_start or step.lacks_end or step.line_pickers)):
            return None
        if any(summary.may_have_peers for summary in tests) or not step.would_show_failure(tests[0].runner, self._text):
            return None
        return {outcome: sum(counts[outcome] for counts in counted) for outcome in counted[0]}

    def _is_cause(self, gate: str) -> bool:
        """Whether nothing but this gate could have made the line fail."""
        deciding = [c for c in self._others if c.shows_status and not begins_with(c.words, "tail,cat,tee")]
        return not deciding and all(step.gates == [gate] for step in self._steps if step.command.shows_status)

    def _is_alone(self, gate: str) -> bool:
        return all(other.is_filter for other in self._others) and all(step.gates == [gate] for step in self._steps)

    def _is_only_launcher(self, gate: str) -> bool:
        is_other = any(is_launcher(other.words) for other in self._others)
        return not is_other and all(step.gates == [gate] for step in self._steps if step.runner is None)

    def _went_on_after(self, step: _GateStep) -> bool:
        """In `ruff check && pytest`, a word from pytest shows that ruff exited 0."""
        later = [each for each in self._steps[self._steps.index(step) + 1 :] if each.command.shows_status]
        return any(self._summaries(each.gates[0], [each], has_exited_0=False) for each in later)


def _cuts(words: list[str], length: int) -> bool:
    """Whether `head` or `tail` may have left lines out of an output of this length."""
    limit = re.fullmatch(r"(?:-n ?|--lines[= ]|-)(\d{1,9})(?: [^-].*)?|([^-].*)?", " ".join(words[1:]))
    return limit is None or length >= int(limit[1] or 10)


def _lets_through(words: list[str], line: str) -> bool:
    if not begins_with(words, "grep,egrep,rg"):
        return False
    flags = "".join(word for word in words[1:] if re.fullmatch(r"-[A-Za-z]+\d*", word))
    patterns = "|".join(word for word in words[1:] if not (re.fullmatch(r"--?[A-Za-z][\w=-]*|\d+", word)))
    parts = [part for alternative in patterns.split("|") if (part := alternative.strip("^$\\()"))]
    matches = any(part in line or ("i" in flags and part.lower() in line.lower()) for part in parts)
    return "m" not in flags and (not re.search("(?i)fail|error", patterns) if "v" in flags else matches)
