"""What the rules for labels did."""

from collections.abc import Iterator

from tasklake.reports.notes.about import About
from tasklake.reports.notes.note import UNKNOWN, Note
from tasklake.reports.reader import Reader
from tasklake.terms.spellings import misspellings
from tasklake.text import some_of

# A report that reads one of these goes by labels, whatever its options.
LABELLED = {"budget_list", "line_labels", "task_facts", "cost_entries"}


def on_label_rules(about: About) -> Iterator[Note]:
    options = about.options
    if options.labels or any(each.startswith("label:") for each in options.by) or about.report.reach & LABELLED:
        yield from notes_on_label_rules(about.reader)


def notes_on_label_rules(reader: Reader) -> Iterator[Note]:
    if not (rules := reader.records("label_rules")):
        return
    positions = reader.runner.defined_relation("ruled_labels").select("position")
    used = {position for (position,) in positions.distinct().fetchall()}
    # Only by number, as a note may go into one team's file, and a rule may name another.
    if unused := [str(rule["position"]) for rule in rules if rule["position"] not in used]:
        text = f"No task matches [[label_rules]] number {some_of(unused)}."
        yield Note(text, UNKNOWN, "Check its spelling, and the rules above it.")
    # The tasks that spell a key otherwise may have come after the rule.
    for text in misspellings(reader.terms.used, ["label_rules"], label_keys(reader)):
        yield Note(text, UNKNOWN, "Correct the rule, and run `tasklake terms --apply`.")
    yield Note(f"Rules set the label {some_of(rule['key'] for rule in rules)} of some tasks.")


def label_keys(reader: Reader) -> list[str]:
    return [row["key"] for row in reader.records("label_keys")]
