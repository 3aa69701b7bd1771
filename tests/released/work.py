"""The work that a sample store records: every type of event, with as many of its fields as can be had."""

from pathlib import Path

from tests import plans
from tests.claude_code import ClaudeCode
from tests.plans import TAX, commit, planning, put
from tests.shell import git
from tests.transcripts import FAILING, PASSING, ClaudeTranscript, CodexTranscript, GeminiTranscript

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
COMMANDS = f"""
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
PRICES = """
def net(price):
    return price - 1


def gross(price):
    return price + 1
"""
TESTS = {
    "net": "def test_net():\n    assert prices.net(10) == 9\n",
    "gross": "def test_gross():\n    assert prices.gross(10) == 12\n",
    "free": "def test_free():\n    assert prices.net(0) == 0\n",
    "refund": "def test_refund():\n    total = prices.gross(-5)\n    assert total < 0, 'a refund is negative'\n",
}
ROADMAP = """
## Milestones

- ✅ **v0.9 Trial** - Phase 0 (shipped 2026-01-10)
- 🚧 **v1.0 Checkout** - Phases 1-3 (in progress)
- 📋 **v2.0 Gifts** - Phase 4 (deferred)

## Phases

- [x] **Phase 1: Cart**
- [ ] **Phase 2: Tax**
- [ ] **Phase 3: Refunds**

### Phase 2: Tax

- [x] 02-01-PLAN.md

## Backlog

### Phase 999.1: Gift cards
"""
REQUIREMENTS = """
- [x] **TAX-01**: Tax is added to the total
- [x] **TAX-02**: Books are exempt

| Requirement | Phase | Status |
|---|---|---|
| TAX-01 | Phase 2 | Complete |
"""
VERIFIED = """
| Requirement | Status | Blocking Issue |
|---|---|---|
| TAX-01 | SATISFIED | |
| TAX-02 | BLOCKED | It is a stub |
"""
AUDITED = """\
---
milestone: v1.0
status: gaps_found
gaps:
  requirements:
    - id: TAX-02
---
- 01-VERIFICATION.md (passed)

| Requirement | Status |
|---|---|
| TAX-01 | satisfied |
"""
CALL = "toolu_01SampleCallThatBothSaw"
STUB = "def {}(price):\n    raise NotImplementedError\n"


def record(baton):
    by_commands(baton)
    git("init", "--quiet")
    put(".gitignore", ".qa/\nprogress/\n")
    commit("Begin", prices_py=PRICES, test_prices_py=tests(TESTS))
    by_plans(baton)
    by_gates(baton)
    by_agents(baton)
    baton("run start shop-again --from shop")


def by_commands(baton):
    """Outside git."""
    for name, text in FILES.items():
        put(name, text)
    baton.script(COMMANDS)
    baton("retract", baton.json("status")["position"], "--reason", "not checked after all")
    summary = Path(".planning/phases/01-cart/01-01-SUMMARY.md")
    summary.write_text(summary.read_text().replace("in cents", "in whole cents"))
    baton("import .planning")


def by_plans(baton):
    """A plan whose commits lose a test and leave a stub, the files around it, and a task list."""
    planning("ROADMAP.md", ROADMAP)
    planning("STATE.md", "---\nmilestone: v1.0\n---\n## Current Position\n\nPhase: 2 of 3 (Tax)\n")
    planning("REQUIREMENTS.md", REQUIREMENTS)
    plans.plan(f"{TAX}/02-01", "requirements: [TAX-01, TAX-02]")
    put("specs/001-coupons/tasks.md", "- [ ] T001 Store coupons\n- [ ] T002 Refuse a used one\n")
    commit("docs(02): plan the tax")
    kept = {name: TESTS[name] for name in ("net", "gross", "free")}
    stubs = f"{STUB.format('rate')}\n\n{STUB.format('exempt')}"
    built = commit("feat(02-01): add the rates", tax_py=stubs, test_prices_py=tests(kept))
    plans.summary(
        f"{TAX}/02-01", f"The suite has 1 passed, 2 failed.\n\n## Task Commits\n\n1. **Rates** - `{built[:7]}`"
    )
    plans.verification(TAX, "gaps_found", body=VERIFIED)
    commit("docs(02-01): sum up")
    put("specs/001-coupons/tasks.md", "- [x] T001 Store coupons\n- [ ] T002 Refuse a used one\n")
    commit("Store coupons", tax_py=f"def rate(price):\n    return price // 5\n\n\n{STUB.format('exempt')}")
    planning("v1.0-MILESTONE-AUDIT.md", AUDITED)
    commit("docs: audit the milestone")
    baton("import --history")


def by_gates(baton):
    """A real runner, and each shortcut past it."""
    commit(
        "Pin the gate", batonlog_toml='[gates.tests]\ncommand = ["pytest", "-q", "--tb=no", "-p", "no:cacheprovider"]\n'
    )
    baton("run start fix --next")
    put("notes.py", "DRAFT = True\n")
    baton("--run fix task start prices")
    baton("--run fix gate run tests", exits=1)
    skipped = f"import pytest\n\n\n@pytest.mark.skip\n@pytest.mark.parametrize('', [()])\n{TESTS['free']}"
    put("test_prices.py", tests({"net": TESTS["net"], "gross": TESTS["gross"].replace("12", "11"), "free": skipped}))
    commit("Make the tests pass")
    baton("--run fix gate run tests")
    baton("accept", baton.json("audit weakened-test --run fix")[0]["id"], "--reason", "the markup is 1")
    put("prices.py", f"{PRICES}\n\n{STUB.format('discount')}")
    baton("--run fix task finish --from-git --metric cost=5")
    put("test_tax.py", "def test_rate():\n    assert 20 == 19\n\n\ndef test_zero():\n    assert 0 == 0\n")
    baton("--run fix task start tax")
    baton("--run fix gate run tax -- pytest -q --tb=no -p no:cacheprovider test_tax.py", exits=1)
    baton("--run fix gate run tax -- pytest -q --tb=no -p no:cacheprovider test_tax.py -k zero")
    baton("--run fix task fail --reason", "the rate is wrong", "--metric", "cost=2")
    baton("--run fix run finish")


def by_agents(baton):
    """A session of each agent from its transcript. The hooks saw the end of one first."""
    claude = ClaudeTranscript(session="c1a0de00-0000-4000-8000-000000000001")
    claude.plan(Round="completed", Test="pending").run("pytest", FAILING, 1).say("All tests pass.")
    claude.edit("cart.py", "a = 1  # one", "a = 1  # a unit").edit("cart.py").run("pytest", call=CALL)
    for block in claude.say("Done.").records[-3:-1]:
        block["message"]["usage"]["cache_creation_input_tokens"] = 7
    live = ClaudeCode(baton, claude.session)
    ran = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_response": {"stdout": PASSING}}
    live.send("PostToolUse", tool_use_id=CALL, **ran)
    live.bash("./scripts/lint.sh")
    live.send("Stop", last_assistant_message="`ruff check` passes.")
    codex = CodexTranscript(session="c0dec500-0000-4000-8000-000000000002")
    codex.run("pytest").edit("tax.py").say("All tests pass.")
    gemini = GeminiTranscript(session="9e313100-0000-4000-8000-000000000003")
    gemini.edit("prices.py").run("pytest", FAILING, 1).say("All tests pass.")
    for transcript in (claude, codex, gemini):
        transcript.save()
    baton("import --sessions")


def tests(bodies):
    return "\n\n".join(["import prices\n", *bodies.values()])
