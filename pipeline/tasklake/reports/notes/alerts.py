"""The message of each alert, and the notes below a list of them. The SQL folder `alerts` gives the facts."""

import shlex
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal

import msgspec

from tasklake.api.names import how_to_exclude
from tasklake.graph.runner import Row
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, Note, notes_on, share_of
from tasklake.reports.notes.subjects import about_estimates
from tasklake.reports.options import flag_of
from tasklake.reports.reader import Reader
from tasklake.terms.stated import named_terms
from tasklake.text import counted, dollars

LONGEST_TITLE = 80
PUBLIC_COLUMNS = ("rule", "subject", "amount_usd", "message", "cost_basis")
_UNWATCHED = "its newer spend is unknown and raises no alert"
_DRY_RUN = ["export", "--dry-run"]


class Alert(msgspec.Struct, omit_defaults=True):
    """A row of `held_alerts`. Each rule fills in only some of the facts."""

    rule: str
    subject: str = ""
    amount_usd: Decimal | None = None
    cost_basis: str | None = None
    estimated_usd: Decimal | None = None
    unpriced_tokens: int | None = None
    backlog_usd: Decimal | None = None
    period: datetime | None = None
    day: date | None = None
    threshold: float | None = None
    ceiling: float | None = None
    forecast_usd: Decimal | None = None
    forecast_method: str | None = None
    label: str | None = None
    agent: str | None = None
    project: str | None = None
    model: str | None = None
    title: str | None = None
    top_key: str | None = None
    top_title: str | None = None
    top_usd: Decimal | None = None
    limit_usd: Decimal | None = None
    dearest_until: datetime | None = None
    previous_export_at: datetime | None = None
    median_usd: float | None = None
    known_day_count: int | None = None
    status: str | None = None
    used_tokens: int | None = None
    used_tool_calls: int | None = None
    waited_seconds: float | None = None
    is_failing: bool | None = None
    is_refused: bool | None = None
    failure_count: int | None = None
    error: str | None = None


class Messages:
    """Each says the cause, then how well its amount is known, and ends in a command that shows the same amount."""

    def __init__(self, reader: Reader) -> None:
        self._zone = reader.options.zone
        self._flags = _what_if_flags(reader)

    def of(self, alert: Alert) -> str:
        sentences, command = self._cause(alert)
        flags = [] if command in (["status"], _DRY_RUN) else self._flags
        return " ".join([*filter(None, sentences), f"Run `{shlex.join(['tasklake', *command, *flags])}`."])

    def added_to(self, row: Row) -> Row:
        return row | {"message": self.of(msgspec.convert(row, Alert))}

    def delayed(self, alert: Alert, looked_at: datetime | None) -> str:
        when = f" after the export of {self._minute(looked_at)}" if looked_at else ""
        return f"This could not be delivered{when}, and may no longer hold. {self.of(alert)}"

    def _cause(self, alert: Alert) -> tuple[list[str], list[str]]:
        """The sentences, and the words of the command."""
        match alert.rule:
            case "budget" | "budget_forecast":
                return _budget(alert)
            case "runaway":
                return self._runaway(alert)
            case "spike":
                return _spike(alert)
            case "task_budget" | "waiting":
                return _troubled_task(alert)
            case "unpriced":
                return _unpriced(alert)
            case "stale":
                since = f" since {self._minute(alert.period)}" if alert.period else ""
                cause = "Its last run failed." if alert.is_failing else "Check its schedule."
                text = f"{alert.subject} has had no good export{since}, so {_UNWATCHED}."
                return [text, cause, how_to_exclude([alert.subject])], ["status"]
        if alert.failure_count is None:
            return [about_fault(alert.subject, alert.error or "")], _DRY_RUN
        fault = "was refused" if alert.is_refused else f"has failed {alert.failure_count} times in a row"
        text = f"The export of {alert.subject} {fault}, so {_UNWATCHED}."
        return [text, alert.error or "", how_to_exclude([alert.subject])], ["status"]

    def _runaway(self, alert: Alert) -> tuple[list[str], list[str]]:
        assert alert.dearest_until and alert.top_key
        before = alert.previous_export_at
        return [
            f"The tree of {_task(alert.subject, alert.title)} spent {dollars(alert.amount_usd)} in the 24 hours to "
            f"{self._minute(alert.dearest_until)}, and {dollars(alert.limit_usd)} counts as a runaway.",
            f"The task {_task(alert.top_key, alert.top_title)} spent most, {dollars(alert.top_usd)}.",
            *_doubts(alert),
            f"The export before was at {self._minute(before)}, so it may be spread over a longer time."
            if before
            else "",
        ], ["show", _id(alert.top_key)]

    def _minute(self, moment: datetime) -> str:
        return f"{moment.astimezone(self._zone):%Y-%m-%d %H:%M} {self._zone.key}"


def about_fault(subject: str, error: str) -> str:
    """For a failure that is not a source's."""
    return f"Something is wrong with {subject}, so figures and alerts may be missing. {' '.join(error.split())}"


