import pytest

from batonlog.domain.errors import BadInput
from batonlog.formats.settings import read_metrics, read_settings


@pytest.mark.parametrize(
    ("pair", "value"),
    [
        ("pass_score_threshold=95%", 95),
        ("pass_score_threshold=92.50", 92.5),
        ("pass_score_threshold=2px", "2px"),
        ("spacing_tolerance_px=2px", 2),
        ("fail_fast_enabled=False", False),
        ("fail_fast_enabled=on", True),
        ("plan_retention_hours=7d", 168),
        ("checkpoint_retention_hours=0.5", 0.5),
        ("agent_id=002", "002"),
        ("file_key=123", "123"),
        ("shards=4", 4),
        ("nightly=true", True),
        ("python=3.10", "3.10"),
        ("commit=12e45", "12e45"),
        ("country=no", "no"),
        ("query=a=b", "a=b"),
        ("ratio=nan", "nan"),
    ],
)
def test_a_setting_takes_the_type_that_it_spells(pair, value):
    (read,) = read_settings([pair]).values()
    assert (read, type(read)) == (value, type(value))


def test_metrics_are_numbers():
    assert read_metrics(["coverage=81.5%", "delta = -3"]) == {"coverage": 81.5, "delta": -3}


@pytest.mark.parametrize("pair", ["coverage", "=1", "coverage=high", "coverage=nan", "coverage=1e999", "n=1,5"])
def test_a_metric_that_is_not_a_named_number_is_refused(pair):
    with pytest.raises(BadInput):
        read_metrics([pair])
