"""What `tasklake check` says of the rows of each query in sql/checks."""

from collections.abc import Callable
from typing import NamedTuple

from tasklake.graph.runner import Row
from tasklake.reports.reader import Reader


class SqlCheck(NamedTuple):
    """Its query gives `is_fault`, then the column that orders its findings, then their other facts."""

    describe: Callable[[Row], str]
    advice: str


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
    row = reader.runner.row("ledger_style")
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
