"""Recording terms in a lake, and what every reader then makes of them."""

import json
import shutil
from contextlib import chdir
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

import tasklake
from support.months import FLASH, PRO, at, november, spend
from support.project import REPOSITORY, contents, every_byte
from tasklake.lake.manifest import read_manifest
from tasklake.pricing import vertex
from tasklake.storage import open_storage

PRICES = "model,effective_from,input,cached_input,output\ngemini-2.5-pro,{},2.5,0.25,20\n"
BUDGET = '[[budgets]]\nname = "{}"\nmonthly_usd = {}\n'
RULE = '[[label_rules]]\nlabel = "{}"\nset = "team=support"\n'


@pytest.fixture
def in_folder(cli, project):
    """Runs a command on the project's lake from a folder, after giving that any new settings."""

    def run(folder, *command, settings=None):
        Path(folder).mkdir(exist_ok=True)
        if settings is not None:
            Path(folder, "tasklake.toml").write_text(settings)
        with chdir(folder):
            if command == ("export",):
                return cli(*project.export_command, "--events")
            return cli(*command, "--lake", project.lake)

    return run


def cost(project):
    return project.sql("select sum(cost_usd) as usd from task_costs")[0]["usd"]


def charges(result, column="payer"):
    assert result.status == 0, result.err
    return {row[column]: row["amount"] for row in result.csv}


def test_export_records_only_what_changed_in_its_own_settings(project, in_folder):
    november(project)
    first = in_folder("job", "export", settings='discount = "20%"\n' + BUDGET.format("all", 10))
    assert "discount: 20%" in first.err and "2026-11, search: $2.25 becomes $1.80" in first.err
    assert in_folder("bare", "export").status == 0
    assert cost(project) == Decimal("5.40")

    in_folder("finance", "terms", "--apply", settings='discount = "40%"\n' + BUDGET.format("finance", 5))
    for folder in ("job", shutil.copytree("job", "copy-of-job")):
        assert "your settings differ in discount, budgets" in in_folder(folder, "export").err
    assert cost(project) == Decimal("4.05")

    # Its discount is gone, but the lake's is someone else's by now.
    in_folder("job", "export", settings=BUDGET.format("all", 12))
    assert cost(project) == Decimal("4.05")
    budgets = project.report("monthly-budgets")
    assert {row["name"]: row["monthly_usd"] for row in budgets} == {"finance": 5, "all": 12}

    in_folder("finance", "export", settings=BUDGET.format("finance", 5))
    assert cost(project) == Decimal("6.75")


def test_export_without_a_variable_keeps_the_term_that_it_gave(project, in_folder, monkeypatch):
    november(project)
    monkeypatch.setenv("TASKLAKE_DISCOUNT", "20%")
    in_folder("job", "export", settings='charge_by = "agent"')
    monkeypatch.delenv("TASKLAKE_DISCOUNT")
    in_folder("job", "export")
    assert cost(project) == Decimal("5.40")


def test_new_built_in_rates_come_with_an_export_and_not_with_a_reader(project, in_folder, monkeypatch):
    november(project)
    doubled = [replace(rate, input=rate.input * 2, output=rate.output * 2) for rate in vertex.built_in_rates()]
    monkeypatch.setattr(vertex, "built_in_rates", lambda: doubled)
    assert "$6.75" in in_folder("new", "report", "cost").err
    assert "built-in rates: other rates for" in in_folder("new", "export").err
    assert cost(project) == Decimal("13.50")


@pytest.mark.parametrize("bad", ['prices = "missing.csv"', 'discount = "20"', 'tz = "Mars"', RULE.format("Team=")])
def test_terms_that_cannot_be_used_leave_the_old_ones_and_fail_the_export(project, in_folder, bad):
    november(project)
    project.record(discount="20%")
    spend(project.world, project.world.create("d", "WORKING", model=PRO))
    project.world.advance(hours=1)
    failed = in_folder("job", "export", settings=bad)
    assert failed.status == 1 and "the lake keeps the terms that it has" in failed.err
    assert cost(project) == Decimal("7.20")
    assert in_folder("job", "terms", "--apply").status == 2


def test_misspelt_key_is_refused_even_by_the_first_export_and_an_unused_key_is_not(project, in_folder):
    spend(project.world, project.world.create("a", "WORKING", model=PRO, labels={"team": "search"}))
    project.world.advance(hours=1)
    refused = in_folder("job", "export", settings=RULE.format("Team="))
    assert refused.status == 1 and "has the key 'Team', which the tasks spell 'team'" in refused.err
    assert [row["label_team"] for row in project.report("cost", by="label:team")] == ["search"]
    assert in_folder("job", "export", settings=RULE.format("owner=")).status == 0
    assert [row["label_team"] for row in project.report("cost", by="label:team")] == ["support"]


