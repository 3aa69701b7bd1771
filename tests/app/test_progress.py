from pathlib import Path

import pytest

from batonlog.app.questions import auditing, querying
from batonlog.app.upkeep import exporting

WORK = {
    "sql": lambda workspace, progress: querying.sql(workspace, "from runs", progress=progress),
    "stats": lambda workspace, progress: querying.stats(workspace, progress=progress),
    "export": lambda workspace, progress: exporting.export(workspace, Path("out"), "parquet", progress=progress),
    "audit": lambda workspace, progress: auditing.audit(workspace, progress=progress),
}


@pytest.mark.parametrize("name", WORK)
def test_long_reads_tell_their_progress_up_to_the_end(baton, workspace, name):
    baton.script("run start a\nrun start b")
    steps = []
    WORK[name](workspace, lambda *step: steps.append(step))
    assert len(steps) > 1
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1]
