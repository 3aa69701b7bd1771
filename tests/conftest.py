import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from batonlog.api.wiring import open_journal
from batonlog.project.project import Project
from tests import postgres
from tests.shell import Baton, git

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """Every test gets a HOME and a working folder of its own, and none of the caller's settings."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("BATONLOG_", "PG", "GIT_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_")) or name in (
            "NO_COLOR",
            "FORCE_COLOR",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("APPDATA", str(home / ".config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("BATONLOG_DEBUG", "1")
    (home / ".gitconfig").write_text(
        "[user]\nname = tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.chdir(tmp_path_factory.mktemp("project"))


@pytest.fixture
def baton():
    """The command line, run in this process and in the working folder."""
    return Baton()


@pytest.fixture
def journal(request):
    """The working folder's journal. What it says is kept in `journal.said`."""
    if "backend" in request.fixturenames:
        request.getfixturevalue("backend")
    said = []
    with open_journal(Project.find(), actor="tester", say=said.append) as opened:
        opened.said = said
        yield opened


@pytest.fixture
def repository():
    """Makes the working folder a git repository with one commit."""
    git("init", "--quiet")
    git("commit", "--quiet", "--allow-empty", "--message", "Begin")
    return Path.cwd()


@pytest.fixture(scope="session")
def server():
    """A PostgreSQL server; each xdist worker has its own."""
    if not (postgres.programs() and find_spec("psycopg")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs a PostgreSQL server and the postgres extra")
    with postgres.running() as started:
        yield started


@pytest.fixture
def database(server, monkeypatch):
    """Makes an empty PostgreSQL database the store, and gives its URL."""
    with server.database() as url:
        monkeypatch.setenv("BATONLOG_STORE", url)
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request):
    """Runs a test once on each back end."""
    if request.param == "postgresql":
        request.getfixturevalue("database")
    return request.param
