"""Price files as spreadsheets save them."""

from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasklake.errors import UsageError
from tasklake.pricing.price_file import own_rates, read_price_file
from tasklake.pricing.rates import FIRST_MOMENT, LAST_MOMENT, MOST_TOKENS

HEADER = "model,effective_from,input,cached_input,output\n"
CLEAN = f"{HEADER}alpha,2026-01-15,1.25,0.125,10\nalpha,2026-12-13,2.5,0.3,15\n"


def day(month, number):
    return datetime(2026, month, number, tzinfo=UTC)


def read(content):
    Path("prices.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return saved_rates()


def saved_rates():
    return own_rates(read_price_file("prices.csv"), "prices.csv", UTC)


def test_rate_holds_from_its_date_until_the_next():
    assert sorted((r.effective_from, r.effective_until, r.input, r.cached_input, r.output) for r in read(CLEAN)) == [
        (day(1, 15), day(12, 13), Decimal("1.25"), Decimal("0.125"), 10),
        (day(12, 13), LAST_MOMENT, Decimal("2.5"), Decimal("0.3"), 15),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        f"\ufeff{CLEAN}".replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.upper(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",input,", ',"Input\n($/1M)",'),
        CLEAN.replace("_", " ").replace(",", " , "),
        f"Our rates, 2026,,,\n,,,,\n\n{CLEAN},,,,\n\n",
        f"sep=;\n{CLEAN.replace(',', ';')}",
        CLEAN.replace("1.25", "$1.25").replace("2.5", '"2,50 US$"').replace(",10", ",USD 10.00"),
        CLEAN.replace("2026-01-15", "15.01.2026").replace("2026-12-13", "12/13/2026"),
        CLEAN.replace("2026-01-15", '"Jan 15, 2026"').replace("2026-12-13", "2026/12/13 00:00:00"),
        CLEAN.replace("input,cached_input,output", "Input ($/1M),Cached input ($/1M),Output ($/1M)"),
        CLEAN.replace("input,cached_input,output", "input_per_mtok,Cached input price,Output USD per 1 million tokens"),
        CLEAN.replace("effective_from,input", 'Effective from (UTC),"Input [US$ per 1,000,000 tokens]"'),
        CLEAN.replace("output\n", "output,Currency,Input notes,input_price_2025\n").replace("10\n", "10,usd,x,9\n"),
        CLEAN.replace("output\n", "output,min_input_tokens,location\n").replace("10\n", "10,0,\n"),
        CLEAN.replace("2026-01-15", "2026-01-14 17:00:00-07:00").replace("2026-12-13", "2026-12-13 00:00:00+00:00"),
        "note,output,model,input,cached_input,effective_from\nx,15,alpha,2.5,0.3,2026-12-13\n,10,alpha,1.25,1.25E-1,2026-01-15",
    ],
)
def test_saved_variant_reads_as_the_clean_file(saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("beta,03/04/2026,1,1,1", "ambiguous"),
        ("beta,2026-02-30,1,1,1", "not a date"),
        ("beta,1/15/26,1,1,1", "not a date"),
        ("beta,2026-01-01,-1,1,1", "negative"),
        ("beta,2026-01-01,($1.00),1,1", "negative"),
        ("alpha,2026-01-15,9,9,9", "two rates.*line 2"),
        ("beta,2026-01-01,€1,1,1", "US dollars"),
        ("beta,2026-01-01,1,25,0,125,10", "more cells"),
        ('beta,2026-01-01,"1,250",1,1', "ambiguous"),
        ("beta,2026-01-01,1,,1", "cached_input is empty"),
        ("beta,2026-01-01,NaN,1,1", "not a rate"),
        ("beta,2026-01-01,1e9,1,1", "out of range"),
        ("beta,2026-01-01,0.00000125,0.000000125,0.00001", "rates are per million tokens. Write 10"),
        ("beta,2026-01-01,1.25e-6,0,10", "rates are per million tokens. Write 1.25"),
        ("beta,2026-01-01,0.00015,0,0.0006", "rates are per million"),
        ("beta,2026-01-01 00:05:00-07:00,1,1,1", "not a date"),
        (",2026-01-01,1,1,1", "model is empty"),
    ],
)
def test_doubtful_row_is_refused_with_its_line(row, cause):
    with pytest.raises(UsageError, match=f"line 4: .*{cause}"):
        read(f"{CLEAN}{row}\n")


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("currency", "EUR", "currency is EUR"),
        ("Unit", "1K tokens", "not per million"),
        ("unit", "USD per token", "not per million"),
        ("location", "us-east5 europe-west1", "location"),
        ("min_input_tokens", "200001", "no rate for smaller prompts"),
        ("min_input_tokens", "long", "not a number of tokens"),
        ("effective_until", "2026-01-01", "not after"),
        ("discount_share", "15", "not a share"),
    ],
)
def test_doubtful_optional_cell_is_refused(column, cell, cause):
    with pytest.raises(UsageError, match=f"line 2: .*{cause}"):
        read(f"{HEADER.strip()},{column}\nbeta,2026-01-01,1,1,1,{cell}\n")


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("Input ($/1K)", "not per million"),
        ("input_cost_per_token", "not per million"),
        ('"Input per 1,000 tokens"', "not per million"),
        ("Input (€/1M)", "currency is €"),
        ("input_eur", "currency is eur"),
        ("Input (CA$/1M)", "currency is CA"),
    ],
)
def test_header_in_another_unit_or_currency_is_refused(header, cause):
    with pytest.raises(UsageError, match=f"line 1: .*{cause}"):
        read(CLEAN.replace(",input,", f",{header},"))


