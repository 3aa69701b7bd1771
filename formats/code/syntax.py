"""One parsed source file, and the hashes of its parts. This is the only module that loads the parser."""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from batonlog.domain.pieces import LINE_HASH_LENGTH

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_TOKEN = re.compile(r"""\"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+|[^\s,;()]""")
"""Without the commas, semicolons and brackets that formatters add and take away."""
_LONGEST_LINE = 120


class Source:
    def __init__(self, text: str, grammar: str, comment_kinds: Iterable[str]) -> None:
        from ast_grep_py import SgRoot

        self.root = SgRoot(text, grammar).root()
        self.text = text
        self.comments = find(self.root, comment_kinds)
        if grammar == "python":
            statements = (string.parent() for string in find(self.root, ["string"]))
            self.comments += [each for each in statements if each and each.kind() == "expression_statement"]
        self._code = _blanked(text, 0, self.comments)

    def code(self, node: "SgNode", without: Iterable["SgNode"] = ()) -> str:
        """Its text, with spaces in place of comments."""
        start, end = span(node)
        return _blanked(self._code[start:end], start, without)

    def statements(self, block: "SgNode | None") -> list["SgNode"]:
        """Without comments. A body that is one expression is its own statement."""
        if block is None or "block" not in block.kind():
            return [block] if block else []
        children = (child.named_children() if child.kind() == "statement_list" else [child] for child in named(block))
        return [statement for each in children for statement in each if self.code(statement).strip()]


def find(node: "SgNode", kinds: Iterable[str]) -> list["SgNode"]:
    rules: list[Any] = [{"kind": kind} for kind in kinds]
    return node.find_all(any=rules) if rules else []


def named(node: "SgNode | None") -> list["SgNode"]:
    return [child for child in node.named_children() if "comment" not in child.kind()] if node else []


def field_text(node: "SgNode", name: str) -> str:
    return child.text() if (child := node.field(name)) else ""


def between(node: "SgNode", outer: "SgNode") -> Iterator["SgNode"]:
    """The ancestors of a node that are inside `outer`, innermost first."""
    limit = span(outer)
    for ancestor in node.ancestors():
        if span(ancestor) == limit:
            return
        yield ancestor


def span(node: "SgNode") -> tuple[int, int]:
    extent = node.range()
    return extent.start.index, extent.end.index


def line_of(node: "SgNode") -> int:
    return node.range().start.line + 1


def tokens(code: str) -> list[str]:
    """The same for code that differs only in its layout and its quotes."""
    return [f'"{token[1:-1]}"' if token[0] == "'" and len(token) > 1 else token for token in _TOKEN.findall(code)]


def digest(words: Iterable[str]) -> str:
    return sha256(" ".join(words).encode()).hexdigest()[:16]


def hashed(code: str) -> dict[str, Any]:
    """The fields of a piece that stand for its code. The excerpt has every line, until a comparison shortens it."""
    lines = [(words, line) for line in code.split("\n") if (words := tokens(line))]
    telling = [(digest(words)[:LINE_HASH_LENGTH], short(line)) for words, line in lines if re.search(r"\w", line)]
    return {
        "digest": digest(word for words, _ in lines for word in words),
        "line_hashes": "".join(line for line, _ in telling),
        "excerpt": dict(telling),
    }


def short(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 1] + "…"


def _blanked(text: str, offset: int, nodes: Iterable["SgNode"]) -> str:
    parts, at = [], 0
    for start, end in sorted((start - offset, end - offset) for start, end in map(span, nodes)):
        if end > at and start < len(text):
            start = max(start, at)
            parts += [text[at:start], re.sub(r"[^\n]", " ", text[start:end])]
            at = end
    return "".join(parts) + text[at:]
