"""Finding the settings, checking them whole, and what a plain export does with them."""

import re
import shutil
from pathlib import Path

import pytest

import tasklake
from support.project import REPOSITORY
from support.receiver import receiving
from tasklake.cli import tasklake as command_line
from tasklake.emulator.server import error_reply
from tasklake.settings import load_settings, settings_file

PARENT = "projects/p/locations/us"
BUDGET = '[[budgets]]\nname = "All"\nmonthly_usd = 2\n'


def go_to(folder, monkeypatch):
    Path(folder).mkdir(parents=True)
    monkeypatch.chdir(folder)


def test_flag_wins_over_variable_and_variable_over_file(monkeypatch):
    Path("tasklake.toml").write_text(
        f'\ufeffparents = "{PARENT}"\r\nMax-RPM = 1\r\nretries = 1\r\ntz = "UTC"\r\nevents = true'
    )
    monkeypatch.setenv("TASKLAKE_MAX_RPM", "2")
    monkeypatch.setenv("TASKLAKE_RETRIES", "2")
    settings = load_settings(retries=3, tz=None).fetching
    assert (settings.parents, settings.max_rpm, settings.retries, settings.events) == ((PARENT,), 2, 3, True)


def test_settings_in_a_folder_above_apply_and_the_lake_is_beside_them(project, cli, tmp_path, monkeypatch):
    project.world.spend(project.world.create(model="gemini-2.5-flash"), 5_000_000)
    project.export(lake="data/lake")
    Path("tasklake.toml").write_text('discount = "50%"')
    go_to("notebooks/old", monkeypatch)
    assert cli("terms", "--apply").status == 0
    # Half of 4.5 million tokens in at $0.30 a million, and half a million out at $2.50.
    assert float(tasklake.open().report("cost")["cost_usd"].sum()) == 1.3
    assert f"Settings: {tmp_path}/tasklake.toml\nLake: {tmp_path}/data/lake\n" in cli("status").out


def test_the_search_ends_at_a_folder_with_its_own_lake_and_before_a_shared_one(tmp_path, monkeypatch):
    Path("tasklake.toml").write_text('discount = "50%"')
    go_to("a/b", monkeypatch)
    assert settings_file() == tmp_path / "tasklake.toml"
    for lake in (Path("data/lake"), Path("../data/lake")):
        lake.mkdir(parents=True)
        assert (load_settings().lake, load_settings().terms.discount) == ("data/lake", None)
        lake.rmdir()
    tmp_path.chmod(0o1777)
    assert settings_file() is None


def test_a_file_that_is_named_does_not_move_the_default_lake(monkeypatch):
    Path("etc").mkdir()
    Path("etc/mine.toml").write_text('prices = "p.csv"')
    monkeypatch.setenv("TASKLAKE_CONFIG", "etc/mine.toml")
    assert (load_settings().lake, load_settings().terms.prices) == ("data/lake", "etc/p.csv")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("max_rmp = 5", "Did you mean 'max_rpm'"),
        ('max_rpm = "fast"', "'max_rpm' in tasklake.toml"),
        ("lake = ", "line 1"),
        ('tz = "Berlin"', "Did you mean Europe/Berlin?"),
        ('parents = ["my-project"]', "not a location"),
        ('interval = "often"', "not a length of time"),
        (f'{BUDGET}discount = "15%"', "move it to the top"),
        ('[[outputs]]\nreport = "cost"\npath = "a.csv"\nevents = true', "move it to the top"),
    ],
)
def test_wrong_setting_is_named_by_a_command_that_does_not_use_it(cli, text, words):
    Path("tasklake.toml").write_text(f"{text}\n")
    result = cli("check")
    assert (result.status, words in result.err) == (2, True), result.err
    with pytest.raises(tasklake.UsageError, match=re.escape(words)):
        tasklake.open("anywhere")


@pytest.mark.parametrize("name", sorted(command_line.commands.keys() - {"demo", "emulate"}))
def test_every_command_refuses_a_zone_below_a_heading(cli, name):
    Path("tasklake.toml").write_text(f'parents = ["{PARENT}"]\nendpoint = "http://127.0.0.1:1"\n[alerts]\ntz = "UTC"')
    needs = {"close": ["2026-11"], "ddl": ["dbt"], "import": ["a.json"], "show": ["a"]}
    result = cli(name, *needs.get(name, []))
    assert (result.status, "move it to the top" in result.err) == (2, True), result.err
    assert cli(name, "--help").status == 0


