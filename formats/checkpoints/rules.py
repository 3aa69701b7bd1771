"""The pieces that a format's rules are made of. A rule takes a field and its value, and yields every breach."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from batonlog.formats.checkpoints.fields import shown

Rule = Callable[[str, Any], Iterator[str]]


def must_be(kind: str, holds: Callable[[Any], object]) -> Rule:
    def rule(field: str, value: Any) -> Iterator[str]:
        if not holds(value):
            yield f"{field}: must be {kind}, not {shown(value)}"

    return rule


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def one_of(*choices: object) -> Rule:
    *others, last = map(shown, choices)
    return must_be(f"{', '.join(others)} or {last}" if others else last, lambda value: value in choices)


def whole_number(least: int, most: int | None = None) -> Rule:
    return must_be(
        f"a whole number from {least}" + (f" to {most}" if most else ""),
        lambda value: is_number(value) and value % 1 == 0 and least <= value <= (most or value),
    )


def list_of(member: Rule, *, unique: bool = False) -> Rule:
    def rule(field: str, value: Any) -> Iterator[str]:
        yield from LIST(field, value)
        seen = set()
        for index, each in enumerate(value if isinstance(value, list) else ()):
            yield from member(f"{field}[{index}]", each)
            spelled = json.dumps(each, sort_keys=True)
            if unique and spelled in seen:
                yield f"{field}[{index}]: repeats {shown(each)}"
            seen.add(spelled)

    return rule


def object_of(
    fields: Mapping[str, Rule], *, required: Iterable[str] = (), others: Rule | None = None, nulls: bool = False
) -> Rule:
    """With `nulls`, a field that is not required may be null, which says that it is not known."""
    demanded = tuple(required)

    def rule(field: str, value: Any) -> Iterator[str]:
        if not isinstance(value, dict):
            yield from OBJECT(field, value)
            return
        prefix = f"{field}." if field else ""
        yield from (f"{prefix}{key}: is required" for key in demanded if key not in value)
        for key, member in value.items():
            excused = nulls and member is None and key not in demanded
            if not excused and (member_rule := fields.get(key, others)):
                yield from member_rule(prefix + key, member)

    return rule


TEXT = must_be("text", lambda value: isinstance(value, str))
NUMBER = must_be("a number", is_number)
FLAG = must_be("true or false", lambda value: isinstance(value, bool))
LIST = must_be("a list", lambda value: isinstance(value, list))
OBJECT = must_be("an object", lambda value: isinstance(value, dict))
