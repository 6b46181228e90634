"""Seeded histories of changes, deletions, faults and exports, under each answer to the API's open questions."""

import os
import random

import pytest

from support.project import contents
from support.truth import act_at_random
from tasklake.emulator.server import Reply, error_reply
from tasklake.emulator.world import TERMINAL, Ledgers
from tasklake.lake.rebuild import rebuild
from tasklake.storage import open_storage

# More seeds: HISTORY_SEEDS=200 pytest tests/test_histories.py
SEEDS = range(int(os.environ.get("HISTORY_SEEDS", "3")))
FAULTS = (
    error_reply(503, "Unavailable"),
    error_reply(429, "Quota", retry_seconds=0.001),
    Reply(b"<html>Bad gateway</html>", 502),
    Reply(b'{"tasks": [{"name": "projects/'),
    Reply(b"{}" * 50, cut_after=7),
    Reply(cut_after=0),
)


def answers(seed):
    """Five seeds meet every way of filling ledgers, and fifteen each of those with every way of moving updateTime."""
    coin = random.Random(seed)
    return {
        "ledgers": list(Ledgers)[seed % 5],
        "spend_updates": ("none", "task", "ancestors")[seed % 3],
        "has_offset_tokens": seed % 2 == 0,
        "keeps_deleted_lines": seed % 4 < 2,
        "runs_are_subtasks": coin.random() < 0.5,
        "omits_zero_lines": coin.random() < 0.3,
        "spells_project_by_number": coin.random() < 0.5,
        "visibility_lag_seconds": coin.choice([0, 0, 240]),
        "has_ragged_pages": True,
    }


def disturb(project, dice):
    """Faults, and changes between pages."""

    def intercept(request):
        if dice.random() < 0.15:
            act_at_random(project.world, dice, deletes=False)
        if dice.random() < 0.01:
            project.emulator.apis[0].expire_tokens()
        if dice.random() < 0.005:
            return error_reply(403, "Denied")
        return dice.choice(FAULTS) if dice.random() < 0.1 else None

    project.emulator.intercept = intercept


@pytest.mark.parametrize("seed", SEEDS)
def test_quiet_lake_equals_the_truth_and_its_own_rebuild(new_project, monkeypatch, seed):
    monkeypatch.setattr("tasklake.lake.parts.TASKS_PER_PART", 60)
    monkeypatch.setattr("tasklake.lake.trees.FEW_TASKS", 15)
    project, dice = new_project(**answers(seed)), random.Random(seed)
    world, with_events = project.world, seed % 3 == 0
    template = world.create(status="IDLE", cron="0 * * * *")
    if not with_events:
        project.create_many(400)  # Enough that following changes is cheaper than listing everything.
    world.advance(hours=1)
    for _ in range(4):
        for _ in range(30):
            act_at_random(world, dice, deletes=False)
            world.advance(seconds=dice.choice([0, 1, 200]))
        world.mint_run(template)
        disturb(project, dice)
        project.try_export(events=with_events, retries=12)
        project.emulator.intercept = lambda request: None
        if dice.random() < 0.5:
            # Spend that no export saw before its deletion is beyond any client.
            project.export(events=with_events)
            doomed = [task for task in world.tasks.values() if task.tokens and task.status in TERMINAL]
            for task in dice.sample(doomed, min(2, len(doomed))):
                world.delete(task, with_subtasks=dice.random() < 0.5)
        world.advance(minutes=dice.choice([1, 30, 90]))
    project.export(events=with_events)

    living = {task.id: task for task in world.tasks.values() if not task.deleted_at}
    assert project.by_id("tasks", "status").items() >= {(id, task.status) for id, task in living.items()}
    world.advance(days=1)  # The daily listing is what finds a deleted task that had ended.
    project.export(events=with_events)

    tasks = {row["task_id"]: row for row in project.sql("from tasks")}
    assert {id: (row["status"], row["title"], row["agent"], bool(row["deleted_at"])) for id, row in tasks.items()} == {
        id: (task.status, task.title, task.agent, bool(task.deleted_at)) for id, task in world.tasks.items()
    }
    spend = {row["task_key"]: row for row in project.sql("from task_spend")}
    for root in (task for task in world.tasks.values() if not task.parent):
        pairs = [(task, spend[world.key(task)]) for task in root.subtree()]
        for task, row in pairs:
            if row["spend_source"] in ("own_ledger", "ancestor_ledger"):
                assert row["own_tokens"] == task.tokens, task.id
        is_marked = any(row["spend_source"] not in ("own_ledger", "ancestor_ledger") for _, row in pairs)
        if not (is_marked and any(task.deleted_at for task, _ in pairs)):
            assert sum(row["own_tokens"] or 0 for _, row in pairs) == sum(task.tokens for task, _ in pairs), root.id
    if with_events:
        calls = {(row["task_key"], row["called_at"]) for row in project.sql("from model_calls")}
        assert calls == {(world.key(task), call.at) for task in world.tasks.values() for call in task.calls}

    before = contents(project.lake)
    rebuild(open_storage(project.lake))
    assert contents(project.lake) == before
