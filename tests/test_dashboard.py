"""The dashboard in a real browser. Expected amounts come from the reports, or from the emulator's own record."""

import re
import shlex
import shutil
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.months import december, november
from support.project import Project, report, sql
from tasklake.dates import parse_zone
from tasklake.delivery.dashboard import write_dashboard
from tasklake.emulator.server import Emulator, error_reply
from tasklake.emulator.world import Usage, World
from tasklake.render.cells import marked_cost, signed_dollars
from tasklake.render.dashboard import words
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.storage import open_storage
from tasklake.text import dollars

CHROMIUM = shutil.which("chromium")
ATTACK = """</script><img src=x onerror="console.log(1)"><a href='x'>link</a>"""
RUNAWAY_ROOT, RUNAWAY = "3821e74bb7", "05b1009f79"
SPIKE = {"since": "2026-11-30", "until": "2026-12-01"}
NOVEMBER = {"month": "2026-11", "grain": "week", "discount": "15%"}
DESKTOP, PHONE, A4, A5 = 1280, 360, 703, 468
UNREADABLE = re.compile(
    r"<\$|\d\?|runaway_usd|page covers holds|requires.action|\s--[a-z]|ledger|_(?:usd|tokens|count|unrep)", re.I
)
pytestmark = pytest.mark.xdist_group("dashboard")


@pytest.fixture(scope="module")
def open_page():
    """Opens a file. The console must stay clean, and no request may leave the page."""
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH, so the dashboard was not opened")
    troubles = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])

        def open_file(path, **device):
            page = browser.new_page(**{"viewport": {"width": DESKTOP, "height": 800}} | device)
            url = Path(path).resolve().as_uri()
            page.on("console", lambda message: troubles.append(message.text))
            page.on("pageerror", troubles.append)
            page.on("request", lambda request: request.url == url or troubles.append(request.url))
            page.goto(url, timeout=180_000)
            assert Path(path).stat().st_size < 10e6
            return page

        yield open_file
        browser.close()
    assert troubles == []


@pytest.fixture(scope="module")
def demo(open_page, demo_lake, tmp_path_factory):
    """The demo's page for some options. Each is made once, and then set back."""
    pages = {}

    def visit(**options):
        if (key := repr(options)) not in pages:
            path = tmp_path_factory.mktemp("page") / "page.html"
            write_dashboard(open_storage(demo_lake), parse_options(**options), path)
            pages[key] = open_page(path)
        pages[key].emulate_media(media="screen", color_scheme="light", forced_colors="none")
        pages[key].evaluate("document.querySelectorAll('.figures, #how').forEach(each => each.open = false)")
        resize(pages[key], DESKTOP)
        return pages[key]

    return visit


@pytest.fixture
def visit(open_page, cli):
    def run_command(lake, *options):
        result = cli("dashboard", "--lake", lake, *options)
        assert result.status == 0, result.err
        return open_page("dashboard.html")

    return run_command


def resize(page, width):
    page.set_viewport_size({"width": width, "height": 640 if width == PHONE else 800})
    page.evaluate("new Promise(requestAnimationFrame)")


def rows(page, table):
    """The cells of the shown rows."""
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.replace(/\\s+/g, ' ').trim()))"
    return page.locator(f"{table} tbody tr:visible").evaluate_all(cells)


def ticks(page, chart, axis):
    return page.locator(f"{chart} .chart:visible .{axis}tick text").all_text_contents()


def changes_of(lake, **options):
    """With the columns that decide the marks."""
    with open_reader(open_storage(lake), parse_options(**options)) as reader:
        return reader.records("cost_changes", is_for_screen=True)


def open_figures(page):
    page.evaluate("document.querySelectorAll('.figures').forEach(each => each.open = true)")


def is_on_first_screen(page, selector):
    return page.locator(selector).evaluate("each => each.getBoundingClientRect().bottom + scrollY <= innerHeight")


def prose(page):
    """All text, folded or not, but for the commands that are there to be copied."""
    return page.evaluate("""() => {
        const copy = document.body.cloneNode(true);
        copy.querySelectorAll("script, code.id").forEach(each => each.remove());
        return copy.textContent;
    }""")


