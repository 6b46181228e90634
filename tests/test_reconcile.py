"""`report reconcile`, from files to figures. Rules of single relations are in tests/sql."""

import json
import re
import shutil
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

import tasklake
from support.bills import (
    Charge,
    as_csv,
    cost_table,
    export_rows,
    flattened,
    json_lines,
    reports,
    save,
    save_parquet,
)
from support.project import REPOSITORY, Project, record, sql
from tasklake.emulator.bill import demo_bill
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import Behaviour, Usage, World
from tasklake.finance.bill.file import bill_rows
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.storage import open_storage

SAMPLE = REPOSITORY / "data/samples/bill-2026-11.csv"
FLASH_INPUT = "Gemini 2.5 Flash GA Text Input - Predictions"
CLAUDE = "Claude Nonesuch 1 — Output Tokens — global"
# The lake's November is 1,000,000 uncached, 400,000 cached and 100,000 output tokens, at $0.30, $0.03 and $2.50.
CHARGES = [
    Charge(FLASH_INPUT, 1_500_000, "0.36", credit="-0.10"),
    Charge("Gemini 2.5 Flash GA Input Text Caching", 400_000, "0.012"),
    Charge("Gemini 2.5 Flash GA Text Output (Thinking On) - Predictions", 60_000, "0.12"),
    Charge("Gemini 2.5 Flash GA Text Output - Predictions", 40_000, "0.08"),
    Charge(CLAUDE, 2_000, "1234.5", service="Claude Nonesuch 1"),
    Charge("Generate content input token count gemini 2.5 flash", 9, "7", service="Gemini API"),
    Charge(FLASH_INPUT, 10_000_000, "3", project="elsewhere"),
    Charge("State sales tax", 0, "5", cost_type="tax"),
]
FIGURES = (
    "billed_tokens metered_tokens billed_usd credits_usd cost_usd difference_usd quantity_difference_usd "
    "rate_difference_usd effective_rate"
)
EXPECTED = {
    ("gemini-2.5-flash", "input"): "1500000 1000000 0.36 -0.1 0.3 0.06 0.15 -0.09 0.24",
    ("gemini-2.5-flash", "cached_input"): "400000 400000 0.012 0 0.012 0 0 0 0.03",
    ("gemini-2.5-flash", "output"): "100000 100000 0.2 0 0.25 -0.05 0 -0.05 2",
    (CLAUDE, "output"): "2000 0 1234.5 0 0 1234.5 1234.5 0 617250",
}


def november(world):
    """Half of it falls in December by UTC. The calls before and after fall just outside the Pacific month."""
    task = world.create(status="WORKING", model="gemini-2.5-flash")
    for moment in ((11, 1, 6, 59), *[(11, 1, 7, 0)] * 2, *[(12, 1, 7, 59)] * 2, (12, 1, 8, 0)):
        world.now = max(world.now, datetime(2026, *moment, tzinfo=UTC))
        world.call_model(task, Usage(350_000, 100_000, 15_000, 10_000))
    world.advance(days=1)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """Its tasks spell the project by number, and its export by id."""
    world = World(Behaviour(spells_project_by_number=True), now=datetime(2026, 10, 31, tzinfo=UTC))
    november(world)
    with Emulator(world) as emulator:
        project = Project(world, emulator, tmp_path_factory.mktemp("billed"))
        project.export(events=True)
    return project.lake


@pytest.fixture
def reconcile(cli, lake):
    def run(bill, *flags, lake=lake, month="2026-11"):
        return cli(
            "report",
            "reconcile",
            "--month",
            month,
            "--bill",
            bill,
            "--lake",
            lake,
            "--format",
            "csv",
            "--explain",
            *flags,
        )

    return run


def figures(result):
    assert result.status == 0, result.err
    return {
        (row["model"] or row["sku"] or row["project"], row["token_kind"]): " ".join(
            f"{Decimal(row[column]).normalize():f}" if row[column] else "?" for column in FIGURES.split()
        )
        for row in result.csv
    }


