"""A planning file, split into its fields and its prose."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile

from batonlog.domain.errors import BadInput
from batonlog.formats.planning import front_matter, markdown_parts
from batonlog.formats.planning.field_shapes import text_of
from batonlog.formats.planning.front_matter import Value
from batonlog.formats.planning.markdown_parts import HEADING, Block, HeadedText

_FIELD = re.compile(r"[A-Za-z_][\w-]*:(?:\s|$)")
_OWN_FIELD = re.compile(r"(?:phase|plan|status|subsystem|verified):\s")
_CLOSERS = ("---", "...", "```")
_METADATA = re.compile(r"#+ (?:metadata|front.?matter)", re.IGNORECASE)
_CONFLICT = re.compile(r"^<{7}(?: .*)?\n(?:(?!<{7}|>{7}).*+\n)*>{7}(?: .*)?$", re.MULTILINE)
_OUTCOME = re.compile(r"^\W*(?:status|self.?check)\b", re.IGNORECASE | re.MULTILINE)
_LOWERED_TITLE = re.compile(r"## (?:(?:phase|plan|quick task) \d|verification report)", re.IGNORECASE)
_LINES_ABOVE = 12
"""How much prose may stand above front matter."""


@dataclass(frozen=True)
class PlanningDocument:
    fields: dict[str, Value]
    lines: list[str]
    """The body, without fenced code and comments."""
    source: list[str]
    """The body as it was written, line for line."""

    @cached_property
    def sections(self) -> list[HeadedText]:
        return markdown_parts.sections(self.lines)

    @cached_property
    def opening(self) -> list[str]:
        """What stands above the first section."""
        end = next((index for index, line in enumerate(self.lines) if line.startswith(("##", "<"))), None)
        return self.lines[:end]

    @property
    def below_title(self) -> list[str]:
        return [line for line in self.opening if not HEADING.match(line)]

    @cached_property
    def rows(self) -> list[Block]:
        """The rows of all its tables."""
        tables = [line if line.startswith("|") else "" for line in self.lines]
        return [row for row in markdown_parts.blocks(tables) if row.cells]

    @property
    def status(self) -> str:
        """As the front matter states it, or else a `Status:` line above the first section."""
        return text_of(self.fields, "status") or next(markdown_parts.labelled(self.opening, "status"), "")

    @property
    def heading(self) -> str:
        titles = (found[2] for line in self.opening if (found := HEADING.match(line)))
        return markdown_parts.plain(next(titles, ""))

    @property
    def main_headings(self) -> list[str]:
        return [line.rstrip() for line in self.lines if line.startswith("## ")]

    def section(self, title: str) -> Sequence[str]:
        """The lines of the first section whose title begins with a match of the pattern."""
        return next((section.lines for section in self.titled(title)), ())

    def titled(self, title: str) -> list[HeadedText]:
        pattern = re.compile(title, re.IGNORECASE)
        return [section for section in self.sections if pattern.match(section.title)]

    def with_code(self, reword: Callable[[str], str]) -> "PlanningDocument":
        """A copy whose body also has what `reword` makes of each line of code."""
        lines = [shown or (written and reword(written)) for shown, written in zip(self.lines, self.source, strict=True)]
        return self if lines == self.lines else PlanningDocument(self.fields, lines, self.source)

    def tagged(self, tag: str) -> list[str]:
        """The lines of the first `<tag>` element."""
        _, opened, rest = ("\n" + "\n".join(self.source)).partition(f"\n<{tag}>")
        return rest.partition(f"</{tag}>")[0].split("\n") if opened else []


def parse(text: str, path: str) -> PlanningDocument:
    source = text.split("\n")
    lines = markdown_parts.outside_code(source)
    refuse_conflict(lines, path)
    start, end = _front_matter(source, lines)
    if start == end:
        return PlanningDocument({}, _with_title(lines), source)
    fields = front_matter.parse(source[start:end], path=path, first_line=start + 1)
    below = dropwhile(lambda line: line.rstrip() in _CLOSERS, source[end:])
    body = [*(line for line in lines[:start] if line.rstrip() != "---"), *below]
    return PlanningDocument(fields, _with_title(markdown_parts.outside_code(body)), body)


def refuse_conflict(lines: Sequence[str], path: str) -> None:
    for number, line in enumerate(lines, 1):
        if line.startswith("<<<<<<<") and line[7:8] in ("", " "):
            raise BadInput("holds merge conflict markers", place=f"{path}:{number}", hint="resolve the conflict")


def undisputed(text: str, warnings: list[str]) -> str:
    """The text with its merge conflicts blanked. One over the status or the self-check stays, for `parse` to refuse."""

    def blanked(conflict: re.Match[str]) -> str:
        if _OUTCOME.search(conflict[0]):
            return conflict[0]
        line = text.count("\n", 0, conflict.start()) + 1
        warnings.append(f"the merge conflict at line {line} was left out")
        return "\n" * conflict[0].count("\n")

    shown = markdown_parts.outside_code(text.split("\n")) if "<<<<<<<" in text else []
    return _CONFLICT.sub(blanked, text) if any(line.startswith("<<<<<<<") for line in shown) else text


def _with_title(lines: list[str]) -> list[str]:
    """A first line such as `## Phase 3: Search` is the title, although it is marked as a section."""
    first = next((index for index, line in enumerate(lines) if line.strip()), None)
    if first is None or not _LOWERED_TITLE.match(lines[first]):
        return lines
    return [*lines[:first], lines[first][1:], *lines[first + 1 :]]


def _front_matter(source: list[str], lines: list[str]) -> tuple[int, int]:
    """The range of its lines. Below a title it must begin with a field that planning files have."""
    above = 0
    for index, line in enumerate(lines):
        if line.rstrip() == "---" or source[index].rstrip() in ("```yaml", "```yml"):
            start = index + 1
            first = next((text for text in source[start:] if text.strip() and text[0] != "#" and text != "---"), "")
            if (_OWN_FIELD if above else _FIELD).match(first) and not _is_example(source, lines, index):
                start += source[start].rstrip() == "---"
                return start, _end(source, start)
        above += bool(line.strip())
        if above > _LINES_ABOVE or (line.startswith("##") and not _METADATA.match(line)):
            break
    return 0, 0


def _is_example(source: list[str], lines: list[str], opening: int) -> bool:
    """A block is an example if a sentence introduces it, or if it is fenced, below the title and names no phase."""
    before = next((line.strip() for line in reversed(lines[:opening]) if line.strip()), "")
    if not before or _METADATA.match(before):
        return False
    block = source[opening + 1 : _end(source, opening + 1)]
    is_own = any(re.match(r"(?:phase|plan|verified|score|subsystem):", line) for line in block)
    return before.endswith(":") or (source[opening].startswith("`") and not is_own)


def _end(source: list[str], start: int) -> int:
    """Front matter that was never closed ends where the prose plainly begins."""
    for index in range(start, len(source)):
        line = source[index].rstrip()
        if line in _CLOSERS:
            return index
        if line.startswith(("#", "<")):
            below = next((text for text in source[index : index + 20] if text.strip() and text[0] != "#"), "")
            if below.startswith(("**", "- **", "<")):
                return index
    return len(source)
