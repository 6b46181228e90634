"""Defining the user's own files on a connection, and naming the one at fault."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import duckdb

from tasklake.errors import UsageError
from tasklake.graph.models import Model
from tasklake.graph.own import PARAMETERS, OwnFile, parameter_key
from tasklake.graph.runner import Runner
from tasklake.reports.catalog import Report, names_of
from tasklake.reports.options import Options
from tasklake.reports.queries import is_mistake, public_message, with_types
from tasklake.storage.base import Storage

_DATES = "is_in_range(MOMENT)"
_TASKS = "is_chosen(task_key)"


def refuse_ignored_filters(report: Report, options: Options) -> None:
    """A filter or parameter that reaches neither the file nor anything that it reads would leave unfiltered figures."""
    if not isinstance(report.model, OwnFile):
        return
    used = {parameter for name in report.reach for parameter in report.model.graph[name].parameters}
    for name in options.params:
        if name in PARAMETERS:
            raise UsageError(f"${name} comes from --{name.removesuffix('s')}, and not from --param. Give it there.")
        if parameter_key(name) not in used:
            known = ", ".join(f"${each}" for each in _params_of(report.model)) or "none"
            raise UsageError(f"--param gives {name}, but {report.model.file} has no ${name}. It takes {known}.")
    if options.month and "month" in used:
        used |= {"since", "until"}
    filters = {
        "since": (options.since, "--month" if options.month else "--since", _DATES),
        "until": (options.until, "--month" if options.month else "--until", _DATES),
        "root": (options.root, "--root", _TASKS),
        "agent": (options.agent, "--agent", _TASKS),
        "labels": (options.labels, "--label", _TASKS),
        "grain": (options.grain != "day", "--grain", "period_of(MOMENT)"),
    }
    for name, (is_given, flag, macro) in filters.items():
        if is_given and name not in used:
            raise UsageError(f"{report.model.file} would ignore {flag}. Use {macro} in it, or leave {flag} out.")


def define_own(runner: Runner, storage: Storage, file: OwnFile, params: Mapping[str, Any] | None = None) -> None:
    """Defines the file, the others that it reads, and the names by which they know what is built in.

    A view has no `params`, so a file that needs some can only be a report.
    """
    params = params or {}
    if missing := [name for name in _params_of(file) if name not in params]:
        flags = " ".join(f"--param {name}=VALUE" for name in missing)
        raise UsageError(
            f"{file.file} needs ${', $'.join(missing)}. Run it with `tasklake report {Report(file).name} {flags}`, or "
            "give `param` to an output or to Lake.report."
        )
    runner.graph = file.graph
    runner.connection.execute("create schema if not exists reports")
    for model in _with_inputs(file):
        with blamed_on(model if isinstance(model, OwnFile) else file, storage):
            is_widened = model.kind == "report" and model.columns and runner.values.get("by")
            if is_widened and model.name not in runner.defined:
                runner.supply(model.name, runner.query(model.name))  # With the columns that --by adds.
            own = {parameter_key(name): params[name] for name in model.params} if isinstance(model, OwnFile) else {}
            with_types(own, partial(_publish, runner, model))


def _publish(runner: Runner, model: Model, values: dict[str, Any]) -> None:
    runner.bind(**values)
    runner.publish(model.name, names_of(model))


def _with_inputs(file: OwnFile) -> list[Model]:
    return file.graph.in_order([file.name], lambda model: not isinstance(model, OwnFile))


def _params_of(file: OwnFile) -> list[str]:
    """Its own, and those of the files that it reads."""
    return sorted({name for model in _with_inputs(file) if isinstance(model, OwnFile) for name in model.params})


@contextmanager
def blamed_on(file: OwnFile, storage: Storage) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if not is_mistake(storage, error):
            raise
        own_names = [each.view for each in file.graph.values() if isinstance(each, OwnFile) and each is not file]
        raise file.fault(public_message(error, own_names).partition("\n\nLINE ")[0]) from None
