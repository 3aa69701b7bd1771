import json
import os
import subprocess

import pytest

from tests.shell import PROGRAM


def test_watch_shows_each_change_and_ends_with_the_run(baton):
    baton.script("run start r\ntask start t --item a")
    with subprocess.Popen([*PROGRAM, "status", "--watch", "--json"], stdout=subprocess.PIPE) as watcher:
        assert json.loads(watcher.stdout.readline())["tasks"][0]["done"] == 0
        baton("batch a")
        assert json.loads(watcher.stdout.readline())["tasks"][0]["done"] == 1
        baton("run finish")
        assert json.loads(watcher.stdout.readline())["status"] == "finished"
    assert watcher.returncode == 0


def test_follow_prints_new_events_as_they_come(baton):
    baton("note one")
    with subprocess.Popen(
        [*PROGRAM, "log", "--follow", "--json", "--type", "note"], stdout=subprocess.PIPE
    ) as follower:
        try:
            assert json.loads(follower.stdout.readline())["data"]["text"] == "one"
            baton("note two")
            assert json.loads(follower.stdout.readline())["data"]["text"] == "two"
        finally:
            follower.kill()


def test_follow_outlives_a_restart_of_the_server(baton, server, database):
    baton("note one")
    command = [*PROGRAM, "log", "--follow", "--json", "--type", "note"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as follower:
        try:
            assert json.loads(follower.stdout.readline())["data"]["text"] == "one"
            server.stop()
            try:
                assert b"waiting for the store" in follower.stderr.readline()
            finally:
                server.start()
            baton("note two")
            assert json.loads(follower.stdout.readline())["data"]["text"] == "two"
        finally:
            follower.kill()


def test_a_terminal_is_spared_the_columns_that_are_empty_and_a_script_gets_all(baton):
    pty = pytest.importorskip("pty")
    baton("task start t")
    assert "task\tphase\tstatus\tattempt\titems\tverdict\tscore\tgates\n" in baton("status").stdout
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stdout:
        subprocess.run([*PROGRAM, "status"], stdout=stdout, env={**os.environ, "TERM": "dumb"}, check=True)
        shown.readline()
        assert shown.readline().split() == [b"task", b"status", b"attempt"]


OVERRULED = "run start r\ngate run tests -- true\ngate record tests --status PASS --failed login"


def test_a_pass_that_the_audit_contradicts_is_shown_in_doubt(baton):
    baton.script(OVERRULED)
    doubt = "In doubt: 1 audit error against a recorded PASS"
    assert baton("status").stdout.startswith(f"Run r is open. {doubt} so far. 1 task")
    assert baton("status --at 4").stdout.startswith("Run r is open: PASS so far.")
    doubt = "In doubt: 2 audit errors against a recorded PASS"
    assert baton("run finish").stderr.endswith(f"{doubt}. `batonlog audit --run r` says why.\n")
    assert baton("status").stdout.startswith(f"Run r is finished. {doubt}. 1 task")
    assert baton.json("status --fail-on warn")["verdict"] == "PASS"


def test_a_run_too_large_to_audit_in_passing_is_not_taken_for_a_clean_one(baton, monkeypatch):
    baton.script(OVERRULED)
    monkeypatch.setattr("batonlog.app.questions.comparing._MOST_AUDITED_IN_PASSING", 4)
    assert "Run r was not audited" in baton("status").stderr
    assert baton("status --at 4").stderr == ""
