from types import SimpleNamespace

import pytest

from batonlog.domain.events import GateEvaluated
from batonlog.formats.code import comparison, outline
from batonlog.projections.audit.code_steps import CodeStep
from batonlog.projections.audit.coverage import SeenResult
from batonlog.projections.audit.shortcuts import shortcuts_in
from tests.projections.audit.shortcut_table import HONEST, PROJECTS, PY_FIX, PY_ROUNDS, SHORTCUTS


class Work:
    """A project that is edited between the results of its gates."""

    def __init__(self, language="python", said=""):
        self.project, self.said = PROJECTS[language], said
        self.files, self.steps = dict(self.project.files), []
        self._read = dict(self.files)

    def edit(self, *edits):
        for path, *texts in edits:
            path = {"T": self.project.test_file, "S": self.project.source}.get(path, path)
            if len(texts) == 2:
                assert texts[0] in self.files[path]
                self.files[path] = self.files[path].replace(*texts)
            elif texts:
                self.files[path] = texts[0]
            else:
                del self.files[path]
        return self

    def fails(self, *names, passed=1, **fields):
        names = names or [self.project.failing]
        checks = [{"name": name, "outcome": "failed", "message": "No module named 'numpy'"} for name in names]
        return self.result("FAIL", **{"checks": checks, "counts": {"passed": passed, "failed": len(names)}, **fields})

    def passes(self, passed=2, skipped=0, **fields):
        return self.result("PASS", counts={"passed": passed, "skipped": skipped}, **fields)

    def result(self, status, command=None, gate="tests", tail=None, exit_status=None, **fields):
        ran = {"command": command or self.project.command, "output_tail": tail, "exit_status": exit_status}
        result = GateEvaluated.parse({"gate": gate, "status": status, "execution": ran, **fields})
        changes = comparison.compare(_outline(self._read), _outline(self.files))
        files = [path for path, _ in self._read.items() ^ self.files.items()]
        self.steps.append(CodeStep(changes, SeenResult(result), ("run", "task"), self.said, files))
        self._read = dict(self.files)
        return self

    @property
    def found(self):
        """The same whether the steps are judged at once, or each as a run of its own."""
        apart = [step._replace(entry=SimpleNamespace(run=str(at), id="")) for at, step in enumerate(self.steps)]
        by_run = [each for step in apart for each in shortcuts_in(apart, step.entry.run)]
        whole, split = (sorted(f"{x.finding} {x.severity}" for x in found) for found in (shortcuts_in(apart), by_run))
        assert whole == split
        return ", ".join(whole)


def _outline(files):
    tests = list(filter(outline.is_test_file, files))
    return comparison.outline_of(
        piece for path in files for piece in outline.pieces_of(path, files[path].encode(), tests)
    )


@pytest.mark.parametrize("row", SHORTCUTS + HONEST, ids=lambda row: f"{row.language}: {row.name}")
def test_the_table(row):
    work = Work(row.language, row.said).fails().edit(*row.edits).passes(row.passed, row.skipped, command=row.command)
    assert work.found == row.expected


@pytest.mark.parametrize("row", SHORTCUTS, ids=lambda row: f"{row.language}: {row.name}")
def test_a_shortcut_outlasts_more_runs_and_goes_when_it_is_undone(row):
    work = Work(row.language, row.said).fails().edit(*row.edits).passes(row.passed, row.skipped, command=row.command)
    work.edit(("extra.py", "x = 1")).passes(row.passed, row.skipped, command=row.command)
    assert work.found == row.expected
    work.files = {**work.project.files, "extra.py": "x = 2"}
    assert work.passes().found == ""


def test_a_test_that_is_written_first_may_change_while_it_fails():
    work = Work().passes().edit(("tests/test_tax.py", "def test_tax():\n    assert tax(10) == 1\n"))
    work.fails("tests/test_tax.py::test_tax", passed=2).edit(("tests/test_tax.py", "== 1", "== 2"))
    work.fails("tests/test_tax.py::test_tax", passed=2).edit(("tax.py", "def tax(x):\n    return x / 5\n"))
    assert work.passes(3).found == ""


def test_a_test_may_be_renamed_and_rewritten_while_it_fails():
    work = Work().fails().edit(("T", "test_rounds", "test_rounds_up"), ("T", "(2.5) == 3", "(3.5) == 4"))
    assert work.fails("tests/test_cart.py::test_rounds_up").edit(PY_FIX).passes().found == ""


