"""Scheduled outputs, and the report cost-entries."""

import csv
import json
import shutil
import zipfile
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tasklake
from support.bucket_store import BUCKET, BucketStore
from support.project import files_in
from tasklake.delivery.file_names import names_of
from tasklake.emulator.world import Usage
from tasklake.reports.catalog import REPORTS
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.storage import open_storage

ENTRIES = 'report = "cost-entries"\nby = ["label:team"]\npath = "out/entries.parquet"'


def declare(*outputs, settings="", file="tasklake.toml"):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(settings + "".join(f"\n[[outputs]]\n{output}\n" for output in outputs))


def test_cost_entries_add_up_to_cost_in_a_grouping_and_under_filters(demo_lake):
    lake, flags = tasklake.open(demo_lake), {"by": ["label:team", "agent"], "month": "2026-11", "tz": "Asia/Tokyo"}

    def sums(name):
        frame = lake.report(name, **flags).fillna({"label_team": ""})
        return (
            frame.groupby(["label_team", "agent"])[["tokens", "cost_usd", "unpriced_tokens"]].sum().round(7).to_dict()
        )

    cost = sums("cost")
    assert sums("cost-entries") == cost and any(cost["unpriced_tokens"].values())


def test_cost_entries_are_sorted_while_few_and_complete_when_too_many_to_sort(project):
    tasks = project.create_many(3, status="WORKING")
    for task in reversed(tasks):
        project.world.call_model(task, Usage(input=10))
    project.export(events=True)
    assert [row["task_key"] for row in project.report("cost-entries")] == list(map(project.world.key, tasks))[::-1]
    with open_reader(open_storage(project.lake), parse_options()) as reader:
        stored = f"'{project.lake}/tables/spend_entries/*.parquet'"
        reader.runner.supply("spend_entries", f"select entries.* from {stored} as entries, range(100_000)")
        rows = reader.report(REPORTS["cost-entries"])
        assert rows.aggregate("count(*), sum(tokens)").fetchall() == [(300_000, 3_000_000)]


def test_entry_has_its_task_and_its_inherited_labels(project):
    root = project.world.create("top", labels={"team": "search", "env": 'a"b'}, title="Top")
    child = project.world.create("low", parent=root, labels={"env": "test"}, model="gemini-2.5-flash", agent="coder")
    project.world.spend(child, 1_000_000)
    project.world.spend(project.world.create("bare"), 7)
    project.export()
    rows = project.report("cost-entries", by=["label:team", "root", "model"])
    bare, low = sorted(rows, key=lambda row: row["task_key"])
    assert list(low)[-3:] == ["labels", "root_title", "label_team"]
    assert json.loads(low["labels"]) == {"env": "test", "team": "search"}
    assert (low["root_key"], low["root_title"], low["label_team"]) == (project.world.key(root), "Top", "search")
    assert (low["agent"], low["basis"], low["cost_usd"]) == ("coder", "estimated", Decimal("0.52"))
    assert f"projects/{low['project']}/locations/{low['location']}" == project.world.parent
    assert (bare["labels"], bare["label_team"], bare["cost_usd"], bare["unpriced_tokens"]) == ("{}", None, None, 7)


def test_output_is_what_the_report_prints_and_its_notes_are_told(cli, demo_lake, monkeypatch):
    output = (
        'report = "Cost"\nby = "agent"\nsince = 2026-11-02\nlabel = { team = "search" }\nlimit = 2\npath = "a/b/c.csv"'
    )
    declare(output, ENTRIES, settings='tz = "Asia/Tokyo"', file="etc/tasklake.toml")
    monkeypatch.setenv("TASKLAKE_CONFIG", "etc/tasklake.toml")
    result = cli("outputs", "--lake", demo_lake)
    flags = ["--by=agent", "--since=2026-11-02", "--label=team=search", "--limit=2", "--format=csv"]
    assert Path("etc/a/b/c.csv").read_text() == cli("report", "cost", "--lake", demo_lake, *flags).out
    assert (result.status, result.out) == (0, "")
    assert "etc/out/entries.parquet: Unpriced" in result.err
    teams = Counter(team for (team,) in duckdb.sql("select label_team from 'etc/out/entries.parquet'").fetchall())
    assert teams["search"]


