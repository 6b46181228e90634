"""`tasklake close`, and the statements of closed months. Rules of single relations are in tests/sql."""

import json
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

import tasklake
from support.months import PRO, SECRET, at, december, november, set_clock, spend
from support.project import Project, every_byte, files_in, record, sql
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import World
from tasklake.errors import UsageError
from tasklake.finance.months import Closing, close_month
from tasklake.pricing.cells import parse_invoice
from tasklake.reports.options import parse_options
from tasklake.storage import open_storage

HALF_PRICE = f"model,effective_from,input,cached_input,output\n{PRO},2026-01-01,0.625,0.0625,5\n"
NOVEMBER = {("usage", "2026-11", team, None): Decimal("2.25") for team in ("search", "payments", None)}


@pytest.fixture(scope="module")
def open_lake(tmp_path_factory):
    world = World(now=at(11, 1))
    with Emulator(world) as emulator:
        project = Project(world, emulator, tmp_path_factory.mktemp("november"))
        november(project)
    return project.lake


@pytest.fixture(scope="module")
def closed_lake(open_lake, tmp_path_factory):
    lake = shutil.copytree(open_lake, tmp_path_factory.mktemp("closed") / "lake")
    close_month(open_storage(lake), parse_options(month="2026-11"), Closing())
    return lake


@pytest.fixture
def closed(closed_lake, monkeypatch):
    monkeypatch.setenv("TASKLAKE_LAKE", "lake")
    return Path(shutil.copytree(closed_lake, "lake"))


@pytest.fixture
def lake(open_lake, monkeypatch):
    monkeypatch.setenv("TASKLAKE_LAKE", "lake")
    return Path(shutil.copytree(open_lake, "lake"))


@pytest.fixture
def project(new_project, monkeypatch):
    project = new_project(at(11, 1))
    monkeypatch.setenv("TASKLAKE_LAKE", str(project.lake))
    return project


def by_team(result):
    assert result.status == 0, result.err
    return {
        (row["line"], row["usage_month"], row["label_team"] or None, row["cause"] or None): Decimal(row["cost_usd"])
        for row in result.csv
    }


@pytest.fixture
def statement(cli):
    return lambda month, *flags: cli(
        "report", "statement", "--month", month, "--by", "label:team", "--format", "csv", *flags
    )


def data_of(lake):
    return {name: data for name, data in files_in(lake).items() if not name.startswith("writer.")}


def test_a_relabel_adjusts_the_next_month_and_closes_survive_a_rebuild(project, cli, statement, monkeypatch):
    monkeypatch.setattr("tasklake.lake.parts.TASKS_PER_PART", 1)
    monkeypatch.setattr("tasklake.lake.draft.MAX_SMALL_FILES", 1)
    november(project)
    assert cli("close", "2026-11").out.endswith("\nClosed 2026-11 in UTC: $6.75 for 3,300,000 tokens.\n")
    december(project)

    adjusted = {
        ("usage", "2026-12", "payments", None): Decimal("0.55"),
        ("adjustment", "2026-11", "payments", "label"): Decimal("2.25"),
        ("adjustment", "2026-11", "search", "label"): Decimal("-2.25"),
    }
    assert by_team(statement("2026-12")) == adjusted
    live = cli("report", "cost", "--month", "2026-11", "--by", "label:team", "--format", "csv")
    assert {row["label_team"]: row["cost_usd"] for row in live.csv} == {"payments": "4.5", "": "2.25"}
    assert "2026-11 is closed, and this report differs from its statement in 2 groups" in live.err

    assert cli("close", "2026-12").status == 0
    assert list(project.lake.glob("log/closed_lines/00000002-00000005-*"))
    project.world.update(project.world.tasks["a"], labels={"team": "search"})
    project.export()
    assert by_team(statement("2027-01")) == {line: -cost for line, cost in adjusted.items() if line[3]}

    moved = project.lake.rename("moved")
    shutil.rmtree(moved / "store")
    assert cli("rebuild", "--lake", moved).status == 0
    assert by_team(statement("2026-11", "--lake", moved)) == NOVEMBER
    assert by_team(statement("2026-12", "--lake", moved)) == adjusted


