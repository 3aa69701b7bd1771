"""The little of Markdown that planning files need: sections, labelled lines, lists and tables.

Agents run headings, labels and lists together without blank lines, so this goes by lines and not by CommonMark.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import Literal, NamedTuple

from batonlog.domain.wording import one_line
from batonlog.formats.planning import vocabulary

HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_ITEM = re.compile(r"(\s*)(?:[-*+•]|\d{1,3}[.)])\s+(.*)")
_CHECKBOX = re.compile(
    r"(\s*)(?:>\s*)?(?:[-*+]|\d{1,3}[.)]|#{2,6})\s+\[\s?([xX✓✔✅~/-]?)\s?\](?!\()(\\?\*(?=\s))?\s*(.*)"
)
_RULE = re.compile(r"\s*(?:-{3,}|\*{3,}|_{3,})\s*$")
_LABEL = re.compile(r"[^\w`]{0,12}([^\W\d][\w /'-]{0,40}?)[*_]{0,2} ?[:\uff1a](?!//)(.*)")
_QUOTED_FIELD = re.compile(r"""(?: {4}|\t|>)[\s>]*["']?[a-z_]+["']?:""")
"""A line of data, set off as code by its indentation or as a quotation."""
_BOLD_LINE = re.compile(r"\*\*(?:(?!\*\*).)+\*\*:?(?: \([^()]*\))?$|\*\*(?:\d+\.|\[|(?:Deviation|Decision) \d)")
_FOOTER = re.compile(r"[*_](?:Phase|Plan|Completed|Quick|Verifie[dr])\b[^*]*[*_]$", re.IGNORECASE)


class HeadedText(NamedTuple):
    title: str
    lines: Sequence[str]
    """Down to the next heading of its level, subsections included."""


class Block(NamedTuple):
    kind: Literal["heading", "bold", "item", "row", "paragraph"]
    text: str
    cells: tuple[tuple[str, str], ...] = ()
    """Of a table row: each cell under its column's name in lower case."""


class Checkbox(NamedTuple):
    indent: int
    mark: str
    """Empty in an open box. `-`, `~` and `/` mean that the work has begun."""
    is_starred: bool
    """`- [ ]*` is how Kiro marks an optional task."""
    text: str

    @property
    def is_ticked(self) -> bool:
        return self.mark in ("x", "X", "✓", "✔", "✅")


def checkbox(line: str) -> Checkbox | None:
    """The box that a list item or a heading begins with."""
    found = _CHECKBOX.match(line.expandtabs(4))
    return Checkbox(len(found[1]), found[2], bool(found[3]), found[4]) if found else None


def outside_code(lines: Sequence[str]) -> list[str]:
    """The lines with fenced code and comments blanked. What is never closed hides nothing."""
    kept = list(lines)
    start, closer = 0, ""
    for index, line in enumerate(lines):
        fence = _FENCE.match(line)
        if not closer and (fence or line.lstrip().startswith("<!--")):
            start, closer = index, fence[1] if fence else "-->"
            if fence:
                continue
        if closer and ("-->" in line if closer == "-->" else fence and closer in fence[1] == line.strip()):
            kept[start : index + 1] = [""] * (index + 1 - start)
            closer = ""
    return kept


def plain(text: str) -> str:
    """On one line and without bold marks. Code spans stay as they are."""
    parts = re.split(r"(`[^`]*`)", re.sub(r"^\*\*(/[^*]+)\*\*$", r"\1", text))
    parts[::2] = [re.sub(r"(?<!/)\*\*(?!/)", "", part) for part in parts[::2]]
    return one_line("".join(parts))


def sections(lines: Sequence[str]) -> list[HeadedText]:
    """Every section below the title, each before its subsections."""
    found: list[HeadedText] = []
    opened: list[tuple[int, list[str]]] = []
    is_below_title = False
    for line in lines:
        heading = HEADING.match(line)
        while heading and opened and opened[-1][0] >= len(heading[1]):
            opened.pop()
        for _, body in opened:
            body.append(line)
        if heading and (len(heading[1]) > 1 or is_below_title):
            opened.append((len(heading[1]), []))
            found.append(HeadedText(vocabulary.heading(re.sub(r"^[\W\d]+", "", plain(heading[2]))), opened[-1][1]))
        is_below_title = is_below_title or bool(heading)
    return found


def label(line: str) -> tuple[str, str]:
    """`- **Duration:** 5 min` is (`duration`, `5 min`). Both are empty if the line has no label."""
    found = _LABEL.match(line)
    return (vocabulary.label(found[1].strip().lower()), plain(found[2]).strip("*_ ")) if found else ("", "")


def labelled(lines: Sequence[str], names: str) -> Iterator[str]:
    """The values under labels that match the pattern `names`, of which a line may have several."""
    for line in filterfalse(_QUOTED_FIELD.match, lines):
        for part in re.split(r" [|·•] (?=\*\*)", line) if ":" in line or "\uff1a" in line else ():
            name, value = label(part)
            if value and re.fullmatch(names, name):
                yield value
        if line.startswith("|") and len(cells := _cells(line)) == 2 and re.fullmatch(names, cells[0].lower()):
            yield cells[1]


def blocks(lines: Sequence[str]) -> list[Block]:
    """The lines as blocks. A list item takes in what is wrapped or nested under it."""
    found: list[tuple[Block, list[str]]] = []
    columns: list[str] | None = None
    indent, follows = 0, False
    for line in lines:
        text = line.strip().removeprefix("> ")
        columns = columns if text.startswith("|") else None
        if not text or _RULE.match(line) or _FOOTER.match(text):
            follows = False
            continue
        last = found[-1][0].kind if found else None
        depth = len(line) - len(line.lstrip())
        block = _block(line, text, columns)
        if text.startswith("|") and columns is None:
            columns = [cell.lower() for cell in _cells(text)]
        elif last == "item" and depth > indent + 1 and block.kind != "row":
            found[-1][1].append(f"\n{block.text}" if block.kind == "item" or text[0] == "*" else f" {block.text}")
        elif follows and last in ("item", "paragraph") and block.kind == "paragraph" and text[0] not in "*✅✓<":
            found[-1][1].append(f" {block.text}")
        elif block.text.strip("-:— "):
            found.append((block, [block.text]))
            indent = depth
        follows = True
    return [block._replace(text=joined("".join(parts).split("\n"))) for block, parts in found]


def joined(parts: Sequence[str]) -> str:
    """A statement and its details as one text."""
    pieces = [parts[0]]
    for index, part in enumerate(parts[1:]):
        pieces += [" " if pieces[-1].endswith((":", ".", ";")) else "; " if index else " — ", part]
    return "".join(pieces)


def _block(line: str, text: str, columns: list[str] | None) -> Block:
    if heading := HEADING.match(line):
        return Block("heading", plain(heading[2]))
    if item := _ITEM.match(line):
        return Block("item", plain(item[2]))
    if text.startswith("|"):
        cells = tuple(zip(columns or (), _cells(text), strict=False))
        telling = (cell for name, cell in cells if cell and name not in ("#", "id", "date") and not cell.isdigit())
        return Block("row", " — ".join(telling) or "".join(cell for _, cell in cells), cells)
    return Block("bold" if _BOLD_LINE.match(text) else "paragraph", plain(text))


def _cells(row: str) -> list[str]:
    return [plain(cell).replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]
