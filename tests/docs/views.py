"""Writes the end of docs/reference/sql.md from the views' own comments: `python -m tests.docs.views`."""

import textwrap

from batonlog.projections.analytics import catalog
from tests.shared import REPOSITORY

PAGE = REPOSITORY / "docs/reference/sql.md"
MARK = "<!-- The rest is generated: python -m tests.docs.views -->\n"
GLUE = "\N{NO-BREAK SPACE}"


def page():
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return "\n".join([written + MARK, *(section(catalog.view(name)) for name in catalog.ALL_NAMES)])


def section(view):
    columns = ", ".join(f"`{name}`" if kind == "VARCHAR" else f"`{name}{GLUE}{kind}`" for name, kind, _ in view.columns)
    meanings = [wrapped(f"- `{name}`: {meaning}", "  ") for name, _, meaning in view.columns if meaning]
    blocks = [f"### {view.name}", view.meaning, wrapped(columns), "\n".join(meanings)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def wrapped(text, indent=""):
    return textwrap.fill(text, 120, subsequent_indent=indent, break_on_hyphens=False).replace(GLUE, " ")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
