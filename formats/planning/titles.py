"""Titles without the numbering and the boilerplate that the task's id already gives."""

import re
import textwrap

_LONGEST = 140
_PIECE = (
    r"(?:phase|plan|quick|task|wave|summary|execution|implementation(?= summary| plan)|"
    r"\d{6}-[a-z0-9]{3}|(?-i:[A-Z]+-)?\d[\d.]*[a-z]?(?:-(?:\d[\d.]*[a-z]?|[a-z]\b))*)(?!\w)"
)
_NUMBERING = re.compile(rf"(?:{_PIECE}[\s,/#-]*){{1,8}}(?:[:—\u2013]|(?<=- )|$)\s*", re.IGNORECASE)
_PHASE_AND_PLAN = re.compile(r"(?:phase|plan|quick task) \d\S* (?:plan \d\S* )?|phase \S+ plan \S+ ", re.IGNORECASE)
_ENDING = re.compile(r"(?:^|[ :—\u2013-]{1,3})(?:(?:execution|plan) )?summary$| [—-] (?:\w+ )?plan$", re.IGNORECASE)


def from_heading(heading: str) -> str:
    """`Phase 4 Plan 2: Gain Slider Summary` is `Gain Slider`."""
    title = heading[:1000]
    while (numbering := _NUMBERING.match(title) or _PHASE_AND_PLAN.match(title)) and numbering[0]:
        title = title[numbering.end() :]
    return from_prose(_ENDING.sub("", title).strip(), whole=True)


def from_prose(text: str, *, whole: bool = False) -> str:
    """The first sentence, cut at a clause or a word if it is too long for a title."""
    first = text if whole else re.split(r"(?<!e\.g)(?<!i\.e)(?<!vs)\.(?:\s|$)|。", text, maxsplit=1)[0].rstrip(":")
    if len(first) <= _LONGEST:
        return first
    if clause := re.match(rf"([^(]{{30,{_LONGEST}}}?)(?:: | — | -- |; | \()", first):
        return clause[1]
    return textwrap.shorten(first[: _LONGEST * 2], _LONGEST, placeholder="…")
