"""Alerts from an export to a webhook. The rules' own cases are in tests/sql."""

import json
import logging
import re
import shlex
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest
import requests

from support.project import Project, every_byte, record
from support.receiver import SECRET, MailServer, receiving
from tasklake.delivery.alerts import Delivery, send_new_alerts
from tasklake.delivery.channels import Message, channels_of, dispatch, inert
from tasklake.demo import EXPORT_TIMES
from tasklake.emulator.server import Emulator, error_reply
from tasklake.emulator.world import World
from tasklake.errors import UsageError
from tasklake.graph.models import GRAPH
from tasklake.lake.upgrade import open_in_turn
from tasklake.lake.writer import open_writer
from tasklake.reports.notes.alerts import Alert, Messages
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.settings import checked_settings, load_settings, notify_urls
from tasklake.storage import open_storage

# Every token costs the same, so that 1,000 are a dollar however they are estimated.
PRICES = "model,effective_from,input,cached_input,output\nflat,2026-01-01,1000,1000,1000\n"
TITLE = "<!channel> @everyone <at>Bob</at> <b>[pay](https://x.test)</b>\x1b[2J"
BUDGET = '[[budgets]]\nname = "Search"\nlabel = "team=search"\nmonthly_usd = 100\n'
ROOT = "projects/simulated-project/locations/us-central1/tasks/top"
TITLES = ["tasklake budget: Search", f"tasklake runaway: {ROOT}"]


def configure(*urls, rest=BUDGET):
    Path("prices.csv").write_text(PRICES)
    Path("tasklake.toml").write_text(f'lake = "lake"\nprices = "prices.csv"\nnotify = {json.dumps(urls)}\n{rest}')


def configured_terms():
    settings = load_settings()
    return {name: getattr(settings.terms, name) for name in ("prices", "budgets", "alerts")}


def configure_lake(*urls, rest=BUDGET):
    configure(*urls, rest=rest)
    record("lake", **configured_terms())


@pytest.fixture(scope="module")
def burnt_lake(tmp_path_factory):
    """With no events: $5 of backlog, and then $90 within an hour, $80 of it in a subtask."""
    world = World(now=datetime(2026, 12, 2, tzinfo=UTC))
    with Emulator(world) as emulator:
        project = Project(world, emulator, tmp_path_factory.mktemp("burnt"))
        top = world.create("top", "WORKING", model="flat", labels={"team": "search"})
        world.spend(top, 5_000)
        project.export()
        world.advance(hours=1)
        world.spend(top, 10_000)
        world.spend(world.create("loop", "WORKING", parent=top, model="flat", title=TITLE), 80_000)
        project.export()
    return project.lake


@pytest.fixture
def lake(burnt_lake):
    return Path(shutil.copytree(burnt_lake, "lake"))


def send_as_a_flow(settings):
    return send_new_alerts(settings.lake, settings.reading, notify_urls(settings), {}, is_flow=True)


def test_alerts_name_the_cause_and_a_command_that_gives_the_same_amount(cli, lake):
    configure_lake()
    Path("dear rates.csv").write_text(PRICES.replace("1000", "2000"))
    result = cli("alerts", "--format", "json", "--prices", "dear rates.csv")
    budget, runaway = result.json
    assert list(budget) == ["rule", "subject", "amount_usd", "message", "cost_basis"]
    assert [(row["rule"], row["subject"], row["amount_usd"]) for row in result.json] == [
        ("budget", "Search", 190),
        ("runaway", ROOT, 180),
    ]
    assert "reached 100%" in budget["message"] and "spent most, $160.00" in runaway["message"]
    assert "estimated" in runaway["message"] and "--events" in result.err and len(result.err.splitlines()) <= 5
    assert "$190.00" in cli(*shlex.split(re.search("`tasklake (.*)`", budget["message"])[1])).out
    assert "\x1b" not in cli("alerts").out


