import json
import subprocess
import sys
from pathlib import Path

import pytest

from batonlog.app.trust import proofs
from batonlog.domain import events
from batonlog.domain.events import Fact
from batonlog.domain.results import ItemResult
from batonlog.domain.state import Task
from batonlog.store import form, merkle
from batonlog.store.snapshots import Snapshots
from tests.logs import WORK, other_store, parts_at, put, send, sql, with_body

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def log(baton, journal):
    baton.script(WORK)
    return journal


def problems(baton):
    answer = baton.json("verify", exits=1)
    assert answer["ok"] is False
    return {problem["position"]: problem["message"] for problem in answer["problems"]}


def test_a_sound_log_verifies_and_says_what_that_cannot_prove(baton, log):
    result = baton("verify")
    assert "Verified 7 events" in result.stdout
    assert "cannot prove that the tail was not cut" in result.stderr


def test_a_missing_store_does_not_pass_and_is_not_created(baton, journal):
    assert "no store" in baton.error("verify", exits=3)
    assert not journal.exists


def test_an_honest_log_verifies_whatever_its_values_and_wherever_it_travels(baton, journal, tmp_path):
    baton.script("run start r\ntask start t")
    gate = {"gate": "g", "status": "PASS", "score": 100.0, "duration_ms": 1e-7, "message": 'é\u2028😀","salt":"'}
    item = {"name": "a", "score": 100.0, "scores": {"visual": 0.1 + 0.2}}
    lines = [
        {"type": "gate.evaluated", "occurred_at": "2026-02-05T14:32:15.123456789+05:30", "data": gate},
        {"type": "batch.completed", "occurred_at": "2026-02-05", "data": {"items": [item]}},
    ]
    baton("record -", stdin="\n".join(json.dumps({"run": "r", "task": "t", **line}) for line in lines))
    for writer in range(3):
        baton("note hello --key same --actor", f'writer {writer} ","body":')
        baton("note hello --actor", f'writer {writer} ,"salt":"')
    with other_store(tmp_path / "copy") as copy:
        send(journal, copy)
    assert baton.json("verify --store", tmp_path / "copy")["root"] == baton.json("verify")["root"]


def test_a_log_outlives_the_names_and_places_of_its_classes(baton, log, monkeypatch):
    assert not any(b"batonlog" in row.state or b"NoteRecorded" in row.state for row in log.store.rows())

    class Remark(events.NoteRecorded):
        __module__ = "somewhere.new"

    before = baton.json("log"), baton.json("verify")
    monkeypatch.setitem(events.EVENT_TYPES, "note.recorded", Remark)
    assert (baton.json("log"), baton.json("verify")) == before


def test_a_change_to_any_byte_of_an_event_is_caught_at_its_position(baton, log):
    state = bytes(parts_at(log, 6))
    for at in range(0, len(state), 13 if log.project.url else 1):
        put(log, 6, state[:at] + bytes([state[at] ^ 1]) + state[at + 1 :])
        assert {problem.position for problem in proofs.verify(log).problems} == {6}, at
    assert "position 6" in baton("verify", exits=1).stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"text"', b'"mood":"good","text"'), (b'"text"', b'"kind":"idea","text"'), (b"note.recorded", b"idea.recorded")],
    ids=["field", "value", "type"],
)
def test_what_a_newer_batonlog_recorded_asks_for_an_upgrade_and_not_a_restore(baton, log, old, new):
    baton("export --out log.bundle")
    was = parts_at(log, 7)
    newer = with_body(was._replace(header=was.header.replace(old, new)), was.body.replace(old, new))
    put(log, 7, newer)
    assert list(problems(baton)) == [7]
    sql(log, "UPDATE leaves SET hash = ? WHERE position = 7", merkle.leaf_hash(newer.header))
    Path("log.bundle").write_bytes(Path("log.bundle").read_bytes().replace(bytes(was), bytes(newer)))
    for line, status in {"log": 3, "verify": 3, "export --out b": 3, "verify log.bundle": 2}.items():
        said = baton(line, exits=status).stderr
        assert ("upgrade batonlog" in said, "restore" in said) == (True, False)


def test_a_body_with_a_new_hash_no_longer_matches_its_leaf(baton, log):
    parts = parts_at(log, 5)
    put(log, 5, with_body(parts, parts.body.replace(b"hunter2", b"nothing")))
    assert "leaf" in problems(baton)[5]


@pytest.mark.parametrize("position", [1, 4, 7])
@pytest.mark.parametrize("with_leaf", [False, True])
def test_a_removed_event_is_named_even_if_it_was_the_last(baton, log, position, with_leaf):
    sql(log, "DELETE FROM stored_events WHERE originator_version = ?", position)
    if with_leaf:
        sql(log, "DELETE FROM leaves WHERE position = ?", position)
    found = problems(baton)
    assert list(found) == [position]
    assert "removed" in found[position]


@pytest.mark.parametrize("with_leaves", [False, True])
def test_two_events_that_changed_places_are_caught(baton, log, with_leaves):
    first, second = parts_at(log, 5), parts_at(log, 7)
    for position, parts in ((5, second), (7, first)):
        put(log, position, parts)
        if with_leaves:
            sql(log, "UPDATE leaves SET hash = ? WHERE position = ?", merkle.leaf_hash(parts.header), position)
    assert 5 in problems(baton)


