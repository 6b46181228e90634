"""The log grows with what changed, even where a template's ledger names thousands of runs."""

import json
import random
from pathlib import Path

import pytest

from support.project import contents
from tasklake.emulator.wire import task_json
from tasklake.lake.manifest import read_manifest
from tasklake.storage import open_storage

RUN_COUNT = 4000


@pytest.fixture
def project(new_project):
    project = new_project(runs_are_subtasks=True)
    project.template = project.world.create("template", "IDLE", cron="0 * * * *", model="gemini-2.5-flash")
    return project


def add_runs(project, count, dice=random.Random(28)):  # noqa: B008
    for _ in range(count):
        run = project.world.mint_run(project.template, f"{dice.getrandbits(63):019}")
        project.world.spend(run, 1000)
        project.world.set_status(run, "COMPLETED")
        project.world.advance(minutes=1)
    project.world.advance(hours=1)


def logged(project, name):
    return sum(file.size for file in read_manifest(open_storage(project.lake)).log_files(name))


def ledger(project):
    (row,) = project.sql(
        "select count(*) as lines, sum(tokens) as tokens from budget_attributions where task_key like '%/template'"
    )
    return row["lines"], row["tokens"]


def test_one_more_run_adds_a_small_part_of_the_ledger(project, cli):
    add_runs(project, RUN_COUNT)
    project.export()
    whole, versions = logged(project, "log_pieces"), logged(project, "log_versions")
    add_runs(project, 1)
    project.export()
    assert logged(project, "log_pieces") - whole < whole / 10
    assert logged(project, "log_versions") - versions < 10_000
    assert ledger(project) == (RUN_COUNT + 2, 1000 * (RUN_COUNT + 1))
    before = contents(project.lake, ["budget_attributions", "task_spend"])
    assert cli("rebuild", "--lake", project.lake).status == 0
    assert contents(project.lake, list(before)) == before


def test_many_imported_versions_share_their_pieces_and_the_latest_counts(project, cli):
    add_runs(project, 500)
    with Path("saved.jsonl").open("w") as saved:
        for _ in range(82):
            add_runs(project, 1)
            print(json.dumps(task_json(project.world, project.template)), file=saved)
    assert cli("import", "saved.jsonl", "--lake", project.lake).status == 0
    assert ledger(project) == (583, 582_000)
    assert project.export().version_count == 582


def test_lost_pieces_are_named_and_a_full_export_brings_them_back(project, cli):
    add_runs(project, 150)
    project.export()
    next(project.lake.glob("log/pieces/*")).unlink()
    assert "longest ones lack lines" in cli("rebuild", "--skip-damaged", "--lake", project.lake).err
    project.export(full=True)
    assert (ledger(project), cli("check", "--lake", project.lake).status) == ((151, 150_000), 0)
