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
        first, before = after_an_hour("tasklake", server, lake, plan), _log_kilobytes(lake)
        added = _log_kilobytes(plan.work / "copy") - before
        yield f"a new run of a template that has {run_count:,}", f"{first}; it adds {added:.0f} kB to the log"
        export_hourly(server, lake, export_count)
        added = _log_kilobytes(lake) - before
        last = after_an_hour("tasklake", server, lake, plan)
    yield f"the same after {export_count} hourly exports", f"{last}; those have added {added:.0f} kB"


def _log_kilobytes(lake: Path) -> float:
    """Of the current files, without those that wait to be removed."""
    return sum(file.size for files in read_manifest(open_storage(lake)).log.values() for file in files) / 1e3
