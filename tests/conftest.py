import os
import tempfile

# Set before any library is imported, so that no test looks for credentials or sends telemetry.
_HOME = tempfile.TemporaryDirectory(prefix="tasklake-tests-")
for _name in [name for name in os.environ if name.startswith(("TASKLAKE_", "PREFECT_", "GOOGLE_"))]:
    del os.environ[_name]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each of many processes would compile the package again.
os.environ.update(
    NO_GCE_CHECK="true",
    CLOUDSDK_CONFIG=f"{_HOME.name}/gcloud",
    PREFECT_HOME=f"{_HOME.name}/prefect",
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    RUNTIME__DLTHUB_TELEMETRY="false",
    GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT="false",
    PYTHONTZPATH="",  # Expected times follow the tzdata package, as the product does.
    NO_PROXY="127.0.0.1,localhost",
    no_proxy="127.0.0.1,localhost",
)

import logging  # noqa: E402
import signal  # noqa: E402
import sys  # noqa: E402
from contextlib import ExitStack, chdir  # noqa: E402
from functools import partial  # noqa: E402
from itertools import count  # noqa: E402
from types import SimpleNamespace  # noqa: E402

import pytest  # noqa: E402
from filelock import FileLock  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402

from support.prefect_server import api_url, find, server  # noqa: E402, F401
from support.project import Project, Result  # noqa: E402
from support.receiver import receiving  # noqa: E402
from tasklake.api.pace import for_each  # noqa: E402
from tasklake.api.transport import FIRST_WAIT_SECONDS  # noqa: E402
from tasklake.cli import main  # noqa: E402
from tasklake.demo import simulate_exports  # noqa: E402
from tasklake.emulator.server import Emulator  # noqa: E402
from tasklake.emulator.world import Behaviour, World  # noqa: E402
from tasklake.storage import open_storage  # noqa: E402

# A job that is started in the background ignores SIGINT, and so would each process to which a test sends Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def outside_the_checkout(tmp_path_factory):
    """So that no shared fixture finds a developer's own tasklake.toml."""
    with chdir(tmp_path_factory.mktemp("session")):
        yield


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tasklake.api.transport.FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr("tasklake.lake.upgrade.LOCK_WAIT_SECONDS", 0)


@pytest.fixture
def clock(monkeypatch):
    """Simulated time for the client's waits, at their real lengths. One thread reads events, so that it is exact."""
    clock = SimpleNamespace(now=0.0, sleeps=[], monotonic=lambda: clock.now)

    def sleep(transport, seconds):
        if seconds:
            clock.sleeps.append(seconds)
            clock.now += max(seconds, 1e-9)

    monkeypatch.setattr("tasklake.api.pace.time", clock)
    monkeypatch.setattr("tasklake.api.transport.Transport._sleep", sleep)
    monkeypatch.setattr("tasklake.api.transport.FIRST_WAIT_SECONDS", FIRST_WAIT_SECONDS)
    monkeypatch.setattr("tasklake.export.events.for_each", partial(for_each, thread_count=1))
    return clock


@pytest.fixture
def hook():
    with receiving() as receiver:
        yield receiver


@pytest.fixture
def new_project(tmp_path):
    """Makes a simulated project with its own emulator and lake."""
    numbers = count()
    with ExitStack() as stack:

        def make(now=None, **behaviour):
            world = World(Behaviour(**behaviour), **({"now": now} if now else {}))
            return Project(world, stack.enter_context(Emulator(world)), tmp_path / f"lake{next(numbers)}")

        yield make


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.fixture
def cli(capfd, monkeypatch, request):
    """Runs the command line in this process."""
    log = logging.getLogger("tasklake")
    monkeypatch.setattr(signal, "signal", lambda *arguments: None)
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))
    request.addfinalizer(lambda: log.getChild("export").setLevel(logging.NOTSET))  # The demo raises it.

    def run(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["tasklake", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return Result(exit.value.code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def demo_lake(tmp_path_factory, worker_id):
    """For reading only. It is made once, by the first of pytest's workers that needs it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if worker_id != "master" else base) / "demo"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            list(simulate_exports(open_storage(folder)))
    return folder
