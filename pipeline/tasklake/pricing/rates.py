"""What the SQL is told about prices."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from itertools import pairwise

import msgspec
from msgspec.structs import replace

MOST_TOKENS = 2**63 - 1
FIRST_MOMENT = datetime(1, 1, 1, tzinfo=UTC)
LAST_MOMENT = datetime(9999, 12, 31, tzinfo=UTC)
# Marks a date that names no zone, while it is read and checked. It will start at midnight in the lake's.
LOCAL = timezone(timedelta(0), "local")


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    """In UTC. A time that has no zone is taken to be in this one."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


class Rate(msgspec.Struct, frozen=True, kw_only=True):
    """US dollars per million tokens, from one moment to just before another, for prompts within a range of sizes."""

    model: str
    effective_from: datetime = FIRST_MOMENT
    effective_until: datetime = LAST_MOMENT
    min_input_tokens: int = 0
    max_input_tokens: int = MOST_TOKENS
    input: Decimal
    cached_input: Decimal
    output: Decimal
    source: str
    location: str | None = None
    regional_premium: Decimal = Decimal(0)
    discount_share: Decimal = Decimal(0)
    audio_input: Decimal | None = None
    cached_audio_input: Decimal | None = None
    media_output: Decimal | None = None
    search_per_1k_prompts: Decimal | None = None
    search_per_1k_queries: Decimal | None = None
    maps_per_1k_prompts: Decimal | None = None
    maps_per_1k_queries: Decimal | None = None
    other_sources: str | None = None
    retrieval_per_1k_prompts: Decimal | None = None
    is_built_in: bool = False
    is_replaced: bool = False

    def covers(self, moment: datetime, size: int) -> bool:
        is_in_tier = self.min_input_tokens <= size <= self.max_input_tokens
        return is_in_tier and self.effective_from <= moment < self.effective_until

    def cut(self, moments: Iterable[datetime], sizes: Iterable[int] = ()) -> Iterator["Rate"]:
        """The same rate in pieces, with a new one from each of these moments and sizes of prompt."""
        start, end = self.effective_from, self.effective_until
        least, beyond = self.min_input_tokens, self.max_input_tokens + 1
        tiers = list(pairwise([least, *sorted({each for each in sizes if least < each < beyond}), beyond]))
        for since, until in pairwise([start, *sorted({each for each in moments if start < each < end}), end]):
            for low, high in tiers:
                yield replace(
                    self, effective_from=since, effective_until=until, min_input_tokens=low, max_input_tokens=high - 1
                )


class Alias(msgspec.Struct, frozen=True):
    """Another id of a model. Unless it takes dates, it does not stand for itself with a date after it."""

    id: str
    model: str
    takes_dates: bool = True
