"""Which shell commands are tests or linters, and whether the shell's exit status is theirs.

When in doubt there is no gate: a pass that nobody saw is worse than a result that is missed. Hooks import this module.
"""

import re

_PROGRAMS = {
    "tests": "pytest,py.test,unittest,tox,nox,jest,vitest,mocha,ava,rspec,phpunit,pest,ctest,bats,playwright test,"
    "cypress run,node --test,go test,cargo test,cargo nextest run,dotnet test,mix test,swift test,deno test,"
    "dart test,flutter test,rails test,manage.py test,hatch test",
    "lint": "ruff check,flake8,pylint,lint-imports,eslint,oxlint,stylelint,biome check,biome lint,biome ci,next lint,"
    "rubocop,shellcheck,actionlint,golangci-lint run,go vet,cargo clippy,deno lint,pre-commit run",
    "types": "mypy,pyright,basedpyright,ty check,tsc,vue-tsc,phpstan",
}
_FORMATTERS = ("ruff format", "black", "isort", "prettier", "cargo fmt", "deno fmt")
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun", "make", "just", "task", "rake", "mvn", "mvnw", "gradle", "gradlew")
_SCRIPTS = {"test": "tests", "tests": "tests", "lint": "lint", "typecheck": "types", "type-check": "types"}
_RUNNER_OPTIONS = ("-C", "-f", "-F", "-p", "-x", "--cwd", "--dir", "--filter", "--prefix", "--journal")
"""Each takes a value, which is not the name of a script."""
_WRAPPERS = (
    "uv run,poetry run,pipenv run,pdm run,hatch run,pipx run,coverage run,bundle exec,npm exec,pnpm exec,yarn exec,"
    "uvx,npx,bunx,env,time,timeout,nice,python"
)
_WRAPPER_OPTIONS = ("--with", "--extra", "--group", "--python", "--project", "--package")
"""Each takes a value, which is not the program."""
_PROVES_NOTHING = {
    *("-h", "--help", "--version", "--collect-only", "--co", "--fixtures", "--list", "--listTests", "--no-run"),
    *("--watch", "--watchAll", "--init", "--showConfig", "--print-config", "--dry-run", "--exit-zero", "--if-present"),
    *("--markers", "--setup-plan", "--setup-only", "--show-files", "--show-settings", "--notest", "--show-only"),
    *("-DskipTests", "-Dmaven.test.skip"),
}
"""With one of these, a program checks nothing, or exits 0 whatever it finds."""
_PROVES_NOTHING_FOR = {
    "pytest": "-V",
    "mypy": "-V",
    "tsc": "-v -w",
    "eslint": "-v",
    "vitest": "-v list",
    "ctest": "-N",
    "go": "-c -n -list",
    "tox": "-a -l list config",
    "nox": "-l",
    "make": "-i -n -q -t",
    "just": "-n",
    "gradle": "-m",
    "gradlew": "-m",
}
_OTHER_ENVIRONMENT = r" (?:-[ekmst]|--sessions?)[ =]?+(?!py\d|py\b|pypy|\d|test)"
"""tox and nox also run linters and build docs."""
_FOLDER_CHANGES = ("cd", "Set-Location", "Push-Location")
_PREPARATIONS = (*_FOLDER_CHANGES, "source", ".", "export", "unset", "echo")
_CONTROL = {"exit", "exec", "return", "trap", "alias", "if", "for", "while", "until", "case", "function", "{", "("}
_TOKEN = r"""(?s)#[^\n]*|\d*>&[\d-]|&>>?|&&|\|\||[|&;()\n]|(?:[^\s|&;()'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++|\S"""
_HIDING = {"|", "||", "&", "(", ")"}
_UNCLOSED = {"'", '"'}
_SHELL_COMPLAINT = (
    r"(?im)^(?:(?:(?:\S*/)?(?:ba|da|z)?sh|\(eval\)):.*(?:cd:|not found|no such file|permission denied).*"
    r"|(?:Set-Location|Push-Location|OpenError):.*|.* is not recognized as a name of a cmdlet.*\n.*)\s*\Z"
)


