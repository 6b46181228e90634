"""The emulator and the field mask, against Google's own client and discovery document."""

import json
from datetime import UTC, datetime
from importlib.resources import files

import httpx
import pytest
from google.auth.credentials import AnonymousCredentials
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from tasklake.api.event_messages import Event
from tasklake.api.messages import Agent, Task, field_mask
from tasklake.emulator.queries import parse_mask
from tasklake.emulator.scenario import STARTS_AT, Scenario
from tasklake.emulator.server import Emulator
from tasklake.emulator.wire import SECRET
from tasklake.emulator.wire_events import TOOL_KINDS
from tasklake.emulator.world import Grounding, Usage, World

JSON_TYPES = {"string": str, "boolean": bool, "integer": int, "number": (int, float), "array": list, "object": dict}
JSON_TYPES["any"] = object


@pytest.fixture(scope="module")
def discovery():
    path = files("googleapiclient") / "discovery_cache/documents/aiplatform.v1beta1.json"
    document = json.loads(path.read_text(encoding="utf-8"))
    return document["schemas"], document["resources"]["projects"]["resources"]["locations"]["resources"]


@pytest.fixture(scope="module")
def served():
    world = World(now=STARTS_AT)
    Scenario(world).run_until(datetime(2026, 12, 3, tzinfo=UTC))
    task = world.create("every-field", "WORKING", model="m", tool_call_limit=5, wall_clock_seconds=1.5)
    world.update(task, is_deferred=True)
    world.set_agent(task.agent, "m")
    usage = Usage(9, 3, 2, 1, audio=4, cached_audio=1, image_output=1)
    details = {"auxiliary": (usage,), "compaction": usage, "billable": usage, "grounding": (Grounding(queries=2),)}
    world.call_model(task, usage, 1, tool_use=4, invocations=(usage,), **details)
    for kind in TOOL_KINDS:
        world.call_tool(task, "tool", kind, is_error=True, form="both")
    world.set_status(task, "SUSPENDED", "BUDGET_EXHAUSTED")
    with Emulator(world) as emulator:
        options = {"api_endpoint": emulator.url}
        service = build("aiplatform", "v1beta1", credentials=AnonymousCredentials(), client_options=options)
        yield world, emulator, service.projects().locations()


def list_all(resource, **parameters):
    request, tasks = resource.list(**parameters), []
    while request is not None:
        page = request.execute()
        tasks += page.get("tasks", [])
        request = resource.list_next(request, page)
    return tasks


def faults_in(value, schema, schemas, path="$"):
    schema = schemas.get(schema.get("$ref"), schema)
    if not isinstance(value, JSON_TYPES[schema["type"]]) or value not in schema.get("enum", [value]):
        yield f"{path}: {value!r}"
    elif isinstance(value, list):
        for item in value:
            yield from faults_in(item, schema["items"], schemas, path)
    elif schema["type"] == "object":
        for name, item in value.items():
            inner = schema.get("properties", {}).get(name) or schema.get("additionalProperties")
            yield from faults_in(item, inner, schemas, f"{path}.{name}") if inner else [f"{path}.{name} is unknown"]


def unknown_in(mask, schema, schemas):
    schema = schema.get("items", schema)
    properties = schemas.get(schema.get("$ref"), schema).get("properties", {})
    for name, inner in mask.items():
        yield from unknown_in(inner, properties[name], schemas) if name in properties else [name]


def test_googles_client_pages_orders_filters_and_gets(served):
    world, _, locations = served
    tasks = list_all(locations.tasks(), parent=world.parent, pageSize=500)
    assert [task["name"].rpartition("/")[2] for task in tasks][:1] == ["every-field"]
    assert len({task["name"] for task in tasks}) == len(tasks) == len(world.tasks) > 500
    chosen = "labels.team=search AND status=FAILED OR status=CANCELLED"
    found = list_all(
        locations.tasks(), parent=world.parent, filter=chosen, orderBy="create_time", fields="tasks(status)"
    )
    searches = [task for task in world.tasks.values() if task.labels.get("team") == "search"]
    assert found == [{"status": task.status} for task in searches if task.status in ("FAILED", "CANCELLED")] != []
    assert locations.agents().tasks().get(name=tasks[0]["name"]).execute()["status"] == "SUSPENDED"
    with pytest.raises(HttpError, match="Invalid filter"):
        locations.tasks().list(parent=world.parent, filter="create_time>2026").execute()


