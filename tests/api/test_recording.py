import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import batonlog

NAMES = list("abcde")


def nightly(worked, crash_at=None):
    with batonlog.Log() as log, log.run("nightly") as run:
        with run.task("first", items=["x"]) as task:
            for batch in task.batches():
                worked.append(batch)
                task.complete_batch(batch)
            task.gate("tests", status="PASS")
        with run.task("second", phase=5, items=NAMES) as task:
            for batch in task.batches(2):
                if crash_at in batch:
                    raise RuntimeError("out of memory")
                worked.append(batch)
                task.complete_batch(batch)
            task.handoff("Done", next_steps=["Ship it"])
        return run.id


@pytest.mark.usefixtures("backend")
def test_after_a_failure_the_same_script_picks_up_at_the_first_unfinished_batch(baton):
    worked = []
    with pytest.raises(RuntimeError):
        nightly(worked, crash_at="c")
    failed = baton.json("status")["tasks"][0]
    assert (failed["status"], failed["reason"]) == ("failed", "RuntimeError: out of memory")
    assert nightly(worked) == "nightly"
    assert worked == [["x"], ["a", "b"], ["c", "d"], ["e"]]
    assert len(baton.json("log --type gate")) == 1


def test_a_finished_run_is_followed_by_the_next_of_its_series():
    assert [nightly([]) for _ in range(3)] == ["nightly", "nightly-2", "nightly-3"]


def test_without_with_a_run_stays_open():
    with batonlog.Log() as log:
        assert log.run("nightly").id == log.run("nightly").id


def test_leaving_a_task_with_open_items_is_refused():
    with (
        batonlog.Log() as log,
        pytest.raises(batonlog.Refused, match="item b is open"),
        log.run().task("t", items=["a", "b"]) as task,
    ):
        task.complete_batch("a")


@pytest.mark.usefixtures("backend")
def test_every_kind_of_record_reaches_the_log(baton, tmp_path):
    with batonlog.Log(tmp_path / "store", actor="robot") as log, log.run("r").task("t") as task:
        task.complete_batch([{"name": "a", "token_score": 90, "_type_": "odd"}])
        task.gate("tests", passed=["one"], failed="two")
        task.waive("tests", "flaky")
        task.note("Use one file", kind="decision")
        task.files(created=Path("src/new.py"))
        task.metrics({"coverage": 81.5})
        task.block("no database")
        assert not task.completed
    events = baton.json("log --since 3 --store", tmp_path / "store")
    assert {event["actor"] for event in events} == {"robot"}
    assert events[0]["data"]["items"][0]["details"] == {"_type_": "odd"}
    assert [check["name"] for check in events[1]["data"]["checks"]] == ["one", "two"]
    assert [event["data"] for event in events[4:6]] == [{"created": ["src/new.py"]}, {"metrics": {"coverage": 81.5}}]
    assert events[-1]["data"]["status"] == "blocked"


def test_a_gate_read_from_a_report_is_evidence_that_a_claim_cannot_improve():
    Path("junit.xml").write_text('<testsuite><testcase name="adds"><failure/></testcase></testsuite>')
    with batonlog.Log() as log:
        task = log.run().task("t")
        task.gate("tests", status="PASS", reports=Path("junit.xml"))
        task.gate("visual", matches=[99], aborted=True)
        with pytest.raises(batonlog.BadInput, match=r"lost\.xml"):
            task.gate("lint", reports=["lost.xml"])
        assert log.sql("select gate, status, evidence from gates order by position") == [
            {"gate": "tests", "status": "FAIL", "evidence": "parsed"},
            {"gate": "visual", "status": "WARN", "evidence": "claimed"},
        ]


def test_bad_input_leaves_the_log_usable():
    with batonlog.Log() as log:
        task = log.run().task("t")
        with pytest.raises(batonlog.BadInput, match="score"):
            task.gate("g", score=float("nan"))
        task.gate("g", score=99)
        assert log.sql("select gate, count(*) as n from gates group by all") == [{"gate": "g", "n": 1}]


@pytest.mark.usefixtures("backend")
def test_threads_can_share_a_log(baton):
    with batonlog.Log() as log, ThreadPoolExecutor(8) as pool:
        task = log.run().task("t")
        list(pool.map(lambda number: task.complete_batch([f"item {number}"]), range(200)))
    assert baton.json("status")["tasks"][0]["done"] == 200


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_go_on_with_its_parents_log(baton):
    with batonlog.Log() as log:
        task = log.run().task("t")
        if (child := os.fork()) == 0:
            try:
                task.complete_batch(["child"])
            finally:
                os._exit(0)
        task.complete_batch(["parent"])
        os.waitpid(child, 0)
    assert baton.json("status")["tasks"][0]["done"] == 2


def test_every_public_name_is_documented():
    classes = [getattr(batonlog, name) for name in batonlog.__all__]
    members = [
        member for cls in classes for name, member in vars(cls).items() if name[0] != "_" and name != "exit_status"
    ]
    assert [thing for thing in (*classes, *members) if not thing.__doc__] == []
