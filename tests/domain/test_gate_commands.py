import pytest

from batonlog.domain.gate_commands import gates_in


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
        ("npx -y eslint .", "lint"),
        ("make lint", "lint"),
        ("cargo clippy -- -D warnings", "lint"),
        ("npx tsc --noEmit", "types"),
        ("ruff format --check", "format"),
    ],
)
def test_a_test_or_lint_command_is_a_gate(line, gate):
    assert gates_in(line) == ([gate], True)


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
            "(a) && (pytest)",
        ),
        *("echo pytest", "pip install pytest", "npm install jest", "yarn add jest", "git commit -m 'make test'"),
        *("pytest --version", "pytest --co", "ruff format", "ruff check --exit-zero", "python -c 'pytest'"),
        *("npm run test:watch", "make -n test", "", ";", "()"),
    ],
)
def test_a_hidden_status_or_another_command_is_no_gate(line):
    assert gates_in(line)[0] == []


def test_a_chain_passes_every_gate_but_its_failure_is_nobodys():
    assert gates_in("ruff check && mypy && pytest") == (["lint", "types", "tests"], False)
    assert gates_in("npm ci && npm test") == (["tests"], False)
    assert gates_in("set -e; npm ci; npm test") == (["tests"], False)
