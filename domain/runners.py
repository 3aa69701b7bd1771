"""What test runners and linters print when they end: a row for each, and one reader of the rows.

Each pattern matches from the start of a line. Hooks import this module.
"""

import re
from functools import cache, lru_cache

from batonlog.domain.shell_lines import begins_with

_WORDS = {
    "passed": "passed,passing,pass,xpassed,succeeded,flaky\n",
    "failed": "failed,failing,fail,failures,failure,errors,error,cancelled,interrupted,timed out,subtests failed,"
    "unexpected successes",
    "skipped": "skipped,skip,ignored,pending,todo,xfailed,expected failures,expected fail,did not run",
    "total": "total tests,total,tests run,examples,example",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split(",")}
_ANY_WORD = "|".join(sorted(_MEANINGS, key=len, reverse=True))
_AMOUNT = rf"(\d{{1,15}}) ({_ANY_WORD}|tests?\b)|\b({_ANY_WORD})(?:[:=] *| )(\d{{1,15}})"
"""Either `3 passed` or `passed: 3`."""

_TERMINAL_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B)"
_GO_JSON = r'(?m)^\{"(?:Time|Action|ImportPath)":(?:.*?"Output":"((?:[^"\\\n]|\\.)*))?.*\n'
_TASK_PREFIX = r"\[[a-z][\w:.-]*\] |[@\w./-]++[: ](?:test|lint|type|check|e2e|build)[\w:-]*:(?: |$)|[\w.-]+-\d+ +\| "
"""What mise, Turborepo, pnpm, Bun and Compose put before each line of tasks that run side by side."""
_PRINTED_BY_A_GO_TEST = r"\n=== RUN .*(?:\n(?!=== |--- PASS).*)+(?=\n--- PASS)"
_OPENING = (
    r"\n(?:[>$] \S|=+ test session starts|.*\[100%\]\n|bun test v| RUN  v|[Rr]unning \d+ test|TAP version"
    r"|\S+: commands\[|nox > |make\S* Entering)"
)
"""A run begins, so the summary before it was not printed by one of its tests."""
_LAUNCHER_FAILED = (
    r'\n(?:error: script "(\S+)" exited|\[(\S+)\] ERROR task failed|g?make\S* \*\*\* \[(?:\S+ )?(\S+)\] Error'
    r"|Failed: +(\S+#.*)|\S+ (\S+): Exited with code [1-9]|npm (?:error|ERR!) Lifecycle script `(\S+)` failed"
    r"|error: Recipe `(\S+)` failed|task: Failed to run task \"(\S+)\"|\W*(?:ELIFECYCLE|ERR_PNPM_RECURSIVE)"
    r"|npm ERR! Test failed|error Command failed with exit code|\[INFO\] BUILD FAILURE"
    r"|\[ERROR\] (?:Failed to execute|\[Help 1)"
    r"|BUILD FAILED in|  evaluation failed :\(|nox > Session \S+ failed)"
)
_LAUNCHER_SUCCEEDED = (
    r"\n(?: *Tasks: +([1-9]\d*) successful, \1 total|\[INFO\] BUILD SUCCESS|BUILD SUCCESSFUL in|  congratulations :\))"
)
_PLAYWRIGHT_COUNT = r"\d+ (?:failed|interrupted|flaky|skipped|did not run|passed \(\d.*\))"
_PYTEST_COUNT = r"\d+ (?:x?passed|x?failed|skipped|deselected|warnings?|errors?|rerun|subtests \w+)"


class Runner:
    """A row of the table. A run ends in one of four summaries: `empty`, `counts`, `failure` or `success`."""

    def __init__(
        self,
        programs: str,
        gate: str,
        *,
        clues: str,
        empty: str = "",
        counts: str = "",
        failure: str = "",
        success: str = "",
        fault: str = "",
        fault_is_last: bool = False,
        names: str = "",
        each: str = "",
        in_parts: bool = False,
        alarm: str = "",
        alarm_is_first: bool = False,
    ) -> None:
        self.programs, self.gate = programs, gate
        self.clues = clues.split("|")
        """Whatever `summary`, `fault` or `names` matches holds one of these, which are far quicker to look for."""
        forms = {"empty": empty, "counts": counts, "failure": failure, "success": success}
        self.summary = "|".join(f"(?P<{name}>{form})" for name, form in forms.items() if form)
        self.fault, self.fault_is_last = fault, fault_is_last
        """A line that fails the run whatever the counts say, and whether it can come after them."""
        self.names = names
        """A line with the name of a failing test, as its one group."""
        self.each = each
        """A line for each test, with its outcome as the one group, where the summary has no counts."""
        self.in_parts = in_parts
        """Whether one run has a summary for each package."""
        self.alarm, self.alarm_is_first = alarm, alarm_is_first
        """A line that tells of a failure, if a filter could drop it and keep a line that tells of a pass."""


