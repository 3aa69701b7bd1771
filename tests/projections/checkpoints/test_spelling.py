import json

from hypothesis import example, given
from hypothesis import strategies as st

from batonlog.projections.checkpoints.spelling import Rows, spelled

TEXTS = st.text(st.characters(codec=None, exclude_categories=()), max_size=5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)


def standard(document):
    return json.dumps(document, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


@given(st.lists(TEXTS), st.lists(VALUES), st.lists(VALUES), VALUES)
@example(["\ud800", "\x7f\x1f\u2028"], [1e-5], [2**70, 1e16], 1e-7)
@example([], [], [], {"names": [], "rows": '\n  "rows": ['})
@example(["a"], [], [[]], 1e22)
def test_a_document_has_the_bytes_that_the_standard_library_gives(names, first, more, other):
    rows = Rows().followed_by(first).followed_by(more)
    ours = spelled(
        {"before": other, "names": Rows.of_names(["gone", *names]).after(["gone"]), "rows": rows, "after": other}
    )
    assert ours == standard({"before": other, "names": names, "rows": first + more, "after": other})
