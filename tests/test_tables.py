"""What lands in the tables, and how plain readers see it."""

import json
import shutil
from datetime import UTC, datetime

import duckdb
import pandas as pd
import pytest

from support.project import TABLES, VIEWS, contents, every_byte, report
from tasklake.emulator.world import Goal, Verifier
from tasklake.errors import TasklakeError
from tasklake.lake.rebuild import rebuild
from tasklake.storage import open_storage

PANDAS_TYPES = {"bigint": "Int64", "boolean": "boolean", "timestamptz": "datetime64[us, UTC]", "double": "float64"}


def check_plain_readers(lake):
    for name, rows in contents(lake).items():
        frame = pd.read_parquet(lake / "tables" / name)
        assert (list(frame), len(frame)) == (list(TABLES[name].types), len(rows))
        for column, kind in TABLES[name].types.items():
            assert PANDAS_TYPES.get(kind) in (None, str(frame[column].dtype)), (name, column)
        assert len(pd.read_parquet(lake / "tables" / name, engine="fastparquet")) == len(rows)
        assert duckdb.execute(
            "select count(*) from read_parquet(?)", [f"{lake}/tables/{name}/**/*.parquet"]
        ).fetchall() == [(len(rows),)]


def test_plain_pandas_and_a_glob_read_each_table(demo_lake):
    check_plain_readers(demo_lake)


def test_empty_project_gives_typed_tables_and_empty_reports(project, cli):
    project.export(events=True)
    check_plain_readers(project.lake)
    assert cli("report", "cost", "--lake", project.lake, "--format", "json").json == []
    for name in VIEWS:
        assert "No rows" in cli("report", name, "--lake", project.lake).out
    assert cli("dashboard", "--lake", project.lake).status == cli("check", "--lake", project.lake).status == 0


def test_absent_counter_is_zero_and_absent_limit_is_null(project):
    fields = {
        "createTime": "2026-11-30T23:59:59.999999999Z",
        "updateTime": "2026-12-01T01:00:00+01:00",
        "spec": {"budget": {"maxTotalTokens": "70", "maxWallclock": "3600.500s"}, "browserUse": {}},
        "budgetConsumptionDetail": {"tokenConsumption": {"limit": "70"}, "attributions": [{"root": {}, "spent": {}}]},
    }
    project.world.create(overrides=fields, labels={"team": "red"}, goals=[Goal("Win", verifiers=[Verifier("auto")])])
    project.export()
    tables = contents(project.lake)
    expected = {
        "created_at": datetime(2026, 11, 30, 23, 59, 59, 999_999, UTC),
        "updated_at": datetime(2026, 12, 1, tzinfo=UTC),
        "token_limit": 70,
        "tokens_spent": 0,
        "tool_call_limit": None,
        "tool_calls_spent": None,
        "wall_clock_limit_seconds": 3600.5,
        "uses_browser": True,
        "model_resource_name": None,
        "run_count": 0,
    }
    assert tables["tasks"][0].items() >= expected.items()
    assert tables["budget_attributions"][0].items() >= {"consumer_kind": "root", "tokens": 0}.items()
    assert tables["verifiers"][0].items() >= {"kind": "auto_verification", "goal_id": "goal-0"}.items()
    assert tables["labels"][0].items() >= {"key": "team", "value": "red"}.items()


def test_broken_records_are_set_aside_and_the_rest_arrive(project):
    faults = [
        ({"name": None}, "name"),
        ({"name": "tasks/5"}, "name"),
        ({"createTime": "yesterday"}, "createTime"),
        ({"updateTime": "2026-13-01T00:00:00Z"}, "updateTime"),
        ({"runCount": "1.5"}, "runCount"),
        ({"runCount": str(2**63)}, "runCount"),
        ({"budgetConsumptionDetail": {"attributions": [{"spent": {"tokenCount": "lots"}}]}}, "tokenCount"),
        ({"spec": {"budget": {"maxWallclock": "an hour"}}}, "maxWallclock"),
        ({"title": "\ud800"}, "Unicode"),
    ]
    project.world.create("good")
    for number, (broken, _) in enumerate(faults):
        project.world.create(f"bad{number}", overrides=broken)
    assert project.try_export().exit_status == 3
    reasons = [row["reason"] for row in project.sql("from rejects order by name like 'projects/%' is true, name")]
    assert list(project.by_id("tasks", "status")) == ["good"]
    assert [place for (_, place), reason in zip(faults, reasons, strict=True) if place not in reason] == []


def test_new_status_and_fields_pass(project, cli):
    project.world.create(
        status="DREAMING", overrides={"mood": {"level": [1]}, "goals": [{"verifiers": [{"telepathy": {}}]}]}
    )
    project.export()
    assert [row["status"] for row in project.report("status-over-time")] == ["DREAMING"]
    assert project.sql("select kind from verifiers") == [{"kind": "unknown"}]
    assert "DREAMING" in cli("report", "status-over-time", "--lake", project.lake).out


def test_no_text_keeps_free_text_out_of_every_file(new_project):
    project = new_project(ignores_mask=True)
    prose = {"summary": "PROSE", "statusDetail": {"reason": "DEFERRED", "detail": "PROSE"}}
    project.world.create(
        title="PROSE", goals=[Goal("PROSE", verifiers=[Verifier("v", criteria="PROSE")])], overrides=prose
    )
    project.export(no_text=True)
    assert b"PROSE" not in every_byte(project.lake)
    assert project.sql("select status_reason from tasks") == [{"status_reason": "DEFERRED"}]


def test_lake_can_be_copied_to_a_path_with_odd_characters(demo_lake, tmp_path):
    copy = shutil.copytree(demo_lake, tmp_path / "it's [a]=b*")
    assert report(copy, "cost") == report(demo_lake, "cost")


def test_newer_format_is_refused(project):
    project.export()
    manifest = project.lake / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 4}))
    assert "Upgrade tasklake" in project.try_export().errors[0]
    for use in (lambda: project.report("cost"), lambda: rebuild(open_storage(project.lake))):
        with pytest.raises(TasklakeError, match="Upgrade tasklake"):
            use()
