"""How the cost of recording grows with the runs that are open, the agents in a phase and the items of a task."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import batonlog
from bench.measuring import BATONLOG, Figure, in_turn, process, timed
from bench.workloads import Bench

Line = dict[str, object]
Writes = list[list[tuple[str, int]]]
"""For each step, the name and the size of each checkpoint that it changed."""
_BATCH = 10
_STEPS = 5


def open_runs(bench: Bench) -> Iterator[Figure]:
    many = bench.size(3000)
    for order, lines in _ORDERS.items():
        yield _tenfold(
            f"`record` of {many:,} runs that stay open, {order}",
            lambda runs, lines=lines: _record(bench.folder(), lines(runs)),
            many,
            at_most=11,
        )
    projects = {runs: bench.folder() for runs in (many // 10, many)}
    for runs, project in projects.items():
        _record(project, _run_by_run(runs))
    for naming, flags in (("its run", ["--run", "run-0"]), ("only its task", [])):
        yield _tenfold(
            f"A write that names {naming}, among {many:,} open runs",
            lambda runs, flags=flags: process(BATONLOG, "note", "Fine", "--task", "task-0", *flags, cwd=projects[runs]),
            many,
            rounds=15,
        )


def agents(bench: Bench) -> Iterator[Figure]:
    """Each starts, records a batch and finishes with a change to one file. The time is the mean for one agent.

    Agents that run at once all conflict, so each finish changes the checkpoint of every agent that finished before.
    """
    work = "One agent among 100 that share a file"
    for way, each, rounds in (("from Python", _agents_in_python, 5), ("from the command line", _agents_by_command, 1)):
        for timing, at_once in (("in turn", False), ("at once", True)):
            measure = partial(each, bench, at_once=at_once)
            yield _tenfold(f"{work} {timing}, {way}", measure, 100, rounds=rounds, at_most=2)

    def floor(number: int) -> float:
        project = bench.folder()
        writes = _files_after_each(project, _agent_steps(project, number, at_once=True), "progress")
        return _replacing(bench, _agent_steps(bench.folder(), number, at_once=True, profile=None), writes) / number

    yield _tenfold(f"{work} at once, at the least: no rendering, and the same bytes written", floor, 100)


def items(bench: Bench) -> Iterator[Figure]:
    many = bench.size(5000)
    work = f"All the batches of {many:,} compliance items"

    def in_python(number: int) -> float:
        return sum(map(timed, _batch_steps(bench.folder(), number, "compliance")))

    def floor(number: int) -> float:
        project = bench.folder()
        writes = _files_after_each(project, _batch_steps(project, number, "compliance"), ".qa")
        return _replacing(bench, _batch_steps(bench.folder(), number, None), writes)

    yield _tenfold(f"{work}, from Python", in_python, many, rounds=5, at_most=15)
    yield _tenfold(f"{work}, at the least: no rendering, and the same bytes written", floor, many)
    yield _tenfold(f"{work}, through `record`", lambda n: _record(bench.folder(), _batch_lines(n)), many, at_most=15)


def _tenfold(
    work: str, measure: Callable[[int], float], size: int, *, rounds: int = 3, at_most: float | None = None
) -> Figure:
    took = in_turn({"large": partial(measure, size), "small": partial(measure, size // 10)}, rounds)
    detail = f"{took['large'] * 1000:,.1f} against {took['small'] * 1000:,.1f} ms"
    return Figure(f"{work}, over {size // 10:,}", took["large"] / took["small"], detail, at_most=at_most)


def _record(project: Path, lines: Iterable[Line]) -> float:
    return process(BATONLOG, "record", cwd=project, stdin="\n".join(map(json.dumps, lines)).encode())


def _lines_of_run(number: int) -> list[Line]:
    whose = {"run": f"run-{number}", "task": f"task-{number}"}
    return [
        {"type": "run.started", "run": whose["run"]},
        {"type": "task.status_changed", **whose, "data": {"status": "in_progress"}},
        *({"type": "batch.completed", **whose, "data": {"items": [f"step-{step}"]}} for step in range(_STEPS)),
    ]


def _run_by_run(runs: int) -> Iterator[Line]:
    return (line for number in range(runs) for line in _lines_of_run(number))


def _interleaved(runs: int) -> Iterator[Line]:
    return (line for step in zip(*map(_lines_of_run, range(runs)), strict=True) for line in step)


def _by_task_alone(runs: int) -> Iterator[Line]:
    """Without a `run.started`, whose run the later lines would take for theirs."""
    lines = (line for line in _interleaved(runs) if line["type"] != "run.started")
    return (line | {"run": None} if line["type"] == "batch.completed" else line for line in lines)


_ORDERS: dict[str, Callable[[int], Iterable[Line]]] = {
    "run by run": _run_by_run,
    "run by run, naming none": lambda runs: (line | {"run": None} for line in _run_by_run(runs)),
    "interleaved": _interleaved,
    "interleaved, naming only the task": _by_task_alone,
}


def _schedule(number: int, *, at_once: bool) -> list[tuple[str, str]]:
    """(step, agent), in the order in which they happen."""
    names, steps = [f"{agent:03}" for agent in range(number)], ("start", "batch", "finish")
    if at_once:
        return [(step, name) for step in steps for name in names]
    return [(step, name) for name in names for step in steps]


def _agent_steps(
    project: Path, number: int, *, at_once: bool, profile: str | None = "agent"
) -> Iterator[Callable[[], object]]:
    with chdir(project), batonlog.Log() as log:
        run, tasks = log.run(), {}

        def take(step: str, name: str) -> None:
            if step == "start":
                tasks[name] = run.task(name, phase=2, profile=profile)
            elif step == "batch":
                tasks[name].complete_batch(["a", "b"])
            else:
                tasks[name].files(modified="shared.py")
                tasks[name].finish()

        yield from (partial(take, *each) for each in _schedule(number, at_once=at_once))


def _agents_in_python(bench: Bench, number: int, *, at_once: bool) -> float:
    return sum(map(timed, _agent_steps(bench.folder(), number, at_once=at_once))) / number


def _agents_by_command(bench: Bench, number: int, *, at_once: bool) -> float:
    commands = {
        "start": "task start {} --profile agent --phase 2",
        "batch": "batch a b --task {}",
        "finish": "task finish {} --modified shared.py",
    }
    project = bench.folder()
    process(BATONLOG, "run", "start", cwd=project)
    lines = (commands[step].format(name) for step, name in _schedule(number, at_once=at_once))
    return sum(process(BATONLOG, *line.split(), cwd=project) for line in lines) / number


def _batches(number: int) -> list[list[Line]]:
    scored = [
        {"name": f"Component{item}", "structure_score": 80 + item % 21, "token_score": 90 + item % 11}
        for item in range(number)
    ]
    return [scored[start : start + _BATCH] for start in range(0, number, _BATCH)]


def _batch_steps(project: Path, number: int, profile: str | None) -> Iterator[Callable[[], object]]:
    batches = _batches(number)
    with chdir(project), batonlog.Log() as log:
        task = log.run().task("check", profile=profile, items=[item["name"] for batch in batches for item in batch])
        yield from (partial(task.complete_batch, batch) for batch in batches)


def _batch_lines(number: int) -> Iterator[Line]:
    batches = _batches(number)
    names = [item["name"] for batch in batches for item in batch]
    yield {"type": "task.declared", "task": "check", "data": {"profile": "compliance", "items": names}}
    yield {"type": "task.status_changed", "task": "check", "data": {"status": "in_progress"}}
    yield from ({"type": "batch.completed", "data": {"items": batch}} for batch in batches)


def _files_after_each(project: Path, steps: Iterable[Callable[[], object]], folder: str) -> Writes:
    writes, last = [], {}
    for step in steps:
        step()
        now = {file.name: file.read_bytes() for file in (project / folder).iterdir()}
        writes.append([(name, len(data)) for name, data in now.items() if last.get(name) != data])
        last = now
    return writes


def _replacing(bench: Bench, steps: Iterable[Callable[[], object]], writes: Writes) -> float:
    """The seconds that the steps take if each then puts its bytes in place whole, with a write and a rename."""
    folder, spaces = bench.folder(), memoryview(b" " * max(size for files in writes for _, size in files))

    def take(step: Callable[[], object], files: list[tuple[str, int]]) -> None:
        step()
        for name, size in files:
            (folder / "draft").write_bytes(spaces[:size])
            (folder / "draft").replace(folder / name)

    return sum(timed(partial(take, *each)) for each in zip(steps, writes, strict=True))
