"""Numbers stay exact and text stays text, in every format."""

import io
from contextlib import chdir
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import tasklake
from support.project import Project
from tasklake.emulator.server import Emulator
from tasklake.emulator.world import World
from tasklake.text import dollars, printable

MADE = {}
HUGE = 2**53 + 1
TITLES = [
    "=1+1",
    "-2",
    "@cmd",
    " +3",
    "</script><img src=x>",
    "[red]x[/]",
    "\x1b[2J\x9b\u202e",
    'a,"b"\nc',
    "<r>&</r>",
    ":smile:",
]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    world = World()
    for number, title in enumerate(TITLES):
        world.spend(world.create(title=title, model="gemini-2.5-flash", labels={"t": title}), HUGE - number)
    with Emulator(world) as emulator:
        project = Project(world, emulator, tmp_path_factory.mktemp("awkward") / "lake")
        project.export()
    return project.lake


@pytest.fixture
def spend(cli, awkward):
    """Each form is made once. A file is written beside the lake."""

    def run(*options):
        if options not in MADE:
            with chdir(awkward.parent):
                MADE[options] = cli("report", "spend-per-subtask", "--lake", awkward, *options)
        return MADE[options]

    return run


def test_counts_above_2_to_the_53_stay_exact(spend, awkward):
    assert f"{HUGE:,}" in spend().out
    assert spend("--format=csv").csv[0]["own_tokens"] == str(HUGE)
    as_json = spend("--format=json")
    assert as_json.json[0]["own_tokens"] == HUGE
    assert spend("--output=x.parquet").status == spend("--output=x.xlsx").status == 0
    assert pd.read_parquet(awkward.parent / "x.parquet")["subtree_tokens"][0] == HUGE
    assert pd.read_excel(awkward.parent / "x.xlsx", dtype=object)["own_tokens"][0] == str(HUGE)
    frame = tasklake.open(awkward).report("spend-per-subtask")
    assert (frame["own_tokens"][0], frame["own_cost_usd"][0]) == (HUGE, float(HUGE * Decimal("0.00000052")))
    assert f'"own_cost_usd":{HUGE * Decimal("0.00000052")},' in as_json.out


def test_titles_stay_text(spend, cli, awkward):
    assert [row["title"] for row in spend("--format=json").json] == TITLES
    spend("--output=x.parquet")
    assert pd.read_parquet(awkward.parent / "x.parquet")["title"].tolist() == TITLES
    in_csv = [row["title"] for row in spend("--format=csv").csv]
    assert in_csv == [*(f"'{title}" for title in TITLES[:4]), *TITLES[4:6], "'\ufffd[2J\ufffd\u202e", *TITLES[7:]]
    spend("--output=x.xlsx")
    cells = [row[2] for row in openpyxl.load_workbook(awkward.parent / "x.xlsx").worksheets[0].iter_rows(min_row=2)]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value for cell in cells] == [*TITLES[:6], "␛[2J\ufffd\ufffd", *TITLES[7:]]
    for shown in (
        spend(),
        cli("report", "cost", "--by=label:t", "--lake", awkward),
        cli("sql", "select title from tasks", "--lake", awkward),
    ):
        assert "[red]x[/]" in shown.out
        assert ":smile:" in shown.out
        assert not set("\x1b\x9b\u202e") & set(shown.out)


def test_workbook_has_real_numbers_real_dates_a_frozen_header_and_the_notes(cli, demo_lake):
    cli("report", "cost", "--by=period", "--month=2026-11", "--lake", demo_lake, "--output=cost.xlsx")
    sheet, notes = openpyxl.load_workbook("cost.xlsx").worksheets
    assert sheet.freeze_panes == "A2"
    assert [cell.value for cell in sheet[1]][:3] == ["period", "tokens", "cost_usd"]
    assert [type(cell.value) for cell in sheet[2]][:3] == [datetime, int, float]
    assert sheet["A2"].value.date() == date(2026, 11, 1)
    assert "from 2026-11-01 through 2026-11-30" in notes["A1"].value


def test_rows_past_excels_limit_are_refused_and_the_old_file_stays(cli, demo_lake):
    Path("x.xlsx").write_text("old")
    result = cli("sql", "from range(1048576)", "--lake", demo_lake, "--output=x.xlsx")
    assert (result.status, "parquet" in result.err, Path("x.xlsx").read_text()) == (2, True, "old")


def test_times_carry_their_zone(cli, demo_lake):
    query = ("sql", "select timestamptz '2026-12-01 12:00Z' as t", "--lake", demo_lake, "--tz=europe/berlin")
    assert cli(*query, "--format=json").json == [{"t": "2026-12-01T13:00:00+01:00"}]
    assert pd.read_csv(io.StringIO(cli(*query, "--format=csv").out))["t"][0] == "2026-12-01 13:00:00+01:00"


def test_output_cannot_replace_a_file_of_the_lake(cli, demo_lake):
    result = cli("report", "cost", "--lake", demo_lake, "--output", demo_lake / "manifest.json")
    assert (result.status, "lake's own files" in result.err) == (2, True)


def test_dollars_round_half_up_to_the_cent_and_zero_has_no_sign():
    amounts = ("1234.565", "0.004", "-0.004", "-2.5")
    assert [dollars(Decimal(amount)) for amount in amounts] == ["$1,234.57", "$0.00", "$0.00", "-$2.50"]


def test_printable_text_holds_no_control_character():
    text = "".join(map(chr, range(0x3000)))
    assert not any(ord(character) < 0x20 or 0x7F <= ord(character) < 0xA0 for character in printable(text))
