"""Whatever is done, the files kept up write by write are those that the events alone give."""

import random
import shlex
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from batonlog.api.writer import Writer
from batonlog.app.checkpoint_files.refreshing import CheckpointFiles
from batonlog.cli.main import batonlog
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import BatchCompleted, Fact
from batonlog.domain.targets import Target
from batonlog.projections.checkpoints import item_lists
from tests.checkpoint_files import COMPLIANCE, derived, kept, read, write
from tests.logs import other_store


def any_command(choose, head):
    agent, rival = choose(["001", "002", "003"]), choose(["001", "002", "003"])
    checker, phase, file = choose(["check", "check", "recheck"]), choose("223"), choose(["a.py", "b.py"])
    task = choose([agent, agent, checker, "plain"])
    usual = [
        f"task start {agent} --profile agent --phase {phase}",
        f"task start {checker} --profile compliance --set file_key={choose('xy')}",
        f"task finish {task} --force now --modified {file} --notes done",
        f"task finish {agent} --created {file}",
    ]
    return choose(
        [
            *usual * 3,
            f"task add {task} --phase {phase} --needs {rival}",
            f"task add {agent} --set agent_id=00{choose('1234')}",
            f"task add {task} --profile {choose(['agent', 'compliance'])} --phase {phase}",
            f"task start plain --phase {phase}",
            f"task fail {task} --reason broken --modified {file}",
            f"task block {task} --reason waiting",
            f"batch {choose('abc')} --task {task}",
            f"gate record {choose(['accessibility', 'tests'])} --{choose(['passed', 'failed'])} x --task {task}",
            f"gate waive accessibility --reason later --task {checker}",
            f"conflict declare {file} --with {rival} --task {agent}",
            f"conflict resolve {file} --strategy merge",
            f"phase close {phase} --waive tasks --waive gates --waive conflicts --reason late",
            f"retract {choose(range(max(head - 6, 1), head + 2))} --reason mistaken",
            f"retract {choose(range(1, head + 2))} --reason mistaken",
            choose(["cleanup --older-than 0s", "cleanup --older-than 0s --unfinished", "run finish --abandon enough"]),
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_incremental_files_equal_rebuilt_ones(journal, tmp_path, seed):
    chance, done = random.Random(seed), []
    for step in range(70):
        head = journal.store.head().position if journal.exists else 0
        line = any_command(chance.choice, head)
        if seed % 2 and not line.startswith(("retract", "cleanup")):
            line += f" --run r{chance.randrange(1 + step // 25)}"
        if chance.random() < 0.05:
            shutil.rmtree(".batonlog/cache", ignore_errors=True)
        if CliRunner().invoke(batonlog, shlex.split(line), catch_exceptions=False).exit_code == 0 and journal.exists:
            done.append(line)
            CheckpointFiles(journal).write_to(out := tmp_path / str(step), run=None, at=None)
            assert derived() == derived(out), "\n".join(done)
    assert len(done) > 15
    assert kept() == []
    assert not Path(".batonlog/cache/stale").exists()


AGENTS, ITEMS = ["001", "002", "003", "004"], [f"c{number}" for number in range(40)]


def any_call(choose, writer, head):
    """(the task that it is about, the call)."""
    agent, file, item = choose(AGENTS), choose(["a.py", "b.py"]), choose(ITEMS)
    mine, checker = writer(agent), writer("check")
    scored = [{"name": choose(ITEMS), choose(["score", "token_score"]): choose([95, 95.0, 80.5, 1e-5])}, choose(ITEMS)]
    usual = [
        ("check", lambda: checker.complete_batch(scored)),
        (agent, lambda: mine.record_files(modified=[file])),
        (agent, lambda: mine.start_task({"profile": "agent", "phase": choose("223")})),
    ]
    return choose(
        [
            *usual * 3,
            *[("check", lambda: checker.complete_batch(read(COMPLIANCE)["pending_components"][:2]))] * 3,
            ("check", lambda: checker.add_task({"more_items": [f"d{head}"]})),
            ("check", lambda: checker.record_gate(gate="visual", item=item, score=choose([70, 99]))),
            ("check", lambda: checker.waive_gate(gate="visual", item=item, reason="later")),
            ("check", lambda: checker.end_task("failed", reason="broken")),
            *[("check", lambda: checker.start_task({}))] * 3,
            (agent, lambda: mine.note("busy", "note")),
            (agent, lambda: mine.end_task("completed")),
            (agent, lambda: mine.add_task({"settings": {"agent_id": f"{choose('12')}{agent[1:]}"}})),
            (agent, lambda: mine.add_task({"settings": {"parent": choose(AGENTS)}})),
            (agent, lambda: mine.declare_conflict(file, [choose(AGENTS)])),
            (None, lambda: writer(None).resolve_conflict(file, choose(["merge", "redo"]))),
            (None, lambda: writer(None).retract(choose(range(max(head - 6, 4), head + 2)), "mistaken")),
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_two_lasting_writers_agree_with_rebuild_and_lose_no_edit(journal, tmp_path, monkeypatch, seed):
    """Each holds its state from write to write, and so can build on what it rendered before."""
    chance, edits = random.Random(seed), []
    with other_store(None) as other:
        Writer(journal, Target("r", "check")).start_task({"profile": "compliance", "items": ITEMS})
        for step in range(120):
            through = chance.choice([journal, journal, journal, other])
            writer = partial(lambda journal, task: Writer(journal, Target("r", task)), through)
            task, call = any_call(chance.choice, writer, journal.store.head().position)
            is_edited = task == "check" and chance.random() < 0.2
            if is_edited:
                edits.append(Path(COMPLIANCE).read_bytes().replace(b'"2.0"', b'"%3d"' % step))
                write(COMPLIANCE, edits[-1])
            with suppress(BadInput, Refused):
                call()
            if is_edited:  # The call may have recorded nothing.
                writer("check").note("edited", "note")
            with monkeypatch.context() as afresh:
                afresh.setattr(item_lists, "_last", None)
                CheckpointFiles(journal).write_to(out := tmp_path / str(step), run=None, at=None)
            assert derived() == derived(out), step
    assert journal.store.head().position > 50
    assert kept() == sorted(edits)


def test_a_lasting_writer_shows_a_result_that_replaced_another(journal):
    """No command repeats an item, but an import can."""
    Writer(journal, Target("r", "check")).start_task({"profile": "compliance", "items": ITEMS})
    for status in ("PASS", "FAIL"):
        batch = BatchCompleted.parse({"items": [{"name": "c0", "status": status}]})
        with journal.writing() as transaction:
            transaction.append("r", Fact(batch, "check"), actor="tester")
        assert [each["status"] for each in read(COMPLIANCE)["partial_scores"]] == [status]
