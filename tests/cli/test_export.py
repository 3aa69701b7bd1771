import json
import re
import shutil
import signal
from datetime import datetime
from pathlib import Path

import duckdb
import pytest

from batonlog.domain.events import Fact, NoteRecorded
from batonlog.projections.analytics.catalog import NAMES
from batonlog.store import bundle


@pytest.fixture
def two_runs(baton):
    baton.script("run start r1\nnote first\nrun finish\nrun start r2\nnote second")


def test_the_default_is_a_bundle_that_import_takes(baton, two_runs, tmp_path):
    exported = baton.json("export --run previous --out r1.bundle")
    baton("import r1.bundle --store", tmp_path)
    query = "select run, count(*) as events from events group by run"
    assert baton.json("sql", query, "--store", tmp_path) == [{"run": "r1", "events": exported["events"]}]


def test_parquet_is_a_file_for_each_view(baton, two_runs):
    baton("export --format parquet --run r2 --out out/views")
    assert {path.name for path in Path("out/views").iterdir()} == {f"{name}.parquet" for name in NAMES}
    with duckdb.connect() as connection:
        assert connection.execute("select text from 'out/views/notes.parquet'").fetchall() == [("second",)]


def test_a_duckdb_file_replaces_the_last_and_needs_no_store(baton, two_runs):
    Path("log.duckdb").write_text("older")
    baton("export --out log.duckdb")
    shutil.rmtree(".batonlog")
    with duckdb.connect("log.duckdb", read_only=True) as connection:
        assert {name for (name,) in connection.execute("show tables").fetchall()} == set(NAMES)
        query = "select data->>'text' from events join notes using (position) order by position"
        assert connection.execute(query).fetchall() == [("first",), ("second",)]


def test_cloudevents_keep_the_rules_of_version_1(baton, journal, two_runs):
    with journal.writing() as transaction:
        dated = Fact(NoteRecorded(text="line\nbreak"), "t", "2026-02-05")
        last = transaction.append("a run/é", dated, actor="tester", source="odd\x07\uffff.md")
    baton(f"retract {last.position} --reason wrong")
    events = [json.loads(line) for line in baton("export --format cloudevents --out -").stdout.splitlines()]
    baton("export --format cloudevents --out batch.json")
    assert json.loads(Path("batch.json").read_bytes()) == events

    assert [event["position"] for event in events] == list(range(1, last.position + 2))
    assert len({(event["source"], event["id"]) for event in events}) == len(events)
    for event in events:
        assert event["specversion"] == "1.0"
        assert re.fullmatch(r"/batonlog/\w+", event["source"])
        assert "time" not in event or datetime.fromisoformat(event["time"]).tzinfo
        for name, value in event.items():
            assert re.fullmatch("[a-z0-9]{1,20}", name)
            assert name == "data" or (abs(value) < 2**31 if type(value) is int else value and value.isprintable())
    note = events[-2]
    assert "time" not in note
    assert (note["type"], note["subject"], note["occurreddate"]) == ("batonlog.note.recorded", "t", "2026-02-05")
    assert (note["hidden"], note["data"]) == ("retracted", {"kind": "note", "text": "line\nbreak"})


@pytest.mark.parametrize("format", ["bundle", "cloudevents", "parquet", "duckdb"])
def test_the_store_is_never_written_over(baton, two_runs, format):
    Path("link").symlink_to(".batonlog/log.db")
    for out in (".batonlog/log.db", ".batonlog", "link"):
        assert "store's own folder" in baton.error(f"export --format {format} --out {out}")


def test_a_target_of_the_wrong_kind_is_left_alone(baton, two_runs):
    Path("file").write_text("mine")
    Path("open.duckdb.wal").touch()
    assert "name a folder" in baton.error("export --format parquet --out file")
    assert "name a file" in baton.error("export --out .")
    assert "cannot be written" in baton.error("export --format cloudevents --out file/events")
    assert ".wal" in baton.error("export --out open.duckdb")
    assert Path("file").read_text() == "mine"


def test_with_no_store_nothing_is_exported(baton):
    assert "no store yet" in baton.error("export --format parquet --out views", exits=3)
    assert not list(Path.cwd().iterdir())


def test_an_export_that_is_stopped_leaves_no_draft(baton, monkeypatch):
    baton("note x")
    monkeypatch.setattr(bundle, "write", lambda *_: signal.raise_signal(signal.SIGTERM))
    baton("export --out out/all.bundle", exits=143)
    assert list(Path("out").iterdir()) == []
