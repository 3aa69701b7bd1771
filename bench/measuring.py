"""Taking turns, and saying how a ratio stands against its target."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

BATONLOG = str(Path(sys.executable).with_name("batonlog"))
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Figure(NamedTuple):
    work: str
    value: float
    detail: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def target(self) -> str:
        if self.at_least is not None:
            return f"≥ {self.at_least:g}: {'met' if self.value >= self.at_least else 'missed'}"
        if self.at_most is not None:
            return f"≤ {self.at_most:g}: {'met' if self.value <= self.at_most else 'missed'}"
        return ""


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turn(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """The median of what each contender reports. They alternate, so that a noisy spell hits them all."""
    results: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            results[name].append(measure())
    return {name: statistics.median(values) for name, values in results.items()}


def process(*command: object, cwd: Path, stdin: bytes = b"") -> float:
    """The seconds that a command takes. It must succeed."""
    return timed(lambda: _run(command, cwd, stdin))


def peak_megabytes(*command: object, cwd: Path) -> float:
    """Through a small parent, since a child's peak starts from its parent's size."""
    peak = int(_run((sys.executable, "-c", _PEAK, *command), cwd, b""))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def _run(command: Sequence[object], cwd: Path, stdin: bytes) -> bytes:
    done = subprocess.run([str(word) for word in command], cwd=cwd, input=stdin, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{done.args} failed:\n{done.stderr.decode()}")
    return done.stdout


def size_on_disk(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
