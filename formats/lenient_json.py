"""JSON as agents and editors leave it. What has one meaning is repaired; the rest is refused with its line."""

import json
import math
import re
from typing import Any, NamedTuple

from batonlog.domain import limits
from batonlog.domain.errors import BadInput

_SPACE = re.compile(r"[ \t\r\n]*")
_COMMENT = re.compile(r"(?://|#)[^\r\n]*|/\*.*?\*/", re.DOTALL)
_FENCE = re.compile(r"(?:`{3,}|~{3,})(?:json[c5l]?|ndjson|javascript|js|text)?", re.IGNORECASE)
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*"', re.DOTALL)
_LITERAL = re.compile(r"(?:-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?|true|false|null)(?![\w.])")
_MERGE_MARKER = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7})(?:\s|$)", re.MULTILINE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD = re.compile(r"[^\s,:\[\]{}]{1,30}|.", re.DOTALL)


class Parsed(NamedTuple):
    value: Any
    repairs: tuple[str, ...] = ()
    """Each begins with its line: `line 3: removed a trailing comma`."""


def parse(text: str, *, place: str) -> Parsed:
    """The one value that `text` holds. Raises BadInput at `place:line`."""
    parser = _Parser(text, place)
    if parser.at_end():
        raise BadInput("is empty, where JSON was expected", place=f"{place}:1")
    value = parser.whole_value()
    parser.finish()
    return Parsed(value, tuple(parser.repairs))


def parse_records(text: str, *, place: str) -> list[tuple[int, Any]]:
    """The members of a JSON array, or the values of JSON Lines, each with its line. Empty text has none."""
    parser = _Parser(text, place)
    records = []
    while not parser.at_end():
        records += parser.array_records() if parser.take("[") else [parser.line_record()]
    return records


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is repeated")
    return members


def _is_sound(value: Any, depth: int = 0) -> bool:
    """Whether the standard decoder let through nothing that we refuse."""
    if isinstance(value, str):
        return value.isascii() or not _SURROGATE.search(value)
    if isinstance(value, float):
        return math.isfinite(value)
    if not isinstance(value, list | dict):
        return True
    members = [*value, *value.values()] if isinstance(value, dict) else value
    return depth < limits.NESTING and all(_is_sound(member, depth + 1) for member in members)


_STRICT = json.JSONDecoder(object_pairs_hook=_unique)


