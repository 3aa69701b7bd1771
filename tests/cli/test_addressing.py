"""Which store, run and task a command means."""

import json
import shutil
from pathlib import Path

import pytest

from batonlog.domain.commands import FinishRun
from batonlog.domain.targets import Target
from batonlog.journal.writing import execute, retract
from batonlog.store.states import States
from tests.domain.scenario import batch, finish, start
from tests.shell import git


def runs(baton):
    return [(run["status"], run["tasks"]) for run in baton.json("run list")]


def test_the_first_write_creates_the_store_and_says_where(baton, repository):
    assert str(repository / ".git" / "batonlog") in baton("note hello").stderr
    assert "Created" not in baton("note again").stderr
    assert git("status", "--porcelain") == ""


def test_outside_git_the_store_is_found_from_a_subfolder(baton, monkeypatch):
    baton("note one")
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert baton.json("note two")["position"] == 5
    assert not Path(".batonlog").exists()


def test_a_batonlog_folder_in_the_project_wins_over_gits(baton, repository):
    (repository / ".batonlog").mkdir()
    baton("note hello")
    assert (repository / ".batonlog" / "log.db").exists()
    assert not (repository / ".git" / "batonlog").exists()


def test_linked_worktrees_share_the_store(baton, repository, tmp_path, monkeypatch):
    git("worktree", "add", "--quiet", str(tmp_path / "side"))
    monkeypatch.chdir(tmp_path / "side")
    baton.script("task start t\ntask finish --modified src/a.py")
    monkeypatch.chdir(repository)
    shutil.rmtree(tmp_path / "side")
    assert baton.json("log --type files")[0]["data"] == {"modified": ["src/a.py"]}


def test_a_read_creates_nothing(baton):
    assert baton.json("run list") == baton.json("log") == []
    assert "no store yet" in baton.error("status", exits=3)
    assert list(Path().iterdir()) == []


def test_the_first_write_starts_a_task_called_main_which_ends_with_its_run(baton):
    baton.script("gate record tests --status PASS\nrun finish")
    status = baton.json("status")
    assert (status["verdict"], [(task["task"], task["status"]) for task in status["tasks"]]) == (
        "PASS",
        [("main", "completed")],
    )


def test_a_write_goes_where_its_task_is_in_progress(baton):
    baton.script("run start a\ntask start t\nrun start b")
    assert baton.json("note hello --task t")["run"] == "a"


def test_an_unclear_run_or_task_is_an_error_that_lists_them(baton):
    baton.script("run start a\nrun start b")
    assert "several runs fit: a, b" in baton.error("task start t")
    baton.script("task start t --run a\ntask start u --run a")
    assert "several tasks are in progress: t, u" in baton.error("note hello")


def test_a_mistyped_run_or_task_starts_nothing(baton):
    baton.script("run start nightly\ntask start t")
    assert "there is no run nigthly" in baton.error("note hello --run nigthly")
    assert "has no task x" in baton.error("note hello --task x")
    assert runs(baton) == [("open", 1)]


def test_a_ci_job_can_name_its_run_and_task_in_the_environment(baton, monkeypatch):
    monkeypatch.setenv("BATONLOG_RUN", "ci-7")
    monkeypatch.setenv("BATONLOG_TASK", "lint")
    receipt = baton.json("gate record ruff --status PASS")
    assert (receipt["run"], receipt["task"]) == ("ci-7", "lint")


def test_starting_a_completed_task_again_begins_the_next_implicit_run(baton):
    baton.script("task start t --item a\nbatch a\ntask finish\ntask start t")
    assert runs(baton) == [("finished", 1), ("open", 1)]
    assert [(task["attempt"], task["done"], task["total"]) for task in baton.json("status")["tasks"]] == [(1, 0, 1)]


def test_a_run_with_others_at_work_is_not_ended_under_them(baton):
    baton.script("task start t\ntask start u\ntask finish t\ntask start t\ntask finish u")
    assert runs(baton) == [("open", 2)]


def test_latest_and_previous_go_by_start(baton):
    baton.script("run start a\nrun start b\ntask start t --run a")
    assert [baton.json(f"status {flag}")["run"] for flag in ("", "--run latest", "--run previous")] == ["a", "b", "a"]


