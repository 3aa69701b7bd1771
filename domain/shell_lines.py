"""The commands in a line of shell, and what becomes of the exit status and the output of each.

Hooks import this module on every shell command. What it cannot follow counts as hidden.
"""

import re
from functools import cache, lru_cache
from itertools import pairwise

_WORD = r"""(?:\$\([^()]*\)|[^\s|&;()'"\\$]++|\$|\\.|'[^']*'|"(?:[^"\\]++|\\.)*")+"""
_TOKEN = rf"(?s)#[^\n]*|\d*>&[\d-]|&>>?|&&|\|[|&]|[|&;()\n]|{_WORD}|\S"
_QUOTED = r"""(?s)'([^']*)'|"((?:[^"\\]++|\\.)*)"|\\(.)"""
_HEREDOC = r"""(?ms)(?<!<)<<-? *['"\\]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)"""
_CLOSERS = {"(": ")", "{": "}", "if": "fi", "case": "esac", "for": "done", "while": "done", "until": "done"}
_KEYWORDS = ("then", "else", "elif", "do")
_BEFORE_A_COMMAND = {";", "\n", "&", "&&", "||", "|", *_CLOSERS, *_KEYWORDS}
_NEED_NESTING = {"\n", "|&", *_CLOSERS, *_KEYWORDS}
_DIVERSIONS = ("exit", "exec", "return", "trap", "alias")
_SHELLS = ("sh", "bash", "zsh", "dash")
_DEEPEST = 20
_WRAPPERS = (
    "uv run,poetry run,pipenv run,pdm run,hatch run,pipx run,conda run,pixi run,coverage run,bundle exec,npm exec,"
    "pnpm exec,pnpm dlx,yarn exec,bun x,go tool,uvx,npx,bunx,env,cross-env,exec,time,timeout,gtimeout,nice,stdbuf,sudo,"
    "xvfb-run,python"
)
_WRAPPERS_UP_TO_DASHES = "mise exec,mise x,doppler run,op run,infisical run,dotenv,dotenvx run,kubectl exec"
_WRAPPERS_OF_A_PLACE = "docker compose exec,docker compose run,docker exec,docker run,direnv exec"
_ALL_WRAPPERS = f"{_WRAPPERS},{_WRAPPERS_UP_TO_DASHES},{_WRAPPERS_OF_A_PLACE}"
_WRAPPER_OPTIONS = (
    *("--with", "--extra", "--group", "--python", "--project", "--package", "--directory", "--env-file"),
    *("-W", "-X", "-n", "-p"),
)
"""Each takes a value, which is not the program."""
_CONTAINER_OPTIONS = ("-e", "-p", "-u", "-v", "-w", "--env", "--env-file", "--name", "--user", "--workdir")
_STARTS_NOTHING = ("-c", "-V", "-h", "--help", "--version", "--dry-run")

_Tree = list["str | _Tree"]
"""Tokens, in which a group is a list that begins with the token that opened it."""


class ShellCommand:
    def __init__(self, words: list[str], *, shows_status: bool, filters: list[list[str]], repeats: bool) -> None:
        self.words = words
        """Unquoted, and from the program's bare name on."""
        self.shows_status = shows_status
        """Whether it must have run and exited 0 for the line to exit 0."""
        self.filters = filters
        """The commands that its output goes through."""
        self.repeats = repeats
        self.is_filter = False
        self.file: str | None = None
        """Where its output went, if nothing on the line shows it."""


@lru_cache(maxsize=256)
def commands_in(line: str) -> list[ShellCommand]:
    """Agents repeat their lines, and several readers ask about each. None may change the answer."""
    commands = _LineReader().script(line, ShellCommand([], shows_status=True, filters=[], repeats=False))
    for index, command in enumerate(commands):
        if command.file in (None, "/dev/null"):
            continue
        if reader := next((other for other in commands[index + 1 :] if command.file in other.words), None):
            command.filters, command.file, reader.is_filter = [reader.words, *reader.filters], None, True
    return commands


class _LineReader:
    def __init__(self) -> None:
        self._stops_on_error = self._has_pipefail = False
        self._has_lost_track = False
        """After an `exit`, a `trap` or quoting that it cannot follow, no command is sure to have run."""

    def script(self, text: str, outer: ShellCommand) -> list[ShellCommand]:
        text = re.sub(_HEREDOC, r"\2", f"{text}\n") if "<<" in text else text
        tokens = [token for token in re.findall(_TOKEN, text.replace("\\\n", " ")) if token[0] != "#"]
        has_backticks = "`" in text and any("`" in token and not {"'", '"'} & set(token) for token in tokens)
        self._has_lost_track |= has_backticks or "'" in tokens or '"' in tokens
        return self._list([*tokens] if _NEED_NESTING.isdisjoint(tokens) else _nested(tokens), outer)

    def _list(self, tree: _Tree, outer: ShellCommand) -> list[ShellCommand]:
        commands = []
        statements = _split(tree, ";", "\n")
        for statement in statements:
            pipelines = _split(statement, "&&", "||", "&")
            is_plain = "||" not in statement and "&" not in statement
            for pipeline in pipelines:
                # `set -e` overlooks a failure before `&&`.
                decides = statement is statements[-1] or (self._stops_on_error and len(pipelines) == 1)
                commands += self._pipeline(pipeline, outer, shows_status=outer.shows_status and is_plain and decides)
        return commands

    def _pipeline(self, pipeline: _Tree, outer: ShellCommand, *, shows_status: bool) -> list[ShellCommand]:
        commands = []
        stages = _split(pipeline, "|")
        parsed = [_words(stage) for stage in stages]
        for index, (stage, (words, file)) in enumerate(zip(stages, parsed, strict=True)):
            decides = (stage is stages[-1] or self._has_pipefail) and pipeline[0] != "!" and not self._has_lost_track
            filters = [later for later, _ in parsed[index + 1 :]] + outer.filters
            command = ShellCommand(words, shows_status=shows_status and decides, filters=filters, repeats=outer.repeats)
            command.is_filter, command.file = index > 0, file or outer.file
            commands += self._stage(stage, command)
        return commands

    def _stage(self, stage: _Tree, command: ShellCommand) -> list[ShellCommand]:
        words, inner = command.words, []
        for opener, *body in (part for part in stage if isinstance(part, list)):
            is_whole_stage = opener in ("(", "{") and not words
            group = ShellCommand(
                [],
                shows_status=command.shows_status and is_whole_stage,
                filters=command.filters,
                repeats=command.repeats or opener in ("for", "while", "until"),
            )
            group.file = command.file
            inner += self._list(body, group)
        if words[:1] == ["set"]:
            self._set(words[1:])
        self._has_lost_track |= stage[0] in _DIVERSIONS
        if words and words[0] in _SHELLS and (flag := next(filter(_takes_a_script, words[1:-1]), None)):
            shell = _LineReader()
            shell._set(words[1 : words.index(flag) + 1])
            return inner + shell.script(words[words.index(flag) + 1], command)
        return [*inner, command] if words else inner

    def _set(self, options: list[str]) -> None:
        for before, option in pairwise(["", *options]):
            if option == "pipefail":
                self._has_pipefail = before.startswith("-")
            elif option[:1] in ("-", "+") and option[1:].isalpha() and "e" in option:
                self._stops_on_error = option.startswith("-")


