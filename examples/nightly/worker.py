"""One agent of the example pipeline: it checks the links of some pages, a batch at a time.

Run again after a crash, the same code carries on at its first unfinished batch.

    python worker.py AGENT_ID FOLDER [--pause-after BATCHES]
"""

import argparse
import re
import sys
from pathlib import Path

import batonlog


def broken_links(page: Path) -> list[str]:
    return [link for link in re.findall(r"\]\(([^)]+)\)", page.read_text()) if not (page.parent / link).exists()]


def check(agent_id: str, folder: Path, pause_after: int | None) -> None:
    pages = sorted(page.as_posix() for page in folder.glob("*.md"))
    with batonlog.Log() as log, log.run().task(agent_id, items=pages) as task:
        for number, batch in enumerate(task.batches(), start=1):
            task.complete_batch({"name": page, "score": 0 if broken_links(Path(page)) else 100} for page in batch)
            print(f"agent {agent_id} checked {Path(batch[0]).name} to {Path(batch[-1]).name}", flush=True)
            if number == pause_after:
                sys.stdin.read()  # Stands for slow work, during which the pipeline kills this process.
        index = folder / "index.txt"
        index.write_text("\n".join(pages))
        task.files(created=[index])
        task.gate("index", passed=[f"{folder.name} is indexed"])
        task.handoff(f"All {len(pages)} pages of {folder} are indexed.", next_steps=[f"Publish {index.as_posix()}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent_id")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pause-after", type=int)
    check(**vars(parser.parse_args()))
