import os
import shutil
import sys
from pathlib import Path

import pytest

from batonlog.project.git_lookups import GitLookups
from batonlog.project.project import Project
from batonlog.project.snapshot import code_state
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
    return code_state(Project.find(), ())


def finish(baton, flags=""):
    events = baton.json(f"task finish --from-git {flags}")["events"]
    return next((event["data"] for event in events if event["type"] == "files.changed"), {})


def test_outside_git_there_is_no_state_and_from_git_says_so(baton):
    baton("task start t")
    assert state() is None
    assert "needs a git repository" in baton.error("task finish --from-git")


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_the_tree_is_the_same_whether_or_not_the_files_are_committed(algorithm):
    git("init", "--quiet", f"--object-format={algorithm}")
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
    assert code_state(Project.find(), ["junit.xml"]) == clean != state()
    write("store/log.db")
    assert code_state(Project.find("store"), ["junit.xml"]) == clean
    shutil.rmtree("store")
    Path("junit.xml").unlink()
    write("progress/notes.md")
    assert state().dirty


def test_looking_writes_nothing_to_the_repository(repository, tmp_path):
    write("a", "b")
    commit()
    write("a", "c", text="two")
    os.utime("b", (0, 0))
    before = {path: path.read_bytes() for path in Path(".git").rglob("*") if path.is_file()}
    assert code_state(Project.find(tmp_path / "store"), ()).dirty
    assert {path: path.read_bytes() for path in Path(".git").rglob("*") if path.is_file()} == before


def test_a_store_that_cannot_be_written_does_not_stop_the_look(repository, tmp_path):
    write("a", tmp_path / "file")
    project = Project.find(tmp_path / "file/store")
    assert code_state(project, ()).dirty


def test_a_nested_worktree_is_not_part_of_the_tree_but_a_nested_repository_is(repository):
    clean = state().tree
    git("worktree", "add", "--quiet", "agents/one")
    assert state().tree == code_state(Project.find(start=Path("agents/one")), ()).tree == clean
    git("init", "--quiet", "vendor")
    empty = state().tree
    write("vendor/x")
    assert len({clean, empty, state().tree}) == 3


def test_a_worktree_nested_in_one_of_a_bare_repository_is_not_part_of_it(repository, tmp_path, monkeypatch):
    git("clone", "--quiet", "--bare", ".", tmp_path / "bare.git")
    git("worktree", "add", "--quiet", tmp_path / "outer", cwd=tmp_path / "bare.git")
    monkeypatch.chdir(tmp_path / "outer")
    git("worktree", "add", "--quiet", "inner")
    assert not state().dirty


def test_a_file_that_git_stops_tracking_is_gone_before_the_commit_too(repository):
    write(".env")
    commit()
    git("rm", "--quiet", "--cached", ".env")
    write(".gitignore", text=".env")
    staged, _ = state(), commit()
    assert staged.tree == state().tree


def test_what_git_exports_to_its_hooks_changes_nothing(repository, monkeypatch):
    git("init", "--quiet", "vendor")
    write("a", "vendor/x")
    outside_a_hook = state()
    monkeypatch.setenv("GIT_DIR", str(repository / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repository / ".git/index"))
    assert state() == outside_a_hook


def add_submodule(path):
    git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", Path.cwd(), path)


def test_a_linked_worktree_of_a_submodule_belongs_to_the_submodule(repository, tmp_path):
    add_submodule("lib")
    git("worktree", "add", "--quiet", tmp_path / "linked", cwd="lib")
    project = Project.find(start=tmp_path / "linked")
    assert (project.root, project.folder) == (repository / "lib", repository / ".git/modules/lib/batonlog")


def test_a_git_folder_kept_elsewhere_does_not_move_the_root(tmp_path):
    git("init", "--quiet", "--separate-git-dir", tmp_path / ".git")
    assert (Project.find().root, Project.find().folder) == (Path.cwd(), tmp_path / ".git/batonlog")


def test_a_linked_worktree_uses_its_own_store_folder_unless_the_main_tree_has_one(repository, tmp_path):
    git("worktree", "add", "--quiet", tmp_path / "linked")
    for tree in (tmp_path / "linked", repository):
        (tree / ".batonlog").mkdir()
        project = Project.find(start=tmp_path / "linked")
        assert (project.root, project.folder) == (repository, tree / ".batonlog")


def test_a_file_that_was_ever_committed_is_not_missing_whatever_the_configuration():
    git("init", "--quiet")
    git("config", "log.showRoot", "false")
    write("first")
    root = commit()
    git("switch", "--quiet", "--create", "side")
    write("side")
    commit()
    git("switch", "--quiet", "--detach", root)
    git("merge", "--quiet", "--no-ff", "--no-commit", "side")
    write("merged")
    commit()
    git("rm", "--quiet", "first", "merged")
    assert GitLookups(Project.find()).missing_files(["first", "merged", "never"]) == {"never"}


def test_a_file_that_git_cannot_know_of_is_not_missing(repository):
    add_submodule("lib")
    write(".gitignore", text="build/")
    os.symlink("nowhere", "link")
    commit()
    assert GitLookups(Project.find()).missing_files(["lib/a", "link/a", "build/a", "never"]) == {"never"}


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


def test_a_task_that_ended_before_raises_no_doubt(baton, repository):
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


def test_the_log_alone_says_what_a_task_found(baton, repository):
    write("found", "100%41", os.fsdecode(b"caf\xe9") if sys.platform == "linux" else "cafe")
    baton("task start t")
    shutil.rmtree(Project.find().cache, ignore_errors=True)
    write("made")
    assert finish(baton) == {"created": ["made"]}


def test_with_too_many_edits_to_list_it_does_not_guess(baton, repository, monkeypatch):
    monkeypatch.setattr("batonlog.project.snapshot._MOST_EDITS", 0)
    write("found")
    baton("task start t")
    write("made")
    assert finish(baton) == {"touched": ["found", "made"]}


def test_a_keyed_finish_from_git_can_be_repeated(baton, repository):
    baton("task start t")
    write("a")
    assert finish(baton, "--key k") == {"created": ["a"]}
    assert baton.json("task finish --from-git --key k")["repeated"]


def test_a_file_that_a_glob_matched_by_mistake_is_still_code(baton, repository):
    write("pom.xml")
    baton("task start t")
    baton("gate run tests --from *.xml -- true", exits=1)
    write("pom.xml", text="two")
    assert finish(baton) == {"modified": ["pom.xml"]}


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
