"""The flow, its schedule and its deployment, against a real Prefect server."""

import json
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client

from support.prefect_server import SHARES_SERVER, TOKEN, logged, runs_into
from support.project import RUN_TABLES, TABLES, TASKLAKE, contents, run, succeed
from support.receiver import SECRET as URL_SECRET
from support.receiver import receiving
from support.servers import free_port, running, wait_for
from tasklake.emulator.server import Emulator, error_reply
from tasklake.emulator.wire import SECRET
from tasklake.emulator.world import Usage, World
from tasklake.run import ExportRun
from tasklake.settings import TYPES
from tasklake_flows.parameters import FlowSettings
from tasklake_flows.workers import open_workers

pytestmark = [pytest.mark.deployed, SHARES_SERVER]
BUDGET_AND_OUTPUT = """
[[budgets]]
name = "All"
monthly_usd = 2
[[outputs]]
report = "cost"
path = "cost.csv"
"""
DASK_CLUSTER = """
import sys, time
from distributed import LocalCluster
if __name__ == "__main__":
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", scheduler_port=int(sys.argv[1]),
        dashboard_address="127.0.0.1:0", worker_dashboard_address="127.0.0.1:0",
    )
    print("ready", flush=True)
    time.sleep(600)
"""


def task_states(find, flow_run, count):
    """By name, without the suffix that Prefect adds. The server records task runs a moment after they end."""

    def ended():
        task_runs = find("task_runs", flow_runs={"id": {"any_": [flow_run["id"]]}})
        states = {re.sub(r"-\w{3}$", "", each["name"]): each["state_type"] for each in task_runs if each["end_time"]}
        return states if len(states) >= count else None

    return wait_for(ended, 60)


def events_named(find, prefix):
    return find("events", filter={"event": {"prefix": [prefix]}})["events"]


def alert_events(find, lake):
    return [each for each in events_named(find, "tasklake.alert.") if each["payload"]["lake"] == str(lake)]


def test_flow_writes_outputs_artifacts_assets_and_alerts_with_no_secret(new_project, find):
    project = new_project(access_token=TOKEN, ignores_mask=True)
    title = "<img src=x> [a](b) | `c` \x1b[31m"
    project.world.spend(project.world.create(title=title, model="gemini-2.5-flash"), 5_000_000)
    with receiving() as receiver:
        Path("tasklake.toml").write_text(f'notify = ["{receiver.url}"]\n{BUDGET_AND_OUTPUT}')
        result = run(*TASKLAKE, *project.export_command, "--dashboard", "page.html")
    assert (result.status, result.out) == (0, ""), result.err

    (flow_run,) = runs_into(find, project.lake)
    artifacts = {each["key"]: each["data"] for each in find("artifacts") if each["flow_run_id"] == flow_run["id"]}
    assert (flow_run["state_type"], set(artifacts)) == ("COMPLETED", {"spend-per-subtask", "status-over-time", "cost"})
    assert json.loads(artifacts["spend-per-subtask"])[0]["own_tokens"] == "5,000,000"
    assert "src=x" not in json.dumps(artifacts)
    # 4.5 million tokens in at $0.30 a million, and half a million out at $2.50.
    assert json.loads(artifacts["cost"])[0].items() >= {"model": "gemini-2.5-flash", "cost_usd": "$2.60"}.items()
    assets = wait_for(lambda: events_named(find, "prefect.asset.materialization.succeeded"), 60)
    assert f"file://{project.lake}/tables/task_costs" in {each["resource"]["prefect.resource.id"] for each in assets}
    assert pd.read_csv("cost.csv")["cost_usd"].tolist() == [2.6]
    assert "5,000,000" in Path("page.html").read_text()

    assert set(task_states(find, flow_run, 5).values()) == {"COMPLETED"}
    (event,) = wait_for(lambda: alert_events(find, project.lake), 60)
    assert (event["event"], event["resource"]["prefect.resource.name"]) == ("tasklake.alert.budget", "All")
    assert (event["payload"]["amount_usd"], receiver.take_titles()) == (2.6, ["tasklake budget: All"])
    assert logged(find, flow_run, "cost.csv: Estimated") and logged(find, flow_run, "Alert (budget)")
    assert {each["level"] for each in logged(find, flow_run, "")} == {logging.INFO}
    recorded = json.dumps([flow_run, artifacts, event, logged(find, flow_run, ""), find("task_runs"), result.err])
    assert (SECRET in recorded, URL_SECRET in recorded) == (False, False)


