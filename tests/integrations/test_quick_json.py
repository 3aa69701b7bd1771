import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from batonlog.hooks import quick_json

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@given(VALUES)
def test_it_agrees_with_the_json_package_without_importing_it(value):
    text = json.dumps(value, ensure_ascii=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "json", None)
        found = quick_json.dumps(value), quick_json.loads(f"{text}\n")
    assert found == (text, value)


def test_it_works_where_python_lacks_the_c_half(monkeypatch):
    monkeypatch.setitem(sys.modules, "_json", None)
    assert quick_json.loads(quick_json.dumps({"a": ["é", 1]})) == {"a": ["é", 1]}


@pytest.mark.parametrize("text", ["", "{", '{"a": 1} {}', '{"a" 1}', '"\x01"'])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        quick_json.loads(text)
