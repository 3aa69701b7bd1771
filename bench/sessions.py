"""The cost of importing agents' transcripts, beside that of parsing their lines."""

import sys
from collections.abc import Iterator
from pathlib import Path

from bench.measuring import BATONLOG, Figure, in_turn, peak_megabytes, process, size_on_disk
from bench.workloads import Bench
from tests.transcripts import FAILING, ClaudeTranscript

BARE_PARSE = """
import contextlib, json, sys
for path in sys.argv[1:]:
    for line in open(path, "rb"):
        with contextlib.suppress(ValueError):
            json.loads(line)
"""
_SOURCE = "def total(prices):\n    return sum(prices)\n\n" * 150


def transcripts(bench: Bench) -> Iterator[Figure]:
    """Of the files under --transcripts, or else of made-up sessions. Memory is always measured on made-up ones."""
    if bench.transcripts:
        files = sorted(bench.transcripts.rglob("*.jsonl"))
    else:
        files = [_session(bench.folder(), turns=8) for _ in range(bench.size(300))]
    size, projects = sum(file.stat().st_size for file in files), []

    def ours() -> float:
        projects.append(bench.project())
        return process(BATONLOG, "import", *files, cwd=projects[-1])

    def bare() -> float:
        return process(sys.executable, "-c", BARE_PARSE, *files, cwd=projects[-1])

    took = in_turn({"ours": ours, "bare": bare}, rounds=5)
    work, detail = f"{size / 1e6:,.0f} MB of transcripts", f"{took['ours']:.1f} against {took['bare']:.1f} s"
    yield Figure(f"Importing {work}, to `json.loads` of the lines", took["ours"] / took["bare"], detail, at_most=4)
    stored = size_on_disk(projects[-1] / ".git/batonlog")
    yield Figure(f"The store, to {work}", stored / size, f"{stored / 1e6:.1f} MB", at_most=0.05)
    short, long = (_session(bench.folder(), turns=bench.size(turns)) for turns in (300, 3000))
    low, high = (peak_megabytes(BATONLOG, "import", file, cwd=bench.project()) for file in (short, long))
    detail = f"{high:.0f} against {low:.0f} MB, for {long.stat().st_size / 1e6:,.0f} MB"
    yield Figure("Peak memory for a transcript ten times as long", high / low, detail, at_most=1.2)


def _session(folder: Path, turns: int) -> Path:
    """In each turn the agent reads eight files, edits two, and runs the tests twice."""
    written = ClaudeTranscript(folder)
    for _ in range(turns):
        for number in range(8):
            written.call("Read", {"file_path": f"part_{number}.py"}, _SOURCE, {"file": {"content": _SOURCE}})
        written.edit("cart.py").run("pytest -q | tail", FAILING).run("git diff", _SOURCE)
        written.edit("cart.py").run("pytest -q").say("I corrected the total. All tests pass.")
    return written.save(folder / "session.jsonl")
