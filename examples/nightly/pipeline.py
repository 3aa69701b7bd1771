"""A pipeline with parallel workers, a crash, a failed gate and lost files, all recorded by batonlog.

    python pipeline.py [FOLDER]

It builds a small site in FOLDER, a new temporary one by default, and leaves it there to explore.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SECTIONS = {"001": "guides", "002": "reference", "003": "recipes"}
PAGES = 12
SITEMAP_CHECK = f"""\
import pathlib, sys
listed = len(pathlib.Path("sitemap.txt").read_text().split())
sys.exit(0 if listed == {PAGES * len(SECTIONS)} else f"sitemap.txt lists only {{listed}} pages")
"""
QUESTION = "select task, gate, attempt, status, evidence from gates order by task, position"


def step(title: str) -> None:
    print(f"\n== {title}", flush=True)


def batonlog(*arguments: str, expect: int = 0) -> None:
    print(f"$ batonlog {shlex.join(arguments)}", flush=True)
    if (status := subprocess.call([sys.executable, "-m", "batonlog", *arguments])) != expect:
        sys.exit(f"batonlog exited {status}, not {expect}")


def worker(agent_id: str, *options: str, **streams: int) -> "subprocess.Popen[str]":
    command = [sys.executable, str(HERE / "worker.py"), agent_id, f"site/{SECTIONS[agent_id]}", *options]
    return subprocess.Popen(command, text=True, **streams)


def make_site() -> None:
    for section in SECTIONS.values():
        Path("site", section).mkdir(parents=True, exist_ok=True)
        for number in range(1, PAGES + 1):
            link = f"page-{number % PAGES + 1:02}.md"
            Path("site", section, f"page-{number:02}.md").write_text(f"# Page {number}\n\n[Next]({link})\n")
    Path("check_sitemap.py").write_text(SITEMAP_CHECK)
    shutil.copy(HERE / "plan.toml", "plan.toml")
    Path(".batonlog").mkdir(exist_ok=True)


def check_pages() -> None:
    step("Three workers run at once, and one is killed after its first batch")
    steady = [worker("001"), worker("003")]
    with worker("002", "--pause-after", "1", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as doomed:
        print(doomed.stdout.readline(), end="", flush=True)
        doomed.kill()
    print("agent 002 was killed", flush=True)
    if any(process.wait() for process in steady):
        sys.exit("a worker failed")
    batonlog("status")

    step("It resumes at its next batch, and the phase is consolidated")
    batonlog("resume")
    if worker("002").wait():
        sys.exit("the resumed worker failed")
    batonlog("phase", "close", "2")


def publish() -> None:
    step("A gate fails, and is tried again after a fix")
    indexes = [Path("site", section, "index.txt").read_text() for section in SECTIONS.values()]
    gate = ("gate", "run", "sitemap", "--", Path(sys.executable).name, "check_sitemap.py")
    batonlog("task", "start", "004")
    Path("sitemap.txt").write_text("\n".join(indexes[:2]))
    batonlog(*gate, expect=1)
    Path("sitemap.txt").write_text("\n".join(indexes))
    batonlog("note", "List every section in one site map", "--kind", "decision")
    batonlog(*gate)
    batonlog("task", "finish", "--created", "sitemap.txt", "--metric", f"pages_published={PAGES * len(SECTIONS)}")
    batonlog("phase", "close", "3")
    batonlog("run", "finish")


def lose_the_files() -> None:
    step("The checkpoint files are deleted, and rebuilt from the log")
    before = {path: path.read_bytes() for path in Path("progress").iterdir()}
    shutil.rmtree("progress")
    batonlog("rebuild")
    if {path: path.read_bytes() for path in Path("progress").iterdir()} != before:
        sys.exit("the rebuilt files differ")
    print(f"all {len(before)} files are back, byte for byte", flush=True)


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp(prefix="batonlog-demo-")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for setting in ("BATONLOG_STORE", "BATONLOG_TASK"):
        os.environ.pop(setting, None)
    os.environ["BATONLOG_RUN"] = f"nightly-{os.urandom(2).hex()}"
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    make_site()

    step("A run starts from a plan")
    batonlog("run", "start", "--plan", "plan.toml")
    check_pages()
    publish()
    lose_the_files()

    step("The log answers questions")
    batonlog("verify")
    batonlog("sql", QUESTION)
    batonlog("report", "--out", "report.html")
    batonlog("report")
    print(f"\nThe project, its log and report.html are in {folder}")


if __name__ == "__main__":
    main()
