"""Views that caught up step by step, views made from nothing, and the fold all say the same."""

import random
import shutil
from collections import Counter
from contextlib import suppress

import pytest

from batonlog.app.questions.querying import with_views
from batonlog.domain import commands as c
from batonlog.domain import events as e
from batonlog.domain.conflicts import conflicts_in
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.results import Check, GateReport, ItemResult
from batonlog.domain.targets import Target
from batonlog.journal import histories, writing
from batonlog.projections.analytics import catalog
from batonlog.projections.analytics.engine import connect

GATES = ("accessibility", "responsive", "visual")


def any_command(pick):
    status, item = pick(["PASS", "WARN", "FAIL"]), pick("abcd")
    declared = e.TaskDeclared(phase=pick("12"), gates=GATES, settings={"fail_fast": True})
    gate = c.RecordGate(GateReport(gate=pick(GATES), status=status, item=pick([None, None, item])))
    return pick(
        [
            *[c.StartTask(declared), gate] * 4,
            *[c.CompleteBatch((ItemResult(name=item, status=status, score=pick([50, 99.5])),))] * 2,
            c.DeclareTask(declared),
            c.FinishTask(force="enough"),
            c.StopTask(pick(["failed", "blocked"]), "stuck"),
            c.RecordGate(GateReport(gate="review", status=status, phase=pick("12"))),
            c.RecordGate(GateReport(gate="tests", checks=(Check(name=item, outcome="failed"),))),
            c.WaiveGate(e.GateWaived(gate=pick(GATES), reason="known")),
            *[c.Record(e.FilesChanged(**{pick(["created", "modified", "deleted"]): (pick("xy"),)}))] * 2,
            c.Record(e.MetricsRecorded(metrics={pick("mn"): pick([1, 2.5])})),
            c.Record(e.NoteRecorded(kind="decision", text=item)),
        ]
    )


def read(journal, names=catalog.NAMES):
    def fetch(views):
        with connect() as connection:
            found = {}
            for name, query in views.queries.items():
                columns = [column.name for column in catalog.view(name).columns]
                rows = connection.execute(f"FROM ({query}) ORDER BY ALL").fetchall()
                found[name] = [dict(zip(columns, row, strict=True)) for row in rows]
            return found

    return with_views(journal, names, fetch)


def folded(history):
    """By view and columns, the rows that the fold stands for."""
    run, tasks = history.run, history.run.tasks.values()
    holders = [*((t.id, t.phase, t.gates) for t in tasks), *((None, name, p.gates) for name, p in run.phases.items())]
    return {
        "events id hidden": [(entry.id, history.hidden.get(entry.id)) for entry in history.recorded],
        "runs status verdict score": [(run.status, run.verdict, run.score)],
        "tasks task phase status attempt verdict score done": [
            (t.id, t.phase, t.status, t.attempt, t.verdict, t.score, len(t.done)) for t in tasks
        ],
        "items task item status score": [
            (t.id, name, t.item_status(name), item.score) for t in tasks for name, item in t.done.items()
        ],
        "gates task phase gate item status waived": [
            (task, phase, gate, subject or None, standing.result.status, bool(standing.waiver))
            for task, phase, gates in holders
            for gate, subjects in gates.items()
            for subject, standing in subjects.items()
            if standing.result
        ],
        "files task path change": [(t.id, path, file.change) for t in tasks for path, file in t.files.items()],
        "metrics task name value": [(t.id, name, float(value)) for t in tasks for name, value in t.metrics.items()],
        "notes task text": [(t.id, text) for t in tasks for text in t.decisions],
        "conflicts task file": [(task, found.file) for found in conflicts_in(run) for task in found.tasks],
    }


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_incremental_views_agree_with_new_ones_and_with_the_fold(journal, folder, monkeypatch, seed):
    monkeypatch.setattr("batonlog.projections.analytics.catching_up.MOST_SMALL_SEGMENTS", 3)
    dice = random.Random(seed)
    for run in ("r1", "r2"):
        writing.execute(journal, Target(run), c.StartRun(e.RunStarted()))
    for step in range(160):
        with suppress(Refused, BadInput):
            if dice.random() < 0.05:
                writing.retract(journal, dice.randint(1, journal.store.head().position), "wrong")
            else:
                writing.execute(journal, Target(dice.choice(["r1", "r2"]), dice.choice("tu")), any_command(dice.choice))
        if step % 20 == 0:
            read(journal, dice.sample(catalog.NAMES, 7))

    incremental = read(journal)
    shutil.rmtree(folder)
    assert read(journal) == incremental
    assert any(row["retracted"] for row in incremental["events"])
    assert len(incremental["gates"]) > 10
    for history in histories.histories(journal):
        for heading, expected in folded(history).items():
            name, *columns = heading.split()
            rows = [row for row in incremental[name] if row["run"] == history.run_id and row.get("latest", True)]
            found = [tuple(row[column] for column in columns) for row in rows]
            assert Counter(found) == Counter(expected), heading
