"""Parallel workers go through two phases, in Python alone. One of them dies, and its task is taken over.

    python orchestrate.py [FOLDER]

It works in FOLDER, a new temporary one by default, and leaves its log and report there.
"""

import os
import sys
import tempfile
from multiprocessing import Process
from pathlib import Path

import batonlog

PLAN = Path(__file__).resolve().with_name("plan.toml")
IS_SORTED = "import sys; words = open(sys.argv[1]).read().split(); sys.exit(not words or words != sorted(words))"


def do(task: batonlog.Task, *, dies_on: str | None = None) -> None:
    """The same code begins a task and carries on with it, since `batches` gives only what is left."""
    index = Path(f"{task.id}.txt")
    for batch in task.batches():
        if dies_on in batch:
            os._exit(1)
        with index.open("a") as file:
            print(*batch, sep="\n", file=file)
        task.complete_batch(batch)
        print(f"{task.id}: indexed {' and '.join(batch)}\n", end="", flush=True)
    if earlier := task.brief().files:
        index.write_text("\n".join(sorted(word for file in earlier for word in Path(file.path).read_text().split())))
    task.files(created=index)
    if task.run_gate("sorted", [sys.executable, "-c", IS_SORTED, index], timeout=60).status != "PASS":
        raise RuntimeError(f"{index} is out of order")


def worker(run_id: str) -> None:
    with batonlog.Log() as log:
        run = log.run(run_id)
        while task := run.claim():
            with task:
                do(task, dies_on="pike")


def orchestrate() -> None:
    with batonlog.Log() as log:
        with log.run("library", plan=PLAN) as run:
            for phase in ("1", "2"):
                print(f"phase {phase}: {', '.join(run.ready())}", flush=True)
                workers = [Process(target=worker, args=(run.id,)) for _ in range(3)]
                for process in workers:
                    process.start()
                for process in workers:
                    process.join()
                # No worker is left, so a task that is still in progress belonged to one that died.
                for left in log.status(run).tasks:
                    if left.status == "in_progress":
                        print(f"{left.task}: its worker died with {left.done} of {left.total} done", flush=True)
                        with run.task(left.task, take_over=True) as task:
                            do(task)
                run.close_phase(phase)
        print(log.status(run))
        for finding in log.audit(run):
            print(f"{finding.severity}: {finding.message}")
        Path("report.html").write_text(log.report(run, format="html"), encoding="utf-8")
        print(f"The report is {Path('report.html').resolve()}")


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp(prefix="batonlog-example-"))
    (folder / ".batonlog").mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    os.environ.pop("BATONLOG_STORE", None)
    orchestrate()
