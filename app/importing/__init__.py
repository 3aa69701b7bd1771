"""Importing the files that other tools leave: GSD's `.planning/`, task lists, checkpoint files and bundles.

`importer` takes these steps. Start there.

1. `trees` sorts the paths by the project that they lie in.
2. `disk_version` and, for `--history`, `git_versions` fetch each tree's bytes. `versions` reads them into facts, with
   the readers in `formats`.

Then, under the write lock, with a `ledger` of what the log already holds:

3. `planning_runs` and `checkpoint_runs` find each file's run, its task and its earlier versions. `backfill` tells them
   which committed versions the log has seen.
4. `additions` finds the facts that are new and the events that they supersede. `live` keeps it from undoing a
   command, and `redacted_text` from bringing back a redacted text.
5. `appending` records the file and its new facts. `tick_batches` first sorts a task list's ticks into batches.

Last, in a git repository:

6. `commit_events` gives each plan's commits, which `commit_matching` finds and `commit_reading` reads.
"""
