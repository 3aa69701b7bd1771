"""Masking of recognisable secrets before they are stored.

A mask is one bare word, such as MASKED_GITHUB_TOKEN, and no match takes in a closing quote or half an escape, so raw
JSON and YAML stay parseable. Hooks import this module: it needs only `re`, and a pattern is compiled when its marker is
seen. Every repeat is bounded or cannot be entered twice over the same text, which keeps the time linear. Only a single
character is ever repeated possessively: Python before 3.11.5 mismatches a possessive group.

The rules of `narrow_masking` come first, and those of `wide_masking` work on what they leave.
"""

import re

from batonlog.domain.narrow_masking import NAMES, PASSWORD_NAMES, mask_narrowly, might_match_narrowly
from batonlog.domain.wide_masking import KEY_LABELS, MASK, mask_widely, might_match_widely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

_NAME_FIELDS = frozenset(("items", "more_items", "item", "name", "done_steps", "open_steps", "current_step"))
"""The fields of events that name an item or a test."""


def might_hold_secret(text: str) -> bool:
    """False only if `mask` would change nothing, in the text or, if it is JSON, in any string that it encodes."""
    return might_match_narrowly(text) or might_match_widely(text)


def mask(text: str, *, narrow: bool = False) -> tuple[str, list[str]]:
    """The text with its secrets masked, and each kind that was found, once."""
    kinds: list[str] = []
    # A mask can give the secret next to it the boundary that it lacked, so one pass is not always the last.
    while True:
        masked = mask_narrowly(text, kinds) if might_match_narrowly(text) else text
        if masked == text and not narrow and might_match_widely(text):
            masked = mask_widely(text, kinds)
        if masked == text:
            return text, list(dict.fromkeys(kinds))
        text = masked


def mask_name(name: str) -> tuple[str, list[str]]:
    """`mask` for an item or a test. A number from its hash keeps apart the names that differ only in a secret."""
    masked, kinds = mask(name)
    if kinds:
        from hashlib import sha256

        number = int.from_bytes(sha256(name.encode(errors="replace")).digest()[:4])
        masked = re.sub(MASK, rf"\g<0>_{number}", masked, count=1)
    return masked, kinds


def mask_value(value: "Any", *, narrow: bool = False, known: "Container[str]" = ()) -> "tuple[Any, list[str]]":
    """`mask` over every string of a JSON-like tree, keys included. The tree that is given is not changed.

    The names that are `known` stay as they are: the log has them already, and a mask would make them other items.
    """
    kinds: list[str] = []

    def mask_tree(node: "Any", field: object = None) -> "Any":
        if isinstance(node, str):
            is_name = field in _NAME_FIELDS and not narrow
            if is_name and node in known:
                return node
            masked, found = mask_name(node) if is_name else mask(node, narrow=narrow)
            kinds.extend(found)
            return masked
        if isinstance(node, list | tuple):
            members = [mask_tree(member, field) for member in node]
            return members if isinstance(node, list) else tuple(members)
        return mask_mapping(node) if isinstance(node, dict) else node

    def mask_mapping(mapping: "dict[Any, Any]") -> "dict[Any, Any]":
        masked: dict[Any, Any] = {}
        for number, (key, member) in enumerate(mapping.items(), 1):
            name = mask_tree(key)
            # Two secrets of one kind have one mask, and neither value may be lost.
            while name != key and (name in masked or name in mapping):
                name = f"{name}_{number}"
            if isinstance(member, str) and isinstance(key, str):
                member = _mask_under(key, member, kinds) if key.lower().endswith(NAMES) else member
                member = member if narrow else _mask_widely_under(key, member, kinds)
            masked[name] = mask_tree(member, key)
        return masked

    return mask_tree(value), list(dict.fromkeys(kinds))


def _mask_under(key: str, value: str, kinds: list[str]) -> str:
    """Masks a value as it would be in the raw JSON, where its key gives it away."""
    name = re.split(r"[^\w-]", key)[-1]
    masked, found = mask(f'{name}": "{value}', narrow=True)
    kinds += found
    return masked.partition('": "')[2]


def _mask_widely_under(key: str, value: str, kinds: list[str]) -> str:
    """As it would be in the raw JSON."""
    if not key.lower().rstrip("0123456789").endswith(("pass", "pwd", *PASSWORD_NAMES, *KEY_LABELS)):
        return value
    import json

    name = re.split(r"[^\w.-]", key)[-1]
    masked, found = mask(f'"{name}": {json.dumps(value, ensure_ascii=False)}')
    kinds += found
    return str(json.loads(masked.partition('": ')[2]))
