import json
import os
import shutil
from pathlib import Path

import pytest

from batonlog.domain.state import Task
from batonlog.hooks import inbox
from batonlog.project.saving import save_cache
from batonlog.store.snapshots import Snapshots
from batonlog.store.transaction import UNSCRUBBED
from tests.checkpoint_files import COMPLIANCE
from tests.faults import lock_held, read_only, unprivileged
from tests.logs import put, sql
from tests.shared import REPOSITORY


@pytest.fixture
def log(baton, journal):
    baton.script("run start r\ntask start t --profile compliance --item a --item b\nbatch a")
    return journal


def problems(baton, exits=1):
    """Each has a next step."""
    answer = baton.json("doctor", exits=exits)
    found = [check for check in answer["checks"] if check["status"] == "problem"]
    assert answer["ok"] is not bool(found)
    assert all(check["next"] for check in found)
    return {check["name"]: f"{check['message']}; {check['next']}" for check in found}


def test_no_store_yet_is_no_problem(baton, backend):
    assert problems(baton, exits=0) == {}
    assert "none yet" in baton("doctor").stdout


def test_a_sound_store_passes_every_check_and_is_left_as_it_was(baton, backend, log):
    before = baton.json("verify")
    checks = {check["name"]: check for check in baton.json("doctor")["checks"]}
    assert " ".join(checks) == "store format lock writable integrity log redaction files cache disk hooks extras"
    assert before["root"] in checks["log"]["message"]
    assert baton.json("verify") == before


def test_a_store_that_cannot_be_opened_is_exit_3_and_the_rest_is_still_checked(baton):
    baton("note hello")
    Path(".batonlog/log.db").write_bytes(b"garbage" * 999)
    assert "restore it" in problems(baton, exits=3)["store"]
    assert "ok       hooks" in baton("doctor", exits=3).stdout


def test_a_changed_event_is_named(baton, backend, log):
    put(log, 2, b"{}")
    assert "position 2" in problems(baton)["log"]


def test_a_wrong_snapshot_needs_only_a_rebuild(baton, log):
    with log.store.writing():
        Snapshots(log.store.backend).save(4, [(Task, "r\tt", Task("t"))])
    assert problems(baton)["log"].endswith("run `batonlog rebuild`")
    baton.script("rebuild\ndoctor")


def test_damage_beside_the_events_is_found(baton):
    baton("note hello")
    with open(".batonlog/log.db", "r+b") as database:
        database.seek(36)  # The header's count of free pages.
        database.write((7).to_bytes(4))
    assert list(problems(baton)) == ["integrity"]


def test_a_server_that_can_lose_events_is_told_on(baton, database, log):
    assert "fsync off" in baton("doctor").stdout
    sql(log, "ALTER TABLE leaves DROP CONSTRAINT leaves_pkey")
    assert "leaves has lost its primary key" in problems(baton)["integrity"]


def test_a_stuck_lock_holder_is_named(baton, backend, log, monkeypatch):
    monkeypatch.setenv("BATONLOG_LOCK_TIMEOUT", "0s")
    with lock_held():
        found = problems(baton)
    assert list(found) == ["lock"]
    assert str(os.getpid()) in found["lock"] or not Path("/proc/locks").exists()


@pytest.mark.slow
def test_a_read_only_store_is_a_problem_with_a_way_out(baton):
    baton("note hello")
    with read_only(".batonlog"):
        said = unprivileged("doctor", exits=1).stdout
    assert all(words in said for words in ("problem  writable", "BATONLOG_STORE", "verified 4 events"))


def test_an_interrupted_redaction_is_a_problem(baton, backend, log):
    log.store.backend.set_meta(UNSCRUBBED, "yes")
    assert "redact" in problems(baton)["redaction"]


def test_a_missing_file_is_named_until_it_is_rebuilt(baton, backend, log):
    Path(COMPLIANCE).unlink()
    assert f"{COMPLIANCE} (missing)" in problems(baton)["files"]
    baton.script("rebuild\ndoctor")


def test_a_file_in_place_of_the_cache_is_a_problem(baton, log):
    shutil.rmtree(log.project.cache)
    log.project.cache.write_text("")
    assert list(problems(baton)) == ["cache"]


def test_a_lost_hook_event_fails_even_without_a_store(baton, journal):
    inbox.remember_loss(str(journal.project.folder), "the disk was full")
    assert "the disk was full" in problems(baton)["hooks"]


def test_an_inbox_that_cannot_be_listed_is_not_taken_for_an_empty_one(baton, log):
    log.project.inbox.mkdir(mode=0o300)
    try:
        assert "inbox cannot be read" in unprivileged("doctor", exits=1).stdout
    finally:
        log.project.inbox.chmod(0o700)


def test_a_missing_extra_is_named_and_is_no_problem(baton, monkeypatch):
    monkeypatch.setattr("batonlog.app.upkeep.doctor.find_spec", lambda module: module != "mcp")
    assert "[mcp]" in baton("doctor").stdout


def warnings(baton):
    return {check["name"]: check["next"] for check in baton.json("doctor")["checks"] if check["status"] == "warning"}


def test_hooks_of_the_first_release_are_to_be_installed_again(baton, monkeypatch):
    monkeypatch.setattr("batonlog.hooks.installed._can_start", lambda program, project: True)
    installed = json.loads((REPOSITORY / "tests/released/hooks-0.1.0/installed.json").read_text())
    settings = Path(".claude/settings.json")
    settings.parent.mkdir()
    for files in installed.values():
        settings.write_text(files[settings.as_posix()])
        assert "`batonlog install claude` again" in warnings(baton)["hooks"]
    baton("install claude")
    assert warnings(baton) == {}


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": {"Stop": 1}}', '{"hooks": {"PreCompact": [{"hooks": [{}]}]}}'])
def test_settings_without_our_hooks_are_no_concern(baton, text):
    Path(".claude").mkdir()
    Path(".claude/settings.json").write_text(text)
    assert warnings(baton) == {}


def test_a_sql_cache_of_another_release_is_silent_and_a_damaged_one_is_not(baton, log):
    baton("sql 'from gates'")
    manifest = log.project.cache / "analytics/manifest"
    assert warnings(baton) == {}
    next(manifest.parent.glob("*.parquet")).write_text("damaged")
    assert list(warnings(baton)) == ["cache"]
    save_cache(manifest, b'{"shape": "another"}')
    assert warnings(baton) == {}
    manifest.write_text('1 1601631596 1534864827\n{"version": "0.1.0 1"}')
    assert warnings(baton) == {}
    manifest.write_text("damaged")
    assert list(warnings(baton)) == ["cache"]
