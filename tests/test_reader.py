"""One reader: it never changes, gives one answer by every way, and survives a writer."""

import re
from pathlib import Path

import pytest

import tasklake
from support.project import VIEWS, every_byte
from tasklake.graph.models import GRAPH
from tasklake.reports import reader as reader_module
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.storage import open_storage

TOKENS = "select sum(tokens), (select count(title) from tasks) from cost"


def test_a_reader_for_other_filters_leaves_the_first_as_it_was(demo_lake):
    with open_reader(open_storage(demo_lake), parse_options()) as whole:
        before = whole.records("cost")
        narrow = whole.with_options(agent="coder")
        assert 0 < narrow.row("total_cost")["tokens"] < whole.row("total_cost")["tokens"]
        assert whole.records("cost") == before


def test_cost_at_the_lakes_terms_reads_few_relations_and_prices_nothing(demo_lake):
    with open_reader(open_storage(demo_lake), parse_options()) as reader:
        reader.records("cost")
        relations = [name for name in reader.runner.defined if GRAPH[name].kind != "macro"]
    assert "task_costs" in relations and not {"unit_rates", "task_facts"} & {*relations}
    assert len(relations) <= 12, relations


def test_each_report_and_its_view_give_the_same_rows(cli, demo_lake):
    for report in VIEWS.values():
        as_report, as_view = (
            cli(*command, "--lake", demo_lake, "--format=csv")
            for command in (["report", report.name], ["sql", f"from reports.{report.view}"])
        )
        assert (as_report.status, as_view.status) == (0, 0), report.name
        assert sorted(as_report.out.splitlines()) == sorted(as_view.out.splitlines()), report.name


@pytest.fixture
def expiring(project):
    """Its next export erases one title, and so removes files at once."""
    project.world.spend(project.world.create("old", "COMPLETED", title="Old title", model="gemini-2.5-flash"), 100)
    project.export()
    project.world.advance(days=3)
    project.world.spend(project.world.create("new", "WORKING", title="New title", model="gemini-2.5-flash"), 20)
    return project


def test_a_dashboard_that_loses_its_files_starts_again_on_the_latest_export(expiring, cli, monkeypatch):
    real, exports = reader_module.reader_of, []

    def with_an_export_after(*arguments, **keywords):
        reader = real(*arguments, **keywords)
        if not exports:
            exports.append(True)
            expiring.export(keep_text_days=1)
        return reader

    monkeypatch.setattr(reader_module, "reader_of", with_an_export_after)
    result = cli("dashboard", "--lake", expiring.lake, "--output", "page.html", "--since=2026-11-01")
    assert result.status == 0, result.err
    page = Path("page.html").read_text()
    assert (re.search('"total-tokens">(.*?)<', page)[1], "Old title" in page) == ("120", False)


def test_a_held_connection_moves_on_when_its_files_are_removed(expiring):
    connection = tasklake.open(expiring.lake).connection
    expiring.export()
    assert connection.execute(TOKENS).fetchall() == [(100, 1)]
    expiring.export(keep_text_days=1)
    assert b"Old title" not in every_byte(expiring.lake)
    assert connection.execute(TOKENS).fetchall() == [(120, 1)]
