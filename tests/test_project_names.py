"""A project's id and its number are one project."""

import json
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import pytest

from support.months import PRO, SECRET, at, spend
from support.project import contents, every_byte
from support.receiver import receiving
from tasklake.emulator.wire import task_json
from tasklake.lake.rebuild import rebuild
from tasklake.settings import load_settings
from tasklake.storage import open_storage

ID = "simulated-project"
RULES = """
[[budgets]]
name = "{project}"
project = "{project}"
monthly_usd = 2
[[label_rules]]
project = "{project}"
set = "by_{kind}=yes"
"""


@pytest.fixture
def project(new_project):
    """Its replies spell it by number. One task has spent $2.25 in November."""
    project = new_project(at(11, 10), spells_project_by_number=True)
    spend(project.world, project.world.create("a", "WORKING", model=PRO, title=SECRET))
    project.number = project.world.project_number
    project.by_number = f"projects/{project.number}/locations/us-central1"
    return project


def write_rules(project, top=""):
    rules = [RULES.format(project=ID, kind="id"), RULES.format(project=project.number, kind="number")]
    Path("tasklake.toml").write_text(top + "".join(rules))


def assert_either_spelling_works(project, cli):
    budgets = project.report("monthly-budgets", month="2026-11")
    assert [(row["spent_usd"], row["state"], row["project"]) for row in budgets] == [(Decimal("2.25"), "over", ID)] * 2
    assert [row["cost_usd"] for row in project.report("cost", label=["by_id=yes", "by_number=yes"])] == [
        Decimal("2.25")
    ]
    for parent in (project.world.parent, project.by_number):
        assert cli("status", parent, "--max-age=999999d", "--lake", project.lake).status == 0


def test_replies_by_number_are_shown_by_id_and_either_spelling_names_the_project(project, cli):
    write_rules(project)
    assert cli(*project.export_command, "--events").status == 0
    assert_either_spelling_works(project, cli)
    assert cli("dashboard", "--output=page.html", "--lake", project.lake).status == 0
    assert f"The budget &#34;{project.number}&#34; has reached 100%" in Path("page.html").read_text()
    assert (project.export(parents=(project.by_number,)).scope, project.by_id("tasks", "project")) == (
        project.world.parent,
        {"a": ID},
    )
    Path("saved.json").write_text(json.dumps(task_json(project.world, project.world.tasks["a"])))
    assert cli("import", "saved.json", "--lake", project.lake).status == 0
    erased = cli("erase", f"{project.by_number}/tasks/a", "--yes", "--lake", project.lake)
    assert (erased.status, len(project.sql("from tasks")), SECRET.encode() in every_byte(project.lake)) == (0, 1, False)


