"""What the demo's lake shows, and `tasklake emulate`."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import tasklake
from tasklake.cli.trying import next_commands
from tasklake.demo import BILL_FILE, RUNAWAY_ROOT, RUNAWAY_TASK, SETTINGS_FILE
from tasklake.emulator.server import live_emulator
from tasklake.export.steps import EMULATED_PROJECT, is_emulated
from tasklake.reports.options import parse_options
from tasklake.settings import settings_of
from tasklake.terms.stated import named_terms

PARENT = f"projects/{EMULATED_PROJECT}/locations/us-central1"


def test_each_team_uses_several_models_and_the_runaway_fills_its_day(demo_lake):
    lake = tasklake.open(demo_lake)
    assert lake.report("cost", by=["label:team", "model"]).groupby("label_team").size().min() >= 3
    day = lake.report("cost", by="root", since="2026-11-30", until="2026-12-01")
    assert day["root_key"][0].endswith(RUNAWAY_ROOT)
    assert [round(usd, 2) for usd in (day["cost_usd"][0], day["cost_usd"].sum())] == [59.40, 61.54]
    assert lake.report("tools", root=RUNAWAY_TASK).set_index("tool_name")["error_rate"]["fetch_page"] > 0.9


def test_a_relabelled_tree_of_the_closed_month_is_an_adjustment(demo_lake):
    rows = tasklake.open(demo_lake).report("statement", month="2026-11", by="label:team")
    moved = rows[rows["line"] == "adjustment"].set_index("label_team")["cost_usd"]
    assert moved["growth"] == -moved["search"] > 1


def test_the_demos_settings_give_a_close_budget_and_each_kind_of_alert(cli, demo_lake, monkeypatch):
    monkeypatch.setenv("TASKLAKE_CONFIG", str(demo_lake / SETTINGS_FILE))
    alerts = cli("alerts", "--format=json").json
    kinds = {"budget", "budget_forecast", "runaway", "spike", "task_budget", "waiting", "unpriced"}
    assert {alert["rule"] for alert in alerts} == kinds
    assert any('"year-end" has reached 90%' in alert["message"] for alert in alerts)
    assert tasklake.open().report("task-limits")["is_close"].sum() == 1


def test_the_demo_prices_and_dates_alike_whatever_the_users_settings():
    usual = parse_options(month="2026-10")
    Path("tasklake.toml").write_text('discount = "50%"\ntz = "Asia/Tokyo"\nprices = "a.csv"\ndefault_model = "b"')
    options = parse_options(month="2026-10")
    assert options.parameters() == usual.parameters()
    assert named_terms(options.reading.terms) == named_terms(options.what_if) == {}


def test_the_commands_to_try_next_run_as_printed(cli, demo_lake):
    shutil.copytree(demo_lake, "my demo")
    commands = [shlex.split(line) for line in next_commands("my demo")]
    assert len(commands) == 5
    assert any(f"my demo/{BILL_FILE}" in words for words in commands)
    for words in commands:
        start = max(number for number, word in enumerate(words) if Path(word).name == "tasklake")
        assert cli(*words[start + 1 :]).status == 0, words


def test_emulate_prints_a_command_that_works_and_ends_on_ctrl_c(cli):
    Path("tasklake.toml").write_text('outputs = [{ report = "cost", path = "finance.csv" }]')
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "tasklake", "emulate"], **pipes) as server:
        try:
            command = server.stdout.readline()
            no_key = os.environ | {"GOOGLE_APPLICATION_CREDENTIALS": "missing.json"}
            exported = subprocess.run(command, shell=True, env=no_key, timeout=300, **pipes)
        finally:
            server.send_signal(signal.SIGINT)
        said = server.communicate(timeout=60)[1]
    assert (exported.returncode, server.returncode) == (0, 0), exported.stderr + said
    assert ("--endpoint http://127.0.0.1:" in command, "Traceback" in said) == (True, False)
    assert (Path("data/emulated/SIMULATED.txt").exists(), Path("finance.csv").exists()) == (True, False)
    assert "simulated" in cli("report", "cost", "--month=last", "--lake=data/emulated").err
    assert cli("status", "--max-age=1h", "--lake=data/emulated").status == 0


def test_the_emulated_project_goes_on_and_its_runaway_raises_an_alert(cli):
    now = datetime(2027, 3, 1, 12, tzinfo=UTC)
    with live_emulator(EMULATED_PROJECT, 0, lambda: now) as emulator:
        seen = []
        for _ in range(2):
            assert cli("export", PARENT, "--endpoint", emulator.url, "--events", "--max-rpm=0").status == 0
            rules = [alert["rule"] for alert in cli("alerts", "--format=json").json]
            seen.append((len(tasklake.open().table("tasks")), rules.count("runaway")))
            assert len(emulator.apis[0].world.tasks) == seen[-1][0]
            now += timedelta(minutes=8)
    assert (seen[0][1], seen[1][1], seen[1][0] - seen[0][0] >= 20) == (0, 1, True)


def test_emulated_tasks_never_reach_a_lake_of_real_ones(cli, project):
    project.export()
    for command in (["emulate"], ["export", PARENT, "--endpoint", project.emulator.url]):
        refused = cli(*command, "--lake", project.lake)
        assert (refused.status, "holds real tasks" in refused.err) == (1, True)
    assert len(project.sql("from export_runs")) == 1


@pytest.mark.parametrize("endpoint", [None, "https://proxy.example.com"])
def test_a_real_project_of_the_same_name_is_not_simulated(endpoint):
    assert not is_emulated("lake", settings_of(parents=(PARENT,), endpoint=endpoint).fetching)


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("emulate", "--port", taken.getsockname()[1])
    assert (result.status, "another --port" in result.err, Path("data").exists()) == (1, True, False)
