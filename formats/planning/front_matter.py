"""Front matter as agents write it: YAML's outline, filled with sentences that YAML would cut or refuse.

The outline is read by indentation, and a plain value runs to the end of its line. PyYAML reads what is
quoted, bracketed or aliased. Every scalar stays text, so `06` and `3.10` keep their spelling.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import yaml

from batonlog.domain import limits
from batonlog.domain.errors import BadInput

Value: TypeAlias = "str | list[Value] | dict[str, Value]"

_MOST_VALUES = 100_000
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_KEY = re.compile(r"""(["']?)(?P<key>\w[\w./-]*)\1:(?:\s+(?P<rest>.*)|$)""")
_SPACED_KEY = re.compile(r"""(["']?)(?P<key>\w[\w ./()-]{0,60})\1 ?:(?:\s+(?P<rest>.*)|$)""")
_DASH = re.compile(r"-(?:\s+|$)")
_BULLET = re.compile(r"^(\s+)(?:[*•]|\d{1,2}\.) (?=\S)")
_ANCHOR = re.compile(r"[:-] +&\w")
_BLOCK_SCALAR = re.compile(r"[|>][+-]?\d?")
_QUOTED = re.compile(r'"[^"]*"')
_FLOW_MEMBER = re.compile(r"""(?:"[^"]*"|\([^()]*\)|\{[^{}]*\}|[^,])+""")


class _SourceLine(NamedTuple):
    number: int
    indent: int
    text: str


def parse(lines: list[str], *, path: str, first_line: int) -> dict[str, Value]:
    """The fields of the lines between the two `---`."""
    source = "\n".join(lines)
    if _ANCHOR.search(source) and isinstance(fields := _strict(source, path, first_line), dict):
        return fields
    outline = _Outline(list(_with_dashes(lines)), path, first_line)
    return outline.mapping(parent=-1, depth=0)


def _with_dashes(lines: list[str]) -> Iterator[str]:
    """A Markdown list straight under a key is a list."""
    is_listing = False
    for line in lines:
        dashed, count = _BULLET.subn(r"\1- ", line) if is_listing else (line, 0)
        is_listing = bool(count) or line.rstrip().endswith(":")
        yield dashed


class _Outline:
    def __init__(self, lines: list[str], path: str, first_line: int) -> None:
        self._path = path
        self._lines = deque(
            _SourceLine(number, len(line.expandtabs(2)) - len(line.expandtabs(2).lstrip()), line.strip())
            for number, line in enumerate(lines, first_line)
            if line.strip() and not re.match(r"#|\s+#(?!\d)", line)
        )

    def mapping(self, parent: int, depth: int) -> dict[str, Value]:
        fields: dict[str, Value] = {}
        name = ""
        while self._lines and self._lines[0].indent > parent:
            line = self._lines.popleft()
            if key := _KEY.match(line.text) or _SPACED_KEY.match(line.text):
                name, value = key["key"], self._field(line, key["rest"] or "", depth)
                earlier = fields.get(name)
                fields[name] = earlier + value if isinstance(earlier, list) and isinstance(value, list) else value
            elif depth and isinstance(wrapped := fields.get(name), str):
                fields[name] = f"{wrapped} {line.text}"
        return fields

    def _field(self, line: _SourceLine, rest: str, depth: int) -> Value:
        if rest and not re.match(r"#(?!\d)", rest):
            return self._scalar(line, re.sub(r"^(\S+) # .*", r"\1", rest))
        if not self._lines:
            return ""
        below = self._lines[0]
        is_inside = below.indent > line.indent or (below.indent == line.indent and _DASH.match(below.text))
        return self._nested(line, depth + 1) if is_inside else ""

    def _nested(self, parent: _SourceLine, depth: int) -> Value:
        first = self._lines[0]
        if depth > limits.NESTING:
            raise _too_deep(f"{self._path}:{first.number}")
        if _DASH.match(first.text):
            return self._sequence(parent.indent, first.indent, depth)
        if _KEY.match(first.text):
            return self.mapping(parent.indent, depth)
        return self._scalar(parent, self._lines.popleft().text)

    def _sequence(self, parent: int, indent: int, depth: int) -> list[Value]:
        members: list[Value] = []
        least = min(indent, parent + 1)
        while self._lines and self._lines[0].indent >= least:
            if not (dash := _DASH.match(self._lines[0].text)):
                if not (members and isinstance(members[-1], str)) or _KEY.match(self._lines[0].text):
                    break
                members[-1] += f" {self._lines.popleft().text}"
                continue
            line = self._lines.popleft()
            if rest := line.text[dash.end() :]:
                self._lines.appendleft(_SourceLine(line.number, line.indent + dash.end(), rest))
            if self._lines and self._lines[0].indent > line.indent:
                members.append(self._nested(line, depth + 1))
        return members

    def _scalar(self, owner: _SourceLine, start: str) -> Value:
        """A value that begins with `start` and takes in the lines indented under its owner."""
        parts = [start]
        while self._lines and (self._lines[0].indent > owner.indent or self._lines[0].text in ("]", "}")):
            parts.append(self._lines.popleft().text)
        if _BLOCK_SCALAR.fullmatch(start):
            return " ".join(parts[1:])
        source = "\n ".join(parts)
        if start[0] in "[{" and _bracket_depth(source) > limits.NESTING:
            raise _too_deep(f"{self._path}:{owner.number}")
        if _suits_yaml(source):
            value = _strict(source, self._path, owner.number)
            if value is not None and isinstance(value, dict) == (start[0] == "{"):
                return value
        return _plain(" ".join(_without_comment(part) for part in parts))


def _bracket_depth(source: str) -> int:
    brackets = re.findall(r"[][{}]", _QUOTED.sub("", source))
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0)


