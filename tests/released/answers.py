"""What a sample must go on saying. No answer may depend on the clock, on paths, on git or on the wording of a message.

A new sample is asked `QUESTIONS`. A released one is asked those in its own answers.json.
"""

import json
import tempfile
from pathlib import Path

RUNS = ("planning", "shop", "old", "design", "fix", "shop-again")
FROM_THE_LOG_ALONE = (
    "lost-test",
    "weakened-test",
    "narrowed-gate",
    "leftover-stub",
    "contradicted-claim",
    "unbacked-claim",
    "admitted-failure",
    "unmet-requirement",
    "unverified-phase",
    "false-pass",
)
"""Findings. An acceptance names one by its id, so it would lapse if the id changed."""
_FILES_OF = "files of "
QUESTIONS = (
    "run list",
    "log --all",
    *(f"status --run {run}" for run in RUNS),
    "conflict list --run shop",
    "ready --run shop-again",
    "who cart.py",
    "checkpoint history --phase 6 --all",
    "sql 'from runs order by run'",
    "sql 'from tasks order by run, task'",
    "sql 'from items order by run, task, item'",
    "sql 'from gates order by position'",
    "sql 'from checks order by position, name'",
    *(
        f"sql 'from {view} order by all'"
        for view in ("files", "notes", "waivers", "commits", "usage", "requirements", "metric_totals")
    ),
    'sql "select id, finding, severity, run, task, position, accepted, accepted_by, accepted_reason from findings'
    f' where finding in {FROM_THE_LOG_ALONE} order by all"',
    *(_FILES_OF + run for run in RUNS),
)


def answers(baton, questions=QUESTIONS):
    return {question: _answer(baton, question) for question in questions}


def given_by(sample):
    return json.loads((sample / "answers.json").read_text("utf-8"))


def types_in(sample):
    return {event["type"] for event in given_by(sample)["log --all"]}


def cut_to(now, then):
    """`now` without the keys that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: cut_to(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(cut_to, now, then))
    return now


def _answer(baton, question):
    if not question.startswith(_FILES_OF):
        return baton.json(question)
    with tempfile.TemporaryDirectory() as out:
        baton("rebuild --out", out, "--run", question.removeprefix(_FILES_OF))
        files = sorted(Path(out).rglob("*.json"))
        return {file.relative_to(out).as_posix(): file.read_text("utf-8") for file in files}