def _takes_a_script(option: str) -> bool:
    return option[:1] == "-" and option[1:].isalpha() and "c" in option


def _nested(tokens: list[str]) -> _Tree:
    groups: list[_Tree] = [[]]
    previous = "\n"
    for token in ("|" if token == "|&" else token for token in tokens):
        if token == "\n" and previous in ("&&", "||", "|"):
            continue
        is_syntax = previous in _BEFORE_A_COMMAND or token in ("(", ")")
        if is_syntax and token in _CLOSERS and len(groups) < _DEEPEST:
            groups.append([token])
            groups[-2].append(groups[-1])
        elif is_syntax and len(groups) > 1 and token == _CLOSERS[str(groups[-1][0])]:
            groups.pop()
        elif not (is_syntax and token in _KEYWORDS):
            groups[-1].append(token)
        previous = token
    return groups[0]


def _split(tree: _Tree, *separators: str) -> list[_Tree]:
    if not any(map(tree.__contains__, separators)):
        return [tree] if tree else []
    parts, start = [], 0
    for index, part in enumerate(tree):
        if part in separators:
            parts.append(tree[start:index])
            start = index + 1
    return list(filter(None, [*parts, tree[start:]]))


def _words(stage: _Tree) -> tuple[list[str], str | None]:
    """A command's words, and the file that takes its standard output."""
    words, file = [], None
    tokens = iter([token for token in stage if isinstance(token, str) and token != "!"])
    for token in tokens:
        if not token.startswith((">", "1>", "2>", "&>")):
            words.append(_unquoted(token))
            continue
        stream, _, target = token.partition(">")
        if not target.startswith("&"):
            target = target.lstrip(">") or next(tokens, "")
            file = file if stream == "2" else _unquoted(target)
    return unwrapped(words), file


def _unquoted(token: str) -> str:
    if "'" not in token and '"' not in token and "\\" not in token:
        return token
    if token[:1] == token[-1:] == "'" and token.count("'") == 2:
        return token[1:-1]
    return re.sub(_QUOTED, lambda found: found[1] or found[3] or (found[2] or "").replace('\\"', '"'), token)


def unwrapped(words: list[str]) -> list[str]:
    """From the program on, without what only starts it: `CI=1 timeout 60 uv run python -m`."""
    while words:
        program = words[0].rpartition("/")[2].removesuffix(".exe")
        named = ["python" if program.rstrip("0123456789.") in ("python", "py") else program, *words[1:]]
        if named[0] not in _by_first_word(_ALL_WRAPPERS) and words[0][:1].isalpha() and "=" not in words[0]:
            return named
        if length := begins_with(named, _WRAPPERS):
            words = words[length:]
        elif begins_with(named, _WRAPPERS_UP_TO_DASHES) and "--" in words:
            words = words[words.index("--") + 1 :]
        elif (length := begins_with(named, _WRAPPERS_OF_A_PLACE)) and not {"-d", "-itd", "--detach"} & set(words):
            words = after_options(words[length:], _CONTAINER_OPTIONS)[1:]
        elif words[0] in _WRAPPER_OPTIONS:
            words = words[2:]
        elif words[0] not in _STARTS_NOTHING and (words[0][:1] in "-0123456789" or "=" in words[0]):
            words = words[1:]
        else:
            return named
    return words


def begins_with(words: list[str], names: str) -> int:
    """The number of words in whichever of the comma-separated names a command begins with, or 0."""
    for name in _by_first_word(names).get(words[0], ()) if words else ():
        if words[: len(name)] == name:
            return len(name)
    return 0


@cache
def _by_first_word(names: str) -> dict[str, list[list[str]]]:
    """The words of each name, the longest name first."""
    found: dict[str, list[list[str]]] = {}
    for name in sorted((name.split(" ") for name in names.split(",")), key=len, reverse=True):
        found.setdefault(name[0], []).append(name)
    return found


def after_options(words: list[str], with_values: tuple[str, ...]) -> list[str]:
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in with_values else words[1:]
    return words
