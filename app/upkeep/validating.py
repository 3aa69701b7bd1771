"""Checking a checkpoint file against its format. This needs no store."""

import json
from pathlib import Path
from typing import NamedTuple

from batonlog.domain.errors import BadInput
from batonlog.formats import text
from batonlog.formats.checkpoints.validation import breaches
from batonlog.projections.checkpoints import CONSOLIDATION_SCHEMA


class Validated(NamedTuple):
    file: str
    format: str | None
    """None if it is no checkpoint, or not even JSON."""
    breaches: tuple[str, ...]
    """Each begins with its place."""
    readable: bool = True


def validate(file: str) -> Validated:
    """A file that cannot be opened is not `readable`. Whatever is wrong inside one is a breach."""
    try:
        data = text.read_bytes(Path(file), place=file)
    except BadInput as error:
        return Validated(file, None, (str(error),), readable=False)
    try:
        found = breaches(file, text.decode(data, place=file).text, json.loads(CONSOLIDATION_SCHEMA.read_bytes()))
    except BadInput as error:
        return Validated(file, None, (str(error),))
    return Validated(file, found.format, tuple(f"{file}: {breach}" for breach in found.breaches))
