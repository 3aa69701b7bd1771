import codecs
import json
import random
from pathlib import Path

import pytest

from batonlog.app.trust import bundles, proofs, redacting
from batonlog.domain import events
from batonlog.domain.errors import BadInput, StoreError
from batonlog.domain.events import Fact
from batonlog.domain.redaction import MASK
from batonlog.domain.results import ItemResult
from batonlog.journal import writing
from batonlog.store import form, merkle
from tests.logs import WORK, holders, other_store, parts_at, put, send, sql, with_body

SECRET = "hunter2-alpha"
FILE = Path("log.bundle")


@pytest.fixture
def log(baton, journal):
    baton.script(WORK)
    assert bundles.export_bundle(journal, FILE, None) == 7
    return journal


@pytest.fixture
def clone(tmp_path):
    with other_store(tmp_path / "clone") as opened:
        yield opened


def append(journal, event, run="r", **options):
    with journal.writing() as transaction:
        return transaction.append(run, Fact(event, "t"), actor="tester", **options)


def note(journal, text, **options):
    return append(journal, events.NoteRecorded(text=text), **options)


def told(journal):
    """All that projections are made from. Redactions only say how the other events came to read as they do."""
    histories = map(journal.store.history, journal.store.run_ids())
    return [
        (entry._replace(position=0), history.hidden.get(entry.id))
        for history in histories
        for entry in history.recorded
        if entry.event.type != "content.redacted"
    ]


def rewrite(change):
    """Change the events of the bundle, and give it the count and root that fit."""
    first, *lines, _ = FILE.read_bytes().splitlines()
    parts = change([form.Parts.of(line) for line in lines])
    root = merkle.root(merkle.leaf_hash(each.header) for each in parts).hex().encode()
    FILE.write_bytes(b"\n".join([first, *map(bytes, parts), b'{"count":%d,"root":"%b"}' % (len(parts), root)]))


@pytest.mark.usefixtures("backend")
def test_a_bundle_carries_the_stored_bytes_through_crlf_and_a_bom(log, clone):
    FILE.write_bytes(codecs.BOM_UTF8 + FILE.read_bytes().replace(b"\n", b"\r\n"))
    assert bundles.is_bundle(FILE)
    assert bundles.import_bundle(clone, FILE) == 7
    assert list(clone.store.rows()) == list(log.store.rows())


@pytest.mark.usefixtures("backend")
def test_a_dry_run_counts_and_records_nothing(log, clone):
    assert bundles.import_bundle(clone, FILE, dry_run=True) == 7
    assert not clone.exists
    bundles.import_bundle(clone, FILE)
    note(log, "more")
    bundles.export_bundle(log, FILE, None)
    assert bundles.import_bundle(clone, FILE, dry_run=True) == 1
    assert clone.store.head().position == 7


@pytest.mark.usefixtures("backend")
def test_one_run_can_travel_alone(log, clone):
    note(log, "elsewhere", run="other")
    assert send(log, clone, "other") == (1, 1)
    assert clone.store.run_ids() == ["other"]


@pytest.mark.usefixtures("backend")
def test_an_older_bundle_loses_nothing_and_doubles_nothing(log):
    note(log, "newer")
    before = list(log.store.rows())
    assert [bundles.import_bundle(log, FILE) for _ in range(2)] == [0, 0]
    assert list(log.store.rows()) == before


def test_other_files_are_not_bundles():
    for text in ("", "{}", '{"header": {"title": "x"}}', "# About batonlog_bundle", '{"type": "run.started"}'):
        FILE.write_text(text)
        assert not bundles.is_bundle(FILE)
    assert not bundles.is_bundle(Path("."))


