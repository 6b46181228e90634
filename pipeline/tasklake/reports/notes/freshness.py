"""What the lake may lack, and filters that no task meets."""

from collections.abc import Iterator
from datetime import timedelta

from tasklake.reports.notes.about import About
from tasklake.reports.notes.note import UNKNOWN, Note
from tasklake.reports.notes.sources import about_lost
from tasklake.text import counted

NO_TASK = "The last export found no task at all, which may mean that its account is not allowed to see any."


def on_filters(about: About) -> Iterator[Note]:
    options = about.options
    if options.agent or options.labels or any(":" in dimension for dimension in options.by):
        for row in about.reader.records("filter_misses"):
            known = f"Tasks have {', '.join(row['examples'])}." if row["examples"] else "Check its spelling."
            hint = f"Did you mean {row['nearest']}?" if row["nearest"] else known
            # As advice, the names of other teams stay out of a file.
            yield Note(f"No task has the {row['kind']} {row['missing']}.", UNKNOWN, hint)


def on_exports(about: About) -> Iterator[Note]:
    row, since = about.freshness, about.options.since
    last = row["watched_until"]
    if last and since and since > last:
        yield Note("The dates lie after the last export, so nothing is known of them yet.", UNKNOWN)
    if row["sees_no_task"]:
        yield Note(NO_TASK, UNKNOWN, "See `tasklake export --dry-run`.")
    if count := row["reject_count"]:
        text = f"{counted(count, 'record')} could not be read, and may be missing here."
        yield Note(text, UNKNOWN, "See the table `rejects`.")


def on_stalest_source(about: About) -> Iterator[Note]:
    last, stalest, until = about.freshness["watched_until"], about.freshness["stalest_until"], about.options.until
    if stalest and last - stalest > timedelta(days=1) and (until is None or until > stalest):
        text = f"One source or filter was last exported at {stalest:%Y-%m-%d %H:%M %Z}."
        # As advice, the name of another team's project stays out of a file.
        scope = about.freshness["stalest_scope"]
        yield Note(text, UNKNOWN, f"It is {scope}. {about_lost([scope])}")
