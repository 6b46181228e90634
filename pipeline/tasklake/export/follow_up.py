"""The steps around an export, with or without Prefect. To start quickly, each imports only what it needs."""

import logging
from collections.abc import Callable
from pathlib import Path

from tasklake.delivery.alerts.faults import Faults
from tasklake.delivery.settings_check import check_settings
from tasklake.errors import TasklakeError
from tasklake.export.steps import scopes_of
from tasklake.settings import Settings, in_force, load_settings, notify_urls, secret, settings_for_alarm
from tasklake.storage.places import open_storage
from tasklake.text import counted

log = logging.getLogger(__name__)


def check_export(settings: Settings) -> None:
    """Raises a UsageError for any mistake in the settings. It makes no request."""
    scopes_of(settings)
    check_settings(settings)
    if notify_urls(settings):
        from tasklake.delivery.alerts.channels import channels_of

        channels_of(settings)
    if secret(settings, "heartbeat"):
        from tasklake.delivery.heartbeat import heartbeat_url

        heartbeat_url(settings)


def write_outputs(settings: Settings) -> list[TasklakeError]:
    from tasklake.delivery.outputs import writing

    return list(map(TasklakeError, writing.write_outputs(settings)))


def refresh_dashboard(settings: Settings) -> list[TasklakeError]:
    from tasklake.delivery.dashboard import write_dashboard
    from tasklake.reports.options import options_of

    assert settings.dashboard is not None
    write_dashboard(open_storage(settings.lake), options_of(settings), Path(settings.dashboard))
    return []


def send_alerts(settings: Settings, faults: Faults) -> list[TasklakeError]:
    from tasklake.delivery.alerts.sending import send_new_alerts

    delivery = send_new_alerts(settings, faults, is_flow=False)
    if delivery.message_count:
        log.info("Sent %s.", counted(delivery.message_count, "message"))
    return delivery.all_errors


def send_heartbeat(settings: Settings) -> list[TasklakeError]:
    from tasklake.delivery import heartbeat

    return heartbeat.send_heartbeat(settings)


def raise_alarm(subject: str, error: TasklakeError) -> None:
    """For an export that could not even start."""
    from tasklake.delivery.alerts.sending import send_directly

    try:
        settings = load_settings()
    except TasklakeError:
        settings = settings_for_alarm()
    for text in send_directly(settings, {subject: str(error)}).errors:
        log.error("Error: %s", text)


Step = Callable[[Settings], list[TasklakeError]]


def steps_after_export(settings: Settings) -> list[Step]:
    """They only read the lake, so they run once its lock is released."""
    wanted = {write_outputs: bool(settings.outputs), refresh_dashboard: bool(settings.dashboard)}
    return [step for step, is_wanted in wanted.items() if is_wanted]


def errors_of(step: Step, settings: Settings) -> list[TasklakeError]:
    """Runs the step. A failure is returned, so that the steps after it still run."""
    try:
        with in_force(settings):
            return step(settings)
    except (TasklakeError, OSError) as error:
        return [explained(error)]


def explained(error: TasklakeError | OSError) -> TasklakeError:
    if isinstance(error, TasklakeError):
        return error
    return TasklakeError(f"{error}. Check the path, its permissions and the free space.")
