"""Agents that each have a worktree, and an orchestrator in the main tree."""

import json
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest

from batonlog.project.project import Project
from tests.app.test_changes import commit, finish, write
from tests.shell import git


@pytest.fixture
def trees(baton, repository, tmp_path):
    """Two linked worktrees, the second inside the main tree."""
    write("a")
    write(".gitignore", text=".wt/")
    commit()
    git("branch", "--move", "trunk")
    linked = [tmp_path / "one", repository / ".wt/two"]
    for tree in linked:
        git("worktree", "add", "--quiet", tree)
    baton("run start r")
    return linked


def changes(baton, line):
    return [event["data"] for event in baton.json(line)["events"] if event["type"] == "files.changed"]


def conflicts(baton):
    return [(conflict["file"], conflict["tasks"]) for conflict in baton.json("conflict list")]


@pytest.mark.parametrize("stop", ["block", "fail"])
@pytest.mark.parametrize("flag", ["", "--from-git"])
def test_what_a_stopped_attempt_changed_conflicts_with_what_ran_beside_it(baton, trees, stop, flag):
    with chdir(trees[0]):
        baton("task start t")
    baton("task start other")
    write("a", "late", text="other")
    finish(baton, "other")
    with chdir(trees[0]):
        write("a", text="t")
        baton.script(f"task {stop} t --reason wait {flag}\n task start t")
        write("late")
        baton("task finish t --from-git --key k")
        assert baton.json("task finish t --from-git --key k")["repeated"]
    assert conflicts(baton) == [("a", ["other", "t"])]


def test_two_blocked_tasks_conflict_although_they_carry_on_in_turn(baton, trees):
    for line in ("task start {0}", "task block {0} --reason wait", "task start {0}\n task finish {0} --from-git"):
        for tree in trees:
            with chdir(tree):
                baton.script(line.format(tree.name))
                write("a", text="changed")
    assert conflicts(baton) == [("a", ["one", "two"])]


def test_attempts_are_carried_back_to_the_last_that_recorded_its_files(baton, trees):
    for name, flag in (("first", "--from-git"), ("second", ""), ("third", "")):
        baton("task start t")
        write(name)
        baton(f"task fail --reason broke {flag}")
    baton("task start t")
    assert changes(baton, "task finish --from-git") == [{"created": ["second"]}, {"created": ["third"]}]


def test_a_task_that_ran_between_two_attempts_casts_doubt_on_the_earlier_only(baton, trees):
    baton.script("task start t\n task block --reason wait\n task start other")
    write("theirs")
    baton.script("task finish other\n task start t")
    write("mine")
    assert changes(baton, "task finish --from-git") == [{"touched": ["theirs"]}, {"created": ["mine"]}]


def test_from_the_main_tree_the_worktree_where_the_task_started_is_read(baton, trees):
    with chdir(trees[0]):
        baton("task start t")
        write("mine")
    write("other")
    assert changes(baton, "task fail t --reason killed --from-git") == [{"created": ["mine"]}]


def test_another_worktree_is_not_taken_for_the_one_where_the_task_started(baton, trees):
    with chdir(trees[0]):
        baton("task start t")
    with chdir(trees[1]):
        write("b")
        assert "run this there" in baton("task finish t --from-git", exits=1).stderr
    shutil.rmtree(trees[0])
    assert "no worktree" in baton("task finish t --from-git", exits=1).stderr
    with chdir(trees[1]):
        assert finish(baton, "t --only b") == {"created": ["b"]}


@pytest.mark.parametrize("pull", ["rebase trunk", "merge --no-edit trunk", "pull --rebase . trunk"])
def test_commits_that_were_pulled_in_are_not_the_tasks(baton, trees, pull):
    with chdir(trees[0]):
        write("earlier")
        commit("Before the task")
        baton("task start t")
        write("mine")
        commit("Mine")
    write("a", "theirs", "edited", "removed", text="two")
    commit("Theirs")
    with chdir(trees[0]):
        git(*pull.split())
        write("edited", text="three")
        Path("removed").unlink()
        changed = finish(baton)
    assert [each["message"] for each in changed.pop("commits") if "Merge" not in each["message"]] == ["Mine"]
    assert changed == {"created": ["mine"], "modified": ["edited"], "deleted": ["removed"]}


def test_a_commit_stays_the_tasks_when_it_comes_back_in_a_merge(baton, trees):
    with chdir(trees[0]):
        baton("task start t")
        write("mine")
        mine = commit("reset: fast-forward (start): x")
    write("theirs")
    commit()
    git("merge", "--no-edit", "one")
    with chdir(trees[0]):
        git("merge", "trunk")
        changed = finish(baton)
    assert (changed["created"], [each["sha"] for each in changed["commits"]]) == (["mine"], [mine])


