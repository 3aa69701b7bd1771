import pytest

from batonlog.formats.planning import moments


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("8min", 480),
        ("~5 minutes", 300),
        ("2m30s", 150),
        ("1 hour and 5 minutes", 3900),
        ("1h30", 5400),
        ("<1min", 60),
        ("approx. 1.5h (two sittings)", 5400),
        ("125s (2 min)", 125),
        ("1,200 seconds", 1200),
        ("3 min, 2 min of it waiting", 180),
        ("00:04:10", 250),
        ("12分钟", 720),
    ],
)
def test_a_duration_is_read_in_any_spelling(text, seconds):
    assert moments.milliseconds(text) == seconds * 1000


@pytest.mark.parametrize("text", ["", "12", "2 sessions", "5-10 min", "3 months", "unknown"])
def test_what_is_not_one_length_of_time_stays_unknown(text):
    assert moments.milliseconds(text) is None


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2031-05-06", "2031-05-06"),
        ("2031-05-06 (late)", "2031-05-06"),
        ("~2031-05-06T10:00:00+02:00", "2031-05-06T08:00:00Z"),
        ("2031-05-06 10:00 UTC", "2031-05-06T10:00:00Z"),
        ("2031-05-06 10:00 PST", "2031-05-06"),
        ("2031-05-06T10:XX:00Z", "2031-05-06"),
        ("2031-13-06", None),
    ],
)
def test_a_moment_is_as_exact_as_its_text(text, moment):
    assert moments.moment(text) == moment
