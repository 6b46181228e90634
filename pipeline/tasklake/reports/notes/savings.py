"""What each kind of saving asks of a user, what it could not be told for, and the cost on another model."""

import difflib
from collections.abc import Iterator

from tasklake.errors import UsageError
from tasklake.reports.notes.about import About
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, UNKNOWN, Note, Total, percent_of, share_of
from tasklake.reports.notes.totals import dates_of
from tasklake.reports.reader import Reader
from tasklake.text import dollars

WHAT_TO_CHANGE = {
    "failed": "Find out why tasks fail or are cancelled, and give them a budget that stops them sooner.",
    "retry_loop": "Repair the tool, and tell the agent to give up after a few failed calls.",
    "cache": "Keep the start of each prompt the same, with what changes at its end.",
    "long_prompt": "Shorten or split the context, so that prompts stay in the base tier.",
    "region": "Use the location global, where the data may leave its region.",
}
NEED_EVENTS = ("retry_loop", "cache", "long_prompt")


def on_savings(about: About) -> Iterator[Note]:
    if about.total["tokens"] is None:
        yield Total(f"Dates: {dates_of(about)}. No spend is known.")
        return
    cost = "an unknown amount" if about.total["cost_usd"] is None else dollars(about.total["cost_usd"])
    yield Total(f"Dates: {dates_of(about)}, with a cost of {cost}. The kinds overlap, so they have no total.")
    # Only model calls have these counts, and the first release's have no tool calls beside them.
    unread = sum(row["tokens_without_calls"] or 0 for row in about.usage)
    toolless = sum(row["tokens_of_unknown_grounding"] or 0 for row in about.usage)
    for names, tokens in ((NEED_EVENTS, unread), (NEED_EVENTS[:1], toolless)):
        if (share := min(about.share_of_tokens(tokens), 1)) >= LEAST_WARNED_SHARE:
            subject = (
                f"{', '.join(names[:-1])} and {names[-1]} need events" if names[1:] else "retry_loop needs tool calls"
            )
            text = f"{subject}, which are missing for {percent_of(share)} of the tokens."
            yield Note(text, UNKNOWN if share == 1 else share, "`tasklake export --events` reads them.")
    if not about.terms["regional_premium"]:
        yield Note("The regional premium is turned off, so region counts only the price file's rates for a location.")
    yield from (Note(f"{kind}: {text}") for kind, text in WHAT_TO_CHANGE.items())
    yield Note("Each saving is the most that was possible. unknown_share is the part of the tokens that it leaves out.")


def refuse_unknown_model(reader: Reader) -> None:
    if (given := reader.options.own.get("as_model")) is None or reader.runner.row("what_if_total")["priced_as"]:
        return
    known = {row["model"] for row in reader.records("prices")}
    near = difflib.get_close_matches(str(given).rpartition("/")[2].lower(), sorted(known), n=1)
    hint = f"Did you mean {near[0]}?" if near else "`tasklake sql 'from prices'` lists the models."
    raise UsageError(f"--as-model is {given!r}, which has no known rate. {hint} Add others with --prices FILE.")


def on_other_model(about: About) -> Iterator[Note]:
    if "as_model" not in about.options.own or about.total["tokens"] is None:
        return
    row, total = about.reader.runner.row("what_if_total"), about.total
    model = row["model"] if row["model"].lower() == row["priced_as"] else f"{row['model']} (as {row['priced_as']})"
    amount = "an unknown amount" if row["has_gaps"] else dollars(row["what_if_usd"])
    yield Total(f"On {model} they would cost {amount}, though another model would use other numbers of tokens.")
    if row["has_gaps"]:
        start = f" Its rates begin on {row['rated_from']:%Y-%m-%d}." * (row["rated_from"].year > 1)
        text = f"{model} has no rate for the date, place or size of prompt of {row['unrated_tokens']:,} tokens.{start}"
        yield Note(text, UNKNOWN, "Choose other dates, or add a rate with --prices FILE.")
    if extra := row["unpriced_usd"]:
        text = f"what_if_usd includes {dollars(extra)} for tokens that are unpriced, and so not in the cost."
        yield Note(text, share_of(extra, total["cost_usd"]))
    if lost := row["unrated_grounding_usd"]:
        text = f"what_if_usd leaves out grounding that cost {dollars(lost)}, as {model} has no rate for it."
        yield Note(text, share_of(lost, total["cost_usd"]), "See --prices.")
