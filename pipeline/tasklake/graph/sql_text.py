"""Reading and writing SQL as text: quoting, and finding the names that a file uses."""

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from itertools import chain
from numbers import Integral
from typing import Any

_QUOTED = r"""'[^']*(?:''[^']*)*'|"[^"]*(?:""[^"]*)*\""""
_QUOTED_OR_COMMENT = re.compile(rf"({_QUOTED}|--[^\n]*|/\*.*?\*/)", re.DOTALL)
# Users' SQL may also hold E'...' and $tag$...$tag$ texts, and names with a dollar sign.
_OTHER_TEXT = r"\b[eE]'(?:[^'\\]|\\.|'')*'|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$"
_PARAMETER = re.compile(rf"{_OTHER_TEXT}|{_QUOTED}|(?<=\w)\$\w*|\$(?P<name>\w+)", re.DOTALL)
# After `from` or `join` comes a relation, or a table macro with the relation's name as its first argument.
_READ = re.compile(
    rf"is (?:not )?distinct from\b|(?:from|join)(?<!\w....) (?:\w+\( ?'(\w+)'|(\w+)\b(?![(.]))|:= '(\w+)'|{_QUOTED}"
)
_LOCAL_NAME = re.compile(r"\b(\w++) as (?:not )?(?:materialized )?\(")
_CALL = re.compile(rf"{_QUOTED}|\b(\w++)\(")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def constant(value: Any, type: str) -> str:
    """Whatever the value holds, it is quoted and then cast, and so stays a value. With no type, it keeps its own."""
    if not type:
        return _as_it_is(value)
    if isinstance(value, list | tuple):
        return f"cast([{', '.join(literal(str(item)) for item in value)}] as {type})"
    return f"cast({'null' if value is None else literal(str(value))} as {type})"


def _as_it_is(value: Any) -> str:
    """A text is not cast, so that DuckDB reads it as whatever it is compared with."""
    match value:
        case None:
            return "null"
        case bool():
            return constant(value, "boolean")
        case list() | tuple():
            return f"[{', '.join(map(_as_it_is, value))}]"
        case Integral():
            return f"({int(value)})"
        case Decimal() if value.is_finite():
            return f"({value:f})"
        case float():
            return constant(value, "double")
        case datetime():
            return constant(value, "timestamptz")
        case date():
            return constant(value, "date")
    return f"({literal(str(value))})"


def bare(sql: str) -> str:
    """The same statement on one line, without comments."""
    # Quoted texts are set aside, so that the rest is split in one call. Every command does this for a hundred files.
    pieces, texts = _QUOTED_OR_COMMENT.split(sql), []
    for place in range(1, len(pieces), 2):
        if is_text := pieces[place][0] in "'\"":
            texts.append(pieces[place])
        pieces[place] = "\0" if is_text else " "
    between = " ".join("".join(pieces).split()).split("\0")
    return "".join(chain.from_iterable(zip(between, [*texts, ""], strict=True)))


def relations_in(bare_sql: str) -> list[str]:
    """What the statement reads, apart from its own common table expressions."""
    local = set(_LOCAL_NAME.findall(bare_sql))
    names = ("".join(groups) for groups in _READ.findall(bare_sql))
    return [name for name in dict.fromkeys(names) if name and name not in local]


def calls_in(bare_sql: str) -> list[str]:
    return list(dict.fromkeys(filter(None, _CALL.findall(bare_sql))))


def with_places(bare_sql: str, places: Mapping[str, str]) -> str:
    """The statement, with each of these names replaced by its place where it is read or called."""

    def placed(found: re.Match[str]) -> str:
        if not found.lastindex or found[found.lastindex] not in places:
            return found[0]
        start, end = (each - found.start() for each in found.span(found.lastindex))
        return f"{found[0][:start]}{places[found[found.lastindex]]}{found[0][end:]}"

    return _CALL.sub(placed, _READ.sub(placed, bare_sql))


def parameters_in(bare_sql: str) -> list[str]:
    found = _PARAMETER.finditer(bare_sql) if "$" in bare_sql else ()
    return list(dict.fromkeys(each["name"] for each in found if each["name"]))


def with_parameters(bare_sql: str, value_of: Callable[[str], str]) -> str:
    return _PARAMETER.sub(lambda found: value_of(found["name"]) if found["name"] else found[0], bare_sql)
