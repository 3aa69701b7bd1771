"""Running a gate's command. Its output passes through as it comes, and its hash and last lines are kept."""

import hashlib
import os
import queue
import re
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from batonlog.app.work.process_tree import ProcessTree, started
from batonlog.domain import secrets
from batonlog.domain.errors import BadInput
from batonlog.domain.results import Execution
from batonlog.formats.reports.reported import plain

TIMED_OUT, NOT_EXECUTABLE, NOT_FOUND, SIGNALLED = 124, 126, 127, 128
TAIL_LENGTH = 4000

_CHUNK = 64 * 1024
_READ_BYTES = 2 * 1024 * 1024
"""How much of the end of the output is searched for a runner's summary."""
_LINGER_SECONDS = 0.5
_LINGER_BYTES = 4 * 1024 * 1024
"""How much more is read after the command exits. What it left in the background may keep its pipes open for ever."""
_POLL_SECONDS = 0.05
_BATCH_FILES = (".bat", ".cmd")
_WINDOWS_PROGRAMS = (".com", ".exe", *_BATCH_FILES)


Sinks = tuple[Callable[[bytes], None], Callable[[bytes], None]]
"""Where stdout and stderr go."""


class Ended(NamedTuple):
    execution: Execution
    exit_status: int
    """As a shell would give it."""
    duration_ms: int
    fault: str | None
    """In words; None if it exited 0."""
    interruption: int | None = None
    output: str = ""
    """Not masked, so never to be stored."""
    is_output_cut: bool = False
    masked: frozenset[str] = frozenset()
    """The kinds of secret that were masked in the execution's tail."""


def own_streams() -> Sinks:
    """Where a child's output goes by itself, whatever a program has put in the place of `sys.stdout`."""

    def write(descriptor: int, chunk: bytes) -> None:
        with suppress(OSError), open(descriptor, "wb", closefd=False) as stream:
            stream.write(chunk)

    return partial(write, 1), partial(write, 2)


def words_of(line: str) -> list[str]:
    """A line as a shell would split it. No shell runs it, so one that needs a shell is refused."""
    try:
        words = shlex.split(line)
        signs = list(shlex.shlex(line, punctuation_chars=True))
    except ValueError as error:
        raise BadInput(f"the command cannot be split into words ({str(error).lower()})") from None
    if any(not sign.strip("();<>|&") for sign in signs):
        raise BadInput("the command needs a shell", hint=f"give {['sh', '-c', line]}")
    return words


def command_line(command: Sequence[str]) -> str:
    """As it is recorded: quoted for a POSIX shell, with bytes that are not UTF-8 escaped."""
    return os.fsencode(shlex.join(command)).decode(errors="backslashreplace")


def run(command: Sequence[str], *, timeout: timedelta | None, sinks: Sinks, folder: Path | None = None) -> Ended:
    line, began, output = command_line(command), time.monotonic(), _Output()
    with ExitStack() as stack:
        try:
            child = _Child(stack.enter_context(started(windows_line(command) if os.name == "nt" else command, folder)))
        except OSError as error:
            is_missing = isinstance(error, FileNotFoundError)
            status = NOT_FOUND if is_missing else NOT_EXECUTABLE
            cause = "command not found" if is_missing else f"cannot be run ({error.strerror})"
            if is_missing and " " in command[0] and len(command) == 1:
                cause += " (no shell reads it: give each word by itself, or put `sh -c` before it)"
            execution = Execution(command=line, exit_status=status)
            return Ended(execution, status, 0, f"{command_line(command[:1])}: {cause}")
        with child.following_signals(), stack.pop_all(), child.limited_to(timeout):
            for stream, chunk in child.chunks():
                output.add(stream, chunk)
                sinks[stream](chunk)
            child.wait()
    status, fault = child.outcome()
    tail, masked = output.tail()
    execution = Execution(
        command=line,
        exit_status=status,
        timed_out=child.timed_out,
        output_sha256=output.digest.hexdigest(),
        output_tail=tail,
    )
    duration_ms = round((time.monotonic() - began) * 1000)
    return Ended(execution, status, duration_ms, fault, child.interruption, *output.end(_READ_BYTES), masked)


def windows_line(command: Sequence[str]) -> str:
    """The line that starts a command on Windows, where a batch file's arguments pass through cmd.exe."""
    words = [_windows_program(command[0]), *command[1:]]
    is_batch_file = words[0].lower().endswith(_BATCH_FILES)
    return " ".join(map(_quoted_for_cmd, words)) if is_batch_file else subprocess.list2cmdline(words)


