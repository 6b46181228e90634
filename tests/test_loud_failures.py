"""An export that goes wrong says so: in an alert, in its exit status, and by sending no heartbeat."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from support.months import PRO
from support.project import every_byte
from support.receiver import SECRET
from tasklake.lake.writer import open_writer
from tasklake.storage import open_storage

PRICES = "model,effective_from,input,cached_input,output\ngemini-2.5-pro,2026-01-01,1000,1000,1000\n"


def configure(hook, rest=""):
    text = f'notify = ["{hook.url}"]\nheartbeat = "{hook.address}/{SECRET}?a=b"\n{rest}'
    Path("tasklake.toml").write_text(text, encoding="utf-8")


def test_bad_price_file_stops_only_what_needs_a_price_and_is_raised_once_each_time_it_breaks(project, cli, hook):
    project.world.spend(project.world.create("a", "REQUIRES_ACTION", model=PRO), 9000)
    project.world.advance(days=2)
    outputs = '[[outputs]]\nreport = "cost"\npath = "cost.csv"'
    configure(hook, f'prices = "prices.csv"\n[[budgets]]\nname = "All"\nmonthly_usd = 0.01\n{outputs}')
    Path("prices.csv").write_text(PRICES.replace(",1000\n", ",dear\n"))
    result, fault = cli(*project.export_command), "tasklake export_failed: the terms"
    assert (result.status, result.err.count("line 2"), "line 2" in hook.messages[1]["message"]) == (1, 1, True)
    assert "$" not in hook.messages[0]["message"]
    assert hook.take_titles() == [f"tasklake waiting: {project.world.parent}/tasks/a", fault]
    listed = cli("alerts", "--send", "--format=json", "--lake", project.lake)
    assert (listed.status, [row["rule"] for row in listed.json], hook.messages) == (1, ["waiting"], [])
    assert ("line 2" in listed.err, hook.fetched_paths) == (True, [])
    Path("prices.csv").write_text(PRICES)
    assert (cli(*project.export_command).status, hook.take_titles()) == (0, ["tasklake budget: All"])
    Path("prices.csv").unlink()
    assert (cli(*project.export_command).status, hook.take_titles()) == (1, [fault])


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("evnets = true", "Did you mean 'events'?"),
        ('exclude = "lab"', "not a pattern"),
        ('filter = "nonsense"', "rejected the filter"),
    ],
)
def test_wrong_settings_raise_an_alert_with_no_lake(project, cli, hook, mistake, words):
    configure(hook, mistake)
    assert cli(*project.export_command).status == 2
    (message,) = hook.messages
    assert ("export_failed" in message["title"], words in message["message"], hook.fetched_paths) == (True, True, [])


@pytest.mark.parametrize(
    ("mistake", "words"),
    [('tz = "Mars"', "not a known time zone"), ('[[budgets]]\nname = "All"', "has no monthly_usd")],
)
def test_wrong_value_of_a_term_raises_an_alert_and_the_tasks_are_saved(project, cli, hook, mistake, words):
    project.create_many(1)
    configure(hook, mistake)
    assert cli(*project.export_command).status == 1
    (message,) = hook.messages
    assert (message["title"], words in message["message"]) == ("tasklake export_failed: the terms", True)
    Path("tasklake.toml").unlink()
    assert (len(project.sql("from tasks")), hook.fetched_paths) == (1, [])


def test_file_that_is_not_toml_raises_an_alert_at_each_usable_url_of_the_variable(project, cli, hook, monkeypatch):
    Path("tasklake.toml").write_text("tz = UTC")
    monkeypatch.setenv("TASKLAKE_NOTIFY", f"nonsense://x {hook.url} Team={hook.url}/team")
    assert (cli(*project.export_command, "--dry-run").status, hook.messages) == (2, [])
    assert (cli(*project.export_command).status, hook.take_titles()) == (2, ["tasklake export_failed: the settings"])


def test_lake_that_stays_busy_or_cannot_be_reached_raises_an_alert(project, cli, hook):
    configure(hook)
    with open_writer(open_storage(project.lake)):
        assert (cli(*project.export_command).status, "Another writer" in hook.messages[0]["message"]) == (1, True)
    Path("file").touch()
    assert cli(*project.export_command, "--lake=file/lake").status == 1
    assert (["export_failed" in title for title in hook.take_titles()], hook.fetched_paths) == ([True, True], [])


def test_heartbeat_follows_only_a_wholly_successful_export_and_stays_secret(project, cli, hook, monkeypatch, caplog):
    monkeypatch.setattr("tasklake.delivery.channels.WAIT_SECONDS", 0)
    caplog.set_level(0, "httpx")
    project.create_many(1)
    configure(hook, 'dashboard = "pages/page.html"')
    Path("pages").touch()
    results = [cli(*project.export_command)]
    assert (results[0].status, hook.take_titles(), hook.fetched_paths) == (
        1,
        ["tasklake export_failed: the outputs"],
        [],
    )
    configure(hook)
    results += [cli(*project.export_command, "--dry-run"), cli(*project.export_command)]
    assert hook.fetched_paths == [f"/{SECRET}?a=b"]
    hook.status = 500
    results.append(cli(*project.export_command))
    assert (results[-1].status, "`heartbeat` could not be fetched (HTTP 500)" in results[-1].err) == (0, True)
    monkeypatch.setenv("TASKLAKE_HEARTBEAT", f"hc-ping.com/{SECRET}")
    results.append(cli(*project.export_command))
    assert (results[-1].status, "starts with https://" in results[-1].err) == (2, True)
    assert SECRET.encode() not in every_byte(project.lake) + f"{results}{caplog.text}".encode()


def test_status_goes_by_max_age_in_the_settings(new_project, cli):
    project = new_project(datetime(2020, 1, 1, tzinfo=UTC))
    project.export()
    Path("tasklake.toml").write_text('max_age = "1h"')
    result = cli("status", "--lake", project.lake)
    assert (result.status, "within 1h" in result.err) == (1, True)
    assert cli("status", "--lake", project.lake, "--max-age=999999d").status == 0
