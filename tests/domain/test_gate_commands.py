"""What a command's words and exit status say when it prints nothing."""

import pytest

from batonlog.domain.witnessing import outcomes_of


def results(line, status=0, output="", **options):
    outcomes = outcomes_of(line, output, status, **options)
    return {outcome.gate: outcome.status for outcome in outcomes if outcome.status != "WARN"}


@pytest.mark.parametrize(
    ("line", "gate"),
    [
        ("pytest", "tests"),
        ("pytest -k 'a|b; c' 2>&1", "tests"),
        ("pytest > out.txt 2>&1;", "tests"),
        ("pytest -q # a | b", "tests"),
        ("pytest \\\n  -q", "tests"),
        ("cd api && source .venv/bin/activate && python3.11 -m pytest", "tests"),
        ("(cd web && npm test)", "tests"),
        ("rm -f out | cat; pytest", "tests"),
        ("CI=1 timeout 60 uv run --with pytest-xdist pytest -n 2", "tests"),
        (".venv/bin/pytest && echo ok", "tests"),
        ("npm run test:unit -- --bail", "tests"),
        ("pnpm vitest run", "tests"),
        ("python manage.py test", "tests"),
        ("./gradlew clean test", "tests"),
        ("go test ./...", "tests"),
        ("cd api &&\n  pytest -v", "tests"),
        ("make -C api test", "tests"),
        ("pnpm --filter web test", "tests"),
        ("tox -e py311 -- -k lint", "tests"),
        ("nox -s tests", "tests"),
        ("mise run test:ci", "tests"),
        ("bun run --filter @shop/cart test", "tests"),
        ("npm -w web test -- --watchAll=false", "tests"),
        ("yarn workspace web test", "tests"),
        ("pnpm --filter web exec vitest run", "tests"),
        ("./gradlew :app:test -x lint", "tests"),
        ("doppler run --project shop -- bun test", "tests"),
        ("docker compose exec -T -w /app web pytest", "tests"),
        ("GOCACHE=$(pwd)/.cache go test ./...", "tests"),
        ("bash -lc 'cd api && pytest -k \"a or b\"'", "tests"),
        ("set -o pipefail; pytest | tee log", "tests"),
        ("cat > a.py <<'END'\nif it's (\nEND\npytest", "tests"),
        ("npx -y eslint .", "lint"),
        ("make lint", "lint"),
        ("cargo clippy -- -D warnings", "lint"),
        ("npx tsc --noEmit", "types"),
        ("ruff format --check", "format"),
    ],
)
def test_a_test_or_lint_command_is_a_gate(line, gate):
    assert (results(line), results(line, 1)) == ({gate: "PASS"}, {gate: "FAIL"})


@pytest.mark.parametrize(
    "line",
    [
        *("pytest | tail", "pytest 2>&1|tee log", "pytest || true", "pytest; echo done", "pytest\necho done"),
        *("pytest &", "true || pytest", "true ||\npytest", "! pytest", "echo $(pytest)", "exit 0; pytest"),
        *(
            "if false; then pytest; fi",
            "cat <<END\npytest",
            "echo 'a\npytest",
            "echo `x && pytest -q`",
        ),
        *("echo pytest", "pip install pytest", "npm install jest", "yarn add jest", "git commit -m 'make test'"),
        *("pytest --version", "pytest --co", "ruff format", "ruff check --exit-zero", "python -c 'pytest'"),
        *("npm run test:watch", "make -n test", "", ";", "()"),
        *("pytest -V", "tsc -v", "go test -list=. ./...", "make -i test", "mvn test -DskipTests=true", "ctest -N"),
        *("./gradlew -x test build", "npm --prefix test install", "tox -e docs", "tox -l", "nox --session=lint"),
        *("true ||\n\npytest", "true || false &&\npytest", "python -V pytest"),
        *("npx jest --clearCache", "npm test -- --clearCache", "tsc -b --clean", "ruff check --fix-only ."),
        *("ruff check --diff .", "ruff check -e .", "./gradlew test -x test", "mvn test -fn", "./mvnw test -fn"),
        *("sh -c 'pytest | tail'", "(pytest; true)", "{ pytest; } | tail", "f() { pytest; }", "sh -n test.sh"),
        *("set -e; set +e; pytest; echo", "set -e; pytest && echo ok; echo", "set +o pipefail; pytest | tail"),
        *("for n in 1 2; do pytest; done", "docker run -d shop pytest", "make check", "(" * 5000 + "pytest | tail"),
    ],
)
def test_a_hidden_status_or_another_command_is_no_gate(line):
    assert results(line) == {}


