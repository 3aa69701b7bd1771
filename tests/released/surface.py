"""The public surface, a line for each thing that a program can rely on.

Before a release, and after its samples are frozen, `python -m tests.released.surface` adds what is new to surface.txt.
No line is ever taken out.
"""

import asyncio
import dataclasses
import inspect
import json
import re
import shutil
import sqlite3
import tempfile
import typing
from contextlib import closing
from pathlib import Path

import click

import batonlog
from batonlog.api.full_log import FullLog
from batonlog.domain.events import EVENT_TYPES
from batonlog.domain.pieces import CodeReading
from batonlog.domain.policy import Policy
from batonlog.formats.pinned_gates import PinnedGate
from batonlog.formats.records import LINE_TYPES, Line
from batonlog.integrations.mcp.server import server_for
from batonlog.project.project import Project
from batonlog.projections.analytics import catalog
from batonlog.projections.audit.table import FINDINGS
from batonlog.projections.report.review import Review
from tests.docs.commands import leaves
from tests.plans import commit, put
from tests.released.answers import types_in
from tests.released.sandbox import new_project
from tests.shell import Baton, git
from tests.transcripts import ClaudeTranscript

HERE = Path(__file__).parent
RELEASED = HERE / "surface.txt"
_OF_THE_FIRST_SAMPLE = """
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
install codex
install gemini
report shop --out report.md
"""
_OF_THE_SECOND_SAMPLE = """
audit
stats
report fix
report planning
report --since 2000-01-01
"""
CALLS = {"format-1": _OF_THE_FIRST_SAMPLE, "format-1b": _OF_THE_SECOND_SAMPLE}
"""By the sample that they are made on."""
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
run start fork --from r {}
run start fork --next {}
"""
OPAQUE = ("data", "metrics", "settings", "median_ms")
"""Objects whose keys are the user's, or are listed as stored fields."""
NO_KEYS_OF_OURS = {"hook", "mcp", "serve", "schema", "sql", "ready"}
"""The commands that print no JSON object, or one whose keys are not listed here."""


def surface():
    return {
        *python_names(),
        *results(),
        *flags(),
        *columns(),
        *stored_fields(),
        *inputs(),
        *(f"finding {name}" for name in FINDINGS),
        *(f"json report {path}" for path in fields_of(Review)),
        *(line for sample in CALLS if (HERE / sample).exists() for line in _apart(json_keys, sample)),
        *(line for lines in (json_keys_of_new_work, requests, mcp_tools) for line in _apart(lines)),
    }


def _apart(lines, *arguments):
    with tempfile.TemporaryDirectory() as folder, new_project(folder):
        return list(lines(*arguments))


def python_names():
    yield from (f"python {name}" for name in dir(batonlog))
    yield from (f"python BatonlogError.{name}" for name in vars(batonlog.BatonlogError("")) if is_public(name))
    for name in batonlog.__all__:
        for attribute, member in vars(getattr(batonlog, name)).items():
            if is_public(attribute) or (name, attribute) == ("Log", "__init__"):
                yield f"python {name}.{attribute}"
                yield from (f"python {name}.{attribute}({parameter})" for parameter in parameters(member))


def is_public(name):
    return not name.startswith("_") or name in ("__enter__", "__bool__")


def parameters(member):
    listed = list(inspect.signature(member).parameters.values())[1:] if inspect.isfunction(member) else []
    for index, parameter in enumerate(listed):
        place = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{index}: "
        yield place + parameter.name + ("" if parameter.default is parameter.empty else f"={parameter.default!r}")


def results():
    """The classes of results are private, so an attribute is named by the way to it."""
    for method, returned in returned_types().items():
        for path, shape in shapes_in(returned):
            yield from (f"result {method} {path}.{field}" for field in _fields(shape))
            for name, member in methods_of(shape).items():
                yield f"result {method} {path}.{name}()"
                yield from (f"result {method} {path}.{name}({parameter})" for parameter in parameters(member))


def returned_types():
    """By public method. `Log` names its results' classes only for a type checker."""
    late = {}
    for line in re.findall(r"(?m)^    (from batonlog\..+)$", inspect.getsource(inspect.getmodule(batonlog.Log))):
        exec(line, late)
    return {
        f"{owner.__name__}.{name}": typing.get_type_hints(method, localns=late)["return"]
        for owner in (batonlog.Log, batonlog.Run, batonlog.Task)
        for name, method in vars(owner).items()
        if inspect.isfunction(method) and not name.startswith("_")
    }


def shapes_in(annotation, path=""):
    """Each of our classes that a value of this type can hold, with the path to it."""
    members = "[]" if typing.get_origin(annotation) in (list, tuple, dict) else ""
    for argument in typing.get_args(annotation):
        yield from shapes_in(argument, path + members)
    is_ours = inspect.isclass(annotation) and annotation.__module__.startswith("batonlog.")
    if is_ours and annotation.__name__ not in batonlog.__all__:
        yield path, annotation
        for name, inner in _fields(annotation).items():
            yield from shapes_in(inner, f"{path}.{name}")


def fields_of(annotation):
    return (f"{path}.{field}" for path, shape in shapes_in(annotation) for field in _fields(shape))


def methods_of(shape):
    members = {name: member for base in shape.__mro__[-2::-1] for name, member in vars(base).items()}
    return {name: member for name, member in members.items() if is_public(name) and name not in _fields(shape)}