def test_a_budget_whose_spend_is_all_estimated_says_so(cli, lake):
    configure_lake()
    result = cli("report", "monthly-budgets", "--format", "json")
    assert [(row["name"], row["spent_usd"], row["share"]) for row in result.json] == [("Search", 95, 0.95)]
    assert 'The spend of "Search" is all estimated, and leaves out cached input.' in result.err


def test_a_command_repeats_each_pricing_flag_that_differs_from_the_lakes_terms(lake):
    record(lake, output_share=0.2, discount="5%")
    options = parse_options(
        discount="15%", default_model=["a=x", "y"], regional_premium=False, output_share=0.2, tz="Asia/Tokyo"
    )
    with open_reader(open_storage(lake), options) as reader:
        messages = Messages(reader)
    text, *flags = messages.of(Alert("waiting", "t", waited_seconds=7200)).removesuffix("`.").split(" --")
    assert text == "The task t has been waiting for input for 2.0 hours. Run `tasklake show t"
    # No --tz, as an alert's days and months are the lake's.
    assert sorted(flags) == ["default-model a=x", "default-model y", "discount 15%", "no-regional-premium"]


def test_a_message_says_how_well_its_amount_is_known(burnt_lake):
    noon = datetime(2026, 12, 5, 12, tzinfo=UTC)
    alert = Alert(
        "runaway",
        "tasks/top",
        Decimal(63),
        title="Audit",
        top_key="tasks/loop",
        top_usd=Decimal(30),
        limit_usd=Decimal(50),
        dearest_until=noon,
        estimated_usd=Decimal(3),
        unpriced_tokens=1010,
        previous_export_at=noon.replace(day=1),
    )
    with open_reader(open_storage(burnt_lake), parse_options()) as reader:
        messages = Messages(reader)
    assert messages.of(alert) == (
        'The tree of top "Audit" spent $63.00 in the 24 hours to 2026-12-05 12:00 UTC, and $50.00 counts as a runaway. '
        "The task loop spent most, $30.00. The total includes $3.00 of estimated cost, which leaves out cached "
        "input. 1,010 unpriced tokens come on top. "
        "The export before was at 2026-12-01 12:00 UTC, so it may be spread over a longer time. "
        "Run `tasklake show loop`."
    )


def test_each_address_gets_each_alert_once_and_the_record_survives_a_lost_manifest(cli, lake, hook, caplog):
    caplog.set_level(logging.DEBUG)
    with receiving(MailServer) as mail:
        mail.refused = {"bad@example.com", "cc@example.com"}
        to = "&to=bad@example.com,good@example.com&cc=cc@example.com"
        configure_lake(mail.url + to, f"Search = {hook.url}", rest=f"{BUDGET}{BUDGET.replace('Search', 'Other')}")
        titles = ["tasklake budget: Other", *TITLES]
        failed = cli("alerts", "--send")
        assert (
            failed.status == 1 and "3 alerts could not be delivered to URL 1 of `notify` (E-Mail), recip" in failed.err
        )
        assert (mail.subjects, hook.take_titles()) == ({"good@example.com": titles}, TITLES[:1])
        (lake / "manifest.json").unlink()
        assert cli("rebuild").status == 0
        mail.refused = set()
        assert cli("alerts", "--send").status == 0
        assert "nothing is new" in cli("alerts", "--send").err
        assert list(mail.subjects.values()) == [titles] * 3 and hook.messages == []
    assert SECRET not in failed.out + failed.err + caplog.text + every_byte(lake).decode(errors="replace")
    assert not re.search(rb"Search|everyone|127\.0|example", every_byte(lake / "log/alerts"))


