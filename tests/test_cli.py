"""Mistakes, settings, and the demo."""

import io
import os
import pty
import resource
import shutil
import subprocess
import sys
from functools import partial

import pytest
from rich.console import Console

from support.project import TASKLAKE, VIEWS, files_in, run
from tasklake.delivery.report import extras_of
from tasklake.reports.catalog import REPORTS
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.storage import open_storage

PARENT = "projects/p/locations/us"


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("export my-project", 2, "projects/PROJECT/locations/LOCATION"),
        ("export", 2, "no location to export"),
        (f"export {PARENT} --endpoint http://example.invalid", 2, "Plain http"),
        (f"export {PARENT} --max-rpm -1", 2, "--max-rpm"),
        (f"export {PARENT}", 1, "aiplatform.tasks.list"),
        ("report costs", 2, "Did you mean cost?"),
        ("report cost", 1, "no lake"),
        ("report cost --tz Mars/Olympus", 2, "time zone"),
        ("report cost --tz America/NewYork", 2, "Did you mean America/New_York?"),
        ("report cost --discount 15", 2, "15%"),
        ("report cost --since 01/02/2026", 2, "2026-11-30"),
        ("report cost --since 2026-12-02 --until 2026-12-02", 2, "not before"),
        ("report cost --month 2026-13", 2, "not a month"),
        ("report cost --by team", 2, "label:team"),
        ("report cost --label team", 2, "KEY=VALUE"),
        ("report cost --grain year", 2, "hour, day"),
        ("report cost --output-share 10", 2, "fraction"),
        ("report cost --limit -1", 2, "--limit"),
        ("report cost --output cost.pdf", 2, "--format"),
        ("report task-limits --by agent", 2, "takes no --by"),
        ("status --max-age soon", 2, "2h"),
        ("rebuild", 1, "no lake"),
        ("check --lake s3://bucket", 2, "gs://"),
        ("import missing.json", 1, "missing.json"),
    ],
)
def test_mistake_gets_one_message_and_leaves_nothing(cli, command, status, words):
    result = cli(*command.split())
    assert (result.status, result.out) == (status, "")
    assert words in result.err
    assert len(result.err.splitlines()) == 1
    assert [name for name in files_in(".") if not name.endswith("writer.lock")] == []


def test_rejected_filter_leaves_the_lake_unchanged(project, cli):
    project.export()
    before = files_in(project.lake)
    result = cli(*project.export_command, "--filter", "create_time>2026")
    assert (result.status, "no time filter" in result.err, files_in(project.lake)) == (2, True, before)


def test_report_alone_lists_each_report_once_under_a_topic(cli):
    listed = cli("report").out
    rows = [line.split(maxsplit=1) for line in listed.splitlines() if line.startswith("  ")]
    assert sorted(rows) == sorted([name, report.question] for name, report in REPORTS.items())
    assert "Status:\n  status-over-time " in listed


@pytest.mark.parametrize("name", VIEWS)
def test_each_report_fits_80_columns_and_writes_every_row(cli, demo_lake, monkeypatch, name):
    monkeypatch.setenv("TASKLAKE_LAKE", str(demo_lake))
    lines, written = drawn(demo_lake, name, 80).splitlines(), cli("report", name, "--format=csv")
    assert (len(lines) > 3, max(map(len, lines)) <= 80) == (True, True)
    assert (written.status, "simulated" in written.err) == (0, True)
    assert cli("report", name, "--format=csv", "--limit=2").csv == written.csv[:2]


def test_unknown_task_agent_or_label_is_named(cli, demo_lake):
    assert cli("report", "cost", "--lake", demo_lake, "--root", "nobody").status == 2
    assert "No task has the agent codr" in cli("report", "cost", "--lake", demo_lake, "--agent", "codr").err
    assert "No task has the label Team" in cli("report", "cost", "--lake", demo_lake, "--by", "label:Team").err


@pytest.mark.parametrize("format", ["table", "csv"])
def test_closed_pipe_ends_quietly(demo_lake, format):
    query = "select task_key || root_key from spend_entries"  # More than a pipe holds.
    command = [*TASKLAKE, "sql", query, "--limit=2000", "--lake", demo_lake, "--format", format]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_export_shows_progress_on_a_terminal(project):
    project.create_many(250)
    ours, theirs = pty.openpty()
    subprocess.run([*TASKLAKE, *project.export_command], stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    shown = os.read(ours, 2**16).decode()
    assert "Building tables" in shown
    assert "250 tasks read" in shown


def drawn(lake, name, width):
    console = Console(file=io.StringIO(), force_terminal=True, color_system=None, width=width, height=50)
    with open_reader(open_storage(lake), parse_options()) as reader:
        extras_of(REPORTS[name]).prepare(reader)
        extras_of(REPORTS[name]).screen(console, reader, REPORTS[name], 5)
    return console.file.getvalue()


def test_argument_in_another_encoding_is_refused(cli, demo_lake):
    result = cli("report", "cost", "--lake", demo_lake, "--label", os.fsdecode("team=équipe".encode("latin-1")))
    assert (result.status, "not valid UTF-8" in result.err) == (2, True)


def test_narrow_terminal_cuts_no_number(demo_lake):
    trees = drawn(demo_lake, "spend-per-subtask", 64)
    assert ("29,519,945     29,519,945" in trees, "for the ids" in trees) == (True, True)
    assert "tokens      30,180,911\n" in drawn(demo_lake, "task-limits", 40)


def test_help_and_import_load_no_heavy_library():
    code = "import sys, tasklake, tasklake.cli; print({'duckdb', 'httpx', 'pandas', 'prefect'} & set(sys.modules))"
    assert run(sys.executable, "-c", code).out == "set()\n"
    assert (
        run(sys.executable, "-c", "import sys, tasklake; tasklake.Lake; print('prefect' in sys.modules)").out
        == "False\n"
    )


def test_demo_never_mixes_with_real_tasks(project, cli, demo_lake):
    project.export()
    refused = cli("demo", "--no-prefect", "--lake", project.lake)
    assert (refused.status, "real tasks" in refused.err, project.sql("from tasks")) == (1, True, [])
    shutil.copytree(demo_lake, "data/demo")
    refused = cli(*project.export_command, "--lake", "data/demo")
    assert (refused.status, "simulated" in refused.err) == (1, True)


def test_workbook_on_a_full_disk_gets_one_message(demo_lake):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (3000, 3000))
    command = [sys.executable, "-B", "-m", "tasklake", "report", "spend-per-subtask", "--lake", demo_lake]
    result = run(*command, "-o", "a.xlsx", preexec_fn=limit)
    assert (result.status, len(result.err.splitlines()), "disk is full" in result.err) == (1, 1, True), result.err
    assert files_in(".") == {}
