"""Discounts, and the list of prices that follows from them and from the rates."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from decimal import Decimal

from msgspec.structs import replace

from tasklake.errors import UsageError
from tasklake.pricing.price_cells import share_in, start_in
from tasklake.pricing.rates import FIRST_MOMENT, Rate

# A comma may also mark decimals, or follow a day, so only one that comes before another share ends a discount.
BETWEEN = re.compile(r"(?i)[;\n]|(?:(?<=%)|(?<=\d{4})|(?<=-\d\d)|(?=, ))(?:, ?|,? then )(?=[\d.,]+ ?(?:%|from\b))")
# The tiers of a model's own rates for all locations, by the moment at which they start.
Schedule = dict[datetime, list[Rate]]


@dataclass(frozen=True)
class Discount:
    """Shares, each with the date from which it holds until the next. The first may have "" for no date."""

    steps: tuple[tuple[str, Decimal], ...] = ()

    def __bool__(self) -> bool:
        return any(share for _, share in self.steps)

    def __str__(self) -> str:
        return ", then ".join(self.texts)

    @property
    def texts(self) -> list[str]:
        """Each step, as it is typed."""
        return [f"{(share * 100).normalize():f}% from {day}".removesuffix(" from ") for day, share in self.steps]

    @property
    def is_dated(self) -> bool:
        return any(day for day, _ in self.steps)

    def shares(self, zone: tzinfo) -> dict[datetime, Decimal]:
        """The share from each moment on, where a date starts at midnight in this zone."""
        starts = {start_in(day, "the date", zone) if day else FIRST_MOMENT: share for day, share in self.steps}
        return {FIRST_MOMENT: Decimal(0)} | starts


def parse_discount(texts: str) -> Discount:
    """Reads 15%, 0.15, "20% from 2026-11-01", or several of those."""
    whole = re.sub(r"""["'\[\]]""", "", texts)  # A variable may hold a list as TOML writes it.
    steps: dict[datetime, tuple[str, Decimal]] = {}
    for text in filter(None, map(str.strip, BETWEEN.split(whole))):
        start, step = _step(text)
        if steps.setdefault(start, step) != step:
            raise UsageError(
                f"--discount has two shares {f'from {step[0]}' if step[0] else 'with no date'}. "
                'Keep one, or give each its own date, as in "20% from 2026-11-01".'
            )
    return Discount(tuple(steps[start] for start in sorted(steps)))


def _step(text: str) -> tuple[datetime, tuple[str, Decimal]]:
    amount, *dates = re.split(r"(?i)\s+from\b\s*", text, maxsplit=1)
    if (share := _share(amount)) is None:
        raise UsageError(
            f"--discount is {text}. Give a percentage with its sign and at most 2 decimals, such as 15% or "
            '"20% from 2026-11-01".'
        )
    try:
        start = start_in(dates[0], "the date", UTC) if dates else FIRST_MOMENT
    except ValueError as error:
        raise UsageError(f"In --discount, {error}.") from None
    # A time keeps its zone.
    return start, ("" if not dates else dates[0] if ":" in dates[0] else str(start.date()), share)


def _share(text: str) -> Decimal | None:
    """15% and 0.15 are the same. A bare 15 is refused, since a bare 0.5 or 1 could then mean two things."""
    try:
        share = share_in(text, "the discount")
    except ValueError:
        return None
    return share if round(share, 4) == share and (share < 1 or text.endswith("%")) else None


def price_list(
    built_in: list[Rate], own: list[Rate], discount: Discount, zone: tzinfo, *, has_premium: bool
) -> list[Rate]:
    """The dates of the discount start at midnight in `zone`."""
    schedules: dict[str, Schedule] = defaultdict(lambda: defaultdict(list))
    for rate in own:
        if rate.location is None:
            schedules[rate.model][rate.effective_from].append(rate)
    rates, shares = built_in, discount.shares(zone)
    if discount:
        rates = [piece for rate in rates for piece in _discounted(rate, shares)]
    if own:
        rates = own + [piece for rate in rates for piece in _marked_where_replaced(rate, schedules[rate.model])]
    return rates if has_premium else [replace(rate, regional_premium=Decimal(0)) for rate in rates]


def _discounted(rate: Rate, shares: dict[datetime, Decimal]) -> Iterator[Rate]:
    for piece in rate.cut(shares):
        yield replace(piece, discount_share=shares[max(start for start in shares if start <= piece.effective_from)])


def _marked_where_replaced(rate: Rate, schedule: Schedule) -> Iterator[Rate]:
    """A replaced piece is no longer in force, but still gives the list cost and any rate for grounding."""
    starts, own = sorted(schedule), [each for tiers in schedule.values() for each in tiers]
    sizes = [size for each in own for size in (each.min_input_tokens, each.max_input_tokens + 1)]
    for piece in rate.cut([*starts, *(each.effective_until for each in own)], sizes):
        begun = bisect_right(starts, piece.effective_from)
        tiers = schedule[starts[begun - 1]] if begun else []
        yield replace(
            piece, is_replaced=any(each.covers(piece.effective_from, piece.min_input_tokens) for each in tiers)
        )
