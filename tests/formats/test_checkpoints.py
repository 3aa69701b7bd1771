import json

import pytest

from batonlog.domain.errors import BadInput
from batonlog.domain.events import (
    BatchCompleted,
    ConflictRecorded,
    Fact,
    FilesChanged,
    GateEvaluated,
    HandoffRecorded,
    MetricsRecorded,
    TaskDeclared,
    TaskStatusChanged,
)
from batonlog.domain.results import Check, Counts, Finding, ItemResult
from batonlog.formats.checkpoints import read_checkpoint
from tests.formats.checkpoint_samples import (
    AGENT,
    AGENT_PATH,
    COMPLIANCE_PATH,
    FINISHED,
    IN_PROGRESS,
    SAMPLES,
    STAGE,
    STAGE_PATH,
    WHEN,
    original_examples,
)
from tests.shared import needs_shared


def read(document, path=COMPLIANCE_PATH, **changes):
    return read_checkpoint(path, json.dumps({**document, **changes}))


def events(reading, kind=object):
    return [fact.event for fact in reading.facts if isinstance(fact.event, kind)]


def gates(**results):
    return events(read(FINISHED, gate_results=results), GateEvaluated)


def test_a_finished_checkpoint_keeps_what_it_states_beside_what_is_computed():
    reading = read(FINISHED)
    assert (reading.task, reading.document, reading.warnings) == ("compliance-checker", None, ())
    assert reading.facts[-1].occurred_at == WHEN
    assert events(reading) == [
        TaskDeclared(
            phase="5",
            agent="compliance-checker",
            profile="compliance",
            items=("Menu", "Tabs"),
            gates=("accessibility", "responsive", "visual"),
            settings={"output_file": "reports/shop.md", "pass_score_threshold": 92, "fail_fast_enabled": True},
        ),
        BatchCompleted(
            items=(
                ItemResult(name="Menu", status="WARN", score=90, computed_score=88, scores={"token": 80, "a11y": 100}),
                ItemResult(
                    name="Tabs",
                    status="PASS",
                    score=93,
                    computed_score=93,
                    scores={"token": 93},
                    file_path="ui/Tabs.tsx",
                ),
            )
        ),
        GateEvaluated(
            gate="accessibility",
            status="PASS",
            stated="PASS",
            score=100,
            duration_ms=12,
            checks=(Check(name="axe", outcome="passed"),),
            details={"checks_run": ["axe"]},
        ),
        GateEvaluated(
            gate="responsive",
            status="WARN",
            stated="WARN",
            score=50,
            counts=Counts(passed=1, failed=1),
            halts=True,
            details={"breakpoints_tested": ["400px", "900px"], "passing_breakpoints": 1, "failing_breakpoints": 1},
        ),
        GateEvaluated(gate="visual", status="SKIPPED", stated="SKIPPED", halted_by="responsive"),
        MetricsRecorded(metrics={"total_duration_ms": 800}),
        TaskStatusChanged(status="completed", verdict="WARN", score=90, computed_score=91.5),
    ]


def test_work_in_progress_gets_no_result_that_it_does_not_state():
    assert events(read(IN_PROGRESS)) == [
        TaskDeclared(
            phase="5",
            agent="compliance-checker",
            profile="compliance",
            items=tuple("abcdefg"),
            gates=("accessibility", "responsive", "visual"),
            settings={"checkpoint_batch_size": 2, "gates_completed": ["accessibility"]},
        ),
        BatchCompleted(number=1, items=(ItemResult(name="a"), ItemResult(name="b", status="WARN", score=88))),
        BatchCompleted(number=2, items=(ItemResult(name="c"), ItemResult(name="d"))),
        TaskStatusChanged(status="in_progress"),
    ]


def test_an_elision_is_marked_and_is_not_an_item():
    declared, batch, _ = events(read(IN_PROGRESS, completed_components=["a", "...", "d"], partial_scores=[]))
    assert (declared.items, declared.elided) == (tuple("adefg"), True)
    assert (batch.number, declared.settings["checkpoint_batch_size"]) == (2, 2)


def test_a_count_may_be_written_with_a_point():
    assert read(IN_PROGRESS, current_batch=3.0, total_batches=4.0) == read(IN_PROGRESS)


