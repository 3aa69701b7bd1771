"""JUnit XML as test tools really write it, parsed a chunk at a time and with no entities.

Results are counted from the test cases, because declared totals are often wrong.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Self
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler, LexicalHandler, property_lexical_handler
from xml.sax.xmlreader import AttributesImpl

from batonlog.domain import limits
from batonlog.domain.errors import BadInput
from batonlog.domain.wording import counted
from batonlog.formats.reports.reported import ALL_SKIPPED, MESSAGE_LENGTH, NO_TESTS, Outcome, Tally

_SUITES = ("testsuites", "testsuite")
_FAILURES = ("failure", "error", "rerunfailure", "rerunerror")
_RETRIES = ("flakyfailure", "flakyerror", "rerun")
_SKIPS = ("skipped", "skip")
_EXPLAINED = (*_FAILURES, *_RETRIES, *_SKIPS, "warning")
# GoogleTest, CTest and others state the outcome in an attribute of the case.
_STATED: dict[str, Outcome] = {
    **dict.fromkeys(("fail", "failed", "failure", "error", "errored", "timeout"), "failed"),
    **dict.fromkeys(("skip", "skipped", "notrun", "disabled", "ignored", "pending", "suppressed"), "skipped"),
}
_LONGEST_TAG_MIB = 32
_LONGEST_REFERENCE = len("&#x00000000;")
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_REFERENCE = re.compile(rb"&#(?:x([0-9A-Fa-f]{1,8})|([0-9]{1,9}));")
_DECLARATION = re.compile(rb"\A\s*+(?:<\?xml\s[^>]*>)?")
# A test may print a NUL, but a block of them is where a crash lost part of the file.
_HOLE = b"\0" * 256


def names_its_code_page(start: bytes) -> bool:
    """Then the parser reads the file's own bytes by that name."""
    return re.match(rb"""(?i)\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf|(?:us-)?ascii)""", start) is not None


def read(chunks: Iterator[bytes], tally: Tally, *, place: str, is_utf8: bool) -> None:
    reader = _CaseCounter(tally)
    _parse(_pieces(chunks, is_utf8=is_utf8), reader, place)
    if not reader.is_junit:
        cause = "is XML but not JUnit: it has no <testsuite> or <testcase>"
        raise BadInput(cause, place=f"{place}:1", hint="ask the tool for JUnit XML or SARIF")
    if not (tally.counts["passed"] or tally.counts["failed"]):
        tally.problems.append(ALL_SKIPPED if tally.counts["skipped"] else NO_TESTS)


@dataclass(slots=True)
class _Element:
    """An open element, and what has been learnt from those inside it."""

    tag: str
    attributes: AttributesImpl
    text: str = ""
    outcome: Outcome | None = None
    message: str | None = None
    retried: bool = False
    warning: str | None = None
    may_fail: bool = False
    """Node runs a test marked `todo`, and reports its failure without counting it."""
    seconds_inside: float | None = None
    checks_inside: int = 0
    failures_in_comments: int = 0
    failure_inside: bool = False
    """Something inside accounts for the failures that the element declares."""

    def get(self, name: str) -> str:
        return self.attributes.get(name, "").strip()

    def absorb(self, child: Self) -> None:
        self.checks_inside += child.checks_inside
        self.failure_inside |= child.failure_inside
        if (seconds := child.seconds()) is not None:
            self.seconds_inside = (self.seconds_inside or 0) + seconds

    def seconds(self) -> float | None:
        stated = self.get("time") if self.tag == "testcase" or self.tag in _SUITES else ""
        if re.fullmatch("[1-9][0-9]{0,2},[0-9]{3}", stated):
            # The comma may mark thousands or decimals, and a sum without this time would be wrong too.
            return math.nan if self.seconds_inside is None else self.seconds_inside
        has_decimal_comma = stated.count(",") == 1 and stated.find(",") > stated.rfind(".")
        stated = re.sub(r"[.\s']" if has_decimal_comma else r"[,\s']", "", stated).replace(",", ".")
        is_number = stated and re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?([eE]-[0-9]+)?", stated)
        return float(stated) if is_number else self.seconds_inside

    def explanation(self) -> str | None:
        summary, body = self.get("message"), self.text.strip()
        return (body if summary in body else f"{summary}\n{body}".strip()) or self.get("type") or None


