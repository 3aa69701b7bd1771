"""XML as test tools really write it, parsed a chunk at a time and with no entities."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import Protocol
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler, LexicalHandler, property_lexical_handler
from xml.sax.xmlreader import AttributesImpl

from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.formats.text import sniff_encoding

_LONGEST_TAG_MIB = 32
_LONGEST_REFERENCE = len("&#x00000000;")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:x([0-9A-Fa-f]{1,8})|([0-9]{1,9}));")
_DECLARATION = re.compile(r"\A[\ufeff\s]*+(?:<\?xml\s[^>]*>)?")
# A test may print a NUL, but a block of them is where a crash lost part of the file.
_HOLE = "\0" * 256


class Listener(Protocol):
    def start(self, tag: str, attributes: AttributesImpl) -> None: ...
    def text(self, content: str) -> None: ...
    def comment(self, content: str) -> None: ...
    def end(self) -> None: ...


def parse(first: bytes, rest: Iterator[bytes], listener: Listener, *, place: str) -> None:
    from defusedxml import DefusedXmlException
    from defusedxml.expatreader import DefusedExpatParser

    # A DOCTYPE may name an outside DTD. It is never fetched, because SAX skips external entities.
    parser = DefusedExpatParser(forbid_entities=True, forbid_external=False)
    relay = _Relay(listener)
    parser.setContentHandler(relay)
    parser.setProperty(property_lexical_handler, relay)
    try:
        for text in _texts(first, rest):
            before, hole, _ = text.partition(_HOLE)
            parser.feed(_legal(before))
            if hole:
                raise BadInput("holds a block of NUL bytes, so it is damaged", hint="run the tests again")
            relay.silent_chunks += 1
            if relay.silent_chunks > _LONGEST_TAG_MIB:
                raise BadInput(f"has a tag or comment longer than the limit of {_LONGEST_TAG_MIB} MiB")
        parser.close()
    except SAXParseException as error:
        cause = f"is cut short or is not well-formed XML ({error.getMessage()})"
        raise BadInput(cause, place=f"{place}:{error.getLineNumber()}", hint="run the tests again") from None
    except DefusedXmlException:
        cause, hint = "declares an XML entity, which is not allowed", "remove the DOCTYPE"
        raise BadInput(cause, place=f"{place}:{parser.getLineNumber()}", hint=hint) from None
    except BadInput as error:
        raise BadInput(error.cause, place=error.place or f"{place}:{parser.getLineNumber()}", hint=error.hint) from None


class _Relay(ContentHandler, LexicalHandler):
    def __init__(self, listener: Listener) -> None:
        super().__init__()
        self._listener = listener
        self._depth = 0
        self.silent_chunks = 0
        """The parser holds a tag in memory until it ends, and says nothing meanwhile."""

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self.silent_chunks = 0
        self._depth += 1
        if self._depth > limits.NESTING:
            raise BadInput(f"is nested deeper than the limit of {limits.NESTING} levels")
        self._listener.start(name.rpartition(":")[2].lower(), attrs)

    def characters(self, content: str) -> None:
        self.silent_chunks = 0
        self._listener.text(content)

    def comment(self, content: str) -> None:
        self._listener.comment(content)

    def endElement(self, name: str) -> None:
        self._depth -= 1
        self._listener.end()


def _texts(first: bytes, rest: Iterator[bytes]) -> Iterator[str]:
    """The file without its declaration, which may be late or untrue, in pieces that split no character reference."""
    decoder = codecs.getincrementaldecoder(_encoding(first))("replace")
    held = _DECLARATION.sub(lambda declaration: "\n" * declaration[0].count("\n"), decoder.decode(first))
    for chunk in chain([b""], rest):
        text = held + decoder.decode(chunk)
        split = text.rfind("&", -_LONGEST_REFERENCE)
        text, held = (text, "") if split < 0 else (text[:split], text[split:])
        yield text
    yield held + decoder.decode(b"", final=True)


def _encoding(first: bytes) -> str:
    """The bytes are believed before the declaration, which a shell's redirection leaves behind unchanged."""
    if (sniffed := sniff_encoding(first)) != "utf-8":
        return sniffed
    has_utf8 = not first.decode("utf-8", "ignore").isascii()
    declared = re.match(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w-]{1,40})""", first)
    if declared and not has_utf8 and _is_legacy_encoding(name := declared[1].decode()):
        return name
    # The last bytes may be the start of a character that the next chunk ends.
    return "utf-8" if has_utf8 or first[:-3].isascii() else "cp1252"


def _is_legacy_encoding(name: str) -> bool:
    try:
        return b"<a\\u\xff".decode(name, "replace").startswith("<a\\u") and not name.lower().startswith("utf")
    except (LookupError, ValueError):
        return False


def _legal(text: str) -> str:
    """Tests print what XML cannot hold, and their tools copy it into the report, raw or as a reference."""
    text = _CONTROL.sub(lambda control: _stand_in(ord(control[0])), text)
    return _REFERENCE.sub(_legal_reference, text)


def _legal_reference(reference: re.Match[str]) -> str:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    return _stand_in(code) if code > 0x10FFFF or _CONTROL.match(chr(code)) else reference[0]


def _stand_in(code: int) -> str:
    """Unicode has a picture of each control character, such as ␛."""
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"