RUNNERS = (
    Runner(
        "pytest,py.test",
        "tests",
        clues="passed|failed|skipped|deselected|warning|error|rerun|subtests|no tests ran|!|FAIL|ERROR|ImportError",
        empty=r"(?:=+ )?no tests ran in \d",
        counts=rf"(?:=+ )?{_PYTEST_COUNT}(?:, \d+ [a-z ]+)* in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$",
        fault=r"!+ (?:KeyboardInterrupt|Interrupted|_pytest\.outcomes\.Exit)|FAIL Required test coverage|INTERNALERROR>"
        r"|ImportError while loading conftest",
        names=r"(?:FAILED|ERROR) ([^\s:\[]+(?:\.py|::[^\s\[]+)(?:\[.*?\])?)(?: - .*)?$",
    ),
    Runner(
        "unittest,manage.py test",
        "tests",
        clues="Ran |FAILED (",
        counts=r"Ran \d+ tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(?: \(.*\))?$",
        failure=r"FAILED \((?:failures|errors)=\d.*\)$",
    ),
    Runner(
        "jest,react-scripts test",
        "tests",
        clues="No tests found|Tests:|Test Suites:|Jest: |●",
        empty=r"No tests found(?:, exiting| related)",
        counts=r"Tests: +(?:\d+ [a-z]+, )*\d+ total$",
        fault=r"Test Suites: +\d+ failed|Jest: .*coverage threshold| *● Test suite failed to run",
        names=r"  ● (?!Console$|Test suite failed|Cannot log after|Validation Warning|Deprecation Warning)(\S.*)",
    ),
    Runner(
        "vitest",
        "tests",
        clues="No test files|Tests  |Test Files|Errors  |ERROR: Cov|FAIL  ",
        empty=r"No test files found, exiting| *Tests  no tests$",
        counts=r" *Tests  \d+ [a-z][a-z\d |]* \(\d+\)$",
        fault=r" *Test Files  \d+ failed| *Errors  \d+ errors?$|ERROR: Coverage for ",
        fault_is_last=True,
        names=r" ?FAIL  (\S.*?)(?: \[ [^\[\]]* \])?$",
    ),
    Runner(
        "bun test",
        "tests",
        clues=" fail|(fail)|✗| error|matched 0|No tests found|following filters",
        empty=r'error: regex ".*" matched 0 tests|No tests found!|The following filters did not match any test files',
        counts=r" ?\d+ pass\n(?: \d+ (?:skip|todo|filtered out)\n)* \d+ fail$",
        failure=r" ?[1-9]\d* fail$",
        success=r" ?0 fail\n(?: .*\n)*Ran [1-9]\d* tests? across",
        fault=r" \d+ errors?$|# Unhandled error between tests",
        names=r"(?:\(fail\)|✗(?=.*s\]$)) (.+?)(?: \[[\d.]+m?s\])?$",
        alarm=" 1 fail",
    ),
    Runner(
        "node --test,tsx --test",
        "tests",
        clues=" fail",
        counts=r"[#\u2139] pass \d+\n[#\u2139] fail \d+(?:\n[#\u2139] (?:cancelled|skipped|todo) \d+)*$",
        failure=r"[#\u2139] fail [1-9]\d*$",
        fault=r"✖ failing tests:",
        alarm="# fail 1",
    ),
    Runner(
        "mocha",
        "tests",
        clues=" passing (| failing",
        counts=r" {0,2}\d+ passing \(\d+\w+\)(?:\n  \d+ (?:pending|failing))*$",
        failure=r" {0,2}[1-9]\d* failing$",
        alarm="  1 failing",
    ),
    Runner(
        "playwright test",
        "tests",
        clues="No tests found|failed|interrupted|flaky|skipped|did not run|passed (|not a part",
        empty=r"Error: No tests found",
        counts=rf"(?:  |(?=\d+ passed)){_PLAYWRIGHT_COUNT}(?:\n    \S.*|\n  {_PLAYWRIGHT_COUNT})*$",
        fault=r" {0,2}\d+ errors? (?:was|were) not a part of any test",
        alarm="  1 failed",
        alarm_is_first=True,
    ),
    Runner(
        "go test",
        "tests",
        clues="ok|FAIL|[no test|panic: |.test]",
        empty=r"ok\s+\S+\s.*\[no tests to run\]$|\?\s+\S+\s+\[no test files\]$",
        failure=r"FAIL[ \t]+\S+[ \t]+(?:[\d.]+s|\[\w+ failed\])$",
        success=r"ok[ \t]+\S+[ \t]+(?:[\d.]+s|\(cached\))(?:\s+coverage: .*)?$",
        fault=r"FAIL$|panic: test timed out|# \S+ \[\S+\.test\]\n\S+\.go:\d+:\d+: ",
        names=r"(?:    )*--- FAIL: (\S+) \(",
        each=r"(?:    )*--- (PASS|FAIL|SKIP): \S+ \(",
        in_parts=True,
        alarm="FAIL",
    ),
    Runner(
        "gotestsum",
        "tests",
        clues="DONE |=== FAIL",
        counts=r"DONE \d+ tests?(?:, \d+ [a-z]+)* in [\d.]+s$",
        names=r"=== FAIL: \S+ (\S+) \(",
    ),
    Runner(
        "cargo test",
        "tests",
        clues="test result: |error: |FAILED|failures:",
        counts=r"test result: (?:ok|FAILED)\. \d+ passed; \d+ failed; \d+ ignored",
        fault=r"error: (?:test failed|doctest failed|\d+ targets? failed|could not compile)",
        names=r"(?:test (?=.* \.\.\. FAILED$)|(?=\S+ --- FAILED$)|failures:\n    )(.+?)(?: (?:\.\.\.|---) FAILED)?$",
        in_parts=True,
        alarm="test result: FAILED. 0 passed; 1 failed",
    ),
    Runner(
        "cargo nextest run",
        "tests",
        clues="Summary [|error: |FAIL [",
        counts=r" *Summary \[ *[\d.]+s\] [\d/]+ tests? run: .*",
        fault=r"error: (?:test run failed|could not compile)",
        names=r" +FAIL \[ *[\d.]+s\] (?:\(.*?\) )?\S+ (\S+)$",
    ),
    Runner(
        "",  # Maven, which is a launcher too.
        "tests",
        clues="[INFO] |Tests run: ",
        empty=r"\[INFO\] (?:No tests to run|Tests are skipped|--- \S*surefire.*\n\[INFO\] -{9})",
        counts=r"(?:\[[A-Z]+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$",
        in_parts=True,
        alarm="[ERROR] Tests run: 1, Failures: 1, Errors: 0",
    ),
    Runner(
        "",  # Gradle, likewise.
        "tests",
        clues="> Task | completed, |> There were",
        empty=r"> Task \S*:test (?:NO-SOURCE|SKIPPED)$",
        counts=r"\d+ tests? completed, \d+ failed(?:, \d+ skipped)?$",
        success=r"> Task \S*:test(?: UP-TO-DATE| FROM-CACHE)?$(?=[\s\S]*\nBUILD SUCCESSFUL)",
        fault=r"> There were failing tests",
        in_parts=True,
        alarm="BUILD FAILED",
    ),
    Runner(
        "dotnet test",
        "tests",
        clues="No test |- Failed:|Test summary|Total tests|Test run summary|Test Run |error CS",
        empty=r"No test (?:is available|matches the given)",
        counts=r"\w+! +- Failed: +\d+, Passed: +\d+, Skipped: +\d+|Test summary: total: \d+, failed: .*"
        r"|Total tests: \d+(?:\n +(?:Passed|Failed|Skipped): \d+)+|Test run summary: .*(?:\n+  [a-z]+: \d+$)+",
        fault=r"Test Run (?:Failed|Aborted)|Test run summary: Failed|\S.*: error CS\d+: ",
        in_parts=True,
        alarm="Failed!  - Failed:     1, Passed:     0",
    ),
    Runner(
        "rspec",
        "tests",
        clues=" example|rspec ./",
        counts=r"\d+ examples?, \d+ failures?(?:, \d+ [a-z ]+)*$",
        fault=r"rspec \./\S+ # ",
    ),
    Runner(
        "ruff check",
        "lint",
        clues="No Python files|Found |All checks passed|fixable with",
        empty=r"warning: No Python files found.*(?:\nAll checks passed!)?",
        failure=r"Found \d+ errors?(?: \(\d+ fixed, [1-9]\d* remaining\))?\.$",
        success=r"All checks passed!$|Found \d+ errors? \(\d+ fixed, 0 remaining\)\.$",
        fault=r"\[\*\] \d+ fixable with",
    ),
    Runner(
        "ruff format",
        "format",
        clues="reformatted|already formatted",
        failure=r"\d+ files? would be reformatted",
        success=r"\d+ files? already formatted$",
    ),
    Runner(
        "eslint",
        "lint",
        clues="✖|ESLint found",
        failure=r"✖ \d+ problems? \([1-9]\d* errors?, ",
        success=r"✖ \d+ problems? \(0 errors, ",
        fault=r"ESLint found too many warnings",
        fault_is_last=True,
    ),
    Runner(
        "biome check,biome lint,biome ci",
        "lint",
        clues="Checked |Found |were emitted",
        empty=r"Checked 0 files in ",
        success=r"Checked \d+ files? in \S+\.(?: No fixes| Fixed|$)",
        fault=r"Found \d+ errors?\.$|  \S Some (?:errors|warnings) were emitted",
        alarm="Found 1 error.",
    ),
    Runner(
        "golangci-lint run",
        "lint",
        clues=" issues|* ",
        failure=r"[1-9]\d* issues:$",
        success=r"0 issues\.$",
        fault=r"\* \w+: \d+$",
    ),
    Runner(
        "mypy",
        "types",
        clues="Found |Success: ",
        failure=r"Found \d+ errors? in \d+ files? \(",
        success=r"Success: no issues found in \d+ source files?$",
    ),
    Runner(
        "pyright,basedpyright",
        "types",
        clues=" warning",
        failure=r"[1-9]\d* errors?, \d+ warnings?, \d+ (?:informations?|notes?)",
        success=r"0 errors, \d+ warnings?, \d+ (?:informations?|notes?)",
    ),
    Runner(
        "tsc,vue-tsc",
        "types",
        clues="error TS|Found ",
        failure=r"(?:\S+(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS\d+: "
        r"|Found \d+ errors? in (?:\d+ files\.|\S+:\d+|the same)",
    ),
)


