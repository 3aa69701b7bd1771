"""The settings of test runners and linters, and the tests that they keep from running."""

import json
import posixpath
import re
import shlex
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from configparser import ConfigParser, Error
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from batonlog.domain.pieces import Piece, PieceKind
from batonlog.formats.code.syntax import Source, digest, field_text, find, hashed, line_of, named, short

_FOR_TESTS = re.compile(
    r"\.?pytest\.(?:ini|toml)|\.coveragerc|(?:jest|vitest|playwright|cypress|karma)\.(?:config|conf|workspace)\.\w+"
    r"|\.mocharc\.\w+|bunfig\.toml|nextest\.toml|.*\.runsettings|junit-platform\.properties|\.rspec|phpunit\.xml.*"
)
_FOR_LINTERS = re.compile(
    r"\.?(?:ruff|clippy)\.toml|\.flake8|\.?pylintrc|\.?mypy\.ini|pyrightconfig\.json|\.eslint(?:rc.*|ignore)"
    r"|eslint\.config\.\w+|biome\.jsonc?|\.golangci\.\w+|tsconfig.*\.json|\.(?:oxlint|stylelint|prettier)(?:rc.*|ignore)"
    r"|\.rubocop\.yml|\.pre-commit-config\.yaml|checkstyle\.xml"
)
_SHARED = re.compile(
    r"pyproject\.toml|setup\.cfg|tox\.ini|package\.json|vite\.config\.\w+|pom\.xml|build\.gradle(?:\.kts)?"
)
_SECTIONS: dict[PieceKind, str] = {
    "test-settings": r"(?:tool[.:])?(?:pytest|coverage)|testenv|jest|mocha|ava\b|scripts\.(?:pre)?test",
    "lint-settings": r"(?:tool\.)?(?:ruff|mypy|pyright|pylint|flake8|ty\b)|eslint|scripts\.(?:lint|type-?check)",
}
_PYTHON: tuple[str, ...] = (".py",)
_JAVA: tuple[str, ...] = (".java",)
_JAVASCRIPT: tuple[str, ...] = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_LEAVES_OUT = {
    *("--ignore", "--ignore-glob", "norecursedirs", "collect_ignore", "collect_ignore_glob", "exclude", "--exclude"),
    *("ignore", "testIgnore", "testPathIgnorePatterns", "--testPathIgnorePatterns", "modulePathIgnorePatterns"),
}
_TAKES_ONLY = {"testpaths", "python_files", "testMatch", "testRegex", "include", "spec", "roots", "testDir"}
_FILTERS = {
    *("--deselect", "-k", "-m", "--collect-only", "--co", "python_functions", "python_classes", "testNamePattern"),
    *("--testNamePattern", "-t", "--grep", "grep", "grepInvert", "--test-name-pattern", "--test-skip-pattern"),
    *("skipTests", "maven.test.skip", "testFailureIgnore", "ignoreFailures", "excludeTestsMatching"),
}
_MAY_BE_A_HELPER = re.compile(r"(?<!\.test)(?<!\.spec)\.[cm]?[jt]sx?$|(?:^|/)test_(?:util|helper)s?\.py$")
_SELECTS_ALL = {"false", "", "test", "test_*", "test*", "Test", "Test*"}
_JAVA_OPTION = re.compile(r"<(exclude|include|skipTests|maven\.test\.skip|testFailureIgnore)>([^<]*)<")
_GRADLE_OPTION = re.compile(r"""\b(exclude|excludeTestsMatching|ignoreFailures)[ (=]+["']?([\w*./]+)["']?\)?$""", re.M)


class _Option(NamedTuple):
    name: str
    values: list[str]

    def __str__(self) -> str:
        return f"{self.name} {' '.join(self.values)}".strip()


def holds_settings(path: str) -> bool:
    return any(names.fullmatch(posixpath.basename(path)) for names in (_FOR_TESTS, _FOR_LINTERS, _SHARED))


def is_for_tests(path: str) -> bool:
    return _FOR_TESTS.fullmatch(posixpath.basename(path)) is not None


def is_for_linters(path: str) -> bool:
    return _FOR_LINTERS.fullmatch(posixpath.basename(path)) is not None


def settings_in(path: str, text: str, test_files: Iterable[str]) -> list[Piece]:
    """In a file that tools share, what is for neither tests nor linters counts as code, as dependencies do."""
    name = posixpath.basename(path)
    if _FOR_LINTERS.fullmatch(name):
        return [Piece(path=path, kind="lint-settings", **hashed(text))]
    values = dict(_values(name, text))
    lines: dict[PieceKind, list[str]] = defaultdict(list)
    for key, value in values.items():
        kinds = (kind for kind, section in _SECTIONS.items() if re.match(section, key))
        kind: PieceKind = "test-settings" if _FOR_TESTS.fullmatch(name) else next(kinds, "code")
        lines[kind].append(f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}")
    if name.endswith(_JAVASCRIPT):
        options, endings = list(_options_in_script(text)), _JAVASCRIPT
    elif name.startswith(("pom", "build")):
        options, endings = list(_options_for_java(text)), _JAVA
    else:
        own = {key: value for key, value in values.items() if _is_for_running(name, key)}
        options = [option for key, value in own.items() for option in _options(key.rpartition(".")[2], value)]
        endings = _JAVASCRIPT if name.endswith(".json") else _PYTHON
    if not values:
        lines["test-settings" if _FOR_TESTS.fullmatch(name) else "code"] = text.split("\n")
    pieces = [
        Piece(path=path, kind=kind, **({"digest": digest(each)} if kind == "code" else hashed("\n".join(each))))
        for kind, each in lines.items()
    ]
    return [*pieces, *_exclusions(path, text, options, (file for file in test_files if file.endswith(endings)))]


