"""Checking all the settings, whichever a command needs: a line below the wrong heading would be lost in silence."""

from tasklake.api.exclusion import Exclusion
from tasklake.api.names import parse_parent
from tasklake.reports.limits import budgets_of, limits_of
from tasklake.reports.options import options_of
from tasklake.settings import Settings, in_force, load_settings, parse_duration, settings_file


def check_settings_file() -> None:
    if settings_file():
        check_settings(load_settings())


def check_settings(settings: Settings) -> None:
    """Raises a UsageError. It makes no request, and leaves the URLs of `notify` to the commands that send to them."""
    for parent in settings.parents:
        parse_parent(parent)
    Exclusion(settings.exclude)
    if settings.interval:
        parse_duration(settings.interval, "interval")
    limits_of(settings)
    budgets_of(settings)
    with in_force(settings):
        options_of(settings)
        if settings.outputs or settings.dashboard:
            from tasklake.delivery.outputs.declared import declared_outputs  # Slow to import.

            declared_outputs(settings)
