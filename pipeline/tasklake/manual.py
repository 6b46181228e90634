"""Writes the pages of the manual that follow from the SQL graph and the command line: `make docs`."""

import re
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click

from tasklake.cli import tasklake
from tasklake.graph.models import GRAPH, Model
from tasklake.graph.runner import Runner
from tasklake.reports.catalog import FIRST_RELATIONS, REPORTS, Report, public_tables, report_views, reports_by_topic
from tasklake.warehouses.datasets import over_empty_tables

TABLES_OPENING = """# Tables

You can query each of these by its name in `tasklake sql`. A table is also Parquet files, in the lake's folder
`tables/NAME`, where times are in UTC, to the microsecond. [Spend and status](counting.md) explains words such as budget
tokens, ledger, backlog and stay, and [prices](prices.md) explains metered, estimated and unpriced. `make docs` writes
this page, with the same words as DuckDB's comments and `tasklake ddl`.

## Start here

Most questions are one `group by` on `task_costs` or `task_facts`, as the [cookbook](../cookbook.md) shows.
"""
JOINS = """All but `closed_charges` join on `task_key`. A task has one row in `task_facts`, at most one in `tasks`,
and many in the others, so add those up before you join two of them.
Take labels from the column `labels`, as in `labels['team']`.
"""
LINEAGE_OPENING = """# Lineage

To trace a number, find its report below and follow what each relation reads. The trail ends in the log, where
`parse_task` gives a task's fields under the API's own names. The [architecture](architecture.md#tracing-a-dollar)
follows one dollar this way. `make docs` writes this page from the SQL.
"""
COMMANDS_OPENING = """# Commands

This page has the help of every command, as `tasklake COMMAND --help` prints it. Many options can also be
[settings](settings.md). `make docs` writes this page from the commands themselves.
"""
HELP_WIDTH = 110


def pages(docs: Path) -> dict[Path, str]:
    """Each generated page as it should be."""
    reference = docs / "reference"
    return {
        reference / "tables.md": "\n".join([TABLES_OPENING, *_relations()]),
        docs / "lineage.md": "\n".join([LINEAGE_OPENING, *_lineage()]),
        reference / "commands.md": "\n".join([COMMANDS_OPENING, *_commands()]),
    }


def _relations() -> Iterator[str]:
    yield from ["| name | what it holds |", "|---|---|"]
    yield from (f"| [`{name}`](#{name}) | {text} |" for name, text in FIRST_RELATIONS.items())
    yield from ["", JOINS]
    reports = [report.model.name for report in REPORTS.values()]
    with over_empty_tables() as runner:
        for name in FIRST_RELATIONS:
            yield from _relation(runner, GRAPH[name])
        for heading, names in (("Other tables and views", public_tables()), ("Reports", reports)):
            yield from [f"## {heading}", "", *([_report_table()] if heading == "Reports" else [])]
            for name in names:
                yield from () if name in FIRST_RELATIONS else _relation(runner, GRAPH[name])


def _relation(runner: Runner, model: Model) -> Iterator[str]:
    name, facts = model.view, [f"One row per {model.declared.one_row_per}."]
    facts += [f"The key is {', '.join(f'`{each}`' for each in model.declared.key)}."] if model.declared.key else []
    if model.kind == "report" and not Report(model).is_view:
        facts.append("It needs flags, so it has no view.")
    elif model.kind != "table":
        name = f"reports.{name}" if f"reports.{name}" in report_views() else name
        facts.append("It is a view, with no files of its own.")
    yield from [f"### {name}", "", " ".join(facts), "", "| column | type | unit | meaning |", "|---|---|---|---|"]
    types = model.types or _bound_types(runner, model)
    for each in model.described.values():
        yield f"| `{each.name}` | {types.get(each.name, 'added by a flag')} | {each.unit} | {each.meaning} |"
    yield ""


def _bound_types(runner: Runner, model: Model) -> dict[str, str]:
    rows = runner.relation(model.name)
    types = (str(kind).lower().replace("timestamp with time zone", "timestamptz") for kind in rows.types)
    return {name: kind.replace(",", ", ") for name, kind in zip(rows.columns, types, strict=True)}


def _commands() -> Iterator[str]:
    top = click.Context(tasklake, info_name="tasklake", terminal_width=HELP_WIDTH, **tasklake.context_settings)
    yield from ["```text", top.get_help(), "```", ""]
    for topic, commands in tasklake.by_topic().items():
        yield from [f"## {topic}", ""]
        for name, command in commands.items():
            # Parsing is what gives `report` the flags of single reports.
            context = command.make_context(name, [], top, resilient_parsing=True)
            yield from [f"### {name}", "", "```text", context.get_help(), "```", ""]


def _report_table() -> str:
    def row(report: Report) -> str:
        name = f"[`{report.name}`]({report.declared.page})" if report.declared.page else f"`{report.name}`"
        return f"| {name} | {report.question} | {report.declared.dates_choose} |\n"

    rows = [row(report) for reports in reports_by_topic().values() for report in reports.values()]
    return "".join(["| report | question | what the dates select |\n|---|---|---|\n", *rows])


def _lineage() -> Iterator[str]:
    def folder(model: Model) -> str:
        return model.path.parent.name

    for name, models in groupby(
        sorted(GRAPH.values(), key=lambda each: (folder(each) != "reports", folder(each))), folder
    ):
        yield from [f"## {name}", "", "| name | what it is | reads |", "|---|---|---|"]
        for model in models:
            file = f"../sql/tasklake_sql/{name}/{model.path.name}.{'sql' if model.sql else 'toml'}"
            reads = ", ".join(f"`{each}`" for each in _reads(model))
            yield f"| [`{model.name}`]({file}) | {_first_sentence(model)} | {reads} |"
        yield ""


def _reads(model: Model) -> list[str]:
    """Its relations, and the macros that lead to others. A relation of the log is fed by the step that adds to it."""
    feeders = [name for name, step in GRAPH.items() if step.declared.appends_to == model.name]
    leading = [name for name in model.needs if any(each.kind != "macro" for each in GRAPH.in_order([name]))]
    return feeders + leading


def _first_sentence(model: Model) -> str:
    comment = " ".join(re.findall(r"(?m)^-- (.*)", re.split(r"(?m)^(?!--)", model.text, maxsplit=1)[0]))
    return re.split(r"(?<=\.) ", comment or f"One row per {model.declared.one_row_per}.")[0].replace("|", "\\|")


if __name__ == "__main__":
    for path, text in pages(Path(sys.argv[1])).items():
        path.write_text(text, encoding="utf-8")
