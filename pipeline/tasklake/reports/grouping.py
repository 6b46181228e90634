"""Turning --by into the `by_` columns that the `cost_by` macro groups on."""

from collections.abc import Sequence

from tasklake.lake.database import identifier, literal

_COLUMNS = {
    "task": {"task_key": "entries.task_key", "title": "task.title"},
    "root": {"root_key": "entries.root_key", "root_title": "root.title"},
    "model": {"model": "entries.model", "priced_as": "entries.priced_as"},
    "period": {"period": "periods.period"},
}
_JOINS = {
    "task": "left join tasks as task on task.task_key = entries.task_key",
    "root": "left join tasks as root on root.task_key = entries.root_key",
    "period": "inner join spend_periods as periods on periods.quarter = quarter_of(entries.spent_at)",
}


def grouped_entries(dimensions: Sequence[str]) -> str:
    """A query for the chosen entries, with a column or two for each dimension."""
    columns, joins = [], []
    for number, dimension in enumerate(dimensions):
        join = _JOINS.get(dimension, "")
        if key := dimension.partition(":")[2]:
            labelled = f"(from task_labels where key = {literal(key)}) as label{number}"
            join = f"left join {labelled} on label{number}.task_key = entries.task_key"
        joins.append(join)
        columns += [f"{source} as {identifier(f'by_{name}')}" for name, source in _columns(dimension, number).items()]
    return f"select {', '.join(columns)}, entries.* from chosen_entries as entries {' '.join(joins)}"


def group_order(dimensions: Sequence[str]) -> str:
    """Periods in order, then the dearest group first."""
    names = [identifier(name) for dimension in dimensions for name in _columns(dimension, 0)]
    leading = [name for name in ("period", "is_backlog desc") if name.split()[0] in dimensions]
    return ", ".join([*leading, "cost_usd desc nulls last", "tokens desc", *names])


def _columns(dimension: str, number: int) -> dict[str, str]:
    if key := dimension.partition(":")[2]:
        return {f"label_{key}": f"label{number}.value"}
    return _COLUMNS.get(dimension, {dimension: f"entries.{dimension}"})
