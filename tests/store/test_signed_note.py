import pytest

from batonlog.domain.errors import BadInput, Refused
from batonlog.store.signed_note import Note, SigningKey, TreeHead, VerifierKey

KEY = SigningKey("log.example/a", bytes(range(32)))
HEAD = TreeHead("log.example/a", 12, bytes(32))
SEAL = str(KEY.sign(str(HEAD)))


def opened(note, key=KEY):
    return TreeHead.parse(Note.parse(note, place="seal").verify(key.verifier), place="seal")


def test_the_test_vector_of_the_standard_verifies():
    key = "example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k"
    signature = "Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM="
    note = f"This is an example message.\n\n— example.com/foo {signature}\n"
    assert Note.parse(note, place="note").verify(VerifierKey.parse(key)) == "This is an example message.\n"
    assert (str(VerifierKey.parse(key)), str(Note.parse(note, place="note"))) == (key, note)


def test_a_seal_is_the_head_an_empty_line_and_a_signature():
    assert SEAL.startswith(f"log.example/a\n12\n{'A' * 43}=\n\n— log.example/a ")
    assert opened(SEAL) == HEAD


def test_a_change_to_any_character_is_caught():
    for at, character in enumerate(SEAL):
        for changed in (chr(ord(character) + 1), ""):
            with pytest.raises((BadInput, Refused)):
                opened(SEAL[:at] + changed + SEAL[at + 1 :])


def test_other_keys_are_ignored_even_under_the_same_name():
    other = SigningKey.generate(KEY.name)
    assert opened(SEAL + str(other.sign("something else\n").signatures[0]) * 15) == HEAD
    with pytest.raises(Refused, match="is not signed by the key"):
        opened(SEAL, other)


def test_a_bad_signature_by_the_known_key_spoils_the_note():
    with pytest.raises(Refused, match="does not match"):
        opened(SEAL + str(KEY.sign("something else\n").signatures[0]))


def test_the_last_empty_line_ends_the_text():
    assert Note.parse(str(KEY.sign("a\n\nb\n\n")), place="note").verify(KEY.verifier) == "a\n\nb\n\n"


def test_keys_survive_as_text_and_the_private_one_is_never_shown():
    assert SigningKey.parse(KEY.private_text() + "\n") == KEY
    assert VerifierKey.parse(str(KEY.verifier)) == KEY.verifier
    assert repr(KEY) == "SigningKey(name='log.example/a')"
    with pytest.raises(BadInput, match="private key"):
        VerifierKey.parse(KEY.private_text())


@pytest.mark.parametrize("text", ["", "a+b+c", "x" + str(KEY.verifier), str(KEY.verifier)[:-4]])
def test_a_damaged_public_key_is_bad_input(text):
    with pytest.raises(BadInput, match="key"):
        VerifierKey.parse(text)


@pytest.mark.parametrize("size", ["012", "-1", "1.0", "٣", "9" * 5000])
def test_a_size_is_plain_decimal(size):
    with pytest.raises(BadInput, match="seal:2"):
        TreeHead.parse(str(HEAD).replace("\n12\n", f"\n{size}\n"), place="seal")


def test_extension_lines_are_kept():
    assert TreeHead.parse(f"{HEAD}more\n", place="seal").extensions == ("more",)


def test_what_could_not_be_read_back_is_not_signed():
    with pytest.raises(BadInput, match="newline"):
        KEY.sign("no end")
    with pytest.raises(BadInput, match="cannot name a key"):
        SigningKey.generate("two words")
