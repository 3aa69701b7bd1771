"""A place to make and read samples in, also outside pytest."""

import os
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest import mock

from batonlog.project.project import Project

_KEPT = ("LANG", "LC_ALL", "PYTHONPATH", "TMPDIR")


@contextmanager
def new_project(folder):
    """Works in `folder/shop`, with a HOME beside it and none of the caller's settings, transcripts or repositories."""
    home, project = Path(folder, "home").resolve(), Path(folder, "shop").resolve()
    home.mkdir(parents=True)
    project.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = sample\nemail = sample@example.com\n[init]\ndefaultBranch = main\n"
    )
    environment = {name: os.environ[name] for name in _KEPT if name in os.environ} | {
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "CODEX_HOME": str(home / ".codex"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "BATONLOG_ACTOR": "sample",
        "GIT_CONFIG_NOSYSTEM": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    with mock.patch.dict(os.environ, environment, clear=True), chdir(project):
        if (root := Project.find().root) != project:
            raise SystemExit(f"{folder} is inside the project {root}, which would be written to")
        yield project
