"""What other engines make of a lake, held against DuckDB."""

import json
import re
from datetime import datetime
from decimal import Decimal
from operator import itemgetter
from pathlib import Path

import duckdb
import pytest

import tasklake
from support.project import PUBLIC_TABLES, REPOSITORY, VIEWS, report
from tasklake.settings import load_settings

# For each kind of column, a figure that only the right values give: in DuckDB, and in Spark.
FIGURES = {
    "BIGINT": ("sum({})", "sum(cast({} as decimal(20, 0)))"),
    "LIST": ("sum(len({}))", "sum(array_size({}))"),
    "MAP": ("sum(len(map_keys({})))", "sum(array_size(map_keys({})))"),
    "DECIMAL": ("sum({})", "sum({})"),
    "DOUBLE": ("max({})", "max({})"),
    "BOOLEAN": ("sum({}::int)", "sum(int({}))"),
    "VARCHAR": ("sum(strlen({}))", "sum(octet_length({}))"),
    "DATE": ("sum({} - date '1970-01-01')", "sum(unix_date({}))"),
    "TIMESTAMP WITH TIME ZONE": ("sum(epoch_us({}))", "sum(cast(unix_micros({}) as decimal(20, 0)))"),
}


def documented_query():
    page = (REPOSITORY / "docs/reference/interfaces.md").read_text(encoding="utf-8")
    (query,) = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    return query


def numbers(row):
    return [value if value is None else Decimal(str(value)) for value in row]


def roughly(rows):
    """Two releases of DuckDB can differ in the last digit of a float."""
    return [tuple(pytest.approx(each, rel=1e-12) if type(each) is float else each for each in row) for row in rows]


def summary(rows, engine, quote):
    columns = [(f"{quote}{name}{quote}", str(kind)) for name, kind in zip(rows.columns, rows.types, strict=True)]
    figures = [FIGURES["LIST" if "[" in kind else kind.partition("(")[0]][engine].format(n) for n, kind in columns]
    return ", ".join(["count(*)", *(f"count({name})" for name, _ in columns), *figures])


def by_team_and_day(rows):
    return {(team, str(day)): numbers(figures) for team, day, *figures in rows}


def reported_cost():
    rows = report(load_settings().lake, "cost", by="label:team,period")
    return by_team_and_day(map(itemgetter("label_team", "period", "cost_usd", "unpriced_tokens"), rows))


@pytest.mark.usefixtures("published")
def test_spark_reads_every_table_with_the_same_counts_sums_and_times(cli, engine):
    lake = tasklake.open().connection
    sources = {name: lake.table(name) for name in PUBLIC_TABLES} | {"cost_entries": lake.table("cost_entries")}
    sources["cost"] = lake.read_parquet("out/2026-11.parquet")
    queries = {name: f"select {summary(rows, 1, '`')} from tasklake.{name}" for name, rows in sources.items()}
    queries |= {
        "by team": documented_query(),
        "nested": "select sum(size(ids)), sum(facts.n) from tasklake.nested_1",
        "comments": "describe table tasklake.spend_entries",
        "comment": "describe table extended tasklake.nested_1",
    }
    Path("tables.sql").write_text(cli("ddl", "spark").out)
    Path("queries.json").write_text(json.dumps(queries))
    outputs = set(Path("out").iterdir())
    engine("python", Path(__file__).with_name("spark_job.py"))
    assert set(Path("out").iterdir()) == outputs
    answers = json.loads(Path("answers.json").read_text())
    for name, rows in sources.items():
        assert numbers(answers[name][0]) == numbers(rows.aggregate(summary(rows, 0, '"')).fetchall()[0]), name
    assert by_team_and_day(answers["by team"]) == reported_cost()
    assert answers["nested"] == [[answers["tasks"][0][0]] * 2]
    assert [row[2] for row in answers["comments"]] == [
        column.comment for column in PUBLIC_TABLES["spend_entries"].columns
    ]
    assert ["Comment", "It's {{ odd }}; ${so} is \\this.", ""] in answers["comment"]


@pytest.mark.usefixtures("published")
def test_dbt_builds_the_documented_model_of_cost_by_team_and_day(cli, engine):
    Path("models").mkdir()
    Path("dbt_project.yml").write_text("{name: agents, profile: agents, flags: {send_anonymous_usage_stats: false}}")
    Path("profiles.yml").write_text("agents: {target: local, outputs: {local: {type: duckdb, path: agents.duckdb}}}")
    Path("models/sources.yml").write_text(cli("ddl", "dbt").out)
    model = documented_query().replace("tasklake.task_costs", "{{ source('tasklake', 'task_costs') }}")
    Path("models/cost_by_team.sql").write_text(model)
    names = [*PUBLIC_TABLES, "cost_entries", "cost", "nested_1"]
    counts = (f"(select count(*) from {{{{ source('tasklake', '{name}') }}}}) as {name}" for name in names)
    Path("models/counts.sql").write_text(f"select {', '.join(counts)}")
    engine("dbt", "build", "--warn-error")
    results = json.loads(Path("target/run_results.json").read_text())["results"]
    # Each key is unique, and none of its columns is NULL, except the payer of closed_charges.
    test_count = sum(len(table.declared.key) + 1 for table in PUBLIC_TABLES.values() if table.declared.key) - 1
    assert sum(each["status"] == "pass" for each in results) == test_count
    with duckdb.connect("agents.duckdb") as built:
        assert by_team_and_day(built.sql("from cost_by_team").fetchall()) == reported_cost()
        counted = built.sql("from counts").fetchall()[0][: len(PUBLIC_TABLES)]
    files = json.loads(Path("a lake's folder/manifest.json").read_text())["tables"]
    assert counted == tuple(sum(file["rows"] for file in files[name].values()) for name in PUBLIC_TABLES)
    source = json.loads(Path("target/manifest.json").read_text())["sources"]["source.agents.tasklake.tasks"]
    assert source["columns"]["token_limit"]["description"].endswith("Unit: budget tokens.")
    engine("dbt", "source", "freshness")
    (freshness,) = json.loads(Path("target/sources.json").read_text())["results"]
    last_export = tasklake.open().sql("select max(finished_at) as moment from export_runs")["moment"][0]
    assert datetime.fromisoformat(freshness["max_loaded_at"]) == last_export


@pytest.mark.usefixtures("published")
def test_duckdb_1_gives_the_same_rows_from_the_views_file(cli, engine):
    script = """if True:
        import duckdb, sys
        connection = duckdb.connect("tasklake.duckdb", read_only=True)
        connection.execute("set TimeZone = 'UTC'; set variable tz = 'Asia/Tokyo'")
        for name in sys.argv[1:]:
            connection.execute(f"copy (from {name}) to '{name}.parquet'")
        print(duckdb.__version__)"""
    names = [*PUBLIC_TABLES, "priced_entries", "nested", *(f"reports.{each.view}" for each in VIEWS.values())]
    assert cli("views").status == cli("views").status == 0
    assert engine("python", "-c", script, *names).split()[-1].startswith("1.4")
    with duckdb.connect("tasklake.duckdb", read_only=True) as new:
        new.execute("set TimeZone = 'UTC'; set variable tz = 'Asia/Tokyo'")
        for name in names:
            new.execute(f"copy (from {name}) to 'new.parquet'")
            old_rows, new_rows = (f"from '{each}.parquet' order by all" for each in (name, "new"))
            assert new.sql(old_rows).fetchall() == roughly(new.sql(new_rows).fetchall()), name
