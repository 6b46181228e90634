"""Three months of $100 million and over 10^13 tokens each. October is invoiced in yen, and November in rupiah.

| task        | team     | tokens                                  | cost         |
|-------------|----------|-----------------------------------------|--------------|
| big         | search   | 20 calls of 2 billion in, 2 billion out | $70,000,000  |
| sub, of big | search   | 8 calls of 2 billion in                 | $4,000,000   |
| pay         | payments | 5 calls of 2 billion in, 2 billion out  | $17,500,000  |
| unseen      | none     | 10 trillion, which no call covers       | $8,500,000   |

December is open, and also has three days of $100 each and a trillion tokens with no price.
"""

import shutil
import tomllib
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pytest
from playwright.sync_api import sync_playwright

from support import bills
from support.project import Project, record, report
from support.receiver import receiving
from tasklake.emulator.server import Emulator, error_reply
from tasklake.emulator.world import Goal, Usage, Verifier, World
from tasklake.errors import UsageError
from tasklake.finance.months import Closing, close_month
from tasklake.pricing.cells import parse_invoice
from tasklake.reports.catalog import REPORTS
from tasklake.reports.options import parse_options
from tasklake.storage import open_storage
from tasklake.terms.tables import RULES

MILLION, BILLION, TRILLION = 10**6, 10**9, 10**12
PRO = "gemini-2.5-pro"
# The API counts a call's tokens in 32 bits, so long prompts are dear here, to keep the calls few.
# An estimate takes the lower tier: 90% at $0.50 and 10% at $4 are $0.85 a million.
PRICES = f"""model,effective_from,min_input_tokens,input,cached_input,output
{PRO},2025-01-01,0,0.5,0.05,4
{PRO},2025-01-01,200001,250,25,1500
"""
TOKENS = 10 * TRILLION + 116 * BILLION
INVOICES = {"2025-10": "15,000,000,001 JPY", "2025-11": "1.700.000.000.000,01 IDR"}
SETTINGS = """
lake = "lake"
prices = "prices.csv"
budgets = [
    { name = "All", monthly_usd = 150_000_000 },
    { name = "Search", label = "team=search", monthly_usd = 10_000, thresholds = [100, 1000] },
    { name = "Most", monthly_usd = "999,999,999,999.99", thresholds = [999_999_999_999] },
]
alerts = { runaway_usd = 50_000_000, spike_usd = 90_000_000 }
max_age = "1d"
"""
# The bill has 30 trillion short tokens of input, where the lake estimates 9, and charges $1,200 for long output.
BILL = [
    bills.Charge("Gemini 2.5 Pro Text Input - Predictions", 30 * TRILLION, "15000000"),
    bills.Charge("Gemini 2.5 Pro Text Input (Long) - Predictions", 66 * BILLION, "16500000"),
    bills.Charge("Gemini 2.5 Pro Text Output - Predictions", TRILLION, "4000000"),
    bills.Charge("Gemini 2.5 Pro Text Output (Long) - Predictions", 50 * BILLION, "60000000", "-1000000"),
]
# For reports of money or tokens: a column, and its sum in November. The statement's workbook has tests of its own.
NOVEMBER_SUMS = {
    "cost": ("cost_usd", 100 * MILLION),
    "cost-changes": ("previous_cost_usd", 100 * MILLION),
    "cost-entries": ("cost_usd", 100 * MILLION),
    "spend-over-time": ("tokens", TOKENS),
    "spend-per-subtask": ("own_tokens", TOKENS),
    "task-facts": ("own_cost_usd", 100 * MILLION),
    "goals": ("cost_per_succeeded_goal_usd", 17_500_000),
    "monthly-budgets": ("spent_usd", 274 * MILLION),
    "charges": ("amount", Decimal("1700000000000.01")),
    "focus": ("BilledCost", 100 * MILLION),
    "reconcile": ("billed_usd", 95_500_000),
}
# The amounts that are broken over two lines, or reach past their cell or tile.
BROKEN_AMOUNTS = r"""() => {
    const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const text = texts.currentNode, holder = text.parentElement.closest("td, .tile");
        if (!holder?.checkVisibility() || holder.closest(".scroll")) continue;
        for (const amount of text.data.matchAll(/\d[\d,.]{6,}/g)) {
            const range = new Range();
            range.setStart(text, amount.index);
            range.setEnd(text, amount.index + amount[0].length);
            const lines = range.getClientRects();
            if (lines.length > 1 || lines[0]?.right > holder.getBoundingClientRect().right + 1) broken.push(amount[0]);
        }
    }
    return broken;
}"""
pytestmark = pytest.mark.xdist_group("large amounts")


