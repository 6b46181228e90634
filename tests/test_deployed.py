"""tasklake as it is deployed: installed by the Dockerfile's own step, outside the checkout.

The step runs through uv, with its lock file emptied. So this is also a user's plain install: the newest versions, and
no dev group. `make bounds` runs it on the lowest versions too.
"""

import json
import logging
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import chdir
from pathlib import Path

import httpx
import pytest

from support.bucket_store import BucketStore
from support.prefect_server import SHARES_SERVER, logged
from support.project import REPOSITORY, UV, contents, files_in, report, run, sql, succeed
from support.receiver import receiving
from support.servers import running, wait_for
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import Usage, World

pytestmark = [pytest.mark.deployed, SHARES_SERVER]
LAKE = "gs://lakes/lake"
DOCKERFILE = [line.split(maxsplit=1) for line in (REPOSITORY / "Dockerfile").read_text().splitlines() if line]
SETTINGS = """
parents = ["projects/-/locations/-"]
lake = "gs://lakes/lake"
endpoint = "{endpoint}"
notify = ["{url}"]
dashboard = "page.html"
[[budgets]]
name = "All"
monthly_usd = 2
[[outputs]]
report = "cost"
path = "cost.xlsx"
"""


def instructions(name):
    return [rest[0] for word, *rest in DOCKERFILE if word == name]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder of its programs. The copied sources are gone, so that only the wheel's files can be found."""
    root, source = tmp_path_factory.mktemp("image"), tmp_path_factory.mktemp("source")
    for *names, target in map(str.split, instructions("COPY")):
        for name in names:
            for ignore_file in (".dockerignore", ".gcloudignore"):
                assert f"!{name}" in (REPOSITORY / ignore_file).read_text().replace("!/", "!").split()
            (shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy)(REPOSITORY / name, source / target)
    (source / "requirements.lock").write_text("")
    succeed(UV, "venv", "--python", sys.executable, root)
    with chdir(source):
        for step in instructions("RUN"):
            print(succeed(UV, *shlex.split(step), "--no-config", "--python", root / "bin/python").err)
    shutil.rmtree(source)
    return root / "bin"


@pytest.fixture
def store(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with BucketStore() as store:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", store.url)
        yield store


def test_demo_runs_through_prefect_over_an_earlier_one_and_takes_none_of_the_users_settings(installed, demo_lake):
    shutil.copytree(demo_lake, "data/demo")
    Path("tasklake.toml").write_text('discount = "100%"\nprices = "missing.csv"\n[alerts]\ntz = "UTC"')
    demo = succeed(installed / "tasklake", "demo")
    for words in ("└─ Retry pages that timed out", "2026-12-04", "unpriced", "Try next"):
        assert words in demo.out
    Path("tasklake.toml").unlink()
    assert contents("data/demo", ["task_spend"]) == contents(demo_lake, ["task_spend"])


def test_entry_point_needs_no_home_and_no_writable_folder_and_stops_on_sigterm(installed, store, project, tmp_path):
    assert instructions("USER")[-1].partition(":")[0] not in ("0", "root")
    project.create_many(250)
    folder = tmp_path / "settings"
    folder.mkdir()
    lines = [f'lake = "{LAKE}"', f'parents = "{project.world.parent}"', f'endpoint = "{project.emulator.url}"']
    (folder / "tasklake.toml").write_text("\n".join([*lines, "max_rpm = 0", "events = false"]))
    folder.chmod(0o555)
    # Without its capabilities, root obeys permissions too.
    as_user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    environment = {name: os.environ[name] for name in ("STORAGE_EMULATOR_HOST", "NO_GCE_CHECK", "NO_PROXY")}
    environment |= {"PATH": f"{installed}:/usr/bin:/bin", "HOME": str(folder / "no-home"), "CLOUD_RUN_JOB": "tasklake"}
    container = {"cwd": folder, "env": environment}
    assert "Permission denied" in run(*as_user, "mkdir", "no-home", **container).err
    command = [*as_user, *json.loads(*instructions("ENTRYPOINT")), *json.loads(*instructions("CMD"))]

    is_midway, may_answer = threading.Event(), threading.Event()
    project.emulator.intercept = lambda request: (
        (is_midway.set() or may_answer.wait(120)) and None if "pageToken" in request.query else None
    )
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **container) as process:
        wait_for(lambda: is_midway.is_set() or process.poll() is not None)
        process.send_signal(signal.SIGTERM)
        said = process.communicate()[1]
    may_answer.set()
    assert (process.returncode, "Interrupted" in said, "Traceback" in said) == (130, True, False), said
    # Another container could not tell that this one has died, so the lease must have been given back.
    (tmp_path / "another").mkdir()
    environment["TMPDIR"] = str(tmp_path / "another")
    assert "Resuming" in succeed(*command, **container).err
    assert (len(sql(LAKE, "from tasks")), list(files_in(folder))) == (250, ["tasklake.toml"])


