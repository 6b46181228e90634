"""A lake in a simulated bucket that takes 30 ms over each request."""

import shutil

from tests.support.bucket_store import BUCKET, BucketStore

from benchmarks.hourly import CHANGES_AN_HOUR
from benchmarks.measure import TASKLAKE, measure, median
from benchmarks.plan import Plan, Rows
from benchmarks.server import serving

LATENCY_SECONDS = 0.03


def bucket(plan: Plan) -> Rows:
    task_count, cache = plan.size(600), plan.work / "cache"
    with serving(task_count) as server, BucketStore() as store:
        tasklake = ["env", f"STORAGE_EMULATOR_HOST={store.url}", f"XDG_CACHE_HOME={cache}", *TASKLAKE]
        lake = ["--lake", f"gs://{BUCKET}/lake"]
        export = [*tasklake, "export", server.parent, "--endpoint", server.url, "--max-rpm", 0, "--no-events", *lake]
        report = [*tasklake, "report", "cost", "--by", "label:team", *lake]
        measure(export)
        store.latency_seconds = LATENCY_SECONDS
        for name, command in {f"export of {CHANGES_AN_HOUR} changes": export, "report cost": report}.items():
            for state in ("empty", "filled"):
                found = []
                for _ in range(plan.repeats):
                    server.call("pass_an_hour", CHANGES_AN_HOUR if command is export else 0)
                    if state == "empty":
                        shutil.rmtree(cache, ignore_errors=True)
                    store.take_requests()
                    found.append(measure(command)._replace(request_count=len(store.take_requests())))
                middle = median(found)
                figures = f"{middle._replace(request_count=0)}, {middle.request_count:,.0f} requests to the bucket"
                yield f"{name}, {task_count:,} tasks in a bucket, 30 ms a request, {state} cache", figures
