"""Writing the log and the tables again without the text of erased tasks. Only files that hold it are replaced."""

import glob
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path

import msgspec

from tasklake.api.free_text import without_text
from tasklake.api.tasks import MAX_TASK_BYTES
from tasklake.errors import TasklakeError
from tasklake.graph.models import GRAPH
from tasklake.graph.runner import streamed
from tasklake.graph.sql_text import literal
from tasklake.lake.build.parts import assign_parts, tables_by
from tasklake.lake.build.tasks import build_task_tables
from tasklake.lake.damage import HOW_TO_RECOVER_LOG, damaged_files
from tasklake.lake.draft import Draft, run_range
from tasklake.lake.manifest import RUNNING_PART, DataFile

# Those with a column of free text. Beside them, only the log's versions hold any.
TEXT_TABLES = ("tasks", "goals", "verifiers", "task_facts")


def remove_text(draft: Draft) -> bool:
    """Of the tasks in `unfinished_erasures`. Returns whether they had any."""
    runner, files = draft.runner, draft.manifest.log_files("log_versions")
    filings = runner.defined_relation("erased_filings")
    runs = sorted(run for (run,) in filings.select("unnest(run_numbers)").distinct().fetchall())
    for place, file in enumerate(files):
        first, last = run_range(file.path)
        if bisect_left(runs, first) < bisect_left(runs, last + 1):
            files[place] = _without_text(draft, file)
    if files == draft.committed.log_files("log_versions"):
        return False
    runner.supply("changed_tasks", "select * exclude (run_numbers) from erased_filings", is_stored=True)
    runner.forget_all(but=["changed_tasks"])
    changes = assign_parts(draft)
    runner.forget_all(but=["changed_parts"])
    build_task_tables(draft, [table for table in TEXT_TABLES if table in tables_by("task")], changes)
    _remove_titles(draft, [*changes, RUNNING_PART])
    return True


def _remove_titles(draft: Draft, parts: list[int]) -> None:
    """From task_facts, in which nothing else changes, so that no tree need be built again."""
    is_erased = "task_key in (select task_key from changed_parts)"
    for part in parts:
        rows = f"({draft.database.scan(GRAPH['task_facts'], [draft.manifest.tables['task_facts'][part]])})"
        if draft.database.connection.execute(f"from {rows} where {is_erased} and title is not null limit 1").fetchall():
            query = f"select * replace (if({is_erased}, null, title) as title) from {rows}"
            draft.put_part(draft.database, "task_facts", part, query)


def _without_text(draft: Draft, file: DataFile) -> DataFile:
    """The file itself, if it has no text to lose."""
    storage, runner = draft.database.storage, draft.runner
    runner.supply("versions_in_file", draft.database.scan(GRAPH["log_versions"], [file]))
    scratch = storage.scratch_folder() / "bare-versions.jsonl"
    with draft.database.in_order():
        if not _write_bare_versions(streamed(runner.connection, runner.query("versions_to_erase")), scratch):
            return file
        # A new file would have a good checksum, whatever had happened to its rows.
        for path, fault in damaged_files(storage, [file]):
            raise TasklakeError(f"{storage.url}/{path} is {fault}, so the erasure can't finish. {HOW_TO_RECOVER_LOG}")
        runner.supply("bare_versions", _read_bare_versions(scratch))
        written = draft.write_log_file("log_versions", runner.query("erased_file"), *run_range(file.path))
    scratch.unlink()
    assert written is not None and written.rows == file.rows
    return written


def _write_bare_versions(versions: Iterable[tuple[str, str]], scratch: Path) -> bool:
    """Returns whether any of them had text."""
    encode = msgspec.json.Encoder().encode
    with scratch.open("wb") as stream:
        for facts, task in versions:
            if bare := without_text(task):
                stream.write(encode({"facts": msgspec.Raw(facts), "task": bare[0], "digest": bare[1]}) + b"\n")
        return stream.tell() > 0


def _read_bare_versions(scratch: Path) -> str:
    facts = [f"{name} {kind}" for name, kind in GRAPH["log_versions"].types.items() if name not in ("task", "digest")]
    columns = {"facts": f"struct({', '.join(facts)})", "task": "json", "digest": "bigint"}
    return (
        f"select facts.*, digest, task from read_json({literal(glob.escape(str(scratch)))}, columns = {columns}, "
        f"format = 'newline_delimited', hive_partitioning = false, maximum_object_size = {MAX_TASK_BYTES + 2**20})"
    )