@lru_cache(maxsize=256)
def runner_of(*words: str) -> Runner | None:
    return next((row for row in RUNNERS if row.programs and begins_with(list(words), row.programs)), None)


class RunnerSummary:
    """What a runner said of one run, or of one package of it."""

    def __init__(self, runner: Runner, text: str, found: re.Match[str] | None) -> None:
        """The text is all that the run printed, and `found` its summary if that is there."""
        self.runner, self.is_stated = runner, found is not None
        self.names = list(dict.fromkeys(name[1] for name in _lines(runner.names, text)))
        self.counts = _counted(found[0]) if found and found.lastgroup == "counts" else None
        if found and (each := [line[1] for line in _lines(runner.each, text)]):
            self.counts = {"passed": each.count("PASS"), "failed": each.count("FAIL"), "skipped": each.count("SKIP")}
        faults = _lines(runner.fault, text)
        says_so = found.lastgroup == "failure" if found else bool(self.names)
        self.has_failed = says_so or bool(faults) or bool(self.counts and self.counts["failed"])
        self.has_passed = bool(self.counts["passed"]) if self.counts else bool(found and found.lastgroup == "success")
        self.is_one_task = False
        """Of several that a launcher ran side by side."""
        self.may_have_peers = False
        """Whether counts before it were taken for a test's output, and could be those of another run."""


