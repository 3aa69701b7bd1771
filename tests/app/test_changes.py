import os
import shutil
from pathlib import Path

import pytest

from batonlog.app.project import Project
from batonlog.app.repository.changes import code_state, code_under_test
from tests.shell import git

ODD_NAMES = ["a b", 'quo"te', "new\nline", "-dash", "naïve", "star*", " edge "]


def write(*paths, text="one"):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def commit(message="Work"):
    git("add", "--all")
    git("commit", "--quiet", "--message", message)
    return git("rev-parse", "HEAD")


def state():
    return code_state(Project.find())


def finish(baton, flags=""):
    events = baton.json(f"task finish --from-git {flags}")["events"]
    return next((event["data"] for event in events if event["type"] == "files.changed"), {})


def test_outside_git_there_is_no_state_and_from_git_says_so(baton):
    baton("task start t")
    assert state() is None
    assert "needs a git repository" in baton.error("task finish --from-git")


def test_the_tree_is_the_same_whether_or_not_the_files_are_committed():
    git("init", "--quiet")
    git("config", "core.autocrlf", "input")
    write(*ODD_NAMES, "src/run.sh", text="a\r\n")
    os.chmod("src/run.sh", 0o755)
    os.symlink("nowhere", "link")
    untracked = state()
    git("add", "--all")
    staged, head = state(), commit()
    assert (untracked.commit, untracked.dirty, state().commit, state().dirty) == (None, True, head, False)
    assert untracked.tree == staged.tree == state().tree


def test_every_change_alters_the_tree_and_undoing_it_restores_it(repository):
    write("a", "b")
    commit()
    trees = [state().tree]
    for change in (lambda: write("a", text="two"), lambda: os.chmod("a", 0o755), Path("b").unlink, lambda: write("c")):
        change()
        trees.append(state().tree)
    assert len(set(trees)) == 5
    git("add", "--all")
    write("a", "b")
    os.chmod("a", 0o644)
    Path("c").unlink()
    assert (state().tree, state().dirty) == (trees[0], False)


def test_our_own_files_ignored_files_and_reports_are_not_code(repository):
    write(".gitignore", text="build/")
    commit()
    clean = state()
    write("build/x", ".qa/checkpoint-5-x.json", "progress/phase-2-checkpoint.json", "a/__pycache__/b.pyc", "junit.xml")
    assert code_under_test(Project.find(), ["junit.xml"]) == state() == clean
    write("store/log.db")
    assert code_under_test(Project.find("store"), ["junit.xml"]) == clean
    shutil.rmtree("store")
    write("progress/notes.md")
    assert state().dirty


def test_looking_writes_nothing_to_the_repository(repository, tmp_path):
    write("a", "b")
    commit()
    write("a", "c", text="two")
    os.utime("b", (0, 0))
    before = {path: path.read_bytes() for path in Path(".git").rglob("*") if path.is_file()}
    assert code_state(Project.find(tmp_path / "store")).dirty
    assert {path: path.read_bytes() for path in Path(".git").rglob("*") if path.is_file()} == before


def test_a_store_that_cannot_be_written_does_not_stop_the_look(repository, tmp_path):
    write("a", tmp_path / "file")
    project = Project.find(tmp_path / "file/store")
    assert code_state(project).dirty
    assert code_under_test(project, ["r.xml"]).dirty


def test_a_nested_worktree_is_not_part_of_the_tree_but_a_nested_repository_is(repository):
    clean = state().tree
    git("worktree", "add", "--quiet", "agents/one")
    assert state().tree == code_state(Project.find(start=Path("agents/one"))).tree == clean
    git("init", "--quiet", "vendor")
    empty = state().tree
    write("vendor/x")
    assert len({clean, empty, state().tree}) == 3


