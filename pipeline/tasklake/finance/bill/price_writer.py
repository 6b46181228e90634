"""`--write-prices`: the bill's rates as a price file."""

import csv
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, tzinfo
from decimal import Decimal
from pathlib import Path

from msgspec.structs import asdict, replace

from tasklake.dates import month_after, parse_zone
from tasklake.errors import UsageError
from tasklake.finance.bill.values import BILLING_ZONE
from tasklake.graph.runner import Row
from tasklake.pricing.rates import FIRST_MOMENT, LAST_MOMENT, MOST_TOKENS, Rate
from tasklake.render.destination import written
from tasklake.reports.notes.note import Note
from tasklake.reports.notes.templates import UNKNOWN
from tasklake.reports.reader import Reader
from tasklake.terms.resolved import rates_of
from tasklake.text import counted, some_of

BILLED = ("input", "cached_input", "output", "min_input_tokens")
GAPS = {
    "lacks_introductory_credit": ("Not written, as the bill lacks their introductory credit", UNKNOWN),
    "lacks_long_tier": ("The bill has no long prompts, so the file lacks the higher rate for them", UNKNOWN),
    "is_filled_in": ("The bill lacks a kind of token, whose rate is kept from the price list", 0),
    "offer_ends_at": ("An introductory rate ends with its offer, after which the built-in rate holds", 0),
}


def write_prices(reader: Reader) -> list[Note]:
    """Returns notes on what the file holds."""
    month = reader.options.month
    if not (name := reader.options.own.get("write_prices")) or not month:
        return []
    path, rates = Path(name).expanduser(), reader.records("bill_rates")
    saved = [rate for rate in rates if rate["is_whole"] and not rate["lacks_introductory_credit"]]
    if not saved:
        raise UsageError(
            f"The bill gives no model's rates, so {path} was not written. "
            "It needs Usage amount for standard SKUs, and the credits of any introductory price."
        )
    rows = [*(_billed_row(rate, month) for rate in saved), *_kept_rows(reader, saved, month)]
    columns = list(dict.fromkeys(name for row in rows for name, cell in row.items() if cell is not None))
    with written(path, reader.database.storage) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        cells = ([_cell(row.get(column)) for column in columns] for row in rows)
        csv.writer(file, lineterminator="\n").writerows([columns, *cells])
    models = counted(len({rate["model"] for rate in saved}), "model")
    return [
        Note(
            f"Wrote the rates of {models} from {month} to {path}.",
            UNKNOWN,
            "Try them with --prices, and keep them with the setting `prices`.",
        ),
        *_gaps(rates),
    ]


def _billed_row(rate: Row, month: date) -> Row:
    return {"model": rate["model"], "effective_from": _start_of(month), **{name: rate[name] for name in BILLED}} | {
        "source": f"the bill for {month:%Y-%m}",
        "regional_premium": rate["regional_premium"] or None,
        "effective_until": rate["offer_ends_at"] and _on_googles_clock(rate["offer_ends_at"]),
    }


def _start_of(day: date) -> datetime:
    """A bill's month begins in Pacific time, whatever the lake's zone."""
    return datetime.combine(day, time.min, BILLING_ZONE)


def _on_googles_clock(midnight: datetime) -> datetime:
    """The bill shows an offer for the whole of its last day, which ends in Pacific time."""
    return _start_of(midnight.astimezone(UTC).date())


def _kept_rows(reader: Reader, saved: list[Row], month: date) -> Iterator[Row]:
    """The price file in use, but for the bill's models in its month; and those models' discounted rates before it."""
    zone, start, end = parse_zone(reader.snapshot.zone), _start_of(month), _start_of(month_after(month))
    billed = {rate[name] for rate in saved for name in ("model", "listed_as")}
    for rate in sorted(rates_of(reader.snapshot.terms), key=lambda rate: rate.model):
        is_wanted = not rate.is_built_in or (rate.model in billed and rate.discount_share and not rate.is_replaced)
        if not is_wanted:
            continue
        # A later rate may start at the lake's midnight, some hours before the bill's month ends.
        is_later = rate.effective_from >= end or rate.effective_from.astimezone(zone).date() >= end.date()
        if rate.model not in billed:
            yield _kept_row(rate, zone)
        elif is_later and not rate.is_built_in and rate.effective_until > end:
            yield _kept_row(replace(rate, effective_from=max(rate.effective_from, end)), zone)
        elif rate.effective_from < start:
            yield _kept_row(replace(rate, effective_until=min(rate.effective_until, start)), zone)


def _kept_row(rate: Rate, zone: tzinfo) -> Row:
    row = {name: value for name, value in asdict(rate).items() if not name.startswith(("is_", "other_"))}
    return row | {
        "effective_from": _date_or_moment(rate.effective_from, zone),
        "effective_until": None if rate.effective_until == LAST_MOMENT else _date_or_moment(rate.effective_until, zone),
        "max_input_tokens": None if rate.max_input_tokens == MOST_TOKENS else rate.max_input_tokens,
        "regional_premium": rate.regional_premium or None,
        "discount_share": rate.discount_share or None,
    }


def _date_or_moment(moment: datetime, zone: tzinfo) -> date:
    local = moment if moment == FIRST_MOMENT else moment.astimezone(zone)
    return local.date() if local.time() == time.min else moment


def _cell(value: object) -> object:
    return f"{value.normalize():f}" if isinstance(value, Decimal) else value


def _gaps(rates: list[Row]) -> Iterator[Note]:
    if models := some_of(rate["model"] for rate in rates if not rate["is_whole"]):
        yield Note(f"Not written, as neither the bill nor the price list has all three rates: {models}.", UNKNOWN)
    for column, (case, share) in GAPS.items():
        if models := some_of(rate["model"] for rate in rates if rate["is_whole"] and rate[column]):
            yield Note(f"{case}: {models}.", share)
