"""Input that is nearly right is used, or else named."""

import json
from pathlib import Path
from unicodedata import normalize

import pytest

from batonlog.domain import secrets


def item_after(baton, **keys):
    baton("task start t")
    done = baton("batch --results - --json", stdin=json.dumps({"name": "a", "token_score": 100, **keys}))
    return json.loads(done.stdout)["events"][0]["data"]["items"][0], done.stderr


@pytest.mark.parametrize(
    ("keys", "status", "score"),
    [
        ({"STATUS": "failed"}, "FAIL", 100),
        ({"passed": False}, "FAIL", 100),
        ({"Result": "warning"}, "WARN", 100),
        ({"overallScore": "88%"}, "WARN", 88),
        ({"accessibility_score": 50}, "FAIL", 80),
        ({"structur_score": 0}, "FAIL", 60),
        ({"Scores": {"Visual": 20}}, "FAIL", 80),
        ({"scores": {"assets": 60}}, "WARN", 90),
        ({"TokenScore": 10, "Status": "PASS"}, "FAIL", 10),
        ({"owner": "web", "details": {"status": 500}}, "PASS", 100),
    ],
)
def test_a_result_counts_however_its_key_is_spelled(baton, keys, status, score):
    item, said = item_after(baton, **keys)
    assert (item["status"], item["score"], said) == (status, score, "")


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"Status": "meh"}, "Status"),
        ({"speedScore": 1}, "speedScore"),
        ({"scores": {"speed": 1}}, "speed"),
        ({"a11y": 0}, "a11y"),
    ],
)
def test_a_key_that_cannot_count_is_named(baton, keys, named):
    item, said = item_after(baton, **keys)
    assert item["score"] == 100
    assert f"Warning: {named} has no weight" in said


def test_a_config_is_interpreted_and_a_key_stands_for_its_exact_lines(baton):
    Path("c.md").write_text("token_weight: 5\npass_score_treshold: 98\n")
    assert "is read as pass_score_threshold" in baton("task start t --config c.md --key k").stderr
    assert "g WARN" in baton("gate record g --score 96").stderr
    assert baton.json("task start t --set token_weight=5 --key k")["repeated"]


def test_a_setting_in_another_case_is_named(baton):
    assert "did you mean pass_score_threshold?" in baton("run start --set passScoreThreshold=98").stderr


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("note x --kind blocker --kind=note", "--kind was given more than once"),
        ("task start t --title a --title b", "--title was given more than once"),
        ("--actor a --actor b note x", "--actor was given more than once"),
        ("--actor a note x --actor b", "--actor was given before the command too"),
        ("--task t run list", "does not use --task"),
    ],
)
def test_a_flag_that_does_not_count_is_named(baton, line, warning):
    assert warning in baton(line).stderr


def test_a_flag_that_agrees_with_itself_or_belongs_to_the_wrapped_command_is_no_news(baton):
    assert "Warning" not in baton("gate run g --run r --run r -- echo --run a --run b").stderr


def test_a_bundle_holds_every_run_that_is_named(baton):
    for run in "abc":
        baton(f"task start t --run {run}")
    baton("note late --run a")
    baton.script("export --run c --run a --out two.bundle\n import two.bundle --store other")
    assert [row["run"] for row in baton.json("run list --store other")] == ["a", "c"]
    assert "leaves out c" in baton("export --run c --run a --format cloudevents --out e.jsonl").stderr


def test_status_takes_its_run_as_an_argument(baton):
    baton.script("run start a\n run start b")
    assert baton.json("status a")["run"] == "a"


@pytest.mark.parametrize(("declared", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_name_is_the_same_in_either_unicode_form(baton, declared, typed):
    one, other = normalize(declared, "menú"), normalize(typed, "menú")
    baton(f"task start {one} --item {one} --gate {one}")
    baton.script(f"gate record {other} --item {other} --status pass\n batch {other}")
    assert "completed, PASS" in baton(f"task finish {other}").stderr


@pytest.mark.parametrize(("declared", "typed"), [("a,b", "a"), ("a b", "a,b")])
def test_a_refusal_explains_that_a_comma_does_not_separate_items(baton, declared, typed):
    baton(f"task start t --item {declared}")
    assert "'a,b' is one name" in baton.error(f"batch {typed}", exits=1)


def test_needs_in_a_circle_are_named(baton):
    baton("task add a --needs b")
    assert "Warning" not in baton("task add b --needs c").stderr
    assert "c needs a needs b needs c" in baton("task add c --needs a").stderr


NAMES = ["login[password=short12]", "login[password=short13]", "login[DB_PASS=short14]"]


def test_masking_changes_no_item_and_no_test(baton):
    assert "Masked before recording: password" in baton("task start t --item", *NAMES).stderr
    baton("gate record g --item", NAMES[1], "--passed", *NAMES)
    baton("batch", NAMES[1])
    assert "already completed" in baton.error("batch", NAMES[1], exits=1)
    baton("batch", NAMES[0], NAMES[2])
    baton("task finish")
    counts = "select (select count(*) from items) as items, (select count(distinct name) from checks) as tests"
    assert baton.json("sql", counts) == [{"items": 3, "tests": 3}]
    assert "short1" not in baton("log --json").stdout


def test_items_stored_under_the_narrow_rules_can_be_completed(baton, monkeypatch):
    mask_value = secrets.mask_value
    with monkeypatch.context() as patch:
        patch.setattr(secrets, "mask_value", lambda value, **_: mask_value(value, narrow=True))
        baton("task start t --item", *NAMES[1:])
    baton("batch", *NAMES[1:])
    assert "completed" in baton("task finish").stderr


def test_steps_that_differ_only_in_a_secret_stay_apart(baton):
    create = f"checkpoint create --phase 1 --task T --plan {','.join(NAMES)} --completed {NAMES[1]} --key k"
    assert baton(create).stdout == baton(create).stdout
    saved = baton.json("checkpoint latest")["checkpoint"]["checkpoint"]
    assert saved["progress"]["completed"] == [saved["plan"][1]]
    assert "short1" not in baton("log --json").stdout
