"""What a run leaves in Prefect: an artifact for each summary, and an event for each new alert."""

import logging

from prefect.artifacts import create_markdown_artifact
from prefect.events import emit_event

from tasklake.delivery import summaries
from tasklake.delivery.alerts.channels import inert
from tasklake.delivery.alerts.faults import Faults
from tasklake.delivery.alerts.sending import send_new_alerts
from tasklake.errors import TasklakeError
from tasklake.graph.runner import Row
from tasklake.settings import Settings
from tasklake.text import counted, printable

log = logging.getLogger("tasklake.delivery.alerts")

MOST_LOGGED = 20


def write_reports(settings: Settings) -> list[TasklakeError]:
    for name, summary in summaries.write_reports(settings).items():
        create_markdown_artifact(summary, key=name, description=f"Summary of reports/{name}.parquet in the lake.")
    create_markdown_artifact(summaries.cost_summary(settings), key="cost", description="Cost as of this run.")
    return []


def send_alerts(settings: Settings, faults: Faults, is_demo: bool) -> list[TasklakeError]:
    delivery = send_new_alerts(settings, faults, is_demo=is_demo)
    for alert in delivery.alerts:
        _emit(alert, settings.lake)
    if not is_demo:
        _log(delivery.alerts, delivery.message_count)
    return delivery.all_errors


def _emit(alert: Row, lake: str) -> None:
    rule, subject, amount = alert["rule"], alert["subject"], alert["amount_usd"]
    # An automation may post the message to a chat, where a title must not act as a mention.
    shown = {"message": inert(alert["message"]), "amount_usd": None if amount is None else float(amount), "lake": lake}
    resource = {"prefect.resource.id": f"tasklake.alert.{rule}.{subject}", "prefect.resource.name": str(subject)}
    emit_event(f"tasklake.alert.{rule}", resource, payload=alert | shown)


def _log(alerts: list[Row], message_count: int) -> None:
    for alert in alerts[:MOST_LOGGED]:
        log.info("Alert (%s): %s", alert["rule"], printable(alert["message"]))
    if len(alerts) > MOST_LOGGED:
        log.info("%s more are new. Run `tasklake alerts` for all.", f"{len(alerts) - MOST_LOGGED:,}")
    if message_count:
        log.info("Sent %s.", counted(message_count, "message"))