@pytest.mark.parametrize(
    ("line", "gates"),
    [
        ("ruff check && mypy && pytest", ["lint", "types", "tests"]),
        ("npm ci && npm test", ["tests"]),
        ("(a) && (pytest)", ["tests"]),
        ("set -e; npm ci; npm test; echo done", ["tests"]),
        ("ruff check &&\npytest", ["lint", "tests"]),
        ("turbo run typecheck test", ["types", "tests"]),
    ],
)
def test_a_chain_passes_every_gate_but_its_failure_is_nobodys(line, gates):
    assert results(line) == dict.fromkeys(gates, "PASS")
    assert results(line, 1) == {}
    assert all(outcome.may_have_failed for outcome in outcomes_of(line, "", 1))


def test_an_unknown_status_proves_nothing():
    assert results("pytest", None) == {}


def test_in_powershell_a_gate_must_be_the_only_program():
    for line in ("pytest -q 2>&1", r"Set-Location api; .venv\Scripts\pytest.exe", "cd api && npm test"):
        assert results(line, powershell=True) == {"tests": "PASS"}
    for line in ("git status; jest", "git status && jest", "mypy && jest", "pytest | Select-Object -Last 5"):
        assert results(line, powershell=True) == {}


@pytest.mark.parametrize(
    ("output", "is_the_shells"),
    [
        ("/bin/bash: line 1: jest: command not found", True),
        ("starting\n/bin/bash: line 1: gone/out.txt: No such file or directory\n", True),
        ("(eval):cd:1: no such file or directory: gone", True),
        ("Set-Location: Cannot find path 'gone' because it does not exist.", True),
        ("jest: The term 'jest' is not recognized as a name of a cmdlet, function, or so.\nCheck the spelling.", True),
        ("/usr/bin/python3: No module named pytest", True),
        ('npm error Missing script: "test"\nnpm error', True),
        ("/bin/bash: line 1: 4242 Killed pytest", False),
        ("/bin/sh: 1: convert: not found\nmake: *** [Makefile:2: test] Error 127", False),
        ("Checking source: 3 errors", False),
    ],
)
def test_the_shells_own_complaint_is_told_from_a_programs_failure(output, is_the_shells):
    assert results("make test", 1, output) == ({} if is_the_shells else {"tests": "FAIL"})


@pytest.mark.parametrize(
    ("line", "status"),
    [
        *((line, "PASS") for line in ("./smoke", "echo a; echo b", "git diff | grep -q x", "set -e; ./a; echo done")),
        *((line, "PASS") for line in ("ruff check && tsc", "pytest --version && pytest", "tox -e docs", "./a; echo")),
        *((line, "WARN") for line in ("./smoke | tail", "./smoke || true", "./smoke; exit 0", "./smoke || echo no")),
        *((line, "WARN") for line in ("pytest --co", "ruff check && pytest --co", "tsc | grep -v x", "mvn test -fn")),
    ],
)
def test_a_line_that_is_named_as_a_gate_passes_unless_something_hides_its_status(line, status):
    assert [(outcome.gate, outcome.status) for outcome in outcomes_of(line, "", 0, gate="g")] == [("g", status)]
    assert results(line, 3, gate="g") == {"g": "FAIL"}
