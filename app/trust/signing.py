"""The user's signing key. It is kept away from the project, so that a copy of the log cannot sign for itself."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from batonlog.domain.errors import BadInput
from batonlog.formats import text
from batonlog.store.signed_note import SigningKey, VerifierKey

_SETTING = "BATONLOG_SIGNING_KEY"
_FOLDER_SETTING = "APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME"


def key_path() -> Path:
    configured = os.environ.get(_FOLDER_SETTING, "")
    folder = Path(configured) if os.path.isabs(configured) else Path.home() / ".config"
    return folder / "batonlog" / "signing.key"


def existing_key() -> SigningKey | None:
    """BATONLOG_SIGNING_KEY holds the key or names its file."""
    if setting := os.environ.get(_SETTING):
        return SigningKey.parse(_text_or_file(setting), place=_SETTING)
    path = key_path()
    return SigningKey.parse(text.read_text(path), place=str(path)) if os.path.exists(path) else None


def signing_key(say: Callable[[str], None]) -> SigningKey:
    """Made on first use."""
    if key := existing_key():
        return key
    path = key_path()
    try:
        _create(path)
    except OSError as error:
        hint = f"set {_SETTING}, or {_FOLDER_SETTING} to a folder that can be written"
        raise BadInput(f"cannot keep a signing key here ({error.strerror})", place=str(path), hint=hint) from None
    key = SigningKey.parse(text.read_text(path), place=str(path))
    say(f"Created a signing key in {path}\nIts public key, for whoever checks your seals: {key.verifier}")
    return key


def public_key(given: str) -> VerifierKey:
    """From its text, or from a file that holds it."""
    if "+" not in given and not os.path.isfile(given):
        hint = "give the `public_key` that its signer's `batonlog seal --json` printed"
        raise BadInput("is neither a file nor a key of the form NAME+ID+KEY", place="the public key", hint=hint)
    return VerifierKey.parse(_text_or_file(given).strip().removeprefix("Public key: "), place="the public key")


def _text_or_file(given: str) -> str:
    return text.read_text(Path(given)) if os.path.isfile(given) else given


def _create(path: Path) -> None:
    """`mkstemp` gives mode 600. If two processes create a key at once, both use the one that was linked first."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(f"{SigningKey.generate(f'batonlog/{os.urandom(4).hex()}').private_text()}\n".encode())
            file.flush()
            os.fsync(descriptor)
        with suppress(FileExistsError):
            os.link(draft, path)
    finally:
        os.unlink(draft)
