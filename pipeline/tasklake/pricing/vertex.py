"""The built-in rates and ids: the reviewed ones, and those of any model that a later genai-prices adds."""

import csv
import re
import tomllib
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from tasklake.pricing.rates import FIRST_MOMENT, MOST_TOKENS, Alias, Rate

FOLDER = Path(__file__).parent
# What model_rates.sql lets follow an id.
VERSION_OR_DATE = re.compile(r"(-(0\d\d|20\d{6}|20\d\d-\d\d-\d\d|[01]\d-([0-3]\d|20\d\d)))?(@[a-z0-9]+)?$")
# Later ones win. Google sells Anthropic's models too, and where it lists one, its price is the one billed.
PROVIDERS = ("anthropic", "google")
STAGES = ("preview", "exp", "latest")
MEDIA_OUTPUTS = ("output_image_mtok", "output_audio_mtok", "output_video_mtok")


@cache
def built_in_rates() -> list[Rate]:
    added = [rate for rate in library_rates() if _is_new(rate.model)] if _is_library_newer() else []
    return [piece for rate in (*reviewed_rates(), *added) for piece in _with_premium(_with_grounding(rate))]


@cache
def model_aliases() -> list[Alias]:
    added = (
        {alias: model for alias, model in library_aliases().items() if _is_new(alias)} if _is_library_newer() else {}
    )
    aliases = [Alias(alias, model) for alias, model in (_reviewed_aliases() | added).items()]
    return aliases + [Alias(model, model, takes_dates=False) for model in _rules()["closed_ids"]]


@cache
def reviewed_rates() -> list[Rate]:
    """As in the library, search is given by the prompt, whatever it counts."""
    rates = []
    for row in _rows("reviewed_rates.csv"):
        row |= {name: f"{row[name]}T00:00:00Z" for name in row if name.startswith("effective_")}
        usual = {"source": f"genai-prices {_rules()['reviewed_version']}"}
        rates.append(
            msgspec.convert(usual | row | {"search_per_1k_prompts": row.get("search_per_1k")}, Rate, strict=False)
        )
    return rates


def _is_library_newer() -> bool:
    """Otherwise it has nothing to add, and importing it takes a third of a second."""
    installed, reviewed = (
        [int(number) for number in re.findall(r"\d+", each)]
        for each in (version("genai-prices"), _rules()["reviewed_version"])
    )
    return installed > reviewed


def _is_new(name: str) -> bool:
    """Whether no reviewed rate prices a model of this name. One that does must never give way to the library's."""
    undated = VERSION_OR_DATE.sub("", name, count=1)
    return name not in _reviewed_ids() and (undated not in _reviewed_ids() or undated in _rules()["closed_ids"])


@cache
def _reviewed_ids() -> set[str]:
    return {rate.model for rate in reviewed_rates()} | _reviewed_aliases().keys()


def _reviewed_aliases() -> dict[str, str]:
    return {row["id"]: row["model"] for row in _rows("reviewed_ids.csv")}


def _rows(name: str) -> list[dict[str, Any]]:
    rows = csv.DictReader((FOLDER / name).read_text(encoding="utf-8").splitlines())
    return [{column: cell for column, cell in row.items() if cell} for row in rows]


@cache
def _rules() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "vertex.toml").read_text(encoding="utf-8"))


def _with_grounding(rate: Rate) -> Rate:
    search, rate = rate.search_per_1k_prompts, replace(rate, search_per_1k_prompts=None, is_built_in=True)
    if not (rule := _rule("grounding", rate.model)):
        return rate
    amounts = {"retrieval_per_1k_prompts": Decimal(rule["retrieval_per_1k"])}
    if search is not None:
        amounts[f"search_per_1k_{rule['is_per']}"] = search
        amounts[f"maps_per_1k_{rule['is_per']}"] = Decimal(rule["maps_per_1k"])
    return replace(rate, other_sources=f"Grounding from {rule['source']}.", **amounts)


def _with_premium(rate: Rate) -> Iterator[Rate]:
    if not (rule := _rule("regional", rate.model)):
        yield rate
        return
    since, sources = (
        rule.get("since", FIRST_MOMENT),
        f"Regional premium from {rule['source']}. {rate.other_sources or ''}",
    )
    for piece in rate.cut([since]):
        is_due = piece.effective_from >= since
        yield (
            replace(piece, regional_premium=Decimal(rule["premium"]), other_sources=sources.strip())
            if is_due
            else piece
        )


