"""Parsing TOML, with errors that name the line."""

import re
import tomllib
from decimal import Decimal
from typing import Any

from batonlog.domain import limits
from batonlog.domain.errors import BadInput

_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]++|\\.)*"|'[^'\n]*+')[ \t]*+"""
# The TOML parser's time and memory grow with the square of a dotted key's length.
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{limits.NESTING}}}", re.MULTILINE)
TOO_DEEP = f"is nested deeper than the limit of {limits.NESTING} levels"


def parse(text: str, *, place: str) -> dict[str, Any]:
    """A number with a fraction is a Decimal: as a float, phase 3.10 would become 3.1."""
    if deep := _DEEP_KEY.search(text):
        number = text.count("\n", 0, deep.start()) + 1
        raise BadInput(TOO_DEEP, place=f"{place}:{number}")
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except RecursionError:
        raise BadInput(TOO_DEEP, place=place) from None
    except (ValueError, ArithmeticError) as error:
        line = re.search(r"at line (\d+)", str(error))
        last = text.rstrip().count("\n") + 1
        raise BadInput(f"is not valid TOML: {error}", place=f"{place}:{line[1] if line else last}") from None
