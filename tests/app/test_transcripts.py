import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import zstandard

from batonlog import Log
from batonlog.app.sessions import messages, transcripts, usage
from tests.claude_code import ClaudeCode
from tests.shell import git
from tests.transcripts import FAILING, KINDS, PASSING, START, ClaudeTranscript, CodexTranscript, GeminiTranscript

each_agent = pytest.mark.parametrize("kind", KINDS)


def rows(baton, query):
    return [tuple(row.values()) for row in baton.json("sql", query)]


def gates(baton):
    return [status for (status,) in rows(baton, "select status from gates order by position")]


def spent(baton):
    (totals,) = rows(baton, "select sum(input_tokens), sum(output_tokens), sum(cache_read_tokens) from usage")
    return totals


def cost_of(messages):
    return 100 * messages, 20 * messages, 40 * messages


def usual(kind):
    written = kind().plan(fix="in_progress", commit="pending").run("pytest -q | tail -3", FAILING).edit("cart.py")
    written.run("pytest -q").plan(fix="completed", commit="pending").run("git commit -am Fix", "[main 1a2b3c4] Fix")
    return written.plan(fix="completed", commit="completed").say("I mended the sum. All tests pass.")


def picture(baton):
    queries = (
        "select run, status, verdict, started_at, finished_at from runs",
        "select task, status, verdict, attempt, finished_at from tasks",
        "select gate, status, evidence from gates order by position",
        "select path from files",
        "select sha, message from commits",
        "select item from items order by item",
        "select type, count(*) from events where type in ('claim.recorded', 'batch.completed') group by 1 order by 1",
        "from usage",
    )
    return [rows(baton, query) for query in queries]


@each_agent
def test_a_session_becomes_a_run_with_its_gates_edits_commits_items_and_tokens(baton, kind):
    written = usual(kind)
    written.save()
    assert "Read 1 " in baton("import --sessions").stdout
    (run,), (task,), results, files, commits, items, counts, _ = picture(baton)
    assert run[:3] == (f"session-{written.session[:8]}", "finished", "PASS")
    assert (run[3][:16], run[4][:10]) == ("2026-03-02T09:00", "2026-03-02")
    assert task[:4] == ("main", "completed", "PASS", 1)
    assert results == [("tests", "FAIL", "parsed"), ("tests", "PASS", "parsed")]
    assert (files, commits, items) == ([("cart.py",)], [("1a2b3c4", "Fix")], [("commit",), ("fix",)])
    assert counts == [("batch.completed", 2), ("claim.recorded", 1)]
    assert spent(baton) == cost_of(written.messages)
    assert baton.json("audit") == []


@each_agent
def test_a_file_that_grows_line_by_line_gives_what_the_whole_does(baton, kind, monkeypatch):
    written = usual(kind)
    whole = written.save("whole.jsonl").read_bytes()
    baton("import whole.jsonl")
    expected = picture(baton)
    assert baton.json("import whole.jsonl")["recorded"] == 0
    monkeypatch.setenv("BATONLOG_STORE", "another")
    for end in [*(at - 5 for at, byte in enumerate(whole) if byte == 10 and at > 700), len(whole)]:
        # Gemini CLI's words before a tool call look like the last of a turn, until the call is written.
        if kind is not GeminiTranscript or b"scheduled" not in whole[end - 600 : end + 900]:
            Path("part.jsonl").write_bytes(whole[:end])
            assert "Warning" not in baton("import part.jsonl").stderr
    assert picture(baton) == expected
    assert baton.json("audit") == []


@each_agent
def test_a_long_session_is_recorded_in_parts_with_the_same_result(baton, kind, monkeypatch):
    usual(kind).save("a.jsonl")
    baton("import a.jsonl")
    expected = picture(baton)
    monkeypatch.setenv("BATONLOG_STORE", "another")
    monkeypatch.setattr(transcripts, "_STEPS_AT_ONCE", 1)
    assert baton.json("import a.jsonl --dry-run")["recorded"] > 0
    assert not Path("another").exists()
    baton("import a.jsonl")
    assert picture(baton) == expected


