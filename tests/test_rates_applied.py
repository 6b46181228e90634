"""The built-in rates, price files and discounts, from the settings to the cost. Single rules are in tests/sql."""

import shutil
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

import tasklake
from support.project import Project, record
from support.sql_cases import new_runner
from tasklake.api.names import ProjectIds
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import Grounding, Usage, World
from tasklake.errors import UsageError
from tasklake.reports.options import parse_options
from tasklake.settings import load_settings, settings_of
from tasklake.terms.resolved import row_of
from tasklake.terms.stated import default_terms, named_terms

MILLION = 1_000_000
HEADER = "model,effective_from,input,cached_input,output"
PACIFIC = "America/Los_Angeles"


def price_file(*rows, columns=""):
    Path("own.csv").write_text("\n".join([HEADER + columns, *rows]))
    return "own.csv"


def estimates(spend, **terms):
    """What a million tokens cost for each "MODEL [LOCATION [DATE]]", a tenth of them being output."""
    runner = new_runner()
    stated = default_terms() | named_terms(settings_of(**terms).terms)
    runner.supply("terms", [row_of(stated, ProjectIds()) | {"run_number": 1}])
    rows = []
    for each in spend:
        model, location, day = [*each.split(), *("global", "2026-11-10")[len(each.split()) - 1 :]]
        rows.append({"task_key": each, "model": model, "location": location, "spent_at": day, "tokens": MILLION})
    runner.supply("spend_entries", rows)
    costs = {row["task_key"]: row["cost_usd"] for row in runner.records("priced_entries")}
    return {name: None if cost is None else f"{cost.normalize():f}" for name, cost in costs.items()}


def test_each_vertex_id_has_its_own_rate_in_each_place():
    expected = {
        "gemini-2.5-pro us": "2.125",
        "gemini-2.5-pro-preview-05-06": "2.125",
        "gemini-2.5-flash-preview-09-2025": "0.52",
        "gemini-2.5-flash-preview-05-20": "0.195",
        "gemini-2.5-flash-lite-preview-09-2025": "0.13",
        "gemini-2.5-pro-preview-tts": "2.9",
        "gemini-2.0-flash-001": "0.195",
        "gemini-3-flash us": "0.75",
        "gemini-3.1-pro-preview-customtools": "3",
        "gemini-3.5-flash": "2.25",
        "gemini-3.5-flash us": "2.475",
        "gemini-3.5-flash us 2026-06-30": "2.25",
        "gemini-helium eu 2026-12-20": "2.31",
        "claude-sonnet-4@20250514": "4.2",
        "claude-opus-4@20250514": "21",
        "claude-opus-4-1@20250805 eu": "21",
        "claude-opus-4-5 us-east5": "7.7",
        "claude-opus-5-6 us 2026-12-22": "6.16",
        "claude-sonnet-5-6 global 2026-12-22": "2.8",
        "claude-3-5-sonnet-v2@20241022": "4.2",
        "codestral-2@001": "0.36",
        "gemini-2.5-pro-tuned-support": None,
        "gemini-2.5-flash-preview-11-2026": None,
    }
    assert estimates(expected) == expected


def test_the_premium_can_be_turned_off_and_is_not_added_to_own_rates():
    spend = "claude-opus-4-5 us-east5"
    assert estimates([spend], regional_premium=False) == {spend: "7"}
    assert estimates([spend], prices=price_file("claude-opus-4-5,2026-01-01,4,1,4"), discount="50%") == {spend: "4"}


def test_each_discount_holds_from_its_date_to_the_next():
    expected = {f"gemini-2.5-pro us 2026-{day}": cost for day, cost in (("09-30", "2.125"), ("10-31", "1.9125"))}
    expected["gemini-2.5-pro us 2026-11-01"] = "1.7"
    # Tokyo's November starts at 15:00 UTC.
    expected |= {"gemini-2.5-pro us 2026-10-31T14:59:00Z": "1.9125", "gemini-2.5-pro us 2026-10-31T15:00:00Z": "1.7"}
    assert estimates(expected, discount="20% from 2026-11-01; 10% from 2026-10-01", tz="Asia/Tokyo") == expected


