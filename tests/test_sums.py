"""Reports read sums of model calls. Whatever cuts through a sum, they must give what the single calls give."""

from datetime import UTC, date, datetime, timedelta

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from support.sql_cases import new_runner
from tasklake.emulator.world import Usage
from tasklake.lake.manifest import read_manifest
from tasklake.storage import open_storage

# The calls lie on both sides of a midnight, at which the rate changes.
START = datetime(2026, 11, 30, 23, 40, tzinfo=UTC)
CHANGE = date(2026, 12, 1)
moments = st.integers(0, 40).map(lambda minutes: START + timedelta(minutes=minutes))
few = st.integers(0, 2)
calls = st.fixed_dictionaries(
    {
        "task_key": st.sampled_from("ab"),
        "model": st.sampled_from(["m", None]),
        "spent_at": moments,
        "input_tokens": st.sampled_from([50, 99, 100, 101, 150_000, 200_000, 200_001]),
        **dict.fromkeys(["cached_tokens", "output_tokens", "audio_input_tokens", "search_prompts"], few),
        "search_queries": st.integers(0, 1),
    }
)
TOTALS = """
    select task_key, model, basis, is_assumed, sum(tokens), sum(cost_usd), sum(input_usd), sum(unpriced_grounding_count)
    from {} group by all order by all
"""


def rates(tier_start):
    spans = [(date.min, CHANGE, 1), (CHANGE, date.max, 3)]
    tiers = [(0, tier_start - 1, 1), (tier_start, 10**9, 2)]
    return [
        {"model": "m", "effective_from": start, "effective_until": end, "min_input_tokens": least, "audio_input": 11}
        | {"max_input_tokens": most, "input": 5 * a * b, "cached_input": a * b, "output": 7 * a * b}
        for start, end, a in spans
        for least, most, b in tiers
    ]


@settings(max_examples=6, phases=[Phase.generate])
@given(st.lists(calls, min_size=25, max_size=40), st.none() | moments, moments, st.sampled_from([100, 200_001]))
def test_sums_cost_what_their_calls_cost(calls, since, agent_change, tier_start):
    same = {"is_metered": True, "is_backlog": False, "location": "global", "model_agent_key": "x", "tokens": 1}
    same |= {"maps_prompts": 0, "maps_queries": 0, "other_grounding_count": 0, "audio_cached_tokens": 0}
    runner = new_runner()
    runner.bind(since=since, until=since and since + timedelta(minutes=17))
    runner.supply("spend_entries", [same | call | {"priced_at": call["spent_at"]} for call in calls])
    runner.supply("price_list", rates(tier_start))
    runner.supply(
        "agents",
        [
            {"agent_key": "x", "model": "m", "position": 0, "started_at": START, "ended_at": agent_change},
            {"agent_key": "x", "model": "unknown", "position": 1, "started_at": agent_change},
        ],
    )
    summed, single = (
        runner.connection.execute(TOTALS.format(runner.define(name))).fetchall()
        for name in ("chosen_sums", "chosen_entries")
    )
    assert summed == single


def test_many_events_split_a_part_and_change_no_row(project, monkeypatch):
    monkeypatch.setattr("tasklake.lake.parts.TASKS_PER_PART", 5)
    monkeypatch.setattr("tasklake.lake.parts.EVENTS_PER_TASK", 2)
    tasks = project.create_many(6, status="WORKING")
    project.export(events=True)
    assert len(read_manifest(open_storage(project.lake)).parts()) == 1
    for _ in range(12):
        project.world.advance(seconds=1)
        project.world.call_model(tasks[2], Usage(100, 0, 0, 0))
    project.world.advance(minutes=5)
    project.export(events=True)
    parts = read_manifest(open_storage(project.lake)).tables["tasks"]
    assert [parts[part].rows for part in sorted(parts)] == [2, 1, 3]
    assert project.sql("select count(*) as calls, sum(tokens) as tokens from spend_entries") == [
        {"calls": 12, "tokens": 1200}
    ]