def colours(page):
    """Of each group, in the key. The bars must have the same."""
    key = "rows => rows.map(row => [row.innerText.trim(), getComputedStyle(row.firstChild).backgroundColor])"
    keyed = dict(page.locator(".groups:visible tbody th").evaluate_all(key))
    bars = page.locator("#cost .chart:visible .trace .point:first-child path")
    assert bars.evaluate_all("bars => bars.map(bar => bar.style.fill)") == list(keyed.values())
    return keyed


def spilling(page):
    """What is cut off, or reaches past its card or the screen."""
    return page.evaluate("""() => [...document.querySelectorAll("header *, th, td, li, summary *, .tile *, .main-svg")]
        .filter(each => each.checkVisibility())
        .filter(each => {
            const edge = (each.closest(".card, .tile") ?? document.body).getBoundingClientRect().right;
            const isCut = each.matches("th, td") && each.scrollWidth > each.clientWidth + 1;
            return isCut || each.getBoundingClientRect().right > Math.min(edge, innerWidth);
        }).map(each => each.outerHTML.slice(0, 200))""")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_first_screen_has_the_total_the_dearest_team_and_the_largest_saving(demo, demo_lake, width):
    page, teams, saving = demo(), report(demo_lake, "cost", by="label:team"), report(demo_lake, "savings")[0]
    resize(page, width)
    assert all(is_on_first_screen(page, f"#{tile}-tile") for tile in ("cost", "dearest", "saving"))
    expect(page.locator("#total-cost")).to_have_text(dollars(sum(team["cost_usd"] or 0 for team in teams)) + "+")
    expect(page.locator("#dearest-tile")).to_contain_text(f"Dearest team search {marked_cost(teams[0])}")
    assert saving["kind"] == "retry_loop"
    expect(page.locator("#saving-tile")).to_contain_text(f"up to {dollars(saving['saving_usd'])} on retrying a tool")


def test_only_warnings_are_shown_and_the_rest_is_folded_away_with_no_flags(demo):
    page = demo(**NOVEMBER)
    assert page.locator("#warnings li").all_inner_texts() == [
        "Unpriced: 8% of the tokens, from support-tuned-v2 and tasks with no model."
    ]
    assert is_on_first_screen(page, "#warnings")
    rates = page.get_by_text("Rates from").first
    expect(rates).to_be_hidden()
    page.get_by_text("How these figures were made").click()
    expect(rates).to_be_visible()
    expect(page.locator("#how")).to_contain_text("Estimated: under 1% of the cost")
    for each in (page, demo(), demo(**SPIKE)):
        assert not UNREADABLE.search(prose(each))


def test_top_gives_the_start_and_a_closed_month_its_charge(demo, demo_lake):
    page = demo()
    expect(page.locator("h1")).to_have_text("All time from 1 October 2026")
    expect(page.locator("#badges")).to_contain_text(
        "October 2026 is closedNovember 2026 and December 2026 are still open"
    )
    expect(page.locator("#unbudgeted")).to_contain_text("no budget of their own: payments, growth.")
    charge = dollars(sum(row["amount"] or 0 for row in report(demo_lake, "charges", month="2026-10")))
    assert rows(page, "#closed") == [["October 2026", charge, charge]]
    # A tree has changed its team since the close.
    expect(page.locator("#closed")).to_contain_text("differs from its statement in 2 groups")


