import pytest
from hypothesis import given
from hypothesis import strategies as st

from batonlog.domain.errors import BadInput
from batonlog.formats.text import decode

WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")), st.sampled_from(["utf-8", *WIDE]))
def test_text_with_a_byte_order_mark_keeps_it_and_its_byte_order(text, encoding):
    content = "\ufeff" + text
    assert decode(content.encode(encoding), place="f") == (content, encoding, None)


@pytest.mark.parametrize("encoding", WIDE)
@pytest.mark.parametrize("text", ['{"agent": "cart"}', "# Корзина готова\n", "# Café\r\n"])
def test_wide_text_needs_no_mark(text, encoding):
    assert decode(text.encode(encoding), place="f") == (text, encoding, None)


@pytest.mark.parametrize(
    "text",
    ["", "é", "BMAD plan", "\x1b[31mred", "page\x0cbreak", "a" * 5_000_000 + "é", "charset=windows-1252 é"],
    ids=lambda text: ascii(text[:12]),
)
def test_utf8_is_never_taken_for_something_else(text):
    assert decode(text.encode(), place="f") == (text, "utf-8", None)


@pytest.mark.parametrize(
    "text", ["café", "“Größe” costs 5 €\n", "a" * 5_000_000 + "é\n"], ids=["short", "marks", "late"]
)
def test_what_is_not_unicode_is_read_as_windows_1252_with_a_warning(text):
    warning = "is not valid Unicode, so it was read as Windows-1252"
    assert decode(text.encode("cp1252"), place="f") == (text, "cp1252", warning)


@pytest.mark.parametrize(
    ("data", "error"),
    [(b"a\nb\x81c", "f:2: is not valid CP1252"), (b"a line\nand" + b"\0" * 99, "f:2: holds NUL bytes")],
    ids=["unassigned", "hole"],
)
def test_what_is_no_text_is_refused_with_its_line(data, error):
    with pytest.raises(BadInput, match=error):
        decode(data, place="f")
