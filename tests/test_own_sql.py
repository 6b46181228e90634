"""The user's own SQL in `sql_dir`."""

import re
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

import tasklake
from tasklake.graph.models import GRAPH
from tasklake.graph.own import OwnGraph

TEAM_SPEND = """\ufeff-- Tokens by team; it's $5 well spent.\r
/* from broken /* nested */ ' */\r
WITH Cost AS (SELECT * FROM "Priced_Entries" WHERE Is_In_Range(spent_at) AND IS_CHOSEN(task_key))\r
SELECT l.value AS team, SUM(c.tokens) AS tokens, $$ $since; $$ AS dollars, $TZ AS zone\r
FROM Cost c, main.TASK_LABELS l WHERE l.task_key = c.task_key AND l.key = 'team'\r
GROUP BY ALL ORDER BY 1; -- The end.\r
"""


def save(**files):
    Path("tasklake.toml").write_text('sql_dir = "queries"\n')
    Path("queries").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("queries", f"{name}.sql").write_bytes(text if isinstance(text, bytes) else text.encode())


def test_file_is_a_report_an_output_and_a_view_everywhere(cli, demo_lake):
    save(**{"Team-Spend": TEAM_SPEND, "order": 'select sum(tokens) as total from "team-spend"', "broken": "selec"})
    Path("tasklake.toml").write_text('sql_dir = "queries"\n[[outputs]]\nreport = "order"\npath = "total.csv"')
    lake, at = tasklake.open(demo_lake), ("--lake", demo_lake)
    total = lake.report("cost", by="label:team").dropna(subset="label_team")["tokens"].sum()
    assert cli("report", "order", *at, "--format=json").json == [{"total": total}]
    assert cli("sql", 'from "order"', *at, "--format=json").json == [{"total": total}]
    assert (cli("outputs", *at).status, Path("total.csv").read_text()) == (0, f"total\n{total}\n")
    assert lake.table("order")["total"][0] == lake.report("team_spend")["tokens"].sum() == total
    assert lake.connection.execute("select dollars, zone from reports.team_spend").fetchone() == (" $since; ", "UTC")
    written = cli("views", *at)
    assert (written.status, "queries/broken.sql" in written.err) == (0, True)
    with duckdb.connect("tasklake.duckdb", read_only=True) as plain:
        assert plain.sql('from "order"').fetchall() == [(total,)]
        with pytest.raises(duckdb.Error, match=r"broken\.sql"):
            plain.sql("select count(*) from broken").fetchall()
    assert "team-spend         Tokens by team; it's $5 well spent." in cli("report").out


def test_filters_reach_through_other_files_and_bring_their_notes(demo_lake):
    by_team = "select label_team, sum(tokens) as tokens from cost_entries group by all"
    save(team_spend=TEAM_SPEND, total="select sum(tokens) as n from team_spend", by_team=by_team)
    lake, flags = tasklake.open(demo_lake), {"month": "2026-11", "label": "team=search", "tz": "Asia/Tokyo"}
    cost, total = lake.report("cost", **flags), lake.report("total", **flags)
    assert total["n"][0] == cost["tokens"].sum() == lake.report("by-team", by="label:team", **flags)["tokens"][0]
    assert any(note.startswith("Estimated") for note in total.attrs["notes"])


@pytest.mark.parametrize("text", ["x' or true -- $since \\ é\n", "007"])
def test_parameter_stays_a_value(cli, demo_lake, text):
    save(echo="select $Text as text, $n * 2 as twice, 3 > $least as is_more, date '2026-11-02' > $day as is_later")
    values = [f"--param={each}" for each in (f"text={text}", "N=-4", "least=2.6", "day=2026-11-01")]
    (row,) = cli("report", "echo", *values, "--lake", demo_lake, "--format=json").json
    assert row == {"text": text, "twice": -8, "is_more": True, "is_later": True}


