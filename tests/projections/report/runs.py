"""Runs to report on."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.shell import PROGRAM

HOSTILE = "<img src=x onerror=alert(1)> </script> [a](//b) | *c* _d_ &amp; \x1b[31m"
PARTS = ("structure", "token", "asset", "a11y", "responsive", "visual")


def record(baton, events):
    """Each is (type, task, data), in the run `r`."""
    lines = ({"type": kind, "run": "r", "task": task, "data": data} for kind, task, data in events)
    lines = ({key: value for key, value in line.items() if value is not None} for line in lines)
    baton("record -", stdin="\n".join(map(json.dumps, lines)))


def many_tasks(baton, count, text="Port the next module"):
    events = [("run.started", None, {})]
    for number in range(count):
        task = f"t{number}"
        events += [
            ("task.declared", task, {"phase": str(number // 50), "title": f"{text} {number}"}),
            ("task.status_changed", task, {"status": "in_progress"}),
            ("note.recorded", task, {"kind": ("decision", "deviation", "blocker", "note")[number % 4], "text": text}),
            ("handoff.recorded", task, {"notes": text, "next_steps": [text], "current_step": text}),
        ]
    record(baton, events)


def with_every_section(baton, text="Plain words"):
    """Two runs, `one` and `two`. `text` is put wherever a user can write."""
    baton.script("run start one\ntask start build --phase 1\ngate record lint --score 99\ntask finish\nrun finish")
    baton("run start two")
    baton("task start build --phase 1 --title", text, "--agent", text)
    baton("gate run lint --", *PROGRAM[:1], "-c", "pass")
    for kind in ("decision", "deviation", "blocker", "note"):
        baton(f"note --kind {kind}", text)
    baton("task finish --modified app.py --metric lines=12 --notes", text, "--next", text)
    baton("task start check --profile compliance --item Card --item", text)
    scores = {f"{part}_score": score for part, score in zip(PARTS, (100, 90, 80, 100, 67, 96), strict=True)}
    baton("batch --results -", stdin=json.dumps([{"name": "Card", **scores}, {"name": text, "score": 99}]))
    baton("gate record accessibility --failed", text)
    baton("task fail --modified app.py --reason", text)


def failing_then_passing(baton):
    """In run `n` the tests of `api` are seen to pass. In `n-2` they are seen to fail, and then claimed to pass."""
    report = '<testsuite><testcase name="test_sum">{}</testcase></testsuite>'
    script = "import sys; _, xml, got = sys.argv; open('r.xml', 'w').write(xml); print('expected 2,', 'got', got); "
    script += "sys.exit('failure' in xml)"
    run = ("gate run tests --from r.xml --", PROGRAM[0], "-c", script)
    baton.script("run start n --next\ntask start api")
    baton(*run, report.format(""), 2)
    baton.script("task finish\nrun finish\nrun start n --next\ntask start api")
    baton(*run, report.format("<failure/>"), 3, exits=1)
    baton.script("""
        task fail --reason broken --metric cost=5
        task start api
        gate record tests --status PASS
        note --kind decision 'Keep CSV'
        task finish --modified app.py --metric cost=1 --notes 'All done'
    """)


def a_year(baton):
    """Four runs a month in 2025. `build` slows from 100s to 250s, and the first run of each month fails."""
    lines = []
    for number in range(48):
        start = datetime(2025, number // 4 + 1, number % 4 * 7 + 1, tzinfo=UTC)
        took = min(max(100 + (number - 4) * 4, 100), 250)
        events = [
            ("run.started", None, {}, 0),
            ("task.status_changed", "build", {"status": "in_progress"}, 0),
            (
                "gate.evaluated",
                "build",
                {"gate": "tests", "status": "PASS" if number % 4 else "FAIL", "duration_ms": 5000},
                9,
            ),
            ("task.status_changed", "build", {"status": "completed"}, took),
            ("task.status_changed", "docs", {"status": "in_progress"}, took),
            ("task.status_changed", "docs", {"status": "completed"}, took + (900 if number == 47 else 30)),
            ("run.finished", None, {"status": "finished"}, took + 900),
        ]
        for kind, task, data, seconds in events:
            when = (start + timedelta(seconds=seconds)).isoformat()
            lines.append(
                {"type": kind, "run": f"n-{number + 1}", "data": data, "occurred_at": when}
                | ({"task": task} if task else {})
            )
    baton("record -", stdin="\n".join(map(json.dumps, lines)))


def write_tree(files):
    for name, text in files.items():
        path = Path(".planning/phases", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def column(baton, section, name, run=""):
    """The cells under one heading of a table in the Markdown report."""
    lines = baton(f"report {run}").stdout.partition(f"## {section}\n")[2].partition("\n## ")[0].splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if line.startswith("|")]
    return [row[rows[0].index(name)] for row in rows[2:]]
