"""Checking all the settings, whichever a command needs: a line below the wrong heading would be lost in silence."""

from tasklake.api.exclusion import Exclusion
from tasklake.api.names import parse_parent
from tasklake.settings import Settings, in_force, load_settings, parse_duration, settings_file
from tasklake.terms.limits import max_age_of
from tasklake.terms.stated import check_keys, named_terms


def check_settings_file() -> None:
    """A price file is left to whatever needs it."""
    if settings_file():
        check_settings(settings := load_settings())
        named_terms(settings, with_prices=False)


def check_settings(settings: Settings) -> None:
    """Raises a UsageError. It makes no request, and leaves the URLs of `notify` to the commands that send to them.

    It lets a term's wrong value pass, as an export must still save its tasks.
    """
    for parent in settings.parents:
        parse_parent(parent)
    Exclusion(settings.exclude)
    if settings.interval:
        parse_duration(settings.interval, "interval")
    max_age_of(settings)
    check_keys(settings)
    if settings.outputs or settings.dashboard:
        from tasklake.delivery.outputs.declared import declared_outputs  # Slow to import.

        with in_force(settings):
            declared_outputs(settings)