@pytest.mark.parametrize(
    ("damage", "line", "cause"),
    [
        (lambda lines: lines[:-1], 8, "cut short"),
        (lambda lines: [*lines[:4], lines[4][:90]], 5, "not in the stored form"),
        (lambda lines: lines[1:], 1, "not the first line"),
        (lambda lines: lines[:3] + lines[4:], 8, "should hold 7 events"),
        (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], 9, "root does not match"),
        (lambda lines: [*lines[:3], *lines[2:]], 4, "the one on line 3"),
        (lambda lines: lines + lines, 10, "more after"),
        (lambda lines: [line.replace(b"hunter2", b"hunter3") for line in lines], 6, "was changed"),
        (lambda lines: [b"<<<<<<< HEAD", *lines], 1, "merge conflict"),
        (lambda lines: [*lines[:6], b"<<<<<<< HEAD", *lines[6:]], 7, "merge conflict"),
        (lambda lines: [b'{"batonlog_bundle":2,"more":[]}', *lines[1:]], 1, "upgrade"),
        (lambda lines: [b"\n".join(lines).decode().encode("utf-16")], 1, "UTF-16"),
    ],
)
def test_a_damaged_bundle_is_refused_whole_with_its_line(log, clone, damage, line, cause):
    FILE.write_bytes(b"\n".join(damage(FILE.read_bytes().splitlines())))
    assert bundles.is_bundle(FILE)
    with pytest.raises(BadInput, match=f"^log.bundle:{line}: .*{cause}"):
        bundles.import_bundle(clone, FILE)
    assert not clone.project.folder.exists()
    note(clone, "own")
    with pytest.raises(BadInput):
        bundles.import_bundle(clone, FILE)
    assert len(told(clone)) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"id": "../x"},
        {"run": "a\nb"},
        {"task": 5},
        {"clock": 2**63},
        {"clock": 8 * 10**15},
        {"clock": -1},
        {"type": "os.system"},
        {"version": 9},
        {"recorded_at": "soon"},
        {"outcome": {"status": "PASS"}},
    ],
)
def test_an_invalid_header_is_refused_even_under_a_root_that_fits(log, clone, change):
    rewrite(
        lambda parts: [*parts[:6], parts[6]._replace(header=json.dumps(json.loads(parts[6].header) | change).encode())]
    )
    with pytest.raises(BadInput, match=r"^log\.bundle:8: "):
        bundles.import_bundle(clone, FILE)


@pytest.mark.parametrize("body", [b"", b"[]", b'{"data":{"text":5}}', b'{"source":5,"data":{"text":"x"}}'])
def test_an_invalid_body_or_a_bare_erasure_is_refused(log, clone, body):
    rewrite(lambda parts: [*parts[:6], with_body(parts[6], body)])
    with pytest.raises(BadInput, match=r"^log\.bundle:8: "):
        bundles.import_bundle(clone, FILE)


@pytest.mark.usefixtures("backend")
def test_a_known_id_with_other_bytes_is_refused(log):
    rewrite(lambda parts: [*parts[:6], with_body(parts[6], b'{"data":{"text":"other"}}')])
    with pytest.raises(BadInput, match=r"^log\.bundle:8: .*position 7, but other bytes"):
        bundles.import_bundle(log, FILE)


@pytest.mark.parametrize("is_removed", [False, True])
@pytest.mark.usefixtures("backend")
def test_a_changed_log_is_not_exported_under_a_fresh_root(log, is_removed):
    before = FILE.read_bytes()
    put(log, 7, with_body(parts_at(log, 7), b'{"data":{"text":"other"}}'))
    if is_removed:
        sql(log, "DELETE FROM stored_events WHERE originator_version = 7")
    with pytest.raises(StoreError, match="position 7"):
        bundles.export_bundle(log, FILE, None)
    assert FILE.read_bytes() == before


@pytest.mark.usefixtures("backend")
def test_a_redaction_travels_and_an_old_bundle_cannot_undo_it(log, clone):
    bundles.import_bundle(clone, FILE)
    (clone.project.folder / "kept").mkdir()
    (clone.project.folder / "kept" / "old.json").write_text(SECRET)
    redacting.redact(log, SECRET, "leaked")
    assert send(log, clone) == (8, 1)
    for each in (log, clone):
        assert bundles.import_bundle(each, FILE) == 0
        assert holders(each, SECRET) == []
        assert proofs.verify(each).problems == []
    assert told(clone) == told(log)


