"""SQL from the command line, the DuckDB file, and Python."""

import gc
import io
import re
import sys
import tempfile
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd
import pytest

import tasklake
from support.project import PUBLIC_TABLES, TASKLAKE, VIEWS, files_in, run
from tasklake.reports.catalog import report_views
from tasklake.text import dollars

TOTALS = "select sum(tokens) as tokens, sum(cost_usd) as cost_usd from cost"


def test_query_comes_from_an_argument_a_file_or_stdin(cli, demo_lake, monkeypatch):
    query = "-- One.\nselect 1 as one;\n"
    Path("q.sql").write_text(f"\ufeff{query}")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(query.encode())))
    for source in (["--", query], ["--file", "q.sql"], ["q.sql"], []):
        assert cli("sql", "--lake", demo_lake, "--format=json", *source).json == [{"one": 1}]


@pytest.mark.parametrize("query", ["select 'é€;' as v", "pivot (select 'v' as k, 'é€;' as x) on k using first(x)"])
def test_comments_and_semicolons_around_a_query_change_nothing(demo_lake, query):
    lake = tasklake.open(demo_lake)
    for form in ("{}; -- done", "{} -- done;", "-- first;\n{};\r\n/* a; b */\r\n", ";{};;"):
        assert lake.sql(form.format(query)).to_dict("records") == [{"v": "é€;"}], form


def test_python_takes_a_zone_object_and_a_numeric_id(project):
    project.world.spend(project.world.create("4711"), 5)
    project.export()
    (row,) = project.report("cost", by="period", root=4711, tz=ZoneInfo("America/Denver"))
    assert (str(row["period"]), row["tokens"]) == ("2026-11-30", 5)


def test_view_has_the_rows_of_its_report_and_columns_have_comments(demo_lake):
    lake = tasklake.open(demo_lake)
    for name in ("cost", "spend-per-subtask", "status-over-time", "goals"):
        pd.testing.assert_frame_equal(lake.sql(f"from reports.{VIEWS[name].view}"), lake.report(name))
    comments = lake.sql("select table_name, column_name, comment from duckdb_columns() where schema_name = 'main'")
    found = {(table, column): comment for table, column, comment in comments.itertuples(index=False)}
    assert all(
        found[table.name, column.name] == column.comment for table in PUBLIC_TABLES.values() for column in table.columns
    )


@pytest.mark.parametrize(
    "statement",
    [
        "copy tasks to '{lake}/manifest.json'",
        "copy (pivot tasks on status using count(*)) to '{lake}/x.csv'",
        "explain analyze copy tasks to '{lake}/x.csv'",
        "explain/**/analyze/**/copy/**/tasks/**/to'{lake}/x.csv'-- select 1",
        "select 1; copy tasks to '{lake}/x.csv'",
        "attach '{lake}/x.db'",
        "delete from tasks",
        "export database '{lake}'",
    ],
)
def test_sql_cannot_change_the_lake(cli, demo_lake, statement):
    before = files_in(demo_lake)
    assert cli("sql", statement.format(lake=demo_lake), "--lake", demo_lake).status == 2
    assert files_in(demo_lake) == before


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("pivot (select agent, status from tasks) on status using count(*)", "COMPLETED"),
        ("describe task_spend", "own_tokens"),
        ("show tables", "spend_per_subtask"),
        ("/* The plan. */ explain select title from tasks", "parquet"),
        ("explain analyze select title from tasks", "parquet"),
        ("select * from tasks, labels limit 1", "task_key_1"),
        ("select [1, 2] as l, {'a': 0.5} as s, interval 1 day as i, 'nan'::double as d, uuid() as u", "0.5"),
    ],
)
@pytest.mark.parametrize("format", ["table", "json", "csv"])
def test_other_queries_that_read_are_allowed(cli, demo_lake, query, words, format):
    assert words.lower() in cli("sql", query, "--lake", demo_lake, "--format", format).out.lower()


@pytest.mark.parametrize("query", ["from taks", "selec 1", "select title::int from tasks"])
def test_mistake_shows_duckdbs_message_and_the_tables(cli, demo_lake, query):
    result = cli("sql", query, "--lake", demo_lake)
    assert result.status == 2
    assert re.search(r"(Catalog|Parser|Conversion) Error(?s:.*)Tables: tasks, goals", result.err)


