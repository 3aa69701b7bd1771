import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from batonlog.domain import times
from batonlog.domain.errors import BadInput
from batonlog.formats.planning import read_tree
from tests.formats.planning.test_plans import PLAN
from tests.formats.planning.test_summaries import SUMMARY
from tests.formats.planning.test_verifications import VERIFICATION
from tests.formats.planning.trees import FOLDER

HANDOFF = '{"phase": "3", "plan": 1, "completed_tasks": [{"name": "a"}], "blockers": ["b"], "decisions": {"c": 1}}'
NAMES = ["03-01-PLAN.md", "03-01-SUMMARY.md", "VERIFICATION.md", ".continue-here.md", "HANDOFF.json"]
MARKS = [*"\n\t :-#|>`\"'[]{}(),*&!?\\", "\n---\n", "\n```\n", "\n## ", "\n- ", "\n| ", "**", ": &a ", "*a", "<task>"]
edits = st.tuples(st.integers(0, 1200), st.integers(0, 30), st.sampled_from(MARKS) | st.text(max_size=4))


@pytest.mark.slow
@settings(max_examples=250)
@given(st.sampled_from([PLAN, SUMMARY, VERIFICATION, HANDOFF]), st.lists(edits, max_size=12))
def test_mangled_text_is_read_or_refused_by_place(text, changes):
    for position, length, insertion in changes:
        start = position % (len(text) + 1)
        text = text[:start] + insertion + text[start + length :]
    results = read_tree({f"{FOLDER}/{name}": text for name in NAMES})
    assert len(results) == len(NAMES)
    for result in results:
        if isinstance(result, BadInput):
            assert result.place.startswith(FOLDER)
            continue
        for event, _, occurred_at in result.facts:
            assert type(event).model_validate_json(event.model_dump_json()) == event
            assert occurred_at is None or occurred_at == times.moment(occurred_at)
