import json
import sqlite3
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from batonlog.project import git

LINES = [
    {"type": "run.started", "run": "r1"},
    {"type": "task.declared", "run": "r1", "task": "t", "data": {"phase": "01"}},
    {"type": "task.status_changed", "run": "r1", "task": "t", "data": {"status": "in_progress"}},
    {
        "type": "batch.completed",
        "run": "r1",
        "task": "t",
        "key": "one",
        "data": {"items": [{"name": "a", "score": 90}]},
    },
    {
        "type": "gate.evaluated",
        "task": "t",
        "occurred_at": "2026-01-02T03:00:00+01:00",
        "data": {"gate": "g", "score": 99},
    },
    {"type": "task.status_changed", "data": {"status": "completed"}},
]


def jsonl(lines):
    return "".join(f"{json.dumps(line)}\n" for line in lines)


def head(baton):
    return baton.json("status")["position"]


def test_run_start_prints_the_id_alone(baton):
    assert baton("run start r1").stdout == "r1\n"


@pytest.mark.usefixtures("backend")
def test_a_repeated_key_records_nothing_and_other_content_is_refused(baton):
    baton.script("task start t\nbatch a b --key k")
    assert baton.json("batch a b --key k")["recorded"] == 0
    assert "other content at position 4" in baton.error("batch c --key k", exits=1)
    assert head(baton) == 4


@pytest.mark.usefixtures("backend")
def test_a_key_belongs_to_one_attempt(baton):
    baton.script("run start r\ntask start t\nnote hello --key k\ntask fail --reason x\ntask start t")
    assert baton.json("note hello --key k")["recorded"] == 1


@pytest.mark.parametrize(
    "line", ["run start", "task start u", "task finish --notes bye", "run finish", "retract 3 --reason x"]
)
def test_every_kind_of_write_can_be_repeated_under_its_key(baton, line):
    baton("task start t")
    first, again = baton.json(f"{line} --key k"), baton.json(f"{line} --key k")
    assert (again["repeated"], again["run"], head(baton)) == (True, first["run"], first["position"])


@pytest.mark.usefixtures("backend")
def test_retracting_a_batch_frees_its_items_and_its_key(baton):
    baton.script("task start t --item a\nbatch a --key k\nretract 4 --reason wrong")
    assert baton.json("status")["tasks"][0]["done"] == 0
    assert baton.json("batch a --key k")["recorded"] == 1
    assert [event["retracted"] for event in baton.json("log --type batch")] == [True, False]


@pytest.mark.usefixtures("backend")
def test_retracting_a_failure_opens_the_gates_that_it_skipped(baton):
    baton.script("task start t --gate a --gate b\ngate record a --status FAIL\nretract 4 --reason wrong")
    assert baton.json("status")["tasks"][0]["gates_pending"] == ["a", "b"]


def test_some_events_cannot_be_retracted(baton):
    baton.script("note hello\nretract 4 --reason wrong")
    assert "already retracted" in baton.error("retract 4 --reason again", exits=1)
    assert "cannot be retracted" in baton.error("retract 1 --reason x", exits=1)
    assert "the log ends at 5" in baton.error("retract 99 --reason x")


@pytest.mark.usefixtures("backend")
def test_a_refused_command_records_none_of_its_events(baton):
    baton("task start t --item a")
    baton("task finish --modified x.py --notes bye", exits=1)
    assert head(baton) == 3


def test_a_secret_is_masked_before_it_is_stored(baton):
    assert "Masked" in baton("note", "use postgres://app:" + "hunter2pass@db/main").stderr
    assert not any(b"hunter2pass" in path.read_bytes() for path in Path(".batonlog").iterdir() if path.is_file())
    assert "looks like a secret" in baton.error("task start", "ghp_" + "a1B2" * 9)


def test_recorded_text_cannot_drive_the_terminal(baton):
    text = "\x1b[2J\x9b1m gone"
    shown = baton("note", text).output + baton("log").output + baton("log --json").output
    assert not {"\x1b", "\x9b"} & set(shown)
    assert baton.json("log --type note")[0]["data"]["text"] == text


@pytest.mark.usefixtures("backend")
def test_record_obeys_the_rules_and_decides_the_outcomes(baton):
    assert baton.json("record", stdin=jsonl(LINES))["recorded"] == 6
    (task,) = baton.json("status")["tasks"]
    assert (task["phase"], task["status"], task["verdict"], task["gates"]) == ("1", "completed", "WARN", {"g": "PASS"})
    assert baton.json("log --type gate")[0]["occurred_at"] == "2026-01-02T02:00:00Z"
    assert baton.json("record", stdin=jsonl(LINES[3:4]))["repeated_lines"] == 1


@pytest.mark.parametrize(
    ("line", "exits", "saying"),
    [
        ('{"type": "note.recorded", "data": {"text": "cut', 2, "stdin:4: "),
        ("<<<<<<< HEAD", 2, "stdin:4: "),
        ('{"type": "note.taken"}', 2, "stdin:4: 'note.taken' is not an event type"),
        ('{"type": "note.recorded", "data": {"txt": "x"}}', 2, "txt: no such field"),
        ('{"type": "metrics.recorded", "data": {"metrics": {"n": NaN}}}', 2, "metrics.n"),
        ('{"type": "gate.evaluated", "data": {"gate": "g", "status": "PASS", "evidence": "witnessed"}}', 2, "evidence"),
        ('{"type": "task.status_changed", "data": {"status": "completed", "verdict": "PASS"}}', 2, "verdict"),
        ('{"type": "task.status_changed", "task": "t", "data": {"status": "in_progress"}}', 1, "stdin:4: t is already"),
    ],
)
@pytest.mark.usefixtures("backend")
def test_record_names_the_first_bad_line_and_records_nothing(baton, line, exits, saying):
    assert saying in baton.error("record", stdin=f"{jsonl(LINES[:3])}{line}\n", exits=exits)
    assert baton.json("run list") == []


