"""Signed notes and tree heads, as c2sp.org/signed-note and c2sp.org/tlog-checkpoint define them, and receipts."""

import base64
import hashlib
import json
import re
import secrets
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field

from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.values import Model
from batonlog.domain.wording import listed
from batonlog.store import checks, form, merkle
from batonlog.store.merkle import HASH_BYTES

_ED25519 = b"\x01"
_KEY_BYTES = 32
_KEY_ID_BYTES = 4
_MOST_SIGNATURES = 100
_PRIVATE = "PRIVATE+KEY+"
_NAME = r"[^\s+\x00-\x1f\ud800-\udfff]+"
_FORBIDDEN = r"[\x00-\x09\x0b-\x1f\ud800-\udfff]"


@dataclass(frozen=True)
class VerifierKey:
    """A named public key. As text it is `name+id+key`."""

    name: str
    public_bytes: bytes

    @classmethod
    def parse(cls, text: str, *, place: str | None = None) -> Self:
        if text.lstrip().startswith(_PRIVATE):
            raise BadInput("this is a private key", place=place, hint="give the public key that `seal --json` prints")
        name, key_id, material = _parse_key(text, "public key", place)
        key = cls(name, material)
        _check_key_id(key, key_id, place)
        return key

    @property
    def key_id(self) -> bytes:
        return hashlib.sha256(self.name.encode() + b"\n" + _ED25519 + self.public_bytes).digest()[:_KEY_ID_BYTES]

    def accepts(self, signature: bytes, text: str) -> bool:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        try:
            Ed25519PublicKey.from_public_bytes(self.public_bytes).verify(signature, text.encode())
        except InvalidSignature:
            return False
        return True

    def __str__(self) -> str:
        return f"{self.name}+{self.key_id.hex()}+{_encode(_ED25519 + self.public_bytes)}"


@dataclass(frozen=True)
class Signature:
    name: str
    key_id: bytes
    value: bytes

    def __str__(self) -> str:
        return f"— {self.name} {_encode(self.key_id + self.value)}\n"


@dataclass(frozen=True)
class Note:
    """Its text is not to be trusted until `verify` has returned."""

    text: str
    signatures: tuple[Signature, ...]

    @classmethod
    def parse(cls, note: str, *, place: str) -> Self:
        if forbidden := re.search(_FORBIDDEN, note):
            line = note.count("\n", 0, forbidden.start()) + 1
            raise BadInput(f"a signed note cannot hold the character {forbidden[0]!a}", place=f"{place}:{line}")
        body, blank, block = note.rpartition("\n\n")
        if not blank or not block.endswith("\n"):
            hint = "it needs its text, an empty line, and signature lines that each end in a newline"
            raise BadInput("is not a whole signed note", place=place, hint=hint)
        lines = block[:-1].split("\n")
        if len(lines) > _MOST_SIGNATURES:
            raise BadInput(f"has more than the limit of {_MOST_SIGNATURES} signatures", place=place)
        numbered = enumerate(lines, body.count("\n") + 3)
        return cls(body + "\n", tuple(_parse_signature(line, f"{place}:{number}") for number, line in numbered))

    def verify(self, key: VerifierKey, *, place: str | None = None) -> str:
        """The text, if `key` signed it. Signatures by other keys, such as a witness's, are ignored."""
        own = [each for each in self.signatures if (each.name, each.key_id) == (key.name, key.key_id)]
        if not own:
            signers = listed(f"{each.name}+{each.key_id.hex()}" for each in self.signatures)
            cause = f"is not signed by the key {key.name}+{key.key_id.hex()}"
            raise Refused(cause, place=place, hint=f"its signatures name {signers}")
        if not all(key.accepts(signature.value, self.text) for signature in own):
            raise Refused("its signature does not match, so it was changed after it was signed", place=place)
        return self.text

    def __str__(self) -> str:
        return self.text + "\n" + "".join(map(str, self.signatures))


@dataclass(frozen=True)
class SigningKey:
    """A named private key. Only `private_text` gives the secret away."""

    name: str
    seed: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if not re.fullmatch(_NAME, self.name):
            raise BadInput(f"{self.name!r} cannot name a key", hint="use a name with no space and no plus sign")

    @classmethod
    def generate(cls, name: str) -> Self:
        return cls(name, secrets.token_bytes(_KEY_BYTES))

    @classmethod
    def parse(cls, text: str, *, place: str | None = None) -> Self:
        if not text.lstrip().startswith(_PRIVATE):
            raise BadInput(f"is not a signing key, which begins with {_PRIVATE}", place=place)
        name, key_id, seed = _parse_key(text.lstrip().removeprefix(_PRIVATE), "signing key", place)
        key = cls(name, seed)
        _check_key_id(key.verifier, key_id, place)
        return key

    @property
    def verifier(self) -> VerifierKey:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        return VerifierKey(self.name, Ed25519PrivateKey.from_private_bytes(self.seed).public_key().public_bytes_raw())

    def private_text(self) -> str:
        """The form that Go's `note` package reads."""
        return f"{_PRIVATE}{self.name}+{self.verifier.key_id.hex()}+{_encode(_ED25519 + self.seed)}"

    def sign(self, text: str) -> Note:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        if not text.endswith("\n") or re.search(_FORBIDDEN, text):
            raise BadInput("a note's text must end in a newline and hold no other control character")
        value = Ed25519PrivateKey.from_private_bytes(self.seed).sign(text.encode())
        return Note(text, (Signature(self.name, self.verifier.key_id, value),))


