"""Running tasklake and its peers against one server."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import TASKLAKE, Measurement, measure, median
from benchmarks.server import Server
from tasklake.api.messages import Task
from tasklake.api.shapes import field_mask

PEERS = Path(__file__).parent / "peers"


def command_of(client: str, server: Server, folder: Path) -> list[object]:
    if client == "tasklake":
        return [*TASKLAKE, "export", server.parent, "--endpoint", server.url, "--max-rpm", 0, "--lake", folder]
    script = PEERS / ("dlt_source.py" if client == "dlt" else "google_client.py")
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


def check_same_tasks(clients: Sequence[str], work: Path, task_count: int) -> None:
    for client in clients:
        folder = work / client / ("tables/tasks" if client == "tasklake" else "tasks")
        measure([sys.executable, PEERS.with_name("same_tasks.py"), task_count, work / "tasklake/tables/tasks", folder])
