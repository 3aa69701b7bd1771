import json

import pytest

from batonlog.domain.errors import BadInput
from batonlog.domain.events import HandoffRecorded, NoteRecorded
from tests.formats.planning.trees import FOLDER, read

PLANS = {"03-01-PLAN.md": "", "03-01-SUMMARY.md": "# Done", "03-02-PLAN.md": ""}
HANDOFF = ".planning/HANDOFF.json"
PAUSED = HandoffRecorded(
    paused=True,
    notes="Half is ranked",
    current_step="Sort",
    done_steps=("Score",),
    open_steps=("Sort", "Test"),
    next_steps=("Finish the sort",),
    blockers=("No sample data",),
)
DECISION = NoteRecorded(kind="decision", text="Newest first")


def test_handoff_json_gives_steps_blockers_and_decisions():
    document = {
        "phase_dir": FOLDER,
        "plan": 2,
        "completed_tasks": [{"name": "Score", "status": "done"}, {"name": "Sort", "status": "in_progress"}],
        "remaining_tasks": [{"name": "Test"}],
        "blockers": [{"description": "No sample data", "workaround": "none"}],
        "decisions": [{"decision": "Newest first", "phase": "03"}],
        "next_action": "Finish the sort",
        "context_notes": "Half is ranked",
    }
    reading = read({**PLANS, HANDOFF: json.dumps(document)})[-1]
    assert [(fact.event, fact.task) for fact in reading.facts] == [(e, "03-search/03-02") for e in (DECISION, PAUSED)]


@pytest.mark.parametrize("shape", ["<{tag}>\n{text}\n</{tag}>\n", "## {heading}\n{text}\n"])
def test_continue_here_is_read_by_tags_or_by_headings(shape):
    parts = {
        "current_state": "Half is ranked",
        "completed_work": "- Score\n- Sort - in progress",
        "remaining_work": "- Sort\n- Test",
        "decisions_made": "- Newest first",
        "blockers": "No sample data",
        "next_action": "Finish the sort",
    }
    text = "".join(shape.format(tag=tag, heading=tag.replace("_", " "), text=text) for tag, text in parts.items())
    reading = read({**PLANS, ".continue-here.md": text})[-1]
    assert ([fact.event for fact in reading.facts], reading.task) == ([DECISION, PAUSED], "03-search/03-02")


@pytest.mark.parametrize(
    ("names", "task"),
    [
        ({"phase": "03", "plan": "03-01"}, "03-search/03-01"),
        ({"phase": 3, "plan": None}, "03-search/03-02"),
        ({"phase": "03", "plan": 7}, None),
        ({"phase": "04", "plan": 1}, None),
        ({}, None),
    ],
)
def test_a_handoff_invents_no_task(names, task):
    assert read({**PLANS, HANDOFF: json.dumps(names)})[-1].task == task


def test_a_trailing_comma_is_repaired_with_a_warning():
    [reading] = read({HANDOFF: '{"next_action": "Rest",}'})
    assert (reading.facts[0].event.next_steps, len(reading.warnings)) == (("Rest",), 1)


@pytest.mark.parametrize(("text", "line"), [('{\n"phase": ', 2), ("[]", 1), ('{"next_action": "\\ud800"}', 1)])
def test_a_broken_handoff_is_named_by_line(text, line):
    [error] = read({HANDOFF: text})
    assert isinstance(error, BadInput)
    assert error.place == f"{HANDOFF}:{line}"
