"""Failures of an export that no run in the lake records. Each raises `export_failed` all the same."""

from collections.abc import Mapping

from tasklake.errors import TasklakeError
from tasklake.pricing.price_file import read_price_file

SETTINGS, PRICES, BUSY_LAKE, EXPORT, OUTPUTS = "the settings", "the price file", "the lake", "the export", "the outputs"
# What is wrong with each part that was tried, or None.
Faults = Mapping[str, str | None]


def price_fault(prices: str | None) -> str | None:
    try:
        if prices:
            read_price_file(prices)
    except TasklakeError as error:
        return str(error)
    return None