def at(month, day, hour=0):
    return datetime(2025, month, day, hour, tzinfo=UTC)


def record_terms(folder):
    terms = tomllib.loads(SETTINGS)
    record(folder / terms.pop("lake"), **terms | {"prices": str(folder / terms["prices"])})


def spend_a_month(world, month):
    world.now = at(month, 10)
    big = world.create(f"big{month}", "WORKING", model=PRO, labels={"team": "search"})
    sub = world.create(f"sub{month}", "WORKING", model=PRO, parent=big)
    goals = [Goal("paid", "SUCCEEDED", [Verifier("audit", "FAILED")])]
    pay = world.create(f"pay{month}", "WORKING", model=PRO, labels={"team": "payments"}, goals=goals)
    unseen = world.create(f"unseen{month}", "WORKING", model=PRO, token_limit=10 * TRILLION)
    for task, call_count, output in ((big, 20, 2 * BILLION), (sub, 8, 0), (pay, 5, 2 * BILLION)):
        for _ in range(call_count):
            world.call_model(task, Usage(2 * BILLION, output=output))
    world.call_tool(pay, "transfer")
    world.spend(unseen, 10 * TRILLION)
    for task, status in ((sub, "FAILED"), (big, "COMPLETED"), (pay, "REQUIRES_ACTION"), (unseen, "COMPLETED")):
        world.set_status(task, status)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, world = tmp_path_factory.mktemp("large"), World(now=at(10, 1))
    (folder / "prices.csv").write_text(PRICES)
    with Emulator(world) as emulator:
        project = Project(world, emulator, folder / "lake")
        spend_a_month(world, 10)
        spend_a_month(world, 11)
        world.now = at(12, 1, 12)
        project.export(events=True)
        record_terms(folder)
        for month, invoice in INVOICES.items():
            options = parse_options(month=month)
            close_month(open_storage(project.lake), options, Closing(parse_invoice(invoice)))
        for day in (7, 8, 9):
            world.now = at(12, day)
            world.call_model(world.create(status="WORKING", model=PRO), Usage(400_000))
        spend_a_month(world, 12)
        world.spend(world.create(status="WORKING", model="tuned"), TRILLION)
        world.now = at(12, 10, 12)
        project.export(events=True)
    return folder


@pytest.fixture(autouse=True)
def in_a_copy(folder, in_an_empty_folder):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    Path("tasklake.toml").write_text(SETTINGS)


def save_bill(currency="IDR", rate="17000", change=lambda cell: cell):
    rows = bills.cost_table(BILL, currency, rate, ("2025-11-01", "2025-11-30"))
    return bills.save([list(map(change, row)) for row in rows])


def lower_prices_by_a_tenth(day):
    Path("prices.csv").write_text(f"{PRICES}{PRO},{day},0,0.45,0.045,3.6\n{PRO},{day},200001,225,22.5,1350\n")
    record_terms(Path())


