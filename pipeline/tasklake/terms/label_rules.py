"""[[label_rules]], checked."""

from datetime import date, datetime

from tasklake.dates import parse_moment, parse_zone
from tasklake.errors import UsageError
from tasklake.settings import Settings
from tasklake.terms.setting_tables import Table, agent_in, checked_keys, label_in, project_in

RULE_KEYS = ("agent", "project", "label", "set", "since")
MOST_RULES = 1000


def label_rules_of(settings: Settings) -> list[Table]:
    if len(settings.label_rules) > MOST_RULES:
        raise UsageError(f"The settings pass the limit of {MOST_RULES:,} label rules. Remove some.")
    return [_rule(table, position) for position, table in enumerate(settings.label_rules, 1)]


def _rule(given: Table, position: int) -> Table:
    table = checked_keys(given, RULE_KEYS, source := f"[[label_rules]] number {position}")
    if_key, if_value = label_in(table, "label", source) or (None, None)
    key, value = label_in(table, "set", source) or (None, None)
    if not value:
        raise UsageError(f'{source} sets no label. Add a line such as set = "team=support".')
    since = table.get("since")
    # A date such as 7d would move, and with it the labels of closed months.
    if since is not None and not (isinstance(since, date) or (isinstance(since, str) and since.strip()[:4].isdigit())):
        raise UsageError(f"The since of {source} is {since!r}. Give a fixed date, such as 2026-11-01.")
    return {
        "agent": agent_in(table, source),
        "project": project_in(table, source),
        "since": since and _start(since, f"the since of {source}"),
        "if_key": if_key,
        "if_value": if_value,
        "key": key,
        "value": value,
    }


def _start(since: str | date, setting: str) -> datetime:
    """With no zone if it names none, since the lake's then applies."""
    moment, elsewhere = (parse_moment(since, parse_zone(zone), setting) for zone in ("UTC", "Asia/Tokyo"))
    return moment if moment == elsewhere else moment.replace(tzinfo=None)