def test_terms_shows_what_the_settings_would_move_and_changes_nothing(project, in_folder):
    november(project)
    before = contents(project.lake)
    shown = in_folder("job", "terms", settings='discount = "20%"\nallocate = "even"').out
    # The $1.80 of no team goes to the two others.
    rows = [line.split() for line in shown.splitlines() if line.startswith("2026-11")]
    assert rows == [
        ["2026-11", "payments", "$2.25", "$2.70", "+$0.45"],
        ["2026-11", "search", "$2.25", "$2.70", "+$0.45"],
        ["2026-11", "(no", "payer)", "$2.25", "$0.00", "-$2.25"],
    ]
    assert contents(project.lake) == before
    in_folder("job", "terms", "--apply")
    assert "The settings say the same." in in_folder("job", "terms").out
    assert in_folder("bare", "terms", "--apply").status == 2 and cost(project) == Decimal("5.40")


def test_new_budget_prices_nothing_again_and_no_secret_is_recorded(project, in_folder):
    november(project)
    before = read_manifest(open_storage(project.lake)).tables
    settings = 'notify = ["json://127.0.0.1:9/hush"]\nheartbeat = "http://127.0.0.1:9/hush"\n' + BUDGET.format("all", 1)
    assert in_folder("job", "terms", "--apply", settings=settings).status == 0
    after = read_manifest(open_storage(project.lake)).tables
    assert [after[table] == before[table] for table in ("terms", "task_costs", "task_facts")] == [False, True, True]
    assert b"hush" not in every_byte(project.lake)


def test_what_if_says_so_stores_nothing_and_closes_nothing(project, in_folder):
    november(project)
    project.record(discount="20%")
    before = contents(project.lake)
    asked = in_folder("bare", "report", "cost", "--discount", "40%").err
    assert "$4.05" in asked.splitlines()[0] and "what-if, with discount = 40%" in asked.splitlines()[0]
    assert "what-if" not in in_folder("bare", "report", "cost", "--discount", "0.2").err
    assert "what-if" in in_folder("bare", "sql", "from cost", "--discount", "40%").err
    for flags, settings, difference in (
        (["--discount", "40%"], "", "discount: 40%, in place of 20%"),
        (["--tz", "Asia/Tokyo"], "", "tz: Asia/Tokyo, in place of UTC"),
        ([], 'charge_by = "agent"', "charge_by: agent, in place of label:team"),
    ):
        refused = in_folder("job", "close", "2026-11", *flags, settings=settings)
        assert refused.status == 1 and difference in refused.err
    assert in_folder("bare", "views", "--discount", "40%").status == 2
    assert contents(project.lake) == before


def test_one_zone_dates_the_terms_and_the_close_whatever_tz_says(project, in_folder):
    world = project.world
    world.now = at(11, 1, 3)  # Still October in Los Angeles.
    spend(world, task := world.create("a", "WORKING", model=PRO))
    world.now = at(12, 1, 3)
    spend(world, task)
    world.now = at(12, 2)
    settings = 'tz = "America/Los_Angeles"\ndiscount = ["20% from 2026-11-01", "60% from 2026-12-01"]'
    in_folder("job", "export", settings=settings)
    days = project.sql("select day::varchar as day, cost_usd from task_costs order by day")
    assert [tuple(row.values()) for row in days] == [("2026-10-31", Decimal("2.25")), ("2026-11-30", Decimal("1.80"))]
    assert "$2.25" in in_folder("bare", "report", "cost", "--month", "2026-11", "--tz", "UTC").err
    assert "$1.80" in in_folder("bare", "report", "statement", "--month", "2026-11").err
    assert "in America/Los_Angeles: $1.80" in in_folder("bare", "close", "2026-11").out
    refused = in_folder("job", "terms", "--apply", settings='tz = "UTC"')
    assert refused.status == 2 and "closed in America/Los_Angeles" in refused.err