def in_german_excel(rows):
    def cell(text):
        text = re.sub(r"^(\d{4})-(\d\d)-(\d\d)$", r"\3.\2.\1", text)
        return text.translate(str.maketrans(",.", ".,")) if re.fullmatch(r"-?[\d,]+(\.\d+)?", text) else text

    return as_csv([[*map(cell, row), *[""] * (12 - len(row))] for row in [*rows, []]], ";")


def in_american_excel(rows):
    def cell(text):
        text = re.sub(r"^(\d{4})-(\d\d)-0?(\d+)$", r"\2/\3/\1", text)
        return re.sub(r"^-(\$.*)", r"(\1)", re.sub(r"^(-?)([\d,]+\.\d{6})$", r"\1$\2 ", text))

    return as_csv([["November's bill"], [], *(map(cell, row) for row in rows)], "\t")


def save_workbook(rows):
    def value(text):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return datetime.fromisoformat(text)
        return float(text.replace(",", "")) if re.fullmatch(r"-?[\d,.]+", text) else text or None

    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([value(text) for text in row])
    book.save("bill.xlsx")
    return "bill.xlsx"


LAYOUTS = {
    "cost table": lambda: save(cost_table(CHARGES), "Account_Cost table [1], 2026-11-01.csv", "utf-8-sig"),
    "in euros, through German Excel": lambda: save(
        in_german_excel(cost_table(CHARGES, "EUR", "0.8")), encoding="cp1252"
    ),
    "as Excel's Unicode text": lambda: save(in_american_excel(cost_table(CHARGES)), "bill.txt", "utf-16"),
    "in kronor": lambda: save(re.sub(r"(,\d{6});", r"\1 kr;", in_german_excel(cost_table(CHARGES, "SEK", "10")))),
    "as a workbook": lambda: save_workbook(cost_table(CHARGES)),
    "reports": lambda: save(reports(CHARGES)),
    "export as JSON Lines": lambda: save(json_lines(export_rows(CHARGES)), "bill.json"),
    "export as JSON": lambda: save(json.dumps(export_rows(CHARGES), indent=1), "bill.json", "utf-8-sig"),
    "export as CSV": lambda: save(flattened(export_rows(CHARGES))),
    "export as Parquet": lambda: save_parquet(export_rows(CHARGES)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_rows_and_accounts_for_every_line(reconcile, layout):
    result = reconcile(LAYOUTS[layout]())
    lacked = {} if layout == "reports" else {("elsewhere", "other"): "? ? 3 0 0 3 3 0 ?"}
    assert figures(result) == EXPECTED | lacked
    assert "Left out, $12.00 in all: other services $7.00 (Gemini API); tax $5.00." in result.err
    assert "own total" not in result.err
    assert ("names no currency" in result.err) == (layout == "reports")
    assert ("Converted from EUR at the bill's own rate of 0.8" in result.err) == ("euros" in layout)


def test_the_export_is_cut_at_midnight_pacific_whatever_the_zone(reconcile):
    times = ("2026-11-01 06:00:00 UTC", "2026-11-01T07:00:00Z", "2026-11-30 23:00:00-08", "12/1/2026 8:00")
    rows = export_rows([Charge(FLASH_INPUT, 10**n, str(10**n), at=at) for n, at in enumerate(times)])
    rows[2]["invoice"]["month"] = "202612"
    result = reconcile(save(flattened(rows, "_")), "--tz", "Asia/Tokyo")
    assert figures(result)["gemini-2.5-flash", "input"].startswith("110 1000000 110 ")
    assert "other months $1,001.00 (2026-10, 2026-12)" in result.err
    assert "$100.00 of the month's use is on another month's invoice" in result.err


def test_an_invoices_line_counts_if_any_of_its_days_is_in_the_month(reconcile):
    rows = cost_table([Charge(FLASH_INPUT, 100, "100")])
    for cost, days in ((10, ("2026-10-29", "2026-11-01")), (1, ("2026-10-31", "2026-10-31"))):
        rows.insert(4, cost_table([Charge(FLASH_INPUT, cost, str(cost))], days=days)[4])
    result = reconcile(save(rows))
    assert figures(result)["gemini-2.5-flash", "input"].startswith("110 1000000 110 ")
    assert "other months $1.00 (2026-10)" in result.err
    assert "own total is $100.00, but its lines add up to $111.00" in result.err


def test_what_the_file_leaves_out_is_unknown(reconcile):
    result = reconcile(save([["service", "sku", "cost"], ["Vertex AI", FLASH_INPUT, "0.5"]]))
    assert figures(result)["gemini-2.5-flash", "input"] == "? 1000000 0.5 ? 0.3 0.2 ? ? ?"
    for gap in ("names no month", "names no project", "counts no tokens", "no column for credits"):
        assert gap in result.err


def late_lines_of_november():
    rows = cost_table(CHARGES, days=("2026-12-01", "2026-12-31"))
    return [*rows, cost_table(CHARGES, days=("2026-11-30", "2026-11-30"))[4]]


HEADER = "Service description;SKU description;Cost\n"
REFUSED = {
    "is a bill for 2026-12, not 2026-11": lambda: save(late_lines_of_november()),
    "is a bill for 2026-10, not 2026-11": lambda: save(reports(CHARGES), "A_Reports, 2026-10-01 — 2026-10-31.csv"),
    "is a bill for 2026-09, not 2026-11": lambda: save(json_lines(export_rows(CHARGES, "202609"))),
    "from 2026-10-15 to 2026-11-30": lambda: save(reports(CHARGES), "A_Reports, 2026-10-15 - 2026-11-30.csv"),
    "is in £ and gives no exchange rate": lambda: save(reports(CHARGES, "£")),
    "is in AUD and gives no exchange rate": lambda: save(cost_table(CHARGES, "AUD", "")),
    "lacks the columns SKU description (or sku.description); Cost": lambda: save("Service description,Price\nA,1\n"),
    "lacks the column Cost": lambda: save('{"service": "A", "sku": "B"}'),
    '"1,234", whose comma or point could mark either': lambda: save(f"{HEADER}Vertex AI;A;1,234\n"),
    '"#REF!", which is not a number': lambda: save(f"{HEADER}Vertex AI;A;#REF!\n"),
    "more cells than the header": lambda: save("service,sku,cost\nVertex AI,A,1,234.50\n"),
    '"Tuesday" where a date should be': lambda: save("Date,service,sku,cost\nTuesday,Vertex AI,A,1\n"),
    "has no lines below its header": lambda: save(HEADER),
    "Malformed JSON": lambda: save(json_lines(export_rows(CHARGES))[:-30]),
    "No such file": lambda: "missing.csv",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bill_that_cannot_be_compared_is_refused_with_the_cause(reconcile, cause):
    result = reconcile(REFUSED[cause](), "--write-prices", "rates.csv")
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
    assert not Path("rates.csv").exists()


@pytest.mark.parametrize(("limit", "most", "words"), [("MAX_ROWS", 5, "5 rows"), ("MAX_BYTES", 100, "GB")])
def test_a_bill_past_a_limit_is_refused(reconcile, monkeypatch, limit, most, words):
    monkeypatch.setattr(f"tasklake.finance.bill.file.{limit}", most)
    result = reconcile(save(cost_table(CHARGES)))
    assert result.status == 2
    assert f"{words} for a bill" in result.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--bill", SAMPLE], "--month"),
        (["--month", "2026-11"], "--bill"),
        (["--month", "2026-11", "--bill", SAMPLE, "--label", "team=search"], "--label"),
    ],
)
def test_it_needs_a_month_and_a_bill_and_takes_all_tasks(cli, lake, flags, cause):
    result = cli("report", "reconcile", "--lake", lake, *flags)
    assert result.status == 2
    assert cause in result.err


def test_written_prices_leave_no_difference_of_rate_and_earlier_spend_as_it_was(reconcile, lake):
    bill = save(cost_table(CHARGES))
    Path("mine.csv").write_text("model,effective_from,input,cached_input,output\nhouse-model,2026-01-01,1,1,7\n")
    assert reconcile(bill, "--prices", "mine.csv", "--discount", "10%", "--write-prices", "rates.csv").status == 0
    lines = Path("rates.csv").read_text().splitlines()
    assert lines[0].startswith("model,effective_from,input,cached_input,output,min_input_tokens,")
    assert lines[1].startswith("gemini-2.5-flash,2026-11-01 00:00:00-07:00,0.24,0.03,2,0,")
    assert lines[-1].startswith("house-model,2026-01-01,1,1,7,")
    query = (
        "select input, discount_share from prices where model = 'gemini-2.5-flash' and effective_from < '2026-11-01'"
    )
    assert sql(lake, query, prices="rates.csv") == [{"input": Decimal("0.3"), "discount_share": Decimal("0.1")}]
    rows = reconcile(bill, "--prices", "rates.csv").csv
    assert [Decimal(row["rate_difference_usd"]) for row in rows] == [0] * 5


def test_the_answer_comes_first_and_a_clean_bill_needs_no_warning(cli, lake):
    result = cli("report", "reconcile", "--month", "2026-11", "--bill", save(cost_table(CHARGES[:4])), "--lake", lake)
    assert result.err.splitlines()[0] == (
        "Billed for 2026-11 (Pacific time): $0.57, against the lake's $0.56. "
        "The difference is $0.01: $0.15 of quantity and -$0.14 of rate. Other usage in the lake's projects, for "
        "$0.09, stays out of the invoice. At the bill's net rates, the tasks' own usage gives an invoice of $0.39."
    )
    assert len(result.err.splitlines()) == 2


def test_a_closed_month_is_named_and_the_next_bills_rates_leave_it_alone(cli, reconcile, lake):
    shutil.copytree(lake, "closed")
    record("closed", tz="America/Los_Angeles")
    assert cli("close", "2026-10", "--lake", "closed").status == 0
    assert reconcile(save(cost_table(CHARGES)), "--write-prices", "rates.csv", lake="closed").status == 0
    statement = cli(
        "report", "statement", "--month", "2026-11", "--prices", "rates.csv", "--lake", "closed", "--format", "csv"
    )
    assert [(row["line"], Decimal(row["cost_usd"])) for row in statement.csv] == [("usage", Decimal("0.452"))]
    october = save(cost_table(CHARGES, days=("2026-10-01", "2026-10-31")))
    record("closed", tz="America/Los_Angeles", discount="50%")
    notes = reconcile(october, lake="closed", month="2026-10").err
    assert "The closed total of $0.14 is not the $0.07 here, as spend or rates have changed since" in notes


def test_a_month_closed_in_another_zone_is_said_to_be(cli, reconcile, lake):
    shutil.copytree(lake, "closed")
    assert cli("close", "2026-11", "--lake", "closed").status == 0
    notes = reconcile(save(cost_table(CHARGES)), lake="closed").err
    assert "The closed total of $0.42 is not the $0.56 here, as it was closed in UTC, not Pacific time." in notes


def test_an_introductory_credit_is_rate_and_saved_rates_are_standard_with_one_premium(new_project, reconcile):
    project = new_project(now=datetime(2026, 11, 10, tzinfo=UTC))
    for model, tokens in (("projects/p/locations/global/models/gemini-3.8-flash", 15), ("gemini-3.5-flash", 1)):
        project.world.call_model(project.world.create(status="WORKING", model=model), Usage(tokens * 10**6))
    project.export(events=True)
    bill = save(
        cost_table(
            [
                Charge("Gemini 3.8 Flash Global Text Input - Predictions", 15 * 10**6, "22.5", credit="-11.25"),
                Charge("Gemini 3.5 Flash Regional Text Input - Predictions", 10**6, "1.65"),
                Charge("Gemini 3.5 Flash Regional Text Input Priority - Predictions", 10**6, "2.97"),
            ]
        )
    )
    found = figures(reconcile(bill, "--write-prices", "rates.csv", lake=project.lake))
    assert found["gemini-3.8-flash", "input"] == "15000000 15000000 11.25 0 11.25 0 0 0 0.75"
    assert Path("rates.csv").read_text().splitlines()[1:] == [
        "gemini-3.5-flash,2026-11-01 00:00:00-07:00,1.5,0.15,9,0,the bill for 2026-11,0.1,",
        "gemini-3.8-flash,2026-11-01 00:00:00-07:00,0.75,0.075,3.75,0,the bill for 2026-11,0.1,"
        "2027-01-01 00:00:00-08:00",
    ]
    assert [row["cost_usd"] for row in project.report("cost", prices="rates.csv")] == [11.25, Decimal("1.65")]


@pytest.mark.parametrize(
    ("column", "cells", "days", "is_assumed"),
    [
        ("Date", ["11/01/2026", "31/01/2026"], ["2026-01-11", "2026-01-31"], False),  # A day past the 12th proves it.
        ("Date", ["01/11/26"], ["2026-11-01"], True),
        (
            "usage_start_time",
            ["12/1/2026 7:00 AM", "1.796112E9", "46357"],
            ["2026-11-30", "2026-12-01", "2026-11-30"],
            True,
        ),
        ("usage_start_time", ["2026-12-01", "01.12.2026"], ["2026-12-01"] * 2, False),
    ],
)
def test_a_file_has_one_order_of_day_and_month_and_only_the_exports_times_are_in_utc(
    lake, column, cells, days, is_assumed
):
    bill = save([[column, "service", "sku", "cost"], *([cell, "A", "B", "1"] for cell in cells)])
    with open_reader(open_storage(lake), parse_options(month="2026-11", bill=bill)) as reader:
        rows = reader.database.connection.sql(f"select first_day::varchar, is_order_assumed from ({bill_rows(reader)})")
        assert sorted(rows.fetchall()) == [(day, is_assumed) for day in sorted(days)]


def test_its_workbook_prints_one_page_wide(reconcile):
    assert reconcile(save(cost_table(CHARGES)), "--format", "xlsx", "--output", "out.xlsx").status == 0
    book = openpyxl.load_workbook("out.xlsx")
    assert [(each.sheet_properties.pageSetUpPr.fitToPage, each.page_setup.fitToHeight) for each in book] == [
        (True, 0)
    ] * 2
    assert book["Notes"].column_dimensions["A"].alignment.wrap_text


def test_written_prices_never_replace_the_bill(reconcile):
    bill = save(cost_table(CHARGES))
    before = Path(bill).read_bytes()
    assert reconcile(bill, "--write-prices", f"./{bill}").status == 2
    assert Path(bill).read_bytes() == before


def test_the_shipped_bill_is_what_the_demo_used():
    assert SAMPLE.read_text(encoding="utf-8") == demo_bill()


def test_the_demo_agrees_with_its_bill_and_with_report_cost(demo_lake):
    lake = tasklake.open(demo_lake)
    options = {"month": "2026-11", "default_model": "gemini-2.5-flash"}
    frame = lake.report("reconcile", bill=SAMPLE, **options)
    cost = lake.report("cost", tz="America/Los_Angeles", **options)
    assert frame["cost_usd"].sum() == pytest.approx(cost["cost_usd"].sum(), abs=1e-9)
    *_, tax, total = (Decimal(line.split(",")[-2]) for line in SAMPLE.read_text().splitlines()[-2:])
    assert frame["billed_usd"].sum() + frame["credits_usd"].sum() + 4.3 == pytest.approx(float(total - tax))
    assert frame["credits_usd"].sum() == pytest.approx(-15)  # The introductory ones are part of the rate.
    # Every cached token comes from a model call, so the lake has each one that the emulator billed.
    cached = frame[(frame["token_kind"] == "cached_input") & frame["model"].str.startswith("gemini", na=False)]
    assert list(cached["billed_tokens"]) == list(cached["metered_tokens"])
    assert list(cached["effective_rate"].astype(float)) == pytest.approx([0.03, 0.144626, 0.165, 0.11])
