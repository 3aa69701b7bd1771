"""The files that a summary says were created, modified or deleted."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from batonlog.domain.events import FilesChanged
from batonlog.formats.planning import cited_paths, markdown_parts
from batonlog.formats.planning.document import PlanningDocument
from batonlog.formats.planning.field_shapes import distinct, field, members, sentence
from batonlog.formats.planning.front_matter import Value
from batonlog.formats.planning.markdown_parts import Block

_CHANGES = {
    "created": ("created", "added", "new"),
    "modified": ("modified", "changed", "updated"),
    "deleted": ("deleted", "removed"),
}
_KEYS = ("key_files.{}", "files.{}", "files_{}", "key_files_{}", "{}_files")
_FILE_SECTION = (
    r"(?:key |new |source |test )?files(?: (?:created|modified|changed|added|deleted|removed|touched)\b|\W*$)|"
    r"(?:created|modified|changed|deleted) files|key-files"
)
_WORK_SECTION = r"what (?:was (?:built|done|changed)|changed)|(?:key )?(?:code )?changes"
_PRODUCT_SECTION = r"(?:key |required )?(?:deliverables|artifacts)|files produced"
_LEFT_ALONE = re.compile(
    r"\b(?:not (?:\w+ )?(?:modified|changed|touched|created)|un(?:modified|changed|touched))", re.I
)


class _Mention(NamedTuple):
    path: str
    change: str | None
    """None in a list of changed files that does not say how."""


def files_changed(document: PlanningDocument) -> FilesChanged:
    """The front matter's lists by kind of change, and then the files that are named only elsewhere."""
    changes = {change: _field_of(change, document) for change in _CHANGES}
    in_full = {path for listed in changes.values() for path in listed}
    named = [*_key_files(document), *_in_sections(_FILE_SECTION, document)]
    if not named and not in_full:
        work = [block for block in markdown_parts.blocks(document.section(_WORK_SECTION)) if _names_file(block)]
        named = list(_listed(work, None)) or list(_delivered(document))
    # The body often repeats a path of the front matter, shortened or made absolute.
    known = {ending for path in in_full for ending in cited_paths.endings(path)}
    for path, change in named:
        if path not in known and not (path[0] in "/~" and in_full.intersection(cited_paths.endings(path))):
            changes.setdefault(change or "modified", []).append(path)
            known.update(cited_paths.endings(path))
    return FilesChanged.model_validate({change: distinct(listed) for change, listed in changes.items()})


def listed_under(title: str, document: PlanningDocument) -> list[str]:
    """The files in the lists, tables and code blocks of the sections that match `title`."""
    return [named.path for named in _in_sections(title, document)]


def _in_sections(title: str, document: PlanningDocument) -> Iterator[_Mention]:
    for section in document.with_code(_as_item).titled(title):
        yield from _listed(markdown_parts.blocks(section.lines), _change_in(section.title))


def _as_item(code: str) -> str:
    """A line of code that is a path with at most a remark. One that is indented is part of a drawn tree."""
    return f"- {code}" if re.match(r"[\w.@-]+/[^\s*]*\.\w+(?:\s*$|\s+[(#—-])", code) else ""


def _field_of(change: str, document: PlanningDocument) -> list[str]:
    lists = [field(document.fields, key.format(word)) for word in _CHANGES[change] for key in _KEYS]
    # Indentation is sometimes lost under `key-files`.
    if isinstance(unindented := field(document.fields, change), list):
        lists.append(unindented)
    return [
        path
        for listed in lists
        for path in cited_paths.in_field(listed)
        if not _change_in(path) or cited_paths.is_file_name(path)
    ]


def _key_files(document: PlanningDocument) -> Iterator[_Mention]:
    """`key-files` as a flat list, or in groups of its own."""
    value = field(document.fields, "key_files", "files")
    for member in members(value) if isinstance(value, list) else ():
        if isinstance(member, dict) and len(member) == 1 and (change := next(iter(member))) in _CHANGES:
            yield from _each(cited_paths.in_field(member[change]), change)
        else:
            yield from _each(cited_paths.in_field([member]), _remarked(sentence(member)))
    for key, group in value.items() if isinstance(value, dict) else ():
        yield from _group(key, group)


