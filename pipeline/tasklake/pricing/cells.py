"""Numbers, amounts and dates as people type them and as spreadsheets save them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from tasklake.errors import UsageError
from tasklake.text import UNKNOWN, dollars

# A sign, a code or a short name. U+FFFD stands for a sign that was saved in a Windows code page.
CURRENCY = re.compile(
    r"(?<![A-Za-z])[A-Z]{1,2}\$|[$¢£¤¥֏؋৳฿៛\u20a0-\u20c0\uff04\uffe0-\uffe6円元\ufffd]|(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])"
    r"|(?<![A-Za-z])(?:[Kk]r|Rs|Fr|K[č\ufffd]|z[ł\ufffd]|Ft|lei|Rp|RM|TL|S/|R|лв|грн)\.?(?![A-Za-z])"
)
_WITH_POINT = re.compile(r"[-+]?(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][-+]?\d{1,3})?", re.ASCII)
_SWAPPED_MARKS = str.maketrans(",.", ".,")
_TIME = re.compile(r"(?i)[T ,]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([AP]M)? ?(Z|UTC|[-+][\d:]+)?$")
_DAYS = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_MONTHS = ("%Y %m", "%m %Y", "%b %Y", "%B %Y", "%b %y")
_EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")
_CODES = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF",
    3: "BHD IQD JOD KWD LYD OMR TND",
    2: """
        AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF CNY COP CRC
        CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GTQ GYD HKD HNL HTG HUF IDR ILS INR IRR JMD
        KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO
        NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL
        THB TJS TMT TOP TRY TTD TWD TZS UAH USD UYU UZS VES WST XCD XCG YER ZAR ZMW ZWG
    """,
}
# The decimals of each currency of ISO 4217.
DECIMALS = {code: decimals for decimals, codes in _CODES.items() for code in codes.split()}
# Signs that name one currency. A dollar is a US dollar everywhere in tasklake, unless a code says otherwise.
SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "円": "JPY", "US$": "USD", "R$": "BRL"}
# A spreadsheet keeps no more of a number. Two are always set aside for decimals, which leaves room for corrections.
MOST_DIGITS = 15
EXAMPLE = 'Write the amount with its currency, as in --invoice "1234.56 EUR".'


class AmbiguousError(ValueError):
    """The text could mean two things."""


def number_in(text: str, mark: str | None = None) -> Decimal:
    """The number, without its currency. `mark` is the decimal mark, "." or ",". Without it the text must prove its own.

    The error's message goes on from the text, as in f"{text} {error}".
    """
    if mark == "." and _WITH_POINT.fullmatch(text):
        return Decimal(text.replace(",", ""))
    readings = _readings(text)
    found = {number for each, number in readings.items() if mark in (each, None)}
    if len(found) > 1:
        raise AmbiguousError("is ambiguous: its comma or point could mark either decimals or thousands")
    if not found:
        raise ValueError("is not a number as the others are written" if readings else "is not a number")
    return found.pop()


def decimal_mark_of(text: str) -> str | None:
    """The decimal mark that the text proves. None where it has none, or could have either, as 1,234 could."""
    marks = _readings(text) if "." in text or "," in text else {}
    return next(iter(marks)) if len(marks) == 1 else None


def bare_number(text: str) -> str:
    """Without currencies, spaces and apostrophes, and with a minus in front in place of brackets."""
    bare = re.sub(r"[\s'\u2019]", "", CURRENCY.sub("", text)).replace("\N{MINUS SIGN}", "-")
    return re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", bare)


def _readings(text: str) -> dict[str, Decimal]:
    bare = bare_number(text)
    forms = {".": bare, ",": bare.translate(_SWAPPED_MARKS)}
    return {mark: Decimal(form.replace(",", "")) for mark, form in forms.items() if _WITH_POINT.fullmatch(form)}


def moments_in(text: str) -> tuple[datetime | None, datetime | None]:
    """What the text means if the month comes first, and if the day does. Only 01/11/2026 and its like differ.

    A date is its midnight, and a month its first day. A moment has a zone only if the text gives one.
    """
    text = text.strip()
    time = _TIME.search(text)
    day = text[: time.start()] if time else text
    readings = [_day_in(day, order) for order in ("%d %m" if "." in day else "%m %d", "%d %m")]
    with suppress(ValueError):
        month_first, day_first = (each and (_at(each, time) if time else each) for each in readings)
        return month_first, day_first
    return None, None


def _day_in(text: str, order: str) -> datetime | None:
    if match := re.fullmatch(r"(\d{4})-?(\d\d)-?(\d\d)|(20\d\W?\d{3})(?:[.,]0+)?", text, re.ASCII):
        digits = re.sub(r"\D", "", match[4] or text)
        with suppress(ValueError):
            return datetime.fromisoformat(digits if len(digits) == 8 else f"{digits}01")
    with suppress(ValueError):
        # Excel counts days from 1899, and BigQuery's API seconds from 1970.
        if 36526 <= (number := float(text.replace(",", "."))) <= 73050:
            return _EXCEL_EPOCH + timedelta(seconds=round(number * 86400))
        if 1e9 <= number <= 4e9:
            return datetime.fromtimestamp(number, UTC)
    words = " ".join(re.split(r"[-/.,\s]+", text)).strip()
    for form in (*_DAYS, f"{order} %Y", f"{order} %y", *_MONTHS):
        with suppress(ValueError):
            return datetime.strptime(words, form)  # noqa: DTZ007
    return None


def _at(day: datetime, time: re.Match[str]) -> datetime:
    hour, minute, second, half, zone = time.groups()
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    offset = "Z" if zone and zone.isalpha() else zone or ""
    return datetime.fromisoformat(f"{day.date()} {hours:02}:{minute}:{second or '00'}{offset}")


def money(amount: Decimal | None, currency: str) -> str:
    """'$1,234.50', '1,234.50 EUR', '1,234 JPY'."""
    if currency == "USD":
        return dollars(amount)
    return UNKNOWN if amount is None else f"{amount:,.{DECIMALS[currency]}f} {currency}"


class Invoice(NamedTuple):
    amount: Decimal
    currency: str

    def __str__(self) -> str:
        return money(self.amount, self.currency)

    def as_columns(self) -> dict[str, object]:
        decimals = DECIMALS[self.currency]
        return {"invoice_amount": self.amount, "invoice_currency": self.currency, "invoice_decimals": decimals}


def rounded(amount: Decimal, currency: str) -> Invoice:
    return Invoice(amount.quantize(Decimal(10) ** -DECIMALS[currency], ROUND_HALF_UP), currency)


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
