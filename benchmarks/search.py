"""Searching an organisation for its sources."""

from benchmarks.measure import TASKLAKE, measure, median
from benchmarks.plan import Plan, Rows
from benchmarks.server import serving

LATENCY_SECONDS = 0.15


def search(plan: Plan) -> Rows:
    """A whole first export, in which one location has tasks."""
    project_count, location_count, runs = plan.size(40), plan.size(45), []
    with serving(plan.size(100)) as server:
        server.call("spread_over", project_count, location_count)
        server.call("set_latency", LATENCY_SECONDS)
        for number in range(plan.repeats):
            lake = plan.work / f"lake{number}"
            flags = ["--endpoint", server.url, "--no-events", "--lake", lake]
            found = measure([*TASKLAKE, "export", "projects/-/locations/-", *flags])
            request_count, received_bytes = server.call("take_traffic")
            if request_count <= project_count * location_count or not (lake / "log/versions").exists():
                raise SystemExit("The search did not ask every location, or found no task.")
            runs.append(found._replace(request_count=request_count, received_bytes=received_bytes))
    work = f"search of {project_count} projects with {location_count} locations each, 150 ms a request"
    yield work, str(median(runs))
