"""Dollars. Expected figures come from arithmetic here, on the emulator's own record."""

import random
import re
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import genai_prices
import pytest

import tasklake
from support.project import Project
from support.truth import act_at_random, team_of
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import Goal, Usage, World

CHANGE_AT = datetime(2026, 12, 3, tzinfo=UTC)
PRICES = """model,effective_from,input,cached_input,output
alpha,2026-01-01,1.25,0.125,10
alpha,2026-12-03,2.5,0.3,15
beta,2026-12-02,0.3,0.03,2.5
"""


@pytest.fixture(autouse=True)
def prices(in_an_empty_folder):
    Path("prices.csv").write_text(PRICES)


def cost(project, **options):
    return project.report("cost", **{"prices": "prices.csv"} | options)


def rates_at(model, moment):
    if model == "alpha":
        return map(Fraction, ("2.5", "0.3", "15") if moment >= CHANGE_AT else ("1.25", "0.125", "10"))
    if model in ("beta", "beta-001") and moment >= datetime(2026, 12, 2, tzinfo=UTC):
        return map(Fraction, ("0.3", "0.03", "2.5"))
    return None


def busy_days(project, seed):
    """Exports of a random project. Returns {(task, time of the rate): tokens that no call covers}."""
    world, dice, uncovered, seen = project.world, random.Random(seed), Counter(), Counter()
    for _ in range(3):
        for _ in range(90):
            act_at_random(world, dice, deletes=False)
            world.advance(minutes=dice.randrange(50))
        project.export(events=True)
        for task in world.tasks.values():
            so_far = task.tokens - sum(call.usage.budget_tokens for call in task.calls)
            is_running = task.status in ("WORKING", "REQUIRES_ACTION")
            uncovered[task, world.now if is_running else task.history[-1].at] += so_far - seen[task]
            seen[task] = so_far
    return uncovered


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    world = World()
    with Emulator(world) as emulator:
        project = Project(world, emulator, tmp_path_factory.mktemp("busy"))
        return project, busy_days(project, 5)


def test_cost_by_team_is_exact_across_a_price_change(busy):
    project, uncovered = busy
    dollars, unpriced = Counter(), Counter()
    for task in project.world.tasks.values():
        pieces = [(call.at, call.usage) for call in task.calls]
        pieces += [
            (at, Usage(n * Fraction(9, 10), 0, n * Fraction(1, 10))) for (t, at), n in uncovered.items() if t is task
        ]
        for moment, usage in pieces:
            if rates := rates_at(task.model, moment):
                counts = (usage.input - usage.cached, usage.cached, usage.output + usage.thought)
                dollars[team_of(task)] += sum(n * rate for n, rate in zip(counts, rates, strict=True)) / 10**6
            else:
                unpriced[team_of(task)] += usage.budget_tokens
    rows = cost(project, by="label:team")
    assert {row["label_team"]: Fraction(row["cost_usd"]) for row in rows} == dollars
    assert {row["label_team"]: row["unpriced_tokens"] for row in rows} == unpriced
    assert len(rows) == 3


def test_every_grouping_and_all_periods_add_up_to_one_total(busy):
    project, _ = busy

    def total(rows):
        return tuple(sum(row[name] or 0 for row in rows) for name in ("tokens", "cost_usd", "unpriced_tokens"))

    expected = total(cost(project))
    assert expected[0] == sum(task.tokens for task in project.world.tasks.values())
    for by in ("task", "agent,project,status", "label:env", "label:team,period,label:env,root"):
        assert total(cost(project, by=by)) == expected, by
    for grain, zone in (
        ("hour", "Asia/Kolkata"),
        ("day", "America/Denver"),
        ("week", "UTC"),
        ("month", "Europe/Berlin"),
    ):
        assert total(project.report("spend-over-time", grain=grain, tz=zone, prices="prices.csv")) == expected
    assert total(cost(project, until="2026-12-03") + cost(project, since="2026-12-03")) == expected
    trees = project.report("spend-per-subtask", prices="prices.csv")
    assert sum(row["own_cost_usd"] or 0 for row in trees) == expected[1]
    assert sum(row["subtree_cost_usd"] or 0 for row in trees if row["depth"] == 0) == expected[1]


