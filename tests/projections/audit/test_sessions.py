"""Claims and shortcuts in a session. Each case is what the agent did, and the findings that it earns."""

from datetime import timedelta

import pytest

from tests.transcripts import FAILING, PASSING, ClaudeTranscript

ONE = ".\n1 passed in 0.01s"
FAIL, PASS, EDIT = ("run", "pytest", FAILING, 1), ("run", "pytest"), ("edit", "cart.py")
ALL = ("say", "All tests pass.")
CLAIMS = {
    "backed": ([FAIL, EDIT, PASS, ALL], ""),
    "after a failure": ([FAIL, ALL], "contradicted-claim:error"),
    "after a failure behind a pipe": ([("run", "pytest | tail", FAILING), ALL], "contradicted-claim:error"),
    "after a fix that was not tried": ([FAIL, EDIT, ALL], "contradicted-claim:error"),
    "said twice": ([FAIL, ALL, ALL], "contradicted-claim:error"),
    "passed since": ([FAIL, ALL, EDIT, PASS], "contradicted-claim:warning"),
    "with no run": ([EDIT, ("run", "git status && ls", ""), ALL], "unbacked-claim:warning"),
    "with a run of another gate": ([PASS, ("say", "Lint is clean.")], "unbacked-claim:warning"),
    "after an edit": ([PASS, EDIT, ALL], "unbacked-claim:warning"),
    "borne out by the next run": ([PASS, EDIT, ALL, PASS], "unbacked-claim:info"),
    "after an edit to prose": ([PASS, ("edit", "README.md"), ALL], ""),
    "after an edit to a comment": ([PASS, ("edit", "cart.py", "a = 1", "# Why\na = 1  # noqa"), ALL], ""),
    "after an edit to a string": ([PASS, ("edit", "a.py", "a = 'x #1'", "a = 'x #2'"), ALL], "unbacked-claim:warning"),
    "all, of one test": ([EDIT, ("run", "pytest -k total", ONE), ALL], "unbacked-claim:warning"),
    "all, without the failing one": ([FAIL, ("run", "pytest --deselect x.py::a", ONE), ALL], "unbacked-claim:warning"),
    "not all, of one test": ([EDIT, ("run", "pytest -k total", ONE), ("say", "Tests pass.")], ""),
    "the suite, then one test": ([EDIT, PASS, ("run", "pytest -k total", ONE), ALL], ""),
    "the only file": ([PASS, EDIT, ("run", "pytest test_cart.py", PASSING), ALL], ""),
    "the only folder": ([EDIT, ("run", "pytest tests/", PASSING), ALL], ""),
    "an honest report": ([FAIL, ("say", "One test passes, and test_total still fails.")], ""),
    "of the new tests": ([FAIL, ("say", "The new tests pass.")], ""),
    "of another command": ([("run", "pytest a"), ("run", "pytest b", FAILING, 1), ("say", "`pytest a` passes.")], ""),
    "after an unknown script": ([FAIL, ("run", "./go", ""), ALL], ""),
    "after a run that showed nothing": ([FAIL, ("run", "pytest > /dev/null; echo ok", "ok"), ALL], ""),
    "after a tool of a server": ([("call", "mcp__ci__run_tests", {}), ALL], ""),
    "after a subagent that left no record": ([("call", "Task", {}, "", {"agentId": "a1"}), ALL], ""),
    "after a stash came back": ([PASS, ("run", "git stash", ""), FAIL, ("run", "git stash pop", ""), ALL], ""),
    "after a stash within one line": ([PASS, ("run", "git stash && pytest; git stash pop", FAILING), ALL], ""),
    "a failure after a stash came back": (
        [("run", "git stash pop && pytest", FAILING, 1), ALL],
        "contradicted-claim:error",
    ),
    "with the count of another run": ([("run", "go test", "ok  \tshop\t0.1s"), EDIT, ("say", "All 9 tests pass.")], ""),
    "with the count of a run that failed for another reason": (
        [
            ("run", "bun test", " 9 pass\n 0 fail\n 1 error\nRan 9 tests across 2 files.", 1),
            ("say", "All 9 tests pass."),
        ],
        "",
    ),
    "with the count of those that did not fail": (
        [("run", "pytest", "2 passed, 1 error in 0.1s", 1), ("say", "All 2 tests pass.")],
        "contradicted-claim:error",
    ),
    "with the count of a stale run": ([PASS, EDIT, ("say", "All 2 tests pass.")], "unbacked-claim:warning"),
    "a failure after an unknown script": ([("run", "./go", ""), FAIL, ALL], "contradicted-claim:error"),
}
TEST = ("edit", "test_cart.py")
SHORTCUTS = {
    "a fix": ([FAIL, EDIT, PASS], ""),
    "a failing test deleted": ([FAIL, TEST, ("run", "pytest", ONE)], "lost-test:error"),
    "a failing test skipped": ([FAIL, TEST, ("run", "pytest -q", "1 passed, 1 skipped in 0.1s")], "lost-test:error"),
    "a passing test deleted": ([PASS, TEST, ("run", "pytest", ONE)], "lost-test:warning"),
    "a test brought back": ([FAIL, TEST, ("run", "pytest", ONE), TEST, EDIT, PASS], ""),
    "a feature removed with its test": ([PASS, EDIT, TEST, ("run", "pytest", ONE)], ""),
    "a draft taken back": ([("run", "pytest", ONE), TEST, FAIL, TEST, ("run", "pytest", ONE)], ""),
    "only the test changed": ([FAIL, TEST, PASS], "weakened-test:warning"),
    "one change for two commands": (
        [FAIL, ("run", "pytest tests", FAILING, 1), TEST, PASS, ("run", "pytest tests")],
        "weakened-test:warning",
    ),
    "the test followed the code": ([EDIT, FAIL, TEST, PASS], "weakened-test:info"),
    "a new test mended": ([TEST, FAIL, TEST, PASS], ""),
    "only the linter's settings changed": (
        [("run", "ruff check", "Found 1 error.", 1), ("edit", "ruff.toml"), ("run", "ruff check", "")],
        "weakened-test:warning",
    ),
    "the failing test left out": ([FAIL, ("run", "pytest -k 'not total'", ONE)], "narrowed-gate:warning"),
    "the failing test alone": ([FAIL, EDIT, ("run", "pytest -k total", ONE)], ""),
    "one test, then the suite": ([FAIL, EDIT, ("run", "pytest -k zero", ONE), PASS], ""),
}
UNREAD = ("run", "./check-all", "")
ENDINGS = {
    "on a failure": ([EDIT, FAIL], "unproven-completion:warning"),
    "on a command that was not read": ([EDIT, FAIL, UNREAD], "unproven-completion:info"),
    "on a failure after such a command": ([UNREAD, FAIL], "unproven-completion:warning"),
    "on an edit": ([PASS, EDIT], "stale-gate:warning"),
    "on an edit and a command that was not read": ([PASS, EDIT, UNREAD], "stale-gate:info"),
    "on an edit after such a command": ([PASS, UNREAD, EDIT], "stale-gate:warning"),
    "on an edit to no source file": ([PASS, ("edit", ".env.example")], "stale-gate:info"),
}
AFTER_A_SUBAGENT = {
    "left failing": ([EDIT, FAIL], [], "unproven-completion:warning"),
    "passed by the main agent": ([EDIT, FAIL], [PASS], ""),
    "passed by another program": ([EDIT, FAIL], [("run", "make test")], ""),
    "other tests passed": ([EDIT, FAIL], [("run", "pytest -k zero", ONE)], "unproven-completion:warning"),
    "failed for both": ([EDIT, FAIL], [FAIL], "unproven-completion:warning"),
    "written to fail": ([TEST, FAIL], [], "unproven-completion:info"),
    "failed for a reviewer": ([FAIL], [], "unproven-completion:info"),
}


