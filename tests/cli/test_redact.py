import json
import subprocess
import sys
from pathlib import Path

import pytest

from batonlog.app.checkpoint_files.refreshing import CheckpointFiles
from batonlog.domain.errors import StoreError
from batonlog.domain.redaction import MASK
from batonlog.store import form
from tests.logs import WORK, holders, parts_at, put

pytestmark = pytest.mark.usefixtures("backend")

SECRET = "hunter2-alpha"


def redact(baton, text=SECRET, **options):
    return baton("redact --text-from - --reason leaked", stdin=text + "\n", **options)


def standing(baton):
    return baton.json("status")["tasks"]


def test_a_token_of_a_known_shape_never_reaches_the_store(baton, journal):
    said = baton("note", "use postgresql://app:s3cr3t-pw@db.example.com/app").stderr
    assert "Masked before recording" in said
    assert holders(journal, "s3cr3t-pw") == []


def test_a_secret_that_slipped_through_is_erased_and_all_else_stands(baton, journal):
    baton.script(WORK)
    baton("handoff --notes", f"{SECRET} {'long ' * 3000} {SECRET}")
    baton("seal --out seal")
    before = standing(baton)
    assert holders(journal, SECRET)

    result = redact(baton)

    assert "Erased it from 2 events, at position 5, 8" in result.stdout
    assert SECRET not in result.output
    assert holders(journal, SECRET) == []
    assert standing(baton) == before
    assert baton.json("verify --head seal")["redacted"] == 2
    assert journal.store.entry(5).event.text == f"the password is {MASK}"
    assert journal.store.entry(9).event.masked == {"data": {"text": f"the password is {MASK}"}}
    baton("prove 5 --out receipt")
    assert baton.json("verify --proof receipt")["event"]["body"] is None


