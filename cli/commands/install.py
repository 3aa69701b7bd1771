import click

from batonlog.cli import output
from batonlog.cli.calls import Call, example, takes


@click.group("install")
def command() -> None:
    """Connect an agent's tools to the log."""


@command.command(
    epilog=example("install claude", 'install claude --command "uv run batonlog"', "install claude --remove")
)
@click.option("--remove", is_flag=True, help="Take the hooks and the server out again.")
@click.option("--command", "program", metavar="TEXT", help="How to start batonlog.  [default: its full path]")
@takes()
def claude(call: Call, remove: bool, program: str | None) -> None:
    """Add hooks to .claude/settings.json, and the MCP server to .mcp.json."""
    from batonlog.integrations.claude import installing

    project = call.project
    done = installing.remove(project) if remove else installing.install(project, program, keep_store=bool(call.store))
    call.show(done._asdict(), "\n".join(f"{name}: {change}" for name, change in done.files.items()))
    if remove:
        return
    if not done.mcp:
        output.say("The MCP server was left out: it needs batonlog's `mcp` extra.")
    output.say("Claude Code records from its next session on, and `batonlog status` shows it.")
