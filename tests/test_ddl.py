"""`tasklake ddl`. BigQuery can't be run here; tests/engines runs Spark and dbt."""

import json
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
import sqlglot
import yaml
from sqlglot import exp

from support.project import PUBLIC_TABLES, REPOSITORY
from tasklake.graph.models import GRAPH
from tasklake.manual import pages
from tasklake.reports.catalog import REPORTS, public_tables
from tasklake.reports.options import DIMENSIONS
from tasklake.warehouses.datasets import over_empty_tables

SETTINGS = """
sql_dir = "."
outputs = [
    { report = "cost-entries", by = ["label:team", "label:cost-center"], path = "PLACE/cost_entries.parquet" },
    { report = "cost", month = "last", by = "period", grain = "hour", path = "PLACE/{month}.parquet" },
    { report = "cost", path = "PLACE/cost.csv" },
    { report = "odd", path = "PLACE/tasks.parquet" },
    { report = "broken", path = "PLACE/broken.parquet" },
]
"""
ODD = """-- It's "odd"; {{ 1 }}\\
select ['a'] as names, {'n': 1, 'usd': 1.5} as facts, [[1]] as grid, uuid() as id, sum(1) as total"""
# From Google's "Loading Parquet data from Cloud Storage": by the physical type and the logical one.
CONVERSIONS = {
    ("BOOLEAN", "None"): "BOOL",
    ("INT32", "None"): "INT64",
    ("INT32", "Int"): "INT64",
    ("INT32", "Date"): "DATE",
    ("INT64", "None"): "INT64",
    ("INT64", "Int"): "INT64",
    ("INT64", "Timestamp microseconds"): "TIMESTAMP",
    ("FLOAT", "None"): "FLOAT64",
    ("DOUBLE", "None"): "FLOAT64",
    ("BYTE_ARRAY", "String"): "STRING",
}
# A list, and a map, which BigQuery reads as the groups in which Parquet holds it.
REPEATED = ("ARRAY", "STRUCT<`key_value` ARRAY")


def declare(place):
    Path("tasklake.toml").write_text(SETTINGS.replace("PLACE", place))
    Path("odd.sql").write_text(ODD)
    Path("broken.sql").write_text("selec")


def created(text, dialect):
    statements = sqlglot.parse(text, dialect)
    assert {type(each) for each in statements} <= {exp.Create, exp.Drop}
    return {each.this.this.name: each for each in statements if isinstance(each, exp.Create) and each.kind == "TABLE"}


def types_in(table):
    return {column.name: column.kind.sql("bigquery") for column in table.this.expressions}


def texts_in(node):
    return [each.this for each in node.find_all(exp.Literal) if each.is_string]


def converted(column):
    logical = json.loads(column.logical_type.to_json())
    if logical["Type"] == "Decimal":
        return "NUMERIC" if column.scale <= 9 and column.precision - column.scale <= 29 else "BIGNUMERIC"
    assert logical.get("isSigned", True) or logical["bitWidth"] < 64, f"{column.path} may not fit INT64"
    return CONVERSIONS[column.physical_type, f"{logical['Type']} {logical.get('timeUnit', '')}".strip()]


def leaves(kind):
    """The plain types within a column's type, in the order in which Parquet stores them."""
    if not kind.is_type("array", "struct"):
        return [kind.sql("bigquery")]
    return [leaf for each in kind.expressions for leaf in leaves(each.args.get("kind") or each)]


def test_bigquery_columns_have_the_types_that_the_real_files_convert_to(cli, demo_lake):
    Path("tasklake.toml").write_text('outputs = [{ report = "cost-entries", by = "period", path = "a.parquet" }]')
    assert cli("outputs", "--lake", demo_lake).status == 0
    result = cli("ddl", "bigquery", "--lake", demo_lake)
    tables = created(result.out, "bigquery")
    assert (list(tables), "reads only gs://" in result.err) == ([*PUBLIC_TABLES, "a"], True)
    for name, table in tables.items():
        (uri,) = (text for text in texts_in(table.args["properties"]) if text.endswith(".parquet"))
        schema = pq.read_metadata(next(Path(uri).parent.glob(Path(uri).name))).schema
        declared = [(each.name, leaf) for each in table.this.expressions for leaf in leaves(each.kind)]
        assert declared == [(each.path.partition(".")[0], converted(each)) for each in schema], name
        lists = {each.path.partition(".")[0] for each in schema if each.max_repetition_level}
        assert {column for column, kind in types_in(table).items() if kind.startswith(REPEATED)} == lists, name
        assert all(texts_in(column) for column in table.this.expressions), name
    assert types_in(tables["a"])["cost_usd"] == "BIGNUMERIC"
    assert "BIGNUMERIC" in texts_in(tables["a"].args["properties"])


def test_bigquery_needs_no_bucket_and_says_what_it_leaves_out(cli):
    declare("gs://finance/out")
    result = cli("ddl", "BigQuery", "--lake", "gs://lakes/a/", "--dataset", "my-project.agents")
    tables = created(result.out, "bigquery")
    assert list(tables) == [*PUBLIC_TABLES, "cost_entries", "cost", "tasks_output"]
    assert (tables["tasks"].this.this.catalog, tables["tasks"].this.this.db) == ("my-project", "agents")
    assert "gs://lakes/a/tables/tasks/*.parquet" in texts_in(tables["tasks"])
    assert "gs://finance/out/20*.parquet" in texts_in(tables["cost"])
    assert 'It\'s "odd"; {{ 1 }}\\' in texts_in(tables["tasks_output"])
    assert (list(types_in(tables["cost_entries"]))[-1], types_in(tables["cost"])["period"]) == (
        "label_team",
        "TIMESTAMP",
    )
    assert list(types_in(tables["tasks_output"]).values()) == [
        "ARRAY<STRING>",
        "STRUCT<`n` INT64, `usd` NUMERIC>",
        "INT64",
    ]
    left_out = [line.partition(" is left out")[0] for line in result.err.splitlines() if " is left out" in line]
    assert left_out == [
        "The output gs://finance/out/broken.parquet",
        "cost_entries.label_cost-center",
        "tasks_output.grid",
        "tasks_output.id",
    ]


