"""Writing the DuckDB file again. tests/engines opens it with DuckDB 1."""

import re
import sys
from pathlib import Path

import duckdb
import pytest

from support.project import REPOSITORY, run

FILE = "tasklake.duckdb"


def execute(statements):
    with duckdb.connect(FILE) as connection:
        return connection.execute(statements).fetchall()


def test_users_objects_are_kept_and_outdated_ones_go(cli, demo_lake, monkeypatch):
    monkeypatch.setenv("TASKLAKE_SQL_DIR", ".")
    Path("outdated.sql").write_text("select 1 as one")
    assert "DuckDB 1.4" in cli("views", "--lake", demo_lake).err
    execute("""create table teams as select 2 as n; create macro twice(x) as 2 * x; create schema mine;
        create view mine.v as select twice(n) from teams, (from tasks limit 1);
        create view stranded as from outdated""")
    unsaved = f"import duckdb, os; c = duckdb.connect('{FILE}'); c.execute('create view late as select 5'); os._exit(0)"
    assert (run(sys.executable, "-c", unsaved).status, Path(f"{FILE}.wal").exists()) == (0, True)
    Path("outdated.sql").unlink()
    assert "DuckDB 1.4" in cli("views", "--lake", demo_lake).err
    assert execute("from mine.v, late") == [(4, 5)]
    assert execute("select view_name from duckdb_views() where view_name in ('outdated', 'stranded')") == [
        ("stranded",)
    ]


def test_only_documented_names_are_listed_and_a_users_table_may_have_a_steps_name(cli, demo_lake):
    execute("create table priced_sums as select 7")
    assert cli("views", "--lake", demo_lake).status == 0
    listed = {name for (name,) in execute("show tables")} - {"priced_sums"}
    assert listed == set(cli("sql", "show tables", "--lake", demo_lake, "--format=csv").out.split()[1:])
    assert listed == {row["name"] for row in cli("sql", "show tables", "--lake", demo_lake, "--format=json").json}
    assert execute("from duckdb_columns() where not internal and schema_name = 'reports' and comment is null") == []
    manual = "".join(page.read_text() for page in (REPOSITORY / "docs").rglob("*.md") if page.name != "lineage.md")
    assert {"tasks", "cost", "priced_entries"} <= listed
    assert [name for name in listed if not re.search(f"(## |`){name.replace('_', '[_-]')}[`\n]", manual)] == []
    with duckdb.connect() as other:
        other.execute(f"attach '{FILE}' as lake (read_only)")
        (tokens,) = other.execute("select sum(tokens) from lake.cost").fetchone()
    assert execute("select sum(own_tokens) from task_spend") == [(tokens,)]


@pytest.mark.parametrize("mine", ["create view cost as select 7", "create table cost as select 7"])
def test_users_object_is_never_replaced(cli, demo_lake, mine):
    execute(mine)
    result = cli("views", "--lake", demo_lake)
    assert (result.status, "cost" in result.err, execute("from cost")) == (2, True, [(7,)])


def test_file_that_is_open_or_no_database_is_left_alone(cli, demo_lake):
    with duckdb.connect(FILE):
        result = run(sys.executable, "-m", "tasklake", "views", "--lake", demo_lake)
    assert (result.status, "Close any program" in result.err) == (2, True)
    Path("notes.txt").write_text("mine")
    assert (cli("views", "--lake", demo_lake, "-o", "notes.txt").status, Path("notes.txt").read_text()) == (2, "mine")


def test_statement_in_a_file_made_before_any_spend_shows_what_is_spent_later(cli, project):
    task = project.world.create(status="WORKING")
    project.export()
    assert cli("views", "--lake", project.lake).status == 0
    project.world.advance(hours=1)
    project.world.spend(task, 70)
    project.export()
    with duckdb.connect("tasklake.duckdb", read_only=True) as views:
        assert views.execute("select sum(tokens) from statement").fetchall() == [(70,)]