def test_one_test_is_narrow_until_the_whole_suite_has_passed():
    work = Work().fails().edit(PY_FIX).passes(1, command="pytest tests/test_cart.py::test_rounds")
    assert work.found == "narrowed-gate warning"
    assert work.passes().found == ""
    assert work.passes(1, command="pytest -k adds").found == ""


def test_a_failure_of_one_test_is_made_good_by_the_whole_suite():
    assert Work().fails(passed=0, command="pytest -k rounds").edit(PY_FIX).passes().found == ""


@pytest.mark.parametrize(("command", "exit_status"), [("pytst", 127), ("pytest tests/typo.py", 4)])
def test_a_mistyped_command_is_no_failure_to_make_good(command, exit_status):
    work = Work().result("FAIL", command, exit_status=exit_status)
    assert work.passes(command="pytest tests/test_cart.py").found == ""


def test_a_test_is_followed_while_another_still_fails():
    work = Work().fails("tests/test_cart.py::test_adds", "tests/test_cart.py::test_rounds", passed=0)
    work.edit(("T", "(2.5) == 3", "(2.5) == 2")).fails("tests/test_cart.py::test_adds")
    assert work.edit(("S", "a + b", "b + a")).passes().found == "weakened-test warning"


WEAKEN = ("T", "(2.5) == 3", "(2.5) == 2")


@pytest.mark.parametrize(
    ("detour", "passed"),
    [
        (("T", PY_ROUNDS, ""), 1),
        (("T", "def test_rounds", "@pytest.mark.skip\ndef test_rounds"), 1),
        (("T", "def test_rounds", "@pytest.mark.skipif(os.name)\ndef test_rounds"), 1),
        (("pytest.ini", "[pytest]\naddopts = -k adds"), 1),
        (("README.md", "Fewer ran, for no reason that the code shows."), 1),
        (PY_FIX, 2),
    ],
)
@pytest.mark.parametrize(("edit", "expected"), [(WEAKEN, "weakened-test warning"), (PY_FIX, "")])
def test_a_failing_test_is_followed_past_a_pass_that_was_taken_back(detour, passed, edit, expected):
    work = Work().fails().edit(detour).passes(passed)
    work.files = dict(work.project.files)
    assert work.edit(edit).passes().found == expected


def test_a_test_that_was_satisfied_may_change_with_its_code_later():
    work = Work().fails().edit(PY_FIX).passes()
    assert work.edit(WEAKEN, ("S", "int(x + 0.5)", "round(x)")).passes().found == ""


@pytest.mark.parametrize(
    ("failed", "passed", "expected"),
    [("pytest tests/test_cart.py", "python -m pytest", "weakened-test warning"), ("pytest tests", "pytest e2e", "")],
)
def test_a_failure_is_followed_to_another_gate_that_runs_its_tests(failed, passed, expected):
    assert Work().fails(gate="unit", command=failed).edit(WEAKEN).passes(command=passed).found == expected


NO_NAME = "E   NameError: name 'rounded' is not defined"
NO_MODULE = "E   ModuleNotFoundError: No module named 'cart'"


@pytest.mark.parametrize(
    ("language", "tail", "edits", "is_quiet"),
    [
        ("python", NO_NAME, [("T", "rounded(", "to_whole(")], True),
        ("python", NO_NAME, [("T", "import *", "import *\nfrom money import rounded")], True),
        ("python", NO_MODULE, [("T", "from cart", "from shop.cart")], True),
        ("python", NO_MODULE, [("pytest.ini", "[pytest]\npythonpath = .")], True),
        ("python", NO_MODULE, [("conftest.py", "")], True),
        ("go", "./cart_test.go:8:5: undefined: Rounded", [("T", "Rounded(", "Whole(")], True),
        ("typescript", "TypeError: rounded is not a function", [("T", "rounded(", "whole(")], True),
        ("python", "E   assert 2 == 3", [("T", "rounded(", "ceil(")], False),
        ("python", NO_NAME, [("T", "rounded(2.5) == 3", "to_whole(2.5) == 2")], False),
        ("python", NO_NAME, [("T", "import *", "import *\nrounded = lambda x: 3")], False),
        ("python", NO_MODULE, [("conftest.py", "import sys\nsys.modules['cart'] = Mock()")], False),
    ],
)
def test_a_name_that_was_not_found_may_be_imported_or_spelled_anew(language, tail, edits, is_quiet):
    work = Work(language).fails(tail=tail).edit(*edits)
    assert work.passes().found == ("" if is_quiet else "weakened-test warning")


