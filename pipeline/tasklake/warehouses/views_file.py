"""A DuckDB file of views over `tables/`, for tools that run no tasklake code."""

import logging
import tempfile
from pathlib import Path

from tasklake.errors import UsageError
from tasklake.graph.declarations import SOURCE_KINDS
from tasklake.graph.models import GRAPH, Model
from tasklake.graph.runner import STEPS_SCHEMA, Purpose, Row
from tasklake.graph.sql_text import literal
from tasklake.lake.damage import explained
from tasklake.lake.database import connect, with_added_columns
from tasklake.lake.manifest import read_manifest
from tasklake.render.target import written
from tasklake.reports.options import Options
from tasklake.reports.own_views import OwnViews
from tasklake.reports.reader import Reader, open_reader, query_of_terms
from tasklake.reports.views import define_public_views
from tasklake.storage.base import Storage
from tasklake.warehouses.kept_objects import additions_marked, start_file

log = logging.getLogger(__name__)

NOT_YET = "The lake has no table {} yet. The next export, or `tasklake rebuild`, makes it."
NEEDS_UPGRADE = (
    "The lake lacks some newer tables, so the views that read them need DuckDB 2.0. For DuckDB 1.4, run an export or "
    "`tasklake rebuild`, and then write this file again."
)
NO_TERMS = (
    "The lake has no terms yet, so the views go by your settings until it has. They are quicker if you then write "
    "this file again."
)
# DuckDB 2 stores `if` as a call of its own macro, which DuckDB 1 lacks.
IF_MACRO = 'create macro if not exists "if"(condition, yes, no) as case when condition then yes else no end'
# The log's files are merged as it grows, so no view may name one. Budgets read these only to tell a refused project.
EMPTY_LOGS = ("log_searches", "log_export_runs")
STORAGE_VERSION = "select tags['storage_version'] from duckdb_databases() where database_name = current_database()"


def write_views_file(storage: Storage, options: Options, output: Path, sql_dir: str | None = None) -> str:
    """The views follow later exports and terms. Only `sql_dir` and any --tz are fixed as they are now.

    Returns the file's storage version, such as v1.0.0+.
    """
    manifest = read_manifest(storage)
    if output.stem.lower() in (STEPS_SCHEMA, "reports", "main", "temp", "system"):
        raise UsageError(f"DuckDB would confuse a file called {output.name} with a schema. Give another --output.")
    with open_reader(storage, options) as lake:
        if lake.terms.what_if:
            raise UsageError(
                "The file follows the lake's terms, and so takes no what-if. Leave out the pricing flags, or put them "
                "in the settings and run `tasklake terms --apply`."
            )
        tables = _queries_of_tables(lake)
        own_terms = lake.terms.other_row
    with written(output, storage) as file, explained(storage), tempfile.TemporaryDirectory() as spill_folder:
        start_file(output, file)
        database = connect(storage, Path(spill_folder), file)
        with database.connection, additions_marked(database.connection, output):
            _define_views(Reader(database, manifest, options, Purpose.PUBLISHING), tables, own_terms, sql_dir)
            ((version,),) = database.connection.execute(STORAGE_VERSION).fetchall()
    Path(f"{output.resolve()}.wal").unlink(missing_ok=True)  # What it held is in the new file.
    if any(rows and name not in manifest.tables for name, rows in tables.items()):
        log.warning(NEEDS_UPGRADE)
    if own_terms:
        log.warning(NO_TERMS)
    return str(version)


def _define_views(reader: Reader, tables: dict[str, str | None], own_terms: Row | None, sql_dir: str | None) -> None:
    runner = reader.runner
    runner.forget_all()
    zone = reader.options.zone.key if reader.options.floating_dates is None else None
    runner.bind(tz=zone, lake_tz=None, checked_at=None, max_age_seconds=None)
    runner.connection.execute(IF_MACRO)
    for name, rows in tables.items():
        if rows:
            runner.supply(name, rows)
    terms = runner.query("current_terms")
    if own_terms:
        runner.supply("supposed_terms", query_of_terms(own_terms), is_stored=True)
        terms += f" union all from {runner.define('supposed_terms')} where not exists (from {runner.define('terms')})"
    runner.supply("current_terms", terms)
    for name in (name for name, rows in tables.items() if not rows):
        runner.supply(name, f"select {GRAPH[name].select_list} from ({runner.query(name)})")
    if not tables["task_costs"]:
        # DuckDB plans a view again wherever it is read, which for so many copies of the pricing would take minutes.
        runner.supply("spend_times", f"from {runner.define('spend_entries')}")
        runner.supply("live_labels", f"select distinct labels_id, label_map from {runner.define('label_sets')}")
    for name in EMPTY_LOGS:
        reader.runner.supply(name, [])
    # DuckDB 1 refuses a view whose columns were not worked out when it was made.
    define_public_views(reader, is_checked=True)
    own = OwnViews(reader, sql_dir)
    own.define()
    for fault in dict.fromkeys(own.faults.values()):
        log.warning(fault)


def _queries_of_tables(lake: Reader) -> dict[str, str | None]:
    """Each after those that it reads. None for one that must be worked out from them: it is missing or unpriced."""
    queries: dict[str, str | None] = {}
    for table in GRAPH.ordered(GRAPH.of_kind("table")):
        sources = [model.name for model in GRAPH.inputs_of(table.name) if model.kind in ("table", *SOURCE_KINDS)]
        is_missing = table.name not in lake.manifest.tables and all(name in lake.manifest.tables for name in sources)
        # With no rules it is empty until the lake has some. Its SQL would make every view too slow to plan.
        is_empty = table.name == "ruled_labels" and not lake.terms.used["label_rules"]
        is_derived = not is_empty and (is_missing or lake.terms.outdates(table.name))
        queries[table.name] = None if is_derived else _published(lake, table)
    return queries


def _published(lake: Reader, table: Model) -> str:
    """A query for the table's files that is right both before an upgrade of the lake and after it."""
    files = literal(f"{lake.database.storage.locate('tables')}/{table.name}/*.parquet")
    if lake.manifest.is_current(table.name):
        return f"from read_parquet({files}, hive_partitioning = false)"
    if_missing = "" if table.name in lake.manifest.tables else ", allow_empty = true"  # DuckDB 1 lacks this.
    rows = with_added_columns(table, f"from read_parquet({files}, hive_partitioning = false{if_missing})")
    rows = f"select {table.select_list} from ({rows})"
    if table.name in lake.manifest.tables or not lake.runner.count(table.name):
        return rows
    refusal = f"error({literal(NOT_YET.format(table.name))})"
    nulls = table.empty_query.removesuffix(" where false")
    return f"{rows} union all {nulls} where if(exists (from glob({files})), false, {refusal})"
