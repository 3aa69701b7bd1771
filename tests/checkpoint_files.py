"""Reading and writing the derived files of the working folder."""

import json
from pathlib import Path

COMPLIANCE = ".qa/checkpoint-5-compliance-checker.json"
BACKUP = ".qa/checkpoint-5-corrupted-backup.json"
PHASE_2 = "progress/phase-2-checkpoint.json"


def agent_file(agent, phase=2):
    return f"progress/phase-{phase}-agent-{agent}-checkpoint.json"


def read(path):
    return json.loads(Path(path).read_bytes())


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def derived(root="."):
    """The bytes of each, by path."""
    files = (file for folder in (".qa", "progress", "docs") for file in Path(root, folder).rglob("*"))
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in files if file.is_file()}


def kept():
    return sorted(copy.read_bytes() for copy in Path(".batonlog/kept").glob("*"))