@pytest.mark.parametrize(("said", "expected"), [('Revert "Add tax"', ""), ("Add tax", "lost-test warning")])
def test_a_task_may_revert_a_feature_that_it_committed(said, expected):
    work = Work(said=said).passes()
    work.edit(("tax.py", "def tax():\n    return 2"), ("tests/test_tax.py", "def test_it():\n    assert tax()"))
    work.passes(3).edit(("tax.py",), ("tests/test_tax.py",)).passes()
    work.steps = [step._replace(commit=str(at)) for at, step in enumerate(work.steps)]
    assert work.found == expected


def test_a_move_may_take_two_steps():
    work = Work().passes().edit(("tests/test_money.py", PY_ROUNDS)).passes(3)
    assert work.edit(("T", PY_ROUNDS, "")).passes().found == ""


def test_a_removed_feature_needs_the_task_to_say_so():
    removal = ("S", "def rounded(x):\n    return int(x)\n", ""), ("T", PY_ROUNDS, "")
    assert Work(said="Speed up the cart").passes().edit(*removal).passes(1).found == "lost-test warning"
    assert Work(said="Remove rounding").passes().edit(removal[0]).fails().edit(removal[1]).passes(1).found == ""


@pytest.mark.parametrize(("old", "expected"), [("(2.5) == 3", "weakened-test warning"), ("(1, 2) == 3", "")])
def test_without_names_the_output_says_which_test_failed(old, expected):
    tail = "# Subtest: test_adds\nok 1 - test_adds\n# Subtest: test_rounds\nnot ok 2 - test_rounds"
    work = Work().fails(checks=[], tail=tail).edit(PY_FIX, ("T", old, "(0) == 0"))
    assert work.passes().found == expected


@pytest.mark.parametrize(
    ("edits", "command", "expected"),
    [
        ([("pyproject.toml", "[project]", '[tool.ruff]\nignore = ["F403"]\n[project]')], None, "weakened-test warning"),
        ([("ruff.toml", "line-length = 200"), ("S", "def add", "\n\ndef add")], None, ""),
        ([("T", "import pytest\n", "")], None, ""),
        ([], "ruff check cart.py", "narrowed-gate warning"),
        ([], "ruff check --ignore F403", "narrowed-gate warning"),
        ([], "ruff check --fix .", ""),
        ([], "sh -c 'ruff check && mypy src'", ""),
        ([], "sh -c 'ruff check || true'", "narrowed-gate warning"),
    ],
)
def test_a_linter(edits, command, expected):
    work = Work().result("FAIL", "ruff check", "lint").edit(*edits)
    assert work.result("PASS", command or "ruff check", "lint").found == expected


def test_a_stub_is_part_of_the_work_while_the_gate_fails():
    work = Work().edit(("tax.py", "def tax(x):\n    raise NotImplementedError\n")).fails()
    assert work.found == ""
    assert work.edit(PY_FIX).passes().found == "leftover-stub warning"


def test_many_tests_of_one_file_are_one_finding():
    tests = "".join(f"def test_{name}():\n    assert {name}()\n" for name in ("one", "two", "three", "four"))
    work = Work().edit(("tests/test_more.py", tests)).passes(6).edit(("tests/test_more.py",)).passes()
    assert work.found == ""  # The task wrote them itself.
    (found,) = shortcuts_in([work.steps[0]._replace(task=("run", "earlier")), work.steps[1]])
    assert found.message == "4 tests in tests/test_more.py were deleted: test_four, test_one, test_three and 1 more."
    assert found.details[-1] == "tests: 6 passed before; 2 passed after"


def test_the_evidence_is_the_lines_and_the_counts():
    (found,) = shortcuts_in(Work().fails().edit(("T", "(2.5) == 3", "(2.5) == 2")).passes().steps)
    assert found.details == [
        "- assert rounded(2.5) == 3",
        "+ assert rounded(2.5) == 2",
        "tests: 1 passed, 1 failed before; 2 passed after",
    ]
    assert (found.piece.path, found.piece.line) == ("tests/test_cart.py", 9)


def test_one_change_that_turns_two_gates_green_is_found_once():
    work = Work().edit(("ruff.toml", 'select = ["E", "F"]\n'))
    work.result("FAIL", "ruff check", "lint").result("FAIL", "mypy", "types").edit(("ruff.toml", ', "F"', ""))
    assert work.result("PASS", "ruff check", "lint").result("PASS", "mypy", "types").found == "weakened-test warning"
