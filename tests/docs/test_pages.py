import re
import shlex

import click
import pytest

from tests.docs import commands
from tests.shared import REPOSITORY

README = REPOSITORY / "README.md"
REFERENCE = REPOSITORY / "docs/reference/README.md"
PAGES = sorted(REPOSITORY.glob("docs/**/*.md"))


@pytest.mark.parametrize(("name", "command"), list(commands.leaves()))
def test_a_command_explains_itself_and_its_flags_and_has_a_true_example(name, command):
    options = [option for option in command.params if isinstance(option, click.Option)]
    assert command.help
    assert [option.name for option in options if not option.help] == []
    flags = {flag for option in options for flag in option.opts}
    assert {"--json", "--store"} <= flags
    examples = [
        line.partition(f"batonlog {name}")[2] for line in command.epilog.splitlines() if f"batonlog {name}" in line
    ]
    assert examples
    for example in examples:
        words = shlex.split(re.split(r" -- | \| ", example)[0])
        assert {word for word in words if word.startswith("--")} <= flags


def test_the_reference_is_current():
    assert commands.PAGE.read_text(encoding="utf-8") == commands.page(), "run `python -m tests.docs.commands`"


def test_every_page_is_listed():
    listed = {page for index in (README, REFERENCE) for page, _ in links(index)}
    assert [page.name for page in PAGES if page not in listed] == []


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.relative_to(REPOSITORY).as_posix())
def test_links_lead_somewhere(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_shell_completes_commands_and_flags(baton, monkeypatch):
    monkeypatch.setenv("_BATONLOG_COMPLETE", "bash_complete")
    for line, completion in (("batonlog reb", "rebuild"), ("batonlog gate record g --sta", "--status")):
        monkeypatch.setenv("COMP_WORDS", line)
        monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
        assert baton("").stdout == f"plain,{completion}\n"