class _CaseCounter(ContentHandler, LexicalHandler):
    def __init__(self, tally: Tally) -> None:
        super().__init__()
        self._tally = tally
        self._open: list[_Element] = []
        self.is_junit = False
        self.silent_chunks = 0
        """The parser holds a tag in memory until it ends, and says nothing meanwhile."""

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self.silent_chunks = 0
        if len(self._open) >= limits.NESTING:
            raise BadInput(f"is nested deeper than the limit of {limits.NESTING} levels")
        tag = name.rpartition(":")[2].lower()
        self.is_junit |= tag == "testcase" or tag in _SUITES
        self._open.append(_Element(tag, attrs))

    def characters(self, content: str) -> None:
        self.silent_chunks = 0
        element = self._open[-1]
        if element.tag in _EXPLAINED and len(element.text) < 2 * MESSAGE_LENGTH:
            element.text = (element.text + content).lstrip()

    def comment(self, content: str) -> None:
        """Node's closing totals are the only sign of a test that failed after its subtests had passed."""
        if len(self._open) == 1 and (total := re.fullmatch(r" (?:fail|cancelled) ([0-9]{1,12}) ", content)):
            self._open[0].failures_in_comments += int(total[1])

    def endElement(self, name: str) -> None:
        element = self._open.pop()
        if element.tag == "testcase":
            self._end_case(element)
        elif element.tag in _SUITES:
            self._end_suite(element)
        elif element.tag in _EXPLAINED:
            self._end_outcome(element)
        if self._open:
            self._open[-1].absorb(element)
        elif (seconds := element.seconds()) is not None and not math.isnan(seconds):
            self._tally.spend(round(seconds * 1000))

    def _end_outcome(self, element: _Element) -> None:
        case = self._innermost("testcase")
        if case is None:
            if element.tag in _FAILURES:  # in a suite's set-up, or in loading it
                self._count(element, self._suite_name(), "failed", element.explanation())
        elif element.tag in _RETRIES:
            case.retried = True
        elif element.tag == "warning":  # PHPUnit
            case.warning = element.explanation() or "no reason given"
        elif case.outcome != "failed" and not case.may_fail:
            case.outcome = "failed" if element.tag in _FAILURES or _could_not_run(case, element) else "skipped"
            case.may_fail = case.outcome == "skipped" and element.get("type") == "todo"
            case.message = element.explanation()

    def _end_case(self, case: _Element) -> None:
        if case.outcome is None and case.attributes.getNames() == ["time"]:
            # pytest names a case only when it ends, so this is the one that was interrupted.
            self._tally.problems.append("it has a test that never finished")
            return
        said = (case.outcome, _STATED.get(case.get("status").lower()), _STATED.get(case.get("result").lower()))
        outcome: Outcome = "failed" if "failed" in said else "skipped" if "skipped" in said else "passed"
        name = _case_name(case) or self._suite_name()
        self._count(case, name, outcome, case.message)
        if case.retried and outcome == "passed":
            self._tally.warn(f"{name} failed, and passed when it was run again")
            case.failure_inside = True  # Surefire declares the tries that failed.
        if case.warning:
            self._tally.warn(f"{name}: {case.warning}")

    def _end_suite(self, suite: _Element) -> None:
        if suite.failures_in_comments and not self._tally.counts["failed"]:
            self._tally.problems.append(
                f"it counts {counted(suite.failures_in_comments, 'failure')} that no case shows"
            )
        stated = (suite.get("failures"), suite.get("errors"))
        declared = sum(int(number) for number in stated if re.fullmatch("[0-9]{1,12}", number))
        if not declared or suite.failure_inside:
            return
        name = suite.get("name") or self._suite_name()
        if suite.checks_inside:
            self._tally.warn(f"{name} declares {counted(declared, 'failure')}, but none of its test cases failed")
            suite.failure_inside = True
        else:
            self._count(suite, name, "failed", f"declares {counted(declared, 'failure')} and lists no test case")

    def _count(self, element: _Element, name: str, outcome: Outcome, message: str | None) -> None:
        self._tally.check(name, outcome, message)
        element.checks_inside += 1
        element.failure_inside |= outcome == "failed"

    def _innermost(self, tag: str) -> _Element | None:
        return next((element for element in reversed(self._open) if element.tag == tag), None)

    def _suite_name(self) -> str:
        return next((name for element in reversed(self._open) if (name := element.get("name"))), "the test suite")


