"""Saved replies."""

import gzip
import json
import re
from pathlib import Path

import pytest

from support.project import REPOSITORY, contents, every_byte, files_in, report, sql
from tasklake.api.tasks import read_task_page, read_tasks
from tasklake.emulator.wire import SECRET, task_json
from tasklake.emulator.world import Goal, Verifier
from tasklake.errors import TasklakeError
from tasklake.export.importing import read_records

COMPARED = ("tasks", "goals", "verifiers", "labels", "budget_attributions", "task_spend", "status_history")


def snake_case(value):
    if isinstance(value, dict):
        rename = lambda key: re.sub(r"(?<=[a-z])[A-Z]", lambda letter: f"_{letter[0].lower()}", key)  # noqa: E731
        return {rename(key): item if key == "labels" else snake_case(item) for key, item in value.items()}
    return [snake_case(item) for item in value] if isinstance(value, list) else value


FORMS = {
    "page": lambda tasks: json.dumps({"tasks": tasks, "nextPageToken": "x"}, indent=2).encode(),
    "array": lambda tasks: json.dumps(tasks).encode(),
    "lines": lambda tasks: "\r\n\r\n".join(map(json.dumps, tasks)).encode(),
    "pages in a row": lambda tasks: "".join(json.dumps({"tasks": [task]}, indent=1) for task in tasks).encode() + b"{}",
    "gzip with a mark": lambda tasks: gzip.compress(json.dumps({"tasks": tasks}).encode("utf-8-sig")),
    "snake case": lambda tasks: json.dumps(snake_case({"tasks": tasks})).encode(),
}


def save(project, name="tasks.json", form="page"):
    Path(name).write_bytes(FORMS[form]([task_json(project.world, task) for task in project.world.tasks.values()]))
    return name


@pytest.fixture
def tree(project):
    world = project.world
    root = world.create(
        "root", "WORKING", labels={"cost_center": "a_b", "myKey": "é"}, goals=[Goal("g", verifiers=[Verifier("v")])]
    )
    world.spend(world.create("child", "WORKING", parent=root, token_limit=99), 9)
    return project


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_tasks_of_a_reply(tree, form):
    records = [record for page in read_records(Path(save(tree, form=form))) for record in page]
    versions, rejects = read_tasks(records, with_text=True)
    assert (versions, rejects, len(versions)) == (read_task_page(Path(save(tree)).read_bytes(), True).versions, [], 2)


def test_import_gives_the_rows_of_an_export_and_no_secret_and_a_second_changes_nothing(tree, cli):
    tree.export()
    assert cli("import", save(tree, form="snake case"), "--lake", "imported").status == 0
    before = contents("imported")
    assert {table: before[table] for table in COMPARED} == contents(tree.lake, COMPARED)
    assert SECRET.encode() not in every_byte("imported")
    assert before["export_runs"][0]["finished_at"] == tree.world.tasks["child"].updated_at
    assert (cli("import", "tasks.json", "--lake", "imported").status, contents("imported")) == (0, before)


@pytest.mark.parametrize("spend_updates", ["none", "task"])
def test_old_file_never_overrides_newer_data(new_project, cli, spend_updates):
    project = new_project(spend_updates=spend_updates)
    task = project.world.create(status="WORKING")
    project.world.spend(task, 5)
    old = save(project, "old.json")
    project.world.advance(hours=1)
    project.world.spend(task, 5)
    project.export()
    cli("import", old, "--lake", project.lake)
    cli("import", save(project), "--lake", "files")
    cli("import", old, "--lake", "files")
    assert report(project.lake, "cost")[0]["tokens"] == report("files", "cost")[0]["tokens"] == 10


def test_observed_at_dates_the_spend(tree, cli):
    cli("import", save(tree), "--lake", tree.lake, "--observed-at", "2026-12-05 01:00", "--tz", "Europe/Berlin")
    assert tree.sql("select spent_at::varchar as at from spend_entries") == [{"at": "2026-12-05 00:00:00+00"}]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"tasks": [\n{"name": "projects/p/locations/l/tasks/1"},\n{"na', "line 3"),
        (b'{"name": "projects/p/locations/l/tasks/1"}\n{"price": 5}\n', "line 2 is not task data"),
        (b'{"error": {"code": 403}}', "error reply"),
        (b"model,price\n", "not JSON"),
        (b"", "empty"),
        (gzip.compress(b'{"tasks": []}' * 99)[:30], "cut short"),
        (b"[" * 10**5, "nested too deeply"),
        ('{"tasks": []}'.encode("utf-16"), "UTF-8"),
    ],
    ids=range(8),
)
def test_bad_file_is_named(content, words):
    Path("bad.json").write_bytes(content)
    with pytest.raises(TasklakeError, match=f"bad.json.*{words}"):
        list(read_records(Path("bad.json")))


def test_bad_file_leaves_the_lake_unchanged(tree, cli):
    tree.export()
    tree.world.create("new")
    Path("bad.json").write_text("model,price")
    before = files_in(tree.lake)
    result = cli("import", save(tree), "bad.json", "--lake", tree.lake)
    assert (result.status, "bad.json" in result.err, files_in(tree.lake) == before) == (1, True, True)


def test_samples_import_and_price(cli):
    samples = REPOSITORY / "data/samples"
    assert cli("import", *sorted(samples.glob("*.json*")), "--lake", "lake").status == 0
    assert sql("lake", "select max(depth) >= 2 as is_deep from task_spend") == [{"is_deep": True}]
    rows = report("lake", "cost", prices=samples / "prices.csv")
    assert next(row for row in rows if row["model"] == "support-tuned-v2")["cost_basis"] == "estimated"
