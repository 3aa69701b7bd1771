"""The public surface, a line for each thing that a program can rely on.

Before a release, `python -m tests.released.surface` adds what is new to surface.txt. No line is ever taken out.
"""

import asyncio
import inspect
import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import click

import batonlog
from batonlog.api.full_log import FullLog
from batonlog.domain.events import EVENT_TYPES
from batonlog.integrations.mcp.server import server_for
from batonlog.project.project import Project
from batonlog.projections.analytics import catalog
from batonlog.projections.audit.table import FINDINGS
from tests.docs.commands import leaves
from tests.shell import Baton

HERE = Path(__file__).parent
RELEASED = HERE / "surface.txt"
CALLS = """
run list
status --run shop
log --run shop
resume --task check
brief 003 --run shop
conflict list --run shop
phase show 2 --run shop
who cart.py
search cents --mode keyword
audit
stats
replay design --set pass_score_threshold=80
diff old design
report shop
report design
checkpoint search --phase 6
checkpoint latest
checkpoint history --phase 6
checkpoint resume
verify
seal
prove 1 --out receipt.json
rebuild
validate progress/phase-2-checkpoint.json
export --out copy.bundle
import copy.bundle
cleanup --older-than 0s --unfinished --dry-run
doctor
note hello --task check
checkpoint create --phase 6 --plan-id 06-01 --task Search
checkpoint complete --plan-id 06-01
checkpoint cleanup --dry-run
gate run build --task check -- git --version
record lines.jsonl
redact --text-from secret.txt --reason leak
verify --proof receipt.json
install claude
"""


KEYED = """
run start r --set pass_score_threshold=90 {}
task add a --phase 1 --item x --gate lint {}
task start a {}
batch x {}
gate record lint --failed long-line --score 40 {}
gate waive lint --reason old {}
gate run build {} -- git --version
handoff --notes n --next s {}
note text --kind decision {}
task start b --phase 1 {}
conflict declare f --task a --with b {}
conflict resolve f --strategy s {}
task block b --reason r {}
task finish a --modified f --metric m=1 {}
phase close 1 --waive tasks --reason r {}
checkpoint create --phase 2 --plan-id p --task title --plan one,two {}
run finish {}
"""
OPAQUE = ("data", "metrics", "settings")
"""Objects whose keys are the user's, or are listed as stored fields."""


def surface():
    """Needs an empty working folder."""
    return {
        *python_names(),
        *flags(),
        *columns(),
        *json_keys(),
        *stored_fields(),
        *requests(),
        *mcp_tools(),
        *(f"finding {name}" for name in FINDINGS),
    }


def python_names():
    for name in batonlog.__all__:
        yield f"python {name}"
        for attribute, member in vars(getattr(batonlog, name)).items():
            if not attribute.startswith("_") or (name, attribute) == ("Log", "__init__"):
                yield f"python {name}.{attribute}"
                yield from (f"python {name}.{attribute}({parameter})" for parameter in parameters(member))


def parameters(member):
    listed = list(inspect.signature(member).parameters.values())[1:] if inspect.isfunction(member) else []
    for index, parameter in enumerate(listed):
        place = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{index}: "
        yield place + parameter.name + ("" if parameter.default is parameter.empty else f"={parameter.default!r}")


def flags():
    for name, command in leaves():
        yield f"command {name}"
        for option in (each for each in command.params if isinstance(each, click.Option)):
            yield from (f"command {name} {flag}" for flag in option.opts)
            yield from (f"command {name} {option.opts[0]} {choice}" for choice in getattr(option.type, "choices", ()))


def columns():
    return (
        f"view {name}.{column.name} {column.type}"
        for name in catalog.ALL_NAMES
        for column in catalog.view(name).columns
    )


def json_keys():
    baton = Baton()
    Path(".batonlog").mkdir()
    shutil.copyfile(HERE / "format-1/log.db", ".batonlog/log.db")
    Path("lines.jsonl").write_text('{"type": "note.recorded", "task": "check", "data": {"text": "plum-tree"}}')
    Path("secret.txt").write_text("plum-tree")
    for call in CALLS.strip().splitlines():
        name = next(name for name, _ in leaves() if f"{call} ".startswith(f"{name} "))
        yield from (f"json {name} {path}" for path in paths(baton.json(call)))


def paths(value, prefix=""):
    if isinstance(value, list):
        for member in value:
            yield from paths(member, f"{prefix}[]")
    elif isinstance(value, dict) and not prefix.endswith(".gates"):
        for key, member in value.items():
            yield f"{prefix}.{key}"
            yield from paths(member, f"{prefix}.{key}") if key not in OPAQUE else ()


def stored_fields():
    """With their defaults, which a stored event leaves out."""
    for name, event in EVENT_TYPES.items():
        schema = event.model_json_schema()
        for owner, shape in {name: schema, **schema.get("$defs", {})}.items():
            for field, described in shape.get("properties", {}).items():
                yield f"stored {owner}.{field}" + (f"={described['default']!r}" if "default" in described else "")


def requests():
    """A keyed event keeps the hash of its command. If that changed, a repeat after an upgrade would be refused."""
    baton = Baton()
    for number, call in enumerate(KEYED.strip().splitlines()):
        baton(call.format(f"--key {number} --store keyed"))
        with closing(sqlite3.connect("keyed/log.db")) as database:
            states = database.execute("SELECT state FROM stored_events ORDER BY rowid").fetchall()
        header, body = next(
            (event["header"], event["body"])
            for event in (json.loads(state) for (state,) in reversed(states))
            if event["header"]["key"]
        )
        yield f"request {call.replace(' {}', '')}: {header['key']} {body['request']}"


def mcp_tools():
    server = server_for(FullLog(Project.find(), say=print))
    for tool in asyncio.run(server.list_tools()):
        yield f"mcp {tool.name}"
        yield from (f"mcp {tool.name}({argument})" for argument in tool.input_schema["properties"])


if __name__ == "__main__":
    before = set(RELEASED.read_text("utf-8").splitlines()) if RELEASED.exists() else set()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CONFIG_HOME"] = folder
        RELEASED.write_text("".join(f"{line}\n" for line in sorted(before | surface())), "utf-8")