def test_without_a_reflog_every_commit_counts(baton, trees):
    baton("task start t")
    write("mine")
    commit()
    git("reflog", "expire", "--expire=all", "--all")
    assert finish(baton)["created"] == ["mine"]


def test_a_path_in_any_worktree_is_named_from_the_project_root(trees, repository):
    for start in (repository, *trees):
        assert {Project.find(start=start).name_of(tree / "src/a") for tree in (repository, *trees)} == {"src/a"}
    write("web/.batonlog/.keep")
    assert Project.find(start=Path("web")).name_of(trees[0] / "web/a") == "a"


def test_imported_paths_in_worktrees_conflict_and_come_back_as_they_came(baton, trees, repository):
    stated = {}
    for agent, tree in zip(("002", "003", "004"), (repository, *trees), strict=True):
        file = Path(f"progress/phase-2-agent-{agent}-checkpoint.json")
        stated[file] = {"agent_id": agent, "phase": 2, "status": "completed", "files_modified": [str(tree / "a")]}
        write(file, text=json.dumps(stated[file]))
    baton("import")
    baton("rebuild --run progress --out again")
    assert {file: json.loads(("again" / file).read_text()) for file in stated} == stated
    assert [each["tasks"] for each in baton.json("conflict list --run progress")] == [["002", "003", "004"]]


def notes(baton):
    return [event["data"]["text"] for event in baton.json("log --all --type note")]


@pytest.mark.parametrize("merged_from", ["main tree", "worktree"])
def test_what_a_cut_off_worktree_records_reaches_the_projects_log(baton, repository, tmp_path, merged_from):
    git("worktree", "add", "--quiet", tree := tmp_path / "cut")
    baton("note before")
    link = (tree / ".git").read_text()
    for text in ("cut off", "cut off again"):
        (tree / ".git").write_text("gitdir: /gone/.git/worktrees/cut\n")
        with chdir(tree):
            assert "cannot reach its repository" in baton("note", text).stderr
        (tree / ".git").write_text(link)
        with pytest.raises(subprocess.CalledProcessError):
            git("worktree", "remove", tree)
        with chdir(tree if merged_from == "worktree" else repository):
            assert "Merged the events" in baton("note after").stderr
    git("worktree", "remove", tree)
    assert notes(baton) == ["before", "cut off", "after", "cut off again", "after"]


def test_a_store_that_would_go_with_its_worktree_gets_a_warning(baton, trees):
    (trees[0] / ".batonlog").mkdir()
    with chdir(trees[0]):
        assert "`git worktree remove` would delete it" in baton("note x").stderr
        assert ("worktree", "warning") in [(each["name"], each["status"]) for each in baton.json("doctor")["checks"]]
    with chdir(trees[1]):
        assert "Warning" not in baton("note x").stderr


def test_each_worktree_of_a_bare_repository_has_all_the_checkpoint_files(baton, repository, tmp_path):
    git("clone", "--quiet", "--bare", repository, bare := tmp_path / "bare.git")
    for name in ("001", "002", "idle"):
        git("worktree", "add", "--quiet", tmp_path / name, cwd=bare)
    for line in ("task start {} --profile agent --phase 2", "task finish {}"):
        for name in ("001", "002"):
            with chdir(tmp_path / name):
                baton(line.format(name))
    for name in ("001", "002", "idle"):
        with chdir(tmp_path / name):
            assert baton.json("doctor")["ok"]
            assert len(list(Path("progress").glob("phase-2-agent-*"))) == 2


def test_a_pull_from_a_url_brings_in_no_work_of_the_task(baton, repository, tmp_path):
    git("clone", "--quiet", repository, theirs := tmp_path / "theirs")
    baton("task start t")
    for tree, name in ((theirs, "theirs"), (repository, "mine")):
        with chdir(tree):
            write(name)
            git("add", name)
            git("commit", "--quiet", "--message", f"fix(start): {name}")
    git("pull", "--quiet", "--rebase", theirs.as_uri(), "main")
    assert [each["created"] for each in changes(baton, "task finish --from-git")] == [["mine"]]


def test_commands_and_doctor_say_when_git_refuses_the_repository(baton, repository):
    assert "Warning" not in baton("task start t").stderr
    with (repository / ".git/config").open("a") as config:
        config.write("[broken\n")
    assert baton("task finish").stderr.count("git refuses the repository (bad config line") == 1
    assert ("git", "warning") in [(each["name"], each["status"]) for each in baton.json("doctor")["checks"]]
