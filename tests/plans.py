"""Small planning trees, with or without a history, for the tests of what is made of them."""

from pathlib import Path
from textwrap import dedent

from tests.shell import git

CART, TAX = "phases/01-cart", "phases/02-tax"


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(dedent(text), encoding="utf-8")


def planning(name, text):
    put(f".planning/{name}", text)


def plan(stem, fields="wave: 1", title=None):
    """`stem` is a path in the tree, such as `phases/01-cart/01-01`."""
    step = f"<task>\n<name>Task 1: Build {stem}</name>\n</task>"
    planning(f"{stem}-PLAN.md", f"---\ntitle: {title or f'Work on {stem}'}\n{fields}\n---\n{step}\n")


def summary(stem, body="", fields="status: complete"):
    planning(f"{stem}-SUMMARY.md", f"---\n{fields}\n---\n# Built {stem}\n\n{dedent(body)}\n\n## Self-Check: PASSED\n")


def done(stem, body="", fields="status: complete"):
    plan(stem)
    summary(stem, body, fields)


def verification(folder, status, fields="", body=""):
    number = folder.rpartition("/")[2].partition("-")[0]
    planning(
        f"{folder}/{number}-VERIFICATION.md",
        f"---\nstatus: {status}\n{dedent(fields)}\n---\n# Report\n\n{dedent(body)}",
    )


def uat(path, status, *results):
    tests = "".join(f"### {n}. Check {n}\nexpected: it works\nresult: {each}\n\n" for n, each in enumerate(results, 1))
    planning(path, f"---\nstatus: {status}\n---\n## Tests\n\n{tests}")


def commit(subject, **files):
    """`cart_py="…"` writes `cart.py` first. Gives the commit's hash."""
    for name, text in files.items():
        put(".".join(name.rsplit("_", 1)), text)
    git("add", "--all")
    git("commit", "--quiet", "--allow-empty", "--message", subject)
    return git("rev-parse", "HEAD")


def rows(baton, query):
    return [tuple(row.values()) for row in baton.json("sql", query)]


def found(baton, names=""):
    """The findings after an import, which a second import must add nothing to."""
    baton("import")
    assert baton.json("import")["recorded"] == 0
    return [(each["severity"], each["message"]) for each in baton.json(f"audit {names}")]