def test_from_git_takes_what_changed_since_the_start_committed_or_not(baton, repository):
    write("edited", "old-name", "dirty", "dirty-again", "restored")
    commit()
    write("dirty", "dirty-again", "restored", "stray", text="two")
    baton("task start t")
    git("mv", "old-name", "new-name")
    write("dirty-again", text="three")
    write("restored")
    head = commit("Rename it")
    write("edited", *ODD_NAMES, text="two")
    assert finish(baton) == {
        "created": sorted(["new-name", *ODD_NAMES]),
        "modified": ["dirty-again", "edited", "restored"],
        "deleted": ["old-name"],
        "commits": [{"sha": head, "message": "Rename it"}],
    }


def test_from_git_works_before_the_first_commit_and_on_a_failure(baton):
    git("init", "--quiet")
    write("found")
    baton("task start t")
    write(os.fsdecode(b"caf\xe9"))
    head = commit()
    changed, _ = baton.json("task fail --reason broke --from-git")["events"]
    assert changed["data"] == {"created": ["caf\\xe9"], "commits": [{"sha": head, "message": "Work"}]}


def test_a_project_in_a_folder_of_a_repository_sees_only_its_own_files(baton, repository, monkeypatch):
    write("web/.batonlog/.keep", "web/a", "api/a")
    commit()
    monkeypatch.chdir("web")
    baton("task start t")
    write("a", "b", "../api/a", text="two")
    assert finish(baton) == {"created": ["b"], "modified": ["a"]}


@pytest.mark.parametrize("other", ["task start other", "task start other\n task finish other", "task start o --run r2"])
def test_with_another_task_in_the_worktree_the_files_are_only_touched(baton, repository, other):
    baton.script(f"task start t --run r1\n {other}")
    write("a")
    assert finish(baton, "t --run r1") == {"touched": ["a"]}


def test_a_task_that_ended_before_is_no_company(baton, repository):
    baton.script("task start other\n task finish other\n task start t")
    write("a")
    assert finish(baton) == {"created": ["a"]}


def test_only_narrows_the_files_and_the_commits(baton, repository):
    baton.script("task start t\n task start other")
    write("src/a", "x.md")
    mine = commit()
    write("src2/b")
    commit()
    assert finish(baton, "t --only src/ --only *.md") == {
        "created": ["src/a", "x.md"],
        "commits": [{"sha": mine, "message": "Work"}],
    }


@pytest.mark.parametrize("started_there", [True, False])
def test_tasks_in_their_own_worktrees_own_their_changes(baton, repository, tmp_path, monkeypatch, started_there):
    git("worktree", "add", "--quiet", tmp_path / "linked")
    write("dirty-in-main")
    baton("task start other")
    if not started_there:
        baton("task start t")
    monkeypatch.chdir(tmp_path / "linked")
    baton("task start t --resume")
    write("a")
    assert finish(baton, "t") == {"created": ["a"]}


def test_without_its_note_of_the_start_it_does_not_guess(baton, repository):
    write("found")
    baton("task start t")
    shutil.rmtree(Project.find().cache)
    write("made")
    assert finish(baton) == {"touched": ["found", "made"]}


def test_a_keyed_finish_from_git_can_be_repeated(baton, repository):
    baton("task start t")
    write("a")
    assert finish(baton, "--key k") == {"created": ["a"]}
    assert baton.json("task finish --from-git --key k")["repeated"]


def test_a_gate_and_the_finish_after_it_see_one_tree_although_it_wrote_a_report(
    baton, repository, tmp_path, monkeypatch
):
    monkeypatch.setenv("BATONLOG_STORE", str(tmp_path / "new"))
    write("a")
    baton("task start 002 --phase 2 --profile agent")
    report = "echo '<testsuite><testcase name=\"a\"/></testsuite>' > r.xml"
    (gate,) = baton.json("gate run tests --from *.xml -- sh -c", report)["events"]
    (finished,) = baton.json("task finish --from-git")["events"]
    assert gate["data"]["code"] == finished["data"]["code"]
