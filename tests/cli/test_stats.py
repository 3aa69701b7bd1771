import pytest


@pytest.fixture
def two_runs(baton):
    baton.script("""
        run start r1
        task start a --agent writer --phase 10
        gate record lint --status FAIL --duration-ms 100
        gate record lint --status SKIPPED --duration-ms 9000
        gate record lint --status PASS --duration-ms 300
        task fail --reason broken
        task start a
        task finish
        task start b --phase 2
        task finish
        run finish
        run start r2
        task start a --agent writer --phase 10
        gate record lint --status PASS --duration-ms 2000
    """)


def test_tries_are_counted_by_gate_agent_and_phase_and_skips_are_not(baton, two_runs):
    stats = baton.json("stats")
    tried = {"tries": 3, "failures": 1, "pass_rate": pytest.approx(2 / 3), "retries": 1}
    assert stats["gates"] == [{"gate": "lint", **tried, "p50_ms": 300, "p95_ms": 1830, "total_ms": 2400}]
    writer, nobody = stats["agents"]
    assert {key: writer[key] for key in tried} == tried
    assert (writer["agent"], writer["tasks"], writer["task_retries"]) == ("writer", 2, 1)
    assert [{"ms": writer["p50_ms"]}] == baton.json("sql", "select duration_ms ms from tasks where attempt = 2")
    assert (nobody["agent"], nobody["tries"], nobody["pass_rate"]) == (None, 0, None)
    assert [row["phase"] for row in stats["phases"]] == ["2", "10"]
    assert "lint\t3\t1\t67%\t1\t300 ms\t1.8 s\t2.4 s" in baton("stats").stdout


def test_one_run_can_be_named(baton, two_runs):
    assert [(row["tries"], row["pass_rate"]) for row in baton.json("stats --run previous")["gates"]] == [(2, 0.5)]
    assert "no run r3" in baton.error("stats --run r3")


def test_with_no_store_there_is_nothing_to_show(baton):
    assert baton.json("stats") == {"gates": [], "agents": [], "phases": []}
    assert "No tasks or gates" in baton("stats").stderr