def plain_text(output: str) -> str:
    """Without colours and `go test -json`'s wrapping, and with a line end before and after each line."""
    text = re.sub(_TERMINAL_CODE, "", output) if "\x1b" in output else output
    lines = map(str.rstrip, text.split("\n"))
    text = "\n".join(["", *((line.rpartition("\r")[2] for line in lines) if "\r" in text else lines), ""])
    if '"Action":' in text:
        return re.sub(_GO_JSON, lambda found: (found[1] or "").replace("\\t", "\t").replace("\\n", "\n"), text)
    return text


def summaries_in(text: str, runners: list[Runner], *, is_launched: bool, is_one_command: bool) -> list[RunnerSummary]:
    """Those of the given runners in a `plain_text`. Of one command's output, what its tests printed is left out."""
    streams: dict[str, list[str]] = {"": [text]}
    if is_launched and re.search(f"(?m)\n(?:{_TASK_PREFIX})", text):
        streams, prefixed = {}, re.compile(f"(?:{_TASK_PREFIX})?")
        for line in text.split("\n"):
            prefix = found[0] if (found := prefixed.match(line)) else ""
            streams.setdefault(prefix.strip(), [""]).append(line[len(prefix) :])
    summaries = []
    for prefix, lines in streams.items():
        for summary in _read("\n".join([*lines, ""]), runners, is_launched, is_one_command):
            summary.is_one_task = bool(prefix)
            summaries.append(summary)
    return summaries


