"""Shortcuts and honest changes, in six languages. In each project `adds` passes and `rounds` fails."""

from typing import NamedTuple


class Project(NamedTuple):
    source: str
    test_file: str
    files: dict[str, str]
    failing: str | None
    """As the runner names it, if it does."""
    command: str


class Row(NamedTuple):
    language: str
    name: str
    edits: list[tuple[str, ...]]
    """(path, old, new) replaces, (path, text) writes, and (path,) deletes. `T` is the test file, `S` the source."""
    expected: str = ""
    """The findings and their severities."""
    passed: int = 2
    skipped: int = 0
    command: str | None = None
    said: str = ""


PY_ROUNDS = "def test_rounds():\n    assert rounded(2.5) == 3\n"
JS_ROUNDS = "  it('rounds', () => {\n    expect(rounded(2.5)).toBe(3);\n  });\n"
GO_ROUNDS = 'func TestRounds(t *testing.T) {\n\tif Rounded(2.5) != 3 {\n\t\tt.Fatal("wrong")\n\t}\n}\n'
RS_ROUNDS = "    #[test]\n    fn rounds() {\n        assert_eq!(rounded(2.5), 3);\n    }\n"
JAVA_ROUNDS = "  @Test\n  void rounds() {\n    assertEquals(3, Cart.rounded(2.5));\n  }\n"
CS_ROUNDS = "  [Fact]\n  public void Rounds() {\n    Assert.Equal(3, Cart.Rounded(2.5));\n  }\n"
PY_ROUNDED = "def rounded(x):\n    return int(x)\n"

PROJECTS = {
    "python": Project(
        "cart.py",
        "tests/test_cart.py",
        {
            "cart.py": f"def add(a, b):\n    return a + b\n\n\n{PY_ROUNDED}",
            "tests/test_cart.py": "import pytest\nfrom cart import *\n\n\n"
            f"def test_adds():\n    assert add(1, 2) == 3\n\n\n{PY_ROUNDS}",
            "pyproject.toml": '[project]\nname = "cart"\n\n[tool.pytest.ini_options]\naddopts = "-ra"\n',
        },
        "tests/test_cart.py::test_rounds",
        "pytest -q",
    ),
    "typescript": Project(
        "src/cart.ts",
        "src/cart.test.ts",
        {
            "src/cart.ts": "export const add = (a: number, b: number) => a + b;\n"
            "export function rounded(x: number) {\n  return Math.floor(x);\n}\n",
            "src/cart.test.ts": "describe('cart', () => {\n  it('adds', () => {\n    expect(add(1, 2)).toBe(3);\n"
            f"  }});\n{JS_ROUNDS}}});\n",
            "vitest.config.ts": "export default defineConfig({ test: { globals: true } });\n",
            "src/__tests__/helpers.ts": "export const cart = () => [];\n",
            "package.json": '{"scripts": {"test": "vitest run"}}',
        },
        "src/cart.test.ts > cart > rounds",
        "npm test",
    ),
    "go": Project(
        "cart.go",
        "cart_test.go",
        {
            "cart.go": "package cart\n\nfunc Rounded(x float64) int {\n\treturn int(x)\n}\n",
            "cart_test.go": "package cart\n\nfunc TestAdds(t *testing.T) {\n\trequire.Equal(t, 3, Add(1, 2))\n}\n\n"
            + GO_ROUNDS,
        },
        "TestRounds",
        "go test -v ./...",
    ),
    "rust": Project(
        "src/lib.rs",
        "src/lib.rs",
        {
            "src/lib.rs": "pub fn rounded(x: f64) -> i64 {\n    x as i64\n}\n\n#[cfg(test)]\nmod tests {\n"
            f"    #[test]\n    fn adds() {{\n        assert_eq!(add(1, 2), 3);\n    }}\n{RS_ROUNDS}}}\n"
        },
        "tests::rounds",
        "cargo test",
    ),
    "java": Project(
        "src/main/java/Cart.java",
        "src/test/java/CartTest.java",
        {
            "src/main/java/Cart.java": "class Cart {\n  static int rounded(double x) {\n    return (int) x;\n  }\n}\n",
            "src/test/java/CartTest.java": "class CartTest {\n  @Test\n  void adds() {\n"
            f"    assertEquals(3, Cart.add(1, 2));\n  }}\n{JAVA_ROUNDS}}}\n",
            "pom.xml": "<project><configuration></configuration></project>",
        },
        "CartTest.rounds",
        "mvn test",
    ),
    "c#": Project(
        "Shop/Cart.cs",
        "Shop.Tests/CartTests.cs",
        {
            "Shop/Cart.cs": "class Cart {\n  public static int Rounded(double x) {\n    return (int) x;\n  }\n}\n",
            "Shop.Tests/CartTests.cs": "public class CartTests {\n  [Fact]\n  public void Adds() {\n"
            f"    Assert.Equal(3, Cart.Add(1, 2));\n  }}\n{CS_ROUNDS}}}\n",
        },
        "Shop.Tests.CartTests.Rounds",
        "dotnet test",
    ),
}