def figures(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def rows_of(sheet):
    """By their first cell."""
    return {row[0]: row[1:] for row in sheet.iter_rows(values_only=True)}


def hashed_cells(book):
    """The numbers that Excel would show as ####. A column's width is counted in digits."""
    for sheet in book:
        widths = {n: each.width for each in sheet.column_dimensions.values() for n in range(each.min, each.max + 1)}
        for cell in (cell for row in sheet.iter_rows() for cell in row if type(cell.value) in (int, float)):
            currency = cell.number_format.partition('"')[2]
            shown = f"{cell.value:,.{2 if '.' in cell.number_format else 0}f}{currency}"
            if "#,##" in cell.number_format and len(shown) + 1 > widths[cell.column]:
                yield f"{sheet.title}!{cell.coordinate}"


@pytest.mark.parametrize("name", REPORTS)
def test_every_report_gives_november_whole_on_a_screen_and_in_a_sheet(cli, name):
    command = ["report", name, "--month", "2025-11", *(["--bill", save_bill()] if name == "reconcile" else [])]
    screen, saved = cli(*command), cli(*command, "--output", "report.xlsx")
    assert (screen.status, saved.status) == (0, 0), screen.err + saved.err
    assert "No rows" not in screen.out and "…" not in screen.out
    book = openpyxl.load_workbook("report.xlsx")
    assert list(hashed_cells(book)) == []
    if name in NOVEMBER_SUMS:
        column, total = NOVEMBER_SUMS[name]
        cells = {heading: rest for heading, *rest in book["Report"].iter_cols(values_only=True)}[column]
        assert sum(Decimal(str(cell or 0)) for cell in cells) == total


def test_savings_and_one_task_are_exact(cli):
    savings = {row["kind"]: row["saving_usd"] for row in report("lake", "savings", month="2025-11")}
    # At the lower tier, 66 billion in and 50 billion out would cost $33,000 and $200,000.
    assert (savings["failed"], savings["long_prompt"]) == (4 * MILLION, 91_500_000 - 233_000)
    assert "$74,000,000.00 for 96,000,000,000 tokens" in cli("show", "big11").out


def test_a_change_of_millions_is_split_into_more_and_dearer_tokens():
    lower_prices_by_a_tenth("2025-11-01")
    rows = report("lake", "cost-changes", month="2025-11", by="label:team")
    assert figures(rows, "change_usd", "more_tokens_usd", "dearer_tokens_usd") == [
        (-7_400_000, 0, -7_400_000),
        (-1_750_000, 0, -1_750_000),
        (-850_000, 0, -850_000),
    ]


@pytest.mark.parametrize(
    ("allocate", "yen", "rupiah"),
    [
        ([], ["11100000001", "2625000000", "1275000000"], ["1258000000000.01", "297500000000", "144500000000"]),
        # 78.25% and 21.75%.
        (["--allocate", "even"], ["11737500001", "3262500000"], ["1330250000000.01", "369750000000"]),
        # 148 and 35 parts of 183. Search's are 12,131,147,541.79 yen and 1,374,863,387,978.1502 rupiah.
        (["--allocate", "proportional"], ["12131147542", "2868852459"], ["1374863387978.15", "325136612021.86"]),
    ],
)
def test_charges_add_up_to_invoices_in_yen_and_rupiah(cli, allocate, yen, rupiah):
    rows = cli("report", "charges", "--by", "label:team", "--until", "2025-12-01", "--format", "csv", *allocate).csv
    assert figures(rows, "amount", "currency") == [(each, "JPY") for each in yen] + [(each, "IDR") for each in rupiah]


def test_a_changed_price_adjusts_both_closed_months_in_the_workbook(cli):
    lower_prices_by_a_tenth("2025-10-01")
    flags = ["--month", "2025-12", "--by", "label:team", "--output", "december.xlsx"]
    assert "with -$20,000,000.00 of adjustments" in cli("report", "statement", *flags).err
    book = openpyxl.load_workbook("december.xlsx")
    summary = rows_of(book["Summary"])
    search = dict(zip(summary["Team"], summary["search"], strict=True))
    # The invoices stand, and no team's share of them has moved, so only December's own usage is charged.
    assert (search["Charge"], search["Usage"], "Corrections" in book.sheetnames) == (66_600_000, 66_600_000, False)
    assert list(hashed_cells(book)) == []


def test_workbook_leads_from_dollars_to_the_invoice(cli):
    assert cli("report", "statement", "--month", "2025-11", "--by", "label:team", "-o", "november.xlsx").status == 0
    book = openpyxl.load_workbook("november.xlsx")
    assert book["Summary"]["A1"].value == "Statement for November 2025: 1,700,000,000,000.01 IDR to charge"
    assert rows_of(book["Summary"])["Total"][:2] == (1_700_000_000_000.01,) * 2
    assert rows_of(book["By model"])["Total"][0] == 100 * MILLION
    assert "17,000.0000 IDR for each dollar" in book["Summary"]["A3"].value


@pytest.mark.parametrize(("currency", "rate"), [("JPY", "150"), ("IDR", "17000")])
def test_bill_in_yen_or_rupiah_is_split_into_quantity_and_rate(cli, currency, rate):
    result = cli("report", "reconcile", "--month", "2025-11", "--bill", save_bill(currency, rate), "--format", "csv")
    columns = ("billed_usd", "credits_usd", "cost_usd", "quantity_difference_usd", "rate_difference_usd")
    assert [[round(Decimal(cell), 6) for cell in row] for row in figures(result.csv, *columns)] == [
        [31_500_000, 0, 21 * MILLION, 10_500_000, 0],
        [64 * MILLION, -MILLION, 79 * MILLION, 0, -15 * MILLION],
    ]


@pytest.mark.parametrize(
    ("cost", "reason"), [("1.02001E+12", "a spreadsheet has dropped"), ("1,000,000,000,000,000.00", "past the limit")]
)
def test_bill_with_a_shortened_or_endless_cost_is_refused(cli, cost, reason):
    bill = save_bill(change=lambda cell: cost if cell.startswith("1,020,000,000,000.") else cell)
    result = cli("report", "reconcile", "--month", "2025-11", "--bill", bill)
    assert result.status == 2 and reason in result.err


@pytest.mark.parametrize(
    ("largest", "refused"),
    [("9,999,999,999,999.99 IDR", "10,000,000,000,000 IDR"), ("999,999,999,999.999 IQD", "1,000,000,000,000 IQD")],
)
def test_an_invoice_may_have_the_fifteen_digits_that_a_spreadsheet_keeps(largest, refused):
    assert str(parse_invoice(largest)) == largest
    with pytest.raises(UsageError, match="past the limit"):
        parse_invoice(refused)


def test_every_rule_raises_its_alert_and_each_is_sent_once(cli, monkeypatch):
    world = World(now=at(12, 10, 13), project="another-project")
    with Emulator(world) as emulator, receiving() as hook:
        project, emulator.intercept = Project(world, emulator, Path("lake")), lambda _: error_reply(403, "No")
        monkeypatch.setenv("TASKLAKE_NOTIFY", hook.url)
        assert cli(*project.export_command, "--events").status == 1
        rows = cli("alerts", "--format", "csv").csv
        assert {row["rule"] for row in rows} == set(RULES) and len(hook.take_titles()) == len(rows)
        assert figures(rows, "rule", "amount_usd")[:7] == [
            ("budget", "100000300"),
            ("budget", "74000000"),
            ("budget_forecast", "100000300"),
            ("runaway", "74000000"),
            ("spike", "100000000"),
            ("task_budget", "8500000"),
            ("waiting", "17500000"),
        ]
        # $100,000,300 in 9.5 days of 31, of which the runaway's $74 million counts once.
        assert "reached 1000%" in rows[1]["message"] and "heading for $158,843,084.21" in rows[2]["message"]
        # After another export, what was sent is priced again, to tell whether it still stands.
        emulator.intercept = lambda _: None
        assert cli(*project.export_command, "--events").status == 0
        assert hook.take_titles() == [f"tasklake stale: {world.parent}"]


def test_views_file_has_the_same_amounts(cli):
    assert cli("views").status == 0
    with duckdb.connect("tasklake.duckdb", read_only=True) as views:
        assert views.sql("select sum(cost_usd) from priced_entries").fetchall() == [(300_000_300,)]
        charges = views.sql("select currency, sum(amount) from reports.charges group by all").fetchall()
    assert dict(charges) == {"JPY": 15_000_000_001, "IDR": Decimal("1700000000000.01"), "USD": 100_000_300}


@pytest.mark.parametrize(
    ("dates", "tiles"),
    [(["--month", "2025-11"], ["1,700,000,000,000.01 IDR", "~$100,000,000.00"]), ([], ["~$300,000,300.00"])],
)
def test_dashboard_shows_each_amount_on_one_line(cli, dates, tiles):
    # A page has room for the budget of any real month, but not for one of a trillion dollars.
    Path("tasklake.toml").write_text(SETTINGS.replace("999,999,999,999.99", "999,999,999.99"))
    assert cli("terms", "--apply").status == cli("dashboard", *dates).status == 0
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on PATH, so the dashboard was not opened")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"]).new_page()
        page.goto(Path("dashboard.html").resolve().as_uri(), timeout=180_000)
        assert [text.rstrip("+") for text in page.locator("#charge-tile b, #total-cost").all_inner_texts()] == tiles
        for media, width in (("screen", 1280), ("screen", 901), ("screen", 360), ("print", 703)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert (page.evaluate("document.documentElement.scrollWidth"), page.evaluate(BROKEN_AMOUNTS)) == (width, [])
