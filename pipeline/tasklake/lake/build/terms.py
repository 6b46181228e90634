"""Which tables follow from which terms."""

from collections.abc import Collection
from functools import cache

from tasklake.graph.models import GRAPH


@cache
def terms_behind(table: str) -> frozenset[str]:
    """The columns of `terms` that it follows from. The SQL reads each as a relation or a $parameter of that name."""
    models = GRAPH.in_order([table], lambda model: model.name == "current_terms")
    names = {name for model in models for name in (model.name, *model.parameters)}
    columns = GRAPH["terms"].types.keys() - {"run_number", "recorded_at"}
    return frozenset({"tz" if name == "lake_tz" else name for name in names} & columns)


def tables_behind(columns: Collection[str]) -> list[str]:
    """The tables that other values in these columns of `terms` would change."""
    return [table for table in GRAPH.of_kind("table") if terms_behind(table).intersection(columns)]