def _group(key: str, value: Value) -> list[_Mention]:
    """`tests: [a.py]` and `a.py: its purpose` do not say that a file changed, so it is only `touched`."""
    if cited_paths.is_file_name(key):
        return _each(cited_paths.in_field(key), _remarked(f": {sentence(value)}") or "touched")
    if re.search("read|ref|unchanged|consum|exist|used|verif|review|audit|inspect", key):
        return []
    change = "modified" if key in ("renamed", "moved", "fixed") else _change_in(key) or "touched"
    return _each(filter(cited_paths.is_file_name, cited_paths.in_field(value)), change)


def _listed(blocks: Sequence[Block], change: str | None) -> Iterator[_Mention]:
    """A short line between lists, such as `Created:`, speaks for the list below it."""
    is_left_alone = False
    for block in blocks:
        if block.kind == "row":
            named = _in_row(block)
        elif not (named := _under_label(block.text)):
            if block.kind == "item" or (block.text.startswith("`") and block.kind != "paragraph"):
                named = _each(cited_paths.leading(block.text), _remarked(block.text))
            elif len(block.text) < 40:
                change, is_left_alone = _change_in(block.text) or change, bool(_LEFT_ALONE.search(block.text))
        if not is_left_alone:
            yield from (_Mention(path, own or change) for path, own in named if cited_paths.is_file_name(path))


def _in_row(row: Block) -> list[_Mention]:
    text = next((cell for column, cell in row.cells if re.match("file|path", column)), row.cells[0][1])
    words = [cell for _, cell in row.cells if cell != text and len(cell.split()) <= 2]
    if any(map(_LEFT_ALONE.search, words)):
        return []
    change = next(filter(None, map(_change_in, words)), None) or _remarked(row.text)
    return _each(cited_paths.leading(text), change)


def _under_label(text: str) -> list[_Mention]:
    """The files after a label, such as `Created:` or `Server:`."""
    name, value = markdown_parts.label(text)
    if not value or len(name.split()) > 2 or cited_paths.is_file_name(name) or _LEFT_ALONE.search(name):
        return []
    change = _change_in(name)
    if value.startswith("`"):
        found = cited_paths.leading(value) if change or not text.startswith("Note") else []
    else:
        found = (re.findall(r"`([^`\s]*[./][^`\s]*)`", value)[:1] or _full_paths(value)) if change else []
    return _each(found, change)


def _names_file(block: Block) -> bool:
    if block.cells:
        return block.cells[0][0] in ("file", "path")
    return block.kind == "item" and bool(re.match(r"`[^`\s/][^`\s]*/[^`\s/]+\.\w+`", block.text))


def _delivered(document: PlanningDocument) -> Iterator[_Mention]:
    """For a summary with no list of files. Unless it says how a deliverable changed, that is only `touched`."""
    for line in document.section(_WORK_SECTION):
        name, value = markdown_parts.label(markdown_parts.plain(line).lstrip("- "))
        yield from (_Mention(path, "modified") for path in _full_paths(value) if name in ("file", "files"))
    for section in document.titled(_PRODUCT_SECTION):
        for block in markdown_parts.blocks(section.lines):
            text = block.cells[0][1] if block.cells else block.text
            name, value = markdown_parts.label(text)
            remarks = " ".join(cell for _, cell in block.cells[1:] if len(cell.split()) == 1)
            is_list = bool(name and len(name.split()) <= 2)
            change = (_change_in(name) if is_list else _change_in(remarks) or _remarked(text)) or "touched"
            yield from _each(_full_paths(value if is_list else text), change)


def _each(found: Iterable[str], change: str | None) -> list[_Mention]:
    return [_Mention(path, change) for path in found]


def _full_paths(text: str) -> list[str]:
    """Those that begin the text. A bare name does not say which folder its file is in."""
    return [path for path in cited_paths.leading(text) if re.fullmatch(r"[^\s/]\S*/\S+\.\w{1,12}", path)]


def _change_in(text: str) -> str | None:
    """The change that a title or a remark names, if it names just one."""
    words = set(re.findall(r"[a-z]+", text.lower()))
    named = [change for change, names in _CHANGES.items() if words & {*names, change[:-1]}]
    return named[0] if len(named) == 1 else None


def _remarked(text: str) -> str | None:
    """`a.js (new)` was created, and `a.js - Added a flag` was not."""
    remark = re.search(r"(?i)(?:\(|[-—:] )(new(?= file|\W*$| ?[-—,;:)(])|created|(?:deleted|removed)(?=\)|$))", text)
    return _change_in(remark[1]) if remark else None
