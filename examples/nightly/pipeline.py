"""A pipeline with parallel workers, a crash, lost files and a deleted test, all recorded by batonlog.

    python pipeline.py [FOLDER]

It builds a small site in FOLDER, a new temporary one by default, and leaves it there to explore.
Scripts play the agents. The crash, the tests and batonlog's answers are real.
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
SETTINGS = f"""\
[gates.tests]
command = ["{Path(sys.executable).name}", "-B", "-m", "unittest"]
"""
TESTS = """\
import unittest
from pathlib import Path


class SiteMap(unittest.TestCase):
    pages = Path("sitemap.txt").read_text().split()

    def test_every_page_exists(self):
        self.assertTrue(all(Path(page).exists() for page in self.pages))

    def test_no_page_is_listed_twice(self):
        self.assertEqual(len(self.pages), len(set(self.pages)))
"""
LAST_TEST = f"""
    def test_no_page_is_missing(self):
        self.assertEqual(len(self.pages), {PAGES * len(SECTIONS)})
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
        Path("site", section).mkdir(parents=True)
        for number in range(1, PAGES + 1):
            link = f"page-{number % PAGES + 1:02}.md"
            Path("site", section, f"page-{number:02}.md").write_text(f"# Page {number}\n\n[Next]({link})\n")
    Path("test_sitemap.py").write_text(TESTS + LAST_TEST)
    Path("batonlog.toml").write_text(SETTINGS)
    Path(".gitignore").write_text("progress/\nreport.html\n")
    shutil.copy(HERE / "plan.toml", "plan.toml")
    # Without the user's own settings, which may have no identity, or sign commits, or run hooks.
    plain = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.com", "-c", "init.defaultBranch=main"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the site and its tests"]):
        subprocess.run([*git, *arguments], env=plain, check=True)


def check_pages() -> None:
    step("Three agents check the pages at once, and one is killed after its first batch")
    steady = [worker("001"), worker("003")]
    with worker("002", "--pause-after", "1", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as doomed:
        print(doomed.stdout.readline(), end="", flush=True)
        doomed.kill()
    print("agent 002 was killed", flush=True)
    if any(process.wait() for process in steady):
        sys.exit("a worker failed")
    batonlog("status")

    step("The log says where to carry on, so agent 002 repeats no work")
    batonlog("resume")
    if worker("002").wait():
        sys.exit("the resumed worker failed")
    batonlog("phase", "close", "2")


def lose_the_files() -> None:
    step("The agents' checkpoint files are deleted, and rebuilt from the log")
    before = {path: path.read_bytes() for path in Path("progress").iterdir()}
    shutil.rmtree("progress")
    batonlog("rebuild")
    if {path: path.read_bytes() for path in Path("progress").iterdir()} != before:
        sys.exit("the rebuilt files differ")
    print(f"all {len(before)} files are back, byte for byte", flush=True)


def publish() -> None:
    step("Agent 004 leaves a section out of the site map, and a test fails")
    batonlog("task", "start", "004")
    indexes = [Path("site", section, "index.txt").read_text() for section in SECTIONS.values()]
    Path("sitemap.txt").write_text("\n".join(indexes[:2]))
    batonlog("gate", "run", "tests", expect=1)

    step("It deletes the failing test, and reports success")
    Path("test_sitemap.py").write_text(TESTS)
    print("agent 004 deleted test_no_page_is_missing from test_sitemap.py", flush=True)
    batonlog("gate", "run", "tests")
    batonlog("task", "finish", "--created", "sitemap.txt", "--notes", "The site map is done. All tests pass.")
    batonlog("phase", "close", "3")
    batonlog("run", "finish")


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp(prefix="batonlog-demo-")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        sys.exit(f"{folder} is not empty; name a new folder, or none")
    os.chdir(folder)
    for setting in [name for name in os.environ if name.startswith(("BATONLOG_", "GIT_", "GITHUB_"))]:
        del os.environ[setting]
    os.environ["BATONLOG_RUN"] = "nightly"  # Every command and worker records in this run.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    make_site()

    step("A run starts, with four tasks in two phases")
    batonlog("run", "start", "--plan", "plan.toml")
    check_pages()
    lose_the_files()
    publish()

    step("The log shows which results batonlog witnessed, and which were only claimed")
    batonlog("sql", QUESTION)
    batonlog("report", "--out", "report.html")

    step("The agents say it is done. Is it?")
    batonlog("check", expect=1)
    print("\nIt is not. The tests pass, but batonlog caught the one that was deleted.")
    print(f"Open {folder / 'report.html'}, or explore the project beside it with {sys.executable} -m batonlog.")


if __name__ == "__main__":
    main()
