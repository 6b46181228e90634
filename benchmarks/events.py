"""Exports with events, and a lake that holds many."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.clients import PEERS, after_an_hour, first_exports, run_client
from benchmarks.measure import TASKLAKE, measure
from benchmarks.plan import Plan, Rows
from benchmarks.project import LargeProject
from benchmarks.reading import timed, timed_close, timed_savings
from benchmarks.server import serving

CALLS_PER_TASK = 10
REPOSITORY = Path(__file__).parents[1]


def events(plan: Plan) -> Rows:
    task_count, clients = plan.size(500), ["tasklake_events", "google_events"]
    with serving(task_count, partial(LargeProject, calls_per_task=CALLS_PER_TASK)) as server:
        ours, theirs = first_exports(clients, server, plan.work, plan.repeats, latency_seconds=0.05).values()
    for folder in ("tasklake_events/tables/model_calls", "google_events/calls"):
        measure([sys.executable, PEERS.with_name("row_count.py"), task_count * CALLS_PER_TASK, plan.work / folder])
    work = f"first export with events, {task_count:,} tasks, 50 ms a request"
    yield f"{work}: tasklake", str(ours)
    yield f"{work}: Google's client", f"{theirs}; {theirs.seconds / ours.seconds:.1f} times tasklake's time"


def many_events(plan: Plan) -> Rows:
    """Run once, for its memory. Its time is mostly the emulator's, which makes each reply as it is asked."""
    task_count, lake = plan.size(100_000), plan.work / "lake"
    with serving(task_count, partial(LargeProject, calls_per_task=CALLS_PER_TASK)) as server:
        found = run_client("tasklake_events", server, lake)
    call_count = task_count * CALLS_PER_TASK
    measure([sys.executable, PEERS.with_name("row_count.py"), call_count, lake / "tables/model_calls"])
    yield f"first export with events, {task_count:,} tasks and {call_count:,} model calls", str(found)


def add_calls(lake: Path, count: int, python: Path = Path(sys.executable), checkout: Path = REPOSITORY) -> None:
    """That many model calls and tool calls for each task that has ended, by the script of the lake's own release."""
    measure([python, checkout / "benchmarks/add_calls.py", lake, count])


def many_calls(plan: Plan) -> Rows:
    task_count, lake = plan.size(100_000), plan.work / "lake"
    size = f"{task_count * 100:,} model calls and as many tool calls"
    with serving(task_count) as server:
        run_client("tasklake", server, lake)
        add_calls(lake, 100)
        run_client("tasklake_events", server, lake)
        yield f"hourly export of 100 changes, {size}", str(after_an_hour("tasklake_events", server, lake, plan))
    yield from timed(plan, lake, ["report cost", "report cost --by label:team", "report tools"], size)
    yield from timed_savings(plan, lake, size)
    yield from timed_close(plan, lake, size, "2026-10")
    output = plan.work / "entries.parquet"
    entries = measure([*TASKLAKE, "report", "cost-entries", "--by", "label:team", "--output", output, "--lake", lake])
    yield f"report cost-entries to Parquet, {size}", str(entries)
