"""Importing saved replies, through the same checks, staging and commit as an export.

A file holds pages, arrays of tasks, single tasks, or several of these in a row.
"""

import gzip
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from tasklake.api.names import ProjectIds
from tasklake.api.tasks import read_tasks
from tasklake.errors import TasklakeError, UsageError
from tasklake.export.outcome import SET_ASIDE, Outcome
from tasklake.export.staging import Checkpoint, Staging, clear_staging, staged_in
from tasklake.finance.recording import first_terms, record_terms
from tasklake.lake.erasures import ErasedTasks, expire_text
from tasklake.lake.projects import project_ids
from tasklake.lake.renaming import name_projects_by_id
from tasklake.lake.runs import Run, commit_run
from tasklake.lake.upgrade import open_upgraded
from tasklake.reports.options import ReaderSettings
from tasklake.storage.base import Storage

FOLDER = "staging/import"
NOT_YET_KNOWN = datetime(1970, 1, 1, tzinfo=UTC)
MAX_DOCUMENT_CHARACTERS = 256 * 2**20
BLOCK_CHARACTERS = 2**20
PAGE_FIELDS = {"tasks", "nextPageToken"}
# A record with none of these is not a broken task, but something else.
TASK_FIELDS = {"status", "createTime", "updateTime", "assignedAgent", "spec", "budgetConsumptionDetail"}
UNREAD_FIELDS = {"labels", "scope", "inputs", "expectedOutput"}
_SPACE = re.compile(r"[ \t\r\n]*")


def import_files(
    storage: Storage,
    reading: ReaderSettings,
    paths: Sequence[Path],
    observed_at: datetime | None,
    *,
    no_text: bool,
    keep_text_days: int | None,
) -> Outcome:
    """All the files make one run, so one that can't be read leaves the lake unchanged."""
    with open_upgraded(storage) as writer:
        try:
            staging = Staging(storage, FOLDER, Checkpoint(), ErasedTasks(writer.database, writer.manifest))
            with writer.draft() as draft:
                ids = project_ids(draft.runner) if writer.manifest.run_count else ProjectIds()
            newest = _stage(staging, paths, not no_text, ids)
            moment = observed_at or newest
            if moment is None and staging.checkpoint.chunks:
                raise UsageError("No task in the files has an updateTime. Say when they were saved: --observed-at.")
            run = Run(scope="import", parent="import", mode="import", started_at=moment, finished_at=moment)
            run.scope += f"@{moment.astimezone(UTC).isoformat()}" if moment else ""
            commit_run(
                writer, run, staged_in(storage, staging.checkpoint, moment), first_terms=first_terms(writer, reading)
            )
        finally:
            clear_staging(storage, FOLDER)
        name_projects_by_id(writer)
        outcome = Outcome([run], SET_ASIDE if run.reject_count else 0)
        outcome.note_terms(record_terms(writer, reading))
        expire_text(writer, keep_text_days, datetime.now(UTC))
    return outcome


def _stage(staging: Staging, paths: Sequence[Path], with_text: bool, ids: ProjectIds) -> datetime | None:
    """Returns the newest updateTime."""
    newest = None
    for path in paths:
        for records in read_records(path):
            versions, rejects = read_tasks(records, with_text)
            for version in versions:
                version.task_key = ids.name_by_id(version.task_key)
            times = [datetime.fromisoformat(each.updated_at) for each in versions if each.updated_at]
            newest = max([*times, newest] if newest else times, default=None)
            staging.add_tasks(versions, rejects, NOT_YET_KNOWN)
    staging.close()
    return newest


def read_records(path: Path) -> Iterator[list[Any]]:
    """The file's task records in camelCase, a page or a document at a time."""
    try:
        with _open(path) as stream:
            is_empty = True
            for line, document in _documents(stream, path):
                is_empty = False
                yield _records(_camel_case(document), f"{path}, line {line}")
    except RecursionError:
        raise TasklakeError(f"{path} is nested too deeply to be task data. Leave it out.") from None
    except UnicodeError as error:
        raise TasklakeError(f"{path} is not UTF-8 text ({error}). Save it as UTF-8 JSON.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise TasklakeError(f"{path} is a gzip file that is cut short or damaged. Save it again.") from None
    except OSError as error:
        raise TasklakeError(f"{path} can't be read: {error.strerror}. Check the path.") from None
    if is_empty:
        raise TasklakeError(f"{path} is empty. Save the reply again, or leave the file out.")


def _open(path: Path) -> TextIO:
    with path.open("rb") as probe:
        is_zipped = probe.read(2) == b"\x1f\x8b"
    return gzip.open(path, "rt", encoding="utf-8-sig") if is_zipped else path.open(encoding="utf-8-sig")


def _documents(stream: TextIO, path: Path) -> Iterator[tuple[int, Any]]:
    """Each JSON document with its first line. Only one is in memory at a time."""
    decoder, text, start, line, is_at_end = json.JSONDecoder(), "", 0, 1, False
    while True:
        space = _SPACE.match(text, start)
        assert space is not None
        line, start = line + text.count("\n", start, space.end()), space.end()
        if is_at_end and start == len(text):
            return
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # More text can cure only an error in the last line read.
            if is_at_end or "\n" in text[error.pos :].rstrip():
                place = f"line {line + text.count(chr(10), start, error.pos)}, column {error.colno}"
                raise TasklakeError(
                    f"{path} is cut short or is not JSON, at {place} ({error.msg}). Save it again, or leave it out."
                ) from None
            if len(text) - start > MAX_DOCUMENT_CHARACTERS:
                raise TasklakeError(
                    f"{path}, line {line}: one JSON document is past the limit of "
                    f"{MAX_DOCUMENT_CHARACTERS // 2**20} MB. Save it as JSON Lines, a task a line."
                ) from None
            block = stream.read(max(BLOCK_CHARACTERS, min(len(text) - start, 64 * BLOCK_CHARACTERS)))
            text, start, is_at_end = text[start:] + block, 0, not block
            continue
        except ValueError:
            raise TasklakeError(f"{path}, line {line}: a number has thousands of digits. Leave the file out.") from None
        yield line, document
        line, start = line + text.count("\n", start, end), end


def _records(document: Any, place: str) -> list[Any]:
    if isinstance(document, list):
        if not document or any(_is_task(item) for item in document):
            return document
        if all(_is_page(item) for item in document):
            return [record for page in document for record in _records(page, place)]
    elif _is_page(document):
        records = document.get("tasks") or []
        if not records or any(_is_task(record) for record in records):
            return records
    elif _is_task(document):
        return [document]
    what = "an error reply" if isinstance(document, dict) and "error" in document else "not task data"
    raise TasklakeError(
        f"{place} is {what}. Expected a ListTasks page, an array of tasks or a task. Leave the file out."
    )


def _is_page(document: Any) -> bool:
    if not isinstance(document, dict) or not isinstance(document.get("tasks"), list | None):
        return False
    return not document or bool(PAGE_FIELDS & document.keys())


def _is_task(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    name = record.get("name")
    return (isinstance(name, str) and "/tasks/" in name) or len(TASK_FIELDS & record.keys()) > 1


def _camel_case(value: Any) -> Any:
    """Label keys are the user's own, and the other unread fields are dropped anyway."""
    if isinstance(value, list):
        return [_camel_case(item) for item in value]
    if isinstance(value, dict):
        pairs = ((_camel_name(key), item) for key, item in value.items())
        return {name: item if name in UNREAD_FIELDS else _camel_case(item) for name, item in pairs}
    return value


@cache
def _camel_name(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)
