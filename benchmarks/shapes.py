"""Projects in which one task is very large."""

from pathlib import Path

from benchmarks.clients import after_an_hour, first_exports
from benchmarks.hourly import export_hourly
from benchmarks.measure import Measurement
from benchmarks.plan import Plan, Rows
from benchmarks.project import LongTask, OldTemplate, WideTree
from benchmarks.server import serving
from tasklake.lake.manifest import read_manifest
from tasklake.storage import open_storage


def large_tasks(plan: Plan) -> Rows:
    shapes = (
        ("one task with {:,} events", LongTask, "tasklake_events"),
        ("one tree of {:,} subtasks", WideTree, "tasklake"),
    )
    for name, shape, client in shapes:
        found: list[Measurement] = []
        for size in (plan.size(10_000), plan.size(100_000)):
            with serving(size, shape) as server:
                found += first_exports([client], server, plan.work, plan.repeats).values()
            ratio = f"; {found[1].seconds / found[0].seconds:.1f} times a tenth's time" if found[1:] else ""
            yield f"first export, {name.format(size)}", f"{found[-1]}{ratio}"


def template(plan: Plan) -> Rows:
    lake, run_count, export_count = plan.work / "lake", plan.size(20_000), plan.size(200)
    with serving(run_count, OldTemplate) as server:
        export_hourly(server, lake, 1)
        before = _megabytes(lake)
        export_hourly(server, lake, export_count)
        after = _megabytes(lake)
        following = after_an_hour("tasklake", server, lake, plan)
    figures = f"from {before:.1f} MB to {after:.1f} MB, or {(after - before) / export_count:.2f} MB an export"
    yield f"{export_count} hourly exports of a template with {run_count:,} runs", figures
    yield "the export after those", str(following)


def _megabytes(lake: Path) -> float:
    """Of the current files, without those that wait to be removed."""
    return sum(file.size for file in read_manifest(open_storage(lake)).files()) / 1e6
