"""The commands that are timed on a large lake."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from benchmarks.measure import TASKLAKE, measure, median
from benchmarks.plan import Plan, Rows
from benchmarks.project import FIRST_TASK_ID

# The month of the first export. It holds the spend of all running tasks, and of those that stopped in it.
MONTH = "2026-11"
REPORTS = (
    *("spend-per-subtask", "status-over-time", "cost", "cost --by label:team", "spend-over-time", "time-in-status"),
    *("waiting-tasks", "task-limits", "goals", "verifier-failures", f"cost-changes --month {MONTH} --by label:team"),
    *("cost --by job", "jobs", f"jobs --month {MONTH} --by model"),
)
COMMANDS = (*(f"report {name}" for name in REPORTS), "alerts", f"show {FIRST_TASK_ID}")
OF_SAVINGS = ("savings", "savings --by label:team", "cost --as-model gemini-2.5-flash", "task-facts")
OF_A_MONTH = (
    "report statement --month {} --by label:team",
    "report charges --month {} --by label:team --allocate proportional",
)
CLOSE = ("--allow-unpriced", "--yes", "--invoice", "123456.78 EUR")


def timed(plan: Plan, lake: Path, commands: Iterable[str], size: str) -> Rows:
    for command in commands:
        yield f"{command}, {size}", str(plan.command(*command.split(), "--lake", lake))


def timed_savings(plan: Plan, lake: Path, size: str) -> Rows:
    yield from timed(plan, lake, [f"report {name}" for name in OF_SAVINGS], size)
    written = plan.command("report", "task-facts", "--output", plan.work / "facts.parquet", "--lake", lake)
    yield f"report task-facts to Parquet, {size}", str(written)


def timed_close(plan: Plan, lake: Path, size: str, month: str = MONTH) -> Rows:
    """A statement and its charges before and after the close, and the close. It needs an export after the month."""
    yield from timed(plan, lake, [each.format(month) for each in OF_A_MONTH], f"open, {size}")
    copy, found = plan.work / "closed", []
    for _ in range(plan.repeats):
        copy_lake(lake, copy)
        found.append(measure([*TASKLAKE, "close", month, *CLOSE, "--lake", copy]))
    following = f"2026-{int(month[5:]) + 1:02}"
    yield f"close {month}, {size}", str(median(found))
    commands = [each.format(asked) for asked in (month, following) for each in OF_A_MONTH]
    yield from timed(plan, copy, commands, f"{month} closed, {size}")


def copy_lake(source: Path, copy: Path) -> None:
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(source, copy, copy_function=os.link)
