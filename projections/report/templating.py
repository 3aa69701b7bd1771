"""Where the templates are, and how recorded text is kept from acting as markup in them."""

import re
from collections.abc import Callable
from typing import Any

import jinja2

from batonlog.domain.wording import code_span, one_line, printable


def environment(*packages: str, autoescape: bool, **filters: Callable[..., Any]) -> jinja2.Environment:
    """The report's templates, and those in the `templates` folder of each other package."""
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "batonlog.projections.report")]
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=autoescape,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    templates.filters.update(filters, thousands="{:,}".format)
    return templates


_MARKUP = re.compile(
    r"""
    \\(?=[^\w\s]|_|$) | `                               # an escape; code
    | (?<!\s)\* | \*(?!\s) | (?<![^\W_])_ | _(?![^\W_]) # emphasis, but not 2 * 3 or snake_case
    | (?<=\S)~ | ~(?=~) | (?<=[^\s(])\$(?!\w)           # what could close a strike or a formula
    | <(?=[A-Za-z/!?]|[^\s<>]*>) | &(?=\#?\w+;)         # HTML
    | (?<=\])[(\[] | \[(?=[\^!])                        # a link, a footnote or an alert
    | ^(?:\#(?=\#*(?:\s|$)) | > | \[(?=[ xX]\]|.*\]:) | [-+](?=[-\s]|$))  # what opens a block
    """,
    re.VERBOSE,
)
_NUMBERED = re.compile(r"^(\d{1,9})([.)])(?=\s|$)")
# What its writer set in backticks stays so. Addresses, mentions and issue numbers join it: GitHub links them
# whatever is escaped, and notifies somebody.
_LITERAL = re.compile(
    r"(`[^`\s](?:[^`]*[^`\s])?`|(?:(?:https?|ftp)://|www\.)[^\s`]*[^\s`.,;:)]|(?<![a-z0-9])@[a-z0-9](?:[\w/.@-]*\w)?|"
    r"(?<![a-z0-9])(?:(?:[a-z0-9-]{1,39}/[\w.-]{1,100})?#|gh-)[0-9]+(?![a-z0-9]))",
    re.IGNORECASE,
)


def visible(text: str) -> str:
    return printable(text.replace("\r\n", "\n"))


def plain(text: str) -> str:
    """On one line."""
    pieces = _LITERAL.split(one_line(visible(text)))
    escaped = ""
    for number, piece in enumerate(pieces):
        if number % 2 == 0:
            escaped += _MARKUP.sub(r"\\\g<0>", piece)
        else:  # Two backticks side by side would read as one fence.
            escaped += " " * escaped.endswith("`") + f"`{piece.strip('`')}`" + " " * (pieces[number + 1][:1] == "`")
    return _NUMBERED.sub(r"\1\\\2", escaped)


def code(text: str) -> str:
    return code_span(one_line(visible(text)))


def cell(markdown: str) -> str:
    return markdown.replace("|", "\\|")
