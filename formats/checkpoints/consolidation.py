"""`progress/phase-N-checkpoint.json`. It only repeats the agents' files, in no fixed shape, so it gives no facts."""

from batonlog.formats.checkpoints.fields import Fields, Stated
from batonlog.formats.checkpoints.recognition import progress_name


def read(path: str, fields: Fields) -> Stated:
    # Its name says which of our files it stands in for, and inside, `phase` may be any wording.
    named = Fields({}, warnings=fields.warnings).phase(otherwise=progress_name(path).phase)
    return Stated(named or fields.phase(otherwise=None))
