"""Bringing the log of an earlier release into today's form. No other code, and no SQL file, knows the older forms.

Those kept a task's free text and its whole ledger within each version. Format 1 also kept no tool calls and no
details of model calls, and format 2 logged such calls in a folder of their own when it read them again.
"""

import glob
import io
from collections.abc import Iterator
from typing import Any

import msgspec

from tasklake.api.messages import Task
from tasklake.api.tasks import take_new_pieces, version_of
from tasklake.graph.models import GRAPH
from tasklake.lake.database import json_lines
from tasklake.lake.draft import Draft
from tasklake.lake.manifest import DataFile, Manifest, log_folder, run_range
from tasklake.lake.writer import Writer

REREAD_CALLS = "reread_calls"
# A flow used to leave these in the lake. They hold titles, and nothing keeps them up to date.
FLOW_REPORTS = ("reports/spend-per-subtask.parquet", "reports/status-over-time.parquet")
# A version may take megabytes.
VERSIONS_AT_ONCE = 16


def migrate_log(draft: Draft) -> None:
    files = draft.manifest.log_files("log_versions") if draft.committed.has_older_log() else []
    if older := [file for file in files if "piece_digests" not in _columns_of(draft, [file])]:
        known_pieces: set[tuple[str, int]] = set()
        for file in older:
            _split_versions(draft, file, known_pieces)
        _read_bare_streams_again(draft)
    if rereads := draft.manifest.log.pop(REREAD_CALLS, None):
        rows = draft.database.scan(GRAPH["log_events"], rereads)
        marked = f"select * replace (true as is_reread, {draft.manifest.run_count} as run_number) from ({rows})"
        draft.append_log("log_events", f"{marked} order by filed_at")


def remove_older_files(writer: Writer, before: Manifest) -> None:
    """After the migration's commit. They hold free text where no erasure would look for it."""
    if before.has_older_log():
        writer.remove_replaced_log()
        writer.storage.remove(
            [
                *(path for path in writer.storage.sizes("reports") if path in FLOW_REPORTS),
                *writer.storage.sizes("staging"),
            ]
        )


def _columns_of(draft: Draft, files: list[DataFile]) -> list[str]:
    rows = draft.database.parquet((file.path for file in files), ", union_by_name = true")
    return draft.database.connection.sql(f"from {rows}").columns


def _split_versions(draft: Draft, file: DataFile, known_pieces: set[tuple[str, int]]) -> None:
    """Put files of versions, texts and pieces in the file's place, as an export would have logged them."""
    draft.refuse_damaged(file)
    scratch = draft.scratch_folder()
    versions, pieces = scratch / "versions.jsonl", scratch / "pieces.jsonl"
    encode = msgspec.json.Encoder().encode_lines
    with versions.open("wb") as version_lines, pieces.open("wb") as piece_lines:
        for row in _rows_of(draft, file):
            version = version_of(msgspec.json.decode(row.pop("task"), type=Task), with_text=True)
            version.task_key = row["task_key"]
            place = {"filed_at": row["filed_at"], "run_number": row["run_number"]}
            piece_lines.write(
                encode([msgspec.structs.asdict(each) | place for each in take_new_pieces(version, known_pieces)])
            )
            version_lines.write(encode([msgspec.structs.asdict(version) | row]))
    draft.manifest.log_files("log_versions").remove(file)
    for name, source, condition in (
        ("log_versions", versions, "true"),
        ("log_texts", versions, "text is not null"),
        ("log_pieces", pieces, "true"),
    ):
        rows = f"from {json_lines([glob.escape(str(source))], GRAPH[name])} where {condition}"
        with draft.database.in_order():
            if written := draft.write_log_file(name, rows, *run_range(file.path)):
                draft.manifest.log.setdefault(log_folder(name), []).append(written)
                draft.manifest.log_files(name).sort(key=lambda each: run_range(each.path))


def _rows_of(draft: Draft, file: DataFile) -> Iterator[dict[str, Any]]:
    """Not through DuckDB, which would hold 2,048 versions at once."""
    import pyarrow.parquet as pq

    source = pq.ParquetFile(io.BytesIO(draft.database.storage.read(file.path) or b""))
    columns = [name for name in source.schema_arrow.names if name != "digest"]
    for batch in source.iter_batches(VERSIONS_AT_ONCE, columns=columns, use_threads=False):
        yield from batch.to_pylist()


def _read_bare_streams_again(draft: Draft) -> None:
    """A stream that only format 1 has read counts as interrupted at its start. Later ones have a field_set."""
    if not (files := draft.manifest.log_files("log_cursors")):
        return
    is_bare = "field_set is null" if "field_set" in _columns_of(draft, files) else "true"
    cursors = draft.database.parquet((file.path for file in files), ", union_by_name = true")
    streams = f"""
        select task_key, min(filed_at) as filed_at, max(observed_at) as observed_at from {cursors}
        where state in ('open', 'finished', 'partial') group by task_key having bool_and({is_bare})
    """
    if not draft.database.connection.execute(f"from {cursors} where {is_bare} limit 1").fetchall():
        return
    run, first_run = draft.manifest.run_count, run_range(files[0].path)[0]
    # The time of a reading is cut to the second, and a finished stream must still cover its last event.
    was_finished = f"{is_bare} and state = 'finished'"
    reopened = f"""
        select * replace (
            if({was_finished}, 'open', state) as state,
            if({was_finished}, observed_at + interval 1 second, observed_at) as observed_at
        )
        from {cursors}
        union all by name select *, {run} as run_number, 'partial' as state from ({streams})
        order by filed_at
    """
    for file in files:
        draft.refuse_damaged(file)
    files[:] = filter(None, [draft.write_log_file("log_cursors", reopened, first_run, run)])
