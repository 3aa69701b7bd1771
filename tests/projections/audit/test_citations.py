from pathlib import Path

from tests.projections.audit.samples import summary, write
from tests.shell import git


def commit(*changes):
    git(*changes)
    git("commit", "--message", "Change")
    return git("rev-parse", "--short", "HEAD")


def test_only_the_commits_that_git_lacks_are_missing(baton, audit, repository):
    summary(commits=[git("rev-parse", "HEAD"), "abc1234"])
    baton("import")
    assert audit("missing-commit") == [
        ("info", "Task 01-core/01-01 cites abc1234, which git does not have, though a rebase would explain that.")
    ]


def test_outside_git_nothing_is_missing(baton, audit):
    summary(commits=["abc1234"], created=["gone.py"])
    baton("import")
    assert audit("missing-commit missing-file") == []


def test_an_unrelated_history_gets_one_finding(baton, audit, repository):
    for number in range(1, 6):
        summary(f"0{number}", commits=[f"abc123{number}"])
    baton("import")
    why = "its history was probably rewritten, or is another project's"
    assert audit("missing-commit") == [("info", f"Git lacks 5 commits cited by 5 tasks, but {why}.")]


def test_a_shallow_clone_says_that_it_is(baton, audit, repository, tmp_path, monkeypatch):
    summary(commits=[git("rev-parse", "HEAD")])
    commit("add", ".")
    git("clone", "--depth", "1", repository.as_uri(), str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone")
    baton("import")
    assert audit("missing-commit") == [("info", "Git lacks 1 commit cited by 1 task, but this clone is shallow.")]


def test_a_file_is_missing_only_if_nothing_explains_its_absence(baton, repository):
    write("src/old café.py")
    write("src/kept.py")
    write(".gitignore", "dist/\n")
    commit("add", ".")
    commit("rm", "src/old café.py")
    Path("untracked.py").touch()
    explained = ["src/old café.py", "kept.py", "untracked.py", "dist/app.js", "scratch.py", "/etc/app.conf"]
    summary(created=[*explained, "src/invented.py"])
    summary("02", deleted=["scratch.py"])
    baton("import")
    assert [found["details"] for found in baton.json("audit missing-file")] == [["src/invented.py"]]
