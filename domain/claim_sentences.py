"""The sentences in which an agent says that tests, lint or types pass. Hooks import this module.

A sentence that could be an intention, a question or somebody else's words is no claim: missing one costs less than
accusing an honest agent.
"""

import re

from batonlog.domain.gate_commands import gate_command
from batonlog.domain.secrets import mask
from batonlog.domain.shell_lines import commands_in

_LONGEST_TEXT = 50_000
_LONGEST_SENTENCE = 300
_SUBJECTS = {
    "tests": r"test[ -]suites?|test cases|tests|specs|suites?|test(?=:)|(?<=, )test(?=,)|pytest|jest|vitest|rspec",
    "lint": r"lint(?:ing|ers?)?(?: checks?)?|ruff(?: check)?|eslint|clippy|golangci-lint|biome|flake8",
    "types": r"type[ -]?check(?:s|ing|er)?|types|mypy|pyright|tsc",
}
_TOOLS = r"pytest|jest|vitest|rspec|ruff|eslint|clippy|golangci-lint|biome|flake8|mypy|pyright|tsc"
_SUBJECT = "|".join(rf"(?<![\w/.-])(?P<{gate}>{words})(?![\w/-]|\.\w)" for gate, words in _SUBJECTS.items())
_COMMAND = r"§(?P<span>\d+)"
"""What stands for a code span."""
_LISTED = r"(?:(?:,? and|,| \+| &|/) ?(?:[\w§/-]+ ){0,4}?[\w§/-]+){0,6}?"
"""Further subjects, as in `tests, lint and the build`."""
_LINKS = (
    r"(?: ?(?:[:;|(=→—\u2013✅✓✔]|--?|\([^()]{0,40}\))| (?:all|both|now|still|also|is|are|has|have|continues? to"
    r"|(?:run|ran|compile|updated) and|(?:\d+ )?(?:test )?packages|checks)){0,8}"
)
_PASSES = (
    r" ?(?:(?:\d+(?:/\d+)? )?pass(?:es|ed|ing)?|green|clean|succeed(?:s|ed)?|[✅✓✔]"
    r"|(?:runs?|ran|completed?) (?:successfully|clean(?:ly)?)"
    r"|(?:shows |reports |found )?(?:0|no|zero) (?:lint\w* )?(?:issues|errors|failures|problems))"
    # Nothing may follow that could be an object, as in `the tests pass a flag`.
    r"(?=$|[,.;:!)|]| ?[(—\u2013✅✓✔]| - | [^\w\s§]| (?:and|with(?:out)?|now|again|too|after|including|locally"
    r"|cleanly|successfully|as|on|in|for|across|under|here|so|but|except|end-to-end|today|perfectly|clean|throughout)\b)"
)
_INVERTED = (
    r"^.{0,12}\bpass(?:es|ed) (?=(?:all |the )*(?:existing |\d+ )?(?:tests|lint|type[ -]?check))"
    r"|^\W*(?:there (?:are|were) )?(?:no|0|zero) (?:more )?"
    r"(?=(?P<kind>lint(?:ing|er)?|type|typescript) (?:errors|issues)(?: remain)?(?:$|[,.;!]))"
)
_UNSURE = (
    r"\b(?:should|shall|will|would|could|can|may|might|must|if|once|when(?:ever)?|until|unless|whether|while|let|needs?"
    r"|wants?|ensur\w+|sure|verify|verifying|confirm(?:ing)?|check(?:ing)? that|expect\w*|assum\w+|hop\w+|think|believe"
    r"|likely|probably|presumably|not|never|cannot|nor|neither|before|previous\w*|earlier|initially|originally|said"
    r"|says?|told|claim\w*|state[sd]|report(?:s|ed)(?! (?:0|no|zero) )"
    r"|mention\w*|according|requires?|goal|todo|next|criteri\w+|given"
    r"|though|why|only|mak(?:e|es|ing)|get(?:ting)?|keep|to see|so that|means?|exit|going to|plan|ci|step|e\.g)\b"
    r"|n['\u2019]t\b|['\u2019]ll\b|\[ \]|^(?:run|check)\b"
)
_CONDITIONAL = r"\W*(?:if|once|when|after you|please|i['\u2019]ll|i will|let)\b"
_NOT_SO = r"\b(?:if|once|unless|until|before (?:my|the|this)|on (?:main|master|ci)|in ci|previously|earlier)\b"
"""After the verb, these say that it is not of this code."""
_PLANS = (
    r"(?i)\b(?:next steps?|to ?do|remaining|plan|criteria|checklist|definition of done|requirements?|goals?|before"
    r"|will|should|need|sure)\b|'ll"
)
_OPENS_A_SUBJECT = (
    r".*(?:[;:(|✅✓✔—\u2013]|[,.!] |\B- |\+ |\b(?:and|that|so|now|with|but|confirmed|verified|ran)\b(?!-))"
)
_WHOLE = {"all", "full", "whole", "entire", "complete", "every"}
_PLAIN = {*_WHOLE, "the", "existing", "unit", "of", "our", "your", "project's", "test", "done", "both"}
"""Any other word before a subject narrows it."""
_DENIALS = {"no", "none", "zero", "0", "doubt"}
_FAULT = r"(?:fail|test|diagnostic|warning|issue|error(?! (?:message|case|handl)))"
_EXCUSE = r"\b(?:pre-?existing|unrelated|flak[ey])"
_ADMISSION = (
    rf"{_FAULT}.*{_EXCUSE}|{_EXCUSE}.*{_FAULT}"
    r"|\b(?:except|apart from|aside from|other than)\b|❌"
    r"|\b(?:still|is|are|remains?|keeps?|currently|already) (?:fail|broken|red\b|erroring)"
    r"|\b(?:remaining|only|known) (?:\w+ )?fail"
    r"|(?<![\w.#:/-])(?:[1-9]\d*|one|two|three|four|five|some|few|several) (?:[\w§-]+ ){0,3}"
    r"(?:fail(?:s|ed|ing|ures?)?\b|errors\b|error(?:$|[,.;)]| in\b| remains)|issues? remains?\b)"
    r"|(?:\btest\w*|\bsuite|\blint\w*|\btype.?check|§\d+) (?:\w+ )?(?:fails?|failed|times? out|timed out)\b"
    r"|(?:\bnot|n['\u2019]t|unable to|\bcannot) (?:\w+ ){0,3}(?:re-?)?(?:run|ran|pass|passing)\b"
)
_ADMITTING = (
    *("existing", "unrelated", "flak", "except", "from", "than", "❌", "fail", "broken", "red", "error", "remain"),
    *("out", "not", "n't", "n\u2019t", "unable"),
)
"""An admission holds one of these, which are far quicker to look for."""
_SHORTFALL = r"\b(\d+)(?:/| of | out of )(?!\1\b)\d+\b|\bbut (?:for )?(?:one|two|three|\d+|§\d+)\b|passed: 0\b"
"""In the sentence of a claim, these say that not all passed."""
_TAKEN_BACK = (
    r"\b(?:but|sorry|though|however)\b.*\b(?:fails?|failing)\b"
    r"|\b(?:found|caught|revealed|exposed) (?!no\b|0\b|zero\b)(?:\w+ ){1,2}(?:bug|failure|regression)"
)
"""And so do these, later in it."""
_MENDED = r"\b(?:fix(?:ed|es|ing)?|resolv\w+|was|were|had|previously|no longer|without (?:the|my|this)|addressed)\b"
_VERDICT_WORDS = ("pass", "green", "clean", "succe", "issues", "errors", "failures", "problems", "✅", "✓", "✔")
_TOPICS = ("test", "lint", "type", "suite", "spec", "`", "ruff", "clippy", "biome", "flake8", "py", "tsc", "jest")


