"""`check` reads few events, and must know from them what the whole histories would tell it."""

from operator import attrgetter
from tempfile import mkdtemp

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batonlog.app.questions import recent_results
from batonlog.app.questions.recent_results import RecentResults
from batonlog.domain import events as e
from batonlog.journal.journal import Journal
from batonlog.project.locating import locate
from batonlog.project.project import Project
from batonlog.projections.audit.trails import Trails

REACH = 2
KNOWN = {"code": {"tree": "ab"}, "reading": {"branch": "main"}}
RESULTS = st.builds(
    lambda gate, status, more: e.GateEvaluated.parse({"gate": gate, "status": status, **more}),
    st.sampled_from(["tests", "lint"]),
    st.sampled_from(["PASS", "FAIL"]),
    st.sampled_from(
        [
            {"evidence": "claimed"},
            {"evidence": "parsed"},
            {"evidence": "witnessed"},
            {"evidence": "witnessed", **KNOWN},
            {"evidence": "witnessed", "code": {"commit": "abcdef1"}},
            {"evidence": "claimed", **KNOWN},
        ]
    ),
)
OTHERS = st.sampled_from([e.NoteRecorded(text="A note"), e.TaskStatusChanged.parse({"status": "completed", **KNOWN})])
STEPS = st.tuples(
    st.sampled_from(["a", "b", "c", "session-1"]),
    RESULTS | OTHERS | st.integers(0, 20),
    st.sampled_from([None, None, None, "one", "two"]),
    st.sampled_from(["here", "there"]),
)
"""A run, an event or the number of one to retract, a key and an origin."""


def record(journal, steps):
    entries = []
    with journal.writing() as transaction:
        for run, event, key, transaction._origin in steps:
            if not isinstance(event, int):
                entries.append(transaction.append(run, e.Fact(event, "main"), actor="tester", key=key))
            elif entries:
                wrong = entries[event % len(entries)]
                retraction = e.EventRetracted(event=wrong.id, reason="A mistake")
                transaction.append(wrong.run, e.Fact(retraction, None), actor="tester")
    return entries


@settings(max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(STEPS, min_size=5, max_size=20))
def test_it_finds_the_results_and_trails_of_the_whole_histories(monkeypatch, tmp_path, steps):
    monkeypatch.setattr(recent_results, "REACH", REACH)
    with Journal(Project.at(locate(mkdtemp(dir=tmp_path))), say=lambda _: None, actor="tester") as journal:
        gates = [entry for entry in record(journal, steps) if isinstance(entry.event, e.GateEvaluated)]
        gates.sort(key=lambda entry: (bool(entry.event.code and entry.event.code.tree), entry.position), reverse=True)
        trails, results = Trails(), {}
        for history in map(journal.store.history, [*dict.fromkeys(entry.run for entry in gates)][:REACH][::-1]):
            trails.add(history)
            results |= {entry.id: entry for entry in history.events(e.GateEvaluated)}
        results |= {name: stop.entry for name, stop in trails.stops.items() if stop.entry.event.status == "FAIL"}
        expected = sorted(results.values(), key=attrgetter("order"))

        recent = RecentResults(journal)
        assert [each for each in recent.results if each.event.code] == [each for each in expected if each.event.code]
        assert list(recent.unexcused_trails.stops) == list(recent.trails.stops) == list(trails.stops)
        for gate in ("tests", "lint"):
            assert recent.last_of(gate) == next((each for each in expected[::-1] if each.event.gate == gate), None)


def test_it_decodes_no_event_that_cannot_sway_the_answer(journal, monkeypatch):
    claim, seen = (e.GateEvaluated(gate="tests", status="PASS", evidence=each) for each in ("claimed", "witnessed"))
    witnessed = e.GateEvaluated.parse({"gate": "tests", "status": "PASS", "evidence": "witnessed", **KNOWN})
    noise = [
        ("a", claim, None, "here"),
        ("a", e.NoteRecorded(text="A note"), None, "here"),
        ("session-1", seen, "one", "here"),
    ]
    *_, last = record(journal, [*noise * 100, ("a", witnessed, None, "here")])
    decoded, decode = [], journal.store.decode
    monkeypatch.setattr(journal.store, "decode", lambda row: decoded.append(row.position) or decode(row))
    assert RecentResults(journal).last_of("tests") == last
    assert decoded == [last.position]