def test_a_slow_answer_is_waited_for_and_holds_up_no_later_message(hook, monkeypatch):
    monkeypatch.setattr("apprise.URLBase.socket_read_timeout", 0.01)
    monkeypatch.setattr("tasklake.delivery.channels.PATIENCE_SECONDS", 0.2)
    configure(hook.url)
    last_has_come, seen_by_first = threading.Event(), []
    hook.on_message = lambda message: (
        seen_by_first.append(last_has_come.wait(20)) if message["title"] == "A" else last_has_come.set()
    )
    (channel,) = channels_of(notify_urls(load_settings()), load_settings().terms.budgets)
    dispatch(messages := [Message(channel, title, "text") for title in "AB"])
    assert ([each.is_sent for each in messages], seen_by_first) == ([True, True], [True])
    assert sorted(hook.take_titles()) == ["A", "B"]


def test_a_receiver_that_was_down_gets_what_has_stopped_holding_but_no_erased_title(cli, project, hook):
    configure(hook.url, rest=f'{BUDGET}[alerts]\noff = ["budget_forecast"]')
    world, settings = project.world, load_settings(lake=str(project.lake))
    task = world.create("top", "WORKING", model="flat", title="Ask Ada", labels={"team": "search"})
    project.export(**configured_terms())
    world.advance(hours=1)
    world.spend(task, 60_000)
    project.export(**configured_terms())
    hook.status = 503
    assert "2 alerts could not be delivered" in send_as_a_flow(settings).errors[0]
    hook.status = 200
    for _ in range(2):
        world.advance(days=14)
        project.export(**configured_terms())
    assert cli("erase", "top", "--lake", project.lake, "--yes").status == 0
    assert send_as_a_flow(settings) == Delivery(message_count=2)
    budget, runaway = (message["message"] for message in hook.messages)
    assert "may no longer hold" in budget and '"Search" has reached 50%' in budget and "--label team=search" in budget
    assert "The tree of top spent $60.00" in runaway and b"Ada" not in every_byte(project.lake)


def test_a_budget_that_a_wrong_rate_overspent_is_sent_again_when_it_really_is(project, hook):
    configure(hook.url, rest=f'{BUDGET}thresholds = [100]\n[alerts]\noff = ["budget_forecast", "runaway"]')
    settings = load_settings(lake=str(project.lake))
    task = project.world.create("top", "WORKING", model="flat", labels={"team": "search"})
    for tokens, rate, titles in ((12_000, "10000", TITLES[:1]), (90_000, "1000", TITLES[:1]), (1_000, "1000", [])):
        Path("prices.csv").write_text(PRICES.replace("1000", rate))
        project.world.advance(hours=1)
        project.world.spend(task, tokens)
        project.export(**configured_terms())
        send_new_alerts(settings.lake, settings.reading, notify_urls(settings), {}, is_flow=False)
        assert hook.take_titles() == titles


def test_a_refused_first_export_is_one_message_and_a_later_failure_counts_from_its_second(cli, project, hook):
    configure(hook.url, rest="retries = 0")
    project.world.create("top")
    for status, message_count in ((403, 1), (403, 0), (200, 0), (503, 0), (503, 1)):
        project.emulator.intercept = lambda _, status=status: None if status == 200 else error_reply(status, "No")
        assert cli(*project.export_command).status == (status != 200)
        assert [f"HTTP {status}: No" in each["message"] for each in hook.messages] == [True] * message_count
        assert hook.take_titles() == [f"tasklake export_failed: {project.world.parent}"] * message_count
    assert cli("check", "--lake", project.lake).status == 0


def test_an_id_or_address_can_be_copied_from_a_message_and_a_mention_calls_nobody():
    assert inert(kept := "claude-nova-9@20261101, lake@p.iam.gserviceaccount.com") == kept
    assert "@" not in inert("@bob (@bob) hi@everyone x@HERE <@123>")


def test_names_of_budgets_may_stand_before_urls_in_the_variable_too(monkeypatch):
    monkeypatch.setenv("TASKLAKE_NOTIFY", "Web, EU=json://a/?x=1,2 json://b,Year end = json://c/?to=a@b.c")
    assert notify_urls(load_settings()) == ["Web, EU=json://a/?x=1,2", "json://b", "Year end = json://c/?to=a@b.c"]


