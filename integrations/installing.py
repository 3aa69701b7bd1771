"""`batonlog install AGENT`: our hooks in the agent's settings and, for Claude Code, our server in .mcp.json."""

import os
import shlex
import shutil
import sys
import sysconfig
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from batonlog.domain.agents import CLAUDE, Agent
from batonlog.domain.errors import BadInput
from batonlog.hooks.answering import hooks_of
from batonlog.hooks.installed import is_ours
from batonlog.integrations.settings_file import Result, SettingsFile
from batonlog.project.project import Project

SERVERS = ".mcp.json"
_SERVER = "batonlog"


def install(
    project: Project, agent: Agent, program: str | None = None, *, keep_store: bool = False, guard: bool = False
) -> dict[str, Result]:
    """What became of each file. Both are read before either is written; `SERVERS` only with the `mcp` extra.

    `keep_store` writes the project's store into the commands.
    """
    start = _words_of(program) if program else _this_program()
    store = ["--store", _store_of(project)] if keep_store else []
    settings = SettingsFile(project.worktree, agent.settings)
    servers = SettingsFile(project.worktree, SERVERS) if agent is CLAUDE and find_spec("mcp") else None
    hooks, words = hooks_of(agent), [*start, "hook", *([] if agent is CLAUDE else ["--agent", agent.name])]
    flags = {hooks.STOP: ["--guard"]} if guard else {}
    handlers = {event: hooks.handler([*words, *flags.get(event, []), *store], event) for event in hooks.EVENTS}
    _set_hooks(settings, agent, handlers)
    if servers:
        listed = servers.section("mcpServers")
        before = listed[_SERVER] if isinstance(listed.get(_SERVER), dict) else {}
        listed[_SERVER] = {**before, "type": "stdio", "command": start[0], "args": [*start[1:], "mcp", *store]}
    return {file.name: file.save() for file in (settings, servers) if file}


def remove(project: Project, agent: Agent) -> dict[str, Result]:
    settings = SettingsFile(project.worktree, agent.settings)
    servers = SettingsFile(project.worktree, SERVERS) if agent is CLAUDE else None
    _set_hooks(settings, agent, {})
    if servers:
        servers.section("mcpServers").pop(_SERVER, None)
    results = {file.name: file.save() for file in (settings, servers) if file}
    if results[agent.settings] == "deleted":
        with suppress(OSError):
            (project.worktree / agent.settings).parent.rmdir()
    return results


def _set_hooks(settings: SettingsFile, agent: Agent, handlers: dict[str, dict[str, object]]) -> None:
    """Afterwards each of our events has one hook of ours or, without handlers, none."""
    hooks = settings.section("hooks")
    for event, tools in hooks_of(agent).EVENTS.items():
        groups = hooks.get(event, [])
        if not isinstance(groups, list):
            raise settings.refusal(event, "must be a list")
        others = [rest for group in groups for rest in _without_ours(group)]
        matcher = {"matcher": "|".join(tools)} if tools else {}
        ours = [{**matcher, "hooks": [handlers[event]]}] if handlers else []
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
    """In full, since a virtual environment that is active now may not be when the agent starts."""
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
        hint = "set BATONLOG_STORE where the agent starts, and leave out --store"
        raise BadInput("a database's URL does not belong in a file that is committed", hint=hint)
    return project.folder.as_posix()
