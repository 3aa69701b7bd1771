"""`pipeline-config.md`: settings in Markdown tables, or on `key: value  # comment` lines."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from batonlog.domain.errors import BadInput
from batonlog.domain.policy import POLICY_SETTINGS, check_settings
from batonlog.domain.wording import listed
from batonlog.formats.settings import read_setting

_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_PAIR = re.compile(r"""\s*+(?:[-*+]\s++)?[`*"']*+([\w\\]++)[`*"']*+\s*+[:=](.*)""")
_LOOSE_PAIR = re.compile(r"""[\s>{#*+•-]*+(?:\d++[.)]\s++|\[[ xX]\]\s++|export\s++)?([\w\\`*"' .-]++)[:=](.*)""")
_REMARK = re.compile(r"(?:^|\s)(?:#|//|\().*")
_FRAMEWORK = re.compile(
    r"\b(?:frameworks?|swift ?ui|react|tailwind|vue|angular|svelte|flutter|kotlin|compose|ios|android)\b", re.IGNORECASE
)
_VERB = re.compile(r"\b(?:compose|react) (?:an?|the|to|on|when|your|our)\b", re.IGNORECASE)
_MARKUP = " \t`*\"'"


_BY_LETTERS = {name.replace("_", ""): name for name in POLICY_SETTINGS}


class Config(NamedTuple):
    settings: dict[str, Any]
    exact: dict[str, Any]
    """The settings that are spelled and laid out as documented. Only these are hashed with an idempotency key."""
    warnings: list[str]


class _Stated(NamedTuple):
    name: str | None
    """The setting that is meant, if any."""
    spelling: str
    text: str
    line: int
    in_table: bool
    is_plain: bool
    """It is laid out as documented, under no heading that might be a framework's."""
    framework: str | None

    @property
    def is_exact(self) -> bool:
        return self.is_plain and self.spelling in POLICY_SETTINGS


def read_config(text: str, *, place: str) -> Config:
    """The policy settings that the file gives for every framework. Anything else like a setting gets a warning.

    A `key: value` line overrides a table of defaults, and a later line an earlier one. Among
    tables the first counts, since it is the special cases that follow the general ones.
    """
    found = list(_statements(text))
    general = [stated for stated in found if stated.name and not stated.framework]
    exact = _checked(_chosen([stated for stated in general if stated.is_exact]), place)
    usable, warnings = [], []
    for stated in general:
        name, where = str(stated.name), f"{place}:{stated.line}"
        try:
            if not stated.is_exact:
                check_settings({name: _value(stated)}, inherited=exact)
        except BadInput as error:
            warnings.append(f"{where}: {error.cause}, so the line is not used")
            continue
        usable.append(stated)
        if _letters(stated.spelling) not in _BY_LETTERS:
            warnings.append(f"{where}: {stated.spelling} is read as {name}")
    if not (chosen := _chosen(usable)):
        hint = "write a line such as `pass_score_threshold: 90`, or a table of Setting and Default"
        raise BadInput("holds no setting that batonlog knows", place=place, hint=hint)
    try:
        settings = _checked(chosen, place)
    except BadInput as error:
        settings = exact
        warnings.append(f"{error.place}: {error.cause}, so only settings that are spelled exactly are used")
    return Config(settings, exact, [*warnings, *(f"{place}: {each}" for each in _left_out(found, usable, settings))])


def _chosen(statements: list[_Stated]) -> dict[str, _Stated]:
    chosen: dict[str, _Stated] = {}
    for stated in statements:
        if not stated.in_table or stated.name not in chosen:
            chosen[str(stated.name)] = stated
    return chosen


def _checked(chosen: dict[str, _Stated], place: str) -> dict[str, Any]:
    settings = {name: _value(stated) for name, stated in chosen.items()}
    for name, stated in chosen.items():
        try:
            check_settings({name: settings[name]}, inherited=settings)
        except BadInput as error:
            raise BadInput(error.cause, place=f"{place}:{stated.line}", hint=error.hint) from None
    return settings


