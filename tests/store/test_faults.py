"""Each fault ends in recovery or in a clear exit 3, and loses nothing that was acknowledged."""

import os
import random
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from batonlog import Log
from batonlog.cli.main import batonlog
from batonlog.domain.errors import StoreError
from bench import crashes
from tests.checkpoint_files import derived
from tests.faults import mounted, read_only, unprivileged, without_privilege
from tests.logs import WORK
from tests.shell import PROGRAM

DATABASE = Path(".batonlog/log.db")
PAGE = 4096
DIES_AFTER_A_NOTE = "import os, batonlog; batonlog.Log().run('r').task('t').note('last words'); os._exit(0)"


def notes(baton):
    return [event["data"]["text"] for event in baton.json("log --type note")]


@pytest.mark.slow
def test_killed_writers_lose_nothing_and_the_next_command_mends_their_files(backend):
    crashes.warm_up()
    tally = crashes.crash(32, random.Random(1))  # It raises Broken for each promise that is not kept.
    assert tally["kills"] == 32


def test_the_crash_trial_notices_a_lost_write(monkeypatch):
    monkeypatch.setattr(crashes, "_kill_writers", lambda *_: crashes._acknowledge("never written") or 1)
    with pytest.raises(crashes.Broken, match="never written"):
        crashes.crash(1, random.Random(1))


@pytest.fixture
def small_disk(tmp_path):
    with mounted(tmp_path, megabytes=1):
        yield tmp_path


@pytest.mark.parametrize("left", [0, 36 * 1024, 60 * 1024])
def test_a_full_disk_stops_writes_and_no_read(baton, small_disk, monkeypatch, left):
    monkeypatch.setenv("BATONLOG_STORE", str(small_disk / "store"))
    baton("note before")
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - left))
    assert "space" in baton.error("note", "x " * 40_000, exits=3)
    assert (notes(baton), baton.json("verify")["size"]) == (["before"], 4)
    assert baton.json("sql 'select text from notes'") == [{"text": "before"}]
    assert "free some space" in baton("doctor", exits=1).stdout
    (small_disk / "filler").unlink()
    baton("note after")
    assert notes(baton) == ["before", "after"]


def test_a_store_that_a_full_disk_cut_short_is_made_anew(baton, small_disk):
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - 2 * PAGE))
    assert "space" in baton.error("note early --store", small_disk / "store", exits=3)
    (small_disk / "filler").unlink()
    assert "Created" in baton("note hello --store", small_disk / "store").stderr


def test_a_servers_full_disk_refuses_the_write_whole(baton, server, monkeypatch):
    with mounted(disk := server.folder / "small", megabytes=12):
        shutil.chown(disk, "postgres")
        server.sql(f"CREATE TABLESPACE small LOCATION '{disk}'")
        with server.database("TABLESPACE small") as url:
            monkeypatch.setenv("BATONLOG_STORE", url)
            baton("note before")
            (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free))
            assert "free disk space" in baton.error("note", random.Random(1).randbytes(40_000).hex(" "), exits=3)
            assert baton.json("verify")["size"] == 4
            (disk / "filler").unlink()
            baton("note after")
            assert notes(baton) == ["before", "after"]
        server.sql("DROP TABLESPACE small")


def test_a_file_that_may_not_grow_refuses_the_write_whole(baton):
    baton("note before")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (48 * 1024, 48 * 1024))

    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [*PROGRAM, "note", "x " * 40_000], preexec_fn=limit, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, "space" in done.stderr) == (3, True)
    assert (notes(baton), baton.json("verify")["ok"]) == (["before"], True)


@pytest.mark.parametrize("left_behind", [(), ("wal",), ("wal", "shm")], ids=str)
def test_a_read_only_store_can_be_read_whole_and_says_how_to_move(left_behind, baton):
    subprocess.run([sys.executable, "-c", DIES_AFTER_A_NOTE], check=True)
    if not left_behind:
        baton("status")
    if "shm" not in left_behind:
        Path(f"{DATABASE}-shm").unlink(missing_ok=True)
    before = {path: path.read_bytes() for path in DATABASE.parent.glob("log.db*")}
    with read_only(".batonlog"):
        assert "Verified 4 events" in unprivileged("verify").stdout
        assert "last words" in unprivileged("sql", "from notes").stdout
        assert "BATONLOG_STORE" in unprivileged("note", "no", exits=3).stderr
    assert {path: path.read_bytes() for path in DATABASE.parent.glob("log.db*")} == before


