"""Whose terms an answer goes by: a what-if, and settings that the lake has not recorded."""

from collections.abc import Iterator

from tasklake.errors import UsageError
from tasklake.reports.notes.note import UNKNOWN, Aside, Note, Total
from tasklake.reports.reader import Reader
from tasklake.terms.stated import differing, named_terms, setting_of
from tasklake.terms.words import in_words
from tasklake.text import some_of

HOW_TO_RECORD = "See `tasklake terms`, and record them with `tasklake terms --apply`."


def notes_on_terms(reader: Reader) -> Iterator[Note]:
    yield from on_what_if(reader)
    yield from on_own_settings(reader)


def on_what_if(reader: Reader) -> Iterator[Note]:
    changes = [f"{name} = {in_words(name, value)}" for name, value in reader.terms.what_if.items()]
    if (how := reader.options.own.get("allocate")) and reader.runner.row("sharing")["is_what_if"]:
        changes.append(f"allocate = {how}")
    if changes:
        yield Total(f"This is a what-if, with {'; '.join(changes)}.")


def on_own_settings(reader: Reader) -> Iterator[Note]:
    if not (recorded := reader.terms.recorded):
        return
    try:
        names = differing(recorded, named_terms(reader.options.settings))
    except UsageError as error:
        yield Aside(f"The lake's terms apply. Those of your settings can't be read: {error}", UNKNOWN)
        return
    if names:
        text = f"The lake's terms apply, and your settings differ in {some_of(map(setting_of, names))}."
        yield Aside(text, UNKNOWN, HOW_TO_RECORD)
