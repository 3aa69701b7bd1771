"""What one result of a gate shows of another: which tests had failed, and whether it ran those again."""

import re
import shlex
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from batonlog.domain.events import GateEvaluated
from batonlog.domain.gate_commands import ANY, gate_command
from batonlog.domain.pieces import Piece
from batonlog.domain.shell_lines import commands_in

COULD_NOT_START = (126, 127)
"""How a shell exits when it cannot run the command, which says nothing about the code."""
_EVERYTHING = {".", "...", "run", "test", "check", "--"}
_FILTERS = {
    *("-k", "-m", "--deselect", "--ignore", "--ignore-glob", "-t", "--testNamePattern", "--testPathPattern", "-run"),
    *("--testPathPatterns", "--testPathIgnorePatterns", "-skip", "--skip", "--exclude", "-g", "--grep", "--filter"),
    *("--tests", "-Dtest", "--test-name-pattern", "--test-skip-pattern", "--select", "--extend-exclude", "--project"),
    *("--disable", "--disable-error-code", "--ignore-pattern", "--rule", "--shard", "--test", "--package", "-c"),
    *("--config", "--config-file"),
}
_BARE_FILTERS = {
    *("--lf", "--last-failed", "--collect-only", "--co", "-short", "--onlyChanged", "--changed", "--lib", "--doc"),
    *("--exit-zero", "--no-run", "-DskipTests", "--test-only", "--isolated", "--ignore-missing-imports", "--version"),
    *("--help", "--listTests", "--noconftest", "-u", "--update", "--updateSnapshot", "--snapshot-update"),
}
_TAKE_NO_TESTS = re.compile(
    r"-[nopWrj]|--?(?:junit|cov|out|report|test-report|tb|timeout|count|max|color|format|log|base|with).*"
)
_NOT_TESTS = re.compile(r"(?i)lint|type|format|style|ruff|mypy|tsc|clippy|vet\b")
_PASSED_LINE = re.compile(r"[✔✓√]|^\s*ok\b|\bok\s*$|\bPASS|\bPassed\b")
_NOT_FOUND = re.compile(
    r"NameError|ImportError|ModuleNotFoundError|has no attribute|unexpected keyword|fixture '\w+' not found"
    r"|is not (?:defined|a function|a constructor)|[Cc]annot find|does not provide an export|undefined: | undefined \("
    r"|unresolved import|no method named|symbol: |does not (?:exist in|contain a definition)"
)
_FILE = re.compile(r"^[\w./\\@-]+\.(?:py|[cm]?[jt]sx?)(?=$|::| [>›])")  # noqa: RUF001


class Selection(NamedTuple):
    """What a command line asks to have checked."""

    program: str
    targets: frozenset[str]
    """Files, folders and tests. None means all."""
    filters: frozenset[str]

    def takes_in(self, name: str) -> bool:
        return not self.targets or any(re.match(rf"{re.escape(target)}(?:$|[/:.\[])", name) for target in self.targets)

    def includes(self, other: "Selection") -> bool:
        has_targets = all(map(self.takes_in, other.targets)) if other.targets else not self.targets
        return self.program == other.program and self.filters <= other.filters and has_targets


@lru_cache(maxsize=1024)
def selection_of(command: str) -> Selection:
    words = [word for each in _checking(command) for word in each]
    operands, filters = [], set(re.findall(r"PYTEST_ADDOPTS=\S+|\|\|", command))
    remaining = iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        if flag in _FILTERS:
            filters.add(f"{flag} {value if equals else next(remaining, '')}")
        elif flag in _BARE_FILTERS:
            filters.add(flag)
        elif _TAKE_NO_TESTS.fullmatch(word) and not equals:
            next(remaining, None)
        elif not (word.startswith("-") or word.isdecimal()):
            operands.append(word.removeprefix("./").removesuffix("/...").rstrip("/") or ".")
    program, *targets = operands or [""]
    return Selection(program.rpartition("/")[2], frozenset(targets) - _EVERYTHING, frozenset(filters))


@lru_cache(maxsize=1024)
def _checking(command: str) -> list[list[str]]:
    """The commands of the line that check something, without what only starts them. All, if none is known to."""
    commands = [each.words for each in commands_in(command) if each.words and not each.is_filter]
    return [words for words in commands if gate_command(words)] or commands or [command.split()]


