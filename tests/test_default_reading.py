"""What an export reads with default settings, how fast, and what it does about tasks that it can't read."""

from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.months import PRO, at
from tasklake.api.pace import RateLimit
from tasklake.emulator.server import error_reply
from tasklake.emulator.world import Usage
from tasklake.settings import load_settings


def plain_export(project):
    return [word for word in project.export_command if word != "--no-events"]


def ended(world, id, tokens=1000, **fields):
    task = world.create(id, "WORKING", model=PRO, **fields)
    world.call_model(task, Usage(tokens))
    world.set_status(task, "COMPLETED")
    world.advance(minutes=5)
    return task


def tokens_by_basis(project):
    return {
        row["is_metered"]: row["tokens"]
        for row in project.sql("select is_metered, sum(tokens) as tokens from spend_entries group by all")
    }


def test_default_cost_has_cached_input_and_an_estimate_says_that_it_has_none(project, cli):
    for task in project.create_many(30, "WORKING", model="claude-sonnet-4-5"):
        for turn in range(60):
            project.world.call_model(task, Usage(12_000 + 1000 * turn, 11_000 + 1000 * turn if turn else 0, 300))
    Path("tasklake.toml").write_text("events = false")
    assert (cli(*plain_export(project)).status, project.asked_for_events()) == (0, [])
    assert "leaves out cached input" in cli("report", "cost", "--lake", project.lake).err
    Path("tasklake.toml").unlink()
    assert cli(*plain_export(project)).status == 0
    # A task has 71,000 uncached tokens at $3, 2,419,000 cached at $0.30 and 18,000 of output at $15, plus 10%.
    assert [(row["cost_usd"], row["cost_basis"]) for row in project.report("cost")] == [(Decimal("39.8871"), "metered")]


def test_out_of_time_only_changed_tasks_are_read_and_close_and_budgets_wait_for_the_rest(project, cli, monkeypatch):
    world, lake = project.world, ("--lake", project.lake)
    monkeypatch.setattr("tasklake.export.event_queue.BRIEF_SECONDS", 0)
    monkeypatch.setattr("tasklake.export.backfill.BACKLOG_SECONDS", 0)
    Path("tasklake.toml").write_text('[[budgets]]\nname = "All"\nmonthly_usd = 500')
    budgets = load_settings().terms.budgets

    def state():
        return cli("report", "monthly-budgets", "--month=2026-11", "--format=json", *lake).json[0]["state"]

    world.now = at(11, 10)
    ended(world, "large", 990_000)
    ended(world, "small", 9_000)
    assert (project.export(events=True, budgets=budgets).unread_count, project.asked_for_events()) == (2, [])
    world.advance(hours=1)
    ended(world, "new")
    world.now = at(12, 2)
    said = cli(*plain_export(project)).err
    assert (set(project.asked_for_events()), "to be read for 2 tasks" in said, "next one goes on" in said) == (
        {"new"},
        True,
        True,
    )
    refusal = cli("close", "2026-11", "--allow-stale", "--allow-unpriced", *lake)
    assert (refusal.status, "over 99% of the tokens in 2026-11 still wait" in refusal.err, state()) == (
        1,
        True,
        "unknown",
    )

    monkeypatch.setattr("tasklake.export.backfill.BACKLOG_SECONDS", 1800)
    project.export(events=True, event_requests=1, budgets=budgets)
    assert (project.asked_for_events(), project.by_id("unread_tasks", "task_key").keys()) == (["large"], {"small"})
    assert (state(), cli("close", "2026-11", *lake).status) == ("within", 0)


@pytest.mark.parametrize("is_old_revision", [True, False])
def test_nothing_waits_on_a_server_without_events_or_after_opting_out(new_project, cli, monkeypatch, is_old_revision):
    monkeypatch.setattr("tasklake.export.event_queue.BRIEF_SECONDS", 0)
    project = new_project(at(11, 10), is_old_revision=is_old_revision)
    ended(project.world, "a")
    project.world.now = at(12, 2)
    project.export(events=True, event_requests=None if is_old_revision else 0)
    if not is_old_revision:
        assert len(project.sql("from unread_tasks")) == 1
        project.export(events=False)
    closed = cli("close", "2026-11", "--lake", project.lake)
    assert (closed.status, "estimated without cached input" in closed.out) == (0, True)


def test_tasks_that_wait_for_input_are_asked_for_once_a_day_or_when_they_change(project):
    world = project.world
    waiting = [
        world.create(status="REQUIRES_ACTION", parent=world.create(status="IDLE", token_limit=9)) for _ in range(120)
    ]
    world.advance(days=11)
    ended(world, "recent")
    project.export(events=True)
    world.advance(hours=1)
    world.call_model(waiting[0], Usage(7))
    project.export(events=True)
    assert (set(project.asked_for_events()), len(project.emulator.requests) < 10) == (
        {waiting[0].id, waiting[0].parent.id},
        True,
    )
    world.advance(hours=23)
    project.export(events=True)
    assert set(project.asked_for_events()) >= {task.id for task in waiting[1:]}


