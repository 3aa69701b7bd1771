import re
from pathlib import Path

from tests.shell import git


def test_an_imported_change_names_the_cited_commit_that_made_it(baton, repository):
    commits = {}
    for name in ("cart.py", "tax.py"):
        Path(name).write_text("x")
        git("add", name)
        git("commit", "--quiet", "--message", name)
        commits[name] = git("rev-parse", "--short", "HEAD")
    summary = Path(".planning/phases/01-shop/01-01-SUMMARY.md")
    summary.parent.mkdir(parents=True)
    cited = "".join(f"1. **Add {name}** - `{sha}` (feat)\n" for name, sha in commits.items())
    summary.write_text(f"---\nkey-files:\n  created: [cart.py, tax.py]\n---\n# Shop\n\n## Task Commits\n\n{cited}")
    baton("import")
    assert {row["path"]: row["commits"] for row in baton.json("who .")} == {
        name: [sha] for name, sha in commits.items()
    }
    assert baton("who tax.py").stdout.splitlines()[1].endswith(commits["tax.py"])


def test_the_end_of_a_path_names_the_paths_that_may_be_meant(baton):
    baton.script("task start t\ntask finish --created shop/cart.py --created shop/minicart.py")
    assert baton("who cart.py").stderr == "No recorded path is cart.py. Give the whole path: shop/cart.py.\n"
    assert baton.json("who cart.py") == []
    assert "No task has changed" in baton("who tax.py").stderr


def test_tables_give_times_to_the_second(baton):
    baton.script("checkpoint create --phase 1 --task t --plan a --files cart.py")
    for command in ("who cart.py", "log", "run list", "checkpoint history", "checkpoint latest"):
        assert re.search(r"T\d\d:\d\d:\d\dZ", baton(command).stdout), command