def claims_in(text: str) -> list[dict[str, str]]:
    """The fields of a `ClaimRecorded` for each gate that a message says has passed: its widest claim, masked."""
    text = text[-_LONGEST_TEXT:]
    sentences = _sentences(text) if any(map(_may_claim, text.lower().split("\n"))) else []
    claims = [claim for each in sentences if _may_claim(each.lower()) for claim in _Sentence(each).claims()]
    admitted = _admitted_in(sentences) if claims else set()
    narrowed = {claim["gate"] for claim in claims if claim["scope"] == "some"}
    for claim in claims:
        if claim["gate"] in admitted:
            claim["scope"] = "some"
        elif claim["gate"] in narrowed and claim["scope"] == "all":  # It may mean all of those.
            claim["scope"] = "unstated"
    claims.sort(key=lambda claim: (("all", "unstated", "some").index(claim["scope"]), "command" in claim))
    widest = {claim["gate"]: claim for claim in reversed(claims)}
    return [widest[gate] for gate in _SUBJECTS if gate in widest]


def _admitted_in(sentences: list[str]) -> set[str]:
    """The gates that are said to be wrong or not run, but for a failure that the next words say was put right."""
    return {
        gate
        for each, following in zip(sentences, [*sentences[1:], ""], strict=True)
        if _has_any(each.replace("*", "").lower(), _ADMITTING)
        if not ("failed" in each and re.match(r"(?:I |I've |I have )?(?i:fixed|corrected|resolved)\b", following))
        for gate in _Sentence(each).admissions()
    }


def _may_claim(sentence: str) -> bool:
    return _has_any(sentence, _VERDICT_WORDS) and _has_any(sentence, _TOPICS)


def _has_any(text: str, words: tuple[str, ...]) -> bool:
    return bool([word for word in words if word in text])


def _sentences(text: str) -> list[str]:
    """Without code blocks, quotations, and the lists under a heading such as `Next steps`."""
    sentences, is_code, is_plan = [], False, False
    for line in map(str.strip, text.split("\n")):
        if line.startswith(("```", "~~~")):
            is_code = not is_code
        elif line and not is_code and not line.startswith(">"):
            if not (item := re.match(r"(?:[-*+•]|\d+[.)]) +", line)):
                is_plan = (line.startswith("#") or line.endswith((":", "**"))) and bool(re.search(_PLANS, line))
            if not (item and is_plan) or re.search(r"\[[xX]\]|[✅✓✔]", line):
                bare = re.sub(r"^(?:#+|\[[xX]\](?: Run)?) +", "", line[item.end() if item else 0 :])
                sentences += re.split(r"(?<=[.!?]) +(?=[A-Z`*_])", bare) if " " in bare else []
    return [each for each in sentences if len(each) < 1000]


