import json
import stat
from pathlib import Path

import pytest

from batonlog.app.trust import proofs, signing
from batonlog.domain.events import ContentRedacted, Fact
from batonlog.store import merkle
from batonlog.store.signed_note import SigningKey
from batonlog.store.snapshots import Snapshots
from tests.logs import WORK, parts_at, put, sql, with_body


@pytest.fixture
def sealed(baton):
    baton.script(WORK)
    return baton.json("seal --out seal")


@pytest.fixture
def stranger(monkeypatch, tmp_path):
    """Call it to become somebody who has neither the key nor the store."""

    def become():
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
        monkeypatch.setenv("BATONLOG_STORE", str(tmp_path / "none"))

    return become


def test_a_seal_holds_the_head_of_the_log(baton, journal, sealed):
    root = merkle.root(merkle.leaf_hash(parts_at(journal, n).header) for n in range(1, 8)).hex()
    assert (sealed["size"], sealed["root"]) == (7, root)
    assert baton("seal").stdout == Path("seal").read_text() == sealed["seal"]
    baton("note more")
    assert proofs.log_head(journal, 7) == (7, root)
    assert proofs.log_head(journal) == (8, baton.json("verify")["root"])


def test_two_logs_that_grew_apart_are_sealed_under_two_names(baton, sealed):
    baton.script("export --out all.bundle\nimport all.bundle --store clone\nnote theirs --store clone\nnote ours")
    ours, theirs = (baton(line).stdout.split()[0] for line in ("seal", "seal --store clone"))
    assert sealed["seal"].split()[0] == ours != theirs


def test_the_key_is_private_and_outside_the_project(sealed):
    path = signing.key_path()
    assert path.is_relative_to(Path.home())
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("in_file", [False, True])
def test_ci_gives_its_key_in_the_environment(baton, monkeypatch, tmp_path, in_file):
    key = SigningKey.generate("ci")
    (tmp_path / "key").write_text(key.private_text())
    monkeypatch.setenv("BATONLOG_SIGNING_KEY", str(tmp_path / "key") if in_file else key.private_text())
    baton.script(WORK)
    assert baton.json("seal")["public_key"] == str(key.verifier)
    assert not signing.key_path().exists()


def test_a_log_that_only_grew_verifies_against_its_seal_however_that_was_saved(baton, sealed):
    baton("note more")
    Path("key.pub").write_text(sealed["public_key"] + "\r\n")
    Path("seal").write_bytes(b"\xef\xbb\xbf" + Path("seal").read_bytes().replace(b"\n", b"\r\n").rstrip())
    for key in ([], ["--public-key", "key.pub"], ["--public-key", sealed["public_key"]]):
        answer = baton.json("verify --head seal", *key)
        assert (answer["size"], answer["sealed_size"], answer["signed_by"]) == (8, 7, sealed["public_key"])


def test_verify_says_how_far_the_seal_reaches(baton, sealed):
    whole = baton("verify --head seal")
    assert ("The seal covers the whole log" in whole.stdout, whole.stderr) == (True, "")
    baton("note more")
    assert "What follows position 7 is not sealed" in baton("verify --head seal").stderr


def replace_body(journal, position, **data):
    """A redaction that `redact` would not make."""
    with journal.writing() as transaction:
        entry, body = transaction.entry(position), json.loads(parts_at(journal, position).body)
        redaction = ContentRedacted(event=entry.id, reason="secret", masked={"data": body["data"] | data})
        transaction.append(entry.run, Fact(redaction, entry.task), actor="tester")
        transaction.erase(position)


def test_a_redaction_after_the_seal_that_masks_nothing_fails(baton, journal, sealed):
    replace_body(journal, 2, gates=[])
    baton("export --out bundle")
    for line in ("verify --head seal", "verify bundle --head seal"):
        assert baton(line, exits=1).stdout.startswith("position 2: the event was replaced after the seal")


def test_a_redaction_cannot_point_a_sealed_retraction_at_a_later_event(baton, journal, sealed):
    baton.script("retract 7 --reason slip\ngate record lint --status FAIL\nseal --out seal")
    replace_body(journal, 8, event=journal.store.entry(9).id, reason="MASKED_TEXT")
    assert "an event that it cannot have named" in baton("verify --head seal", exits=1).stdout


def test_honest_redactions_after_the_seal_verify_with_a_warning(baton, sealed):
    baton("retract 5 --reason 'it holds hunter2-alpha'")
    for secret, reason in (("hunter2-alpha", "oops-beta"), ("password", "again"), ("oops-beta", "last")):
        baton("seal --out later")
        baton("redact --text-from - --reason", reason, stdin=secret)
        for seal in ("seal", "later"):
            assert "but its header may have been replaced" in baton(f"verify --head {seal}").stderr


