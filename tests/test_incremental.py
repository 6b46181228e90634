"""What an export asks for, and what it concludes."""

import json
from datetime import timedelta

import pytest

from support.project import contents
from tasklake.emulator.server import Emulator, error_reply
from tasklake.emulator.world import Ledgers, World
from tasklake.export.fetch import Job, fetch
from tasklake.export.steps import scopes_of
from tasklake.lake.manifest import RUNNING_PART, read_manifest
from tasklake.storage import open_storage


def fetched_by_name(project):
    return sorted(r.path.rpartition("/")[2] for r in project.emulator.requests if "/tasks/" in r.path)


def settle(project, **settings):
    project.world.advance(hours=1)
    run = project.export(**settings)
    project.world.advance(hours=1)
    return run


def test_twenty_changes_among_thousands_take_at_most_five_requests(project):
    tasks = project.create_many(3000)
    assert 30 <= settle(project).request_count <= 35
    for task in tasks[::150]:
        project.world.update(task, title="Changed")
    run = project.export()
    assert (run.mode, run.version_count) == ("incremental", 20)
    assert run.request_count == len(project.emulator.requests) <= 5


@pytest.mark.parametrize(("way", "holders"), [(Ledgers.OWN_SPEND, ["a", "b"]), (Ledgers.ROOTS_ONLY, ["a"])])
def test_changed_subtask_adds_a_request_for_each_ancestor_with_a_ledger(new_project, way, holders):
    project = new_project(ledgers=way, spend_updates="none")
    world = project.world
    c = world.create("c", "WORKING", parent=world.create("b", "IDLE", parent=world.create("a", "IDLE")))
    project.create_many(600)
    settle(project)
    world.spend(c, 9)
    assert project.export().mode == "incremental"
    assert fetched_by_name(project) == holders
    assert project.by_id("task_spend", "subtree_tokens")["a"] == 9


def test_everything_is_listed_where_that_is_cheaper_than_fetching_ancestors(project):
    for root in project.create_many(20, "IDLE"):
        project.world.create(status="WORKING", parent=root)
    project.create_many(300)
    settle(project)
    assert (project.export().mode, fetched_by_name(project)) == ("full", [])


def test_row_that_becomes_visible_late_is_caught_by_the_overlap(project):
    project.create_many(300)
    project.world.advance(hours=1)
    late = project.world.create("late", is_listed=False)
    project.create_many(150)
    project.export()
    late.is_listed = True
    project.create_many(1)
    assert project.export().mode == "incremental"
    assert "late" in project.by_id("tasks", "status")


def test_unchanged_task_adds_nothing_and_a_b_a_is_three_versions(new_project):
    project = new_project(spend_updates="none")
    task = project.world.create(status="WORKING")
    counts = []
    for change in (0, 0, 5, -5):
        project.world.spend(task, change)
        counts.append(project.export().version_count)
    assert (counts, project.by_id("task_spend", "own_tokens")) == ([1, 0, 1, 1], {task.id: 0})


def test_task_is_deleted_only_when_asking_for_it_says_404(project):
    unlisted, deleted, *_ = project.create_many(250)
    settle(project)
    unlisted.is_listed = False
    project.world.delete(deleted)
    assert project.export().deletion_count == 0
    project.world.advance(days=1)
    assert (project.export().mode, fetched_by_name(project)) == ("full", [unlisted.id, deleted.id])
    assert [id for id, at in project.by_id("tasks", "deleted_at").items() if at] == [deleted.id]


def test_task_that_leaves_a_filter_is_followed_to_its_end_and_not_deleted(project):
    task = project.world.create(status="WORKING")
    settle(project, filter="status=WORKING")
    project.world.spend(task, 5)
    project.world.set_status(task, "COMPLETED")
    settle(project, filter="status=WORKING")
    (row,) = project.sql("from tasks")
    assert (row["status"], row["deleted_at"]) == ("COMPLETED", None)
    project.export(filter="status=WORKING")
    assert fetched_by_name(project) == []


def test_task_that_moves_to_another_agent_stays_one_task(project):
    task = project.world.create(status="WORKING", agent="first")
    only_first = (f"{project.world.parent}/agents/first",)
    settle(project, parents=only_first)
    project.world.update(task, agent="second")
    settle(project, parents=only_first)
    settle(project)
    assert [(row["agent"], row["deleted_at"]) for row in project.sql("from tasks")] == [("second", None)]