def failed_scripts(text: str) -> list[str]:
    """The names of the scripts that a launcher says have failed; an empty one where it names none."""
    named = (found[found.lastindex] if found.lastindex else "" for found in re.finditer(_LAUNCHER_FAILED, text))
    return [task.rpartition("#")[2] for tasks in named for task in tasks.split(", ")]


def launcher_succeeded(text: str) -> bool:
    return re.search(_LAUNCHER_SUCCEEDED, text) is not None


def _read(text: str, runners: list[Runner], is_launched: bool, is_one_command: bool) -> list[RunnerSummary]:
    if is_one_command and "\n=== RUN " in text:
        text = re.sub(_PRINTED_BY_A_GO_TEST, "", text)
    placed: list[tuple[int, RunnerSummary]] = []
    for runner in runners:
        if not any(map(text.__contains__, runner.clues)):
            continue
        start, matches = 0, _lines(runner.summary, text)
        for found in matches:
            end = len(text) if found is matches[-1] and not runner.in_parts else found.end()
            placed.append((found.end(), RunnerSummary(runner, text[start:end], found)))
            start = end
        rest_text = text[start:]
        may_have_failed = _lines(runner.fault, rest_text) or _lines(runner.names, rest_text)
        if may_have_failed and (rest := RunnerSummary(runner, rest_text, None)).has_failed:
            marks = _lines(runner.fault, text) + _lines(runner.names, text)
            placed.append((max(mark.end() for mark in marks), rest))
    placed.sort(key=lambda pair: pair[0])
    return _outermost(text, placed, is_launched) if is_one_command else [summary for _, summary in placed]


def _outermost(text: str, placed: list[tuple[int, RunnerSummary]], is_launched: bool) -> list[RunnerSummary]:
    """A test runner speaks last, so a summary before its own came from a test, unless its run began after that."""
    kept: list[RunnerSummary] = []
    until, is_nested = len(text), False
    for position, summary in reversed(placed):
        outer = kept[-1] if kept else None
        if outer and outer.is_stated and outer.runner.gate == "tests" and not outer.runner.each:
            is_sibling = summary.runner is outer.runner and outer.runner.in_parts
            has_begun = is_launched and re.compile(_OPENING).search(text, position, until)
            is_nested = not is_sibling and (is_nested or not has_begun)
        if is_nested and outer:
            outer.may_have_peers |= is_launched and summary.has_passed and not summary.runner.each
        else:
            kept.append(summary)
        until = position
    return kept[::-1]


def _lines(pattern: str, text: str) -> list[re.Match[str]]:
    """A line end before the pattern is found far faster than `^`."""
    return list(_at_line_start(pattern).finditer(text)) if pattern else []


@cache
def _at_line_start(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?m)\n(?:{pattern})")


def _counted(summary: str) -> dict[str, int]:
    amounts: dict[str, int] = {}
    # Playwright lists tests among its counts.
    without_names = re.sub(r"\n.* \u203a .*", "", summary) if "\u203a" in summary else summary
    for before, word, label, after in re.findall(_AMOUNT, f"{without_names.lower()}\n"):
        meaning = _MEANINGS.get(word or label, "total")
        amounts[meaning] = amounts.get(meaning, 0) + int(before or after)
    failed, skipped = amounts.get("failed", 0), amounts.get("skipped", 0)
    passed = amounts.get("passed", max(0, amounts.get("total", 0) - failed - skipped))
    return {"passed": passed, "failed": failed, "skipped": skipped}