def test_refused_task_is_estimated_and_stops_no_other_and_is_read_once_it_may_be(project, cli):
    world = project.world
    hidden = [ended(world, f"hidden{number}", 100, is_readable=False) for number in range(5)]
    ended(world, "open", 7)
    result = cli(*plain_export(project))
    assert (result.status, result.err.count("may not read the events of 5 tasks")) == (0, 1)
    assert (tokens_by_basis(project), project.sql("from unread_tasks")) == ({True: 7, False: 500}, [])
    assert "may not read the events of 5 tasks" in cli("status", "--lake", project.lake).out
    world.advance(hours=1)
    project.export(events=True)
    assert project.asked_for_events() == []
    hidden[0].is_readable = True
    project.export(events=True, full=True)
    assert tokens_by_basis(project) == {True: 107, False: 400}


def test_refusals_use_up_the_time_too(project, clock, monkeypatch):
    monkeypatch.setattr("tasklake.export.event_queue.BRIEF_SECONDS", 0)
    monkeypatch.setattr(
        "tasklake.export.event_queue.time", SimpleNamespace(time=lambda: clock.now, monotonic=clock.monotonic)
    )
    monkeypatch.setattr("tasklake.export.backfill.time", SimpleNamespace(time=lambda: clock.now))
    monkeypatch.setattr("tasklake.export.events.time", clock)
    project.create_many(40, is_readable=False)
    monkeypatch.setattr("tasklake.export.event_queue.SLICE_SECONDS", 3600)
    # One request at once and one each minute, up to the first that is past the 30th.
    assert (project.export(events=True, max_rpm=1).unread_count, len(project.asked_for_events())) == (8, 32)


def test_ancestor_that_cannot_be_fetched_by_name_is_listed_instead(new_project):
    project = new_project(ledgers="only roots report", spend_updates="none")
    world = project.world
    child = world.create("child", "WORKING", parent=world.create("root", "IDLE", is_readable=False))
    world.advance(hours=1)
    project.create_many(250, seconds_apart=60)
    project.export()
    world.advance(hours=1)
    world.spend(child, 40)
    assert (project.export().mode, project.by_id("task_spend", "own_tokens")["child"]) == ("full", 40)


@pytest.mark.parametrize("code", [429, 500])
def test_request_that_keeps_failing_leaves_only_its_own_task_for_the_next_export(project, cli, clock, code):
    for number in range(6):
        ended(project.world, f"t{number}", 10**number)
    project.emulator.intercept = lambda request: error_reply(code, "No") if "t3:" in request.path else None
    result = cli(*plain_export(project))
    assert (result.status, "1 task are left for the next export" in result.err) == (0, True)
    assert (tokens_by_basis(project), list(project.by_id("unread_tasks", "task_key"))) == (
        {True: 110_111, False: 1000},
        ["t3"],
    )
    project.emulator.intercept = lambda request: None
    project.export(events=True)
    assert (project.asked_for_events(), tokens_by_basis(project)) == (["t3"], {True: 111_111})


@pytest.mark.parametrize("reply", [error_reply(401, "Expired"), error_reply(403, "No", reason="BILLING_DISABLED")])
def test_account_that_is_turned_away_fails_the_export_however_few_tasks_are_left(project, reply):
    project.create_many(10)
    project.emulator.intercept = lambda _: reply if len(project.asked_for_events()) >= 10 else None
    outcome = project.try_export(events=True)
    assert (outcome.exit_status, "not all their events" in "".join(outcome.errors)) == (1, True)
    project.emulator.intercept = lambda _: None
    project.export(events=True)
    assert project.sql("from unread_tasks") == []


def test_reading_that_gets_nowhere_ends_soon_and_fails(project):
    project.create_many(40)
    project.emulator.intercept = lambda request: error_reply(503, "Down") if ":listEvents" in request.path else None
    outcome = project.try_export(events=True, retries=0)
    assert (outcome.exit_status, len(project.asked_for_events()), len(project.sql("from unread_tasks"))) == (1, 3, 40)


@pytest.mark.parametrize("quota", [60, 100])
def test_export_slows_down_to_what_the_server_allows_and_says_so_once(new_project, cli, clock, monkeypatch, quota):
    monkeypatch.setattr("tasklake.export.event_queue.MOST_TASKS_PER_SLICE", 150)
    project = new_project(requests_per_minute=quota)
    project.create_many(300)
    project.emulator.apis[0].clock, answer, statuses = clock.monotonic, project.emulator.answer, []
    project.emulator.answer = lambda request: statuses.append((reply := answer(request)).status) or reply
    result = cli(*plain_export(project)[:-1])
    assert (result.status, len(set(project.asked_for_events())), result.err.count("429")) == (0, 300, 1)
    assert 0 < statuses.count(429) < 0.1 * len(statuses)
    assert clock.now < 2 * 60 * 300 / quota


def test_requests_are_spaced_at_300_a_minute_by_default(project, cli, clock):
    project.create_many(4)
    assert cli(*plain_export(project)[:-1]).status == 0
    assert clock.sleeps == pytest.approx([0.2] * (len(project.emulator.requests) - 1))


def test_pace_recovers_slowly_and_never_past_its_limit(clock):
    limit, paces = RateLimit(300), []
    limit.note_refusal(0, False, lambda count: 1)
    for _ in range(100):
        paces.append(limit.slowed_to)
        limit.note_answer()
    assert (paces[0], paces[10] < 260, paces == sorted(paces), paces[-1]) == (240, True, True, 300)