@pytest.mark.parametrize(
    ("first", "name"), [("json://a/all", "R&D"), ("json://a/all", "R&E"), ("json://a/?x=1&y=2", "R&D")]
)
def test_a_budgets_url_is_never_taken_as_part_of_the_url_before_it(monkeypatch, first, name):
    configure(rest=BUDGET.replace("Search", "R&D"))
    monkeypatch.setenv("TASKLAKE_NOTIFY", f"{first},{name}=json://b/team")
    assert notify_urls(load_settings()) == [first, f"{name}=json://b/team"]


def test_a_flow_gets_each_alert_once_from_any_folder_and_uses_none_up(lake, hook, monkeypatch):
    configure_lake()
    assert [row["rule"] for row in send_as_a_flow(load_settings()).alerts] == ["budget", "runaway"]
    configure(hook.url)
    parameters = {"lake": str(lake.absolute()), "notify_file": load_settings().notify_file}
    assert SECRET not in json.dumps(parameters)
    monkeypatch.chdir(lake)
    assert send_as_a_flow(load_settings(**parameters)) == Delivery(message_count=2)
    assert hook.take_titles() == TITLES
    assert send_as_a_flow(load_settings(lake="none")) == Delivery() and not Path("none").exists()


def test_two_senders_at_once_send_once_and_a_busy_lake_loses_nothing(lake, hook, monkeypatch):
    configure_lake(hook.url)
    with open_writer(open_storage(lake)):
        assert "Another writer has locked the lake" in send_as_a_flow(load_settings()).errors[0]
    assert hook.messages == []
    # Neither takes the lock until both have found the alerts unsent.
    both, in_turn = threading.Barrier(2, timeout=60), open_in_turn
    monkeypatch.setattr(
        "tasklake.delivery.alerts.open_in_turn", lambda storage, **kind: (both.wait(), in_turn(storage, **kind))[1]
    )
    monkeypatch.setattr("tasklake.lake.upgrade.LOCK_WAIT_SECONDS", 60)
    with ThreadPoolExecutor(2) as pool:
        deliveries = list(pool.map(send_as_a_flow, [load_settings()] * 2))
    assert sorted((len(each.alerts), each.errors) for each in deliveries) == [(0, []), (2, [])]
    assert hook.take_titles() == TITLES


def test_hundreds_of_stuck_tasks_are_a_few_messages(cli, project, hook):
    configure(hook.url, rest="")
    project.create_many(200, status="REQUIRES_ACTION")
    project.world.advance(days=2)
    project.export()
    settings = load_settings(lake=str(project.lake))
    assert len(send_as_a_flow(settings).alerts) == 200
    assert hook.take_titles()[10:] == ["tasklake waiting: 190 more"]
    assert send_as_a_flow(settings) == Delivery()


def test_a_title_stays_text_in_what_apprise_posts_for_each_service(cli, lake, hook, monkeypatch):
    monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_url", hook.address)
    monkeypatch.setattr("apprise.plugins.discord.NotifyDiscord.notify_url", hook.address)
    send = requests.Session.send

    def send_to_hook_only(session, request, **options):
        """Teams is always HTTPS, which the receiver is not. Should Apprise rename the above, nothing is sent."""
        request.url = request.url.replace("https://127.0.0.1:", "http://127.0.0.1:")
        assert request.url.startswith(f"{hook.address}/")
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", send_to_hook_only)
    discord = f"discord://1111111111/{'t' * 40}"
    services = [
        "slack://T1/B1/x1",
        discord,
        f"{discord}?format=markdown",
        f"workflow://127.0.0.1:{hook.server_port}/a/b",
    ]
    configure_lake(*services, f"{hook.url}?format=html", rest="")
    assert cli("alerts", "--send").status == 0
    posts = [json.dumps(message, ensure_ascii=False) for message in hook.messages]
    assert len(posts) == 5 and all("everyone" in post and "channel" in post for post in posts)
    assert [post for post in posts if re.search(r"<!|@everyone|<at>|<b>|mention|\]\(|://x|u001b", post)] == []


