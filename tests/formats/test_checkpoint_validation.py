import json
import re

import pytest

from batonlog.domain.errors import BadInput
from batonlog.formats.checkpoints.validation import breaches
from tests.formats.checkpoint_samples import (
    AGENT,
    AGENT_PATH,
    COMPLIANCE_PATH,
    FINISHED,
    IN_PROGRESS,
    SAMPLES,
    STAGE_PATH,
    WHEN,
    original_examples,
)
from tests.shared import needs_shared


def bad_fields(document, path=COMPLIANCE_PATH, without=(), **changes):
    text = json.dumps({key: value for key, value in {**document, **changes}.items() if key not in without})
    return [breach.partition(":")[0] for breach in breaches(path, text).breaches]


@pytest.mark.parametrize(("path", "document"), SAMPLES)
def test_a_sound_checkpoint_has_no_breach(path, document):
    assert bad_fields(document, path) == []


def test_every_breach_is_listed():
    assert bad_fields(
        FINISHED,
        without=["timestamp", "version"],
        phase="5",
        overall_status="PASS|FAIL",
        overall_score=None,
        gate_results={"visual": {"score": 101}},
        component_scores=[{"name": "a", "token_score": True}],
    ) == [
        "version",
        "timestamp",
        "phase",
        "overall_status",
        "overall_score",
        "gate_results.visual.status",
        "gate_results.visual.score",
        "component_scores[0].token_score",
    ]


def test_a_score_of_zero_is_valid():
    assert bad_fields(FINISHED, overall_score=0) == []


def test_version_one_needs_no_scores_and_version_two_does():
    scores = ["overall_score", "gate_results", "component_scores"]
    assert bad_fields(FINISHED, without=["version", *scores]) == []
    assert bad_fields(FINISHED, without=scores) == scores


def test_work_in_progress_needs_its_batches_and_either_time():
    assert bad_fields(IN_PROGRESS, without=["timestamp"], last_checkpoint=WHEN, pending_components=[]) == []
    assert bad_fields(IN_PROGRESS, without=["timestamp"], current_batch=0) == ["timestamp", "current_batch"]


def test_a_stage_needs_only_a_status_when_its_name_says_the_rest():
    assert bad_fields({"status": "complete"}, STAGE_PATH) == []
    assert bad_fields({"timestamp": "soon"}, STAGE_PATH) == ["status", "timestamp"]


def test_a_repair_is_a_breach():
    validation = breaches(AGENT_PATH, json.dumps(AGENT) + "\n// done")
    assert validation == ("agent", ("line 2: strict JSON does not allow a comment",))


@pytest.mark.parametrize("when", ["2026-03-01", "2026-03-01T09:00:00", "2026-13-01T09:00:00Z"])
def test_an_agent_timestamp_is_a_whole_time(when):
    assert bad_fields(AGENT, AGENT_PATH, timestamp=when) == ["timestamp"]


def test_other_json_cannot_be_validated():
    with pytest.raises(BadInput, match="is not a compliance"):
        breaches("package.json", "{}")


@needs_shared
def test_agent_breaches_are_those_of_a_real_validator():
    from jsonschema import Draft7Validator

    schema = json.loads(original_examples("agent-checkpoint.md")[0])
    validator = Draft7Validator(schema)
    values = [None, True, 1, 3.0, 3.5, 5, "", "07", "007", "failed", [], ["a", "a"], [1], [{"file": 1}], {}]
    values += [[{"conflicting_agents": [2]}], [{"resolution_strategy": []}], {"own": "x"}]
    values += [{metric: "1"} for metric in schema["properties"]["metrics"]["properties"]]
    for key in schema["properties"]:
        assert bad_fields(AGENT, AGENT_PATH, without=[key]) == ([key] if key in schema["required"] else [])
        # This validator checks formats only with an optional package.
        for value in (value for value in values if key != "timestamp" or not isinstance(value, str)):
            theirs = {error.path[0] for error in validator.iter_errors({**AGENT, key: value})}
            ours = {re.split(r"[.\[]", field)[0] for field in bad_fields(AGENT, AGENT_PATH, **{key: value})}
            assert ours == theirs, (key, value)


@needs_shared
def test_the_original_examples_break_only_their_own_rules():
    examples = original_examples("compliance-checkpoint.md")
    del examples[4]
    found = [bad_fields(json.loads(text)) for text in examples]
    assert found == [["overall_status"], [], [], ["component_scores"], ["timestamp"]]
