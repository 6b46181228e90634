"""The rates of a price file. What could mean two things is refused, with its line."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, TextIO

from msgspec.structs import replace

from tasklake.errors import UsageError
from tasklake.pricing import price_cells
from tasklake.pricing.price_cells import check_currency, check_unit
from tasklake.pricing.rates import LAST_MOMENT, LOCAL, MOST_TOKENS, Rate, in_zone
from tasklake.pricing.sheets import find_header, open_text, rows_in

EVERYWHERE = ("", "*", "all", "any", "null")
MAX_TIERS = 20

# The rows of one model and location, by date and then by the size at which their tier starts.
Schedule = dict[datetime, dict[int, tuple[int, Rate]]]
TOKEN_RATES = ("input", "cached_input", "output")
MEDIA_RATES = ("audio_input", "cached_audio_input", "media_output")
GROUNDING_RATES = (
    *("search_per_1k_prompts", "search_per_1k_queries", "maps_per_1k_prompts", "maps_per_1k_queries"),
    "retrieval_per_1k_prompts",
)
SHARES = ("regional_premium", "discount_share")
LIMITS = ("effective_until", "min_input_tokens", "max_input_tokens", "location")
COLUMNS = ("model", "effective_from", *TOKEN_RATES)
KNOWN = (*COLUMNS, *MEDIA_RATES, *GROUNDING_RATES, *SHARES, *LIMITS, "currency", "unit")
SYNONYMS = {"region": "location", "cached": "cached_input", "cache_read": "cached_input", "min_tokens": LIMITS[1]}
MAX_BYTES = 2 * 2**20
CURRENCIES = (
    r"[€£¥₹\ufffd]|\b(eur|euros?|gbp|jpy|inr|chf|cad|aud|nzd|cny|brl|sek|kr|krw|sgd|mxn|cents?)\b|\b(?!us)[a-z]{1,2}\$"
)
# What may follow a rate's name in a header, as in "Input price ($/1M tokens)".
UNIT = re.compile(rf"([(\[/$]|\b(per|in|price|rate|cost|usd|us|tokens?|1 ?m|mtok)\b|{CURRENCIES}).*")


def read_price_file(name: str) -> list[Rate]:
    """Its rows, checked and in a fixed order. A date with no zone of its own is left without one."""
    path = Path(name).expanduser()
    rows = []
    for line, cells, separator in rows_of(path):
        try:
            rows.append((line, _rate(cells, separator)))
        except ValueError as error:
            raise UsageError(f"{path}, line {line}: {error}.") from None
    if not rows:
        raise UsageError(f"{path} has a header and no prices. Add a row for each model, or leave out `prices`.")
    _scheduled(rows, path)
    rates = {(rate.model, rate.location or "", rate.effective_from, rate.min_input_tokens): rate for _, rate in rows}
    return [_without_local(rates[key]) for key in sorted(rates)]


def own_rates(rows: list[Rate], file: str, zone: tzinfo = UTC) -> list[Rate]:
    """The rates that the rows of a price file give, each with its end. A date starts at midnight in `zone`."""
    dated = (
        replace(
            rate,
            source=file,
            effective_from=in_zone(rate.effective_from, zone),
            effective_until=in_zone(rate.effective_until, zone),
        )
        for rate in rows
    )
    return _scheduled(list(enumerate(dated, 2)), Path(file))


def _without_local(rate: Rate) -> Rate:
    start, end = (
        each.replace(tzinfo=None) if each.tzinfo is LOCAL else each.astimezone(UTC)
        for each in (rate.effective_from, rate.effective_until)
    )
    return replace(rate, effective_from=start, effective_until=end)


def _scheduled(rows: list[tuple[int, Rate]], path: Path) -> list[Rate]:
    schedules: dict[tuple[str, str | None], Schedule] = defaultdict(lambda: defaultdict(dict))
    for line, rate in rows:
        tiers = schedules[rate.model, rate.location][rate.effective_from]
        first_line, first = tiers.setdefault(rate.min_input_tokens, (line, rate))
        if first != rate:
            raise UsageError(
                f"{path}, line {line}: {rate.model} has two rates from {rate.effective_from.date()}, here and on line "
                f"{first_line}. Remove one."
            )
    return [rate for schedule in schedules.values() for rate in _with_ends(schedule, path)]


def _rate(cells: dict[str, str], separator: str) -> Rate:
    model = cells["model"].rstrip("/").rpartition("/")[2].lower()
    if not model:
        raise ValueError("the model is empty. Name it, or remove the row")
    price_cells.check_currency(cells.get("currency", ""))
    price_cells.check_unit(f"per {cells.get('unit', '')}", "the unit")
    values: dict[str, Any] = {**_amounts(cells, separator), **_days(cells), **_sizes(cells)}
    return Rate(model=model, source="", location=_location(cells), **values)


def _amounts(cells: dict[str, str], separator: str) -> dict[str, Decimal]:
    given = [*TOKEN_RATES, *(column for column in MEDIA_RATES + GROUNDING_RATES if cells.get(column))]
    rates = {column: price_cells.rate_in(cells[column], column, separator) for column in given}
    price_cells.check_per_million({column: rate for column, rate in rates.items() if column not in GROUNDING_RATES})
    shares = {column: price_cells.share_in(cells[column], column) for column in SHARES if cells.get(column)}
    return {column: round(rate, 8) for column, rate in (rates | shares).items()}


def _days(cells: dict[str, str]) -> dict[str, datetime]:
    start, until = price_cells.start_in(cells["effective_from"], "effective_from", LOCAL), cells.get("effective_until")
    end = price_cells.start_in(until, "effective_until", LOCAL) if until else LAST_MOMENT
    if end <= start:
        raise ValueError(
            f"effective_until ({end.date()}) is not after effective_from ({start.date()}). Correct it, or empty it"
        )
    return {"effective_from": start, "effective_until": end}


def _sizes(cells: dict[str, str]) -> dict[str, int]:
    least = price_cells.tokens_in(cells.get("min_input_tokens") or "0", "min_input_tokens")
    most = price_cells.tokens_in(cells.get("max_input_tokens") or str(MOST_TOKENS), "max_input_tokens")
    if most < least:
        raise ValueError(f"max_input_tokens ({most}) is below min_input_tokens ({least}). Correct it, or empty it")
    return {"min_input_tokens": least, "max_input_tokens": most}


def _location(cells: dict[str, str]) -> str | None:
    location = cells.get("location", "").lower()
    if location in EVERYWHERE:
        return None
    if not re.fullmatch(r"global|[a-z]{2}|[a-z]+(-[a-z]+)+\d+", location):
        raise ValueError(f"location ({location[:40]!r}) is not one such as global, us or us-east5. Give each its row")
    return location


def _with_ends(schedule: Schedule, path: Path) -> Iterator[Rate]:
    """A rate holds until the next date and up to the next tier. A new base rate ends all earlier tiers."""
    days, tiers = sorted(schedule), dict[int, tuple[int, Rate]]()
    for day, next_day in zip(days, [*days[1:], LAST_MOMENT], strict=True):
        tiers = schedule[day] if 0 in schedule[day] else tiers | schedule[day]
        _check_tiers(tiers, day, path)
        sizes = sorted(tiers)
        for size, next_size in zip(sizes, [*sizes[1:], MOST_TOKENS + 1], strict=True):
            _, rate = tiers[size]
            end, most = min(rate.effective_until, next_day), min(rate.max_input_tokens, next_size - 1)
            if day < end:
                yield replace(rate, effective_from=day, effective_until=end, max_input_tokens=most)


def _check_tiers(tiers: dict[int, tuple[int, Rate]], day: datetime, path: Path) -> None:
    line, rate = tiers[max(tiers)]
    if 0 not in tiers:
        raise UsageError(
            f"{path}, line {line}: {rate.model} has a tier from {day.date()}, but no rate for smaller prompts. "
            "Add a row with the same date and location, and 0 as min_input_tokens."
        )
    if len(tiers) > MAX_TIERS:
        raise UsageError(f"{path}, line {line}: {rate.model} is past the limit of {MAX_TIERS} tiers. Remove some.")


def rows_of(path: Path) -> Iterator[tuple[int, dict[str, str], str]]:
    """Each row below the header that is not empty, with its line and the file's separator."""
    with _opened(path) as text:
        found = find_header(text, _count_missing)
        if _count_missing(found.headings):
            raise UsageError(f"{path} has no header with the columns {','.join(COLUMNS)}. Add it above the prices.")
        line = len(found.rows_above)
        try:
            for row in chain([found.headings], rows_in(text, found.separator)):
                line += 1
                # Where tables stand below each other, each has its own header.
                if not _count_missing(row):
                    header = _checked_names(row)
                elif any(row):
                    yield line, _by_column(header, row), found.separator
        except csv.Error as error:
            raise UsageError(f"{path}, line {line}: {error}. Correct the file.") from None
        except ValueError as error:
            raise UsageError(f"{path}, line {line}: {error}.") from None


