"""The entry point of the `batonlog` command and of `python -m batonlog`."""

import atexit
import gc
import io
import os
import sys

_M_ARENA_MAX = -8
_NO_PLUGINS = "PYDANTIC_DISABLE_PLUGINS"
_PLUGIN_LOADER = "pydantic.plugin._loader"


def main() -> None:
    _prepare_output()
    # Imports and folds make many objects and little garbage, so collect seldom.
    gc.set_threshold(100_000, 50, 100)
    # Pydantic would search every installed package for plugins, and show them our events.
    if _NO_PLUGINS not in os.environ:
        os.environ[_NO_PLUGINS] = "__all__"
        os.unsetenv(_NO_PLUGINS)  # Pydantic still sees it; a command that a gate runs does not.
    ending: list[object] = []
    atexit.register(_leave_at_once, ending)
    try:
        if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
            _run_hook(sys.argv[2:])
        else:
            _run_command()
        ending.append(0)
    except SystemExit as stop:
        ending.append(stop.code)
        raise


def _leave_at_once(ending: list[object]) -> None:
    """The last exit handler. All that would follow is freeing each object, which is a twentieth of a hook's time."""
    if ending and isinstance(status := ending[0], int):
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except OSError:
            return  # Python's own exit reports it.
        os._exit(status)


def _prepare_output() -> None:
    """UTF-8 with `\\n` line ends, whatever the system and its locale."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed before we started, as by `>&-`.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def _skip_plugin_loader() -> None:
    """Even with plugins off, pydantic imports the code that finds them, which is a twelfth of the time of a write.

    A stand-in says that there are none, and gives way to the real module if it is asked for anything else.
    """

    def from_the_real_one(name: str) -> object:
        sys.modules.pop(_PLUGIN_LOADER)
        return getattr(__import__(_PLUGIN_LOADER, fromlist=[name]), name)

    stand_in = sys.modules[_PLUGIN_LOADER] = type(sys)(_PLUGIN_LOADER)
    vars(stand_in).update(get_plugins=tuple, __getattr__=from_the_real_one, __path__=[], __file__=__file__)


def _run_hook(arguments: list[str]) -> None:
    """Without click, which is slow to load and exits 2 on a bad flag: to Claude Code, that means "block"."""
    from batonlog.hooks import answering

    def log_reader() -> "answering.LogReader":
        from batonlog.integrations import session_edges

        return session_edges

    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    store, agent = (words[words.index(flag) + 1] if flag in words[:-1] else None for flag in ("--store", "--agent"))
    answering.answer(store, agent, log_reader, guard="--guard" in words)


def _run_command() -> None:
    import click

    from batonlog.cli.main import batonlog

    _spare_address_space()
    if os.environ[_NO_PLUGINS] == "__all__":
        _skip_plugin_loader()
    names = batonlog.list_commands(click.Context(batonlog))
    command = next((word for word in sys.argv[1:] if word in names), None)
    # On Windows click expands `*`, `~` and `%NAME%` in every argument. That suits file names, but not recorded text.
    batonlog(prog_name="batonlog", windows_expand_args=command in ("import", "validate"))


def _spare_address_space() -> None:
    """glibc sets aside 64 MiB for each of DuckDB's threads, and aborts the process where `ulimit -v` forbids that."""
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            import ctypes

            if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
                mallopt(_M_ARENA_MAX, 1)


if __name__ == "__main__":
    main()
