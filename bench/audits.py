"""The cost of auditing a long log again after one new event, beside that of auditing one run."""

import random
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from batonlog.domain.events import EVENT_TYPES, Fact
from batonlog.domain.policy import Policy
from batonlog.journal.journal import Journal
from batonlog.project import git
from batonlog.project.project import Project
from batonlog.store.transaction import Transaction
from bench.measuring import BATONLOG, Figure, in_turn, process
from bench.workloads import Bench

_TASKS = ("api", "web", "worker")
_LONGEST = 3650


def audits(bench: Bench) -> Iterator[Figure]:
    runs = bench.size(_LONGEST)
    for kind, prefix, write in (("nightly runs", "nightly", Work.night), ("agent sessions", "session", Work.session)):
        one, many = (project_with(bench.project(), count, write) for count in (1, runs))
        yield from _figures(f"{runs:,} {kind}", one, many, f"{prefix}-{runs // 2}", f"{prefix}-{runs - 1}")


def _figures(log: str, one: Path, many: Path, old: str, latest: str) -> Iterator[Figure]:
    def after(write: Callable[[Work], None], run: str | None, *words: str) -> float:
        with Journal(Project.find(start=many), say=print) as journal, journal.writing() as transaction:
            write(Work(transaction, run or f"new-{transaction.position}"))
        return process(BATONLOG, *words, cwd=many)

    first = process(BATONLOG, "audit", cwd=many)
    audits = {
        "a gate in the latest run": partial(after, Work.late_gate, latest, "audit"),
        "a gate in a new run": partial(after, Work.late_gate, None, "audit"),
        "a gate in an old run": partial(after, Work.late_gate, old, "audit"),
        "an acceptance in an old run": partial(after, Work.acceptance, old, "audit"),
    }
    sql = partial(after, Work.late_gate, latest, "sql", "select finding, count(*) from findings group by all")
    took = in_turn({"one run": partial(process, BATONLOG, "audit", cwd=one), **audits, "sql": sql}, rounds=7)

    def figure(work: str, seconds: float, at_most: float | None = None) -> Figure:
        detail = f"{seconds:.2f} against {took['one run']:.2f} s"
        return Figure(f"{work}, against `audit` of one run", seconds / took["one run"], detail, at_most=at_most)

    for event in audits:
        yield figure(f"`audit` of {log} after {event}", took[event], at_most=3)
    yield figure("`sql` on their `findings` after a gate in the latest", took["sql"])
    yield figure("Their first `audit`", first)


def project_with(project: Path, runs: int, write: Callable[["Work", int, list[str]], None]) -> Path:
    """Fills an empty repository with a commit for each task of each run, and its log with the runs."""
    stream = (
        f"commit refs/heads/work\ncommitter bench <bench@example.com> {number} +0000\ndata 4\nWork\n"
        f"M 100644 inline {_file(number)}\ndata {len(str(number))}\n{number}\n"
        for number in range(runs * len(_TASKS) + 1)
    )
    process("git", "fast-import", "--quiet", cwd=project, stdin="".join(stream).encode())
    process("git", "checkout", "--quiet", "work", cwd=project)
    commits = (git.git_text(project, "rev-list", "--reverse", "HEAD") or "").split()
    with Journal(Project.find(start=project), say=lambda _: None) as journal, journal.writing() as transaction:
        work = Work(transaction, "")
        for number in range(runs):
            write(work, number, commits)
    return project


def _file(commit: int) -> str:
    return f"src/part_{commit % 20}/step_{commit % 400}.py"


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()