@contextmanager
def as_the_last_release():
    """It kept each key as the reply had it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tasklake.api.client.are_id_and_number", lambda *spellings: False)
        patch.setattr("tasklake.export.steps.name_projects_by_id", lambda writer: [])
        patch.setattr("tasklake.lake.upgrade.name_projects_by_id", lambda writer: [])
        yield


def export_as_the_last_release(project):
    with as_the_last_release():
        project.export(events=True)


def test_earlier_lake_that_has_numbers_takes_either_spelling_and_is_renamed_by_the_next_export(project, cli):
    export_as_the_last_release(project)
    write_rules(project)
    with as_the_last_release():
        assert cli("terms", "--apply", "--lake", project.lake).status == 0
    assert project.by_id("tasks", "project") == {"a": project.number}
    assert_either_spelling_works(project, cli)
    terms = load_settings().terms
    run = project.export(events=True, budgets=terms.budgets, label_rules=terms.label_rules)
    assert (run.version_count, run.event_count, project.by_id("tasks", "project")) == (0, 0, {"a": ID})
    assert_either_spelling_works(project, cli)


@pytest.mark.parametrize("has_both", [False, True])
def test_erasure_that_is_the_first_to_write_to_such_a_lake_leaves_no_text(project, cli, has_both):
    export_as_the_last_release(project)
    if has_both:
        object.__setattr__(project.world.behaviour, "spells_project_by_number", False)
        export_as_the_last_release(project)
    assert len(project.sql("from tasks")) == 1 + has_both
    assert cli("erase", "a", "--subtree", "--yes", "--lake", project.lake).status == 0
    assert (list(project.by_id("erasures", "cause")), SECRET.encode() in every_byte(project.lake)) == (["a"], False)


def test_alert_whose_sender_renames_the_lake_goes_out_once(project, cli):
    project.world.set_status(project.world.tasks["a"], "REQUIRES_ACTION")
    project.world.advance(days=2)
    export_as_the_last_release(project)
    with receiving() as receiver:
        Path("tasklake.toml").write_text(f'notify = "{receiver.url}"')
        assert [cli("alerts", "--send", "--lake", project.lake).status for _ in range(2)] == [0, 0]
    assert receiver.take_titles() == [f"tasklake waiting: {project.world.parent}/tasks/a"]


def test_renaming_keeps_closes_alerts_and_erasures_and_counts_a_task_under_both_spellings_once(project, cli):
    world, lake = project.world, ("--lake", project.lake)
    world.set_status(world.create("waits", "WORKING", model=PRO), "REQUIRES_ACTION")
    world.spend(world.tasks["a"], 1_000_000)  # An estimate of $2.125.
    project.export(events=True, parents=(project.by_number,))
    world.now = at(12, 2)
    with receiving() as receiver:
        Path("tasklake.toml").write_text(f'notify = "{receiver.url}"')
        assert cli("export", project.by_number, *project.export_command[2:], "--events").status == 0
        assert (cli("close", "2026-11", *lake).status, cli("erase", "a", "--yes", *lake).status) == (0, 0)
        assert receiver.take_titles() == [f"tasklake waiting: {project.by_number}/tasks/waits"]
        world.advance(hours=1)
        spend(world, world.tasks["a"])
        world.spend(world.tasks["a"], 2_000_000)
        result = cli(*project.export_command, "--events")
        assert (result.status, f"{ID} for {project.number}" in result.err, receiver.take_titles()) == (0, True, [])
    months = project.report("cost", by=["project", "period"], grain="month")
    assert {(row["project"], row["period"].month): row["cost_usd"] for row in months} == {
        (ID, 11): Decimal("4.375"),
        (ID, 12): Decimal("6.5"),
    }
    assert project.sql("select distinct line from statement") == [{"line": "usage"}]
    assert (len(project.sql("from erasures")), SECRET.encode() in every_byte(project.lake)) == (1, False)
    assert [row["scope"] for row in cli("status", "--format=json", *lake).json] == [world.parent]
    assert cli("check", *lake).status == 0
    before = contents(project.lake)
    (project.lake / "manifest.json").unlink()
    rebuild(open_storage(project.lake))
    assert contents(project.lake) == before


def test_alert_that_could_not_be_delivered_goes_out_once_under_its_new_name(project, cli):
    project.world.set_status(project.world.tasks["a"], "REQUIRES_ACTION")
    project.world.advance(days=2)
    with receiving() as receiver:
        Path("tasklake.toml").write_text(f'notify = "{receiver.url}"')
        for receiver.status, parent in ((500, project.by_number), (200, project.world.parent)):
            assert cli("export", parent, *project.export_command[2:]).status == 0
    assert receiver.take_titles() == [f"tasklake waiting: {project.world.parent}/tasks/a"]


def test_server_that_echoes_the_spelling_shows_the_pair_by_the_tasks_themselves(project):
    project.export(parents=(project.by_number,))
    object.__setattr__(project.world.behaviour, "spells_project_by_number", False)
    project.export(events=True)
    assert [(row["project"], row["cost_usd"]) for row in project.report("cost", by="project")] == [
        (ID, Decimal("2.25"))
    ]


def test_request_by_number_with_replies_by_id_reads_its_events_in_the_same_export(project, monkeypatch):
    monkeypatch.setattr("tasklake.export.event_queue.BRIEF_SECONDS", 0)
    object.__setattr__(project.world.behaviour, "spells_project_by_number", False)
    assert project.export(events=True, parents=(project.by_number,)).scope == project.world.parent
    assert [(row["project"], row["cost_basis"]) for row in project.report("cost", by="project")] == [(ID, "metered")]
