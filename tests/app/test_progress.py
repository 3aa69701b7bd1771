from pathlib import Path

import pytest

from batonlog.app.questions import auditing, querying
from batonlog.app.upkeep import exporting

WORK = {
    "sql": lambda journal: querying.sql(journal, "from runs"),
    "stats": lambda journal: querying.stats(journal),
    "export": lambda journal: exporting.export(journal, Path("out"), "parquet"),
    "audit": lambda journal: auditing.audit(journal),
}


@pytest.mark.parametrize("name", WORK)
def test_long_reads_tell_their_progress_up_to_the_end(baton, journal, name):
    baton.script("run start a\nrun start b")
    steps = []
    journal.progress = lambda *step: steps.append(step)
    WORK[name](journal)
    assert len(steps) > 1
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1]
