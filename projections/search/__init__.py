"""Search over all that was recorded: by meaning with a local model, joined with a ranking by keyword."""
