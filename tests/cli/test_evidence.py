import csv
import hashlib
import json
import os
import signal
import subprocess
import sys
import termios
from pathlib import Path
from unittest.mock import Mock

import pytest

from batonlog.domain.errors import StoreError
from batonlog.journal.journal import Journal
from tests.shared import CORPUS, needs_shared
from tests.shell import PROGRAM

PASSING = '<testsuite><testcase name="a"/></testsuite>'
FAILING = '<testsuite><testcase name="a"/><testcase name="b"><failure message="no"/></testcase></testsuite>'
TOKEN = "ghp_" + "a1B2" * 9


def gates(baton):
    return [entry["data"] for entry in baton.json("log --type gate.evaluated")]


def recorded(baton, flags, *arguments):
    return baton.json(f"gate record {flags}", *arguments)["events"][-1]["data"]


def python(code):
    return sys.executable, "-c", code


def writes(text, to="r.xml", exits=0):
    return python(f"open({to!r}, 'w').write({text!r}); raise SystemExit({exits})")


def test_a_report_gives_parsed_checks_and_its_hash(baton):
    Path("r.xml").write_text(FAILING)
    gate = recorded(baton, "tests --from r.xml")
    assert (gate["status"], gate["evidence"]) == ("FAIL", "parsed")
    assert [(check["name"], check["outcome"]) for check in gate["checks"]] == [("a", "passed"), ("b", "failed")]
    assert gate["reports"] == [
        {"path": "r.xml", "format": "junit", "sha256": hashlib.sha256(FAILING.encode()).hexdigest()}
    ]


@pytest.mark.parametrize("report", [FAILING, "<testsuites/>"])
@pytest.mark.parametrize(
    "claim", ["", "--status PASS", "--status WARN", "--status SKIPPED", "--passed b", "--score 100", "--match 100"]
)
def test_no_claim_improves_on_a_failing_or_empty_report(baton, report, claim):
    Path("r.xml").write_text(report)
    assert recorded(baton, f"tests --from r.xml {claim}")["status"] == "FAIL"


@pytest.mark.parametrize("claim", ["--status FAIL", "--failed c", "--score 10"])
def test_a_claim_can_make_a_report_worse(baton, claim):
    Path("r.xml").write_text(PASSING)
    assert recorded(baton, f"tests --from r.xml {claim}")["status"] == "FAIL"


def test_a_report_of_skipped_tests_does_not_pass(baton):
    Path("r.xml").write_text('<testsuite><testcase name="a"><skipped/></testcase></testsuite>')
    assert recorded(baton, "tests --from r.xml --status PASS --passed a")["status"] == "SKIPPED"


@pytest.mark.parametrize("name", ["missing.xml", "none/*.xml", "cut.xml", "empty.xml", "."])
def test_a_report_that_cannot_be_read_records_nothing(baton, name):
    Path("cut.xml").write_text(FAILING[:-20])
    Path("empty.xml").touch()
    assert f"Error: {name}" in baton.error("gate record tests --status PASS --from", name)
    assert not Path(".batonlog").exists()


@pytest.mark.parametrize("words", ["'out/**/*.xml'", "out/a.xml out/deep/b[1].xml", "out/a.xml --from 'out/**/*.xml'"])
def test_globs_work_whoever_expands_them_and_each_file_counts_once(baton, words):
    Path("out/deep").mkdir(parents=True)
    Path("out/a.xml").write_text(PASSING)
    Path("out/deep/b[1].xml").write_text(FAILING)
    assert recorded(baton, f"tests --from {words}")["counts"] == {"passed": 2, "failed": 1, "skipped": 0}


def test_a_warning_in_a_report_does_not_soften_a_claimed_failure(baton):
    Path("r.xml").write_text('<testsuite><testcase name="a"><flakyFailure/></testcase></testsuite>')
    claims = ("", "--failed b", "--score 10")
    assert [recorded(baton, f"tests --from r.xml {claim}")["status"] for claim in claims] == ["WARN", "FAIL", "FAIL"]


def test_axe_violations_fail_accessibility_and_incomplete_rules_do_not(baton):
    rule = {"id": "image-alt", "impact": "critical", "help": "Name it", "nodes": []}
    Path("bad.json").write_text(json.dumps({"violations": [rule]}))
    Path("unsure.json").write_text(json.dumps({"violations": [], "incomplete": [rule], "passes": [{"id": "x"}]}))
    baton("task start c --profile compliance")
    baton("gate record accessibility --from bad.json")
    assert [gate["status"] for gate in gates(baton)] == ["FAIL", "SKIPPED", "SKIPPED"]
    assert gates(baton)[0]["findings"][0]["rule"] == "image-alt"
    gate = recorded(baton, "accessibility --from unsure.json")
    assert (gate["status"], gate["score"]) == ("PASS", 100)
    assert recorded(baton, "pages --from unsure.json")["status"] == "WARN"


