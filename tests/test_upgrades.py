"""Lakes of earlier releases, before, during and after their upgrade."""

import json
import shlex
import shutil
import sys
from itertools import groupby
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from support.project import REPOSITORY, TABLES, TASKLAKE, every_byte, files_in, run
from support.releases import release_with
from tasklake.lake.manifest import FORMAT_VERSION, read_manifest
from tasklake.lake.upgrade import open_upgraded
from tasklake.storage import open_storage

FIXTURES = REPOSITORY / "tests/fixtures"
ADDED_TABLE = {
    "tasks/version_counts.sql": "select task_key, count(*) as version_count from log_versions group by task_key",
    "tasks/version_counts.toml": (
        'kind = "table"\nkey = ["task_key"]\npartition = "task"\n'
        '[columns]\ntask_key = "tasks"\nversion_count = ["bigint", "", ""]'
    ),
}
ADDED_COLUMN = {
    "tasks/verifiers.sql": lambda text: text.replace("verifier.name,", "verifier.name, 7 as seven,"),
    "tasks/verifiers.toml": lambda text: f'{text}seven = ["bigint", "", ""]\n',
}
CHANGED_RULE = {"spend/own_spend.sql": lambda text: text.replace(" as own_tokens,", " * 2 as own_tokens,")}
VERSION_COUNTS = "select count(*), count(distinct task_key), min(version_count) > 0 from version_counts"
STATES = ("killed", "recovered")
# The changelog names these as gone.
GONE = {"part_digests", "priced_at", "event_field_set", "field_set", "reread_task_count", "lost_task_count"}
RENAMED = {"model_resource_name": "model", "response_tokens": "output_tokens"}


def released(version=1):
    return Path(shutil.copytree(FIXTURES / f"lake-format-{version}", f"format-{version}")).resolve()


def upgraded(lake):
    with open_upgraded(open_storage(lake), is_demo=None):
        return lake


def tokens_by_period(rows):
    return {key: sum(row["tokens"] for row in some) for key, some in groupby(rows, lambda row: row["period"])}


def check_answers(cli, lake, version):
    """Against what the release that wrote the lake printed. Later releases may add columns."""
    # The first release had a wrong rate for this model in December 2026.
    Path("its-rates.csv").write_text(
        "model,effective_from,input,cached_input,output\ngemini-2.5-pro,2026-01-01,0.75,0.075,3.75\n"
    )
    rates = ["--prices", "its-rates.csv"] if version == 1 else []
    for command, answer in json.loads((FIXTURES / f"lake-format-{version}.json").read_text()).items():
        if "from spend_sums" in command or "from task_activity" in command:
            continue
        gone = GONE | ({"model", "is_deferred"} if "from task_models" in command else set())
        expected = [{name: row[name] for name in row if name not in gone} for row in answer]
        words = shlex.split(command.replace("report budgets", "report task-limits"))
        rows = cli(*words, *rates, "--lake", lake, "--format=json").json
        if "spend-over-time" in command:  # It had a row of its own for backlog.
            assert tokens_by_period(rows) == tokens_by_period(answer)
            continue
        rows = [{RENAMED.get(name, name): value for name, value in row.items()} for row in rows]
        assert [{name: row[name] for name in old} for row, old in zip(rows, expected, strict=True)] == expected, command


@pytest.mark.parametrize("version", [*range(1, FORMAT_VERSION + 1), "2-template"])
def test_lake_of_each_format_gives_the_same_rows_before_and_after_its_upgrade(cli, version):
    lake = released(version)
    before = files_in(lake)
    check_answers(cli, lake, version)
    assert cli("check", "--lake", lake).status == 0
    assert files_in(lake) == before
    manifest = read_manifest(open_storage(upgraded(lake)))
    assert (manifest.format_version, manifest.stale_tables()) == (FORMAT_VERSION, [])
    check_answers(cli, lake, version)
    assert cli("check", "--lake", lake).status == 0


