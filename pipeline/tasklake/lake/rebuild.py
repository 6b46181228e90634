"""Making every table, and if need be the manifest, again from the log."""

import logging
from collections.abc import Collection, Mapping

import duckdb

from tasklake.errors import TasklakeError
from tasklake.graph.models import GRAPH
from tasklake.lake.database import HOW_TO_RECOVER_LOG, Database, damaged_files, working_database
from tasklake.lake.draft import Draft
from tasklake.lake.erasures import erase_tasks, finish_erasures, resume_erasures
from tasklake.lake.losses import Loss, mend_log, unnoticed_losses
from tasklake.lake.manifest import (
    DEMO_NOTICE,
    DataFile,
    Manifest,
    ManifestDamaged,
    log_folder,
    read_manifest,
    run_range,
)
from tasklake.lake.migration import REREAD_CALLS, migrate_log, remove_older_files
from tasklake.lake.renaming import name_projects_by_id
from tasklake.lake.tables import build_again
from tasklake.lake.writer import Writer, locked
from tasklake.storage.base import Storage

log = logging.getLogger(__name__)

# Each commit writes its row of one of these last.
CLOSING_FOLDERS = ("export_runs", "actions")
MOST_NAMED = 3


def rebuild(storage: Storage, *, skip_damaged: bool = False) -> Manifest:
    _load(storage)  # Fails before the lock leaves a file where there is no lake.
    with locked(storage, _load) as writer:
        before = writer.manifest
        damaged = dict(damaged_files(storage, (file for files in before.log.values() for file in files)))
        source = before.copy()
        source.log = {name: [f for f in files if f.path not in damaged] for name, files in source.log.items()}
        source.tables = {}
        with writer.database.scratch() as database:
            draft = Draft(database, source)
            draft.begin_run()
            migrate_log(draft)
            losses = _losses(draft, damaged)
            if losses and not skip_damaged:
                raise TasklakeError(f"{'; '.join(list(losses.values())[:MOST_NAMED])}. {HOW_TO_RECOVER_LOG}")
            for path in (path for path, fault in damaged.items() if fault != "missing"):
                storage.link(path, f"damaged/{path}")
            mend_log(draft, losses)
            build_again(draft, GRAPH.of_kind("table"), logs_spend=True)
            writer.commit_action(draft, "rebuild", [loss.action for loss in losses])
        remove_older_files(writer, before)
        for loss, fault in losses.items():
            log.warning("%s, and was skipped. %s", fault, loss.consequence)
        _keep_erasures(writer, before, damaged)
        name_projects_by_id(writer)
        return writer.manifest


def _losses(draft: Draft, damaged: Mapping[str, str]) -> dict[Loss, str]:
    """Each with what is wrong. Once the manifest is lost too, only the rest of the log tells of a missing file."""
    url = draft.database.storage.url
    losses = {Loss.of_file(path): f"{url}/{path} is {fault}" for path, fault in damaged.items()}
    return losses | {loss: f"{url}/{loss} is missing" for loss in unnoticed_losses(draft.runner, losses)}


def _keep_erasures(writer: Writer, before: Manifest, damaged: Collection[str]) -> None:
    if not before.tables and before.log_files("log_erasures"):
        # The manifest was lost, and a file from before an erasure may have been put back.
        finish_erasures(writer, after_run=0)
    resume_erasures(writer)
    if not any(file.path in damaged for file in before.log_files("log_erasures")):
        return
    copies = list(before.tables.get("erasures", {}).values())
    if not copies or any(damaged_files(writer.storage, copies)):
        log.warning("The record of some erasures is lost. Erase those tasks again before the next export.")
        return
    table = writer.database.parquet([copies[0].path])
    erase_tasks(writer, f"select task_key, cause, null as expired_until from {table}")


def _load(storage: Storage) -> Manifest:
    try:
        return read_manifest(storage)
    except ManifestDamaged:
        return _recover(storage)


def _recover(storage: Storage) -> Manifest:
    """The log's file names tell which runs are whole, and which files a merged one replaces."""
    present = {path: size for path, size in storage.sizes("log").items() if path.endswith(".parquet")}
    found: dict[str, dict[str, int]] = {name: {} for name in (*map(log_folder, GRAPH.of_kind("log")), REREAD_CALLS)}
    for path, size in present.items():
        if path.split("/")[1] not in found:
            raise TasklakeError(
                f"{storage.url}/{path} may be from a newer tasklake. Upgrade tasklake, or move it away."
            )
        found[path.split("/")[1]][path] = size
    run_count = max((run_range(path)[1] for name in CLOSING_FOLDERS for path in found[name]), default=0)
    if not run_count:
        raise TasklakeError(f"The lake at {storage.url} has neither a manifest nor a log. Export into a new one.")
    manifest = Manifest(run_count=run_count, is_demo=storage.read(DEMO_NOTICE) is not None)
    with working_database(storage) as database:
        for name, sizes in found.items():
            covered_until = 0
            for path in sorted(sizes, key=lambda path: (run_range(path)[0], -run_range(path)[1])):
                if covered_until < run_range(path)[1] <= run_count:
                    covered_until = run_range(path)[1]
                    manifest.log.setdefault(name, []).append(_found_file(database, path, sizes[path]))
    return manifest


def _found_file(database: Database, path: str, size: int) -> DataFile:
    """One that can't be read gets a checksum that no file has, and so counts as damaged."""
    counting = f"select count(*) from {database.parquet([path])}"
    try:
        ((rows,),) = database.connection.execute(counting).fetchall()
    except duckdb.InvalidInputException:
        return DataFile(path, 0, size, -1)
    return DataFile(path, rows, size, database.storage.checksum(path) or 0)
