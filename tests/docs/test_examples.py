"""Runs the examples of each page, in order, in one fresh git repository.

A `console` block holds `$ commands` and their output, in which `...` matches anything and `[exit 1]` gives the status.
A command that shows no output may print anything. A block with `title="name"` is written to that file.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.shared import REPOSITORY

PAGES = [
    page
    for page in (REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md")))
    if "```console" in page.read_text()
]
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_as_shown(page, repository):
    blocks = [token for token in MarkdownIt().parse(page.read_text()) if token.type == "fence"]
    ran = 0
    for block in blocks:
        if title := re.search(r'title="(.+)"$', block.info):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(block.content)
        elif block.info == "console":
            for command, shown in STEP.findall(block.content):
                check(command, shown)
                ran += 1
    assert ran


def check(command, shown):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, "PATH": path},
    )
    status = re.search(r"^\[exit (\d+)\]\s*\Z", shown, re.MULTILINE)
    assert done.returncode == (int(status[1]) if status else 0), f"$ {command}\n{done.stdout}"
    if expected := " ".join(shown[: status.start() if status else None].split()):
        pattern = ".*".join(re.escape(part.strip()) for part in expected.split("..."))
        assert re.fullmatch(pattern, " ".join(done.stdout.split())), f"$ {command}\n{done.stdout}\nshown as:\n{shown}"