def test_worker_exports_every_project_into_a_bucket_and_refuses_a_lake_that_it_would_delete(
    installed, store, find, server, monkeypatch, tmp_path
):
    monkeypatch.setenv("PREFECT_WORKER_QUERY_SECONDS", "1")
    monkeypatch.setenv("PATH", f"{installed}:{os.environ['PATH']}")
    shutil.copy(REPOSITORY / "prefect.yaml", ".")
    server.post("/work_pools/", json={"name": "tasklake", "type": "process"})
    succeed("prefect", "--no-prompt", "deploy", "--all")
    (deployment,) = find("deployments", deployments={"name": {"any_": ["hourly"]}})
    assert (deployment["work_pool_name"], deployment["schedules"][0]["schedule"]["cron"]) == ("tasklake", "0 * * * *")
    address = f"/deployments/{deployment['id']}"
    # Its own schedule names a real host, so it goes before any worker starts.
    server.delete(f"{address}/schedules/{deployment['schedules'][0]['id']}")
    form = deployment["parameter_openapi_schema"]["definitions"]["FlowSettings"]["properties"]
    assert form["no_text"]["anyOf"] == [{"type": "null"}, {"type": "boolean"}]
    assert {field.get("default") for field in form.values()} == {None}
    for wrong in ({"evnets": True}, {"max_rpm": "fast"}, {"notify": ["json://127.0.0.1"]}):
        with pytest.raises(httpx.HTTPStatusError, match="409 Conflict"):
            server.post(f"{address}/create_flow_run", json={"parameters": {"settings": wrong}})

    def flow_run(parameters, **job_variables):
        asked = {"parameters": parameters, "job_variables": job_variables}
        run_id = server.post(f"{address}/create_flow_run", json=asked).json()["id"]
        return wait_for(
            lambda: [each for each in find("flow_runs", flow_runs={"id": {"any_": [run_id]}}) if each["end_time"]], 400
        )[0]

    worlds = [World(project="search"), World(project="support", location="europe-west4")]
    for world in worlds:
        task = world.create(title="Fix it", model="gemini-2.5-flash", status="WORKING", parent=world.create())
        world.call_model(task, Usage(input=5_000_000))
    with Emulator(*worlds) as emulator, receiving() as receiver:
        Path("tasklake.toml").write_text(SETTINGS.format(url=receiver.url, endpoint=emulator.url))
        settings = {"endpoint": emulator.url, "max_rpm": 0, "default_model": "a", "interval": 60}
        assert deployment["parameters"] == {}
        assert find("flow_runs", work_pools={"name": {"any_": ["tasklake"]}}) == []
        with running(["prefect", "worker", "start", "--pool=tasklake", "--type=process"]):
            done, unset = flow_run({}, working_dir=str(tmp_path)), flow_run({})
            refused = flow_run({"parents": [worlds[0].parent], "lake": "data/lake", "settings": settings})
            assert (unset["state_type"], "no settings file" in unset["state"]["message"]) == ("FAILED", True)
            assert (refused["state_type"], "would be deleted" in refused["state"]["message"]) == ("FAILED", True)
            assert logged(find, refused, "Settings: none")
            assert done["state_type"] == "COMPLETED", done["state"]["message"]
            assert logged(find, done, f"Settings: {tmp_path}/tasklake.toml") and logged(find, done, f"Lake: {LAKE}")
            assert logged(find, done, "Finished in state")
    assert [each["message"] for each in logged(find, done, "") if each["level"] >= logging.WARNING] == []
    # 10 million tokens in at $0.30 a million.
    assert ("$3.00" in receiver.messages[0]["message"], receiver.take_titles()) == (True, ["tasklake budget: All"])
    assert ("Fix it" in Path("page.html").read_text(), Path("cost.xlsx").exists()) == (True, True)

    spend, status = (
        succeed("tasklake", "report", name, "--lake", LAKE, "--format=json").json
        for name in ("spend-per-subtask", "status-over-time")
    )
    assert [row["own_tokens"] for row in spend if row["depth"]] == [5_000_000] * 2
    assert [row["task_count"] for row in status if row["status"] == "WORKING"][-1] == sum(
        task.status == "WORKING" for world in worlds for task in world.tasks.values()
    )
    from_python = f"import tasklake; print(tasklake.open({LAKE!r}).report('cost')['cost_usd'].sum())"
    assert float(succeed(installed / "python", "-c", from_python).out) == 3
    assert {row["project"] for row in report(LAKE, "cost", by="project")} == {"search", "support"}
