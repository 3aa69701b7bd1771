"""Looking at a store's bytes, changing them behind its back, and making other stores to merge with."""

import zlib
from contextlib import contextmanager
from pathlib import Path

from batonlog.api.wiring import open_journal
from batonlog.app.trust import bundles
from batonlog.project.project import Project
from batonlog.store import form

WORK = """
run start r
task start t --item a --item b --gate tests
batch a --key first
note "the password is hunter2-alpha" --key second
gate record tests --status FAIL
note done
"""
"""Seven events: the batch is at position 4, the secret at 5 and the gate at 6."""


def sql(journal, statement, *parameters):
    with journal.store.locked(), journal.store.backend.transaction(write=True):
        return journal.store.backend.execute(statement, *parameters)


def parts_at(journal, position):
    (row,) = journal.store.rows(position - 1, position)
    return form.Parts.of(row.state)


def put(journal, position, state):
    sql(journal, "UPDATE stored_events SET state = ? WHERE originator_version = ?", bytes(state), position)


def with_body(parts, body):
    """Another body, under a header whose hash fits it."""
    old, new = (form.body_hash(parts.salt, each).encode() for each in (parts.body, body))
    return form.Parts(parts.header.replace(old, new), parts.salt, body)


def holders(journal, secret):
    """The rows, snapshots and files of a store that hold a text."""
    wanted = secret.encode()
    found = [row.position for row in journal.store.rows() if wanted in row.state]
    snapshots = journal.store.backend.execute("SELECT originator_id, state FROM stored_snapshots")
    found += [name for name, state in snapshots if wanted in zlib.decompress(state)]
    # Closing the shared-memory file here would drop SQLite's locks on it, and it holds no content.
    files = (path for path in journal.project.folder.rglob("*") if path.is_file() and not path.name.endswith("-shm"))
    return found + [path.name for path in files if wanted in path.read_bytes()]


@contextmanager
def other_store(folder):
    said = []
    with open_journal(Project.find(folder), actor="tester", say=said.append) as opened:
        opened.said = said
        yield opened


def send(source, target, run=None):
    """Returns the number of events that were sent, and of those that were new."""
    carrier = Path.home() / "carried.bundle"
    return bundles.export_bundle(source, carrier, run and [run]), bundles.import_bundle(target, carrier)