def test_a_dash_is_stdout_and_messages_go_to_stderr(baton, sealed):
    assert baton("seal --out -").stdout == sealed["seal"]
    assert baton.json("verify --proof -", stdin=baton("prove 6 --out -").stdout)["position"] == 6
    assert not Path("-").exists()
    for line in ("seal --out seal", "prove 6 --out receipt", "redact --text-from - --reason leak"):
        said = baton(line, stdin="nowhere")
        assert (said.stdout, bool(said.stderr)) == ("", True)


def test_a_seal_is_not_taken_for_a_bundle(baton, sealed):
    assert "is not a bundle; a seal goes to --head" in baton.error("verify seal")


def test_every_log_grew_from_a_sealed_empty_one(baton, journal):
    with journal.writing():
        pass
    assert baton.json("seal --out seal")["size"] == 0
    baton.script(WORK)
    assert baton.json("verify --head seal")["sealed_size"] == 0


def test_only_a_seal_catches_a_tail_that_was_cut_cleanly(baton, journal, sealed):
    sql(journal, "DELETE FROM stored_events WHERE originator_version > 5")
    sql(journal, "DELETE FROM leaves WHERE position > 5")
    with journal.store.backend.transaction(write=True):
        Snapshots(journal.store.backend).clear()
    assert "cannot prove" in baton("verify").stderr
    assert "position 6: the log was cut" in baton("verify --head seal", exits=1).stdout
    baton.script("gate record tests --status PASS\nnote done\nnote more")
    assert "not what was sealed" in baton("verify --head seal", exits=1).stdout


def test_a_seal_must_be_whole_and_by_the_given_key(baton, sealed):
    assert "not signed by" in baton.error("verify --head seal --public-key", SigningKey.generate("x").verifier, exits=1)
    Path("seal").write_text(sealed["seal"].replace("\n7\n", "\n6\n"))
    assert "changed after it was signed" in baton.error("verify --head seal", exits=1)
    Path("seal").write_text(sealed["seal"][:40])
    assert "is not a seal" in baton.error("verify --head seal")
    assert "no signature to check" in baton.error("verify --public-key", sealed["public_key"])


def test_a_log_that_does_not_verify_is_not_signed(baton, journal, sealed):
    put(journal, 6, bytes(parts_at(journal, 6)).replace(b"FAIL", b"PASS"))
    for line in ("seal --out new", "prove 1 --out new"):
        assert "position 6" in baton.error(line, exits=1)
    assert not Path("new").exists()


def test_every_event_has_a_receipt_that_needs_no_store(baton, sealed, stranger, tmp_path):
    for position in range(1, 8):
        baton(f"prove {position} --out {position}.json")
    assert "the log ends at 7" in baton.error("prove 8 --out 8.json")
    stranger()
    for position in range(1, 8):
        assert baton.json(f"verify --proof {position}.json --public-key", sealed["public_key"])["position"] == position
    unsigned = baton("verify --proof 6.json")
    assert "status FAIL" in unsigned.stdout
    assert "signature was not checked" in unsigned.stderr
    assert not any(tmp_path.iterdir())


def test_a_changed_receipt_is_refused(baton, journal, sealed):
    baton("prove 5 --out receipt")
    receipt, parts = json.loads(Path("receipt").read_text()), parts_at(journal, 5)
    for change in (
        {"position": 6},
        {"position": 0},
        {"path": receipt["path"][::-1]},
        {"event": receipt["event"].replace("hunter2", "hunter3")},
        {"event": bytes(with_body(parts, parts.body.replace(b"hunter2", b"hunter3"))).decode()},
        {"seal": receipt["seal"].replace("\n7\n", "\n8\n")},
    ):
        Path("changed").write_text(json.dumps(receipt | change))
        assert baton.json("verify --proof changed", exits=1)["ok"] is False
    for text in ("", "[]", '{"position": 5}', json.dumps(receipt | {"path": ["zz"]})):
        Path("changed").write_text(text)
        assert "not a receipt" in baton.error("verify --proof changed")
    Path("changed").write_text(json.dumps({"batonlog_receipt": 2, "more": []}))
    assert "upgrade batonlog" in baton.error("verify --proof changed")


def test_a_seal_is_never_written_over_the_store_or_a_folder(baton, journal, sealed):
    assert "cannot be written" in baton.error("seal --out .")
    if not journal.project.url:
        assert "the store itself" in baton.error("seal --out", journal.project.folder / "log.db")