def _could_not_run(case: _Element, skip: _Element) -> bool:
    """CTest writes a test that it could not start as skipped, though it counts a failure. A real skip says SKIP_."""
    is_ctest = case.get("status") == "notrun" and case.get("name") == case.get("classname")
    return is_ctest and skip.get("message")[:5] not in ("", "SKIP_")


def _case_name(case: _Element) -> str:
    """`class.name`, unless the name already begins with its class."""
    name, group = case.get("name"), case.get("classname")
    repeats_group = name.startswith(group) and name[len(group) : len(group) + 1] in ("", ".", " ", ":")
    return name if repeats_group or not group else f"{group}.{name}" if name else group


def _parse(pieces: Iterator[bytes], reader: _CaseCounter, place: str) -> None:
    from defusedxml import DefusedXmlException
    from defusedxml.expatreader import DefusedExpatParser

    # A DOCTYPE may name an outside DTD. It is never fetched, because SAX skips external entities.
    parser = DefusedExpatParser(forbid_entities=True, forbid_external=False)
    parser.setContentHandler(reader)
    parser.setProperty(property_lexical_handler, reader)
    try:
        for piece in pieces:
            parser.feed(piece)
            reader.silent_chunks += 1
            if reader.silent_chunks > _LONGEST_TAG_MIB:
                raise BadInput(f"has a tag or comment longer than the limit of {_LONGEST_TAG_MIB} MiB")
        parser.close()
    except SAXParseException as error:
        cause = f"is cut short or is not well-formed XML ({error.getMessage()})"
        raise BadInput(cause, place=f"{place}:{error.getLineNumber()}", hint="run the tests again") from None
    except DefusedXmlException:
        cause, hint = "declares an XML entity, which is not allowed", "remove the DOCTYPE"
        raise BadInput(cause, place=f"{place}:{parser.getLineNumber()}", hint=hint) from None
    except (LookupError, ValueError) as error:
        cause = f"declares an encoding that cannot be read ({error})"
        raise BadInput(cause, place=f"{place}:1", hint="save it as UTF-8") from None
    except BadInput as error:
        raise BadInput(error.cause, place=error.place or f"{place}:{parser.getLineNumber()}", hint=error.hint) from None


def _pieces(chunks: Iterator[bytes], *, is_utf8: bool) -> Iterator[bytes]:
    """The file as legal XML, in pieces that split no character reference."""
    first = next(chunks)
    # The declaration may be late, or untrue: a shell's redirection leaves it unchanged.
    held = _DECLARATION.sub(lambda found: b"\n" * found[0].count(b"\n"), first) if is_utf8 else first.lstrip()
    for chunk in chain([b""], chunks):
        piece, hole, _ = (held + chunk).partition(_HOLE)
        split = piece.rfind(b"&", -_LONGEST_REFERENCE)
        piece, held = (piece, b"") if split < 0 else (piece[:split], piece[split:])
        yield _legal(piece, is_utf8=is_utf8)
        if hole:
            raise BadInput("holds a block of NUL bytes, so it is damaged", hint="run the tests again")
    yield held


def _legal(piece: bytes, *, is_utf8: bool) -> bytes:
    """Tests print what XML cannot hold, and their tools copy it into the report, raw or as a reference."""

    def stand_in(code: int) -> bytes:
        """Unicode has a picture of each control character, such as ␛."""
        picture = chr(0x2400 + code) if code < 0x20 else "\ufffd"
        return picture.encode("utf-8" if is_utf8 else "ascii", "xmlcharrefreplace")

    def reference(written: re.Match[bytes]) -> bytes:
        code = int(written[1], 16) if written[1] else int(written[2])
        is_legal = code in (9, 10, 13) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0xFFFF < code <= 0x10FFFF
        return written[0] if is_legal else stand_in(code)

    if is_utf8:
        piece = piece.replace("\ufffe".encode(), stand_in(0xFFFE)).replace("\uffff".encode(), stand_in(0xFFFF))
    return _REFERENCE.sub(reference, _CONTROL.sub(lambda control: stand_in(ord(control[0])), piece))
