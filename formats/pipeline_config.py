"""`pipeline-config.md`: settings in Markdown tables, or on `key: value  # comment` lines."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from batonlog.domain.errors import BadInput
from batonlog.domain.policy import POLICY_SETTINGS, check_settings
from batonlog.formats.settings import read_setting

_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_PAIR = re.compile(r"""\s*+(?:[-*+]\s++)?[`*"']*+([\w\\]++)[`*"']*+\s*+[:=](.*)""")
_REMARK = re.compile(r"(?:^|\s)(?:#|//|\().*")
_FRAMEWORK = re.compile(
    r"\b(?:frameworks?|swift ?ui|react|tailwind|vue|angular|svelte|flutter|kotlin|compose|ios|android)\b", re.IGNORECASE
)
_MARKUP = " \t`*\"'"


class _Stated(NamedTuple):
    name: str
    text: str
    line: int
    in_table: bool


def read_config(text: str, *, place: str) -> dict[str, Any]:
    """The policy settings that the file gives for every framework. Its other keys are passed over.

    A `key: value` line overrides a table of defaults, and a later line an earlier one. Among
    tables the first counts, since it is the special cases that follow the general ones.
    """
    chosen: dict[str, _Stated] = {}
    for stated in _general_settings(text):
        if not stated.in_table or stated.name not in chosen:
            chosen[stated.name] = stated
    if not chosen:
        hint = "write a line such as `pass_score_threshold: 90`, or a table of Setting and Default"
        raise BadInput("holds no setting that batonlog knows", place=place, hint=hint)
    settings = {name: _value(stated) for name, stated in chosen.items()}
    for name, stated in chosen.items():
        try:
            check_settings({name: settings[name]}, inherited=settings)
        except BadInput as error:
            raise BadInput(error.cause, place=f"{place}:{stated.line}", hint=error.hint) from None
    return settings


def _value(stated: _Stated) -> Any:
    text = _REMARK.sub("", stated.text).strip(_MARKUP + ",")
    if stated.name == "gate_order":
        return ",".join(filter(None, (gate.strip(_MARKUP + "[]") for gate in re.split(r",|→|->", text))))
    return read_setting(stated.name, text)


def _general_settings(text: str) -> Iterator[_Stated]:
    column, rows = 1, 0
    for number, line in _general_lines(text):
        cells = [cell.strip(_MARKUP) for cell in line.strip().removeprefix("|").split("|")]
        rows = rows + 1 if len(cells) > 1 else 0
        if pair := _PAIR.match(line):
            if (name := _name(pair[1])) in POLICY_SETTINGS:
                yield _Stated(name, pair[2], number, in_table=False)
        elif len(cells) == 1:
            column = 1
        elif (name := _name(cells[0])) in POLICY_SETTINGS:
            value = cells[column] if column < len(cells) else ""
            yield _Stated(name, value or cells[1], number, in_table=True)
        elif rows == 1:
            titles = [cell.lower() for cell in cells]
            column = next((titles.index(title) for title in ("value", "default") if title in titles[1:]), column)


def _general_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are neither commented out nor under a framework's heading."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    framework_level, fenced, titled = None, False, False
    for number, line in enumerate(text.split("\n"), 1):
        fenced ^= bool(_FENCE.match(line))
        if not fenced and (heading := _HEADING.match(line)):
            level = len(heading[1])
            is_title, titled = level == 1 and not titled, True
            if framework_level is None or level <= framework_level:
                framework_level = level if _FRAMEWORK.search(heading[2]) and not is_title else None
        if framework_level is None:
            yield number, line


def _name(spelling: str) -> str:
    return spelling.replace("\\_", "_").lower()
