import json
from datetime import date

import pytest

from batonlog import Log
from tests.projections.report.runs import a_year, failing_then_passing
from tests.transcripts import FAILING, ClaudeTranscript

MARCH = "--since 2025-03-01 --until 2025-03-22"
OF_MARCH = ["n-9", "n-10", "n-11", "n-12"]


def test_a_period_chooses_the_runs_with_work_in_it_and_its_last_day_counts(baton):
    a_year(baton)
    assert [run["run"] for run in baton.json(f"report {MARCH}")["runs"]] == OF_MARCH
    assert baton.json(f"audit {MARCH}") == [each for each in baton.json("audit") if each["run"] in OF_MARCH] != []
    assert [(gate["tries"], gate["failures"]) for gate in baton.json(f"stats {MARCH}")["gates"]] == [(4, 1)]
    assert baton.json(f"stats {MARCH} --run n-1")["gates"] == []
    baton(f"export {MARCH} --format cloudevents --out march.json")
    baton(f"export {MARCH} --out march.bundle")
    baton("import march.bundle --store other")
    assert [run["run"] for run in baton.json("run list --store other")] == OF_MARCH
    with open("march.json") as events:
        assert {event["run"] for event in json.load(events)} == set(OF_MARCH)
    with Log() as log:
        assert {each.run for each in log.audit(since=date(2025, 12, 1), until="2025-12-01")} == {"n-45"}


def test_stats_count_only_the_tries_of_a_long_run_that_fell_in_the_period(baton):
    lines = (
        json.dumps({"type": "gate.evaluated", "run": "r", "occurred_at": when, "data": {"gate": "g", "status": status}})
        for when, status in (("2020-01-01T10:00:00Z", "FAIL"), ("2020-06-01", "PASS"))
    )
    baton("record -", stdin="\n".join(lines))
    assert [(gate["tries"], gate["failures"]) for gate in baton.json("stats --since 2020-06-01")["gates"]] == [(1, 0)]
    assert [row["occurred_precision"] for row in baton.json("sql 'from gates order by occurred_at'")] == [
        "time",
        "date",
    ]


def test_the_report_makes_plain_a_task_that_slowed_but_not_one_slow_night(baton):
    a_year(baton)
    review = baton.json("report --until 2025-12-31")
    assert [(each["name"], each["factor"]) for each in review["slower"]] == [("build", 2.5)]
    assert [(each["runs"], each["pass_rate"]) for each in review["over_time"]] == [(4, 0.75)] * 12
    text = baton("report --since 2025-01-01").stdout
    assert text.startswith("# Runs `since 2025-01-01`: 75% of 48 judged runs passed, 36 on claims alone")
    assert "Task build takes 2.5 times as long as at first: from 1m 40s to 4m 10s." in text


def test_a_pass_in_doubt_is_no_pass_and_totals_count_every_attempt(baton):
    failing_then_passing(baton)
    baton.script(
        "gate record lint --failed x --task api\ngate waive lint --task api --reason legacy --actor ann\nrun finish"
    )
    review = baton.json("report --since 1d")
    assert review["headline"] == "50% of 2 judged runs passed"
    assert review["metrics"] == [{"name": "cost", "total": 6, "tasks": 1, "attempts": 2}]
    assert [(each["run"], each["by"], each["reason"]) for each in review["exceptions"]] == [("n-2", "ann", "legacy")]
    assert baton.json("sql 'select value from metrics'") == [{"value": 1}]
    assert baton.json("sql 'select count(occurred_at) as n from waivers'") == [{"n": 1}]


def test_a_value_that_is_corrected_within_an_attempt_counts_once(baton):
    with Log() as log:
        log.run("r").task("t").metrics({"cost": 2})
    baton.script("task fail --reason x --metric cost=5\ntask start t\ntask finish --metric cost=1")
    assert baton.json("sql 'select total, attempts from metric_totals'") == [{"total": 6, "attempts": 2}]
    assert "cost = 6 over 2 attempts (5 + 1)" in baton("report").stdout


def test_flaky_gates_are_those_with_both_outcomes_on_the_same_code(baton, repository, tmp_path):
    flip = ("sh", "-c", f"test -e {tmp_path}/once || ! touch {tmp_path}/once")
    baton("gate run e2e --", *flip, exits=1)
    baton("gate run e2e --", *flip)
    baton.script("gate record lint --failed a\ngate record lint --passed a")
    gates = baton.json("report --since 1h")["gates"]
    assert [(gate["gate"], gate["flaky"], gate["passed_on_retry"]) for gate in gates] == [("e2e", 1, 1), ("lint", 0, 1)]


def test_an_empty_period_says_so(baton):
    baton("note hello")
    assert "nothing is audited" in baton("audit --until 2000-01-01").stderr
    assert "No runs" in baton("report --until 2000-01-01 --format html").stdout
    assert baton.json("export --until 2000-01-01 --out none.duckdb")["events"] == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit --since soon", "since: 'soon' is not a time"),
        ("stats --until 2025-13-01", "until: '2025-13-01' is not a time"),
        ("export --since 1d --until 2d --out x", "ends (2d) before it begins (1d)"),
        ("report latest --since 1d", "of one run or of a period"),
    ],
)
def test_a_bad_period_is_named(baton, line, message):
    baton("note hello")
    assert message in baton.error(line)


def test_sessions_show_their_claims_and_tokens_in_a_period_and_on_their_task_s_page(baton):
    written = ClaudeTranscript().run("pytest", FAILING, 1).say("All tests pass.")
    baton("import", written.save("session.jsonl"))
    review = baton.json("report --since 2026-03-02 --until 2026-03-02")
    assert [(each["agent"], each["output_tokens"]) for each in review["tokens"]] == [
        ("claude-code", 20 * written.messages)
    ]
    assert "All tests pass." in baton("report --until 2026-03-02").stdout.partition("## Claims that did not hold")[2]
    assert baton.json("report --since 2026-03-03")["tokens"] == []
    page = baton("report --format html").stdout.partition('id="task-main"')[2]
    assert "contradicted</span> <div><p>“All tests pass.”" in page
    assert f'"Output">{20 * written.messages} <' in page
