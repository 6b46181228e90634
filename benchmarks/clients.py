"""Running tasklake and its peers against one server."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import TASKLAKE, Measurement, measure, median
from benchmarks.plan import Plan
from benchmarks.reading import copy_lake
from benchmarks.server import Server
from tasklake.api.messages import Task, field_mask

PEERS = Path(__file__).parent / "peers"


def command_of(client: str, server: Server, folder: Path) -> list[object]:
    if client.startswith("tasklake"):
        flags = ["--endpoint", server.url, "--max-rpm", 0, "--events" if client.endswith("events") else "--no-events"]
        return [*TASKLAKE, "export", server.parent, *flags, "--lake", folder]
    script = PEERS / {"dlt": "dlt_source.py", "google_events": "google_events.py"}.get(client, "google_client.py")
    mask = [f"nextPageToken,tasks({field_mask(Task)})"] if client == "google_masked" else []
    return [sys.executable, script, server.url, server.parent, folder, *mask]


def run_client(client: str, server: Server, folder: Path) -> Measurement:
    server.call("take_traffic")
    measurement = measure(command_of(client, server, folder))
    request_count, received_bytes = server.call("take_traffic")
    return measurement._replace(request_count=request_count, received_bytes=received_bytes)


def first_exports(
    clients: Sequence[str], server: Server, work: Path, repeats: int, latency_seconds: float = 0
) -> dict[str, Measurement]:
    """One unmeasured run of each prepares its pages. The clients then take turns. Each leaves `work/CLIENT`."""
    found: dict[str, list[Measurement]] = {client: [] for client in clients}
    for turn in range(repeats + 1):
        server.call("set_latency", latency_seconds if turn else 0)
        for client in clients:
            shutil.rmtree(work / client, ignore_errors=True)
            found[client].append(run_client(client, server, work / client))
    return {client: median(measurements[1:]) for client, measurements in found.items()}


def after_an_hour(client: str, server: Server, lake: Path, plan: Plan) -> Measurement:
    """An export of 100 changes into a copy of the lake, which it leaves as `work/copy`."""
    server.call("pass_an_hour", 100)
    found = []
    for _ in range(plan.repeats + 1):
        copy_lake(lake, plan.work / "copy")
        found.append(run_client(client, server, plan.work / "copy"))
    return median(found[1:])


def check_same_tasks(clients: Sequence[str], work: Path, task_count: int) -> None:
    for client in clients:
        folder = work / client / ("tables/tasks" if client == "tasklake" else "tasks")
        measure([sys.executable, PEERS.with_name("same_tasks.py"), task_count, work / "tasklake/tables/tasks", folder])
