"""The price list: the user's file and the built-in rates, under the user's terms. The SQL decides which apply."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, tzinfo
from decimal import Decimal

from msgspec.structs import replace

from tasklake.pricing.discounts import Discount
from tasklake.pricing.rates import Rate

# The tiers of a model's own rates for all locations, by the moment at which they start.
Schedule = dict[datetime, list[Rate]]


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
