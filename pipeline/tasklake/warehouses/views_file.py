"""A DuckDB file of views over `tables/`, for tools that run no tasklake code."""

import hashlib
import logging
from functools import partial
from pathlib import Path

from tasklake.errors import UsageError
from tasklake.graph.models import Model
from tasklake.graph.own import OwnGraph
from tasklake.graph.runner import STEPS_SCHEMA
from tasklake.graph.sql_text import literal
from tasklake.lake.database import Database, connect
from tasklake.lake.manifest import MANIFEST
from tasklake.render.destination import written
from tasklake.reports.notes.note import Note
from tasklake.reports.notes.subjects import on_terms
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader, open_reader, reader_of, rereading
from tasklake.reports.snapshot import Snapshot
from tasklake.reports.views import OwnViews, define_public_views
from tasklake.storage.base import Storage
from tasklake.warehouses.kept_objects import additions_marked, start_file

log = logging.getLogger(__name__)

COPIED = (
    "The lake is of another release or has no terms yet, so the file holds a copy of its tables. Write it again after "
    "the next export."
)
OUTDATED_COPY = "The lake has changed since this file took a copy of it. Run `tasklake views` again."
# DuckDB 2 stores `if` as a call of its own macro, which DuckDB 1 lacks.
IF_MACRO = 'create macro if not exists "if"(condition, yes, no) as case when condition then yes else no end'
STORAGE_VERSION = "select tags['storage_version'] from duckdb_databases() where database_name = current_database()"


@rereading
def write_views_file(storage: Storage, options: Options, output: Path) -> tuple[str, list[Note]]:
    """The views follow later exports and terms. Only `sql_dir` and any --tz are fixed as they are now.

    Returns the file's storage version, such as v1.0.0+, and the notes on its terms.
    """
    if output.stem.lower() in (STEPS_SCHEMA, "reports", "main", "temp", "system"):
        raise UsageError(f"DuckDB would confuse a file called {output.name} with a schema. Give another --output.")
    with open_reader(storage, options) as lake, written(output, storage) as file:
        if lake.snapshot.what_if:
            raise UsageError(
                "The file follows the lake's terms, and so takes no what-if. Leave out the pricing flags, or put them "
                "in the settings and run `tasklake terms --apply`."
            )
        start_file(output, file)
        with connect(storage, file) as database, additions_marked(database.connection, output):
            following = partial(_rows_of, database, lake.snapshot)
            _define_views(reader_of(database, lake.snapshot.committed, options, following=following))
            ((version,),) = database.connection.execute(STORAGE_VERSION).fetchall()
        notes = on_terms(lake)
    Path(f"{output.resolve()}.wal").unlink(missing_ok=True)  # What it held is in the new file.
    if not lake.snapshot.is_as_stored:
        log.warning(COPIED)
    return str(version), notes


def _define_views(reader: Reader) -> None:
    zone = reader.options.zone.key if reader.options.floating_dates is None else None
    reader.database.connection.execute(IF_MACRO)
    reader.runner.bind(tz=zone, lake_tz=None, checked_at=None, max_age_seconds=None, billing_account=None)
    # DuckDB 1 refuses a view whose columns were not worked out when it was made.
    define_public_views(reader, is_checked=True)
    own = OwnViews(reader, OwnGraph(reader.options.reading.sql_dir))
    own.define()
    for fault in dict.fromkeys(own.faults.values()):
        log.warning(fault)


def _rows_of(database: Database, snapshot: Snapshot, model: Model) -> str | None:
    """The log's files are merged as it grows, so no view may name one. Budgets read it only to tell a refusal."""
    storage = database.storage
    if model.kind != "table":
        return model.empty_query if model.kind == "log" else snapshot.rows_of(model)
    if snapshot.is_as_stored:
        files = literal(f"{storage.locate('tables')}/{model.name}/*.parquet")
        return f"from read_parquet({files}, hive_partitioning = false)"
    copy, digest = f"{STEPS_SCHEMA}.copy_of_{model.name}", hashlib.sha256(storage.read(MANIFEST) or b"").hexdigest()
    database.connection.execute(f"create table {copy} as {snapshot.rows_of(model)}")
    is_same = f"(select sha256(content) from read_text({literal(storage.locate(MANIFEST))})) = '{digest}'"
    nulls = model.empty_query.removesuffix(" where false")
    return f"from {copy} union all {nulls} where if({is_same}, false, error({literal(OUTDATED_COPY)}))"
