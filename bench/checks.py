"""The cost of what stands between an agent and its next step: a hook, the guard at a stop, and `check`."""

import json
import sys
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path

from batonlog.domain import events as e
from batonlog.store.sqlite import SQLiteBackend
from batonlog.store.store import Store
from bench.measuring import BATONLOG, Figure, in_turn, process
from bench.workloads import Bench

_EVENTS_PER_RUN = 100
_PASSED = "........\n8 passed in 0.12s"
_TESTS = ["echo", "8 passed in 0.12s"]
_LEAST_HOOK = """
import json, os, sys
with open("draft", "w") as file:
    file.write(json.dumps(json.load(sys.stdin)))
    file.flush()
    os.fsync(file.fileno())
os.replace("draft", os.urandom(8).hex())
os.fsync(os.open(".", os.O_RDONLY))
os._exit(0)
"""
Shape = Callable[[Path, int], Iterator[tuple[str, e.Fact]]]
"""Gives a project's run of some number, each fact with its run's id."""


def hook(bench: Bench) -> Iterator[Figure]:
    """For each kind of tool call, the slowest of the three agents, with and without --guard."""
    project = bench.project()
    calls = {"an edit": _edits(project), "a shell command": _commands("git status --short && ls src | head", "a.py")}
    calls["an unknown program"] = _commands("node build.js", "Built")
    frequent = list(calls)
    calls["a run of the tests"] = _commands("pytest -q 2>&1 | tail -5", _PASSED)
    python = partial(process, sys.executable, "-c", "pass", cwd=project)
    least = partial(process, sys.executable, "-c", _LEAST_HOOK, cwd=project, stdin=b"{}")
    took = in_turn({"python": python, "least": least}, rounds=61)
    detail = f"{took['least'] * 1000:.1f} against {took['python'] * 1000:.1f} ms"
    yield Figure("Reading JSON and saving it durably, over `python -c pass`", took["least"] / took["python"], detail)
    for work, events in calls.items():
        contenders = {
            f"{agent}{flag}": partial(_hook, project, event, "--agent", agent, *flag.split())
            for agent, event in events.items()
            for flag in ("", " --guard")
        }
        took = in_turn({"python": python, **contenders}, rounds=61)
        slowest = max(contenders, key=took.__getitem__)
        detail = f"{took[slowest] * 1000:.1f} ({slowest}) against {took['python'] * 1000:.1f} ms"
        ratio, most = took[slowest] / took["python"], 2 if work in frequent else None
        yield Figure(f"The hook after {work}, over `python -c pass`", ratio, detail, at_most=most)


def _edits(project: Path) -> dict[str, dict[str, object]]:
    edit = {"file_path": str(project / "a.py"), "old_string": "a = 1  # one", "new_string": "a = 2  # two"}
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-a = 1  # one\n+a = 2  # two\n*** End Patch"
    return {
        "claude": _call("PostToolUse", "Edit", edit, {}),
        "codex": _call("PostToolUse", "apply_patch", {"command": patch}, "Success. Updated the following files:"),
        "gemini": _call("AfterTool", "replace", edit, {"llmContent": "Successfully modified file"}),
    }


def _commands(line: str, output: str) -> dict[str, dict[str, object]]:
    return {
        "claude": _call("PostToolUse", "Bash", {"command": line}, {"stdout": output, "stderr": ""}),
        "codex": _call("PostToolUse", "Bash", {"command": line}, output),
        "gemini": _call("AfterTool", "run_shell_command", {"command": line}, {"llmContent": f"Output: {output}"}),
    }


def _call(event: str, tool: str, given: object, response: object) -> dict[str, object]:
    return {"hook_event_name": event, "tool_name": tool, "tool_input": given, "tool_response": response}


def _hook(project: Path, event: dict[str, object], *flags: str) -> float:
    payload = json.dumps({"session_id": "bench", "cwd": str(project), **event}).encode()
    return process(BATONLOG, "hook", *flags, cwd=project, stdin=payload)


def check(bench: Bench) -> Iterator[Figure]:
    """A change to 50 files, half of them tests."""
    project, files = bench.project(), bench.size(10_000)
    paths = [project / f"part{n % 100}" / f"{'test_' * (n % 2)}m{n}.py" for n in range(files)]
    for number, path in enumerate(paths):
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"def test_{n}():\n    assert total({n}) == {number}\n\n" for n in range(30)))
    (project / "batonlog.toml").write_text('[gates.tests]\ncommand = ["true"]\n')
    process("git", "add", "--all", cwd=project)
    process("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-m", "All", cwd=project)
    for path in paths[:50]:
        path.write_text(f"{path.read_text()}def test_more():\n    assert total(0)\n")
    process(BATONLOG, "gate", "run", "tests", cwd=project)
    commands = ("note one", "check", "check --base HEAD")
    took = in_turn({line: partial(process, BATONLOG, *line.split(), cwd=project) for line in commands}, rounds=7)
    for line in ("check", "check --base HEAD"):
        detail = f"{took[line]:.2f} against {took['note one']:.2f} s"
        yield Figure(f"`{line}` of {files:,} files, against one write", took[line] / took["note one"], detail)


