import csv
import io
from pathlib import Path

import pytest

from batonlog.app.questions import querying

VALUES = {
    "1.50::decimal(4, 2)": 1.5,
    "-0.12345678901234567890123::decimal(38, 23)": "-0.12345678901234567890123",
    "2::hugeint ** 2": 4,
    "170141183460469231731687303715884105727::hugeint": 2**127 - 1,
    "interval '1 month 90 minutes'": "1 month 01:30:00",
    "'nan'::double": "NaN",
    "['-inf'::double, 1.5]": ["-Infinity", 1.5],
    "'a\\xff'::blob": "a\\xFF",
    "timestamptz '2026-02-05 14:30:00+02'": "2026-02-05T12:30:00Z",
    "timestamp_ns '2026-02-05 14:30:00.123456789'": "2026-02-05T14:30:00.123456789Z",
    "'infinity'::timestamp": "infinity",
    "{'at': [timestamptz '2026-02-05 14:30:00+02']}": {"at": ["2026-02-05 12:30:00+00"]},
    "date '2026-02-05'": "2026-02-05",
    "timetz '14:30:00+02'": "14:30:00+02",
    "map {1: 'a'}": {"1": "a"},
    "(1, 'a')": [1, "a"],
    "'101'::bit": "101",
    "'a'::enum('a')": "a",
    "uuid '00000000-0000-0000-0000-000000000001'": "00000000-0000-0000-0000-000000000001",
    "'{\"a\": 1e999}'::json": {"a": "Infinity"},
    "null": None,
}


def test_a_value_of_every_type_prints_in_every_format(baton):
    query = "select " + ", ".join(f"{value} as c{number}" for number, value in enumerate(VALUES))
    (row,) = baton.json("sql", query)
    assert dict(zip(VALUES, row.values(), strict=True)) == VALUES
    table = baton("sql", query).stdout.splitlines()[1].split("\t")
    assert list(csv.reader(io.StringIO(baton("sql --format csv", query).stdout)))[1] == table
    assert table[:2] == ["1.5", "-0.12345678901234567890123"]


def test_columns_of_one_name_are_all_kept(baton):
    assert baton.json("sql", "select 1 a, 2 a, 3 a_1") == [{"a": 1, "a_2": 2, "a_1": 3}]


def test_a_query_may_end_in_a_semicolon_and_a_comment(baton):
    assert baton.json("sql", "select 'é;😀' as text; -- one; two") == [{"text": "é;😀"}]


def test_the_query_can_come_from_stdin(baton):
    assert baton.json("sql -", stdin="\ufeffselect 1 as n\n") == [{"n": 1}]


@pytest.mark.usefixtures("backend")
def test_text_stays_text_in_csv_and_on_the_terminal(baton):
    baton("note", '=SUM(A1),"\x1b[2J')
    query = """select text, ' @a' as "+b", '-2+3' as c, -2 as d from notes"""
    assert list(csv.reader(io.StringIO(baton("sql --format csv", query).stdout))) == [
        ["text", "'+b", "c", "d"],
        ["'=SUM(A1),\"\\u001b[2J", "' @a", "'-2+3", "-2"],
    ]
    assert "\x1b" not in baton("sql", query).stdout


@pytest.mark.parametrize(
    "query",
    ["", "select 1; select 2", "copy notes to 'out.csv'", "drop view notes", "set threads = 1", "attach 'out.db'"],
)
def test_only_one_select_is_run(baton, query):
    assert "exactly one SELECT" in baton.error("sql", query)
    assert not list(Path.cwd().iterdir())


@pytest.mark.parametrize("source", ["'own.csv'", "read_text('own.csv')", "glob('*')", "read_blob('.batonlog/log.db')"])
def test_no_file_is_read(baton, source):
    baton("note hello")
    Path("own.csv").write_text("private\n1\n")
    assert "cannot read or write files" in baton.error("sql", f"select * from notes, {source}")


@pytest.mark.parametrize(
    "query",
    [
        "with x as (copy (select 1) to '{}' (use_tmp_file false)) from x, notes",
        "from notes, json_execute_serialized_sql(json_serialize_sql('with x as (copy (select 1) to ''{}'') from x'))",
        "from notes where exists (from enable_logging(storage = 'file', storage_path = '{}'))",
    ],
)
def test_not_even_the_files_behind_the_views_can_be_written(baton, query):
    baton.script("note hello\nsql 'from notes'")
    before = {path: path.read_bytes() for path in Path.cwd().glob(".batonlog/cache/analytics/*.parquet")}
    assert before
    for path in before:
        baton.error("sql", query.format(path))
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize(
    "query",
    [
        "describe notes",
        "summarize notes",
        "with recursive n(i) as (select 1 union all select i + 1 from n where i < 3) from n",
        "pivot notes on kind in ('note') using count(*) group by run",
        "select key from events, json_each(data)",
        "from UNNEST([1]) except values (2)",
    ],
)
def test_every_way_of_reading_is_allowed(baton, query):
    baton("note hello")
    assert baton.json("sql", query)


def test_sql_in_a_string_is_not_planned(baton):
    assert "json_serialize_plan() is not among" in baton.error("sql", "select JSON_serialize_plan('select 1')")


def test_no_query_is_run_by_a_duckdb_whose_syntax_tree_is_unknown(baton, monkeypatch):
    monkeypatch.setattr(
        "batonlog.projections.analytics.sandbox._KNOWN_QUERY", "SELECT 'a tree with no table function in it'"
    )
    assert "cannot be checked with DuckDB" in baton.error("sql", "select 1", exits=3)


def test_the_settings_are_closed(baton):
    settings = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
    query = "select " + " or ".join(f"current_setting('{name}')" for name in settings)
    assert baton.json("sql", f"{query} or not current_setting('lock_configuration') as open") == [{"open": False}]


def test_a_mistaken_query_gets_the_views_or_the_columns(baton):
    assert "the views are events, runs, tasks" in baton.error("sql", "from taks")
    assert "the views are events, runs, tasks" in baton.error("sql", "selec 1")
    assert "notes has run, task, kind, text" in baton.error("sql", "select txt from notes")
    assert "not valid Unicode" in baton.error("sql", "select '\udcff'")


def test_a_query_is_bounded_in_time_and_memory(baton):
    endless = "range(1000000000000)"
    assert "took over 0.1 s" in baton.error("sql --timeout 0.1", f"select sum(hash(range)) from {endless}")
    assert "more than 16 MiB" in baton.error("sql --memory 16", f"select list(range) from {endless}")
    assert "more than 16 MiB" in baton.error("sql --memory 16", f"from {endless}")
    assert "--timeout" in baton.error("sql --timeout soon", "select 1")


@pytest.mark.usefixtures("backend")
def test_a_limit_says_whether_it_cut_the_rows(journal):
    assert querying.sql(journal, "from range(1000000000000)", limit=2) == (["range"], [(0,), (1,)], True)
    assert querying.sql(journal, "from range(2) order by 1 desc", limit=2) == (["range"], [(1,), (0,)], False)


def test_a_csv_cell_is_quoted_for_any_separator_that_a_spreadsheet_may_use(baton):
    baton("note x")
    query = """select 'a;=1+1' as a, 'b' || chr(9) || '=2' as b, 'say "c"' as c, null as d"""
    assert baton("sql --format csv", query).stdout == 'a,b,c,d\n"a;=1+1","b\t=2","say ""c""",\n'
