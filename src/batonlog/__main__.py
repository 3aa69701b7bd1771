"""The entry point of the `batonlog` command and of `python -m batonlog`."""

import io
import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    from batonlog.cli.main import batonlog

    batonlog(prog_name="batonlog")


if __name__ == "__main__":
    main()