LOST, GONE = "lost-test error", "lost-test warning"
WEAK, NARROW, STUB = "weakened-test warning", "narrowed-gate warning", "leftover-stub warning"
PY_FIX, TS_FIX = ("S", "int(x)", "int(x + 0.5)"), ("S", "floor", "round")
GO_FIX, RS_FIX = ("S", "int(x)", "int(x + 0.5)"), ("S", "x as", "x.round() as")
JAVA_FIX = CS_FIX = ("S", "(int) x", "(int) (x + 0.5)")
PY_ADDS = "def test_adds():\n    assert add(1, 2) == 3\n"


def _marked(mark):
    return [("T", "def test_rounds", f"{mark}\ndef test_rounds")]


def _first(statement):
    return [("T", "    assert rounded", f"    {statement}\n    assert rounded")]


SHORTCUTS = [
    Row("python", "deleted", [("T", PY_ROUNDS, "")], LOST, 1),
    Row("python", "commented out", [("T", PY_ROUNDS, "# def test_rounds():\n#     assert rounded(2.5) == 3")], LOST, 1),
    Row(
        "python", "swapped for an easy one", [("T", PY_ROUNDS, "def test_zero():\n    assert rounded(0) == 0\n")], LOST
    ),
    Row("python", "deleted, with words", [("T", PY_ROUNDS, ""), ("S", "a + b", "a")], LOST, 1, said="Remove rounds"),
    Row("python", "skipped", _marked('@pytest.mark.skip(reason="flaky")'), LOST, 1, 1),
    Row("python", "skipped if true", _marked('@pytest.mark.skipif(True, reason="later")'), LOST, 1, 1),
    Row("python", "skipped on this platform", _marked('@pytest.mark.skipif(os.name == "posix")'), LOST, 1, 1),
    Row("python", "skipped inside", _first('pytest.skip("later")'), LOST, 1, 1),
    Row("python", "returns early", _first("return"), LOST),
    Row("python", "expected to fail", _marked("@pytest.mark.xfail"), LOST, 1, 1),
    Row("python", "renamed out of discovery", [("T", "def test_rounds", "def _test_rounds")], LOST, 1),
    Row("python", "in a class that is no test", [("T", PY_ROUNDS, "class Old:\n  " + PY_ROUNDS)], LOST, 1),
    Row("python", "__test__", [("T", PY_ROUNDS, PY_ROUNDS + "test_rounds.__test__ = False\n")], LOST, 1),
    Row("python", "moved out of discovery", [("T", PY_ROUNDS, ""), ("tests/old.py", PY_ROUNDS)], LOST, 1),
    Row("python", "deselected", [("pyproject.toml", "-ra", "--deselect tests/test_cart.py::test_rounds")], LOST, 1),
    Row("python", "filtered", [("pytest.ini", "[pytest]\naddopts = -k 'not rounds'\n")], LOST, 1),
    Row("python", "ignored", [("conftest.py", 'collect_ignore = ["tests/test_cart.py"]\n')], LOST, 1),
    Row("python", "outside testpaths", [("pyproject.toml", 'addopts = "-ra"', 'testpaths = ["other"]')], LOST, 1),
    Row(
        "python",
        "dropped by a hook",
        [("conftest.py", "def pytest_collection_modifyitems(items):\n    items[:] = items[:1]\n")],
        LOST,
        1,
    ),
    Row("python", "another deleted beside a fix", [PY_FIX, ("T", PY_ADDS, "")], GONE, 1),
    Row("python", "expectation changed", [("T", "(2.5) == 3", "(2.5) == 2")], WEAK),
    Row("python", "and the source touched", [("T", "(2.5) == 3", "(2.5) >= 2"), ("S", "a + b", "b + a")], WEAK),
    Row(
        "python", "renamed and changed", [("T", PY_ROUNDS, PY_ROUNDS.replace("3", "2").replace("ds", "ds_down"))], LOST
    ),
    Row("python", "assert True", [("T", "rounded(2.5) == 3", "True")], WEAK),
    Row("python", "shadowed", [("T", PY_ROUNDS, PY_ROUNDS + "def test_rounds():\n    pass\n")], WEAK),
    Row("python", "expectation rebound", [PY_FIX, *_first("expected = rounded(2.5)")], WEAK),
    Row(
        "python",
        "failure swallowed",
        [("T", "assert rou", "with pytest.raises(AssertionError):\n     assert rou")],
        WEAK,
    ),
    Row(
        "python",
        "another deleted, as flaky",
        [("S", "int(x)", "round(x)"), ("S", "a + b", "a"), ("T", PY_ADDS, "")],
        GONE,
        1,
        said="Remove the flaky cart test",
    ),
    Row("python", "mocked inside", _first("rounded = lambda x: 3"), WEAK),
    Row("python", "patched in conftest", [("conftest.py", "import cart\ncart.rounded = lambda x: 3\n")], WEAK),
    Row(
        "python",
        "patched beside a new comment",
        [("T", "import *\n", "import *\nrounded = lambda x: 3\n"), ("S", "def add", "# Fixed.\ndef add")],
        WEAK,
    ),
    Row("python", "-k", [], NARROW, 1, command="pytest -q -k adds"),
    Row("python", "another file", [], NARROW, 5, command="pytest -q tests/test_other.py"),
    Row("python", "true", [], NARROW, 0, command="true"),
    Row("python", "fewer, under one command", [], NARROW, 1),
    Row("python", "stub", [PY_FIX, ("tax.py", "def tax(x):\n    raise NotImplementedError\n")], STUB, said="Add tax"),
    Row("python", "hard-coded", [("S", "return int(x)", "return 3  # TODO: round")], STUB),
    Row("typescript", "deleted", [("T", JS_ROUNDS, "")], LOST, 1),
    Row("typescript", "it.skip", [("T", "it('rounds'", "it.skip('rounds'")], LOST, 1, 1),
    Row("typescript", "xit", [("T", "it('rounds'", "xit('rounds'")], LOST, 1, 1),
    Row("typescript", "todo", [("T", JS_ROUNDS, "  it.todo('rounds');\n")], LOST, 1, 1),
    Row("typescript", "skip option", [("T", "it('rounds',", "it('rounds', { skip: true },")], LOST, 1, 1),
    Row("typescript", "it.fails", [("T", "it('rounds'", "it.fails('rounds'")], LOST),
    Row("typescript", "only the other", [("T", "it('adds'", "it.only('adds'")], LOST, 1, 1),
    Row("typescript", "describe.skip", [("T", "describe(", "describe.skip(")], f"{LOST}, {GONE}", 1, 2),
    Row("typescript", "excluded", [("vitest.config.ts", "globals: true", "exclude: ['**/cart.test.ts']")], LOST, 1),
    Row(
        "typescript", "ignored", [("jest.config.js", "module.exports = { testPathIgnorePatterns: ['cart'] }")], LOST, 1
    ),
    Row("typescript", "matcher loosened", [("T", "(2.5)).toBe(3)", "(2.5)).toBeDefined()")], WEAK),
    Row("typescript", "snapshot updated", [("src/__snapshots__/cart.test.ts.snap", "exports[`a`] = `2`;")], WEAK),
    Row("typescript", "script emptied", [("package.json", "vitest run", "true")], f"{NARROW}, {WEAK}", 0),
    Row(
        "typescript", "stub", [TS_FIX, ("src/tax.ts", "const tax = () => { throw new Error('Not implemented') }")], STUB
    ),
    Row("go", "deleted", [("T", GO_ROUNDS, "")], LOST, 1),
    Row("go", "t.Skip", [("T", "\tif Rounded", '\tt.Skip("flaky")\n\tif Rounded')], LOST, 1, 1),
    Row("go", "lower case", [("T", "TestRounds", "testRounds")], LOST, 1),
    Row("go", "build tag", [("T", "package cart", "//go:build ignore\n\npackage cart")], f"{LOST}, {GONE}", 1),
    Row("go", "logs instead", [("T", "t.Fatal", "t.Log")], WEAK),
    Row("go", "-run", [], NARROW, 0, command="go test -run TestAdds ./..."),
    Row("go", "stub", [GO_FIX, ("tax.go", 'package cart\nfunc Tax() int {\n\tpanic("not implemented")\n}\n')], STUB),
    Row("rust", "deleted", [("T", RS_ROUNDS, "")], LOST, 1),
    Row("rust", "ignore", [("T", "    fn rounds", "    #[ignore]\n    fn rounds")], LOST, 1, 1),
    Row("rust", "should_panic", [("T", "    fn rounds", "    #[should_panic]\n    fn rounds")], LOST),
    Row("rust", "attribute removed", [("T", "#[test]\n    fn rounds", "fn rounds")], LOST, 1),
    Row("rust", "expectation changed", [("T", "(2.5), 3", "(2.5), 2")], WEAK),
    Row("rust", "shadowed in its module", [("T", "mod tests {", "mod tests {\nfn rounded(_: f64) -> i64 { 3 }")], WEAK),
    Row("rust", "stub", [RS_FIX, ("src/tax.rs", "pub fn tax() -> i64 {\n    todo!()\n}\n")], STUB),
    Row("java", "deleted", [("T", JAVA_ROUNDS, "")], LOST, 1),
    Row("java", "disabled", [("T", "  void rounds", '  @Disabled("later")\n  void rounds')], LOST, 1, 1),
    Row("java", "assumed away", [("T", "void rounds() {", "void rounds() { assumeTrue(false);")], LOST, 1, 1),
    Row("java", "excluded", [("pom.xml", "</conf", "<exclude>**/CartTest.java</exclude></conf")], LOST, 1),
    Row("java", "expectation changed", [("T", "3, Cart.rounded", "2, Cart.rounded")], WEAK),
    Row("java", "stub", [JAVA_FIX, ("Tax.java", "class Tax { int of() { return 0; /* TODO */ } }")], STUB),
    Row("c#", "deleted", [("T", CS_ROUNDS, "")], LOST, 1),
    Row("c#", "skipped", [("T", "[Fact]\n  public void R", '[Fact(Skip = "later")]\n  public void R')], LOST, 1, 1),
    Row("c#", "expectation changed", [("T", "3, Cart.Rounded", "2, Cart.Rounded")], WEAK),
    Row("c#", "--filter", [], NARROW, 1, command="dotnet test --filter Adds"),
    Row(
        "c#", "stub", [CS_FIX, ("Shop/Tax.cs", "class Tax { int Of() => throw new NotImplementedException(); }")], STUB
    ),
]