def test_a_new_rate_is_an_adjustment_and_only_a_months_statement_has_its_name(closed, cli, statement):
    Path("half.csv").write_text(HALF_PRICE)
    later = statement("2026-12", "--prices", "half.csv")
    assert by_team(later) == {("adjustment", "2026-11", team, "rate"): Decimal("-1.125") for _, _, team, _ in NOVEMBER}
    assert "This is a what-if, with prices = half.csv" in later.err
    assert "it was $6.75, and is now $3.38" in cli("report", "cost", "--month", "2026-11", "--prices", "half.csv").err
    dated = cli("report", "statement", "--since", "2026-11-01", "--until", "2026-12-01", "--prices", "half.csv")
    assert "Total of the spend from 2026-11-01 through 2026-11-30" in dated.err
    assert "Total for" not in dated.out + dated.err

    record(closed, prices="half.csv")
    assert (by_team(statement("2026-11")), by_team(statement("2026-12"))) == (NOVEMBER, by_team(later))


def test_a_close_keeps_its_pricing_zone_and_export_but_no_free_text(lake, cli):
    Path("half.csv").write_text(HALF_PRICE)
    record(lake, prices="half.csv", tz="Europe/Berlin")
    assert cli("close", "2026-11").err.count("Pacific time") == 1
    (close,) = sql(lake, "from closes")
    assert (close["cost_usd"], close["tz"], close["export_run_number"]) == (Decimal("3.375"), "Europe/Berlin", 1)
    assert close["started_at"] == at(10, 31, 23)
    assert 0.625 in [rate["input"] for rate in json.loads(close["rates"])]
    assert close["pricing"].startswith("own rates from half.csv")
    recorded = b"".join(map(every_byte, lake.glob("*/close*")))
    assert b"payments" in recorded
    assert SECRET.encode() not in recorded
    assert SECRET.encode() in every_byte(lake / "log")


def test_closing_twice_changes_nothing_and_status_shows_the_close(closed, cli):
    before = data_of(closed)
    again = cli("close", "Nov 2026", "--discount", "50%")
    assert again.status == 0
    assert "already closed in UTC: $6.75" in again.out
    assert data_of(closed) == before
    assert "Latest closed month: 2026-11 in UTC" in cli("status").out
    assert cli("status", "--format", "csv").csv[0]["closed_month"] == "2026-11"


def test_reopening_undoes_the_latest_close_and_stays_on_the_record(lake, cli, statement):
    assert cli("close", "2026-10").out == "Closed 2026-10 in UTC: $0.00 for 0 tokens.\n"
    assert cli("close", "2026-11").status == 0
    assert "Run `tasklake close --reopen 2026-11` first" in cli("close", "--reopen", "2026-10").err
    assert cli("close", "--reopen", "2026-11").status == 0
    assert "2026-11 is not closed, so there is nothing to reopen" in cli("close", "--reopen", "2026-11").err

    record(lake, discount="20%")
    assert cli("close", "2026-11").status == 0
    assert sum(by_team(statement("2026-11")).values()) == Decimal("5.4")
    closes = sql(lake, "select month, cost_usd, reopened_at is not null as is_reopened from closes order by run_number")
    assert [tuple(row.values()) for row in closes] == [
        ("2026-10", 0, False),
        ("2026-11", Decimal("6.75"), True),
        ("2026-11", Decimal("5.4"), False),
    ]