def test_the_trial_message_needs_no_lake_and_the_variable_wins(cli, hook, monkeypatch):
    configure("nonsense")
    monkeypatch.setenv("TASKLAKE_NOTIFY", f"{hook.url}?:a=1,2, {hook.url}/b")
    assert notify_urls(load_settings()) == [f"{hook.url}?:a=1,2", f"{hook.url}/b"]
    assert (cli("alerts", "--test").status, hook.take_titles()) == (0, ["tasklake test"] * 2)
    hook.status = 404
    assert cli("alerts", "--test").status == 1


def test_the_demos_runaway_is_caught_at_the_first_export_that_shows_it_and_no_other_day_is_raised(demo_lake):
    found = {}
    with open_reader(open_storage(demo_lake), parse_options()) as reader:
        times = {"export_runs": "finished_at", "spend_entries": "spent_at", "task_costs": "spent_at"}
        for exported_at in EXPORT_TIMES:
            for name, column in times.items():
                whole = reader.database.stored(reader.manifest, GRAPH[name])
                reader.runner.supply(name, f"from ({whole}) where {column} <= '{exported_at}'::timestamptz")
            rows = reader.records("runaway_alerts") + reader.records("spike_alerts")
            found[exported_at.day] = [row["subject"].rpartition("/")[2] for row in rows]
    # The last export is the first to show the runaway's final hours.
    assert found == {27: [], 29: [], 30: ["3821e74bb7", "2026-11-30"], 4: ["3821e74bb7", "2026-11-30"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'notify = ["json://127.0.0.1:1/", "nope://{SECRET}"]', "URL 2 of `notify`"),
        (f'notify = ["search=json://127.0.0.1:1/{SECRET}"]\n{BUDGET}', "no budget has. Did you mean 'Search'?"),
        (f'notify = "{SECRET}"', "URL 1 of `notify`"),
        (f'notify = [["json://127.0.0.1:1/{SECRET}"]]', "a list of URLs"),
        (f'{BUDGET}notify = ["json://127.0.0.1:1/{SECRET}"]', "above every [table]"),
        (f'[alerts]\nNotify = ["json://127.0.0.1:1/{SECRET}"]', "above every [table]"),
        ("[alerts]\nrunaway = 50", "Did you mean 'runaway_usd'"),
        ('[alerts]\ntz = "UTC"', "top of the file"),
        ('[alerts]\noff = ["spikes"]', "Did you mean 'spike'"),
        ("[alerts]\nthresholds = [0.5, 0.9]", "percentages"),
        ('[alerts]\nmax_wait = "soon"', "not a length of time"),
        *((f"[alerts]\nrunaway_usd = {bad}", "runaway_usd") for bad in ("0", "-5", "nan", "inf", "true", '"1.000"')),
        (BUDGET * 2, "Rename one"),
        (BUDGET.replace("team=search", "search"), "KEY=VALUE"),
        (BUDGET.replace("label", "lable"), "Did you mean 'label'"),
        (BUDGET.replace("team=search", ""), "empty"),
        ('[[budgets]]\nname = "Search"', "no monthly_usd"),
    ],
)
def test_bad_settings_are_refused_by_name_without_the_url(text, cause):
    Path("tasklake.toml").write_text(text)
    with pytest.raises(UsageError, match=re.escape(cause)) as refusal:
        channels_of(notify_urls(settings := checked_settings()), settings.terms.budgets)
    assert SECRET not in str(refusal.value)


def test_max_age_under_alerts_is_refused_with_its_place(cli):
    Path("tasklake.toml").write_text('[alerts]\nmax_age = "1s"')
    result = cli("status")
    assert (result.status, "'max_age'" in result.err, "top of the file" in result.err) == (2, True, True)
