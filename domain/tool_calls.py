"""What agents' tools say they did, where a hook and a transcript say it alike. Hooks import this module."""

import re
from itertools import starmap, zip_longest
from operator import eq

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

CLAUDE_EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
CLAUDE_SHELL_TOOLS = ("Bash", "PowerShell")
LONG_ID = 20
"""An id of this length is random. A local model numbers its calls, and starts again in each session."""
_HASH_COMMENTS = (".py", ".pyi", ".rb", ".ex", ".exs", ".sh")
_PATCHED_FILE = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n(?:\*\*\* Move to: (.+)\n)?"
_PATCH_CHANGES = {"Add": "created", "Update": "modified", "Delete": "deleted"}
_GEMINI_FIELDS = ("Error", "Exit Code", "Signal", "Background PIDs", "Process Group PGID")


class Ending:
    """How a shell command ended, as far as the agent's tool says."""

    def __init__(
        self, exit_status: int | None, output: str, *, failed: bool = False, timed_out: bool = False, cut: bool = False
    ) -> None:
        """`failed` is for a failure that states no status, and `cut` for an output that lacks its end."""
        self.exit_status, self.output, self.failed = exit_status, output, failed
        self.timed_out, self.cut = timed_out, cut


class FileEdit:
    def __init__(self, path: str, change: str = "modified", *, only_comments: bool = False) -> None:
        """`change` is created, modified or deleted."""
        self.path, self.change, self.only_comments = path, change, only_comments

    def fields(self, name: str) -> dict[str, object]:
        """The `edit` of a message, for the file's name in the project."""
        flags = {"created": self.change == "created", "deleted": self.change == "deleted"}
        return {"path": name, **flags, "only_comments": self.only_comments}


def text_in(content: object) -> str:
    """A message's content is a text, or a list of parts of which some are."""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) and not part.get("thought") else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def replacement(path: str, old: object, new: object) -> FileEdit:
    """The edit that puts one text of a file in the place of another."""
    if not (isinstance(old, str) and isinstance(new, str)) or old == new:
        return FileEdit(path)
    return FileEdit(path, only_comments=all(starmap(eq, zip_longest(_code_of(path, old), _code_of(path, new)))))


def diffed(path: str, diff: str) -> FileEdit:
    lines = diff.split("\n")
    old, new = ("\n".join(line[1:] for line in lines if line[:1] in (" ", sign)) for sign in "-+")
    return replacement(path, old, new)


def patched(patch: str) -> list[FileEdit]:
    """The files of a patch in the form of Codex's `apply_patch`."""
    parts = re.split(_PATCHED_FILE, patch.replace("\r\n", "\n") + "\n")
    edits = []
    for verb, path, moved_to, diff in zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4], strict=True):
        if moved_to:
            edits += [FileEdit(path.strip(), "deleted"), FileEdit(moved_to.strip(), "created")]
        else:
            edits.append(
                diffed(path.strip(), diff) if verb == "Update" else FileEdit(path.strip(), _PATCH_CHANGES[verb])
            )
    return edits


def gemini_ending(text: str) -> Ending | None:
    """Gemini CLI puts fields after the output, and states the exit status only if it is not 0. None if it runs on."""
    lines = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>").rstrip().split("\n")
    fields: dict[str, str] = {}
    # Each field comes once and in order, so a line of the output that looks like one stays in the output.
    for name in reversed(_GEMINI_FIELDS):
        if lines[1:] and lines[-1].startswith(f"{name}: "):
            fields[name] = lines.pop().partition(": ")[2]
    before, found, output = "\n".join(["", *lines]).partition("\nOutput: ")
    if before.startswith("\nOutput too large") and not found:
        output = before
    elif not found or (before and not before.startswith(("\nCommand: ", "\nOutput too large"))):
        return None
    stated = {name: value for name, value in fields.items() if value != "(none)"}
    status = stated.get("Exit Code", "0")
    has_ended = status.isdecimal() and len(status) < 10 and stated.get("Signal", "0") == "0" and "Error" not in stated
    return Ending(int(status), output.removeprefix("(empty)")) if has_ended else None


def gemini_edit(path: str, old: object, new: object, response: str) -> FileEdit:
    is_new = response.startswith(("Successfully created", "Created new file"))
    return FileEdit(path, "created") if is_new else replacement(path, old, new)


def _code_of(path: str, text: str) -> "Iterator[str]":
    """Its lines, without comments. A mark after an open quote is part of a string."""
    comment = r"(?:^|\s)#.*" if path.endswith(_HASH_COMMENTS) else r"(?:^|\s)//.*|^\s*(?:/\*|\*(?: |/|$)).*"
    for line in text.split("\n"):
        found = re.search(comment, line) if "/" in line or "#" in line or "*" in line else None
        is_comment = found and not any(line.count(quote, 0, found.start()) % 2 for quote in "\"'`")
        if code := (line[: found.start()] if found and is_comment else line).rstrip():
            yield code
