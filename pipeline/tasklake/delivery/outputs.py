"""Reading and checking the `[[outputs]]` of the settings."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import msgspec

from tasklake.errors import TasklakeError, UsageError
from tasklake.render.destination import (
    FORMATS_BY_ENDING,
    Destination,
    Place,
    destination,
    parse_place,
    refuse_harm,
    refuse_input,
)
from tasklake.reports.catalog import REPORTS, Report, find_report
from tasklake.reports.options import Options, ReaderSettings, parse_options, report_options
from tasklake.reports.own_reports import refuse_ignored_filters
from tasklake.toml_file import MOVE_IT

MONTH, DASHBOARD = "{month}", "dashboard"
LABEL = re.compile(r"\{ *label *: *([^{}=\s][^{}=]*?) *}", re.IGNORECASE)
_SEVERAL = str | list[str]
# As flags of `tasklake outputs`, these hold for each output that lacks them.
_SHARED: dict[str, Any] = {
    "tz": str,
    "prices": str,
    "default_model": _SEVERAL | dict[str, str],
    "output_share": float,
    "discount": str | float | list[str | float],
    "regional_premium": bool,
}
_KEYS: dict[str, Any] = {
    **dict.fromkeys(("report", "path", "format", "since", "until", "month", "grain", "agent"), str),
    "root": str | int,
    "label": _SEVERAL | dict[str, str],
    "by": _SEVERAL,
    "limit": int,
    "param": _SEVERAL | dict[str, Any],
    **_SHARED,
}


@dataclass(frozen=True)
class Output:
    # None for the dashboard.
    report: Report | None
    options: Options
    # As it is declared, with any {month} and {label:KEY}.
    path: str
    format: str | None

    @property
    def name(self) -> str:
        return self.report.name if self.report else DASHBOARD

    @property
    def label_key(self) -> str | None:
        """The label for each of whose values it writes a file."""
        return found[1] if (found := LABEL.search(self.path)) else None

    @property
    def target(self) -> Destination:
        month = self.options.month
        path = self.path.replace(MONTH, f"{month:%Y-%m}") if month else self.path
        return destination(self.format, path) if self.report else Destination("html", parse_place(path))

    @property
    def place(self) -> Place:
        place = self.target.output
        assert place is not None
        return place

    @property
    def month_in_path(self) -> str:
        return f"{self.options.month:%Y-%m}" if MONTH in self.path else ""

    @property
    def is_workbook(self) -> bool:
        """Whether it is a month's statement for finance, and not only its rows."""
        return bool(self.name == "statement" and self.options.month and self.target.format == "xlsx")

    def in_month(self, month: date | None) -> "Output":
        return self if not month or month == self.options.month else replace(self, options=self.options.in_month(month))

    def chooses(self, value: str) -> bool:
        """Where the output's own filter names values of its label, only those get a file."""
        named = [label for label in self.options.labels if label.startswith(f"{self.label_key}=")]
        return not (self.label_key and named) or f"{self.label_key}={value}" in named

    def for_value(self, value: str, name: str) -> "Output":
        """One team's file, under the name that stands for the value."""
        if not (key := self.label_key):
            return self
        options = self.options.for_team(key, value)
        return replace(self, options=options, path=name.join(LABEL.split(self.path)[::2]), format=self.target.format)


def declared_outputs(
    tables: Sequence[dict[str, Any]], lake: str, reading: ReaderSettings, dashboard: str | None = None, **flags: Any
) -> list[Output]:
    """Looks at neither the lake nor the network. The setting `dashboard` is short for one more output."""
    named = {f"[[outputs]] number {number}": table for number, table in enumerate(tables, 1)}
    if dashboard:
        named["The setting `dashboard`"] = {"report": DASHBOARD, "path": dashboard, "format": "html"}
    outputs = []
    for name, table in named.items():
        try:
            outputs.append(_output(table, lake, reading, flags))
        except UsageError as error:
            raise UsageError(f"{name} is wrong: {error}") from None
    places = [output.place for output in outputs]
    for place in places:
        refuse_input(place, reading, *(output.options for output in outputs))
    for place, count in Counter(each.resolve() if isinstance(each, Path) else each for each in places).items():
        if count > 1:
            raise UsageError(f"{count} [[outputs]] have the path {place}. Give each its own.")
    return outputs


