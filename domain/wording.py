"""Names, numbers and recorded text, as people spell, order and read them."""

import re
from collections.abc import Iterable
from functools import lru_cache

_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def listed(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short where a reader would stop reading."""
    words = [str(name) for name in names]
    shown = ", ".join(words[:most])
    return f"{shown} and {len(words) - most} more" if len(words) > most else shown


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 task`, `2 tasks`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def how_to_install(*extras: str) -> str:
    names = ",".join(extras)
    return f"pip install 'PATH[{names}]' or 'batonlog[{names}] @ git+URL'"


def one_line(text: str) -> str:
    return " ".join(text.split())


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def printable(text: str) -> str:
    """Spells as JSON escapes what could drive a terminal, turn text round or fail to be encoded."""
    return text if text.isprintable() else re.sub(_CONTROLS, lambda control: f"\\u{ord(control[0]):04x}", text)


SortKey = tuple[tuple[int, int, str], ...]


def plain_phase(phase: str) -> str:
    """`06` is phase `6`, and `03.2.1` is `3.2.1`."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", phase.strip())


@lru_cache(maxsize=4096)
def natural_order(name: str | None) -> SortKey:
    """Sorts as people mean: 2 < 5 < 5a < 12 < 12.1 < 12.2 < 12.10 < 12A, then words, then no name."""
    if not name:
        return ((2, 0, ""),)
    parts = re.findall(r"(\d{1,18})|([^\W\d_]+)", name)
    key = [(0, int(digits), "") if digits else (1, 0, word.casefold()) for digits, word in parts]
    return (*key, (-1, 0, name))


def code_span(line: str) -> str:
    """The fence is longer than any run of backticks inside, so the text cannot end its own span."""
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if len(fence) > 1 else f"`{line}`"


def json_fields(result: object) -> dict[str, object]:
    """A result's keys in JSON: the fields of its dataclass, but for the private ones. For `json.dumps(default=)`."""
    return {name: value for name, value in vars(result).items() if not name.startswith("_")}
