"""What `tasklake erase` would do, and doing it."""

import glob
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from tasklake.erasure.matching import Search, matching_tasks, places_left
from tasklake.errors import TasklakeError, UsageError
from tasklake.graph.runner import Row
from tasklake.graph.sql_text import literal
from tasklake.lake.commit.erasures import erase_tasks, is_unfinished, last_run
from tasklake.lake.commit.upgrade import open_upgraded
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader, open_reader
from tasklake.storage.base import Storage

KEYS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Request:
    names: Sequence[str] = ()
    texts: Sequence[str] = ()
    has_subtree: bool = False
    keep_text_days: int | None = None


class Plan:
    """Made without the lake's lock, so that no export waits for the user's answer."""

    def __init__(self, reader: Reader, request: Request, keys_file: Path) -> None:
        self._storage, self._keys_file = reader.database.storage, keys_file
        self._last_run = last_run(reader.manifest, "log_export_runs")
        self._may_grow = bool(request.texts) or request.has_subtree
        _choose(reader, request)
        reader.runner.bind(has_subtree=request.has_subtree)
        chosen = reader.runner.defined_relation("erasure_plan")
        counts = dict(chosen.aggregate("is_erased, count(*)").fetchall())
        self.new_count: int = counts.get(False, 0)
        self.erased_count: int = counts.get(True, 0)
        self.preview: list[Row] = reader.records("erasure_preview")
        self.places_left = places_left(reader, Search(request.texts)) if request.texts else []
        self.has_unfinished = is_unfinished(reader.manifest)
        chosen.write_parquet(str(keys_file))

    def carry_out(self) -> int:
        """Returns how many tasks were erased."""
        with open_upgraded(self._storage, is_demo=None) as writer:
            if self._may_grow and last_run(writer.manifest, "log_export_runs") != self._last_run:
                raise TasklakeError("An export has changed the lake meanwhile. Nothing was erased; run this again.")
            source = f"read_parquet({literal(glob.escape(str(self._keys_file)))}, hive_partitioning = false)"
            return erase_tasks(writer, f"select task_key, cause, null as expired_until from {source}")


@contextmanager
def open_plan(storage: Storage, options: Options, request: Request) -> Iterator[Plan]:
    with tempfile.TemporaryDirectory(prefix="tasklake-") as folder:
        with open_reader(storage, options) as reader:
            plan = Plan(reader, request, Path(folder, "tasks.parquet"))
        yield plan


def _choose(reader: Reader, request: Request) -> None:
    """Fill `found_tasks`."""
    runner = reader.runner
    runner.supply("found_tasks", [{"task_key": _key_of(reader, name), "cause": "named"} for name in request.names])
    if request.texts:
        _add_matches(reader, matching_tasks(reader, Search(request.texts)))
    if request.keep_text_days is not None:
        runner.bind(keep_text_days=request.keep_text_days, expiry_at=datetime.now(UTC))
        runner.connection.execute(
            f"insert into found_tasks select task_key, cause from {runner.define('expired_tasks')}"
        )


def _add_matches(reader: Reader, task_keys: Iterable[str]) -> None:
    remaining = iter(task_keys)
    with reader.database.cursor() as other:  # The reader's own connection is busy with the versions.
        while keys := list(islice(remaining, KEYS_AT_ONCE)):
            adding = "insert into found_tasks select unnest(?::json::varchar[]), 'matching'"
            other.connection.execute(adding, [json.dumps(keys)])


def _key_of(reader: Reader, name: str) -> str:
    """A report takes a full name to mean the one task with its id, in any project. An erasure does not guess."""
    key = reader.find_task(name)
    if name.strip().strip("/").startswith("projects/") and not reader.is_in_location_of(key, name):
        raise UsageError(f"No task in the lake is called {name!r}. If you mean {key}, give that name.")
    return key
