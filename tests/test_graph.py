"""The SQL graph: its declarations, its scan, its fingerprints and its public views."""

import json
import re
import shutil
import sys
from pathlib import Path

import duckdb
import pytest

import tasklake
from support.project import REPOSITORY, TABLES, VIEWS, run
from support.releases import release_with
from support.sql_cases import new_runner
from tasklake.graph.declarations import SOURCE_KINDS
from tasklake.graph.models import GRAPH
from tasklake.lake.tables import PRICED_BY

QUERIES = [model for model in GRAPH.values() if model.sql and model.kind != "macro"]


def nodes_of(tree):
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes_of(child)


def parse(sql):
    return json.loads(duckdb.execute("select json_serialize_sql(?)", [sql]).fetchall()[0][0])


def test_scan_finds_what_duckdbs_own_parse_finds():
    for model in QUERIES:
        parsed = parse(model.text)
        assert (parsed["error"], len(parsed.get("statements", ()))) == (False, 1), model
        nodes = list(nodes_of(parsed))
        local = {each["key"] for node in nodes for each in node.get("cte_map", {}).get("map", ())}
        read = {node["table_name"] for node in nodes if node.get("type") == "BASE_TABLE"} - local
        # A relation after a comma is not found, and so would not be read from the graph's own schema.
        placed = model.sql_with({name: f"steps.{name}" for name in model.reads})
        tables = [node for node in nodes_of(parse(placed)) if node.get("type") == "BASE_TABLE"]
        assert {node["table_name"] for node in tables if not node["schema_name"]} <= local, model
        named_to_a_macro = {name for name in model.reads if f"'{name}'" in model.sql}
        assert read | named_to_a_macro == set(model.reads), model
        assert {node["function_name"] for node in nodes if "function_name" in node} & {
            name for name in GRAPH if GRAPH[name].kind == "macro"
        } == set(model.macros), model
        assert {node["identifier"] for node in nodes if node.get("class") == "PARAMETER"} == set(model.parameters), (
            model
        )


def test_every_file_says_what_it_is_and_none_reads_itself():
    assert len(GRAPH.in_order(GRAPH)) == len(GRAPH)
    for model in GRAPH.values():
        assert model.kind in (model.declared.kind, "macro"), model
        assert bool(model.sql) != (model.kind in SOURCE_KINDS), model
        assert model.text.startswith("-- ") or not model.sql, model
        assert "getvariable" not in model.sql, model
    for table in TABLES.values():
        assert table.columns and (table.declared.key or table.declared.one_row_per.startswith("lake")), table


def test_partitioned_tables_read_only_what_is_built_before_them():
    for table in TABLES.values():
        allowed = {"task": {"task"}, "tree": {"task", "tree"}, None: {"task", "tree", None}}[table.declared.partition]
        # The rows of task_facts that follow the latest export are made again once export_runs is.
        ready = {*PRICED_BY, *["export_runs"] * (table.name == "task_facts")}
        read = [each for each in GRAPH.inputs_of(table.name) if each.kind == "table" and each.name not in ready]
        assert {each.declared.partition for each in read} <= allowed, table
    assert [each for name in PRICED_BY for each in GRAPH.inputs_of(name) if each.kind == "table"] == []


def test_public_views_read_no_log_as_the_views_file_has_none():
    for name in [*GRAPH.of_kind("view"), *(report.model.name for report in VIEWS.values())]:
        assert {each.name for each in GRAPH.inputs_of(name) if each.kind == "log"} <= (
            {"log_searches", "log_export_runs"} if name == "monthly_budgets" else set()
        ), name


def test_changed_parameter_reaches_all_that_was_made_from_it():
    runner = new_runner()
    runner.supply("tasks", [{"task_key": "old", "created_at": "2026-01-01T00:00:00Z"}])
    assert runner.count("dated_roots") == 0
    runner.bind(since="2025-01-01")
    assert runner.count("dated_roots") == 1
    runner.supply("tasks", [])
    assert runner.count("dated_roots") == 0


def test_fingerprint_moves_with_what_feeds_a_table_and_not_with_comments():
    def moved_by(folder, changes):
        code = "from tasklake.graph.models import *; print(*map(fingerprint, ['goals', 'task_spend', 'rejects']))"
        return run(sys.executable, "-c", code, env=release_with(folder, changes)).out.split()

    usual = moved_by("usual", {})
    reworded = {
        "tasks/current_versions.sql": lambda text: f"-- It's new.\n{text}".replace("\nfrom", "\n\n  from"),
        "tasks/goals.toml": lambda text: text.replace("free text", "prose"),
    }
    assert moved_by("reworded", reworded) == usual
    changed = moved_by("changed", {"macros/task_fields.sql": lambda text: text.replace("WORKING", "BUSY")})
    assert [new != old for new, old in zip(changed, usual, strict=True)] == [False, True, False]


