"""A month-end in one command: the bill's invoice, the dry run, and one amount for each team wherever it appears."""

import html
import json
import re
import time
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from support.bills import Charge, cost_table, reports, save
from support.months import PRO, at, set_clock
from support.project import Project, files_in
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import Usage, World

PRO_INPUT = "Gemini 2.5 Pro Text Input - Predictions"
OUTPUTS = "".join(
    f'[[outputs]]\nreport = "{report}"\nmonth = "MONTH"\npath = "{folder}/{{month}}.{ending}"\n'
    for report, folder, ending in (
        ("statement", "teams/{label:team}", "xlsx"),
        ("dashboard", "teams/{label:team}", "html"),
        ("dashboard", "company", "html"),
    )
)
REORGANISATION = '[[label_rules]]\nlabel = "team=growth"\nset = "team=ads"\nsince = 2026-10-01\n'


def spend(world, task, dollars):
    """At Pro's $1.25 for a million, in prompts that are not long."""
    for _ in range(dollars * 4):
        world.call_model(task, Usage(200_000))


def bill(*charges, month="2026-11", **fields):
    days = (f"{month}-01", f"{month}-30")
    return save(cost_table(charges, days=days, **fields))


@pytest.fixture
def november(new_project):
    """Search uses 4 million input tokens of Pro, and ads 2 million."""
    project = new_project(at(11, 10))
    for team, calls in (("search", 20), ("ads", 10)):
        task = project.world.create(team, "WORKING", model=PRO, labels={"team": team})
        for _ in range(calls):
            project.world.call_model(task, Usage(200_000))
    project.world.now = at(12, 1, 12)
    project.export(events=True)
    Path("tasklake.toml").write_text(f'lake = "{project.lake}"\n')
    return project


def test_the_invoice_is_the_tasks_usage_at_the_bills_rates_and_a_dry_run_writes_nothing(november, cli):
    Path("tasklake.toml").write_text(f'lake = "{november.lake}"\n[[outputs]]\nreport = "charges"\npath = "out.csv"')
    others = Charge(PRO_INPUT, 240_000_000, "300", project="chatbot"), Charge("VAT", 0, "59", cost_type="tax")
    file = bill(Charge(PRO_INPUT, 10_000_000, "10"), *others, currency="EUR", rate="0.9")
    compared = cli("report", "reconcile", "--month=2026-11", "--bill", file, "--format=json")
    assert [(row["billed_usd"], row["difference_usd"]) for row in compared.json if row["project"]] == [(300, 300)]
    assert "The difference is $302.50" in compared.err and "the lake lacks: chatbot" in compared.err

    before = files_in(".")
    dry = cli("close", "2026-11", "--bill", file, "--dry-run")
    assert (dry.status, files_in(".") == before) == (0, True)
    real = cli("close", "2026-11", "--bill", file)
    for result in (compared, dry, real):
        assert "gives an invoice of 5.40 EUR" in result.err and "for 3.60 EUR, stays out" in result.err
    assert dry.out.partition("Would close")[0] == real.out.partition("Closed")[0]
    assert re.search(r"search +3\.60 EUR.*\nads +1\.80 EUR", dry.out)
    assert "search,3.6,0,3.6,EUR,true" in Path("out.csv").read_text()
    assert "already closed" in cli("close", "2026-11", "--bill", file).out


def test_a_close_writes_its_own_month_for_an_output_that_follows_the_calendar(new_project, cli):
    project = new_project(at(9, 10))
    spend(project.world, project.world.create(model=PRO), 5)
    project.world.now = at(10, 2)
    project.export(events=True)
    output = '[[outputs]]\nreport = "charges"\nmonth = "this"\npath = "{month}.json"'
    Path("tasklake.toml").write_text(f'lake = "{project.lake}"\n{output}')
    for flags, amount, is_closed in (
        (["--invoice=4 EUR"], 4, True),
        (["--reopen"], 5, False),
        (["--invoice=3 EUR"], 3, True),
    ):
        assert cli("close", "2026-09", *flags).status == 0
        (row,) = json.loads(Path("2026-09.json").read_text())
        assert (row["amount"], row["is_closed"]) == (amount, is_closed)