def test_each_basis_and_a_mix_of_them(project, cli):
    world = project.world
    world.call_model(world.create("metered", "WORKING", model="alpha"), Usage(1000, 400, 100, 50), tool_use=77)
    world.spend(world.create("estimated", "WORKING", model="alpha"), 2000)
    world.spend(world.create("unknown", "WORKING", model="mystery"), 30)
    world.spend(world.create("nameless", "WORKING"), 4)
    project.export(events=True)

    rows = {row["task_key"].rpartition("/")[2]: row for row in cost(project, by="task")}
    assert {name: (r["tokens"], r["cost_usd"], r["unpriced_tokens"], r["cost_basis"]) for name, r in rows.items()} == {
        "metered": (750, Decimal("0.0023"), 0, "metered"),  # 600 x 1.25 + 400 x 0.125 + 150 x 10
        "estimated": (2000, Decimal("0.00425"), 0, "estimated"),  # 1800 x 1.25 + 200 x 10
        "unknown": (30, None, 30, "unpriced"),
        "nameless": (4, None, 4, "unpriced"),
    }
    assert rows["metered"]["tool_use_tokens"] == 77
    (whole,) = cost(project, by="project", output_share=0.5)
    assert (whole["cost_basis"], whole["metered_usd"], whole["estimated_usd"]) == (
        "mixed",
        Decimal("0.0023"),
        Decimal("0.01125"),
    )
    notes = cli("report", "cost", "--lake", project.lake, "--prices", "prices.csv", "--explain").err
    for words in ("mystery (30 tokens)", "--prices FILE", "--default-model", "10% output"):
        assert words in notes


def test_any_label_key_can_group_and_filter(project):
    keys = ["cost--center", "a'b", 'a"b', "équipe", "x.y/z", "tokens"]
    project.world.spend(project.world.create(labels=dict.fromkeys(keys, "a=b")), 5)
    project.world.spend(project.world.create(), 7)
    project.export()
    for chosen in (keys, keys[2:3]):  # One key takes a shorter way.
        (row,) = cost(project, by=[f"label:{key}" for key in chosen], label=[f"{key}=a=b" for key in chosen])
        assert ({row[f"label_{key}"] for key in chosen}, row["tokens"]) == ({"a=b"}, 5)


def test_table_marks_a_cost_that_leaves_out_unpriced_tokens(project, cli):
    world = project.world
    root = world.create(model="alpha", goals=[Goal("a")])
    world.spend(root, 2_000_000)
    world.spend(world.create(parent=root, model="mystery"), 30_000)
    project.export()
    for name in ("goals", "spend-over-time", "spend-per-subtask"):
        table = cli("report", name, "--lake", project.lake, "--prices", "prices.csv").out
        assert ("~$4.25+" in table, "+ plus unpriced tokens" in table) == (True, True), name


def test_tree_of_unpriced_tokens_does_not_cost_zero(project):
    root = project.world.create(model="mystery")
    project.world.spend(project.world.create(parent=root, model="mystery"), 10)
    project.export()
    top = project.report("spend-per-subtask")[0]
    assert (top["own_cost_usd"], top["subtree_cost_usd"], top["subtree_unpriced_tokens"]) == (0, None, 10)


def test_default_model_applies_only_where_a_task_names_none_and_is_declared(project, cli):
    for agent, model in (("coder", None), ("writer", None), ("coder", "mystery")):
        project.world.spend(project.world.create(agent=agent, model=model), 1000)
    project.export()
    rows = cost(project, by=["agent", "model"], default_model=["gemini-2.5-flash", "coder=publishers/x/models/alpha"])
    assert {(row["agent"], row["model"]): row["assumed_model_tokens"] for row in rows} == {
        ("coder", "alpha"): 1000,
        ("writer", "gemini-2.5-flash"): 1000,
        ("coder", "mystery"): 0,
    }
    assert "Assumed" in cli("report", "cost", "--lake", project.lake, "--default-model", "alpha", "--explain").err


def test_only_an_exact_id_or_one_with_a_date_or_version_matches(project):
    matches = {
        "gemini-2.5-pro": "gemini-2.5-pro",
        "gemini-2.5-pro-002": "gemini-2.5-pro",
        "claude-sonnet-4-5@20250929": "claude-sonnet-4-5",
        "claude-haiku-4-5-20251001": "claude-haiku-4-5",
        "gemini-2.5-flash-lite": "gemini-2.5-flash-lite",
        "gemini-2.5-pro-ultra": None,
        "gemini-2.5-flash-tuned-7": None,
        "claude-sonnet-4-5-1": None,
        "my-gemini-2.5-pro": None,
    }
    for model in matches:
        project.world.spend(project.world.create(model=model), 10)
    project.export()
    assert {row["model"]: row["priced_as"] for row in project.report("cost")} == matches