def _windows_program(name: str) -> str:
    """`npm` means npm.cmd, and `./gradlew` gradlew.bat.

    Windows itself would try only `.exe`, and before Python 3.12.1 `shutil.which` can pick the shell script beside them.
    """
    folders = [""] if os.path.dirname(name) else ["", *os.get_exec_path()]
    endings = [""] if name.lower().endswith(_WINDOWS_PROGRAMS) else _WINDOWS_PROGRAMS
    paths = (os.path.join(folder.strip('"'), name + ending) for folder in folders for ending in endings)
    return next((os.path.abspath(path) for path in paths if os.path.isfile(path)), name)


def _quoted_for_cmd(word: str) -> str:
    """Unquoted, `a||b` would run `b` when the command fails, and exit as `b` did. `%NAME%` is still expanded."""
    if word and not re.search(r'[\s"&|<>^()]', word):
        return word
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'


class _Child:
    def __init__(self, tree: ProcessTree) -> None:
        self._tree, self._process = tree, tree.process
        self.interruption: int | None = None
        self.timed_out = False

    def wait(self) -> None:
        self._process.wait()

    def outcome(self) -> tuple[int, str | None]:
        """The exit status and the fault. A command that was cut short did not pass, even if it then exited 0."""
        status = self._process.returncode
        if self.timed_out:
            return TIMED_OUT, "the command timed out"
        if status == 0 and self.interruption:
            status = -self.interruption
        if status < 0:
            return SIGNALLED - status, f"the command was ended by signal {-status}"
        if status >= 2**31:  # A crash on Windows. Its shells show the status signed, and Python can exit with no other.
            status -= 2**32
        return status, f"the command exited {status}" if status else None

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """Output as it arrives, numbered as in `Sinks`."""
        arrivals: queue.Queue[tuple[int, bytes]] = queue.Queue(maxsize=16)
        pipes = (self._process.stdout, self._process.stderr)
        for stream, pipe in enumerate(pipes):
            threading.Thread(target=_pump, args=(pipe, stream, arrivals), daemon=True).start()
        still_open, waited, late_bytes = len(pipes), 0.0, 0
        while still_open and waited < _LINGER_SECONDS and late_bytes < _LINGER_BYTES:
            has_exited, since, chunk = self._process.poll() is not None, time.monotonic(), b""
            with suppress(queue.Empty):
                stream, chunk = arrivals.get(timeout=_POLL_SECONDS)
                still_open -= not chunk
            if has_exited:
                waited += min(time.monotonic() - since, _POLL_SECONDS)
                late_bytes += len(chunk)
            if chunk:
                yield stream, chunk

    @contextmanager
    def limited_to(self, timeout: timedelta | None) -> Iterator[None]:
        if timeout is None:
            yield
            return
        timer = threading.Timer(min(timeout.total_seconds(), threading.TIMEOUT_MAX), self._time_out)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    @contextmanager
    def following_signals(self) -> Iterator[None]:
        """A signal to us is meant for the command, and we stay to record how it ended."""
        is_main = threading.current_thread() is threading.main_thread()
        numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        heeded = [number for number in numbers if is_main and signal.getsignal(number) != signal.SIG_IGN]
        earlier = {number: signal.signal(number, self._pass_on) for number in heeded}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    def _pass_on(self, number: int, _: object) -> None:
        self.interruption = number
        self._tree.send(number)

    def _time_out(self) -> None:
        if self._process.poll() is None:
            self.timed_out = True
            self._tree.send(signal.SIGTERM)
            self._tree.finish()


def _pump(pipe: IO[bytes], stream: int, arrivals: queue.Queue[tuple[int, bytes]]) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), _CHUNK):
            arrivals.put((stream, chunk))
    arrivals.put((stream, b""))


class _Output:
    """The two streams join the tail by whole lines, so that neither can split a secret in the other."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self._lines = bytearray()
        self._unended = [b"", b""]
        self._length = 0

    def add(self, stream: int, chunk: bytes) -> None:
        self.digest.update(chunk)
        self._length += len(chunk)
        lines, line_end, rest = (self._unended[stream] + chunk).rpartition(b"\n")
        self._lines += lines + line_end
        del self._lines[:-_READ_BYTES]
        self._unended[stream] = rest[-_CHUNK:]

    def end(self, size: int) -> tuple[str, bool]:
        """The last bytes as text, and whether there were more."""
        kept = self._lines[-size:] + b"\n".join(filter(None, self._unended))
        return kept.decode(errors="replace"), len(kept) < self._length

    def tail(self) -> tuple[str | None, frozenset[str]]:
        """Far more than is kept is masked first, since the end of a secret alone is not recognised."""
        text, is_cut = self.end(_CHUNK)
        masked, kinds = secrets.mask(plain(text, len(text)))
        if len(masked) > TAIL_LENGTH or is_cut:
            end = masked[-TAIL_LENGTH:]
            masked = "…" + (end.partition("\n")[2] or end)
        return masked or None, frozenset(kinds if "MASKED_" in masked else ())
