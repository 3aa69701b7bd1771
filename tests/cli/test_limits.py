"""Input past a limit is refused by name, by a real process that has 512 MiB of address space."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from batonlog.domain.limits import MIB
from tests.shell import PROGRAM

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces `ulimit -v`")

SUMMARY = ".planning/phases/01-cart/01-01-SUMMARY.md"
DEEP = 100_000
DEEP_JSON = '{"a":' * DEEP + "1" + "}" * DEEP
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(12))
ENTITIES = '<!DOCTYPE t [<!ENTITY a "a"><!ENTITY b "&a;&a;">]><testsuite><testcase name="&b;"/></testsuite>'
READERS = ("batch --results", "task start u --items-from", "import", "gate record g --from", "record")


def capped(line):
    command = ["sh", "-c", f'ulimit -v {512 * 1024} && exec "$@"', "sh", *PROGRAM, *shlex.split(line)]
    with open("input.json", "rb") if os.path.exists("input.json") else open(os.devnull, "rb") as stdin:
        return subprocess.run(command, stdin=stdin, capture_output=True, text=True)


def refusal(line):
    done = capped(line)
    assert done.returncode == 2, done.stderr
    return done.stdout + done.stderr


def write(name, text, size=None):
    """With a size, the rest is a hole, which takes no room on the disk."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    if size:
        os.truncate(name, size)


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("batch --results input.json", "8 MiB"),
        ("batch --results -", "8 MiB"),
        ("task start u --items-from input.json", "8 MiB"),
        ("task start u --config input.json", "8 MiB"),
        ("run start --plan input.json", "8 MiB"),
        ("import input.json", "8 MiB"),
        ("validate input.json", "8 MiB"),
        ("verify --head input.json", "8 MiB"),
        ("verify --proof input.json", "64 MiB"),
        ("redact --reason why --text-from -", "8 MiB"),
        ("sql -", "8 MiB"),
        ("gate record g --from input.json", "256 MiB"),
        ("record input.json", "16 MiB"),
        ("record -", "16 MiB"),
    ],
)
def test_a_file_larger_than_the_memory_is_refused_by_its_limit(line, limit):
    write("input.json", '{"a": "', 600 * MIB)
    assert f"limit of {limit}" in refusal(line)


@pytest.mark.parametrize(
    ("name", "start", "limit"), [(SUMMARY, "# Cart\n", "8 MiB"), ("ci.bundle", '{"batonlog_bundle":1}\n', "16 MiB")]
)
def test_so_is_a_summary_or_an_event_in_a_bundle(name, start, limit):
    write(name, start, 600 * MIB)
    assert f"limit of {limit}" in refusal(f"import {name}")


@pytest.mark.parametrize(
    ("line", "name", "text"),
    [
        *((reader, "input.json", DEEP_JSON) for reader in READERS),
        ("gate record g --from", "deep.xml", "<testsuite>" * DEEP),
        ("run start --plan", "arrays.toml", "a = " + "[" * DEEP),
        ("run start --plan", "keys.toml", "a." * DEEP + "a = 1"),
        ("run start --plan", "tables.toml", "[" + "'a' . " * DEEP + "a]"),
        ("import", SUMMARY, "---\na: " + "[" * DEEP + "]" * DEEP + "\n---\n"),
        ("import", SUMMARY, "---\na:\n" + "- " * DEEP + "b\n---\n"),
    ],
    ids=lambda value: value[:20],
)
def test_deep_nesting_is_refused(line, name, text):
    write(name, text)
    assert "limit of 64 levels" in refusal(f"{line} {name}")


def test_an_alias_bomb_is_refused():
    write(SUMMARY, f"---\n{ALIASES}---\n")
    assert "YAML aliases" in refusal("import")


def test_an_xml_entity_is_refused():
    write("junit.xml", ENTITIES)
    assert "declares an XML entity" in refusal("gate record g --from junit.xml")


def test_ordinary_work_fits():
    write("input.json", json.dumps({"type": "note.recorded", "data": {"text": "Keep SQLite"}}))
    assert capped("record").returncode == 0
    assert capped("sql --format csv 'select text from notes'").stdout == "text\nKeep SQLite\n"