def test_each_failure_fails_its_own_task_run_and_alerts_follow_a_failed_run(project, find):
    project.world.spend(project.world.create(model="gemini-2.5-flash"), 5_000_000)
    project.emulator.intercept = lambda request: (
        error_reply(403, "No", reason="BILLING_DISABLED") if "events" in request.path.lower() else None
    )
    Path("cost.csv").mkdir()
    with receiving() as receiver:
        receiver.status = 500
        Path("tasklake.toml").write_text(f'notify = ["{receiver.url}"]\n{BUDGET_AND_OUTPUT}')
        result = run(*TASKLAKE, *project.export_command, "projects/denied/locations/eu", "--events")
        (flow_run,) = runs_into(find, project.lake)
        assert (result.status, flow_run["state_type"], result.err.count("Error: ")) == (1, "FAILED", 4)
        place = f"{project.world.project}/{project.world.location}"
        assert task_states(find, flow_run, 7) == {
            "fetch denied/eu": "FAILED",
            "commit denied/eu": "FAILED",
            f"fetch {place}": "FAILED",  # Only its events failed, so its tasks are committed.
            f"commit {place}": "COMPLETED",
            "discover": "COMPLETED",
            "write_outputs": "FAILED",
            "send_alerts": "FAILED",
        }
        assert "Permission denied" in flow_run["state"]["message"]
        assert not any(words in result.err for words in ("Traceback", "NoneType")), result.err

        receiver.status = 200
        call = f"export_flow(['projects/denied/locations/eu'], {str(project.lake)!r}, {{'endpoint': sys.argv[1]}})"
        script = f"import sys; from tasklake_flows.export import export_flow; {call}"
        assert "ExportFailed: Permission denied" in run(sys.executable, "-c", script, project.emulator.url).err
    failed = [f"tasklake export_failed: {parent}" for parent in ("projects/denied/locations/eu", project.world.parent)]
    assert sorted(receiver.take_titles()) == ["tasklake budget: All", *failed, "tasklake export_failed: the outputs"]
    assert wait_for(lambda: len(alert_events(find, project.lake)) >= 3, 60)


def test_flow_retries_a_fetch_names_a_refused_project_and_leaves_the_lake_that_cron_does(
    project, find, cli, hook, monkeypatch
):
    worlds, failures = [project.world, World(project="second")], [error_reply(503, "Busy")]
    project.world.spend(project.world.create(model="gemini-2.5-flash"), 5_000_000)

    def intercept(request):
        if "/projects/second/" in request.path:
            return error_reply(403, "No")
        return failures.pop() if failures and request.query.get("orderBy") else None

    Path("tasklake.toml").write_text('retries = 0\n[[budgets]]\nname = "All"\nmonthly_usd = 2')
    block = "import sys; from prefect.blocks.system import Secret; Secret"
    succeed(sys.executable, "-c", f"{block}(value=sys.argv[1]).save('tasklake-notify')", hook.url)
    with Emulator(*worlds) as emulator:
        emulator.intercept = intercept
        command = ["export", "projects/-/locations/-", "--endpoint", emulator.url, "--no-events", "--max-rpm=0"]
        result = run(*TASKLAKE, *command, "--lake", project.lake)
        succeed(sys.executable, "-c", f"{block}.delete('tasklake-notify')")
        assert (result.status, failures) == (0, []), result.err
        assert cli(*command, "--lake", "by-cron", "--no-prefect").status == 0
    (flow_run,) = runs_into(find, project.lake)
    assert (flow_run["state_type"], flow_run["state_name"]) == ("COMPLETED", "CompletedWithRefusals")
    assert "refused the account, and any spend there is unknown: second" in flow_run["state"]["message"]
    assert "tasklake budget: All" in hook.take_titles()
    tables = [name for name in TABLES if name not in ("terms", *RUN_TABLES)]
    assert contents(project.lake, tables) == contents("by-cron", tables)