def test_a_reader_says_why_it_is_slow_and_the_next_writer_says_that_it_upgrades(cli, project):
    project.lake = released()
    assert "until the next export" in cli("report", "cost", "--lake", project.lake).err
    assert "Upgrading the lake" in cli(*project.export_command).err
    assert "Upgrading" not in cli(*project.export_command).err
    assert "until the next export" not in cli("report", "cost", "--lake", project.lake).err


@pytest.mark.parametrize("is_first_release", [False, True], ids=["from this release", "from the first"])
def test_upgrade_takes_a_new_table_column_and_rule_in_one_commit_wherever_it_is_killed(is_first_release):
    lake = released() if is_first_release else upgraded(released())
    release = release_with("release", ADDED_TABLE | ADDED_COLUMN | CHANGED_RULE)
    query = f"""from (select sum(own_tokens) from task_spend), (select sum(tokens) from spend_entries),
        (select count(name), sum(seven) from verifiers), ({VERSION_COUNTS})"""
    steps = ["manifest.json"] if is_first_release else ["store/task_spend", "tables/task_spend"]
    result = run(sys.executable, "-m", "support.releases", lake, query, *steps, env=release)
    assert result.status == 0, result.err
    first, *later = result.json
    new = {"rows": [[700, 700, 1, 7, 3, 3, True]], "stale": []}
    assert first["killed"]["rows"] == new["rows"] and first["killed"]["stale"]
    assert all(seen == new for seen in (first["recovered"], *(step[each] for step in later for each in STATES)))
    if not is_first_release:
        before, after = (read_manifest(open_storage(each)).tables for each in (lake, first["lake"]))
        stale = set(first["killed"]["stale"])
        assert {table for table in after if after[table] != before.get(table)} == stale | {"unread_tasks"}
        assert (stale >= {"version_counts", "verifiers", "task_costs"}, stale & {"tasks", "goals"}) == (True, set())
        assert run(*TASKLAKE, "check", "--lake", first["lake"], env=release).status == 0


def test_views_file_holds_a_copy_until_the_upgrade_and_then_says_so():
    lake, release = released(3), release_with("release", ADDED_TABLE | ADDED_COLUMN)
    assert "holds a copy" in run(*TASKLAKE, "views", "--lake", lake, env=release).err
    with duckdb.connect("tasklake.duckdb", read_only=True) as views:
        assert views.execute(f"from ({VERSION_COUNTS}), (select seven from verifiers)").fetchall() == [(2, 2, True, 7)]
    assert run(*TASKLAKE, "rebuild", "--lake", lake, env=release).status == 0
    with duckdb.connect("tasklake.duckdb", read_only=True) as views, pytest.raises(duckdb.Error, match="views` again"):
        views.execute("select sum(tokens) from cost").fetchall()
    # This release does not know that table, and drops it.
    assert read_manifest(open_storage(upgraded(lake))).tables.keys() == TABLES.keys()
    assert not list(lake.glob("tables/version_counts/*"))


def test_upgrade_keeps_one_copy_of_a_long_ledger_and_text_only_where_an_erasure_looks():
    lake = upgraded(released("2-template"))
    logged = {folder: every_byte(lake / "log" / folder) for folder in ("versions", "texts", "pieces")}
    assert [folder for folder, data in logged.items() if b"Check prices" in data] == ["texts"]
    # The three versions have 456 lines in all. Only the piece that has grown is there more than once.
    lines = [line for piece in pq.read_table(lake / "log/pieces")["lines"].to_pylist() for line in json.loads(piece)]
    assert 153 <= len(lines) < 300


def test_writer_refuses_a_log_with_a_column_that_it_would_drop(project):
    project.world.create()
    project.export()
    path = project.lake / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["log_columns"]["log_versions"].append("from_the_future")
    path.write_text(json.dumps(manifest))
    assert "Upgrade tasklake" in project.try_export().errors[0]
    assert len(project.sql("from tasks")) == 1
