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
    try:
        _run_command()
    finally:
        gc.freeze()


def _run_command() -> None:
    # Pydantic would search every installed package for plugins, and show them our events.
    if "PYDANTIC_DISABLE_PLUGINS" not in os.environ:
        os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
        os.unsetenv("PYDANTIC_DISABLE_PLUGINS")  # Pydantic still sees it; a command that a gate runs does not.
    from batonlog.cli.main import batonlog

    batonlog(prog_name="batonlog")


if __name__ == "__main__":
    main()
