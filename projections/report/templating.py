"""Where the templates are, and how they are read."""

from collections.abc import Callable
from typing import Any

import jinja2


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
