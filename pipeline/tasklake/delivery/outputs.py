"""Reading and checking the `[[outputs]]` of the settings."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import msgspec

from tasklake.errors import TasklakeError, UsageError
from tasklake.render.destination import Destination, destination, refuse_harm, refuse_input
from tasklake.reports.catalog import REPORTS, Report, find_report
from tasklake.reports.options import Options, ReaderSettings, parse_options, report_options
from tasklake.reports.own_reports import refuse_ignored_filters
from tasklake.toml_file import MOVE_IT

MONTH = "{month}"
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
    report: Report
    options: Options
    # As it is declared, with any {month} and {label:KEY}.
    path: str
    format: str | None

    @property
    def label_key(self) -> str | None:
        """The label for each of whose values it writes a file."""
        return found[1] if (found := LABEL.search(self.path)) else None

    @property
    def target(self) -> Destination:
        month = self.options.month
        return destination(self.format, self.path.replace(MONTH, f"{month:%Y-%m}") if month else self.path)


def declared_outputs(
    tables: Sequence[dict[str, Any]], lake: str, reading: ReaderSettings, dashboard: str | None = None, **flags: Any
) -> list[Output]:
    """Looks at neither the lake nor the network."""
    outputs = []
    for number, table in enumerate(tables, 1):
        try:
            outputs.append(_output(table, lake, reading, flags))
        except UsageError as error:
            raise UsageError(f"[[outputs]] number {number} is wrong: {error}") from None
    places = [output.target.output for output in outputs]
    for place in [*places, *([Path(dashboard)] if dashboard else [])]:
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
    report = find_report(given.pop("report"), reading.sql_dir)
    path, format = given.pop("path"), given.pop("format", None)
    flags = shared | given
    options = _options(report, reading, flags)
    if found := LABEL.search(path):  # A report that would ignore the filter would give every value all the rows.
        _options(report, reading, flags | {"label": f"{found[1]}="})
    _check_placeholders(path, options)
    output = Output(report, options, path, format and format.lower())
    check_place(output, lake)
    _check_label(output)
    return output


def _options(report: Report, reading: ReaderSettings, flags: dict[str, Any]) -> Options:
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
    if isinstance(place := output.target.output, str) and "{" in place.split("/")[2]:
        raise UsageError(f"Its bucket's name has {{label:{key}}}. Move that into the name of a folder or file.")
    if output.report.name == "reconcile":
        raise UsageError(f"Google's bill has no labels of tasks. Take {{label:{key}}} out of the path.")


def check_place(output: Output, lake: str) -> None:
    place = output.target.output
    assert place is not None
    # A folder that stands in the way is a failure of that one output, and so must not stop an export.
    if not (isinstance(place, Path) and place.is_dir()):
        refuse_harm(place, lake if "://" in lake else str(Path(lake).expanduser().resolve()))
