import os
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from batonlog.app.work import processes

windows_only = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


def run(*command, timeout=None):
    return processes.run(command, timeout=timeout, sinks=(len, len))


@pytest.fixture
def npm(monkeypatch):
    """As Node.js installs it on Windows, beside a shell script."""
    Path("bin").mkdir()
    Path("bin/npm").write_text("#!/bin/sh\n")
    Path("bin/npm.cmd").write_text("@echo %*\n@exit /b 3\n")
    monkeypatch.setenv("PATH", os.path.abspath("bin"), prepend=os.pathsep)
    return os.path.abspath("bin/npm.cmd")


@pytest.mark.parametrize("name", ["npm", "npm.cmd", "bin/npm", "./bin/npm"])
def test_windows_is_given_the_batch_file_and_not_the_shell_script(npm, name):
    assert processes.windows_line([name]).strip('"') == npm


@pytest.mark.parametrize(
    ("word", "quoted"),
    [("--grep=a", "--grep=a"), ("a||b", '"a||b"'), ("", '""'), ('say "a&b"', '"say ""a&b"""'), ("a b\\", '"a b\\\\"')],
)
def test_an_argument_of_a_batch_file_is_no_operator_to_cmd(word, quoted):
    assert processes.windows_line(["missing.cmd", word]) == f"missing.cmd {quoted}"


@windows_only
def test_a_batch_file_runs_with_its_arguments_and_gives_its_status(npm):
    ended = run("./bin/npm", "a||b")
    assert (ended.exit_status, ended.execution.output_tail) == (3, '"a||b"')


@windows_only
def test_a_crash_has_the_status_that_the_shell_would_show():
    assert run(sys.executable, "-c", "import os; os._exit(-1073741819)").exit_status == -1073741819


def test_a_timeout_ends_the_command():
    ended = run(sys.executable, "-c", "import time; time.sleep(60); print('survived')", timeout=timedelta(seconds=0.1))
    assert (ended.exit_status, ended.execution.timed_out, ended.execution.output_tail) == (124, True, None)
