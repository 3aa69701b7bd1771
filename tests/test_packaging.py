"""The package, installed outside the checkout, does the main job."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.shared import REPOSITORY
from tests.shell import git


@pytest.fixture
def source(tmp_path):
    """A repository of the working files, committed or not."""
    copy = tmp_path / "source"
    shutil.copytree(REPOSITORY, copy, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        git(*arguments, cwd=copy)
    return copy


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, folder):
    """A new environment that borrows our dependencies, but not our editable batonlog. Returns its Python."""
    venv.create(folder, symlinks=os.name != "nt")
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    packages = run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip()
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", packages, requirement)
    (folder / packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return python


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel from the sdist", "git URL"])
def test_an_installed_copy_runs_the_example(way, source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if way == "git URL":
        requirement = f"git+{source.as_uri()}"
    else:
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source)
        (requirement,) = tmp_path.glob("*.whl")
    python = install(requirement, tmp_path / "environment")
    probe = (
        "import batonlog, importlib.util as u; print(batonlog.__file__, [u.find_spec(n) for n in ('domain', 'cli')])"
    )
    assert run(python, "-c", probe).startswith(str(tmp_path / "environment"))
    assert run(python, "-c", probe).endswith("[None, None]\n")

    printed = run(python, source / "examples/nightly/pipeline.py", tmp_path / "project")
    assert printed.count("agent 002 checked page-01.md") == printed.count("agent 002 checked page-05.md") == 1
    assert "all 5 files are back, byte for byte" in printed
    assert "004\ttests\t1\tFAIL\twitnessed\n004\ttests\t2\tPASS\twitnessed" in printed
    catch = "test_no_page_is_missing in test_sitemap.py was deleted"
    assert "$ batonlog check\nok  tests passed on this code\nno  lost-test " in printed
    assert catch in printed
    assert catch in (tmp_path / "project/report.html").read_text("utf-8")


def test_a_checkout_without_links_still_imports(source):
    for link in (source / "src/batonlog").iterdir():
        if link.is_symlink():
            target = os.readlink(link)
            link.unlink()
            link.write_text(target)
    printed = run(
        sys.executable,
        "-c",
        "import batonlog.domain as d; print(d.__file__)",
        env={**os.environ, "PYTHONPATH": str(source / "src")},
    )
    assert printed.startswith(str(source / "domain"))
