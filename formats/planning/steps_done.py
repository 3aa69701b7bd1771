"""Which steps of its plan a summary shows as done."""

import re
from collections.abc import Container, Sequence

from batonlog.domain.wording import plain_phase
from batonlog.formats.planning.document import PlanningDocument

_ID = r"\d{1,4}(?:[.-]\d{1,3}){0,3}"
_STEP = re.compile(rf"(?:Task|Step) ({_ID})\b")
_MENTION = re.compile(rf"[\W\d]{{0,12}}Tasks? ({_ID})(?: ?([-\u2013+&,]|and) ?(\d{{1,3}})\b)?")
_UNDONE = re.compile(
    r"\W*(?:(?:skipped|deferred|pending|blocked|partial|incomplete)(?:\W*$|[.,;:)]| (?:[-—(]|to|by|per|until|on)\W)|"
    r"pending (?:checkpoint|human|user|manual|owner)\b[^()]*\)|"
    r"awaiting\b|partially complete|not (?:yet )?(?:done|run|started|executed|completed))"
)
_DONE = re.compile(
    r"[✅✓]|\[x\]|\b(?=[a-f]*\d)[0-9a-f]{7,12}\b|(?:[-—(|:] ?)\W{0,3}(?:done|completed?)\W*(?:$|\|)", re.I
)


def of_completed(document: PlanningDocument, steps: Sequence[str], count: int | None, *, is_doubted: bool) -> list[str]:
    """Every step that it does not mark as undone.

    If its self-check failed, only those that it names. If it counts fewer than the plan has, those named or counted.
    """
    lines = _lines_by_step(document, steps)
    done = [step for step in steps if lines[step]]
    if not is_doubted:
        done = list(steps) if count is None or count >= len(steps) else _with_counted(done, steps, count)
    return [step for step in done if not any(map(_is_undone, lines[step]))]


def of_unfinished(document: PlanningDocument, steps: Sequence[str], count: int | None) -> list[str]:
    """The steps that it ticks off, gives a commit or counts. Failing that, those it describes before the undone one."""
    lines = _lines_by_step(document, steps)
    first_undone = next((place for place, step in enumerate(steps) if any(map(_is_undone, lines[step]))), 0)
    done = [step for step in steps if any(map(_DONE.search, lines[step]))]
    if count is not None and count < len(steps):
        done = _with_counted(done, steps, count)
    elif not done:
        done = [step for step in steps[:first_undone] if lines[step]]
    return [step for step in done if not any(map(_is_undone, lines[step]))]


def _with_counted(named: list[str], steps: Sequence[str], count: int) -> list[str]:
    """`2 of 3` means the first two, unless the summary names a later one."""
    return list(steps[:count]) if set(named) <= set(steps[:count]) else named


def _lines_by_step(document: PlanningDocument, steps: Sequence[str]) -> dict[str, list[str]]:
    """The lines and table rows that are about each step."""
    numbers = _numbers(steps)
    about: dict[str, list[str]] = {number: [] for number in numbers.values()}
    rows = [row for row in document.rows if re.match(r"(?:# )?task\b", " ".join(name for name, _ in row.cells))]
    for line in (*document.lines, *("Task " + " | ".join(cell for _, cell in row.cells) for row in rows)):
        if mention := _MENTION.match(line):
            for number in about.keys() & _mentioned(mention, about):
                about[number].append(line)
    return {step: about[numbers[step]] if step in numbers else [] for step in steps}


def _numbers(steps: Sequence[str]) -> dict[str, str]:
    """A step goes by the number in its name. One without goes by its place, unless another step has that number."""
    own = {step: plain_phase(found[1]) for step in steps if (found := _STEP.match(step))}
    taken = set(own.values())
    return {step: str(place) for place, step in enumerate(steps, 1) if str(place) not in taken} | own


def _mentioned(mention: re.Match[str], known: Container[str]) -> list[str]:
    """`Task 1-3` is a range, unless the plan has a step of that name."""
    first, last = plain_phase(mention[1]), plain_phase(mention[3] or "")
    if first not in known and re.fullmatch(r"\d+-\d+", first):
        first, last = first.split("-")
    elif not (first.isdigit() and mention[2] in ("-", "\u2013")):
        return [first, last]
    return [str(number) for number in range(int(first), int(last) + 1)]


def _is_undone(line: str) -> bool:
    remark = _MENTION.sub("", line, count=1).lower()
    return any(_UNDONE.match(part) for part in re.split(r"^:| [-—] |\(|\*\*:? |\|", remark))
