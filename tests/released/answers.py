"""What a sample store must go on saying."""

import tempfile
from pathlib import Path

RUNS = ("planning", "shop", "old", "design")
QUESTIONS = (
    "run list",
    "log --all",
    *(f"status --run {run}" for run in RUNS),
    "conflict list --run shop",
    "who cart.py",
    "checkpoint history --phase 6 --all",
    "sql 'from runs order by run'",
    "sql 'from tasks order by run, task'",
    "sql 'from items order by run, task, item'",
    "sql 'from gates order by position'",
    "sql 'from checks order by position, name'",
    "sql 'from files order by run, task, path, change'",
    "sql 'from notes order by run, text'",
)


def answers(baton):
    found = {question: baton.json(question) for question in QUESTIONS}
    for run in RUNS:
        with tempfile.TemporaryDirectory() as out:
            baton(f"rebuild --run {run} --out", out)
            files = sorted(Path(out).rglob("*.json"))
            found[f"files of {run}"] = {file.relative_to(out).as_posix(): file.read_text("utf-8") for file in files}
    return found