def test_parameters_reach_other_files_from_python_outputs_and_ddl_but_no_built_in_step(cli, demo_lake):
    inner = "select * from cost where model in $models and $as_model is not null and $day < date '2030-01-01'"
    save(inner=inner, outer='from "inner"')
    param = '{ models = ["gemini-2.5-pro"], as_model = "none", day = 2026-11-01 }'
    with Path("tasklake.toml").open("a") as settings:
        settings.write(f'outputs = [{{ report = "outer", path = "a.parquet", param = {param} }}]')
    lake = tasklake.open(demo_lake)
    cost = lake.report("cost").set_index("model")["cost_usd"]["gemini-2.5-pro"]
    rows = lake.report("outer", param={"models": ["gemini-2.5-pro"], "as_model": "none", "day": date(2026, 11, 1)})
    assert (rows["cost_usd"].tolist(), "what_if_usd" in rows) == ([cost], False)
    assert cli("outputs", "--lake", demo_lake).status == 0
    assert duckdb.sql("select cost_usd from 'a.parquet'").fetchall() == [(Decimal(str(cost)),)]
    assert "a.parquet" in cli("ddl", "spark").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("mine", "needs $model"),
        ("mine --param model=a --param modle=a", "has no $modle. It takes $model."),
        ("mine --param model=a --param agent=a", "$agent comes from --agent"),
        ("mine --param model", "NAME=VALUE"),
        ("cost --param model=a", "takes no --param"),
    ],
)
def test_missing_or_unknown_parameter_is_refused(cli, demo_lake, arguments, words):
    save(mine="from task_facts where model = $model")
    result = cli("report", *arguments.split(), "--lake", demo_lake)
    assert (result.status, result.out, words in result.err) == (2, "", True), result.err


@pytest.mark.parametrize(
    ("query", "guess"),
    [
        ("from task", "tasks"),
        ("from report.cost", "cost"),
        ("from Teem_Spend", "team_spend"),
        ("from cost, priced_sums", "prices"),
        ("from pg_tabls", None),
        ("select basis_of(model) from cost", None),
    ],
)
def test_misspelt_name_suggests_only_a_public_one(cli, demo_lake, query, guess):
    save(team_spend="select 1")
    error = cli("sql", query, "--lake", demo_lake).err
    assert re.findall('Did you mean "(.*)"', error) == ([guess] if guess else [])
    assert "tasklake_steps" not in error