def test_teams_page_has_its_charge_and_nothing_of_any_other(visit, demo_lake, cli):
    shutil.copytree(demo_lake, "lake")
    budgets = [("company", ""), ("ours", 'label = "team=search"'), ("neighbour", 'label = "team=support"')]
    Path("tasklake.toml").write_text(
        "".join(f'[[budgets]]\nname = "{name}"\nmonthly_usd = 90\n{label}\n' for name, label in budgets)
    )
    assert cli("terms", "--apply", "--lake", "lake").status == 0
    assert cli("close", "2026-11", "--lake", "lake", "--allow-unpriced").status == 0
    charges = report("lake", "charges", month="2026-11", by="label:team")
    (own,) = (row for row in charges if row["label_team"] == "search")
    page = visit("lake", "--month", "2026-11", "--label", "team=search")
    expect(page).to_have_title(re.compile("^Team search: November 2026"))
    expect(page.locator("h1")).to_have_text("Team search: November 2026")
    assert own["correction_amount"] < -3
    expect(page.locator("#charge-tile")).to_contain_text(
        f"{dollars(own['amount'])} with a refund of {dollars(-own['correction_amount'])}"
    )
    resize(page, PHONE)
    assert is_on_first_screen(page, "#saving-tile")
    assert [row[0] for row in rows(page, "#monthly-budgets")] == ["ours (team search)"]
    assert page.locator("#alerts .badge").all_inner_texts() == ["budget", "runaway"]
    others = sql(
        "lake", "select task_id from tasks anti join (from task_labels where value = 'search') using (task_key)"
    )
    secrets = ["company", "neighbour", "payments", "support", "growth", *(row["task_id"] for row in others)]
    secrets += [dollars(sum(row["amount"] or 0 for row in charges))]
    source = Path("dashboard.html").read_text().partition("<script>")[0]
    assert [each for each in secrets if each in source] == []


def test_team_sees_its_share_of_an_invoice_and_no_cost_of_another_teams_subtask(visit, new_project, cli):
    project = new_project(now=datetime(2026, 11, 3, tzinfo=UTC))
    world, fields = project.world, {"status": "WORKING", "model": "gemini-2.5-pro"}
    root = world.create("ours", labels={"team": "a"}, token_limit=5, **fields)
    below = world.create("neighbour", parent=root, labels={"team": "b"}, **fields)
    world.advance(days=27, hours=23)
    # A million tokens of output cost $10, so the tree is a runaway.
    for task, tokens in ((root, 2_000_000), (below, 6_000_000)):
        world.call_model(task, Usage(input=0, cached=0, output=tokens, thought=0))
    world.advance(hours=2)
    project.export(events=True, regional_premium=False)
    assert cli("close", "2026-11", "--lake", project.lake, "--invoice", "100 EUR").status == 0
    assert {"runaway", "task_budget"} <= {
        row["rule"] for row in cli("alerts", "--lake", project.lake, "--format=json").json
    }
    page = visit(project.lake, "--since", "2026-11-01", "--label", "team=a")
    assert rows(page, "#closed") == [["November 2026 by its invoice", "25.00 EUR", "25.00 EUR"]]
    assert [row[-1] for row in rows(page, ".tasks")] == ["$20.00"]
    assert page.locator("#alerts .badge").all_inner_texts() == ["task limit"]
    assert not re.search(r"neighbour|\$[68]0|100\.00", Path("dashboard.html").read_text().partition("<script>")[0])


def test_lagging_project_is_named_and_an_estimated_budget_is_marked(visit, cli):
    now = datetime.now(UTC)
    for name, age in (("forgotten", timedelta(days=24, hours=1)), ("watched", timedelta(minutes=1))):
        world = World(now=now - age, project=name)
        world.spend(world.create(status="WORKING", model="gemini-2.5-pro"), 1_000_000)
        with Emulator(world) as emulator:
            Project(world, emulator, Path("lake")).export()
    Path("tasklake.toml").write_text('[[budgets]]\nname = "all"\nmonthly_usd = 500')
    assert cli("terms", "--apply", "--lake", "lake").status == 0
    page = visit("lake")
    expect(page.locator(".lagging")).to_have_text(re.compile("The project forgotten .* 24 days before the latest"))
    assert (page.locator("#stale").count(), is_on_first_screen(page, ".lagging")) == (0, True)
    assert re.fullmatch(r"~\$[\d.]+ all estimated", rows(page, "#monthly-budgets")[0][4])
    expect(page.locator("#total-cost")).to_contain_text("~$")


def test_month_lists_a_task_that_was_close_to_its_limit_as_it_ended(demo):
    (row,) = rows(demo(**NOVEMBER), "#budgets")
    assert (row[0], row[3]) == (f"Audit competitor pricing {RUNAWAY_ROOT}", "close ran out 1 December 2026")
    assert row[5].startswith("82.")


