"""What the entry point sets up, which tests that call click in their own process do not see."""

import os
import subprocess
import sys
from pathlib import Path

from tests.shell import PROGRAM


def printed(*arguments, **settings):
    done = subprocess.run([*PROGRAM, *arguments], capture_output=True, env={**os.environ, **settings})
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_piped_output_is_utf_8_with_plain_line_ends_in_any_locale(baton):
    baton("note", "café → 日本")
    output = printed("log", PYTHONIOENCODING="cp1252")
    assert "café → 日本".encode() in output
    assert b"\r" not in output


def test_recorded_text_is_not_expanded(baton):
    Path("a.md").touch()
    printed("--json", "note", "*.md")
    assert baton.json("log --type note.recorded")[0]["data"]["text"] == "*.md"


def test_a_gate_does_not_inherit_our_setting_for_pydantic():
    command = (sys.executable, "-c", "import os; print(os.environ.get('PYDANTIC_DISABLE_PLUGINS'))")
    assert printed("gate", "run", "tests", "--", *command).startswith(b"None")


def test_a_write_does_not_search_for_pydantic_plugins():
    listing = "import sys, batonlog.__main__ as m\ntry: m.main()\nfinally: print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", listing, "note", "hello"], capture_output=True, text=True, check=True)
    assert {"pydantic", "importlib.metadata"} & set(done.stdout.split()) == {"pydantic"}


def test_the_rest_of_pydantic_s_plugin_loader_is_still_there():
    program = (
        "import batonlog.__main__ as m; m._skip_plugin_loader()\n"
        "from pydantic.plugin._loader import PYDANTIC_ENTRY_POINT_GROUP as group; print(group)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).stdout == b"pydantic\n"
