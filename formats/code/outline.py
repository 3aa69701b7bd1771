"""From a file to its pieces: tests, stubs, definitions, settings, and a hash of the rest."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from batonlog.domain.errors import BadInput
from batonlog.domain.pieces import Piece, TestState
from batonlog.formats.code import tool_settings
from batonlog.formats.code.languages import LANGUAGES, Declared, Language, modules_for_tests
from batonlog.formats.code.stubs import stubs_in
from batonlog.formats.code.syntax import Source, between, digest, field_text, find, hashed, line_of, short, tokens
from batonlog.formats.text import Decoded, as_utf8, decode

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LARGEST_FILE = 1024 * 1024
"""In bytes. Nobody writes a larger source file by hand."""

_NOT_OURS = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third_party|site-packages|\.?venv|dist|testdata|fixtures|__fixtures__)/|\.min\.js$"
)
_SUPPORT = re.compile(
    r"(?:^|/)(?:tests?|__tests__|__mocks__|__snapshots__|testdata|spec|e2e|[\w.]*\.Tests?)/"
    r"|(?:^|/)(?:conftest\.py|test_[^/]*|(?:jest|vitest)\.setup\.\w+|setupTests\.\w+)$"
    r"|(?:[._](?:test|spec)|[a-z]Tests?)\.\w+$|\.(?:snap|golden)$"
)
_PROSE = re.compile(
    r"(?i)\.(?:md|mdx|rst|adoc)$|(?:^|/)(?:\.planning/|\.git(?:ignore|attributes)$|LICENSE|batonlog\.toml$)"
)
_BRANCH = re.compile("^if_|^elif_|^else_|switch|match_|except|catch|conditional|ternary|boolean_operator|binary_exp")
_ALWAYS = re.compile(r"(?i)\W*(?:true|1|not\W+false|1\W*==\W*1)\W*$")
_NEVER = re.compile(r"(?i)\W*(?:false|0|not\W+true)\W*$")
_SKIPS_UNLESS = re.compile(r"Unless|runIf|\.if\(|assume(?:True|That)|Assume\.That|IfNot")
_TAKES_CONDITION = re.compile(r"importorskip|assume|Assume|Skip\.If|SkipWhen|SkipUnless|test\.\w+\([^)'\"]")
_NOTHING = re.compile(
    r"(?i)(?:pass|return|\.\.\.|(?:\w+\.)?assert\W*(?:(?:is)?true|ok)?\W*(?:true|1)|expect\((true|1)\)\.\w+\(\1)\W*$"
)
_CASES = re.compile(r"parametrize|\.each\b|\.for\b|Parameterized|Repeated|Theory|TestCase|DataRow|rstest|test_case")
_USED = re.compile(r"\b[A-Za-z_]\w{2,}(?=\s*[(<{!])|\b[A-Z]\w{2,}")
_COMMON = re.compile(
    r"(?:(?i:assert|expect|require|mock)|to[A-Z])\w*|True|False|None|len|func|for|range|Errorf?|Fatalf?"
)
_MOST_USES = 24


def needs_reading(path: str) -> bool:
    """Whether its text says more than its name and its hash do."""
    is_known = path.rpartition(".")[2] in LANGUAGES or tool_settings.holds_settings(path) or path.endswith(".snap")
    return is_known and not _NOT_OURS.search(path)


def is_source(path: str) -> bool:
    """Or a snapshot that a test compares with."""
    return needs_reading(path) and not tool_settings.holds_settings(path)


def is_test_file(path: str) -> bool:
    """By its name alone."""
    language = LANGUAGES.get(path.rpartition(".")[2])
    return bool(language and re.search(language.test_files or _SUPPORT, path) and not _NOT_OURS.search(path))


def may_hold_tests(path: str) -> bool:
    """Or the settings that choose among them."""
    language = LANGUAGES.get(path.rpartition(".")[2])
    is_anywhere = language is not None and not language.test_files
    return is_anywhere or is_test_file(path) or tool_settings.holds_settings(path) or bool(_SUPPORT.search(path))


def is_support(path: str) -> bool:
    """Whether it is a test, or something that tests rely on."""
    return bool(_SUPPORT.search(path)) or is_test_file(path)


def is_prose(path: str) -> bool:
    """Whether no test or linter is likely to depend on it."""
    return _PROSE.search(path) is not None


def unread(path: str, version: str) -> list[Piece]:
    """What a file's name says of it. `version` is anything that differs when its content does."""
    if is_support(path):
        return [Piece(path=path, kind="support", digest=digest([version]))]
    return [] if is_prose(path) else [Piece(path=path, kind="code", digest=digest([version]))]


def pieces_of(path: str, content: bytes, test_files: Iterable[str] = ()) -> list[Piece]:
    """`test_files` are the project's, which its settings may leave out. A file that is no text is one piece."""
    try:
        text = _text_of(content, path)
    except BadInput:
        return unread(path, content.hex())
    if tool_settings.holds_settings(path):
        return tool_settings.settings_in(path, text, test_files)
    if (language := LANGUAGES.get(path.rpartition(".")[2])) is None:
        return [Piece(path=path, kind="support", **hashed(text))]
    source = Source(text, language.grammar, language.comments)
    is_of_tests = is_support(path)
    declared = list(language.tests(source)) if is_of_tests or not language.test_files else []
    pieces = _named_apart([_test(path, source, language, test) for test in declared], language)
    nodes = [node for test in declared for node in (test.node, *test.marks)]
    rest = source.code(source.root, nodes)
    if is_of_tests or (declared and language.grammar != "rust"):
        exclusions = tool_settings.excluded_by_conftest(path, source, test_files)
        return [*pieces, *exclusions, Piece(path=path, kind="support", **hashed(rest))]
    if language.grammar == "rust" and (modules := modules_for_tests(source)):
        rest, helpers = source.code(source.root, [*nodes, *modules]), (source.code(each, nodes) for each in modules)
        pieces.append(Piece(path=path, kind="support", **hashed("\n".join(helpers))))
    words = tokens(rest)
    pieces += [Piece(path=path, kind="code", digest=digest(words), size=len(words)), *stubs_in(path, source, language)]
    own = {test.names[-1] for test in declared}
    return pieces + [Piece(path=path, kind="definition", name=name) for name in _defined(source, language) - own]


