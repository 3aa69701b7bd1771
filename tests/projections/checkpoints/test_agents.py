import json
from pathlib import Path

from jsonschema import Draft7Validator

from batonlog.formats.checkpoints.validation import breaches
from batonlog.projections.checkpoints import CONSOLIDATION_SCHEMA
from tests.checkpoint_files import PHASE_2, agent_file, derived, kept, read, write
from tests.formats.checkpoint_samples import AGENT, AGENT_PATH, original_examples
from tests.shared import needs_shared

SCHEMA = json.loads(CONSOLIDATION_SCHEMA.read_text())
TWO_AGENTS = """
    task start parser --profile agent --phase 2 --agent Parser --set agent_id=002
    task start 003 --profile agent --phase 2
    gate record tests --task parser --passed test_a --failed test_b
    task finish parser --modified shared.py --created new.py --metric test_coverage_pct=40 --notes Lazy --next Tune
    task finish 003 --modified shared.py --deleted old.py --metric test_coverage_pct=70 --next Tune
"""


def absolute(name):
    return Path(name).resolve().as_posix()


def test_an_agent_file_has_the_work_and_names_its_rivals_by_agent_id(baton):
    baton.script(TWO_AGENTS)
    parser = read(agent_file("002"))
    assert parser == {
        "agent_id": "002",
        "agent_name": "Parser",
        "phase": 2,
        "status": "completed",
        "timestamp": parser["timestamp"],
        "files_modified": [absolute("shared.py")],
        "files_created": [absolute("new.py")],
        "files_deleted": [],
        "tests_passed": ["test_a"],
        "tests_failed": ["test_b"],
        "metrics": {"test_coverage_pct": 40},
        "next_steps": ["Tune"],
        "handoff_notes": "Lazy",
        "conflicts": [{"file": absolute("shared.py"), "conflicting_agents": ["003"]}],
    }
    assert read(agent_file("003"))["conflicts"][0]["conflicting_agents"] == ["002"]
    baton("conflict resolve shared.py --strategy rebase")
    assert {read(file)["conflicts"][0]["resolution_strategy"] for file in derived()} == {"rebase"}


@needs_shared
def test_agent_files_meet_the_original_schema_in_every_status(baton):
    schema = json.loads(original_examples("agent-checkpoint.md")[0])
    baton.script(f"""{TWO_AGENTS.strip()}
        task add 004 --profile agent --phase 3
        task start 005 --profile agent --phase 3
        task start 006 --profile agent --phase 4
        task fail 006 --reason broken
        task start 007 --profile agent --phase 4
        task block 007 --reason waiting
    """)
    documents = [read(file) for file in derived() if "agent" in file]
    assert {document["status"] for document in documents} == set(schema["properties"]["status"]["enum"])
    for document in documents:
        Draft7Validator(schema).validate(document)
        assert list(document) == list(schema["properties"])


def test_a_time_known_only_by_its_date_is_not_written_as_a_timestamp(baton):
    baton("task start 002 --profile agent --phase 2")
    line = {"type": "note.recorded", "task": "002", "occurred_at": "2026-01-02", "data": {"text": "x"}}
    baton("record -", stdin=json.dumps({**line, "run": baton.json("status")["run"]}))
    baton("validate", agent_file("002"))


def test_a_consolidation_joins_lists_and_keeps_metrics_apart(baton):
    baton.script(TWO_AGENTS)
    phase = read(PHASE_2)
    Draft7Validator.check_schema(SCHEMA)
    Draft7Validator(SCHEMA).validate(phase)
    assert (phase["files_modified"], phase["next_steps"]) == ([absolute("shared.py")], ["Tune"])
    assert phase["metrics_by_agent"] == {"002": {"test_coverage_pct": 40}, "003": {"test_coverage_pct": 70}}
    assert phase["handoff_notes"] == [{"agent_id": "002", "notes": "Lazy"}]
    assert phase["conflicts"] == [{"file": absolute("shared.py"), "conflicting_agents": ["003", "002"]}]
    assert '"status": "completed"' not in Path(PHASE_2).read_text()


def test_a_consolidation_exists_exactly_while_its_phase_is_done_or_closed(baton):
    for line, exists in [
        ("run start r", False),
        ("task start 002 --profile agent --phase 2", False),
        ("task finish 002", True),
        ("task add helper --phase 2", False),
        ("task add helper --phase 3", True),
        ("task start 002", False),
        ("phase close 2 --waive tasks --reason late", True),
    ]:
        baton(line)
        assert Path(PHASE_2).exists() == exists, line
    assert (read(PHASE_2)["phase_status"], read(PHASE_2)["agents"][0]["agent_status"]) == ("closed", "in_progress")


def test_validate_agrees_with_a_real_validator_about_consolidations(baton):
    baton.script(TWO_AGENTS)
    sound, validator = read(PHASE_2), Draft7Validator(SCHEMA)
    values = [None, True, 2, "closed", [], ["a", "a"], [1], [{"agent_id": "1"}], {"002": {"x": "1"}}, {}]
    values += [[sound["agents"][0] | {"attempt": -1}], [sound["conflicts"][0] | {"resolution_strategy": None}]]
    # This validator checks formats only with an optional package.
    spoilt = [sound | {key: value} for key in sound for value in values if (key, value) != ("timestamp", "closed")]
    for document in [sound, *spoilt, *({k: v for k, v in sound.items() if k != key} for key in sound)]:
        assert bool(breaches(PHASE_2, json.dumps(document), SCHEMA).breaches) != validator.is_valid(document), document


def test_somebody_elses_consolidation_stands_until_live_work_in_its_phase(baton):
    write(AGENT_PATH, AGENT)
    write(PHASE_2, {"phase": "Two", "summary": "all done"})
    theirs = derived()
    baton.script(f"import\nvalidate {PHASE_2}\ntask start 009 --profile agent --phase 3 --run progress\nrebuild")
    assert theirs.items() <= derived().items()
    baton("note later --task 004")
    assert read(PHASE_2)["phase_status"] == "completed"
    assert kept() == []


def test_an_imported_agent_keeps_its_paths_and_unknown_keys(baton):
    stated = json.loads(json.dumps(AGENT)) | {"mood": "fine"}
    stated["metrics"]["remark"] = "roughly"
    stated["conflicts"][0]["severity"] = "low"
    write(AGENT_PATH, stated | {"metrics": stated["metrics"] | {"code_duplication_pct": "some"}})
    baton.script("import\nnote later --task 004")
    now = read(AGENT_PATH)
    assert now == stated | {"files_deleted": [], "timestamp": now["timestamp"]}


def test_a_conflict_between_imported_agents_enters_their_files_once_somebody_acts_on_it(baton):
    for agent in ("004", "005"):
        write(agent_file(agent), AGENT | {"agent_id": agent, "conflicts": [], "files_created": []})
    baton("import")
    assert read(agent_file("005"))["conflicts"] == []
    baton("conflict resolve --strategy merge", AGENT["files_modified"][0])
    assert read(agent_file("005"))["conflicts"] == [
        {"file": AGENT["files_modified"][0], "conflicting_agents": ["004"], "resolution_strategy": "merge"}
    ]
