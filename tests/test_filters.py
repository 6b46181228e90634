"""Dates and labels as users type them, and what the notes say of them."""

from datetime import UTC, date, datetime

import pytest

from tasklake.dates import month_range, parse_moment, parse_zone
from tasklake.errors import UsageError

NOW = datetime(2026, 11, 3, 2, 30, 45, tzinfo=UTC)


@pytest.mark.parametrize("text", ["2026-11", "11/2026", "11.2026", "Nov 2026", "november, 2026", "2026 NOV", "202611"])
def test_month_in_any_clear_spelling(text):
    assert month_range(text, NOW.date()) == (date(2026, 11, 1), date(2026, 12, 1))


@pytest.mark.parametrize("text", ["11/26", "Nov", "Ju 2026", "2026-11-10", "13/2026", "2026", "2026/2025", ""])
def test_unclear_month_is_refused(text):
    with pytest.raises(UsageError, match="not a month"):
        month_range(text, NOW.date())


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        # In New York it is still 2 November, and the clocks went back on the 1st.
        ("today", "2026-11-02 05:00"),
        ("Yesterday", "2026-11-01 04:00"),
        ("7d", "2026-10-27 02:30"),
        ("12 hours ago", "2026-11-02 14:30"),
        ("2026-11-10 12:00 UTC", "2026-11-10 12:00"),
        ("2026-11-10 utc", "2026-11-10 00:00"),
        ("2026-11-10T12:00+01:00", "2026-11-10 11:00"),
        ("2026/11/10 12:00", "2026-11-10 17:00"),
        ("10 Nov 2026", "2026-11-10 05:00"),
        ("November 10, 2026 12:00", "2026-11-10 17:00"),
    ],
)
def test_moment_in_any_clear_spelling(text, moment):
    assert parse_moment(text, parse_zone("America/New_York"), "--since", NOW) == datetime.fromisoformat(f"{moment}Z")


@pytest.mark.parametrize(("text", "near"), [("America/New York", "America/New_York"), ("berlin", "Europe/Berlin")])
def test_unknown_zone_gets_the_nearest_name(text, near):
    with pytest.raises(UsageError, match=f"Did you mean {near}"):
        parse_zone(text)


def test_report_says_its_dates_and_points_to_month_where_the_last_day_is_left_out(cli, demo_lake):
    short = cli("report", "cost", "--since=2026-11-01", "--until=2026-11-30", "--lake", demo_lake).err
    assert "Total for 2026-11-01 through 2026-11-29 (UTC)" in short
    assert "use --month 2026-11" in short
    whole = cli("report", "task-limits", "--month=11/2026", "--tz=Asia/Tokyo", "--lake", demo_lake).err
    assert "Dates: November 2026 (Asia/Tokyo)." in whole
    assert "--month" not in whole


def test_misspelt_label_or_agent_gets_the_nearest_one(cli, demo_lake):
    flags = ("--label=team=serach", "--label=env=zzz", "--by=label:Team", "--agent=codr")
    notes = cli("report", "cost", *flags, "--lake", demo_lake, "--explain").err
    for words in ("mean team=search?", "Tasks have env=prod, env=staging.", "mean team?", "mean coder?"):
        assert words in notes


def test_backlog_is_noted_only_where_it_is_counted(project, cli):
    world = project.world
    for name, tokens in (("ended_in_december", 1), ("alive_in_january", 20)):
        world.spend(world.create(name, "WORKING"), tokens)
    world.set_status(world.tasks["ended_in_december"], "COMPLETED")
    world.advance(days=70)
    world.spend(world.create("made_in_february", "WORKING"), 300)
    project.export()
    january, february = (cli("report", "cost", f"--month=2027-0{n}", "--lake", project.lake).err for n in (1, 2))
    assert ("may be older" in january, "20 tokens, dated later" in january) == (False, True)
    assert "Backlog: 20 tokens" in february
