import re

import click
import pytest

from batonlog.cli.main import batonlog

NAMES = batonlog.list_commands(context := click.Context(batonlog))
GROUPS = [name for name in NAMES if isinstance(batonlog.get_command(context, name), click.Group)]


def test_the_help_describes_a_few_commands_and_names_the_rest_on_one_screen(baton):
    shown = baton("--help").stdout
    _, main, other, _ = re.split(r"Main commands:|Other commands:|Options:", shown)
    described = re.findall(r"(?m)^  (\w+)  ", main)
    named = [name for names in re.findall(r"\w  +(.+)", other) for name in names.split(", ")]
    assert len(described) <= 8
    assert sorted(described + named) == sorted(NAMES)
    assert len(shown.splitlines()) <= 36


@pytest.mark.parametrize("group", GROUPS)
def test_no_summary_of_a_subcommand_is_cut_short(baton, group):
    assert "..." not in baton(f"{group} --help").stdout.partition("Commands:")[2]
