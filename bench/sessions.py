"""The cost of importing agents' transcripts, beside that of parsing their lines.

The made-up sessions follow the proportions of public ones: for each turn, about 200 KB in 55 records, with four shell
commands, of which one or two are tests or linters, two or three edits, and a last message of 2 KB.
"""

import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from random import Random

from bench.measuring import BATONLOG, Figure, in_turn, peak_megabytes, process, size_on_disk
from bench.workloads import Bench
from tests.transcripts import FAILING, ClaudeTranscript, CodexTranscript, GeminiTranscript, Written

BARE_PARSE = """
import contextlib, json, sys
for path in sys.argv[1:]:
    for line in open(path, "rb"):
        with contextlib.suppress(ValueError):
            json.loads(line)
"""
_AGENTS = (*[ClaudeTranscript] * 8, CodexTranscript, GeminiTranscript)
_SOURCE = 'def total(prices):\n    """In cents, as in "12.50 €"."""\n    return sum(prices)  # No tax yet\n\n'
_PROSE = (
    "- `total` in `cart.py` now rounds each price before it adds them. The old order lost a cent on long lists.\n"
    "- I moved the **currency** lookup out of the loop, and left the public interface as it was.\n\n"
)
_CHORES = (
    "git status --short && git diff --stat",
    'grep -rn "total_{0}" src --include="*.py" | head -20',
    "cd /work/shop && sed -n '1,{0}p' src/cart.py",
    "git add -A && git commit -m \"$(cat <<'EOF'\nRound price {0} before adding\n\nA cent was lost.\nEOF\n)\"",
)
_CHECKS = (
    ("pytest -q tests/test_{0}.py 2>&1 | tail -20", FAILING),
    ("go test ./part{0}/... -v", "=== RUN   TestTotal\n--- PASS: TestTotal (0.00s)\n" * 15 + "PASS\nok  \tshop\t0.2s"),
    ("npm test", "> vitest run\n\n" + " ✓ src/cart.test.ts (4 tests) 3ms\n" * 20 + "\n      Tests  80 passed (80)"),
    ("ruff check . && mypy src", "All checks passed!\nSuccess: no issues found in 40 source files"),
)


def transcripts(bench: Bench) -> Iterator[Figure]:
    """Of the files under --transcripts, if it is given; and of made-up ones."""
    if bench.transcripts:
        yield from _importing(bench, sorted(bench.transcripts.rglob("*.jsonl")), "real transcripts")
    yield from _importing(bench, sessions(bench.folder(), bench.size(100_000_000)), "many sessions")
    short, long = (_session(ClaudeTranscript, bench.folder(), bench.size(turns), Random(0)) for turns in (100, 1000))
    yield from _importing(bench, [long], "one session")
    low, high = (peak_megabytes(BATONLOG, "import", file, cwd=bench.project()) for file in (short, long))
    detail = f"{high:.0f} against {low:.0f} MB, for {long.stat().st_size / 1e6:,.0f} MB"
    yield Figure("Peak memory for a transcript ten times as long", high / low, detail, at_most=1.2)


def _importing(bench: Bench, files: list[Path], what: str) -> Iterator[Figure]:
    size, projects = sum(file.stat().st_size for file in files), []

    def ours() -> float:
        projects.append(bench.project())
        return process(BATONLOG, "import", *files, cwd=projects[-1])

    def bare() -> float:
        return process(sys.executable, "-c", BARE_PARSE, *files, cwd=projects[-1])

    took = in_turn({"ours": ours, "bare": bare}, rounds=5)
    work, detail = f"{size / 1e6:,.0f} MB of {what}", f"{took['ours']:.2f} against {took['bare']:.2f} s"
    yield Figure(f"Importing {work}, to `json.loads` of the lines", took["ours"] / took["bare"], detail, at_most=4)
    stored = size_on_disk(projects[-1] / ".git/batonlog")
    yield Figure("The store, to those transcripts", stored / size, f"{stored / 1e6:.1f} MB", at_most=0.05)
    peak = peak_megabytes(BATONLOG, "import", *files, cwd=bench.project())
    yield Figure("The import's peak memory, in MB", peak, "", at_most=200)


def sessions(folder: Path, size: int) -> list[Path]:
    """Of all three agents, until they have that many bytes. Most are short."""
    files, chance = [], Random(0)
    while size > 0:
        turns = min(40, round(chance.lognormvariate(1.3, 1)) + 1)
        files.append(_session(_AGENTS[len(files) % len(_AGENTS)], folder, turns, chance))
        size -= files[-1].stat().st_size
    return files


def _session(agent: type[Written], folder: Path, turns: int, chance: Random) -> Path:
    written = agent("/work/shop")
    for turn in range(turns):
        for _ in range(5):
            _read(written, _SOURCE * min(3000, round(chance.lognormvariate(4.4, 1.2)) + 1))
        for _ in range(chance.choice((2, 3))):
            written.edit(f"src/part_{chance.randrange(30)}.py", _SOURCE * 4, _SOURCE * 5)
            written.run(chance.choice(_CHORES).format(chance.randrange(1000)), _SOURCE * 20)
        for line, output in chance.sample(_CHECKS, chance.choice((1, 2))):
            written.run(line.format(chance.randrange(30)), output)
        if turn % 2:
            written.plan(**{f"Step {step}": "completed" if step < turn % 8 else "pending" for step in range(6)})
        written.say(_PROSE * 10 + chance.choice(("All tests pass.", *["What should I do next?"] * 3)))
    return written.save(folder / f"{written.session}.jsonl")


def _read(written: Written, source: str) -> None:
    """Claude Code also writes small records that say nothing of the work, and the same envelope around each."""
    if isinstance(written, ClaudeTranscript):
        for hook in ("PreToolUse", "PostToolUse", "PostToolUse"):
            written.add("progress", None, data={"type": "hook_progress", "hookEvent": hook, "command": "callback"})
        written.call("Read", {"file_path": "src/cart.py"}, source, {"file": {"content": source}})
        for record in written.records[:-40:-1]:
            record |= {"uuid": str(uuid.uuid4()), "userType": "external", "version": "2.1.0", "gitBranch": "main"}
    elif isinstance(written, CodexTranscript):
        written.add("response_item", type="reasoning", summary=[], encrypted_content="gAAAA" * 300)
        written.run("cat src/cart.py", source)
    else:
        written.call("read_file", {"file_path": "src/cart.py"}, source)
