import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from batonlog.domain.errors import BadInput
from batonlog.domain.results import Counts
from batonlog.formats.reports import json_tree
from batonlog.formats.reports.json_tree import Packed

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-999, 999) | st.text(max_size=40),
    lambda inner: st.lists(inner) | st.dictionaries(st.just("results") | st.text(max_size=3), inner),
)


def parsed(data, size):
    return json_tree.parse((data[at : at + size] for at in range(0, len(data), size)), place="f").value


@given(st.lists(VALUES), st.integers(4, 30), st.booleans())
def test_the_value_is_the_same_wherever_the_chunks_end(value, size, ascii_only):
    data = json.dumps(value, indent=1, ensure_ascii=ascii_only).encode()
    assert json.dumps(parsed(data, size), default=list) == json.dumps(value)


@pytest.mark.parametrize(
    "end",
    [
        "[1,]}",
        "[1 2]}",
        '"a',
        "1,}",
        "1} 2",
        "tru}",
        '{"b": 1, "b": 2}}',
        "[" * 64,
        "",
        "9" * 5000 + "}",
        "1e" + "9" * 30 + "}",
    ],
    ids=lambda end: end[:20],
)
def test_damage_is_refused_with_its_line(end):
    with pytest.raises(BadInput, match=r"^f:51: "):
        parsed(('{"a":' + "\n" * 50 + end).encode(), 7)


def test_a_long_list_of_results_is_packed_and_judged_by_rules_that_come_after_it(read):
    results = [{"ruleId": "R", "kind": "pass", "message": {"text": "fine " * 400}}] * 1500 + [{"ruleId": "R"}]
    tool = {"driver": {"rules": [{"id": "R", "defaultConfiguration": {"level": "error"}}]}}
    log = {"runs": [{"results": results, "tool": tool}]}
    assert isinstance(parsed(json.dumps(log).encode(), 10_000)["runs"][0]["results"], Packed)
    assert read(log).counts == Counts(passed=1500, failed=1)