def test_the_batch_number_holds_when_no_completed_component_is_named():
    reading = read(IN_PROGRESS, completed_components=["..."], partial_scores=[])
    assert events(reading, BatchCompleted) == [BatchCompleted(number=2, items=())]


def test_a_file_cannot_aim_the_report_outside_the_project():
    reading = read(FINISHED, output_file="../report.md", config_used={"output_file": "/report.md"})
    assert (events(reading)[0].settings, len(reading.warnings)) == (None, 2)


def test_a_counter_in_quotes_is_read_aloud():
    reading = read(STAGE, STAGE_PATH, icons_saved="14")
    assert reading.warnings == ('icons_saved: read "14" as a number',)
    assert reading.facts == read(STAGE, STAGE_PATH, icons_saved=14).facts


def test_a_component_in_both_lists_stays_completed():
    reading = read(IN_PROGRESS, pending_components=["d", "e"])
    assert events(reading)[0].items == tuple("abcde")
    assert reading.warnings == ("pending_components: also lists completed work, which stays completed: d",)


def test_violations_fail_their_rules_and_pass_no_other_check():
    violation = {"id": "label", "impact": "serious", "help": "Label it", "nodes": []}
    (gate,) = gates(accessibility={"status": "failed", "checks_run": ["axe", "focus"], "violations": [violation]})
    assert (gate.status, gate.stated, gate.halts) == ("FAIL", "failed", True)
    assert gate.checks == (Check(name="label", outcome="failed", message="Label it"),)
    assert gate.findings == (Finding(issue="Label it", severity="serious", rule="label", details=violation),)


@pytest.mark.parametrize(("passing", "failing", "outcome"), [(2, 0, "passed"), (0, 2, "failed"), (0, None, "failed")])
def test_breakpoints_are_checks_when_all_came_out_alike(passing, failing, outcome):
    counts = {"passing_breakpoints": passing, "failing_breakpoints": failing}
    (gate,) = gates(responsive={"status": "WARN", "breakpoints_tested": ["s", "l"], **counts})
    assert gate.checks == (Check(name="s", outcome=outcome), Check(name="l", outcome=outcome))


@pytest.mark.parametrize(("iterations", "matches"), [(1, (90,)), (2, ())])
def test_earlier_visual_matches_are_not_invented(iterations, matches):
    (gate,) = gates(visual={"status": "WARN", "iterations": iterations, "final_match_pct": 90, "stalled": True})
    assert (gate.matches, gate.stalled, gate.details["iterations"]) == (matches, True, iterations)


def test_unusable_fields_give_a_warning_and_null():
    reading = read(
        FINISHED,
        overall_status="PASS|WARN|FAIL",
        overall_score="190",
        timestamp="{now}",
        gate_results={"visual": {"status": "so-so"}},
        component_scores=[{"name": "Menu", "token_score": 250, "status": "FAIL"}, {"score": 1}],
        config_used={"pass_score_threshold": "high"},
    )
    assert events(reading, BatchCompleted) == [BatchCompleted(items=(ItemResult(name="Menu", status="FAIL"),))]
    assert events(reading, GateEvaluated) == []
    assert reading.facts[-1] == Fact(TaskStatusChanged(status="completed"), "compliance-checker", None)
    assert [warning.partition(":")[0] for warning in reading.warnings] == [
        "config_used.pass_score_threshold",
        "component_scores[0].token_score",
        "component_scores[1]",
        "gate_results.visual.status",
        "overall_status",
        "overall_score",
        "timestamp",
    ]


@pytest.mark.parametrize(
    ("word", "statuses"), [("In Progress", ["in_progress"]), ("done.", ["completed"]), ("nearly", [])]
)
def test_a_status_is_read_only_if_it_has_one_meaning(word, statuses):
    reading = read(AGENT, AGENT_PATH, status=word)
    assert [event.status for event in events(reading, TaskStatusChanged)] == statuses
    assert word in reading.warnings[0]