def test_form_of_the_flow_has_every_setting():
    assert FlowSettings.model_fields.keys() - {"is_demo"} == TYPES.keys()


def test_ctrl_c_ends_a_flow_over_two_projects_and_the_next_finishes(project, find, cli):
    worlds = [project.world, World(project="second")]
    for world in worlds:
        for _ in range(150):
            world.create()
    with Emulator(*worlds) as emulator:
        command = [*TASKLAKE, "export", *(world.parent for world in worlds), "--endpoint", emulator.url]
        command += ["--lake", project.lake, "--no-events"]
        with subprocess.Popen([*command, "--max-rpm=1"], stderr=subprocess.PIPE, text=True) as process:
            wait_for(lambda: len(emulator.requests) == 2)
            process.send_signal(signal.SIGINT)
            assert ("Interrupted" in process.communicate()[1], process.returncode) == (True, 130)
        assert len(emulator.requests) == 2
        assert cli(*command[len(TASKLAKE) :], "--no-prefect").status == 0
    assert len(project.sql("from tasks")) == 300


def test_scheduled_run_completes_and_sigterm_during_a_query_stops_the_next_with_no_traceback(
    new_project, find, monkeypatch
):
    project = new_project(access_token=TOKEN)
    project.create_many(3)
    Path("own").mkdir()
    Path("own/mine.sql").write_text("select sum(cost_usd) as cost_usd from cost")
    Path("tasklake.toml").write_text(
        f'interval = "5s"\ntz = "Europe/Berlin"\nnotify = ["json://127.0.0.1:{free_port()}/{SECRET}"]\n'
        'sql_dir = "own"\noutputs = [{ report = "mine", path = "second/mine.csv" }]'
    )
    monkeypatch.setenv("PREFECT_RUNNER_POLL_FREQUENCY", "1")
    command = [*TASKLAKE, "schedule", *project.export_command[1:], "--name=often", "--events", "--event-requests=7"]
    with running(command) as schedule:
        wait_for(lambda: any(each["state_type"] == "COMPLETED" for each in runs_into(find, project.lake)))
        # Each run reads the whole file again.
        Path("new.toml").write_text(f'no_text = true\ndiscount = "50%"\n{Path("tasklake.toml").read_text()}')
        Path("new.toml").replace("tasklake.toml")
        ended = {each["id"] for each in runs_into(find, project.lake) if each["start_time"]}
        wait_for(lambda: all(each["end_time"] for each in runs_into(find, project.lake) if each["id"] in ended))
        with project.emulator.lock:
            project.world.spend(project.world.create("late", title="Private", model="gemini-2.5-flash"), 5_000_000)
        wait_for(lambda: "\n1.3" in Path("second/mine.csv").read_text())  # Half of $2.60.
        assert project.by_id("tasks", "title")["late"] is None
        shutil.rmtree("second")
        # In many pieces, as DuckDB looks for a signal only between them.
        Path("own/mine.sql").write_text(
            " union all ".join(f"select max(hash(range, {n})) from range(500_000_000)" for n in range(100))
        )
        wait_for(lambda: list(Path().glob("second/.tasklake-*/*")))  # The query has opened its file.
        schedule.process.terminate()
        assert (schedule.process.wait(), "Traceback" in schedule.output()) == (0, False)
        assert "was not written" not in schedule.output()
        assert list(Path("second").iterdir()) == []  # So the run ended by itself, and Prefect did not have to kill it.
        (deployment,) = find("deployments", deployments={"name": {"any_": ["often"]}})
        assert SECRET not in json.dumps([deployment, find("flow_runs"), find("logs"), schedule.output()])
    assert deployment["schedules"][0]["schedule"].items() >= {"interval": 5.0, "timezone": "Europe/Berlin"}.items()
    assert deployment["parameters"]["settings"]["event_requests"] == 7
    assert deployment["global_concurrency_limit"]["limit"] == 1
    assert len(project.sql("from tasks")) == 4


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the folder that its two workers would keep Prefect's files in."""
    folder, port = tmp_path_factory.mktemp("dask"), free_port()
    (folder / "cluster.py").write_text(DASK_CLUSTER)
    environment = os.environ | {"TASKLAKE_ACCESS_TOKEN": "workers", "PREFECT_HOME": str(folder / "prefect")}
    with running([sys.executable, folder / "cluster.py", port], env=environment) as started:
        wait_for(lambda: "ready" in started.output())
        yield f"tcp://127.0.0.1:{port}", folder / "prefect"