@pytest.mark.parametrize(
    "typed",
    [
        [0.125, "20% from 2026-11-01"],
        ("20 % FROM 1 Nov 2026", "12,5%"),
        "12.5%; 0.2 from 2026-11",
        "20% from 2026-11-01,12.5%",
        "12,5%, then 20% from November 1, 2026",
        '["12.5%", "20% from 2026-11-01"]',
    ],
)
def test_discounts_read_alike_in_python_the_file_and_the_variable(typed, monkeypatch):
    found = [parse_options(discount=typed).what_if]
    if isinstance(typed, str):
        monkeypatch.setenv("TASKLAKE_DISCOUNT", typed)
    else:
        Path("tasklake.toml").write_text(f"discount = {list(typed)}")
    found.append(load_settings().terms)
    assert [named_terms(each)["discount"] for each in found] == [["12.5%", "20% from 2026-11-01"]] * 2


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        *((text, "percentage with its sign") for text in ("20", "1", "101%", "-5%", "1.234%", "20% since 2026-11-01")),
        ("20% from 03/04/2026", "ambiguous"),
        ("20% from", "not a date"),
        (["10%", "20%"], "two shares with no date"),
        (["10% from 2026-11-01", "20% from 2026-11"], "two shares from 2026-11-01"),
    ],
)
def test_a_doubtful_discount_is_refused(typed, cause):
    with pytest.raises(UsageError, match=cause):
        parse_options(discount=typed)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """One task spends $1.25 at 20:00 Pacific on 31 October, and $1.25 in November. The rest is December's."""
    world = World(now=datetime(2026, 11, 1, 3, tzinfo=UTC))
    edge = world.create("edge", "WORKING", model="gemini-2.5-pro-002")
    for _ in range(2):
        for _ in range(5):
            world.call_model(edge, Usage(200_000))
        world.advance(days=16)
    search, maps = Grounding("GOOGLE_SEARCH", count=1, queries=3), Grounding("GOOGLE_MAPS", count=1, queries=0)
    for name, model, usage, extras in (
        ("prompt", "gemini-2.5-flash", Usage(1000), {"grounding": (search, maps)}),
        ("query", "gemini-3.5-flash", Usage(1000), {"grounding": (search, maps)}),
        ("maps", "gemini-3-flash", Usage(0), {"grounding": (Grounding("GOOGLE_MAPS", count=9, queries=1000),)}),
        ("data", "gemini-2.5-flash", Usage(0), {"grounding": (Grounding("RETRIEVAL", count=1000),)}),
        ("audio", "gemini-2.5-flash", Usage(1000, 400, audio=300, cached_audio=100), {}),
        ("image", "gemini-2.5-flash-image", Usage(0, 0, 1100, image_output=1000), {}),
        ("extra", "gemini-2.5-flash", Usage(1000), {"auxiliary": (Usage(70),), "compaction": Usage(500, 0, 50)}),
        ("long", "gemini-2.5-pro", Usage(MILLION), {}),
    ):
        world.call_model(world.create(name, "WORKING", model=model), usage, invocations=(usage,), **extras)
    world.spend(world.create("estimate", "WORKING", model="claude-sonnet-4-5@20250929"), MILLION)
    world.advance(minutes=5)
    with Emulator(world) as emulator:
        project = Project(world, emulator, tmp_path_factory.mktemp("rates"))
        project.export(events=True)
    return project.lake


def test_grounding_media_and_extra_usage(lake):
    frame = tasklake.open(lake).report("cost", by="task", month="2026-12")
    assert {key.rpartition("/")[2]: float(cost) for key, cost in zip(frame.task_key, frame.cost_usd, strict=True)} == {
        "prompt": 0.0603,  # 1000 x 0.3, with $0.035 and $0.025
        "query": 0.04365,  # 1000 x 1.65, with 3 x $0.014. No query to Maps was counted.
        "maps": 14,
        "data": 2.5,
        "audio": 0.000339,  # 400 x 0.3 + 200 x 1 + 300 x 0.03 + 100 x 0.1
        "image": 0.03025,  # 100 x 2.5 + 1000 x 30
        "extra": 0.0003,
        "long": 2.5,
        "estimate": 4.62,
    }
    assert (frame.unpriced_extra_tokens.sum(), frame.unpriced_grounding_count.sum()) == (620, 1)
    for words in ("70 tokens of auxiliary", "550 tokens of compaction", "1 use of grounding", "(+10%)"):
        assert words in " ".join(frame.attrs["notes"])


def test_saved_prices_give_the_same_cost_and_the_parts_add_up(lake, cli):
    flags = ["--lake", lake, "--output-share", "0.1234", "--tz", "America/Denver"]
    terms = ["--discount", "12.34%", "--discount", "20% from 2026-11-10", "--prices"]
    terms.append(price_file("gemini-2.5-pro,2026-11-20,1,1,1,100000", columns=",max_input_tokens"))
    cli("sql", "from prices", *flags, *terms, "--output", "saved.csv")
    query = """
        select *, input_usd + cached_input_usd + output_usd + grounding_usd = cost_usd as adds_up,
            round(cost_usd / list_cost_usd, 9) = if(spent_at < '2026-11-10', 0.8766, 0.8) as is_discounted
        from (select task_key, spent_at, columns('_usd$') from priced_entries) order by all
    """
    before = cli("sql", query, *flags, *terms, "--format", "csv").out
    assert [line.endswith("true,true") for line in before.splitlines()[1:]] == [True] * 19
    assert cli("sql", query, *flags, "--format", "csv", "--prices", "saved.csv").out == before
    notes = cli("report", "cost", *flags, "--prices", "saved.csv", "--explain").err
    assert "saved.csv" in notes
    assert "min_input_tokens" not in notes
    assert "spelling" not in notes


def test_file_that_drops_a_tier_is_told_how_to_keep_it(lake, cli):
    own = price_file("gemini-2.5-pro,2026-01-01,1.25,0.125,10")
    notes = cli("report", "cost", "--lake", lake, "--prices", own, "--explain").err
    assert "min_input_tokens 200001" in notes
    assert "2.5,0.25,15" in notes


def test_terms_from_the_first_of_a_month_start_in_the_lakes_zone(lake, cli):
    """They are in force at the first close already, which must freeze October as it stays afterwards."""
    shutil.copytree(lake, "lake")
    record("lake", tz=PACIFIC, discount="20% from 2026-11-01")
    assert cli("close", "2026-10", "--lake", "lake").status == 0
    with tasklake.open("lake") as closed:
        assert "20% from 2026-11-01" in closed.sql("select pricing from closes").pricing[0]
        own = price_file("gemini-2.5-pro,2026-11-01,1,0.1,8")
        for what_if in ({}, {"prices": own, "discount": "0%"}):
            frame = closed.report("focus", month="2026-11", **what_if)
            assert list(zip(frame.ChargeClass.isna(), frame.BilledCost, frame.ListCost, strict=True)) == [
                (True, 1, 1.25)
            ]
    assert cli("views", "--lake", "lake", "--tz", "Asia/Tokyo", "--output", "views.duckdb").status == 0
    with duckdb.connect("views.duckdb") as views:
        query = "select sum(cost_usd) from priced_entries where spent_at < '2026-12-01'"
        assert views.sql(query).fetchall() == [(Decimal("2.25"),)]
