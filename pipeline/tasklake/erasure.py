"""Choosing the tasks to erase, and showing that plan.

The text to find stays in this process: in a query, it could be quoted in an error or spilled to disk.
"""

import glob
import json
import re
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from tasklake.errors import TasklakeError, UsageError
from tasklake.graph.runner import Row, streamed
from tasklake.graph.sql_text import literal
from tasklake.lake.erasures import erase_tasks, is_unfinished, staged_texts
from tasklake.lake.upgrade import open_upgraded
from tasklake.reports.options import Options
from tasklake.reports.reader import Reader, open_reader
from tasklake.storage.base import Storage

# With any number of backslashes, as JSON may lie within JSON.
_ESCAPES = re.compile(r'(?<!\\)(?:\\++(?:u[0-9a-fA-F]{4}|["/nrt]))+')
_BACKSLASHES = re.compile(r"\\+")
# What stays, by the `place` of unerasable_words.sql.
_PLACES = {
    "labels": "labels",
    "closed_labels": "the labels of closed months",
    "verifiers": "the names of verifiers",
    "goals": "the ids of goals",
    "tasks": "the ids of tasks",
    "agents": "the ids of agents",
    "tool_calls": "the names of tools",
    "rejects": "the names in `rejects`",
    "export_runs": "the filters or errors in `export_runs`",
}
KEYS_AT_ONCE = 10_000


class Search:
    """Letter case, Unicode form, the kind and length of white space, and JSON's escapes make no difference."""

    def __init__(self, texts: Sequence[str]) -> None:
        if not all(text.strip() for text in texts):
            raise UsageError("--matching is empty, and would choose every task. Give the text to look for.")
        self._wanted = {form for text in texts for form in _forms(text) if form}
        self._longest_words = {max(form.split(), key=len) for form in self._wanted}

    def is_in(self, text: str) -> bool:
        return self._may_be_in(text) and any(wanted in form for form in _forms(text) for wanted in self._wanted)

    def _may_be_in(self, text: str) -> bool:
        """A quick look, which spares most tasks from being parsed."""
        if "\\" in text:
            return True
        folded = _folded(text)
        return any(word in folded for word in self._longest_words)


def matching_tasks(reader: Reader, search: Search) -> Iterator[str]:
    """A task's key for each version with the text, in the log or in what an unfinished run has fetched."""
    texts = streamed(reader.database.connection, reader.runner.query("free_texts"))
    yield from (task_key for task_key, text in texts if text and search.is_in(text))
    for _, task_key, text in staged_texts(reader.database.storage):
        if task_key and text and any(map(search.is_in, text.words())):
            yield task_key


def places_left(reader: Reader, search: Search) -> list[str]:
    """Where the text also is, outside free text."""
    rows = streamed(reader.database.connection, reader.runner.query("unerasable_words"))
    return sorted({_PLACES[place] for place, words in rows if words and search.is_in(words)})


def _forms(text: str) -> set[str]:
    unescaped = _ESCAPES.sub(lambda found: json.loads('"' + _BACKSLASHES.sub(r"\\", found[0]) + '"'), text)
    return {" ".join(_folded(each).split()) for each in (text, _BACKSLASHES.sub(r"\\", unescaped))}


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Turkish has an i with a dot and one without, and their capitals differ from those of other languages.
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return folded.replace("i\u0307", "i").replace("\u0131", "i").replace("\u2019", "'")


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
        self._last_run = reader.manifest.last_run("log_export_runs")
        self._may_grow = bool(request.texts) or request.has_subtree
        expiry = {"keep_text_days": request.keep_text_days, "expiry_at": datetime.now(UTC)}
        named = [{"task_key": _key_of(reader, name), "cause": "named"} for name in request.names]
        reader = reader.with_values(has_subtree=request.has_subtree, **expiry).with_rows("found_tasks", named)
        _add_found(reader, request)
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
            if self._may_grow and writer.manifest.last_run("log_export_runs") != self._last_run:
                raise TasklakeError("An export has changed the lake meanwhile. Nothing was erased; run this again.")
            source = f"read_parquet({literal(glob.escape(str(self._keys_file)))}, hive_partitioning = false)"
            return erase_tasks(writer, f"select task_key, cause, null as expired_until from {source}")


@contextmanager
def open_plan(storage: Storage, options: Options, request: Request) -> Iterator[Plan]:
    with tempfile.TemporaryDirectory(prefix="tasklake-") as folder:
        with open_reader(storage, options) as reader:
            plan = Plan(reader, request, Path(folder, "tasks.parquet"))
        yield plan


def _add_found(reader: Reader, request: Request) -> None:
    adding = f"insert into {reader.runner.define('found_tasks')}"
    if request.keep_text_days is not None:
        reader.database.connection.execute(
            f"{adding} select task_key, cause from {reader.runner.define('expired_tasks')}"
        )
    matches = matching_tasks(reader, Search(request.texts)) if request.texts else iter(())
    with reader.database.cursor() as other:  # The reader's own connection is busy with the texts.
        while keys := list(islice(matches, KEYS_AT_ONCE)):
            other.connection.execute(f"{adding} select unnest(?::json::varchar[]), 'matching'", [json.dumps(keys)])


def _key_of(reader: Reader, name: str) -> str:
    """A report takes a full name to mean the one task with its id, in any project. An erasure does not guess."""
    key = reader.find_task(name)
    if name.strip().strip("/").startswith("projects/") and not reader.is_in_location_of(key, name):
        raise UsageError(f"No task in the lake is called {name!r}. If you mean {key}, give that name.")
    return key