def test_dask_workers_fetch_without_prefect_and_one_process_commits(project, cluster, find):
    address, prefect_home = cluster
    worlds = [project.world, World(project="second")]
    for world in worlds:
        world.call_model(world.create(), Usage(5, 0))
    with Emulator(*worlds) as emulator:
        emulator.intercept = lambda request: error_reply(503, "Busy") if len(emulator.requests) == 1 else None
        options = ("--endpoint", emulator.url, "--lake", project.lake, "--dask", address, "--events")
        result = run(*TASKLAKE, "export", *(world.parent for world in worlds), *options)
    assert result.status == 0, result.err
    assert {request.headers["authorization"] for request in emulator.requests} == {"Bearer workers"}
    assert [row["input_tokens"] for row in project.report("cost", by="project")] == [5, 5]
    assert not prefect_home.exists()
    with Client(address) as watcher:
        seen = watcher.run(lambda dask_worker: (dask_worker.state.executed_count, list(dask_worker.periodic_callbacks)))
    # On Python 3.11 the profiler can deadlock a worker.
    assert {"profile" in names for count, names in seen.values() if count} == {sys.version_info >= (3, 12)}
    assert logged(find, runs_into(find, project.lake)[0], "Trying again")[0]["task_run_id"]


def test_fetch_on_a_dask_worker_ends_when_its_flow_is_gone(project, cluster):
    project.create_many(1000)
    settings, has_asked, may_answer = project.settings(), threading.Event(), threading.Event()
    project.emulator.intercept = lambda request: has_asked.set() or (may_answer.wait(120) and None)
    with ExportRun(settings) as export, ThreadPoolExecutor() as flow, Client(cluster[0]) as watcher:

        def states():
            found = watcher.run(lambda dask_worker: [task.state for task in dask_worker.state.tasks.values()])
            return [state for each in found.values() for state in each]

        with open_workers(cluster[0]) as workers:
            fetching = flow.submit(workers.fetch, *export.discover())
            assert has_asked.wait(120)
        wait_for(lambda: states() == ["cancelled"], 60)
        may_answer.set()
        wait_for(lambda: not states(), 60)
    assert "failed on Dask" in fetching.result()[0].run.error
    assert len(project.emulator.requests) < 5  # The listing has ten pages.


def test_slow_fetch_outlasts_the_deadline_but_a_silent_worker_fails_its_fetch(project, cluster, monkeypatch):
    project.create_many(1)
    with ExportRun(project.settings()) as export, Client(cluster[0]) as watcher, open_workers(cluster[0]) as workers:
        (job,), process_ids = export.discover(), watcher.run(os.getpid).values()
        watcher.run(exec, "import tasklake_flows.workers")  # Slow, and not part of this test.
        monkeypatch.setattr("tasklake_flows.workers.SILENCE_SECONDS", 3)
        delays = [4]
        project.emulator.intercept = lambda request: time.sleep(delays.pop()) if delays else None
        assert workers.fetch(job)[0].run.error is None
        try:
            for process_id in process_ids:
                os.kill(process_id, signal.SIGSTOP)
            assert "no worker gave a sign of life" in workers.fetch(job)[0].run.error
        finally:
            for process_id in process_ids:
                os.kill(process_id, signal.SIGCONT)


def test_unreachable_server_and_missing_server_are_explained(project, cli, monkeypatch):
    assert "prefect server start" in run(*TASKLAKE, "schedule", project.world.parent).err
    assert "not a cron expression" in cli("schedule", project.world.parent, "--cron", "often").err
    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{free_port()}/api")
    monkeypatch.setenv("PREFECT_CLIENT_MAX_RETRIES", "0")
    result = run(*TASKLAKE, *project.export_command)
    assert (result.status, "--no-prefect" in result.err, "Traceback" in result.err) == (1, True, False)
