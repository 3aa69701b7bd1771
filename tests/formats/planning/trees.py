"""Small trees for the tests."""

from textwrap import dedent

from batonlog.formats.planning import read_tree

FOLDER = ".planning/phases/03-search"


def read(files):
    """Results by path. A bare file name stands in FOLDER."""
    return read_tree({name if "/" in name else f"{FOLDER}/{name}": dedent(text) for name, text in files.items()})


def summary(text):
    return read({"03-01-SUMMARY.md": text})[0]


def events(reading, kind):
    return [fact.event for fact in reading.facts if isinstance(fact.event, kind)]
