"""Which commands are tests or linters, by their words alone. Hooks import this module on every shell command."""

import re
from functools import lru_cache
from itertools import pairwise

from batonlog.domain.shell_lines import after_options, begins_with, unwrapped

ANY = "any"
"""In place of a gate, for a command such as `make check`: only its output says what it checked."""

_PROGRAMS = {
    "tests": "pytest,py.test,unittest,tox,nox,jest,vitest,mocha,ava,rspec,phpunit,pest,ctest,bats,playwright test,"
    "cypress run,node --test,tsx --test,bun test,go test,gotestsum,cargo test,cargo nextest run,dotnet test,mix test,"
    "swift test,deno test,dart test,flutter test,rails test,manage.py test,hatch test,react-scripts test",
    "lint": "ruff check,flake8,pylint,lint-imports,eslint,oxlint,stylelint,biome check,biome lint,biome ci,next lint,"
    "rubocop,shellcheck,actionlint,golangci-lint run,go vet,cargo clippy,deno lint,pre-commit run",
    "types": "mypy,pyright,basedpyright,ty check,tsc,vue-tsc,phpstan",
    ANY: "git commit",
}
_ALL_PROGRAMS = ",".join(_PROGRAMS.values())
_FORMATTERS = "ruff format,black,isort,prettier,cargo fmt,deno fmt"
_LAUNCHERS_OF_ONE = ("npm", "pnpm", "yarn", "bun", "just", "mise", "poe", "composer", "lerna", "nx")
_LAUNCHERS_OF_MANY = ("make", "task", "rake", "turbo", "mvn", "mvnw", "gradle", "gradlew")
_LAUNCHER_OPTIONS = (
    *("-C", "-f", "-F", "-p", "-x", "-pl", "--cwd", "--dir", "--filter", "--prefix", "--workspace"),
    *("--exclude-task", "--tests"),
)
"""Each takes a value, which is not the name of a script."""
_SCRIPTS = {
    **dict.fromkeys(("test", "tests"), "tests"),
    "lint": "lint",
    **dict.fromkeys(("typecheck", "type-check", "check-types"), "types"),
}
_MAY_CHECK = r"(?i)test|spec|e2e|check|verify|validate|cover|lint|\bci\b"
_BUILDS_THAT_TEST = {"mvn": "package install", "mvnw": "package install", "gradle": "build", "gradlew": "build"}

# A key of "" holds the flags of any program, which a launcher may pass on.
_CHECKS_NOTHING = {
    "": "-h --help --version --collect-only --collectonly --co --fixtures --fixtures-per-test --markers --cache-show "
    "--setup-plan --setup-only --list --listTests --list-tests --list-suites --list-groups --list-reporters "
    "--list-msgs --help-msg --generate-rcfile --bug-report --no-run --watch --watchAll --init --showConfig "
    "--print-config --env-info --inspect-config --show-files --show-settings --show-only --show-cops --notest "
    "--dry-run --clearCache --fix-only --add-noqa --listFilesOnly --noCheck --createstub -DskipTests -Dmaven.test.skip",
    "pytest": "-V",
    "mypy": "-V",
    "ruff": "--diff -w",
    "tsc": "-v -w --all --clean --dry",
    "vue-tsc": "-v -w --all --clean --dry",
    "eslint": "-v",
    "jest": "-v",
    "mocha": "-V",
    "rspec": "-v",
    "rubocop": "-v -V -L --auto-gen-config",
    "shellcheck": "-V",
    "vitest": "-v list init",
    "phpstan": "-V clear-result-cache",
    "cargo": "-V --explain",
    "ctest": "-N",
    "dotnet": "-t",
    "go": "-c -n -list",
    "tox": "-a -l list config",
    "nox": "-l",
    "make": "-n -q -t --just-print --touch",
    "just": "-n -s --show",
    "task": "-n --dry --summary",
    "turbo": "--dry",
    "mise": "-n",
    "mvn": "-v",
    "gradle": "-m -v --test-dry-run",
}
_ALWAYS_EXITS_0 = {
    "": "--exit-zero --if-present --issues-exit-code --ignore-scripts --install-types -Dmaven.test.failure.ignore",
    "ruff": "-e",
    "make": "-i --ignore-errors",
    "mvn": "-fn --fail-never",
}
_OTHER_ENVIRONMENT = r" (?:-[ekmst]|--sessions?)(?![ =]?(?:py\d|py\b|pypy|\d|test))"
"""tox and nox also run linters and build docs."""


