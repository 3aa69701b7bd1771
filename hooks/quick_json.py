"""JSON through the C half of the `json` package, since importing the other half takes a fifteenth of a hook's time.

That half is not public, so whatever goes wrong with it, the package has the last word.
"""


class _Defaults:
    """What the scanner reads of a `JSONDecoder`."""

    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


def loads(text: str) -> object:
    try:
        value, end = __import__("_json").make_scanner(_Defaults)(text, 0)
        if not text[end:].strip(" \t\r\n"):
            return value
    except Exception:
        pass
    import json

    return json.loads(text)


def dumps(value: object) -> str:
    """With `ensure_ascii=False`."""
    try:
        native = __import__("_json")
        encode = native.make_encoder(None, None, native.encode_basestring, None, ": ", ", ", False, False, True)
        return "".join(encode(value, 0))
    except Exception:
        import json

        return json.dumps(value, ensure_ascii=False)
