"""Timing whole processes."""

import os
import pty
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

TASKLAKE = [str(Path(sys.executable).with_name("tasklake"))]
IGNORED_VARIABLES = ("TASKLAKE_", "PREFECT_", "GOOGLE_", "PYTHONDONTWRITEBYTECODE")
OFFLINE = {"NO_GCE_CHECK": "true", "DO_NOT_TRACK": "1", "RUNTIME__DLTHUB_TELEMETRY": "false", "COLUMNS": "120"}


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    request_count: int = 0
    received_bytes: int = 0

    def __str__(self) -> str:
        usage = f"{self.seconds:.2f} s ({self.cpu_seconds:.1f} s of CPU), {self.megabytes:,.0f} MB"
        traffic = f"{self.request_count:,.0f} requests, {self.received_bytes / 1e6:,.2f} MB received"
        return f"{usage}, {traffic}" if self.request_count else usage


def median(measurements: Sequence[Measurement]) -> Measurement:
    return Measurement._make(statistics.median(column) for column in zip(*measurements, strict=True))


def measure(command: Sequence[object]) -> Measurement:
    """Wall time, CPU time and peak memory, with a terminal as stdout and none of the user's settings."""
    reading, writing = pty.openpty()
    threading.Thread(target=_drain, args=[reading], daemon=True).start()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(IGNORED_VARIABLES)}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "errors").open("w+") as errors:
        environment |= OFFLINE | {"CLOUDSDK_CONFIG": folder, "DLT_DATA_DIR": folder}
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=writing, stderr=errors, env=environment, cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        os.close(writing)
        if status:
            raise SystemExit(f"{command} failed:\n{Path(folder, 'errors').read_text()}")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, megabytes)


def _drain(descriptor: int) -> None:
    with suppress(OSError):
        while os.read(descriptor, 2**16):
            pass
    os.close(descriptor)
