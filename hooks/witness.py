"""Posting to the inbox what an agent did. This runs on every tool call, on the standard library alone."""

import os
import re
import time
from functools import cached_property

from batonlog.domain.agents import Agent
from batonlog.domain.errors import BadInput
from batonlog.domain.tool_calls import Ending, FileEdit
from batonlog.hooks.inbox import post
from batonlog.hooks.payload import Payload
from batonlog.project.locating import INBOX, Location, locate, name_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from batonlog.hooks.marks import Marks

_PLANNING_NAME = (
    r"HANDOFF\.json|(?:.+-)?(?:PLAN|SUMMARY|VERIFICATION|UAT)\.md"
    r"|(?:\d[\d.]*-)?(?:PLAN|SUMMARY)-(?:\d{1,3}|[A-Z])(?:-[a-z][a-z\d-]*)?\.md"
)
_OVERVIEW = r"(?:milestones/(?:[^/]+/)?)?(?:v\d[^/]*-)?(?:ROADMAP|REQUIREMENTS|MILESTONE-AUDIT)\.md|STATE\.md"
_TASK_LIST = r"(?:.*/)?(?:specs|openspec/changes)/.+/tasks\.md"
_LONGEST_TEXT = 20_000
_OUTPUT_TAIL = 2000
_USUAL_COMMAND_MS = 120_000
_HOOK_DELAY_SECONDS = 5


class Witness:
    """Sees one agent of one session. Each method raises OSError if the inbox cannot be written."""

    def __init__(self, location: Location, client: Agent, event: Payload) -> None:
        self._location, self.session = location, event.text("session_id") or "unknown"
        self.folder = event.text("cwd") or os.getcwd()
        self._who = {
            "client": client.name,
            "session": self.session,
            "agent": event.text("agent_id"),
            "agent_type": event.text("agent_type"),
            "call": event.text("tool_use_id"),
        }

    @cached_property
    def marks(self) -> "Marks":
        from batonlog.hooks.marks import Marks

        return Marks(self._location.folder, self.session)

    def tell(self, kind: str, text: str | None = None) -> None:
        """Post a message that holds a text at most. `Message.kind` lists the kinds."""
        if text and len(text := masked(text)) > _LONGEST_TEXT:  # Masked first, since half a secret is not recognised.
            text = f"{text[:_LONGEST_TEXT]}…"
        self._post(kind, text=text, **({"unread": self.marks.all_unread()} if kind in ("stopped", "ended") else {}))

    def claimed(self, text: str | None) -> list[dict[str, str]]:
        """Post the claims in an agent's last words, and nothing else of them."""
        from batonlog.domain.claim_sentences import claims_in

        claims = claims_in(text or "")
        if claims:
            self._post("claimed", claims=[each | {"unread_at": self.marks.unread_at(each["gate"])} for each in claims])
        return claims

    def edited(self, edit: FileEdit) -> None:
        path = os.path.join(self.folder, edit.path)
        name = self._name_of(path)
        self._post("edited", edit=edit.fields(name))
        self._keep_version(path, name)

    def ran(self, line: str, ending: Ending | None, duration_ms: float | None, *, powershell: bool = False) -> None:
        """Only tests and linters with a result are kept. `ending` is None if the command was not seen to end."""
        from batonlog.hooks.shell_calls import command_seen

        command, unread = command_seen(line, ending, duration_ms, powershell=powershell)
        if command and ending:
            tail = None if ending.cut else masked(ending.output)[-_OUTPUT_TAIL:] or None
            self._post("ran", command=command | {"output_tail": tail})
        if unread:
            self.marks.note_unread(unread)
        self._keep_files_written_by(line, duration_ms)

    def _keep_files_written_by(self, line: str, duration_ms: float | None) -> None:
        """The checkpoints and planning files that a command names, and that changed while it ran."""
        if ".json" not in line and ".md" not in line:
            return
        began = time.time() - (_USUAL_COMMAND_MS if duration_ms is None else duration_ms) / 1000 - _HOOK_DELAY_SECONDS
        for word in dict.fromkeys(re.split(r"""[\s"'<>|;&()=]+""", line)):
            path = os.path.join(self.folder, word)
            if word.endswith((".json", ".md")) and os.path.isfile(path) and os.path.getmtime(path) >= began:
                self._keep_version(path, self._name_of(path))

    def _name_of(self, path: str) -> str:
        """A subagent may have a worktree of its own, which can be gone by the time that the inbox is read."""
        here, there = self._location, locate(start=os.path.dirname(path))
        own_tree = [there.worktree] if there.root == here.root else []
        return name_in(path, *own_tree, here.worktree, here.root)

    def _keep_version(self, path: str, name: str) -> None:
        if not (is_importable(name) and os.path.isfile(path)):
            return
        from batonlog.domain import limits

        with open(path, "rb") as file:
            data = file.read(limits.DOCUMENT_BYTES + 1)
        if len(data) > limits.DOCUMENT_BYTES:
            raise BadInput(f"is over the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB", place=name)
        content = data.decode("latin-1")  # JSON holds no bytes, so each is sent as the character of its number.
        # A secret with NULs between its letters, as in UTF-16, cannot be masked here. Such a file is only named.
        hides_secret = "\0" in content and masked(letters := content.replace("\0", "")) != letters
        self._post("wrote", version={"path": name, "content": None if hides_secret else content, "encoding": "latin-1"})

    def _post(self, kind: str, **fields: object) -> None:
        post(os.path.join(self._location.folder, INBOX), {"kind": kind, **self._who, **fields})


def masked(text: str) -> str:
    """Most shell commands leave no message, so the rules of masking load late."""
    from batonlog.domain.secrets import mask

    return mask(text)[0]


def is_importable(name: str) -> bool:
    """Whether a file of the project is one that `import` reads, as far as its name can tell.

    The importer's own rules are too slow to load here, so a test holds the two together.
    """
    *folders, file = name.split("/")
    if os.path.isabs(name):
        return False
    if file == ".continue-here.md" or (file == "tasks.md" and re.fullmatch(_TASK_LIST, name)):
        return True
    if ".planning" in folders:
        inside = re.sub(r"^workstreams/[^/]+/", "", f"/{name}".rpartition("/.planning/")[2])
        is_aside = re.search(r"(?<!phases/)(?<!quick/)(?<![^/])(?:research|codebase)/", inside)
        return not is_aside and bool(re.fullmatch(_PLANNING_NAME, file) or re.fullmatch(_OVERVIEW, inside))
    is_checkpoint = file.lower().endswith(".json") and "checkpoint" in file.lower() and "corrupted-backup" not in file
    return is_checkpoint and not {".qa", "progress"}.isdisjoint(folders)
