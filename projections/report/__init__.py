"""The report of a run: `building` makes the `model`, `sections` words it, and `markdown` and `html` draw it."""
