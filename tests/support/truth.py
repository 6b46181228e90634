"""Answers worked out from the emulator's own record, with none of the product's SQL."""

from collections import Counter
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tasklake.emulator.world import TERMINAL, Usage

LIVE = ("QUEUED", "WORKING", "REQUIRES_ACTION", "SUSPENDED", "IDLE")


def daily_status(world, zone_name):
    """{(day, status): (tasks at its end, tasks that entered)}, without zeros."""
    zone, tasks = ZoneInfo(zone_name), world.tasks.values()
    day, answer = min(task.created_at for task in tasks).astimezone(zone).date(), {}
    while day <= world.now.astimezone(zone).date():
        start, end = (datetime.combine(day + timedelta(n), time(), zone).astimezone(UTC) for n in (0, 1))
        so_far = [[change for change in task.history if change.at < end] for task in tasks]
        at_end = Counter(changes[-1].status for changes in so_far if changes)
        entered = Counter(change.status for changes in so_far for change in changes if change.at >= start)
        answer |= {(day, status): (at_end[status], entered[status]) for status in at_end | entered}
        day += timedelta(1)
    return answer


def status_counts(rows):
    """The rows of status-over-time, in the form of `daily_status`."""
    counts = {(row["period"], row["status"]): (row["task_count"], row["entered_count"]) for row in rows}
    return {key: value for key, value in counts.items() if any(value)}


def team_of(task):
    return next((each.labels["team"] for each in (task, *task.ancestors()) if "team" in each.labels), None)


def grow_trees(world, random, task_count, **fields):
    """Random trees, up to the API's depth, in which some tasks have limits and some have spent nothing."""
    tasks = []
    for _ in range(task_count):
        open_parents = [task for task in tasks if len(list(task.ancestors())) < 5]
        parent = random.choice(open_parents[-6:]) if open_parents and random.random() < 0.8 else None
        limit = random.choice([None, None, 10**9])
        tasks.append(world.create(status="WORKING", parent=parent, token_limit=limit, **fields))
        world.spend(tasks[-1], random.choice([0, *random.sample(range(1, 10**5), 4)]), random.randrange(9))
        world.advance(seconds=random.choice([0, 1, 60]))
    return tasks


def act_at_random(world, random, *, deletes=True):
    """One thing that can happen in a project. As on the platform, only running tasks spend."""
    living = [task for task in world.tasks.values() if not task.deleted_at]
    live = [task for task in living if task.status not in TERMINAL]
    working = [task for task in live if task.status == "WORKING"]
    dice = random.random()
    if dice < 0.25 or not live:
        parents = [task for task in live if len(list(task.ancestors())) < 5 and not task.cron]
        parent = random.choice(parents) if parents and random.random() < 0.6 else None
        if parent and any(each.deleted_at for each in parent.ancestors()):
            parent = None
        world.create(
            status=random.choice(["QUEUED", "WORKING", "WORKING"]),
            parent=parent,
            agent=random.choice(["coder", "writer"]),
            model=random.choice([None, "alpha", "beta", "beta-001", "mystery"]),
            labels=random.choice([{}, {}, {"team": "red"}, {"team": "blue", "env": "prod"}]),
            token_limit=random.choice([None, 10**9]),
        )
    elif dice < 0.5 and working:
        size = random.randrange(1, 300_000)
        world.call_model(random.choice(working), Usage(size, size // 3, size // 20, size // 50), 1)
    elif dice < 0.65 and working:
        world.spend(random.choice(working), random.randrange(1, 5000), 2)
    elif dice < 0.9:
        task = random.choice(live)
        world.set_status(task, random.choice([s for s in (*LIVE, "WORKING", *TERMINAL) if s != task.status]))
    elif dice < 0.96 or not deletes:
        world.update(random.choice(living), title=f"Title {random.randrange(3)}", agent=random.choice(["coder", "qa"]))
    else:
        world.delete(random.choice(living), with_subtasks=random.random() < 0.5)