@pytest.mark.parametrize("size", ["200000", '"200,000"', "200.000", "200K", "0.2M", "2E+05", "200000.0"])
def test_tier_joins_the_base_rate_until_a_new_base_rate_and_each_location_has_its_own(size):
    rates = read(
        f"{HEADER.strip()},min_input_tokens,location\n"
        f"m,2026-01-01,1,1,1,,\nm,2026-02-01,2,2,2,{size},\nm,2026-03-01,3,3,3,0,\nm,2026-01-15,4,4,4,,US-East5\n"
    )
    assert [
        (r.location, r.effective_from.month, r.effective_until.month, r.max_input_tokens, r.input) for r in rates
    ] == [
        (None, 1, 2, MOST_TOKENS, 1),
        (None, 2, 3, 199_999, 1),
        (None, 2, 3, MOST_TOKENS, 2),
        (None, 3, 12, MOST_TOKENS, 3),
        ("us-east5", 1, 12, MOST_TOKENS, 4),
    ]


def test_stated_ends_hold_and_those_that_a_spreadsheet_rounded_mean_no_limit():
    rates = read(
        f"{HEADER.strip()},effective_until,max_input_tokens\n"
        "a,2026-01-01,1,1,1,2026-06-01,128000\nb,0001-12-31 (BC) 17:00:04-06:59:56,1,1,1,12/31/9999,9.22337E+18\n"
    )
    assert [(r.effective_from, r.effective_until, r.max_input_tokens) for r in rates] == [
        (day(1, 1), day(6, 1), 128_000),
        (FIRST_MOMENT, LAST_MOMENT, MOST_TOKENS),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "no header"), (HEADER, "no prices"), (b"%PDF-1.7", "a PDF"), (b"x" * 2**22, "limit")],
    ids=range(4),
)
def test_unusable_file_is_named(content, cause):
    with pytest.raises(UsageError, match=f"prices.csv.*{cause}"):
        read(content)


def test_a_workbook_reads_as_the_clean_file():
    book = openpyxl.Workbook()
    book.active.append(HEADER.strip().split(","))
    book.active.append(["alpha", date(2026, 1, 15), 1.25, 0.125, 10])
    book.active.append(["alpha", date(2026, 12, 13), 2.5, 0.3, 15])
    book.save("prices.csv")
    assert saved_rates() == read(CLEAN)


def test_a_sign_in_a_windows_code_page_is_not_taken_for_dollars():
    for content in (CLEAN.replace(",input,", ",Input (€/1M),"), CLEAN.replace("1.25", "1.25 €")):
        with pytest.raises(UsageError, match="US dollars"):
            read(content.encode("cp1252"))


@given(st.decimals("0.001", 9999, places=6), st.dates(date(1990, 1, 1), date(2099, 1, 1)))
def test_any_rate_and_day_survive_a_german_spreadsheet(rate, day):
    number = f"{rate:f}".replace(".", ",")
    (found,) = read(f"{HEADER.replace(',', ';')}m;{day:%d.%m.%Y};{number};0;{number}\n")
    assert (found.input, found.effective_from.date()) == (rate, day)
