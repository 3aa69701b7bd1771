"""A program written against a release keeps working in every later one."""

from tests.released.surface import RELEASED, surface


def test_nothing_that_was_released_has_gone():
    released = set(RELEASED.read_text("utf-8").splitlines())
    assert released
    assert sorted(released - surface()) == []
