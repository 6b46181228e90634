"""Bringing a lake's tables up to this release's definitions."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from tasklake.graph.models import GRAPH
from tasklake.lake.build.tables import build_again
from tasklake.lake.commit.erasures import resume_erasures
from tasklake.lake.commit.renaming import name_projects_by_id
from tasklake.lake.commit.writer import Writer, open_writer
from tasklake.lake.manifest import FORMAT_VERSION
from tasklake.storage.base import Storage
from tasklake.storage.locks import LakeBusy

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
    """Make each stale or missing table again from the log, and drop those that are no more, in one commit."""
    manifest = writer.manifest
    stale, retired = manifest.stale_tables(), manifest.tables.keys() - GRAPH.of_kind("table").keys()
    if not manifest.run_count or not (stale or retired or manifest.format_version < FORMAT_VERSION):
        return
    if stale:
        log.info("Upgrading the lake: making %s from the log, as this release defines them.", ", ".join(stale))
    with writer.draft() as draft:
        for table in retired:
            del draft.manifest.tables[table]
        build_again(draft, stale, logs_spend=True)
        writer.commit_action(draft, "upgrade")
    if manifest.format_version < FORMAT_VERSION:
        log.info("The lake now has format %d, which earlier releases of tasklake refuse to open.", FORMAT_VERSION)
