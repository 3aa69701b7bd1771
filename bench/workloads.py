"""Made-up history for the benchmarks, built once in a run and shared between them."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from batonlog.domain import events as e
from batonlog.domain.events import Fact
from batonlog.journal.journal import Journal
from batonlog.project.project import Project
from bench.measuring import BATONLOG, process
from bench.peers import items

EVENTS_PER_TASK = 100
TASKS_PER_RUN = 1000
_PLAN = """---
wave: {plan}
files_modified: [src/part_{phase}/step_{plan}.py]
---
<task><name>Write step {plan}</name></task>
<task><name>Test step {plan}</name></task>
"""
_SUMMARY = """---
key-files:
  created: [src/part_{phase}/step_{plan}.py]
key-decisions: [Step {plan} keeps its cache per process]
duration: 8min
completed: 2026-02-16
---
# Step {plan} of part {phase}

## Self-Check: PASSED
"""


def run_lines(run: str, events: int) -> Iterator[str]:
    """A run of about `events` events for `record`: tasks of batches, gates, notes and files, ten to a phase."""
    yield json.dumps({"type": "run.started", "run": run})
    for number in range(events // EVENTS_PER_TASK):
        for kind, data in _task(number):
            yield json.dumps({"type": kind, "run": run, "task": f"task-{number}", "data": data})


def _task(number: int) -> Iterator[tuple[str, dict[str, object]]]:
    yield "task.declared", {"phase": str(number // 10), "agent": f"agent-{number % 7}"}
    yield "task.status_changed", {"status": "in_progress"}
    for step in range((EVENTS_PER_TASK - 4) // 4):
        yield "batch.completed", {"items": [{"name": items(step)[0]}]}
        yield (
            "gate.evaluated",
            {"gate": f"gate-{step % 3}", "score": 80 + (number + step) % 21, "duration_ms": 10 * step},
        )
        yield "note.recorded", {"kind": "decision", "text": f"Step {step} of task {number} keeps the cache per process"}
        yield "files.changed", {"modified": [f"src/module_{number}/file_{step}.py"]}
    yield "handoff.recorded", {"notes": "All steps are done", "next_steps": ["Review the cache size"]}
    yield "task.status_changed", {"status": "completed"}


def history_of(project: Path, plans: int) -> str:
    """For `git fast-import`, five commits for each plan of a tree: its plan, three of code and tests, its summary."""
    stream = []
    for number in range(plans):
        phase, plan = divmod(number, 10)
        stem = f".planning/phases/{phase:02}-part/{phase:02}-{plan:02}"
        versions = [{f"{stem}-PLAN.md": (project / f"{stem}-PLAN.md").read_text()}]
        for size in (10, 20, 30):
            names = [f"{plan}_{n}" for n in range(size)]
            code = "".join(f"def step_{name}(cart):\n    return cart.total + {number}\n\n" for name in names)
            tests = "".join(f"def test_{name}():\n    assert step_{name}(cart()) == {number}\n\n" for name in names)
            versions.append({f"src/part_{phase}/step_{plan}.py": code, f"tests/test_{number}.py": tests})
        versions.append({f"{stem}-SUMMARY.md": (project / f"{stem}-SUMMARY.md").read_text()})
        for files in versions:
            subject = f"feat({phase:02}-{plan:02}): work"
            stream.append(f"commit refs/heads/work\ncommitter bench <bench@example.com> {len(stream)} +0000")
            stream.append(f"data {len(subject)}\n{subject}")
            stream += [f"M 100644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()]
    return "\n".join([*stream, ""])


@dataclass
class Bench:
    """The scratch space of one run. `scale` shrinks the large workloads, for a quick look."""

    root: Path
    scale: float = 1
    transcripts: Path | None = None
    _logs: dict[int, Path] = field(default_factory=dict)

    def size(self, events: int) -> int:
        return max(EVENTS_PER_TASK, int(events * self.scale))

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def project(self) -> Path:
        """An empty git repository."""
        folder = self.folder()
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        return folder

    def planning_tree(self, plans: int) -> Path:
        """A project whose `.planning/` has this many plans, each with its summary."""
        project = self.project()
        for number in range(plans):
            phase, plan = divmod(number, 10)
            folder = project / f".planning/phases/{phase:02}-part"
            folder.mkdir(parents=True, exist_ok=True)
            for kind, text in (("PLAN", _PLAN), ("SUMMARY", _SUMMARY)):
                (folder / f"{phase:02}-{plan:02}-{kind}.md").write_text(text.format(phase=phase, plan=plan))
        return project

    def finished_runs(self, events: int) -> Path:
        """A project with this many events, in runs of a thousand. They skip the rules, to save time."""
        project = self.project()
        work = [Fact(e.NoteRecorded(text=f"Step {step} keeps the cache per process"), "main") for step in range(996)]
        begun, done = (Fact(e.TaskStatusChanged(status=status), "main") for status in ("in_progress", "completed"))
        facts = [Fact(e.RunStarted()), begun, *work, done, Fact(e.RunFinished(status="finished"))]
        runs = range(events // len(facts))
        for first in runs[::100]:
            with Journal(Project.find(start=project), say=lambda _: None) as journal, journal.writing() as transaction:
                for number, fact in product(runs[first : first + 100], facts):
                    transaction.append(f"nightly-{number}", fact, actor="bench")
        return project

    def log_of(self, events: int) -> Path:
        """A project with this many events, in runs `run-0`, `run-1`… of up to a thousand tasks."""
        if events not in self._logs:
            project = self._logs[events] = self.project()
            each = min(events, self.size(EVENTS_PER_TASK * TASKS_PER_RUN))
            for number in range(events // each):
                process(BATONLOG, "record", cwd=project, stdin="\n".join(run_lines(f"run-{number}", each)).encode())
        return self._logs[events]
