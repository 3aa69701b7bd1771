"""Importing the files that other tools leave: planning trees, task lists, JSON checkpoints and bundles.

`importer` takes these steps. Start there.

1. `trees` sorts the paths by the project that they lie in.
2. `versions` reads each tree's files into facts, with the readers of `formats`. For `--history`, `committed` gives it
   the bytes that git holds.

Then, under the write lock, with a `ledger` of what the log already holds:

3. `planning_runs` and `checkpoint_runs` find each file's run, its task and its earlier versions. `backfill` tells them
   which committed versions the log has seen.
4. `additions` finds the facts that are new and the events that they supersede. `live` keeps it from undoing a
   command, and `erased` from bringing back a redacted text.
5. `appending` records the file and its new facts. `ticking` first sorts a task list's ticks into batches.

Last, in a git repository:

6. `joining` records each plan's commits, which `commit_matching` finds and `commit_reading` reads.
"""