@each_agent
def test_only_this_projects_sessions_are_found(baton, kind, repository, tmp_path):
    git("worktree", "add", "--quiet", str(tmp_path / "tree"))
    git("init", "--quiet", "vendored")
    ours = [kind(folder).edit("a.py") for folder in (repository, repository / "api", tmp_path / "tree")]
    for each in [*ours, *(kind(folder).edit("b.py") for folder in (f"{repository}-v2", repository / "vendored"))]:
        each.save()
    assert "--sessions" in baton("import").stderr
    assert rows(baton, "from runs") == []
    baton("import --sessions")
    assert sorted(rows(baton, "select run, path from files")) == sorted(
        (f"session-{each.session[:8]}", path) for each, path in zip(ours, ("a.py", "api/a.py", "a.py"), strict=True)
    )


@each_agent
def test_a_named_transcript_of_another_machine_keeps_its_own_root(baton, kind):
    kind("C:\\work\\shop").edit("src/a.py").save("there.jsonl")
    assert Log().import_files("there.jsonl").new == 1
    assert rows(baton, "select path from files") == [("src/a.py",)]


@each_agent
def test_nothing_but_the_checks_and_the_claims_is_stored(baton, kind, journal):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
    written = kind().prompt("PRIVATE prompt").edit("a.py", "PRIVATE = 1", "PRIVATE = 2").run("cat PRIVATE", "PRIVATE")
    written.run("cat > t.py <<EOF\nPRIVATE\nEOF\necho PRIVATE; pytest -q", f"PRIVATE\n{FAILING}", 1)
    written.run("pytest -x <<< PRIVATE", FAILING, 1).run("pytest -x <<<'PRIVATE'", FAILING, 1)
    written.say(f"A PRIVATE remark. All tests pass with {token}.").save()
    baton("import --sessions")
    stored = b"".join(row.state for row in journal.store.rows()).decode()
    assert not [word for word in ("PRIVATE", "Private", token) if word in stored]
    assert '"command":"pytest -q"' in stored
    assert "All tests pass with MASKED" in stored


def test_an_import_of_plans_mentions_sessions_only_if_there_may_be_some(baton):
    Path(".planning/phases/01-cart").mkdir(parents=True)
    Path(".planning/phases/01-cart/01-01-SUMMARY.md").write_text("# The cart adds up\n")
    assert "--sessions" not in baton("import").stderr
    ClaudeTranscript().run("pytest").save()
    assert "--sessions" in baton("import").stderr
    assert gates(baton) == []


def test_damage_is_named_and_the_rest_is_read(baton):
    path = ClaudeTranscript().run("pytest").run("pytest").save()
    lines = path.read_bytes().splitlines(keepends=True)
    odd = [b'{"type":"new-kind"}\n', b"[1]\n", b'{"type":"assistant","message":7}\n', b'{"type":"x","a":"\\ud83d"}\n']
    path.write_bytes(b"".join([*lines[:4], b"\0\xff\n", *odd, *lines[4:]]))
    path.with_name("junk.jsonl").write_bytes(b"\x89PNG\n\0\0")
    path.with_name("empty.jsonl").write_bytes(b"")
    said = baton("import --sessions").stderr
    assert f"{path}: line 5 is not JSON" in said
    assert "junk.jsonl: line 1 is not JSON" in said
    assert "empty" not in said
    assert gates(baton) == ["PASS", "PASS"]
    assert "junk.jsonl" in baton("import", path.with_name("junk.jsonl"), path, exits=2).stderr


