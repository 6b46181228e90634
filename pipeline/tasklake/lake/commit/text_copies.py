"""Clearing erased text from what the manifest does not count as the lake: old files, staging and saved reports."""

import logging
from collections.abc import Iterator
from typing import Any

import duckdb
import msgspec

from tasklake.api.free_text import without_text
from tasklake.graph.sql_text import literal
from tasklake.lake.commit.erased_tasks import ErasedTasks
from tasklake.lake.commit.text_removal import TEXT_TABLES
from tasklake.lake.commit.writer import Writer
from tasklake.lake.draft import Draft
from tasklake.lake.parquet import pandas_metadata
from tasklake.lake.projects import bind_projects
from tasklake.storage.base import SCRATCH, Storage

log = logging.getLogger(__name__)

TEXT_FOLDERS = ("log/versions/", *(f"store/{table}/" for table in TEXT_TABLES))
DAMAGED_VERSIONS = "damaged/log/versions"
# The columns of free text that a report may have, each with the column that says whose it is.
REPORT_TEXT = {"title": "task_key", "root_title": "root_key"}
# A copy may be from before the lake knew its project's id.
IS_ERASED = "name_by_id({}) in (select task_key from unfinished_erasures)"


def clear_copies(writer: Writer, draft: Draft) -> None:
    """Of the tasks in `unfinished_erasures`."""
    storage = writer.storage
    bind_projects(draft.runner, draft.runner.records("logged_projects"))
    draft.runner.define("unfinished_erasures")
    _remove_superseded(writer, draft)
    _blank_staging(storage, writer)
    for path in storage.sizes("reports"):
        if path.endswith(".parquet"):
            _blank_report(draft, path)
    if damaged := storage.sizes(DAMAGED_VERSIONS):
        log.warning("Removing the files in %s/%s, as they may hold erased text.", storage.url, DAMAGED_VERSIONS)
        storage.remove(damaged)
    storage.prune_cache(file.path for file in writer.manifest.files())


def staged_task_files(storage: Storage) -> Iterator[tuple[str, list[bytes]]]:
    """The path and the lines of each file of tasks that an unfinished run has left."""
    for path in storage.sizes("staging"):
        if path.rpartition("/")[2].startswith("versions-") and not path.startswith(f"{SCRATCH}/"):
            yield path, (storage.read(path) or b"").splitlines()


def _remove_superseded(writer: Writer, draft: Draft) -> None:
    """Without the grace that readers are otherwise given."""
    paths = [old.path for old in writer.manifest.superseded if old.path.startswith(TEXT_FOLDERS)]
    doomed = {path for path in paths if _may_hold_text(draft, path)}
    writer.manifest.superseded = [old for old in writer.manifest.superseded if old.path not in doomed]
    writer.remove_strays()


def _may_hold_text(draft: Draft, path: str) -> bool:
    try:
        return bool(_parquet(draft, path).filter(IS_ERASED.format("task_key")).select("1").limit(1).fetchall())
    except duckdb.Error:
        return True


def _blank_staging(storage: Storage, writer: Writer) -> None:
    """A file keeps its size, so that the run can still resume. Where one can't, that run starts afresh."""
    erased = ErasedTasks(storage, writer.manifest)
    for path, lines in staged_task_files(storage):
        try:
            blanked = [_blank_line(line, erased) for line in lines]
        except (msgspec.DecodeError, UnicodeError):
            storage.remove([path])
            continue
        if blanked != lines:
            storage.write(path, b"".join(line + b"\n" for line in blanked))


def _blank_line(line: bytes, erased: ErasedTasks) -> bytes:
    version: dict[str, Any] = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
    if msgspec.json.decode(version["task_key"]) in erased and (bare := without_text(version["task"])):
        return msgspec.json.encode(version | {"task": bare[0], "digest": bare[1]}).ljust(len(line))
    return line


def _blank_report(draft: Draft, path: str) -> None:
    """Its figures stay. One that can't be read is removed, and the next flow run writes it again."""
    storage = draft.database.storage
    try:
        rows = _parquet(draft, path)
        owners = {text: key for text, key in REPORT_TEXT.items() if {text, key} <= set(rows.columns)}
        holds_text = " or ".join(f"({text} is not null and {IS_ERASED.format(key)})" for text, key in owners.items())
        if not owners or not rows.filter(holds_text).select("1").limit(1).fetchall():
            return
    except duckdb.Error:
        log.warning("Removing %s/%s, as it can't be read and may hold erased text.", storage.url, path)
        storage.remove([path])
        return
    blanked = ", ".join(f"if({IS_ERASED.format(key)}, null, {text}) as {text}" for text, key in owners.items())
    metadata = pandas_metadata({name: str(kind) for name, kind in zip(rows.columns, rows.types, strict=True)})
    scratch = storage.scratch_folder() / "report.parquet"
    draft.database.connection.execute(
        f"copy (select * replace ({blanked}) from {_source(storage, path)} order by file_row_number) "
        f"to {literal(str(scratch))} (format parquet, compression zstd, kv_metadata {{pandas: {literal(metadata)}}})"
    )
    storage.take(scratch, path)


def _parquet(draft: Draft, path: str) -> duckdb.DuckDBPyRelation:
    return draft.database.connection.sql(f"from {_source(draft.database.storage, path)}")


def _source(storage: Storage, path: str) -> str:
    return f"read_parquet({literal(storage.locate(path))}, hive_partitioning = false)"
