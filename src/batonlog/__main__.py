"""The entry point of the `batonlog` command and of `python -m batonlog`."""

import gc
import io
import os
import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Imports and folds make many objects and little garbage, so collect seldom, and not at all on the way out.
    gc.set_threshold(100_000, 50, 100)
    # Pydantic would search every installed package for plugins, and show them our events.
    if "PYDANTIC_DISABLE_PLUGINS" not in os.environ:
        os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
        os.unsetenv("PYDANTIC_DISABLE_PLUGINS")  # Pydantic still sees it; a command that a gate runs does not.
    try:
        if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
            _run_hook(sys.argv[2:])
        else:
            _run_command()
    finally:
        gc.freeze()


def _run_hook(arguments: list[str]) -> None:
    """Without click, which is slow to load and exits 2 on a bad flag: to Claude Code, that means "block"."""
    from batonlog.integrations.claude.hook import answer

    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    answer(words[words.index("--store") + 1] if "--store" in words[:-1] else None)


def _run_command() -> None:
    from batonlog.cli.main import batonlog

    batonlog(prog_name="batonlog")


if __name__ == "__main__":
    main()
