"""Bringing a lake's tables up to this release's definitions."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tasklake.graph.models import GRAPH
from tasklake.lake.draft import Draft, tried
from tasklake.lake.erasures import resume_erasures
from tasklake.lake.manifest import FORMAT_VERSION, Manifest, declared_log_columns
from tasklake.lake.migration import migrate_log, remove_older_files
from tasklake.lake.renaming import name_projects_by_id
from tasklake.lake.tables import build_again, build_whole_tables
from tasklake.lake.writer import Writer, open_writer
from tasklake.storage.base import LakeBusy, Storage

log = logging.getLogger(__name__)

LOCK_WAIT_SECONDS = 30


@contextmanager
def open_upgraded(storage: Storage, *, is_demo: bool | None = False) -> Iterator[Writer]:
    """The writer for all work that builds on the tables. `is_demo` is None where either kind of lake will do."""
    with open_writer(storage, is_demo=is_demo) as writer:
        upgrade(writer)
        resume_erasures(writer)
        name_projects_by_id(writer)
        yield writer


@contextmanager
def open_in_turn(storage: Storage, *, is_demo: bool | None) -> Iterator[Writer]:
    """As `open_upgraded`, for unattended work, which waits a little for another writer to finish."""
    from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed  # Readers have no use for it.

    patiently = Retrying(
        retry=retry_if_exception_type(LakeBusy),
        stop=stop_after_delay(LOCK_WAIT_SECONDS),
        wait=wait_fixed(0.5),
        before_sleep=lambda state: (
            log.info("Waiting for another writer to finish.") if state.attempt_number == 1 else None
        ),
        reraise=True,
    )
    with ExitStack() as stack:
        yield patiently(lambda: stack.enter_context(open_upgraded(storage, is_demo=is_demo)))


def upgrade(writer: Writer) -> None:
    """In one commit."""
    if not is_behind(before := writer.manifest):
        return
    if stale := before.stale_tables():
        log.info("Upgrading the lake: making %s from the log, as this release defines them.", ", ".join(stale))
    with writer.draft() as draft:
        catch_up(draft)
        writer.commit_action(draft, "upgrade")
    remove_older_files(writer, before)
    if before.format_version < FORMAT_VERSION:
        log.info("The lake now has format %d, which earlier releases of tasklake refuse to open.", FORMAT_VERSION)


def is_behind(manifest: Manifest) -> bool:
    is_unlike = manifest.stale_tables() or manifest.tables.keys() - GRAPH.of_kind("table").keys()
    return bool(manifest.run_count and (is_unlike or manifest.has_older_log()))


def catch_up(draft: Draft) -> None:
    """Migrate the log, make each stale or missing table again, and drop those that are no more."""
    migrate_log(draft)
    for table in draft.manifest.tables.keys() - GRAPH.of_kind("table").keys():
        del draft.manifest.tables[table]
    build_again(draft, draft.committed.stale_tables(), logs_spend=True)


class Upgraded:
    """A lake of another release, as its next writer will make it. The tables are in a temporary folder."""

    def __init__(self, storage: Storage, manifest: Manifest) -> None:
        def work(draft: Draft) -> None:
            catch_up(draft)
            draft.append_rows("log_actions", [{"action": "upgrade"}])
            build_whole_tables(draft)
            draft.manifest.log_columns = declared_log_columns()

        log.warning(
            "Another release wrote this lake, so reading it is slow until the next export or `tasklake rebuild`."
        )
        self.source = (storage.url, manifest)
        self._folder = tempfile.TemporaryDirectory(prefix="tasklake-")
        self.manifest = tried(storage, manifest, Path(self._folder.name), work)


_LAST_UPGRADED: list[Upgraded] = []


def upgraded(storage: Storage, manifest: Manifest) -> Upgraded:
    """The last one is kept, since one command may read the lake several times."""
    if not any(each.source == (storage.url, manifest) for each in _LAST_UPGRADED):
        _LAST_UPGRADED[:] = [Upgraded(storage, manifest)]
    return _LAST_UPGRADED[0]
