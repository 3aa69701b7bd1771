import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

import batonlog
from batonlog.domain.wording import json_fields

WORK = """
run start old
task start t --title "Retry the uploads" --item a
batch a
gate record tests --score 96
task finish
run finish
run start new
task start t --item a --item b
gate run tests -- git no-such-command
"""
SAME_AS_JSON = {
    "status old": lambda log: log.status("old"),
    "status --at 5": lambda log: log.status(at=5),
    "audit": lambda log: log.audit(),
    "resume": lambda log: log.resume(),
    "search uploads --mode keyword": lambda log: log.search("uploads", mode="keyword"),
    "diff old new": lambda log: log.diff("old", log.run("new")),
    "replay old --set pass_score_threshold=99": lambda log: log.replay("old", settings={"pass_score_threshold": 99}),
    "export --out copy.bundle": lambda log: log.export(Path("copy.bundle")),
    "import --dry-run 01-PLAN.md": lambda log: log.import_files("01-PLAN.md", dry_run=True),
    "verify": lambda log: log.verify(),
}


@pytest.fixture
def log(baton):
    *lines, failing = WORK.strip().splitlines()
    baton.script("\n".join(lines))
    baton(failing, exits=1)
    baton("gate record tests --status PASS")
    with batonlog.Log() as opened:
        yield opened


@pytest.mark.parametrize("command", SAME_AS_JSON)
def test_a_result_has_the_fields_of_its_commands_json(baton, log, command):
    Path("01-PLAN.md").write_text("<objective>Ship it</objective>")
    printed = baton.json(command.replace("status old", "status --run old"))
    assert printed
    assert json.loads(json.dumps(SAME_AS_JSON[command](log), default=json_fields)) == printed


def test_results_are_read_by_attribute(log):
    assert (log.status().run, log.status("old").tasks[0].gates) == ("new", {"tests": "PASS"})
    assert [finding.finding for finding in log.audit("new") if finding.severity == "error"] == ["policy-change"]
    assert log.audit("old", findings="policy-change") == []
    assert "- [ ] b" in log.resume().prompt()
    assert log.replay("old", settings={"pass_score_threshold": 99}).verdict == "WARN"


@pytest.mark.parametrize(("format", "flag"), [("markdown", "md"), ("html", "html"), ("json", "json")])
def test_a_report_is_the_commands_text(baton, log, format, flag):
    assert log.report("old", format=format).strip() == baton(f"report old --format {flag}").stdout.strip()


def test_a_damaged_bundle_does_not_verify(log):
    log.export("copy.bundle")
    assert log.verify("copy.bundle")
    Path("copy.bundle").write_bytes(Path("copy.bundle").read_bytes().replace(b"uploads", b"imports"))
    damaged = log.verify("copy.bundle")
    assert (damaged.ok, bool(damaged)) == (False, False)
    assert "copy.bundle" in damaged.problems[0].message


def test_the_key_of_a_seal_is_text_or_the_path_of_a_file(baton, log):
    Path("team.pub").write_text(key := baton.json("seal --out log.seal")["public_key"])
    signers = {log.verify(head=Path("log.seal"), public_key=each).signed_by for each in (key, Path("team.pub"))}
    assert len(signers - {None}) == len(signers) == 1


def test_a_file_that_cannot_be_imported_is_counted_and_named(log, caplog):
    assert log.import_files(["gone.json"]).errors == 1
    assert "gone.json: no such file" in caplog.text


def test_parameters_are_bound_and_never_read_as_sql(log):
    query = "select run, ? as said from runs where run = ? and started_at > ? -- why?"
    since = datetime(2020, 1, 1, tzinfo=UTC)
    assert log.sql(query, ["it's", "old", since]) == [{"run": "old", "said": "it's"}]
    assert log.sql(query, (1, "old' or true --", since)) == []
    assert log.sql("select count(*) as n from runs where run = ?", "new") == [{"n": 1}]
    with pytest.raises(batonlog.BadInput, match="parameter"):
        log.sql(query, ["too few"])
    with pytest.raises(batonlog.BadInput, match="cannot read or write files"):
        log.sql("from read_text(?)", ["plan.toml"])


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda log: log.report("old", format="pdf"), "choose from markdown"),
        (lambda log: log.search("x", mode="fuzzy"), "choose from auto"),
        (lambda log: log.export("x", format="csv"), "choose from bundle"),
        (lambda log: log.verify(public_key="k"), "add `head`"),
        (lambda log: log.run("new").task("t").finish(), "`task.finish(force=reason)`"),
        (lambda log: log.run("new").task("t").gate("lint"), "give `status`"),
        (lambda log: log.run("new").task("t").files(only="src"), "from_git=True"),
        (lambda log: log.run("new").task("t").files(from_git=True), "`task.files(modified=…)`"),
        (lambda log: log.run("new").task("001", profile="agent"), "give `phase`"),
        (lambda log: batonlog.Log("nowhere").status(), "`Log(store)`"),
    ],
)
def test_an_error_advises_a_call_and_no_flag(log, call, advice):
    with pytest.raises(batonlog.BatonlogError) as raised:
        call(log)
    assert advice in str(raised.value)
    assert " --" not in str(raised.value)
