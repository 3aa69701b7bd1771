import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from batonlog.domain.errors import BadInput
from batonlog.formats.lenient_json import parse, parse_records

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(VALUES, st.booleans())
def test_the_fast_and_the_repairing_path_read_the_same_value(value, ascii_only):
    text = json.dumps(value, indent=2, ensure_ascii=ascii_only)
    assert parse(text, place="f") == (value, ())
    assert parse(f"[{text},]", place="f").value == [value]


def test_each_repair_is_named_with_its_line():
    text = '```json\n{\n  "url": "http://a/*b*/", // where\n  "n": [1, 2,],\n  /* x\n */ "n": [1, 2]\n}\n```\n'
    assert parse(text, place="f") == (
        {"url": "http://a/*b*/", "n": [1, 2]},
        (
            "line 1: removed a code fence",
            "line 3: removed a comment",
            "line 4: removed a trailing comma",
            "line 5: removed a comment",
            "line 6: removed a repeat of the key 'n'",
            "line 8: removed a code fence",
        ),
    )


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (" \n", 1, "empty"),
        ('{\n<<<<<<< HEAD\n"a": 1\n=======\n"a": 2\n>>>>>>> b\n}', 2, "merge conflict markers"),
        ('{\n"nodes": [...]}', 2, "`...`"),
        ('{\n"a": [1,\n\n', 2, "cut short"),
        ('{\n"a": "b', 2, "cut short"),
        ('{\n"a": NaN}', 2, "NaN"),
        ('{\n"a": -Infinity}', 2, "Infinity"),
        ('{\n"a": 1e999}', 2, "too large"),
        ("[" + "9" * 5000 + "]", 1, "too large"),
        ('{\n"a": "\\ud800"}', 2, "surrogate"),
        ('{"a": 1,\n"a": true}', 2, "twice"),
        ('{\n"a": "C:\\Users"}', 2, "backslash"),
        ('{"a": 1\n"b": 2}', 2, "expected a comma"),
        ("[1,,]", 1, "expected a value"),
        ("{'a': 1}", 1, "double quotes"),
        ("{}\n{}", 2, "the end of the file"),
        ("[" * 65 + "]" * 65, 1, "64 levels"),
        ("[" * 1_000_000, 1, "64 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_has_no_single_meaning_is_refused_at_its_line(text, line, cause):
    with pytest.raises(BadInput) as refusal:
        parse(text, place="f")
    assert refusal.value.place == f"f:{line}"
    assert cause in refusal.value.cause


def test_nesting_up_to_the_limit_is_read():
    assert parse("[" * 64 + "]" * 64, place="f").repairs == ()


@pytest.mark.parametrize(
    ("text", "records"),
    [
        ('[\n{"a": 1},\n\n"b",\n]', [(2, {"a": 1}), (4, "b")]),
        ('\n{\n  "a": 1\n}', [(2, {"a": 1})]),
        ('{"a": 1}\n\n{"a": "\u2028"}\n', [(1, {"a": 1}), (3, {"a": "\u2028"})]),
        ("\n", []),
    ],
)
def test_records_come_with_their_lines(text, records):
    assert parse_records(text, place="f") == records


@pytest.mark.parametrize("bad", ['{"a": 2', '{"a":', '{"a": "x', "not json", '{"a": NaN}'])
def test_a_bad_line_is_blamed_and_not_the_next(bad):
    with pytest.raises(BadInput) as refusal:
        parse_records(f'{{"a": 1}}\n{bad}\n{{"a": 3}}\n', place="f")
    assert refusal.value.place == "f:2"
