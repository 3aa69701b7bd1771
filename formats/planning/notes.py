"""From a section of prose to its separate points: one for each decision, deviation or next step."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from batonlog.formats.planning import markdown_parts
from batonlog.formats.planning.field_shapes import distinct, says_nothing
from batonlog.formats.planning.markdown_parts import Block, HeadedText

DECISIONS = r"(?:[\w/-]+ ){0,3}decisions\b(?! needed| required| pending)|decisions?(?: log)?$"
"""The titles of sections that hold decisions."""
DEVIATIONS = r"(?:plan )?deviations?\b"
_BOTH = re.compile(r"(?i)(?=.*\bdecisions?\b)(?=.*\bdeviations?\b)")
_KIND_LABEL = re.compile(r"(?i)(?:#+ |[-*] )?\W{0,3}(?:\w+ ){0,2}?(decision|deviation)s?\b[^:]{0,20}?(?::\W*$|\*\*$|$)")
_DEVIATING = re.compile(
    r"(?i)\bdeviat|\brule \d|auto-?fix|\bunplanned\b|\b(?:not in|beyond|unlike|contrary to|from) the plan\b|"
    r"\bplan (?:said|specified|called for|asked|assumed|expected|named|wanted|had)|\b(?:of|than) the planned\b"
)
_MOST_COMPARED = 100
_UNSPACED = "[\u3040-\u30ff\u4e00-\u9fff]"
_COMMON = {"the", "and", "for", "with", "not", "use", "used", "from", "that", "this", "ratio", "inste", "than"}
_DETAIL = re.compile(
    r"(?:rationale|reason(?:ing)?|why|context|impact|alternatives?|trade-?offs?|found|issue|problem|fix|solution|"
    r"resolution|root cause|files?|verification|commit(?:ted|s)?|outcome|result|choice|chosen|options?|benefits?|"
    r"consequences?|implementation|actual|action|(?:technical )?details)(?: \w+){0,2}:",
    re.IGNORECASE,
)
_BOOKKEEPING = re.compile(r"(?:found during|files?(?: \w+)?|commit(?:ted in|s)?|verification):", re.IGNORECASE)
_TALLY = re.compile(
    r"total(?: deviations| auto-fix\w*)?:|impact on (?:the )?plan\b|\d+ auto-fixed|all (?:deviations|auto-fixes) ",
    re.IGNORECASE,
)
_CATEGORY = re.compile(
    r"(?:[\w/-]+ ){0,3}(?:issues|deviations?|decisions|adjustments|changes|additions|fixes|items|notes|auto-?fixed|"
    r"auto-?corr\w+)"
    r"(?: \(.*\)| from plan| made)?:?",
    re.IGNORECASE,
)
_NUMBERING = re.compile(r"(?:\d+[.)]|(?:decision|deviation)(?: \d+)?:)\s+", re.IGNORECASE)
_BLOCKERS = re.compile(
    r"^\W{0,8}(?:(?:\w+ )?blockers?(?:\W{1,3}(?:or |and )?concerns)?(?: for [^:]*)?|blocked(?: on| by)?)(?::\s*|$)",
    re.IGNORECASE,
)
_NEXT_LABEL = re.compile(r"^next(?: steps?| actions?)?: ", re.IGNORECASE)
_FORWARD = re.compile(
    r"(?i)\b(?:next|ready|follow|future|remain|recommend|to.?do|defer|pending|concern|block|enables|proceed|"
    r"(?:can|should|will|must|needs?|requires?|still|not yet|await\w*)\b)|"
    r"^(?:for )?(?:phase|plan) \d\S*(?: \([^()]*\))?:"
)
_ACHIEVED = re.compile(r"[✅✓✔]|\[x\]|status:", re.IGNORECASE)


class Outlook(NamedTuple):
    steps: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()


def points(lines: Sequence[str], *, keep_labels: bool = False) -> tuple[str, ...]:
    """A titled part with all that is under it is one point. Without titles, each item, row or paragraph is one."""
    found: list[list[str]] = []
    for title, body in _parts(markdown_parts.blocks(lines)):
        if body and says_nothing(body[0].text) and body[0].kind != "item":
            continue
        if title and not _CATEGORY.fullmatch(title.text):
            if not (says_nothing(title.text) or _TALLY.match(title.text)):
                found.append([title.text, *(block.text for block in body if _is_telling(block))])
        else:
            found += _untitled(body)
    texts = (markdown_parts.joined(point) for point in found if not says_nothing(point[0]))
    return distinct(texts if keep_labels else map(_unnumbered, texts))


def decisions_and_deviations(sections: Sequence[HeadedText]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Each has a section, or they share one. There a label tells them apart or, without one, their wording does."""

    def first(title: str) -> Sequence[str]:
        own = (each for each in sections if re.match(title, each.title, re.IGNORECASE) and not _BOTH.match(each.title))
        return next((each.lines for each in own), ())

    parts: dict[str, list[str]] = {"": [], "decision": [], "deviation": []}
    kind = ""
    for line in next((each.lines for each in sections if _BOTH.match(each.title)), ()):
        if label := _KIND_LABEL.match(line):
            kind = label[1].lower()
        else:
            parts[kind].append(line)
    unsorted = [
        text for text in points(parts[""], keep_labels=True) if not says_nothing(markdown_parts.label(text)[1] or text)
    ]
    departures = [text for text in unsorted if _DEVIATING.search(text) and not text.lower().startswith("decision")]
    decided = (
        *points(first(DECISIONS)),
        *points(parts["decision"]),
        *(_unnumbered(text) for text in unsorted if text not in departures),
    )
    deviated = (*points(first(DEVIATIONS)), *points(parts["deviation"]), *map(_unnumbered, departures))
    return distinct(decided), distinct(deviated)