def test_an_inserted_event_is_caught(baton, log):
    with log.writing() as transaction:
        transaction.adopt(parts_at(log, 7))
    assert "copy of the one at position 7" in problems(baton)[8]
    put(
        log,
        8,
        parts_at(log, 7)._replace(header=parts_at(log, 7).header.replace(log.store.entry(7).id.encode(), b"0" * 32)),
    )
    sql(log, "DELETE FROM leaves WHERE position = 8")
    assert "inserted" in problems(baton)[8]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE stored_events SET topic = 'handoff.recorded' WHERE originator_version = 5",
        "UPDATE stored_events SET originator_id = 'other' WHERE originator_version = 5",
        "UPDATE leaves SET hash = (SELECT hash FROM leaves WHERE position = 4) WHERE position = 5",
        "UPDATE leaves SET clock = clock - 1 WHERE position = 5",
        "DELETE FROM leaves WHERE position = 5",
        "DELETE FROM keys WHERE position = 5",
        "UPDATE keys SET position = 6 WHERE position = 5",
        "INSERT INTO keys VALUES ('stray', 5)",
    ],
)
def test_a_column_leaf_clock_or_key_that_disagrees_with_its_event_is_caught(baton, log, statement):
    sql(log, statement)
    assert 5 in problems(baton)


@pytest.mark.parametrize("state", [b"", b"\xff\x00", b"{}", b'{"header":[]}', b'{"header":' + b"[" * 5000 + b"}"])
def test_garbage_in_place_of_an_event_is_a_finding(baton, log, state):
    put(log, 3, state)
    assert list(problems(baton)) == [3]


@pytest.mark.parametrize(
    ("statement", "position"),
    [
        ("UPDATE stored_events SET state = CAST(state AS TEXT) WHERE rowid = 3", 3),
        ("UPDATE stored_events SET state = CAST(x'ff00fe' AS TEXT) WHERE rowid = 3", 3),
        ("UPDATE stored_events SET state = 7, originator_version = 'x' WHERE rowid = 3", 3),
        ("UPDATE stored_events SET state = NULL WHERE rowid = 3", 3),
        ("UPDATE leaves SET clock = 'soon' WHERE position = 3", 3),
        ("UPDATE stored_events SET rowid = 90 WHERE rowid = 7", 7),
        ("INSERT INTO stored_events (rowid, originator_id, originator_version) VALUES (-1, 'r', 0)", 0),
    ],
)
def test_what_only_sqlite_lets_an_editor_do_is_a_finding(baton, log, statement, position):
    if log.project.url:
        pytest.skip("the columns are typed")
    sql(log, statement)
    assert position in problems(baton)


def test_an_erasure_without_a_redaction_fails(baton, log):
    put(log, 6, form.Parts(parts_at(log, 6).header))
    assert "no redaction" in problems(baton)[6]


@pytest.mark.parametrize(
    ("position", "old", "new"),
    [(6, b"FAIL", b"PASS"), (8, b'"WARN"', b'"PASS"'), (8, b'"score":80', b'"score":99'), (6, b'"gate"', b'"gait"')],
)
def test_a_redaction_cannot_change_an_outcome_or_any_item(baton, log, position, old, new):
    items = (ItemResult(name="b", status="WARN", score=80), ItemResult(name="c", status="FAIL"))
    with log.writing() as transaction:
        transaction.append("r", Fact(events.BatchCompleted(items=items), "t"), actor="tester")
    parts = parts_at(log, position)
    assert old in parts.body
    with log.writing() as transaction:
        honest = events.ContentRedacted(event=transaction.entry(position).id, reason="r", masked=json.loads(parts.body))
        transaction.append("r", Fact(honest), actor="forger")
        transaction.erase(position)
    last = log.store.head().position
    baton("verify")
    forged = with_body(parts_at(log, last), parts_at(log, last).body.replace(old, new))
    put(log, last, forged)
    sql(log, "UPDATE leaves SET hash = ? WHERE position = ?", merkle.leaf_hash(forged.header), last)
    assert "masked body" in problems(baton)[position]


def test_a_snapshot_that_disagrees_with_the_events_is_caught_and_can_be_rebuilt(baton, log):
    task = log.store.history("r").run.tasks["t"]
    task.gates.clear()
    with log.store.locked(), log.store.backend.transaction(write=True):
        Snapshots(log.store.backend).save(7, [(Task, "r\tt", task)])
    assert "snapshots of run r" in problems(baton)[None]
    log.store.rebuild_snapshots()
    baton("verify")


@pytest.mark.slow
def test_a_log_verifies_while_others_write_to_it(log):
    script = (
        "import sys, batonlog\nwith batonlog.Log() as log:\n"
        "    with log.run('r').task(sys.argv[1]) as task:\n"
        "        for number in range(20): task.gate(f'g{number}', status='PASS')"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, f"w{number}"]) for number in range(3)]
    while any(writer.poll() is None for writer in writers):
        assert proofs.verify(log).problems == []
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    found = proofs.verify(log)
    assert (found.size > 60, found.problems) == (True, [])
