"""The files that a plan or a summary lists."""

import re
from collections.abc import Iterator, Sequence

from batonlog.domain.events import FilesChanged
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
_KEYS = ("key_files.{}", "files.{}", "files_{}", "key_files_{}", "{}_files")
_FILE_SECTION = (
    r"(?:key |new |source |test )?files(?: (?:created|modified|changed|added|deleted|removed|touched)\b|\W*$)|"
    r"(?:created|modified|changed|deleted) files|key-files"
)
_WORK_SECTION = r"what (?:was (?:built|done|changed)|changed)|(?:key )?(?:code )?changes"
_PRODUCT_SECTION = r"(?:key |required )?(?:deliverables|artifacts)|files produced"
_FILE_NAME = re.compile(r".*(?:/|\.[A-Za-z]|file$)|LICEN[CS]E$|README$")


def paths(value: Value) -> tuple[str, ...]:
    """The paths in a field, without their remarks: `a.js (523 lines)` is `a.js`."""
    return distinct(path for text in _path_texts(value) for path in _paths_in(text))


def _path_texts(value: Value) -> Iterator[str]:
    """Paths may stand in groups, under names that are no paths."""
    for member in [value] if text_of(value, "path", "file") and isinstance(value, dict) else members(value):
        groups = [group for group in member.values() if isinstance(group, list)] if isinstance(member, dict) else []
        if named := text_of(member, "path", "file"):
            yield named
        elif groups and not _FILE_NAME.match(sentence(member).partition(":")[0]):
            yield from (text for group in groups for text in _path_texts(group))
        else:
            yield sentence(member)


def files_changed(document: Document) -> FilesChanged:
    """The front matter's lists, and then what only the body names."""
    changes = {}
    for change, words in _CHANGES.items():
        names = (key.format(word) for word in words for key in _KEYS)
        changes[change] = [path for name in names for path in paths(field(document.fields, name))]
        # Indentation is sometimes lost under `key-files`.
        if isinstance(unindented := field(document.fields, change), list):
            changes[change] += paths(unindented)
    key_files = field(document.fields, "key_files", "files")
    unsorted = list(_flat_list(key_files) if isinstance(key_files, list) else _other_groups(key_files))
    for section in document.titled(_FILE_SECTION):
        unsorted += _listed(markdown.blocks(section.lines), _change_in(section.title))
    if not unsorted and not any(changes.values()):
        work = markdown.blocks(document.section(_WORK_SECTION))
        unsorted += _listed([block for block in work if _names_file(block)], None)
        unsorted = unsorted or _mentioned(document)
    # The body often repeats a path of the front matter, shortened or made absolute.
    in_full = {path for listed in changes.values() for path in listed}
    known = {ending for path in in_full for ending in _endings(path)}
    for stated, path in unsorted:
        if path not in known and not (path[0] in "/~" and in_full.intersection(_endings(path))):
            changes.setdefault(stated or "modified", []).append(path)
            known.update(_endings(path))
    return FilesChanged.model_validate({change: distinct(listed) for change, listed in changes.items()})


def _paths_in(text: str) -> list[str]:
    text = re.sub(r"^\*\*([^*/][^*]*)\*\*", r"\1", text.strip().lstrip("✅✓ "))
    if renamed := re.match(r"`?(\S+\.\w+)`? (?:->|→) `?(\S+\.\w+)`?(?: |$)", text):
        return [renamed[1], renamed[2]]
    if quoted := re.match(r"(?:`[^`]+`(?:, | and | \+ )?)+", text):
        names = re.findall(r"`([^`]+)`", quoted[0])
    else:
        text = re.sub(r"^\[([^\]]+)\]\(\S*\)", r"\1", text)
        names = re.split(r" \(|(?<=\w)\((?=[\w ]+\)$)| [-—\u2013#]+ |: | ?\uff08", text, maxsplit=1)[0].split(", ")
    names = [re.sub(r":\d[\d,-]*$|:$", "", name.strip().strip("\"'")) for name in names]
    return [path for name in names if (path := _path(name))]


def _path(name: str) -> str | None:
    """Of several words, either the first or the whole must look like a file's name."""
    if not name or name.isdigit() or re.fullmatch(r"\(.*\)", name) or (says_nothing(name) and "." not in name):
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


def _other_groups(value: Value) -> Iterator[tuple[str | None, str]]:
    """`tests: [a.py]` and `a.py: its purpose` do not say that a file changed, so it is only `touched`."""
    for key, member in value.items() if isinstance(value, dict) else ():
        if _FILE_NAME.match(key):
            yield from ((_remarked(f": {sentence(member)}") or "touched", path) for path in paths(key))
        elif not re.search("read|ref|unchanged|consum|exist|used|verif|review|audit|inspect", key):
            change = "modified" if key in ("renamed", "moved") else _change_in(key) or "touched"
            yield from ((change, path) for path in paths(member) if _FILE_NAME.match(path))


def _remarked(text: str) -> str | None:
    """`a.js (new)` was created, and `a.js - Added a flag` was not."""
    remark = re.search(r"(?i)(?:\(|[-—:] )(new(?= file|\W*$| ?[-—,;:)(])|created|(?:deleted|removed)(?=\)|$))", text)
    return _change_in(remark[1]) if remark else None


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return [path, *("/".join(parts[-length:]) for length in range(1, min(len(parts), 12)))]


def _names_file(block: Block) -> bool:
    if block.cells:
        return block.cells[0][0] in ("file", "path")
    return block.kind == "item" and bool(re.match(r"`[^`\s/][^`\s]*/[^`\s/]+\.\w+`", block.text))


def _mentioned(document: Document) -> list[tuple[str | None, str]]:
    """For a summary with no list of files: what it says it delivered. Unless it says how, a file is only `touched`."""
    found: list[tuple[str | None, str]] = []
    for line in document.section(_WORK_SECTION):
        name, value = markdown.label(markdown.plain(line).lstrip("- "))
        found += [("modified", path) for path in _full_paths(value) if name.lower() in ("file", "files")]
    for section in document.titled(_PRODUCT_SECTION):
        for block in markdown.blocks(section.lines):
            text = block.cells[0][1] if block.cells else block.text
            name, value = markdown.label(text)
            remarks = " ".join(cell for _, cell in block.cells[1:] if len(cell.split()) == 1)
            is_list = bool(name and len(name.split()) <= 2 and "`" not in name)
            change = (_change_in(name) if is_list else _change_in(remarks) or _remarked(text)) or "touched"
            found += [(change, path) for path in _full_paths(value if is_list else text)]
    return found


def _full_paths(text: str) -> list[str]:
    """Those that begin the text. A bare name does not say which folder its file is in."""
    return [path for path in _paths_in(text) if re.fullmatch(r"[^\s/]\S*/\S+\.\w{1,12}", path)]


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
