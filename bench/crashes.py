"""Kills parallel writers at random moments, and checks that nothing acknowledged is lost, doubled or left stale."""

import argparse
import logging
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, chdir, closing, redirect_stderr, redirect_stdout
from io import StringIO
from itertools import count
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NoReturn

from batonlog import Log
from batonlog.api.wiring import open_journal
from batonlog.app.checkpoint_files.refreshing import CheckpointFiles
from batonlog.app.trust import proofs
from batonlog.cli.main import batonlog
from batonlog.domain.events import BatchCompleted
from batonlog.journal.journal import open_store
from batonlog.project.project import Project

WRITERS = 4
KILLS_A_STORE = 48
_LONGEST_PAUSE = 0.08
_ACKNOWLEDGED = "acknowledged.txt"
_START = "task start check --run r --profile compliance --resume"


class Broken(Exception):
    """A promise was not kept."""


def crash(kills: int, chance: random.Random) -> Counter[str]:
    """In the working folder, on a store that does not exist yet, so that its creation is among the moments."""
    tally: Counter[str] = Counter()
    names = (f"w{number}" for number in count())
    Path(_ACKNOWLEDGED).touch()
    while tally["kills"] < kills:
        tally["kills"] += _kill_writers(names, chance)
        tally["stops"] += 1
        tally["stale"] += _was_left_stale()
        recorded, acknowledged = _check_after_next_command()
    return tally + Counter(acknowledged=acknowledged, unacknowledged=recorded - acknowledged)


def warm_up() -> None:
    """Import all that a writer needs, so that a forked one spends its short life on writing."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for line in (_START, "batch a"):
            _command(f"{line} --store .batonlog")
        Log(".batonlog").close()


def _kill_writers(names: Iterator[str], chance: random.Random) -> int:
    """Some die among survivors and are replaced; then all die, with nobody left to tidy up."""

    def start() -> BaseProcess:
        write = chance.choice([_write_by_command, _write_by_api])
        writer = multiprocessing.get_context("fork").Process(target=write, args=[next(names)], daemon=True)
        writer.start()
        return writer

    writers = [start() for _ in range(WRITERS)]
    killed = []
    for _ in range(WRITERS):
        time.sleep(chance.uniform(0, _LONGEST_PAUSE))
        killed.append(writers.pop(chance.randrange(WRITERS)))
        killed[-1].kill()
        writers.append(start())
    time.sleep(chance.uniform(0, 4 * _LONGEST_PAUSE))
    for writer in writers:
        writer.kill()
    for writer in (*killed, *writers):
        writer.join()
        if writer.exitcode != -9:
            raise Broken(f"a writer failed by itself, with status {writer.exitcode}")
    return len(killed) + len(writers)


def _write_by_command(name: str) -> NoReturn:
    _command(_START)
    for number in count():
        _command(f"batch {name}-{number} --run r")
        _acknowledge(f"{name}-{number}")
    raise AssertionError


def _write_by_api(name: str) -> NoReturn:
    task = Log(actor=name).run("r").task("check", profile="compliance")
    for number in count():
        task.complete_batch([f"{name}-{number}"])
        _acknowledge(f"{name}-{number}")
    raise AssertionError


def _acknowledge(item: str) -> None:
    with open(_ACKNOWLEDGED, "ab", buffering=0) as file:
        file.write(f"\n{item}\n".encode())


def _command(line: str) -> None:
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as said:
        status = batonlog.main(["--actor", "crasher", *line.split()], standalone_mode=False)
    if status or "Warning" in said.getvalue():
        raise Broken(f"`batonlog {line}` said: {said.getvalue()}")


def _was_left_stale() -> bool:
    """Also waits for a server to notice that its clients are dead."""
    project = Project.find()
    if store := open_store(project, create=False, say=print):
        with closing(store), store.locked():
            return project.stale_marker.exists()
    return False


def _check_after_next_command() -> tuple[int, int]:
    """Returns how many items are recorded, and how many were acknowledged."""
    _command("run list")
    project = Project.find()
    if project.stale_marker.exists():
        raise Broken("the next command left the files marked stale")
    acknowledged = [line for line in Path(_ACKNOWLEDGED).read_text().split("\n")[:-1] if line]
    recorded: Counter[str] = Counter()
    with open_journal(project, say=print) as journal:
        if journal.exists:
            if found := proofs.verify(journal).problems or CheckpointFiles(journal).check().differences:
                raise Broken(f"after the next command: {found}")
            batches = (entry.event for entry in journal.store.entries() if isinstance(entry.event, BatchCompleted))
            recorded.update(item.name for batch in batches for item in batch.items)
    if wrong := [item for item in (*acknowledged, *recorded) if recorded[item] != 1]:
        raise Broken(f"lost or doubled: {wrong}")
    if litter := list(Path().rglob(".qa/*.tmp")):
        raise Broken(f"half-written files are left: {litter}")
    return len(recorded), len(acknowledged)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.crashes", description=__doc__)
    parser.add_argument("kills", type=int, metavar="N", help="at least this many SIGKILLs")
    parser.add_argument("--postgresql", action="store_true", help="on a temporary server of its own, not on SQLite")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.getLogger("batonlog").setLevel(logging.ERROR)
    for name in [name for name in os.environ if name.startswith(("BATONLOG_", "PG"))]:
        del os.environ[name]
    from tests import postgres

    warm_up()
    tally: Counter[str] = Counter()
    chance = random.Random(options.seed)
    with ExitStack() as whole:
        server = whole.enter_context(postgres.running()) if options.postgresql else None
        while tally["kills"] < options.kills:
            with tempfile.TemporaryDirectory(prefix="batonlog-crashes-") as folder, chdir(folder), ExitStack() as one:
                os.environ["BATONLOG_STORE"] = one.enter_context(server.database()) if server else f"{folder}/.batonlog"
                try:
                    tally += crash(min(KILLS_A_STORE, options.kills - tally["kills"]), chance)
                except Broken as broken:
                    sys.exit(f"Broken after {tally['kills']} kills or more: {broken}")
    print(
        f"{tally['kills']:,} kills. All {tally['acknowledged']:,} acknowledged writes are there once, "
        f"and so are {tally['unacknowledged']:,} whose writer died before it could say so.\n"
        f"The log verified after each of {tally['stops']:,} full stops. "
        f"{tally['stale']:,} of them left the files marked stale, and the next command mended those."
    )


if __name__ == "__main__":
    main()
