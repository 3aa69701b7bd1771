"""What users stored with a release opens, whole, in every later one."""

import shutil
from pathlib import Path

import pytest

from batonlog.domain.events import EVENT_TYPES
from batonlog.store.form import FORMAT
from tests.released import freeze
from tests.released.answers import answers, cut_to, given_by, types_in

HERE = Path(__file__).parent
SAMPLES = sorted(HERE.glob("format-*"))
every_format = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)


def open_store(baton, sample, way):
    if way == "bundle":
        baton("import", sample / "log.bundle")
        return
    Path(".batonlog").mkdir()
    shutil.copyfile(sample / "log.db", ".batonlog/log.db")
    if way == "store, rebuilt":
        baton("rebuild")


@every_format
@pytest.mark.parametrize("way", ["store", "store, rebuilt", "bundle"])
def test_a_released_log_verifies_gives_the_same_answers_and_takes_more_work(baton, sample, way):
    assert_it_works(baton, sample, way)


@pytest.mark.slow
def test_the_sample_that_would_be_made_now_works_elsewhere_and_has_every_event_type(baton, tmp_path):
    sample = freeze.store_sample(tmp_path)
    assert_it_works(baton, sample, "bundle")
    assert types_in(sample) == set(EVENT_TYPES)


def assert_it_works(baton, sample, way):
    open_store(baton, sample, way)
    baton("verify --head", sample / "log.seal", "--public-key", sample / "public.key")
    then = given_by(sample)
    assert cut_to(answers(baton, then), then) == then
    assert baton.json("batch Tabs --task check --run design")["recorded"] == 1
    assert baton.json("batch cart totals --task 001 --run shop --key one")["repeated"]


@every_format
def test_a_released_receipt_still_proves_its_event(baton, sample):
    assert (
        "position 5" in baton("verify --proof", sample / "receipt.json", "--public-key", sample / "public.key").stdout
    )


def test_every_format_and_every_released_event_type_has_a_sample():
    assert {f"format-{number}" for number in range(1, FORMAT + 1)} <= {sample.name for sample in SAMPLES}
    released = {name for name in EVENT_TYPES if f"stored {name}." in (HERE / "surface.txt").read_text("utf-8")}
    assert set().union(*map(types_in, SAMPLES)) == released
