"""Tracing a jump in cost: cost-changes, the trees within dates, tools, `show` and the notebook."""

from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tasklake
from support.project import REPOSITORY, Project
from support.sql_cases import new_runner
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import Goal, Usage, Verifier, World

# A dollar for 1,000 tokens, and cached ones are free. So a task's cost is its budget tokens over 1,000.
PRICES = "model,effective_from,input,cached_input,output\nflat,2026-01-01,1000,0,1000\n"
HOSTILE = "[bold]Loop\x1b[2J"
THE_DAY = ("--since", "2026-11-30", "--until", "2026-12-01")


@pytest.fixture(scope="module")
def prices(tmp_path_factory):
    file = tmp_path_factory.mktemp("prices") / "prices.csv"
    file.write_text(PRICES)
    return str(file)


@pytest.fixture(scope="module")
def story(tmp_path_factory, prices):
    """A root of 29 November loops for six hours on the 30th. Its subtasks, and a tree of the 30th, spend little."""
    world = World(now=datetime(2026, 11, 29, 20, tzinfo=UTC))
    with Emulator(world) as emulator:
        project = Project(world, emulator, tmp_path_factory.mktemp("story"))
        project.export(events=True, prices=prices)
        goal = Goal("Audit", verifiers=[Verifier("checks-pass", "FAILED")])
        top = world.create(
            "top", model="flat", title=HOSTILE, labels={"team": "search"}, token_limit=10**6, goals=[goal]
        )
        world.advance(minutes=10)
        world.set_status(top, "WORKING")
        helper = world.create("helper", "WORKING", parent=top, model="flat", agent="aide")
        world.call_model(helper, Usage(1000, 0, 10), 1)
        world.call_tool(helper, "wiki", "mcp_server")
        for hour in range(1, 7):
            world.now = datetime(2026, 11, 30, hour, tzinfo=UTC)
            world.call_model(top, Usage(hour * 20_000, hour * 5_000, 100), 2)
            world.call_tool(top, "fetch", seconds=30, is_error=hour > 1, form="both")
            world.call_tool(top, "read", seconds=2)
        world.call_tool(top, "read")
        world.call_model(world.create("other", "WORKING", model="flat"), Usage(1250))
        world.create("orphan", parent=world.create("ghost", is_listed=False))
        world.advance(days=4)
        project.export(events=True, prices=prices)
    return project


@pytest.fixture
def ask(cli, story, monkeypatch):
    monkeypatch.setenv("TASKLAKE_LAKE", str(story.lake))
    return cli


def test_cost_changes_names_the_tree_behind_a_days_jump(ask, story):
    tasks = story.world.tasks
    first, second = ask("report", "cost-changes", *THE_DAY, "--by", "root", "--format", "json").json
    assert (first["root_key"], second["root_key"]) == (story.world.key(tasks["top"]), story.world.key(tasks["other"]))
    assert (first["cost_usd"], first["previous_cost_usd"]) == (
        tasks["top"].tokens / 1000,
        tasks["helper"].tokens / 1000,
    )
    assert (
        f"+${(tasks['top'].tokens - tasks['helper'].tokens) / 1000:,.2f}"
        in ask("report", "cost-changes", *THE_DAY, "--by", "root").out
    )
    month = ask("report", "cost-changes", "--month", "2026-12", "--explain")
    assert "December 2026 against November 2026" in month.err and "a fall may be none" in month.err
    assert "all time" not in ask("report", "cost-changes").err


@pytest.fixture(scope="module")
def runner():
    return new_runner()


ENTRIES = st.tuples(
    st.sampled_from("abc"), st.sampled_from([1, 2]), st.integers(-(10**4), 10**11), st.none() | st.integers(0, 10**9)
)


@settings(max_examples=15)
@given(st.lists(ENTRIES, min_size=1, max_size=12))
def test_the_parts_of_a_change_add_up_exactly(runner, entries):
    """Each entry is an agent, a day, tokens, and a rate in trillionths of a dollar, or none."""
    rows = ", ".join(
        f"('{agent}', {day}, {tokens}, {'null' if rate is None else rate})" for agent, day, tokens, rate in entries
    )
    runner.bind(since=datetime(2026, 12, 2, tzinfo=UTC), until=datetime(2026, 12, 3, tzinfo=UTC), by=["agent"])
    runner.supply(
        "priced_sums",
        f"""select agent, agent as task_key, agent as root_key, make_timestamptz(2026, 12, day, 0, 0, 0) as spent_at,
            tokens, false as is_backlog, if(rate is null, 'unpriced', 'metered') as basis,
            (tokens::decimal(19, 0) * rate::decimal(10, 0) * 0.000000000001)::decimal(38, 18) as cost_usd
        from (values {rows}) as entries (agent, day, tokens, rate)""",
    )
    truth = Counter()
    for agent, day, tokens, rate in entries:
        truth[agent] += Decimal(tokens * (rate or 0)).scaleb(-12) * (1 if day == 2 else -1)
    changes = runner.records("cost_changes")
    assert {row["agent"] for row in changes} == truth.keys()
    known = [row for row in changes if row["change_usd"] is not None]
    assert all(
        row["more_tokens_usd"] + row["dearer_tokens_usd"] == row["change_usd"] == truth[row["agent"]] for row in known
    )
    assert known == sorted(known, key=lambda row: -abs(row["change_usd"]))
    for row in (row for row in changes if row not in known):
        assert "unpriced" in (row["cost_basis"], row["previous_cost_basis"]) and row["more_tokens_usd"] is None


