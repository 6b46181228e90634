"""What follows from the list of kept fields: the `fields=` mask, and the shape that DuckDB reads."""

from typing import Any

from msgspec import inspect

_DUCKDB_TYPES: dict[type, str] = {
    inspect.StrType: "VARCHAR",
    inspect.IntType: "BIGINT",
    inspect.FloatType: "DOUBLE",
    inspect.BoolType: "BOOLEAN",
    inspect.DictType: "MAP(VARCHAR, VARCHAR)",
}


def field_mask(message: type, with_text: bool = True) -> str:
    """Every kept leaf, in the syntax of Google's partial responses: `a,b(c,d)`."""
    return _mask(inspect.type_info(message), with_text)


def duckdb_shape(message: type) -> Any:
    """The second argument of `from_json`, before it is encoded."""
    return _shape(inspect.type_info(message))


def _unwrap(kind: inspect.Type) -> tuple[inspect.Type, str | None]:
    """The type without `| None`, and its title."""
    if isinstance(kind, inspect.UnionType):
        return _unwrap(kind.types[0])
    if isinstance(kind, inspect.Metadata):
        return kind.type, (kind.extra_json_schema or {}).get("title")
    return kind, None


def _mask(kind: inspect.Type, with_text: bool) -> str:
    kind, _ = _unwrap(kind)
    if isinstance(kind, inspect.ListType):
        return _mask(kind.item_type, with_text)
    if not isinstance(kind, inspect.StructType):
        return ""
    kept = [field for field in kind.fields if with_text or _unwrap(field.type)[1] != "free text"]
    inner = {field.encode_name: _mask(field.type, with_text) for field in kept}
    return ",".join(f"{name}({mask})" if mask else name for name, mask in inner.items())


def _shape(kind: inspect.Type) -> Any:
    kind, title = _unwrap(kind)
    if isinstance(kind, inspect.ListType):
        return [_shape(kind.item_type)]
    if isinstance(kind, inspect.StructType):
        # DuckDB has no empty struct. As JSON, `{}` is still told apart from absent.
        return {field.encode_name: _shape(field.type) for field in kind.fields} or "JSON"
    return "TIMESTAMPTZ" if title == "time" else _DUCKDB_TYPES[type(kind)]
