"""What there is to define: each set of Parquet files, with its columns. It follows from the graph alone."""

import glob
import logging
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from tasklake.delivery.outputs import LABEL, MONTH, Output
from tasklake.errors import TasklakeError
from tasklake.graph.models import GRAPH, Model
from tasklake.graph.own import OwnFile
from tasklake.graph.runner import STEPS_SCHEMA, Purpose, Runner
from tasklake.render.files import write_file
from tasklake.reports.own_reports import define_own
from tasklake.storage.local import LocalStorage

log = logging.getLogger(__name__)

# The arguments of `Dataset.pattern` for Python and DuckDB.
GLOB_ESCAPE = (r"[*?\[]", r"[\g<0>]")
MONTH_GLOB = "[0-9][0-9][0-9][0-9]-[0-9][0-9]"
# BigQuery takes no other names in an external table.
BIGQUERY_NAME = re.compile(r"[A-Za-z_]\w{0,299}", re.ASCII)
# In BigQuery, and in Spark.
_PLAIN: dict[pa.DataType, tuple[str | None, str | None]] = {
    pa.bool_(): ("BOOL", "BOOLEAN"),
    pa.int8(): ("INT64", "TINYINT"),
    pa.int16(): ("INT64", "SMALLINT"),
    pa.int32(): ("INT64", "INT"),
    pa.int64(): ("INT64", "BIGINT"),
    pa.uint8(): ("INT64", "SMALLINT"),
    pa.uint16(): ("INT64", "INT"),
    pa.uint32(): ("INT64", "BIGINT"),
    # BigQuery would take it as INT64, and fail on the upper half of its values.
    pa.uint64(): (None, "DECIMAL(20, 0)"),
    pa.float32(): ("FLOAT64", "FLOAT"),
    pa.float64(): ("FLOAT64", "DOUBLE"),
    pa.string(): ("STRING", "STRING"),
    pa.binary(): ("BYTES", "BINARY"),
    pa.date32(): ("DATE", "DATE"),
    pa.timestamp("us", "UTC"): ("TIMESTAMP", "TIMESTAMP"),
    pa.timestamp("us"): ("TIMESTAMP", "TIMESTAMP_NTZ"),
}


@dataclass(frozen=True)
class Field:
    name: str
    type: pa.DataType
    description: str


@dataclass(frozen=True)
class Dataset:
    name: str
    description: str
    fields: list[Field]
    # A table's folder, or an output's file. With {month} or {label:KEY}, that stands for all its files.
    location: str
    is_folder: bool
    key: tuple[str, ...] = ()

    def pattern(self, special: str, escaped: str) -> str:
        """A glob for the files, in which each `special` character of the location is rewritten as `escaped`."""
        months = (part.split(MONTH) for part in LABEL.split(self.location)[::2])
        parts = (MONTH_GLOB.join(re.sub(special, escaped, text) for text in each) for each in months)
        return "*".join(parts) + ("/*.parquet" if self.is_folder else "")


def datasets(lake: str, outputs: list[Output]) -> list[Dataset]:
    found = {each.name: each for each in _tables(_absolute(lake))}
    for output in outputs:
        if output.report and output.target.format == "parquet":
            name = next(name for name in _names_for(output) if name not in found)
            try:
                found[name] = _of_output(name, output, output.report.model)
            except (TasklakeError, duckdb.Error) as error:
                log.warning("The output %s is left out: %s", output.path, error)
    for each in found.values():
        pattern = each.pattern(*GLOB_ESCAPE)
        others = [other.name for other in found.values() if other is not each and fnmatchcase(other.location, pattern)]
        if others and LABEL.search(each.location):
            log.warning("%s would read the files of %s too. Give it a folder of its own.", each.name, ", ".join(others))
    return list(found.values())


def warn_of_missing_files(found: list[Dataset]) -> None:
    """An engine's own error would not name the cure. A bucket is not looked at."""
    local = (each for each in found if "://" not in each.location)
    # pathlib has no glob for a whole path.
    missing = [each for each in local if not glob.glob(each.pattern(*GLOB_ESCAPE))]  # noqa: PTH207
    for is_folder, cure in ((True, "`tasklake export`, or check --lake"), (False, "`tasklake outputs`")):
        if names := [each.name for each in missing if each.is_folder == is_folder]:
            log.warning("These have no files yet, so a query of them would fail: %s. Run %s.", ", ".join(names), cure)


