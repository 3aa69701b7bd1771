"""Makes the samples of a release, with the answers that they give: `python -m tests.released.freeze EMPTY_FOLDER`.

It adds a `format-` folder with a store, and a `hooks-` folder with what hooks leave behind. It replaces none.
"""

import json
import os
import shutil
import socket
import sys
from contextlib import contextmanager
from pathlib import Path
from string import ascii_lowercase
from unittest import mock

from batonlog.domain.agents import AGENTS
from batonlog.domain.errors import StoreError
from batonlog.domain.events import RunStarted
from batonlog.journal.journal import Journal
from batonlog.project import snapshot
from batonlog.store.form import FORMAT
from batonlog.store.transaction import Transaction
from batonlog.version import VERSION
from tests.released import hooked, work
from tests.released.answers import answers
from tests.released.sandbox import new_project
from tests.shared import REPOSITORY
from tests.shell import Baton

HERE = Path(__file__).parent
_ROOT = "/srv/shop"


def store_sample(folder):
    """Makes it in `folder/sample`, and gives that path."""
    sample, baton = folder / "sample", Baton()
    with new_project(folder), _neutral_root():
        sample.mkdir()
        work.record(baton)
        (sample / "public.key").write_text(baton.json("seal --out", sample / "log.seal")["public_key"] + "\n")
        baton("prove 5 --out", sample / "receipt.json")
        baton("redact --text-from - --reason", "a password in a note", stdin=work.SECRET)
        baton("export --out", sample / "log.bundle")
        shutil.copy(".batonlog/log.db", sample)
        _save(sample / "answers.json", answers(baton))
    return _anonymous(sample)


def hooks_sample(folder):
    """Like `store_sample`."""
    sample, baton = folder / "sample", Baton()
    with new_project(folder):
        sample.mkdir()
        _save(sample / "installed.json", hooked.installed(baton, [*AGENTS, *(f"{agent} --guard" for agent in AGENTS)]))
        locked = mock.patch.object(Journal, "write", side_effect=StoreError("is locked"))
        with locked, mock.patch.dict(os.environ, BATONLOG_RUN="ci"):
            baton("gate run build -- true", exits=3)
        hooked.keep_waiting(sample, lambda: (hooked.claude_sessions(baton), hooked.other_sessions(baton)))
        _save(sample / "answers.json", answers(baton, hooked.QUESTIONS))
    return _anonymous(sample)


@contextmanager
def _neutral_root():
    """Events name the project's folder, and are hashed, so it cannot be replaced afterwards."""
    append = Transaction.append

    def moved(transaction, run, fact, **header):
        if isinstance(fact.event, RunStarted) and fact.event.root:
            fact = fact._replace(event=fact.event.model_copy(update={"root": _ROOT}))
        return append(transaction, run, fact, **header)

    worktree = mock.patch.object(snapshot, "worktree_name", return_value=_ROOT)
    with mock.patch.object(Transaction, "append", moved), worktree:
        yield


def _anonymous(sample):
    ours = (f"{sample.parent}/", f"{REPOSITORY}/", f"{sys.prefix}/", f"{Path.home()}/", f"@{socket.gethostname()}")
    for file in filter(Path.is_file, sample.rglob("*")):
        if named := [name for name in ours if name.encode() in file.read_bytes()]:
            raise SystemExit(f"{file} names this machine: {', '.join(named)}")
    return sample


def _save(file, value):
    file.write_text(json.dumps(value, indent=1) + "\n", "utf-8")


def main(folder):
    if (hooks := HERE / f"hooks-{VERSION}").exists():
        raise SystemExit(f"{hooks} exists; a new release needs a new version")
    names = (HERE / f"format-{FORMAT}{letter}" for letter in ("", *ascii_lowercase[1:]))
    store = next(name for name in names if not name.exists())
    for place, made in {store: store_sample(folder / "store"), hooks: hooks_sample(folder / "hooks")}.items():
        shutil.copytree(made, place)
        print(f"Made {place}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
