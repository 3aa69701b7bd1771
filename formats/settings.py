"""Settings and metrics as people type them: `KEY=VALUE`."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from batonlog.domain import times
from batonlog.domain.errors import BadInput
from batonlog.domain.policy import POLICY_SETTINGS, TEXT_SETTINGS

_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "false": False}
_SWITCHES = {**_BOOLEANS, "yes": True, "no": False, "on": True, "off": False, "1": True, "0": False}


def read_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """A later pair replaces an earlier one. Whether a value suits its setting is for `check_settings` to say."""
    return {name: read_setting(name, text) for name, text in _split(pairs, example="pass_score_threshold=90")}


def read_metrics(pairs: Iterable[str]) -> dict[str, int | float]:
    metrics = {}
    for name, text in _split(pairs, example="test_coverage_pct=81.5"):
        if (number := read_number(text.removesuffix("%"))) is None:
            raise BadInput(f"the metric {name} must be a number, not {text[:40]!r}", hint="put its unit in its name")
        metrics[name] = number
    return metrics


def read_setting(name: str, text: str) -> Any:
    """The value that `text` spells for this setting, or else the text itself."""
    if name in TEXT_SETTINGS:
        return text
    word = text.lower()
    if POLICY_SETTINGS.get(name) is bool:
        return _SWITCHES.get(word, text)
    if name in POLICY_SETTINGS:
        number = _measure(name, word)
        return text if number is None else number
    # A user's own `007`, `3.10` or `1e5` is more likely a name than a number.
    digits = word.removesuffix("%")
    number = read_number(digits)
    return number if number is not None and str(number) == digits else _BOOLEANS.get(word, text)


def read_number(text: str) -> int | float | None:
    """None unless the text is a plain decimal number that JSON can hold."""
    text = text.strip()
    if not _NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
        return None
    return int(number) if text.lstrip("+-").isdigit() and abs(number) < 2**53 else number


def _measure(name: str, word: str) -> int | float | None:
    """A number, with or without the unit that the setting is counted in."""
    if name.endswith("_hours"):
        with suppress(ValueError):
            hours = times.age(word).total_seconds() / 3600
            return int(hours) if hours.is_integer() else hours
        return read_number(re.sub(r"hours?$", "", word))
    if name.endswith(("_pct", "_threshold", "_weight")):
        word = word.removesuffix("%")
    elif name.endswith("_px"):
        word = word.removesuffix("px")
    return read_number(word.removeprefix("±") if "_tolerance_" in name else word)


def _split(pairs: Iterable[str], *, example: str) -> Iterator[tuple[str, str]]:
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals or not name.strip():
            raise BadInput(f"{pair[:60]!r} is not KEY=VALUE", hint=f"write it like {example}")
        yield name.strip(), text.strip()