class _Parser:
    """Hands each whole value to the standard decoder, and goes token by token only once that has failed."""

    def __init__(self, text: str, place: str) -> None:
        self.text = text.lstrip("\ufeff")
        self.place = place
        self.at = 0
        self.repairs: list[str] = []
        self._strict = True
        self._counted = (0, 1)

    def at_end(self) -> bool:
        """Outside any value, the only place where a code fence can stand."""
        self._skip()
        while fence := _FENCE.match(self.text, self.at):
            self._repair("removed a code fence")
            self.at = fence.end()
            self._skip()
        return self.at == len(self.text)

    def finish(self) -> None:
        if not self.at_end():
            raise self._unexpected("the end of the file")

    def take(self, mark: str) -> bool:
        self._skip()
        found = self.text.startswith(mark, self.at)
        self.at += found
        return found

    def whole_value(self, depth: int = 0) -> Any:
        if self._strict:
            try:
                value, end = _STRICT.raw_decode(self.text, self.at)
            except (ValueError, RecursionError):
                pass
            else:
                if _is_sound(value, depth):
                    self.at = end
                    return value
            self._strict = False
        return self._value(depth)

    def array_records(self) -> list[tuple[int, Any]]:
        records: list[tuple[int, Any]] = []
        while self._has_member("]", first=not records):
            records.append((self._line(), self.whole_value(depth=1)))
        return records

    def line_record(self) -> tuple[int, Any]:
        start, line = self.at, self._line()
        try:
            return line, self.whole_value()
        except BadInput:
            # In JSON Lines, a line that is cut short would otherwise be blamed on the line after it.
            end = self.text.find("\n", start)
            if 0 <= end < self.at and self.text[end:].lstrip("\r\n").startswith("{"):
                raise BadInput("the JSON on this line is cut short", place=f"{self.place}:{line}") from None
            raise

    def _value(self, depth: int) -> Any:
        self._skip()
        if depth >= limits.NESTING and self.text.startswith(("[", "{"), self.at):
            raise self._error(f"is nested deeper than the limit of {limits.NESTING} levels")
        if self.take("{"):
            return self._object(depth + 1)
        if self.take("["):
            return self._array(depth + 1)
        return self._string() if self.text.startswith('"', self.at) else self._literal()

    def _array(self, depth: int) -> list[Any]:
        members: list[Any] = []
        while self._has_member("]", first=not members):
            members.append(self._value(depth))
        return members

    def _object(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        while self._has_member("}", first=not members):
            if not self.text.startswith('"', self.at):
                raise self._unexpected("a key in double quotes")
            start, key = self.at, self._string()
            if not self.take(":"):
                raise self._unexpected("a colon")
            value = self._value(depth)
            if key in members:
                if json.dumps(value, sort_keys=True) != json.dumps(members[key], sort_keys=True):
                    raise self._error(f"the key {key[:40]!r} is given twice, with different values", "keep one", start)
                self._repair(f"removed a repeat of the key {key[:40]!r}", start)
            members[key] = value
        return members

    def _has_member(self, closer: str, *, first: bool) -> bool:
        """Moves to the next member of an array or object, or past its end."""
        if self.take(closer):
            return False
        if first:
            return True
        comma = self.at
        if not self.take(","):
            raise self._unexpected(f"a comma or {closer}")
        if self.take(closer):
            self._repair("removed a trailing comma", comma)
            return False
        return True

    def _string(self) -> str:
        token = _STRING.match(self.text, self.at)
        if not token:
            raise self._error("a string is never closed, so the JSON is cut short or lacks a quote")
        try:
            value: str = json.loads(token[0])
        except json.JSONDecodeError as error:
            if "escape" in error.msg:
                raise self._error("a string holds a backslash that begins no escape", r"write it as \\") from None
            raise self._error(
                "a string holds a line break or control character", r"close the string, or write \n or \t"
            ) from None
        if _SURROGATE.search(value):
            raise self._error("a string holds a lone surrogate, which is not valid Unicode")
        self.at = token.end()
        return value

    def _literal(self) -> Any:
        token = _LITERAL.match(self.text, self.at)
        if not token:
            raise self._unexpected("a value")
        if token[0][-1].isdigit() and math.isinf(float(token[0])):
            raise self._error("a number is too large")
        self.at = token.end()
        return json.loads(token[0])

    def _skip(self) -> None:
        while True:
            if space := _SPACE.match(self.text, self.at):
                self.at = space.end()
            if not (comment := _COMMENT.match(self.text, self.at)):
                return
            self._repair("removed a comment")
            self.at = comment.end()

    def _unexpected(self, wanted: str) -> BadInput:
        if not (found := _WORD.match(self.text, self.at)):
            return self._error("the JSON is cut short", "restore the whole file", len(self.text.rstrip()))
        word = found[0]
        if word.startswith(("...", "…")):
            return self._error("`...` is not JSON", "write out or remove what it stands for")
        if word.lstrip("+-") in ("NaN", "Infinity"):
            return self._error(f"{word} is not a JSON number", "write a number or null")
        return self._error(f"is not valid JSON: expected {wanted}, found {word!r}")

    def _error(self, cause: str, hint: str | None = None, at: int | None = None) -> BadInput:
        if marker := _MERGE_MARKER.search(self.text):
            cause, hint, at = "holds merge conflict markers", "resolve the merge first", marker.start()
        return BadInput(cause, place=f"{self.place}:{self._line(at)}", hint=hint)

    def _repair(self, what: str, at: int | None = None) -> None:
        self.repairs.append(f"line {self._line(at)}: {what}")

    def _line(self, at: int | None = None) -> int:
        """Counts from the last place asked for, so that many records or repairs take linear time."""
        at = self.at if at is None else at
        known, line = self._counted
        line += self.text.count("\n", known, at) - self.text.count("\n", at, known)
        self._counted = (at, line)
        return line