def _fields(shape):
    return {name: inner for name, inner in typing.get_type_hints(shape).items() if is_public(name)}


def flags():
    for name, command in leaves():
        yield f"command {name}"
        for option in (each for each in command.params if isinstance(each, click.Option)):
            yield from (f"command {name} {flag}" for flag in option.opts)
            yield from (f"command {name} {option.opts[0]} {choice}" for choice in getattr(option.type, "choices", ()))
        arguments = (each for each in command.params if isinstance(each, click.Argument))
        yield from (f"command {name} argument {number}" for number, _ in enumerate(arguments, 1))


def columns():
    return (
        f"view {name}.{column.name} {column.type}"
        for name in catalog.ALL_NAMES
        for column in catalog.view(name).columns
    )


def json_keys(sample):
    Path(".batonlog").mkdir()
    shutil.copyfile(HERE / sample / "log.db", ".batonlog/log.db")
    put("lines.jsonl", '{"type": "note.recorded", "task": "check", "data": {"text": "plum-tree"}}')
    put("secret.txt", "plum-tree")
    for call in CALLS[sample].strip().splitlines():
        yield from keys_of(call)


def json_keys_of_new_work():
    """Of the commands that look at the code, read the agents' own folders, or need an earlier answer."""
    git("init", "--quiet")
    base = commit("Begin", test_cart_py="def test_adds():\n    assert 1 + 1 == 2\n")
    commit("Empty the file", test_cart_py="")
    check = f"check build --base {base}"
    yield from keys_of(check, exits=1)
    (lost,) = Baton().json(check, exits=1)["findings"]
    yield f"finding {lost['finding']} against a base: {lost['id']}"  # A commit's trailer accepts it by this id.
    yield from keys_of(f"accept {lost['id']} --base {base} --reason wrong")
    yield from keys_of(check, exits=1)
    ClaudeTranscript().run("pytest").save()
    yield from keys_of("import --sessions")
    for call in ("task start t", "task fail --reason late"):
        yield from keys_of(call)
    yield from keys_of(f"retract {Baton().json('status')['position']} --reason early")
    saved = Baton().json("checkpoint create --phase 1 --plan-id p --task title --plan one,two --completed one")
    yield from keys_of(f"checkpoint show {saved['checkpoint_id']}")


def keys_of(call, **expected):
    name = next(name for name, _ in leaves() if f"{call} ".startswith(f"{name} "))
    return [f"json {name} {path}" for path in paths(Baton().json(call, **expected))]


def paths(value, prefix=""):
    if isinstance(value, list):
        for member in value:
            yield from paths(member, f"{prefix}[]")
    elif isinstance(value, dict) and not prefix.endswith(".gates"):
        for key, member in value.items():
            yield f"{prefix}.{key}"
            yield from paths(member, f"{prefix}.{key}") if key not in OPAQUE else ()


def stored_fields():
    """With their defaults, which a stored event leaves out, and the words that each can hold."""
    for name, model in {**EVENT_TYPES, "CodeReading": CodeReading}.items():
        for field, described in _described(name, model.model_json_schema()):
            yield f"stored {field}" + (f"={described['default']!r}" if "default" in described else "")
            yield from (f"stored {field}: {word}" for word in _words(described))


def inputs():
    """What programs and committed files say to batonlog."""
    yield from (f"setting {field.name}" for field in dataclasses.fields(Policy))
    yield from (f"pinned gate {field}" for field in PinnedGate.model_fields)
    for name, model in {"line": Line, **{name: model for name, (model, _) in LINE_TYPES.items()}}.items():
        yield from (f"record {name}.{field}" for field in model.model_fields)


def _described(name, schema):
    for owner, shape in {name: schema, **schema.get("$defs", {})}.items():
        yield from ((f"{owner}.{field}", described) for field, described in shape.get("properties", {}).items())


def _words(described):
    return [word for choice in (described, *described.get("anyOf", ())) for word in choice.get("enum", ())]


def requests():
    """A keyed event keeps the hash of its command. If that changed, a repeat after an upgrade would be refused."""
    for number, call in enumerate(KEYED.strip().splitlines()):
        yield from keys_of(call.format(f"--key {number} --store keyed"))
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
        yield from (f"mcp {tool.name} {path}" for path in _reply_keys(tool.output_schema, tool.output_schema))


def _reply_keys(shape, schema, prefix=""):
    if "$ref" in shape:
        shape = schema["$defs"][shape["$ref"].rpartition("/")[2]]
    for choice in shape.get("anyOf", ()):
        yield from _reply_keys(choice, schema, prefix)
    if "items" in shape:
        yield from _reply_keys(shape["items"], schema, f"{prefix}[]")
    for key, inner in shape.get("properties", {}).items():
        yield f"{prefix}.{key}"
        yield from _reply_keys(inner, schema, f"{prefix}.{key}")


if __name__ == "__main__":
    if lacking := set(EVENT_TYPES).difference(*map(types_in, HERE.glob("format-*"))):
        raise SystemExit(f"No sample has {', '.join(sorted(lacking))}; run `python -m tests.released.freeze` first")
    before = set(RELEASED.read_text("utf-8").splitlines())
    RELEASED.write_text("".join(f"{line}\n" for line in sorted(before | surface())), "utf-8")