def test_month_in_a_path_is_the_outputs_month_and_one_with_no_data_gets_no_file(cli, demo_lake):
    declare(*(f'report = "cost"\nmonth = "{month}"\npath = "out/{{month}}.txt"' for month in ("Oct 2026", "2026-1")))
    result = cli("outputs", "--lake", demo_lake)
    assert (result.status, "2026-01.txt: There is no data" in result.err) == (0, True)
    assert [path.name for path in Path("out").iterdir()] == ["2026-10.txt"]


def test_output_that_fails_is_named_and_harms_nothing(cli, demo_lake):
    Path("old.csv").write_text("as it was")
    Path("folder.csv").mkdir()
    failing = ['root = "nobody"\npath = "old.csv"', 'path = "folder.csv"', 'path = "old.csv/x.csv"']
    declare(*(f'report = "cost"\n{each}' for each in [*failing, 'path = "good.json"']))
    result = cli("outputs", "--lake", demo_lake)
    errors = [line.split()[3] for line in result.err.splitlines() if line.startswith("Error:")]
    assert (result.status, errors) == (1, ["old.csv", "folder.csv", "old.csv/x.csv"])
    assert sorted(files_in(".")) == ["good.json", "old.csv", "tasklake.toml"]
    assert Path("old.csv").read_text() == "as it was"


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ('report = "cots"\npath = "a.csv"', "Did you mean cost?"),
        ('report = "cost"\npath = "a.csv"\nmonht = "last"', "Did you mean 'month'?"),
        ('report = "cost"\noutput = "a.csv"', "Did you mean 'path'?"),
        ('report = "cost"\npath = "a.csv"\nsql_dir = "q"', "move it to the top"),
        ('report = "cost"', "It has no path"),
        ('path = "a.csv"', "It has no report"),
        ('report = "cost"\npath = "a.csv"\nby = ["teem"]', "not a dimension"),
        ('report = "cost"\npath = "a.csv"\nlimit = "ten"', "wrong kind of value"),
        ('report = "task-limits"\npath = "a.csv"\nby = "agent"', "takes no --by"),
        ('report = "cost"\npath = "a.dat"', "does not tell its format"),
        ('report = "cost"\npath = "a"\nformat = "xls"', "not a format"),
        ('report = "cost"\npath = "{month}.csv"', "it has no month"),
        ('report = "cost"\npath = "{day}.csv"', "only {month}"),
        ('report = "cost"\npath = "{label:}.csv"', "{label:KEY}"),
        ('report = "cost"\npath = "{label:a}/{label:b}.csv"', "two labels"),
        ('report = "cost"\npath = "gs://{label:a}/b.csv"', "bucket's name"),
        ('report = "reconcile"\nbill = "b.csv"\nmonth = "last"\npath = "{label:a}/a.csv"', "has no labels"),
        ('report = "dashboard"\npath = "a.csv"', "End its path in .html"),
        ('report = "dashboard"\npath = "a.html"\nlimit = 3', "takes no limit"),
        ('report = "cost"\npath = "s3://a/b.csv"', "not a place for a file"),
        ('report = "cost"\npath = "data/lake/tables/tasks/b.parquet"', "lake's own files"),
        ('report = "cost"\npath = "out/../out/entries.parquet"', "Give each its own"),
    ],
)
def test_mistake_is_refused_before_anything_is_read_or_written(cli, output, words):
    declare(ENTRIES, output)
    result = cli("outputs")
    assert (result.status, words in result.err) == (2, True), result.err
    assert [path.name for path in Path().iterdir()] == ["tasklake.toml"]