def test_nothing_is_left_while_another_process_has_the_store_open(baton, journal):
    baton("run start r")
    script = (
        "import batonlog.journal.journal as j, batonlog.project.project as p\n"
        "store = j.Journal(p.Project.find(), say=print).store\n"
        "print(store.head().position, flush=True); print(store.entry(int(input())).event.text)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as other:
        assert other.stdout.readline() == "1\n"
        baton("note", SECRET)
        position = journal.store.head().position
        redact(baton)
        assert holders(journal, SECRET) == []
        assert other.communicate(f"{position}\n")[0] == f"{MASK}\n"


def test_an_event_can_lose_one_secret_after_another_without_nesting(baton, journal):
    secrets = [f"secret-{letter}" for letter in "abcd"]
    baton("note", " ".join(secrets))
    position = journal.store.head().position
    for secret in secrets:
        assert baton.json("redact --text-from - --reason", "secret-d too" * (secret == "secret-a") + ".", stdin=secret)[
            "positions"
        ] == [position]
    assert holders(journal, "secret-") == []
    assert journal.store.entry(position).event.text == " ".join([MASK] * 4)
    assert max(row.state.count(b'"masked"') for row in journal.store.rows()) == 2
    baton("verify")


def test_a_secret_in_the_reason_of_a_redaction_can_be_erased(baton, journal):
    baton.script(WORK)
    baton("redact --text-from - --reason", "it is like swordfish", stdin=SECRET)
    assert "1 event" in redact(baton, "swordfish").stdout
    assert holders(journal, "swordfish") == []
    assert journal.store.entry(5).event.text == f"the password is {MASK}"
    baton("verify")


@pytest.mark.parametrize("text", ["FAIL", "status", "in_progress"])
def test_text_that_an_outcome_needs_is_refused(baton, journal, text):
    baton.script(WORK)
    before = list(journal.store.rows())
    assert "nothing was erased" in redact(baton, text, exits=1).stderr
    assert list(journal.store.rows()) == before


def test_two_items_are_never_merged(baton, journal):
    baton.script("task start t --item key-first --item key-second\nbatch key-first")
    redact(baton, "first")
    assert "merge two items" in redact(baton, "second", exits=1).stderr
    assert (standing(baton)[0]["done"], standing(baton)[0]["total"]) == (1, 2)
    baton("verify")


def test_a_key_lets_a_repeat_pass_and_refuses_another_text(baton, journal):
    baton.script(f"{WORK}note swordfish")
    line = "redact --text-from - --reason leaked --key once"
    assert [baton.json(line, stdin=SECRET)["positions"] for _ in range(2)] == [[5], []]
    assert "another redaction at position 9" in baton.error(line, stdin="swordfish", exits=1)
    assert (journal.store.entry(8).event.text, baton.json("verify")["size"]) == ("swordfish", 9)


def test_the_reason_may_not_hold_the_text(baton):
    baton.script(WORK)
    assert SECRET not in baton.error("redact --text-from - --reason", f"{SECRET} leaked", stdin=SECRET)


def test_a_changed_event_is_not_made_to_look_sound(baton, journal):
    baton.script(WORK)
    put(journal, 5, bytes(parts_at(journal, 5)).replace(b"password", b"weather"))
    assert "position 5 is damaged" in redact(baton, exits=3).stderr


def test_ids_and_the_users_files_are_named_without_the_secret(baton, journal):
    baton.script(f"task add db-{SECRET}\ntask add t --needs db-{SECRET} --gate g-{SECRET}")
    baton.script(f"task start u\ngate record g-{SECRET} --status FAIL\nnote {SECRET}")
    Path(".env").write_text(f"PASSWORD={SECRET}\n")
    Path("notes.txt").write_text(SECRET, encoding="utf-16")
    Path(f"{SECRET}.txt").touch()
    Path("clean.txt").write_text("nothing")

    result = baton("--json redact --text-from - --reason leaked", stdin=SECRET)

    answer = json.loads(result.stdout)
    assert answer["ids"] == [{"kind": "task", "id": f"db-{MASK}"}, {"kind": "gate", "id": f"g-{MASK}"}]
    assert (answer["redacted"], answer["files"]) == (1, [".env", f"{MASK}.txt", "notes.txt"])
    assert SECRET not in result.output
    assert SECRET in Path(".env").read_text()
    assert journal.store.history(journal.store.entry(1).run).run.tasks["t"].needs == [f"db-{SECRET}"]


def test_running_it_again_finishes_an_interrupted_scrub(baton, journal, monkeypatch):
    baton.script(WORK)
    cached = journal.project.cache / "segments" / "old"
    cached.parent.mkdir(parents=True)
    cached.write_text(SECRET)

    def fail(*_):
        raise StoreError("the power went")

    with monkeypatch.context() as patch:
        patch.setattr("batonlog.app.trust.redacting.scrub", fail)
        redact(baton, exits=3)
    assert holders(journal, SECRET)
    head = journal.store.head()
    redact(baton)
    assert holders(journal, SECRET) == []
    assert journal.store.head() == head


def test_it_is_erased_from_an_imported_file_and_stays_out_when_that_is_imported_again(baton, journal):
    secret = 'pä"ss\\word-9'
    file = Path(".planning/phases/01-db/01-01-SUMMARY.md")
    file.parent.mkdir(parents=True)
    file.write_text(
        f"---\nphase: 01\nplan: 01\nkey-decisions:\n  - {json.dumps('Use ' + secret)}\n---\n# Set {secret}\n"
    )
    baton("import")
    before = standing(baton)
    assert file.as_posix() in redact(baton, secret).stderr
    head = journal.store.head()
    baton("import")
    assert journal.store.head() == head
    assert holders(journal, "word-9") == []
    assert [task["status"] for task in standing(baton)] == [task["status"] for task in before]
    assert any(not form.Parts.of(row.state).body and row.type == "file.imported" for row in journal.store.rows())


def test_it_is_erased_from_derived_files_caches_and_kept_copies(baton, journal):
    baton.script(f"task start 001 --profile agent --phase 1\nhandoff --notes {SECRET}")
    file = next(Path("progress").glob("*001*.json"))
    file.write_text(f'{{"edited by hand": "{SECRET}"}}', encoding="utf-16")
    baton("rebuild")
    baton("sql", "select * from handoffs")
    (kept,) = CheckpointFiles(journal).kept_copies()
    assert SECRET in file.read_text()

    assert baton.json("redact --text-from - --reason leaked", stdin=SECRET)["files"] == []

    assert holders(journal, SECRET) == []
    assert MASK in file.read_text()
    assert kept.read_text(encoding="utf-16") == f'{{"edited by hand": "{MASK}"}}'
    assert baton.json("sql", "select notes from handoffs") == [{"notes": MASK}]
    baton("rebuild --check")


def test_an_imported_checkpoint_is_replaced_by_its_masked_self(baton, journal):
    file = Path("progress/phase-1-agent-001-checkpoint.json")
    file.parent.mkdir()
    file.write_text(json.dumps({"agent_id": "001", "phase": 1, "status": "completed", "handoff_notes": SECRET}))
    baton("import")
    assert baton.json("redact --text-from - --reason leaked", stdin=SECRET)["files"] == []
    assert json.loads(file.read_text())["handoff_notes"] == MASK
    head = journal.store.head()
    baton("import")
    assert journal.store.head() == head
    assert holders(journal, SECRET) == []
    baton("rebuild --check")


def test_it_is_erased_from_what_is_stuck_in_the_inbox(baton, journal):
    baton.script(WORK)
    journal.project.inbox.mkdir(exist_ok=True)
    (journal.project.inbox / "cut-short.json").write_text(f'{{"text": "{SECRET}')
    redact(baton)
    assert holders(journal, SECRET) == []


def test_the_log_marks_an_event_that_was_redacted(baton):
    baton("note", "the code is plum-orchard")
    baton("redact --text-from - --reason leak", stdin="plum-orchard")
    assert "[redacted] note: the code is" in baton("log").stdout
