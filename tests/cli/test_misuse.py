"""Whatever a command is given, and whoever reads it, it answers with a status and a message."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from batonlog.cli.main import batonlog
from tests.shell import PROGRAM

NEVER_END_OR_INSTALL = ("serve", "mcp", "hook", "install")
ODD = ["", "é\u202e😀\x1b[31m\n", "\udcff", "9" * 5000, "9" * 30, "k=1e999", "folder", "file/below", "binary"]
USUAL = {"position": "2", "query": "select 1", "out": "out", "text_from": "file", "words": "true", "name": "1"}
ALSO = {"batch": ["item"], "gate record": ["--passed", "check"], "search": ["--mode", "keyword"]}


def commands(group, *path):
    for name in group.list_commands(context := click.Context(group)):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, *path, name)
        elif (*path, name)[0] not in NEVER_END_OR_INSTALL:
            yield " ".join((*path, name)), command


COMMANDS = dict(commands(batonlog))


def words_for(name, odd=None, value=None):
    options, arguments = ALSO.get(name, []), []
    for parameter in COMMANDS[name].params:
        if parameter is odd or parameter.required:
            word = value if parameter is odd else USUAL.get(parameter.name, "t")
            if isinstance(parameter, click.Option):
                options = [*options, parameter.opts[0], word]
            else:
                arguments.append(word)
    return [*name.split(), "--json", *options, *arguments]


def assert_answers(words, statuses):
    result = CliRunner().invoke(batonlog, words, input=b"", env={"BATONLOG_DEBUG": None}, catch_exceptions=False)
    assert result.exit_code in statuses, (words, result.stderr_bytes)
    assert b"\x1b" not in result.stdout_bytes + result.stderr_bytes
    assert b"fault of its own" not in result.stderr_bytes
    assert result.stderr_bytes or result.stdout_bytes
    if result.stdout_bytes or not result.exit_code:
        json.loads(result.stdout_bytes)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_answers_without_a_store_and_to_odd_values(baton, name):
    assert_answers(words_for(name), (0, 1, 2, 3))
    baton.script("run start r\ntask start t --phase 1 --run r")
    Path("folder").mkdir()
    Path("file").write_text("some words\n")
    Path("binary").write_bytes(bytes(range(256)))
    for parameter in COMMANDS[name].params:
        is_common = parameter.name in ("store", "run", "task", "key", "actor")
        takes_text = not (getattr(parameter, "is_flag", False) or isinstance(parameter.type, click.Choice))
        if takes_text and parameter.name not in ("words", "store") and (name in ("note", "log") or not is_common):
            for value in ODD:
                assert_answers(words_for(name, parameter, value), (0, 1, 2))


@pytest.mark.parametrize(
    ("line", "status"),
    [("note done", 0), ("log --follow", 0), ("status --watch", 0), ("status --fail-on fail", 1), ("export --out -", 0)],
)
def test_a_closed_pipe_leaves_the_exit_status_as_it_is(baton, line, status):
    baton("gate record tests --status FAIL")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        done = subprocess.run([*PROGRAM, *shlex.split(line)], stdout=closed, stderr=closed, timeout=60)
    assert done.returncode == status


@pytest.mark.skipif(os.name != "posix", reason="needs a shell that can close a stream")
def test_a_gate_is_recorded_with_no_stdout_or_stderr_at_all(baton):
    subprocess.run(["sh", "-c", '"$@" gate run tests -- echo fine >&- 2>&-', "sh", *PROGRAM], check=True)
    assert baton.json("log")[-1]["data"]["status"] == "PASS"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("line", ["log", "export --out -"])
def test_output_that_is_lost_is_an_error(baton, line):
    baton("note done")
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*PROGRAM, *line.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: stdout: cannot be written (No space left on device)\n")


@pytest.mark.parametrize("line", ["report", "seal", "prove 1", "export", "export --format duckdb"])
@pytest.mark.parametrize("out", ["file/below", "."])
def test_an_out_that_cannot_be_written_is_bad_input(baton, line, out):
    baton("note done")
    Path("file").touch()
    assert f"Error: {out}: " in baton.error(line, "--out", out)


@pytest.mark.parametrize(
    "line",
    [
        "gate run tests --phase 9 -- git --version",
        "task finish --from-git",
        "checkpoint create --phase 1 --task Plan --set pass_score_threshold=high",
        "record lines.jsonl",
    ],
)
def test_no_refused_first_write_leaves_a_store(baton, repository, line):
    Path("lines.jsonl").write_text('{"type": "batch.completed", "data": {"items": ["a"]}}\n' * 2)
    assert baton(line, exits=1 if line.startswith("record") else 2).stderr.startswith("Error")
    assert not Path(".git/batonlog").exists()
