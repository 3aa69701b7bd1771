"""Whatever is done, the files kept up write by write are those that the events alone give."""

import random
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from batonlog.app.checkpoint_files.refreshing import CheckpointFiles
from batonlog.cli.main import batonlog
from tests.checkpoint_files import derived, kept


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
