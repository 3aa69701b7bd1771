import csv
import json
import os
import shutil
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from batonlog.app.questions import searching
from batonlog.projections.search import embedding as models
from batonlog.projections.search import ranking
from tests.shared import CORPUS, needs_shared
from tests.shell import PROGRAM

CACHE = Path(".batonlog/cache/search")


@pytest.fixture(scope="session")
def model():
    """The real one. A session's fixture comes before HOME is replaced, so the user's own cache keeps it."""
    try:
        return models.load_model(print)
    except models.NoModel as reason:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(reason))


@pytest.fixture
def work(baton):
    baton.script("""
        task start auth --phase 1 --title "Rotate refresh tokens"
        note "Sessions end after thirty idle minutes" --kind decision
        task finish --notes "Passwords are hashed with argon2"
        task start images --phase 2 --title "Shrink thumbnails before upload"
        gate record lint --failed unused_import_pillow
        task start billing --phase 2 --title "Send monthly invoices" --run other
        note "请求超时后重试" --task billing --run other
    """)


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach the model."""
    texts, embed = [], models.EmbeddingModel.embed
    monkeypatch.setattr(models.EmbeddingModel, "embed", lambda self, text: texts.append(text) or embed(self, text))
    return texts


def tasks(baton, query, flags="--mode keyword"):
    return [result["task"] for result in baton.json(f"search {flags} --", query)["results"]]


@pytest.mark.parametrize(
    ("query", "task"),
    [
        ("session", "auth"),
        ("argon2", "auth"),
        ("unused_import_pillow", "images"),
        ("invoice", "billing"),
        ("超时", "billing"),
    ],
)
def test_decisions_handoffs_findings_titles_and_notes_are_found_in_all_runs(baton, work, query, task):
    assert tasks(baton, query) == [task]


def test_a_task_is_one_result_with_the_passage_that_fits(baton, work):
    (result,) = baton.json("search 'idle sessions tokens' --mode keyword")["results"]
    assert (result["kind"], result["snippet"]) == ("decision", "Sessions end after thirty idle minutes")


def test_any_text_is_a_query(baton, work, model):
    for query in ('"', "06-04", "", "NEAR(a b) OR NOT *", "a:b ^c", "'; --", "\0", "\ud800", "word " * 5000):
        assert tasks(baton, query) == []
        assert baton.json("search --", query)["mode"] == "semantic"


def test_filters_come_before_the_limit(baton, work):
    assert tasks(baton, "refresh tokens upload", "--mode keyword --limit 1") == ["auth"]
    assert tasks(baton, "refresh tokens upload", "--mode keyword --limit 1 --phase 02") == ["images"]


def test_only_the_newest_version_of_a_file_is_searched_and_nothing_retracted(baton):
    file = Path(".planning/phases/01-db/01-01-SUMMARY.md")
    file.parent.mkdir(parents=True)
    for engine in ("mongo", "sqlite"):
        file.write_text(f"# Storage\n\n## Details\n\nIt uses {engine}.\n\n## Decisions\n\n- Vacuum nightly\n")
        baton("import")
    (result,) = baton.json("search sqlite --mode keyword")["results"]
    assert (result["task"], result["source"], tasks(baton, "mongo")) == ("01-db/01-01", file.as_posix(), [])
    assert tasks(baton, "vacuum") == tasks(baton, "01-01") == ["01-db/01-01"]
    baton(f"retract {baton.json('log --type note.recorded')[-1]['position']} --reason wrong")
    assert tasks(baton, "vacuum") == []


def test_a_word_is_found_however_its_accents_are_written(baton):
    baton("note 'Send the résumé to İzmir'")
    queries = ("resume", "re\u0301sume\u0301", "İzmir office")
    assert [tasks(baton, query) for query in queries] == [["main"]] * 3


def test_a_sqlite_without_fts5_still_finds_words(baton, work, monkeypatch):
    monkeypatch.setattr("batonlog.projections.search.ranking._INDEX", ranking._INDEX.replace("fts5", "absent"))
    assert tasks(baton, "upload refresh token") == ["auth", "images"]
    assert tasks(baton, "poetry") == []


def test_only_a_run_that_has_grown_is_folded_again(baton, work, monkeypatch):
    first = baton.json("search 'sessions invoices' --mode keyword")
    folded, subjects = [], searching.subjects
    monkeypatch.setattr(searching, "subjects", lambda history: folded.append(history.run_id) or subjects(history))
    assert (baton.json("search 'sessions invoices' --mode keyword"), folded) == (first, [])
    baton("note 'Round to cents' --task billing --run other")
    assert (tasks(baton, "cents"), folded) == (["billing"], ["other"])
    for path in (CACHE / "passages").iterdir():
        path.write_bytes(path.read_bytes().replace(b"cents", b"pence"))
    assert tasks(baton, "cents") == ["billing"]


def test_passages_follow_a_restored_store(baton):
    baton("note first")
    shutil.copy(".batonlog/log.db", "backup")
    baton("note lost")
    assert tasks(baton, "lost") == ["main"]
    shutil.copy("backup", ".batonlog/log.db")
    baton("note other")
    assert (tasks(baton, "lost"), tasks(baton, "other")) == ([], ["main"])


def test_text_that_is_erased_during_a_search_stays_in_no_file(baton, journal, monkeypatch):
    baton("note 'the word is swordfish'")
    subjects = searching.subjects

    def then_redact(history):
        baton("redact --text-from - --reason leaked", stdin="swordfish")
        return subjects(history)

    monkeypatch.setattr(searching, "subjects", then_redact)
    assert searching.search(journal, "word", mode="keyword").results
    assert not [path for path in (CACHE / "passages").iterdir() if b"swordfish" in path.read_bytes()]


def test_no_store_finds_nothing_and_makes_none(baton):
    assert baton("search anything").stderr == "Nothing found.\n"
    assert not Path(".batonlog").exists()


def test_meaning_finds_what_shares_no_word(baton, work, model):
    for query, task in (("login security", "auth"), ("make pictures smaller", "images"), ("bill customers", "billing")):
        assert tasks(baton, query, "--limit 1") == [task]
    assert tasks(baton, "make pictures smaller") == tasks(baton, "medieval poetry", "") == []


def test_checkpoint_search_is_by_meaning_and_filters_first(baton, model):
    baton("checkpoint create --phase 1 --task 'Resize photos' --plan a --completed a")
    baton("checkpoint create --phase 1 --task 'Cache image downloads' --plan a")
    baton("checkpoint create --phase 1 --task 'Send invoices' --plan a")
    for flags, title in (("", "Resize photos"), ("--incomplete", "Cache image downloads")):
        (result,) = baton.json(f"checkpoint search --query 'make pictures smaller' --limit 1 {flags}")["results"]
        assert result["checkpoint"]["task_title"] == title


def test_a_text_is_embedded_once_and_never_on_a_write(baton, model, embedded, work):
    assert not embedded
    baton("search login")
    baton("note 'Use webp' --task images")
    baton("search login")
    assert embedded.count("Rotate refresh tokens") == embedded.count("Use webp") == 1
    assert b"refresh" not in next(CACHE.glob("vectors-*")).read_bytes()


@pytest.mark.parametrize("damage", ["file", "vectors"])
def test_a_damaged_cache_mends_itself(baton, work, model, embedded, damage):
    expected = baton.json("search login")
    (file,) = CACHE.glob("vectors-*")
    if damage == "file":
        file.write_bytes(b"rubbish" * 1000)
    else:
        with closing(sqlite3.connect(file)) as db, db:
            db.execute("UPDATE vectors SET vector = zeroblob(length(vector))")
    assert baton.json("search login") == baton.json("search login") == expected
    assert embedded.count("Rotate refresh tokens") == 2


def test_search_works_where_no_cache_can_be_written(baton, work, model):
    CACHE.parent.mkdir(exist_ok=True)
    CACHE.write_text("not a folder")
    assert tasks(baton, "login security", "--limit 1") == ["auth"]


def test_first_searches_at_once_agree(work, journal, model):
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: searching.search(journal, "login security"), range(3))
    assert (first.results[0].task, others) == ("auth", [first, first])


def test_a_model_folder_can_be_named(baton, work, model, monkeypatch):
    from huggingface_hub import try_to_load_from_cache

    shutil.copytree(Path(try_to_load_from_cache(models.NAME, "tokenizer.json")).parent, "model")
    monkeypatch.setenv("BATONLOG_MODEL", "model")
    assert tasks(baton, "login security", "--mode semantic --limit 1") == ["auth"]
    Path("model/onnx/model_quantized.onnx").write_text("rubbish")
    assert "cannot be used" in baton.error("search login --mode semantic")
    monkeypatch.setenv("BATONLOG_MODEL", "nowhere")
    assert "no model folder" in baton.error("search login --mode semantic")


def test_without_the_extra_auto_says_that_it_is_by_keyword(baton, work, monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    done = baton("search argon2 --json")
    assert (json.loads(done.stdout)["mode"], "keyword only" in done.stderr) == ("keyword", True)
    assert "[semantic]" in baton.error("search argon2 --mode semantic")


@pytest.mark.slow
def test_the_hub_is_asked_once_if_it_is_down_and_never_if_the_model_is_cached(work, model):
    from huggingface_hub.constants import HF_HUB_CACHE

    asked = []

    class Down(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(503)

    def mode(cache):
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HUB_CACHE": cache,
            "no_proxy": "127.0.0.1",
        }
        search = [*PROGRAM, "search", "argon2", "--json"]
        return json.loads(subprocess.run(search, env=os.environ | settings, capture_output=True).stdout)["mode"]

    with HTTPServer(("127.0.0.1", 0), Down) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            assert (mode(HF_HUB_CACHE), len(asked)) == ("semantic", 0)
            assert (mode("empty"), len(asked)) == ("keyword", 1)
        finally:
            hub.shutdown()


@pytest.mark.slow
@needs_shared
def test_a_real_tree_answers_most_queries_in_the_first_five(baton, journal, model, monkeypatch):
    shutil.copytree(CORPUS / "planning/get-shit-done/.planning", ".planning")
    baton("import")
    monkeypatch.setattr(searching, "load_model", lambda say: model)
    answered = 0
    for row in csv.DictReader((CORPUS / "expected/search.tsv").read_text().splitlines(), delimiter="\t"):
        results = searching.search(journal, row["query"], limit=5).results
        answered += any(str(result.task).rpartition("/")[2] in row["right_plans"].split(",") for result in results)
    assert answered >= 17
