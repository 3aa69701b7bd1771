import os
import subprocess
import time
from pathlib import Path

import pytest

from batonlog.app.sessions import draining
from batonlog.app.sessions.draining import problems
from batonlog.hooks.inbox import waiting
from batonlog.store.lock import free_lock, take_lock
from tests.claude_code import ClaudeCode
from tests.shell import PROGRAM


@pytest.fixture
def claude(baton):
    return ClaudeCode(baton)


@pytest.fixture
def project(journal):
    return journal.project


def edits(baton):
    return [event["data"]["modified"][0] for event in baton.json("log --run session-s1 --type files.changed")]


def backdate(inbox, microseconds):
    (name,) = waiting(inbox)
    (inbox / name).rename(inbox / f"{microseconds}-0.json")


def test_an_event_keeps_the_time_at_which_the_hook_saw_it(claude, baton, project):
    claude.edit("a.py")
    backdate(project.inbox, 1_700_000_000_000_000)
    assert {event["occurred_at"][:19] for event in baton.json("log")} == {"2023-11-14T22:13:20"}


@pytest.mark.parametrize("survived", range(4))
def test_a_kill_between_commit_and_delete_doubles_nothing(claude, baton, project, monkeypatch, survived):
    names = ["a.py", "b.py", "c.py", "d.py"]
    for name in names:
        claude.edit(name)
    fatal, unlink = waiting(project.inbox)[survived], Path.unlink

    def dying(path, **options):
        if path.name == fatal:
            raise KeyboardInterrupt
        unlink(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", dying)
        baton("log", exits=130)
    assert len(waiting(project.inbox)) == 4 - survived
    assert edits(baton) == names


def test_a_kill_does_not_replay_a_version_or_an_event_that_recorded_nothing(claude, baton, project, monkeypatch):
    claude.send("SubagentStart", "a1")
    claude.send("SubagentStart", "a1")
    for status in ("in_progress", "completed"):
        claude.write(".qa/checkpoint-3-fonts.json", f'{{"phase": 3, "agent": "fonts", "status": "{status}"}}', "a1")
    claude.send("SubagentStop", "a1")
    spared, unlink = set(waiting(project.inbox)), Path.unlink

    def dying_once_each(path, **options):
        if path.name in spared:
            spared.remove(path.name)
            raise KeyboardInterrupt
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", dying_once_each)
    while spared:
        baton("log", exits=130)
    assert len(baton.json("log --run qa --type file.imported")) == 2
    assert [(task["status"], task["attempt"]) for task in baton.json("status")["tasks"]] == [("completed", 1)]


def test_commands_that_race_record_each_event_once_and_in_order(claude, baton, project):
    names = [f"{number}.py" for number in range(40)]
    for name in names:
        claude.edit(name)
    racers = [subprocess.Popen([*PROGRAM, "run", "list"], stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert waiting(project.inbox) == []
    assert edits(baton) == names


def test_a_bad_message_is_set_aside_and_blocks_nothing(claude, baton, project):
    claude.edit("a.py")
    (project.inbox / f"{time.time_ns() // 1000}-0.json").write_text("{cut sh")
    claude.write(".qa/checkpoint-5-compliance-checker.json", '{"phase": 5,\n<<<<<<< ours\n')
    claude.edit("b.py")
    assert baton("note mine").stderr.count("set aside") == 2
    assert baton.json("who b.py")[0]["task"] == "main"
    torn, unreadable = problems(project)
    assert "checkpoint-5-compliance-checker.json:2" in unreadable.cause
    Path(torn.place).unlink()
    assert [problem.place for problem in problems(project)] == [unreadable.place]
    assert "set aside" not in baton("status").stderr


def test_a_reader_does_not_wait_for_a_held_lock(claude, baton, project, monkeypatch):
    monkeypatch.setattr(draining, "_PATIENCE_SECONDS", 0.01)
    baton("note first")
    claude.edit("a.py")
    held = take_lock(str(project.folder / "write.lock"), 1)
    assert "still lacks 1 hook event" in baton("status").stderr
    free_lock(held)
    backdate(project.inbox, 1_700_000_000_000_000)
    assert "cannot be recorded yet" in problems(project)[0].cause
    assert edits(baton) == ["a.py"]
    assert problems(project) == []


def test_a_read_only_store_can_be_read_with_mail_waiting(claude, baton, project):
    baton("note first")
    claude.edit("a.py")
    paths = [project.folder, *project.folder.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    try:
        if os.access(project.inbox, os.W_OK):
            pytest.skip("permissions do not bind this user")
        assert "still lacks 1 hook event" in baton("status").stderr
        assert "Permission denied" in claude.edit("b.py")["systemMessage"]
    finally:
        for path in paths:
            path.chmod(0o755)
    assert edits(baton) == ["a.py"]


@pytest.mark.parametrize("is_home_writable", [True, False])
def test_a_loss_is_reported_and_remembered(claude, baton, project, monkeypatch, tmp_path, is_home_writable):
    baton("note first")
    project.inbox.write_text("a file is in the way")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    if not is_home_writable:
        monkeypatch.setenv("XDG_STATE_HOME", str(project.inbox))
    assert "could not record" in claude.edit("a.py")["systemMessage"]
    claude.edit("b.py")
    project.inbox.unlink()
    (problem,) = problems(project)
    assert problem.cause.startswith("2 hook events were lost")
    baton("doctor", exits=1)
    Path(problem.hint.rpartition("delete ")[2]).unlink()
    assert problems(project) == []


def test_redact_reaches_a_message_that_was_set_aside(claude, baton, project):
    claude.write(".qa/checkpoint-5-compliance-checker.json", '<<<<<<< ours\n{"key": "hünter\\two"')
    baton("redact --text-from - --reason leaked", stdin="hünter\\two")
    kept = "".join(path.read_text() for path in project.inbox.rglob("*.*"))
    assert "<<<<<<<" in kept
    assert "nter" not in kept