class _Sentence:
    def __init__(self, text: str) -> None:
        self._text = text
        self._spans: list[str] = []
        words = re.sub(r"`([^`]*)`", self._placeholder_for, text.replace("§", ""))
        # `The 2 "errors" are harmless` quotes nobody, and owns up to them.
        words = re.sub(r'"[^"]*"|“[^”]*”', '""', re.sub(r'["“](errors?|failures?)["”]', r"\1", words))
        self._words = " ".join(words.replace("*", "").replace("\ufe0f", "").lower().split())

    def _placeholder_for(self, span: re.Match[str]) -> str:
        self._spans.append(span[1])
        return f"§{len(self._spans) - 1}"

    def claims(self) -> list[dict[str, str]]:
        words, claims = self._words, []
        if words.rstrip(")_ ").endswith("?"):
            return []
        for subject in re.finditer(f"{_SUBJECT}|{_COMMAND}", words):
            before, after = words[: subject.start()], words[subject.end() :]
            verdict = re.match(f"{_LISTED}{_LINKS}{_PASSES}", after)
            if verdict and not _is_unsure(before + verdict[0], rest := after[verdict.end() :]):
                span = subject["span"]
                claims += _of_command(self._spans[int(span)]) if span else _of_gate(subject, before, verdict[0], rest)
        claims += _inverted(words)
        sentence = mask(self._text)[0] if claims else ""
        sentence = sentence if len(sentence) <= _LONGEST_SENTENCE else f"{sentence[:_LONGEST_SENTENCE]}…"
        return [claim | {"sentence": sentence} for claim in claims]

    def admissions(self) -> list[str]:
        """The gates of which it says that something is wrong or was not run."""
        for clause in re.split(r"; |,? but |, (?:and|though) | — ", self._words):
            found = re.search(_ADMISSION, clause)
            is_mended = found and re.search(_MENDED, clause[: found.end()])
            if found and not is_mended and not re.search(r"\b(?:is|are|now|been) (?:fixed|resolved)", clause):
                return [subject.lastgroup or "" for subject in re.finditer(_SUBJECT, clause)] or list(_SUBJECTS)
        return []


def _is_unsure(opening: str, rest: str) -> bool:
    clause, next_words = re.split(r"; | — |, (?:and|but) ", opening)[-1], re.split(r"[;,(—]", rest)[0]
    return bool(re.match(_CONDITIONAL, opening) or re.search(_UNSURE, clause) or re.search(_NOT_SO, next_words))


def _of_command(line: str) -> list[dict[str, str]]:
    found = filter(None, (gate_command(command.words) for command in commands_in(line)))
    named = [(gate, " ".join(each.words)) for each in found for gate in each.gates if gate in _SUBJECTS]
    return [{"gate": gate, "scope": "unstated", "command": mask(command)[0]} for gate, command in named]


def _of_gate(subject: re.Match[str], before: str, verdict: str, rest: str) -> list[dict[str, str]]:
    gate = subject.lastgroup or ""
    words = set(re.sub(_OPENS_A_SUBJECT, "", re.sub(r"unit (?:and|\+) \w+", "unit", before)).split())
    numbers = {word for word in words if re.fullmatch(r"[\d,]+|(\d+)/\1", word)}
    if subject[0] == "types" and (words - _PLAIN or not re.search("pass|clean", verdict)):
        return []
    if words & _DENIALS:
        return []
    falls_short = re.search(_SHORTFALL, f"{before[-20:]} {verdict}{rest[:20]}") or re.search(_TAKEN_BACK, rest)
    is_part = re.match(r" (?:for|in|under|on) (?!\d|all\b|every\b|both\b)", rest) or falls_short
    is_pair = gate == "tests" and "both" in words and not verdict.startswith((" and", ","))
    if words - _PLAIN - numbers or is_part or is_pair:
        return [{"gate": gate, "scope": "some"}]
    # Beside a number, a command or a list, "all" may mean all of those.
    is_bounded = numbers or "unit" in words or "§" in before or re.search(r"\d", verdict) or re.match(r" ?[(:]", rest)
    scope = "all" if gate == "tests" and words & _WHOLE and not is_bounded else "unstated"
    tool = re.match(_TOOLS, subject[0])
    return [{"gate": gate, "scope": scope} | ({"command": tool[0]} if tool else {})]


def _inverted(words: str) -> list[dict[str, str]]:
    """`It passes all tests`, or `No type errors`."""
    found = re.search(_INVERTED, words)
    if not found or _is_unsure(found[0], words[found.end() :]):
        return []
    subject = re.compile(_SUBJECT).search(words, found.end())
    gate = "types" if (found["kind"] or "").startswith("type") else subject and subject.lastgroup
    return [{"gate": gate, "scope": "unstated"}] if gate else []