def test_a_reader_without_locks_sees_what_is_written_later(baton):
    baton("note one")
    script = (
        "from batonlog.journal.journal import open_store; from batonlog.project.project import Project\n"
        "store = open_store(Project.find(), create=False, say=print)\n"
        "print(store.head().position, flush=True); input(); print(store.head().position)"
    )
    with read_only(".batonlog"):
        command = [*without_privilege(), sys.executable, "-c", script]
        reader = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert reader.stdout.readline() == "4\n"
    baton("note two")
    assert reader.communicate("\n")[0] == "5\n"


def test_a_store_that_may_not_be_entered_is_not_taken_for_none(baton):
    baton("note hello")
    DATABASE.parent.chmod(0)
    try:
        assert "Permission denied" in unprivileged("status", exits=3).stderr
        assert "problem  store" in unprivileged("doctor", exits=3).stdout
    finally:
        DATABASE.parent.chmod(0o700)


def test_with_a_read_only_git_folder_the_store_can_live_beside_it(baton, repository):
    Path("edited.py").write_text("")
    with read_only(".git"):
        assert "make a .batonlog folder" in unprivileged("task", "start", "t", exits=3).stderr
        assert "read-only" in unprivileged("doctor", exits=1).stdout
        Path(".batonlog").mkdir()
        unprivileged("task", "start", "t")
        unprivileged("gate", "run", "tests", "--", "true")
    (gate,) = baton.json("log --type gate")
    assert (gate["data"]["status"], gate["data"]["code"]["dirty"]) == ("PASS", True)


def test_random_damage_never_gets_past_a_clear_answer(baton):
    baton.script(WORK)
    sound, root = DATABASE.read_bytes(), baton.json("verify")["root"]
    structure = [page + at for page in range(0, len(sound), PAGE) for at in (*range(24), *range(PAGE - 200, PAGE))]
    content = [at for at, byte in enumerate(sound) if byte]
    chance, statuses = random.Random(5), set()
    for _ in range(40):
        damaged = bytearray(sound)
        for _ in range(chance.choice([1, 3, 10])):
            damaged[chance.choice(chance.choice([structure, content]))] = chance.randrange(256)
        shutil.rmtree(DATABASE.parent)
        DATABASE.parent.mkdir()
        DATABASE.write_bytes(damaged)
        for line in ("verify", "doctor", "status", "log", "batch b"):
            result = CliRunner().invoke(batonlog, line.split(), catch_exceptions=False)
            statuses.add(result.exit_code)
            assert (line, result.exit_code) != ("verify", 0) or root in result.stdout
    assert statuses == {0, 1, 3}


def test_rows_that_damage_put_out_of_order_do_not_make_a_read_endless(baton):
    baton.script("note one\nnote two")
    data = bytearray(DATABASE.read_bytes())
    page = data.index(b'"text":"two"') // PAGE * PAGE
    cells = int.from_bytes(data[page + 3 : page + 5])
    last = page + 8 + 2 * (cells - 1)
    data[last : last + 2] = data[page + 8 : page + 10]
    DATABASE.write_bytes(data)
    assert "damaged" in baton("doctor", exits=1).stdout


def test_a_bundle_restores_a_damaged_store_whose_wal_was_left_behind(baton):
    baton.script("run start r\ntask start t\nnote saved\nexport --out saved.bundle")
    root = baton.json("verify")["root"]
    subprocess.run([sys.executable, "-c", DIES_AFTER_A_NOTE], check=True)
    DATABASE.rename("damaged.db")
    baton("import saved.bundle")
    assert baton.json("verify")["root"] == root
    assert [b"last words" in wal.read_bytes() for wal in DATABASE.parent.glob("orphaned-*")] == [True]


def test_no_write_is_acknowledged_to_a_store_that_was_replaced_while_it_was_open(baton):
    with Log(actor="tester") as log:
        task = log.run("r").task("t")
        baton.script("note saved\nexport --out saved.bundle")
        shutil.rmtree(DATABASE.parent)
        baton("import saved.bundle")
        with pytest.raises(StoreError, match="replaced"):
            task.note("into the old file")
        baton("note later")
    assert notes(baton) == ["saved", "later"]


@pytest.mark.parametrize("garbage", [b"", b"[]", b"\xff" * 999], ids=["empty", "other JSON", "noise"])
def test_a_damaged_cache_changes_no_answer(baton, backend, journal, garbage):
    baton.script("task start t --profile compliance --item a --item b\nbatch a")
    before = baton.json("sql 'from items'"), derived()
    for file in filter(Path.is_file, journal.project.cache.rglob("*")):
        file.write_bytes(garbage)
    assert "warning  cache" in baton("doctor").stdout
    assert (baton.json("sql 'from items'"), derived()) == before
    baton.script("batch b\nrebuild --check")
    assert "warning  cache" not in baton("doctor").stdout
