"""Runs the benchmarks and prints a Markdown table of ratios."""

import argparse
import logging
import os
import platform
import sqlite3
import tempfile
from pathlib import Path

from bench import audits, checks, events, growth, reads, sessions, writes
from bench.workloads import Bench

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        events.api,
        events.others,
        writes.record,
        writes.command,
        writes.large_log,
        checks.hook,
        writes.writers,
        writes.postgresql,
        events.disk,
        growth.open_runs,
        growth.agents,
        growth.items,
        reads.analytics,
        reads.scaling,
        checks.check,
        checks.large_logs,
        audits.audits,
        sessions.transcripts,
        reads.commits,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="dev.py bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="shrinks the large workloads: 0.1 gives a quick look")
    parser.add_argument("--in", dest="folder", help="a folder on the disk to measure; the temporary one by default")
    parser.add_argument("--transcripts", type=Path, metavar="FOLDER", help="real ones, in place of made-up ones")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    logging.getLogger("batonlog").setLevel(logging.ERROR)
    for name in [name for name in os.environ if name.startswith(("BATONLOG_", "PYTHONDONTWRITE"))]:
        del os.environ[name]

    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {versions}\n")
    print("| Work | Figure | Target | Measured |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="batonlog-bench-", dir=options.folder) as scratch:
        bench = Bench(Path(scratch).resolve(), options.scale, options.transcripts and options.transcripts.resolve())
        os.chdir(bench.project())
        for name in options.names or BENCHMARKS:
            for figure in BENCHMARKS[name](bench):
                print(f"| {figure.work} | {figure.value:.3g} | {figure.target} | {figure.detail} |", flush=True)


if __name__ == "__main__":
    main()