def test_any_clear_end_of_a_task_id_serves(baton):
    baton.script("task start 01-setup/01-01\ntask start 02-api/02-01")
    assert baton.json("note hello --task 02-01")["task"] == "02-api/02-01"
    assert "could be 01-setup/01-01, 02-api/02-01" in baton.error("note hello --task 01")


def test_a_new_agent_joins_an_imported_pipeline(baton):
    done = {"agent_id": "002", "agent_name": "Parser", "phase": 2, "status": "completed", "handoff_notes": "Use lxml"}
    theirs = Path("progress/phase-2-agent-002-checkpoint.json")
    theirs.parent.mkdir()
    theirs.write_text(json.dumps({**done, "timestamp": "2026-02-05T14:00:00Z"}))
    baton.script("import\ntask add 004 --profile agent --phase 3 --gate lint,tests")
    assert "Use lxml" in baton("brief 004").stdout
    assert theirs.exists()
    assert baton.json("status")["tasks"][-1]["gates_pending"] == ["lint", "tests"]


def test_a_store_among_the_users_files_leaves_their_gitignore_alone(baton):
    Path(".gitignore").write_text("dist/\n")
    baton.script("note hello --store .\nnote hello --store own")
    assert (Path(".gitignore").read_text(), Path("own/.gitignore").read_text()) == ("dist/\n", "*\n")


@pytest.mark.parametrize(
    "store", ["host=db password=hunter2", "postgresql:/me:hunter2@db/log", "mysql://me:hunter2@db"]
)
def test_a_mistyped_database_address_is_neither_a_folder_nor_shown(baton, store):
    assert "hunter2" not in baton.error("note hello --store", store, exits=3)
    assert list(Path().iterdir()) == []


def test_a_write_to_a_finished_run_says_so_though_it_names_no_task(baton):
    baton.script("run start r\ntask start t\ntask finish\nrun finish")
    assert "run r is finished" in baton.error("note late --run r", exits=1)


def test_a_leftover_main_takes_no_work_from_a_run_or_a_task_that_somebody_started(baton):
    baton.script("gate record lint --status PASS \n task start build")
    assert baton.json("note hello")["task"] == "build"
    baton.script("task finish \n run start release")
    assert baton.json("gate record tests --status FAIL")["run"] == "release"


def test_a_run_named_by_the_environment_starts_beside_other_open_runs(baton, monkeypatch):
    for job in ("job-1", "job-2"):
        monkeypatch.setenv("BATONLOG_RUN", job)
        assert baton.json("gate record tests --status PASS")["run"] == job
    assert "there is no run jbo-2" in baton.error("note hello --run jbo-2")
    assert baton.json("export --out all.bundle")["events"] == baton.json("verify")["size"]


def test_redoing_a_task_does_not_end_a_run_that_has_tasks_waiting(baton):
    first = baton.json("task add later")["run"]
    baton.script("task start t \n task finish")
    assert baton.json("task start t")["run"] == first


@pytest.mark.parametrize("line", ["task finish a --task b", "report r --run s", "run start x --run y"])
def test_an_argument_cannot_contradict_a_flag(baton, line):
    baton.script("run start r \n task start a \n task start b")
    assert "give one" in baton.error(line)


@pytest.mark.parametrize("write", ["note hi --task t7", "note hi --run r7", "task start new --run r20"])
def test_a_write_loads_only_its_own_run_however_many_are_open(baton, monkeypatch, write):
    baton.script("\n".join(f"task start t{number} --run r{number}" for number in range(10)))
    loaded, run = set(), States.run
    monkeypatch.setattr(States, "run", lambda states, name: loaded.add(name) or run(states, name))
    baton(write)
    assert len(loaded) == 1


def test_a_task_is_found_in_the_run_where_it_is_now_in_progress(journal):
    def write(run, task, command):
        return execute(journal, Target(run, task), command)

    for run in ("one", "two"):
        write(run, "ui/caf\u00e9", start())
        write(run, "caf\u00e9s", start())
    ended = write("one", "ui/caf\u00e9", finish()), write("two", "caf\u00e9s", finish())
    assert [write(None, task, batch("a")).run for task in ("caf\u00e9", "cafe\u0301s")] == ["two", "one"]
    retract(journal, ended[0].position, "too soon")
    write("two", None, FinishRun("enough"))
    assert write(None, "caf\u00e9", batch("b")).run == "one"
