"""What only a server can do, to us and for us."""

import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from batonlog import Log
from batonlog.app.trust.redacting import redact
from batonlog.domain.errors import StoreError
from batonlog.domain.events import Fact, NoteRecorded
from tests.checkpoint_files import COMPLIANCE, derived
from tests.logs import WORK
from tests.shell import git

SECRET = "hunter2-alpha"
NOTE = Fact(NoteRecorded(kind="note", text="lost"), "t")
PASSWORD, ESCAPED = "Qx7@Zr/9%Wk", "Qx7%40Zr%2F9%25Wk"

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def member(server, database):
    """The URL of a role that has a password and no special right."""
    name = f"member_{database.rpartition('/')[2]}"
    server.sql(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
    return database.replace("admin@", f"{name}:{ESCAPED}@")


def notes(baton, *arguments):
    return [event["data"]["text"] for event in baton.json("log --type note", *arguments)]


@contextmanager
def machine(monkeypatch, folder):
    folder.mkdir(exist_ok=True)
    with monkeypatch.context() as patch:
        patch.chdir(folder)
        yield


def test_a_log_moves_there_and_back_under_one_root(baton, tmp_path):
    for line in WORK.strip().splitlines():
        baton(f"{line} --store before")
    baton.script("seal --store before --out old.seal\nexport --store before --out up.bundle\nimport up.bundle")
    baton.script("export --out down.bundle\nimport down.bundle --store after")
    assert baton.json("verify") == baton.json("verify --store before") == baton.json("verify --store after")
    assert baton.json("status") == baton.json("status --store before")
    baton("batch a --key first")
    assert baton.json("verify --head old.seal")["size"] == 7


def test_two_schemas_are_two_stores(baton, server, database):
    url = f"{database}?sslmode=prefer&options=-csearch_path%3Daudit"
    assert "CREATE SCHEMA" in baton.error("note early --store", url, exits=3)
    server.sql("CREATE SCHEMA audit", database)
    assert "(schema audit)" in baton("note theirs --store", url).stderr
    baton("note ours")
    assert (notes(baton), notes(baton, "--store", url)) == (["ours"], ["theirs"])


def test_another_programs_tables_are_left_alone(baton, server, database):
    server.sql("CREATE TABLE stored_events (theirs int)", database)
    assert "a schema of its own" in baton.error("note hello", exits=3)
    assert server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", database) == [("stored_events",)]


def test_commits_are_synchronous_whatever_the_server_prefers(baton, server, database, journal):
    server.sql(f"ALTER DATABASE {database.rpartition('/')[2]} SET synchronous_commit = off")
    baton("note hello")
    assert journal.store.backend.execute("SHOW synchronous_commit") == [("on",)]


def test_no_password_reaches_any_output_or_file(baton, server, database, member, repository):
    refused = baton("note hello --store", member, exits=3).output
    assert "grant" in refused
    server.sql("GRANT ALL ON SCHEMA public TO PUBLIC", database)
    lines = ("task start t --profile compliance", "doctor", "--json doctor", "sql 'from events'", "export --out b")
    said = [refused, *(baton(line, "--store", member).output for line in lines)]
    said.append(baton("doctor --store", member.replace("Qx7", "Qx7wrong"), exits=3).output)
    assert "authentication failed" in said[-1]
    said += [f"{path} {path.read_bytes()}" for path in Path().rglob("*") if path.is_file()]
    assert [text for text in said if "Qx7" in text] == []


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:one@Qx7@{host}/db",
        "postgresql://me:Qx7/Qx7@{host}/db",
        "postgresql://me:12/Qx7?Qx7@{host}/db?host={host}",
        "postgresql://me:Qx7%zz@{host}/db",
        "postgresql://{host}?password=one@Qx7&host={host}",
        "postgresql://{host}/db?password=one&Qx7",
        "postgresql://{host}/db&password=Qx7",
        "postgresql://{host}/missing?password=Qx7",
    ],
)
def test_a_url_that_cannot_be_used_is_not_quoted(baton, database, url):
    host = database.partition("@")[2].partition(":")[0]
    assert "Qx7" not in baton("doctor --store", url.format(host=host), exits=3).output


def test_without_the_extra_the_error_names_it(baton, monkeypatch):
    monkeypatch.setitem(sys.modules, "batonlog.store.postgres", None)
    assert "[postgres]" in baton.error("note hello", exits=3)


def test_this_machines_files_stay_out_of_git(baton, repository):
    Path(".batonlog").mkdir()
    baton.script("note hello\nsql 'from notes'")
    assert list(Path(".batonlog").glob("postgresql-*/cache/analytics/*"))
    assert git("status", "--porcelain") == ""


def test_machines_share_keys_and_see_each_others_writes_in_their_files(baton, monkeypatch, tmp_path):
    baton.script("task start t --profile compliance --item a --item b --item c\nbatch a --key k")
    before = Path(COMPLIANCE).read_bytes()
    with machine(monkeypatch, tmp_path / "elsewhere"):
        baton("status")
        assert derived() == {}
        baton.script("batch a --key k\nbatch b")
        theirs = derived()
    assert Path(COMPLIANCE).read_bytes() == before
    baton("status")
    assert derived() == theirs != {}
    assert len(baton.json("log --type batch")) == 2


