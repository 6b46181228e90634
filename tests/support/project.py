"""A simulated project, its lake, and the ways that tests reach them."""

import csv
import io
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from tasklake.delivery.report import open_report
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import World
from tasklake.finance.recording import apply_settings
from tasklake.graph.models import GRAPH
from tasklake.graph.runner import records_of
from tasklake.lake.upgrade import open_upgraded
from tasklake.reports.catalog import REPORTS, find_report
from tasklake.reports.options import parse_options
from tasklake.reports.reader import open_reader
from tasklake.reports.views import define_public_views
from tasklake.run import export_directly
from tasklake.settings import load_settings, settings_of
from tasklake.storage import open_storage

REPOSITORY = Path(__file__).parents[2]
TASKLAKE = [sys.executable, "-m", "tasklake"]
UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"
TABLES = GRAPH.of_kind("table")
PUBLIC_TABLES = {name: table for name, table in TABLES.items() if not table.declared.is_private}
# Those that need no flag of their own.
VIEWS = {name: report for name, report in REPORTS.items() if report.is_view}
RUN_TABLES = ("export_runs", "rejects")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def csv(self):
        return list(csv.DictReader(io.StringIO(self.out)))


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    return Result(done.returncode, done.stdout, done.stderr)


def succeed(*command, **options):
    result = run(*command, **options)
    assert result.status == 0, result.out + result.err
    return result


def options_here(**flags):
    """With the settings of the test's folder, as a command has them."""
    return parse_options(load_settings().reading, **flags)


def ask(reader, query):
    define_public_views(reader, query)
    return records_of(reader.database.connection.execute(query))


def sql(lake, query, **options):
    with open_reader(open_storage(lake), options_here(**options)) as reader:
        return ask(reader, query)


def report(lake, name, **options):
    with open_report(open_storage(lake), find_report(name), options_here(**options)) as reader:
        return records_of(reader.report(find_report(name), reader.options.limit))


def record(lake, **terms):
    """Make these the lake's terms, as `tasklake terms --apply` does."""
    with open_upgraded(open_storage(lake), is_demo=None) as writer:
        return apply_settings(writer, settings_of(**terms).reading)


def contents(lake, tables=tuple(TABLES)):
    """The committed rows of each table, in a fixed order."""
    with open_reader(open_storage(lake), parse_options()) as reader:
        return {table: records_of(reader.runner.defined_relation(table).order("all")) for table in tables}


def every_byte(folder):
    """All that is in the folder's files, with Parquet unpacked."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return b"".join(
        repr(pq.read_table(path).to_pylist()).encode() if path.suffix == ".parquet" else path.read_bytes()
        for path in files
    )


def files_in(lake):
    return {str(path.relative_to(lake)): path.read_bytes() for path in Path(lake).rglob("*") if path.is_file()}


def asked_for_events(emulator):
    """The task's id in each request for events."""
    paths = [request.path for request in emulator.requests if request.path.endswith(":listEvents")]
    return [path.rpartition("/")[2].removesuffix(":listEvents") for path in paths]


@dataclass
class Project:
    world: World
    emulator: Emulator
    lake: Path

    def settings(self, **given):
        usual = {"lake": str(self.lake), "parents": (self.world.parent,), "endpoint": self.emulator.url, "max_rpm": 0}
        return settings_of(**usual | {"events": False} | given)

    def try_export(self, **settings):
        self.emulator.requests.clear()
        return export_directly(self.settings(**settings))

    def export(self, **settings):
        outcome = self.try_export(**settings)
        assert outcome.errors == []
        return outcome.runs[-1]

    @property
    def export_command(self):
        """Without events, which most tests have no use for. A later --events wins."""
        place = ["--endpoint", self.emulator.url, "--lake", str(self.lake)]
        return ["export", self.world.parent, *place, "--no-events", "--max-rpm=0"]

    def asked_for_events(self):
        return asked_for_events(self.emulator)

    def create_many(self, count, status="COMPLETED", seconds_apart=1, **fields):
        tasks = []
        for _ in range(count):
            tasks.append(self.world.create(status=status, **fields))
            self.world.advance(seconds=seconds_apart)
        return tasks

    def sql(self, query, **options):
        return sql(self.lake, query, **options)

    def report(self, name, **options):
        return report(self.lake, name, **options)

    def record(self, **terms):
        return record(self.lake, **terms)

    def by_id(self, table, column):
        """One column of a table, by task id."""
        return {row["task_key"].rpartition("/")[2]: row[column] for row in self.sql(f"from {table}")}

    def history(self, task):
        rows = self.sql(f"from status_history where task_key = '{self.world.key(task)}' order by position")
        return [(row["status"], row["started_at"], row["ended_at"], row["is_exact"]) for row in rows]