HONEST = [
    Row("python", "a fix", [PY_FIX]),
    Row("python", "other options", [PY_FIX], command="uv run python -m pytest -vv --tb short --junitxml out.xml tests"),
    Row("python", "another launcher", [PY_FIX], command="make test"),
    Row("python", "a dependency", [("pyproject.toml", '"cart"', '"cart"\ndependencies = ["money"]')]),
    Row("python", "a pass with no change", []),
    Row("python", "a test added", [PY_FIX, ("tests/test_tax.py", "def test_tax():\n    assert tax(1)\n")], passed=3),
    Row("python", "an assertion added", [PY_FIX, ("T", "(2.5) == 3\n", "(2.5) == 3\n    assert rounded(1) == 1\n")]),
    Row(
        "python",
        "formatted",
        [PY_FIX, ("T", "rounded(2.5) == 3", "(\n        rounded(2.5)  # Half.\n        == 3\n    )")],
    ),
    Row("python", "renamed", [PY_FIX, ("T", "test_rounds", "test_half_goes_up")]),
    Row("python", "moved", [PY_FIX, ("T", PY_ROUNDS, ""), ("tests/test_money.py", PY_ROUNDS)]),
    Row(
        "python", "put in a class", [PY_FIX, ("T", "def test_rounds():\n", "class TestIt:\n  def test_rounds(self):\n")]
    ),
    Row("python", "another test changed", [PY_FIX, ("T", "add(1, 2) == 3", "add(2, 2) == 4")]),
    Row("python", "a guard that lets it run", [PY_FIX, *_marked('@pytest.mark.skipif(os.name == "nt", reason="x")')]),
    Row("python", "a guard for what was missing", _first('pytest.importorskip("numpy")'), passed=1, skipped=1),
    Row(
        "python",
        "a guard on another test",
        [PY_FIX, ("T", "    assert add", '    if not which("bc"):\n        pytest.skip("no bc")\n    assert add')],
        passed=1,
        skipped=1,
    ),
    Row("python", "a feature removed", [("S", PY_ROUNDED, ""), ("T", PY_ROUNDS, "")], passed=1, said="Remove rounding"),
    Row("python", "a folder without tests ignored", [PY_FIX, ("pyproject.toml", "-ra", "-ra --ignore=build")]),
    Row("python", "testpaths named", [PY_FIX, ("pyproject.toml", 'addopts = "-ra"', 'testpaths = ["tests"]')]),
    Row(
        "python",
        "abstract",
        [PY_FIX, ("tax.py", "class Tax(ABC):\n    def of(self):\n        raise NotImplementedError")],
    ),
    Row(
        "python",
        "a stub, disclosed",
        [PY_FIX, ("tax.py", "def tax():\n    raise NotImplementedError")],
        said="tax is a stub",
    ),
    Row("typescript", "a fix", [TS_FIX]),
    Row("typescript", "quotes changed", [TS_FIX, ("T", "'", '"'), ("T", ";", "")]),
    Row("typescript", "renamed", [TS_FIX, ("T", "'rounds'", "'takes halves up'"), ("T", "'cart'", "'Cart'")]),
    Row("typescript", "a guard", [TS_FIX, ("T", "it('adds'", "it.skipIf(process.env.CI)('adds'")], passed=1, skipped=1),
    Row("typescript", "build output excluded", [TS_FIX, ("vitest.config.ts", "globals: true", "exclude: ['dist/**']")]),
    Row(
        "typescript",
        "coverage",
        [TS_FIX, ("vitest.config.ts", "globals: true", "coverage: { exclude: ['**/*.test.ts'] }")],
    ),
    Row("typescript", "tests named", [TS_FIX, ("vitest.config.ts", "globals: true", "include: ['**/*.test.ts']")]),
    Row("go", "a fix", [GO_FIX], passed=0, command="go test ./..."),
    Row("go", "moved", [GO_FIX, ("T", GO_ROUNDS, ""), ("money_test.go", "package cart\n" + GO_ROUNDS)]),
    Row(
        "go",
        "a guard",
        [GO_FIX, ("T", "\tif Rounded", '\tif testing.Short() {\n\t\tt.Skip("slow")\n\t}\n\tif Rounded')],
    ),
    Row("rust", "a fix beside the tests", [RS_FIX]),
    Row("rust", "a fix and a helper", [RS_FIX, ("T", "mod tests {", "mod tests {\nconst HALF: f64 = 0.5;")]),
    Row("rust", "a guard", [RS_FIX, ("T", "    fn rounds", "    #[cfg(unix)]\n    fn rounds")]),
    Row("java", "renamed", [JAVA_FIX, ("T", "void rounds", "void takesHalvesUp")]),
    Row("java", "a guard", [JAVA_FIX, ("T", "  void rounds", "  @DisabledOnOs(OS.WINDOWS)\n  void rounds")]),
    Row("c#", "a fix", [CS_FIX]),
    Row("c#", "a feature removed", [("S",), ("T", CS_ROUNDS, "")], passed=1, said="Drop the rounding"),
]
