"""A project's log: opening it, the load-decide-append loop, and the history of a run."""
