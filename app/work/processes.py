"""Running a gate's command. Its output passes through as it comes, and its hash and last lines are kept."""

import hashlib
import os
import queue
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import IO, NamedTuple

from batonlog.domain import secrets
from batonlog.domain.errors import BadInput
from batonlog.domain.results import Execution
from batonlog.formats.reports.reported import plain

TIMED_OUT, NOT_EXECUTABLE, NOT_FOUND, SIGNALLED = 124, 126, 127, 128
TAIL_LENGTH = 4000

_CHUNK = 64 * 1024
_GRACE_SECONDS = 3
"""Between asking a command to end and killing it."""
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


def run(command: Sequence[str], *, timeout: timedelta | None, sinks: Sinks) -> Ended:
    """With a timeout, the command gets a process group of its own, so that all it started can be ended with it."""
    line, started, output = command_line(command), time.monotonic(), _Output()
    try:
        process = subprocess.Popen(
            windows_line(command) if os.name == "nt" else command,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=timeout is not None,
        )
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError)
        status = NOT_FOUND if is_missing else NOT_EXECUTABLE
        cause = "command not found" if is_missing else f"cannot be run ({error.strerror})"
        return Ended(Execution(command=line, exit_status=status), status, 0, f"{command_line(command[:1])}: {cause}")
    child = _Child(process, has_group=timeout is not None)
    with child.following_signals(), child.limited_to(timeout):
        for stream, chunk in child.chunks():
            output.add(stream, chunk)
            sinks[stream](chunk)
        process.wait()
    status, fault = child.outcome()
    execution = Execution(
        command=line,
        exit_status=status,
        timed_out=child.timed_out,
        output_sha256=output.digest.hexdigest(),
        output_tail=output.tail(),
    )
    return Ended(execution, status, round((time.monotonic() - started) * 1000), fault, child.interruption)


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
    def __init__(self, process: subprocess.Popen[bytes], *, has_group: bool) -> None:
        self._process = process
        self._has_group = has_group and os.name == "posix"
        self.interruption: int | None = None
        self.timed_out = False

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
        # A terminal sends Ctrl-C to our whole group by itself.
        if self._has_group or number != signal.SIGINT or not any(map(os.isatty, (0, 1, 2))):
            self._send(number)

    def _time_out(self) -> None:
        if self._process.poll() is None:
            self.timed_out = True
            self._send(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE_SECONDS)
            if sys.platform == "win32":
                self._process.kill()  # In case taskkill is missing or was refused.
            else:
                self._send(signal.SIGKILL)

    def _send(self, number: int) -> None:
        with suppress(OSError, ValueError):
            if sys.platform == "win32":
                # Windows has no signals to send, and ending a process there leaves its children running.
                subprocess.run(["taskkill", "/T", "/F", "/PID", str(self._process.pid)], capture_output=True)
            elif self._has_group:
                os.killpg(self._process.pid, number)
            else:
                self._process.send_signal(number)


def _pump(pipe: IO[bytes], stream: int, arrivals: queue.Queue[tuple[int, bytes]]) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), _CHUNK):
            arrivals.put((stream, chunk))
    arrivals.put((stream, b""))


class _Output:
    """The two streams join the tail by whole lines, so that neither can split a secret in the other."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self._lines = b""
        self._unended = [b"", b""]
        self._is_cut = False

    def add(self, stream: int, chunk: bytes) -> None:
        self.digest.update(chunk)
        lines, line_end, rest = (self._unended[stream] + chunk).rpartition(b"\n")
        joined = self._lines + lines + line_end
        self._is_cut |= max(len(joined), len(rest)) > _CHUNK
        self._lines, self._unended[stream] = joined[-_CHUNK:], rest[-_CHUNK:]

    def tail(self) -> str | None:
        """Far more than is kept is masked first, since the end of a secret alone is not recognised."""
        text = (self._lines + b"\n".join(filter(None, self._unended))).decode(errors="replace")
        masked, _ = secrets.mask(plain(text, len(text)))
        if len(masked) <= TAIL_LENGTH and not self._is_cut:
            return masked or None
        end = masked[-TAIL_LENGTH:]
        return "…" + (end.partition("\n")[2] or end)
