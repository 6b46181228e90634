"""Reading task events."""

import json
import logging
import random
import zlib
from contextlib import closing
from itertools import product

import pytest

from support.project import every_byte
from support.truth import act_at_random
from tasklake.api.auth import Credentials
from tasklake.api.event_messages import Event
from tasklake.api.messages import field_mask
from tasklake.api.pace import RateLimit, Stopped
from tasklake.api.transport import Transport
from tasklake.emulator.server import Reply, error_reply
from tasklake.emulator.wire import SECRET
from tasklake.emulator.wire_events import TOOL_KINDS
from tasklake.emulator.world import Usage


def event_requests(project):
    return [request for request in project.emulator.requests if request.path.endswith(":listEvents")]


def true_calls(world):
    return sorted((world.key(task), call.at, *call.usage[:4]) for task in world.tasks.values() for call in task.calls)


def logged_calls(project):
    columns = "task_key, called_at, input_tokens, cached_tokens, response_tokens, thought_tokens"
    return sorted(tuple(row.values()) for row in project.sql(f"select {columns} from model_calls"))


@pytest.mark.parametrize(
    "behaviour", [{}, {"has_ragged_pages": True, "ignores_mask": True, "event_lag_seconds": 5, "spend_updates": "none"}]
)
def test_each_call_arrives_once_and_no_content_does(new_project, behaviour):
    project, dice = new_project(**behaviour), random.Random(2)
    for number in range(2):
        for _ in range(60):
            act_at_random(project.world, dice, deletes=False)
            project.world.advance(seconds=dice.choice([0, 1, 100]))
        if number == 1 and behaviour:
            project.emulator.apis[0].expire_tokens()
        project.export(events=True)
    project.world.advance(minutes=5)
    project.export(events=True)
    assert logged_calls(project) == true_calls(project.world) != []
    assert SECRET.encode() not in every_byte(project.lake)


def test_finished_and_quiet_tasks_are_not_read_again_and_a_live_one_resumes(project):
    project.create_many(5)
    project.world.create(status="IDLE")
    live = project.world.create("live", "WORKING")
    project.world.advance(hours=1)
    project.export(events=True)
    project.world.call_model(live, Usage(10))
    assert project.export(events=True).event_count == 1
    assert {request.path.rpartition("/")[2] for request in event_requests(project)} == {"live:listEvents"}
    assert all("pageToken" in request.query for request in event_requests(project))


def test_events_can_be_added_to_an_older_lake_and_their_cost_is_told_first(project, caplog, monkeypatch):
    for task in project.create_many(7, "WORKING"):
        project.world.call_model(task, Usage(100))
        project.world.set_status(task, "COMPLETED")
    project.world.advance(hours=1)
    project.export()
    with caplog.at_level(logging.INFO, "tasklake"):
        monkeypatch.setattr("tasklake.export.event_queue.BRIEF_SECONDS", 0)
        project.export(events=True, max_rpm=60_000)
    assert "7 tasks takes at least 7 requests, 1 minute" in caplog.text
    assert logged_calls(project) == true_calls(project.world)


def test_interrupted_reading_resumes(project):
    for task in project.create_many(60, "WORKING"):
        project.world.call_model(task, Usage(100))
        project.world.set_status(task, "COMPLETED")
    project.world.advance(hours=1)
    project.emulator.intercept = lambda _: error_reply(401, "No") if len(event_requests(project)) > 45 else None
    assert project.try_export(events=True).exit_status == 1
    project.emulator.intercept = lambda _: None
    project.export(events=True)
    assert len(event_requests(project)) <= 15 + 8  # Replies that were on their way are fetched again.
    assert logged_calls(project) == true_calls(project.world)


def test_server_without_the_call_is_named_and_the_rest_is_exported(new_project, caplog):
    project = new_project(is_old_revision=True)
    project.create_many(30)
    assert project.export(events=True).task_count == 30
    assert "does not offer ListTaskEvents" in caplog.text
    assert len(event_requests(project)) <= 6


def test_task_that_moves_or_vanishes_before_its_events_are_read_is_no_failure(project):
    moved, gone, _ = project.create_many(3, "WORKING")
    project.world.call_model(moved, Usage(5))

    def intercept(request):
        if len(event_requests(project)) == 1:
            project.world.update(moved, agent="elsewhere")
            project.world.delete(gone)

    project.emulator.intercept = intercept
    assert project.export(events=True).deletion_count == 1
    assert logged_calls(project) == true_calls(project.world)


