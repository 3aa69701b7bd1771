"""Telling the inbox what an agent did. This runs on every tool call, on the standard library alone."""

import os
import re
import time

from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.domain.secrets import mask
from batonlog.hooks.inbox import post
from batonlog.project.locating import INBOX, Location, locate, name_in

_PLANNING_NAME = (
    r"HANDOFF\.json|(?:.+-)?(?:PLAN|SUMMARY|VERIFICATION)\.md"
    r"|(?:\d[\d.]*-)?(?:PLAN|SUMMARY)-(?:\d{1,3}|[A-Z])(?:-[a-z][a-z\d-]*)?\.md"
)
_LONGEST_TEXT = 20_000
_OUTPUT_TAIL = 2000
_USUAL_COMMAND_MS = 120_000
_HOOK_DELAY_SECONDS = 5


class Ending:
    """How a shell command ended, as far as the agent's tool says."""

    def __init__(
        self, exit_status: int | None, output: str, *, failed: bool = False, timed_out: bool = False, cut: bool = False
    ) -> None:
        """`failed` is for a failure that states no status, and `cut` for an output that lacks its end."""
        self.exit_status, self.output, self.failed = exit_status, output, failed
        self.timed_out, self.cut = timed_out, cut


class Witness:
    """Sees one agent of one session. Each method raises OSError if the inbox cannot be written."""

    def __init__(
        self, location: Location, session: str, agent: str | None, agent_type: str | None, call: str | None
    ) -> None:
        self._location = location
        self._who = {"session": session, "agent": agent, "agent_type": agent_type, "call": call}

    def tell(self, kind: str, text: str | None = None) -> None:
        """Post a message that holds a text at most. `Message.kind` lists the kinds."""
        if text and len(text := mask(text)[0]) > _LONGEST_TEXT:  # Masked first, since half a secret is not recognised.
            text = f"{text[:_LONGEST_TEXT]}…"
        self._post(kind, text=text)

    def edited(self, path: str, *, created: bool) -> None:
        name = self._name_of(path)
        self._post("edited", edit={"path": name, "created": created})
        self._keep_version(path, name)

    def ran(self, line: str, ending: Ending, duration_ms: float | None, *, powershell: bool) -> None:
        """Of all commands, only tests and linters that prove something are kept."""
        from batonlog.domain.witnessing import outcomes_of

        status, is_partial = 1 if ending.failed else ending.exit_status, ending.cut or ending.timed_out
        shown = outcomes_of(line, ending.output, status, lacks="end" if is_partial else None, powershell=powershell)
        results = [
            gate.as_report()
            | {"duration_ms": duration_ms if gate.is_alone else None}
            | ({"message": "the command failed"} if ending.failed and gate.status == "FAIL" else {})
            for gate in shown
            if gate.status != "WARN"
        ]
        is_explained = any(gate.status == "FAIL" for gate in shown)
        in_doubt = [gate.gate for gate in shown if gate.may_have_failed and not is_explained]
        if results or in_doubt:
            command = {
                "line": line,
                "results": results,
                "gates": in_doubt,
                "exit_status": ending.exit_status,
                "timed_out": ending.timed_out,
                "output_tail": None if ending.cut else mask(ending.output)[0][-_OUTPUT_TAIL:] or None,
            }
            self._post("ran", command=command)

    def keep_files_written_by(self, line: str, folder: str, duration_ms: float | None) -> None:
        """The checkpoints and planning files that a command names, and that changed while it ran."""
        if ".json" not in line and ".md" not in line:
            return
        began = time.time() - (_USUAL_COMMAND_MS if duration_ms is None else duration_ms) / 1000 - _HOOK_DELAY_SECONDS
        for word in dict.fromkeys(re.split(r"""[\s"'<>|;&()=]+""", line)):
            path = os.path.join(folder, word)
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
        with open(path, "rb") as file:
            data = file.read(limits.DOCUMENT_BYTES + 1)
        if len(data) > limits.DOCUMENT_BYTES:
            raise BadInput(f"is over the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB", place=name)
        content = data.decode("latin-1")  # JSON holds no bytes, so each is sent as the character of its number.
        # A secret with NULs between its letters, as in UTF-16, cannot be masked here. Such a file is only named.
        hides_secret = "\0" in content and mask(content.replace("\0", ""))[1]
        self._post("wrote", version={"path": name, "content": None if hides_secret else content, "encoding": "latin-1"})

    def _post(self, kind: str, **fields: object) -> None:
        post(os.path.join(self._location.folder, INBOX), {"kind": kind, **self._who, **fields})


def is_importable(name: str) -> bool:
    """Whether a file of the project is one that `import` reads, as far as its name can tell.

    The importer's own rules are too slow to load here, so a test holds the two together.
    """
    *folders, file = name.split("/")
    if os.path.isabs(name):
        return False
    if file == ".continue-here.md":
        return True
    if ".planning" in folders:
        is_aside = {"research", "codebase"} & set(folders[folders.index(".planning") :])
        return not is_aside and re.fullmatch(_PLANNING_NAME, file) is not None
    is_checkpoint = file.lower().endswith(".json") and "checkpoint" in file.lower() and "corrupted-backup" not in file
    return is_checkpoint and not {".qa", "progress"}.isdisjoint(folders)