def test_frames_have_nullable_integers_and_zones_and_sums_are_integers(cli, demo_lake):
    with tasklake.open(demo_lake) as lake:
        assert (lake.table("tasks").dtypes["token_limit"], str(lake.table("tasks")["created_at"].dt.tz)) == (
            "Int64",
            "UTC",
        )
        assert lake.sql("select sum(own_tokens) as n from task_spend where depth = ?", [1]).dtypes["n"] == "Int64"
        assert lake.sql("select $text as t", {"text": "'; --"})["t"][0] == "'; --"
        hours = lake.report("status-over-time", grain="hour", tz="Asia/Kolkata", limit=1)
        assert str(hours["period"].dt.tz) == "Asia/Kolkata"
        assert any("Unpriced" in note for note in lake.report("cost").attrs["notes"])
        with pytest.raises(tasklake.UsageError, match="task_spend"):
            lake.table("tasks; select 1")
    cli("sql", "select sum(own_tokens) as n from task_spend", "--lake", demo_lake, "--output=n.parquet")
    assert pd.read_parquet("n.parquet").dtypes["n"] == "Int64"


def test_dollars_are_floats_that_pandas_can_work_with(demo_lake):
    lake = tasklake.open(demo_lake)
    costs = lake.table("task_facts")["own_cost_usd"]
    assert "own_cost_usd" in lake.table("task_facts").describe() and costs.isna().any()
    assert costs.quantile(1) * 1.2 == pytest.approx(76.35 * 1.2, abs=0.01)
    assert lake.sql("select 0.07::decimal(38, 18) as a, 1234567.89::decimal(38, 18) as b").values.tolist() == [
        [0.07, 1234567.89]
    ]


def test_lake_lists_its_names_and_table_takes_each(demo_lake):
    lake = tasklake.open(demo_lake)
    assert re.search(r"task_costs, task_facts(?s:.*)Other tables(?s:.*)Reports(?s:.*) jobs,", repr(lake))
    for name in (*report_views(), "Spend-Over-Time", "reports.cost"):
        assert len(lake.table(name).columns) > 2, name
    assert ("state" in lake.table("goals"), "success_rate" in lake.table("reports.goals")) == (True, True)


@pytest.mark.parametrize(
    ("name", "keywords", "words"),
    [
        ("cost", {"month": "2026-11", "since": "2026-11-02"}, "Leave out `since` and `until`."),
        ("cost", {"as_model": "x"}, "Add others with `prices=FILE`."),
        ("cost", {"since": "soon"}, "`since`"),
        ("cost", {"output_share": 7}, "`output_share` is 7"),
        ("cost", {"agnet": "coder"}, "cost takes no `agnet`."),
        ("cost", {"root": "x --since y"}, "called 'x --since y'. `lake.report(\"spend-per-subtask\")`"),
        ("task-limits", {"by": "job"}, "takes no `by`."),
        ("reconcile", {"month": "2026-11"}, "needs `bill`."),
    ],
)
def test_errors_in_python_name_keywords_and_not_flags(demo_lake, name, keywords, words):
    with pytest.raises(tasklake.UsageError, match=re.escape(words)):
        tasklake.open(demo_lake).report(name, **keywords)


def test_sql_with_no_query_lists_the_first_relations_off_a_terminal_too():
    result = run(*TASKLAKE, "sql", input="")
    assert (result.status, result.out.split()[0], len(result.out.partition("\n\n")[0].splitlines())) == (
        0, "task_costs", 8
    )  # fmt: skip


def test_open_lake_and_views_file_follow_later_exports(project, cli):
    task = project.world.create(status="WORKING", model="gemini-2.5-flash")
    project.export()
    lake = tasklake.open(project.lake)
    assert lake.sql("from cost").empty
    assert cli("views", "--lake", project.lake).status == 0
    project.world.spend(task, 1_000_000)
    project.export()
    expected = [(1_000_000, Decimal("0.52"))]
    assert lake.sql("from reports.cost")["tokens"].tolist() == [1_000_000]
    assert lake.connection.execute(TOTALS).fetchall() == expected
    with duckdb.connect("tasklake.duckdb", read_only=True) as plain:
        assert plain.execute(TOTALS).fetchall() == expected
        assert plain.execute(
            "set variable tz = 'America/Denver'; select day(period) from status_over_time"
        ).fetchall() == [(30,)]
        assert all(plain.execute(f"from reports.{report.view}").description for report in VIEWS.values())
    assert duckdb.execute(f"attach 'tasklake.duckdb' as lake (read_only); use lake; {TOTALS}").fetchall() == expected