def _suits_yaml(source: str) -> bool:
    """Quoted or bracketed, but not `[a.js (one, two)]`, which YAML would split at the remark's comma."""
    bare = _QUOTED.sub("", source)
    has_remarks = source[0] == "[" and "(" in bare and not re.search(r"{|[\[ ]'", bare)
    return source[0] in "\"'[{" and not has_remarks


def _without_comment(text: str) -> str:
    """A `#` begins a comment where it is set apart or follows a lone path or name, and not in a sentence."""
    comment = re.search(r"\s\s# ", text) or re.match(r"(?=\S*[\d/._-])\S+( )# ", text)
    return text[: comment.start(comment.lastindex or 0)].rstrip() if comment else text


def _plain(text: str) -> Value:
    if text.startswith("[") and text.endswith("]") and not re.match(r"\[[^\[\]]*\] ", text):
        return [_unquoted(member.strip()) for member in _FLOW_MEMBER.findall(text[1:-1])]
    return "" if text in ("~", "null") else _unquoted(text)


def _unquoted(text: str) -> str:
    """Without the quotes that enclose it, which those of `"a" or "b"` do not."""
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1] if is_quoted and not re.match(r"""(["'])[^"']*[^\s"'(=]\1[ ,:]""", text) else text


def _strict(source: str, path: str, first_line: int) -> "Value | None":
    """What YAML makes of the text, or None if it is not YAML."""
    if re.fullmatch(r'"[^"\\\n]*"', source):
        return source[1:-1]
    try:
        _check_size(source, path, first_line)
        value: Value | None = yaml.load(source, _LOADER)
    except (yaml.YAMLError, ValueError):
        return None
    return value


def _check_size(source: str, path: str, first_line: int) -> None:
    """Measure a document as it would be with its aliases expanded, without expanding them."""
    anchored: dict[str | None, tuple[int, int]] = {}
    opened: list[tuple[str | None, int]] = []
    heights = [0]
    total = 0
    for event in yaml.parse(source, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            heights.append(0)
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            height = heights.pop() + 1
            anchored[anchor] = (total - before, height)
            heights[-1] = max(heights[-1], height)
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100
            anchored[event.anchor] = (size, 0)
            total += size
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchored.get(event.anchor, (1, 0))
            heights[-1] = max(heights[-1], height)
            total += size
        place = f"{path}:{first_line + (event.start_mark.line if event.start_mark else 0)}"
        if len(opened) + heights[-1] > limits.NESTING:
            raise _too_deep(place)
        if total > _MOST_VALUES:
            cause = f"the front matter expands past the limit of {_MOST_VALUES:,} values"
            raise BadInput(cause, place=place, hint="remove its YAML aliases")


def _too_deep(place: str) -> BadInput:
    cause = f"the front matter is nested deeper than the limit of {limits.NESTING} levels"
    return BadInput(cause, place=place, hint="flatten it")
