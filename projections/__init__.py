"""Events in; checkpoint files, prompts, reports, SQL views and the search index out."""
