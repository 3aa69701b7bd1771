from contextlib import suppress

import click

from batonlog.cli import output
from batonlog.cli.calls import Call, example, takes


@click.command("serve", epilog=example("serve", "serve --port 0"))
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=7418, show_default=True, help="0 takes any free port."
)
@takes()
def command(call: Call, port: int) -> None:
    """Watch runs in a browser, read-only and on this machine alone."""
    from batonlog.integrations.viewer.server import Viewer

    with Viewer(call.workspace, port) as viewer, suppress(KeyboardInterrupt):
        if call.as_json:
            output.as_json({"url": viewer.url, "port": viewer.port}, indent=None)
        else:
            output.text(viewer.url)
        output.say("Serving the live view. Ctrl-C stops it.")
        viewer.serve_forever()
