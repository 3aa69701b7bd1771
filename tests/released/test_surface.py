"""A program written against a release keeps working in every later one."""

import dataclasses
import inspect
import re

import pytest

import batonlog
from tests.docs.commands import leaves
from tests.released import surface
from tests.shared import REPOSITORY


@pytest.fixture(scope="module")
def lines():
    return surface.surface()


def test_nothing_that_was_released_has_gone(lines):
    released = set(surface.RELEASED.read_text("utf-8").splitlines())
    assert released
    assert sorted(released - lines) == []


def test_the_json_of_every_command_is_listed(lines):
    unlisted = {name for name, _ in leaves() if not any(line.startswith(f"json {name} ") for line in lines)}
    assert unlisted == surface.NO_KEYS_OF_OURS


def test_results_are_plain_data_with_no_method_that_is_public_by_accident():
    shapes = {shape for returned in surface.returned_types().values() for _, shape in surface.shapes_in(returned)}
    assert all(map(dataclasses.is_dataclass, shapes))
    assert {name for shape in shapes for name in surface.methods_of(shape)} == {"prompt", "__bool__"}


def test_a_log_a_run_and_a_task_show_none_of_their_state():
    with batonlog.Log() as log, log.run() as run, run.task("t") as task:
        assert [name for each in (log, run, task) for name in vars(each) if surface.is_public(name)] == []


def test_the_reference_has_every_method_with_its_parameters_and_the_fields_of_its_result():
    page = (REPOSITORY / "docs/reference/python.md").read_text("utf-8")
    for method, returned in surface.returned_types().items():
        owner, name = method.split(".")
        section = page.partition(f"\n## {owner}\n")[2].partition("\n## ")[0]
        shown = re.search(rf"`{name}\((.*?)\)`", section)
        taken = list(inspect.signature(getattr(getattr(batonlog, owner), name)).parameters)[1:]
        assert shown, method
        assert sorted(re.findall(r"(?:^|, )(\w+)", shown[1])) == sorted(taken), method
        row = re.search(rf"(?m)^\| [^|]*`{method}`[^|]*\|(.*)", page)
        fields = {
            path for path in (each.removeprefix("[]")[1:] for each in surface.fields_of(returned)) if "." not in path
        }
        assert set(re.findall(r"`(\w+)`", row[1]) if row else ()) == fields, method
