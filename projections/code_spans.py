"""Recorded text as code in Markdown."""

import re


def code_span(line: str) -> str:
    """The fence is longer than any run of backticks inside, so the text cannot end its own span."""
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if len(fence) > 1 else f"`{line}`"
