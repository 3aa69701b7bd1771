import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from batonlog.app.questions.querying import with_views
from batonlog.domain import events as e
from batonlog.domain.events import Fact
from batonlog.projections.analytics import cache, catching_up
from batonlog.projections.analytics.engine import connect
from tests.shell import PROGRAM

NOTES = "select text from notes order by position"


def note(journal, text, task="t", run="r"):
    with journal.writing() as transaction:
        return transaction.append(run, Fact(e.NoteRecorded(text=text), task), actor="tester")


def segments(folder):
    return sorted(folder.glob("*.parquet"))


def spoil_unseen(path):
    status = path.stat()
    path.write_bytes(bytes(status.st_size))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def replace_with_a_file(folder):
    shutil.rmtree(folder)
    folder.write_text("in the way")


DAMAGE = {
    "deleted": lambda folder: shutil.rmtree(folder),
    "a file in its place": replace_with_a_file,
    "segment gone": lambda folder: segments(folder)[0].unlink(),
    "segments cut": lambda folder: [path.write_bytes(path.read_bytes()[:50]) for path in segments(folder)],
    "segments swapped": lambda folder: shutil.copy(*segments(folder)),
    "segments rotten": lambda folder: [spoil_unseen(path) for path in segments(folder)],
    "manifest garbled": lambda folder: (folder / "manifest").write_bytes(b"\xff{"),
    "manifest edited": lambda folder: (folder / "manifest").write_text((folder / "manifest").read_text()[:-1]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_heals(journal, rows, folder, damage):
    note(journal, "one")
    rows(NOTES)
    DAMAGE[damage](folder)
    journal.said.clear()
    assert rows(NOTES) == [("one",)]
    assert journal.said == []


def test_a_warm_query_writes_nothing_and_only_named_views_are_made(journal, rows, folder):
    note(journal, "one")
    rows(NOTES)
    before = segments(folder)
    rows(NOTES)
    assert segments(folder) == before
    assert set(cache.Cache(folder).load().tables) == {"log", "notes"}


def test_a_cache_of_another_shape_is_not_read(journal, rows, folder, monkeypatch):
    note(journal, "one")
    rows(NOTES)
    assert cache.Cache(folder).load().tables
    monkeypatch.setattr(cache, "_shape", lambda: "another")
    assert not cache.Cache(folder).load().tables
    assert rows(NOTES) == [("one",)]


@pytest.mark.parametrize("written_since", [[], ["other"], ["other", "more"]])
def test_the_cache_follows_a_restored_store(journal, rows, tmp_path, written_since):
    database = journal.project.folder / "log.db"
    note(journal, "one")
    journal.close()
    shutil.copy(database, tmp_path / "backup")
    note(journal, "lost")
    assert rows(NOTES) == [("one",), ("lost",)]
    journal.close()
    shutil.copy(tmp_path / "backup", database)
    for text in written_since:
        note(journal, text)
    assert rows(NOTES) == [(text,) for text in ("one", *written_since)]


def test_a_cache_that_cannot_be_written_only_makes_it_slower(journal, rows):
    note(journal, "one")
    shutil.rmtree(journal.project.cache, ignore_errors=True)
    journal.project.cache.write_text("in the way")
    assert rows(NOTES) == [("one",)]
    assert "temporary folder" in journal.said[-1]


def test_the_store_may_lie_in_a_folder_with_any_name(baton, tmp_path):
    store = tmp_path / "it's [a]*" / "run=other"
    baton("note one --run r --store", store)
    assert baton.json("sql 'select run, text from notes' --store", store) == [{"run": "r", "text": "one"}]


def test_erased_text_stays_in_no_segment(journal, rows, folder):
    entry = note(journal, "the word is swordfish")
    rows(NOTES)
    with journal.writing() as transaction:
        transaction.erase(entry.position)
        redaction = e.ContentRedacted(event=entry.id, reason="secret", masked={"data": {"text": "the word is gone"}})
        transaction.append("r", Fact(redaction), actor="tester")
    rows("from runs")
    with connect() as connection:
        assert "swordfish" not in str([connection.execute(f"from '{path}'").fetchall() for path in segments(folder)])
    assert {path.name for path in folder.iterdir()} == {"manifest", *(path.name for path in segments(folder))}
    assert rows(NOTES) == [("the word is gone",)]


def test_compaction_bounds_the_segments_and_spares_a_running_query(journal, rows, folder, monkeypatch):
    monkeypatch.setattr("batonlog.projections.analytics.catching_up.MOST_SMALL_SEGMENTS", 2)
    note(journal, "0")

    def slow_query(views):
        for number in range(1, 6):
            note(journal, str(number), task=f"t{number % 3}")
            rows(NOTES)
        with connect() as connection:
            return connection.execute(f"select text from ({views.queries['notes']})").fetchall()

    assert with_views(journal, ["notes"], slow_query) == [("0",)]
    monkeypatch.setattr(cache, "GRACE_SECONDS", -1)
    note(journal, "6")
    assert rows(NOTES) == [(str(number),) for number in range(7)]
    assert len(segments(folder)) <= 4


@pytest.mark.parametrize("place", ["task", "run"])
def test_many_changes_at_once_are_caught_up_in_chunks(journal, rows, monkeypatch, place):
    monkeypatch.setattr(catching_up, "MOST_REPLACED", 2)
    monkeypatch.setattr(catching_up, "_CHUNK_BYTES", 600)
    note(journal, "0")
    rows(NOTES)
    for number in range(1, 6):
        note(journal, str(number), **{place: f"n{number}"})
    assert rows(NOTES) == [(str(number),) for number in range(6)]


def test_queries_in_many_threads_and_processes_each_see_a_whole_log(journal, rows, monkeypatch):
    monkeypatch.setattr("batonlog.projections.analytics.catching_up.MOST_SMALL_SEGMENTS", 2)
    query = "select count(*) = max(position) and count(*) = (select count(*) from events) as whole from notes, tasks"
    note(journal, "first")
    others = [subprocess.Popen([*PROGRAM, "sql", query], stdout=subprocess.PIPE, text=True) for _ in range(2)]

    def write_and_ask(number):
        note(journal, str(number))
        return rows(query)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_ask, range(10))) == [[(True,)]] * 10
    assert [other.communicate()[0] for other in others] == ["whole\ntrue\n"] * 2
    assert not any("temporary" in message for message in journal.said)


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM stored_events WHERE rowid = 2",
        "UPDATE stored_events SET state = substr(state, 1, length(state) - 9) WHERE rowid = 2",
    ],
)
def test_a_damaged_log_is_named_by_position(baton, journal, edit):
    for text in "abc":
        note(journal, text)
    journal.close()
    with closing(sqlite3.connect(journal.project.folder / "log.db")) as database, database:
        database.execute(edit)
    assert "position 2 is damaged or missing" in baton.error("sql", NOTES, exits=3)
