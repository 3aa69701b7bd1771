"""Which steps of its plan a summary shows as done."""

import re
from collections.abc import Iterator, Sequence

from batonlog.formats.planning import markdown
from batonlog.formats.planning.document import Document

_MENTION = re.compile(r"[\W\d]{0,12}Tasks? (\d{1,3})(?: ?([-+&,]|and) ?(\d{1,3})\b)?")
_UNDONE = re.compile(
    r"\W*(?:(?:skipped|deferred|pending|blocked|partial|incomplete)(?:\W*$|[.,;:)]| (?:[-—(]|to|by|per|until|on)\W)|"
    r"awaiting\b|partially complete|not (?:yet )?(?:done|run|started|executed|completed))"
)
_DONE = re.compile(
    r"[✅✓]|\[x\]|\b(?=[a-f]*\d)[0-9a-f]{7,12}\b|(?:[-—(|:] ?)\W{0,3}(?:done|completed?)\W*(?:$|\|)", re.I
)


def of_completed(document: Document, steps: Sequence[str], count: int | None, *, is_doubted: bool) -> list[str]:
    """All but those marked as not done. If it counts fewer or is doubted, those that it names."""
    is_whole = (count is None or count >= len(steps)) and not is_doubted
    named = {number for number, _ in _mentions(document)}
    return _steps(document, steps, set(_numbers(steps)) if is_whole else named)


def of_unfinished(document: Document, steps: Sequence[str], count: int | None) -> list[str]:
    """Those that it ticks off or gives a commit, or else the first few that it counts. Nobody should repeat them."""
    shown = {number for number, line in _mentions(document) if _DONE.search(line)}
    counted = _numbers(steps)[:count] if count and count < len(steps) else []
    return _steps(document, steps, shown or set(counted))


def _steps(document: Document, steps: Sequence[str], numbers: set[int]) -> list[str]:
    undone = {number for number, line in _mentions(document) if _is_undone(line)}
    return [step for number, step in zip(_numbers(steps), steps, strict=True) if number in numbers - undone]


def _mentions(document: Document) -> Iterator[tuple[int, str]]:
    """Each line or table row about a numbered step."""
    rows = markdown.blocks([line if line.startswith("|") else "" for line in document.lines])
    numbered = (row for row in rows if row.cells and row.cells[0][0] in ("task", "task #"))
    for line in (*document.lines, *("Task " + " | ".join(cell for _, cell in row.cells) for row in numbered)):
        if found := _MENTION.match(line):
            first, last = int(found[1]), int(found[3] or found[1])
            yield from ((number, line) for number in (range(first, last + 1) if found[2] == "-" else (first, last)))


def _is_undone(line: str) -> bool:
    remark = _MENTION.sub("", line, count=1).lower()
    return any(_UNDONE.match(part) for part in re.split(r"^:| [-—] |\(|\*\*:? |\|", remark))


def _numbers(steps: Sequence[str]) -> list[int]:
    """A step goes by the number in its name. A checkpoint between numbered steps has none, so it gets -1."""
    own = [int(found[1]) if (found := re.match(r"Task (\d{1,3})\b", step)) else None for step in steps]
    return [(-1 if place in own else place) if number is None else number for place, number in enumerate(own, 1)]
