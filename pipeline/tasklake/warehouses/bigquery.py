"""External tables for BigQuery."""

import json
import logging
import re
from collections.abc import Iterator

from tasklake.delivery.outputs import LABEL, MONTH
from tasklake.warehouses.datasets import BIGQUERY_NAME, Dataset, bigquery_type, typed_fields

log = logging.getLogger(__name__)

MAX_DESCRIPTION = 1024


def definitions(datasets: list[Dataset], schema: str) -> str:
    for warning in _warnings(datasets):
        log.warning(warning)
    statements = [f"CREATE SCHEMA IF NOT EXISTS `{schema}`;\n", *(_table(each, schema) for each in datasets)]
    return "\n".join(statements)


def _table(dataset: Dataset, schema: str) -> str:
    options = [
        "format = 'PARQUET'",
        f"uris = [{_text(_uri(dataset))}]",
        # Dollars have 18 decimals. By default BigQuery takes NUMERIC, which has 9.
        "decimal_target_types = ['NUMERIC', 'BIGNUMERIC']",
        "enable_list_inference = TRUE",
        f"description = {_text(dataset.description[:MAX_DESCRIPTION])}",
    ]
    columns, settings = (",\n  ".join(lines) for lines in (_columns(dataset), options))
    return (
        f"CREATE OR REPLACE EXTERNAL TABLE `{schema}.{dataset.name}` (\n  {columns}\n)\nOPTIONS (\n  {settings}\n);\n"
    )


def _columns(dataset: Dataset) -> Iterator[str]:
    for field, kind in typed_fields(dataset, "BigQuery", bigquery_type):
        if not BIGQUERY_NAME.fullmatch(field.name):
            log.warning("%s.%s is left out, as BigQuery takes only letters, digits and _.", dataset.name, field.name)
        elif field.description:
            yield f"`{field.name}` {kind} OPTIONS (description = {_text(field.description[:MAX_DESCRIPTION])})"
        else:
            yield f"`{field.name}` {kind}"


def _uri(dataset: Dataset) -> str:
    """An address may have one `*`, which also matches slashes, and no other wildcard."""
    if dataset.is_folder:
        return f"{dataset.location}/*.parquet"
    return re.sub(r"\*.*\*", "*", LABEL.sub("*", dataset.location).replace(MONTH, "20*"))


def _warnings(datasets: list[Dataset]) -> Iterator[str]:
    local = [each for each in datasets if not each.location.startswith("gs://")]
    if any(each.is_folder for each in local):
        yield "BigQuery reads only gs://, and this lake is a folder. Export to a bucket, and give --lake gs://BUCKET/PATH."
    for dataset in datasets:
        if dataset in local and not dataset.is_folder:
            yield f"BigQuery can't read {dataset.location}. Give that output a gs:// path."
        matches = re.compile(".*".join(map(re.escape, _uri(dataset).split("*")))).fullmatch
        for other in datasets:
            if other is not dataset and matches(_uri(other)):
                yield f"In BigQuery, {dataset.name} would also read {other.location}. Give each a folder of its own."


def _text(text: str) -> str:
    """BigQuery's escapes include all of JSON's."""
    return json.dumps(text, ensure_ascii=False)