def outlook(section: HeadedText) -> Outlook:
    """What comes next, and what blocks it. Lists that look back on the work are left out."""
    steps: list[str] = []
    blocking: list[str] = []
    for lead, items in _lists(markdown_parts.blocks(section.lines)):
        if _BLOCKERS.match(lead):
            is_clear = _is_clear(lead) or (items and says_nothing(items[0]))
            blocking += [] if is_clear else [lead, *items]
        else:
            blocking += [item for item in items if _BLOCKERS.match(item) and not _is_clear(item)]
            steps += _steps(lead, [item for item in items if not _BLOCKERS.match(item) and _is_ahead(item)])
    if "readiness" in section.title.lower():
        steps = [step for step in steps if _FORWARD.search(step)] or steps
    return Outlook(
        distinct(_NEXT_LABEL.sub("", step) for step in steps), distinct(_BLOCKERS.sub("", text) for text in blocking)
    )


def entries(lines: Sequence[str]) -> tuple[str, ...]:
    """The items of a list, or the paragraphs where there is no list."""
    blocks = markdown_parts.blocks(lines)
    listed = [block for block in blocks if block.kind in ("item", "row")]
    return distinct(block.text for block in listed or blocks if not says_nothing(block.text))


def blockers(lines: Sequence[str]) -> tuple[str, ...]:
    """A section that opens with `None` has none, whatever remarks follow."""
    blocks = markdown_parts.blocks(lines)
    return () if blocks and blocks[0].kind != "item" and says_nothing(blocks[0].text) else entries(lines)


def not_among(texts: Sequence[str], known: Sequence[str]) -> list[str]:
    """The texts that do not restate a known one. The body's decisions mostly restate the front matter's."""
    vocabularies = [_stems(text) for text in known[:_MOST_COMPARED]]
    return [
        text
        for text, stems in zip(texts, map(_stems, texts), strict=True)
        if not any(len(stems & other) * 4 >= min(len(stems), len(other)) for other in vocabularies)
    ]


def prose(lines: Sequence[str]) -> str:
    """The first paragraph."""
    return next((block.text for block in markdown_parts.blocks(lines) if block.kind != "heading"), "")


def _stems(text: str) -> set[str]:
    """Chinese and Japanese have no spaces, so there each pair of characters is a word."""
    words = re.findall(r"[^\W_]{3,}", re.sub(_UNSPACED, " ", text.lower()))
    return {*(word[:5] for word in words), *re.findall(f"(?=({_UNSPACED}{{2}}))", text)} - _COMMON


def _steps(lead: str, items: list[str]) -> list[str]:
    """A short lead, such as `Ready for:`, is part of each of its items."""
    if not lead.endswith(":"):
        return [lead, *items] if _is_ahead(lead) else items
    if not _FORWARD.search(lead):
        return [item for item in items if _FORWARD.search(item)]
    if len(lead) <= 40 and items:
        return [f"{lead} {item}" for item in items]
    return [markdown_parts.joined([lead, *items])] if items else [lead[:-1]] if len(lead.split()) > 3 else []


def _is_ahead(text: str) -> bool:
    name, value = markdown_parts.label(text)
    return not (_ACHIEVED.match(text) or says_nothing(text) or (name and says_nothing(value)))


def _is_clear(text: str) -> bool:
    """`No blockers: ready` and `Blockers: none`."""
    rest = _BLOCKERS.sub("", text)
    return says_nothing(text) or bool(rest and says_nothing(rest))


def _lists(blocks: list[Block]) -> list[tuple[str, list[str]]]:
    """Each list under the words before it."""
    found: list[tuple[str, list[str]]] = [("", [])]
    for block in blocks:
        lead, items = found[-1]
        answers = block.kind != "heading" and lead.endswith(":") and not items
        if block.kind in ("item", "row") or (answers and (not block.text.endswith(":") or says_nothing(block.text))):
            items.append(block.text)
        else:
            found.append((f"{block.text.rstrip(':')}:" if block.kind == "heading" else block.text, []))
    return found


def _parts(blocks: list[Block]) -> list[tuple[Block | None, list[Block]]]:
    """Split at headings and bold lines. A heading's own bold lines stay under it unless they are numbered."""
    parts: list[tuple[Block | None, list[Block]]] = [(None, [])]
    for block in blocks:
        title, body = parts[-1]
        is_open = bool(title and title.kind == "heading" and not _CATEGORY.fullmatch(title.text))
        is_numbered = bool(re.match(r"\d+\.|\[|(?:deviation|decision) \d", block.text, re.IGNORECASE))
        is_detail = bool(title or body) and bool(_DETAIL.match(block.text))
        is_title = block.kind == "heading" or (block.kind == "bold" and (is_numbered or not (is_open or is_detail)))
        if is_title or _TALLY.match(block.text):
            if is_open and title and not body and is_numbered and not _NUMBERING.match(title.text):
                parts.pop()
            parts.append((block, []))
        else:
            body.append(block)
    return parts


def _untitled(blocks: list[Block]) -> list[list[str]]:
    found: list[list[str]] = []
    gathering = False
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        introduces = block.kind != "item" and block.text.endswith(":") and following is not None
        if found and (_DETAIL.match(block.text) or (gathering and block.kind == "item")):
            found[-1] += [block.text] if _is_telling(block) else []
            gathering = introduces or (gathering and block.kind == "item")
        elif not introduces or len(block.text) > 80:
            found.append([block.text])
            gathering = introduces
    return found


def _is_telling(block: Block) -> bool:
    return not _BOOKKEEPING.match(block.text)


def _unnumbered(text: str) -> str:
    return text[found.end() :] if (found := _NUMBERING.match(text)) else text
