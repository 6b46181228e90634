"""Wildcards: finding every project and location with tasks, and owning up to those that can't be read."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from support.months import PRO, at
from support.project import Project as Exported
from support.receiver import receiving
from tasklake.api.names import Exclusion, ProjectIds, parse_parent
from tasklake.api.places import Places
from tasklake.emulator.organisation import SEARCH_PATH, Project
from tasklake.emulator.server import Emulator, Reply, error_reply
from tasklake.emulator.world import Behaviour, World, number_of
from tasklake.errors import TasklakeError
from tasklake.export.search import Search, open_places
from tasklake.export.steps import scopes_of
from tasklake.settings import settings_of

EVERY = "projects/-/locations/-"
ALPHA, BETA = "projects/alpha/locations/us-central1", "projects/beta/locations/eu"


@pytest.fixture
def new_organisation(tmp_path):
    """alpha has a task in us-central1, and beta will have one in eu once a test creates it."""
    with ExitStack() as stack:

        def make(**behaviour):
            alpha = World(Behaviour(**behaviour), project="alpha")
            beta = World(Behaviour(**behaviour), project="beta", location="eu")
            alpha.spend(alpha.create("a", "COMPLETED"), 100)
            organisation = Exported(alpha, stack.enter_context(Emulator(alpha, beta)), tmp_path / "lake")
            organisation.beta, organisation.projects = beta, organisation.emulator.organisation.projects
            return organisation

        yield make


@pytest.fixture
def organisation(new_organisation):
    return new_organisation()


def export(organisation, *parents, **settings):
    outcome = organisation.try_export(parents=parents or (EVERY,), retries=0, **settings)
    return [run.scope for run in outcome.good_runs], " ".join(outcome.errors)


def asked(organisation):
    return {request.path.removeprefix("/v1beta1/") for request in organisation.emulator.requests}


def search(organisation, wildcard=EVERY, exclude=()):
    """What a search finds, with no lake."""
    fetching = organisation.settings(parents=(wildcard,), retries=0).fetching
    with open_places(fetching, is_demo=False) as places:
        found = Search(places, ProjectIds(), Exclusion(exclude))
        found.run([scopes_of(fetching)[0].parent])
    return {(each.project, each.location): each for each in found.findings if each.outcome != "listed"}


def outcomes(findings):
    return {place: each.outcome for place, each in findings.items()}


def answering(organisation, part, reply):
    organisation.emulator.intercept = lambda request: reply if part in f"{request.path} {request.query}" else None


def test_a_search_follows_short_and_empty_pages_and_tells_each_kind_of_project(new_organisation):
    organisation = new_organisation(has_ragged_pages=True)
    organisation.beta.create()
    served = organisation.emulator.organisation
    served.page_size, served.lacking = 2, {"me-west1": 400, "us-east7": 404, "us-west8": 501}
    served.locations += [*served.lacking, "me-central2"]
    served.closed = {"me-central2"}
    served.projects |= {
        "off": Project(has_api=False),
        "locked": Project(refuses_account=True),
        "gone": Project(state="DELETE_REQUESTED"),
        "example.com:old": Project(),
        "sys-12345678901234567890123456": Project(refuses_account=True),
    }
    assert outcomes(search(organisation)) == {
        ("alpha", "us-central1"): "found",
        ("beta", "eu"): "found",
        ("off", "-"): "disabled",
        ("locked", "-"): "refused",
        ("gone", "-"): "deleted",
    }
    assert not any("gone" in path or "sys-1" in path for path in asked(organisation))


@pytest.mark.parametrize(
    ("part", "reply", "expected"),
    [
        ("beta/locations/eu", error_reply(403, "No"), {("beta", "eu"): "refused"}),
        ("beta/locations/eu", error_reply(403, "Off", reason="SERVICE_DISABLED"), {("beta", "eu"): "disabled"}),
        ("beta/locations/eu", Reply(b"<html>", 404), {}),
        ("beta/locations/eu", error_reply(503, "Down"), {("beta", "eu"): "failed"}),
        ("beta/locations/eu", Reply(b'{"nextPageToken": "again"}'), {("beta", "eu"): "failed"}),
        ("beta/locations ", error_reply(403, "Unpaid", reason="BILLING_DISABLED"), {("beta", "-"): "refused"}),
        ("beta/locations ", error_reply(404, "No such call"), {("beta", "-"): "failed"}),
        ("beta/locations ", Reply(b'{"locations": [{"locationId": "a.example.com#"}]}'), {("beta", "-"): "failed"}),
        ("'fields'", error_reply(400, "Bad mask"), {}),
    ],
)
def test_what_a_reply_means_for_its_own_place(organisation, part, reply, expected):
    answering(organisation, part, reply)
    assert outcomes(search(organisation)) == {("alpha", "us-central1"): "found"} | expected


@pytest.mark.parametrize(
    ("reason", "outcome", "cure"),
    [
        ("BILLING_DISABLED", "refused", "Enable billing"),
        ("CONSUMER_SUSPENDED", "refused", "has suspended"),
        ("CONSUMER_INVALID", "refused", "neither deleted nor suspended"),
        ("SECURITY_POLICY_VIOLATED", "refused", "VPC Service Controls"),
        ("USER_PROJECT_DENIED", "failed", "serviceusage.services.use"),
    ],
)
def test_each_reason_of_a_refusal_has_its_own_cure_and_none_asks_for_a_role(organisation, reason, outcome, cure):
    organisation.projects["beta"].refusal = reason
    finding, named = search(organisation)["beta", "-"], export(organisation, BETA)[1]
    assert (finding.outcome, cure in finding.error, cure in named) == (outcome, True, True)
    assert "The account needs" not in finding.error + named


def test_a_quota_project_without_the_api_is_not_taken_for_the_project_that_was_asked(organisation):
    organisation.projects["off"] = Project(has_api=False)
    assert outcomes(search(organisation, "projects/off/locations/-")) == {("off", "-"): "disabled"}
    organisation.emulator.organisation.disabled_quota_project = "off"
    assert outcomes(search(organisation)) == {
        ("alpha", "-"): "failed",
        ("beta", "-"): "failed",
        ("off", "-"): "disabled",
    }
    error = export(organisation, "projects/alpha/locations/-")[1]
    assert f"in the project {number_of('off')}. If that is the account's quota project" in error
    assert not (organisation.lake / "manifest.json").exists()


def test_projects_of_apps_script_and_excluded_ones_are_not_asked_and_count_toward_no_limit(organisation):
    organisation.projects |= {f"{kind}-{number:026}": Project() for number in range(1100) for kind in ("sys", "test")}
    found = search(organisation, exclude=["projects/test-*", "projects/*/locations/asia-*"])
    assert [place for place, each in found.items() if each.outcome != "excluded"] == [("alpha", "us-central1")]
    assert [path for path in asked(organisation) if any(word in path for word in ("sys-", "test-", "asia"))] == []


@pytest.mark.parametrize(
    ("pattern", "source", "is_covered"),
    [
        ("projects/lab", "projects/lab/locations/eu/agents/a", True),
        (" Projects/LAB/ ", "projects/lab/locations/-", True),
        ("projects/lab", "projects/lab-2/locations/eu", False),
        ("projects/71", "projects/lab/locations/eu", True),
        ("projects/l*", "projects/71/locations/eu", True),
        ("projects/*1", "projects/lab/locations/eu", False),
        ("projects/-/locations/eu", "projects/lab/locations/eu", True),
        ("projects/*/locations/*-*", "projects/lab/locations/-", False),
        ("projects/lab/locations/eu/agents/a", "projects/lab/locations/eu", False),
    ],
)
def test_what_a_pattern_of_exclude_covers(pattern, source, is_covered):
    assert Exclusion([pattern], ProjectIds([("lab", "71")])).covers(parse_parent(source)) == is_covered


def test_global_is_searched_though_the_list_lacks_it(organisation):
    organisation.world.location = "global"
    organisation.emulator.organisation.locations.remove("global")
    assert outcomes(search(organisation)) == {("alpha", "global"): "found"}


def test_a_list_starts_again_when_its_token_expires(organisation):
    organisation.emulator.organisation.page_size, refusals = 1, [error_reply(400, "Expired")]
    organisation.beta.create()
    organisation.emulator.intercept = lambda r: refusals.pop() if refusals and "pageToken" in r.query else None
    assert (len(search(organisation)), refusals) == (2, [])


def test_too_many_projects_are_refused_before_any_is_searched(organisation):
    organisation.projects |= {f"p{number}": Project() for number in range(999)}
    assert "limit of 1,000 projects" in search(organisation)["-", "-"].error
    assert asked(organisation) == {SEARCH_PATH}


def test_a_location_that_is_down_is_not_waited_for_in_every_project(organisation, monkeypatch):
    monkeypatch.setattr("tasklake.export.search.REQUESTS_AT_ONCE", 1)
    organisation.projects |= {f"p{number}": Project() for number in range(10)}
    answering(organisation, "asia-east1", error_reply(503, "Down"))
    assert list(outcomes(search(organisation)).values()).count("failed") == 12
    assert sum("asia-east1" in path for path in asked(organisation)) == 8


def test_each_call_goes_to_its_own_host():
    def connect(endpoint):
        raise TasklakeError(endpoint)

    places = Places(connect, None, 0)
    calls = {
        "cloudresourcemanager.googleapis.com": lambda: next(places.projects()),
        "aiplatform.googleapis.com": lambda: next(places.locations("p")),
        "us-east1-aiplatform.googleapis.com": lambda: places.any_task("p", "us-east1"),
    }
    for host, call in calls.items():
        with pytest.raises(TasklakeError, match=f"^https://{host}$"):
            call()


@pytest.mark.parametrize(
    "text", ["projects/-/locations/eu", "projects/p/locations/-/agents/a", "projects/*/locations/*"]
)
def test_other_wildcards_are_refused(text):
    with pytest.raises(TasklakeError, match="The only wildcards are"):
        scopes_of(settings_of(parents=(text,)).fetching)


def test_sources_are_looked_for_at_first_then_daily_and_a_known_one_is_never_dropped(organisation):
    assert export(organisation) == ([ALPHA], "")
    organisation.beta.create()
    organisation.world.advance(hours=1)
    assert export(organisation) == ([ALPHA], "")
    assert asked(organisation) == {f"{ALPHA}/tasks"}
    organisation.world.advance(hours=23)
    assert export(organisation, events=True, event_requests=20) == ([ALPHA, BETA], "")
    assert f"{BETA}/agents/assistant/tasks/t0000000:listEvents" in asked(organisation)
    del organisation.projects["beta"]
    sources, error = export(organisation, full=True)
    assert (sources, SEARCH_PATH in asked(organisation), f"Permission denied on {BETA}" in error) == (
        [ALPHA],
        True,
        True,
    )


def test_a_refused_project_is_named_by_the_export_status_and_reports_even_after_a_rebuild(organisation, cli):
    organisation.projects |= {"locked": Project(refuses_account=True), "off": Project(has_api=False)}
    lake = ("--lake", organisation.lake)
    exported = cli("export", EVERY, "--endpoint", organisation.emulator.url, *lake)
    assert (exported.status, "1 project refused the account" in exported.err) == (0, True)
    (organisation.lake / "manifest.json").unlink()
    assert cli("rebuild", *lake).status == 0
    status = cli("status", EVERY, "--max-age=999999d", *lake)
    assert status.status == 0
    assert "4 projects, 1 location with tasks, 1 project without the API, 1 project refused" in status.out
    assert "refused at locked: The account needs aiplatform.locations.list" in status.out
    assert "spend there is unknown: locked." in cli("report", "cost", *lake).err
    organisation.projects["locked"].refuses_account = False
    export(organisation, full=True)
    assert "locked" not in cli("report", "cost", *lake).err


def test_a_search_that_fails_halfway_exports_what_it_found_and_goes_on_next_time(organisation):
    organisation.beta.create()
    organisation.emulator.organisation.page_size = 1
    organisation.emulator.intercept = lambda r: (
        error_reply(503, "Down") if r.path == SEARCH_PATH and "pageToken" in r.query else None
    )
    sources, error = export(organisation)
    assert (sources, f"failed at {EVERY}" in error) == ([ALPHA], True)
    answering(organisation, BETA, error_reply(500, "Down"))
    sources, error = export(organisation)
    assert (sources, f"failed at {BETA}" in error) == ([ALPHA], True)
    organisation.emulator.intercept = lambda request: None
    assert export(organisation) == ([ALPHA, BETA], "")
    assert all(path.startswith((ALPHA, BETA)) for path in asked(organisation))


def test_a_search_shows_the_id_of_a_project_that_was_named_by_number_and_exports_it_once(new_organisation):
    organisation = new_organisation(spells_project_by_number=True)
    by_number = f"projects/{number_of('alpha')}/locations/us-central1"
    assert export(organisation, by_number) == ([by_number], "")
    assert export(organisation, EVERY, f"projects/{number_of('alpha')}/locations/-", by_number) == ([ALPHA], "")
    assert organisation.sql("select distinct project, scope from tasks, export_runs") == [
        {"project": "alpha", "scope": ALPHA}
    ]


@pytest.mark.parametrize(
    "parents", [(EVERY,), (ALPHA, BETA), ("projects/alpha/locations/-", "projects/beta/locations/-")]
)
def test_a_deleted_project_is_retired_once_and_keeps_its_past_and_holds_up_nothing(organisation, cli, parents):
    lake, worlds = ("--lake", organisation.lake), (organisation.world, organisation.beta)
    command = ("export", *parents, *organisation.export_command[2:])
    organisation.world.tasks["a"].model = PRO
    organisation.beta.spend(organisation.beta.create("b", "WORKING", model=PRO), 1_000_000)
    organisation.beta.create("no-ledger", "WORKING", overrides={"budgetConsumptionDetail": None})
    with receiving() as receiver:
        Path("tasklake.toml").write_text(f'notify = "{receiver.url}"\n[[budgets]]\nname = "All"\nmonthly_usd = 500')
        assert cli(*command).status == 0
        organisation.projects["beta"].state = "DELETE_REQUESTED"
        organisation.world.advance(hours=1)
        assert cli(*command, "--dry-run").status == 0
        result = cli(*command)
        assert (result.status, result.err.count(f"{BETA} is retired")) == (0, 1), result.err
        del organisation.projects["beta"]  # As Google does after 30 days.
        for world in worlds:
            world.now = at(1, 5)
        result = cli(*command)
        assert (result.status, "retired" in result.err, "refused" in result.err, receiver.messages) == (
            0,
            False,
            False,
            [],
        )
    assert organisation.by_id("task_spend", "own_tokens")["b"] == 1_000_000
    assert cli("report", "monthly-budgets", "--format=json", *lake).json[0]["state"] == "within"
    assert (cli("close", "2026-12", *lake).status, "retired, as Google lists" in cli("status", *lake).out) == (0, True)


def test_a_lost_source_is_named_with_the_line_that_retires_it_for_every_reader_until_it_is_taken_out(organisation, cli):
    lake, command = ("--lake", organisation.lake), ("export", EVERY, *organisation.export_command[2:])
    organisation.beta.create()
    organisation.projects["locked"] = Project(refuses_account=True)
    assert 'add exclude = ["projects/locked"]' in cli(*command).err
    organisation.projects["beta"].refuses_account = True
    organisation.world.advance(hours=2)
    line = f'add exclude = ["{BETA}"]'
    assert (line in cli(*command).err, line in cli("alerts", *lake).out, line in cli("status", *lake).out) == (
        True,
    ) * 3
    Path("tasklake.toml").write_text(f'exclude = ["{BETA}", "projects/{number_of("locked")}"]')
    organisation.emulator.requests.clear()
    result = cli(*command)
    assert (result.status, f"{BETA} is retired" in result.err, asked(organisation)) == (0, True, {f"{ALPHA}/tasks"})
    Path("tasklake.toml").unlink()
    assert (cli("alerts", "--format=json", *lake).json[1:], "locked" in cli("report", "cost", *lake).err) == ([], False)
    organisation.projects["beta"].refuses_account = False
    assert export(organisation) == ([ALPHA, BETA], "")
    assert "locked" in cli("report", "cost", *lake).err


@pytest.mark.parametrize("source", [BETA, "projects/beta/locations/-"])
def test_no_task_anywhere_is_said_plainly_and_leaves_budgets_unknown(organisation, cli, source):
    Path("tasklake.toml").write_text('[[budgets]]\nname = "All"\nmonthly_usd = 5')
    for flags in (["--dry-run"], []):
        result = cli("export", source, *organisation.export_command[2:], *flags)
        assert (result.status, "not allowed to see any" in result.out + result.err) == (0, True)
    result = cli("report", "monthly-budgets", "--format=json", "--lake", organisation.lake)
    assert ([(row["spent_usd"], row["state"]) for row in result.json], "not allowed" in result.err) == (
        [(None, "unknown")],
        True,
    )


def test_no_tasks_yet_give_an_empty_lake_but_a_refusal_of_everything_is_a_failure(organisation, cli):
    sources, error = export(organisation, "projects/misspelt/locations/-")
    assert (sources, "aiplatform.locations.list" in error) == ([], True)
    assert export(organisation, "projects/beta/locations/-", event_requests=5) == ([], "")
    for command in (["status"], ["check"], ["report", "cost"], ["report", "status-over-time"]):
        assert cli(*command, "--lake", organisation.lake).status == 0, command
    organisation.beta.create()
    assert export(organisation, "projects/beta/locations/-", full=True) == ([BETA], "")
    assert len(organisation.sql("from task_spend")) == 1


def test_a_search_of_the_emulators_projects_marks_a_new_lake_and_refuses_a_real_one(organisation, tmp_path):
    export(organisation)
    organisation.projects["tasklake-emulated"] = Project()
    assert "holds real tasks" in export(organisation, full=True)[1]
    for _ in range(2):
        assert export(organisation, lake=str(tmp_path / "new")) == ([ALPHA], "")
    assert (tmp_path / "new/SIMULATED.txt").exists()
