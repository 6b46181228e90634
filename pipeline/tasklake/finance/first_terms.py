"""Whether the settings are those of a close that was made before the lake had terms."""

import shlex

from tasklake.reports.reader import Reader
from tasklake.terms.stated import Terms
from tasklake.text import dollars

CAUSES = {"rate": "other rates", "label": "other rules for labels"}


def unlike_latest_close(reader: Reader) -> list[str]:
    """A line for each difference. The reader's lake has no terms, so it goes by its settings."""
    closes = reader.records("standing_closes")
    if not closes or reader.records("lost_closes"):
        return []
    close, zone, pricing = (
        closes[-1],
        reader.options.settings.tz and reader.options.zone.key,
        _as_flags(reader.terms.used),
    )
    lines = [f"tz: {zone} in place of {close['tz']}"] if zone and zone != close["tz"] else []
    if not close["terms_run_number"] and pricing != close["pricing"]:
        lines.append(f"pricing: {pricing} in place of {close['pricing']}")
    for row in reader.records("unexplained_adjustments"):
        amount = "unpriced tokens" if row["moved_usd"] is None else dollars(row["moved_usd"])
        payer = row["payer"] or "(no payer)"
        lines.append(f"{row['month']} (closed), {payer}: an adjustment of {amount}, from {CAUSES[row['cause']]}")
    return lines


def _as_flags(terms: Terms) -> str:
    """As such a close recorded its pricing."""
    flags = [f"--prices {terms['prices']['file']}"] if terms["prices"] else []
    flags += [f"--default-model {model}" for model in terms["default_model"]]
    flags.append(f"--output-share {terms['output_share']}")
    flags += [f"--discount {shlex.quote(text)}" for text in terms["discount"]]
    return " ".join(flags if terms["regional_premium"] else [*flags, "--no-regional-premium"])
