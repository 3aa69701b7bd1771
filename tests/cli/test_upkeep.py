"""`rebuild`, `validate` and `cleanup`."""

from datetime import timedelta
from pathlib import Path

import pytest

from batonlog.app.upkeep.cleaning import cleanup
from batonlog.domain import times
from tests.checkpoint_files import COMPLIANCE, PHASE_2, agent_file, derived, read, write
from tests.formats.checkpoint_samples import AGENT, AGENT_PATH, FINISHED

CHECK = "task start check --profile compliance --item a --item b"
FINISH = "task finish check --force early"
REPORT = "docs/figma-reports/check-final.md"


@pytest.mark.usefixtures("backend")
def test_check_lists_each_difference_and_changes_nothing(baton):
    baton.script(f"run start r\n{CHECK}\ntask start 002 --profile agent --phase 2\ntask finish 002")
    consolidation = Path(PHASE_2).read_bytes()
    baton("task start 002")
    sound = derived()
    write(PHASE_2, consolidation)
    write(COMPLIANCE, b"{")
    Path(agent_file("002")).unlink()
    spoilt = derived()
    found = baton.json("rebuild --check", exits=1)["differences"]
    states = {each["path"]: each["state"] for each in found}
    assert states == {PHASE_2: "extra", COMPLIANCE: "changed", agent_file("002"): "missing"}
    assert derived() == spoilt
    assert baton.json("rebuild")["differences"] == found
    assert derived() == sound | {".qa/checkpoint-5-corrupted-backup.json": b"{"}
    baton("rebuild --check")


@pytest.mark.usefixtures("backend")
def test_an_earlier_point_goes_to_another_folder(baton):
    baton.script(f"{CHECK}\nbatch a")
    then, position = derived(), baton.json("status")["position"]
    baton.script(f"batch b\nrebuild --at {position} --out then\nrebuild --check --at {position} --out then")
    assert derived("then") == then != derived()
    assert "--out" in baton.error(f"rebuild --at {position}")


def test_an_earlier_run_is_not_rebuilt_over_a_later_one(baton):
    baton.script(f"{CHECK} --run one\n{CHECK} --run two\nrebuild --run two")
    assert "shows the later run two" in baton.error("rebuild --run one")


@pytest.mark.parametrize("out", [".planning/x", ".batonlog", COMPLIANCE])
def test_out_must_be_an_ordinary_folder(baton, out):
    baton(CHECK)
    assert out in baton.error("rebuild --out", out)


@pytest.mark.usefixtures("backend")
def test_rebuild_drops_the_caches(baton, journal):
    baton(CHECK)
    caches = [journal.project.cache / name / "old" for name in ("analytics", "search", "commits")]
    for cached in caches:
        write(cached, b"")
    baton("rebuild --check")
    assert all(cached.exists() for cached in caches)
    baton("rebuild")
    assert not any(cached.exists() for cached in caches)


@pytest.mark.parametrize("line", ["rebuild", "cleanup"])
@pytest.mark.usefixtures("backend")
def test_upkeep_creates_no_store(baton, line):
    assert "Nothing" in baton(line).stderr
    assert list(Path().iterdir()) == []


def test_validate_lists_every_breach_of_every_file(baton):
    write(COMPLIANCE, FINISHED)
    write(AGENT_PATH, AGENT | {"phase": 7, "status": "done"})
    write("torn.json", b'{\n"phase": 5,\n<<<<<<< ours\n')
    results = baton.json("validate", COMPLIANCE, AGENT_PATH, "torn.json", exits=1)
    assert [(result["valid"], len(result["breaches"])) for result in results] == [(True, 0), (False, 2), (False, 1)]
    assert results[2]["breaches"][0].startswith("torn.json:3")
    assert "absent.json" in baton.error("validate", AGENT_PATH, "absent.json")
    assert not Path(".batonlog").exists()


@pytest.mark.parametrize(("setting", "hours"), [("", 48), ("--set checkpoint_retention_hours=2", 2)])
def test_a_finished_checkpoint_expires_after_exactly_its_retention(baton, journal, setting, hours):
    baton.script(f"{CHECK} {setting}\n{FINISH}\nrun finish")
    due = times.to_datetime(read(COMPLIANCE)["timestamp"]) + timedelta(hours=hours)
    assert cleanup(journal, now=due - timedelta(microseconds=1)) == []
    assert [expiry.path for expiry in cleanup(journal, now=due)] == [COMPLIANCE]
    baton("rebuild")
    assert list(derived()) == [REPORT]
    assert cleanup(journal, now=due) == []


def test_unfinished_work_expires_only_on_demand_and_returns_with_more_work(baton):
    baton.script(f"{CHECK}\nbatch a")
    assert baton.json("cleanup --older-than 0s")["expired"] == []
    assert len(baton.json("cleanup --older-than 0s --unfinished --dry-run")["expired"]) == 1
    assert list(derived()) == [COMPLIANCE]
    baton("cleanup --older-than 0s --unfinished")
    assert derived() == {}
    baton("batch b")
    assert read(COMPLIANCE)["completed_components"] == ["a", "b"]


@pytest.mark.usefixtures("backend")
def test_cleanup_removes_only_what_the_log_can_bring_back(baton):
    write(COMPLIANCE, FINISHED)
    write(AGENT_PATH, AGENT)
    baton("import")
    position = baton.json("status")["position"]
    write(AGENT_PATH, b'{"edited": true}')
    assert f"Left {AGENT_PATH}" in baton("cleanup --older-than 1s").stderr
    assert derived() == {AGENT_PATH: b'{"edited": true}'}
    baton(f"rebuild --at {position} --out back")
    assert read(f"back/{COMPLIANCE}") == FINISHED


def test_cleanup_covers_plan_checkpoints(baton):
    baton("checkpoint create --phase 1 --task Done --plan a --completed a")
    baton("checkpoint create --phase 2 --task Open --plan a,b --completed a")
    assert [expiry["profile"] for expiry in baton.json("cleanup --older-than 0s")["expired"]] == ["plan"]
    assert [baton.json(f"checkpoint latest --phase {phase}")["found"] for phase in (1, 2)] == [False, True]


def test_an_age_needs_its_unit(baton):
    assert "--older-than: '48' is not an age" in baton.error("cleanup --older-than 48")


def test_cleanup_can_be_held_to_one_run(baton):
    for run in ("one", "two"):
        baton.script(f"run start {run}\n{CHECK}\n{FINISH}\nrun finish")
    assert [expiry["run"] for expiry in baton.json("cleanup --older-than 0s --run previous")["expired"]] == ["one"]
    assert COMPLIANCE in derived()
    assert "there is no run three" in baton.error("cleanup --run three")
