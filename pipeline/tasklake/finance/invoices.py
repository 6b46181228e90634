"""The amount of `close --invoice`, as people type it."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from tasklake.errors import UsageError
from tasklake.pricing.cells import CURRENCY, AmbiguousError, bare_number, number_in
from tasklake.pricing.currencies import DECIMALS, money

# Signs that name one currency. A dollar is a US dollar everywhere in tasklake, unless a code says otherwise.
SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "円": "JPY", "US$": "USD", "R$": "BRL"}
# A spreadsheet keeps no more of a number. Two are always set aside for decimals, which leaves room for corrections.
MOST_DIGITS = 15
EXAMPLE = 'Write the amount with its currency, as in --invoice "1234.56 EUR".'


class Invoice(NamedTuple):
    amount: Decimal
    currency: str

    def __str__(self) -> str:
        return money(self.amount, self.currency)

    def as_columns(self) -> dict[str, object]:
        decimals = DECIMALS[self.currency]
        return {"invoice_amount": self.amount, "invoice_currency": self.currency, "invoice_decimals": decimals}


def parse_invoice(text: str) -> Invoice:
    spelt = re.sub(r"(?i)\b(euros?|yen)\b", lambda word: "JPY" if word[0].lower() == "yen" else "EUR", text)
    spelt = re.sub(r"(?<![A-Za-z])[A-Za-z]{3}(?![A-Za-z])", lambda code: code[0].upper(), spelt)
    try:
        currency = _currency_in(spelt)
        return Invoice(_amount_in(spelt, currency), currency)
    except ValueError as error:
        raise UsageError(f"The invoice {text!r} {error}. {EXAMPLE}") from None


def _currency_in(text: str) -> str:
    marks = CURRENCY.findall(text)
    codes = {SIGNS.get(mark, mark) for mark in marks if mark in SIGNS or re.fullmatch("[A-Z]{3}", mark)}
    if not marks:
        raise ValueError("names no currency, or the shell took its $ for a variable")
    if not codes and marks != ["$"]:
        raise ValueError(f"needs a currency's code, since {marks[0]} could stand for several")
    if len(codes) > 1:
        raise ValueError("names two currencies")
    if (code := min(codes, default="USD")) not in DECIMALS:
        raise ValueError(f"has {code}, which is no currency's code")
    return code


def _amount_in(text: str, currency: str) -> Decimal:
    # The shell leaves ",234.56" of "$1,234.56", and "12 34" may be two amounts or have lost its point.
    if not re.fullmatch(r"-?\d[\d.,]*", bare_number(text)) or re.search(r"\d[\s'\u2019]+(?!\d{3}(?!\d))\d", text):
        raise ValueError("is not a number")
    amount = _number_in(text, DECIMALS[currency])
    if amount < 0:
        raise ValueError("is below zero, and a credit can't be told from a ledger's way to write a debt")
    if amount >= (limit := 10 ** (MOST_DIGITS - max(DECIMALS[currency], 2))):
        raise ValueError(f"is past the limit of {limit - 1:,}")
    if round(amount, DECIMALS[currency]) != amount:
        raise ValueError(f"has more than the {DECIMALS[currency]} decimals of {currency}")
    return round(amount, DECIMALS[currency])


def _number_in(text: str, decimals: int) -> Decimal:
    """1,234 yen have no decimals, and 1.234 dinars have three. With cents, either mark may be a slip."""
    if decimals == 0 or (decimals == 3 and "." in text):
        with suppress(AmbiguousError):
            return number_in(text)
        return (max if decimals == 0 else min)(number_in(text, mark) for mark in ".,")
    return number_in(text)
