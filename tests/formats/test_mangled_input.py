"""Whatever is done to a file, its reader gives a result or BadInput."""

import copy
import json
import random

import pytest

from batonlog.domain.errors import BadInput
from batonlog.formats.checkpoints import read_checkpoint
from batonlog.formats.checkpoints.validation import breaches
from batonlog.formats.items import read_names, read_results
from batonlog.formats.pipeline_config import read_config
from batonlog.formats.run_plan import read_plan
from tests.formats.checkpoint_samples import FINISHED, SAMPLES
from tests.formats.test_pipeline_config import CONFIG
from tests.formats.test_run_plan import FLAT, KEYED, NESTED

ODD_VALUES = [None, True, 0, -1, 1.5, 2**63, 1e308, "", " ", "...", "a\nb", "x" * 300, [], [[]], [None], ["..."], {}]
ODD_VALUES += [{"": 1}, {" ": {}}, {"name": 2**63}, [{"id": " ", "n": 2**63}], [{"id": " "}], {"a": {"name": None}}]
SCRAPS = [*"[]{}\"',:=|#.\\\n\0\ud800", "...", "```", "/*", "nan", "1e999", "9" * 400, "true", "2026-01-01", "[[x]]"]


def assert_storable(reading):
    for fact in reading.facts if reading else ():
        assert type(fact.event).model_validate_json(fact.event.model_dump_json()) == fact.event


def places(value):
    """Each container in a document, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize(("path", "sample"), SAMPLES)
def test_no_odd_value_in_any_field_makes_a_checkpoint_unreadable(path, sample):
    document = copy.deepcopy(sample)
    for container, key in places(document):
        sound = container[key]
        for container[key] in ODD_VALUES:
            text = json.dumps(document)
            reading = read_checkpoint(path, text)
            assert reading.format == breaches(path, text).format
            assert_storable(reading)
        container[key] = sound


def read_as_checkpoint(text, *, place):
    assert_storable(read_checkpoint(place, text))
    breaches(place, text)


@pytest.mark.parametrize(
    ("reader", "sample"),
    [
        *((read_as_checkpoint, json.dumps(document, indent=1)) for _, document in SAMPLES),
        *((read_plan, plan) for plan in (NESTED, FLAT, KEYED)),
        *((reader, json.dumps(FINISHED["component_scores"])) for reader in (read_names, read_results)),
        (read_config, CONFIG),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_mangled_text_is_read_or_refused(reader, sample):
    chance, refused_at = random.Random(3), set()
    for _ in range(400):
        text = sample
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(["", chance.choice(SCRAPS)]) + text[at + chance.randrange(6) :]
        try:
            reader(text, place="f")
        except BadInput as error:
            refused_at.add(error.place.partition(":")[0])
    assert refused_at == {"f"}
