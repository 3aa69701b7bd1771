"""Changing one of an agent's JSON files, and leaving the rest of it as its owner wrote it."""

import json
import re
from pathlib import Path
from typing import Any, Literal

from batonlog.domain.errors import BadInput
from batonlog.project.saving import saving

Result = Literal["unchanged", "created", "updated", "deleted"]
_UNTOUCHED = "put that right, then run this again; nothing was changed"


class SettingsFile:
    """Change `content`, then `save`. Raises BadInput for a file that cannot be read."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name, self._path = name, folder / name
        self._text = self._read()
        self._original, self.content = self._parse(), self._parse()

    def section(self, key: str) -> dict[str, Any]:
        """An object at the top level. It is saved only if something is in it, or it was there and empty before."""
        section = self.content.setdefault(key, {})
        if not isinstance(section, dict):
            raise self.refusal(key, "must be an object")
        return section

    def refusal(self, key: str, fault: str) -> BadInput:
        line = self._text[: max(0, self._text.find(f'"{key}"'))].count("\n") + 1
        return BadInput(f"{key} {fault}", place=f"{self.name}:{line}", hint=_UNTOUCHED)

    def save(self) -> Result:
        """A file with nothing left in it is deleted."""
        content = {key: value for key, value in self.content.items() if value != {} or self._original.get(key) == {}}
        if content == self._original:
            return "unchanged"
        if not content and not self._path.is_symlink():
            self._path.unlink()
            return "deleted"
        existed = self._path.exists()
        with saving(self._path) as stream:
            stream.write(self._styled(content).encode(errors="backslashreplace"))
        return "updated" if existed else "created"

    def _read(self) -> str:
        try:
            return self._path.read_bytes().decode()
        except FileNotFoundError:
            return ""
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise BadInput("is not UTF-8 text", place=f"{self.name}:{line}", hint=_UNTOUCHED) from None
        except OSError as error:
            raise BadInput(f"cannot be read ({error.strerror})", place=self.name, hint=_UNTOUCHED) from None

    def _parse(self) -> dict[str, Any]:
        try:
            content = json.loads(self._text.removeprefix("\ufeff").rstrip() or "{}", object_pairs_hook=self._object)
        except json.JSONDecodeError as error:
            raise BadInput(f"is not JSON ({error.msg})", place=f"{self.name}:{error.lineno}", hint=_UNTOUCHED) from None
        except RecursionError:
            raise BadInput("is nested too deeply", place=self.name, hint=_UNTOUCHED) from None
        if not isinstance(content, dict):
            raise BadInput("must hold a JSON object", place=f"{self.name}:1", hint=_UNTOUCHED)
        return content

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in pairs:
            if key in members:
                raise self.refusal(key, "is there twice, and saving would lose one")
            members[key] = value
        return members

    def _styled(self, content: dict[str, Any]) -> str:
        """With the indentation, the line ends and the byte-order mark that it had."""
        indent = re.search(r"\n([ \t]+)\S", self._text)
        text = json.dumps(content, indent=indent[1] if indent else 2, ensure_ascii=False)
        text += "\n" if self._text.endswith("\n") or not self._text.strip() else ""
        return "\ufeff" * self._text.startswith("\ufeff") + text.replace("\n", "\r\n" if "\r\n" in self._text else "\n")
