"""The built-in rates and ids, against Google's pricing page and against the installed genai-prices."""

import re
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from genai_prices.data import providers
from msgspec.structs import replace

from tasklake.pricing import vertex
from tasklake.pricing.vertex import built_in_rates, library_aliases, library_rates, model_aliases, reviewed_rates

GOOGLE = next(provider for provider in providers if provider.id == "google")
# Input, cached input and output; the same for long prompts, where that differs; and the premium in November 2026.
PRICING_PAGE = {
    "gemini-3.1-pro-preview": ("2 0.2 12", "4 0.4 18", "0"),
    "gemini-3-flash-preview": ("0.5 0.05 3", None, "0"),
    "gemini-3.7-flash": ("0.75 0.075 3.75", None, "0.1"),
    "gemini-3.6-flash": ("0.75 0.075 3.75", None, "0.1"),
    "gemini-3.5-flash": ("1.5 0.15 9", None, "0.1"),
    "gemini-3.5-flash-lite": ("0.3 0.03 2.5", None, "0.1"),
    "gemini-3.1-flash-lite": ("0.25 0.025 1.5", None, "0.1"),
    "gemini-2.5-pro": ("1.25 0.125 10", "2.5 0.25 15", "0"),
    "gemini-2.5-flash": ("0.3 0.03 2.5", None, "0"),
    "gemini-2.5-flash-lite": ("0.1 0.01 0.4", None, "0"),
    "gemini-2.0-flash": ("0.15 0.0375 0.6", None, "0"),  # The page gives no rate for its cached input.
}


def rate_on(model, day, size=0, rates=None):
    moment = datetime.fromisoformat(day).replace(tzinfo=UTC)
    (rate,) = [rate for rate in rates or built_in_rates() if rate.model == model and rate.covers(moment, size)]
    return rate


def text_rates(*arguments):
    rate = rate_on(*arguments)
    return f"{rate.input} {rate.cached_input} {rate.output}"


@pytest.mark.parametrize("model", PRICING_PAGE)
def test_rates_are_those_of_the_pricing_page(model):
    short, long, premium = PRICING_PAGE[model]
    for day in ("2026-06-30", "2026-11-15", "2026-12-31"):
        assert (text_rates(model, day, 200_000), text_rates(model, day, 200_001)) == (short, long or short)
    is_introductory = model in ("gemini-3.6-flash", "gemini-3.7-flash")
    assert text_rates(model, "2027-01-01") == ("1.5 0.15 7.5" if is_introductory else short)
    assert [rate_on(model, day).regional_premium for day in ("2026-06-30", "2026-07-01")] == [0, Decimal(premium)]


def test_grounding_is_by_the_prompt_on_gemini_2_and_by_the_query_later():
    kinds = [f"{tool}_per_1k_{unit}" for tool in ("search", "maps") for unit in ("prompts", "queries")]
    for model, expected in {
        "gemini-2.5-pro": [35, None, 25, None, 2.5],
        "gemini-3.5-flash": [None, 14, None, 14, 2.5],
        "claude-opus-5": [None] * 5,
    }.items():
        assert [
            getattr(rate_on(model, "2026-11-01"), kind) for kind in (*kinds, "retrieval_per_1k_prompts")
        ] == expected


def test_introductory_offers_end():
    assert [rate_on("muse-ember-1.1", day).output for day in ("2026-12-15", "2026-12-16")] == [0, Decimal("0.35")]
    assert [rate_on("gemini-3.8-flash", day).output for day in ("2026-12-31", "2027-01-01")] == [3.75, 7.5]
    assert [rate_on("gemini-4-argon", day).output for day in ("2026-11-30", "2026-12-01")] == [10, 20]


def test_every_premium_in_the_librarys_comments_is_charged():
    with_premium = {rate.model for rate in built_in_rates() if rate.regional_premium}
    commented = {model.id for model in GOOGLE.models if re.search("10% premium", model.price_comments or "")}
    assert len(commented) >= 10
    assert commented | {"gemini-3.8-flash", "gemini-4-argon"} <= with_premium
    assert not with_premium & {
        "claude-opus-4-1",
        "claude-4-sonnet",
        "claude-3-5-haiku",
        "gemini-pro",
        "gemini-flash-1.5",
    }


def comparable(rate):
    search = rate.search_per_1k_prompts
    return replace(rate, source="", search_per_1k_prompts=search if rate.model.startswith("gemini") else None)


def test_reviewed_rates_with_no_other_source_are_still_the_librarys():
    """If this fails after an upgrade, read the library's comments, and see whether Vertex AI's rate has changed too."""
    library = [comparable(rate) for rate in library_rates()]
    models = {rate.model for rate in library}
    taken = [rate for rate in reviewed_rates() if rate.source.startswith("genai-prices") and rate.model in models]
    assert len(taken) > 100
    moved = {rate.model for rate in taken if comparable(rate) not in library}
    assert moved == {"muse-ember-1.1"}  # Its free days cut the library's one rate in two.


def test_a_later_library_adds_models_with_their_familys_rules_and_moves_no_reviewed_rate(monkeypatch):
    old = rate_on("gemini-helium", "2026-12-20", rates=reviewed_rates())
    names = ("gemini-lithium", "gemini-5-pro-preview", "claude-opus-6-1")
    usurpers = ("gemini-2.5-pro", "gemini-2.5-pro-003", "gemini-3-flash")
    later = [replace(old, model=name, input=Decimal(99)) for name in names + usurpers]
    aliases = library_aliases() | {"gemini-lithium-latest": "gemini-lithium", "gemini-flash-latest": "gemini-lithium"}
    monkeypatch.setattr(vertex, "version", lambda name: "0.10.0")
    monkeypatch.setattr(vertex, "library_rates", lambda: later)
    monkeypatch.setattr(vertex, "library_aliases", lambda: aliases)
    rates = built_in_rates.__wrapped__()
    assert {rate.model for rate in rates if rate.input == 99} == set(names)
    assert [str(rate_on(name, "2026-12-20", rates=rates).regional_premium) for name in names] == ["0.1", "0", "0.1"]
    assert rate_on("gemini-lithium", "2026-12-20", rates=rates).maps_per_1k_queries == 14
    found = {alias.id: alias.model for alias in model_aliases.__wrapped__()}
    assert (found["gemini-lithium-latest"], found["gemini-flash-latest"]) == ("gemini-lithium", "gemini-3.8-flash")


def test_each_alias_has_the_rates_that_the_library_finds_for_it():
    # The library has no rule for the first four, and prices the last as its larger sibling.
    own = ("gemini-3-flash", "gemini-3-pro", "gemini-3.1-pro", "gemini-1.0-pro-vision", "gemini-1.5-flash-8b")
    rates = library_rates()
    for alias in model_aliases():
        if alias.id not in own and any(rate.model == alias.model for rate in rates):
            found = GOOGLE.find_model(alias.id, all_providers=providers).id.rpartition("/")[2]
            amounts = [{(r.input, r.output) for r in rates if r.model == name} for name in (found, alias.model)]
            assert amounts[0] == amounts[1], alias