def _rule(kind: str, model: str) -> dict[str, Any] | None:
    return next((rule for rule in _rules()[kind] if re.fullmatch(rule["models"], model)), None)


def library_rates() -> list[Rate]:
    """Search is given by the prompt, though the library does not say what it counts."""
    source = f"genai-prices {version('genai-prices')}, not reviewed"
    return [rate for name, model in _models().items() for rate in _rates(name, model.prices, source)]


def library_aliases() -> dict[str, str]:
    """The ids that the library's rules spell out, each taken whole: never as a prefix, as the library may take it."""
    aliases = {}
    for name, model in _models().items():
        staged = [f"{name}-{stage}" for stage in STAGES if name.startswith("gemini") and "preview" not in name]
        for text in [*_spelt_out(model.match), *filter(model.is_match, staged)]:
            aliases[_last_segment(text).rstrip("-@")] = name
    # An id with a full date is matched without it, which lets a price file name it that way.
    return {alias: name for alias, name in aliases.items() if alias not in _models() and not alias[-8:].isdecimal()}


@cache
def _models() -> dict[str, Any]:
    from genai_prices.data import providers  # The bundled data, which never updates itself over the network.

    by_id = {provider.id: provider for provider in providers}
    return {_last_segment(model.id): model for name in PROVIDERS for model in by_id[name].models}


def _last_segment(name: str) -> str:
    return name.rpartition("/")[2].lower()


def _spelt_out(clause: Any) -> Iterator[str]:
    for inner in getattr(clause, "or_", None) or getattr(clause, "and_", ()):
        yield from _spelt_out(inner)
    for kind in ("equals", "starts_with", "ends_with", "contains"):
        if text := getattr(clause, kind, None):
            yield text


def _rates(model: str, prices: Any, source: str) -> Iterator[Rate]:
    dated = {date.min: prices}
    if isinstance(prices, list):
        if any(each.constraint and not hasattr(each.constraint, "start_date") for each in prices):
            return  # Its price depends on something that the lake does not know, so it stays unpriced.
        dated = {each.constraint.start_date if each.constraint else date.min: each.prices for each in prices}
    starts = sorted(dated)
    for start, end in zip(starts, [*starts[1:], date.max], strict=True):
        kinds = _kinds(dated[start])
        if "input" not in kinds or "output" not in kinds:
            continue
        edges = sorted({tier.start for price in kinds.values() for tier in getattr(price, "tiers", ())})
        for least, most in zip([0, *(edge + 1 for edge in edges)], [*edges, MOST_TOKENS], strict=True):
            amounts: dict[str, Any] = {kind: _at_size(price, least) for kind, price in kinds.items()}
            yield Rate(
                model=model,
                effective_from=datetime.combine(start, time.min, UTC),
                effective_until=datetime.combine(end, time.min, UTC),
                min_input_tokens=least,
                max_input_tokens=most,
                source=source,
                **amounts,
            )


def _kinds(price: Any) -> dict[str, Any]:
    """Where the library gives no rate for cached tokens, they cost what others do."""

    def first(*names: str) -> Any:
        return next((found for name in names if (found := getattr(price, name, None)) is not None), None)

    kinds = {
        "input": first("input_mtok"),
        "cached_input": first("cache_read_mtok", "input_mtok"),
        "output": first("output_mtok"),
        "audio_input": first("input_audio_mtok"),
        "cached_audio_input": first("input_audio_mtok") and first("cache_audio_read_mtok", "input_audio_mtok"),
        "media_output": first(*MEDIA_OUTPUTS),
        "search_per_1k_prompts": first("web_searches_kcount"),
    }
    return {kind: found for kind, found in kinds.items() if found is not None}


def _at_size(price: Any, input_tokens: int) -> Decimal:
    """Past a tier's start, its rate applies to the whole invocation."""
    if not hasattr(price, "tiers"):
        return Decimal(price)
    reached = [tier for tier in price.tiers if input_tokens > tier.start]
    return Decimal(max(reached, key=lambda tier: tier.start).price if reached else price.base)