@pytest.mark.parametrize("in_memory", [1, 1000])
def test_a_fork_counts_only_what_it_added_and_rests_on_its_parents_runs(baton, backend, monkeypatch, in_memory):
    monkeypatch.setattr(usage, "_MOST_IN_MEMORY", in_memory)
    parent, fork = ClaudeTranscript().edit("a.py"), ClaudeTranscript()
    parent.call("Task", {}, details={"status": "completed", "agentId": "a1"}).run("pytest")
    parent.save()
    fork.records, fork.now = [record | {"sessionId": fork.session} for record in parent.records], parent.now
    fork.run("ruff check", "All checks passed!").say("Tests and lint pass.").save()
    baton("import --sessions")
    assert rows(baton, "select run[9:], gate from gates") == [(parent.session[:8], "tests"), (fork.session[:8], "lint")]
    assert rows(baton, "select run[9:] from tasks where task = 'a1'") == [(parent.session[:8],)]
    assert spent(baton) == cost_of(parent.messages + fork.messages)
    assert baton.json("audit") == []


@pytest.mark.parametrize("has_file", [True, False])
def test_a_subagent_is_a_task_whether_it_has_a_file_or_only_copies_in_its_parents(baton, has_file):
    main = ClaudeTranscript()
    helper = main.subagent("a1").run("pytest", FAILING, 1).reply({"type": "text", "text": "All tests pass."})
    for record in helper.records:
        data = {"type": "agent_progress", "agentId": "a1", "message": record}
        main.records.append({"type": "progress", "timestamp": record["timestamp"], "data": data})
    main.now = helper.now
    report = {"status": "completed", "agentId": "a1", "content": [{"type": "text", "text": "All tests pass."}]}
    main.call("Task", {"subagent_type": "coder"}, details=report).save()
    if has_file:
        helper.save()
    baton("import --sessions")
    assert rows(baton, "select agent, status, verdict from tasks where task = 'a1'") == [("coder", "completed", "FAIL")]
    assert rows(baton, "select task, output_tokens from usage order by task") == [("a1", 40), ("main", 20)]
    assert [(each["task"], each["severity"]) for each in baton.json("audit contradicted-claim")] == [("a1", "error")]
    assert baton.json("import --sessions")["recorded"] == 0


def test_a_subagent_whose_file_holds_nothing_yet_was_not_interrupted(baton):
    main = ClaudeTranscript().run("pytest")
    baton("import", main.save(), main.subagent("a1").save())
    assert rows(baton, "select task from tasks") == [("main",)]


def test_claude_codes_numbered_tasks_and_commands_in_the_background(baton):
    written = ClaudeTranscript()
    for number, subject in enumerate(("fix", "drop", "later"), 1):
        written.call("TaskCreate", {"subject": subject}, details={"task": {"id": str(number)}})
    written.call("TaskUpdate", {"taskId": "1", "status": "completed"})
    written.call("TaskUpdate", {"taskId": "2", "status": "deleted"})
    written.call("Bash", {"command": "pytest"}, "The user doesn't want to proceed", error=True)
    written.call("Bash", {"command": "pytest"}, "Command running in background with ID: b1. Output is", {"stdout": ""})
    ending = 'Background command "pytest" failed with exit code 1'
    written.prompt(f"<task-notification>\n<task-id>b1</task-id>\n<summary>{ending}</summary>").save()
    baton("import --sessions")
    assert gates(baton) == ["FAIL"]
    assert [(each["severity"], each["details"]) for each in baton.json("audit")] == [
        ("warning", []),
        ("info", ["later"]),
    ]


