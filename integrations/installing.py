"""`batonlog install claude`: our hooks in .claude/settings.json, and our server in .mcp.json."""

import os
import shlex
import shutil
import sys
import sysconfig
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from batonlog.domain.errors import BadInput
from batonlog.hooks.claude import EVENTS
from batonlog.hooks.installed import SETTINGS, is_ours
from batonlog.integrations.settings_file import Result, SettingsFile
from batonlog.project.project import Project

SERVERS = ".mcp.json"
_SERVER = "batonlog"
_TIMEOUT_SECONDS = 30
"""Without one, Claude Code gives SessionEnd a second and a half, and the others ten minutes."""


def install(project: Project, program: str | None = None, *, keep_store: bool = False) -> dict[str, Result]:
    """What became of each file. Both are read before either is written; `SERVERS` only with the `mcp` extra.

    `keep_store` writes the project's store into the commands.
    """
    start = _words_of(program) if program else _this_program()
    store = ["--store", _store_of(project)] if keep_store else []
    settings = SettingsFile(project.worktree, SETTINGS)
    servers = SettingsFile(project.worktree, SERVERS) if find_spec("mcp") else None
    _set_hooks(settings, _handler([*start, "hook", *store]))
    if servers:
        listed = servers.section("mcpServers")
        before = listed[_SERVER] if isinstance(listed.get(_SERVER), dict) else {}
        listed[_SERVER] = {**before, "type": "stdio", "command": start[0], "args": [*start[1:], "mcp", *store]}
    return {file.name: file.save() for file in (settings, servers) if file}


def remove(project: Project) -> dict[str, Result]:
    settings, servers = SettingsFile(project.worktree, SETTINGS), SettingsFile(project.worktree, SERVERS)
    _set_hooks(settings, None)
    servers.section("mcpServers").pop(_SERVER, None)
    results = {file.name: file.save() for file in (settings, servers)}
    if results[SETTINGS] == "deleted":
        with suppress(OSError):
            (project.worktree / SETTINGS).parent.rmdir()
    return results


def _handler(words: list[str]) -> dict[str, object]:
    """Every Claude Code runs a line of shell, but in sh or in PowerShell, which quote differently.

    So words that would need quotes go in `args`, which are run without a shell from version 2.1.139 on.
    """
    line = shlex.join(words)
    command = {"command": line} if line == " ".join(words) else {"command": words[0], "args": words[1:]}
    return {"type": "command", **command, "timeout": _TIMEOUT_SECONDS}


def _set_hooks(settings: SettingsFile, handler: dict[str, object] | None) -> None:
    """Afterwards each of our events has one hook of ours or, without a handler, none."""
    hooks = settings.section("hooks")
    for event, tools in EVENTS.items():
        groups = hooks.get(event, [])
        if not isinstance(groups, list):
            raise settings.refusal(event, "must be a list")
        others = [rest for group in groups for rest in _without_ours(group)]
        matcher = {"matcher": "|".join(tools)} if tools else {}
        ours = [{**matcher, "hooks": [handler]}] if handler else []
        # If ours is already right, it stays wherever the user has put it.
        if others == [group for group in groups if group not in ours] and len(groups) == len(others) + len(ours):
            continue
        hooks[event] = [*others, *ours]
        if not hooks[event]:
            del hooks[event]


def _without_ours(group: Any) -> list[Any]:
    """What is left of a group of hooks: nothing, if all were ours."""
    handlers = group.get("hooks") if isinstance(group, dict) else None
    if not (isinstance(handlers, list) and handlers):
        return [group]
    rest = [handler for handler in handlers if not is_ours(handler)]
    return [{**group, "hooks": rest}] if rest else []


def _this_program() -> list[str]:
    """In full, since a virtual environment that is active now may not be when Claude Code starts."""
    script = shutil.which("batonlog", path=sysconfig.get_path("scripts"))
    # With -P, a folder of the project cannot stand in for a module.
    return [Path(script).as_posix()] if script else [Path(sys.executable).as_posix(), "-P", "-m", "batonlog"]


def _words_of(program: str) -> list[str]:
    try:
        words = shlex.split(program.replace(os.sep, "/"))
    except ValueError as error:
        raise BadInput(str(error).lower(), place="--command") from None
    if not is_ours({"command": shlex.join([*words, "hook"])}):
        raise BadInput("must end in batonlog", place="--command", hint='such as "uv run batonlog"')
    return [os.path.expanduser(word) for word in words]


def _store_of(project: Project) -> str:
    if project.url:
        hint = "set BATONLOG_STORE where Claude Code starts, and leave out --store"
        raise BadInput("a database's URL does not belong in a file that is committed", hint=hint)
    return project.folder.as_posix()