def test_an_event_has_a_size_limit(baton):
    line = {"type": "note.recorded", "data": {"text": "x" * 17 * 2**20}}
    assert "16 MiB" in baton.error("record", stdin=jsonl([line]))


def test_the_published_schemas_fit_what_is_recorded(baton):
    baton("record", stdin=jsonl(LINES))
    lines, events = (Draft202012Validator(baton.json(f"schema {name}")) for name in ("record", "event"))
    assert all(map(lines.is_valid, LINES))
    assert all(map(events.is_valid, baton.json("log")))
    assert not lines.is_valid({"type": "note.recorded", "data": {"txt": "x"}})


@pytest.mark.usefixtures("backend")
def test_status_can_look_back_and_fail_a_build(baton):
    baton.script("task start t\ngate record g --score 90\ngate record g --score 10")
    assert baton.json("status --at 4")["verdict"] == "WARN"
    baton("status --at 4 --fail-on fail")
    baton("status --at 4 --fail-on warn", exits=1)
    baton("status --fail-on fail", exits=1)
    assert "nothing was recorded by then" in baton.error("status --at 2h")
    assert "not a point" in baton.error("status --at yesterday")


@pytest.mark.usefixtures("backend")
def test_log_filters_by_task_type_and_point(baton):
    baton.script("task start t\ntask start u\nnote one --task t\nnote two --task u\nnote three --task t")
    assert [event["data"]["text"] for event in baton.json("log --task t --type note --since 6")] == ["three"]
    assert "no event type nope" in baton.error("log --type nope")


def test_a_store_of_a_newer_format_is_refused_untouched(baton):
    baton("note hello")
    database = Path(".batonlog/log.db")
    connection = sqlite3.connect(database, isolation_level=None)
    connection.execute("UPDATE meta SET value = '2' WHERE name = 'format'")
    connection.close()
    before = database.read_bytes()
    assert "upgrade batonlog" in baton.error("note again", exits=3)
    assert database.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_file_that_is_no_store_is_left_alone(baton, content):
    Path(".batonlog").mkdir()
    Path(".batonlog/log.db").write_bytes(content)
    assert "log.db" in baton.error("note hello", exits=3)
    assert Path(".batonlog/log.db").read_bytes() == content


@pytest.mark.parametrize(
    ("retracted", "verdict"), [("batch", "WARN"), ("lint", None), ("mistake", "PASS"), ("note", "PASS")]
)
def test_a_retraction_decides_an_ended_tasks_verdict_again(baton, retracted, verdict):
    baton("task start t --item a --gate lint")
    lines = {"batch": "batch a", "lint": "gate record lint --status PASS", "note": "note hello"}
    if retracted == "mistake":
        lines["mistake"] = "gate record other --status FAIL"
    positions = {name: baton.json(line)["position"] for name, line in lines.items()}
    finished = baton.json("task finish")["position"]
    assert baton.json(f"retract {positions[retracted]} --reason wrong")["recorded"] == 1 + (retracted != "note")
    assert baton.json("status")["tasks"][0]["verdict"] == verdict
    baton(f"retract {finished} --reason early")
    assert baton.json("status")["tasks"][0]["status"] == "in_progress"


@pytest.mark.parametrize("cleanup", ["cleanup --older-than 0s --unfinished", "checkpoint cleanup --all --unfinished"])
def test_a_cleanup_repeated_under_its_key_spares_what_was_saved_since(baton, cleanup):
    create = "checkpoint create --phase 1 --task T --plan a,b"
    baton.script(f"{create}\n{cleanup} --key k\n{create} --completed a\n{cleanup} --key k")
    assert baton.json("checkpoint resume")["found"]


def test_completing_a_plan_cannot_reuse_a_key(baton):
    baton("checkpoint create --phase 1 --plan-id p --task T --plan a,b --key k")
    assert "other content" in baton.error("checkpoint complete --plan-id p --key k", exits=1)
    baton.script("checkpoint complete --plan-id p --key new\ncheckpoint complete --plan-id p --key new")


def test_record_asks_git_for_its_commit_once_however_many_runs_start(baton, repository, monkeypatch):
    baton("note first")
    asked = []
    monkeypatch.setattr(git, "head_commit", lambda folder: asked.append(folder) or "1" * 40)
    baton("record", stdin="\n".join(json.dumps({"type": "run.started", "run": run}) for run in "abc"))
    assert len(asked) == 1
    assert baton.json("log --run c")[0]["data"]["git_commit"] == "1" * 40


@pytest.mark.parametrize(
    ("command", "score", "said"),
    [("fail", 97, "failed, score 97"), ("block", 97, "blocked, score 97"), ("fail", 10, "failed, FAIL, score 10")],
)
def test_a_task_that_stopped_short_is_not_said_to_pass(baton, command, score, said):
    baton.script(f"task start t\ngate record review --score {score}")
    assert baton(f"task {command} --reason stuck").stderr.endswith(f"t: {said}: stuck\n")


def test_only_the_visual_gate_is_advised_to_give_a_match(baton):
    assert ["--match" in baton.error(f"gate record {gate}") for gate in ("visual", "tests")] == [True, False]
