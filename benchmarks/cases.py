"""The measured cases. Each yields the rows of the results table."""

from collections.abc import Callable

from benchmarks.baseline import baseline
from benchmarks.bucket import bucket
from benchmarks.clients import after_an_hour, check_same_tasks, first_exports, run_client
from benchmarks.dask_workers import dask_workers
from benchmarks.events import CALLS_PER_TASK, add_calls, events, many_calls, many_events
from benchmarks.hourly import export_hourly
from benchmarks.measure import TASKLAKE, Measurement, measure
from benchmarks.outputs import workbooks
from benchmarks.plan import Plan, Rows
from benchmarks.reading import COMMANDS, timed, timed_close, timed_savings
from benchmarks.search import search
from benchmarks.server import Server, serving
from benchmarks.shapes import large_tasks, template
from benchmarks.terms import new_terms, release, small_export

NAMES = {
    "tasklake": "tasklake",
    "google": "Google's client with pandas",
    "google_masked": "the same with tasklake's field mask",
    "dlt": "dlt",
}


def peers(plan: Plan) -> Rows:
    yield from _side_by_side(plan, plan.size(100_000), 0, list(NAMES))


def latency(plan: Plan) -> Rows:
    yield from _side_by_side(plan, plan.size(20_000), 0.15, ["tasklake", "google", "dlt"])


def scale(plan: Plan) -> Rows:
    for task_count in map(plan.size, (30_000, 300_000, 1_000_000)):
        with serving(task_count) as server:
            first = first_exports(["tasklake"], server, plan.work, plan.repeats)["tasklake"]
            check_same_tasks(["tasklake"], plan.work, task_count)
            yield f"first export, {task_count:,} tasks", str(first)
            if task_count == plan.size(1_000_000):
                yield f"100 recent changes in {task_count:,} tasks", _incremental(plan, server, first)
                server.call("pass_days", 4)  # So that November can be closed.
                run_client("tasklake", server, plan.work / "tasklake")
    lake = plan.work / "tasklake"
    yield from timed(plan, lake, COMMANDS, f"{task_count:,} tasks")
    yield from timed_close(plan, lake, f"{task_count:,} tasks")
    page = plan.work / "dashboard.html"
    drawn = plan.command("dashboard", "--lake", lake, "--output", page)
    yield f"dashboard, {task_count:,} tasks", f"{drawn}; the file has {page.stat().st_size / 1e6:.1f} MB"
    add_calls(lake, CALLS_PER_TASK)
    yield from timed_savings(plan, lake, f"{task_count:,} tasks, with {CALLS_PER_TASK} calls for each that has ended")


def hourly(plan: Plan) -> Rows:
    lake, export_count = plan.work / "hourly", plan.size(500)
    with serving(plan.size(10_000)) as server:
        export_hourly(server, lake, export_count)
    file_count = sum(path.is_file() for path in lake.rglob("*"))
    names = ("spend-per-subtask", "status-over-time")
    before = [plan.command("report", name, "--lake", lake).seconds for name in names]
    measure([*TASKLAKE, "rebuild", "--lake", lake])
    for name, seconds in zip(names, before, strict=True):
        rebuilt = plan.command("report", name, "--lake", lake).seconds
        figures = f"{seconds:.2f} s, {seconds / rebuilt:.2f} times the same after rebuild; {file_count} files"
        yield f"report {name} after {export_count} hourly exports", figures


def start(plan: Plan) -> Rows:
    yield "tasklake --help", str(plan.command("--help"))


def _side_by_side(plan: Plan, task_count: int, latency_seconds: float, clients: list[str]) -> Rows:
    with serving(task_count) as server:
        found = first_exports(clients, server, plan.work, plan.repeats, latency_seconds)
        check_same_tasks(clients, plan.work, task_count)
        work = f"{task_count:,} tasks, {latency_seconds * 1000:.0f} ms a request"
        for client, measurement in found.items():
            ratio = f"; {measurement.seconds / found['tasklake'].seconds:.1f} times tasklake's time"
            yield f"first export, {work}: {NAMES[client]}", f"{measurement}{ratio if client != 'tasklake' else ''}"
        if not latency_seconds:
            yield f"100 recent changes in {task_count:,} tasks", _incremental(plan, server, found["tasklake"])


def _incremental(plan: Plan, server: Server, first: Measurement) -> str:
    source, copy = plan.work / "tasklake", plan.work / "copy"
    found = after_an_hour("tasklake", server, source, plan)
    tables = [path.relative_to(copy) for path in copy.glob("tables/*/*.parquet")]
    rewritten = sum(not (source / path).exists() or not (source / path).samefile(copy / path) for path in tables)
    return (
        f"{found}; {found.seconds / first.seconds:.1%} of the first; {rewritten} of {len(tables)} table files rewritten"
    )


_OF_TASKS = (peers, latency, scale, baseline, hourly, start, large_tasks, template, bucket, dask_workers)
CASES: dict[str, Callable[[Plan], Rows]] = {
    case.__name__: case
    for case in (*_OF_TASKS, events, many_events, many_calls, search, release, small_export, new_terms, workbooks)
}
