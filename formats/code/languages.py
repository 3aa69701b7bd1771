"""How each language declares a test, and how it switches one off. A new language is a function and a row."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from batonlog.formats.code.syntax import Source, field_text, find, named, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class Declared(NamedTuple):
    """A test, as its file declares it."""

    names: list[str]
    """Those of its classes or suites, and then its own."""
    node: "SgNode"
    body: "SgNode | None"
    inputs: Sequence["SgNode"] = ()
    """Its parameters and its cases."""
    marks: Sequence["SgNode"] = ()
    """Its own decorators, attributes or annotations."""
    inherited: Sequence[str] = ()
    """The marks of what is around it."""
    hidden_by: str | None = None


class Language(NamedTuple):
    grammar: str
    test_files: str
    """The names under which its runners look for tests."""
    tests: Callable[[Source], Iterator[Declared]]
    comments: tuple[str, ...]
    functions: tuple[str, ...]
    types: tuple[str, ...]
    calls: tuple[str, ...]
    skipping_call: str
    skipping_mark: str
    guarding_mark: str
    failing_mark: str = "(?!)"


def _in_python(source: Source) -> Iterator[Declared]:
    module = _settings_in(source.root)
    classes = find(source.root, ["class_definition"])
    bases = {base.text() for each in classes for base in named(each.field("superclasses"))}
    for function in find(source.root, ["function_definition"]):
        if not (name := field_text(function, "name")).startswith("test"):
            continue
        marks = _decorators(function)
        if any("fixture" in mark.text().partition("(")[0] for mark in marks):
            continue
        around = [each for each in reversed(function.ancestors()) if each.kind().endswith("_definition")]
        owners = [each for each in around if each.kind() == "class_definition"]
        inherited = [*module, *(mark.text() for owner in owners for mark in _decorators(owner))]
        inherited += [line for owner in owners for line in _settings_in(owner.field("body"))]
        reasons = [
            *(f"def {field_text(each, 'name')}" for each in around if each.kind() == "function_definition"),
            *(f"class {field_text(owner, 'name')}" for owner in owners if not _is_collected(owner, bases)),
            *(line for line in inherited if re.match(rf"(?:{name}\.)?__test__\s*=\s*False|del .*\b{name}\b", line)),
        ]
        names = [*(field_text(owner, "name") for owner in owners), name]
        inputs = [each for each in named(function.field("parameters")) if each.text() != "self"]
        yield Declared(names, function, function.field("body"), inputs, marks, inherited, next(iter(reasons), None))


def _decorators(definition: "SgNode") -> list["SgNode"]:
    return [child for child in named(definition.parent()) if child.kind() == "decorator"]


def _settings_in(block: "SgNode | None") -> list[str]:
    """The statements of a module or a class that bear on all of its tests."""
    pattern = r"pytestmark\b|(?:\w+\.)?__test__\b|del |(?:\w+ = )?pytest\.(?:importor)?skip\(|raise \S*SkipTest"
    statements = [text for statement in named(block) if re.match(pattern, text := statement.text())]
    return [mark for text in statements for mark in re.split(r"(?=pytest\.mark\.)", text)]


def _is_collected(owner: "SgNode", bases: set[str]) -> bool:
    """A class with a base may be a TestCase, and one that is a base may lend its tests to another."""
    name = field_text(owner, "name")
    if named(owner.field("superclasses")) or name in bases or name.endswith(("Mixin", "Base")):
        return True
    return name.startswith("Test") and all(
        field_text(each, "name") != "__init__" for each in named(owner.field("body"))
    )


_MODIFIERS = r"(?:\s*\.\s*\w+)*(?:[(`<][\s\S]*)?"
"""As in `it.skip.each(cases)`."""
_JS_TEST = re.compile(rf"(?:[xf]?(?:it|test|specify)|(?:Deno|t)\.test){_MODIFIERS}")
_JS_SUITE = re.compile(rf"(?:test\.)?[xf]?(?:describe|suite|context){_MODIFIERS}")
_GINKGO_TEST = re.compile(r"(?:ginkgo\.)?[XPF]?(?:It|Specify|DescribeTable)")
_GINKGO_SUITE = re.compile(r"(?:ginkgo\.)?[XPF]?(?:Describe|Context|When)")
_NO_TEST = re.compile(r"test\.(?:step|use|extend|before|after|setTimeout|slow|info|describe\.configure)")
_FOCUS = re.compile(r"(?:ginkgo\.)?(?:f(?:it|describe)|F[A-Z]\w+)\b|[\w.]*\.only\b")


def _in_calls(source: Source, test: re.Pattern[str], suite: re.Pattern[str]) -> Iterator[Declared]:
    """`it("adds", () => …)` inside `describe`, as in JavaScript and in Ginkgo."""
    calls = [(call, field_text(call, "function")) for call in find(source.root, ["call_expression"])]
    calls = [(call, callee) for call, callee in calls if not _NO_TEST.match(callee) and _is_whole_call(call)]
    suites = {span(call): callee for call, callee in calls if suite.fullmatch(callee)}
    tests = {span(call): callee for call, callee in calls if test.fullmatch(callee) and span(call) not in suites}
    focus = next((callee for callee in (*suites.values(), *tests.values()) if _FOCUS.match(callee)), None)
    for call, callee in calls:
        arguments = named(call.field("arguments"))
        if span(call) not in tests or not arguments or (len(arguments) == 1 and "todo" not in callee):
            continue
        callback = next((each for each in arguments[1:] if re.search("func", each.kind())), None)
        if callback is None and len(arguments) > 1 and "string" in arguments[1].kind():
            continue  # Playwright's `test.skip(condition, "reason")`.
        around = [each for each in reversed(call.ancestors()) if each.kind() == "call_expression"]
        around = [each for each in around if span(each) in suites]
        inherited = [text for each in (*around, call) for text in _switches(each)]
        if focus and not any(map(_FOCUS.match, inherited)):
            inherited.append(f"{focus} elsewhere in the file")
        inner = call.field("function")
        cases = named(inner.field("arguments")) if inner and re.search(r"\.(?:each|for)\b", callee) else []
        cases += [each for each in arguments[1:] if each.kind() == "call_expression"]
        body = callback.field("body") if callback else arguments[-1]
        yield Declared([*map(_title, around), _title(call)], call, body, cases, (), inherited)


def _is_whole_call(call: "SgNode") -> bool:
    """Not the `it.each(cases)` of `it.each(cases)("adds", …)`."""
    parent = call.parent()
    return parent is None or parent.kind() not in ("call_expression", "member_expression")


def _title(call: "SgNode") -> str:
    first = next(iter(named(call.field("arguments"))), call)
    return " ".join((first.text()[1:-1] if "string" in first.kind() else first.text()).replace("\\", "").split())[:200]


def _switches(call: "SgNode") -> list[str]:
    """What is called, and the options that it is given, as in `test("adds", { skip: true }, …)`."""
    options = [each for each in named(call.field("arguments"))[1:] if each.kind() in ("object", "identifier")]
    return [field_text(call, "function"), *(part.text() for each in options for part in named(each) or [each])]


def _in_javascript(source: Source) -> Iterator[Declared]:
    return _in_calls(source, _JS_TEST, _JS_SUITE)


def _in_go(source: Source) -> Iterator[Declared]:
    builds = [text for comment in source.comments if re.match(r"//go:build |// \+build ", text := comment.text())]
    for function in find(source.root, ["function_declaration", "method_declaration"]):
        name = field_text(function, "name")
        if re.match("(?:Test|Fuzz)(?![a-z])", name) and name != "TestMain":
            suite = re.findall(r"\w+", field_text(function, "receiver"))[-1:]
            yield Declared([*suite, name], function, function.field("body"), inherited=builds)
    if "ginkgo" in source.text:
        yield from _in_calls(source, _GINKGO_TEST, _GINKGO_SUITE)


def _in_rust(source: Source) -> Iterator[Declared]:
    for function in find(source.root, ["function_item"]):
        marks = _attributes(function)
        if any(re.match(r"#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b", mark.text()) for mark in marks):
            modules = [each for each in reversed(function.ancestors()) if each.kind() == "mod_item"]
            names = [field_text(each, "name") for each in (*modules, function)]
            inherited = [mark.text() for module in modules for mark in _attributes(module)]
            yield Declared(names, function, function.field("body"), (), marks, inherited)


def modules_for_tests(source: Source) -> list["SgNode"]:
    """Rust keeps the helpers of its tests in the file that they test."""
    modules = find(source.root, ["mod_item"])
    return [each for each in modules if any(mark.text() == "#[cfg(test)]" for mark in _attributes(each))]


def _attributes(item: "SgNode") -> list["SgNode"]:
    found, before = [], item.prev()
    while before and ("comment" in before.kind() or before.kind() == "attribute_item"):
        found += [before] if before.kind() == "attribute_item" else []
        before = before.prev()
    return found[::-1]


_TEST_ANNOTATION = re.compile(
    r"@?(?:\w+\.)*(?:(?:Parameterized|Repeated)?Test|TestFactory|\w*Fact|\w*Theory|TestCase\w*|\w*TestMethod)\b"
)


def _in_classes(source: Source) -> Iterator[Declared]:
    """Annotated methods, as in Java and C#."""
    for method in find(source.root, ["method_declaration"]):
        marks = _annotations(method)
        if any(_TEST_ANNOTATION.match(mark.text()) for mark in marks):
            owners = [each for each in reversed(method.ancestors()) if each.kind() == "class_declaration"]
            names = [field_text(each, "name") for each in (*owners, method)]
            inherited = [mark.text() for owner in owners for mark in _annotations(owner)]
            is_private = any(
                re.search(r"\bprivate\b", each.text()) for each in named(method) if "modifier" in each.kind()
            )
            yield Declared(names, method, method.field("body"), (), marks, inherited, "private" if is_private else None)


