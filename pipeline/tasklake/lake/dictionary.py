"""Prints docs/tables.md from the declared columns: `make docs`."""

from tasklake.lake.schema import TABLES

OPENING = """# Tables

Made by `make docs` from `sql/tasklake_sql/schema/tables.toml`, which also gives the Parquet schemas and the column
comments. Each table is the folder `tables/NAME` of a lake. Times are UTC, to the microsecond. Budget tokens are
uncached input plus output and thinking; [spend](spend.md) and [status](status.md) give the rules.
"""


def data_dictionary() -> str:
    lines = [OPENING]
    for table in TABLES.values():
        lines += [f"## {table.name}", "", f"One row per {table.one_row_per}.", ""]
        lines += ["| column | type | unit | meaning |", "|---|---|---|---|"]
        lines += [f"| `{each.name}` | {each.type} | {each.unit} | {each.meaning} |" for each in table.columns]
        lines += [""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(data_dictionary(), end="")
