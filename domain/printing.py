"""Recorded text as people see it, on a terminal or a page."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells as JSON escapes what could drive a terminal, turn text round or fail to be encoded."""
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)
