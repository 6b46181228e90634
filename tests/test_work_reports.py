"""time-in-status, waiting-tasks, budgets, goals and verifier-failures."""

from decimal import Decimal

import pytest

from tasklake.emulator.world import Goal, Usage, Verifier


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_time_in_status_has_quantiles_of_finished_stays_and_the_longest_wait(project):
    world = project.world
    world.create("template", "IDLE", cron="0 2 * * *")
    world.create("stuck", "REQUIRES_ACTION")
    for minutes in (1, 2, 3, 4, 10):
        task = world.create()
        world.advance(minutes=minutes)
        world.set_status(task, "COMPLETED")
    world.create("fresh")
    world.advance(minutes=5)
    project.export(events=True)
    queued, stuck = project.report("time-in-status")
    assert (queued["status"], queued["stay_count"], queued["current_count"]) == ("QUEUED", 5, 1)
    assert (queued["median_seconds"], queued["p95_seconds"]) == pytest.approx((180, 528))
    assert (stuck["median_seconds"], stuck["longest_current_seconds"]) == (None, 1500)
    waiting = project.report("waiting-tasks")
    assert pick(waiting, "task_id") == [("stuck",), ("fresh",)]
    assert waiting[0]["waited_seconds"] == 1500


def test_budgets_show_use_what_ever_ran_out_and_what_is_close(project):
    world = project.world
    resumed, close, done = (world.create(name, "WORKING", token_limit=100) for name in ("resumed", "close", "done"))
    world.create("unlimited")
    world.spend(resumed, 100)
    world.set_status(resumed, "SUSPENDED", "BUDGET_EXHAUSTED")
    world.update(resumed, token_limit=1000)
    world.set_status(resumed, "WORKING")
    world.spend(world.create(parent=close), 85)
    world.spend(done, 90)
    world.set_status(done, "COMPLETED")
    project.export(events=True)
    assert pick(project.report("task-limits"), "task_id", "token_share", "has_run_out", "is_close") == [
        ("close", 0.85, False, True),
        ("resumed", 0.1, True, False),
        ("done", 0.9, False, False),
    ]


def test_wall_clock_counts_working_and_requires_action_and_is_unknown_until_observed(project):
    task = project.world.create(wall_clock_seconds=1000)
    for status in ("WORKING", "SUSPENDED", "REQUIRES_ACTION", "WORKING"):
        project.world.advance(seconds=100)
        project.world.set_status(task, status)
    project.world.advance(seconds=50)
    project.export()
    assert pick(project.report("task-limits"), "wall_clock_seconds", "wall_clock_share") == [(None, None)]
    project.export(events=True)
    (row,) = project.report("task-limits")
    assert (row["wall_clock_seconds"], row["is_wall_clock_exact"]) == (pytest.approx(250), True)


def test_goal_rates_leave_out_what_was_dropped_removed_or_cannot_be_verified(project):
    world = project.world
    goals = [
        Goal("a", "SUCCEEDED", [Verifier("tests", "PASSED"), Verifier("style", "REMOVED")]),
        Goal("b", "SUCCEEDED", [Verifier("tests", "PASSED")]),
        Goal("c", "FAILED", [Verifier("tests", "FAILED")]),
        Goal("d", "ACTIVE", [Verifier("tests")]),
        Goal("e", "DROPPED", [Verifier("tests", "FAILED")]),
        Goal("f"),
        Goal("g", "ACTIVE", [Verifier("style", "REMOVED")]),
    ]
    root = world.create(status="WORKING", model="claude-haiku-4-5", goals=goals)
    world.call_model(root, Usage(1_000_000))
    world.call_model(world.create(parent=root, agent="helper", model="claude-haiku-4-5"), Usage(2_000_000))
    world.spend(world.create(agent="other", goals=goals[:1]), 5)
    project.export(events=True)
    names = ("agent", "goal_count", "dropped_count", "unverifiable_count", "success_rate", "cost_usd")
    assert pick(project.report("goals", regional_premium=False), *names, "cost_per_succeeded_goal_usd") == [
        ("assistant", 7, 1, 2, 0.5, Decimal(3), 1.5),
        ("other", 1, 0, 0, 1.0, None, None),
    ]
    assert pick(project.report("verifier-failures"), "name", "failed_count", "failure_rate") == [("tests", 1, 0.25)]