def test_part_week_is_labelled(demo):
    page = demo(**NOVEMBER)
    open_figures(page)
    assert [row[0] for row in rows(page, "#ended")][:2] == ["1 November 2026 (part week)", "Week of 2 November 2026"]
    assert rows(page, "#cost .periods")[-1][0] == "30 November 2026 (part week)"
    assert ticks(page, "#cost", "x")[0] == "1 Novpart week"


def test_command_beside_an_alert_gives_its_discounted_amount(demo, demo_lake, cli):
    alert = demo(**NOVEMBER).locator("#alerts li", has_text="median")
    amount = re.search(r"cost (\$[\d.]+),", alert.inner_text())[1]
    assert amount != demo(**SPIKE).locator("#total-cost").inner_text()
    assert f": {amount}, against" in cli(*shlex.split(alert.locator("code").inner_text())[1:], "--lake", demo_lake).err


def test_alerts_and_waiting_tasks_are_those_of_the_commands(demo, demo_lake, cli):
    page, alerts = demo(), cli("alerts", "--lake", demo_lake, "--format=json").json
    assert {"budget", "runaway", "waiting"} <= {alert["rule"] for alert in alerts}
    assert page.locator("#alerts li > :last-child").all_inner_texts() == [
        re.sub(r"Run `(.*)`\.$", r"\1", alert["message"]) for alert in alerts
    ]
    assert rows(page, "#waiting") == [
        ["Draft renewal campaign 9dfee86f03", "writer", "growth", "4 December 2026, 00:47", "17.2 h"],
        ["Triage login tickets 7ef17bf806", "triager", "support", "4 December 2026, 13:19", "4.7 h"],
    ]
    budgets = report(demo_lake, "monthly-budgets")
    assert len(budgets) == 3
    assert [(row[2], row[4].strip("~+"), row[5]) for row in rows(page, "#monthly-budgets")] == [
        (each["state"], dollars(each["spent_usd"]), dollars(each["monthly_usd"])) for each in budgets
    ]


@pytest.mark.parametrize("options", [{}, SPIKE], ids=["all time", "one day"])
def test_cost_and_changes_have_the_figures_and_marks_of_the_reports(demo, demo_lake, options):
    page, teams = demo(**options), report(demo_lake, "cost", by="label:team", **options)
    assert [(row[0], row[2], row[3]) for row in rows(page, ".groups")] == [
        (team["label_team"] or "(no team)", marked_cost(team), f"{team['tokens']:,}") for team in teams
    ]
    total = sum(team["cost_usd"] or 0 for team in teams)
    drawn = page.locator("#cost .chart:visible").evaluate("chart => chart.data.flatMap(trace => trace.y)")
    assert sum(drawn) == pytest.approx(float(total))
    changes = changes_of(demo_lake, by="label:team", **options)
    change = sum((row["cost_usd"] or 0) - (row["previous_cost_usd"] or 0) for row in changes)
    expect(page.locator("#change")).to_contain_text(f"{dollars(change)} more than")
    changes += changes_of(demo_lake, by="job", **options)[:8]
    changes += changes_of(demo_lake, by="root", **options)[:5]
    assert [[*row[1:3], row[3], row[5]] for row in rows(page, ".changes")] == [
        [
            marked_cost(row, "previous_"),
            marked_cost(row),
            *(
                "unknown" if row[name] is None else signed_dollars(row[name])
                for name in ("change_usd", "dearer_tokens_usd")
            ),
        ]
        for row in changes
    ]


def test_dearest_tree_is_open_with_ids_to_copy_and_the_subtask_whose_tool_failed(demo, demo_lake):
    page, (tool, *_) = demo(), report(demo_lake, "tools", root=RUNAWAY)
    page.locator(".tree summary").get_by_text(RUNAWAY_ROOT).click()
    assert (page.evaluate("getSelection().toString()"), page.locator(".tree[open]").count()) == (RUNAWAY_ROOT, 1)
    expect(page.locator("#trees")).to_contain_text("all its subtasks, and its cost includes theirs")
    assert [[row[0], *row[2:4], row[4].strip("~")] for row in rows(page, ".tasks")] == [
        [
            f"{task['title']} {task['task_id']}",
            f"{task['own_tokens']:,}",
            f"{task['subtree_tokens']:,}",
            dollars(task["subtree_cost_usd"]),
        ]
        for task in report(demo_lake, "spend-per-subtask", root=RUNAWAY_ROOT)
    ]
    assert rows(page, ".tools")[0][:4] == [
        "fetch_page", f"Retry pages that timed out {RUNAWAY}", str(tool["call_count"]), str(tool["error_count"])
    ]  # fmt: skip


