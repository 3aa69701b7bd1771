"""The files and commits that a plan or a summary lists."""

import re
from collections.abc import Iterator, Sequence

from batonlog.domain.events import Commit, FilesChanged
from batonlog.formats.planning import markdown
from batonlog.formats.planning.document import Document
from batonlog.formats.planning.fields import distinct, field, members, says_nothing, sentence, text_of
from batonlog.formats.planning.front_matter import Value
from batonlog.formats.planning.markdown import Block

_CHANGES = {
    "created": ("created", "added", "new"),
    "modified": ("modified", "changed", "updated"),
    "deleted": ("deleted", "removed"),
}
_FILE_SECTION = (
    r"(?:key |new |source |test )?files(?: (?:created|modified|changed|added|deleted|removed|touched)\b|\W*$)|"
    r"(?:created|modified|changed|deleted) files|key-files"
)
_FILE_NAME = re.compile(r".*(?:/|\.[A-Za-z]|file$)|[A-Z]{6,}$")
_SHA = re.compile(r"(?<![\w#/=-])(?<!\w\.)(?:[0-9a-f]{7,12}|[0-9a-f]{40})(?![\w-]|\.\w)")
_COMMIT_LABEL = re.compile(r"(?:^\W*(?:\w+ ){0,2}|[(|—-] ?)commit(?:s|ted(?: in| as)?| hash)?[\s:*`(]+\w{7}", re.I)
_CONVENTIONAL = re.compile(r"\b[a-z]+\([^()]{1,60}\)!?: [^`|]+")


def paths(value: Value) -> tuple[str, ...]:
    """The paths in a field, without their remarks: `a.js (523 lines)` is `a.js`."""
    texts = (text_of(member, "path", "file") or sentence(member) for member in members(value))
    return distinct(path for text in texts for path in _paths_in(text))


def files_changed(document: Document) -> FilesChanged:
    """The front matter's lists, and then what only the body names."""
    changes = {}
    for change, words in _CHANGES.items():
        names = (name for word in words for name in (f"key_files.{word}", f"files.{word}", f"files_{word}"))
        changes[change] = [path for name in names for path in paths(field(document.fields, name))]
    key_files = field(document.fields, "key_files", "files")
    unsorted = list(_flat_list(key_files)) if isinstance(key_files, list) else []
    for section in document.titled(_FILE_SECTION):
        unsorted += _listed(markdown.blocks(section.lines), _change_in(section.title))
    for rows in (document.section("what was (?:built|done)|changes|deliverables"),):
        unsorted += _listed([block for block in markdown.blocks(rows) if block.cells[:1] and _is_file_row(block)], None)
    known = [path for listed in changes.values() for path in listed]
    for change, path in unsorted:
        if not any(f"/{other}".endswith(f"/{path}") or path.endswith(f"/{other}") for other in known):
            changes[change or "modified"].append(path)
            known.append(path)
    return FilesChanged.model_validate({change: distinct(listed) for change, listed in changes.items()})


def commits(document: Document) -> tuple[Commit, ...]:
    """Those that it lists as its own. A hash in running prose may be anybody's, and is left out."""
    cited = [sentence(member) for member in members(field(document.fields, "commits", "commit", "metrics.commits"))]
    for section in document.titled(r"(?:[\w-]+ ){0,2}commits?\b|tasks? (?:completed|&|and|results)|completed tasks"):
        cited += [block.text for block in markdown.blocks(section.lines) if block.kind == "row"]
        cited += [line for line in section.lines if not line.startswith("|")]
    cited += _in_code(document)
    for block in markdown.blocks([line if line.startswith("|") else "" for line in document.lines]):
        cited += [cell for name, cell in block.cells if "commit" in name]
    cited += [line for line in document.lines if "ommit" in line and _COMMIT_LABEL.search(line)]
    cited += [line for line in document.section("self.?check") if re.search(r"(?i)commit|FOUND", line)]
    found: dict[str, Commit] = {}
    for text in cited:
        for sha in _SHA.findall(text):
            if sha[:7] not in found and _is_hash(sha, text):
                found[sha[:7]] = Commit(sha=sha, message=_message(text))
    return tuple(found.values())


def _in_code(document: Document) -> Iterator[str]:
    """`git log --oneline`, pasted under a heading about commits."""
    is_inside = False
    for line, written in zip(document.lines, document.source, strict=True):
        if line.startswith("#"):
            is_inside = "commit" in line.lower()
        elif is_inside and not line and _SHA.match(written.strip()):
            yield written


