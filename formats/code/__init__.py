"""From source files to their tests, stubs and settings. Start at `outline.py`; `languages.py` has a row a language."""
