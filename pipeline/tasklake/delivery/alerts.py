"""Sending each alert once to each destination, with a record in the lake's log."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby

import duckdb
import msgspec

from tasklake.delivery.channels import Channel, Message, channels_of, dispatch, usable_channels
from tasklake.errors import BUSY_LAKE, EXPORT, SETTINGS, TasklakeError, Undelivered, UsageError
from tasklake.graph.models import GRAPH
from tasklake.graph.runner import Row
from tasklake.lake.manifest import NoLake
from tasklake.lake.upgrade import open_in_turn
from tasklake.lake.writer import Writer
from tasklake.render.destination import Destination
from tasklake.render.screens import print_alerts
from tasklake.reports.notes.alerts import PUBLIC_COLUMNS, Alert, Messages, about_fault, notes_on_alerts
from tasklake.reports.notes.note import Note
from tasklake.reports.notes.subjects import on_budgets, on_label_rules, on_terms
from tasklake.reports.options import Options, ReaderSettings, parse_options
from tasklake.reports.reader import Reader, open_reader, rereading
from tasklake.storage import open_storage
from tasklake.storage.base import LakeBusy, Storage
from tasklake.terms.stated import BUILT_IN, TermSettings, default_terms, named_terms
from tasklake.terms.tables import limits_of
from tasklake.text import counted, printable, some_of

# The destination that stands for a flow's events, so that those use up no URL's alert.
FLOW = "flow"
# What is wrong with each part that was tried, or None.
Faults = Mapping[str, str | None]
RULES_WITH_PRICES = ("budget", "budget_forecast", "runaway", "spike", "unpriced")
# Free text stays out of the log, where an erasure would not reach it. It is looked up when the alert is sent.
LOOKED_UP = ("title", "top_title", "label", "agent", "project")


@dataclass
class Delivery:
    # Those that no earlier flow run has been given.
    alerts: list[Row] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    message_count: int = 0
    # Why the alerts could not even be worked out.
    failure: str | None = None

    @property
    def all_errors(self) -> list[TasklakeError]:
        return [*map(Undelivered, self.errors), *([TasklakeError(self.failure)] if self.failure else [])]


@rereading
def list_alerts(
    storage: Storage, options: Options, target: Destination, channels: Sequence[Channel] | None
) -> tuple[list[Note], Delivery | None, str | None]:
    """`tasklake alerts`. With `channels` it sends the new ones too. Also returns why the terms can't be read, if so."""
    with open_reader(storage, options) as lake:
        reader, fault = without_bad_terms(lake)
        if channels and reader.snapshot.what_if:
            raise UsageError("--send takes no what-if, as a sent alert is recorded. Leave out the pricing flags.")
        # Before the list, so that a closed pipe can't stop a delivery.
        delivery = deliver(reader, channels) if channels else None
        rows = list(map(Messages(reader).added_to, reader.records("held_alerts")))
        notes = [*notes_on_alerts(reader), *(() if fault else on_budgets(reader)), *on_label_rules(reader)]
        listed = reader.with_rows("alerts", [{name: row[name] for name in PUBLIC_COLUMNS} for row in rows])
        table = listed.runner.defined_relation("alerts")
        target.send(listed, lambda: table, lambda out: print_alerts(out, rows), [note.text for note in notes])
        return [*notes, *on_terms(reader)], delivery, fault


def send_new_alerts(
    lake: str, reading: ReaderSettings, urls: Sequence[str], faults: Faults, *, is_flow: bool
) -> Delivery:
    """What follows each export. A failure is returned, not raised."""
    held = {subject: error for subject, error in faults.items() if error}
    if BUSY_LAKE in held:
        return send_directly(urls, reading.terms, held)
    try:
        channels = channels_of(urls, reading.terms.budgets)
        with open_reader(open_storage(lake), parse_options(reading)) as reader:
            rows = [{"subject": subject, "error": error} for subject, error in faults.items()]
            return deliver(without_bad_terms(reader)[0], channels, rows, is_flow=is_flow)
    except NoLake:
        return send_directly(urls, reading.terms, held)
    except (TasklakeError, OSError, duckdb.Error) as error:
        text = f"Alerts could not be sent. {error}"
        if isinstance(error, LakeBusy) and not held:
            return Delivery(errors=[text])  # The writer that has the lock is most likely an export, and sends them.
        delivery = send_directly(urls, reading.terms, held or {EXPORT: text})
        delivery.failure = None if SETTINGS in held or EXPORT in held else text
        return delivery


def without_bad_terms(reader: Reader) -> tuple[Reader, str | None]:
    """Where the lake has no terms and those of the settings can't be read, apply only the rules that need no price.

    Also returns why they can't.
    """
    try:
        _ = reader.snapshot.terms
    except UsageError as error:
        if reader.snapshot.recorded:
            raise
        terms = default_terms(reader.snapshot.zone)
        with suppress(UsageError):
            terms |= named_terms(reader.options.reading.terms, with_prices=False)
        no_rates = {BUILT_IN: {"rates": [], "aliases": []}, "alerts.off": [*terms["alerts.off"], *RULES_WITH_PRICES]}
        return reader.with_lake(reader.snapshot.committed, terms | no_rates), str(error)
    return reader, None


