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
        return re.sub(r"\$\{\{ (\S+) }}", lambda found: {"github.run_id": "7", **context}[found[1]], text)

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
@pytest.mark.parametrize("passes", [True, False])
def test_the_last_job_merges_the_bundles_and_fails_with_a_failed_gate(repository, tmp_path, passes):
    Path("test_sums.py").write_text(f"def test_adds_up():\n    assert 1 + 1 == {2 if passes else 3}\n")
    git("add", ".")
    git("commit", "--quiet", "--message", "Add a test")
    failures = []
    for entry in yaml.safe_load(WORKFLOW.read_text())["jobs"]["check"]["strategy"]["matrix"]["include"]:
        matrix = {f"matrix.{key}": value for key, value in entry.items()}
        failures += run_job("check", tmp_path / entry["gate"], matrix, tmp_path)
    failures += run_job("audit", tmp_path / "audit", {}, tmp_path)

    assert failures == ([] if passes else ["Run the gate", "Audit"])
    summary = (tmp_path / "summary.md").read_text()
    assert all(word in summary for word in ("ci-7", "lint", "tests", "PASS" if passes else "FAIL"))
    assert ("FAIL" in summary) != passes
