"""Reading a backlog of events in slices, within a bound on requests."""

import signal
import subprocess
import threading
from dataclasses import replace

from support.project import TASKLAKE, asked_for_events, contents
from support.releases import as_the_first_release_logged_it
from tasklake.emulator.server import Emulator, error_reply
from tasklake.emulator.world import Grounding, Usage, World
from tasklake.export.outcome import summarize
from tasklake.lake.rebuild import rebuild
from tasklake.run import export_directly
from tasklake.storage import open_storage

ANSWERS = ("tasks", "task_spend", "spend_entries", "model_calls", "tool_calls", "status_history")


def finished(world, id, tokens, **fields):
    task = world.create(id, "WORKING", **fields)
    world.call_model(task, Usage(tokens), grounding=(Grounding(),))
    world.call_tool(task, "lookup")
    world.set_status(task, "COMPLETED")
    world.advance(minutes=5)
    return task


def tokens(project):
    """All, and those that are metered."""
    (row,) = project.sql("select sum(tokens), sum(tokens * is_metered::int) as metered from spend_entries")
    return tuple(row.values())


def test_bounded_exports_meter_the_most_tokens_first_and_end_as_one_unbounded_export(project, cli, tmp_path):
    root = finished(project.world, "a", 50)
    for id, count in {"b": 400, "c": 20, "d": 300, "e": 230}.items():
        finished(project.world, id, count, parent=root)
    whole = replace(project, lake=tmp_path / "whole")
    whole.export(events=True)
    assert whole.sql("select max(run_number) as last from export_runs") == [{"last": 1}]
    assert not (whole.lake / "log/event_slices").exists()

    run = project.export(events=True, event_requests=2, max_rpm=60_000)
    assert (project.asked_for_events(), tokens(project)) == (["b", "d"], (1000, 700))
    assert summarize(run).endswith("Events are still to be read for 3 tasks.")
    (row,) = project.sql("from export_runs")
    assert (row["mode"], row["request_count"]) == ("full", len(project.emulator.requests))
    assert row["event_count"] == run.event_count > 0
    explained = cli("report", "cost", "--lake", project.lake, "--explain")
    for said in (cli("status", "--lake", project.lake).out, explained.err):
        for words in ("of 3 tasks are still to be read", "under a minute, in 2 or more exports"):
            assert words in said
    assert "70% are metered" in cli("status", "--lake", project.lake).out
    assert "still to be read" in cli("report", "cost", "--lake", project.lake).err

    project.export(events=True, event_requests=5)
    assert (project.asked_for_events()[0], tokens(project)) == ("e", (1000, 1000))
    assert contents(project.lake, ANSWERS) == contents(whole.lake, ANSWERS)
    assert "still to be read" not in cli("report", "cost", "--lake", project.lake).err
    before = contents(project.lake)
    (project.lake / "manifest.json").unlink()
    rebuild(open_storage(project.lake))
    assert contents(project.lake) == before


def test_running_task_comes_before_the_backlog_and_a_long_stream_goes_on_from_its_page(project, monkeypatch):
    monkeypatch.setattr("tasklake.api.client.EVENTS_PER_PAGE", 10)
    world = project.world
    long, live = world.create("long", "WORKING"), world.create("live", "WORKING")
    for _ in range(25):
        world.call_model(long, Usage(1000))
    world.set_status(long, "COMPLETED")
    project.export()
    for hour in range(1, 20):
        world.advance(hours=1)
        world.call_model(live, Usage(1))
        run = project.export(events=True, event_requests=4)
        assert project.asked_for_events()[0] == "live" and len(project.asked_for_events()) <= 4
        total, metered = tokens(project)
        assert (total, metered % 1000) == (25_000 + hour, hour)
        if not run.unread_count:
            break
    assert (hour > 1, metered) == (True, total)


def test_bound_holds_for_all_locations_together_and_spare_requests_are_passed_on(project):
    busy, quiet = World(project="busy"), World(project="quiet")
    for number in range(9):
        finished(busy, f"busy{number}", 10)
    finished(quiet, "quiet", 1)
    with Emulator(busy, quiet) as emulator:
        parents = (busy.parent, quiet.parent)
        outcome = export_directly(
            project.settings(parents=parents, endpoint=emulator.url, events=True, event_requests=6)
        )
        assert (len(asked_for_events(emulator)), "quiet" in asked_for_events(emulator)) == (6, True)
    assert [run.unread_count for run in outcome.runs] == [4, 0]


def test_killed_backfill_keeps_its_listing_and_slices(project):
    for number in range(1, 7):
        finished(project.world, f"t{number}", number)
    respond, arrived, released = project.emulator.respond, threading.Event(), threading.Event()

    def hold(request):
        if request.path.endswith("t3:listEvents"):
            arrived.set()
            released.wait(120)
        return respond(request)

    project.emulator.respond = hold
    start = "import tasklake.cli as c, tasklake.export.event_queue as q; q.BRIEF_SECONDS, q.MOST_TASKS_PER_SLICE = 0, 3"
    command = [TASKLAKE[0], "-c", f"{start}; c.main()", *project.export_command, "--events"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert arrived.wait(120)
        assert tokens(project) == (21, 15)
        process.send_signal(signal.SIGKILL)
    released.set()
    project.export(events=True)
    assert (set(project.asked_for_events()) <= {"t1", "t2", "t3"}, tokens(project)) == (True, (21, 21))


def test_failure_in_a_slice_keeps_what_was_read_and_the_times_of_the_listing(project, cli, monkeypatch):
    monkeypatch.setattr("tasklake.export.event_queue.BRIEF_SECONDS", 0)
    monkeypatch.setattr("tasklake.export.events.FAILURES_TO_GIVE_UP", 1)
    for id, count in {"good": 7, "bad": 3}.items():
        finished(project.world, id, count)
    listed_at = project.world.now.replace(microsecond=0)

    def intercept(request):
        if request.path.endswith(":listEvents"):
            project.world.advance(days=1)
        return error_reply(503, "Down") if "bad" in request.path else None

    project.emulator.intercept = intercept
    outcome = project.try_export(events=True)
    assert (outcome.exit_status, "not all their events" in outcome.errors[0], tokens(project)) == (1, True, (10, 7))
    (status,) = cli("status", "--lake", project.lake, "--format=json").json
    assert (status["is_failing"], status["unread_task_count"], status["metered_share"]) == (True, 1, 0.7)
    assert project.sql("select max(finished_at) as at from export_runs") == [{"at": listed_at}]


def test_streams_of_the_first_release_are_read_again_once_and_a_lost_one_keeps_its_calls(project):
    world = project.world
    finished(world, "old", 500)
    gone = finished(world, "gone", 300)
    project.export(events=True)
    as_the_first_release_logged_it(project.lake)
    assert project.by_id("unread_tasks", "task_key").keys() == {"old", "gone"}
    finished(world, "new", 1)
    world.delete(gone)
    project.export(events=True)
    assert project.by_id("model_calls", "search_prompts") == {"old": 1, "new": 1, "gone": None}
    assert (project.by_id("tool_calls", "tool_name").keys(), tokens(project)) == ({"old", "new"}, (801, 801))
    project.export(events=True)
    assert project.asked_for_events() == []


def test_resumed_export_tells_its_two_runs_apart(project):
    project.create_many(250)
    project.emulator.intercept = lambda request: error_reply(403, "No") if "pageToken" in request.query else None
    assert project.try_export().exit_status == 1
    project.emulator.intercept = lambda request: None
    resumed, following = map(summarize, project.try_export().runs)
    assert ("(full, resumed)" in resumed, "catching up" in following) == (True, True)
