"""The cost of recording."""

import json
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import count
from multiprocessing.synchronize import Barrier
from pathlib import Path

import batonlog
from batonlog.domain.wording import counted
from bench import peers
from bench.measuring import BATONLOG, Figure, in_turn, process, timed
from bench.workloads import Bench, run_lines


def record(bench: Bench) -> Iterator[Figure]:
    """Both contenders start from the same file of JSON Lines."""
    events, file = bench.size(100_000), bench.folder() / "events.jsonl"
    file.write_text("\n".join(run_lines("run", events)))

    def raw() -> None:
        with closing(peers.durable(bench.folder() / "raw.db")) as database:
            database.execute("CREATE TABLE events (position INTEGER PRIMARY KEY, body TEXT)")
            lines = file.read_text().split("\n")
            for start in range(0, len(lines), 1000):
                rows = [(json.dumps(json.loads(line)),) for line in lines[start : start + 1000]]
                database.execute("BEGIN")
                database.executemany("INSERT INTO events (body) VALUES (?)", rows)
                database.execute("COMMIT")

    took = in_turn(
        {"ours": lambda: process(BATONLOG, "record", file, cwd=bench.project()), "raw": lambda: timed(raw)},
        rounds=3,
    )
    detail = f"{took['ours']:.1f} against {took['raw']:.2f} s"
    yield Figure(f"`record` of {events:,} events, over raw SQLite", took["ours"] / took["raw"], detail)


def command(bench: Bench) -> Iterator[Figure]:
    project = bench.project()
    _one_write(project, "run")
    writes = ("gate record tests --status PASS", "note hello", "batch item-{}")
    numbers = count()
    contenders = {
        line: lambda line=line: process(BATONLOG, *line.format(next(numbers)).split(), cwd=project) for line in writes
    }
    libraries = partial(process, sys.executable, "-c", peers.LIBRARIES, cwd=project)
    took = in_turn({"libraries": libraries, **contenders}, rounds=41)
    for line in writes:
        detail = f"{took[line] * 1000:.0f} against {took['libraries'] * 1000:.0f} ms"
        work = f"`{line.format('N')}`, over importing the libraries"
        yield Figure(work, took[line] / took["libraries"], detail, at_most=1.15)


def large_log(bench: Bench) -> Iterator[Figure]:
    """The write names no run, so it has to find the open one."""
    in_log, in_run = bench.size(10_000_000), bench.size(100_000)
    contenders = {
        "empty": _one_write(bench.project(), "new"),
        "log": _one_write(bench.finished_runs(in_log), "new"),
        "run": _one_write(bench.log_of(in_run), "run-0"),
    }
    took = in_turn(contenders, rounds=61)
    for name, where, most in (("log", f"a log of {in_log:,} events", 1.1), ("run", f"a run of {in_run:,} events", 1.5)):
        detail = f"{took[name] * 1000:.0f} against {took['empty'] * 1000:.0f} ms"
        yield Figure(f"A write in {where}, over an empty log", took[name] / took["empty"], detail, at_most=most)


def writers(bench: Bench) -> Iterator[Figure]:
    waits: list[float] = []
    rates = in_turn({str(n): lambda n=n: shared_rate(bench.folder(), n, waits) for n in (1, 16)}, rounds=5)
    detail = f"{rates['16']:,.0f} against {rates['1']:,.0f} a second; longest wait {max(waits):.2f} s"
    yield Figure("16 writing processes, over one", rates["16"] / rates["1"], detail, at_least=0.5)


def postgresql(bench: Bench) -> Iterator[Figure]:
    """A server of our own on a Unix socket, with fsync on. Without one installed, there are no figures."""
    from tests import postgres

    if postgres.programs() is None:
        return
    with postgres.running(fsync=True) as server:

        def on_server(processes: int) -> float:
            with server.database() as url:
                return shared_rate(url, processes, [])

        for processes in (1, 16):
            contenders = {
                "server": lambda n=processes: on_server(n),
                "file": lambda n=processes: shared_rate(bench.folder(), n, []),
            }
            rates = in_turn(contenders, rounds=3)
            detail = f"{rates['server']:,.0f} against {rates['file']:,.0f} a second"
            yield Figure(
                f"PostgreSQL over SQLite, with {counted(processes, 'writer')}", rates["server"] / rates["file"], detail
            )


def shared_rate(store: Path | str, processes: int, waits: list[float], events: int = 4000) -> float:
    """Events a second when processes write to one run at once. Any failure or lost event is an error."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(processes) as pool, batonlog.Log(store) as log:
        run, barrier = log.run().id, manager.Barrier(processes, timeout=120)
        jobs = [(store, run, f"task-{number}", events // processes, barrier) for number in range(processes)]
        starts, ends, longest = zip(*pool.starmap(_write, jobs, chunksize=1), strict=True)
        (row,) = log.sql(f"select count(*) as n from events where run = '{run}' and type = 'batch.completed'")
    if row["n"] != events:
        raise RuntimeError(f"{row['n']} of {events} events were recorded")
    waits.extend(longest)
    return events / (max(ends) - min(starts))


def _write(store: Path | str, run: str, name: str, steps: int, barrier: Barrier) -> tuple[float, float, float]:
    with batonlog.Log(store) as log:
        task = log.run(run).task(name)
        barrier.wait()
        started = time.monotonic()
        longest = max(timed(lambda step=step: task.complete_batch(peers.items(step))) for step in range(steps))
        ended = time.monotonic()
        barrier.wait()
    return started, ended, longest


def _one_write(project: Path, run: str) -> Callable[[], float]:
    process(BATONLOG, "task", "start", "timed", "--run", run, "--resume", cwd=project)
    return lambda: process(BATONLOG, "gate", "record", "tests", "--status", "PASS", "--task", "timed", cwd=project)
