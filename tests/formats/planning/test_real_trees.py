import csv
from functools import cache

import pytest

from batonlog.domain.events import FilesChanged, HandoffRecorded, NoteRecorded, TaskStatusChanged
from batonlog.formats.planning import read_tree, wanted
from batonlog.formats.reading import Reading
from batonlog.formats.text import read_text
from tests.formats.planning.trees import events
from tests.shared import CORPUS, needs_shared

pytestmark = needs_shared


@cache
def readings(folder):
    root = CORPUS / folder
    paths = [path.relative_to(root).as_posix() for path in root.rglob("*")]
    results = read_tree({path: read_text(root / path) for path in paths if wanted(path)})
    assert [result for result in results if not isinstance(result, Reading)] == []
    return {result.path: result for result in results}


def expected(table):
    with (CORPUS / "expected" / table).open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    return [(row, readings(f"planning/{row['tree']}")[row["source"]]) for row in rows]


@pytest.mark.slow
def test_every_summary_is_exactly_one_task():
    rows = expected("summaries.tsv")
    trees = {row["tree"] for row, _ in rows}
    read = [one for tree in trees for one in readings(f"planning/{tree}").values() if one.format == "planning-summary"]
    assert len({(row["tree"], reading.task) for row, reading in rows}) == len(rows) == len(read)


def test_durations_agree():
    wrong = [
        (row["source"], row["duration_ms"], found)
        for row, reading in expected("summaries.tsv")
        if row["duration_ms"]
        and (found := events(reading, TaskStatusChanged)[0].duration_ms) != int(row["duration_ms"])
    ]
    assert wrong == []


def test_no_decision_is_lost():
    short = [
        row["source"]
        for row, reading in expected("summaries.tsv")
        if sum(note.kind == "decision" for note in events(reading, NoteRecorded)) < int(row["decisions_at_least"] or 0)
    ]
    assert short == []


@pytest.mark.parametrize("change", ["created", "modified"])
def test_no_file_is_lost(change):
    lost = [
        (row["source"], path)
        for row, reading in expected("summaries.tsv")
        for path in row[change].split()
        if not any(path in getattr(files, change) for files in events(reading, FilesChanged))
    ]
    assert lost == []


def test_verifications_agree():
    rows = [(row, reading) for row, reading in expected("verifications.tsv") if row["status"]]
    assert [reading.facts[0].event.status for _, reading in rows] == [row["status"] for row, _ in rows]


def test_handoffs_find_their_task_after_its_folder_was_archived():
    paused = [one for one in readings("planning/android-audio-balance").values() if one.format == "planning-handoff"]
    assert [reading.task for reading in paused] == ["04-gain-offset/04-02"] * 2
    assert [len(events(reading, HandoffRecorded)[0].done_steps) for reading in paused] == [6, 5]