def test_each_bar_is_as_long_as_its_number(demo):
    shares = (
        demo()
        .locator(".meter:visible")
        .evaluate_all("""meters => meters.map(meter => [
        100 * meter.querySelector("i").offsetWidth / meter.firstChild.offsetWidth, parseFloat(meter.innerText)])""")
    )
    assert len(shares) > 20
    assert [bar for bar, _ in shares] == pytest.approx([min(number, 100) for _, number in shares], abs=1)


def test_failures_are_those_of_each_day(demo):
    page = demo()
    page.locator("#ended summary").click()
    failed = page.locator("#ended thead th").all_inner_texts().index("failed")
    assert {row[0]: row[failed] for row in rows(page, "#ended")}["26 November 2026"] == "4"
    drawn = (
        "chart => chart.data.filter(each => each.name == 'failed').map(({x, y}) => y[x.indexOf('26 November 2026')])"
    )
    assert page.locator("#ended .chart").evaluate(drawn) == [4]


def test_month_shows_the_budget_that_ran_out_in_it_and_no_earlier_trouble(demo):
    page = demo(month="2026-12", by="task")
    first = rows(page, "#budgets")[0]
    assert first[:7] == [
        f"Audit competitor pricing {RUNAWAY_ROOT}", "researcher", "search", "ran out 1 December 2026", "suspended",
        "100.6% 30,180,911 of 30,000,000", "no limit",
    ]  # fmt: skip
    expect(page.locator("#budgets")).not_to_contain_text("Draft winter campaign")
    expect(page.locator("#alerts")).not_to_contain_text("2026-11-30 cost")
    # Four days against the whole of November are no fall.
    assert page.locator("#change").count() == 0
    expect(page.locator("#changes")).to_contain_text("a fall may be none")
    assert rows(page, ".groups")[0][0] == f"Retry pages that timed out {RUNAWAY}"


def test_one_day_is_about_that_day(demo, demo_lake):
    page = demo(**SPIKE)
    expect(page.locator("h1")).to_have_text("30 November 2026")
    expect(page.locator("#total-cost")).to_have_text(
        dollars(sum(row["cost_usd"] for row in report(demo_lake, "cost", **SPIKE)))
    )
    expect(page.locator(".tree summary").first).to_contain_text(re.compile(rf"{RUNAWAY_ROOT}.*96\.\d%.*\$59\.4", re.S))
    assert rows(page, ".tools")[0][2] == str(report(demo_lake, "tools", root=RUNAWAY, **SPIKE)[0]["call_count"])
    assert page.locator("#alerts .badge").all_inner_texts() == ["budget", "runaway", "spike"]
    expect(page.locator("#attention")).not_to_contain_text("9dfee86f03")
    # Neither was waiting at midnight.
    expect(page.locator("#waiting h3")).to_have_text("2 tasks were waiting for input within these dates")
    open_figures(page)
    assert (len(rows(page, "#waiting")), rows(page, "#waited")) == (2, [["30 November 2026", "2"]])
    for chart in ("#cost", "#ended", "#open"):
        assert ticks(page, chart, "x") == ["30 Nov"]
    for counts in (ticks(page, "#ended", "y"), ticks(page, "#open", "y")):
        assert len(counts) > 1 and all(map(str.isdecimal, counts)) and len(set(counts)) == len(counts)


