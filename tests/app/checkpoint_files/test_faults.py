import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from batonlog.project.project import Project
from tests.checkpoint_files import COMPLIANCE, PHASE_2, derived, read
from tests.shell import git

# The workers are forked after the imports, so that they really do start at once.
AT_ONCE = """
import os, sys
import batonlog.app.checkpoint_files.refreshing
from batonlog.project.project import Project
from batonlog.app.upkeep.rebuilding import rebuild
from batonlog.journal.writing import execute
from batonlog.domain.targets import Target
from batonlog.api.wiring import open_journal
from batonlog.domain.commands import CompleteBatch, StartTask
from batonlog.domain.events import TaskDeclared
from batonlog.domain.results import ItemResult

def take(journal, step):
    if step == "rebuild":
        rebuild(journal)
    elif step == "start":
        execute(journal, Target(task="check"), StartTask(TaskDeclared(profile="compliance"), resume=True))
    else:
        execute(journal, Target(task="check"), CompleteBatch((ItemResult(name=step),)))

gate, opener = os.pipe()
workers = []
for script in sys.argv[1:]:
    if (pid := os.fork()) == 0:
        os.close(opener)
        os.read(gate, 1)
        with open_journal(Project.find(), actor="worker", say=print) as journal:
            for step in script.split(";"):
                take(journal, step)
        os._exit(0)
    workers.append(pid)
os.close(opener)
sys.exit(any([os.waitpid(pid, 0)[1] for pid in workers]))
"""


def at_once(scripts):
    """A process for each list of steps: `start`, `rebuild`, or the name of an item to complete."""
    return subprocess.Popen([sys.executable, "-c", AT_ONCE, *map(";".join, scripts)], stdout=subprocess.DEVNULL)


@pytest.mark.slow
@pytest.mark.usefixtures("backend")
def test_sixteen_first_writers_lose_no_update(baton):
    names = [[f"c{worker}-{n}" for n in range(25)] for worker in range(16)]
    assert at_once(["start", *own] for own in names).wait() == 0
    assert sorted(read(COMPLIANCE)["completed_components"]) == sorted(name for own in names for name in own)
    assert len(baton.json("log --type batch.completed")) == 400
    assert list(derived()) == [COMPLIANCE]
    assert not Path(".batonlog/kept").exists()


def test_a_reader_always_gets_whole_json_and_never_an_older_file(baton):
    baton("task start check --profile compliance", *(f"--item=c{n}" for n in range(500)))
    racers = at_once([["rebuild"] * 10, ["rebuild"] * 10, [f"c{n}" for n in range(20)]])
    seen = []
    while racers.poll() is None:
        (file,) = Path(".qa").glob("*.json")
        seen.append(len(json.loads(file.read_bytes())["completed_components"]))
    assert racers.returncode == 0
    assert seen == sorted(seen)
    assert len(read(COMPLIANCE)["completed_components"]) == 20


def test_work_in_linked_worktrees_shows_in_the_main_one(baton, repository, tmp_path, monkeypatch):
    for agent in ("002", "003"):
        git("worktree", "add", "--quiet", tmp_path / agent)
        with monkeypatch.context() as inside:
            inside.chdir(tmp_path / agent)
            baton.script(f"task start {agent} --profile agent --phase 2\ntask finish --created {agent}.py")
            assert derived() == {}
        git("worktree", "remove", tmp_path / agent)
    assert [task["status"] for task in baton.json("status")["tasks"]] == ["completed", "completed"]
    assert read(PHASE_2)["files_created"] == [f"{repository}/002.py", f"{repository}/003.py"]


def test_files_that_were_cleaned_away_come_back_in_the_same_bytes(baton, repository):
    baton.script("""
        task start check --profile compliance --set file_key=first
        task finish --force early
        task start check --set file_key=second --profile compliance
        gate record accessibility --failed label
        task finish
        task start 002 --profile agent --phase 2
        task finish --modified a.py
    """)
    before = derived()
    assert len(before) == 5
    git("clean", "-fdxq")
    shutil.rmtree(".git/batonlog/cache")
    assert derived() == {}
    baton("rebuild")
    assert derived() == before


def test_a_commit_that_a_killed_writer_left_unannounced_cannot_surface_after_the_files_are_mended(baton):
    """SQLite writes a commit to the WAL, and then to its index. With no process left, the next rebuilds the index."""
    baton("task start check --profile compliance")
    project = Project.find()
    hold = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); print(db.execute('PRAGMA schema_version')); input()"
    command = [sys.executable, "-u", "-c", hold, project.folder / "log.db"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as survivor:
        survivor.stdout.readline()
        baton("batch a")
        untouched = (project.folder / "log.db-shm", project.manifest, Path(COMPLIANCE))
        before = {path: path.read_bytes() for path in untouched}
        baton("batch b")
        for path, data in before.items():
            path.write_bytes(data)
        project.stale_marker.touch()
        assert baton.json("status")["tasks"][0]["done"] == 1
        survivor.kill()
    baton("rebuild --check")
