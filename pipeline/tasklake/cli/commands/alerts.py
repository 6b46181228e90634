"""`tasklake alerts`."""

import logging
from pathlib import Path
from typing import Any

import click

from tasklake.cli import options
from tasklake.cli.options import storage_of
from tasklake.errors import TasklakeError, UsageError
from tasklake.text import counted

log = logging.getLogger(__name__)


@click.command()
@click.option("--send", is_flag=True, help="Also send each new alert to every URL in the setting `notify`.")
@click.option("--test", is_flag=True, help="Only send a trial message to each URL. It needs no lake.")
@options.together(options.lake, options.output, options.explain, options.tz, options.pricing)
def alerts(
    send: bool, test: bool, explain: bool, lake: str | None, format: str | None, output: Path | None, **flags: Any
) -> None:
    """List what needs attention, as of the last export.

    Budgets and limits are among the lake's terms, and the URLs of `notify` are set in tasklake.toml. Exit 1 means
    that a delivery failed, or that the lake has no terms and those of the settings can't be read.
    """
    from tasklake.delivery.alerts.channels import channels_of
    from tasklake.delivery.alerts.screen import print_alerts
    from tasklake.delivery.alerts.sending import deliver, do_without_bad_terms, send_trial
    from tasklake.render.destination import destination
    from tasklake.reports.notes.alerts import PUBLIC_COLUMNS, Messages, notes_on_alerts
    from tasklake.reports.notes.budgets import notes_on_budgets
    from tasklake.reports.notes.labels import notes_on_label_rules
    from tasklake.reports.notes.terms import notes_on_terms
    from tasklake.reports.options import parse_options
    from tasklake.reports.reader import open_reader
    from tasklake.settings import load_settings

    if send and test:
        raise UsageError("Both --send and --test are given. Keep one.")
    settings, chosen, target = load_settings(), parse_options(**flags), destination(format, output)
    channels = channels_of(settings)
    if (send or test) and not channels:
        raise UsageError('There is nowhere to send to. Set notify = ["URL"] in tasklake.toml, or TASKLAKE_NOTIFY.')
    if test:
        errors = send_trial(channels)
        _finish(len(channels) - len(errors), errors)
        return
    with open_reader(storage_of(lake), chosen) as reader:
        fault = do_without_bad_terms(reader)
        if send and reader.terms.what_if:
            raise UsageError("--send takes no what-if, as a sent alert is recorded. Leave out the pricing flags.")
        # Before the list, so that a closed pipe can't stop a delivery.
        delivery = deliver(reader, channels) if send else None
        rows = list(map(Messages(reader).added_to, reader.records("held_alerts")))
        reader.runner.supply("alerts", [{name: row[name] for name in PUBLIC_COLUMNS} for row in rows])
        notes = [*notes_on_alerts(reader), *(() if fault else notes_on_budgets(reader)), *notes_on_label_rules(reader)]
        table = reader.runner.defined_relation("alerts")
        target.send(reader, lambda: table, lambda out: print_alerts(out, rows), [note.text for note in notes])
        notes = [*notes, *notes_on_terms(reader)]
    options.print_notes(notes, explain)
    if delivery:
        _finish(delivery.message_count, delivery.errors)
    if fault:
        raise TasklakeError(f"{fault} Until it is mended, only the rules that need no price are applied.")


def _finish(message_count: int, errors: list[str]) -> None:
    log.info("Sent %s.", counted(message_count, "message") if message_count or errors else "nothing, as nothing is new")
    if errors:
        raise TasklakeError(" ".join(errors))
