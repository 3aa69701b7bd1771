"""File paths, picked out of the remarks and markup around them."""

import re
from collections.abc import Iterator

from batonlog.formats.planning.field_shapes import distinct, members, says_nothing, sentence, text_of
from batonlog.formats.planning.front_matter import Value

_FILE_NAME = re.compile(r".*(?:/|\.[A-Za-z]|file$)|LICEN[CS]E$|README$")
_REMARK = r" \((?:[^()]|\([^()]*\))*\)"
_CODE_SPANS = re.compile(rf"`[^`]+`(?:(?:{_REMARK})?(?:,? and |, | \+ )`[^`]+`)*")
_CHOICES = re.compile(r"([^{}]*)\{([^{},]+(?:,[^{},]+){1,30})\}([^{}]*)")


def in_field(value: Value) -> tuple[str, ...]:
    return distinct(path for text in _texts(value) for path in leading(text))


def leading(text: str) -> list[str]:
    """The paths that the text begins with: `a.js (523 lines)` gives `a.js`."""
    text = re.sub(r"^\*\*([^*/][^*]*)\*\*", r"\1", text.strip().lstrip("✅✓ "))
    if renamed := re.match(r"`?(\S+\.\w+)`? (?:->|→) `?(\S+\.\w+)`?(?: |$)", text):
        return [renamed[1], renamed[2]]
    if spans := _CODE_SPANS.match(text):
        names = re.findall(rf"`([^`]+)`(?:{_REMARK})?", spans[0])
    else:
        text = re.sub(r"^\[([^\]]+)\]\(\S*\)", r"\1", text)
        listed = re.split(r" \(|(?<=\w)\((?=[\w ]+\)$)| [-—\u2013#]+ |: | ?\uff08", text, maxsplit=1)[0]
        names = re.split(r", (?![^{}]{0,200}\})", listed)
    names = [re.sub(r":\d[\d,-]*$|[:,]$|(?<=\w)\.$", "", name.strip().strip("\"'")) for name in names]
    return [path for name in names for choice in _expanded(name) if (path := _path(choice))]


def is_file_name(text: str) -> bool:
    return bool(_FILE_NAME.match(text))


def endings(path: str) -> list[str]:
    """`a/b/c.py`, `c.py` and `b/c.py`: the ways in which a path may be shortened."""
    parts = path.split("/")
    return [path, *("/".join(parts[-length:]) for length in range(1, min(len(parts), 12)))]


def _texts(value: Value) -> Iterator[str]:
    """One for each path, also where they are grouped under names such as `server:`."""
    for member in [value] if text_of(value, "path", "file") and isinstance(value, dict) else members(value):
        groups = [group for group in member.values() if isinstance(group, list)] if isinstance(member, dict) else []
        if named := text_of(member, "path", "file"):
            yield named
        elif groups and not is_file_name(sentence(member).partition(":")[0]):
            yield from (text for group in groups for text in _texts(group))
        else:
            yield sentence(member)


def _expanded(name: str) -> list[str]:
    """`src/{a,b}.ts` is two files."""
    found = _CHOICES.fullmatch(name)
    return [f"{found[1]}{choice.strip()}{found[3]}" for choice in found[2].split(",")] if found else [name]


def _path(name: str) -> str | None:
    """Of several words, either the first or the whole must look like a file's name."""
    if not name or name.isdigit() or re.fullmatch(r"\(.*\)", name) or (says_nothing(name) and "." not in name):
        return None
    first, *others = name.split()
    if not others or (re.fullmatch(r"\S*/.*\.\w{1,12}", name) and not re.search(r"\.\w+$", first)):
        return name
    if is_file_name(first):
        return first
    return name if len(others) < 4 and re.search(r"/.*\.\w{1,12}$", name) else None