def test_listing_fills_in_the_statuses_that_have_no_event(new_project):
    project = new_project(skips_outer_status_events=True)
    task = project.world.create()
    for status in ("WORKING", "WORKING", "COMPLETED"):
        project.world.advance(hours=1)
        project.world.set_status(task, status)
    project.export(events=True)
    assert [stay[:2] for stay in project.history(task)] == [
        ("UNOBSERVED", task.created_at),
        ("WORKING", task.history[1].at),
        ("COMPLETED", task.history[3].at),
    ]


def test_broken_event_is_set_aside(project):
    project.world.create(status="COMPLETED")
    events = [
        {"timestampMicros": "1796083200000001", "stepUsage": {"totalInputTokens": "many"}},
        {"timestampMicros": "1796083200000002", "stepUsage": {"totalInputTokens": 9}},
    ]
    page = Reply(json.dumps({"events": events}).encode())
    project.emulator.intercept = lambda request: page if request.path.endswith(":listEvents") else None
    assert project.try_export(events=True).exit_status == 3
    assert [call[2] for call in logged_calls(project)] == [9]
    assert "totalInputTokens" in project.sql("from rejects")[0]["reason"]


@pytest.mark.parametrize("ignores_mask", [False, True])
def test_tool_call_is_one_row_in_any_form_and_its_content_is_kept_nowhere(new_project, cli, ignores_mask):
    project = new_project(ignores_mask=ignores_mask)
    world, task, expected = project.world, project.world.create(status="WORKING"), []
    for number, (kind, form) in enumerate(product(TOOL_KINDS, ("whole", "streamed", "both"))):
        use = world.call_tool(task, "lookup", kind, number + 0.5, is_error=form == "both", form=form)
        name = "lookup" if kind in ("function", "mcp_server") else kind
        is_silent = kind in ("mcp_server", "google_maps", "file_search", "tool_search", "processing")
        expected.append((use.at, kind, name, number + 0.5, None if is_silent else use.is_error))
    slow = world.call_tool(task, "slow", seconds=None, is_error=True)
    query = "select called_at, tool_kind, tool_name, duration_seconds, is_error from tool_calls order by called_at"
    result = cli(*project.export_command, "--events")
    assert [tuple(row.values()) for row in project.sql(query)] == [*expected, (slow.at, "function", "slow", None, None)]

    world.advance(minutes=1)
    world.finish_tool(slow)
    project.emulator.apis[0].expire_tokens()
    project.export(events=True)
    finished = (slow.at, "function", "slow", (slow.finished_at - slow.at).total_seconds(), True)
    assert [tuple(row.values()) for row in project.sql(query)] == [*expected, finished]
    assert SECRET.encode() not in every_byte(project.lake) + (result.out + result.err).encode()


def test_broken_tool_step_is_set_aside_without_its_content(project):
    project.world.create(status="COMPLETED")
    steps = [
        {"toolCall": {"id": "a", "functionCall": {"name": {SECRET: SECRET}}}},
        {"toolResult": {"callId": "a", "functionResult": {"isError": SECRET}}},
        {"toolCall": {"id": SECRET, "futureCall": {"arguments": SECRET}}},
    ]
    events = [{"timestampMicros": f"179608320000000{n}", "step": step} for n, step in enumerate(steps)]
    page = Reply(json.dumps({"events": events}).encode())
    project.emulator.intercept = lambda request: page if request.path.endswith(":listEvents") else None
    assert project.try_export(events=True).runs[0].reject_count == 2
    assert project.sql("select tool_kind, tool_name from tool_calls") == [
        {"tool_kind": "unknown", "tool_name": "unknown"}
    ]
    assert SECRET.encode() not in every_byte(project.lake)


def test_task_that_never_pauses_does_not_hold_the_export(project):
    busy = project.world.create(status="WORKING")

    def keep_working(request):
        if request.path.endswith(":listEvents") and len(event_requests(project)) < 50:
            project.world.advance(seconds=2)
            project.world.call_model(busy, Usage(1))

    project.emulator.intercept = keep_working
    project.export(events=True)
    assert len(event_requests(project)) == len(logged_calls(project)) == 3


def test_connection_that_breaks_as_the_export_stops_is_not_tried_again(project, caplog):
    transport = Transport(project.emulator.url, Credentials(), RateLimit(0), retries=3, timeout_seconds=30)
    project.emulator.intercept = lambda _: transport.stop() or Reply(cut_after=0)
    with caplog.at_level(logging.INFO, "tasklake"), closing(transport), pytest.raises(Stopped):
        transport.get(f"{project.world.parent}/tasks", {}, bytes)
    assert "Trying again" not in caplog.text


def test_the_fields_of_an_event_are_those_that_lakes_were_read_with():
    """If this fails, decide whether a migration must have finished streams read again."""
    assert zlib.crc32(field_mask(Event).encode()) == 163065452
