"""Reading fields whose keys and shapes vary from file to file."""

import re
from collections.abc import Iterable
from functools import lru_cache

from batonlog.domain.wording import one_line
from batonlog.formats.planning import vocabulary
from batonlog.formats.planning.front_matter import Value

_IDS = ("id", "key", "slug")
_STATEMENTS = ("decision", "what", "title", "summary", "name", "choice", "chosen", "description", "desc", "text")
_NOTHING = re.compile(
    r"\W*(?:(?:none|n/a|nil|nothing)(?! (?:of|was|in|is|means|values?)\b)\b(?!-\w)|no\W*$|$|"
    rf"{vocabulary.NOTHING}|"
    r"no (?:[\w-]+ ){0,3}(?:deviations?|decisions?|blockers?|concerns?|issues?)\b|"
    r"no (?:(?:remaining|further|more|open) (?:work|tasks)|work (?:remain|left))|"
    r"(?:otherwise,? )?(?:the |core )?(?:plan|all tasks) "
    r"(?:was |were )?(?:executed|followed|completed) (?:exactly )?as\b|"
    r"see (?:the )?\W?(?:key.decisions|front ?matter|above|below)|"
    r"(?:followed|executed) (?:the )?plan (?:exactly|as)\b)",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(
    r"(?<!/)\b(?:except|apart from|aside from|other than|with (?:one|two|a) (?:minor|small)|"
    r"(?:one|two) (?:\w+ )?(?:change|addition|adjustment|deviation|exception)s?(?=:| was| were))\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def plain_key(key: str) -> str:
    """`key-files`, `Key Files` and `keyFiles` are `key_files`."""
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", key.strip()).lower()


def field(value: Value, *names: str) -> Value:
    """The first of the named fields that holds something. A dot reaches into a mapping."""
    if isinstance(value, list):
        value = {key: inner for member in value if isinstance(member, dict) for key, inner in member.items()}
    if not isinstance(value, dict):
        return ""
    fields = {plain_key(key): member for key, member in value.items()}
    for name in names:
        outer, _, inner = name.partition(".")
        found = fields.get(outer, "")
        if found := (field(found, inner) or fields.get(name, "")) if inner else found:
            return found
    return ""


def text_of(value: Value, *names: str) -> str:
    """The first of the named fields that holds text."""
    return next((found.strip() for name in names if isinstance(found := field(value, name), str) and found), "")


def members(value: Value) -> list[Value]:
    """A list's members, a mapping's entries, or a lone value."""
    if isinstance(value, dict):
        return [value] if text_of(value, *_STATEMENTS) else [{key: member} for key, member in value.items()]
    return value if isinstance(value, list) else [value] if value else []


def sentence(value: Value) -> str:
    """Any value on one line. A mapping leads with its statement, and the rest follows under its keys."""
    if isinstance(value, str):
        return one_line(value)
    if isinstance(value, list):
        texts = [text for member in value if (text := sentence(member))]
        return " ".join([*(text if text.endswith(".") else f"{text};" for text in texts[:-1]), *texts[-1:]])
    parts = {key: text for key, member in value.items() if (text := sentence(member))}
    if not parts:
        return "" if len(value) != 1 or plain_key(next(iter(value))) in _STATEMENTS else next(iter(value))
    # Alone, `name: must be unique` is a sentence and not a field.
    statements = _STATEMENTS if len(value) > 1 else ("decision", "what", "summary", "choice", "description")
    lead = next((name for name in statements if name in parts), None)
    if lead is None and len(parts) > 1:
        lead = next((key for key in parts if key in _IDS), None)
    elif lead and " " not in parts[lead] and "choice" in parts and lead != "choice":
        parts[lead] += f": {parts.pop('choice')}"
    rest = [f"{key}: {text}" for key, text in parts.items() if key != lead and not (lead and _is_tag(key, text))]
    return " — ".join(filter(None, [parts[lead] if lead else "", "; ".join(rest)]))


def _is_tag(key: str, text: str) -> bool:
    return key in (*_IDS, "phase") and " " not in text


def sentences(value: Value) -> tuple[str, ...]:
    """One for each member, leaving out bare counts and `None`. Beside others, `Nothing is cached` is a real one."""
    listed = members(value)
    if isinstance(value, dict) and all(isinstance(group, list) for group in value.values()):
        listed = [{key: member} for key, group in value.items() for member in group]
    texts = [text for member in listed if not (text := sentence(member)).isdigit()]
    return distinct(text for text in texts if not says_nothing(text) or (len(texts) > 1 and _is_statement(text)))


def _is_statement(text: str) -> bool:
    return bool(re.match(r"[\w/]+(?: [\w-]+){2}", text))


def says_nothing(text: str) -> bool:
    """Whether the text only says that there is nothing to report, such as `None - plan executed as written`."""
    return bool(_NOTHING.match(text)) and not _EXCEPTION.search(text)


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for text in texts if text.strip()))