def _annotations(declaration: "SgNode") -> list["SgNode"]:
    lists = (each for each in named(declaration) if each.kind() in ("modifiers", "attribute_list"))
    return [mark for each in lists for mark in named(each)]


_JAVASCRIPT = Language(
    "javascript",
    r"[._-](?:test|spec|cy|e2e)\.\w+$|(?:^|/)(?:__tests__/.*|test/.*|test(?:-[^/]*)?\.\w+)$",
    _in_javascript,
    comments=("comment",),
    functions=("function_declaration", "method_definition", "arrow_function", "function_expression"),
    types=("class_declaration",),
    calls=("call_expression",),
    skipping_call=r"(?:this|t|ctx|context|test)\.(?:skip|todo|fixme)\(|(?:skip|pending)\(",
    skipping_mark=r"x(?:it|test|describe|context|specify)\b|[\w.]*\.(?:skip|todo|fixme|ignore)\b"
    r"|(?:skip|todo|ignore): *(?:true|['\"])|.* elsewhere in the file",
    guarding_mark=r"[\w.]*\.(?:skipIf|runIf|if)\(|(?:skip|todo|ignore): *(?!false)",
    failing_mark=r"[\w.]*\.(?:failing|fails|fail)\b",
)
_PYTHON = Language(
    "python",
    r"(?:^|/)(?:test_[^/]*|tests?|[^/]*_tests?)\.py$",
    _in_python,
    comments=("comment",),
    functions=("function_definition",),
    types=("class_definition",),
    calls=("call",),
    skipping_call=r"(?:pytest\.)?(?:skip|xfail|importorskip)\(|self\.skipTest\(|(?:unittest\.)?SkipTest\(",
    skipping_mark=r"@?(?:\w+\.)*skip\b|raise \S*SkipTest",
    guarding_mark=r"@?(?:\w+\.)*(?:skipif|skipIf|skipUnless)\(|.*importorskip\(|@(?:requires|needs|skip)_\w+",
    failing_mark=r"@?(?:\w+\.)*(?:xfail|expectedFailure)\b",
)
_GO = Language(
    "go",
    r"(?:^|/)[^_./][^/]*_test\.go$",
    _in_go,
    comments=("comment",),
    functions=("function_declaration", "method_declaration"),
    types=("type_spec",),
    calls=("call_expression",),
    skipping_call=r"(?:\w+\.(?:T\(\)\.)?)?Skip(?:f|Now)?\(",
    skipping_mark=r"//(?:go:| \+)build (?:ignore|never|skip|disabled)\b|(?:ginkgo\.)?[XP][A-Z]|Pending$"
    r"|.* elsewhere in the file",
    guarding_mark=r"//(?:go:| \+)build ",
)
_RUST = Language(
    "rust",
    "",
    _in_rust,
    comments=("line_comment", "block_comment"),
    functions=("function_item",),
    types=("struct_item", "enum_item", "trait_item"),
    calls=(),
    skipping_call="(?!)",
    skipping_mark=r"#\[(?:ignore\b|cfg\((?:any\(\)|(?i:false)|not\(test\))\))",
    guarding_mark=r"#\[cfg(?:_attr\(.*ignore|\((?!test\)))",
    failing_mark=r"#\[should_panic",
)
_JAVA = Language(
    "java",
    r"(?:^|/)(?:Test(?![a-z])[^/]*|[^/]*(?:Tests?|TestCase|IT|Spec))\.java$",
    _in_classes,
    comments=("line_comment", "block_comment"),
    functions=("method_declaration",),
    types=("class_declaration", "interface_declaration", "enum_declaration", "record_declaration"),
    calls=("method_invocation",),
    skipping_call=r"(?:Assum\w+\.)?(?:assume(?:True|False|That|NotNull)|abort)\(",
    skipping_mark=r"@(?:\w+\.)*(?:Disabled|Ignore)\b|@Test\(.*enabled *= *false",
    guarding_mark=r"@(?:\w+\.)*(?:Disabled|Enabled)[A-Z]",
    failing_mark=r"@Test\(.*expected\w* *=",
)
_C_SHARP = Language(
    "csharp",
    "",
    _in_classes,
    comments=("comment",),
    functions=("method_declaration",),
    types=("class_declaration", "interface_declaration", "struct_declaration", "record_declaration"),
    calls=("invocation_expression",),
    skipping_call=r"Assert\.(?:Ignore|Inconclusive|Skip\w*)\(|Skip\.If\w*\(|Assume\.That\(",
    skipping_mark=r"(?:Ignore|Explicit)\b|\w+\((?!.*Skip(?:When|Unless)).*\b(?:Skip|Ignore) *=",
    guarding_mark=r"Platform\(|OSCondition\(|\w+\(.*\bSkip(?:When|Unless) *=",
)

LANGUAGES = {
    "py": _PYTHON,
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), _JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), _JAVASCRIPT._replace(grammar="typescript")),
    "tsx": _JAVASCRIPT._replace(grammar="tsx"),
    "go": _GO,
    "rs": _RUST,
    "java": _JAVA,
    "cs": _C_SHARP,
}
"""By the ending of a file's name."""
