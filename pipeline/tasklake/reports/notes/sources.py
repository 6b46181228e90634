"""Projects that a search for sources could not read."""

from collections.abc import Iterator

from tasklake.api.exclusion import how_to_exclude
from tasklake.api.names import ANY
from tasklake.graph.runner import Row
from tasklake.reports.notes.about import About
from tasklake.reports.notes.note import UNKNOWN, Note
from tasklake.reports.reader import Reader
from tasklake.text import counted, some_of


def on_searches(about: About) -> Iterator[Note]:
    if not about.options.root and about.report.name != "prices":
        yield from gap_notes(search_gaps(about.reader))


def search_gaps(reader: Reader) -> list[Row]:
    return reader.records("search_gaps") if reader.manifest.log_files("log_searches") else []


def gap_notes(gaps: list[Row]) -> Iterator[Note]:
    advice = "See `tasklake status`."
    for outcome, happened in (("refused", "refused the account"), ("failed", "could not be searched")):
        if named := [gap for gap in gaps if gap["outcome"] == outcome and gap["project"] != ANY]:
            names = some_of(map(place_of, named))
            text = f"{counted(len(named), 'project')} {happened}, so spend there is unknown: {names}."
            yield Note(text, UNKNOWN, about_lost([source for gap in named for source in sources_of(gap)]))
    if any(gap["project"] == ANY for gap in gaps):
        yield Note("The search for projects failed, so a new project's spend is unknown.", UNKNOWN, advice)


def about_lost(sources: list[str]) -> str:
    return f"See `tasklake status`. {how_to_exclude(sources)}".rstrip()


def sources_of(gap: Row) -> list[str]:
    locations = gap["locations"] if _is_narrow(gap) else [ANY]
    return [f"projects/{gap['project']}/locations/{location}" for location in locations]


def _is_narrow(gap: Row) -> bool:
    return len(gap["locations"]) <= 2 and ANY not in gap["locations"]


def place_of(gap: Row) -> str:
    """The project, with its locations where there are only one or two."""
    if gap["project"] == ANY:
        return "the list of projects"
    return f"{gap['project']} (in {' and '.join(gap['locations'])})" if _is_narrow(gap) else str(gap["project"])