def _is_hash(word: str, text: str) -> bool:
    """Some hashes are all digits or all letters. Those count where they are set apart as a hash would be."""
    if not (word.isdigit() or word.isalpha()):
        return True
    return len(word) <= 8 and bool(re.search(rf"(?i)(?:^\W*|[`(]|— |- |: |commits?\W+){word}(?! ?[a-z]+s\b)", text))


def _message(text: str) -> str | None:
    text = markdown.plain(text[:1000])
    if conventional := _CONVENTIONAL.search(text):
        text = conventional[0].partition(" — ")[0]
        text = text.removesuffix(")") if text.count(")") > text.count("(") else text
    parts = _SHA.split(text.replace("`", ""))
    before = re.sub(r"(?i)^\W*(?:\d+\. )?(?:found\W*)?|\(?\b(?:commit(?:s|ted in)?|hash)\W*$", "", parts[0])
    message = before.strip(" -—\u2013:(,") or parts[-1].strip(" -—\u2013:,;")
    message = message[1:-1] if message.startswith("(") and message.endswith(")") else message
    return message.removeprefix("message: ") if " " in message else None


def _paths_in(text: str) -> list[str]:
    text = text.strip().lstrip("✅✓ ")
    if quoted := re.match(r"(?:`[^`]+`(?:, | and | \+ )?)+", text):
        names = re.findall(r"`([^`]+)`", quoted[0])
    else:
        text = re.sub(r"^\[([^\]]+)\]\(\S*\)", r"\1", text)
        names = re.split(r" \(| [-—\u2013#]+ |: | ?\uff08", text, maxsplit=1)[0].split(", ")
    names = [re.sub(r":\d[\d,-]*$|:$", "", name.strip().strip("\"'")) for name in names]
    return [path for name in names if (path := _path(name))]


def _path(name: str) -> str | None:
    """Of several words, either the first or the whole must look like a file's name."""
    if not name or name.isdigit() or name[0] == "(" or (says_nothing(name) and "." not in name):
        return None
    first, *others = name.split()
    if not others or (re.fullmatch(r"\S*/.*\.\w{1,12}", name) and not re.search(r"\.\w+$", first)):
        return name
    if _FILE_NAME.match(first):
        return first
    return name if len(others) < 4 and re.search(r"/.*\.\w{1,12}$", name) else None


def _change_in(text: str) -> str | None:
    """The change that a title or a remark names, if it names just one."""
    words = set(re.findall(r"[a-z]+", text.lower()))
    named = [change for change, names in _CHANGES.items() if words & {*names, change[:-1]}]
    return named[0] if len(named) == 1 else None


def _flat_list(value: Value) -> Iterator[tuple[str | None, str]]:
    for member in members(value):
        if isinstance(member, dict) and len(member) == 1 and next(iter(member)) in _CHANGES:
            yield from ((change, path) for change, listed in member.items() for path in paths(listed))
        else:
            yield from ((_remarked(sentence(member)), path) for path in paths([member]))


def _remarked(text: str) -> str | None:
    """`a.js (new)` was created, and `a.js - Added a flag` was not."""
    remark = re.search(r"(?i)(?:\(|[-—:] )(new(?= file|\W*$| ?[-—,;:)(])|created|(?:deleted|removed)(?=\)|$))", text)
    return _change_in(remark[1]) if remark else None


def _is_file_row(block: Block) -> bool:
    return block.cells[0][0] in ("file", "path")


def _listed(blocks: Sequence[Block], change: str | None) -> Iterator[tuple[str | None, str]]:
    for block in blocks:
        name, value = markdown.label(block.text)
        is_labelled = bool(name and len(name.split()) <= 2 and _change_in(name))
        if block.kind == "row":
            text = next((cell for column, cell in block.cells if re.match("file|path", column)), block.cells[0][1])
            stated = _remarked(block.text) or change
        elif is_labelled and value:
            yield from ((_change_in(name), path) for path in re.findall(r"`([^`\s]*[./][^`\s]*)`", value)[:1])
            continue
        elif block.kind == "item" or (block.text.startswith("`") and block.kind != "paragraph"):
            text, stated = block.text, _remarked(block.text) or change
        else:
            change = (_change_in(block.text) or change) if len(block.text) < 40 else change
            continue
        yield from ((stated, path) for path in _paths_in(text) if _FILE_NAME.match(path))
