import click

from batonlog.app.questions.who import who
from batonlog.cli.calls import Call, example, takes

_COLUMNS = ("run", "task", "attempt", "change", "time", "commit")


@click.command("who", epilog=example("who src/parser.py", "who src/ --run latest"))
@click.argument("file")
@takes("run")
def command(call: Call, file: str) -> None:
    """Show who changed a file or folder, in every run."""
    rows = who(call.workspace, file, call.run)
    is_one_file = {row["path"] for row in rows} == {call.project.name_of(file)}
    if not call.as_json:
        rows = [{**row, "commit": row["commit"] and row["commit"][:10]} for row in rows]
    call.show_rows(rows, _COLUMNS if is_one_file else (*_COLUMNS, "path"), empty=f"No task has changed {file}.")
