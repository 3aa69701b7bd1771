"""The `.planning/` trees that GSD (get-shit-done) leaves: plans, summaries, verifications and handoffs."""

from batonlog.formats.planning.layout import wanted
from batonlog.formats.planning.tree import looks_like_summary, read_tree

__all__ = ["looks_like_summary", "read_tree", "wanted"]
