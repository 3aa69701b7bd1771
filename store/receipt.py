"""A receipt: one stored event, its path to a root, and the seal that signs that root."""

import json
from typing import Annotated, Literal, Self

from pydantic import Field

from batonlog.domain.errors import BadInput, Refused
from batonlog.domain.values import Model
from batonlog.store import checks, form, merkle
from batonlog.store.signed_note import TreeHead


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