def test_export_writes_its_outputs_and_one_that_fails_harms_nothing(cli, project):
    project.world.spend(project.world.create(labels={"team": "search"}), 1234)
    declare('report = "cost"\nroot = "nobody"\npath = "bad.csv"', ENTRIES)
    result = cli(*project.export_command, "--dashboard", "page.html")
    (error,) = (line for line in result.err.splitlines() if line.startswith("Error:"))
    assert (result.status, "bad.csv (cost) was not written" in error) == (1, True)
    assert duckdb.sql("select label_team, tokens from 'out/entries.parquet'").fetchall() == [("search", 1234)]
    assert project.sql("select outcome from export_runs") == [{"outcome": "succeeded"}]
    assert Path("page.html").exists()


@pytest.mark.parametrize("command", ["export", "schedule"])
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('[[outputs]]\nreport = "cots"\npath = "a.csv"', "Did you mean cost?"),
        ('notify = ["nothing://hunter2"]', "URL 1 of `notify`"),
        ("[alerts]\nrunaway_uds = 1", "runaway_usd"),
        ("event_requests = -1", "event_requests"),
    ],
)
def test_mistake_in_the_settings_stops_an_export_before_any_request(cli, project, command, settings, words):
    declare(settings=settings)
    result = cli(command, *project.export_command[1:])
    assert (result.status, words in result.err, "hunter2" in result.err) == (2, True, False), result.err
    assert (project.emulator.requests, project.lake.exists()) == ([], False)


@pytest.mark.parametrize(
    ("settings", "words"),
    [("[alerts]\nrunaway_usd = -1", "runaway_usd"), ('[[budgets]]\nname = "a"\nmonthly_usd = "much"', "monthly_usd")],
)
def test_wrong_term_stops_a_schedule_at_once_and_fails_an_export_that_saves_its_tasks(cli, project, settings, words):
    project.world.create("saved")
    declare(settings=settings)
    result = cli("schedule", *project.export_command[1:])
    assert (result.status, words in result.err) == (2, True), result.err
    assert (project.emulator.requests, project.lake.exists()) == ([], False)
    result = cli(*project.export_command)
    assert (result.status, words in result.err) == (1, True), result.err
    Path("tasklake.toml").unlink()
    assert list(project.by_id("tasks", "status")) == ["saved"]


def test_limit_on_event_requests_needs_events(cli, project):
    result = cli(*project.export_command, "--event-requests=5")
    assert (result.status, "Add --events" in result.err, project.emulator.requests) == (2, True, [])


def test_outputs_go_by_a_flows_own_budgets(project):
    project.world.create()
    declare(settings='[[budgets]]\nname = "Of the file"\nmonthly_usd = 1')
    output, budget = {"report": "monthly-budgets", "path": "a.csv"}, {"name": "Of the flow", "monthly_usd": 5}
    project.export(budgets=(budget,))
    project.export(budgets=(budget,), outputs=[output])
    assert ("Of the flow" in Path("a.csv").read_text(), "Of the file" in Path("a.csv").read_text()) == (True, False)


def test_no_outputs_shows_how_to_declare_one(cli, demo_lake):
    Path("tasklake.toml").write_text(cli("outputs").err.partition("\n\n")[2])
    assert cli("outputs", "--lake", demo_lake).status == 0
    assert Path("out/charges.csv").exists()


def test_outputs_reach_a_bucket_and_a_missing_bucket_is_named(cli, demo_lake, monkeypatch):
    output = (
        'report = "cost"\nmonth = "2026-11"\nlabel = "team=search"\npath = "gs://{}/a/{{label:team}}-{{month}}.csv"'
    )
    declare(*map(output.format, ("missing", BUCKET)))
    lake = shutil.copytree(demo_lake, "lake")
    with BucketStore() as store:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", store.url)
        result = cli("outputs", "--lake", lake)
        written = open_storage(f"gs://{BUCKET}/a").read("search-2026-11.csv")
    assert (result.status, "The output gs://missing/a/search-2026-11.csv (cost)" in result.err) == (1, True), result.err
    flags = ["--month=2026-11", "--label=team=search", "--format=csv", "--lake", lake]
    assert written.decode() == cli("report", "cost", *flags).out