def test_months_are_named_teams_keep_their_colours_and_the_heading_says_whose_tasks_they_are(demo):
    page = demo(grain="month", default_model="gemini-2.5-flash", label=["team=growth", "team=support", "team="])
    assert ticks(page, "#cost", "x") == ["October2026", "November2026", "December2026part month"]
    expect(page.locator("h1")).to_contain_text("Team growth or team support or tasks with no team: All time")
    expect(page.locator("#how")).to_contain_text("default model, for tasks that name none: gemini-2.5-flash")
    expect(page.locator("main")).not_to_contain_text(RUNAWAY_ROOT)
    usual = colours(demo())
    assert len(set(usual.values())) == 5
    assert colours(page).items() < usual.items() and colours(demo(**SPIKE)).items() <= usual.items()


def test_phone_has_every_column_within_the_screen(demo):
    page = demo()
    resize(page, PHONE)
    assert (page.evaluate("document.documentElement.scrollWidth"), spilling(page)) == (PHONE, [])
    assert rows(page, ".tasks")[3][:2] == [f"Retry pages that timed out {RUNAWAY}", "suspended"]
    assert page.locator("#cost .chart:visible .point").count() > 50
    # Its rows are cards with no row of headings, so each table needs its own.
    before = "tables => tables.map(table => table.previousElementSibling.innerText)"
    assert page.locator(":is(#changes, #trees) table:visible").evaluate_all(before) == [
        "By team", "By job", "By task tree", "Its tasks", "The tools that they called"
    ]  # fmt: skip


@pytest.mark.parametrize("width", [DESKTOP, 901, PHONE])
def test_tables_of_figures_show_every_number_whole_without_scrolling(demo, width):
    page = demo()
    resize(page, width)
    open_figures(page)
    boxes = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight)"
    assert (spilling(page), page.locator(".periods").evaluate_all(boxes)) == ([], [])