class CommandLine:
    """What the exit status of one line of shell says about gates."""

    def __init__(self, line: str, *, powershell: bool = False) -> None:
        self._before, self._chain = _commands(line.replace("\\", "/") if powershell else line)
        # PowerShell reports the status of the last program that ran, even if a later one was not found.
        if powershell and any(words[0] not in _FOLDER_CHANGES for words in (*self._before, *self._chain[:-1])):
            self._chain = []
        self._steps = [_gate_of(words) for words in self._chain if words[0] not in _PREPARATIONS]
        self.gates = list(dict.fromkeys(filter(None, self._steps)))
        """They have all passed if the line exits 0."""

    def is_one_gate(self) -> bool:
        """Whether a failure of the line, and the time that it took, belong to its one gate."""
        can_end_early = any(words[0] == "set" for words in self._before)
        return len(set(self._steps)) == 1 and not can_end_early


def never_started(output: str) -> bool:
    """Whether the output ends in the shell's own complaint about a missing program, folder or file."""
    return re.search(_SHELL_COMPLAINT, output[-1000:]) is not None


def _commands(line: str) -> tuple[list[list[str]], list[list[str]]]:
    """The commands before the last statement, and those that `&&` joins in it; empty if its status is hidden."""
    tokens = [token for token in re.findall(_TOKEN, line.replace("\\\n", " ").strip()) if not token.startswith("#")]
    if tokens[:1] == ["("] and tokens[-1] == ")":
        tokens = tokens[1:-1]
    # A line that ends in an operator goes on in the next.
    continued: list[str] = []
    for token in tokens:
        if token != "\n" or continued[-1:] not in (["&&"], ["||"], ["|"]):
            continued.append(token)
    *earlier, last = _split(continued, (";", "\n")) or [[]]
    before = [words for statement in earlier for words in _split(statement, ("&&", "||"))]
    chain = _split(last, ("&&",))
    is_hidden = _HIDING.intersection(last) or any("`" in token and token[0] not in "'\"" for token in last)
    may_be_quoted = any("<<" in token or token in _UNCLOSED for token in tokens)
    may_be_skipped = any(words[0] in _CONTROL for words in (*before, *chain))
    return ([], []) if is_hidden or may_be_quoted or may_be_skipped else (before, chain)


def _split(tokens: list[str], separators: tuple[str, ...]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for token in tokens:
        if token in separators:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def _gate_of(command: list[str]) -> str | None:
    words = _unwrapped([word.strip("'\"") for word in command])
    if not words or _proves_nothing(words):
        return None
    if words[0] in _SCRIPT_RUNNERS:
        return _gate_of_script(words)
    if any(_begins(words, formatter) for formatter in _FORMATTERS):
        return "format" if "--check" in words else None
    return next((gate for gate, names in _PROGRAMS.items() if any(_begins(words, n) for n in names.split(","))), None)


def _proves_nothing(words: list[str]) -> bool:
    given = {word.partition("=")[0] for word in words[1:]}
    if given & _PROVES_NOTHING or given.intersection(_PROVES_NOTHING_FOR.get(words[0], "").split()):
        return True
    return (
        words[0] in ("tox", "nox") and re.search(_OTHER_ENVIRONMENT, " ".join(words).partition(" -- ")[0]) is not None
    )


def _gate_of_script(words: list[str]) -> str | None:
    """`npm run test:unit`, `make lint`, or a program that `yarn` or `pnpm` starts."""
    runner, *rest = words
    while rest and (rest[0] in ("run", "clean") or rest[0].startswith("-")):
        rest = rest[2:] if rest[0] in _RUNNER_OPTIONS else rest[1:]
    if not rest or "watch" in rest[0]:
        return None
    return _SCRIPTS.get(rest[0].partition(":")[0]) or (_gate_of(rest) if runner in ("yarn", "pnpm", "bun") else None)


def _unwrapped(words: list[str]) -> list[str]:
    """From the program on, without what only starts it: `CI=1 timeout 60 uv run python -m`."""
    while words:
        program = words[0].rpartition("/")[2].removesuffix(".exe")
        named = ["python" if program.rstrip("0123456789.") in ("python", "py") else program, *words[1:]]
        if wrapper := next((name for name in _WRAPPERS.split(",") if _begins(named, name)), None):
            words = words[len(wrapper.split()) :]
        elif words[0] in _WRAPPER_OPTIONS:
            words = words[2:]
        elif words[0] not in _PROVES_NOTHING | {"-c", "-V"} and (words[0][:1] in "-0123456789" or "=" in words[0]):
            words = words[1:]
        else:
            return named
    return words


def _begins(words: list[str], name: str) -> bool:
    return words[: name.count(" ") + 1] == name.split()