@contextmanager
def over_empty_tables() -> Iterator[Runner]:
    """Gives the columns of any relation, with no lake."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        yield Runner(
            connection, lambda each: each.empty_query if each.kind == "table" else None, Purpose.READING, STEPS_SCHEMA
        )


def _tables(lake: str) -> Iterator[Dataset]:
    with duckdb.connect() as connection:
        for name, table in GRAPH.public("table").items():
            fields = _fields(connection, connection.sql(table.empty_query), table)
            yield Dataset(
                name, _description(table), fields, f"{lake}/tables/{name}", is_folder=True, key=table.declared.key
            )


def _of_output(name: str, output: Output, model: Model) -> Dataset:
    """Its report is run over empty tables, as --by and --grain decide the columns."""
    with over_empty_tables() as runner:
        runner.bind(**output.options.parameters())
        if isinstance(model, OwnFile):
            with tempfile.TemporaryDirectory() as no_lake:
                define_own(runner, LocalStorage(Path(no_lake)), model, output.options.params)
        fields = _fields(runner.connection, runner.relation(model.name).limit(0), model)
    return Dataset(name, _description(model), fields, _absolute(output.path), is_folder=False)


def _fields(connection: duckdb.DuckDBPyConnection, no_rows: duckdb.DuckDBPyRelation, model: Model) -> list[Field]:
    """With the types that they have once they are written as Parquet."""
    with tempfile.TemporaryDirectory(prefix="tasklake-") as folder:
        write_file(connection, no_rows, "parquet", Path(folder, "empty"))
        schema = pq.read_schema(Path(folder, "empty"))
    is_own = isinstance(model, OwnFile)  # There a familiar name may mean something else.
    return [Field(each.name, each.type, "" if is_own else model.comment_on(each.name)) for each in schema]


def _description(model: Model) -> str:
    return f"One row per {model.declared.one_row_per}." if model.declared.one_row_per else model.declared.question


def _names_for(output: Output) -> Iterator[str]:
    """The file's name, or else its report's."""
    for text in (PurePath(LABEL.sub("-", output.path)).stem.replace(MONTH, ""), output.name.replace("-", "_")):
        name = "_".join(re.findall(r"[a-z0-9]+", text.lower()))
        if name[:1].isalpha():
            yield name
            yield f"{name}_output"
    yield from (f"output_{number}" for number in range(1, 10**6))


def _absolute(place: str) -> str:
    if "://" in place:
        return re.sub(r"(?i)^gcs?://|^gs://", "gs://", place).rstrip("/")
    return str(Path(place).expanduser().resolve())


def bigquery_type(kind: pa.DataType) -> str | None:
    if pa.types.is_decimal(kind):
        return "NUMERIC" if kind.scale <= 9 and kind.precision - kind.scale <= 29 else "BIGNUMERIC"
    if pa.types.is_map(kind):  # BigQuery has no maps, and reads the groups in which Parquet holds one.
        return bigquery_type(
            pa.struct({"key_value": pa.list_(pa.struct({"key": kind.key_type, "value": kind.item_type}))})
        )
    if pa.types.is_list(kind):
        item = bigquery_type(kind.value_type)
        return f"ARRAY<{item}>" if item and not item.startswith("ARRAY") else None
    if pa.types.is_struct(kind) and all(BIGQUERY_NAME.fullmatch(each.name) for each in kind):
        return _struct(kind, bigquery_type, " ")
    return _plain(kind)[0]


def spark_type(kind: pa.DataType) -> str | None:
    if pa.types.is_decimal(kind):
        return f"DECIMAL({kind.precision}, {kind.scale})"
    if pa.types.is_map(kind):
        key, item = spark_type(kind.key_type), spark_type(kind.item_type)
        return key and item and f"MAP<{key}, {item}>"
    if pa.types.is_list(kind):
        return (item := spark_type(kind.value_type)) and f"ARRAY<{item}>"
    return _struct(kind, spark_type, ": ") if pa.types.is_struct(kind) else _plain(kind)[1]


def typed_fields(
    dataset: Dataset, engine: str, type_of: Callable[[pa.DataType], str | None]
) -> Iterator[tuple[Field, str]]:
    for field in dataset.fields:
        if name := type_of(field.type):
            yield field, name
        else:
            log.warning(
                "%s.%s is left out, as %s can't read its type. Cast it to text.", dataset.name, field.name, engine
            )


def backquoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _plain(kind: pa.DataType) -> tuple[str | None, str | None]:
    if isinstance(kind, pa.BaseExtensionType):  # JSON and UUID, which BigQuery's mapping lacks.
        return None, "STRING" if kind.extension_name == "arrow.json" else None
    return _PLAIN.get(kind, (None, None))


def _struct(kind: pa.DataType, type_of: Callable[[pa.DataType], str | None], separator: str) -> str | None:
    members = [(backquoted(each.name), type_of(each.type)) for each in kind]
    if not all(name for _, name in members):
        return None
    return f"STRUCT<{', '.join(f'{member}{separator}{name}' for member, name in members)}>"
