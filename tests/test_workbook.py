"""The statement's workbook and its FOCUS file, for a December with adjustments to a closed November."""

import csv
import json
import re
import shutil
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from support.months import FLASH, PRO, SECRET, at, december, november, spend
from support.project import Project, report
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import World
from tasklake.finance.months import Closing, close_month
from tasklake.reports.options import parse_options
from tasklake.storage import open_storage

FORMULA = "=SUM(A1:A9)"
CENT = Decimal("0.01")


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """Beyond `december`, three tasks spend $0.055 each, and one spends on a model with no price."""
    world = World(now=at(11, 1))
    with Emulator(world) as emulator:
        project = Project(world, emulator, tmp_path_factory.mktemp("december"))
        november(project)
        close_month(open_storage(project.lake), parse_options(month="2026-11"), Closing())
        for team, model in ((FORMULA, FLASH), ("growth", FLASH), (None, FLASH), ("labs", "house-model")):
            spend(world, world.create(status="WORKING", model=model, labels={"team": team} if team else {}), calls=1)
        december(project)
    return project.lake


@pytest.fixture
def workbook(cli, lake):
    def write(month, *flags):
        result = cli("report", "statement", "--month", month, "--lake", lake, "--output", "book.xlsx", *flags)
        assert result.status == 0, result.err
        return openpyxl.load_workbook("book.xlsx")

    return write


def table(sheet):
    """Each column below the titles, by heading, with numbers as they are shown."""
    rows = [[Decimal(str(cell)) if isinstance(cell, float) else cell for cell in row] for row in sheet.values]
    headings, *body = rows[next(number for number, row in enumerate(rows) if not any(row)) + 1 :]
    return dict(zip(headings, map(list, zip(*body, strict=True)), strict=True))


def words(sheet):
    return " ".join(str(cell) for row in sheet.values for cell in row if cell)


def test_a_closed_months_workbook_reads_as_it_is(workbook):
    book = workbook("2026-11", "--by", "label:team")
    assert book.sheetnames == ["Summary", "By model", "Top task trees", "Method", "Rates"]
    summary, quarter = table(book["Summary"]), Decimal("2.25")
    assert summary["Team"] == ["payments", "search", "(no team)", "Total"]
    assert book["Summary"]["A1"].value == "Statement for November 2026: $6.75 to charge"
    assert "for the project simulated-project" in words(book["Summary"])
    assert summary["Charge"] == summary["Usage"] == summary["Change"] == [quarter, quarter, quarter, 3 * quarter]
    assert summary["October 2026 (not closed)"] == [0] * 4
    heading, first = book["Summary"]["D4:D5"]
    assert heading[0].font.bold
    assert first[0].number_format.startswith("$#,##0.00")
    assert table(book["Top task trees"])["Title today"][:3] == [f"{SECRET} {name}" for name in "abc"]
    assert table(book["Top task trees"])["Team"][:3] == ["search", "payments", "(no team)"]
    assert not re.search(r"--[a-z]|`", " ".join(map(words, book)))
    assert table(book["Rates"])["Input"] == [Decimal("1.25"), Decimal("2.5")]
    assert "Closed at" in words(book["Method"])
    assert "Up to run 1, which reached 2026-12-01 12:00 UTC" in words(book["Method"])


def test_shown_cents_add_up_on_every_sheet_and_unknown_cost_is_no_zero(workbook):
    book = workbook("2026-12", "--by", "label:team", "--allocate", "even")
    for name in ("Summary", "Corrections", "By model", "Top task trees"):
        for heading, (*cells, total) in table(book[name]).items():
            if numbers := [cell for cell in cells if isinstance(cell, int | Decimal)]:
                assert sum(numbers) == total, (name, heading)
                assert all(number % CENT == 0 for number in numbers)
        assert name in ("Summary", "Corrections") or table(book[name])["Cost"][-1] == Decimal(
            "0.72"
        )  # $0.55 + 3 * $0.055
    summary = table(book["Summary"])
    rows = {team: {heading: cells[n] for heading, cells in summary.items()} for n, team in enumerate(summary["Team"])}
    # Search has no cost left in November, so its half of the unlabelled $2.25 goes to payments too.
    assert rows["payments"]["Corrections"] == -rows["search"]["Corrections"] == rows["search"]["November 2026"]
    for row in (row for team, row in rows.items() if team not in ("labs", "(no team)")):
        assert row["Usage"] + row["Share"] + row["Corrections"] == row["Charge"]
    assert rows["Total"]["Charge"] == Decimal("0.72")
    assert table(book["Corrections"])["Tasks"].count(f"a {SECRET} a") == 2
    assert not re.search(r"--[a-z]|`", " ".join(map(words, book)))
    assert "(no team)" not in rows
    assert rows["search"]["November 2026"] in (Decimal("3.37"), Decimal("3.38"))  # Half of the unlabelled $2.25 too.
    assert rows["labs"]["Usage"] == "unknown"
    assert rows["Total"]["Change"] == Decimal("0.72") - Decimal("6.75")
    assert {cell.data_type for cell in book["Summary"]["A"] if cell.value == FORMULA} == {"s"}
    assert "Not closed" in words(book["Summary"])
    assert "110,000 tokens have no price" in words(book["Summary"])


