"""Writing the scheduled outputs. One that fails harms no other."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tasklake.delivery.outputs.by_label import one_for_each_value
from tasklake.delivery.outputs.declared import Output, check_place, declared_outputs
from tasklake.delivery.report import deliver_report
from tasklake.errors import UsageError, is_interruption
from tasklake.render.target import Place, refuse_input
from tasklake.reports.notes.note import Aside, leading
from tasklake.reports.options import options_of
from tasklake.reports.reader import open_reader
from tasklake.settings import Settings
from tasklake.storage.places import open_storage
from tasklake.text import printable

log = logging.getLogger(__name__)


def write_outputs(settings: Settings, **flags: Any) -> list[str]:
    """Returns an error for each file that failed, which is left as it was. Notes are logged."""
    errors: list[str] = []
    outputs = declared_outputs(settings, **flags)
    with open_reader(open_storage(settings.lake), options_of(settings)) as reader:
        # The zone decides which month is the last, and so a file's name.
        outputs = [replace(each, options=each.options.in_lake_zone(reader.options.zone)) for each in outputs]
    taken = {_identity(each.target.output) for each in outputs} | {_identity(Path(settings.dashboard or ""))}
    for output in outputs:
        with _failure_noted(output, errors):
            if not output.label_key:
                _write(output, settings.lake)
                continue
            for one in one_for_each_value(output, output.label_key, open_storage(settings.lake)):
                with _failure_noted(one, errors):
                    # A value is other people's text, and may spell the name of any file in its folder.
                    check_place(one, settings.lake)
                    refuse_input(one.target.output, settings, *(each.options for each in outputs))
                    if (place := _identity(one.target.output)) in taken:
                        raise UsageError("Another output has that path. Give each a folder of its own.")
                    taken.add(place)
                    _write(one, settings.lake)
    return errors


@contextmanager
def _failure_noted(output: Output, errors: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Whatever a format or a bucket raises, the other outputs are still written.
        if is_interruption(error):
            raise
        errors.append(f"The output {output.target.output} ({output.report.name}) was not written: {error}")


def _identity(place: Place | None) -> str:
    return str(place.resolve() if isinstance(place, Path) else place).casefold()


def _write(output: Output, lake: str) -> None:
    target = output.target
    if isinstance(target.output, Path):
        target.output.parent.mkdir(parents=True, exist_ok=True)
    notes = deliver_report(open_storage(lake), output.report, output.options, target)
    for note in leading(note for note in notes if not isinstance(note, Aside)):
        log.info("%s: %s", target.output, printable(note.text))  # No warning, as each hour's run would repeat it.
