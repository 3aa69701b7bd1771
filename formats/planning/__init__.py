"""The `.planning/` trees that GSD (get-shit-done) leaves: plans, summaries, verifications and handoffs."""

from batonlog.formats.planning.layout import near_miss, wanted
from batonlog.formats.planning.tree import looks_like_summary, read_tree

__all__ = ["looks_like_summary", "near_miss", "read_tree", "wanted"]