@pytest.mark.usefixtures("backend")
def test_a_clones_own_event_with_the_secret_is_named_on_both_sides(log, clone):
    bundles.import_bundle(clone, FILE)
    note(clone, f"I too know {SECRET}")
    redacting.redact(log, SECRET, "leaked")
    send(clone, log)
    send(log, clone)
    assert "still at position 9" in log.said[-1]
    assert "still at position 8" in clone.said[-1]


@pytest.mark.usefixtures("backend")
def test_two_clones_that_redact_different_secrets_of_one_event_lose_both(journal, clone):
    note(journal, "user first-secret, key second-secret.")
    send(journal, clone)
    redacting.redact(journal, "first-secret", "one")
    redacting.redact(clone, "second-secret", "two")
    send(journal, clone)
    send(clone, journal)
    for each in (journal, clone):
        assert each.store.entry(1).event.text == f"user {MASK}, key {MASK}."
        assert holders(each, "-secret") == []
    assert (send(journal, clone)[1], send(clone, journal)[1]) == (0, 0)


@pytest.mark.parametrize("towards_the_redaction", [False, True])
def test_a_clones_duplicate_of_a_redacted_import_is_masked_too(baton, journal, clone, towards_the_redaction):
    file = Path(".planning/phases/01-db/01-01-SUMMARY.md")
    file.parent.mkdir(parents=True)
    file.write_text(f"---\nphase: 01\nplan: 01\nkey-decisions:\n  - Use {SECRET}\n---\n# Set {SECRET}\n")
    baton("import --store", clone.project.folder)
    baton("import")
    redacting.redact(journal, SECRET, "leaked")
    source, target = (clone, journal) if towards_the_redaction else (journal, clone)
    send(source, target)
    assert holders(target, SECRET) == []
    assert proofs.verify(target).problems == []


def work(chance, store, secrets):
    """One random write, with keys that other stores use too."""
    run, number = chance.choice("rs"), chance.randrange(3)
    known = [entry for entry in store.store.entries() if entry.event.type == "note.recorded"]
    match chance.randrange(6):
        case 0:
            note(store, " and ".join(chance.sample(secrets, 2)), run=run)
        case 1:
            batch = events.BatchCompleted(
                items=(ItemResult(name=f"i{number}", status=chance.choice(["PASS", "FAIL"])),)
            )
            append(store, batch, run, key=f"{run}-batch-{number}")
        case 2:
            note(store, f"file {number}: {' '.join(secrets)}", run=run, key=f"{run}-file-{number}", source="f.md")
        case 3 if known and (entry := chance.choice(known)).id not in store.store.history(entry.run).hidden:
            writing.retract(store, entry.position, "wrong")
        case _:
            redacting.redact(store, chance.choice(secrets), "leaked")


@pytest.mark.parametrize("seed", range(6))
def test_merging_in_any_order_any_number_of_times_gives_the_same_projections(journal, tmp_path, seed):
    chance, secrets = random.Random(seed), ["first-secret", "second-secret", "third-secret"]
    with other_store(tmp_path / "b") as b, other_store(tmp_path / "c") as c:
        stores, files = [journal, b, c], []
        note(journal, " ".join(secrets))
        send(journal, b)
        send(journal, c)
        for step in range(18):
            work(chance, store := chance.choice(stores), secrets)
            files.append(tmp_path / f"{step}.bundle")
            bundles.export_bundle(store, files[-1], None)
            if chance.random() < 0.2:
                bundles.import_bundle(chance.choice(stores), chance.choice(files))
        finals = [tmp_path / f"final-{number}" for number in range(3)]
        for store, file in zip(stores, finals, strict=True):
            bundles.export_bundle(store, file, None)
        for store in stores:
            arriving = finals + chance.choices(files + finals, k=3)
            for file in chance.sample(arriving, len(arriving)):
                bundles.import_bundle(store, file)
            assert proofs.verify(store).problems == []
        assert told(journal) == told(b) == told(c)
