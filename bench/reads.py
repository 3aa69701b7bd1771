"""The cost of questions, and how it grows."""

import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.measuring import BATONLOG, Figure, in_turn, peak_megabytes, process
from bench.workloads import Bench, history_of

QUESTION = "select gate, count(*), quantile_cont(duration_ms, 0.95) from gates group by all"
BARE_COPY = """
import duckdb, sqlite3, sys
rows = sqlite3.connect(".git/batonlog/log.db").execute("select state from stored_events")
with open(sys.argv[1] + "/log.ndjson", "wb") as file:
    file.writelines(state + b"\\n" for (state,) in rows)
duckdb.sql(f'''copy (
    select header.*, (body.data->>'gate') as gate, (body.data->>'duration_ms')::double as duration_ms, body.data
    from read_ndjson('{sys.argv[1]}/log.ndjson', columns = {{
        header: 'struct(id text, type text, run text, task text, actor text, recorded_at timestamp)',
        body: 'struct(data json)'
    }})) to '{sys.argv[1]}/log.parquet' ''')
"""
BARE_QUERY = """
import duckdb, sys
gates = duckdb.read_parquet(sys.argv[1] + "/log.parquet").filter("type = 'gate.evaluated'")
duckdb.sql(sys.argv[2].replace("gates", "(" + gates.sql_query() + ")")).fetchall()
"""


def analytics(bench: Bench) -> Iterator[Figure]:
    events = bench.size(1_000_000)
    project, scratch = bench.log_of(events), bench.folder()

    def from_nothing(measure: Callable[..., float] = process) -> float:
        shutil.rmtree(project / ".git/batonlog/cache", ignore_errors=True)
        return measure(BATONLOG, "sql", QUESTION, cwd=project)

    def after_an_event() -> float:
        process(BATONLOG, "gate", "record", "late", "--status", "PASS", "--task", "late", cwd=project)
        return ask()

    def ask() -> float:
        return process(BATONLOG, "sql", QUESTION, cwd=project)

    def bare(script: str) -> Callable[[], float]:
        return lambda: process(sys.executable, "-c", script, scratch, QUESTION, cwd=project)

    took = in_turn({"ours": from_nothing, "bare": bare(BARE_COPY)}, rounds=3)
    detail = f"{took['ours']:.1f} against {took['bare']:.1f} s"
    yield Figure(
        f"Analytics from nothing on {events:,} events, over a bare copy", took["ours"] / took["bare"], detail, at_most=3
    )
    yield Figure("Its peak memory, in MB", from_nothing(peak_megabytes), "", at_most=500)

    process(BATONLOG, "task", "start", "late", "--run", "late", "--resume", cwd=project)
    took = in_turn({"after an event": after_an_event, "warm": ask, "bare": bare(BARE_QUERY)}, rounds=11)
    for name, work in (("warm", "A warm `sql` on them"), ("after an event", "The same, just after a new event")):
        detail = f"{took[name] * 1000:.0f} against {took['bare'] * 1000:.0f} ms"
        yield Figure(f"{work}, over a bare DuckDB process", took[name] / took["bare"], detail, at_most=2)


def scaling(bench: Bench) -> Iterator[Figure]:
    """One run of 10,000 events against one of 100,000; for `import`, a tree of 200 plans against one of 2,000."""
    small, large = bench.log_of(bench.size(10_000)), bench.log_of(bench.size(100_000))
    trees = {
        small: bench.planning_tree(bench.size(20_000) // 100),
        large: bench.planning_tree(bench.size(200_000) // 100),
    }
    out = bench.folder()

    def on(*arguments: object) -> Callable[[Path], float]:
        return lambda project: process(BATONLOG, *arguments, cwd=project)

    commands = {
        "`verify`": on("verify"),
        "`export`": on("export", "--out", out / "log.bundle"),
        "`import`": lambda project: process(BATONLOG, "import", "--store", bench.folder(), cwd=trees[project]),
        "`rebuild`": on("rebuild"),
        "`audit`": on("audit", "--run", "run-0"),  # That of all runs would come from its cache.
        "`report`": on("report", "--run", "run-0", "--out", out / "report.html"),
    }
    for name, command in commands.items():
        took = in_turn({str(p): lambda p=p, command=command: command(p) for p in (small, large)}, rounds=3)
        little, much = took.values()
        yield Figure(
            f"{name}: time for ten times the input", much / little, f"{much:.1f} against {little:.1f} s", at_most=12
        )
    for words in (["verify"], ["export", "--out", out / "log.bundle"]):
        projects = (large, bench.log_of(bench.size(1_000_000)))
        much, most = (peak_megabytes(BATONLOG, *words, cwd=project) for project in projects)
        yield Figure(
            f"`{words[0]}`: memory for ten such runs, over one", most / much, f"{most:.0f} against {much:.0f} MB"
        )


def commits(bench: Bench) -> Iterator[Figure]:
    """A tree of 200 plans with five commits each, against the same tree with no history."""
    plans = bench.size(20_000) // 100
    trees = {"with": bench.planning_tree(plans), "without": bench.planning_tree(plans)}
    process("git", "fast-import", "--quiet", cwd=trees["with"], stdin=history_of(trees["with"], plans).encode())
    process("git", "symbolic-ref", "HEAD", "refs/heads/work", cwd=trees["with"])

    def first(project: Path) -> float:
        shutil.rmtree(project / ".git/batonlog", ignore_errors=True)
        return again(project)

    def again(project: Path) -> float:
        return process(BATONLOG, "import", cwd=project)

    for name, measure in (("A first", first), ("A second", again)):
        took = in_turn({history: partial(measure, tree) for history, tree in trees.items()}, rounds=5)
        detail = f"{took['with']:.2f} against {took['without']:.2f} s"
        yield Figure(
            f"{name} `import` with {plans * 5:,} commits, against none", took["with"] / took["without"], detail
        )