def test_each_of_codexs_shapes_of_a_command_gives_one_result(baton):
    written, script = CodexTranscript(), 'text(await tools.exec_command({cmd: "pytest -k %s"}))'
    done = "Script completed\nOutput:\n"
    old = json.dumps({"output": "", "metadata": {"exit_code": 1}})
    written.call("shell", {"command": ["bash", "-lc", "pytest -k old"]}, old)
    written.call("exec_command", {"cmd": "pytest -k slow"}, "Process running with session ID 7\nOutput:\nF.\n")
    written.call("write_stdin", {"session_id": 7}, "Process exited with code 0\nOutput:\n1 failed in 9.00s")
    written.call("exec", script % "whole", [{"text": done}, {"text": json.dumps({"output": "", "exit_code": 1})}])
    written.call("exec", script % "text", [{"text": done}, {"text": FAILING}])
    written.call("exec", script % "unknown", [{"text": done}, {"text": ""}])
    item = {"type": "CommandExecution", "id": "exec-1", "command": ["zsh", "-lc", "pytest -k told"], "exit_code": 1}
    written.call("exec", script % "told", [{"text": done}, {"text": FAILING}], {"type": "item_completed", "item": item})
    path = written.save()
    path.with_name(f"{path.name}.zst").write_bytes(
        b"".join(map(zstandard.compress, path.read_bytes().splitlines(True)))
    )
    path.unlink()
    baton("import --sessions")
    found = rows(
        baton, "select data->'execution'->>'command', data->>'status' from events where type = 'gate.evaluated'"
    )
    assert found == [(f"pytest -k {name}", "FAIL") for name in ("old", "slow", "whole", "text", "told")]


def test_a_codex_subagent_drops_the_turns_that_it_replays(baton):
    def timed(moment):
        return f"0190{moment:04}-0000-7000-8000-{uuid.uuid4().hex[:12]}"

    parent = CodexTranscript(session=timed(1))
    del parent.records[1:]
    parent.prompt("Fix it", timed(2)).run("pytest", FAILING, 1)
    child = CodexTranscript(session=timed(3), now=parent.now)
    child.records[0]["payload"] |= {"parent_thread_id": parent.session, "forked_from_id": parent.session}
    child.records[1:], child.messages = parent.records, parent.messages
    child.prompt("Help", timed(4)).run("pytest").say("Done.")
    baton("import", child.save())
    assert rows(baton, "select task, status from gates") == [(child.session, "PASS")]
    baton("import", parent.save())
    assert rows(baton, "select count(distinct run), count(*) from gates") == [(1, 2)]
    assert spent(baton) == cost_of(3)


def test_a_codex_fork_that_only_restates_its_parents_total_has_not_spent_it(baton):
    fork = CodexTranscript()
    fork.records[0]["payload"]["forked_from_id"], fork.messages = str(uuid.uuid4()), 5
    baton("import", fork.count().say("All tests pass.").save())
    assert (spent(baton), baton.json("audit")) == (cost_of(1), [])


def test_tokens_go_to_the_run_that_hooks_had_open_at_the_time(baton):
    written = ClaudeTranscript(now=datetime.now(UTC) - timedelta(minutes=1)).say("Hello.")
    for _ in range(2):
        (claude := ClaudeCode(baton, written.session)).edit("a.py")
        claude.send("SessionEnd")
    written.now = datetime.now(UTC)
    baton("import", written.say("Hello again.").say("Goodbye.").save())
    assert rows(baton, "select run[17:], output_tokens from usage order by run") == [("", 20), (".2", 40)]


def test_an_old_chat_of_gemini_cli_is_one_document_in_a_folder_named_by_a_hash(baton):
    Path("api").mkdir()
    written = GeminiTranscript(Path.cwd() / "api").edit("a.py")
    fields = "Command: pytest\nDirectory: (root)\nOutput: Exit Code: 0\nError: (none)\nExit Code: 1\nSignal: (none)"
    written.call("run_shell_command", {"command": "pytest"}, f"{fields}\nProcess Group PGID: 7")
    opening, *rest = written.records
    path = Path.home() / ".gemini/tmp" / opening["projectHash"] / "chats/session-1.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(opening | {"messages": [*{m["id"]: m for m in rest if "id" in m}.values()]}, indent=2))
    baton("import --sessions")
    assert (gates(baton), rows(baton, "select path from files")) == (["FAIL"], [("api/a.py",)])
    assert spent(baton) == cost_of(2)