@pytest.mark.parametrize(
    ("write", "flags", "words"),
    [
        (lambda: bill(Charge(PRO_INPUT, 0, "10")), (), "counts no tokens for gemini-2.5-pro"),
        (lambda: bill(Charge(PRO_INPUT, 10**7, "10"), month="2026-09"), (), "is a bill for 2026-09"),
        (lambda: bill(Charge(PRO_INPUT, 10**7, "10"), currency="", rate="1.4"), (), "does not name one currency"),
        (lambda: bill(Charge("Embeddings for Text", 10**7, "10")), (), "add --yes"),
        (lambda: save(reports([Charge(PRO_INPUT, 10**7, "10")], "€")), (), "gives no exchange rate"),
        (lambda: "bill.csv", ("--invoice", "5 EUR"), "Give one of them"),
    ],
)
def test_a_bill_that_gives_no_sure_invoice_closes_nothing(november, cli, write, flags, words):
    result = cli("close", "2026-11", "--bill", write(), *flags)
    assert result.status and words in result.err, result.err
    assert november.sql("from closes") == []


def test_a_bill_needs_the_lake_to_have_seen_the_end_of_googles_month(new_project, cli):
    project = new_project(at(11, 10))
    spend(project.world, project.world.create(model=PRO), 5)
    project.world.now = at(12, 1, 2)
    project.export(events=True)
    result = cli("close", "2026-11", "--bill", bill(Charge(PRO_INPUT, 10**7, "10")), "--lake", project.lake)
    assert (result.status, "had not ended in America/Los_Angeles" in result.err) == (1, True)


def test_an_invoice_that_is_far_off_needs_yes(november, cli):
    def close(month, invoice, *flags):
        return cli("close", month, "--invoice", invoice, *flags)

    # The usage is $7.50.
    for invoice in ("22.51 EUR", "2.49 GBP", "$0"):
        assert "over 3 times off the usual" in close("2026-11", invoice).err
    assert [close("2026-11", each, "--dry-run").status for each in ("22.50 EUR", "2.50 GBP")] == [0, 0]
    assert close("2026-11", "1125 JPY").status == 0
    spend(november.world, november.world.tasks["ads"], 2)
    november.world.now = at(1, 2)
    november.export(events=True)
    assert "off 2026-11's rate of 150.0000" in close("2026-12", "3000 JPY").err
    assert (close("2026-12", "3000 JPY", "--yes").status, len(november.sql("from closes"))) == (0, 2)


@pytest.mark.parametrize(("local_zone", "words"), [("Europe/Berlin", "ends at 2026-10-01 09:00 CEST"), ("PST8PDT", "")])
def test_last_says_when_the_month_that_is_meant_will_end(new_project, cli, monkeypatch, local_zone, words):
    project = new_project(at(9, 20))
    spend(project.world, project.world.create(model=PRO), 1)
    project.export(events=True, tz="America/Los_Angeles")
    with monkeypatch.context() as patch:
        set_clock(patch, at(10, 1, 5))
        patch.setenv("TZ", local_zone)
        time.tzset()
        result = cli("close", "last", "--lake", project.lake)
    time.tzset()
    assert words in result.err and [row["month"] for row in project.sql("from closes")] == (
        [] if words else ["2026-08"]
    )


def amount_in(text):
    return Decimal(re.sub(r"[^\d.-]", "", text))


def in_terminal(out):
    heading, _, *rows = (re.split(r"  +", line.strip()) for line in out.partition("\n\n")[0].splitlines())
    charges = {row[0]: amount_in(row[heading.index("charge")]) for row in rows if len(row) == len(heading)}
    return {team: amount for team, amount in charges.items() if amount}


def in_workbook(path):
    """The parts, which must add up to the charge below them."""
    rows = list(openpyxl.load_workbook(path)["Summary"].values)
    *parts, (name, charge) = (
        (row[0], Decimal(str(row[1]))) for row in rows[[row[0] for row in rows].index("Part") + 1 :]
    )
    assert (name, sum(amount for _, amount in parts)) == ("Charge", charge)
    return charge, dict(parts)


def on_page(path):
    section = re.search(r'id="closed".*?</table>', Path(path).read_text(), re.DOTALL)[0]
    rows = re.findall(r'<th scope="row">\s*([^<\n]+)((?:(?!</tr>).)*)data-label="charge">([^<]*)', section, re.DOTALL)
    for _, cells, charge in rows:
        assert sum(map(amount_in, re.findall(r'data-label="\w+">([^<]*)', cells))) == amount_in(charge)
    return {html.unescape(name): amount_in(charge) for name, _, charge in rows}


