"""A report's filters and pricing flags, checked."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from tasklake.dates import Moment, month_range, month_word, parse_moment, parse_zone
from tasklake.errors import UsageError
from tasklake.graph.own import OwnFile
from tasklake.reports.catalog import REPORTS, Report
from tasklake.reports.queries import Params, parse_params
from tasklake.terms.stated import Origin, TermSettings, named_terms
from tasklake.toml_file import typed

GRAINS = ("hour", "day", "week", "month")
DIMENSIONS = ("task", "root", "title", "job", "depth", "agent", "model", "project", "location", "status", "period")
Several = str | Iterable[str] | Mapping[str, str] | None
Discounts = str | float | Decimal | Iterable[str | float | Decimal] | None


class ReaderSettings(NamedTuple):
    """What a reader takes from its own settings."""

    # They count only until the lake has terms. Where they differ from those, a note says so.
    terms: TermSettings = TermSettings()
    origin: Origin = Origin()
    sql_dir: str | None = None
    max_age_seconds: float | None = None
    billing_account: str | None = None
    # Files that no result may replace, by what they are.
    own_files: Mapping[str, str | None] = {}


@dataclass(frozen=True, kw_only=True)
class Options:
    zone: ZoneInfo
    since: datetime | None
    until: datetime | None
    # The first day of --month, where that set the dates.
    month: date | None
    grain: str
    root: str | None
    agent: str | None
    labels: tuple[str, ...]
    by: tuple[str, ...]
    limit: int | None
    # The pricing flags alone, which make a what-if where they differ from the lake's terms.
    what_if: TermSettings
    # The flags that only some reports have, as far as they were given.
    own: dict[str, Any]
    # The values for the $names of a user's own file.
    params: dict[str, Any]
    reading: ReaderSettings
    # --since, --until and --month as they were given, unless --tz was too. The lake's zone then cuts them.
    floating_dates: tuple[Moment | None, Moment | None, str | None] | None
    # --month as it was given, in lower case.
    month_word: str | None = None
    # For one team's file, its label. The file then holds nothing of any other.
    team_label: str | None = None

    def in_lake_zone(self, zone: ZoneInfo) -> "Options":
        return self if self.floating_dates is None else replace(self, **_dates(*self.floating_dates, zone))

    def for_team(self, key: str, value: str) -> "Options":
        """For one team's file. Its label takes the place of any others with that key."""
        label, others = f"{key}={value}", (each for each in self.labels if not each.startswith(f"{key}="))
        return replace(self, labels=(*others, label), team_label=label)

    def in_month(self, month: date) -> "Options":
        name = f"{month:%Y-%m}"
        return replace(
            self, **_dates(None, None, name, self.zone), floating_dates=self.floating_dates and (None, None, name)
        )

    @property
    def is_for_last_month(self) -> bool:
        return self.month_word == "last"

    @property
    def follows_calendar(self) -> bool:
        return self.month_word in ("this", "last")

    @property
    def is_filtered(self) -> bool:
        """Whether --root, --agent or --label chooses among the tasks."""
        return bool(self.root or self.agent or self.labels)

    def parameters(self) -> dict[str, Any]:
        """The values of the SQL's $parameters. The reader looks up $root."""
        same = ("since", "until", "month", "grain", "agent", "by", "team_label")
        return (
            {name: getattr(self, name) for name in same}
            | self.own
            | {"tz": self.zone.key, "labels": self.labels or None, "max_age_seconds": self.reading.max_age_seconds}
            | {"billing_account": (self.reading.billing_account or "").strip() or None}
        )

    def describe(self, *, with_dates: bool = True) -> str:
        """The filters in words, for a page or a sheet that travels without its command."""
        facts = [self.describe_dates()] if with_dates else []
        facts += [f"{word} {name}" for word, name in (("below", self.root), ("agent", self.agent)) if name]
        params = [f"${name} = {value}" for name, value in self.params.items()]
        return ", ".join([*facts, *self.labels, *params, f"times in {self.zone.key}"])

    def describe_dates(self) -> str:
        """Whole days are named by the first and the last that count."""
        start, end = (moment and moment.astimezone(self.zone) for moment in (self.since, self.until))
        words = [f"from {start:%Y-%m-%d %H:%M}".removesuffix(" 00:00")] if start else []
        if end and end.time() == time() and end.year > 1:
            words.append(f"through {end.date() - timedelta(days=1)} (before {end.date()})")
        elif end:
            words.append(f"before {end:%Y-%m-%d %H:%M}")
        return " ".join(words) or "all time"


