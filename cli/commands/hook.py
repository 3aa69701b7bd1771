import click

from batonlog.cli.calls import Call, example, takes


# `__main__` answers `batonlog hook` before click is loaded. This serves its help, and options that come before it.
@click.command(
    "hook",
    epilog=example("hook < event.json"),
    context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
)
@takes()
def command(call: Call) -> None:
    """Record the Claude Code hook event on stdin. Always exits 0."""
    from batonlog.integrations.claude.hook import answer

    answer(call.store)