def test_a_redaction_elsewhere_reaches_this_machines_files(baton, monkeypatch, tmp_path):
    baton.script(f"task start t --profile compliance --item {SECRET} --item b\nsql 'from events'")
    assert SECRET in Path(COMPLIANCE).read_text()
    with machine(monkeypatch, tmp_path / "elsewhere"):
        baton("redact --text-from - --reason leak", stdin=SECRET)
    assert SECRET not in baton("sql 'from events'").output
    assert [path for path in Path().rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()] == []


def test_a_copied_database_takes_a_new_origin(baton, server, database):
    baton("note one")
    with server.database(f"TEMPLATE {database.rpartition('/')[2]}") as copy:
        baton("note two --store", copy)
        origins = "SELECT DISTINCT convert_from(state, 'UTF8')::json -> 'header' ->> 'origin' FROM stored_events"
        assert len(server.sql(origins, copy)) == 2


def table_files_holding(server, database, text):
    server.sql("CHECKPOINT")
    ((oid,),) = server.sql("SELECT oid FROM pg_database WHERE datname = current_database()", database)
    return [path for path in (server.data / "base" / str(oid)).iterdir() if text.encode() in path.read_bytes()]


@pytest.mark.slow
def test_a_redaction_leaves_nothing_in_the_databases_files_while_writers_wait(baton, server, database, journal):
    baton.script(WORK)
    server.sql("ANALYZE", database)
    assert table_files_holding(server, database, SECRET)
    with Log(actor="tester") as log:
        waiter = threading.Thread(target=log.run("r").task("t").note, args=["waited"])
        with journal.store.locked():
            waiter.start()
            while not server.sql("SELECT 1 FROM pg_locks WHERE NOT granted"):
                pass
            redact(journal, SECRET, "leak")
        waiter.join()
    assert table_files_holding(server, database, SECRET) == []
    assert notes(baton)[-1] == "waited"


@pytest.mark.parametrize("begin", ["BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1", "BEGIN; CREATE TABLE theirs ()"])
def test_a_redaction_is_unfinished_while_an_older_transaction_is_open(baton, server, database, monkeypatch, begin):
    monkeypatch.setattr("batonlog.store.postgres.SCRUB_WAIT", 0.2)
    baton.script(WORK)
    with server.connect(database) as reader:
        reader.execute(begin)
        assert "older transaction" in baton.error("redact --text-from - --reason leak", stdin=SECRET, exits=3)
    assert "interrupted" in baton("doctor", exits=1).stdout
    baton("redact --text-from - --reason leak", stdin=SECRET)
    assert table_files_holding(server, database, SECRET) == []


def test_a_role_that_may_not_wipe_the_tables_is_told(baton, server, database, member):
    baton.script(WORK)
    server.sql("GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO PUBLIC", database)
    assert "owner" in baton.error("redact --text-from - --reason leak --store", member, stdin=SECRET, exits=3)


def test_a_role_that_may_only_read_can_verify_and_query(baton, server, database, member):
    baton.script(WORK)
    server.sql("GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC", database)
    for line in ("status", "verify", "sql 'from gates'"):
        assert baton.json(line, "--store", member) == baton.json(line)
    assert "grant" in baton.error("note no --store", member, exits=3)


@pytest.mark.parametrize("crash", [False, True])
def test_a_long_lived_log_carries_on_after_a_restart(baton, server, crash):
    with Log(actor="tester") as log:
        task = log.run("r").task("t")
        task.note("before")
        server.stop(crash=crash)
        try:
            with pytest.raises(StoreError, match="cannot connect"):
                task.note("while it is down")
            assert "server is up" in baton.error("status", exits=3)
        finally:
            server.start()
        task.note("between")
        server.restart(crash=crash)
        task.note("after")
    assert notes(baton) == ["before", "between", "after"]
    baton("verify")


def test_a_write_that_lost_its_lock_fails_and_is_not_retried(baton, server, journal):
    baton.script("run start r\ntask start t")
    with journal.store.locked():
        server.restart()
        baton("note theirs")
        with pytest.raises(StoreError, match="connection was lost"), journal.writing() as transaction:
            transaction.append("r", NOTE, actor="tester")
    assert notes(baton) == ["theirs"]
    assert journal.store.head().position == 4


def test_a_commit_that_got_no_answer_says_that_it_may_have_landed(baton, server, database, journal):
    baton.script("run start r\ntask start t")
    server.sql(
        "CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(9); RETURN NULL; END';"
        "CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON leaves INITIALLY DEFERRED "
        "FOR EACH ROW EXECUTE FUNCTION hang_up()",
        database,
    )
    assert "may or may not be recorded" in baton.error("note once --key k", exits=3)
    server.sql("DROP FUNCTION hang_up CASCADE", database)
    baton.script("note once --key k\nnote once --key k")
    assert notes(baton) == ["once"]


def test_a_transaction_that_swallowed_an_error_is_not_acknowledged(baton, journal):
    baton("note hello")
    backend = journal.store.backend

    def write():
        with backend.transaction(write=True):
            backend.set_meta("a", "b")
            with pytest.raises(StoreError):
                backend.execute("SELECT 1 / 0")

    with pytest.raises(StoreError, match="division by zero"):
        write()
