import click

from batonlog.cli import output
from batonlog.cli.calls import Call, example, takes
from batonlog.projections.schemas import SCHEMAS


@click.command("schema", epilog=example("schema record"))
@click.argument("name", type=click.Choice(list(SCHEMAS)), required=False)
@takes()
def command(_: Call, name: str | None) -> None:
    """Print a JSON Schema, or all of them by name."""
    output.as_json(SCHEMAS[name]() if name else {name: build() for name, build in SCHEMAS.items()})
