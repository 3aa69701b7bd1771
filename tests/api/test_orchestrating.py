import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import batonlog
from tests.shared import REPOSITORY
from tests.shell import git

PLAN = """
[[phases]]
id = 1
tasks = [{id = "a", items = ["x", "y"]}, {id = "b"}]

[[phases]]
id = 2
tasks = [{id = "c", needs = ["a"]}]
"""


@pytest.fixture
def log():
    with batonlog.Log() as opened:
        yield opened


@pytest.fixture
def run(log):
    Path("plan.toml").write_text(PLAN)
    return log.run("r", plan=Path("plan.toml"))


def python(code):
    return [sys.executable, "-c", code]


def standing(log, name):
    task = next(task for task in log.status("r").tasks if task.task == name)
    return task.status, task.attempt


def test_a_phase_must_close_before_the_next_is_ready(run):
    assert run.ready() == ["a", "b"]
    with pytest.raises(batonlog.Refused, match=r"a is pending.*give `waive` and `reason`"):
        run.close_phase(1)
    while task := run.claim():
        task.finish(force="enough")
    assert run.ready() == []
    assert run.close_phase(1).closed
    assert run.close_phase("01").closed
    assert run.ready() == ["c"]


def test_an_open_run_keeps_its_plan_and_says_so_of_another(log, run, caplog):
    assert log.run("r", plan="plan.toml").id == "r"
    assert not [message for message in caplog.messages if "plan" in message.replace(str(Path.cwd()), "")]
    Path("other.toml").write_text(PLAN.replace('"b"', '"d"'))
    assert log.run("r", plan="other.toml").ready() == ["a", "b"]
    assert "without the run plan other.toml" in caplog.text


@pytest.mark.usefixtures("backend")
def test_no_two_workers_claim_one_task():
    Path("plan.toml").write_text("".join(f'[[tasks]]\nid = "t{number}"\n' for number in range(40)))

    def claim_all(_):
        with batonlog.Log() as log:
            return [task.id for task in iter(log.run("r", plan="plan.toml").claim, None)]

    with ThreadPoolExecutor(4) as pool:
        claimed = [task for tasks in pool.map(claim_all, range(4)) for task in tasks]
    assert sorted(claimed) == sorted(f"t{number}" for number in range(40))


def test_a_failed_task_is_claimed_only_on_request_and_after_the_untried(log, run):
    run.claim().fail("no luck")
    assert run.claim(retry=True).id == "b"
    assert run.claim() is None
    assert run.claim(retry=True).id == "a"
    assert standing(log, "a") == ("in_progress", 2)


@pytest.mark.parametrize("take_up", [lambda run: run.claim(), lambda run: run.task("a")], ids=["claimed", "named"])
def test_a_task_that_is_taken_over_keeps_its_items_and_refuses_its_old_worker(log, run, take_up):
    old = take_up(run)
    old.complete_batch("x")
    new = run.task("a", take_over=True)
    assert list(new.batches()) == [["y"]]
    with pytest.raises(batonlog.Refused, match="attempt 1 of a is over"), old:
        old.complete_batch("y")
    with pytest.raises(RuntimeError), old:
        raise RuntimeError
    assert standing(log, "a") == ("in_progress", 2)
    with new:
        new.complete_batch("y")
    assert standing(log, "a") == ("completed", 2)


def test_a_task_that_was_named_may_be_used_in_its_next_attempt(run):
    first = run.task("a")
    first.fail("no luck")
    run.task("a")
    first.complete_batch(["x", "y"])
    assert first.finish().attempt == 2


@pytest.mark.parametrize("loser", [0, 1], ids=["who started it", "who joined it"])
def test_the_loser_of_a_shared_task_does_not_fail_it(log, run, loser):
    workers = [run.task("a"), run.task("a")]
    with workers[1 - loser] as winner:
        winner.complete_batch("x")
        with pytest.raises(batonlog.Refused, match="already completed x"), workers[loser] as task:
            task.complete_batch("x")
        winner.complete_batch("y")
    assert standing(log, "a") == ("completed", 1)


def test_a_refusal_fails_a_task_that_nobody_shares(log, run):
    task = run.claim()
    task.complete_batch("x")
    with pytest.raises(batonlog.Refused), task:
        task.complete_batch("x")
    assert standing(log, "a") == ("failed", 1)