@needs_shared
def test_real_junit_reports_give_their_counts_and_none_without_tests_passes(baton):
    with (CORPUS / "expected/junit.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        gate = recorded(baton, "tests --from", CORPUS / row["file"])
        counts = {"passed": 0, "failed": 0, "skipped": 0, **gate.get("counts", {})}
        expected = [int(row[column]) for column in ("cases", "failed", "skipped")]
        assert [sum(counts.values()), counts["failed"], counts["skipped"]] == expected, row["file"]
        assert (gate["status"] == "PASS") == (counts["passed"] > 0 and not counts["failed"]), row["file"]


def test_a_first_command_is_witnessed_and_its_output_passes_through(baton, repository):
    result = baton("gate run tests --", *python("import sys; sys.stdout.buffer.write(b'\\x1b[32mok\\x1b[0m\\xff\\n')"))
    (gate,) = gates(baton)
    assert result.stdout_bytes == b"\x1b[32mok\x1b[0m\xff\n"
    assert (gate["status"], gate["evidence"], gate["code"]["dirty"]) == ("PASS", "witnessed", False)
    assert gate["execution"]["output_sha256"] == hashlib.sha256(result.stdout_bytes).hexdigest()
    assert (gate["execution"]["output_tail"], gate["execution"]["exit_status"]) == ("ok\ufffd", 0)


@pytest.mark.parametrize(
    ("command", "status"),
    [(["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill -9 $$"], 137), (["no-such-program"], 127), (["."], 126)],
)
def test_it_exits_as_the_command_did(baton, command, status):
    baton("gate run tests --", *command, exits=status)
    assert [(gate["status"], gate["execution"]["exit_status"]) for gate in gates(baton)] == [("FAIL", status)]


def test_a_timeout_ends_the_command_and_what_it_started(baton):
    os.mkfifo("alive")
    alive = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    baton("gate run tests --timeout 0.5s -- sh -c", "trap 'exit 0' TERM; sleep 600 >alive & wait", exits=124)
    os.set_blocking(alive, True)
    assert os.read(alive, 1) == b""
    os.close(alive)
    assert [(gate["status"], gate["execution"]["timed_out"]) for gate in gates(baton)] == [("FAIL", True)]


def test_it_does_not_wait_for_what_the_command_left_in_the_background(baton):
    left = int(baton("gate run tests -- sh -c", "sleep 600 & echo $!").stdout)
    os.kill(left, signal.SIGKILL)
    assert gates(baton)[0]["status"] == "PASS"


def test_output_is_live_others_can_write_meanwhile_and_a_signal_is_recorded(baton):
    command = [*PROGRAM, "gate", "run", "tests", "--", "sh", "-c", "echo begun; exec sleep 600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as running:
        assert running.stdout.readline() == b"begun\n"
        baton("note meanwhile")
        running.terminate()
    assert running.returncode == 143
    assert [gate["status"] for gate in gates(baton)] == ["FAIL"]


def test_a_reader_that_goes_away_does_not_cost_the_result(baton):
    with subprocess.Popen([*PROGRAM, "gate", "run", "tests", "--", "seq", "200000"], stdout=subprocess.PIPE) as running:
        running.stdout.close()
    assert running.returncode == 0
    assert gates(baton)[0]["execution"]["output_tail"].endswith("199999\n200000")


def test_the_tail_is_masked_before_it_is_cut(baton):
    baton("gate run tests --", *python(f"print('x' * 99999, {TOKEN[:4]!r} + {TOKEN[4:]!r}, 'y' * 3975)"))
    tail = gates(baton)[0]["execution"]["output_tail"]
    assert "MASKED_GITHUB_TOKEN" in tail
    assert "a1B2" not in tail
    assert len(tail) <= 4001


def test_json_keeps_stdout_for_itself(baton):
    result = baton("gate run tests --json -- sh -c", "echo noise; exit 3", exits=3)
    assert json.loads(result.stdout)["exit_status"] == 3
    assert "noise" in result.stderr


def test_a_gate_that_would_be_refused_is_not_run(baton):
    baton.script("task start t --gate lint --gate tests\n gate record lint --status FAIL")
    assert "lint halted" in baton.error("gate run tests -- touch ran", exits=1)
    assert "--timeout" in baton.error("gate run lint --timeout soon -- touch ran")
    assert not Path("ran").exists()


def test_a_repeated_key_does_not_run_again_and_exits_as_recorded(baton):
    for _ in range(2):
        baton("gate run tests --key k -- sh -c", "echo x >> runs; exit 4", exits=4)
    assert "other content" in baton.error("gate run tests --key k -- touch ran", exits=1)
    assert (Path("runs").read_text(), len(gates(baton)), Path("ran").exists()) == ("x\n", 1, False)


def test_the_result_goes_to_the_task_that_asked_although_another_starts_meanwhile(baton):
    baton("task start first")
    assert baton.json("gate run tests --", *PROGRAM, "task", "start", "second")["task"] == "first"


@pytest.mark.parametrize(
    ("report", "exits", "status"), [(PASSING, 0, "PASS"), (PASSING, 5, "FAIL"), (FAILING, 0, "FAIL")]
)
def test_both_the_exit_status_and_the_report_must_pass(baton, report, exits, status):
    Path("r.xml").write_text("from last time")
    baton("gate run tests --from *.xml --", *writes(report, exits=exits), exits=exits)
    assert [(gate["status"], gate["counts"]["passed"]) for gate in gates(baton)] == [(status, 1)]


@pytest.mark.parametrize(
    ("script", "exits", "why"),
    [
        ("true", 1, "older than the command"),
        ("touch -t 200101010000 r.xml", 1, "older than the command"),
        ("rm r.xml", 2, "cannot be read"),
        (": > r.xml", 2, "is empty"),
        ("exit 9", 9, "older than the command"),
    ],
)
def test_a_run_whose_report_is_refused_is_kept_as_a_failure(baton, script, exits, why):
    Path("r.xml").write_text(PASSING)
    assert why in baton.error("gate run tests --from r.xml -- sh -c", script, exits=exits)
    assert [(gate["status"], gate["evidence"], gate.get("checks")) for gate in gates(baton)] == [
        ("FAIL", "witnessed", None)
    ]


SUMMARY = "FAILED test_a.py::test_pays - assert 0\n1 failed, 2 passed in 0.1s"


def tally(passed, failed):
    return {"passed": passed, "failed": failed, "skipped": 0}


@pytest.mark.parametrize(
    ("script", "exits", "status", "counts"),
    [
        ("cat failing | tail -2", 0, "FAIL", tally(2, 1)),
        ("cat failing; exit 1", 1, "FAIL", tally(2, 1)),
        ("cat passing || true", 0, "PASS", tally(3, 0)),
        ("cat passing; exit 2", 2, "FAIL", tally(3, 0)),
        ("seq 500000; cat passing", 0, "PASS", tally(3, 0)),
        ("cat crate; seq 500000; cat crate", 0, "PASS", None),
        ("echo 3 requests failed", 0, "PASS", None),
        ("false | tail", 0, "WARN", None),
        ("echo no tests ran in 0.1s; exit 5", 5, "WARN", None),
    ],
)
def test_the_runners_summary_is_read_and_the_exit_status_is_the_commands(baton, script, exits, status, counts):
    Path("failing").write_text(SUMMARY)
    Path("passing").write_text("3 passed in 0.1s")
    Path("crate").write_text("test result: ok. 3 passed; 0 failed; 0 ignored\n")
    baton("gate run tests -- sh -c", script, exits=exits)
    (gate,) = gates(baton)
    assert (gate["status"], gate.get("counts")) == (status, counts)
    assert [check["name"] for check in gate.get("checks", [])] == ["test_a.py::test_pays"] * ("failing" in script)


def test_a_report_vouches_for_a_hidden_status_but_not_against_a_failing_summary(baton):
    Path("made").write_text(PASSING)
    Path("failing").write_text(SUMMARY)
    for script in ("cp made r.xml || true", "rm r.xml; cp made r.xml; cat failing"):
        baton("gate run tests --from r.xml -- sh -c", script)
    assert [(gate["status"], gate["counts"]) for gate in gates(baton)] == [(s, tally(1, 0)) for s in ("PASS", "FAIL")]


def test_a_secret_in_the_output_is_masked_aloud(baton):
    Path("out").write_text(TOKEN)
    assert "Masked before recording: GitHub token" in baton("gate run tests -- cat out").stderr


@pytest.mark.parametrize(
    "words", ["-- sh -c true", "-- gone -q", "-- sh test", "sh test", "-- sh x.sh", "-- sh", "tests pytest -q"]
)
def test_a_forgotten_name_or_dashes_runs_and_records_nothing(baton, words):
    assert "gate run tests -- pytest -q" in baton.error(f"gate run {words}")
    assert not Path(".batonlog").exists()


def test_a_name_after_the_dashes_still_works(baton):
    assert "Warning" not in baton("gate run -- unit true").stderr
    assert "env is taken for the gate's name" in baton("gate run -- env true").stderr


@pytest.mark.parametrize(
    ("script", "exits"), [("true", 1), ("rm r.xml", 2), ("rm r.xml; cp made r.xml; : > s.xml", 2), ("cp made r.xml", 0)]
)
def test_a_repeated_key_exits_as_the_first_call_did_over_its_reports(baton, script, exits):
    for name in ("r.xml", "made"):
        Path(name).write_text(FAILING + name.count(".") * "\n")
    for _ in range(2):
        baton("gate run tests --key k --from '*.xml' -- sh -c", script, exits=exits)
    assert [gate["status"] for gate in gates(baton)] == ["FAIL"]


@pytest.mark.parametrize("key", ["", "--key k"])
def test_a_result_that_the_store_cannot_take_waits_in_the_inbox(baton, monkeypatch, repository, journal, key):
    baton("task start t")
    Path("made").write_text(FAILING)
    command = f"gate run tests {key} --actor ci --from r.xml -- sh -c", "cp made r.xml; exit 7"
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "write", Mock(side_effect=StoreError("is down")))
        assert "the command exited 7; the result of tests waits in the inbox" in baton.error(*command, exits=3)
    (waiting,) = journal.project.inbox.iterdir()
    message = waiting.read_bytes()
    for _ in ("recorded", "killed before it was deleted"):
        waiting.write_bytes(message)
        (event,) = baton.json("log --type gate.evaluated")
    gate = event["data"]
    assert (event["task"], event["actor"], gate["status"], gate["evidence"]) == ("t", "ci", "FAIL", "witnessed")
    assert (gate["counts"]["failed"], gate["reports"][0]["path"], "tree" in gate["code"]) == (1, "r.xml", True)
    baton(*command, exits=7)
    assert len(gates(baton)) == (1 if key else 2)


def test_a_glob_reads_reports_under_names_with_a_dot_and_names_what_else_is_there(baton):
    Path("out/.shard").mkdir(parents=True)
    for name, text in {"a.xml": PASSING, ".shard/b.xml": FAILING, "._a.xml": "junk"}.items():
        Path("out", name).write_text(text)
    assert "left out out/._a.xml" in baton("gate record tests --from 'out/**/*.xml'").stderr
    assert (
        "left out out/._a.xml" in baton("gate run tests --from 'out/**/*.xml' -- cp out/.shard/b.xml out/a.xml").stderr
    )
    assert [gate["counts"] for gate in gates(baton)] == [tally(2, 1), tally(1, 1)]


def test_a_source_file_that_a_glob_matched_by_mistake_is_still_code(baton, repository):
    baton("task start t")
    baton("gate run lint --from '*.json' -- sh -c", "echo '{}' > package.json", exits=2)
    baton.script("gate run lint -- true\ntask finish --from-git")
    assert [row["path"] for row in baton.json("sql", "select path from files")] == ["package.json"]


WORKER = "sh -c \"trap '' INT TERM HUP; echo begun; exec sleep 600\" 3>alive"


def assert_worker_is_gone(alive):
    os.set_blocking(alive, True)
    assert os.read(alive, 1) == b""
    os.close(alive)


@pytest.fixture
def alive():
    os.mkfifo("alive")
    return os.open("alive", os.O_RDONLY | os.O_NONBLOCK)


@pytest.mark.parametrize(
    ("script", "number"), [(f"{WORKER}; true", signal.SIGTERM), (f"({WORKER} &); sleep 600", signal.SIGKILL)]
)
def test_stopping_it_stops_all_that_the_command_started(alive, script, number):
    command = [*PROGRAM, "gate", "run", "tests", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as running:
        assert running.stdout.readline() == b"begun\n"
        running.send_signal(number)
    assert_worker_is_gone(alive)


def test_on_a_terminal_a_command_with_a_timeout_can_ask_and_is_still_stopped_whole(baton, alive):
    keyboard, terminal = os.openpty()
    script = f'read answer </dev/tty; echo "$answer" >answer; stty -echo </dev/tty; {WORKER}; true'
    command = [*PROGRAM, "gate", "run", "tests", "--timeout", "10m", "--", "sh", "-c", script]
    on_terminal = python("import os, sys; os.login_tty(os.dup(0)); os.execv(sys.argv[1], sys.argv[1:])")
    with subprocess.Popen([*on_terminal, *command], stdin=terminal) as running:
        os.write(keyboard, b"yes\n")
        shown = b""
        while b"begun" not in shown:
            shown += os.read(keyboard, 1000)
        running.terminate()
    assert_worker_is_gone(alive)
    assert (running.returncode, Path("answer").read_text()) == (143, "yes\n")
    assert termios.tcgetattr(terminal)[3] & termios.ECHO
    for descriptor in (keyboard, terminal):
        os.close(descriptor)


def test_a_shell_line_given_as_one_word_is_explained(baton):
    assert "`sh -c`" in baton("gate run tests --", "true && true", exits=127).stderr