def test_sql_on_a_terminal_with_no_query_says_where_to_start(cli, demo_lake, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    status, out, _ = cli("sql")
    assert (status, out.split()[0], max(map(len, out.splitlines())) <= 80) == (0, "task_costs", True)
    assert cli("sql", re.search('tasklake sql "(.*)"', out)[1], "--lake", demo_lake).status == 0


def test_limit_cuts_the_result_and_not_what_it_reads(cli, demo_lake):
    save(n="select count(*) as n, 'text' as n_usd from reports.spend_per_subtask, (from reports.goals limit 1)")
    (row,) = cli("sql", "select count(*) as n from spend_per_subtask", "--lake", demo_lake, "--format=json").json
    assert cli("report", "n", "--lake", demo_lake, "--limit=1").out.split()[-2:] == [str(row["n"]), "text"]


@pytest.mark.parametrize(
    ("query", "flag"),
    [
        ("select sum(cost_usd) as cost from priced_entries", "--month=2026-11"),
        ("with cost as (from tasks) from cost -- is_in_range(created_at)", "--since=2026-11-01"),
        ("from tasks where created_at >= $since", "--month=2026-11"),
        ("from tasks where is_in_range(created_at)", "--agent=coder"),
        ("from tasks where agent = $agent", "--label=team=search"),
        ("from with_groups('priced_entries', ['agent'])", "--until=2026-11-01"),
        ("from tasks", "--grain=month"),
        ("from tasks", "--by=agent"),
    ],
)
def test_filter_that_a_file_would_ignore_is_refused(cli, demo_lake, query, flag):
    save(mine=query)
    result = cli("report", "mine", flag, "--lake", demo_lake)
    assert (result.status, result.out, flag.partition("=")[0] in result.err) == (2, "", True)


BROKEN = {
    "syntax": ("selec 1", "syntax error"),
    "no_column": ("select nothing from tasks", "nothing"),
    "late": ("select title::int as n from tasks", "Conversion"),
    "writes": ("copy tasks to 'x.csv'", "Only a query that reads"),
    "two": ("select 1; copy tasks to 'x.csv'", "2 statements"),
    "blank": ("-- Nothing.", "0 statements"),
    "pivots": ("pivot tasks on status using count(*)", "lists its values"),
    "unbound": ("select $team", "--param team=VALUE"),
    "nameless": ("select ?", "no name"),
    "misspelt": ("from task", 'Did you mean "tasks"'),
    "logged": ("from log_versions", "no table or view"),
    "wide": ("select 1".encode("utf-16"), "UTF-8"),
}


def test_broken_file_is_named_when_it_is_needed_and_stops_nothing_else(cli, demo_lake):
    save(**{name: text for name, (text, _) in BROKEN.items()}, hen="from egg", egg="from hen", good="select 1 as one")
    save(reader="select x from syntax")
    lake = tasklake.open(demo_lake)
    for name, (_, words) in BROKEN.items():
        result = cli("report", name, "--lake", demo_lake)
        assert (result.status, f"queries/{name}.sql" in result.err, words in result.err) == (2, True, True), result.err
        with pytest.raises(tasklake.UsageError, match=words.replace("$", r"\$")):
            lake.sql(f"select n from {name}")
    assert "hen.sql < egg.sql < hen.sql" in cli("report", "hen", "--lake", demo_lake).err
    assert "queries/syntax.sql" in cli("sql", "from reader", "--lake", demo_lake).err
    assert cli("sql", "from good", "--lake", demo_lake, "--format=csv") == (0, "one\n1\n", "")
    assert not Path("x.csv").exists()


def test_broken_output_stops_neither_the_export_nor_other_outputs(cli, project):
    save(broken="selec", tasks="select 1")
    outputs = [f'[[outputs]]\nreport = "{name}"\nby = "agent"\npath = "{name}.csv"\n' for name in ("broken", "cost")]
    Path("tasklake.toml").write_text("\n".join(['sql_dir = "queries"', *outputs]))
    project.world.create()
    project.export()
    result = cli("outputs", "--lake", project.lake)
    assert (result.status, "queries/broken.sql" in result.err, Path("cost.csv").exists()) == (1, True, True)
    assert len(project.sql("select task_key from tasks")) == 1


def test_file_cannot_replace_a_built_in_name(cli, demo_lake):
    save(Tasks="select 1", **{"cost": "select 1", "a b": "select 1", "a-b": "select 2"})
    for command in (["report", "cost"], ["sql", "select task_key from tasks"]):
        result = cli(*command, "--lake", demo_lake)
        assert (result.status, result.err.count("is a built-in name")) == (0, 1)
    assert "has the same name" in cli("report", "a-b", "--lake", demo_lake).err


def test_file_may_have_the_name_of_any_step_and_changes_no_built_in_report(cli, demo_lake):
    lake = tasklake.open(demo_lake)
    tokens = lake.report("cost", agent="coder")["tokens"].sum()
    steps = [model.name for model in GRAPH.inputs_of("cost") if model.kind in ("step", "macro", "supplied")]
    assert {"placed_tasks", "priced_sums"} <= set(steps)
    save(**dict.fromkeys(steps, "select 7 as n"))
    save(mine="select sum(tokens) as tokens, max(n) as n from cost, priced_sums join placed_tasks using (n)")
    result = cli("report", "mine", "--agent=coder", "--lake", demo_lake, "--format=json")
    assert (result.json, "left out" in result.err) == ([{"tokens": tokens, "n": 7}], False)
    assert lake.report("priced_sums")["n"].tolist() == lake.sql("from priced_sums")["n"].tolist() == [7]
    assert lake.sql("from mine")["tokens"][0] == lake.report("cost")["tokens"].sum()


def test_missing_folder_is_named_and_stops_nothing_else(cli, demo_lake, monkeypatch):
    monkeypatch.setenv("TASKLAKE_SQL_DIR", "querys")
    assert "sql_dir is querys" in cli("report", "mine", "--lake", demo_lake).err
    assert cli("sql", "select 1", "--lake", demo_lake).status == 0


def test_open_lake_follows_its_files_and_later_exports(project):
    save(n="select count(*) as n from tasks", gone="select 1", mended="selec")
    project.export()
    lake = tasklake.open(project.lake)
    assert lake.table("n")["n"][0] == 0
    project.world.create()
    project.export()
    assert lake.table("n")["n"][0] == 1
    save(n="select 10 * count(*) as n from tasks", mended="from n")
    Path("queries/gone.sql").unlink()
    assert lake.table("mended")["n"][0] == 10
    with pytest.raises(tasklake.UsageError, match="gone does not exist"):
        lake.sql("from gone")


@pytest.mark.parametrize(
    ("query", "reads"),
    [
        ("with tasks as (from tasks) from tasks", {"tasks"}),
        ("with recursive mine as (select 1 union all from mine) from mine", set()),
        ("from (with goals as (select 1) from goals), goals", {"goals"}),
        ("select extract(day from cost), 'from labels' as prices from reports.goals", {"goals_report"}),
        ("from with_groups('Priced_Entries', ['agent'])", {"priced_entries"}),
    ],
)
def test_what_a_file_reads_is_what_duckdb_parses(query, reads):
    save(mine=query)
    assert set(OwnGraph("queries").own["mine"].reads) == reads
