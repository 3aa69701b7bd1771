import pytest

from batonlog.projections.report import phrases
from tests.projections.report.runs import column, with_every_section


def test_a_gate_shows_its_last_result_with_its_evidence_and_tries(baton):
    baton.script("""
        task start a --gate lint --gate tests --gate docs
        gate record lint --failed spacing
        gate record lint --passed spacing
        gate record tests --failed login --passed logout
    """)
    report = baton.json("report")
    assert [(gate["gate"], gate["status"], gate["evidence"]) for gate in report["gates"]] == [
        ("tests", "FAIL", "claimed"),
        ("docs", "SKIPPED", None),
        ("lint", "PASS", "claimed"),
    ]
    assert column(baton, "Gates", "Tries") == ["1", "", "2"]
    assert [issue["issue"] for issue in report["issues"]] == ["login"]


def test_tasks_that_share_an_item_s_name_keep_their_own_issues(baton):
    for task in "ab":
        baton.script(f"task start {task}\ngate record lint --item cart --failed spacing\ntask finish")
    assert [(issue["task"], issue["item"]) for issue in baton.json("report")["issues"]] == [
        ("a", "cart"),
        ("b", "cart"),
    ]


def test_a_waiver_shows_with_its_reason(baton):
    baton.script("task start a\ngate record tests --failed login\ngate waive tests --reason 'Known to flake'")
    assert "Waived: Known to flake" in baton("report").stdout


def test_a_retracted_note_is_left_out_and_the_latest_comes_first(baton):
    baton.script("task start a\nnote first\nnote second\nnote third")
    baton(f"retract {baton.json('log')[-2]['position']} --reason wrong")
    assert [note["text"] for note in baton.json("report")["notes"]] == ["third", "first"]


def test_a_file_is_hot_when_several_tasks_changed_it(baton):
    baton.script("task start a\ntask finish --created x --created y\ntask start b\ntask finish --modified x")
    assert column(baton, "Hot files", "File") + column(baton, "Hot files", "Tasks") == ["`x`", "2"]


def test_the_trend_holds_the_earlier_runs_of_the_same_work(baton):
    for run, task, score in (("one", "a", 90), ("other", "z", 10), ("two", "a", 96), ("three", "a", 99)):
        baton.script(f"run start {run}\ntask start {task}\ngate record g --score {score}\ntask finish\nrun finish")
    assert column(baton, "Trend", "Run", "two") == ["`one`", "`two`"]
    assert column(baton, "Trend", "Score", "two") == ["90", "96"]
    assert column(baton, "Trend", "Run", "one") == []


def test_a_compliance_run_shows_six_scores_and_its_settings(baton):
    with_every_section(baton)
    page = " ".join(baton("report").stdout.split())
    assert "| Component | Status | Score | Structure | Token | Asset | A11y | Responsive | Visual |" in page
    assert "| Card | WARN | 91.3 | 100 | 90 | 80 | 100 | 67 | 96 |" in page
    assert "| `pass_score_threshold` | 95 |" in page


def test_a_stated_score_keeps_the_computed_one_beside_it(baton):
    baton("task start check --profile compliance")
    baton("batch --results -", stdin='[{"name": "Card", "score": 99, "token_score": 90}]')
    assert "99 (its parts give 90)" in baton("report").stdout


@pytest.mark.parametrize(
    ("milliseconds", "words"),
    [(0, "0ms"), (999.7, "1s"), (1250, "1.2s"), (59_990, "1m"), (150_000, "2m 30s"), (3_599_900, "1h"), (9e7, "25h")],
)
def test_a_length_is_given_in_two_units_at_most(milliseconds, words):
    assert phrases.length(milliseconds) == words


@pytest.mark.parametrize(
    ("first", "last", "words"),
    [
        ("2026-03-01", "2026-03-01T10:00:00Z", "2026-03-01"),
        ("2026-03-01T09:00:00.5Z", "2026-03-01T10:00:00Z", "2026-03-01 09:00:00 to 10:00:00"),
        ("2026-03-01T09:00:00Z", "2026-03-02", "2026-03-01 to 2026-03-02"),
        (None, None, ""),
    ],
)
def test_a_period_is_no_more_exact_than_its_ends(first, last, words):
    assert phrases.period(first, last).text == words
