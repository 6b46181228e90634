"""Trying what an export reads and writes beside the lake. No file is left behind."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from tasklake.delivery.outputs.declared import LABEL, Output, declared_outputs
from tasklake.errors import UsageError
from tasklake.finance.bill.file import bill_rows
from tasklake.finance.recording import refuse_unmeant
from tasklake.graph.own import OwnFile
from tasklake.graph.runner import Purpose
from tasklake.lake.database import working_database
from tasklake.lake.manifest import Manifest, find_manifest
from tasklake.render.target import refuse_harm
from tasklake.reports.options import options_of
from tasklake.reports.own_reports import blamed_on
from tasklake.reports.reader import Reader, open_reader
from tasklake.settings import Settings
from tasklake.storage.places import open_storage
from tasklake.terms.stated import default_terms, named_terms, names_terms
from tasklake.text import counted


def trials(settings: Settings) -> Iterator[tuple[str, Callable[[], str]]]:
    """Each subject, with a function that says how it went or raises why it would fail."""
    if names_terms(settings):
        yield "terms", partial(_try_terms, settings)
    for output in declared_outputs(settings):
        yield f"output {output.path}", partial(_try_output, output, settings)
    if settings.dashboard:
        yield "dashboard", partial(_try_dashboard, Path(settings.dashboard), settings.lake)


def _try_terms(settings: Settings) -> str:
    named, storage = named_terms(settings), open_storage(settings.lake)
    if (manifest := find_manifest(storage)) and manifest.run_count:
        with open_reader(storage, options_of(settings)) as reader:
            refuse_unmeant(reader, (reader.terms.recorded or default_terms(reader.terms.closing_zone)) | named)
    prices = f" {settings.prices} has {counted(len(named['prices']['rates']), 'rate')}." if settings.prices else ""
    return f"They can be recorded.{prices}"


def _try_dashboard(file: Path, lake: str) -> str:
    refuse_harm(file, open_storage(lake).url)
    try:
        tempfile.TemporaryFile(dir=file.parent).close()
    except OSError as error:
        raise UsageError(f"{file} can't be written: {error.strerror}. Check its folder.") from None
    return f"{file} can be written."


def _try_output(output: Output, settings: Settings) -> str:
    place = replace(output, path=LABEL.sub("value", output.path)).target.output
    assert place is not None
    refuse_harm(place, open_storage(settings.lake).url)
    with closing(open_storage(place.rpartition("/")[0] if isinstance(place, str) else place.parent)) as folder:
        folder.try_writing()
    named_terms(output.options.what_if)
    if "bill" in output.options.own or isinstance(output.report.model, OwnFile):
        _try_report(output, settings.lake)
    return f"{output.report.name} can be written."


def _try_report(output: Output, lake: str) -> None:
    """A query of the user's own is planned and not run. The task of a --root may only come with the export."""
    storage, report, options = open_storage(lake), output.report, replace(output.options, root=None)
    with working_database(storage) as database:
        manifest = find_manifest(storage) or Manifest()
        if isinstance(report.model, OwnFile):
            with blamed_on(report.model, storage):
                Reader(database, manifest, options, Purpose.READING_OWN).report(report, limit=0).fetchall()
        else:
            bill_rows(Reader(database, manifest, options))
