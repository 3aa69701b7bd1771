"""Starting a command so that all it starts can be stopped with it, and its terminal stays usable.

Only the terminal's foreground process group may read from it, so on a terminal the command stays in our group, and its
descendants are found by their parents. Elsewhere it gets a group of its own, which also holds its orphans.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

_GRACE_SECONDS = 3
"""Between asking a process to end and killing it."""
_POLL_SECONDS = 0.05
_GUARD = "trap '' HUP INT QUIT TERM; read _ || kill -KILL 0"
"""Leads the command's group, and kills it if we die: a SIGKILL to our own group would no longer reach it."""


class ProcessTree:
    def __init__(self, process: subprocess.Popen[bytes], group: int | None) -> None:
        self.process, self._group = process, group
        self._members = {process.pid}
        self.was_stopped = False

    def send(self, number: int) -> None:
        self.was_stopped = True
        if sys.platform == "win32":
            # Windows has no signals to send, and ending a process there leaves its children running.
            if not _is_from_the_keyboard(number):
                with suppress(OSError):
                    subprocess.run(["taskkill", "/T", "/F", "/PID", str(self.process.pid)], capture_output=True)
            return
        members = self._alive()
        if self._group:
            with suppress(OSError):
                os.killpg(self._group, number)
        elif _is_from_the_keyboard(number):
            return
        for member in members:
            with suppress(OSError):
                if os.getpgid(member) != self._group:
                    os.kill(member, number)

    def finish(self) -> None:
        """Kill whatever has not ended within the grace."""
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._alive() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        if sys.platform != "win32":
            self.send(signal.SIGKILL)
        self.process.kill()

    def _alive(self) -> list[int]:
        """A member is remembered, since it loses its parent when that ends first."""
        table = _process_table()
        members = {pid for pid, (_, group) in table.items() if pid in self._members or group == self._group}
        while children := {pid for pid, (parent, _) in table.items() if parent in members} - members:
            members |= children
        self._members = members - {self._group} | ({self.process.pid} if self.process.poll() is None else set())
        # The command comes first, so that it cannot start its next step when a child ends.
        return sorted(self._members, key=lambda pid: pid != self.process.pid)


@contextmanager
def started(command: str | Sequence[str], folder: Path | None = None) -> Iterator[ProcessTree]:
    """With its output in pipes. Raises OSError if it cannot start. If it was stopped, none of it outlives the block."""
    with ExitStack() as stack:
        terminal = _terminal(stack)
        group = _guarded_group(stack) if terminal is None and sys.platform != "win32" else None
        modes = _modes(terminal)
        process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, process_group=group
        )
        tree = ProcessTree(process, group)
        try:
            yield tree
        finally:
            if process.poll() is None:
                tree.send(signal.SIGTERM)
            if tree.was_stopped:
                tree.finish()
                _restore(terminal, modes)


def _is_from_the_keyboard(number: int) -> bool:
    """A terminal sends Ctrl-C to our whole group by itself."""
    return number == signal.SIGINT and any(map(os.isatty, (0, 1, 2)))


def _terminal(stack: ExitStack) -> int | None:
    try:
        descriptor = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK) if sys.platform != "win32" else None
    except OSError:
        return None
    if descriptor is not None:
        stack.callback(os.close, descriptor)
    return descriptor


def _guarded_group(stack: ExitStack) -> int | None:
    try:
        guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
    except OSError:  # An image without a shell.
        return None
    stack.callback(guard.communicate, b"\n")
    return guard.pid


def _modes(terminal: int | None) -> list[Any] | None:
    if terminal is None or sys.platform == "win32":
        return None
    import termios

    with suppress(OSError, termios.error):
        if os.tcgetpgrp(terminal) == os.getpgrp():
            return termios.tcgetattr(terminal)
    return None


def _restore(terminal: int | None, modes: list[Any] | None) -> None:
    """A program that is killed at a prompt leaves the echo off."""
    if terminal is not None and modes and _modes(terminal) and sys.platform != "win32":
        import termios

        with suppress(termios.error):
            termios.tcsetattr(terminal, termios.TCSANOW, modes)


def _process_table() -> dict[int, tuple[int, int]]:
    """The parent and the group of each living process. Slim images have no `ps`, and macOS has no /proc."""
    rows = []
    if sys.platform == "linux":
        for name in filter(str.isdecimal, os.listdir("/proc") if os.path.isdir("/proc") else ()):
            with suppress(OSError):
                rows.append([name.encode(), *Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()[:3]])
    elif sys.platform != "win32":
        with suppress(OSError):
            listing = subprocess.run(["ps", "-A", "-opid=", "-ostate=", "-oppid=", "-opgid="], capture_output=True)
            rows = [line.split() for line in listing.stdout.splitlines()]
    return {int(row[0]): (int(row[2]), int(row[3])) for row in rows if len(row) == 4 and not row[1].startswith(b"Z")}