def test_report_and_table_added_as_the_manual_shows_appear_everywhere(demo_lake):
    manual = (REPOSITORY / "docs/architecture.md").read_text()
    query, declaration, case = re.findall(r"```\w+\n(.*?)```", manual.partition("### Adding a report")[2], re.DOTALL)[
        :3
    ]
    table = 'kind = "table"\nkey = ["agent"]\none_row_per = "agent"\n[columns]\nagent = "tasks"'
    files = {"reports/failures.sql": query, "reports/failures.toml": declaration}
    release = release_with("new", files | {"tasks/twice.sql": "select agent from tasks", "tasks/twice.toml": table})
    shutil.copytree(demo_lake, "lake")
    shutil.copytree(REPOSITORY / "docs", "docs")
    Path("case.toml").write_text(case)
    Path("use.py").write_text(
        "import tomllib, duckdb, tasklake, tasklake.manual, pathlib, support.sql_cases as cases\n"
        "from tasklake.cli import tasklake as cli\n"
        "for command in ('report', 'report failures --agent coder --format csv', 'rebuild', 'views', 'check'):\n"
        "    cli(command.split(), standalone_mode=False)\n"
        "print(tasklake.open().report('failures', agent='coder').to_dict('records'))\n"
        "groups = tasklake.open().report('failures', by=['label:team', 'model', 'root', 'period'])\n"
        "print(groups.failed_count.sum(), 'in all')\n"
        "print(duckdb.connect('tasklake.duckdb').execute(\"from failures where agent = 'coder'\").fetchall())\n"
        "print(*tasklake.manual.pages(pathlib.Path('docs')).values())\n"
        "actual, expected = cases.actual_and_expected('failures', tomllib.load(open('case.toml', 'rb'))['case'][0])\n"
        "assert actual == expected and len(actual) == 1\n"
    )
    result = run(sys.executable, "use.py", env=release | {"TASKLAKE_LAKE": "lake"})
    assert result.status == 0, result.err
    tasks = tasklake.open(demo_lake).table("tasks")
    failed = len(tasks[(tasks.agent == "coder") & (tasks.status == "FAILED")])
    shown = (f"coder,{failed}\n", f"'failed_count': {failed}}}", f"('coder', {failed})", "Whose tasks fail most?")
    shown += (f"\n{(tasks.status == 'FAILED').sum()} in all",)
    for words in (*shown, "| `failures` | Whose", "## twice", "FAILED  unique keys", "twice repeats coder"):
        assert words in result.out


def test_variables_steer_periods_and_filter_nothing(cli, demo_lake):
    cli("views", "--lake", demo_lake)
    for connection in (tasklake.open(demo_lake).connection, duckdb.connect("tasklake.duckdb", read_only=True)):
        counts = (
            "select (select sum(tokens) from cost), (select count(*) from spend_per_subtask), count(*) from task_limits"
        )
        before = connection.execute(counts).fetchall()
        for name, value in (("since", "2026-12-01"), ("agent", "coder"), ("root", "x"), ("tree_limit", 1), ("by", "x")):
            connection.execute(f'set variable "{name}" = ?', [value])
        assert connection.execute(counts).fetchall() == before
        connection.execute("set variable grain = 'hour'")
        for view in ("status_over_time", "spend_over_time"):
            assert connection.execute(f"select count(distinct hour(period)) from {view}").fetchall() == [(24,)]


@pytest.mark.parametrize("harm", [lambda data: b"junk", lambda data: data[:4] + bytes(200) + data[204:]])
def test_damaged_file_stops_only_the_queries_that_need_it(cli, demo_lake, harm):
    lake = Path(shutil.copytree(demo_lake, "lake"))
    path = lake / next(iter(json.loads((lake / "manifest.json").read_text())["tables"]["goals"].values()))["path"]
    path.write_bytes(harm(path.read_bytes()))
    for query in ("from tasks", "show tables", "from cost"):
        assert cli("sql", query, "--lake", lake).status == 0
    for command in (["sql", "from goals"], ["sql", "from reports.goals"], ["report", "goals"]):
        result = cli(*command, "--lake", lake)
        assert (result.status, path.name in result.err, "tasklake rebuild" in result.err) == (1, True, True)
    assert len(tasklake.open(lake).table("tasks"))
    with pytest.raises(tasklake.TasklakeError, match=f"{path.name} is damaged"):
        tasklake.open(lake).table("goals")


def test_no_public_view_is_fixed_to_what_the_lake_held_when_it_was_made():
    public = [*GRAPH.of_kind("view"), *(report.model.name for report in VIEWS.values())]

    def is_outside(model):
        """`sharing` only gives a parameter its value."""
        return model.kind == "table" or model.name == "sharing"

    behind = [model for model in GRAPH.in_order(public, is_outside) if not is_outside(model)]
    assert [model for model in behind if "sharing" in model.reads] == []
    taken = {name: each for model in behind for name, each in model.parameters.items()}
    # A view looks a term up at each query, and takes the default of any other.
    fixed = {name: each.default for name, each in taken.items() if each.taken_from and not each.is_term}
    assert fixed == {"is_shared": True}