def _count_missing(row: list[str]) -> int:
    return len(set(COLUMNS) - set(_names(row))) if "model" in map(str.lower, row) else len(COLUMNS)


def _names(row: list[str]) -> list[str]:
    exact = [_snake(cell) for cell in row]
    return [name if (meant := _meant(name)) in exact else meant for name in exact]


def _checked_names(row: list[str]) -> list[str]:
    names = _names(row)
    if twice := [name for name in KNOWN if names.count(name) > 1]:
        raise csv.Error(f"the column {twice[0]} is there twice")
    for name, cell in zip(names, row, strict=True):
        if name in TOKEN_RATES + MEDIA_RATES:
            check_unit(cell.strip(), "the column")
            if currency := re.search(CURRENCIES, cell.replace("_", " "), re.IGNORECASE):
                check_currency(currency[0])
    return names


def _snake(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def _meant(name: str) -> str:
    """The column that a header names, without its unit. Any other header stays as it is, and is not read."""
    plain = _snake(re.sub(r"[(\[].*", "", name).replace("_", " "))
    if (plain := SYNONYMS.get(plain, plain)) in KNOWN:
        return plain
    bare = _snake(UNIT.sub("", name.replace("_", " ")))
    return bare if (bare := SYNONYMS.get(bare, bare)) in TOKEN_RATES + MEDIA_RATES else name


def _by_column(header: list[str], cells: list[str]) -> dict[str, str]:
    pairs = list(zip_longest(header, cells, fillvalue=""))
    if any(cell.isdecimal() and not name for name, cell in pairs) or any(cells[len(header) :]):
        raise csv.Error("the row has more cells than the header, as after a decimal comma without quotes")
    return dict(pairs)


def _opened(path: Path) -> TextIO:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is past the limit of {MAX_BYTES // 2**20} MB for a price file. Check the path.")
        return open_text(path)
    except OSError as error:
        raise UsageError(f"The price file {path} can't be read: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise UsageError(f"The price file {path} can't be read: {error}.") from None
