"""Functions that stand in for work that was not done.

A stub must say that it is one. An empty function alone may be a hook, a default or an interface.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from batonlog.domain.pieces import Piece
from batonlog.formats.code.languages import Language
from batonlog.formats.code.syntax import Source, field_text, find, line_of, named, short, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_NOT_DONE = r"not (?:yet )?implemented|unimplemented|implement me|\btodo\b|\bstub\b"
_GIVES_UP = re.compile(
    r"raise NotImplementedError|(?:=> *)?throw new \w*NotImplemented|(?:todo|unimplemented)!"
    rf"|(?:raise|throw|panic|return\b.*(?:errors\.New|Errorf))\b.*(?i:{_NOT_DONE})",
    re.S,
)
_ADMITS = re.compile(r"\b(?:TODO|FIXME)\b|(?i:^\W*(?:stub|placeholder|not (?:yet )?implemented|hard-?coded for now)\b)")
_CONSTANT = r"""(?:[\d.-]+|"[^"]*"|'[^']*'|(?i:true|false|none|null|nil|undefined)|\[\]|\{\}|Ok\(\(\)\))"""
_DOES_NOTHING = re.compile(rf"(?:pass|\.\.\.|(?:return)?\s*(?:{_CONSTANT}(?:,\s*{_CONSTANT})*)?);?")
_ON_PURPOSE = re.compile(r"(?i)subclass|overrid|abstract|(?:not |un)support|\bmust\b|\buse\b|overload|dispatch")
_ABSTRACT = re.compile(
    r"\b(?:ABC|ABCMeta|Protocol|abstract)\b|Base|Abstract|Interface|Mixin|Mock|Fake|Stub|Unimplemented"
)
_SAMPLES = re.compile(r"(?i)(?:^|/)(?:examples?|templates?|docs?|samples?|\w*mocks?|fakes?|stubs?|testutils?)[/._]")
_WORTH_A_LOOK = re.compile(rf"(?i){_NOT_DONE}|NotImplemented|fixme|placeholder|hard-?coded")


def may_hold_stub(text: str) -> bool:
    return _WORTH_A_LOOK.search(text) is not None


def stubs_in(path: str, source: Source, language: Language) -> Iterator[Piece]:
    if _SAMPLES.search(path) or not may_hold_stub(source.text):
        return
    for function in find(source.root, language.functions):
        name = field_text(function, "name") or field_text(function.parent() or function, "name")
        owner = next((each for each in function.ancestors() if each.kind() in language.types), None)
        if name and (sign := _sign(source, function)) and not _is_abstract(source, language, function, owner, sign):
            names = [field_text(owner, "name"), name] if owner else [name]
            yield Piece(path=path, kind="stub", name=".".join(names), line=line_of(sign), mark=short(sign.text()))


def _sign(source: Source, function: "SgNode") -> "SgNode | None":
    """The statement that gives up, or the comment that admits to a body that does nothing."""
    if (body := function.field("body")) is None:
        return None
    statements = source.statements(body)
    codes = [source.code(statement).strip() for statement in statements]
    # After a branch that returns, giving up is how a function rejects the cases that it is not for.
    if codes and _GIVES_UP.match(codes[-1]) and not any(re.search(r"\breturn\b", code) for code in codes[:-1]):
        return statements[-1]
    if not all(map(_DOES_NOTHING.fullmatch, codes)):
        return None
    (start, end), last_line = span(function), function.range().end.line + 1
    inside = (
        each
        for each in source.comments
        if start < span(each)[0] and (span(each)[0] < end or line_of(each) == last_line)
    )
    return next((comment for comment in inside if _ADMITS.search(comment.text())), None)


def _is_abstract(
    source: Source, language: Language, function: "SgNode", owner: "SgNode | None", sign: "SgNode"
) -> bool:
    decorators = [each.text() for each in named(function.parent()) if each.kind() == "decorator"]
    if _ON_PURPOSE.search(" ".join(decorators)) or ("comment" not in sign.kind() and _ON_PURPOSE.search(sign.text())):
        return True
    if owner is None:
        return bool(_ABSTRACT.search(field_text(function, "receiver")))
    name, bases = field_text(owner, "name"), field_text(owner, "superclasses")
    headings = (each.text().partition("\n")[0] for each in find(source.root, language.types))
    has_subclass = any(re.search(rf"(?:[(,:]|extends)\s*{re.escape(name)}\b", heading) for heading in headings)
    return has_subclass or bool(_ABSTRACT.search(name) or re.search(r"\b(?:ABC|ABCMeta|Protocol)\b", bases))
