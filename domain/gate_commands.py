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
_WRAPPERS = (
    "uv run,poetry run,pipenv run,pdm run,hatch run,pipx run,coverage run,bundle exec,npm exec,pnpm exec,yarn exec,"
    "uvx,npx,bunx,env,time,timeout,nice,python"
)
_RUNS_NOTHING = {
    *("-h", "--help", "--version", "--collect-only", "--co", "--fixtures", "--list", "--listTests", "--no-run"),
    *("--watch", "--watchAll", "--init", "--showConfig", "--print-config", "--dry-run", "--exit-zero", "--if-present"),
}
_PREPARATIONS = ("cd", "source", ".", "export", "unset", "echo")
_CONTROL = {"exit", "exec", "return", "trap", "alias", "if", "for", "while", "until", "case", "function", "{", "("}
_TOKEN = r"""(?s)#[^\n]*|\d*>&[\d-]|&>>?|&&|\|\||[|&;()\n]|(?:[^\s|&;()'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++|\S"""
_HIDING = {"|", "||", "&", "(", ")"}
_UNCLOSED = {"'", '"'}


def gates_in(line: str) -> tuple[list[str], bool]:
    """The gates that have all passed if the line exits 0; and whether any other status means that they failed."""
    tokens = [token for token in re.findall(_TOKEN, line.replace("\\\n", " ").strip()) if not token.startswith("#")]
    if tokens[:1] == ["("] and tokens[-1] == ")":
        tokens = tokens[1:-1]
    *earlier, last = _split(tokens, (";", "\n")) or [[]]
    if _HIDING.intersection(last) or any("`" in token and token[0] not in "'\"" for token in last):
        return [], False
    # What comes before the last statement can keep it from running, or hold it as a mere text.
    has_text = any("<<" in token or token in _UNCLOSED for token in tokens)
    if has_text or any(words[-1] in ("|", "||") for words in earlier):
        return [], False
    chain = _split(last, ("&&",))
    before = [words for statement in earlier for words in _split(statement, ("&&", "||"))]
    if any(words[0] in _CONTROL for words in (*before, *chain)):
        return [], False
    found = [_gate_of(words) for words in chain if words[0] not in _PREPARATIONS]
    can_end_early = any(words[0] == "set" for words in before) or any(words[-1] == "&&" for words in earlier)
    return list(dict.fromkeys(filter(None, found))), len(set(found)) == 1 and not can_end_early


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
    if not words or _RUNS_NOTHING.intersection(words):
        return None
    if words[0] in _SCRIPT_RUNNERS:
        return _gate_of_script(words)
    if any(_begins(words, formatter) for formatter in _FORMATTERS):
        return "format" if "--check" in words else None
    return next((gate for gate, names in _PROGRAMS.items() if any(_begins(words, n) for n in names.split(","))), None)


def _gate_of_script(words: list[str]) -> str | None:
    """`npm run test:unit`, `make lint`, or a program that `yarn` or `pnpm` starts."""
    named = [word for word in words[1:] if word not in ("run", "clean") and not word.startswith("-")]
    if not named or "watch" in named[0] or (words[0] in ("make", "just") and "-n" in words):
        return None
    is_launcher = words[0] in ("yarn", "pnpm", "bun")
    return _SCRIPTS.get(named[0].partition(":")[0]) or (
        _gate_of(words[words.index(named[0]) :]) if is_launcher else None
    )


def _unwrapped(words: list[str]) -> list[str]:
    """From the program on, without what only starts it: `CI=1 timeout 60 uv run python -m`."""
    while words:
        program = words[0].rpartition("/")[2].removesuffix(".exe")
        named = ["python" if program.rstrip("0123456789.") in ("python", "py") else program, *words[1:]]
        if wrapper := next((name for name in _WRAPPERS.split(",") if _begins(named, name)), None):
            words = words[len(wrapper.split()) :]
        elif words[0] in ("--with", "--extra", "--group", "--python", "--project", "--package"):
            words = words[2:]
        elif words[0] not in _RUNS_NOTHING | {"-c"} and (words[0][:1] in "-0123456789" or "=" in words[0]):
            words = words[1:]
        else:
            return named
    return words


def _begins(words: list[str], name: str) -> bool:
    return words[: name.count(" ") + 1] == name.split()