def test_each_value_gets_its_own_rows_and_one_that_has_gone_gets_none(cli, project):
    for team, tokens in (("ads", 1), ("Ads", 20), ("../up", 300), ("all", 4000), (None, 50000)):
        project.world.spend(project.world.create(labels={"team": team} if team else {}), tokens)
    project.export()

    def tokens():
        files = sorted(Path().rglob("*.csv"))
        return {
            str(each): sum(int(row["tokens"]) for row in csv.DictReader(each.read_text().splitlines()))
            for each in files
        }

    outputs = ['report = "cost"\npath = "out/{label:team}.csv"', 'report = "cost"\npath = "out/all.csv"']
    declare(*outputs)
    result = cli("outputs", "--lake", project.lake)
    assert result.status == 1 and "out/all.csv (cost) was not written: Another output" in result.err
    capital = f"out/{names_of(['ads', 'Ads'], 'team', {})['Ads']}.csv"
    others = {"out/%2E.%2Fup.csv": 300, "out/(no team).csv": 50000, "out/all.csv": 54321}
    assert tokens() == others | {"out/ads.csv": 1, capital: 20}
    declare(
        f'{outputs[0]}\nlabel = ["team=ads", "team=Ads"]',
        settings='[[label_rules]]\nlabel = "team=ads"\nset = "team=Ads"',
    )
    assert cli("terms", "--apply", "--lake", project.lake).status == 0
    assert cli("outputs", "--lake", project.lake).status == 0
    assert tokens() == others | {"out/ads.csv": 0, capital: 21}


@given(st.lists(st.text("aA./\\ ~%:\0é", max_size=3) | st.text("aA/語", min_size=45), unique=True, max_size=8))
def test_no_value_leaves_its_folder_or_shares_a_file(values):
    names = list(names_of(values, "team", {}).values())
    assert len({name.lower() for name in names}) == len(values)
    assert all(Path("out", name).parent == Path("out") and name.strip(". ~") == name for name in names)
    assert all(len(name.encode()) < 220 and not {*name} & {*"\\:\0{*"} for name in names)


def test_a_teams_workbooks_name_no_other_team_and_hold_no_shared_total(cli, new_project):
    project = new_project(now=datetime(2026, 11, 2, tzinfo=UTC))
    for team, tokens in (("kiwi", 1_000_000), ("mango", 22_000_000)):
        task = project.world.create(labels={"team": team}, model="gemini-2.5-flash", title=f"Pick {team}")
        project.world.spend(task, tokens)
    project.world.advance(days=32)
    project.export()
    budgets = "".join(
        f'[[budgets]]\nname = "{each}"\nlabel = "team={each}"\nmonthly_usd = 5\n' for each in ("kiwi", "mango")
    )
    rest = '[[budgets]]\nname = "Everyone"\nmonthly_usd = 5\n[[label_rules]]\nagent = "nobody"\nset = "team=mango"'
    output = 'report = "{0}"\nmonth = "2026-11"\nlabel = "team=kiwi"\npath = "{{label:team}}/{0}.xlsx"'
    declare(*map(output.format, ("statement", "charges", "monthly-budgets")), settings=budgets + rest)
    assert cli("terms", "--apply", "--lake", project.lake).status == 0
    assert cli("close", "2026-11", "--invoice", "77.77 USD", "--yes", "--lake", project.lake).status == 0
    assert cli("outputs", "--lake", project.lake).status == 0
    books = list(Path("kiwi").iterdir())
    assert len(books) == 3 and not Path("mango").exists()
    for book in books:
        with zipfile.ZipFile(book) as parts:
            text = b"".join(map(parts.read, parts.namelist())).decode(errors="replace")
        # Together they cost $11.96 for 23,000,000 tokens.
        shared = ("mango", "Everyone", "77.77", "11.96", "11.44", "23000000", "23,000,000")
        assert "kiwi" in text and [each for each in shared if each in text] == [], book


def test_ddl_reads_the_files_of_every_value(cli):
    declare('report = "cost"\nmonth = "last"\npath = "gs://b/{label:team}/cost-{month}.parquet"')
    assert "gs://b/*.parquet" in cli("ddl", "bigquery").out
    assert "gs://b/*/cost-[0-9]" in cli("ddl", "dbt").out
