"""The `batonlog` command: finds the subcommand, and turns every error into a message and an exit status."""

import errno
import os
from collections import defaultdict
from importlib import import_module
from itertools import takewhile
from typing import Any

import click

from batonlog.cli import output
from batonlog.domain.errors import BadInput, BatonlogError, StoreError
from batonlog.version import VERSION

# What most people need. The help describes these, and only names the rest.
_LEADING = {
    "import": "Read agents' past sessions, GSD plans and checkpoint files.",
    "audit": "List what should worry you, such as a false claim of success.",
    "gate": "Run tests or a linter, and record how they really came out.",
    "check": "Say whether this code may merge: gates passed, no shortcuts.",
    "task": "Start and finish a piece of work.",
    "status": "Show where a run stands.",
    "resume": "Print where to carry on after a crash.",
    "report": "Write a report as Markdown, HTML or JSON.",
}
SECTIONS = {
    "Record work": ("run", "task", "batch", "gate", "handoff", "note", "record", "import"),
    "Coordinate agents": ("resume", "ready", "brief", "conflict", "phase", "checkpoint"),
    "Ask questions": ("status", "log", "who", "search", "stats", "sql", "replay", "diff", "report"),
    "Decide on a merge": ("check", "audit", "accept"),
    "Prove and correct": ("verify", "seal", "prove", "retract", "redact"),
    "Maintain and export": ("rebuild", "validate", "export", "cleanup", "doctor", "schema"),
    "Connect": ("install", "hook", "mcp", "serve"),
}
# By module of batonlog.cli.commands, which is imported only when one of its commands is needed.
_MODULES = {
    "runs_and_tasks": "run task",
    "record": "batch handoff note record retract",
    "gate": "gate",
    "coordinate": "resume ready brief conflict phase",
    "checkpoint": "checkpoint",
    "watch": "status log replay diff",
    "ask": "who search sql stats",
    "audit": "audit report",
    "check": "check accept",
    "prove": "verify seal prove redact",
    "transfer": "import export",
    "maintain": "rebuild validate cleanup doctor schema",
    "connect": "install hook mcp serve",
}
_INTERRUPTED = 130


class _Batonlog(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = next(module for module, names in _MODULES.items() if cmd_name in names.split())
        command: click.Command = getattr(import_module(f"batonlog.cli.commands.{module}"), f"{cmd_name}_command")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0], names, n=1)
            ctx.fail(f"No such command {args[0]!r}." + (f" Did you mean {close[0]!r}?" if close else ""))
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _name_repeated_flags(ctx, command, rest)
        return name, command, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            _name_repeated_flags(ctx, self, list(takewhile(lambda word: word not in self.list_commands(ctx), args)))
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Main commands"):
            formatter.write_dl(list(_LEADING.items()))
        rest = {title: [name for name in names if name not in _LEADING] for title, names in SECTIONS.items()}
        with formatter.section("Other commands"):
            formatter.write_dl([(title, ", ".join(names)) for title, names in rest.items()])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The commands come first, since a newcomer looks for them."""
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except Exception as error:
            if os.environ.get("BATONLOG_DEBUG") and not isinstance(error, BatonlogError):
                raise
            explained = _explained(error)
            output.say(f"Error: {explained}")
            ctx.exit(explained.exit_status)


def _name_repeated_flags(ctx: click.Context, command: click.Command, args: list[str]) -> None:
    """click keeps the last value of a flag that takes one, and drops the others without a word."""
    if isinstance(command, click.Group) and args and (inner := command.get_command(ctx, args[0])):
        command, args = inner, args[1:]
    options = {flag: each for each in command.params if isinstance(each, click.Option) for flag in each.opts}
    values: dict[click.Option, set[str]] = defaultdict(set)
    words = takewhile(lambda word: word != "--", args)
    for word in words:
        flag, has_value, value = word.partition("=")
        if (option := options.get(flag)) and not option.is_flag:
            values[option].add(value if has_value else next(words, ""))
    for option, given in values.items():
        if len(given) > 1 and not option.multiple:
            output.say(f"Warning: {option.opts[0]} was given more than once, and only the last counts")


def _explained(error: Exception) -> BatonlogError:
    if isinstance(error, BatonlogError):
        return error
    if isinstance(error, OSError):
        kind = BadInput if error.errno == errno.ENAMETOOLONG else StoreError
        return kind(error.strerror or str(error), place=error.filename and str(error.filename))
    if isinstance(error, MemoryError):
        return BadInput("this needs more memory than there is", hint="split the input, or raise the memory limit")
    if isinstance(error, UnicodeError):
        return BadInput("an argument or a file name is not valid Unicode")
    return StoreError(
        f"batonlog met a fault of its own ({type(error).__name__}: {error})",
        hint="run it again with BATONLOG_DEBUG=1, and report what that prints",
    )


@click.group(
    cls=_Batonlog,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="`batonlog COMMAND --help` explains a command, with examples. Exit status: 0 done, 1 the answer is no, "
    "2 bad usage or input, 3 the store cannot be used.",
)
@click.version_option(VERSION, prog_name="batonlog")
@click.option("--store", metavar="FOLDER|URL", help="Where the log is kept, if not in this project.")
@click.option("--run", hidden=True)
@click.option("--task", hidden=True)
@click.option("--actor", hidden=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def batonlog(**_: object) -> None:
    """An audit log for agent and CI pipelines. Start with one of these:

    \b
      batonlog import --sessions && batonlog audit
      batonlog gate run tests -- pytest && batonlog check tests
    """