def test_a_repaired_file_carries_its_strict_form():
    reading = read_checkpoint(STAGE_PATH, json.dumps(STAGE)[:-1] + ",}")
    assert json.loads(reading.document) == STAGE
    assert reading.warnings == ("line 1: removed a trailing comma",)


def test_a_stage_gives_its_counters_as_metrics():
    assert events(read(STAGE, STAGE_PATH, lint_result="LINT_WARN")) == [
        TaskDeclared(phase="3", agent="asset-manager", profile="stage", settings={"output_file": "reports/assets.md"}),
        MetricsRecorded(metrics={"icons_saved": 14}),
        TaskStatusChanged(status="completed", verdict="WARN"),
    ]


@pytest.mark.parametrize("phase", ["3.5", "5a"])
def test_a_stage_may_be_named_by_its_file_alone(phase):
    reading = read({"status": "complete"}, f".qa/checkpoint-{phase}-font-fetcher.json")
    assert events(reading)[0] == TaskDeclared(phase=phase, agent="font-fetcher", profile="stage")
    assert reading.warnings == ()


def test_an_agent_file_gives_its_work_with_paths_as_they_came():
    reading = read(AGENT, AGENT_PATH)
    assert ({fact.task for fact in reading.facts}, reading.warnings) == ({"004"}, ())
    checks = (Check(name="test_lex", outcome="passed"), Check(name="test_parse", outcome="failed"))
    assert events(reading) == [
        TaskDeclared(phase="2", agent="Café parser", profile="agent", settings={"agent_id": "004"}),
        GateEvaluated(gate="tests", status="FAIL", checks=checks),
        MetricsRecorded(metrics={"test_coverage_pct": 61.5}),
        FilesChanged(created=("/c/shop/lex.py",), modified=("C:\\shop\\parse.py",)),
        HandoffRecorded(notes="Tokens are lazy now", next_steps=("Mend the parser",)),
        ConflictRecorded(file="parse.py", tasks=("004", "005"), resolution="Ours first"),
        TaskStatusChanged(status="completed"),
    ]


def test_an_agent_that_lists_no_tests_passes_no_gate():
    assert events(read(AGENT, AGENT_PATH, tests_passed=[], tests_failed=[]), GateEvaluated) == []


def test_an_agent_file_that_names_no_agent_is_refused():
    with pytest.raises(BadInput, match=r"x\.json: agent_id"):
        read(AGENT, "x.json", agent_id=None)


def test_a_consolidation_gives_no_facts():
    reading = read({"phase": "Phase two", "status": "completed"}, "progress/phase-02-checkpoint.json")
    assert (reading.format, reading.identity, reading.facts) == ("consolidation", "consolidation:2", ())


@pytest.mark.parametrize(("path", "document"), SAMPLES)
def test_a_checkpoint_is_known_by_its_content(path, document):
    at_home, moved = read(document, path), read(document, "saved/x.json")
    assert (moved.format, moved.identity, moved.facts) == (at_home.format, at_home.identity, at_home.facts)


@pytest.mark.parametrize("text", ["[]", "3", '{"name": "shop"}', '{"phase": "2", "status": "paused"}'])
def test_other_json_is_not_ours(text):
    assert read_checkpoint(".qa/other.json", text) is None


@needs_shared
def test_the_original_examples_are_read_but_for_the_one_that_is_not_json():
    examples = original_examples("compliance-checkpoint.md")
    with pytest.raises(BadInput, match=r"checker\.json:13: `\.\.\.`"):
        read_checkpoint(COMPLIANCE_PATH, examples.pop(4))
    whole, partial, first_version, passing, elided = (read_checkpoint(COMPLIANCE_PATH, text) for text in examples)
    (batch,) = events(whole, BatchCompleted)
    assert [(item.score, item.computed_score) for item in batch.items] == [(98.3, 98.3), (91.5, 92.9)]
    assert events(first_version)[1:] == [TaskStatusChanged(status="completed", verdict="PASS")]
    assert events(passing)[-1] == TaskStatusChanged(status="completed", verdict="PASS", score=98.3, computed_score=99.3)
    for reading in (partial, elided):
        declared, batch, _ = events(reading)
        assert (declared.elided, declared.settings["checkpoint_batch_size"], batch.number) == (True, 10, 1)