def test_a_refused_close_names_the_cause_and_changes_nothing(closed, cli):
    before = data_of(closed)
    for arguments, cause in (
        (["2026-12"], "2026-12 had not ended in UTC at the last good export of projects/simulated-project"),
        (["2026-12", "--allow-stale"], "2026-12 had not ended"),
        (["2026-10"], "Months close in increasing order"),
        (["2026-12", "--tz", "Asia/Tokyo"], "your flags differ:\n  tz: Asia/Tokyo, in place of UTC"),
        (["2026-13"], "is not a month"),
        (["2026-11", "--invoice", "5 EUR"], "already closed, with no invoice"),
        (["2026-11", "--invoice", "5 EUR", "--reopen"], "--reopen takes no --invoice"),
    ):
        result = cli("close", *arguments)
        assert result.status != 0
        assert cause in result.err
    assert data_of(closed) == before


def test_every_project_must_have_been_exported_since_the_month_ended(lake, cli):
    world = World(now=at(11, 20), project="retired")
    world.create()
    with Emulator(world) as emulator:
        Project(world, emulator, lake).export()
    assert "last good export of projects/retired/locations/us-central1, at 2026-11-20" in cli("close", "2026-11").err
    allowed = cli("close", "2026-11", "--allow-stale")
    assert allowed.status == 0
    assert "projects/retired/locations/us-central1 was last exported at 2026-11-20" in allowed.err


def test_unpriced_spend_needs_a_flag_and_its_later_rate_is_an_adjustment(project, cli, statement):
    world = project.world
    project.export()
    spend(world, world.create(status="WORKING", model="house-model", labels={"team": "search"}))
    world.spend(world.create(status="WORKING", model=PRO, labels={"team": "payments"}), 1_000_000)
    world.now = at(11, 30)
    project.export(events=True)
    world.now = at(12, 2)
    project.export(events=True)
    before = data_of(project.lake)
    refused = cli("close", "2026-11")
    assert refused.status == 1
    assert "unpriced spend: house-model (1,100,000 tokens)" in refused.err
    assert data_of(project.lake) == before

    assert (
        "$2.13 estimated without cached input, 1,100,000 tokens unpriced"
        in cli("close", "2026-11", "--allow-unpriced").out
    )
    Path("house.csv").write_text(HALF_PRICE.replace(PRO, "house-model"))
    frozen = statement("2026-11", "--prices", "house.csv").csv
    assert [(row["cost_usd"], row["unpriced_tokens"]) for row in frozen] == [("2.125", "0"), ("", "1100000")]
    adjusted = by_team(statement("2026-12", "--prices", "house.csv"))
    assert adjusted == {("adjustment", "2026-11", "search", "rate"): Decimal("1.125")}


def test_last_months_files_as_scheduled_outputs(closed, cli, monkeypatch):
    set_clock(monkeypatch, at(12, 3))
    assert "2026-11 is already closed" in cli("close", "last").out
    output = '[[outputs]]\nreport = "{}"\nmonth = "last"\npath = "out/{{month}}{}"\n'
    allocated = 'by = ["label:team"]\nallocate = "even"\n'
    Path("tasklake.toml").write_text(output.format("charges", ".json") + allocated + output.format("focus", ".csv"))
    assert cli("outputs").status == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["2026-11.csv", "2026-11.json"]
    assert [row["amount"] for row in json.loads(Path("out/2026-11.json").read_text())] == [3.38, 3.37]
    assert Path("out/2026-11.csv").read_text().count("\n2.25,") == 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--by", "title"], "does not record a task's title"),
        (["--since", "2026-11-10 00:05"], "steps of 15 minutes"),
        (["--allocate", "fairly", "--by", "label:team"], "Use one of proportional, even, none"),
    ],
)
def test_a_statement_that_would_mislead_is_refused(closed_lake, cli, flags, cause):
    result = cli("report", "statement", "--lake", closed_lake, *flags)
    assert result.status == 2
    assert cause in result.err


