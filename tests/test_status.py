"""Status history, and its count by period."""

import os
import random
import time
from datetime import UTC, date, datetime, timedelta

import pytest

from support.project import TASKLAKE, run
from support.truth import LIVE, act_at_random, daily_status, status_counts
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import World
from tasklake.errors import UsageError

ZONES = ("UTC", "America/Denver", "Europe/Berlin", "Asia/Kolkata", "America/Havana", "Australia/Lord_Howe")
DECEMBER = datetime(2026, 12, 1, tzinfo=UTC)


@pytest.fixture
def machine_in_auckland(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Pacific/Auckland")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("start", [datetime(2026, 10, 23, tzinfo=UTC), datetime(2026, 3, 6, tzinfo=UTC)])
def test_daily_status_is_exact_in_each_zone_across_clock_changes(new_project, machine_in_auckland, start):
    project, dice = new_project(now=start), random.Random(1)
    world, tasks = project.world, []
    while world.now < start + timedelta(days=12 if start.month == 10 else 25):
        # Each task changes at most once between exports, so that listings see every status.
        round_ = [*dice.sample(tasks, len(tasks) * 3 // 4), *[None] * 12]
        for task in dice.sample(round_, len(round_)):
            world.advance(hours=dice.uniform(0, 150) / len(round_))
            if task is None:
                tasks.append(world.create())
            else:
                world.set_status(task, dice.choice([status for status in LIVE if status != task.status]))
        project.export()
    for zone in ZONES:
        assert status_counts(project.report("status-over-time", tz=zone)) == daily_status(world, zone), zone


def test_dates_and_periods_agree_where_a_zone_has_changed_its_rules(new_project):
    project = new_project(now=datetime(2026, 11, 30, 7, 30, tzinfo=UTC))  # Vancouver stays at -07:00 from 2026.
    project.world.spend(project.world.create(), 5)
    project.export()
    command = ("report", "spend-over-time", "--lake", project.lake, "--format=json", "--tz=America/Vancouver")
    rows = run(*TASKLAKE, *command, "--since=2026-11-30", env=os.environ | {"PYTHONTZPATH": "/usr/share/zoneinfo"}).json
    assert [(row["period"], row["tokens"]) for row in rows] == [("2026-11-30", 5)]


def test_first_export_does_not_pretend_to_know_the_past(project):
    task = project.world.create()
    project.world.advance(days=1, hours=5)
    project.world.set_status(task, "COMPLETED")
    project.world.advance(days=1)
    project.export()
    done_at = task.history[-1].at
    assert project.history(task) == [("UNOBSERVED", DECEMBER, done_at, False), ("COMPLETED", done_at, None, True)]
    assert status_counts(project.report("status-over-time")) == {
        (date(2026, 12, 1), "UNOBSERVED"): (1, 1),
        (date(2026, 12, 2), "COMPLETED"): (1, 1),
        (date(2026, 12, 3), "COMPLETED"): (1, 0),
    }


def test_hour_that_comes_twice_is_two_periods(new_project, cli):
    project = new_project(now=datetime(2026, 11, 1, 6, 30, tzinfo=UTC))
    project.create_many(3, seconds_apart=3600)
    project.export()
    rows = cli(
        "report", "status-over-time", "--lake", project.lake, "--grain=hour", "--tz=America/Denver", "--format=json"
    )
    assert [(row["period"], row["task_count"]) for row in rows.json] == [
        ("2026-11-01T00:00:00-06:00", 1),
        ("2026-11-01T01:00:00-06:00", 2),
        ("2026-11-01T01:00:00-07:00", 3),
        ("2026-11-01T02:00:00-07:00", 3),
    ]
    first = project.report("status-over-time", grain="hour", tz="Asia/Kolkata")[0]
    assert first["period"].isoformat() == "2026-11-01T12:00:00+05:30"


def test_weeks_start_on_monday_and_dates_select_periods(project):
    project.create_many(20, seconds_apart=86400)
    project.export()

    def counts(**filters):
        rows = project.report("status-over-time", **filters)
        return [(str(row["period"]), row["task_count"], row["entered_count"]) for row in rows]

    assert counts(grain="week") == [
        ("2026-11-30", 6, 6),
        ("2026-12-07", 13, 7),
        ("2026-12-14", 20, 7),
        ("2026-12-21", 20, 0),
    ]
    assert counts(grain="month") == [("2026-12-01", 20, 20)]
    assert counts(since="2026-12-05", until="2026-12-07") == [("2026-12-05", 5, 1), ("2026-12-06", 6, 1)]
    assert counts(since="2027-01-01") == counts(until="2026-01-01") == []


def test_deleted_task_leaves_the_counts(project):
    task, _ = project.create_many(2)
    project.export()
    project.world.delete(task)
    project.world.advance(days=2)
    project.export()
    assert [row["task_count"] for row in project.report("status-over-time")] == [2, 2, 1]


def test_live_tasks_of_a_parent_that_is_no_longer_exported_become_unobserved(project):
    other = World(project="other")
    project.world.create(status="WORKING")
    project.world.create(status="COMPLETED")
    project.export()
    other.create(status="QUEUED")
    other.advance(days=1)
    with Emulator(other) as emulator:
        project.export(parents=(other.parent,), endpoint=emulator.url)
    second_day = [row for row in project.report("status-over-time") if row["period"].day == 2]
    assert {row["status"]: row["task_count"] for row in second_day} == {
        "COMPLETED": 1,
        "QUEUED": 1,
        "UNOBSERVED": 1,
        "WORKING": 0,
    }


def test_status_left_and_entered_again_unseen_is_two_stays(project):
    task = project.world.create(status="IDLE")
    project.export()
    for status in ("WORKING", "IDLE"):
        project.world.advance(hours=1)
        project.world.set_status(task, status)
    project.export()
    assert [(status, is_exact) for status, _, _, is_exact in project.history(task)] == [("IDLE", False), ("IDLE", True)]


def test_too_many_periods_are_refused(new_project):
    project = new_project(now=datetime(2001, 1, 1, tzinfo=UTC))
    project.create_many(2, seconds_apart=86400 * 365 * 12)
    project.export()
    with pytest.raises(UsageError, match="100,000 periods"):
        project.report("status-over-time", grain="hour")


def test_events_make_daily_status_exact_for_changes_between_exports(project):
    dice = random.Random(3)
    for _ in range(3):
        for _ in range(80):
            act_at_random(project.world, dice, deletes=False)
            project.world.advance(minutes=dice.randrange(90))
        project.export(events=True)
    for zone in ZONES[:4]:
        assert status_counts(project.report("status-over-time", tz=zone)) == daily_status(project.world, zone)
    assert project.sql("from status_history where not is_exact") == []
