"""How phases and tasks are spelled and ordered."""

import re

SortKey = tuple[tuple[int, int, str], ...]


def plain_phase(phase: str) -> str:
    """`06` is phase `6`, and `03.2.1` is `3.2.1`."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", phase.strip())


def natural_order(name: str | None) -> SortKey:
    """Sorts as people mean: 2 < 5 < 5a < 12 < 12.1 < 12.2 < 12.10 < 12A, then words, then no name."""
    if not name:
        return ((2, 0, ""),)
    parts = re.findall(r"(\d{1,18})|([^\W\d_]+)", name)
    key = [(0, int(digits), "") if digits else (1, 0, word.casefold()) for digits, word in parts]
    return (*key, (-1, 0, name))
