"""A November that costs $6.75, and a December in which some of it changes."""

from datetime import UTC, datetime

from tasklake.emulator.world import Usage

PRO, FLASH = "gemini-2.5-pro", "gemini-2.5-flash"
SECRET = "Acquire Initech"


def at(month, day, hour=0):
    return datetime(2026 if month > 6 else 2027, month, day, hour, tzinfo=UTC)


def set_clock(monkeypatch, moment):
    """For each place that works out which month `last` is, so that a test passes in any month."""

    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return moment.astimezone(tz)

    for module in ("finance.months", "reports.options"):
        monkeypatch.setattr(f"tasklake.{module}.datetime", Clock)


def spend(world, task, calls=10):
    """On Pro, each call costs $0.125 of input and $0.10 of output."""
    for _ in range(calls):
        world.call_model(task, Usage(100_000, output=10_000))


def november(project):
    """Search, payments and a task of no team spend $2.25 each."""
    world = project.world
    world.now = at(11, 10)
    for name, labels in (("a", {"team": "search"}), ("b", {"team": "payments"}), ("c", {})):
        spend(world, world.create(name, "WORKING", model=PRO, labels=labels, title=f"{SECRET} {name}", prompt=SECRET))
    world.now = at(12, 1, 12)
    project.export(events=True)


def december(project):
    """Search's task goes to payments. Another of payments spends $0.55 on Flash."""
    world = project.world
    world.now = at(12, 5)
    world.update(world.tasks["a"], labels={"team": "payments"})
    project.export(events=True)
    world.now = at(12, 6)
    spend(world, world.create("flash", "WORKING", model=FLASH, labels={"team": "payments"}))
    world.now = at(1, 2)
    project.export(events=True)
