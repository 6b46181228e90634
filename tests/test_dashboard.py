"""The dashboard in a real browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
ATTACK = '</script><img src=x onerror="console.log(1)"><a href="x">link</a>'
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH, so the dashboard was not opened")


@pytest.fixture
def visit(cli):
    """Opens a lake's dashboard. The console must stay clean, and no request may leave the page."""
    troubles = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])

        def open_page(lake, *options, width=1200):
            assert cli("dashboard", "--lake", lake, *options).status == 0
            page, url = (
                browser.new_page(viewport={"width": width, "height": 900}),
                Path("dashboard.html").resolve().as_uri(),
            )
            page.on("console", lambda message: troubles.append(message.text))
            page.on("pageerror", troubles.append)
            page.on("request", lambda request: request.url == url or troubles.append(request.url))
            page.goto(url)
            return page

        yield open_page
        browser.close()
    assert troubles == []


@needs_browser
@pytest.mark.parametrize("width", [1200, 380])
def test_page_draws_fits_and_drills_down(visit, demo_lake, width):
    page = visit(demo_lake, width=width)
    for chart in ("#cost-chart", "#status-chart"):
        assert page.locator(f"{chart} .point").count() > 50
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    runaway = page.get_by_text("Retry pages that timed out")
    expect(runaway).to_be_hidden()
    for title in ("Audit competitor pricing", "Survey retailers", "Crawl product pages"):
        page.locator("summary", has_text=title).click()
    expect(runaway).to_be_visible()
    page.get_by_role("button", name="by model").click()
    expect(page.get_by_role("cell", name="support-tuned-v2")).to_be_visible()
    assert "gemini-2.5-pro" in page.evaluate("document.getElementById('cost-chart').data.map(trace => trace.name)")


@needs_browser
def test_users_text_stays_text(visit, project):
    fields = {"title": ATTACK, "labels": {"team": ATTACK}, "model": "gemini-2.5-pro", "token_limit": 5}
    project.world.spend(project.world.create(status=ATTACK, **fields), 5)
    project.export()
    page = visit(project.lake, "--label", f"team={ATTACK}")
    assert page.locator("img, a").count() == 0
    expect(page.locator("#trees")).to_contain_text(ATTACK)
    expect(page.locator("#budgets")).to_contain_text(ATTACK)


@needs_browser
def test_empty_lake_draws(visit, project):
    project.export()
    expect(visit(project.lake).locator("#cost-chart")).to_contain_text("Nothing to draw")


def test_page_takes_filters_and_says_what_it_left_out(project, cli):
    for number, task in enumerate(project.create_many(30, token_limit=1, model="gemini-2.5-pro")):
        task.labels = {"team": f"team{number}", "half": str(number % 2)}
        project.world.spend(task, 10)
    project.export()
    cli("dashboard", "--lake", project.lake)
    page = Path("dashboard.html").read_text()
    for words in ("22 others", "Only the 15 trees", "15 of 30 budgets"):
        assert words in page
    cli("dashboard", "--lake", project.lake, "--label", "half=1")
    assert '"total-tokens">150<' in Path("dashboard.html").read_text()
