"""What sets a price, from the API to the tables: side usage, the model at the time, and agents."""

import json
import shutil
from pathlib import Path

import pytest

from support.project import contents, every_byte
from tasklake.emulator.server import Emulator, Reply
from tasklake.emulator.wire import SECRET
from tasklake.emulator.world import Grounding, Usage, World

GOOGLE = "publishers/google/models/"


def asked_agents(project):
    paths = [request.path for request in project.emulator.requests if "/tasks" not in request.path]
    return sorted(path.rpartition("/")[2] for path in paths)


def rows(project, query):
    return [tuple(row.values()) for row in project.sql(query)]


def test_every_count_of_a_call_arrives_once_and_budget_tokens_stay(project):
    world = project.world
    task = world.create(status="WORKING", model="projects/p/locations/us-east5/publishers/x/models/m", is_deferred=True)
    world.call_model(
        task,
        Usage(300, 50, 30, 6, audio=70),
        invocations=(Usage(0), Usage(100, 0, 10), Usage(200, 50, 20, 6, audio=70, cached_audio=20, image_output=5)),
        grounding=(Grounding(count=2, queries=5), Grounding("GOOGLE_MAPS", 0, 3), Grounding("RETRIEVAL", 4)),
        auxiliary=(Usage(40, 0, 2, audio=40), Usage(8)),
        compaction=Usage(900, 0, 100),
        billable=Usage(400, 50, 30, 6),
        non_grounding=(Usage(0), Usage(100, 0, 10), Usage(160, 50, 20, audio=70)),
    )
    world.call_model(task, Usage(10, audio=4))
    world.spend(task, 7)
    project.export(events=True)
    parts = "tokens, input_tokens, audio_input_tokens, audio_cached_tokens, media_output_tokens"
    in_order = "from spend_entries order by is_metered desc, spent_at, entry_number"
    assert rows(project, f"select {parts} {in_order}") == [
        (286, 100, 0, 0, 0),
        (0, 200, 70, 20, 5),
        (10, 10, 4, 0, 0),
        (7, None, None, None, None),
    ]
    sides = "columns('(search|maps)_.*|other_grounding_count|(auxiliary|compaction|extra_billable)_tokens')"
    assert rows(project, f"select sum({sides}) from spend_entries") == [(2, 5, 1, 3, 4, 50, 1000, 100)]
    assert rows(project, "select distinct model, location, is_deferred from spend_entries") == [("m", "us-east5", True)]
    details = "(select unnest(usage_details, recursive := true) from model_calls) where source = 'non_grounding'"
    assert rows(project, f"select measure, sum(amount) from {details} group by all order by all") == [
        ("cached", 50),
        ("input", 260),
        ("output", 30),
    ]


@pytest.mark.parametrize(("events", "spend_updates"), [(False, "task"), (True, "none")])
def test_spend_keeps_the_model_of_its_agent_at_the_time_through_a_rebuild(new_project, cli, events, spend_updates):
    project = new_project(spend_updates=spend_updates)
    world, task = project.world, project.world.create(status="WORKING", agent="old")
    for agent, tokens in (("old", 100), ("new", 20), ("old", 4000)):
        world.update(task, agent=agent)
        world.advance(hours=1)
        world.call_model(task, Usage(tokens))
        world.advance(hours=1)
        project.export(events=events)
        world.advance(hours=1)
    query = "select model_agent_key, agent, sum(tokens) from spend_entries group by all order by all"
    agents = f"{world.parent}/agents"
    assert rows(project, query) == [(f"{agents}/new", "old", 20), (f"{agents}/old", "old", 4100)]
    before = contents(project.lake, ["spend_entries", "task_models", "agents"])
    assert cli("rebuild", "--lake", project.lake).status == 0
    assert contents(project.lake, list(before)) == before


def test_only_needed_agents_are_asked_for_when_first_seen_and_on_a_full_listing(new_project):
    project = new_project(ignores_mask=True, spells_project_by_number=True)
    world = project.world
    world.set_agent("plain", "first")
    world.create(agent="plain")
    world.create(agent="picky", model="own")
    project.export()
    assert asked_agents(project) == ["plain"]
    world.advance(hours=1)
    world.set_agent("plain", "second")
    changed_at = world.now
    world.create(agent="late")
    project.export()
    assert asked_agents(project) == ["late"]
    world.advance(hours=1)
    project.export(full=True)
    assert asked_agents(project) == ["late", "plain"]
    assert rows(project, "select agent, model_resource_name, ended_at from agents order by agent, position") == [
        ("late", None, None),
        ("plain", f"{GOOGLE}first", changed_at),
        ("plain", f"{GOOGLE}second", None),
    ]
    assert SECRET.encode() not in every_byte(project.lake)


def test_agent_that_is_hidden_gone_or_garbled_is_a_note(project, caplog):
    for agent in ("garbled", "gone", "hidden", "fine"):
        project.world.create(agent=agent)
    project.world.set_agent("hidden", "m", is_readable=False)
    del project.world.agents["gone"]
    garbled = Reply(json.dumps({"updated": SECRET}).encode())
    project.emulator.intercept = lambda request: garbled if request.path.endswith("/garbled") else None
    assert project.try_export().exit_status == 0
    assert "agents/garbled and 2 other agents" in caplog.text
    assert SECRET.encode() not in every_byte(project.lake) + caplog.text.encode()
    assert rows(project, "select agent from agents") == [("fine",)]
    project.export()
    assert asked_agents(project) == []


def test_agents_with_one_id_in_two_projects_are_two_agents(project):
    worlds = [World(project=name) for name in ("one", "two")]
    for world in worlds:
        world.set_agent("assistant", f"model-{world.project}")
        world.spend(world.create(), 5)
    with Emulator(*worlds) as emulator:
        project.export(parents=tuple(world.parent for world in worlds), endpoint=emulator.url)
    query = "select e.project, model_resource_name from spend_entries as e join agents on agent_key = model_agent_key"
    assert sorted(rows(project, query)) == [("one", f"{GOOGLE}model-one"), ("two", f"{GOOGLE}model-two")]


def test_calls_of_the_first_release_have_unknown_grounding(project):
    shutil.copytree(Path(__file__).parent / "fixtures/lake-format-1", project.lake)
    query = "select count(*) > 0, count(search_prompts), count(location) = count(*) from spend_entries where is_metered"
    assert rows(project, query) == [(True, 0, True)]
