"""Comparing two runs."""

from batonlog.app import reading
from batonlog.app.workspace import Workspace
from batonlog.projections.diff import Diff, differences, outcomes, setting_changes


def diff(workspace: Workspace, first: str, second: str) -> Diff:
    before, after = (reading.history(workspace, name).run for name in (first, second))
    return Diff(before.id, after.id, differences(outcomes(before), outcomes(after)), setting_changes(before, after))