def test_param_is_a_value_whatever_it_holds(cli, demo_lake):
    def ask(query, **values):
        params = [f"--param={name}={value}" for name, value in values.items()]
        return cli("sql", query, *params, "--lake", demo_lake, "--format=json")

    assert ask("select $a as a, $B as b", a="x='; --", b="007").json == [{"a": "x='; --", "b": "007"}]
    query = "select 3 > $low as a, 'x' = $id as b, date '2026-11-02' > $day as c limit $n"
    assert ask(query, low=2.6, id=4711, day="2026-11-01", n=1).json == [{"a": True, "b": False, "c": True}]
    assert ask("select 2 * $n as n", n=21).json == [{"n": 42}]
    for result in (ask("select $team"), ask("select 1", team="a"), cli("sql", "select 1", "--param", "team")):
        assert (result.status, "team" in result.err) == (2, True)


def test_options_of_open_apply_to_every_way_in(project, monkeypatch):
    project.world.spend(project.world.create(), 1_000_000)
    project.export()
    Path("rates.csv").write_text("model,effective_from,input,cached_input,output\nown,2020-01-01,2,2,2\n")
    lake = tasklake.open(project.lake, prices="rates.csv", default_model="own", tz="America/Denver")
    monkeypatch.chdir(project.lake)
    costs = [lake.report("cost"), lake.sql(TOTALS), lake.table("priced_entries"), lake.connection.sql(TOTALS).df()]
    assert [frame["cost_usd"][0] for frame in costs] == [2, 2, 2, 2]
    assert str(lake.table("tasks")["created_at"].dt.tz) == "America/Denver"
    assert lake.sql("select day(period) as day from status_over_time")["day"][0] == 30
    assert lake.report("cost", default_model="gemini-2.5-flash")["cost_usd"][0] == 0.52
    for wrong in ({"tz": "Mars"}, {"price": "rates.csv"}):
        with pytest.raises(tasklake.UsageError, match=r"Mars|takes no price"):
            tasklake.open(project.lake, **wrong)


def test_every_way_in_gives_the_same_totals(cli, demo_lake):
    lake = tasklake.open(demo_lake)
    frame, (tokens, cost) = lake.report("cost", by="label:team"), lake.connection.execute(TOTALS).fetchone()
    assert (frame["tokens"].sum(), frame["cost_usd"].sum()) == (tokens, pytest.approx(float(cost)))
    rows = cli("report", "cost", "--by=agent", "--lake", demo_lake, "--format=csv").csv
    assert (sum(int(row["tokens"]) for row in rows), sum(Decimal(row["cost_usd"] or 0) for row in rows)) == (
        tokens,
        cost,
    )
    (row,) = cli("sql", TOTALS, "--lake", demo_lake, "--format=csv").csv
    assert (int(row["tokens"]), Decimal(row["cost_usd"])) == (tokens, cost)
    assert f"(UTC): {dollars(cost)} for {tokens:,} tokens" in cli("report", "cost", "--lake", demo_lake).err
    cli("dashboard", "--lake", demo_lake)
    page = Path("dashboard.html").read_text()
    assert re.search('id="total-cost"[^>]*>(.*?)<', page)[1] == f"{dollars(cost)}+"
    assert f'"total-tokens">{tokens:,}<' in page


def test_connection_outlives_its_lake_and_then_leaves_nothing(demo_lake, tmp_path, monkeypatch):
    spill = tmp_path / "spill"
    spill.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spill))
    connection = tasklake.open(demo_lake).connection
    gc.collect()
    assert connection.execute(TOTALS).fetchone()[0] == tasklake.open(demo_lake).sql(TOTALS)["tokens"][0]
    del connection
    gc.collect()
    assert list(spill.iterdir()) == []
