"""Killed writers, full disks, rival writers, and readers in between."""

import resource
import shutil
import signal
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import pytest

from support.project import RUN_TABLES, TABLES, TASKLAKE, ask, contents, run
from tasklake.emulator.server import error_reply
from tasklake.emulator.world import Usage
from tasklake.lake.manifest import read_manifest
from tasklake.lake.writer import is_published
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.storage import open_storage

KILLED_EXPORT = [sys.executable, Path(__file__).parent / "support/killed_export.py"]
ANSWERS = tuple(name for name in TABLES if name not in RUN_TABLES)


def answers(project):
    return contents(project.lake, ANSWERS)


@pytest.fixture
def changed(project):
    """A lake of one export, of a project that has changed since. Returns the answers before and after the next."""
    world = project.world
    root = world.create("root", "WORKING", labels={"team": "red"})
    child = world.create("child", "WORKING", parent=root)
    world.call_model(child, Usage(100))
    project.export(events=True)
    before = answers(project)
    shutil.copytree(project.lake, "before")
    world.advance(hours=1)
    world.call_model(child, Usage(50))
    world.set_status(child, "COMPLETED")
    world.spend(world.create(parent=root), 7)
    world.advance(hours=1)
    project.export(events=True)
    after = answers(project)
    restore(project)
    return before, after


def restore(project):
    shutil.rmtree(project.lake)
    shutil.copytree("before", project.lake)


def leftovers(project):
    manifest = read_manifest(open_storage(project.lake))
    known = {file.path for file in (*manifest.files(), *manifest.superseded)}
    present = {str(path.relative_to(project.lake)) for path in project.lake.rglob("*") if path.is_file()}
    return {path for path in present - known if "/" in path and not path.startswith("tables/")}


def test_kill_at_each_kind_of_step_gives_the_old_answer_or_the_new_and_the_next_export_recovers(project, changed, cli):
    before, after = changed
    steps = dict.fromkeys(["staging/", "store/", "manifest.json"], before)
    for step, expected in (steps | dict.fromkeys(["tables/task_costs", "remove"], after)).items():
        restore(project)
        assert run(*KILLED_EXPORT, "kill", step, *project.export_command, "--events").status == -signal.SIGKILL, step
        assert answers(project) == expected, step
        if step.startswith("tables/"):
            checked = cli("check", "--lake", project.lake)
            assert (checked.status, "note    published tables" in checked.out) == (0, True)
        project.export(events=True)
        assert (answers(project), leftovers(project)) == (after, set()), step
        assert is_published(open_storage(project.lake), read_manifest(open_storage(project.lake))), step


@pytest.mark.parametrize("step", ["manifest.json", "log/", "manifest.json:2"])
def test_first_export_that_is_killed_is_finished_by_the_next(project, step):
    project.world.spend(project.create_many(3)[0], 5)
    assert run(*KILLED_EXPORT, "kill", step, *project.export_command).status == -signal.SIGKILL
    project.export()
    assert (project.report("cost")[0]["tokens"], len(project.sql("from tasks")), leftovers(project)) == (5, 3, set())


def test_full_disk_is_named_and_loses_nothing(project, changed):
    cut_short = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))}
    for command, options, expected in (
        (TASKLAKE, cut_short, changed[0]),
        ([*KILLED_EXPORT, "full", "store/task_costs"], {}, changed[0]),
        ([*KILLED_EXPORT, "full", "tables/"], {}, changed[1]),
    ):
        result = run(*command, *project.export_command, "--events", **options)
        assert (result.status, "disk is full" in result.err, "Traceback" in result.err) == (1, True, False)
        assert answers(project) == expected
    project.export(events=True)
    assert (answers(project), leftovers(project)) == (changed[1], set())


def held_export(project, after_requests):
    """A real process, with its export held at a request. Returns it, and the event that lets it go on."""
    respond, arrived, released, numbers = project.emulator.respond, threading.Event(), threading.Event(), count()

    def hold(request):
        if next(numbers) >= after_requests:
            arrived.set()
            released.wait(60)
        return respond(request)

    project.emulator.respond = hold
    process = subprocess.Popen([*TASKLAKE, *project.export_command], stderr=subprocess.PIPE, text=True)
    assert arrived.wait(60)
    return process, released


def test_long_first_export_resumes_after_ctrl_c(project):
    project.create_many(3000)
    project.world.advance(hours=1)
    process, released = held_export(project, after_requests=24)
    process.send_signal(signal.SIGINT)
    assert ("Interrupted" in process.communicate()[1], process.returncode) == (True, 130)
    released.set()
    outcome = project.try_export()
    assert sum(run.request_count for run in outcome.runs) < 20
    assert len(project.sql("from tasks")) == 3000


def test_second_writer_names_the_first_and_readers_go_on(project, changed, cli):
    process, released = held_export(project, after_requests=0)
    rival = cli(*project.export_command)
    assert (rival.status, f"process {process.pid}" in rival.err) == (1, True)
    with open_reader(open_storage(project.lake), parse_options()) as reader:
        released.set()
        process.communicate()
        assert process.returncode == 0
        assert ask(reader, "from task_spend order by all") == changed[0]["task_spend"]
    assert answers(project)["task_spend"] == changed[1]["task_spend"]


def test_403_halfway_names_the_permission_and_changes_no_report(project, cli):
    project.create_many(1)
    project.export()
    before = answers(project)
    project.create_many(300)
    project.emulator.intercept = lambda request: error_reply(403, "No") if "pageToken" in request.query else None
    result = cli(*project.export_command)
    assert (result.status, "aiplatform.tasks.list" in result.err, answers(project)) == (1, True, before)
