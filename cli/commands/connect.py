"""Commands that connect agents and browsers to the log."""

from contextlib import suppress
from importlib.util import find_spec

import click

from batonlog.cli import output
from batonlog.cli.calls import Call, example, takes
from batonlog.domain.agents import AGENTS, CLAUDE, Agent
from batonlog.domain.errors import BadInput
from batonlog.domain.wording import how_to_install


@click.group("install")
def install_command() -> None:
    """Record a coding agent as it works, by adding hooks to its settings in this project."""


def _add_installer(agent: Agent) -> None:
    server = ", and the MCP server to .mcp.json" if agent is CLAUDE else ""
    uses = ("", " --guard", ' --command "uv run batonlog"', " --remove")

    @install_command.command(
        agent.name,
        help=f"Add hooks to {agent.settings}{server}.",
        epilog=example(*(f"install {agent.name}{flags}" for flags in uses)),
    )
    @click.option(
        "--guard", is_flag=True, help="Send the agent back to work if it claims a pass that the log does not show."
    )
    @click.option("--remove", is_flag=True, help="Remove everything that this command added.")
    @click.option("--command", "program", metavar="TEXT", help="How to start batonlog.  [default: its full path]")
    @takes()
    def install(call: Call, guard: bool, remove: bool, program: str | None) -> None:
        from batonlog.hooks.installed import missing_programs
        from batonlog.integrations import installing

        project = call.project
        if remove:
            results = installing.remove(project, agent)
        else:
            results = installing.install(project, agent, program, keep_store=bool(call.store), guard=guard)
        files = [{"path": path, "result": result} for path, result in results.items()]
        call.show({"files": files}, "\n".join(f"{path}: {result}" for path, result in results.items()))
        if server and installing.SERVERS not in results:
            output.say("The MCP server was left out: it needs batonlog's `mcp` extra.")
        if missing := missing_programs(str(project.worktree)):
            for file, named in missing:
                output.say(f"Warning: the hooks in {file} start {named}, which is not there, so they record nothing")
        elif not remove:
            first = f" It runs hooks only after you {agent.first}." if agent.first else ""
            output.say(f"{agent.title} records from its next session on, and `batonlog status` shows it.{first}")


for _agent in AGENTS.values():
    _add_installer(_agent)


# `__main__` answers `batonlog hook` before click is loaded. This serves its help, and options that come before it.
@click.command(
    "hook",
    epilog=example("hook < event.json"),
    context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
)
@click.option("--agent", metavar="NAME", help=f"Whose event it is: {', '.join(AGENTS)}.  [default: {CLAUDE.name}]")
@click.option(
    "--guard", is_flag=True, help="Send the agent back to work if it claims a pass that the log does not show."
)
@takes()
def hook_command(call: Call, agent: str | None, guard: bool) -> None:
    """Record an agent's hook event from stdin. The hooks that `install` adds call this. Always exits 0."""
    from batonlog.hooks.answering import answer
    from batonlog.integrations import session_edges

    answer(call.store, agent, lambda: session_edges, guard=guard)


@click.command("mcp", epilog=example("mcp", "mcp --run nightly --actor reviewer"))
@takes("run", "task", "actor")
def mcp_command(call: Call) -> None:
    """Serve the log to an agent, as an MCP server on stdin and stdout."""
    if find_spec("mcp") is None:
        raise BadInput("the MCP server needs the `mcp` extra", hint=how_to_install("mcp"))
    from batonlog.integrations.mcp.server import server_for

    server_for(call.log, call.run, call.task).run("stdio")


@click.command("serve", epilog=example("serve", "serve --port 0"))
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=7418,
    show_default=True,
    help="The port. 0 takes any free one.",
)
@takes()
def serve_command(call: Call, port: int) -> None:
    """Watch runs in a browser, read-only and only from this machine."""
    from batonlog.integrations.viewer.server import Viewer

    with Viewer(call.log, port, output.say) as viewer, suppress(KeyboardInterrupt):
        if call.as_json:
            output.as_json({"url": viewer.url, "port": viewer.port}, indent=None)
        else:
            output.text(viewer.url)
        output.say("Serving the live view. Ctrl-C stops it.")
        viewer.serve_forever()