def test_three_month_ends_give_each_team_one_amount_everywhere(tmp_path, cli):
    world, doomed = World(now=at(9, 10)), World(now=at(9, 10), project="doomed")
    with Emulator(world, doomed) as emulator:
        project = Project(world, emulator, tmp_path / "lake")
        settings = f'lake = "{project.lake}"\nallocate = "proportional"\n{REORGANISATION}'

        def export(moment):
            world.now = doomed.now = moment
            Path("tasklake.toml").write_text(settings)  # A page takes seconds, so only the closes write them.
            result = cli("export", world.parent, doomed.parent, "--endpoint", emulator.url, "--max-rpm=0")
            assert result.status == 0, result.err

        def close(month, euros, expected):
            """The bill has far more use than the tasks', at a rate that gives these euros for each dollar of theirs."""
            Path("tasklake.toml").write_text(settings + OUTPUTS.replace("MONTH", month))
            file = bill(Charge(PRO_INPUT, 800_000_000, "1000"), month=month, currency="EUR", rate=euros)
            result = cli("close", month, "--bill", file)
            assert result.status == 0, result.err
            assert in_terminal(result.out) == expected, result.out
            check(month, expected)
            return result

        def check(month, expected):
            expected = {team: Decimal(amount) for team, amount in expected.items()}
            stored = project.sql(f"select payer, amount from closed_charges where month = '{month}'")
            assert {row["payer"]: row["amount"] for row in stored} == expected == on_page(f"company/{month}.html")
            assert {path.parent.name for path in Path().glob(f"teams/*/{month}.*")} == expected.keys()
            for team, amount in expected.items():
                assert in_workbook(f"teams/{team}/{month}.xlsx")[0] == amount
                assert on_page(f"teams/{team}/{month}.html") == {team: amount}

        def euros(**amounts):
            return {team: Decimal(amount) for team, amount in amounts.items()}

        growth, search, nobody = (
            world.create(name, "WORKING", model=PRO, labels={"team": name} if name != "nobody" else {})
            for name in ("growth", "search", "nobody")
        )
        labs = doomed.create("labs", "WORKING", model=PRO, labels={"team": "labs"})
        for place, task, dollars in ((world, growth, 4), (world, search, 10), (world, nobody, 4), (doomed, labs, 2)):
            spend(place, task, dollars)
        export(at(10, 2))
        # $4, $10 and $2, each with a quarter more for its share, at 0.9 EUR.
        september = euros(growth="4.50", search="11.25", labs="2.25")
        close("2026-09", "0.9", september)

        # Growth is now part of ads, and the project of labs is deleted.
        spend(world, growth, 6)
        spend(world, search, 4)
        emulator.organisation.projects["doomed"].state = "DELETE_REQUESTED"
        export(at(11, 2))
        close("2026-10", "0.95", euros(ads="5.70", search="3.80"))
        assert cli("close", "--reopen", "2026-10").status == 0
        assert "Not closed" in openpyxl.load_workbook("teams/ads/2026-10.xlsx")["Summary"]["A2"].value
        october = euros(ads="4.80", search="3.20")
        close("2026-10", "0.8", october)

        # $6 of search's turn up late for October, whose 8 EUR are then shared as 6 to 10.
        world.now = at(10, 20)
        spend(world, search, 6)
        world.now = at(11, 10)
        spend(world, search, 3)
        spend(world, growth, 1)
        export(at(12, 2))
        result = close("2026-11", "1", euros(ads="-0.80", search="4.80"))
        assert re.search(r"search +October 2026 +3\.00 EUR +usage was found", result.out)
        assert re.search(r"search .* 3\.20 EUR +\+1\.60 EUR", result.out)
        assert in_workbook("teams/ads/2026-11.xlsx")[1] == {
            "Usage": 1,
            "Correction to October 2026: the month's cost changed, so its invoice is shared anew": Decimal("-1.80"),
        }
        assert re.search(r"refund of <[^>]*>1\.80 EUR", Path("teams/ads/2026-11.html").read_text())
        assert "part of the charge for November 2026" in Path("teams/ads/2026-10.html").read_text()
        check("2026-09", september)
        check("2026-10", october)


def test_a_teams_page_gives_a_closed_month_at_one_cent_only(demo_lake, cli):
    """Search's October cost $26.286, and rounding the payers together charged it $26.28."""
    assert cli("dashboard", "--month=2026-10", "--label=team=search", "--lake", demo_lake).status == 0
    assert set(re.findall(r"\$26\.2\d", Path("dashboard.html").read_text())) == {"$26.28"}
