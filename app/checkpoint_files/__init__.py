"""Keeping the checkpoint files in step with the log. After a write, `refreshing` takes these steps:

1. `wanted` finds the tasks and phases that got events, and renders their files with `projections.checkpoints`.
2. `syncing` compares them with the disk and puts the differences right, within the bounds of `output_folder`.
3. `manifest` notes what was left on disk.
"""