def test_plain_export_sends_alerts_whatever_became_of_it_and_a_failed_delivery_is_no_failure(project, cli):
    project.world.spend(project.world.create(model="gemini-2.5-flash"), 5_000_000)
    with receiving() as receiver:
        Path("tasklake.toml").write_text(f'notify = ["{receiver.url}"]\n{BUDGET}')
        receiver.status = 500
        result = cli(*project.export_command)
        assert (result.status, "could not be delivered" in result.err) == (0, True)

        receiver.status = 200
        project.emulator.intercept = lambda request: error_reply(403, "No")
        assert cli(*project.export_command).status == 1
        assert "tasklake budget: All" in receiver.take_titles()

        project.record(budgets=({"name": "New", "monthly_usd": 2},))
        wrong_output = '[[outputs]]\nreport = "cots"\npath = "a.csv"'
        Path("tasklake.toml").write_text(f'notify = ["{receiver.url}"]\n{BUDGET.replace("All", "New")}{wrong_output}')
        assert cli(*project.export_command).status == 2
        assert "tasklake budget: New" in receiver.take_titles()


@pytest.mark.parametrize(
    ("lines", "command"),
    [
        ('prices = "p.csv"\n[[outputs]]\nreport = "cost"\npath = "./p.csv"', "outputs"),
        ('outputs = [{report="cost", path="a.csv", prices="p.csv"}, {report="tools", path="p.csv"}]', "outputs"),
        ('prices = "p.csv"\ndashboard = "p.csv"', "status"),
        ("", "report cost --prices p.csv -o link.csv"),
    ],
)
def test_no_result_overwrites_the_price_file(cli, demo_lake, lines, command):
    shutil.copy(REPOSITORY / "data/samples/prices.csv", "p.csv")
    before = Path("p.csv").read_text()
    Path("link.csv").symlink_to("p.csv")
    Path("tasklake.toml").write_text(lines)
    result = cli(*command.split(), "--lake", demo_lake)
    assert (result.status, "is the price file" in result.err, Path("p.csv").read_text()) == (2, True, before)


def test_a_container_that_lasts_one_run_may_not_hold_the_lake(project, cli, monkeypatch):
    monkeypatch.setenv("CLOUD_RUN_JOB", "tasklake")
    result = cli(*project.export_command, "--lake", "/bin/sh/lake")  # On no volume, and it can never be made.
    assert (result.status, "deleted with its container" in result.err, project.emulator.requests) == (2, True, [])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('lake = "$DATA_DIR/lake"', "has a variable"),
        ('prices = "${HOME}/prices.csv"', "has a variable"),
        ('lake = "gs://%BUCKET%/lake"', "has a variable"),
        ('[[outputs]]\nreport = "cost"\npath = "reports\\team.csv"', "a backslash and a letter"),
        ("dashboard = 'pages\\all.html'", "has a backslash"),
        ('lake = "C:\\Users\\me"', '    lake = "C:\\Users\\me"\n\nA backslash starts an escape'),
        ("tz = \u201cUTC\u201d", "    tz = \u201cUTC\u201d\n\nPut text between straight quotes"),
        ("notify = [\u201cslack://hush\u201d]", "    notify = [\u201c...\u201d]"),
        ('notify = [\n"json://a/hush=1" "hush"]', '    "...=..." "..."]'),
        ('exclude = "projects/a"\nexclude = "projects/b"', '"projects/b"\n\nIt repeats an earlier line'),
        ('tz\u00a0= "UTC"', "non-breaking space"),
        ("heartbeat = hush.example/hush", "    heartbeat = ..."),
        ('[alerts]\nheartbeat = "https://hush"', "`heartbeat` stands inside"),
        ('tz = "GMT+9"', "write Etc/GMT-9,"),
        ('tz = "UTC-05:00"', "write Etc/GMT+5,"),
        *((f'tz = "{zone}"', "Give a name such as") for zone in ("Pacific Time", "AEST", "Portland", "UTC+5:30")),
    ],
)
def test_line_as_people_type_it_is_refused_with_its_cause_and_no_secret(cli, line, words):
    Path("tasklake.toml").write_text(line, encoding="utf-8")
    result = cli("status")
    assert (result.status, words in result.err, "hush" in result.err) == (2, True, False), result.err
    assert [path.name for path in Path().iterdir()] == ["tasklake.toml"]


def test_folder_that_really_has_a_dollar_in_its_name_is_taken():
    Path("$team").mkdir()
    assert load_settings(lake="$team/lake").lake == "$team/lake"
