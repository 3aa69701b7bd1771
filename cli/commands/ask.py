"""Commands that ask a question of all runs."""

from typing import Any

import click

from batonlog.cli import output
from batonlog.cli.calls import ONLY_RUN, PERIOD, Call, example, takes
from batonlog.domain import times
from batonlog.domain.errors import BadInput
from batonlog.projections.search.ranking import SearchResult

_COLUMNS = ("run", "task", "attempt", "change", "time", "commit")
_MOST_SESSIONS = 10


@click.command("who", epilog=example("who src/parser.py", "who src/ --run latest"))
@click.argument("file")
@takes("run")
def who_command(call: Call, file: str) -> None:
    """Show who changed a file or folder, in every run."""
    touches = call.log.who(file, call.run)
    rows = [touch._asdict() for touch in touches]
    if call.as_json or not touches:
        call.show(rows, "")
        return
    for row, touch in zip(rows, touches, strict=True):
        row.update(time=output.moment(touch.occurred_at), commit=" ".join(commit[:10] for commit in touch.commits))
    is_one_file = {touch.path for touch in touches} == {call.project.name_of(file)}
    call.show_rows(rows, _COLUMNS if is_one_file else (*_COLUMNS, "path"))


@click.command(
    "search",
    epilog=example('search "why do we retry uploads"', "search retry_after --phase 3 --mode keyword"),
)
@click.argument("query", nargs=-1, required=True)
@click.option("--phase", metavar="P", help="Only work of this phase.")
@click.option(
    "--limit", metavar="N", type=click.IntRange(min=1), default=10, show_default=True, help="The most results to list."
)
@click.option(
    "--mode",
    type=click.Choice(["auto", "keyword", "semantic"]),
    default="auto",
    show_default=True,
    help="Match words (keyword) or meaning (semantic). auto is semantic if that extra and its model are available.",
)
@takes("run", run_help=ONLY_RUN)
def search_command(call: Call, query: tuple[str, ...], phase: str | None, limit: int, mode: Any) -> None:
    """Find past work on a topic, in every run."""
    with call.progress("Indexing"):
        found = call.log.search(" ".join(query), run=call.run, phase=phase, limit=limit, mode=mode)
    call.show(found, "\n\n".join(map(_described, found.results)), empty="Nothing found.")


def _described(result: SearchResult) -> str:
    name = result.task or (f"Phase {result.phase}" if result.phase else "The run")
    heading = f"{name}: {result.title}" if result.title else name
    snippet = [] if result.kind in ("title", "id") else [f"{result.kind}: {result.snippet}"]
    return "\n  ".join([heading, *snippet, f"run {result.run}, {result.source or f'position {result.position}'}"])


@click.command(
    "sql",
    epilog=example(
        "sql \"select gate, count(*) from gates where status = 'FAIL' group by gate\"",
        "sql 'show tables'",
        "sql 'describe tasks'",
        "sql --format csv - < question.sql",
    ),
)
@click.argument("query")
@click.option(
    "--format", "form", type=click.Choice(["table", "json", "csv"]), help="How to print the rows.  [default: table]"
)
@click.option("--timeout", metavar="DURATION", default="30s", show_default=True, help="Stop the query after this long.")
@click.option(
    "--memory",
    metavar="MIB",
    type=click.IntRange(16, 2**24),
    default=1024,
    show_default=True,
    help="The query's memory limit.",
)
@takes()
def sql_command(call: Call, query: str, form: str | None, timeout: str, memory: int) -> None:
    """Query every run with one SELECT, in DuckDB's SQL. With - as the QUERY, read it from stdin."""
    from batonlog.projections.analytics.answers import as_csv, cell

    if call.as_json and form not in (None, "json"):
        raise BadInput(f"--json cannot go with --format {form}")
    if query == "-":
        query = call.read(query).text
    with call.progress("Reading the log"):
        answer = call.log.query(query, timeout=_seconds(timeout), memory_mib=memory)
    if call.as_json or form == "json":
        output.as_json(answer.records())
    elif form == "csv":
        output.text(as_csv(answer))
    else:
        output.table(answer.columns, ([cell(value) for value in row] for row in answer.rows))


def _seconds(timeout: str) -> float:
    try:
        return times.age(f"{timeout}s" if timeout[-1:].isdigit() else timeout).total_seconds()
    except ValueError as error:
        raise BadInput(str(error), place="--timeout") from None


@click.command("stats", epilog=example("stats", "stats --since 30d", "stats --run latest --json"))
@PERIOD
@takes("run", run_help=ONLY_RUN)
def stats_command(call: Call, since: str | None, until: str | None) -> None:
    """Show where time and failures go, by gate, agent and phase.

    Each result of a gate is one try, unless the gate was skipped. The time of a gate is that of its tries, and the
    time of an agent or a phase is that of its tasks. Two more tables list agents' sessions, worst first, and the
    tokens that each model used.
    """
    with call.progress("Reading the log"):
        stats = call.log.stats(call.run, since, until)
    if call.as_json:
        output.as_json({name: rows for name, rows in stats._asdict().items() if rows != ()})
        return
    if not any(stats):
        output.say(f"No tasks or gates are recorded {'in that period' if since or until else 'yet'}.")
    # Where no task names its agent, or its phase, the one row would say nothing by that measure.
    tables = stats._replace(sessions=stats.sessions[:_MOST_SESSIONS])
    named = [rows for rows in tables if any(_name(row) is not None for row in rows)]
    for number, rows in enumerate(named or filter(None, [stats.phases])):
        if number:
            output.text("")
        output.table([key.removesuffix("_ms").replace("_", " ") for key in rows[0]], map(_cells, rows))
    if len(stats.sessions) > _MOST_SESSIONS:
        output.say(f"Those are the worst {_MOST_SESSIONS} of {len(stats.sessions):,} sessions. --json has them all.")


def _name(row: dict[str, Any]) -> object:
    return next(iter(row.values()))


def _cells(row: dict[str, Any]) -> list[object]:
    return [_name(row) or "(none)", *(_cell(key, value) for key, value in list(row.items())[1:])]


def _cell(key: str, value: float | None) -> object:
    if value is None:
        return None
    if key == "pass_rate":
        return f"{min(value, 0.99) if value < 1 else value:.0%}"  # Only a clean record reads 100%.
    return _duration(value) if key.endswith("_ms") else value


def _duration(milliseconds: float) -> str:
    for unit, length in (("h", 3_600_000), ("min", 60_000), ("s", 1000)):
        if milliseconds >= length:
            return f"{milliseconds / length:.1f} {unit}"
    return f"{milliseconds:.0f} ms"
