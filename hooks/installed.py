"""Finding our hooks in the agents' settings, and whether the program that they start is still there."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from batonlog.domain.agents import AGENTS

_OUR_HOOK = (
    r"""(?:^|[\s/\\'"])batonlog(?i:\.exe)?['"]? hook"""
    r"(?: --agent \w+)?(?: --guard)?(?: --store (?:'[^']*'|\S+))?$"
)


def is_ours(handler: object) -> bool:
    match handler:
        case {"command": str(program), "args": list(arguments)}:
            start = takewhile(lambda word: word != "--store", map(str, arguments))
            return bool(re.search(_OUR_HOOK, shlex.join([program, *start])))
        case {"command": str(line)}:
            return bool(re.search(_OUR_HOOK, line))
    return False


def missing_programs(project: str) -> list[tuple[str, str]]:
    """Each settings file of a project whose hooks cannot start, with the program that they name."""
    missing = []
    for name in (*(agent.settings for agent in AGENTS.values()), ".claude/settings.local.json"):
        with (
            suppress(OSError, ValueError, RecursionError),
            open(os.path.join(project, name), encoding="utf-8-sig") as file,
        ):
            missing += [(name, each) for each in _programs(json.load(file)) if not _can_start(each, project)]
    return list(dict.fromkeys(missing))


def _can_start(program: str, project: str) -> bool:
    """True also if that cannot be told, because a shell has yet to work out the name."""
    path = os.path.expanduser(re.sub(r"\$\{?(?:CLAUDE|GEMINI)_PROJECT_DIR\}?", lambda _: project, program))
    return "$" in path or shutil.which(os.path.join(project, path) if os.path.dirname(path) else path) is not None


def _programs(settings: object) -> Iterator[str]:
    if isinstance(settings, dict) and is_ours(settings):
        words = [settings["command"]] if "args" in settings else shlex.split(settings["command"])
        if not {"&&", "||", ";"} & set(words):
            yield next(word for word in words if not re.match(r"\w+=", word))
    elif isinstance(settings, dict | list):
        for part in settings.values() if isinstance(settings, dict) else settings:
            yield from _programs(part)
