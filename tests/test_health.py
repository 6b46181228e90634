"""status, check and rebuild."""

import errno
import os
import random
from datetime import UTC, datetime, timedelta

import pytest

from support.project import contents
from support.truth import grow_trees
from tasklake.emulator.server import error_reply
from tasklake.emulator.world import Ledgers, Usage
from tasklake.reports import checks
from tasklake.reports.checks import describe_ledgers
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.storage import open_storage


@pytest.fixture
def exported(project):
    project.world.spend(project.world.create(parent=project.world.create(token_limit=99)), 5)
    project.export()
    return project


def test_status_shows_the_last_good_run_and_error_and_max_age_judges_it(new_project, cli):
    project = new_project(now=datetime.now(UTC) - timedelta(hours=3))
    project.create_many(2)
    project.export()
    project.emulator.intercept = lambda request: error_reply(403, "No")
    project.try_export()
    fresh = cli("status", "--lake", project.lake, "--max-age", "1d")
    assert fresh.status == 0
    for words in ("2 tasks, 2 runs", "3.0 h ago", "Permission denied"):
        assert words in fresh.out
    stale = cli("status", "--lake", project.lake, "--max-age", "2h", "--format", "json")
    assert (stale.status, "Stale" in stale.err, stale.json[0]["is_failing"]) == (1, True, True)
    assert cli("status", "projects/never/locations/us", "--lake", project.lake, "--max-age", "1d").status == 1


@pytest.mark.parametrize("way", Ledgers, ids=lambda way: way.name)
def test_check_tells_how_the_server_fills_ledgers(new_project, way):
    project = new_project(ledgers=way)
    grow_trees(project.world, random.Random(0), 40)
    project.export()
    with open_reader(open_storage(project.lake), parse_options()) as reader:
        assert (describe_ledgers(reader).split(" (")[0], reader.records("tree_sums")) == (f"Ledgers: {way.value}", [])


def test_check_finds_a_wrong_sum_and_a_missing_parent(project, cli):
    world = project.world
    total = {
        "tokenConsumption": {"limit": "99", "spent": "12"},
        "attributions": [{"root": {}, "spent": {"tokenCount": "5"}}],
    }
    world.create("odd", "COMPLETED", overrides={"budgetConsumptionDetail": total})
    world.create("orphan", parent=world.create("hidden", is_listed=False))
    project.export()
    result = cli("check", "--lake", project.lake)
    assert result.status == 1
    for words in ("a difference of -7", "missing parent hidden"):
        assert words in result.out


@pytest.mark.parametrize(
    ("pattern", "is_lost"),
    [("store/tasks/*", False), ("tables/task_spend/*", True), ("manifest.json", False), ("manifest.json", True)],
)
def test_damaged_table_or_manifest_is_named_and_rebuild_mends_it(exported, cli, pattern, is_lost):
    before = contents(exported.lake)
    (path,) = exported.lake.glob(pattern)
    path.unlink() if is_lost else path.write_bytes(b"junk")
    result = cli("check", "--lake", exported.lake)
    assert (result.status, path.name in result.out + result.err, "rebuild" in result.out + result.err) == (
        1,
        True,
        True,
    )
    reported = cli("report", "spend-per-subtask", "--lake", exported.lake)
    assert reported.status == 0 or "tasklake " in reported.err
    assert cli("rebuild", "--lake", exported.lake).status == cli("check", "--lake", exported.lake).status == 0
    assert contents(exported.lake) == before


def test_check_finds_tables_that_the_log_does_not_give(project, cli, monkeypatch):
    task = project.world.create(title="Old")
    project.export()
    project.world.update(task, title="New")
    with monkeypatch.context() as patch:
        patch.setattr("tasklake.lake.parts._stale_parts", lambda *arguments: [])
        project.export()
    result = cli("check", "--lake", project.lake)
    assert (result.status, "tasks is not what the log gives" in result.out) == (1, True)


def test_check_explains_a_ledger_that_was_lowered_after_its_calls_were_read(project, cli):
    task = project.world.create(status="WORKING")
    project.world.call_model(task, Usage(2_500_000))
    project.export(events=True)
    project.world.spend(task, -100_000)
    project.export(events=True)
    result = cli("check", "--lake", project.lake)
    assert (result.status, "2,500,000 tokens in cost and 2,400,000 in task_spend" in result.out) == (0, True)


@pytest.mark.parametrize("keep_text_days", [None, 1], ids=["files stay", "an erasure removes them"])
def test_check_passes_while_an_export_commits(project, cli, monkeypatch, keep_text_days):
    project.world.create(status="COMPLETED", title="Old")
    project.export()
    project.world.advance(days=5)
    project.world.create()
    unpublished = checks._unpublished

    def export_first(*arguments):
        monkeypatch.setattr(checks, "_unpublished", unpublished)
        project.export(keep_text_days=keep_text_days)
        return unpublished(*arguments)

    monkeypatch.setattr(checks, "_unpublished", export_first)
    result = cli("check", "--lake", project.lake)
    assert (result.status, result.out.count("ok      files"), "Ledgers:" in result.out) == (0, 1, True), result


def test_read_only_lake_is_called_that(exported, cli, monkeypatch):
    def refuse_writing(path, flags, *more, open=os.open, **how):
        if flags & os.O_RDWR and str(path).startswith(str(exported.lake)):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))
        return open(path, flags, *more, **how)

    monkeypatch.setattr(os, "open", refuse_writing)  # Permissions would not stop root.
    for command in (["close", "2026-11"], ["erase", "t0000000", "--yes"], ["rebuild"]):
        result = cli(*command, "--lake", exported.lake)
        assert (result.status, "is read-only" in result.err, "damaged" in result.err) == (1, True, False), result