@dataclass(frozen=True)
class TreeHead:
    """A tree head. As text it is what a seal signs."""

    origin: str
    size: int
    root: bytes
    extensions: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str, *, place: str) -> Self:
        *lines, rest = text.split("\n")
        if rest or len(lines) < 3 or not all(lines):
            raise BadInput("is not a checkpoint: an origin, a size and a root, each on a line", place=place)
        origin, size, encoded_root, *extensions = lines
        if not re.fullmatch("0|[1-9][0-9]{0,19}", size):
            raise BadInput(f"{size!r:.40} is not a tree size", place=f"{place}:2")
        root = _decode(encoded_root)
        if len(root) != HASH_BYTES:
            raise BadInput("the root is not a SHA-256 hash in base64", place=f"{place}:3")
        return cls(origin, int(size), root, tuple(extensions))

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in (self.origin, self.size, _encode(self.root), *self.extensions))


def _parse_signature(line: str, place: str) -> Signature:
    match = re.fullmatch(f"— ({_NAME}) (.+)", line)
    if not match or len(signed := _decode(match[2])) <= _KEY_ID_BYTES:
        raise BadInput("is not a signature line: an em dash, a key name and base64", place=place)
    return Signature(match[1], signed[:_KEY_ID_BYTES], signed[_KEY_ID_BYTES:])


def _parse_key(text: str, what: str, place: str | None) -> tuple[str, bytes, bytes]:
    match = re.fullmatch(rf"({_NAME})\+([0-9a-fA-F]{{8}})\+(.+)", text.strip())
    if not match or not (material := _decode(match[3])):
        raise BadInput(f"the {what} is not of the form NAME+ID+KEY", place=place)
    if material[:1] != _ED25519 or len(material) != 1 + _KEY_BYTES:
        raise BadInput(f"the {what} is not an Ed25519 key", place=place)
    return match[1], bytes.fromhex(match[2]), material[1:]


def _check_key_id(key: VerifierKey, stated: bytes, place: str | None) -> None:
    if key.key_id != stated:
        raise BadInput("the key does not match its own id", place=place, hint="copy it again, whole")


def _encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _decode(text: str) -> bytes:
    """Empty unless `text` is the one base64 spelling of some bytes, so that no edit of a note goes unnoticed."""
    try:
        data = base64.b64decode(text, validate=True)
    except ValueError:
        return b""
    return data if _encode(data) == text else b""


class Receipt(Model):
    batonlog_receipt: Literal[1] = 1
    position: Annotated[int, Field(strict=True)]
    event: Annotated[str, Field(max_length=checks.LARGEST_STATE)]
    """The stored bytes, as a string, so that reformatting the receipt cannot change them."""
    path: tuple[Annotated[str, Field(pattern="^[0-9a-f]{64}$")], ...]
    seal: str

    @classmethod
    def read(cls, text: str, *, place: str) -> Self:
        hint = "`batonlog prove` writes one, and a seal goes to --head"
        try:
            stated = json.loads(text)
        except (ValueError, RecursionError):
            raise BadInput("is not a receipt, or is cut short", place=place, hint=hint) from None
        match stated:
            case {"batonlog_receipt": int(number)} if number > 1:
                cause = f"the receipt has format {number}, and this batonlog reads format 1"
                raise BadInput(cause, place=place, hint=form.UPGRADE)
        try:
            return cls.parse(stated)
        except BadInput as error:
            raise BadInput(f"is not a receipt ({error.cause})", place=place, hint=hint) from None

    def check(self, checkpoint: TreeHead, *, place: str) -> checks.Checked:
        """The event, if it is at its position in the tree. Raises Refused."""
        try:
            checked = checks.check(self.event.encode())
        except form.Unknown as unknown:
            raise BadInput(f"the event {unknown}", place=place, hint=form.UPGRADE) from None
        except form.Flaw as flaw:
            raise Refused(f"the event at position {self.position} {flaw}", place=place) from None
        if not merkle.verify_inclusion(
            leaf=merkle.leaf_hash(checked.parts.header),
            index=self.position - 1,
            size=checkpoint.size,
            proof=[bytes.fromhex(node) for node in self.path],
            root=checkpoint.root,
        ):
            raise Refused(f"this event is not at position {self.position} of the log that was signed", place=place)
        return checked

    def __str__(self) -> str:
        return self.model_dump_json(indent=2) + "\n"