def _left_out(found: list[_Stated], usable: list[_Stated], settings: dict[str, Any]) -> Iterator[str]:
    overridden = {stated.name for stated in usable if not stated.in_table}
    reasons = {
        "are for one framework": [stated for stated in found if stated.name and stated.framework],
        "differ from an earlier table": [
            stated
            for stated in usable
            if stated.name not in overridden and _value(stated) != settings.get(str(stated.name))
        ],
        "batonlog cannot read as its own": [stated for stated in found if not stated.name],
    }
    for reason, statements in reasons.items():
        if statements:
            names = listed((f"{stated.spelling[:60]} (line {stated.line})" for stated in statements), most=20)
            yield f"settings that {reason} are not used: {names}"


def _is_like_a_setting(stated: _Stated) -> bool:
    is_ours = re.search("threshold|tolerance|weight|retention|fail.?fast", stated.spelling)
    return bool(
        re.fullmatch(r"[a-z][a-z0-9.]*[_-][\w.-]+", stated.spelling) or (is_ours and re.search(r"\d", stated.text))
    )


def _value(stated: _Stated) -> Any:
    text = _REMARK.sub("", stated.text).strip(_MARKUP + ",")
    if stated.name == "gate_order":
        return ",".join(filter(None, (gate.strip(_MARKUP + "[]") for gate in re.split(r",|→|->", text))))
    return read_setting(str(stated.name), text if stated.is_exact else text.rstrip("};."))


def _statements(text: str) -> Iterator[_Stated]:
    column, rows = 1, 0
    for number, line, heading in _lines(text):
        framework = None if heading and not _FRAMEWORK.search(_VERB.sub("", heading)) else heading
        cells = [cell.strip(_MARKUP) for cell in line.strip().removeprefix("|").split("|")]
        rows = rows + 1 if len(cells) > 1 else 0
        plain = _PAIR.match(line)
        if pair := plain or (None if len(cells) > 1 or line.lstrip().startswith("#") else _LOOSE_PAIR.match(line)):
            spelling, value, is_plain = _spelling(pair[1]), pair[2], bool(plain)
        else:
            value = (cells[column] if column < len(cells) else "") or "".join(cells[1:2])
            spelling, is_plain = _spelling(cells[0]), True
        stated = _Stated(_meant(spelling), spelling, value, number, not pair, is_plain and not heading, framework)
        if not plain and len(cells) == 1:
            column = 1
        elif not plain and rows == 1 and not stated.name and not heading:
            titles = [cell.lower() for cell in cells]
            column = next((titles.index(title) for title in ("value", "default") if title in titles[1:]), column)
        if (pair or len(cells) > 1) and (stated.name or _is_like_a_setting(stated)):
            yield stated
        elif re.search(r"\s\W*\d", line) and not line.lstrip().startswith("#"):
            # A sentence, or a layout of its own, that gives one of our settings a number.
            mentioned = (name for name in POLICY_SETTINGS if name in _spelling(line))
            yield from (stated._replace(name=None, spelling=name) for name in mentioned)


def _lines(text: str) -> Iterator[tuple[int, str, str | None]]:
    """The lines that are not commented out, each with the heading above it that names a framework."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    above: list[tuple[int, str]] = []
    fenced, titled = False, False
    for number, line in enumerate(text.split("\n"), 1):
        fenced ^= bool(_FENCE.match(line))
        if not fenced and (heading := _HEADING.match(line)):
            level = len(heading[1])
            is_title, titled = level == 1 and not titled, True
            above = [each for each in above if each[0] < level]
            if _FRAMEWORK.search(heading[2]) and not is_title:
                above.append((level, heading[2]))
        yield number, line, " / ".join(words for _, words in above) or None


def _spelling(text: str) -> str:
    return text.replace("\\_", "_").lower().strip(_MARKUP)


def _meant(spelling: str) -> str | None:
    """Whatever its case and separators, and despite a slip of the keyboard."""
    near = get_close_matches(_letters(spelling), _BY_LETTERS, n=1, cutoff=0.9)
    return _BY_LETTERS[near[0]] if near else None


def _letters(spelling: str) -> str:
    return re.sub("[^a-z0-9]", "", spelling[:100])