def _output(table: dict[str, Any], lake: str, reading: ReaderSettings, shared: dict[str, Any]) -> Output:
    given = dict(_entry(key, value) for key, value in table.items())
    for key, example in (("report", "cost"), ("path", "out/cost.csv")):
        if given.get(key, "").strip() in ("", "-"):
            raise UsageError(f'It has no {key}. Add a line such as {key} = "{example}".')
    name, path, format = given.pop("report"), given.pop("path"), given.pop("format", "").lower() or None
    report = _report(name, format or FORMATS_BY_ENDING.get(Path(path).suffix.lower(), "html"), reading)
    flags = shared | given
    options = _options(report, reading, flags)
    if found := LABEL.search(path):  # A report that would ignore the filter would give every value all the rows.
        _options(report, reading, flags | {"label": f"{found[1]}="})
    _check_placeholders(path, options)
    output = Output(report, options, path, format)
    check_place(output, lake)
    _check_label(output)
    return output


def _report(name: str, format: str, reading: ReaderSettings) -> Report | None:
    """In any other format than the page's, `dashboard` can only be a file of sql_dir."""
    if name.strip().lower() != DASHBOARD:
        return find_report(name, reading.sql_dir)
    if format == "html":
        return None
    with suppress(UsageError):
        return find_report(name, reading.sql_dir)
    raise UsageError("The dashboard is a page. End its path in .html.")


def _options(report: Report | None, reading: ReaderSettings, flags: dict[str, Any]) -> Options:
    if not report:
        for key in flags.keys() - (_KEYS.keys() - {"limit", "param"}):
            raise UsageError(f"The dashboard takes no {key}. Leave it out.")
        return parse_options(reading, **flags)
    try:
        _ = report.reach
    except TasklakeError:  # A broken file of sql_dir fails when its output is written, and stops nothing before.
        return parse_options(reading, **flags)
    options = report_options(report, reading, **flags)
    refuse_ignored_filters(report, options)
    return options


def _entry(key: str, value: Any) -> tuple[str, Any]:
    """The key as Python spells it, and its value, checked."""
    flags = {name: str | float if flag.flag else bool for each in REPORTS.values() for name, flag in each.flags.items()}
    name, types = key.lower().replace("-", "_"), flags | _KEYS
    if name not in types:
        near = ["path"] if name in ("output", "file") else difflib.get_close_matches(name, types, n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"The keys are {', '.join(_KEYS | flags)}."
        raise UsageError(f"{key!r} is not a key. {hint} {MOVE_IT}")
    value = value.isoformat() if isinstance(value, date) else value
    try:
        msgspec.convert(value, types[name])
    except msgspec.ValidationError as error:
        raise UsageError(f"{key!r} has the wrong kind of value. {error}.") from None
    return name, value


def _check_placeholders(path: str, options: Options) -> None:
    for placeholder in re.findall(r"\{[^{}/]*}", LABEL.sub("", path)):
        if placeholder != MONTH:
            raise UsageError(
                f"Its path has {placeholder}, but only {MONTH} and {{label:KEY}} are filled in. Correct the path."
            )
        if not options.month:
            raise UsageError(f'Its path has {MONTH}, but it has no month. Add a line such as month = "last".')


def _check_label(output: Output) -> None:
    if not (key := output.label_key):
        return
    if len(set(LABEL.findall(output.path))) > 1:
        raise UsageError("Its path has two labels. Keep one, and choose by the other with a filter.")
    if isinstance(place := output.place, str) and "{" in place.split("/")[2]:
        raise UsageError(f"Its bucket's name has {{label:{key}}}. Move that into the name of a folder or file.")
    if output.name == "reconcile":
        raise UsageError(f"Google's bill has no labels of tasks. Take {{label:{key}}} out of the path.")


def check_place(output: Output, lake: str) -> None:
    place = output.place
    # A folder that stands in the way is a failure of that one output, and so must not stop an export.
    if not (isinstance(place, Path) and place.is_dir()):
        refuse_harm(place, lake if "://" in lake else str(Path(lake).expanduser().resolve()))
