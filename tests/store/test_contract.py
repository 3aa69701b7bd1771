"""What every back end must do."""

import multiprocessing
import os
import threading
from contextlib import closing
from pathlib import Path

import pytest

from batonlog import Log
from batonlog.domain.errors import StoreError
from batonlog.domain.events import Fact, NoteRecorded
from batonlog.journal.journal import open_store
from batonlog.project.project import Project
from batonlog.store.backend import Busy
from tests.faults import lock_held
from tests.logs import sql

pytestmark = pytest.mark.usefixtures("backend")
FORK = multiprocessing.get_context("fork")


def opened(*, create=True, say=print):
    return open_store(Project.find(), create=create, say=say)


@pytest.fixture
def store(backend):
    with closing(opened()) as one:
        yield one


@pytest.fixture
def other(store):
    with closing(opened()) as second:
        yield second


def note(store, text="hello", run="r", *, then=None):
    with store.writing() as transaction:
        transaction.append(run, Fact(NoteRecorded(kind="note", text=text)), actor="tester")
        list(transaction.rows())
        if then:
            then()


def texts(store):
    return [entry.event.text for entry in store.entries()]


def test_a_read_creates_nothing(baton):
    assert "no store" in baton.error("status", exits=3)
    baton.script("log\ndoctor\nsql 'from events'")
    assert opened(create=False) is None
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("line", ["task finish", "run finish", "phase close 1", "batch", "gate record tests"])
def test_a_first_write_that_is_refused_creates_nothing(baton, line):
    assert "Created" not in baton.error(line)
    assert opened(create=False) is None


def test_a_write_that_fails_leaves_no_event_and_no_gap(store):
    note(store, "one")
    with pytest.raises(ZeroDivisionError):
        note(store, "lost", then=lambda: 1 / 0)
    note(store, "two")
    assert texts(store) == ["one", "two"]
    assert [(row.id, row.originator_version) for row in store.backend.events.select_notifications(1, 9)] == [
        (1, 1),
        (2, 2),
    ]


def test_nobody_sees_a_write_before_its_commit(store, other):
    seen = []
    note(store, then=lambda: seen.append((texts(other), other.head().position)))
    assert (seen, texts(other)) == ([([], 0)], ["hello"])


def test_a_read_sees_one_moment_and_keeps_no_writer_waiting(store, other):
    note(store, "one")
    with store.reading():
        note(other, "two")
        assert (texts(store), store.head().position) == (["one"], 1)
    assert texts(store) == ["one", "two"]


def test_the_lock_outlasts_a_commit_and_names_its_holder(store, other):
    with store.locked():
        note(store)
        with pytest.raises(Busy, match="write lock"), other.locked(timeout=0.05):
            pass
        if Path("/proc/locks").exists():
            assert str(os.getpid()) in other.backend.lock_holder()
    with other.locked(timeout=5):
        assert texts(other) == ["hello"]


def test_a_writer_waits_its_turn(store, other):
    with store.locked():
        waiter = threading.Thread(target=note, args=[other, "second"])
        waiter.start()
        note(store, "first")
    waiter.join()
    assert texts(store) == ["first", "second"]


def test_a_stuck_holder_stops_writes_with_exit_3_and_no_read(baton, monkeypatch):
    baton("note before")
    monkeypatch.setenv("BATONLOG_LOCK_TIMEOUT", "1s")
    with lock_held():
        assert "end it if it is stuck" in baton.error("note during", exits=3)
        baton.script("status\nverify")
    baton("note after")
    assert [event["data"]["text"] for event in baton.json("log --type note")] == ["before", "after"]


def test_a_statement_that_changes_rows_returns_none(store):
    assert not store.backend.execute("UPDATE meta SET value = value WHERE name LIKE 'f%' AND name <> ?", "x")
    assert not store.backend.execute("DELETE FROM keys")


def test_any_text_comes_back_and_runs_sort_by_their_bytes(store):
    runs, text = ["B", "a", "a-b", "ab", "é"], "\x00 100% ? \\x00 😀"
    for run in reversed(runs):
        note(store, text, run)
    assert (store.run_ids(), texts(store)) == (runs, [text] * 5)


def test_every_connection_writes_under_one_origin(store, other):
    note(store)
    note(other)
    assert len({entry.origin for entry in store.entries()}) == 1


def test_a_trial_write_changes_nothing(store):
    store.try_writing(timeout=1)
    assert [name for (name,) in store.backend.execute("SELECT name FROM meta")] == ["format"]


def test_a_newer_format_is_refused(baton, journal):
    baton("note hello")
    sql(journal, "UPDATE meta SET value = '2' WHERE name = 'format'")
    assert "upgrade batonlog" in baton.error("note again", exits=3)


def test_a_store_that_was_migrated_while_it_was_open_is_refused(store, other):
    note(store, "before")
    other.backend.set_meta("format", "2")
    with pytest.raises(StoreError, match="upgrade batonlog"):
        note(store, "in the old format")
    assert texts(other) == ["before"]


def test_a_missing_table_is_damage_and_is_not_made_again(baton, journal):
    baton("note hello")
    sql(journal, "DROP TABLE leaves")
    assert "restore it" in baton.error("note again", exits=3)
    with pytest.raises(StoreError):
        journal.store.head()


def test_a_forked_child_leaves_its_parents_connection_alone():
    with Log(actor="tester") as log:
        task = log.run("r").task("t")
        child = FORK.Process(target=lambda: (task.note("child"), log.close()))
        child.start()
        child.join()
        task.note("parent")
    with closing(opened()) as store:
        assert (child.exitcode, store.head().position) == (0, 5)


def first_write(number, together, said):
    together.wait()
    with closing(opened(say=said.put)) as store:
        note(store, str(number))


@pytest.mark.parametrize("round_", range(3))
def test_sixteen_first_writers_make_one_store(baton, round_):
    together, said = FORK.Barrier(16), FORK.SimpleQueue()
    writers = [FORK.Process(target=first_write, args=[number, together, said]) for number in range(16)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 16
    assert not said.empty()
    assert ("Created" in said.get(), said.empty()) == (True, True)
    assert baton.json("verify")["size"] == 16
