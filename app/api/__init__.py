"""The Python API, which `batonlog` exports: a `Log` has runs, and a `Run` has tasks."""
