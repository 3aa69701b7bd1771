"""The example workflow: its syntax, and its own commands, with each job in a clone of its own."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

from tests.shell import git

WORKFLOW = Path(__file__).parents[2] / "examples" / "github-actions.yml"


def test_actionlint_accepts_the_workflow():
    if not shutil.which("actionlint") and not os.environ.get("CI"):
        pytest.skip("actionlint is not on PATH")
    checked = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr


def run_job(name, folder, context, shared):
    """The names of the steps that failed. A shared folder stands in for the artifacts."""
    workflow = yaml.safe_load(WORKFLOW.read_text())
    job = workflow["jobs"][name]

    def filled(text):
        return re.sub(
            r"\$\{\{ (\S+) }}",
            lambda found: {"github.run_id": "7", "github.base_ref": "main", **context}[found[1]],
            text,
        )

    git("clone", "--quiet", ".", folder)
    environment = {
        **os.environ,
        **{key: filled(value) for key, value in {**workflow["env"], **job.get("env", {})}.items()},
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "RUNNER_TEMP": str(shared),
        "GITHUB_STEP_SUMMARY": str(shared / "summary.md"),
    }
    failed = []
    for step in job["steps"]:
        if "batonlog " in step.get("run", "") and (not failed or "!cancelled()" in step.get("if", "")):
            ended = subprocess.run(["bash", "-ec", filled(step["run"])], cwd=folder, env=environment)
            failed += [step["name"]] if ended.returncode else []
    return failed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("test", "gates", "failures"),
    [
        ("def test_adds_up():\n    assert 1 + 1 == 2\n", ["lint", "tests"], []),
        ("def test_adds_up():\n    assert 1 + 1 == 2\n", ["lint"], ["Check"]),
        ("def test_adds_up():\n    assert 1 + 1 == 3\n", ["lint", "tests"], ["Run the gate", "Check"]),
        ("def test_other():\n    assert sorted([2, 1])\n", ["lint", "tests"], ["Check"]),
    ],
    ids=["passes", "a job died", "a test fails", "a test is lost"],
)
def test_the_last_job_merges_the_bundles_and_checks_them(repository, tmp_path, test, gates, failures):
    assert yaml.safe_load(WORKFLOW.read_text())["jobs"]["gate"]["strategy"]["matrix"]["gate"] == ["lint", "tests"]
    Path("batonlog.toml").write_text("".join(re.findall(r"(?m)^#   (.*\n)", WORKFLOW.read_text())))
    for branch, text in (("main", "def test_adds_up():\n    assert 2 + 2 == 4\n"), ("change", test)):
        git("checkout", "--quiet", "-B", branch)
        Path("test_sums.py").write_text(text)
        git("add", ".")
        git("commit", "--quiet", "--message", "Test")
    failed = [step for gate in gates for step in run_job("gate", tmp_path / gate, {"matrix.gate": gate}, tmp_path)]
    assert failed + run_job("check", tmp_path / "check", {}, tmp_path) == failures
    summary = (tmp_path / "summary.md").read_text()
    assert all(word in summary for word in ("ci-7", *gates))
    assert ("FAIL" in summary) == ("Run the gate" in failures)
