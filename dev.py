"""Run the demo, the tests or the benchmarks with nothing installed but Python 3.11 or later and git.

    python3 dev.py demo
    python3 dev.py test [PYTEST ARGUMENTS]
    python3 dev.py oldest [PYTEST ARGUMENTS]
    python3 dev.py lint
    python3 dev.py bench [NAME]...

The first run makes `.venv/` beside this file and installs into it. `oldest` runs the demo and the quick tests
with the lowest versions that pyproject.toml allows, which it installs into `.tools/oldest/`.
"""

import hashlib
import os
import platform
import re
import shlex
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
IS_OLDEST = sys.argv[1:2] == ["oldest"]
ENVIRONMENT = ROOT / (".tools/oldest" if IS_OLDEST else ".venv")
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
# Intel Macs have wheels only of older cryptography and onnxruntime than those that are pinned.
VERSIONS = "--prefer-binary" if (sys.platform, platform.machine()) == ("darwin", "x86_64") else "-c constraints.txt"

# By job: what to install, and the commands. Further arguments go to the last command.
JOBS = {
    "demo": (".", ["python examples/nightly/pipeline.py"]),
    "test": (".[dev]", ["python -m pytest -n auto"]),
    "oldest": (".[dev]", ["python examples/nightly/pipeline.py", "python -m pytest -n auto -m 'not slow'"]),
    "lint": (".[dev]", ["ruff check", "ruff format --check", "lint-imports", "mypy"]),
    "bench": (".[bench]", ["python -m bench"]),
}


def run(*command: str) -> None:
    path = os.pathsep.join([str(SCRIPTS), os.environ.get("PATH", "")])
    program = str(SCRIPTS / command[0])
    # Without cached bytecode, each of the many processes that tests start would compile the package again.
    environment = {**os.environ, "PATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    if status := subprocess.call([program, *command[1:]], cwd=ROOT, env=environment):
        sys.exit(status)


def lowest_versions() -> list[str]:
    """pip's arguments to hold each requirement at its lower bound."""
    bounds = re.findall(r'"([\w-]+)(?:\[\w+\])?>=([\d.]+)', (ROOT / "pyproject.toml").read_text())
    constraints = ENVIRONMENT / "constraints.txt"
    constraints.write_text("".join(f"{name}=={version}\n" for name, version in bounds))
    return ["-c", str(constraints)]


def install(requirement: str) -> None:
    """Only when the requirement or the pinned versions are new to the environment."""
    wanted = b"".join(
        [requirement.encode(), *((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))]
    )
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing {requirement} into {ENVIRONMENT}", file=sys.stderr, flush=True)
    if not any(SCRIPTS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    versions = lowest_versions() if IS_OLDEST else VERSIONS.split()
    run("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *versions, "-e", requirement)
    stamp.touch()


def main(job: str = "", *arguments: str) -> None:
    if job not in JOBS or sys.version_info < (3, 11):
        sys.exit(__doc__)
    requirement, commands = JOBS[job]
    install(requirement)
    for command in commands[:-1]:
        run(*shlex.split(command))
    run(*shlex.split(commands[-1]), *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
