"""What a reader of a report must know before trusting its figures. SQL gives the facts, and these modules the words."""

from tasklake.reports.catalog import Report
from tasklake.reports.notes.about import About
from tasklake.reports.notes.note import UNKNOWN, Note, Total, in_order
from tasklake.reports.notes.subjects import subjects_of
from tasklake.reports.notes.terms import on_own_settings, on_what_if
from tasklake.reports.notes.totals import dates_of
from tasklake.reports.reader import Reader


def notes_of(reader: Reader, report: Report, is_explaining: bool = True) -> list[Note]:
    """Unless it is explaining, some of the notes that are neither totals nor warnings are left out."""
    reader.prepare(report)
    about = About(reader, report, is_explaining)
    notes = [*on_own_settings(reader), *(note for subject in subjects_of(report) for note in subject(about))]
    if not any(isinstance(note, Total) for note in notes):
        notes.append(Total(f"Dates: {dates_of(about)}."))
    notes += on_what_if(reader)
    if reader.manifest.is_demo:
        notes.append(Total("These tasks are simulated."))
    if staleness := reader.staleness():
        notes.append(Note(staleness, UNKNOWN))
    return in_order(notes)