def excluded_by_conftest(path: str, source: Source, test_files: Iterable[str]) -> Iterator[Piece]:
    if posixpath.basename(path) != "conftest.py":
        return
    lists = (each for each in named(source.root) if each.text().startswith("collect_ignore"))
    options = [_Option("collect_ignore", _strings(source.code(each))) for each in lists]
    for hook in find(source.root, ["function_definition"]):
        name, code = field_text(hook, "name"), source.code(hook)
        drops = name == "pytest_ignore_collect" or re.search(r"items\[:\]|items\.(?:remove|pop|clear)|skip|xfail", code)
        looks_around = re.search(r"getoption|environ|getenv|platform|which\(|find_spec|available|sort", code)
        if name in ("pytest_ignore_collect", "pytest_collection_modifyitems") and drops and not looks_around:
            yield Piece(path=path, kind="exclusion", name=f"def {name}", line=line_of(hook), mark=f"def {name}")
    yield from _exclusions(path, source.text, options, (file for file in test_files if file.endswith(_PYTHON)))


def _is_for_running(file: str, key: str) -> bool:
    """Not the settings of coverage, nor the scripts that run a part of the tests on purpose."""
    if "coverage" in key.lower() or (key.startswith("scripts.") and key != "scripts.test"):
        return False
    return bool(_FOR_TESTS.fullmatch(file) or re.match(r"(?:tool[.:])?pytest|jest|mocha|scripts", key))


def _values(name: str, text: str) -> Iterator[tuple[str, Any]]:
    """By dotted key. Nothing, if the file has another form or is damaged."""
    try:
        if name.endswith((".ini", ".cfg")):
            parser = ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            yield from _flat({section: dict(parser[section]) for section in parser.sections()})
        elif name.endswith((".toml", ".json")):
            yield from _flat(tomllib.loads(text) if name.endswith(".toml") else json.loads(text))
    except (ValueError, Error, RecursionError):
        return


def _flat(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _flat(member, f"{key}.{name}".lstrip("."))
    else:
        yield key, value


def _options(name: str, value: Any) -> Iterator[_Option]:
    try:
        words = [str(each) for each in value] if isinstance(value, list) else shlex.split(str(value))
    except ValueError:
        return
    if name not in ("addopts", "test"):
        yield _Option(name, words)
        return
    for at, word in enumerate(words):
        flag, equals, given = word.partition("=") if word.startswith("--") else (word[:2], word[2:], word[2:].strip())
        if flag in ("--collect-only", "--co"):
            yield _Option(flag, ["true"])
        elif word.startswith("-"):
            yield _Option(flag, [given] if equals else words[at + 1 : at + 2])


def _options_in_script(text: str) -> Iterator[_Option]:
    source = Source(text, "typescript", ["comment"])
    for pair in find(source.root, ["pair"]):
        keys = [field_text(each, "key").strip("'\"") for each in (pair, *pair.ancestors()) if each.kind() == "pair"]
        if keys[1:] in ([], ["test"]) and (value := pair.field("value")):
            yield _Option(
                keys[0],
                [value.text()[1:].rpartition("/")[0]] if value.kind() == "regex" else _strings(source.code(value)),
            )


def _options_for_java(text: str) -> Iterator[_Option]:
    grouped = defaultdict(list)
    for name, value in (*_JAVA_OPTION.findall(text), *_GRADLE_OPTION.findall(text)):
        if name not in ("include", "exclude") or re.search("Test|IT", value):  # Resources have the same options.
            grouped[name].append(
                value.removesuffix(".class").removesuffix(".java") + "*" * (name in _LEAVES_OUT | _TAKES_ONLY)
            )
    return (_Option(name, values) for name, values in grouped.items())


def _strings(code: str) -> list[str]:
    return [text.replace("\\\\", "\\") for _, text in re.findall(r"""(["'`])(.*?)\1""", code)]


def _exclusions(path: str, text: str, options: list[_Option], test_files: Iterable[str]) -> Iterator[Piece]:
    """One for each test file that the options leave out, and for each filter on the names of tests."""
    folder = path[: path.rfind("/") + 1]
    files = [file for file in test_files if file.startswith(folder) and not _MAY_BE_A_HELPER.search(file)]
    found: dict[str, _Option] = {}
    for option in options:
        if option.name in _FILTERS and _SELECTS_ALL.isdisjoint(option.values) and option.values:
            found[short(str(option))] = option
        elif option.name in _LEAVES_OUT | _TAKES_ONLY and option.values:
            matches = _matcher(option)
            found |= {file: option for file in files if matches(file[len(folder) :]) == (option.name in _LEAVES_OUT)}
    for name, option in found.items():
        yield Piece(path=path, kind="exclusion", name=name, line=_line(text, option.name), mark=short(str(option)))


def _matcher(option: _Option) -> Callable[[str], bool]:
    """Each value is a folder, a file or a glob, from anywhere in the path; Jest's are regular expressions."""
    values = [value.removeprefix("<rootDir>").removeprefix("./") for value in option.values]
    if option.name.endswith(("Patterns", "Regex")):
        try:
            pattern = re.compile("|".join(values))
        except re.error:
            return lambda file: option.name in _TAKES_ONLY
        return lambda file: pattern.search(f"/{file}") is not None
    # What fnmatch cannot read, such as `{ts,tsx}` and `?(x)`, is taken to match anything.
    globs = [re.sub(r"\*\*/|\{[^}]*\}|[?+@*!]?\([^)]*\)", "*", value).strip("/.") or "*" for value in values]
    return lambda file: any(fnmatchcase(f"/{file}/", f"*/{glob}/*") for glob in globs)


def _line(text: str, word: str) -> int:
    return text.count("\n", 0, max(text.find(word), 0)) + 1