def large_logs(bench: Bench) -> Iterator[Figure]:
    """Each against a log of one run of 100 events. None of them has a SQL cache."""
    events = bench.size(1_000_000)
    small = with_a_pass(log_of(bench.project(), pipeline, _EVENTS_PER_RUN))
    logs = {
        "other sessions": log_of(bench.project(), session, events),
        "witnessed results on other code": log_of(bench.project(), pipeline, events),
        "ten runs with claimed results": bench.log_of(events),
    }
    for name, large in logs.items():
        with_a_pass(large)
        for work, measure in QUESTIONS.items():
            took = in_turn({"large": partial(measure, large), "small": partial(measure, small)}, rounds=15)
            detail = f"{took['large'] * 1000:.0f} against {took['small'] * 1000:.0f} ms"
            yield Figure(f"{work}, in {events:,} events of {name}", took["large"] / took["small"], detail, at_most=1.3)
    results = bench.size(10_000)
    long = with_a_pass(log_of(bench.project(), partial(pipeline, results=results), 10 * results))
    took = in_turn({"long": partial(_check, long), "small": partial(_check, small)}, rounds=5)
    detail = f"{(took['long'] - took['small']) / results * 1e6:.0f} µs for each result"
    yield Figure(f"`check` after {results:,} witnessed results in one run", took["long"] / took["small"], detail)


def _check(project: Path) -> float:
    return process(BATONLOG, "check", cwd=project)


def _check_after_events(project: Path) -> float:
    _run_the_gate(project)
    _hook(project, _edits(project)["claude"])
    return _check(project)


def _check_of_other_code(project: Path) -> float:
    (untested := project / "untested.py").write_text("a = 1\n")
    took = process("sh", "-c", '"$0" check; test $? = 1', BATONLOG, cwd=project)
    untested.unlink()
    return took


def _stop(project: Path) -> float:
    return _hook(project, {"hook_event_name": "Stop", "last_assistant_message": "All tests pass."}, "--guard")


def _stop_after_events(project: Path) -> float:
    for events in (_edits(project), _commands("pytest -q", _PASSED)) * 3:
        _hook(project, events["claude"])
    return _stop(project)


QUESTIONS = {
    "`check`": _check,
    "`check` after new events": _check_after_events,
    "`check` that says no": _check_of_other_code,
    "The guard after new events": _stop_after_events,
    "The guard": _stop,
}


def with_a_pass(project: Path) -> Path:
    (project / "batonlog.toml").write_text(f"[gates.tests]\ncommand = {json.dumps(_TESTS)}\n")
    process(BATONLOG, "task", "start", "checked", "--run", "checked", "--resume", cwd=project)
    _run_the_gate(project)
    return project


def _run_the_gate(project: Path) -> None:
    process(BATONLOG, "gate", "run", "tests", "--run", "checked", "--task", "checked", cwd=project)


def log_of(project: Path, shape: Shape, events: int) -> Path:
    """Straight into the store, since no command can say that a result was witnessed without running it."""
    SQLiteBackend.create(folder := project / ".git/batonlog", timeout=10)
    store, since = Store(SQLiteBackend(folder)), None
    facts = islice(chain.from_iterable(shape(project, number) for number in range(events)), events)
    while batch := list(islice(facts, 100_000)):
        with store.writing() as transaction:
            for run, fact in batch:
                if reading := fact.event.__dict__.get("reading"):
                    linked = fact.event.model_copy(update={"reading": reading | ({"since": since} if since else {})})
                    since = transaction.append(run, fact._replace(event=linked), actor="bench").id
                else:
                    key = uuid.uuid4().hex if shape is session else None
                    transaction.append(run, fact, actor="bench", key=key)
    store.close()
    return project


def session(project: Path, number: int) -> Iterator[tuple[str, e.Fact]]:
    """As hooks record it: edits, a run of the tests after every third, and a claim."""
    ran = {"command": "pytest -q", "exit_status": 0, "output_tail": _PASSED}
    work = [e.FilesChanged(modified=(f"src/part_{part}.py",)) for part in range(3)]
    work.append(e.GateEvaluated.parse(_result("PASS") | {"execution": ran}))
    claim = e.ClaimRecorded.parse({"gate": "tests", "scope": "all", "sentence": "All tests pass."})
    start = e.RunStarted(kind="implicit", name="session")
    return _run(f"session-{number:08x}", start, [*(work * 24)[: _EVENTS_PER_RUN - 6], claim])


def pipeline(project: Path, number: int, results: int = 10) -> Iterator[tuple[str, e.Fact]]:
    """Every tenth event is a `gate run` on new code, of which one in ten fails. Each follows on from the last."""
    work: list[e.Event] = []
    for step in range(number * results, (number + 1) * results):
        before, after = (sha256(str(version).encode()).hexdigest() for version in (step, step + 1))
        piece = {"path": "cart.py", "kind": "code", "size": 60}
        change = {"before": piece | {"digest": before[:16]}, "after": piece | {"digest": after[:16]}}
        status = "FAIL" if step % 10 == 3 else "PASS"
        known = {
            "execution": {"command": "echo '8 passed in 0.12s'", "exit_status": int(status == "FAIL")},
            "code": {"tree": after, "dirty": False, "worktree": project.as_posix()},
            "reading": {"changes": [change], "files": ["cart.py"], "uncommitted": []},
        }
        work += [e.NoteRecorded(text=f"Step {step} keeps the cache per process")] * 4
        work += [e.FilesChanged(modified=("cart.py",))] * 5
        work.append(e.GateEvaluated.parse(_result(status) | known))
    return _run(f"run-{number}", e.RunStarted(kind="explicit"), work[5:])


def _result(status: str) -> dict[str, object]:
    counts = {"passed": 8} if status == "PASS" else {"passed": 7, "failed": 1}
    return {"gate": "tests", "status": status, "evidence": "witnessed", "counts": counts}


def _run(run: str, start: e.RunStarted, work: list[e.Event]) -> Iterator[tuple[str, e.Fact]]:
    begun, done = e.TaskStatusChanged(status="in_progress"), e.TaskStatusChanged(status="completed")
    yield run, e.Fact(start, None)
    yield from ((run, e.Fact(event, "main")) for event in (e.TaskDeclared(), begun, *work, done))
    yield run, e.Fact(e.RunFinished(status="finished", verdict="PASS"), None)
