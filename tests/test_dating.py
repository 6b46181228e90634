"""The month of spend that no event dates. tests/sql/dated_changes.toml has the rule's cases."""

import random
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from support.project import TASKLAKE, contents, run
from support.releases import release_with
from tasklake.emulator.world import Usage
from tasklake.lake.rebuild import rebuild
from tasklake.storage import open_storage

MONTHLY = "select task_key, month(spent_at) as month, sum(tokens) as tokens from spend_entries group by all"
DATED_AT_EXPORTS = {"spend/dated_changes.sql": lambda text: text.replace("if(stopped_at is null,", "if(true,")}


def ordinary_months(world, dice):
    """Ten trees a day. Most take an hour or two, a tenth wait for days on the way, and the last are still running."""
    for number in range(900):
        start = datetime(2026, 9, 1, tzinfo=UTC).timestamp() + number * 8640
        world.now = datetime.fromtimestamp(start, UTC)
        root = world.create(status="WORKING")
        tasks = [root, *(world.create(status="WORKING", parent=root) for _ in range(dice.randrange(3)))]
        for round_ in range(2):
            for task in tasks:
                world.advance(minutes=dice.expovariate(1 / 20))
                world.call_model(task, Usage(int(dice.lognormvariate(10, 1))))
            world.advance(days=dice.uniform(0, 5) * (round_ == 0 and dice.random() < 0.1))
        for task in reversed(tasks) if number < 890 else ():
            world.set_status(task, dice.choice(["COMPLETED"] * 7 + ["FAILED", "IDLE", "SUSPENDED"]))
    world.now = datetime(2026, 12, 6, tzinfo=UTC)


def test_one_listing_puts_95_percent_of_tokens_in_their_true_month(project):
    world, truth = project.world, Counter()
    ordinary_months(world, random.Random(0))
    for task in world.tasks.values():
        for call in task.calls:
            truth[world.key(task), call.at.month] += call.usage.budget_tokens
    project.export()
    found = Counter({(row["task_key"], row["month"]): row["tokens"] for row in project.sql(MONTHLY)})
    assert found.total() == truth.total()
    assert 0.95 <= (found & truth).total() / truth.total() < 1


def test_resumed_task_keeps_its_past_and_a_rebuild_agrees(new_project):
    project = new_project(now=datetime(2026, 10, 5, tzinfo=UTC))
    world, task = project.world, project.world.create(status="WORKING")
    for tokens, status in ((1, "IDLE"), (20, "COMPLETED")):
        world.set_status(task, "WORKING")
        world.spend(task, tokens)
        world.set_status(task, status)
        world.advance(days=30)
        project.export()
    world.advance(days=30)
    world.spend(task, 300)  # The ledger is raised late, and the export of 4 December had not seen that.
    project.export()
    assert {row["month"]: row["tokens"] for row in project.sql(MONTHLY)} == {10: 1, 11: 20, 12: 300}
    before = contents(project.lake)
    rebuild(open_storage(project.lake))
    assert contents(project.lake) == before


def test_upgrade_moves_spend_and_leaves_a_closed_month_as_it_was(new_project):
    project = new_project(now=datetime(2026, 11, 30, 9, tzinfo=UTC))
    Path("prices.csv").write_text("model,effective_from,input,cached_input,output\nalpha,2026-01-01,40,40,40\n")
    Path("tasklake.toml").write_text('prices = "prices.csv"')
    task = project.world.create(status="WORKING", model="alpha")
    project.world.spend(task, 1_000_000)
    project.world.set_status(task, "COMPLETED")
    project.world.advance(days=2)
    earlier = release_with("earlier", DATED_AT_EXPORTS)
    for command in (project.export_command, ["close", "2026-11", "--lake", project.lake]):
        assert run(*TASKLAKE, *command, env=earlier).status == 0

    def dollars(report):
        months = (project.report(report, month=month) for month in ("2026-11", "2026-12"))
        return [sum((row["cost_usd"] or 0 for row in rows), Decimal()) for rows in months]

    assert (dollars("cost"), dollars("statement")) == ([40, 0], [0, 40])  # As they will be once it is upgraded.
    project.export(prices="prices.csv")
    assert (dollars("cost"), dollars("statement")) == ([40, 0], [0, 40])
