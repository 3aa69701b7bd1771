"""What all the runs of a period come to. The fields of a `Review` and of its parts are the keys of its JSON."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median
from typing import Literal, TypeVar

from batonlog.domain.wording import counted
from batonlog.projections.audit.finding import AuditFinding
from batonlog.projections.report.exceptions import Concession
from batonlog.projections.report.model import LogHead

T = TypeVar("T")
Step = Literal["day", "week", "month"]
CLAIMS = ("contradicted-claim", "unbacked-claim", "false-pass")
"""The findings that are about what somebody said."""
_SLOWER = 1.5
_FEWEST_TIMES = 6
_NOTICEABLE_MS = 100


@dataclass(frozen=True)
class ReviewedRun:
    run: str
    status: str
    verdict: str | None
    is_running: bool
    on_claims: bool
    """None of its gate results is parsed or witnessed."""
    started_at: str | None
    duration_ms: float | None
    audit_errors: int
    _unfinished: int = 0
    _is_idle_fork: bool = False

    @property
    def caveats(self) -> list[str]:
        """What a PASS or a WARN does not cover, in the words of the run's own report."""
        if self.verdict not in ("PASS", "WARN"):
            return []
        unproven = "nothing run again" if self._is_idle_fork else self.on_claims and "on claims alone"
        return [
            each for each in (self._unfinished and f"{counted(self._unfinished, 'task')} unfinished", unproven) if each
        ]

    @property
    def is_judged(self) -> bool:
        return not self.is_running and (self.verdict is not None or self.audit_errors > 0)

    @property
    def has_passed(self) -> bool:
        return self.is_judged and self.verdict == "PASS" and not self.audit_errors


@dataclass(frozen=True)
class GateRecord:
    gate: str
    tries: int
    failures: int
    passed_on_retry: int
    """How often it passed right after failing, perhaps because the code was mended."""
    median_ms: float | None
    total_ms: float | None
    flaky: int
    """How often it both passed and failed on the same code."""


@dataclass(frozen=True)
class Timing:
    kind: Literal["task", "gate"]
    name: str
    run: str
    day: str
    duration_ms: float


@dataclass(frozen=True)
class GateDay:
    day: str
    tries: int
    passes: int


@dataclass(frozen=True)
class Interval:
    """A day, week or month."""

    start: str
    runs: int
    pass_rate: float | None
    gate_pass_rate: float | None
    median_run_ms: float | None
    median_task_ms: float | None


@dataclass(frozen=True)
class Slowdown:
    kind: str
    name: str
    factor: float
    was_ms: float
    now_ms: float
    first_run: str
    last_run: str
    median_ms: dict[str, float]
    """By the start of each interval."""


@dataclass(frozen=True)
class TokenUse:
    agent: str | None
    model: str | None
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int


@dataclass(frozen=True)
class MetricSum:
    name: str
    total: float
    tasks: int
    attempts: int


@dataclass(frozen=True)
class Review:
    since: str | None
    until: str | None
    runs: list[ReviewedRun]
    step: Step
    over_time: list[Interval]
    slower: list[Slowdown]
    gates: list[GateRecord]
    findings: list[AuditFinding]
    tokens: list[TokenUse]
    metrics: list[MetricSum]
    exceptions: list[Concession]
    head: LogHead


def step_for(days: Iterable[str]) -> Step:
    """The finest that gives a chart no more than some fifty points."""
    known = sorted(days)
    length = (date.fromisoformat(known[-1][:10]) - date.fromisoformat(known[0][:10])).days if known else 0
    return "day" if length <= 45 else "week" if length <= 200 else "month"


def over_time(
    runs: Sequence[ReviewedRun], gates: Sequence[GateDay], timings: Sequence[Timing], step: Step
) -> list[Interval]:
    of_runs = _by_stretch(runs, lambda run: run.started_at, step)
    of_gates = _by_stretch(gates, lambda each: each.day, step)
    of_tasks = _by_stretch((each for each in timings if each.kind == "task"), lambda each: each.day, step)
    return [
        Interval(
            start,
            len(of_runs[start]),
            pass_rate(of_runs[start]),
            _share(sum(day.passes for day in of_gates[start]), sum(day.tries for day in of_gates[start])),
            _median(run.duration_ms for run in of_runs[start]),
            _median(task.duration_ms for task in of_tasks[start]),
        )
        for start in sorted({*of_runs, *of_gates, *of_tasks})
    ]


def pass_rate(runs: Sequence[ReviewedRun]) -> float | None:
    return _share(sum(run.has_passed for run in runs), sum(run.is_judged for run in runs))


def slowdowns(timings: Sequence[Timing], step: Step) -> list[Slowdown]:
    """The worst first. Each end is the median of a few durations, so that one slow night is no trend."""
    series: dict[tuple[str, str], list[Timing]] = defaultdict(list)
    for timing in timings:
        series[timing.kind, timing.name].append(timing)
    found = []
    for (kind, name), timed in series.items():
        if len({each.run for each in timed}) < _FEWEST_TIMES:
            continue
        few = min(max(len(timed) // 12, 3), 9)
        was, now = (median(each.duration_ms for each in end) for end in (timed[:few], timed[-few:]))
        if was > 0 and now >= max(was * _SLOWER, was + _NOTICEABLE_MS):
            stretches = _by_stretch(timed, lambda each: each.day, step)
            medians = {start: median(each.duration_ms for each in some) for start, some in stretches.items()}
            found.append(Slowdown(kind, name, round(now / was, 1), was, now, timed[0].run, timed[-1].run, medians))
    return sorted(found, key=lambda each: (-each.factor, each.kind != "task"))


def _by_stretch(things: Iterable[T], when: Callable[[T], str | None], step: Step) -> dict[str, list[T]]:
    found: dict[str, list[T]] = defaultdict(list)
    for thing in things:
        if moment := when(thing):
            day = date.fromisoformat(moment[:10])
            back = {"day": 0, "week": day.weekday(), "month": day.day - 1}[step]
            found[str(day - timedelta(days=back))].append(thing)
    return found


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None
