"""Bundles, seals, receipts and lines that somebody else made."""

import json
import random
from contextlib import chdir, suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from batonlog.app.trust import bundles, proofs
from batonlog.cli.main import batonlog
from batonlog.domain import events
from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.events import Fact
from batonlog.formats.records import read_requests
from batonlog.formats.text import decode, read_input
from tests.logs import WORK, other_store, send
from tests.shell import git

SCRAPS = [b"", *(bytes([byte]) for byte in b'[]{}",:\\\n\0\xff -0a'), b"null", b"1e999", b"9" * 5000, b"\\ud800"]
LINES = [
    {"type": "run.started", "run": "r", "data": {"settings": {"pass_score_threshold": 80}}},
    {"type": "task.declared", "task": "t", "data": {"phase": "1", "items": ["a"]}},
    {"type": "batch.completed", "key": "k", "data": {"items": [{"name": "a", "score": 91.5}]}},
    {"type": "gate.evaluated", "occurred_at": "2026-02-05T14:32:15Z", "data": {"gate": "g", "duration_ms": 12}},
]


@pytest.fixture
def key(baton):
    """The public key of a log that lies beside it as a bundle, a seal and a receipt."""
    baton.script(f"{WORK}export --out bundle\nprove 6 --out receipt")
    return baton.json("seal --out seal")["public_key"]


def mangled(data, count=400):
    chance = random.Random(5)
    for _ in range(count):
        at = chance.randrange(len(data))
        yield data[:at] + chance.choice(SCRAPS) + data[at + chance.randrange(4) :]


def test_mangled_lines_are_read_or_refused_by_line():
    places = set()
    for data in mangled("\n".join(map(json.dumps, LINES)).encode(), 2000):
        try:
            list(read_requests(decode(data, place="f").text, place="f"))
        except BadInput as error:
            places.add(error.place)
    assert {"f:1", "f:4"} <= places <= {f"f:{line}" for line in range(1, 6)}


@pytest.mark.parametrize("name", ["seal", "receipt"])
def test_a_mangled_proof_is_refused_or_proves_the_same(key, name):
    def read():
        return (
            proofs.read_seal(*read_input(name, print), key)
            if name == "seal"
            else proofs.check_receipt(name, key, print)
        )

    sound = read()
    for data in mangled(Path(name).read_bytes()):
        Path(name).write_bytes(data)
        with suppress(BadInput, Refused):
            assert read() == sound


def test_a_mangled_bundle_is_refused_or_holds_the_same_events(key, journal):
    for data in mangled(Path("bundle").read_bytes()):
        Path("mangled").write_bytes(data)
        with suppress(BadInput):
            assert bundles.import_bundle(journal, Path("mangled"), dry_run=True) == 0


def test_a_bundle_is_verified_against_a_seal_without_a_store(baton, key, tmp_path):
    theirs = Path.cwd()
    with chdir(tmp_path):
        found = baton.json("verify", theirs / "bundle", "--head", theirs / "seal", "--public-key", key)
    assert (found["ok"], found["size"], found["signed_by"], list(tmp_path.iterdir())) == (True, 7, key, [])


def test_a_bundle_that_is_damaged_or_older_than_the_seal_does_not_verify(baton, key):
    baton.script("note later\nseal --out seal")
    assert "the log was cut" in baton("verify bundle --head seal", exits=1).stdout
    Path("bundle").write_bytes(Path("bundle").read_bytes().replace(b"done", b"gone"))
    assert "bundle:8: " in baton.error("verify bundle", exits=1)


def test_text_that_was_replaced_after_the_seal_is_pointed_out(baton, key):
    baton("redact --text-from - --reason leak", stdin="hunter2-alpha")
    assert baton.json("verify --head seal")["redactions_since_seal"] == [8]
    baton("seal --out seal")
    assert baton.json("verify --head seal")["redactions_since_seal"] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("verify --head receipt", "a receipt goes to --proof"),
        ("verify --proof seal", "a seal goes to --head"),
        ("verify --head seal --public-key gone.pub", "neither a file nor a key"),
        ("verify gone.bundle", "gone.bundle: cannot be read"),
    ],
)
def test_the_wrong_file_is_told_from_a_failed_proof(baton, key, line, message):
    assert message in baton.error(line)


def unchecked_facts(name):
    """What no command would record, but a bundle can hold."""
    yield Fact(events.RunStarted())
    for profile in ("agent", "compliance"):
        task, settings = f"{name}-{profile}", {"file_key": name, "output_file": name}
        yield Fact(events.TaskDeclared(profile=profile, phase="5", agent=name, settings=settings), task)
        yield Fact(events.TaskStatusChanged(status="in_progress"), task)
        yield Fact(events.FilesChanged(modified=("f",), commits=(events.Commit(sha=name),)), task)
        yield Fact(events.TaskStatusChanged(status="completed"), task)


@pytest.mark.parametrize("way_out", ["../../out", "..\\..\\out", "{outside}/out", "--output={outside}/out"])
def test_no_merged_event_writes_outside_the_project(baton, tmp_path, way_out):
    project, name = tmp_path / "a/b/project", way_out.format(outside=tmp_path)
    project.mkdir(parents=True)
    with other_store(Path("theirs").resolve()) as theirs:
        with theirs.writing() as transaction:
            for fact in unchecked_facts(name):
                transaction.append("r", fact, actor="them")
        with chdir(project):
            git("init", "--quiet")
            git("commit", "--quiet", "--allow-empty", "--message", "Begin")
            with other_store(None) as ours:
                send(theirs, ours)
            baton.script("audit\nwho f\nreport")
            CliRunner().invoke(batonlog, ["rebuild"], catch_exceptions=False)
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert any(path.parent.name == "progress" for path in written)
    assert all(path.is_relative_to(project) for path in written)