def test_built_in_rates_agree_with_the_librarys_own_sums_by_tier_and_date(new_project):
    project = new_project(now=datetime(2026, 11, 30, 20, tzinfo=UTC))
    world, expected = project.world, []
    for model in ("gemini-3.1-pro-preview", "gemini-4-argon", "claude-sonnet-4-5"):
        world.create(model, "WORKING", model=f"projects/p/locations/global/publishers/x/models/{model}")
    for size in (1000, 200_000, 200_001, 900_000) * 2:
        for model, task in world.tasks.items():
            world.call_model(task, Usage(size, 500, 300, 200))
            usage = genai_prices.Usage(input_tokens=size, cache_read_tokens=500, output_tokens=500)
            price = genai_prices.calc_price(usage, model, provider_id="google", genai_request_timestamp=world.now)
            expected.append((world.now.hour, model, price.total_price))
        world.advance(hours=1)
    project.export(events=True)
    rows = project.report("cost", by="period,model", grain="hour")
    assert sorted((row["period"].hour, row["model"], row["cost_usd"]) for row in rows) == sorted(expected)


def test_listed_invocations_are_what_is_billed_each_in_its_own_tier(project):
    task = project.world.create(status="WORKING", model="claude-sonnet-4-5")
    halves = (Usage(150_000, 0, 10), Usage(160_000, 0, 10))
    project.world.call_model(task, Usage(300_000, 0, 20), tool_use=10_000, invocations=halves)
    project.export(events=True)
    (row,) = project.report("cost")
    assert (row["tokens"], row["cost_usd"]) == (300_020, Decimal("1.02333"))  # 310,000 x 3 + 20 x 15, + 10% regional


def test_misspelt_model_in_the_price_file_is_named(project, cli):
    project.world.spend(project.world.create(model="alpha"), 5)
    project.export()
    notes = cli("report", "cost", "--lake", project.lake, "--prices", "prices.csv", "--explain").err
    assert "matching no task's model: beta. " in notes


def test_spend_falls_when_it_was_first_seen_and_a_correction_is_signed(project):
    world = project.world
    task = world.create(status="WORKING", model="alpha")
    earlier = []
    for tokens in (1000, 500, 0, -200):
        world.spend(task, tokens)
        project.export()
        rows = project.report("spend-over-time", prices="prices.csv")
        assert rows[: len(earlier)] == earlier
        earlier = rows
        world.advance(days=1)
    assert [(row["period"].day, row["tokens"], row["backlog_tokens"]) for row in rows] == [
        (1, 1000, 1000),
        (2, 500, 0),
        (3, 0, 0),
        (4, -200, 0),
    ]


def test_days_are_cut_in_the_reports_zone_and_backlog_keeps_its_own_days_rate(project):
    world = project.world
    task = world.create(status="WORKING", model="alpha")
    world.advance(hours=3)
    world.call_model(task, Usage(1_000_000))
    world.spend(task, 1_000_000)
    world.set_status(task, "COMPLETED")
    world.advance(days=5)
    project.export(events=True)
    rows = cost(project, by="period", tz="America/Denver")
    assert [(row["period"], row["cost_usd"]) for row in rows] == [(date(2026, 11, 30), Decimal("3.375"))]


def test_notes_count_what_the_report_covers(new_project):
    project = new_project(omits_zero_lines=True)
    world = project.world
    early = world.create(status="WORKING", agent="planner", model="mystery", goals=[Goal("a")])
    world.spend(early, 1)
    world.create()
    world.now = CHANGE_AT
    world.spend(world.create(parent=early, agent="helper", model="mystery"), 20)
    world.spend(world.create(model="mystery", goals=[Goal("b")]), 300)
    world.spend(world.create(model="mystery"), 4000)
    world.create()
    project.export()
    for name, options, unpriced, unreported in [
        ("spend-per-subtask", {}, 4321, 2),
        ("spend-per-subtask", {"until": "2026-12-03"}, 21, 1),
        ("spend-per-subtask", {"since": "2026-12-03"}, 4300, 1),
        ("goals", {}, 321, 2),
        ("goals", {"since": "2026-12-03"}, 300, 0),
        ("goals", {"agent": "planner"}, 21, 0),
    ]:
        notes = " ".join(tasklake.open(project.lake).report(name, **options).attrs["notes"])
        assert f"mystery ({unpriced:,} tokens)" in notes, options
        assert re.findall(r"own spend of (\d+) task", notes) == ([str(unreported)] if unreported else []), options
