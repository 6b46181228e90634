"""The user's own SQL, in the folder `sql_dir`, as more reports of the graph. Only readers ever see it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb

from tasklake.errors import TasklakeError, UsageError
from tasklake.graph import sql_text
from tasklake.graph.declarations import Covers, Declaration, Parameter
from tasklake.graph.models import GRAPH, Graph, Model

# The filters give these. Any other $name takes its value from --param.
PARAMETERS = ("since", "until", "month", "root", "agent", "labels", "by", "tz", "grain")


@dataclass
class Uses:
    """The names in a query, in lower case. A relation comes with any schema, and is none of the query's own."""

    relations: list[tuple[str, ...]] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    # The texts that each table function is given, which is how a macro is told a relation.
    texts: list[tuple[str, str]] = field(default_factory=list)


def name_of(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def parameter_key(name: str) -> str:
    """What the graph calls a file's $name. One of the user's own must never reach a built-in step."""
    return name if name in PARAMETERS else f"param_{name}"


class OwnFile(Model):
    """NAME.sql. Whatever needs its text raises a UsageError that names it, if it is broken."""

    kind = "report"
    condition = None

    def __init__(self, graph: Graph, files: list[Path]) -> None:
        """More than one file is a fault: their names differ only in spelling."""
        super().__init__(graph, files[0].with_name(name_of(files[0].stem)), set())
        self.name = _key_of(self.view)
        self.file = files[0]
        self._twins = files[1:]

    @property
    def view(self) -> str:
        return self.path.name

    def place_in(self, schema: str | None) -> str:
        return f"main.{sql_text.identifier(self.view)}"

    def sql_with(self, places: Mapping[str, str]) -> str:
        return self.sql

    @property
    def spellings(self) -> set[str]:
        """The names of its view: team-cost.sql is team_cost, and in quotes "team-cost" too."""
        return {self.view, self.file.stem.lower()}

    def fault(self, cause: object) -> UsageError:
        return UsageError(f"{self.file} can't be used. {str(cause).rstrip()}")

    @cached_property
    def text(self) -> str:
        if self._twins:
            raise self.fault(f"{self._twins[0].name} has the same name, {self.view}. Rename one.")
        try:
            return self.file.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise self.fault(f"It can't be read as UTF-8 text: {error}. Save it again.") from None

    @cached_property
    def declared(self) -> Declaration:
        question, covers = f"The query in {self.file.name}.", None
        with suppress(TasklakeError):  # A broken file is still listed.
            question = comment[1].strip() if (comment := re.match(r"\s*--+(.*\w.*)", self.text)) else question
            inputs = self.graph.inputs_of(self.name)
            files = [self, *(each for each in inputs if isinstance(each, OwnFile))]
            if GRAPH["priced_entries"] in inputs or any("task_costs" in each.reads for each in files):
                covers = Covers("chosen_sums")
        return Declaration(kind="report", question=question, covers=covers)

    @cached_property
    def sql(self) -> str:
        _ = self._uses  # Nothing runs unchecked.
        return sql_text.with_parameters(without_comments(self.text), lambda name: f"${parameter_key(name.lower())}")

    @cached_property
    def reads(self) -> list[str]:
        told = [(text,) for call, text in self._uses.texts if call in self.macros or call == "query_table"]
        names = list(dict.fromkeys(filter(None, map(self._relation, [*self._uses.relations, *told]))))
        for name in names:
            if name in GRAPH and not _is_readable(GRAPH[name]):
                raise self.fault(f"It reads {name}, which is no table or view. Read one of those.")
        return names

    @cached_property
    def macros(self) -> list[str]:
        return [name for name in dict.fromkeys(self._uses.calls) if name in GRAPH and GRAPH[name].kind == "macro"]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        own = {parameter_key(name): Parameter("", f"The value of --param {name}.") for name in self.params}
        return own | {name: GRAPH.parameter(name) for name in self._uses.parameters if name in PARAMETERS}

    @cached_property
    def params(self) -> list[str]:
        """The $names that --param must give."""
        if any(name.isdigit() for name in self._uses.parameters):
            raise self.fault("It has a parameter with no name. Write each as $NAME.")
        return sorted(set(self._uses.parameters) - set(PARAMETERS))

    @cached_property
    def _uses(self) -> Uses:
        text = self.text
        try:
            return uses_of(text)
        except UsageError as error:
            raise self.fault(error) from None

    def _relation(self, path: tuple[str, ...]) -> str | None:
        name = name_of(path[-1])
        if _key_of(name) in self.graph:
            return _key_of(name)
        if path[-2:-1] == ("reports",) or name not in self.graph or name in filtered_tables():
            name = _report_files().get(name, name)
        return name if name in self.graph and self.graph[name].kind != "macro" else None


class OwnGraph(Graph):
    """The built-in graph with the files of a folder. A file that has a public name is left out."""

    def __init__(self, folder: str | Path | None) -> None:
        self.folder, self.constants = GRAPH.folder, GRAPH.constants
        self.own_folder = Path(folder).expanduser() if folder else None
        # Why each name was left out. A folder that can't be listed has the name "".
        self.left_out: dict[str, str] = {}
        self.own: dict[str, OwnFile] = {}
        for name, files in self._files_by_name().items():
            if _is_reserved(name):
                self.left_out[name] = f"{files[0]} is left out, as {name} is a built-in name. Rename the file."
            else:
                self.own[name] = OwnFile(self, files)
        self._models = {**GRAPH, **{file.name: file for file in self.own.values()}}

    @cached_property
    def texts(self) -> dict[Path, str]:
        """Differs once a file has been added, changed or removed."""
        texts = {}
        for model in self.own.values():
            try:
                texts[model.file] = model.text
            except UsageError as fault:
                texts[model.file] = str(fault)
        return texts

    def _files_by_name(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        try:
            for file in sorted(self.own_folder.iterdir()) if self.own_folder else ():
                if file.suffix.lower() == ".sql" and name_of(file.stem) and not file.name.startswith("."):
                    files[name_of(file.stem)].append(file)
        except OSError as error:
            self.left_out[""] = f"sql_dir is {self.own_folder}, which can't be read: {error.strerror}. Correct it."
        return files


def _key_of(view: str) -> str:
    """Its name in the graph, which no step can have."""
    return f"{view}.sql"


def _is_reserved(name: str) -> bool:
    return (name in GRAPH and GRAPH[name].kind in ("table", "view", "report")) or name in _report_files()


def filtered_tables() -> set[str]:
    """Those whose names stand for a report in users' SQL, so that the filters apply."""
    return {model.view for model in GRAPH.of_kind("report").values() if model.declared.filters_table}


def _report_files() -> dict[str, str]:
    """The file of each built-in report whose name is not its file's."""
    return {model.declared.name: name for name, model in GRAPH.of_kind("report").items() if model.declared.name}


def _is_readable(model: Model) -> bool:
    """Not a report that needs a flag, which would be empty without it, nor the log, which a views file can't follow."""
    reach = [model] if model.kind == "table" else [model, *GRAPH.inputs_of(model.name)]
    needs_flag = any(parameter.is_required for each in reach for parameter in each.declared.parameters.values())
    return not needs_flag and not any(each.kind in ("log", "staged") for each in reach)


def without_comments(text: str) -> str:
    """Also without semicolons, and with each line in its place. Tokens are placed by byte."""
    data = bytearray(text.encode())
    for (start, kind), (end, _) in pairwise([*duckdb.tokenize(text), (len(data), None)]):
        if data[start : start + 1] == b";" or (kind and kind.name == "comment"):
            data[start:end] = bytes(byte if byte == ord("\n") else ord(" ") for byte in data[start:end])
    return data.decode()


def uses_of(text: str) -> Uses:
    """Refuses all but one query that reads."""
    uses = Uses()
    for node, local in _nodes(_tree(text)):
        if node.get("type") == "BASE_TABLE":
            path = tuple(part.lower() for part in node["qualified_name"]["path"] if part)
            uses.relations += [] if len(path) == 1 and path[0] in local else [path]
        elif node.get("type") == "TABLE_FUNCTION":
            literals = (each for each, _ in _nodes(node["function"]) if each.get("kind") == "STRING")
            uses.texts += [(node["function"]["function_name"].lower(), each["text"].lower()) for each in literals]
        elif node.get("class") == "FUNCTION":
            uses.calls.append(node["function_name"].lower())
        elif node.get("class") == "PARAMETER":
            uses.parameters.append(node["identifier"].lower())
    return uses


def _tree(text: str) -> Any:
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        try:
            kinds = [statement.type.name for statement in connection.extract_statements(text)]
            ((tree,),) = connection.execute("select json_serialize_sql(?)", [text]).fetchall()
            parsed = json.loads(tree)
        except (duckdb.Error, RecursionError) as error:
            raise UsageError(str(error).rstrip()) from None
    if len(kinds) != 1:
        raise UsageError(f"It holds {len(kinds)} statements. Keep one query.")
    if parsed["error"]:
        pivot = "A view can hold a pivot only if it lists its values: on COLUMN in ('a', 'b')."
        raise UsageError(pivot if kinds == ["MULTI"] else "Only a query that reads can run. Keep its `select` alone.")
    return parsed["statements"]


def _nodes(tree: Any) -> Iterator[tuple[dict[str, Any], frozenset[str]]]:
    """Each node, with the names that a `with` has given by then."""
    waiting: list[tuple[Any, frozenset[str]]] = [(tree, frozenset())]
    while waiting:
        node, local = waiting.pop()
        if isinstance(node, list):
            waiting += [(each, local) for each in node]
        elif isinstance(node, dict):
            local |= {node["cte_name"].lower()} if node.get("type") == "RECURSIVE_CTE_NODE" else set()
            for entry in node.get("cte_map", {}).get("map", ()):
                waiting.append((entry["value"], local))
                local |= {entry["key"].lower()}
            yield node, local
            waiting += [(value, local) for key, value in node.items() if key != "cte_map"]
