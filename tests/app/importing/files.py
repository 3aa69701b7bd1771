"""Files to import, and ways to see what came of them."""

import json
from pathlib import Path

from batonlog.domain.events import FileImported
from tests.shell import git

FOLDER = ".planning/phases/03-search"
PLAN_PATH, SUMMARY_PATH = f"{FOLDER}/03-01-PLAN.md", f"{FOLDER}/03-01-SUMMARY.md"
VERIFICATION_PATH = f"{FOLDER}/03-VERIFICATION.md"
TASK = "03-search/03-01"


def plan(*steps, title="Index the pages"):
    tasks = "".join(f"<task>\n<name>{step}</name>\n</task>\n" for step in steps or ("Tokenise", "Rank"))
    return f"---\nphase: 03-search\ntitle: {title}\nfiles_modified: [index.py]\n---\n{tasks}"


def summary(*decisions, check="PASSED"):
    listed = "".join(f"  - {decision}\n" for decision in decisions or ("Keep stop words",))
    return f"---\nphase: 03-search\nkey-decisions:\n{listed}---\n# Search works\n\n## Self-Check: {check}\n"


def verification(status):
    return f"---\nphase: 03-search\nstatus: {status}\n---\n"


def write(path, content):
    """A dict is written as JSON."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes((json.dumps(content, indent=2) if isinstance(content, dict) else content).encode())


def commit(path=None, content=None):
    if path:
        write(path, content)
    git("add", "--all")
    git("commit", "--quiet", "--message", "Work")
    return git("rev-parse", "HEAD")


def run_of(journal, run="planning"):
    return journal.store.history(run).run


def counting(journal, kind, run="planning"):
    return [entry.event for entry in journal.store.history(run).events(kind)]


def versions(journal, path, run="planning"):
    return [event for event in counting(journal, FileImported, run) if event.path == path]


def having(imported, result):
    return [file for file in imported.files if file.result == result]
