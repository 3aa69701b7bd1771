"""The inbox, where hooks leave messages for the next command to record.

A message is one JSON file, whose name begins with the time at which it was posted. It is plain text, so that `redact`
can mask it in place. If it cannot be written, the time and the cause are noted outside the store.
"""

import json
import os
import time

SET_ASIDE = "set-aside"
DRAFT = ".draft"
REASON = ".why"
"""The ending of the file that says why a message was set aside."""
_STAMP_DIGITS = 16


def post(inbox: str, message: dict[str, object]) -> None:
    """When it returns, the whole message is on disk, with its secrets masked. Raises OSError."""
    from batonlog.domain.secrets import mask_value

    data = json.dumps(mask_value(message)[0], ensure_ascii=False).encode(errors="replace")
    if not os.path.isdir(inbox):
        _create(inbox)
    name = os.path.join(inbox, f"{time.time_ns() // 1000:0{_STAMP_DIGITS}}-{os.urandom(8).hex()}")
    try:
        with open(name + DRAFT, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(name + DRAFT, f"{name}.json")
    finally:
        if os.path.exists(name + DRAFT):
            os.unlink(name + DRAFT)
    sync(inbox)


def waiting(inbox: str | os.PathLike[str], ending: str = ".json") -> list[str]:
    """The names of the messages, oldest first."""
    try:
        names = os.listdir(inbox)
    except OSError:
        return []
    return sorted(name for name in names if name.endswith(ending) and name[:_STAMP_DIGITS].isdecimal())


def posted_at(name: str) -> int:
    """In microseconds since the epoch."""
    return int(name[:_STAMP_DIGITS])


def seconds_since(name: str) -> float:
    return time.time() - posted_at(name) / 1_000_000


def sync(folder: str | os.PathLike[str]) -> None:
    """Make a folder's list of names durable, where the system has a way to."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _create(inbox: str) -> None:
    """The store may not exist yet, and its folder must stay out of git from the first file on."""
    folder = os.path.dirname(inbox)
    os.makedirs(inbox, exist_ok=True)
    if not os.path.exists(ignore := os.path.join(folder, ".gitignore")):
        with open(ignore, "w", encoding="utf-8") as file:
            file.write("*\n")
    sync(folder)
    sync(os.path.dirname(folder))


def remember_loss(store_folder: str, cause: str) -> None:
    """If no place takes it, the hook's own report is all there is."""
    line = f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {' '.join(cause.split())}\n"
    append_outside(_losses_of(store_folder), line)


def remembered_losses(store_folder: str) -> dict[str, list[str]]:
    """For each file that notes a loss, its lines: a time, a space and the cause."""
    return {path: text.splitlines() for path, text in read_outside(_losses_of(store_folder)).items() if text}


def append_outside(name: str, text: str) -> bool:
    """To a file outside the store, in the first of the user's folders that takes it. False if none does."""
    for path in (os.path.join(folder, name) for folder in outside_folders()):
        try:
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            if _is_ours(path):
                with open(path, "a", encoding="utf-8", errors="replace") as file:
                    file.write(text)
                return True
        except OSError:
            continue
    return False


def read_outside(name: str) -> dict[str, str]:
    """By path, what each file of that name holds."""
    found = {}
    for path in (os.path.join(folder, name) for folder in outside_folders()):
        try:
            with open(path, encoding="utf-8", errors="replace") as file:
                if _is_ours(path):
                    found[path] = file.read()
        except OSError:
            continue
    return found


def outside_folders() -> list[str]:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser(os.path.join("~", ".local", "state"))
    temporary = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
    return [os.path.join(state, "batonlog"), os.path.join(temporary, f"batonlog-{_user()}")]


def _losses_of(store_folder: str) -> str:
    from hashlib import sha256

    return f"lost-{sha256(os.fsencode(os.path.realpath(store_folder))).hexdigest()[:16]}.log"


def _is_ours(path: str) -> bool:
    """Anybody can make a folder among the temporary files."""
    return os.lstat(os.path.dirname(path)).st_uid == _user()


def _user() -> int:
    return os.getuid() if hasattr(os, "getuid") else 0
