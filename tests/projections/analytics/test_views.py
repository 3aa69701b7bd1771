import json
import re
import shutil
from pathlib import Path

from batonlog.app.questions import querying
from batonlog.domain import events as e
from batonlog.domain.events import Fact
from batonlog.projections.analytics import catalog
from tests.docs import views


def append(journal, event, *, task="t", occurred_at=None, **header):
    with journal.writing() as transaction:
        return transaction.append("r", Fact(event, task, occurred_at), actor="tester", **header)


def imported(path, version, **more):
    return e.FileImported(path=path, format="summary", identity="one", version=version, sha256="0", content="", **more)


def test_with_no_store_every_view_is_empty_and_nothing_is_created(rows):
    assert rows(" union all ".join(f"select run from {name}" for name in catalog.ALL_NAMES)) == []
    assert {name for (name,) in rows("show tables")} == set(catalog.ALL_NAMES)
    assert not list(Path.cwd().iterdir())


def test_the_views_have_the_columns_that_they_declare(baton, rows):
    baton("note hello")
    real = {name: [] for name in catalog.ALL_NAMES}
    for name, *column in rows("select table_name, column_name, data_type from information_schema.columns"):
        real[name].append(tuple(column))
    assert real == {name: [column[:2] for column in catalog.view(name).columns] for name in catalog.ALL_NAMES}


def test_the_reference_is_current():
    assert views.PAGE.read_text(encoding="utf-8") == views.page(), "run `python -m tests.docs.views`"


def test_data_shows_every_default_that_the_stored_form_leaves_out():
    declared = {
        (kind.type, name, json.dumps(field.default))
        for kind in e.EVENT_TYPES.values()
        for name, field in kind.model_fields.items()
        if not field.is_required() and field.default
    }
    assert set(re.findall(r"""type = '(\S+)' .* THEN '"(\w+)":(.+)'""", catalog.view("events").sql)) == declared


def test_a_gate_counts_its_tries_across_attempts_and_a_skip_is_no_try(baton, journal, rows):
    baton.script("""
        task start t --phase 06
        gate record lint --status FAIL
        gate record lint --status SKIPPED
        task fail --reason broken
        task start t
        gate record lint --status PASS
        gate record tests --failed login --passed logout
        gate waive tests --reason known
    """)
    assert rows("select phase, gate, attempt, task_attempt, status, latest, waived from gates order by position") == [
        ("6", "lint", 1, 1, "FAIL", False, False),
        ("6", "lint", None, 1, "SKIPPED", False, False),
        ("6", "lint", 2, 2, "PASS", True, False),
        ("6", "tests", 1, 2, "FAIL", True, True),
    ]
    assert rows("select gate, name, outcome from checks order by name") == [
        ("tests", "login", "failed"),
        ("tests", "logout", "passed"),
    ]
    assert rows("select gate, reason from waivers") == [("tests", "known")]


def test_a_waiver_covers_the_result_before_it_and_no_other(baton, rows):
    baton.script("""
        task start t
        gate record lint --status FAIL
        gate record lint --status FAIL
        gate waive lint --reason known
        gate record lint --status FAIL
    """)
    query = "select latest, waived from gates order by position"
    assert rows(query) == [(False, False), (False, True), (True, False)]
    baton("gate waive lint --reason again")
    assert rows(query) == [(False, False), (False, True), (True, True)]


def test_a_gate_of_a_phase_has_no_task(journal, rows):
    for folder in ("a", "b"):
        append(journal, e.GateEvaluated(gate="verification", status="PASS", phase="2", folder=folder), task=None)
    assert rows("select phase, task, attempt, latest, evidence from gates") == [("2", None, 1, True, "claimed")] * 2


def test_items_are_the_completed_ones_of_the_current_attempt(baton, rows):
    baton.script("run start r\ntask start t --item a --item b --item c\nbatch a\nbatch b")
    assert rows("select item, batch from items order by item") == [("a", 1), ("b", 2)]
    assert rows("select done, total from tasks") == [(2, 3)]
    baton.script("task block --reason later\ntask start u\nbatch x\ntask finish --metric n=1\ntask start u\nbatch y")
    assert rows("select item, batch from items where task = 'u'") == [("y", 1)]
    assert rows("from metrics") == []


def test_a_retracted_event_counts_in_events_alone(baton, journal, rows):
    baton("note mistaken")
    ((position,),) = rows("select position from notes")
    baton(f"retract {position} --reason wrong")
    assert rows("from notes") == []
    assert rows("select position, data from events where retracted") == [
        (position, {"kind": "note", "text": "mistaken"})
    ]