def test_bigquery_warns_where_its_wildcard_would_take_another_outputs_files(cli):
    outputs = (f'{{ report = "cost", month = "last", path = "gs://b/{{month}}{end}.parquet" }}' for end in ("", "-b"))
    Path("tasklake.toml").write_text(f'lake = "gs://b/lake"\noutputs = [{", ".join(outputs)}]')
    assert cli("ddl", "bigquery").err.startswith("In BigQuery, cost would also read gs://b/{month}-b.parquet.")


def test_spark_and_dbt_describe_every_column(cli):
    declare("out")
    spark = cli("ddl", "spark").out
    (source,) = yaml.safe_load(cli("ddl", "dbt").out)["sources"]
    dbt = {table["name"]: table for table in source["tables"]}
    assert list(created(spark, "spark")) == list(dbt) == [*PUBLIC_TABLES, "cost_entries", "cost", "tasks_output"]
    assert spark.count(";") == 1 + 2 * len(dbt)
    for name, table in PUBLIC_TABLES.items():
        assert [each["description"] for each in dbt[name]["columns"]] == [each.comment for each in table.columns]
    assert "{{" not in dbt["tasks_output"]["description"]


def test_every_public_column_is_described_by_its_own_relation():
    models = [*(GRAPH[name] for name in public_tables()), *(report.model for report in REPORTS.values())]
    with over_empty_tables() as runner:
        for name in (model.name for model in models):
            runner.define(name)
        with runner.outlined():
            found = {model: runner.defined_relation(model.name).columns for model in models}
        runner.bind(by=[*DIMENSIONS, "label:a"], as_model="gemini-2.5-pro")
        added = runner.relation("cost").columns
    for model, columns in found.items():
        assert all(each.meaning for each in model.described.values()), model
        assert model.name == "cost" or sorted(model.described) == sorted(columns), model
    assert {*GRAPH["cost"].described} ^ {*added} == {"label_KEY", "label_a"}
    assert GRAPH["tools"].comment_on("label_a").startswith("The task's own or inherited label a.")


def test_duckdb_the_manual_and_ddl_say_the_same(cli, demo_lake):
    Path("tasklake.toml").write_text('outputs = [{ report = "cost", by = "agent", path = "a.parquet" }]')
    query = "select table_name, column_name, comment from duckdb_columns() where schema_name in ('main', 'reports')"
    comments = cli("sql", f"{query} and not internal", "--lake", demo_lake, "--format=json").json
    assert len(comments) > 900
    assert [row for row in comments if not row["comment"]] == []
    said = {(row["table_name"], row["column_name"]): row["comment"] for row in comments}
    output = yaml.safe_load(cli("ddl", "dbt").out)["sources"][0]["tables"][-1]["columns"]
    assert [each["description"] for each in output] == [
        said["tasks" if each["name"] == "agent" else "cost", each["name"]] for each in output
    ]
    page = pages(REPOSITORY / "docs")[REPOSITORY / "docs/reference/tables.md"]
    assert [text for text in said.values() if text.partition(" Unit: ")[0] not in page] == []
    assert "output_tokens of other tables" in said["model_calls", "response_tokens"]


def test_dbt_tests_keys_and_the_age_of_the_last_good_export(cli, monkeypatch):
    monkeypatch.setenv("TASKLAKE_MAX_AGE", "2h")
    tables = {table["name"]: table for table in yaml.safe_load(cli("ddl", "dbt").out)["sources"][0]["tables"]}
    assert tables["tasks"]["columns"][0]["data_tests"] == ["not_null", "unique"]
    key = tables["labels"]["data_tests"][0]["unique"]["arguments"]["column_name"]
    rows = "(values ('a', 'bc'), ('ab', 'c'), ('a', 'c'), ('a', 'c')) as labels (task_key, key)"
    assert duckdb.sql(f"select count(distinct {key}) from {rows}").fetchall() == [(3,)]
    assert [name for name, table in tables.items() if "freshness" in table["config"]] == ["export_runs"]
    assert tables["export_runs"]["config"]["freshness"]["error_after"] == {"count": 120, "period": "minute"}


def test_files_that_are_not_there_yet_are_named(cli, demo_lake):
    Path("tasklake.toml").write_text('outputs = [{ report = "cost", month = "2026-11", path = "[a]/{month}.parquet" }]')
    assert "would fail: tasks, goals," in cli("ddl", "spark").err
    assert cli("ddl", "spark", "--lake", demo_lake).err.endswith("would fail: cost. Run `tasklake outputs`.\n")
    assert cli("outputs", "--lake", demo_lake).status == 0
    assert cli("ddl", "spark", "--lake", demo_lake).err == ""


@pytest.mark.parametrize("arguments", [["snowflake"], ["spark", "--schema", "a`b"]])
def test_wrong_engine_or_schema_is_refused(cli, arguments):
    assert cli("ddl", *arguments)[:2] == (2, "")