def test_a_second_close_names_the_first_and_its_invoice(lake, cli, workbook):
    shutil.copytree(lake, "again")
    assert cli("close", "--reopen", "2026-11", "--lake", "again").status == 0
    assert "$3.25 (48.1%) above" in cli("close", "2026-11", "--lake", "again", "--invoice", "$10").out
    book = workbook("2026-11", "--by", "label:team", "--lake", "again")
    assert "This replaces the close of" in words(book["Summary"])
    assert table(book["Replaced close"]) == {
        "Team": ["payments", "(no team)", "search", "Total"],
        "Charge before": [Decimal("2.25")] * 3 + [Decimal("6.75")],
        "Charge now": [Decimal("6.67"), Decimal("3.33"), 0, 10],
        "Change": [Decimal("4.42"), Decimal("1.08"), Decimal("-2.25"), Decimal("3.25")],
    }
    assert "The invoice of $10.00 is $3.25 (48.1%) above" in words(book["Summary"])


def test_unread_events_and_a_month_before_with_no_price_are_in_plain_view(new_project, cli, workbook):
    project = new_project(at(11, 1))
    world, lake = project.world, ("--lake", project.lake)
    for team, model in (("labs", "house-model"), *[("search", PRO)] * 4):
        spend(world, world.create(team + str(len(world.tasks)), "WORKING", model=model, labels={"team": team}))
    world.now = at(11, 20)
    project.export(events=True)
    world.now = at(12, 2)
    spend(world, world.tasks["labs0"])
    project.export(events=True, event_requests=0)
    assert re.search("events of .* still", cli("close", "2026-11", "--allow-unpriced", *lake).err)
    assert "were still unread at the close" in words(workbook("2026-11", *lake)["Summary"])

    Path("house.csv").write_text("model,effective_from,input,cached_input,output\nhouse-model,2026-01-01,1,1,1\n")
    book = workbook("2026-12", "--by", "label:team", "--prices", "house.csv", *lake)
    summary = table(book["Summary"])
    assert summary["Change"][summary["Team"].index("labs")] == "unknown"
    assert "November 2026 leaves out 1,100,000 unpriced tokens" in words(book["Summary"])
    assert table(book["By model"])["Model"] == ["house-model", "Total"]


def test_the_notes_of_a_sheet_give_the_dates_that_the_report_chose(cli, lake):
    assert cli("report", "cost-changes", "--lake", lake, "--output", "changes.xlsx").status == 0
    notes = words(openpyxl.load_workbook("changes.xlsx")["Notes"])
    assert f"{at(1, 2) - timedelta(days=7):%Y-%m-%d}" in notes
    assert "all time" not in notes


def test_focus_adds_up_to_the_statement_and_shows_adjustments_as_corrections(cli, lake):
    result = cli("report", "focus", "--month", "2026-12", "--discount", "20%", "--lake", lake, "--output", "focus.csv")
    rows = list(csv.DictReader(Path("focus.csv").read_text(encoding="utf-8").splitlines()))
    statement = report(lake, "statement", month="2026-12", discount="20%")
    billed = sum(Decimal(row["BilledCost"]) for row in rows)
    assert billed == sum(row["cost_usd"] or 0 for row in statement) == Decimal("0.572") - Decimal("1.35")
    assert sum(Decimal(row["ListCost"]) for row in rows) == Decimal("0.715")
    assert {(row["BillingPeriodStart"], row["BillingPeriodEnd"]) for row in rows} == {
        ("2026-12-01T00:00:00Z", "2027-01-01T00:00:00Z")
    }
    moved = [row for row in rows if row["x_CorrectionCause"] == "label"]
    assert [(json.loads(row["Tags"]), row["BilledCost"], row["x_Model"]) for row in moved] == [
        ({"team": "payments"}, "2.25", PRO),
        ({"team": "search"}, "-2.25", PRO),
    ]
    assert {(row["ChargeClass"], row["ChargePeriodStart"], row["ChargePeriodEnd"]) for row in moved} == {
        ("Correction", "2026-11-10T00:00:00Z", "2026-11-11T00:00:00Z")
    }
    (unpriced,) = (row for row in rows if row["x_CostBasis"] == "unpriced")
    assert (unpriced["BilledCost"], unpriced["x_UnpricedTokens"]) == ("0", "110000")
    assert "110,000 tokens have a BilledCost of 0" in result.err
