"""What a report's dollars rest on: the rates, and what is assumed, estimated or unpriced."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from tasklake.graph.runner import Row
from tasklake.reports.notes.about import About
from tasklake.reports.notes.events import about_estimates
from tasklake.reports.notes.note import LEAST_WARNED_SHARE, UNKNOWN, Note, percent_of, share_of
from tasklake.terms.words import in_words
from tasklake.text import counted, some_of

Rows = list[Row]
EXTRA_TOKENS = {
    "auxiliary_tokens": "tokens of auxiliary models, such as for transcription",
    "compaction_tokens": "tokens of compaction",
    "extra_billable_tokens": "tokens that billableUsage counts on top of the model calls",
}


def on_prices(about: About) -> Iterator[Note]:
    yield from _on_estimates(about)
    yield from _warn_of_unpriced(about)
    if about.total["tokens"]:
        yield Note("Cost is model tokens times their rates, in US dollars.")
    if not (about.is_explaining or _may_warn(about)):
        return
    rows = about.usage
    priced = [row for row in rows if row["basis"] != "unpriced"]
    yield from _on_unpriced([row for row in rows if row["basis"] == "unpriced"])
    yield from _on_extra_usage(about, rows)
    yield from _on_models(about, rows)
    yield from _on_matches(priced)
    yield from _on_adjustments(about, priced)
    if about.terms["prices"]:
        yield from _on_price_file(about, priced)
    yield from _on_unknown_charges(priced)


def _may_warn(about: About) -> bool:
    """The totals tell, which spares most reports the pass over their spend by model."""
    total = about.total
    tokens = max(abs(total[name] or 0) for name in ("assumed_model_tokens", "unpriced_extra_tokens"))
    is_large = about.share_of_tokens(tokens) >= LEAST_WARNED_SHARE
    return bool(is_large or total["unpriced_grounding_count"] or about.terms["prices"])


def _on_estimates(about: About) -> Iterator[Note]:
    if not (estimated := about.total["estimated_usd"]):
        return
    share, output = min(share_of(estimated, about.total["cost_usd"]), 1), Decimal(about.terms["output_share"])
    text = f"Estimated: {percent_of(share)} of the cost. An estimate leaves out cached input, so it can be far too low."
    yield Note(text, share, about_estimates(about.reader))
    text = f"Tokens that no model call covers are estimated as {_percent(output)} output and the rest uncached input."
    yield Note(text, 0, f"That is the setting output_share = {output}.")


def _warn_of_unpriced(about: About) -> Iterator[Note]:
    total = about.total
    share, models = min(about.share_of_tokens(total["unpriced_tokens"] or 0), 1), total["unpriced_models"]
    if share >= LEAST_WARNED_SHARE:
        named = ", ".join(dict.fromkeys([*models[:1], *models[-1:]]))
        causes = {f"{'models such as ' * (len(models) > 1)}{named}": "--prices"} if models else {}
        causes |= {"tasks with no model": "--default-model"} if total["has_no_model"] else {}
        text = f"Unpriced: {percent_of(share)} of the tokens, from {' and '.join(causes)}."
        yield Note(text, share, f"See {' and '.join(causes.values())}.")


def _on_unpriced(unpriced: Rows) -> Iterator[Note]:
    named, nameless = [row for row in unpriced if row["model"]], [row for row in unpriced if not row["model"]]
    if tokens := _tokens_by_model([row for row in named if not row["priced_as"]]):
        yield Note(f"Unpriced, with no known rate: {tokens}.", 0, "Add rates with --prices FILE.")
    if tokens := _tokens_by_model([row for row in named if row["priced_as"]]):
        text = f"Unpriced, as none of the model's rates covers their date or their size of prompt: {tokens}."
        yield Note(text, 0, "Add a rate for them with --prices FILE.")
    if nameless:
        text = f"Unpriced, as their tasks name no model and their agent's is not known: {_total(nameless):,} tokens."
        yield Note(text, 0, "Use --default-model [AGENT=]MODEL.")


def _on_extra_usage(about: About, rows: Rows) -> Iterator[Note]:
    if extras := [f"{count:,} {words}" for name, words in EXTRA_TOKENS.items() if (count := _total(rows, name))]:
        text = f"Unpriced, as the API does not say how they are billed (unpriced_extra_tokens): {'; '.join(extras)}."
        yield Note(text, about.share_of_tokens(_total(rows, "unpriced_extra_tokens")))
    if unpriced := _total(rows, "unpriced_grounding_count"):
        models = some_of(sorted({row["model"] or "no model" for row in rows if row["unpriced_grounding_count"]}), 2)
        text = f"Unpriced: {counted(unpriced, 'use')} of grounding by {models}, with no rate or no count of queries."
        yield Note(text, UNKNOWN, "See --prices.")
    if priced := _total(rows, "grounding_count") - unpriced:
        prompts = counted(priced, "grounded prompt")
        yield Note(f"The cost includes grounding_usd for {prompts}, before any free allowance.")


def _on_models(about: About, rows: Rows) -> Iterator[Note]:
    assumed = [row for row in rows if row["is_assumed"]]
    if tokens := _tokens_by_model([row for row in assumed if row["model_source"] == "default_model"]):
        yield Note(f"Assumed as the default model, for tasks that name none: {tokens}.")
    if earlier := [row for row in assumed if row["model_source"] == "agent"]:
        tokens = _tokens_by_model(earlier)
        text = f"The agent's model is only assumed for earlier spend, from before it was read: {tokens}."
        yield Note(text, about.share_of_tokens(_total(earlier)), "See --default-model.")
    if count := _total(rows, "uncertain_tokens"):
        yield Note(f"A task's model changed between two exports, so {count:,} tokens may belong to either model.")


def _on_adjustments(about: About, priced: Rows) -> Iterator[Note]:
    if regional := [row for row in priced if row["regional_premium"]]:
        places = {f"{row['model']} in {row['location']} (+{_percent(row['regional_premium'])})" for row in regional}
        text = "This assumes that a model runs in the location in its name, or else in its task's."
        advice = "The setting regional_premium = false turns it off."
        yield Note(f"Regional premium: {some_of(sorted(places))}. {text}", 0, advice)
    if discount := about.terms["discount"]:
        own = " It does not apply to the rates of the price file." if about.terms["prices"] else ""
        text = f"A discount of {in_words('discount', discount)} is taken off the built-in rates"
        yield Note(f"{text}; list_cost_usd is the cost without it.{own}")


def _on_price_file(about: About, priced: Rows) -> Iterator[Note]:
    for row in about.reader.records("dropped_rates"):
        model, spend = row["model"], [each for each in priced if each["model"] == row["model"]]
        if row["tier_start"] and spend:
            rates = ",".join(f"{rate.normalize():f}" for rate in row["tier_rates"])
            text = f"The price file has no long-context tier for {model}, so long prompts take its base rate."
            advice = f"Add a row with min_input_tokens {row['tier_start']} and its rates ({rates})."
            yield Note(text, about.share_of_tokens(_total(spend)), advice)
        if row["drops_media_rate"] and (media := _total(spend, "media_tokens")):
            text = f"The price file gives {model} the rates of text for audio and images too."
            advice = "Add the columns audio_input, cached_audio_input and media_output."
            yield Note(text, about.share_of_tokens(media), advice)
    if names := some_of(row["model"] for row in about.reader.records("unused_prices")):
        # A misspelt model gets a built-in rate or none, so only the spend that the file did not price can be meant.
        name = about.terms["prices"]["file"]
        by_file = _total([row for row in priced if name in row["price_source"]])
        share = about.share_of_tokens(_total(about.usage) - by_file)
        yield Note(f"In the price file, but matching no task's model: {names}.", share, "Check the spelling.")


def _on_unknown_charges(priced: Rows) -> Iterator[Note]:
    if any(row["priced_as"].startswith("claude") for row in priced):
        yield Note("Claude's cache writes are priced a fifth too low, because the API counts them as ordinary input.")
    if count := _total(priced, "deferred_tokens"):
        yield Note(f"Deferred tasks spent {count:,} tokens. They may be billed at a lower rate than the one used here.")
    if count := _total(priced, "tokens_of_unknown_grounding"):
        yield Note(f"Any grounding is missing from calls with {count:,} tokens, which an older release exported.")


def _on_matches(priced: Rows) -> Iterator[Note]:
    by_source = defaultdict(set)
    for row in priced:
        is_exact = row["model"].lower() == row["priced_as"]
        by_source[row["price_source"]].add(row["model"] if is_exact else f"{row['model']} as {row['priced_as']}")
    for source, models in sorted(by_source.items()):
        yield Note(f"Rates from {source}: {some_of(sorted(models))}.")


def _tokens_by_model(rows: Rows) -> str:
    totals: dict[str, int] = defaultdict(int)
    for row in rows:
        totals[row["model"]] += row["tokens"]
    return some_of(f"{model} ({tokens:,} tokens)" for model, tokens in totals.items())


def _total(rows: Rows, column: str = "tokens") -> int:
    return sum(row[column] or 0 for row in rows)


def _percent(share: Decimal) -> str:
    return f"{float(share * 100):g}%"
