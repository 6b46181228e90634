"""`tasklake check`: the files, the log, the keys, the SQL checks, and the tables against the log. Changes nothing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from tasklake.graph.models import GRAPH, Model
from tasklake.graph.runner import Row, records_of
from tasklake.graph.sql_text import identifier
from tasklake.lake.database import HOW_TO_RECOVER_LOG, REBUILD, damaged_files
from tasklake.lake.draft import Draft, tried
from tasklake.lake.losses import skipped_losses, unnoticed_losses
from tasklake.lake.manifest import Manifest, read_manifest
from tasklake.lake.tables import build_again, build_whole_tables
from tasklake.lake.writer import is_published, published_files
from tasklake.reports.notes.closing import on_lost_months
from tasklake.reports.options import parse_options
from tasklake.reports.reader import Outdated, Reader, open_reader, rereading
from tasklake.storage.base import Storage

MOST_FINDINGS = 10
REPUBLISH = "A writer is at work, or stopped just after its commit. The next export refreshes them."


class SqlCheck(NamedTuple):
    """Its query gives `is_fault`, then the column that orders its findings, then their other facts."""

    describe: Callable[[Row], str]
    advice: str


@dataclass
class Result:
    name: str
    advice: str
    is_fault: bool
    findings: list[str] = field(default_factory=list)
    finding_count: int = 0


@rereading
def run_checks(storage: Storage) -> tuple[list[Result], str | None]:
    """The results, and a line on the ledgers. It stops after damaged files, as queries over them would mislead."""
    manifest = read_manifest(storage)
    faults = dict(damaged_files(storage, manifest.files()))
    if faults and read_manifest(storage) != manifest:
        raise Outdated("Writers kept changing the lake while it was checked. Try again.")
    advice = HOW_TO_RECOVER_LOG if any(path.startswith("log/") for path in faults) else REBUILD
    files = _result("files", advice, [f"{storage.url}/{path} is {fault}" for path, fault in faults.items()])
    results = [files, _published_tables(storage, manifest)]
    if faults:
        return results, None
    with open_reader(storage, parse_options()) as reader:
        return [*results, *_results(reader)], describe_ledgers(reader)


def _results(reader: Reader) -> Iterator[Result]:
    yield _result("whole log", HOW_TO_RECOVER_LOG, [f"{loss} is missing" for loss in unnoticed_losses(reader.runner)])
    if skipped := [f"{loss} was skipped. {loss.consequence}" for loss in skipped_losses(reader.runner)]:
        yield _result("earlier losses", "", skipped, is_fault=False)
    yield _result("closed months", "", [note.text for note in on_lost_months(reader)])
    yield _unique_keys(reader)
    yield from (_findings(reader, name, check) for name, check in SQL_CHECKS.items())
    yield _result("tables against the log", REBUILD, _tables_unlike_log(reader))


def _findings(reader: Reader, name: str, check: SqlCheck) -> Result:
    found = reader.runner.relation(name).select("*, count(*) over () as finding_count")
    rows = records_of(found.order(f"is_fault desc, {found.columns[1]}").limit(MOST_FINDINGS))
    is_fault, total = (rows[0]["is_fault"], rows[0]["finding_count"]) if rows else (False, 0)
    return Result(name.replace("_", " "), check.advice, is_fault, [*map(check.describe, rows)], total)


def _unique_keys(reader: Reader) -> Result:
    findings, total = [], 0
    for name, table in GRAPH.of_kind("table").items():
        if table.declared.key:
            key = ", ".join(map(identifier, table.declared.key))
            repeated = f"select {key} from {reader.runner.define(name)} group by all having count(*) > 1"
            rows = reader.database.connection.sql(repeated).select(f"concat_ws(', ', {key}), count(*) over ()")
            found = rows.order("1").limit(MOST_FINDINGS).fetchall()
            findings += [f"{name} repeats {values}" for values, _ in found]
            total += found[0][1] if found else 0
    return Result("unique keys", REBUILD, bool(total), findings[:MOST_FINDINGS], total)


def _result(name: str, advice: str, findings: list[str], *, is_fault: bool = True) -> Result:
    return Result(name, advice, is_fault and bool(findings), findings[:MOST_FINDINGS], len(findings))


def _published_tables(storage: Storage, manifest: Manifest) -> Result:
    """A writer refreshes them after its commit, so they are damaged only if they differ while none is at that."""
    findings = _unpublished(storage, manifest) if is_published(storage, manifest) else None
    if findings is None or (findings and read_manifest(storage).tables != manifest.tables):
        return _result("published tables", REPUBLISH, ["tables/ is not at the commit that was checked"], is_fault=False)
    return _result("published tables", REBUILD, findings)


def _unpublished(storage: Storage, manifest: Manifest) -> list[str]:
    checksums = {file.path: file.crc32 for file in manifest.files()}
    wanted = {path: checksums[source] for path, (source, _) in published_files(manifest).items()}
    wrong = [path for path, checksum in wanted.items() if storage.checksum(path) != checksum]
    strays = [path for path in storage.sizes("tables") if path not in wanted and path.endswith(".parquet")]
    return [f"{storage.url}/{path} is missing, damaged or out of date" for path in wrong] + [
        f"{storage.url}/{path} is no part of the table, yet plain readers include it; remove it" for path in strays
    ]


def _tables_unlike_log(reader: Reader) -> list[str]:
    def build(draft: Draft) -> None:
        build_again(draft, GRAPH.of_kind("table"), logs_spend=False)
        build_whole_tables(draft)

    def digest(table: Model, source: Manifest) -> object:
        rows = database.connection.sql(database.scan(table, source.files_of(table)))
        return rows.set_alias("each").aggregate("count(*), sum(hash(each))").fetchall()

    database, log_only = reader.database, msgspec.structs.replace(reader.manifest, tables={})
    rebuilt = tried(database.storage, log_only, database.folder, build)
    unlike = [
        name
        for name, table in GRAPH.of_kind("table").items()
        if digest(table, reader.manifest) != digest(table, rebuilt)
    ]
    return [f"{table} is not what the log gives" for table in unlike]


def _tree_sum(row: Row) -> str:
    ours, theirs = row["subtree_tokens"], row["tokens_spent"]
    excuse = "" if row["is_fault"] else " (still running)" if row["is_spending"] else " (has deleted tasks)"
    sums = f"adds up to {ours:,} tokens and the server says {theirs:,}"
    return f"{row['task_key']} {sums}: a difference of {ours - theirs:,}{excuse}"


def _unmatched_close(row: Row) -> str:
    if row["close_count"]:
        return f"{row['month']} stands closed twice, as the record of its reopening is lost"
    return f"{row['month']} was closed, but the record of that is lost, and its statement is live again"


SQL_CHECKS = {
    "unmatched_closes": SqlCheck(
        _unmatched_close,
        "Restore the lake from a backup. Or undo every close of that month and of later ones with "
        "`tasklake close --reopen MONTH`, the latest first, and close them again.",
    ),
    "known_parents": SqlCheck(
        "{task_key} has the missing parent {parent_id}".format_map,
        "Their spend still counts. To get the missing parent tasks, export the whole location, with no filter.",
    ),
    "tree_sums": SqlCheck(
        _tree_sum, "Run `tasklake export --full`. If a difference stays, trust the server's total for that tree."
    ),
    "calls_above_ledgers": SqlCheck(
        "The tree of {root_key} has {cost_tokens:,} tokens in cost and {ledger_tokens:,} in task_spend".format_map,
        "Cost keeps every model call that was read. The server has lowered a ledger since, or has yet to raise it.",
    ),
}


def describe_ledgers(reader: Reader) -> str:
    row = reader.row("ledger_style")
    evidence = (
        f"{row['holders']:,} of {row['spenders']:,} subtasks with spend have a ledger; {row['copies']:,} ledgers are "
        f"copies; roots name {row['named_grandchildren']:,} of {row['grandchildren']:,} tasks below their children"
    )
    return f"Ledgers: {_ledger_style(row)} ({evidence})."


def _ledger_style(evidence: Row) -> str:
    """One of the five ways in docs/reference/counting.md."""
    if evidence["copies"]:
        return "everyone shows the top's"
    if not evidence["grandchildren"]:
        return "not settled until a tree with a ledger has three levels"
    if evidence["named_grandchildren"]:
        return "everyone, own spend" if evidence["holders"] else "only roots report"
    is_everyone = evidence["holders"] == evidence["spenders"]
    return "everyone, children inclusive" if is_everyone else "inclusive, some tasks only"