@pytest.mark.parametrize("has_offset_tokens", [True, False])
@pytest.mark.parametrize("equal_count", [1, 90, 250, 700])
def test_tasks_with_equal_times_where_the_chains_meet_are_all_listed(new_project, has_offset_tokens, equal_count):
    project = new_project(has_offset_tokens=has_offset_tokens)
    project.create_many((700 - equal_count) // 2)
    project.create_many(equal_count, seconds_apart=0)
    project.create_many((700 - equal_count) // 2)
    settings = project.settings()
    (fetched,) = fetch(Job(tuple(scopes_of(settings.fetching)), settings.lake, settings.fetching))
    staged = [project.lake / chunk.path for chunk in fetched.checkpoint.chunks if chunk.kind == "versions"]
    keys = {json.loads(line)["task_key"] for file in staged for line in file.read_text().splitlines()}
    assert keys == set(map(project.world.key, project.world.tasks.values()))


@pytest.mark.parametrize("has_offset_tokens", [True, False])
def test_tasks_that_change_appear_or_vanish_between_pages_end_up_right(new_project, has_offset_tokens):
    project = new_project(has_offset_tokens=has_offset_tokens)
    world, tasks = project.world, project.create_many(900)
    world.advance(hours=1)

    def intercept(request):
        number = len(project.emulator.requests)
        if 1 < number < 8:
            world.update(tasks[number * 3], title="Changed")
            world.delete(tasks[-number])
            world.delete(tasks[number * 3 + 1])
            world.create()

    project.emulator.intercept = intercept
    project.export()
    project.emulator.intercept = lambda request: None
    settle(project, full=True)
    found = {row["task_id"]: row["title"] for row in project.sql("from tasks where deleted_at is null")}
    assert found == {task.id: task.title for task in world.tasks.values() if not task.deleted_at}


def test_position_moves_only_with_a_committed_run(project):
    tasks = project.create_many(500)
    settle(project)
    for task in tasks[:150]:
        project.world.update(task, title="Changed")
    project.world.advance(hours=1)
    project.emulator.intercept = lambda request: error_reply(403, "No") if "pageToken" in request.query else None
    assert project.try_export().exit_status == 1
    project.emulator.intercept = lambda request: None
    project.world.advance(hours=1)
    assert project.export().version_count == 150


def test_projects_share_a_lake_and_one_that_fails_loses_nothing_of_the_others(project, cli):
    other = World(project="other", now=project.world.now + timedelta(hours=1))
    for world in (project.world, other):
        world.spend(world.create("same-id"), 5)
    denied = "projects/denied/locations/us-central1"
    with Emulator(project.world, other) as emulator:
        result = cli(
            "export", project.world.parent, denied, other.parent, "--endpoint", emulator.url, "--lake", project.lake
        )
    assert result.status == 1
    assert f"{denied}: Permission denied" in result.err
    assert [row["tokens"] for row in project.report("cost", by="project")] == [5, 5]
    assert sorted(row["outcome"] for row in project.sql("from export_runs")) == ["failed", "succeeded", "succeeded"]


def test_export_rewrites_only_the_files_that_it_affects(project, monkeypatch):
    monkeypatch.setattr("tasklake.lake.parts.TASKS_PER_PART", 50)
    tasks = project.create_many(150, labels={"team": "red"})
    settle(project)
    before = read_manifest(open_storage(project.lake)).tables
    project.world.update(tasks[120], title="Changed")
    project.export()
    after = read_manifest(open_storage(project.lake)).tables
    rewritten = [table for table in after for part, file in after[table].items() if before[table][part] != file]
    assert len(after["tasks"]) == 3
    assert sorted(rewritten) == ["event_progress", "export_runs", "observations", "task_facts", "tasks", "unread_tasks"]


def test_export_that_changes_nothing_rewrites_no_cost_and_only_the_facts_of_running_tasks(project):
    for status in ("COMPLETED", "WORKING"):
        project.world.spend(project.world.create(status=status, model="gemini-2.5-pro"), 1000)
    settle(project)
    before = read_manifest(open_storage(project.lake)).tables
    assert project.export().version_count == 0
    after = read_manifest(open_storage(project.lake)).tables
    assert [part for part, file in after["task_facts"].items() if before["task_facts"][part] != file] == [RUNNING_PART]
    assert [table for table in ("terms", "task_costs", "ruled_labels") if before[table] != after[table]] == []


def test_many_exports_leave_a_bounded_number_of_files_and_every_row(project, monkeypatch):
    monkeypatch.setattr("tasklake.lake.draft.MAX_SMALL_FILES", 1)
    monkeypatch.setattr("tasklake.lake.writer.GRACE_SESSIONS", 1)
    task, counts = project.world.create(status="WORKING"), []
    for _ in range(5):
        project.world.spend(task, 1)
        settle(project)
        counts.append(len(list(project.lake.rglob("*.parquet"))))
    assert max(counts[3:]) <= max(counts[:3])
    log = read_manifest(open_storage(project.lake)).log
    assert (
        sum(file.rows for file in log["versions"])
        == len(contents(project.lake, ["spend_entries"])["spend_entries"])
        == 5
    )