class SeenResult:
    """A result that was parsed or witnessed."""

    def __init__(self, result: GateEvaluated) -> None:
        self.result, self.counts = result, result.tally()
        self.command = result.execution.command if result.execution else None
        self.ran = 0 if self.is_linter else self.counts.passed + self.counts.failed

    @cached_property
    def has_failed(self) -> bool:
        ran = self.result.execution
        return self.result.status == "FAIL" and not (ran and ran.exit_status in COULD_NOT_START)

    @cached_property
    def has_passed(self) -> bool:
        return self.result.status == "PASS" or (self.result.status == "WARN" and self.counts.passed > 0)

    @cached_property
    def is_linter(self) -> bool:
        if formats := {report.format for report in self.result.reports}:
            return "junit" not in formats or _NOT_TESTS.search(self.result.gate) is not None
        commands = filter(None, map(gate_command, _checking(self.command))) if self.command else ()
        gates = {gate for command in commands for gate in command.gates} - {ANY}
        return "tests" not in gates if gates else _NOT_TESTS.search(self.result.gate) is not None

    @cached_property
    def selection(self) -> Selection | None:
        return selection_of(self.command) if self.command else None

    def named(self, outcome: str) -> set[str]:
        return set() if self.is_linter else {check.name for check in self.result.checks if check.outcome == outcome}

    @cached_property
    def output(self) -> list[str]:
        """Its last lines, and the messages of its failed checks."""
        tail = (self.result.execution and self.result.execution.output_tail) or ""
        messages = (check.message for check in self.result.checks if check.outcome == "failed" and check.message)
        return [*messages, *tail.split("\n")]

    @cached_property
    def unknown_names(self) -> set[str]:
        """The words of its complaints that a name or a module was not found."""
        return {word for line in self.output if _NOT_FOUND.search(line) for word in re.findall(r"[A-Za-z_]\w*", line)}

    def repeats(self, other: "SeenResult") -> bool:
        """Whether it runs the same tests or more, under whatever name for the gate."""
        mine, theirs = self.selection, other.selection
        here, there = ((each.result.reading or {}).get("folder") for each in (self, other))
        return bool(mine and theirs and here == there and mine.includes(theirs))

    def blames(self, test: Piece) -> bool:
        """Where the failing tests are not listed: whether the output names this one, and never as passed."""
        lines = list(filter(re.compile(rf"(?<!\w){_pattern(test.own_name)}(?!\w)").search, self.output))
        return bool(lines) and not self.is_linter and not any(map(_PASSED_LINE.search, lines))

    def asks_for(self, failure: "SeenResult") -> bool:
        """Whether this result is of the tests that had failed, as far as the names and the commands show."""
        failing = failure.named("failed")
        if failing and failing <= self.named("passed") | self.named("failed"):
            return True
        mine, theirs = self.selection, failure.selection
        if mine is None or theirs is None or mine.includes(theirs):
            return True
        if any(selection_of(shlex.join(words)).includes(theirs) for words in _checking(self.command)):
            return "||" not in mine.filters and not any("ADDOPTS" in each for each in mine.filters)
        if not self.ran or mine.filters - theirs.filters:
            return False
        if mine.program != theirs.program:
            return True  # `make test` may run what `pytest` did. The counts must tell.
        if failing and all(map(_FILE.match, failing)):
            return all(map(mine.takes_in, failing))
        # A command that ran no test may have had a mistyped path.
        return not (theirs.targets and failure.ran)

    def shortfall(self, failure: "SeenResult") -> int:
        """How many fewer tests this ran."""
        if not self.ran:
            # Some runners count nothing but failures, and others can be told to print nothing.
            always_counts = failure.counts.passed and not any("BUILD SUCCESS" in line for line in self.output)
            return failure.ran if always_counts and self.command == failure.command else 0
        return max(0, failure.ran - failure.counts.failed * failure.counts_failures_twice - self.ran)

    @cached_property
    def counts_failures_twice(self) -> bool:
        return any(re.search(r"(?i)at teardown|\bsubtests? |subfail", line) for line in self.output)


def names(reported: str, test: Piece) -> bool:
    """Whether a runner's name for a test, such as `tests/test_cart.py::test_total[2]`, is of this one."""
    stem = PurePosixPath(test.path).stem
    if (file := _FILE.match(reported)) and not re.search(rf"(?:^|[/\\]){re.escape(stem)}\.\w+$", file[0]):
        return False
    if test.path.endswith(".py") and re.search(r"\.|::", reported.partition("[")[0]):
        parts = re.split(r"[./\\:]+", reported.partition("[")[0].replace(".py::", "::"))
        wanted = [stem, *test.name.split(" > ")]
        return parts[-len(wanted) :] == wanted or parts == wanted[1:]
    *suites, title = (_pattern(part) for part in re.sub(r" #\d+$", "", test.name).split(" > "))
    if not re.search(rf"(?:^|[\s.:/>]){title}(?:$|[\[(/]| \(|::case)", reported):
        return False
    is_qualified = re.search(" [>›] ", reported.removeprefix(file[0] if file else "")[3:])  # noqa: RUF001
    return not (is_qualified and suites) or re.search(suites[-1], reported) is not None


def names_file(reported: str, path: str) -> bool:
    """Whether the name is of a test in this file, or of the file itself, as when it could not be loaded."""
    file = _FILE.match(reported)
    if file and f"/{path}".endswith("/" + file[0].replace("\\", "/")):
        return True
    return not file and PurePosixPath(path).stem in re.split(r"[.#]", reported)


def _pattern(title: str) -> str:
    """A title may have places for the values of a case."""
    parts = re.split(r"%[sdifjop#]|\$\{[^}]*\}|\$[\w.]+", title)
    return ".*".join(map(re.escape, parts)) if any(parts) else re.escape(title)