def parse_options(
    reading: ReaderSettings = ReaderSettings(),  # noqa: B008 (it can't change)
    /,
    *,
    since: Moment | None = None,
    until: Moment | None = None,
    month: str | None = None,
    tz: str | ZoneInfo | None = None,
    grain: str | None = None,
    root: str | int | None = None,
    agent: str | None = None,
    label: Several = None,
    by: Several = None,
    limit: int | None = None,
    prices: str | os.PathLike[str] | None = None,
    default_model: Several = None,
    output_share: float | Decimal | None = None,
    discount: Discounts = None,
    regional_premium: bool | None = None,
    param: Params = None,
    **own: Any,
) -> Options:
    """With no `tz`, the dates are in UTC until a reader gives them its lake's zone."""
    what_if = TermSettings(
        prices=os.fspath(prices) if prices else None,
        default_model=_as_tuple(default_model),
        output_share=None if output_share is None else float(output_share),
        discount=_discounts(discount),
        regional_premium=typed("regional_premium", regional_premium, bool | None, "--regional-premium"),
    )
    named_terms(what_if, with_prices=False)
    if limit is not None and not 0 <= limit < 2**62:
        raise UsageError(f"--limit is {limit}. Give a number of rows, 0 or more.")
    return Options(
        **_dates(since, until, month, parse_zone("UTC" if tz is None else str(tz))),
        floating_dates=(since, until, month) if tz is None else None,
        month_word=month and month_word(month),
        grain=_grain(grain or "day"),
        root=None if root is None else str(root),
        agent=None if agent is None else _last_segment(agent),
        labels=tuple(_label(each) for each in _as_tuple(label)),
        by=_dimensions(_as_tuple(by)),
        limit=limit,
        what_if=what_if,
        own={name: _plain(value) for name, value in own.items() if value is not None},
        params=parse_params(param),
        reading=reading,
    )


def report_options(report: Report, reading: ReaderSettings, /, **flags: Any) -> Options:
    """Refuses options that the report does not take, and asks for those that it must have."""
    flags["tz"] = report.declared.zone or flags.get("tz")
    options = parse_options(reading, **flags)
    if options.by and not report.takes_by:
        takers = ", ".join(each.name for each in REPORTS.values() if each.takes_by)
        raise UsageError(f"{report.name} takes no --by. Use it with one of {takers}.")
    if options.params and not isinstance(report.model, OwnFile):
        raise UsageError(f"{report.name} takes no --param, which is for your own files in sql_dir. Leave it out.")
    for name in options.own.keys() - report.flags.keys():
        takers = " or ".join(each.name for each in REPORTS.values() if name in each.flags)
        raise UsageError(
            f"{report.name} takes no {flag_of(name)}. {f'Use it with {takers}.' if takers else 'Leave it out.'}"
        )
    for name, parameter in report.declared.parameters.items():
        value = options.parameters().get(name)
        if value is None and parameter.is_required:
            raise UsageError(f"{report.name} needs {flag_of(name)}. {parameter.meaning}")
        if value is not None and parameter.choices and value not in parameter.choices:
            raise UsageError(f"{flag_of(name)} is {value!r}. Use one of {', '.join(parameter.choices)}.")
    return options


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _plain(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_tuple(value: Several) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{key}={item}" for key, item in value.items())
    return (value,) if isinstance(value, str) else tuple(value or ())


def _last_segment(name: str) -> str:
    return name.strip().rstrip("/").rpartition("/")[2]


def _dates(since: Moment | None, until: Moment | None, month: str | None, zone: ZoneInfo) -> dict[str, Any]:
    if month is not None:
        if since or until:
            raise UsageError("--month sets both ends of the range. Leave out --since and --until.")
        since, until = month_range(month, datetime.now(zone).date())
    start = None if since is None else parse_moment(since, zone, "--since")
    end = None if until is None else parse_moment(until, zone, "--until")
    if start and end and start >= end:
        raise UsageError("--since is not before --until, and --until stops just before its date. Give a later --until.")
    first_day = start.astimezone(zone).date() if start and month is not None else None
    return {"zone": zone, "since": start, "until": end, "month": first_day}


def _grain(text: str) -> str:
    if text.lower() not in GRAINS:
        raise UsageError(f"{text!r} is not a grain. Use one of {', '.join(GRAINS)}.")
    return text.lower()


def _label(text: str) -> str:
    key, has_value, value = text.partition("=")
    if not key.strip() or not has_value:
        raise UsageError(
            f"{text!r} is not a label filter. Use KEY=VALUE, such as team=search, or team= for tasks without it."
        )
    return f"{key.strip()}={value.strip()}"


def _dimensions(texts: Iterable[str]) -> tuple[str, ...]:
    dimensions = tuple(dict.fromkeys(_dimension(each) for text in texts for each in text.split(",")))
    if len({each.lower() for each in dimensions}) < len(dimensions):
        raise UsageError("Two label keys in --by differ only in letter case, as column names can't. Keep one.")
    return dimensions


def _dimension(text: str) -> str:
    kind, has_key, key = (part.strip() for part in text.partition(":"))
    if kind.lower() == "label" and key:
        return f"label:{key}"
    if kind.lower() not in DIMENSIONS or has_key:
        raise UsageError(f"{text!r} is not a dimension. Use {', '.join(DIMENSIONS)} or label:KEY, such as label:team.")
    return kind.lower()


def _discounts(value: Discounts) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return "; ".join(map(str, value)) or None if isinstance(value, Iterable) else str(value)