def _text_of(content: bytes, path: str) -> str:
    """Only UTF-16 and UTF-32 are worth a guess, which takes longer than the parse. A misread accent changes no name."""
    if b"\0" in content:
        return decode(content, place=path).text
    return Decoded(b"".join(as_utf8([content], "utf-8")).decode(), "utf-8", None).text


def _test(path: str, source: Source, language: Language, test: Declared) -> Piece:
    """A mark or a call that skips it gives it its state, and is no part of its hash."""
    skips = list(_skips_in(source, language, test.body))
    own = [(mark, _state_of(source.code(mark), language)) for mark in test.marks]
    states = [
        *((state, source.code(mark)) for mark, state in own),
        *((_state_of(mark, language), mark) for mark in test.inherited),
        *((state, source.code(statement)) for statement, state in skips),
        *(("hidden", reason) for reason in _hidden_by(path, source, language, test)),
    ]
    if all(_NOTHING.match(source.code(statement).strip()) for statement in source.statements(test.body)):
        states.append(("empty", ""))
    order: tuple[TestState, ...] = ("hidden", "skipped", "expected-to-fail", "empty", "guarded")
    state, mark = next(((each, mark) for each in order for found, mark in states if found == each), ("runs", ""))
    inputs = [*(mark for mark, state in own if state == "runs" and "(" in mark.text()), *test.inputs]
    body = source.code(test.body, (statement for statement, _ in skips)) if test.body else ""
    code = "\n".join([*map(source.code, inputs), body.strip().removeprefix("{").removesuffix("}")])
    uses = dict.fromkeys(name for name in _USED.findall(code) if not _COMMON.fullmatch(name))
    marks = " ".join([*(mark.text() for mark in test.marks), *test.inherited])
    return Piece(
        path=path,
        kind="test",
        name=" > ".join(test.names),
        line=line_of(test.node),
        state=state,
        mark=short(mark) or None,
        uses=tuple(uses)[:_MOST_USES],
        has_cases=bool(_CASES.search(marks) or re.search(r"\.Run\(|subTest\(", body) or "${" in test.names[-1]),
        **hashed(code),
    )


def _hidden_by(path: str, source: Source, language: Language, test: Declared) -> Iterator[str]:
    if test.hidden_by:
        yield test.hidden_by
    if not re.search(language.test_files, path):
        yield path
    for branch in test.node.ancestors():
        if branch.kind() == "if_statement" and _NEVER.match(field_text(branch, "condition")):
            yield source.code(branch).partition("\n")[0]


def _state_of(mark: str, language: Language) -> TestState:
    mark = " ".join(mark.split())
    if re.match(language.skipping_mark, mark):
        return "skipped"
    if re.match(language.failing_mark, mark):
        return "expected-to-fail"
    return _on_condition(mark) if re.match(language.guarding_mark, mark) else "runs"


def _on_condition(call: str) -> TestState:
    """`skipif(True)` guards nothing."""
    condition = re.split("[,)]", call.partition("(")[2].removeprefix("condition="))[0]
    return "skipped" if (_NEVER if _SKIPS_UNLESS.search(call) else _ALWAYS).match(condition) else "guarded"


def _skips_in(source: Source, language: Language, body: "SgNode | None") -> Iterator[tuple["SgNode", TestState]]:
    """The statements that end a test before it has checked anything."""
    statements = source.statements(body)
    for statement in statements[:-1]:
        if re.fullmatch(r"return\W*", source.code(statement).strip()):
            yield statement, "skipped"
    if body is None or not re.search(language.skipping_call, source.code(body)):
        return
    for call in find(body, language.calls):
        if re.match(language.skipping_call, text := call.text()):
            around = list(between(call, body))
            branches = [each for each in around if _BRANCH.search(each.kind())]
            if not all(_ALWAYS.match(field_text(branch, "condition")) for branch in branches):
                yield branches[-1], "guarded"
            elif _TAKES_CONDITION.search(text):
                yield call, _on_condition(text)
            else:
                yield call, "expected-to-fail" if "xfail" in text else "skipped"


def _named_apart(tests: list[Piece], language: Language) -> list[Piece]:
    """Two tests may share a name, except that in Python the later one replaces the earlier."""
    if language.grammar == "python":
        return list({test.name: test for test in tests}.values())
    seen: Counter[str] = Counter()
    apart = []
    for test in tests:
        seen[test.name] += 1
        apart.append(
            test.model_copy(update={"name": f"{test.name} #{seen[test.name]}"}) if seen[test.name] > 1 else test
        )
    return apart


def _defined(source: Source, language: Language) -> set[str]:
    nodes = find(source.root, (*language.functions, *language.types))
    names = (field_text(node, "name") or field_text(node.parent() or node, "name") for node in nodes)
    return {name for name in names if name.isidentifier()}
