"""task-facts, --by title and --by depth, from an export to each format. Single rules are in tests/sql."""

import json
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest

import tasklake
from support.project import report, sql
from tasklake.emulator.world import Usage
from tasklake.graph.models import GRAPH

LABELS = {"note": '=1, "x"}', "team": "search"}


@pytest.fixture
def tree(project):
    """At $0.30 for a million tokens of input: $0.30 for the top, and $0.60 and $0.90 for its two subtasks."""
    world, same = project.world, {"model": "gemini-2.5-flash"}
    top = world.create("top", title="Top", labels=LABELS, token_limit=10**9, **same)
    tasks = [top, *(world.create(name, parent=top, title="Step", **same) for name in ("kept", "deleted"))]
    world.advance(minutes=1)
    for millions, task in enumerate(tasks, 1):
        world.set_status(task, "WORKING")
        world.call_model(task, Usage(millions * 10**6))
    world.advance(minutes=2)
    project.export(events=True)
    world.delete(tasks[2])
    world.advance(minutes=3)
    project.export(events=True, full=True)
    return project


def test_it_is_an_output_in_every_format_with_its_map_of_labels(tree, cli):
    outputs = (
        f'[[outputs]]\nreport = "task-facts"\npath = "f.{each}"\n' for each in ("csv", "json", "parquet", "xlsx")
    )
    Path("tasklake.toml").write_text(f'lake = "{tree.lake}"\n' + "".join(outputs))
    assert cli("outputs").status == 0
    in_csv = sql(tree.lake, "select labels from read_csv('f.csv')")
    header, *cells = openpyxl.load_workbook("f.xlsx")["Report"].values
    assert header == tuple(GRAPH["task_facts_report"].types)
    assert [json.loads(row["labels"]) for row in in_csv] == [LABELS] * 3
    assert [json.loads(row[header.index("labels")]) for row in cells] == [LABELS] * 3
    assert [row["labels"] for row in json.loads(Path("f.json").read_text())] == [LABELS] * 3
    assert [dict(each) for each in pq.read_table("f.parquet")["labels"].to_pylist()] == [LABELS] * 3
    assert "`labels` MAP<STRING, STRING>" in cli("ddl", "spark").out
    assert "`labels` STRUCT<`key_value` ARRAY<STRUCT<`key` STRING, `value` STRING>>>" in cli("ddl", "bigquery").out

    frame = tasklake.open().report("task-facts")
    assert frame["labels"].tolist() == [LABELS] * 3
    assert frame["own_cost_usd"].tolist() == [0.9, 0.6, 0.3]
    assert frame["subtree_cost_usd"][2] == 1.8
    assert frame["working_seconds"].round().fillna(-1).tolist() == [-1, 300, 300]


def test_groups_by_title_and_depth_and_an_erased_title_is_null(tree, cli):
    def costs(by):
        return {row[by]: row["cost_usd"] for row in report(tree.lake, "cost", by=by)}

    assert costs("title") == {"Top": Decimal("0.3"), "Step": Decimal("1.5")}
    assert costs("depth") == {0: Decimal("0.3"), 1: Decimal("1.5")}
    assert list(report(tree.lake, "cost", by="task,title")[0])[:3] == ["task_key", "title", "tokens"]
    assert cli("erase", "kept", "--yes", "--lake", tree.lake).status == 0
    assert costs("title") == {"Top": Decimal("0.3"), "Step": Decimal("0.9"), None: Decimal("0.6")}


@pytest.mark.parametrize(
    ("name", "figure"),
    [("cost-entries", "tokens"), ("spend-over-time", "tokens"), ("cost-changes", "tokens"), ("tools", "call_count")],
)
def test_other_reports_group_by_title_and_depth(demo_lake, name, figure):
    dates, found = {"since": "2026-01-01", "until": "2027-01-01"}, Counter()
    for row in report(demo_lake, name, by="title,depth", **dates):
        found[row["title"], row["depth"]] += row[figure]
    table, amount = ("tool_calls", "count(*)") if name == "tools" else ("spend_entries", "sum(tokens)")
    joined = f"{table} join tasks using (task_key) join task_spend using (task_key)"
    rows = sql(demo_lake, f"select title, depth, {amount} as amount from {joined} group by all")
    assert found == {(row["title"], row["depth"]): row["amount"] for row in rows}


def test_a_statement_refuses_what_no_close_records(demo_lake, cli):
    result = cli("report", "statement", "--by", "depth", "--lake", demo_lake)
    assert (result.status, "does not record a task's depth" in result.err) == (2, True)


def test_the_view_has_the_declared_types_and_adds_up_to_the_cost(demo_lake):
    types = {row["column_name"]: row["column_type"] for row in sql(demo_lake, "describe task_facts")}
    assert types == {
        row["column_name"]: row["column_type"] for row in sql(demo_lake, f"describe {GRAPH['task_facts'].empty_query}")
    }
    by_model = "select model, nullif(sum({0}cost_usd), 0), sum({0}unpriced_tokens) from {1} group by all order by all"
    facts, cost = (sql(demo_lake, by_model.format(*each)) for each in (("own_", "task_facts"), ("", "cost")))
    assert [list(row.values()) for row in facts] == [list(row.values()) for row in cost]
    (row,) = sql(
        demo_lake, "select sum(subtree_cost_usd) filter (depth = 0) - sum(own_cost_usd) as gap from task_facts"
    )
    assert row["gap"] == 0


def test_the_dashboard_groups_by_title_and_depth(tree, cli):
    assert cli("dashboard", "--by", "depth", "--by", "title", "--lake", tree.lake, "--output", "page.html").status == 0
    text = " ".join(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", Path("page.html").read_text()).split())
    assert " 1 83.3% $1.50 " in text and " 0 16.7% $0.30 " in text and " Step 83.3% $1.50 " in text
