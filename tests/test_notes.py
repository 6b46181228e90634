"""What is said after a report's rows, and what is kept for --explain, Python and workbooks."""

import logging
import re
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

import tasklake
from support.project import VIEWS
from tasklake.render.cells import marked_cost, signed_dollars
from tasklake.reports.notes.note import MORE, Note, lines_of
from tasklake.reports.notes.templates import TEMPLATES, UNKNOWN

ASIDE, TOTAL = Note("Aside.", 0.009), Note("Total.", kind="total")
NOVEMBER = ("report", "cost", "--month=2026-11", "--by=label:team")


def warnings(*shares):
    return [Note(f"{share}.", share) for share in shares]


@pytest.mark.parametrize(
    ("notes", "lines"),
    [
        ([ASIDE, *warnings(0.01, UNKNOWN, 0.5), TOTAL], ["Total.", "inf.", "0.5.", "0.01.", MORE]),
        ([TOTAL, Note("Simulated.", kind="total"), *warnings(0.5, 0.5)], ["Total. Simulated.", "0.5."]),
        ([TOTAL, ASIDE, *warnings(1, 2, 3, 4)], ["Total.", "4.", "3.", "2.", "1."]),
        ([TOTAL, *warnings(1, 2, 3, 4, 5)], ["Total.", "5.", "4.", "3.", "Add --explain for 2 more warnings."]),
    ],
)
def test_total_comes_first_then_the_largest_warnings_once_and_the_rest_are_counted(notes, lines):
    assert lines_of(notes) == lines
    assert all(note.text in " ".join(lines_of(notes, is_explaining=True)) for note in notes)


def test_advice_that_names_a_flag_has_a_form_for_python():
    # Only the command line closes a month.
    for template in (each for subject in TEMPLATES.keys() - {"new_close"} for each in TEMPLATES[subject]):
        outside_commands = re.sub(r"`tasklake .*?`", "", template.in_python or template.advice)
        assert not re.search(r"--\w", outside_commands), template
    assert Note("Of --team.", 1, "See --prices.", "See prices=.").in_python() == "Of --team. See prices=."


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ({"estimated_usd": 0.99, "unpriced_tokens": 9}, "$100.00"),
        ({"estimated_usd": 1, "unpriced_tokens": 10}, "~$100.00+"),
        ({"estimated_usd": None}, "$100.00"),
        ({}, "~$100.00"),
        ({"cost_usd": None, "unpriced_tokens": 1000}, "unpriced"),
    ],
)
def test_cost_is_marked_from_one_percent_or_where_the_share_is_not_known(row, shown):
    assert marked_cost({"cost_usd": 100, "cost_basis": "mixed", "tokens": 1000} | row) == shown


def test_change_that_rounds_to_nothing_has_no_sign():
    changes = ("0.005", "0.004", "-0.004", "-0.005")
    assert [signed_dollars(Decimal(each)) for each in changes] == ["+$0.01", "$0.00", "$0.00", "-$0.01"]


@pytest.mark.parametrize("name", VIEWS)
def test_report_says_its_dates_first_and_at_most_five_lines(cli, demo_lake, name):
    result = cli("report", name, "--month=2026-11", "--lake", demo_lake)
    lines = result.err.splitlines()
    footers = re.findall(r"(?m)^(?:[~+?*^!] |Left out|The first \d)", result.out)
    assert re.search("November 2026|2026-11|No budget is set", lines[0]) and "simulated" in lines[0]
    assert len(lines) + len(footers) <= 5
    assert sum(line.startswith("Unpriced") for line in lines) <= 1


def test_cost_has_four_plain_columns_and_every_way_out_keeps_its_warning(cli, demo_lake, caplog):
    with caplog.at_level(logging.INFO, "tasklake"):
        frame = tasklake.open(demo_lake).report("cost", month="2026-11", by="label:team")
    warning = "Unpriced: 8% of the tokens, from support-tuned-v2 and tasks with no model."
    assert (logging.WARNING, f"{warning} See prices= and default_model=.") in [r[1:] for r in caplog.record_tuples]
    assert any(note.startswith("Rates from") for note in frame.attrs["notes"])

    table = cli(*NOVEMBER, "--lake", demo_lake)
    assert re.split(r"  +", table.out.splitlines()[0]) == ["team", "tokens", "cost", "unpriced tokens"]
    assert (warning in table.err, "Rates from" in table.err) == (True, False)
    explained = cli(*NOVEMBER, "--lake", demo_lake, "--explain", "--format=csv")
    assert (warning in explained.err, "Rates from" in explained.err) == (True, True)
    assert list(explained.csv[0]) == list(frame.columns)

    for file in ("cost.txt", "cost.xlsx"):
        assert warning in cli(*NOVEMBER, "--lake", demo_lake, "--output", file).err
    sheet = [row[0] for row in openpyxl.load_workbook("cost.xlsx")["Notes"].values]
    assert warning in sheet and warning in Path("cost.txt").read_text()
    assert (len(sheet), "--" in " ".join(sheet)) == (len(frame.attrs["notes"]) + 1, False)


def test_a_few_unpriced_tokens_are_no_warning_but_the_total_counts_them(project, cli):
    for model, tokens in (("gemini-2.5-flash", 1_000_000), ("mystery", 30)):
        project.world.spend(project.world.create(model=model), tokens)
    project.export()
    for name in ("cost", "spend-per-subtask"):
        total, estimated, _ = cli("report", name, "--limit=1", "--lake", project.lake).err.splitlines()
        assert total.endswith("(UTC): $0.52 for 1,000,030 tokens (30 unpriced).")
        assert estimated.startswith("Estimated: 100% of the cost")


def test_help_groups_the_flags(cli):
    _, filters, what_if, single = re.split(
        r"(?m)^(?:Filters and groups|What if|Flags of single reports):$", cli("report", "--help").out
    )
    assert "  --month " in filters and "  --prices " in what_if and "  --within-dates " in single


def test_task_with_no_ledger_is_a_warning_only_if_it_may_have_spent_within_the_dates(new_project, cli):
    project = new_project(omits_zero_lines=True)
    project.world.create(status="COMPLETED")
    project.world.advance(days=2)
    project.world.create(status="QUEUED")
    project.export()
    said = (cli("report", "cost", *flags, "--lake", project.lake).err for flags in ([], ["--since=2026-12-02"]))
    assert ["own spend of 2 tasks" in each for each in said] == [True, False]