class GateCommand:
    def __init__(self, words: list[str], gates: list[str]) -> None:
        self.words, self.gates = words, gates
        """The words begin with the program that checks, if the command names it, and otherwise with the launcher."""
        program = {"mvnw": "mvn", "gradlew": "gradle"}.get(words[0], words[0])
        given = {word.partition("=")[0] for word in words[1:] if not word.endswith("=false")}

        def has_any(flags: dict[str, str]) -> bool:
            return not given.isdisjoint(f"{flags['']} {flags.get(program, '')}".split())

        excluded = {gate_of_script(task) for flag, task in pairwise(words) if flag in ("-x", "--exclude-task")}
        self.checks_nothing = has_any(_CHECKS_NOTHING) or (program == "gradle" and excluded.issuperset(gates))
        self.hides_status = has_any(_ALWAYS_EXITS_0)


def gate_command(words: list[str]) -> GateCommand | None:
    """The words are those of a `ShellCommand`."""
    return _gate_command(*words) if words else None


@lru_cache(maxsize=1024)
def _gate_command(*given: str) -> GateCommand | None:
    words = list(given)
    if words[0] in ("tox", "nox") and re.search(_OTHER_ENVIRONMENT, " ".join(words).partition(" -- ")[0]):
        return GateCommand(words, [ANY])
    if begins_with(words, _ALL_PROGRAMS):
        return GateCommand(words, [next(gate for gate, names in _PROGRAMS.items() if begins_with(words, names))])
    if begins_with(words, _FORMATTERS):
        return GateCommand(words, ["format"]) if "--check" in words else None
    if words[0] in _LAUNCHERS_OF_ONE:
        return _one_script(words)
    if words[0] in _LAUNCHERS_OF_MANY:
        return _many_scripts(words)
    script = words[1] if words[0] in ("sh", "bash", "node") and words[1:] else words[0]
    is_checking_script = script.endswith((".sh", ".py", ".js", ".mjs")) and re.search(_MAY_CHECK, script)
    return GateCommand(words, [ANY]) if is_checking_script else None


def is_launcher(words: list[str]) -> bool:
    return words[0] in _LAUNCHERS_OF_ONE or words[0] in _LAUNCHERS_OF_MANY


def gate_of_script(name: str) -> str | None:
    """`test`, `test:unit`, or Gradle's `:app:test`."""
    return _SCRIPTS.get(name.partition(":")[0]) or _SCRIPTS.get(name.rpartition(":")[2])


def _one_script(words: list[str]) -> GateCommand | None:
    """`npm run test:unit`, or a program that `yarn` or `pnpm` starts."""
    launcher, options = words[0], (*_LAUNCHER_OPTIONS, "-w") if words[0] == "npm" else _LAUNCHER_OPTIONS
    rest = after_options(words[1:], options)
    rest = rest[2:] if rest[:1] == ["workspace"] else rest
    rest = after_options(rest[1:], options) if rest[:1] in (["run"], ["run-script"], ["exec"]) else rest
    if not rest or "watch" in rest[0]:
        return None
    if gate := gate_of_script("test" if rest[0] == "t" else rest[0]):
        return GateCommand(words, [gate])
    if launcher in ("yarn", "pnpm", "bun") and (started := gate_command(unwrapped(rest))):
        return started
    return GateCommand(words, [ANY]) if re.search(_MAY_CHECK, rest[0]) else None


def _many_scripts(words: list[str]) -> GateCommand | None:
    """`make lint test`."""
    scripts = [
        word
        for before, word in pairwise(words)
        if before not in _LAUNCHER_OPTIONS and not word.startswith("-") and "=" not in word and "watch" not in word
    ]
    if gates := list(dict.fromkeys(filter(None, map(gate_of_script, scripts)))):
        return GateCommand(words, gates)
    builds = _BUILDS_THAT_TEST.get(words[0], "").split()
    return GateCommand(words, [ANY]) if any(name in builds or re.search(_MAY_CHECK, name) for name in scripts) else None