def send_directly(urls: Sequence[str], terms: TermSettings, faults: Mapping[str, str]) -> Delivery:
    """For when the lake or the settings can't be used. Nothing records these, so each such export sends them."""
    with suppress(UsageError):
        if "export_failed" in limits_of(terms.alerts or {}).get("off", ()):
            return Delivery()
    channels = usable_channels(urls) if faults else []
    messages = [
        Message(channel, f"tasklake export_failed: {subject}", about_fault(subject, error))
        for subject, error in faults.items()
        for channel in channels
    ]
    dispatch(messages)
    missed = dict.fromkeys(message.channel.name for message in messages if not message.is_sent)
    errors = [f"The alert about this failure could not be delivered to {name}." for name in missed]
    return Delivery(errors=errors, message_count=sum(message.is_sent for message in messages))


def deliver(
    lake: Reader, channels: Sequence[Channel], faults: Sequence[Row] = (), *, is_flow: bool = False
) -> Delivery:
    """The lake is locked only if something is to be sent, and then until that is recorded."""
    by_id = {channel.id: channel for channel in channels}
    destinations = [*by_id, FLOW] if is_flow else list(by_id)

    def unsent_in(lake: Reader) -> tuple[Reader, list[Row]]:
        reader = lake.with_rows("export_faults", faults).with_values(destinations=destinations)
        rows = reader.records("unsent_alerts")
        return reader, [row for row in rows if row["destination"] == FLOW or by_id[row["destination"]].wants(row)]

    reader, rows = unsent_in(lake)
    if not (mended := reader.records("mended_faults")) and not rows:
        return Delivery()
    with open_in_turn(lake.database.storage, is_demo=None) as writer:
        if writer.manifest.log != lake.snapshot.committed.log:  # Another writer has come first.
            reader, rows = unsent_in(lake.with_lake(writer.manifest, lake.snapshot.supposed))
        _record(writer, [(row, True) for row in mended])
        return _send_and_record(writer, rows, by_id, Messages(reader))


def send_trial(channels: Sequence[Channel]) -> list[str]:
    """Returns the errors."""
    body = "This is a trial message from `tasklake alerts --test`. Alerts will arrive here."
    dispatch(trials := [Message(channel, "tasklake test", body) for channel in channels])
    failed = [trial.channel for trial in trials if not trial.is_sent]
    return [f"The trial message could not be delivered to {each.name}. Check the URL." for each in failed]


def _send_and_record(writer: Writer, unsent: list[Row], channels: dict[str, Channel], words: Messages) -> Delivery:
    for_flow = [row for row in unsent if row["destination"] == FLOW]
    for_urls = (row for row in unsent if row["destination"] != FLOW)
    keys = ("destination", "run_number", "rule", "message_number")
    groups = [list(group) for _, group in groupby(for_urls, key=lambda row: [row[key] for key in keys])]
    messages = [_message(rows, channels[rows[0]["destination"]], words) for rows in groups]

    def outcomes() -> list[tuple[Row, bool]]:
        return [(row, message.is_sent) for rows, message in zip(groups, messages, strict=True) for row in rows]

    try:
        dispatch(messages)
    except KeyboardInterrupt:
        # What has gone out must not go again, and the flow will never get its rows.
        _record(writer, outcomes())
        raise
    _record(writer, outcomes() + [(row, True) for row in for_flow])
    missed = Counter(row["destination"] for row, is_sent in outcomes() if not is_sent)
    errors = [
        f"{counted(count, 'alert')} could not be delivered to {channels[destination].name}, and will be tried again "
        "next time. Check it with `tasklake alerts --test`."
        for destination, count in missed.items()
    ]
    alerts = [{name: row[name] for name in PUBLIC_COLUMNS} for row in map(words.added_to, for_flow)]
    return Delivery(alerts, errors, sum(message.is_sent for message in messages))


def _message(rows: list[Row], channel: Channel, words: Messages) -> Message:
    first, is_retry = rows[0], rows[0]["facts"] is not None
    if len(rows) == 1:
        title, alert = first["subject"], _alert(first)
        body = words.delayed(alert, first["looked_at"]) if first["is_delayed"] else words.of(alert)
    else:
        title, subjects = f"{len(rows):,} more", some_of(row["subject"] for row in rows)
        body = (
            f"{len(rows):,} more alerts of the rule {first['rule']} are new: {subjects}. "
            "Run `tasklake alerts --format csv` for all that hold."
        )
    return Message(channel, printable(f"tasklake {first['rule']}: {title}"), printable(body), is_retry)


def _alert(row: Row) -> Alert:
    if row["facts"] is None:
        return msgspec.convert(row, Alert)
    looked_up = {name: row[name] for name in (*LOOKED_UP, "subject")}
    return msgspec.structs.replace(msgspec.json.decode(row["facts"], type=Alert), **looked_up)


def _facts(row: Row) -> Alert:
    """A budget's name is found again by its hash, so a budget that has been removed is sent no more."""
    hidden = dict.fromkeys(LOOKED_UP) | ({"subject": ""} if row["rule"].startswith("budget") else {})
    return msgspec.structs.replace(_alert(row), **hidden)


def _record(writer: Writer, outcomes: list[tuple[Row, bool]]) -> None:
    """An alert that fails again is in the log already."""
    rows = [
        {name: row[name] for name in GRAPH["log_alerts"].types}
        | {"is_sent": is_sent, "facts": None if is_sent else _facts(row)}
        for row, is_sent in outcomes
        if is_sent or row["facts"] is None
    ]
    if rows:
        with writer.draft() as draft:
            draft.append_rows("log_alerts", rows)
            writer.commit_action(draft, "alerts")
