"""The commits that a summary cites."""

import re
from collections.abc import Iterator

from batonlog.domain.events import Commit
from batonlog.formats.planning import markdown_parts
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import field, members, sentence
from batonlog.formats.planning.markdown_parts import Block

_SHA = re.compile(r"(?<![\w#/=-])(?<!\w\.)(?!ed25519\b)(?:[0-9a-f]{7,12}|[0-9a-f]{40})(?![\w-]|\.\w)")
_COMMIT_LABEL = re.compile(r"(?:^\W*(?:\w+ ){0,2}|[(|—-] ?)commit(?:s|ted(?: in| as)?| hash)?[\s:*`(]+\w{7}", re.I)
_LISTED_COMMIT = re.compile(r"\s*(?:[-*]|\d+\.) (?:\[x\] )?\W{0,4}[0-9a-f]{7,12}[`*]*(?::| [-—]+| \w+\()")
_TASK_COMMIT = re.compile(r"[\W\d]{0,12}Tasks? \d.*(?:`[0-9a-f]{7,12}`|\([0-9a-f]{7,12}\))")
_SOMEBODY_ELSES = re.compile(r"\W*(?:base(?: commit)?|parent|upstream|issue|note)\W{0,2}:", re.IGNORECASE)
_CONVENTIONAL = re.compile(r"\b[a-z]+\([^()]{1,60}\)!?: [^`|]+")


def cited_in(document: PlanningDocument) -> tuple[Commit, ...]:
    """The commits that it lists as its own. A hash in running prose may be anybody's, and is left out."""
    cited = [sentence(member) for member in members(field(document.fields, "commits", "commit", "metrics.commits"))]
    for section in document.titled(r"(?:[\w-]+ ){0,2}commits?\b|tasks? (?:completed|&|and|results)|completed tasks"):
        cited += [_cited_in_row(block) for block in markdown_parts.blocks(section.lines) if block.cells]
        cited += [line for line in section.lines if not line.startswith("|")]
    cited += _in_code(document)
    cited += [_cited_in_row(row) for row in document.rows if any(name.startswith("commit") for name, _ in row.cells)]
    cited += _labelled_commits(document)
    cited += [line for line in document.lines if _LISTED_COMMIT.match(line) or _TASK_COMMIT.match(line)]
    cited += [line for line in document.section("self.?check") if re.search(r"(?i)commit|FOUND", line)]
    found: dict[str, Commit] = {}
    for text in cited:
        if _SOMEBODY_ELSES.match(text):
            continue
        for sha in _SHA.findall(text):
            if sha[:7] not in found and _is_hash(sha, text):
                found[sha[:7]] = Commit(sha=sha, message=_message(text))
    return tuple(found.values())


def _cited_in_row(row: Block) -> str:
    """The row as a line: its words, then its hashes."""
    hashes = [cell for name, cell in row.cells if re.search("commit|hash|sha", name) and _SHA.search(cell)]
    columns = ("message", "description", "name", "task", "commit")
    words = (cell for column in columns for name, cell in row.cells if column in name and cell not in hashes)
    return " — ".join([next((cell for cell in words if " " in cell), ""), *hashes]) if hashes else row.text


def _labelled_commits(document: PlanningDocument) -> Iterator[str]:
    """A bare `Commit:` line under a task's heading is described by that heading."""
    task = ""
    for line in document.lines:
        if heading := markdown_parts.HEADING.match(line):
            task = heading[2] if heading[2].startswith("Task") else ""
        if "ommit" in line and _COMMIT_LABEL.search(line):
            yield line if _message(line) else f"{task} — {line}"


def _in_code(document: PlanningDocument) -> Iterator[str]:
    """`git log --oneline`, pasted under a heading about commits or the self-check."""
    is_inside = False
    for line, written in zip(document.lines, document.source, strict=True):
        if line.startswith("#"):
            is_inside = bool(re.search("(?i)commit|self.?check", line))
        elif is_inside and not line and _SHA.match(re.sub(r"^\W*(?:FOUND\W+)?", "", written)):
            yield written


def _is_hash(word: str, text: str) -> bool:
    """Some hashes are all digits or all letters. Those count where they are set apart as a hash would be."""
    if not (word.isdigit() or word.isalpha()):
        return True
    return len(word) <= 8 and bool(re.search(rf"(?i)(?:^\W*|[`(]|— |- |: |commits?\W+){word}(?! ?[a-z]+s\b)", text))


def _message(text: str) -> str | None:
    text = markdown_parts.plain(text[:1000])
    if conventional := _CONVENTIONAL.search(text):
        text = conventional[0].partition(" — ")[0]
        text = text.removesuffix(")") if text.count(")") > text.count("(") else text
    parts = _SHA.split(text.replace("`", ""))
    before = re.sub(r"(?i)^\W*(?:\d+\. )?(?:found\W*)?|\(?\b(?:commit(?:s|ted in)?|hash)\W*$", "", parts[0])
    message = before.strip(" -—\u2013:(,") or parts[-1].partition("|")[0].strip(" -—\u2013:,;")
    message = re.sub(r"^\(\w+\) [-—] ", "", message)
    message = message[1:-1] if message.startswith("(") and message.endswith(")") else message
    return message.removeprefix("message: ") if " " in message else None