def test_charges_add_up_to_the_invoice_and_a_filter_chooses_after_the_sharing(lake, cli):
    refused = cli("close", "2026-10", "--invoice", "5 EUR")
    assert (refused.status, "nothing to share its invoice by" in refused.err) == (1, True)
    record(lake, tz="America/Los_Angeles", allocate="even")
    closing = cli("close", "2026-11", "--invoice", "13,51 €", "--allow-stale")
    assert "The invoice of 13.51 EUR is 2.0015 EUR for each dollar of the month's usage, $6.75." in closing.out

    # These dates are in UTC, where November begins before it does in the zone of the close.
    dates = ("--since", "2026-11-01", "--until", "2026-11-05", "--tz", "UTC")
    whole = cli("report", "charges", *dates, "--by", "label:team")
    assert [line.split() for line in whole.out.splitlines()[-2:]] == [
        ["2026-11", "payments", "6.76", "EUR", "yes"],
        ["2026-11", "search", "6.75", "EUR", "yes"],
    ]
    assert "Charges for 2026-11 (closed, America/Los_Angeles): 13.51 EUR." in whole.err
    own = tasklake.open(lake).report("charges", month="2026-11", label="team=search", by="model")
    assert own[["model", "amount", "currency"]].to_numpy().tolist() == [[PRO, Decimal("6.75"), "EUR"]]
    assert "13.51" not in " ".join(own.attrs["notes"])
    assert sql(lake, "select sum(amount) as amount from charges") == [{"amount": Decimal("13.51")}]


@pytest.mark.parametrize(
    ("amount", "currency", "texts"),
    [
        ("1234.56", "EUR", "1234.56 EUR|EUR 1,234.56|1.234,56 €|€1234.56|1 234,56 eur|1234,56EUR| 1'234.56 euros "),
        ("1234.5", "USD", "$1,234.50|US$ 1234.5|1234.5 usd"),
        ("1234", "CAD", "$1234 CAD|1,234.00 CAD"),
        ("123456", "JPY", "123,456 JPY|¥123456 JPY|123.456 yen|123456円"),
        ("1.234", "KWD", "1.234 KWD"),
        ("0", "SEK", "0,00 kr SEK"),
    ],
)
def test_an_invoice_is_read_as_people_type_it(amount, currency, texts):
    assert {parse_invoice(text) for text in texts.split("|")} == {(Decimal(amount), currency)}


@pytest.mark.parametrize(
    ("cause", "texts"),
    [
        ("is ambiguous", "1,234 EUR|1.234 EUR|1,234 KWD"),
        ("names no currency", "1234.56|"),
        ("could stand for several", "¥1234|100 kr"),
        ("two currencies", "€12 USD"),
        ("no currency's code", "12 EUO"),
        ("not a number", ",234.56 USD|12 34 EUR|EUR|1.2k EUR|1e3 EUR|12.00 + 3 EUR"),
        ("below zero", "-5 EUR|(5.00 EUR)"),
        ("decimals of", "1234.567 EUR|12.5 JPY"),
        ("past the limit", "10000000000000 IDR"),
    ],
)
def test_an_invoice_that_could_be_misread_is_refused(cause, texts):
    for text in texts.split("|"):
        with pytest.raises(UsageError, match=cause):
            parse_invoice(text)


def test_a_lost_month_stops_all_that_builds_on_it_until_it_is_closed_again(closed, cli, statement):
    shutil.rmtree(closed / "log/closed_lines")
    cli("rebuild", "--skip-damaged")
    asked = [["report", name, "--month", "2026-11"] for name in ("statement", "charges", "focus")]
    for arguments in (*asked, ["report", "statement", "--month", "2026-12"], ["close", "2026-12"]):
        result = cli(*arguments)
        assert result.status == 1
        assert "2026-11 is closed, but its frozen lines are lost" in result.err
    with pytest.raises(UsageError, match="A closed month is lost"):
        tasklake.open(closed).sql("select sum(cost_usd) from statement")
    assert cli("close", "--reopen", "2026-11").status == cli("close", "2026-11").status == 0
    assert by_team(statement("2026-11")) == NOVEMBER