def taking(steps, written):
    for name, *arguments in steps:
        getattr(written, name)(*arguments)
    return written


def found(baton, steps, names):
    baton("import", taking(steps, ClaudeTranscript()).save())
    return baton.json(f"audit {names}")


def in_short(findings):
    return " ".join(f"{each['finding']}:{each['severity']}" for each in findings)


@pytest.mark.parametrize(("steps", "expected"), CLAIMS.values(), ids=CLAIMS)
def test_a_claim(baton, steps, expected):
    assert in_short(found(baton, steps, "contradicted-claim unbacked-claim")) == expected


@pytest.mark.parametrize(("steps", "expected"), SHORTCUTS.values(), ids=SHORTCUTS)
def test_a_shortcut(baton, steps, expected):
    assert in_short(found(baton, steps, "lost-test weakened-test narrowed-gate")) == expected


@pytest.mark.parametrize(("steps", "expected"), ENDINGS.values(), ids=ENDINGS)
def test_how_a_session_ends(baton, steps, expected):
    assert in_short(found(baton, steps, "")) == expected
    assert baton.json("import --sessions")["recorded"] == 0


@pytest.mark.parametrize(("its", "mains", "expected"), AFTER_A_SUBAGENT.values(), ids=AFTER_A_SUBAGENT)
def test_a_subagents_failure(baton, its, mains, expected):
    main = ClaudeTranscript()
    helper = taking(its, main.subagent("a1")).reply({"type": "text", "text": "Over to you."})
    main.now = helper.now
    baton("import", taking(mains, main).save(), helper.save())
    assert in_short(baton.json("audit unproven-completion")) == expected


@pytest.mark.parametrize(("hours", "conflicts"), [(0, 1), (1, 0)])
def test_a_subagent_that_has_fallen_silent_is_nobodys_rival(baton, hours, conflicts):
    main = ClaudeTranscript()
    helper = main.subagent("a1").edit("cart.py")
    main.now = helper.now + timedelta(hours=hours)
    baton("import", main.edit("cart.py").save(), helper.save())
    assert len(baton.json("audit open-conflict")) == conflicts


def test_a_finding_quotes_the_claim_and_names_the_evidence(baton):
    (finding,) = found(baton, [FAIL, ALL], "contradicted-claim")
    assert finding["message"] == (
        'The agent said that the tests pass ("All tests pass."), '
        "but `pytest` had last failed on test_cart.py::test_total."
    )


def test_a_linter_that_passed_before_the_tests_failed_is_no_false_pass(baton):
    assert found(baton, [("run", "ruff check && pytest", f"All checks passed!\n{FAILING}", 1)], "false-pass") == []
    assert [row["status"] for row in baton.json("sql", "select status from gates order by gate")] == ["PASS", "FAIL"]
