"""The `.planning/` trees that GSD (get-shit-done) leaves: plans, their outcomes, and the roadmap above them."""

from batonlog.formats.planning.layout import near_miss, overview_kind, wanted
from batonlog.formats.planning.tree import looks_like_summary, read_tree

__all__ = ["looks_like_summary", "near_miss", "overview_kind", "read_tree", "wanted"]
