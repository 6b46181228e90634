"""Tables for Spark SQL. Each has a path of its own, so dropping it removes no file."""

import re

from tasklake.warehouses.datasets import Dataset, backquoted, spark_type, typed_fields


def definitions(datasets: list[Dataset], schema: str) -> str:
    name = ".".join(map(backquoted, schema.split(".")))
    return "\n".join([f"CREATE SCHEMA IF NOT EXISTS {name};\n", *(_table(each, name) for each in datasets)])


def _table(dataset: Dataset, schema: str) -> str:
    name = f"{schema}.{backquoted(dataset.name)}"
    columns = ",\n  ".join(
        f"{backquoted(field.name)} {kind}" + (f" COMMENT {_text(field.description)}" if field.description else "")
        for field, kind in typed_fields(dataset, "Spark", spark_type)
    )
    path = dataset.pattern(r"[][*?{}\\]", r"\\\g<0>").removesuffix("/*.parquet" if dataset.is_folder else "")
    return (
        f"DROP TABLE IF EXISTS {name};\n"
        f"CREATE TABLE {name} (\n  {columns}\n)\nUSING PARQUET\n"
        # Otherwise a Hive metastore makes a folder at the path, which may be a pattern, or where an output is to go.
        f"OPTIONS (path {_text(path)}, skipHiveMetadata 'true')\nCOMMENT {_text(dataset.description)};\n"
    )


def _text(text: str) -> str:
    """It holds no semicolon, so a script can be cut at those, and no `${`, which Spark would fill in."""
    quoted = text.replace("\\", "\\\\").replace("'", "\\'")
    return "'" + re.sub(r"[;\x00-\x1f]|\$(?=\{)", lambda found: f"\\u{ord(found[0]):04x}", quoted) + "'"
