"""Running batonlog and git as a user would."""

import json
import shlex
import subprocess
import sys

from click.testing import CliRunner

from batonlog.cli.main import batonlog

PROGRAM = (sys.executable, "-m", "batonlog")
"""For tests that need a process of their own."""


class Baton:
    """`baton("task start t --title", title)`: the first argument is split as a shell would, the rest are not."""

    def __call__(self, line, *arguments, exits=0, stdin=None):
        words = [*shlex.split(line), *map(str, arguments)]
        result = CliRunner().invoke(batonlog, words, input=stdin, catch_exceptions=False, prog_name="batonlog")
        assert result.exit_code == exits, f"batonlog {line} exited {result.exit_code}:\n{result.output}"
        return result

    def json(self, line, *arguments, **options):
        return json.loads(self(f"--json {line}", *arguments, **options).stdout)

    def error(self, line, *arguments, exits=2, **options):
        """The message of a command that must fail."""
        return self(line, *arguments, exits=exits, **options).stderr

    def script(self, lines):
        for line in lines.strip().splitlines():
            self(line)


def git(*arguments, cwd=None):
    return subprocess.run(["git", *arguments], cwd=cwd, check=True, capture_output=True, text=True).stdout.strip()
