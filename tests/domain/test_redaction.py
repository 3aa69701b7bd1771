import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from batonlog.domain.errors import BadInput
from batonlog.domain.redaction import MASK, Overlay, Secret


@pytest.mark.parametrize("text", ['pa"ss\\', '"quoted"', "naïve😀", "a/b+c=", "one\ntwo\tthree", "\\\\host\\x"])
@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_a_secret_is_masked_through_layers_of_json_and_leaves_them_whole(text, ensure_ascii):
    held, expected = f'"{text}" and\n{text}', f'"{MASK}" and\n{MASK}'
    for _ in range(4):
        assert Secret(text).mask(held) == expected
        held, expected = (json.dumps([each], ensure_ascii=ensure_ascii) for each in (held, expected))


@pytest.mark.parametrize("held", [r"a\/b\u002Bc\r\nd", "a/b+c\r\nd", "a%2Fb%2Bc%0Ad"])
def test_the_escapes_of_other_writers_are_known(held):
    assert Secret("a/b+c\nd\n").mask(f"<{held}>") == f"<{MASK}>"


@pytest.mark.parametrize("text", ["", " \n", "abc", "TEXT", f"x{MASK}x", "x" * 20_000])
def test_a_text_that_cannot_be_a_secret_is_refused(text):
    with pytest.raises(BadInput):
        Secret(text)


def test_a_pin_is_masked_as_a_number_but_not_where_chance_put_it():
    digest = "ab4711" + "0" * 58
    assert Secret("4711").mask_value({"pin": 4711, "ms": 147110, "sha256": digest, "4711": "x4711"}) == {
        "pin": MASK,
        "ms": 147110,
        "sha256": digest,
        MASK: f"x{MASK}",
    }


@given(st.lists(st.sampled_from(["first-secret", "Mystery!", " ", "\n", "word", "_", '"']), max_size=14).map("".join))
def test_two_copies_combine_as_if_one_store_had_masked_both_secrets(text):
    one, two = Secret("first-secret"), Secret("Mystery!")
    for own, other in ((one, two), (two, one)):
        assert Overlay().of(own.mask(text), other.mask(text), same_event=True) == one.mask(two.mask(text))


@pytest.mark.parametrize(("one", "two"), [("SECRETKEY", "CRET"), ("SECRET", "RETKEY")])
def test_secrets_that_overlap_are_both_gone(one, two):
    text = "a SECRETKEY b\nplain\nc SECRETKEY d"
    combined = Overlay().of(Secret(one).mask(text), Secret(two).mask(text), same_event=True)
    assert combined == f"a {MASK} b\nplain\nc {MASK} d"


def test_an_overlay_learns_what_was_hidden_and_leaves_other_text_alone():
    overlay = Overlay()
    own = {"text": "key hunter2 here", "other": "unrelated", "hunter2": 1}
    masked = {"text": f"key {MASK} here", "other": f"also {MASK}", MASK: 1}
    assert overlay.of(own, masked, same_event=False) == {**masked, "other": "unrelated"}
    assert overlay.hidden == {"hunter2"}
