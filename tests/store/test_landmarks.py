"""The index by which `check` finds its events."""

import pytest

from batonlog.domain import events as e
from batonlog.store import landmarks
from batonlog.store.landmarks import Landmark

ON_TREE = e.GateEvaluated.parse({"gate": "tests", "status": "PASS", "evidence": "witnessed", "code": {"tree": "ab"}})
SEEN = e.GateEvaluated(gate="tests", status="FAIL", evidence="witnessed")
CLAIMED = e.GateEvaluated(gate="tests", status="PASS", evidence="claimed")
NOTE = e.NoteRecorded(text='A note may say "tree": or "reading":')


def append(journal, *events):
    with journal.writing() as transaction:
        for run, event in events:
            transaction.append(run, e.Fact(event, "main"), actor="tester")
    return journal.store


def positions(rows):
    return [row.position for row in rows]


def steps_of(store, question):
    """How many hundred instructions SQLite runs."""
    counted, connection = [], store.backend._connection._connection
    connection.set_progress_handler(lambda: counted.append(1), 100)
    question()
    connection.set_progress_handler(None, 0)
    return len(counted)


def test_each_kind_is_found_in_the_runs_that_are_named(backend, journal):
    reading = e.TaskStatusChanged(status="completed", reading={"branch": "main"})
    events = [("a", ON_TREE), ("a", SEEN), ("session-1", SEEN), ("a", CLAIMED), ("a", reading), ("a", NOTE)]
    store = append(journal, *events, ("b", ON_TREE), ("a", e.TaskStatusChanged(status="failed")))
    found = {kind.name: sorted(positions(landmarks.rows_in(store, ["a", "session-1"], [kind]))) for kind in Landmark}
    assert found == {
        "RESULT_ON_TREE": [1],
        "OTHER_RESULT": [2],
        "RESULT_WITHOUT_CODE": [3, 4],
        "READING": [5],
        "RETRACTION": [],
    }
    assert positions(landmarks.results_without_code(store, ["a", "session-1"], "tests", after=0)) == [4, 3]
    assert positions(landmarks.results_without_code(store, ["a", "session-1"], "tests", after=3)) == [4]
    assert positions(landmarks.results_without_code(store, ["a"], "test", after=0)) == []


@pytest.mark.parametrize("page", [2, 1000])
def test_runs_come_by_their_last_result(backend, journal, monkeypatch, page):
    monkeypatch.setattr(landmarks, "_PAGE", page)
    store = append(journal, *((run, ON_TREE) for run in "abcdbbbbba"))
    assert landmarks.latest_runs(store, Landmark.RESULT_ON_TREE, 3) == [(10, "a"), (9, "b"), (4, "d")]
    assert landmarks.latest_runs(store, Landmark.RESULT_ON_TREE, 9, besides=["a", "d"]) == [(9, "b"), (3, "c")]


def test_a_store_without_the_indexes_answers_alike_and_gets_them_from_its_next_writer(journal):
    store = append(journal, ("a", ON_TREE), *[("b", NOTE)] * 2000)
    questions = [
        lambda: landmarks.latest_runs(journal.store, Landmark.RESULT_ON_TREE, 50),
        lambda: list(journal.store.rows(types=[e.FindingAccepted.type])),
    ]
    for index in ("landmarks", "acceptances"):
        store.backend.execute(f"DROP INDEX {index}")
    assert [ask() for ask in questions] == [[(1, "a")], []]
    assert min(steps_of(store, ask) for ask in questions) > 50

    journal.close()
    store = append(journal, ("b", NOTE))
    assert [ask() for ask in questions] == [[(1, "a")], []]
    assert max(steps_of(store, ask) for ask in questions) < 3