def test_another_label_never_changes_who_shares_and_a_close_keeps_its_sharing(project, in_folder):
    world = project.world
    world.now = at(11, 10)
    for team, env, dollars in (("a", "prod", 2), ("b", "prod", 2), ("c", "dev", 2), ("c", None, 4), (None, "prod", 3)):
        labels = {key: value for key, value in (("team", team), ("env", env)) if value}
        world.spend(world.create(status="COMPLETED", model="flat", labels=labels), dollars * 1_000_000)
    world.now = at(12, 2)
    Path("flat.csv").write_text("model,effective_from,input,cached_input,output\nflat,2026-01-01,1,1,1\n")
    output = '[[outputs]]\nreport = "charges"\nmonth = "2026-11"\nby = "label:env"\npath = "out/{label:team}.json"\n'
    in_folder("job", "export", settings=f'prices = "../flat.csv"\nallocate = "proportional"\n{output}')
    files = {team: json.loads(Path(f"job/out/{team}.json").read_text(), parse_float=Decimal) for team in "abc"}
    owed = {"a": "2.6", "b": "2.6", "c": "7.8"}
    assert {team: str(sum(row["amount"] for row in rows).normalize()) for team, rows in files.items()} == owed

    in_folder("bare", "close", "2026-11")
    in_folder("job", "terms", "--apply", settings='prices = "../flat.csv"\ncharge_by = "label:env"')
    assert charges(in_folder("bare", "report", "charges", "--format=csv")) == owed
    assert charges(in_folder("bare", "sql", "from closed_charges", "--format=csv")) == owed
    versions = project.sql("select allocate from terms where run_number = (select terms_run_number from closes)")
    assert versions == [{"allocate": "proportional"}]


def test_agents_new_model_prices_its_tasks_again_though_they_have_not_changed(project, cli):
    world = project.world
    world.set_agent("helper", is_readable=False)
    spend(world, world.create("a", "COMPLETED", agent="helper"))
    world.advance(hours=1)
    project.export(events=True)
    assert cost(project) is None
    world.set_agent("helper", FLASH)
    world.advance(days=2)
    project.export(events=True, full=True)
    assert cost(project) == Decimal("0.55")
    assert cli("check", "--lake", project.lake).status == 0


def test_held_lake_and_views_file_follow_new_terms_and_ignore_the_clients_zone(project, in_folder):
    november(project)
    in_folder("bare", "views")
    lake = tasklake.open(project.lake)
    assert lake.sql("select sum(cost_usd) from cost").iloc[0, 0] == Decimal("6.75")
    Path("rates.csv").write_text(PRICES.format("2026-11-09"))
    project.record(prices="rates.csv", tz="America/Los_Angeles", budgets=[{"name": "all", "monthly_usd": 9}])
    assert lake.sql("select sum(cost_usd) from cost").iloc[0, 0] == lake.report("cost").cost_usd.sum() == 13.5
    with duckdb.connect("bare/tasklake.duckdb", read_only=True) as views:
        views.execute("set TimeZone = 'Asia/Tokyo'")
        for view in ("cost", "priced_entries", "statement"):
            assert views.execute(f"select sum(cost_usd) from {view}").fetchall() == [(13.5,)]
        days = views.execute("select period::varchar from spend_over_time where cost_usd > 0").fetchall()
        assert days == [("2026-11-09",)]
        assert views.execute("select name from monthly_budgets").fetchall() == [("all",)]


def test_lake_of_format_2_takes_the_terms_of_its_close_and_asks_about_any_others(project, in_folder):
    shutil.copytree(REPOSITORY / "tests/fixtures/lake-format-2", project.lake)
    Path("nothing.json").write_text("{}")
    frozen = ("report", "charges", "--month", "2026-11", "--by", "label:team", "--format=csv")
    before = charges(in_folder("bare", *frozen), "label_team")

    def recorded_by_import(settings):
        result = in_folder("job", "import", "../nothing.json", settings=settings)
        assert result.status == 0, result.err
        return bool(project.sql("from terms")), result.err

    assert "has no terms yet" in in_folder("bare", "close", "2026-12").err
    is_recorded, told = recorded_by_import('discount = "20%"')
    assert not is_recorded and "--discount 20%" in told and "terms --apply" in told
    assert set(pq.read_table(project.lake / "tables/task_costs")["cost_basis"].to_pylist()) == {"unpriced"}
    assert recorded_by_import('allocate = "even"')[0]
    assert charges(in_folder("bare", *frozen), "label_team") == before
    assert charges(in_folder("bare", "sql", "from closed_charges", "--format=csv")) == before


def test_held_what_if_follows_its_price_file_in_sql_as_in_a_report(project):
    november(project)
    Path("rates.csv").write_text(PRICES.format("2026-11-01"))
    project.record(prices="rates.csv")
    lake = tasklake.open(project.lake, prices="rates.csv")
    assert lake.sql("select sum(cost_usd) from cost").iloc[0, 0] == 13.5
    Path("rates.csv").write_text(PRICES.format("2026-12-01"))
    assert lake.sql("select sum(cost_usd) from cost").iloc[0, 0] == lake.report("cost").cost_usd.sum() == 6.75
