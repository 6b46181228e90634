"""savings and --as-model, from an export to what is printed. Their arithmetic is in tests/sql."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

import tasklake
from support.project import report
from tasklake.emulator.world import Grounding, Usage
from tasklake.reports.notes.templates import WHAT_TO_CHANGE

MILLION = 1_000_000


def savings(lake, **options):
    return {row["kind"]: row["saving_usd"] for row in report(lake, "savings", **options)}


def test_kinds_that_need_events_are_unknown_until_they_are_read_and_a_loop_outlasts_exports_and_dates(project, cli):
    world = project.world
    task = world.create(status="WORKING", model="gemini-2.5-flash", token_limit=10**9)
    world.call_model(task, Usage(MILLION))
    for _ in range(3):
        world.call_tool(task, "fetch", is_error=True)
    project.export()
    assert savings(project.lake) == {"failed": 0, "region": 0, "cache": None, "long_prompt": None, "retry_loop": None}
    printed = cli("report", "savings", "--lake", project.lake)
    assert "retry_loop, cache and long_prompt need events, which are missing for 100%" in printed.err
    assert all(line in printed.out for line in WHAT_TO_CHANGE.values())

    project.export(events=True)
    for _ in range(2):
        world.call_tool(task, "fetch", is_error=True)
    world.advance(minutes=1)
    since = world.now
    world.call_model(task, Usage(2 * MILLION))
    world.advance(minutes=1)
    project.export(events=True)
    # A million tokens cost $0.30, or $0.03 if they are cached. The failures and the first prompt are before the dates.
    found = savings(project.lake, since=since)
    assert (found["retry_loop"], found["cache"]) == (Decimal("0.6"), Decimal("0.27"))
    assert "need events" not in cli("report", "savings", "--lake", project.lake).err


def test_the_demo_shows_each_kind_and_groups_add_up(demo_lake):
    whole = savings(demo_lake, month="2026-11")
    assert whole.keys() == WHAT_TO_CHANGE.keys() and min(whole.values()) > 1
    rows = report(demo_lake, "savings", month="2026-11", by="label:team,title,depth,period")
    assert {kind: sum(row["saving_usd"] or 0 for row in rows if row["kind"] == kind) for kind in whole} == whole


def test_the_regions_saving_is_what_the_premium_adds_to_the_cost(demo_lake):
    def cost(**options):
        return sum(row["cost_usd"] or 0 for row in report(demo_lake, "cost", discount="15%", **options))

    assert savings(demo_lake, discount="15%")["region"] == cost() - cost(regional_premium=False)
    assert savings(demo_lake, regional_premium=False)["region"] == 0


def test_what_if_in_python_and_in_an_output_says_what_it_leaves_out(project, cli):
    task = project.world.create(status="WORKING", model="gemini-2.5-flash")
    project.world.call_model(task, Usage(MILLION), grounding=(Grounding(),))
    project.export(events=True)
    Path("own.csv").write_text(
        "model,effective_from,input,cached_input,output\nmine,2026-01-01,2,2,2\nlater,2027-01-01,1,1,1"
    )
    lake = tasklake.open(project.lake, prices="own.csv")
    frame = lake.report("cost", as_model="mine")
    notes = " ".join(frame.attrs["notes"])
    assert frame["what_if_usd"].tolist() == [2]
    assert "On mine they would cost $2.00, though another model would use other numbers of tokens." in notes
    assert "leaves out grounding that cost $0.04" in notes and "matching no task's model: later." in notes
    assert "later has no rate for the date" in " ".join(lake.report("cost", as_model="later").attrs["notes"])
    assert "what_if_usd" not in lake.report("cost")
    with pytest.raises(tasklake.errors.UsageError, match=r"Did you mean gemini-2\.5-flash\?"):
        lake.report("cost", as_model="gemini-2.5-flsh")

    output = '[[outputs]]\nreport = "cost"\nas_model = "gemini-2.5-flash"\npath = "c.json"'
    Path("tasklake.toml").write_text(f'lake = "{project.lake}"\n{output}')
    assert cli("outputs").status == 0
    (row,) = json.loads(Path("c.json").read_text())
    assert row["what_if_usd"] == row["cost_usd"] == 0.335