def test_swipe_that_starts_on_a_chart_scrolls_the_page(open_page, cli, demo_lake):
    cli("dashboard", "--lake", demo_lake)
    page = open_page("dashboard.html", viewport={"width": PHONE, "height": 640}, has_touch=True, is_mobile=True)
    chart, screen = page.locator("#cost .chart:visible"), page.context.new_cdp_session(page)
    chart.evaluate("chart => chart.scrollIntoView({block: 'center'})")
    before = page.evaluate("scrollY")
    for kind, y in [("Start", 320), *(("Move", y) for y in range(300, 100, -20))]:
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [{"x": 180, "y": y}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function("before => scrollY > before + 100", arg=before)


def test_report_that_a_cut_list_of_waits_names_has_them_all(demo, demo_lake):
    page = demo(**NOVEMBER)
    expect(page.locator("#waiting")).to_contain_text("5 of 50. With the same dates, tasklake report waiting-tasks")
    waits = [row for row in report(demo_lake, "waiting-tasks", month="2026-11") if row["status"] == "REQUIRES_ACTION"]
    assert len(waits) == 50
    assert {row[0].split()[-1] for row in rows(page, "#waiting")} < {row["task_id"] for row in waits}
    expect(page.locator("#waited h3")).to_contain_text("at any time in each week")


def test_page_with_euros_a_correction_and_a_failing_project_is_plain_and_fits(visit, project, cli):
    november(project)
    assert cli("close", "2026-11", "--lake", project.lake, "--invoice", "6 EUR").status == 0
    december(project)
    world = World(now=project.world.now, project="broken")
    world.spend(world.create(status="WORKING", model="gemini-2.5-pro"), 1_000_000, tool_calls=5)
    with Emulator(world) as emulator:
        Project(world, emulator, project.lake).export()
        world.advance(days=3)
        emulator.intercept = lambda request: error_reply(403, "PERMISSION_DENIED", "No.")
        assert Project(world, emulator, project.lake).try_export().errors
    project.world.advance(days=3)
    project.export(events=True)

    closed, corrected, whole = (visit(project.lake, *dates) for dates in (["--month=2026-11"], ["--month=2026-12"], []))
    expect(closed.locator("#charge-tile")).to_contain_text("6.00 EUR")
    expect(closed.locator("#later")).to_contain_text("search: -2.00 EUR for November 2026, because a label changed")
    expect(corrected.locator("#closed")).to_contain_text("payments 2.00 EUR for November 2026", use_inner_text=True)
    expect(whole.locator(".lagging")).to_contain_text("The project broken")
    for card in ("#cost-tile", "#cost", "#changes", "#trees"):
        expect(whole.locator(card)).to_contain_text(re.compile(r"~\$.*~ estimated", re.DOTALL))
    for page in (closed, corrected, whole):
        assert UNREADABLE.findall(prose(page)) == []
        resize(page, PHONE)
        assert (page.evaluate("document.documentElement.scrollWidth"), spilling(page)) == (PHONE, [])


def test_high_contrast_keeps_the_colours_of_the_key_and_the_bars(demo):
    page = demo()
    usual = colours(page)
    page.emulate_media(forced_colors="active", color_scheme="dark")
    assert colours(page) == usual
    paint = "each => [each, each.parentElement].map(part => getComputedStyle(part).backgroundColor)"
    assert len(set(page.locator(".track i").first.evaluate(paint))) == 2
    expect(page.locator(".xtick text").first).to_have_css("fill", "rgb(255, 255, 255)")


def test_print_has_the_key_the_dearest_chain_and_whole_charts_and_tables_on_any_paper(demo):
    page = demo()
    open_figures(page)
    page.emulate_media(color_scheme="dark")
    page.evaluate("""addEventListener("beforeprint", () => window.printed =
        [...document.querySelectorAll(".chart")].filter(each => each.offsetWidth).map(each => each.layout.width))""")
    assert page.pdf(format="A4").startswith(b"%PDF")
    assert page.evaluate("printed") == [660] * 4
    page.emulate_media(media="print")
    for width in (A4, A5):
        resize(page, width)
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert spilling(page) == []
        bar, chart = (page.locator(f"#cost .chart:visible {part}").last.bounding_box() for part in (".point", ""))
        assert chart["x"] + 0.9 * chart["width"] < bar["x"] < chart["x"] + chart["width"]
    expect(page.locator(".swatch:visible").first).to_have_css("print-color-adjust", "exact")
    expect(page.locator("#cost")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("#trees").get_by_text("Retry pages that timed out").first).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast(demo, scheme):
    page = demo()
    page.emulate_media(color_scheme=scheme)
    lights = page.evaluate("""() => {
        const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(each => ((each / 255 + 0.055) / 1.055) ** 2.4)
            .reduce((sum, each, place) => sum + each * [0.2126, 0.7152, 0.0722][place], 0.05);
        const behind = each => {
            const colour = getComputedStyle(each).backgroundColor;
            return colour.endsWith(", 0)") ? behind(each.parentElement) : colour;
        };
        return [...document.querySelectorAll("h1, p, li, td, th, code, small, button, summary, .badge, .xtick text")]
            .map(each => [light(getComputedStyle(each)[each.matches("text") ? "fill" : "color"]), light(behind(each))]);
    }""")
    assert (lights[0][0] > lights[0][1]) == (scheme == "dark")
    assert min(max(pair) / min(pair) for pair in lights) >= 4.5


def test_keyboard_reaches_and_works_each_control(demo):
    page = demo()
    page.locator("h1").click()
    # Past the link to the alerts.
    for key in ["Tab"] * 4 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")
    expect(page.locator(":focus")).to_have_attribute("aria-pressed", "true")
    assert "support-tuned-v2" in colours(page)
    # Past the table of figures, the buttons of the changes and the first tree.
    for key in ["Tab"] * 6 + ["Enter"]:
        page.keyboard.press(key)
    assert page.locator(".tree[open]").count() == 2
    page.keyboard.press("Space")
    page.get_by_role("button", name="by team").first.press("Space")
    assert (page.locator(".tree[open]").count(), "search" in colours(page)) == (1, True)


@pytest.mark.parametrize(
    ("options", "step"),
    [
        (["--label", "team=serch"], "Use the label team=search in place of team=serch."),
        (["--month", "2025-01", "--label", "team=search"], "The lake covers 1 October 2026 to 4 December 2026."),
    ],
)
def test_empty_match_says_what_to_try_and_gives_no_all_clear(visit, demo_lake, options, step):
    page = visit(demo_lake, *options)
    assert page.locator("h2").all_inner_texts() == ["Nothing matches"]
    expect(page.locator("#nothing li").first).to_contain_text(step)
    assert "payments" not in page.content()


def test_empty_lake_says_so_and_fresh_data_has_no_warning(visit, new_project):
    project = new_project(now=datetime.now(UTC))
    project.export()
    page = visit(project.lake)
    expect(page.locator("main")).to_contain_text("The lake has no tasks yet.")
    assert page.locator("#stale").count() == 0


def test_users_text_stays_text_and_fits_and_the_page_says_what_is_old_unknown_or_cut(visit, new_project):
    project = new_project(now=datetime.now(UTC) - timedelta(days=22, hours=1))
    world, title = project.world, ATTACK + "W" * 5000
    for number, task in enumerate(project.create_many(30, token_limit=1, model="gemini-2.5-pro")):
        task.labels = {"team": f"team{number}"}
        world.spend(task, 10)
    fields = {"title": title, "labels": {"team": title}, "model": "gemini-2.5-pro", "token_limit": 5}
    odd = world.create("odd", wall_clock_seconds=60, **fields)
    world.advance(seconds=5)
    world.set_status(odd, ATTACK)
    world.spend(odd, 5000)
    world.create(status="REQUIRES_ACTION", agent="a" * 63, **fields)
    project.export()
    page = visit(project.lake)
    assert page.locator("img, a:not(.badge)").count() == 0
    for section in ("#alerts", "#waiting", "#budgets", ".groups:visible", "#changes", "#trees"):
        expect(page.locator(section)).to_contain_text(ATTACK)
    page.locator("#cost .chart:visible").hover()
    expect(page.locator(".hoverlayer").first).to_contain_text("</script><img")
    expect(page.locator("#stale")).to_contain_text("22 days old")
    expect(page.locator("#total-tokens")).to_have_text("5,300")
    assert rows(page, "#budgets")[0][5:] == ["100000.0% 5,000 of 5", "no limit", "unknown of 60 s"]
    assert rows(page, ".groups")[-1][::3] == ["23 others", "230"]
    for remark in ("Only the 15 dearest trees", "15 of 31 task limits", "all but the 8 dearest"):
        expect(page.locator("#left-out")).to_contain_text(remark)
    for width in (DESKTOP, 901, PHONE):
        resize(page, width)
        assert (page.evaluate("document.documentElement.scrollWidth"), spilling(page)) == (width, [])
    open_figures(page)
    page.emulate_media(media="print")
    resize(page, A4)
    assert spilling(page) == []


def test_changes_part_the_calls_of_one_quarter_of_an_hour(visit, new_project):
    project = new_project(now=datetime(2026, 11, 3, 10, 1, tzinfo=UTC))
    task = project.world.create(status="WORKING", model="gemini-2.5-pro")
    # The period before starts at 10:05. A million tokens of output cost $10.
    for tokens in (4_000_000, 1_000_000):
        project.world.call_model(task, Usage(input=0, cached=0, output=tokens, thought=0))
        project.world.advance(minutes=8)
    project.world.advance(hours=3)
    project.export(events=True)
    page = visit(project.lake, "--since", "2026-11-03 11:05", "--until", "2026-11-03 12:05", "--no-regional-premium")
    assert [row[1:4] for row in rows(page, ".changes")] == [["$10.00", "$0.00", "-$10.00"]] * 3


def test_periods_have_names_of_their_own():
    twice = datetime(2026, 10, 25, 2, tzinfo=parse_zone("Europe/Berlin"))
    assert [words.period_name(hour, "hour") for hour in (twice, twice.replace(fold=1))] == [
        "25 October 2026, 02:00 CEST", "25 October 2026, 02:00 CET"
    ]  # fmt: skip
    assert words.period_name(date(2026, 11, 30), "week") == "Week of 30 November 2026"
    options = parse_options(tz="Europe/Berlin", grain="hour", since="2026-10-25")
    assert [words.period_labels(hour, options, None)[0] for hour in (twice, twice.replace(fold=1))] == [
        "25 October 2026, 02:00 CEST", "25 October 2026, 02:00 CET"
    ]  # fmt: skip