def test_dates_still_choose_trees_by_their_root_and_the_note_points_to_the_one_that_spent(ask, story):
    top = story.world.tasks["top"]
    usual = ask("report", "spend-per-subtask", *THE_DAY, "--format", "csv")
    assert usual.csv[0]["task_id"] == "other" and "top" not in [row["task_id"] for row in usual.csv]
    assert f"leaves out top, which spent {top.tokens:,} tokens" in usual.err and "--within-dates" in usual.err
    within = ask("report", "spend-per-subtask", *THE_DAY, "--within-dates", "--format", "json").json
    # The helper spent on the day before.
    assert [(row["task_id"], row["subtree_tokens"], row["subtree_cost_usd"]) for row in within] == [
        ("top", top.tokens, top.tokens / 1000),
        ("other", 1250, 1.25),
    ]


def test_spend_over_time_shows_the_hours_with_spend_however_long_ago(ask):
    screen = ask("report", "spend-over-time", "--root", "top", "--grain", "hour").out
    hours = [line[:13] for line in screen.splitlines() if line.startswith("2026")]
    assert hours == ["2026-11-29 20", *(f"2026-11-30 0{hour}" for hour in range(1, 7))]
    assert "in which nothing happened" in screen


def test_tools_are_counted_as_they_were_called_and_take_the_filters(ask, story):
    uses = [use for task in story.world.tasks.values() for use in task.tool_uses]
    result = ask("report", "tools", "--format", "json", "--explain")
    assert [(row["tool_name"], row["call_count"]) for row in result.json] == Counter(
        use.name for use in uses
    ).most_common()
    assert [row["error_count"] for row in result.json] == [0, sum(use.is_error for use in uses), 0]
    assert result.json[1]["median_seconds"] == pytest.approx(30) and result.json[2]["error_rate"] is None
    assert "the error rate leaves out: 1." in result.err
    (row,) = ask("report", "tools", "--agent", "aide", "--by", "label:team,root,period", "--format", "json").json
    assert (row["label_team"], row["root_title"], row["period"], row["tool_name"]) == (
        "search",
        HOSTILE,
        "2026-11-29",
        "wiki",
    )


def test_show_gives_all_that_a_task_was_doing_as_json(ask, story):
    top, helper = story.world.tasks["top"], story.world.tasks["helper"]
    task = ask("show", story.world.key(top), "--format", "json").json
    assert [(row["task_id"], row["relation"]) for row in task["tree"]] == [("top", "self"), ("helper", "below")]
    assert task["labels"] == [{"key": "team", "value": "search", "is_inherited": False}]
    assert [stay["status"] for stay in task["statuses"]] == [change.status for change in top.history]
    assert [(row["spent"], row["allowed"]) for row in task["budgets"]] == [
        (top.tokens + helper.tokens, top.token_limit)
    ]
    assert task["goals"][0]["failed_verifiers"] == ["checks-pass"]
    calls = helper.calls + top.calls
    assert [row["cost_usd"] for row in task["cost_by_hour"]] == [call.usage.budget_tokens / 1000 for call in calls]
    assert task["cost"]["cost_usd"] == (top.tokens + helper.tokens) / 1000
    assert task["cost"]["cached_share"] == sum(call.usage.cached for call in calls) / sum(
        call.usage.input for call in calls
    )
    assert task["context"]["mean_input_tokens"] == [call.usage.input for call in top.calls]
    assert [tool["tool_name"] for tool in task["tools"]] == ["read", "fetch", "wiki"]


def test_show_fits_a_screen_keeps_titles_as_text_and_counts_nothing_above_a_subtask(ask):
    screen = ask("show", "top").out
    assert len(screen.splitlines()) <= 40 and "\x1b" not in screen and "[bold]Loop" in screen
    assert "Most called   read: 7 calls" in screen and "Most failing  fetch: 5 of 6 calls" in screen
    assert "20,000 to 120,000 tokens in 6 calls" in screen and "dearest: 2026-11-30 06:00  $90.10" in screen
    screen = ask("show", "helper", "--tz", "Asia/Tokyo").out
    assert "2026-11-30 05:00  $1.01 for 1,010 tokens" in screen and "fetch" not in screen
    assert "team=search (inherited)" in screen and "set on top" in screen


def test_show_says_what_it_does_not_know(ask, project, prices):
    assert "No export has listed it" in ask("show", "ghost").out
    missing = ask("show", "nobody")
    assert missing.status == 2 and "No task in the lake is called 'nobody'" in missing.err
    project.world.spend(project.world.create("plain", "WORKING", model="flat", token_limit=10**6), 5000, 3)
    project.export(prices=prices)
    result = ask("show", "plain", "--lake", project.lake)
    assert "~$5.00 for 5,000 tokens (backlog)" in result.out and result.out.count("unknown") == 3
    assert "count 3 tool calls that are not here" in result.err


def test_the_notebook_names_a_root_that_loops(story):
    cells = nbformat.read(REPOSITORY / "notebooks/runaway-subtask.ipynb", 4).cells
    names = {"lake": tasklake.open(story.lake), "show": lambda *frame, **headings: None}
    exec(next(cell.source for cell in cells if cell.source.startswith("suspects =")), names)
    assert names["suspects"].iloc[0][["name", "root_key"]].tolist() == [HOSTILE, names["suspects"]["task_key"][0]]
