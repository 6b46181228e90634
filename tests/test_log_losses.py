"""The loss of each kind of file in the log, and the steps of docs/reference/lake.md."""

import shutil
from copy import deepcopy
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from support.project import Project, contents, sql
from support.receiver import receiving
from support.releases import as_the_first_release_logged_it
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import Grounding, Ledgers, Usage, World
from tasklake.finance.months import Closing, close_month
from tasklake.graph.models import GRAPH
from tasklake.lake.erasures import erase_tasks
from tasklake.lake.manifest import log_folder
from tasklake.lake.writer import open_writer
from tasklake.reports.options import parse_options
from tasklake.storage import open_storage

ANSWERS = ("tasks", "task_spend", "model_calls", "tool_calls", "erasures")
CLOSING = ("closes", "closed_lines", "closed_labels")
OWN_TEST = ("versions", "events", "tool_steps", "cursors", "sightings", "spend_changes", "export_runs")
OTHERS = ("agents", "actions", "erasures", "finished_erasures")
# test_long_ledgers.py loses the pieces.
RARE = tuple(sorted({log_folder(name) for name in GRAPH.of_kind("log")} - {*CLOSING, *OWN_TEST, *OTHERS, "pieces"}))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Two exports with events, an erasure, and November closed."""
    world, lake = World(now=datetime(2026, 11, 20, tzinfo=UTC)), tmp_path_factory.mktemp("losses") / "lake"
    with Emulator(world) as emulator:
        project = Project(world, emulator, lake)
        root = world.create("root", "WORKING", model="gemini-2.5-pro", labels={"team": "red"})
        child = world.create("child", "WORKING", parent=root, model="gemini-2.5-flash", title="Private")
        world.create("modelless", "FAILED")
        for task in (root, child):
            world.call_model(task, Usage(1000, 0, 500))
            world.call_tool(task, "search")
        world.spend(child, 70)
        world.set_status(child, "COMPLETED")
        world.advance(hours=1)
        project.export(events=True)
        world.call_model(root, Usage(300))
        world.advance(days=12)
        project.export(events=True)
    storage = open_storage(lake)
    close_month(storage, parse_options(month="2026-11"), Closing())
    with open_writer(storage) as writer:
        erase_tasks(writer, f"select '{world.key(child)}' as task_key, 'named' as cause, null as expired_until")
    return world, lake, answers(lake)


@pytest.fixture
def lake(original, tmp_path):
    return shutil.copytree(original[1], tmp_path / "lake")


def answers(lake):
    tables = contents(lake, ANSWERS)
    tables["erasures"] = [row["task_key"] for row in tables["erasures"]]
    return tables | {"cost": sql(lake, "select tokens, metered_tokens, cost_usd from cost")}


def first_file(lake, folder):
    return min(lake.glob(f"log/{folder}/*"), default=None)


def export_again(original, lake):
    world = deepcopy(original[0])
    world.advance(hours=1)
    with Emulator(world) as emulator:
        Project(world, emulator, lake).export(full=True, events=True)


@pytest.mark.parametrize("folders", [*[(each,) for each in OWN_TEST], OTHERS], ids=lambda folders: folders[0])
def test_documented_steps_bring_back_every_task_and_dollar(original, lake, cli, folders):
    lost = [first_file(lake, folder) for folder in folders]
    for path in lost:
        path.unlink()
    rebuilt = cli("rebuild", "--skip-damaged", "--lake", lake)
    assert (rebuilt.status, [path.name for path in lost if path.name not in rebuilt.err]) == (0, []), rebuilt
    if folders == ("events",):
        assert sql(lake, "select unread_task_count from event_progress") == [{"unread_task_count": 3}]
    export_again(original, lake)
    assert answers(lake) == original[2]
    checked = cli("check", "--lake", lake)
    assert (checked.status, f"log/{lost[0].parent.name} of run" in checked.out) == (0, True), checked.out


def test_loss_of_each_rare_kind_is_named_with_what_follows(new_project, cli, monkeypatch):
    project = new_project(ledgers=Ledgers.ROOTS_ONLY, keeps_deleted_lines=False, spells_project_by_number=True)
    world = project.world
    root = world.create("root", "WORKING", title="Plan", model="gemini-2.5-pro")
    gone = world.create("gone", "WORKING", parent=root, model="gemini-2.5-pro")
    world.call_model(root, Usage(1000, 0, 500), grounding=(Grounding(),))
    world.call_tool(root, "search")
    world.spend(gone, 70)
    project.export(events=True)
    as_the_first_release_logged_it(project.lake)
    world.advance(hours=1)
    world.delete(gone)
    world.spend(root, 5)
    world.create("unreadable", overrides={"runCount": "1.5"})
    monkeypatch.setattr("tasklake.export.event_queue.BRIEF_SECONDS", 0)
    with receiving() as receiver:
        Path("tasklake.toml").write_text(f'notify = ["{receiver.url}"]\n[alerts]\nrunaway_usd = 0.001')
        everywhere = world.parent.rpartition("/")[0] + "/-"
        cli("export", everywhere, *project.export_command[2:], "--events", "--full")
    assert project.by_id("task_spend", "own_tokens").items() >= {"root": 1505, "gone": 70}.items()
    lost = {folder: first_file(project.lake, folder) for folder in RARE}
    assert all(lost.values()), lost
    for path in lost.values():
        path.unlink()
    rebuilt = cli("rebuild", "--skip-damaged", "--lake", project.lake)
    assert (rebuilt.status, [path for path in lost.values() if path.name not in rebuilt.err]) == (0, [])
    project.try_export(full=True, events=True)
    # The grounded prompt is read again. Only the lost drop knew what the deleted task had spent.
    assert project.sql("select tokens, grounding_usd from cost") == [
        {"tokens": 1505, "grounding_usd": Decimal("0.035")}
    ]
    assert "deleted then may be counted wrongly" in rebuilt.err
    checked = cli("check", "--lake", project.lake).out
    assert [folder for folder in RARE if f"log/{folder} of run" not in checked] == []


@pytest.mark.parametrize("folder", CLOSING)
def test_lost_close_fails_the_check_until_the_month_is_closed_again(original, lake, cli, folder):
    first_file(lake, folder).unlink()
    assert "tasklake check" in cli("rebuild", "--skip-damaged", "--lake", lake).err
    checked = cli("check", "--lake", lake)
    assert (checked.status, "2026-11" in checked.out, "--reopen" in checked.out) == (1, True, True)
    if folder != "closes":
        assert cli("close", "--reopen", "2026-11", "--lake", lake).status == 0
    assert cli("close", "2026-11", "--lake", lake).status == cli("check", "--lake", lake).status == 0
    assert sql(lake, "select sum(tokens) as tokens from closed_lines") == [{"tokens": 3370}]


def test_damaged_log_is_never_dropped_unasked(lake, cli):
    path = first_file(lake, "spend_changes")
    path.write_bytes(b"junk")
    for command in ("check", "rebuild", "rebuild"):
        result = cli(command, "--lake", lake)
        assert (result.status, f"{path.name} is damaged" in repr(result), "backup" in repr(result)) == (1, True, True)
        if command == "rebuild":
            (lake / "manifest.json").unlink(missing_ok=True)


@pytest.mark.parametrize(
    "folder", ["versions", "events", "sightings", "export_runs", "closes", "closed_lines", "erasures"]
)
def test_without_a_manifest_the_rest_of_the_log_shows_what_is_missing(lake, cli, folder):
    first_file(lake, folder).unlink()
    (lake / "manifest.json").unlink()
    result = cli("rebuild", "--lake", lake)
    assert (result.status, f"log/{folder} of run" in result.err, "--skip-damaged" in result.err) == (1, True, True)


def test_loss_of_all_versions_with_the_manifest_is_skipped_once_and_mended(original, lake, cli):
    shutil.rmtree(lake / "log/versions")
    (lake / "manifest.json").unlink()
    assert "log/versions of runs 1 to 2 is missing" in cli("rebuild", "--skip-damaged", "--lake", lake).err
    export_again(original, lake)
    assert (answers(lake), cli("rebuild", "--lake", lake).status) == (original[2], 0)


def test_merged_cursors_go_back_only_to_before_the_lost_events(project, cli, monkeypatch):
    monkeypatch.setattr("tasklake.lake.draft.MAX_SMALL_FILES", 2)
    project.world.create(status="WORKING")
    for has_new_events in (True, False, True):
        if has_new_events:
            project.world.call_model(project.world.create(status="COMPLETED"), Usage(100))
        project.world.advance(hours=1)
        project.export(events=True)
    max(project.lake.glob("log/events/*")).unlink()
    assert cli("rebuild", "--skip-damaged", "--lake", project.lake).status == 0
    assert project.sql("select unread_task_count from event_progress") == [{"unread_task_count": 1}]
