"""Writes docs/reference/commands.md from the commands themselves: `python -m tests.docs.commands`."""

import inspect

import click

from batonlog.cli.main import SECTIONS, batonlog
from tests.shared import REPOSITORY

PAGE = REPOSITORY / "docs/reference/commands.md"
OPENING = """\
# Commands

This page is generated from `--help`. Every command takes `--store` and `--json`. Those that record also take
`--key` and `--actor`, and most take `--run` and `--task`: see [Recording work](recording.md). A POINT is an
event's number (its position in the log), an ISO time or an age such as `2h`. A flag with `...` takes a list.
`--decision`, and `--next` with a TEXT, can be repeated.
"""


def leaves(name=None, command=batonlog):
    """(name, command) for each command that can be run, subcommands included."""
    if not isinstance(command, click.Group):
        yield name, command
        return
    context = click.Context(command)
    for child in command.commands or command.list_commands(context):
        yield from leaves(f"{name} {child}" if name else child, command.get_command(context, child))


def page():
    parts = [OPENING]
    for title, names in SECTIONS.items():
        parts.append(f"## {title}\n")
        parts += [entry(name, command) for name, command in leaves() if name.split()[0] in names]
    return "\n".join(parts)


def entry(name, command):
    context = click.Context(command)
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    arguments = [piece[1:-1] if piece.startswith("[[") else piece for piece in arguments]  # as click 8.4 spells one
    own = [p for p in command.params if isinstance(p, click.Option) and not p.hidden and not is_common(p)]
    rows = [f"| `{flag(option, context)}` | {meaning(option)} |" for option in own]
    examples = [line.strip() for line in command.epilog.splitlines()[2:]]
    lines = [
        f"### `{' '.join([name, *arguments])}`\n",
        inspect.cleandoc(command.help).replace("\b\n", "") + "\n",
        *(["| Flag | Meaning |", "|---|---|", *rows, ""] if rows else []),
        "\n".join(["```sh", *examples, "```\n"]),
    ]
    return "\n".join(lines)


def meaning(option):
    default = f" [default: {option.default}]" if option.show_default else ""
    return option.help + " Required." * option.required + default


def is_common(option):
    return option.opts == ["--json"] or option.name in ("store", "key") or "[env:" in option.help


def flag(option, context):
    value = "" if option.is_flag else " " + option.make_metavar(context).strip("[]").replace("INTEGER RANGE", "N")
    return (", ".join(option.opts) + value).replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
