"""Files for an audit to look at."""

import json
from pathlib import Path


def write(path, text="text\n"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def planning(name, body="", folder="phases/01-core", **fields):
    front_matter = "".join(f"{key}: {json.dumps(value)}\n" for key, value in {"phase": "01", **fields}.items())
    write(f".planning/{folder}/{name}.md", f"---\n{front_matter}---\n\n# Core\n\n{body}\n")


def summary(number="01", body="", created=(), modified=(), deleted=(), **fields):
    files = {"created": created, "modified": modified, "deleted": deleted}
    planning(f"01-{number}-SUMMARY", body, key_files=files, **fields)


def compliance(**fields):
    checkpoint = {
        "phase": 5,
        "agent": "compliance-checker",
        "status": "complete",
        "timestamp": "2026-03-01T10:00:00Z",
        "overall_status": "PASS",
        **fields,
    }
    write(".qa/checkpoint-5-compliance-checker.json", json.dumps(checkpoint))


def event(kind, task="t", occurred_at=None, **data):
    return json.dumps({"type": kind, "task": task, "occurred_at": occurred_at, "data": data}) + "\n"
