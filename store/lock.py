"""A lock between processes, which the system frees when its holder dies."""

import os
import sys
import threading
import time
from contextlib import suppress

_TURN_SECONDS = 0.008
_LONGEST_IN_LINE_SECONDS = 1.0


def take_lock(path: str, timeout: float) -> int:
    """What to hand to `free_lock`. Raises TimeoutError.

    The file is opened each time, so that a forked child never shares its parent's lock.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        if not _try(descriptor) and not (timeout > 0 and _wait_in_line(path, descriptor, timeout)):
            raise TimeoutError
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def free_lock(descriptor: int) -> None:
    try:
        _release(descriptor)
    finally:
        os.close(descriptor)


def _wait_in_line(path: str, descriptor: int, timeout: float) -> bool:
    """Whether it got the lock in time.

    Passing the lock to another process costs more than a write, so busy writers do better in short turns. Waiters
    queue on a second lock, and the first in line sleeps for one turn before it asks for the real one. The line only
    sets the order: a waiter leaves it after a while, since the process ahead may be suspended.
    """
    deadline = time.monotonic() + timeout
    line = os.open(f"{path}.line", os.O_RDWR | os.O_CREAT, 0o666)
    is_first = False
    try:
        is_first = _try(line) or _wait(line, min(_LONGEST_IN_LINE_SECONDS, timeout / 2))
        time.sleep(_TURN_SECONDS)
        return _try(descriptor) or _wait(descriptor, max(0, deadline - time.monotonic()))
    finally:
        if is_first:
            _release(line)
        os.close(line)


def holder(path: str) -> int | None:
    """The id of the process that has the lock. Only Linux tells."""
    with suppress(OSError, ValueError), open("/proc/locks") as table:
        inode = os.stat(path).st_ino
        for _, kind, _, _, pid, file, *_ in map(str.split, table):
            if kind == "FLOCK" and file.endswith(f":{inode}") and int(pid) > 0 and _may_have_open(pid, path):
                return int(pid)
    return None


def _may_have_open(pid: str, path: str) -> bool:
    """The inode is not proof, as another disk can have the same. Nor is the device, which overlays misreport."""
    try:
        with os.scandir(f"/proc/{pid}/fd") as descriptors:
            return os.path.realpath(path) in (os.path.realpath(each.path) for each in descriptors)
    except OSError as error:
        return isinstance(error, PermissionError)


if sys.platform == "win32":
    import msvcrt

    def _try(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def _wait(descriptor: int, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            time.sleep(0.005)
            if _try(descriptor):
                return True
        return False

    def _release(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _try(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _wait(descriptor: int, timeout: float) -> bool:
        """Blocks in the kernel, where polling would starve some writers. flock has no timeout, so a thread waits.

        The thread has its own handle on the open file. If it gets the lock after the caller gave up,
        closing that last handle frees it.
        """
        handle, taken = os.dup(descriptor), threading.Event()

        def wait() -> None:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX)
                taken.set()
            finally:
                os.close(handle)

        threading.Thread(target=wait, daemon=True).start()
        return taken.wait(timeout)

    def _release(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