@pytest.mark.parametrize("has_ended", [True, False])
def test_what_hooks_saw_is_not_recorded_again_and_what_came_before_them_is_not_the_last_word(baton, has_ended):
    written = ClaudeTranscript(now=datetime.now(UTC) - timedelta(minutes=1)).run("pytest -x").edit("early.py")
    written.run("pytest", FAILING, 1).edit("a.py").run("pytest", FAILING, 1).say("All tests pass.").save()
    claude = ClaudeCode(baton, written.session)
    claude.bash("pytest", 1, FAILING)
    claude.edit("a.py")
    claude.bash("pytest", 1, FAILING)
    claude.send("Stop", last_assistant_message="All tests pass.")
    if has_ended:
        claude.send("SessionEnd")
    baton("import --sessions")
    found = rows(baton, "select status, evidence, latest from gates order by position")
    assert found == [("FAIL", "witnessed", False), ("FAIL", "witnessed", True), ("PASS", "parsed", False)]
    assert rows(baton, "select status, verdict from runs") == [("finished" if has_ended else "open", "FAIL")]
    assert rows(baton, "select count(*) from events where type in ('files.changed', 'claim.recorded')") == [(3,)]
    assert [each["finding"] for each in baton.json("audit") if each["severity"] == "error"] == ["contradicted-claim"]
    assert spent(baton) == cost_of(written.messages)
    assert baton.json("import --sessions")["recorded"] == 0


def test_a_hook_that_comes_after_the_import_is_known_by_the_calls_id(baton):
    call, written = f"toolu_{'1' * 24}", ClaudeTranscript(now=datetime.now(UTC))
    written.run("pytest", call=call).save()
    baton("import --sessions")
    fields = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_response": {"stdout": PASSING}}
    ClaudeCode(baton, written.session).send("PostToolUse", tool_use_id=call, **fields)
    assert (gates(baton), rows(baton, "select status from runs")) == (["PASS"], [("open",)])


def test_a_session_that_was_imported_while_at_work_did_not_fail_for_falling_silent(baton, monkeypatch):
    baton("import", ClaudeTranscript(now=datetime.now(UTC) - timedelta(minutes=5)).run("pytest").save())
    monkeypatch.setattr(messages, "_GONE_AFTER", timedelta(minutes=1))
    (claude := ClaudeCode(baton)).bash("pytest")
    claude.send("SessionEnd")
    assert rows(baton, "select status, verdict from runs") == [("finished", "PASS")] * 2


def test_ids_that_a_local_model_repeats_are_still_different_calls(baton):
    for hours in (0, 1):
        ClaudeTranscript(now=START + timedelta(hours=hours)).run("pytest", call="c0").run("pytest", call="c0").save()
    baton("import --sessions")
    assert len(gates(baton)) == 4


def test_many_sessions_give_one_short_audit_and_stats_worst_first(baton):
    for number in range(12):
        ClaudeTranscript(now=START + timedelta(days=number)).say("All tests pass.").save()
    (worst := CodexTranscript()).run("pytest", FAILING, 1).say("All tests pass.").save()
    assert Log().import_files(sessions=True).new == 13
    lines = [line.split("\t") for line in baton("audit").stdout.splitlines()[1:]]
    assert [line[1] for line in lines] == ["contradicted-claim", *["unbacked-claim"] * 4, "unproven-completion"]
    assert lines[4][2:4] == ["9 sessions", "9 more like these."]
    assert len(baton("audit unbacked-claim").stdout.splitlines()) == 1 + 12
    stats = baton.json("stats")
    assert (stats["sessions"][0]["session"], len(stats["sessions"])) == (f"session-{worst.session[:8]}", 13)
    assert [(each["model"], each["output_tokens"]) for each in stats["models"]] == [("model-a", 20 * 14)]
    assert "worst 10 of 13" in baton("stats").stderr