def test_a_completed_task_is_done_again_only_on_request(run):
    with run.task("a") as task:
        task.complete_batch(["x", "y"])
    assert list(run.task("a").batches()) == []
    assert list(run.task("a", again=True).batches()) == [["x", "y"]]
    assert run.task("a", again=True).finish(force="enough").attempt == 2


def test_a_gate_that_is_run_is_witnessed_and_its_output_passes_through(run, capfd):
    task = run.task("b")
    failed = task.run_gate("tests", python("print('boom'); raise SystemExit(3)"), key="k")
    assert (failed.status, failed.evidence, failed.exit_status) == ("FAIL", "witnessed", 3)
    assert task.run_gate("tests", python("print('boom'); raise SystemExit(3)"), key="k") == failed
    assert capfd.readouterr().out == "boom\n"
    assert task.run_gate("tests", "git --version").status == task.finish().verdict == "PASS"


def test_a_gates_report_and_its_timeout_count(run):
    task = run.task("b")
    report = '<testsuite><testcase name="adds"><failure/></testcase></testsuite>'
    read = task.run_gate("tests", python(f"open('j.xml', 'w').write({report!r})"), reports=Path("j.xml"))
    assert (read.status, read.exit_status, [check.name for check in read.checks]) == ("FAIL", 0, ["adds"])
    assert (read.counts.passed, read.counts.failed, read.counts.skipped) == (0, 1, 0)
    assert task.run_gate("slow", python("import time; time.sleep(60)"), timeout=0.1).exit_status == 124


@pytest.mark.parametrize("command", ["pytest | tail", "a && b", "echo 'open", []])
def test_a_command_that_cannot_be_run_as_it_is_meant_is_bad_input(run, command):
    with pytest.raises(batonlog.BadInput, match="command"):
        run.task("b").run_gate("tests", command)


def test_a_signal_during_a_gate_is_recorded_and_then_reaches_the_program(log):
    stop = "import os, time; os.kill(os.getppid(), 15); time.sleep(60)"
    program = f"import batonlog; batonlog.Log().run('r').task('t').run_gate('g', {python(stop)}); print('went on')"
    done = subprocess.run(python(program), capture_output=True)
    assert (done.returncode, done.stdout) == (-signal.SIGTERM, b"")
    assert log.status("r").tasks[0].gates == {"g": "FAIL"}


def test_a_completed_task_runs_nothing_and_gives_the_results_that_it_had(run):
    with run.task("b") as task:
        assert task.gate("tests", score=90).status == "WARN"
        task.gate("lint", status="FAIL")
        task.waive("lint", "old code")
    task = run.task("b")
    assert task.run_gate("tests", python("open('ran', 'w')")).score == 90
    assert [task.gate(gate, status="PASS").status for gate in ("lint", "other")] == ["WARN", "SKIPPED"]
    assert task.finish().verdict == "WARN"
    assert not Path("ran").exists()


def test_files_come_from_git_and_reach_the_next_tasks_brief(repository, log, run):
    git("add", ".")
    git("commit", "-m", "Plan")
    with run.task("a") as task:
        task.complete_batch(["x", "y"])
        Path("new.py").touch()
        task.files(from_git=True)
        task.handoff("Mind the cache")
    run.close_phase(1, waive="tasks", reason="b can wait")
    brief = run.task("c").brief()
    assert [(file.path, file.change) for file in brief.files] == [("new.py", "created")]
    assert "> Mind the cache" in brief.prompt()


def test_a_conflict_holds_up_its_phase_until_it_is_resolved(run):
    for task in [run.claim(), run.claim()]:
        task.files(modified="shared.py")
        task.finish(force="enough")
    assert [(conflict.file, conflict.status) for conflict in run.conflicts()] == [("shared.py", "open")]
    with pytest.raises(batonlog.Refused, match=r"shared\.py is open"):
        run.close_phase(1)
    run.resolve_conflict("shared.py", "b rebased on a")
    assert run.close_phase(1).conflicts[0].resolution == "b rebased on a"


@pytest.mark.slow
def test_the_example_survives_its_workers_death(tmp_path):
    example = REPOSITORY / "examples/orchestrator/orchestrate.py"
    printed = subprocess.run([sys.executable, example, tmp_path], capture_output=True, text=True, check=True).stdout
    assert "fish: its worker died with 2 of 4 done" in printed
    assert printed.count("fish: indexed carp and eel") == printed.count("fish: indexed pike and trout") == 1
    assert "Run library is finished: PASS. 4 tasks: 4 completed." in printed
    assert len((tmp_path / "catalog.txt").read_text().split()) == 12
