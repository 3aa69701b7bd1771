"""Makes a sample of the current store format, and the answers that it gives: `python -m tests.released.freeze FOLDER`.

Run it for each new format or event type, in a folder that does not exist yet. It adds a sample, and replaces none.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from string import ascii_lowercase

from batonlog.store.form import FORMAT
from tests.released.answers import answers
from tests.shell import Baton

SECRET = "plum-orchard-42"
FILES = {
    "plan.toml": """
[[phases]]
id = 2
criteria = ["coverage_pct >= 80"]
tasks = [{id = "001", agent = "Cart agent", profile = "agent"}, {id = "002", agent = "Tax agent", profile = "agent"}]
[[phases]]
id = 3
tasks = [{id = "003", agent = "Review agent", profile = "agent", needs = ["001"]}]
""",
    "junit.xml": """<testsuite>
<testcase name="adds"/>
<testcase name="rounds"><failure message="off by one"/></testcase>
</testsuite>""",
    "scores.json": '[{"name": "Menu", "structure_score": 100, "token_score": 90, "overall_score": 91, "owner": "web"}]',
    ".planning/phases/01-cart/01-01-PLAN.md": """---
files_modified: [cart.py]
---
<task><name>Add</name></task>
""",
    ".planning/phases/01-cart/01-01-SUMMARY.md": """---
key-files: {created: [cart.py]}
key-decisions: [Prices are in cents]
duration: 8min
completed: 2026-02-16
---
# The cart
## Task Commits
1. **Add** - `1a2b3c4` (feat)
## Self-Check: PASSED
""",
    ".planning/phases/01-cart/01-VERIFICATION.md": "---\nstatus: passed\nscore: 3/4\n---\n",
}
BEFORE_THE_SEAL = f"""
run start old
task start check --profile compliance
task finish --force "nothing to check"
run finish
cleanup --older-than 0s
import
run start shop --plan plan.toml
task start 001 --item cart --item totals
task start 002
batch cart totals --task 001 --key one
gate record tests --from junit.xml --task 001
gate waive tests --reason "a known rounding fault" --task 001
gate run tests --task 002 -- true
note "the test account uses {SECRET}" --kind decision --task 002
task finish 001 --modified cart.py --metric coverage_pct=70 --notes "Totals are in cents" --next "Check the rounding"
task finish 002 --modified cart.py --created tax.py
conflict resolve cart.py --strategy "002 rebased"
phase close 2 --waive coverage_pct --reason "old code is not covered"
task start 003
task fail --reason "out of time"
run finish
run start design
task start check --profile compliance --item Menu --item Tabs --set file_key=shop
batch --results scores.json
gate record accessibility --failed image-alt
gate record accessibility --passed image-alt
gate record visual --match 80 --match 86
checkpoint create --phase 6 --plan-id 06-01 --task "Search" --plan index,query --completed index --decision "Use FTS"
batch Tabs --task check
"""


def record(baton):
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    baton.script(BEFORE_THE_SEAL)
    baton("retract", baton.json("status")["position"], "--reason", "not checked after all")
    baton("accept", baton.json("audit")[-1]["id"], "--reason", "known")
    summary = Path(".planning/phases/01-cart/01-01-SUMMARY.md")
    summary.write_text(summary.read_text().replace("in cents", "in whole cents"))
    baton("import .planning")


def main(project):
    names = (Path(__file__).parent / f"format-{FORMAT}{letter}" for letter in ("", *ascii_lowercase[1:]))
    sample = next(name for name in names if not name.exists())
    sample.mkdir()
    project.mkdir(parents=True)
    os.chdir(project)
    os.environ.update(BATONLOG_ACTOR="sample", XDG_CONFIG_HOME=str(project / "config"))
    baton = Baton()
    record(baton)
    (sample / "public.key").write_text(baton.json("seal --out", sample / "log.seal")["public_key"] + "\n")
    baton("prove 5 --out", sample / "receipt.json")
    baton("redact --text-from - --reason", "a password in a note", stdin=SECRET)
    baton("export --out", sample / "log.bundle")
    shutil.copy(".batonlog/log.db", sample)
    (sample / "answers.json").write_text(json.dumps(answers(baton), indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
