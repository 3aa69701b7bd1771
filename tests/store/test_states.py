"""Snapshots and caches only save time: the state is always what a fold of the log gives."""

import hashlib
import json
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from batonlog.domain import commands as c
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import FilesChanged, NoteRecorded
from batonlog.domain.run_catalogs import Catalog, OpenCatalog
from batonlog.domain.state import RunRecord, Task
from batonlog.domain.targets import Target
from batonlog.journal import writing
from batonlog.journal.journal import Journal
from batonlog.project.project import Project
from batonlog.store import snapshots
from tests.domain.scenario import batch, fail, finish, gate, start, waive

COMMANDS = [
    start(),
    start(phase="1", items=["a", "b"], gates=["lint", "tests"]),
    start(phase="2", resume=True),
    batch("a"),
    batch(b=40),
    gate("lint", "FAIL"),
    gate("lint", score=96.5),
    gate("tests", passed=["one"], item="a"),
    waive("lint"),
    finish("enough"),
    fail,
    c.Record(FilesChanged(modified=["shared.py"])),
    c.Record(NoteRecorded(kind="decision", text="Keep it")),
    c.ClosePhase("1", ("tasks", "gates", "conflicts"), "enough"),
]
STEPS = st.tuples(
    st.integers(0, 1),
    st.sampled_from(["r1", "r2"]),
    st.sampled_from(["t", "u"]),
    st.sampled_from([*COMMANDS, "close"]) | st.integers(1, 12),
)


def opened(folder):
    return Journal(Project.find(folder), actor="tester", say=lambda message: None)


def assert_state_is_the_fold(journal):
    store = journal.store
    with store.reading() as states:
        assert sorted(states.catalog.runs) == store.run_ids()
        for run_id in store.run_ids():
            run = states.run(run_id)
            assert replace(run, tasks=dict(run.tasks)) == store.history(run_id).run == store.folded(run_id)
        for listed in (states.catalog, states.open_catalog):
            expected = type(listed)()
            for run_id in store.run_ids():
                expected.note(store.folded(run_id))
            assert listed == expected


@pytest.mark.slow
@given(st.lists(STEPS, min_size=10, max_size=40))
def test_two_writers_and_a_newcomer_all_see_the_fold(steps):
    with tempfile.TemporaryDirectory() as folder, opened(folder) as one, opened(folder) as other:
        writing.execute(one, Target("r1", "t"), start())
        for writer, run, task, step in steps:
            journal = (one, other)[writer]
            with suppress(Refused, BadInput):
                if step == "close":
                    journal.close()
                elif isinstance(step, int):
                    writing.retract(journal, step, "wrong")
                else:
                    writing.execute(journal, Target(run, task), step)
        with opened(folder) as newcomer:
            for journal in (one, other, newcomer):
                assert_state_is_the_fold(journal)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM stored_snapshots",
        "UPDATE stored_snapshots SET state = 'garbage' WHERE topic LIKE 'Task %'",
        "UPDATE stored_snapshots SET state = 'garbage' WHERE topic LIKE 'Catalog %'",
        "UPDATE meta SET value = 'older-shape 3 100' WHERE name = 'snapshots'",
    ],
)
@pytest.mark.usefixtures("backend")
def test_damaged_snapshots_are_folded_again(baton, journal, damage):
    baton.script("task start t --item a --item b\nbatch a")
    journal.store.backend.execute(damage)
    assert "already completed a" in baton.error("batch a", exits=1)
    baton("batch b")
    assert_state_is_the_fold(journal)


@pytest.mark.usefixtures("backend")
def test_a_running_process_ignores_snapshots_that_another_version_made(baton, journal, monkeypatch):
    baton("task start t --run r --title Mine")
    with journal.store.reading():
        pass
    with monkeypatch.context() as patch, journal.store.backend.transaction(write=True):
        patch.setattr(snapshots, "SHAPE", "next")
        snapshots.Snapshots(journal.store.backend).save(3, [(Task, "r\tt", Task("t", title="Read otherwise"))])
    assert_state_is_the_fold(journal)


@pytest.mark.usefixtures("backend")
def test_snapshots_are_replaced_and_a_write_reads_no_old_event(baton, journal):
    baton.script("note one\nnote two\nnote three")
    backend = journal.store.backend
    assert len(backend.execute("SELECT 1 FROM stored_snapshots")) == len(["catalog", "open", "run", "task"])
    backend.execute("UPDATE stored_events SET state = 'unreadable' WHERE originator_version < 6")
    baton("note four")


def test_a_write_to_an_open_run_does_not_load_the_list_of_finished_ones(baton, repository, monkeypatch):
    baton.script("run start old\nrun finish\nrun start new")
    load, loaded = snapshots.Snapshots.load, set()
    monkeypatch.setattr(snapshots.Snapshots, "load", lambda *given: loaded.add(given[1]) or load(*given))
    baton.script("task start t\nnote one\ngate run tests -- true\ntask finish")
    assert loaded == {OpenCatalog, RunRecord, Task}


def test_a_change_to_the_state_classes_comes_with_a_new_shape():
    def fields(schema):
        return {
            name: sorted(part.get("properties", ())) for name, part in {**schema.get("$defs", {}), "": schema}.items()
        }

    layout = json.dumps(
        [fields(TypeAdapter(kind).json_schema()) for kind in (Catalog, OpenCatalog, RunRecord, Task)], sort_keys=True
    )
    assert (snapshots.SHAPE, hashlib.sha256(layout.encode()).hexdigest()[:8]) == ("6", "79e9c744")


def test_a_copied_store_takes_a_new_origin(baton):
    baton("note one --store original")
    shutil.copytree("original", "copy")
    baton.script("note two --store original\nnote three --store copy")
    with opened(Path("original")) as original, opened(Path("copy")) as copy:
        assert len({entry.origin for entry in original.store.entries()}) == 1
        assert len({entry.origin for entry in copy.store.entries()}) == 2


@pytest.mark.usefixtures("backend")
def test_the_clock_never_runs_backwards(baton, journal, monkeypatch):
    baton("note now")
    with monkeypatch.context() as patch:
        patch.setattr("time.time_ns", lambda: 10**18)
        baton("note earlier")
    *_, before, after = journal.store.entries()
    assert (after.clock, after.recorded_at) == (before.clock + 1, "2001-09-09T01:46:40Z")
