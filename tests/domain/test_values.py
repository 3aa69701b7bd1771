from pathlib import Path

import pytest

from batonlog.domain import scoring, times
from batonlog.domain.errors import BadInput
from batonlog.domain.events import MetricsRecorded, NoteRecorded, TaskDeclared
from batonlog.domain.paths import relative_path, stays_inside
from batonlog.domain.policy import Policy
from batonlog.domain.results import PARTS, ItemResult
from batonlog.domain.wording import natural_order, plain_phase


def test_phases_sort_as_people_mean_them():
    phases = ["2", "03.2.1", "5", "5a", "08", "12", "12.1", "12.2", "12.10", "12A", "quick"]
    assert sorted(phases[5:] + phases[:5], key=natural_order) == phases
    assert [plain_phase(phase) for phase in ("06", "03.2.1", "12.10", "0", "100")] == [
        "6",
        "3.2.1",
        "12.10",
        "0",
        "100",
    ]


@pytest.mark.parametrize(
    ("parts", "stated", "judged"),
    [
        ((100, 95, 100, 100, 100, 98), None, (98.3, 98.3, "PASS")),
        ((100, 90, 100, 100, 67, 92), 91.5, (91.5, 92.9, "WARN")),
        ((100, 100, 100, 100, 90, 100), None, (99, 99, "WARN")),
        ((100, 100, 100, 99, 100, 100), None, (99.8, 99.8, "FAIL")),
        ((100, 90), None, (94, 94, "WARN")),
    ],
)
def test_an_items_score_is_weighted_over_the_parts_present(parts, stated, judged):
    item = scoring.judge_item(
        ItemResult(name="x", score=stated, scores=dict(zip(PARTS, parts, strict=False))), Policy()
    )
    assert (item.score, item.computed_score, item.status) == judged


def test_a_half_rounds_up():
    assert [scoring.rounded(score) for score in (0.25, 0.35, 94.95)] == [0.3, 0.4, 95]


@pytest.mark.parametrize(
    "path", [r"C:\work\app\src\a.py", "c:/work/app/src/a.py", "/c/work/app/src/a.py", "./src/x/../a.py"]
)
def test_a_path_has_one_name_however_it_is_spelled(path):
    assert relative_path(path, "C:/work/app") == "src/a.py"


def test_a_path_outside_the_root_stays_whole():
    assert relative_path("/work/application/a.py", "/work/app") == "/work/application/a.py"
    assert [path for path in ("a/b", "a/../../b", "/a", "C:a", r"..\a", ".") if stays_inside(path)] == ["a/b"]


def test_moments_are_utc_and_a_date_stays_a_date():
    assert times.moment("2026-02-05T14:32:15.123456789+02:00") == "2026-02-05T12:32:15.123456Z"
    assert times.moment("2026-02-05") == "2026-02-05"
    assert times.milliseconds_between("2026-02-05", "2026-02-06T00:00:00Z") is None


@pytest.mark.parametrize("value", [Path("a"), {1}, float("nan"), 2**63, "\ud800", {1: 2}])
def test_a_value_that_json_cannot_hold_is_refused_by_field(value):
    with pytest.raises(BadInput, match=r"settings\.odd"):
        TaskDeclared.parse({"settings": {"odd": value}})
    with pytest.raises(BadInput, match=r"metrics\.odd"):
        MetricsRecorded.parse({"metrics": {"odd": value}})


def test_text_must_be_unicode():
    with pytest.raises(BadInput, match=r"^text"):
        NoteRecorded.parse({"text": "a\udc80"})


def test_nesting_has_a_limit():
    value = []
    for _ in range(5000):
        value = [value]
    with pytest.raises(BadInput, match="64 levels"):
        TaskDeclared.parse({"settings": {"deep": value}})
