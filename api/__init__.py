"""The API: a `Log` has runs, and a `Run` has tasks. Every front door calls it, and only it wires a log together."""
