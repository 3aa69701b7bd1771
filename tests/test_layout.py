"""A name in the source means one kind of thing. import-linter holds the layers."""

import ast
from collections import Counter

from batonlog.domain.agents import AGENTS
from tests.shared import REPOSITORY

LAYERS = [REPOSITORY / link.name for link in (REPOSITORY / "src/batonlog").iterdir() if link.is_symlink()]
MODULES = [path for layer in LAYERS for path in layer.rglob("*.py") if path.name != "__init__.py"]


def repeated(names):
    return {name for name, times in Counter(names).items() if times > 1}


def test_only_files_of_one_kind_share_a_name():
    assert repeated(path.name for path in MODULES) == {"server.py", *(f"{agent}.py" for agent in AGENTS)}


def test_only_classes_of_one_kind_share_a_name():
    nodes = (node for path in MODULES for node in ast.parse(path.read_bytes()).body)
    names = (node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert repeated(names) == {"Run", "Task", "EventRecorder"}