def test_replies_follow_the_discovery_document(served, discovery):
    (world, _, locations), (schemas, resources) = served, discovery
    methods = resources["agents"]["resources"]["tasks"]["methods"]
    tasks = list_all(locations.tasks(), parent=world.parent)
    assert list(faults_in({"tasks": tasks}, methods["list"]["response"], schemas)) == []
    (argument,) = methods["listEvents"]["parameterOrder"]
    events = locations.agents().tasks().listEvents(**{argument: tasks[0]["name"]}).execute()
    assert len(events["events"]) == 3 + 6 * len(TOOL_KINDS)
    assert list(faults_in(events, methods["listEvents"]["response"], schemas)) == []
    agent = locations.agents().get(name=tasks[0]["assignedAgent"]).execute()
    assert agent["modelConfig"] == {"model": "publishers/google/models/m"}
    assert list(faults_in(agent, resources["agents"]["methods"]["get"]["response"], schemas)) == []
    assert list(faults_in({"tasks": [{"status": "NAPPING", "x": 1}]}, methods["list"]["response"], schemas)) != []


def test_replies_of_a_search_follow_the_discovery_documents(served, discovery):
    world, emulator, locations = served
    listed = locations.list(name=f"projects/{world.project}").execute()
    assert world.location in [each["locationId"] for each in listed["locations"]]
    assert list(faults_in(listed, {"$ref": "GoogleCloudLocationListLocationsResponse"}, discovery[0])) == []
    options = {"api_endpoint": emulator.url}
    manager = build("cloudresourcemanager", "v3", credentials=AnonymousCredentials(), client_options=options)
    found = manager.projects().search().execute()
    assert [each["projectId"] for each in found["projects"]] == [world.project]
    path = files("googleapiclient") / "discovery_cache/documents/cloudresourcemanager.v3.json"
    assert list(faults_in(found, {"$ref": "SearchProjectsResponse"}, json.loads(path.read_bytes())["schemas"])) == []


def test_masks_name_only_fields_of_the_discovery_document(discovery):
    schemas, resources = discovery
    methods = resources["agents"]["resources"]["tasks"]["methods"]
    for method, field, message in (("list", "tasks", Task), ("listEvents", "events", Event)):
        mask = parse_mask(f"nextPageToken,{field}({field_mask(message)},made_up)")
        assert list(unknown_in(mask, methods[method]["response"], schemas)) == ["made_up"]
    mask = parse_mask(f"{field_mask(Agent)},made_up")
    assert list(unknown_in(mask, resources["agents"]["methods"]["get"]["response"], schemas)) == ["made_up"]


def test_mask_keeps_the_planted_secrets_off_the_wire(served):
    world, emulator, _ = served
    url = f"{emulator.url}/v1beta1/{world.parent}/tasks"
    assert SECRET in httpx.get(url).text
    assert SECRET not in httpx.get(url, params={"fields": f"tasks({field_mask(Task)})"}).text
    url += "/../agents/assistant"
    assert SECRET in httpx.get(url).text
    assert SECRET not in httpx.get(url, params={"fields": field_mask(Agent)}).text


def test_mask_keeps_tool_content_off_the_wire_unless_a_call_has_nothing_else_to_show_its_kind(served):
    world, emulator, _ = served
    url = f"{emulator.url}/v1beta1/{world.parent}/agents/assistant/tasks/every-field:listEvents"
    events = httpx.get(url, params={"fields": f"events({field_mask(Event)})"}).json()["events"]
    steps = [event.get("stepStart", event)["step"] for event in events if SECRET in str(event)]
    fields = {field for step in steps for field in step["toolCall"]}
    assert fields == {"id", "googleMapsCall", "urlContextCall", "toolSearchCall"}