def test_skips_go_with_the_failure_that_caused_them(baton, journal, rows):
    failure = append(journal, e.GateEvaluated(gate="first", status="FAIL", halts=True))
    append(journal, e.GateEvaluated(gate="second", status="SKIPPED", halted_by="first"))
    assert len(rows("from gates")) == 2
    baton(f"retract {failure.position} --reason wrong")
    assert rows("from gates") == []


def test_a_date_answers_as_a_date_and_is_never_shown_as_midnight(journal, rows):
    append(journal, e.TaskStatusChanged(status="completed"), occurred_at="2026-02-05", source="a.md")
    append(journal, e.TaskStatusChanged(status="completed"), task="u", source="b.md")
    assert rows("select finished_at, finished_at::date, finished_precision, source from tasks order by task") == [
        ("2026-02-05", "2026-02-05", "date", "a.md"),
        (None, None, None, "b.md"),
    ]
    assert rows("select occurred_at, occurred_precision from events where task = 't'") == [("2026-02-05", "date")]


def test_a_later_import_moves_sources_and_supersedes_events(journal, rows):
    append(journal, imported("old.md", 1), source="old.md")
    append(journal, e.NoteRecorded(text="kept"), source="old.md", key="a")
    append(journal, e.NoteRecorded(text="dropped"), source="old.md", key="b")
    assert len(rows("from notes")) == 2
    append(journal, imported("new.md", 2, moved_from="old.md", supersedes=("b",)), source="new.md")
    assert rows("select text, source from notes") == [("kept", "new.md")]
    assert rows("select hidden, retracted from events where hidden is not null") == [("superseded", False)]
    assert rows("select path, version from imports order by version") == [("old.md", 1), ("new.md", 2)]


def test_a_file_has_one_row_under_its_path_from_the_root(journal, rows):
    append(journal, e.RunStarted(root="/home/project"), task=None)
    append(journal, e.FilesChanged(planned=("src/a.py",), created=("/home/project/src/a.py",)))
    append(journal, e.FilesChanged(modified=("./src/a.py",), commits=(e.Commit(sha="abc1234", message="Add a"),)))
    append(journal, e.FilesChanged(commits=(e.Commit(sha="abc1234"),)))
    assert rows("select path, change from files order by change") == [("src/a.py", "created"), ("src/a.py", "planned")]
    assert rows("select sha, message from commits") == [("abc1234", "Add a")]


def test_handoffs_and_conflicts_hold_lists(baton, rows):
    baton.script("""
        task start a
        task start b
        handoff --task a --notes Half --next one --next two --to b
        task finish a --modified x.py
        task finish b --modified x.py
    """)
    assert rows("select task, recipient, notes, next_steps from handoffs") == [("a", "b", "Half", ["one", "two"])]
    assert rows("select task, file, tasks, resolution from conflicts order by task") == [
        ("a", "x.py", ["a", "b"], None),
        ("b", "x.py", ["a", "b"], None),
    ]


def test_odd_ids_and_text_come_back_unchanged(journal, rows):
    task, text = 'it\'s "t" $1 {0} \\ é', "nul \0 line\nquote ' 😀 \u2028"
    for _ in range(2):
        append(journal, e.NoteRecorded(text=text), task=task)
        append(journal, e.MetricsRecorded(metrics={'a.b"$': 1.5}), task=task)
        assert set(rows("select task, text from notes")) == {(task, text)}
        assert rows("select name, value from metrics") == [('a.b"$', 1.5)]


def test_a_merge_is_read_in_the_order_of_its_clocks_and_one_key_counts_once(baton, journal, rows, tmp_path):
    baton.script("run start r\ntask start t")
    journal.close()
    shutil.copytree(journal.project.folder, other := tmp_path / "other")
    baton("gate record lint --status FAIL --store", other)
    baton("note same --key k --store", other)
    baton.script("gate record lint --status PASS\nnote same --key k")
    assert rows("select status, attempt, latest from gates, notes") == [("PASS", 1, True)]
    baton("export --store", other, "--out", tmp_path / "other.bundle")
    baton("import", tmp_path / "other.bundle")
    assert rows("select status, attempt, latest from gates order by attempt") == [("FAIL", 1, False), ("PASS", 2, True)]
    assert rows("select text from notes") == [("same",)]
    assert querying.sql(journal, "select hidden from events where hidden is not null").rows == [("duplicate",)]


def test_a_large_report_is_not_copied_for_each_of_its_checks(journal, rows):
    checks = [{"name": f"test {number}", "outcome": "passed", "message": "so " * 60} for number in range(10_000)]
    append(journal, e.GateEvaluated.parse({"gate": "tests", "status": "PASS", "checks": checks}))
    assert rows("select gate, count(*) from checks group by gate") == [("tests", 10_000)]
