"""`tasklake export --dry-run`."""

import json
import shutil
from pathlib import Path

import pytest

from support.bucket_store import BucketStore
from support.project import REPOSITORY, files_in
from support.receiver import receiving
from tasklake.emulator.organisation import Project
from tasklake.emulator.server import Reply, error_reply
from tasklake.emulator.wire import SECRET
from tasklake.emulator.world import Usage

EVERY = "projects/-/locations/-"


def fill(project, count=250):
    for task in project.create_many(count, "WORKING", title=SECRET, labels={"team": SECRET}):
        project.world.call_model(task, Usage(5))
    return project


def dry_run(cli, project, *flags):
    """The exit status, and the lines that are not ok."""
    result = cli(*project.export_command, "--dry-run", *flags)
    assert SECRET not in result.out + result.err
    return result.status, [line for line in result.out.splitlines() if line.startswith(("warning", "FAILED"))]


def test_each_call_gets_a_line_after_a_few_requests_and_nothing_is_left_behind(project, cli):
    fill(project, 1000)
    result = cli(*project.export_command, "--dry-run", "--events", "--lake=new/folder/lake")
    subjects = [line[9:].partition(":")[0] for line in result.out.splitlines() if line.startswith("ok")]
    assert subjects == [
        *("lake", "credentials"),
        *(f"ListTasks by {order}" for order in ("create_time desc", "create_time", "update_time desc")),
        *("ListTasks of running tasks", "GetTask", "GetAgent", "ListTaskEvents"),
        *(f"field mask of {name}" for name in ("tasks", "agents", "events")),
    ]
    assert (result.status, len(project.emulator.requests), list(Path().iterdir())) == (0, 11, [])
    assert SECRET not in result.out + result.err


@pytest.mark.parametrize(
    ("part", "reply", "status", "words"),
    [
        ("/tasks ", error_reply(403, "No"), 1, "needs aiplatform.tasks.list"),
        ("/tasks ", error_reply(401, "Who?"), 1, "did not accept the credentials"),
        ("/tasks ", Reply(f"<html>{SECRET}</html>".encode()), 1, "is not JSON"),
        ("/tasks ", Reply(b'{"nextPageToken": "again"}'), 1, "repeated a page token"),
        ("/tasks ", Reply(json.dumps({"tasks": [{"name": SECRET}]}).encode()), 0, "would be set aside"),
        ("update_time", error_reply(400, "Bad order"), 1, "update_time desc: The request for"),
        ("pageToken", error_reply(400, "Bad token"), 1, "refusing its own page tokens"),
        ("status=WORKING", error_reply(400, "Bad filter"), 0, "would list every task instead"),
        ("us-central1/tasks/t", error_reply(403, "No"), 0, "needs aiplatform.tasks.get"),
        ("us-central1/tasks/t", error_reply(404, "No"), 0, "takes for a deletion"),
        ("agents/assistant ", error_reply(403, "No"), 0, "aiplatform.agents.get"),
        (":listEvents", error_reply(403, "No"), 0, "estimate the cost of each such task"),
        (":listEvents", error_reply(403, "No", reason="BILLING_DISABLED"), 1, "Enable billing"),
    ],
)
def test_a_reply_that_was_not_expected_is_named(project, cli, part, reply, status, words):
    fill(project, 101)
    project.emulator.intercept = lambda request: reply if part in f"{request.path} {request.query}" else None
    found, lines = dry_run(cli, project, "--events")
    assert (found, words in lines[0]) == (status, True), lines


def test_what_an_export_works_around_is_only_a_warning(new_project, cli):
    project = fill(new_project(is_old_revision=True, has_ragged_pages=True))
    status, (events, mask) = dry_run(cli, project, "--events")
    assert (status, "would read no events" in events, "Invalid field selection" in mask) == (0, True, True)


def test_missing_credentials_and_a_place_that_cannot_be_written_fail(project, cli, monkeypatch):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "missing.json")
    Path("file").touch()
    status, (lake, credentials) = dry_run(cli, project, "--lake=file/lake")
    assert (status, "Not a directory" in lake, "No usable Google credentials" in credentials) == (1, True, True)


def test_a_wildcard_is_searched_and_a_lost_source_fails_with_no_change_or_alert(project, cli, monkeypatch):
    fill(project, 1).export()
    before, projects = files_in(project.lake), project.emulator.organisation.projects
    projects["locked"] = Project(refuses_account=True)
    command = ("export", EVERY, *project.export_command[2:], "--dry-run")
    with receiving() as receiver:
        monkeypatch.setenv("TASKLAKE_NOTIFY", receiver.url)
        result = cli(*command)
        assert (result.status, "unknown: locked." in result.out, project.world.parent in result.out) == (0, True, True)
        del projects[project.world.project]
        result = cli(*command)
    assert (result.status, f"Permission denied on {project.world.parent}" in result.out) == (1, True)
    assert (files_in(project.lake) == before, receiver.messages) == (True, [])


def test_each_file_that_the_export_reads_or_writes_is_tried_before_there_is_a_lake(project, cli):
    fill(project, 1)
    Path("own").mkdir()
    Path("own/mine.sql").write_text("select no_such_column from tasks")
    reconcile = '{report = "reconcile", month = "2026-11", bill = "bill.csv", path = "b.csv"}'
    outputs = f'[{{report = "mine", path = "new/mine.csv"}}, {reconcile}]'
    Path("tasklake.toml").write_text(
        f'prices = "prices.csv"\ndashboard = "pages/page.html"\nsql_dir = "own"\noutputs = {outputs}'
    )
    Path("pages").touch()
    status, lines = dry_run(cli, project)
    assert (status, len(lines), "prices.csv" in lines[0], "pages/page.html" in lines[3]) == (
        1,
        4,
        True,
        True,
    )
    for name, sample in (("prices.csv", "prices.csv"), ("bill.csv", "bill-2026-11.csv")):
        shutil.copy(REPOSITORY / "data/samples" / sample, name)
    assert "no_such_column" in dry_run(cli, project)[1][0]
    Path("own/mine.sql").write_text("select count(*) as task_count, (from cost select sum(cost_usd)) as usd from tasks")
    Path("pages").unlink()
    before = sorted(Path().rglob("*"))
    assert (dry_run(cli, project), sorted(Path().rglob("*"))) == ((0, []), before)
    Path("bill.csv").unlink()
    assert "bill.csv" in dry_run(cli, project)[1][0]


def test_a_bucket_is_written_and_left_empty(project, cli, monkeypatch):
    with BucketStore() as store:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", store.url)
        assert dry_run(cli, fill(project, 1), "--lake=gs://lakes/lake") == (0, [])
        assert ("upload" in {request.action for request in store.take_requests()}, store.objects) == (True, {})
