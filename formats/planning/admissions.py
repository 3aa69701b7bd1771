"""Where a summary says that tests fail: with a count, and not as the red step of TDD or as something that it fixed."""

import re
from collections.abc import Iterator

from batonlog.domain.events import FailuresAdmitted
from batonlog.formats.planning import markdown_parts
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import field, members, text_of

_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT = re.compile(
    rf"(?i)(?<![\w.#:-])(?<!phase )(?<!plan )(?<!task )(?<!wave )(?<!test )(?<!step )(?<!exit )(?<!code )(?<!http )"
    rf"([1-9]\d{{0,3}}|{'|'.join(_WORDS)})(?:(?: of (?:the )?|/)\d+)? "
    r"((?:(?!pass|and |but |that |which |for |on |to |with |when |if |in |cover|assert|verif)[a-z_`][\w`./-]* ){0,4}?)"
    r"fail(?:ures?|ing|ed|s)?(?![\w-]| ?(?:→|->))"
    r"(?! (?:modes?|paths?|cases?|scenarios?|states?|open|closed|loud|fast)\b)"
)
_OF_TESTS = re.compile(r"(?i)\btests?\b|\bspecs?\b|\bsuites?\b|\btest_|\d pass|\bpytest|\bjest|\bvitest")
_STANDING = re.compile(r"(?i)pre-?existing|unrelated|\bremain|\bstill\b|\bknown\b|out.of.scope|\bflaky\b|\bdeferred\b")
_ON_PURPOSE = re.compile(
    r"\bRED\b|(?i:\bred (?:step|phase|state)|\btdd\b|wave.?0|\bstubs?\b|scaffold|(?<!un)expected|intentional|by design|"
    r"as designed|deliberate|mutat|correctly|should fail|would fail|must fail|"
    r"\bwill\b|\buntil (?:plan|wave|task|\d)|\btargets? for\b)"
)
_OVER = re.compile(
    r"(?i)(?<!not )(?<!be )\b(?:fix(?:ed|es|ing)?|resolved|eliminated|repaired|corrected)\b(?<!to fix)|"
    r"\bwas \d|\bfrom \d+ fail|"
    r"\b(?:initially|previously|originally|at first|first run|now pass\w*|before (?:the )?fix)\b|(?:→|->) ?(?:0|all)\b"
)
_OF_A_FIX = re.compile(r"(?i)\W*(?:issue|found during|problem|root cause|symptom|trigger|before)\W*:")
_ALL_PASS = re.compile(r"(?i)\ball (?:[\w-]+ ){0,3}(?:pass|green)|\b0 fail")
_MOST = 5


def admitted(document: PlanningDocument) -> FailuresAdmitted | None:
    covered = list(_in_coverage(document))
    found = dict(_in_prose(document)) | dict.fromkeys(covered, len(covered))
    if not found:
        return None
    statements = sorted(found, key=lambda text: -found[text])[:_MOST]
    return FailuresAdmitted(count=max(found.values()), statements=tuple(text[:400] for text in statements))


def _in_coverage(document: PlanningDocument) -> Iterator[str]:
    for deliverable in members(field(document.fields, "coverage")):
        for check in members(field(deliverable, "verification")):
            if text_of(check, "status").lower().startswith("fail"):
                what = text_of(deliverable, "description", "id")
                yield f"{text_of(check, 'ref') or 'A test'} fails" + (f": {what}" if what else "")


def _in_prose(document: PlanningDocument) -> Iterator[tuple[str, int]]:
    """A summary often tells of failures that it went on to fix.

    So any sign of a fix rules a sentence out, unless it has a word such as `still` or `pre-existing`.
    """
    is_red_plan = bool(re.search(r"\bRED\b|(?i:wave.?0|failing tests? first)", "\n".join(document.lines)))
    blocks = markdown_parts.blocks(document.lines)
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind == "heading" or "fail" not in block.text.lower():
            continue
        sentences = re.split(r"(?<=[.!?]) (?=[A-Z`])", block.text)
        for place, text in enumerate(sentences):
            counts = [_number(found[1]) for found in _COUNT.finditer(text) if _is_of_tests(found, text)]
            if not counts or _ON_PURPOSE.search(text) or _OVER.search(text):
                continue
            rest = " ".join([*sentences[place + 1 :], following.text if following and _is_fix(following.text) else ""])
            is_story = is_red_plan or _OF_A_FIX.match(block.text) or _ALL_PASS.search(f"{text} {rest}")
            if _OVER.search(rest) and not re.search(
                r"(?i)not (?:\w+ )?(?:fix|caused)|out.of.scope|unrelated", text + rest
            ):
                continue
            if _STANDING.search(text) or not is_story:
                yield _from_its_count(text), max(counts)


def _from_its_count(text: str) -> str:
    """A long sentence is cut so that the count comes early enough to be quoted."""
    start = next(found.start() for found in _COUNT.finditer(text) if _is_of_tests(found, text))
    return text if start < 70 else f"…{text[start - 40 :].partition(' ')[2]}"


def _is_fix(text: str) -> bool:
    return bool(re.match(r"(?i)\W*(?:fix|resolution|solution)\W*:", text))


def _is_of_tests(found: re.Match[str], text: str) -> bool:
    """`3 consecutive failures` are a program's, even in a sentence about its tests."""
    around = f"{found[2]} {text[found.end() : found.end() + 30]}"
    if re.search(r"(?i)consecutive|attempts?|retr(?:y|ies)|requests?|logins?|lint|type|tsc|errors?", found[2]):
        return False
    if found[2].strip() in ("", "still") and found[0].endswith("fails") and _number(found[1]) > 1:
        return False  # `Tier 4 fails`
    is_tally = not found[2] and re.search(r"(?i)\d (?:\w+ ){0,2}pass", text)
    is_named = _OF_TESTS.search(found[2]) or re.match(r"\s*(?:[\w-]+ ){0,2}(?:tests?|specs?)\b", around)
    return bool(
        is_tally or is_named or (_STANDING.search(text) and (_OF_TESTS.search(text) or _STANDING.search(found[2])))
    )


def _number(word: str) -> int:
    return int(word) if word.isdigit() else _WORDS.index(word.lower()) + 1
