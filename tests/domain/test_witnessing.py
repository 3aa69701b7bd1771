"""What runners' real output says, whole, filtered and cut."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from batonlog.domain.results import GateReport
from batonlog.domain.runners import RUNNERS
from batonlog.domain.witnessing import outcomes_of

_TEXT = Path(__file__).with_name("runner_output.txt").read_text(encoding="utf-8")
SAMPLES = {
    name: (line, output, int(status))
    for name, line, output, status in re.findall(r"(?ms)^## (\S+)\n\$ ([^\n]*)\n(.*?)^\[exit (\d+)\]$", _TEXT)
}
PYTEST_NAMES = ("test_pay.py::test_pays[visa - gold]", "test_pay.py::TestRefund::test_refunds")
GO_NAMES = ("TestPays", "TestPays/visa")
EXPECTED = {
    "pytest-pass": ("PASS", (2, 0, 1)),
    "pytest-fail": ("FAIL", (3, 2, 2), *PYTEST_NAMES),
    "pytest-colour": ("FAIL", (1, 2, 1), *PYTEST_NAMES),
    "pytest-qq": ("FAIL", None, *PYTEST_NAMES),
    "pytest-x": ("FAIL", (0, 1, 0), PYTEST_NAMES[0]),
    "pytest-broken": ("FAIL", (0, 1, 0), "broken/test_broken.py"),
    "pytest-echo": ("PASS", (1, 0, 0)),
    "pytest-collect": ("WARN", None),
    "pytest-skipped": ("WARN", (0, 0, 1)),
    "jest-fail": ("FAIL", (3, 1, 1), "pay \u203a takes a card"),
    "jest-broken": ("FAIL", (2, 0, 1)),
    "jest-skipped": ("WARN", (0, 0, 3)),
    "vitest-fail": ("FAIL", (3, 1, 1), "vitest/pay.test.mjs > pay > takes a card"),
    "vitest-broken": ("FAIL", (2, 0, 1), "vitest/broken.test.mjs"),
    "vitest-leak": ("FAIL", (1, 0, 0)),
    **dict.fromkeys(("bun-fail", "bun-turbo", "bun-filter"), ("FAIL", (3, 1, 1), "pay > takes a card")),
    "go-pass": ("PASS", None),
    "go-fail": ("FAIL", None, *GO_NAMES),
    **dict.fromkeys(("go-fail-verbose", "gotestsum-fail"), ("FAIL", (4, 2, 1), *GO_NAMES)),
    "go-json": ("FAIL", (2, 2, 0), *GO_NAMES),
    "go-echo": ("PASS", (1, 0, 0)),
    **dict.fromkeys(("go-skipped", "playwright-skipped"), ("WARN", (0, 0, 1))),
    **dict.fromkeys(("cargo-fail", "cargo-quiet", "nextest-fail"), ("FAIL", (2, 1, 1), "pay::pays")),
    "nextest-pass": ("PASS", (2, 0, 2)),
    "unittest-pass": ("PASS", (1, 0, 1)),
    "unittest-fail": ("FAIL", (1, 1, 1)),
    "rspec-broken": ("FAIL", (0, 1, 0)),
    "go-verbose": ("PASS", (2, 0, 1)),
    **{
        f"{runner}-pass": ("PASS", (2, 0, 1))
        for runner in (
            "jest",
            "vitest",
            "bun",
            "node",
            "mocha",
            "playwright",
            "cargo",
            "gotestsum",
            "maven",
            "dotnet",
            "rspec",
        )
    },
    **{f"{runner}-fail": ("FAIL", (3, 1, 1)) for runner in ("node", "mocha", "playwright", "dotnet")},
    "dotnet-platform": ("FAIL", (3, 1, 1)),
    **dict.fromkeys(("bun-broken", "gradle-fail", "maven-fn", "rspec-fail"), ("FAIL", (2, 1, 1))),
    **{f"{runner}-none": ("WARN", (0, 0, 0)) for runner in ("pytest", "unittest", "node", "mocha", "cargo", "rspec")},
    **{f"{runner}-none": ("WARN", None) for runner in ("jest", "vitest", "bun", "go", "maven", "ruff")},
    **{
        f"{tool}-pass": ("PASS", None)
        for tool in ("gradle", "ruff", "ruff-format", "biome", "golangci", "mypy", "pyright")
    },
    **dict.fromkeys(("ruff-fixed", "eslint-warn", "biome-warn"), ("PASS", None)),
    **{
        f"{tool}-fail": ("FAIL", None)
        for tool in ("ruff", "ruff-format", "eslint", "biome", "golangci", "mypy", "pyright", "tsc")
    },
    **dict.fromkeys(("go-broken", "cargo-broken", "eslint-max", "tsc-pretty"), ("FAIL", None)),
}

CANNOT_BE_TOLD = {
    *(("go-skipped", "tail -n 1"), ("go-skipped", "tail -n 2"), ("ruff-none", "tail -n 1"), ("ruff-none", "grep pass")),
    *(("jest-broken", "tail -n 4"), ("vitest-broken", "tail -n 3"), ("vitest-leak", "grep pass")),
    *(("dotnet-fail", "tail -n 1"), ("maven-none", "tail -n 6"), ("maven-none", "tail -n 7")),
}
"""What is left of these is just what a run that passed would leave."""


def printed(*names):
    return "".join(SAMPLES[name][1] for name in names)


def seen(line, output, status=0, **options):
    (outcome,) = outcomes_of(line, output, status, **options)
    GateReport.parse(outcome.as_report())
    return (outcome.status, outcome.counts and tuple(outcome.counts.values()), *outcome.failing)


def statuses(line, output, status=0):
    return {outcome.gate: outcome.status for outcome in outcomes_of(line, output, status)}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_runners_output_gives_the_same_result_whether_or_not_its_status_shows(name):
    line, output, status = SAMPLES[name]
    for found in (
        seen(line, output, status),
        seen(line, output.replace("\n", "\r\n"), None),
        seen(f"{line} 2>&1 | tee log", output),
        seen(f"{line} || true", output, gate="g"),
    ):
        assert (found[:2], set(found[2:])) == (EXPECTED[name][:2], set(EXPECTED[name][2:]))


@pytest.mark.parametrize("name", sorted(set(SAMPLES) - {"pytest-collect"}))
def test_a_runner_is_recognised_behind_a_script(name):
    assert seen("./ci | cat", printed(name), gate="g")[0] == EXPECTED[name][0]


@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.endswith("-echo")])
def test_no_cut_turns_a_failure_into_a_pass_or_part_of_the_counts_into_the_whole(name):
    line, output, _ = SAMPLES[name]
    lines = output.splitlines()
    cuts = {f"head -{size}": lines[:size] for size in range(1, len(lines))}
    cuts |= {f"tail -n {size}": lines[-size:] for size in range(1, len(lines))}
    for word in ("ok", "pass", "PASS", "Passed", "passing", "FAIL", "fail"):
        cuts[f"grep {word}"] = [each for each in lines if word in each]
    for cut, kept in cuts.items():
        status, counts, *_ = seen(f"{line} 2>&1 | {cut}", "\n".join(kept))
        assert status in (EXPECTED[name][0], "WARN") or (name, cut) in CANNOT_BE_TOLD, cut
        assert counts in (EXPECTED[name][1], None), cut


@pytest.mark.parametrize(
    ("line", "output", "expected"),
    [
        ("pytest -q | tail -1", "2 passed in 0.01s", ("PASS", (2, 0, 0))),
        ("npm test | tail -1", "Tests:       2 passed, 2 total", ("PASS", (2, 0, 0))),
        ("pytest > log 2>&1; tail -1 log", "2 passed in 0.01s", ("PASS", (2, 0, 0))),
        ("pytest > /dev/null; cat old.log", "2 passed in 0.01s", ("WARN", None)),
        ("pytest | grep x; echo '2 passed in 0.01s'", "2 passed in 0.01s", ("WARN", None)),
        ("pytest && cat old.log", "1 failed in 0.01s", ("PASS", None)),
        ("pytest a | tail -1; pytest b | tail -1", "2 passed in 0.01s\nSegmentation fault", ("WARN", None)),
        ("pytest a | tail -1; pytest b | tail -1", "1 failed in 0.01s\n2 passed in 0.01s", ("FAIL", None)),
        ("for n in 1 2; do pytest | tail -1; done", "1 failed in 0.01s\n1 passed in 0.01s", ("FAIL", None)),
        ("pytest | tail", "!!!!! KeyboardInterrupt !!!!!\n2 passed in 0.01s", ("FAIL", (2, 0, 0))),
        ("pytest | tail", "FAIL Required test coverage of 90% not reached.\n2 passed in 1s", ("FAIL", (2, 0, 0))),
        ("pytest -s", "FAILED to connect\nERROR 3 failed", ("PASS", None)),
        ("go test ./... | tail -1", "ok  \tshop/cart\t(cached)", ("PASS", None)),
        ("go test ./... | tail -2", "ok  \tshop/cart\t(cached)\nFAIL", ("FAIL", None)),
        ("go test ./... | head -1", "ok  \tshop/cart\t(cached)", ("WARN", None)),
        ("go test ./... | head -20", "ok  \tshop/cart\t(cached)", ("PASS", None)),
        ("go test ./... | grep -E '^(ok|FAIL)'", "ok  \tshop/cart\t(cached)", ("PASS", None)),
        ("go test ./... | grep -v FAIL", "ok  \tshop/cart\t(cached)", ("WARN", None)),
        ("go test -v .", "=== RUN   TestA\nFAIL\tx\t0.1s\n--- PASS: TestA (0s)\nok  \ta\t0.1s", ("PASS", (1, 0, 0))),
        ("bun test | tail -3", " 0 fail\n 9 expect() calls\nRan 4 tests across 1 file. [9.00ms]", ("PASS", None)),
        ("make test | tail", "2 passed in 0.01s\nmake: *** [Makefile:2: test] Error 1", ("FAIL", (2, 0, 0))),
        ("bun run test | tail -3", " Tasks:    4 successful, 4 total\nCached:    0 cached, 4 total", ("PASS", None)),
        ("npm test", printed("pytest-fail", "vitest-pass"), ("FAIL", (5, 2, 3), *PYTEST_NAMES)),
        ("npm test", "1 failed in 0.01s\nPASS a.test.js\nTests:       2 passed, 2 total", ("PASS", (2, 0, 0))),
        ("cargo test", printed("cargo-pass", "cargo-pass", "cargo-none"), ("PASS", (4, 0, 2))),
        ("cargo test", "... [90 characters truncated] ...\n" + printed("cargo-pass"), ("PASS", None)),
    ],
)
def test_a_summary_counts_only_as_far_as_the_line_lets_it_be_seen(line, output, expected):
    assert seen(line, output) == expected


def test_of_a_long_output_only_a_summary_of_the_whole_run_gives_counts():
    assert seen("pytest", printed("pytest-pass"), lacks="start") == ("PASS", (2, 0, 1))
    assert seen("cargo test", printed("cargo-pass"), lacks="start") == ("PASS", None)
    assert seen("go test ./...", printed("go-none"), lacks="end") == ("PASS", None)


def test_a_failing_status_overrules_a_passing_summary():
    assert seen("pytest --cov", printed("pytest-pass"), 1) == ("FAIL", (2, 0, 1))
    assert statuses("pytest && git push", printed("pytest-pass"), 1) == {"tests": "WARN"}


def test_each_gate_of_a_chain_gets_its_own_result():
    line = "ruff check && mypy && pytest"
    assert statuses(line, printed("ruff-pass", "mypy-fail"), 1) == {"lint": "PASS", "types": "FAIL", "tests": "WARN"}
    assert statuses("npm run lint | tail -9; npm test | tail", printed("eslint-fail", "jest-pass")) == {
        "lint": "FAIL",
        "tests": "PASS",
    }
    assert statuses("ruff check && eslint . | tail", printed("ruff-pass")) == {"lint": "WARN"}


@pytest.mark.parametrize("line", ["make check", "bun verify", "./scripts/test.sh", "git commit -m x"])
def test_a_command_that_may_check_anything_gives_the_gates_whose_summaries_it_prints(line):
    assert statuses(line, printed("mypy-pass", "pytest-fail"), 1)["tests"] == "FAIL"
    assert statuses(line, printed("pytest-pass")) == {"tests": "PASS"}
    assert statuses(line, "FAIL\nsomething else", 1) == {}


def test_reading_a_log_is_no_gate():
    assert statuses("tail pytest.log", printed("pytest-fail")) == {}
    assert statuses("git commit -m x && review | tail", printed("pytest-pass")) == {}


_PIECES = [
    *"()|&;\n'\"`>{}!\\",
    "pytest",
    "sh -c",
    "npm",
    "run",
    "for",
    "done",
    "<<A",
    "tail",
    "set -e",
    "x=$(",
    "echo",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map(" ".join), st.sampled_from([0, 1, None]))
def test_no_line_passes_on_a_failing_summary_or_is_too_odd_to_read(line, status):
    outcomes = outcomes_of(line, printed("pytest-fail"), status, gate="g")
    assert len(outcomes) == 1
    assert outcomes[0].status != "PASS" or (status == 0 and {">", "tail"} & set(line.split()))


def test_a_build_need_not_run_tests():
    line, output, _ = SAMPLES["maven-none"]
    assert [seen(f"{line} -DskipTests", output, gate=gate)[0] for gate in ("build", "unit")] == ["PASS", "WARN"]


def is_sure_to_hold(parsed, clues):
    """Whether every match of a parsed pattern holds one of the clues."""
    text = ""
    for kind, value in parsed:
        text += chr(value) if kind.name == "LITERAL" else "\0"
        match kind.name, value:
            case ("BRANCH", (_, branches)) if all(is_sure_to_hold(each, clues) for each in branches):
                return True
            case ("SUBPATTERN", (*_, inner)) | ("ASSERT", (1, inner)) | ("MAX_REPEAT", (1, _, inner)) if (
                is_sure_to_hold(inner, clues)
            ):
                return True
    return any(clue in text for clue in clues)


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.programs)
def test_no_pattern_of_a_runner_can_match_without_one_of_its_clues(runner):
    patterns = filter(None, (runner.summary, runner.fault, runner.names))
    assert [each for each in patterns if not is_sure_to_hold(re._parser.parse(each), runner.clues)] == []