class Work:
    """Appends the events that `gate run`, `task finish --from-git` and the hooks record, without running anything."""

    def __init__(self, transaction: Transaction, run: str) -> None:
        self._transaction, self._run, self._chance = transaction, run, random.Random(0).random
        self._last_read: str | None = None

    def night(self, number: int, commits: list[str]) -> None:
        """One task in ten fails first. Rarer are flaky and deleted tests, late edits, and citations that git lacks."""
        self._run = f"nightly-{number}"
        self._add("run.started", None, name="nightly", settings=asdict(Policy()))
        for at, task in enumerate(_TASKS, number * len(_TASKS) + 1):
            before, commit, luck = commits[at - 1], commits[at], self._chance()
            self._add("task.declared", task, title=f"Build and test the {task}", gates=["lint", "tests"])
            self._add("task.status_changed", task, status="in_progress", code=self._code(before))
            self._add("gate.evaluated", task, gate="review", status="PASS", score=99 - (0.5 < luck < 0.55))
            tested = before if luck > 0.98 else commit
            edit = {"after": {"path": _file(at), "kind": "code", "digest": commit[:16], "size": 90}}
            self.gate(task, "lint", tested, changes=[edit])
            if luck < 0.1:
                self.gate(task, "tests", commit if luck < 0.02 else before, failing=f"test_{at}")
            lost = {"before": {"path": "tests/test_cart.py", "kind": "test", "name": f"test_{at}", "digest": "0"}}
            self.gate(task, "tests", tested, changes=[lost] if 0.09 < luck < 0.1 else [])
            self._add("note.recorded", task, kind="decision", text=f"The {task} keeps its cache per process")
            sha, path = (_hash(commit)[:40], f"src/gone_{at}.py") if 0.3 < luck < 0.31 else (commit, _file(at))
            self._add("files.changed", task, modified=[path], commits=[{"sha": sha, "message": "Work"}])
            late = {"reading": {"since": self._last_read, "files": [path]}} if tested != commit else {}
            self._add("task.status_changed", task, status="completed", verdict="PASS", code=self._code(commit), **late)
        self._add("run.finished", None, status="finished", verdict="PASS")

    def session(self, number: int, commits: list[str]) -> None:
        """Three turns of edits, test runs and a claim. One claim in twenty follows a failure."""
        self._run = f"session-{number}"
        self._add("run.started", None, kind="implicit", name="session", settings=asdict(Policy()))
        self._add("task.status_changed", "main", status="in_progress")
        for at in range(number * 3, number * 3 + 3):
            for edit in range(3):
                self._add("files.changed", "main", modified=[_file(at + edit)])
            self.gate("main", "tests", commits[at], failing=f"test_{at}")
            if self._chance() > 0.05:
                self._add("files.changed", "main", modified=[_file(at)])
                edit_of = {"after": {"path": _file(at), "kind": "code", "digest": commits[at][:16], "size": 90}}
                self.gate("main", "tests", f"{commits[at]} mended", changes=[edit_of])
            self._add("claim.recorded", "main", gate="tests", sentence="All tests pass.", scope="all")
        self._add("task.status_changed", "main", status="completed")
        self._add("run.finished", None, status="finished")

    def late_gate(self) -> None:
        self.gate("api", "tests", str(self._transaction.position))

    def acceptance(self) -> None:
        self._add("finding.accepted", None, id="00000000", finding="flaky", message="It is flaky.", reason="Known")

    def gate(self, task: str, gate: str, commit: str, failing: str = "", changes: object = ()) -> None:
        command = "ruff check" if gate == "lint" else "pytest -q"
        tail = f"FAILED tests/test_cart.py::{failing} - assert 1 == 2\n" * 5 if failing else "." * 200
        self._last_read = self._add(
            "gate.evaluated",
            task,
            gate=gate,
            status="FAIL" if failing else "PASS",
            evidence="witnessed",
            duration_ms=1800,
            checks=[{"name": f"tests/test_cart.py::{failing}", "outcome": "failed"}] if failing else [],
            counts={"passed": 200 - bool(failing), "failed": int(bool(failing))},
            execution={"command": command, "exit_status": int(bool(failing)), "output_tail": tail},
            code=self._code(commit),
            reading={"changes": changes, "branch": "work"} | ({"since": self._last_read} if self._last_read else {}),
        )

    def _code(self, commit: str) -> dict[str, object]:
        return {"commit": commit[:40], "tree": _hash(commit), "dirty": len(commit) > 40, "worktree": "/project"}

    def _add(self, type: str, task: str | None, **data: Any) -> str:
        return self._transaction.append(self._run, Fact(EVENT_TYPES[type].parse(data), task), actor="bench").id