def notes_on_alerts(reader: Reader) -> Iterator[Note]:
    row = reader.row("alert_coverage")
    facts = row | about_estimates(reader, row["estimated_usd"]) | {"zone": reader.options.zone.key}
    return notes_on("alert_coverage", facts, has_no_export=not row["as_of"], is_demo=reader.manifest.is_demo)


def _budget(alert: Alert) -> tuple[list[str], list[str]]:
    month, spent, limit = f"{alert.day:%Y-%m}", dollars(alert.amount_usd), dollars(alert.ceiling)
    if alert.rule == "budget":
        news = f"has reached {alert.threshold:g}%: {spent} of {limit} is spent in {month}."
    else:
        news = (
            f"is heading for {dollars(alert.forecast_usd)} in {month}, above its {limit}. {spent} is spent. "
            f"The forecast is {alert.forecast_method}."
        )
    command = ["report", "cost", "--month", month]
    command += ["--label", alert.label] if alert.label else []
    command += ["--agent", alert.agent] if alert.agent else []
    # No flag chooses a project, so the amount is that project's row.
    command += ["--by", "project" if alert.project else "root"]
    return [f'The budget "{alert.subject}" {news}', *_doubts(alert)], command


def _spike(alert: Alert) -> tuple[list[str], list[str]]:
    assert alert.day
    top = alert.top_key
    return [
        f"{alert.day} cost {dollars(alert.amount_usd)}, against a median of {dollars(alert.median_usd)} on the "
        f"{alert.known_day_count} known days before it.",
        f"The tree of {_task(top, alert.top_title)} spent most, {dollars(alert.top_usd)}." if top else "",
        *_doubts(alert),
    ], ["report", "cost-changes", "--since", str(alert.day), "--until", str(alert.day + timedelta(1)), "--by", "root"]


def _troubled_task(alert: Alert) -> tuple[list[str], list[str]]:
    if alert.waited_seconds is not None:
        trouble = f"has been waiting for input for {alert.waited_seconds / 3600:,.1f} hours"
    else:
        limits = ((alert.used_tokens, "token"), (alert.used_tool_calls, "tool call"))
        limit = next((f"its limit of {counted(count, noun)}" for count, noun in limits if count), "its budget")
        status = "waiting for input" if alert.status == "REQUIRES_ACTION" else alert.status or "in no known status"
        trouble = f"has used up {limit}, and is {status}"
    return [
        f"The task {_task(alert.subject, alert.title)} {trouble}.",
        "" if alert.amount_usd is None else f"With its subtasks it has cost {dollars(alert.amount_usd)}.",
        *_doubts(alert),
    ], ["show", _id(alert.subject)]


def _unpriced(alert: Alert) -> tuple[list[str], list[str]]:
    month = f"{alert.day:%Y-%m}"
    return [
        f"{alert.unpriced_tokens:,} tokens of {alert.model or 'tasks that name no model'} are unpriced in {month}, so "
        "no budget or limit in dollars counts them.",
        "Add its rate to your price file." if alert.model else "Set a default model for them.",
    ], ["report", "cost", "--month", month, "--by", "model", "--by", "agent"]


def _doubts(alert: Alert) -> Iterator[str]:
    """Nearly every metered task has a few estimated tokens, which are not worth a sentence."""
    if alert.estimated_usd and alert.estimated_usd == alert.amount_usd:
        yield "This is estimated cost, which leaves out cached input."
    elif alert.estimated_usd and share_of(alert.estimated_usd, alert.amount_usd) >= LEAST_WARNED_SHARE:
        yield f"The total includes {dollars(alert.estimated_usd)} of estimated cost, which leaves out cached input."
    if alert.unpriced_tokens:
        yield f"{alert.unpriced_tokens:,} unpriced tokens come on top."
    if alert.backlog_usd and share_of(alert.backlog_usd, alert.amount_usd) >= LEAST_WARNED_SHARE:
        yield f"Backlog: {dollars(alert.backlog_usd)}, from before the first export, may be older than dated."


def _task(key: str, title: str | None) -> str:
    if title is None:
        return _id(key)
    return f'{_id(key)} "{title if len(title) <= LONGEST_TITLE else title[: LONGEST_TITLE - 1] + "…"}"'


def _id(key: str) -> str:
    return key.rpartition("/")[2]


def _what_if_flags(reader: Reader) -> list[str]:
    """Without them, a command would go by the lake's terms, and show another amount."""
    flags = []
    for name, value in (
        reader.snapshot.what_if if reader.snapshot.recorded else named_terms(reader.options.what_if)
    ).items():
        if name == "regional_premium":
            flags.append("--regional-premium" if value else "--no-regional-premium")
        else:
            given = getattr(reader.options.what_if, name)
            flags += [
                word for each in (given if isinstance(given, tuple) else [given]) for word in (flag_of(name), str(each))
            ]
    return flags
